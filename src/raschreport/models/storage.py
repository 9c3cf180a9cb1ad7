"""A fit as named arrays and plain values, and back."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import xarray as xr

from raschreport.kernels import Floats
from raschreport.models.fit import Fit, Record
from raschreport.models.mode import Mode
from raschreport.models.model import Model, Own, Shape
from raschreport.models.parameters import Layout, Parameters
from raschreport.models.population import Population, Trial
from raschreport.models.quadrature import Axis, Grid
from raschreport.models.sampling import fit_of

_BY_DRAW = ("posterior", "log_prior", "sample_stats")
# Of each field of `Parameters`, in their order.
_DIMENSIONS = {
    "thresholds": ("threshold",),
    "mean": ("part", "stratum"),
    "log_sd": ("part", "stratum"),
    "slopes": ("part", "covariate"),
    "fisher_z": ("pair",),
    "log_density": ("node",),
}


def _named(vectors: Floats, layout: Layout) -> xr.Dataset:
    fields = layout.unpack(vectors)._asdict().items()
    return xr.Dataset({name: (("sample", *_DIMENSIONS[name]), own) for name, own in fields if own.size})


def _packed(named: xr.DataTree) -> Floats:
    nothing = np.zeros((named.sizes["sample"], 0))
    return Parameters(
        *(named[name].to_numpy() if name in named else nothing for name in _DIMENSIONS)
    ).packed()


def _grid(described: dict[str, Any]) -> Grid:
    return tuple(Axis(**axis) for axis in described["grid"])


def describe_fit(fit: Fit) -> tuple[dict[str, Any], dict[str, xr.Dataset]]:
    layout = fit.likelihood.layout
    groups = {name: getattr(fit, name) for name in _BY_DRAW} | {
        "parameters": _named(fit.vectors, layout).assign(log_likelihood=("sample", fit.log_likelihood)),
        "prior_parameters": _named(fit.prior_vectors, layout),
    }
    described = {"grid": [axis._asdict() for axis in fit.grid], "record": asdict(fit.record)}
    return described | {"scored_from_draws": fit.scored_from_draws}, groups


def restore_fit(model: Model, described: dict[str, Any], tree: xr.DataTree) -> Fit:
    return Fit(
        model,
        _grid(described),
        **{name: tree.children[name].to_dataset() for name in _BY_DRAW},
        vectors=_packed(tree.children["parameters"]),
        log_likelihood=tree["parameters/log_likelihood"].to_numpy(),
        prior_vectors=_packed(tree.children["prior_parameters"]),
        record=Record(**described["record"]),
        scored_from_draws=described["scored_from_draws"],
    )


def restore_format_1(model: Model, described: dict[str, Any], tree: xr.DataTree, seed: int) -> Fit:
    """Format 1 has unnamed `chains`: the thresholds, each scale's log SD, then any atanh(correlation).

    Its `log_density` lacks the priors' constants.
    """
    from raschreport.models.density import Density

    chains, grid, likelihood = tree["chains"].to_numpy(), _grid(described), model.likelihood
    density, values = Density(model, grid, fast=True), {"correlation_on_0_1_logodds__": 2 * chains[..., -1:]}
    for j, part in enumerate(model.parts):
        thresholds, constraint = chains[..., likelihood.thresholds_of(j)], model.constraint(part)
        values[f"{part.name}_thresholds"] = thresholds
        values[f"{part.name}_sd_log__"] = chains[..., likelihood.layout.thresholds + j, None]
        if constraint:
            values[f"{part.name}_free_weights"] = thresholds @ constraint.free
    points, old = np.concatenate([values[name] for name in density.shapes], axis=-1), tree["log_density"]
    constant = density.on(grid)(points[0, 0])[0] - old.to_numpy()[0, 0]
    statistics = xr.Dataset({"lp": old + constant, "diverging": tree["diverging"], "energy": tree["energy"]})
    mode = Mode(density, grid, points[0, 0], np.eye(points.shape[-1]))
    fit = fit_of(mode, points, statistics, Record(described["warm_up"], described["runs"]), seed)
    return replace(fit, scored_from_draws=True)


def describe_population(population: Population) -> dict[str, Any]:
    described = asdict(replace(population, shape=None))
    if shape := population.shape:
        arrays = {"held": shape.held.tolist(), "directions": shape.directions.tolist()}
        described["shape"] = {"kind": shape.kind, "centre": shape.centre, "spread": shape.spread, **arrays}
    return described


def restore_population(described: dict[str, Any], function: Own | None) -> Population:
    if shape := described["shape"]:
        arrays = {name: np.array(shape[name]) for name in ("held", "directions")}
        shape = Shape(**shape | arrays, function=function)
    return Population(tuple(described["groups"]), shape, tuple(Trial(**own) for own in described["trials"]))
