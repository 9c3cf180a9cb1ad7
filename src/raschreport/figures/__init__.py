"""The report's figures. Each draws plain tables and computes no statistics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MODULES = {
    "responses": "bars",
    "targeting": "targeting",
    "category_curves": "curves",
    "characteristic_curves": "curves",
    "group_curves": "curves",
    "fit_intervals": "fit",
    "pair_intervals": "fit",
    "q3_heatmap": "heatmap",
    "loadings": "estimates",
    "dif": "estimates",
    "loo_by_item": "estimates",
    "correlation": "correlation",
    "information": "information",
    "sum_scores": "scores",
}


def plot(name: str, /, *args: Any, **kwargs: Any) -> "Figure":
    """Draw the figure of this name. `functools.partial(plot, name, table)` can be pickled."""
    if name not in _MODULES:
        raise ValueError(f"There is no figure named {name!r}. The figures are: {', '.join(_MODULES)}.")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)(*args, **kwargs)
