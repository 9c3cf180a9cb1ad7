"""A fit as an ArviZ DataTree, under the names that the PyMC model uses."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from raschreport.models.model import Model
from raschreport.models.scores import Scores

if TYPE_CHECKING:
    from raschreport.models.fit import Fit


def variable_names(part: Scores) -> tuple[str, str, str]:
    """The names of a scale's thresholds, their dimension and its population SD."""
    return f"{part.name}_thresholds", f"{part.name}_threshold", f"{part.name}_sd"


def coordinates(model: Model) -> dict[str, list[str]]:
    """Thresholds are labelled "item:number"."""
    return {
        variable_names(part)[1]: [
            f"{model.items[part.columns[item]]}:{step}"
            for item, step in zip(part.item_of, part.step_of, strict=True)
        ]
        for part in model.likelihood.parts
    }


def trace_of(fit: "Fit") -> xr.DataTree:
    """Thresholds are as sampled, relative to a population mean of 0; the report's tables centre them."""
    likelihood, sample = fit.likelihood, ("chain", "draw")
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {}
    for j, part in enumerate(likelihood.parts):
        thresholds, dimension, sd = variable_names(part)
        variables[thresholds] = (*sample, dimension), likelihood.thresholds_of(fit.chains, j)
        variables[sd] = sample, likelihood.sd_of(fit.chains, j)
    if len(likelihood.parts) == 2:
        variables["correlation"] = sample, np.tanh(fit.chains[..., -1])
    statistics = {"lp": fit.log_density, "diverging": fit.diverging, "energy": fit.energy}
    index = {name: np.arange(size) for name, size in zip(sample, fit.chains.shape, strict=False)}
    groups = {
        "posterior": xr.Dataset(variables, index | coordinates(fit.specification)),
        "sample_stats": xr.Dataset({name: (sample, value) for name, value in statistics.items()}, index),
    }
    return xr.DataTree.from_dict(groups).copy(deep=True)
