"""The report's figures. Each draws plain tables with seaborn and computes no statistics."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By name, so that matplotlib and seaborn are imported only when something is drawn.
_FIGURES = {
    "forests": ("intervals", "loadings", "dif", "loo_by_item", "fit_intervals", "pair_intervals"),
    "curves": ("lines", "category_curves", "characteristic_curves", "group_curves", "information", "cutoffs"),
    "distributions": ("responses", "sum_scores", "correlation"),
    "matrices": ("matrix", "q3_heatmap"),
    "targeting": ("targeting",),
}
_MODULES = {name: module for module, names in _FIGURES.items() for name in names}


def plot(name: str, /, *args: Any, theme: Mapping[str, Any] | None = None, **kwargs: Any) -> "Figure":
    """Draw the figure of this name. `functools.partial(plot, name, table)` can be pickled.

    `theme` holds matplotlib rcParams, which are laid over the report's own.
    """
    from raschreport.figures.theme import themed

    if name not in _MODULES:
        raise ValueError(f"There is no figure named {name!r}. The figures are: {', '.join(_MODULES)}.")
    draw = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    with themed(theme):
        return draw(*args, **kwargs)
