"""A declared model's priors, constraints and population, in PyMC. They are written nowhere else.

Whatever depends on the data enters as `pm.Data`, so that all models of one `form` share a compiled function.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size
from pytensor.compile.mode import Mode
from pytensor.tensor import TensorVariable
from scipy.special import softmax

from raschreport.errors import DataError
from raschreport.kernels import Floats
from raschreport.models.model import BUMP_SD, BUMPS, EFFECT_SD, LOG_RATIO_SD, REACH, Model, Own
from raschreport.models.parameters import Parameters
from raschreport.models.quadrature import IMPOSSIBLE, Grid, trapezoid
from raschreport.models.scores import Scores

# PyTensor's NumPy backend starts at once, and is quick enough for a few hundred calls.
PLAIN = Mode(linker="py", optimizer=None)  # type: ignore[arg-type]


class Graph(NamedTuple):
    """A PyMC model that lacks only the responses, and the packed `Parameters` that they depend on."""

    model: pm.Model
    vector: TensorVariable


def form(model: Model) -> Hashable:
    """All that the graph's structure depends on."""
    constraints = tuple(
        own and (own.known.shape[1] > 0, own.free.shape[1] > 0, own.fixes_metric)
        for own in map(model.constraint, model.parts)
    )
    shape = model.shape and (model.shape.kind, model.shape.function)
    design = bool(model.design.terms), bool(model.design.spread.any())
    return model.family.scales, constraints, shape, design, model.priors


def bumps(nodes: Floats) -> Floats:
    """nodes x bumps: bell curves that are scaled to sum to 1 at each node, and so level off in the tails."""
    centres, gap = np.linspace(-REACH, REACH, BUMPS, retstep=True)
    return softmax(-(np.subtract.outer(nodes, centres) ** 2) / (2 * (0.6 * gap) ** 2), axis=1)


def node_data(model: Model, grid: Grid) -> dict[str, Floats]:
    """The `pm.Data` that depend on the grid."""
    if model.shape is None:
        return {}
    nodes = grid[0].nodes()
    if model.shape.kind == "own":
        widths = trapezoid(grid[0], np.inf)[1]
        return {
            "trait_nodes": model.shape.centre + model.shape.spread * nodes,
            "node_log_widths": np.log(widths),
        }
    return {"normal_log_density": -(nodes**2) / 2, "bump_heights": bumps(nodes)}


def build(model: Model, grid: Grid) -> Graph:
    design = model.design
    with pm.Model() as built:
        nodes = {name: pm.Data(name, values) for name, values in node_data(model, grid).items()}
        if design.terms:
            built.add_coord("term", [term.name for term in design.terms])
            strata, tilted = pm.Data("strata", model.strata), pm.Data("tilted_terms", model.tilted)
        if design.spread.any():
            built.add_coord("group", [term.name for term in design.terms if term.spread])
            groups = pm.Data("strata_groups", model.strata[:, design.spread])
        fields: dict[str, list[Any]] = {name: [] for name in Parameters._fields}
        if model.shape:
            fields["log_density"].append(_log_density(model, nodes))
        for part in model.parts:
            thresholds = _thresholds(model, part)
            mean, log_sd = (value[None] for value in _location_and_scale(model, part, thresholds))
            if model.shape and model.shape.function:
                # Like the normal one, the user's population is given a mean of 0. Otherwise all thresholds
                # would have to follow each change in its shape, along a narrow, curved ridge. With a fixed
                # metric, the location would have to.
                shares = pt.special.softmax(fields["log_density"][0] + nodes["node_log_widths"])
                mean = mean - (shares * nodes["trait_nodes"]).sum()
            if design.terms:
                effects = pm.Normal(f"{part.name}_effects", 0, EFFECT_SD, dims="term")
                mean = mean + (strata * effects).sum(axis=1)
                log_sd = log_sd + pt.zeros_like(mean)
                fields["slopes"].append(effects[tilted])
            if design.spread.any():
                log_ratios = pm.Normal(f"{part.name}_log_sd_ratios", 0, LOG_RATIO_SD, dims="group")
                log_sd = log_sd + (groups * log_ratios).sum(axis=1)
            for name, value in {"thresholds": thresholds, "mean": mean, "log_sd": log_sd}.items():
                fields[name].append(value)
        if len(model.parts) == 2:
            fields["fisher_z"].append(pt.arctanh(_correlation(model))[None])
        return Graph(built, pt.concatenate([piece for pieces in fields.values() for piece in pieces]))


def source_of(own: Own, argument: str) -> Any:
    if own.source is None:
        raise DataError(
            f"This needs your own {argument}= ({own.description}), which a saved report does not hold. "
            f"Give it again: RaschReport.load(path, {argument}=...)."
        )
    return own.source


def _own_prior(own: Own, name: str, dims: str | None = None) -> TensorVariable:
    built = pm.modelcontext(None)
    size = [built.dim_lengths[dims]] if dims else []
    return built.register_rv(change_dist_size(source_of(own, "priors"), size), name, dims=dims)


def _thresholds(model: Model, part: Scores) -> TensorVariable:
    """Labelled "item:number"."""
    built, priors, constraint = pm.modelcontext(None), model.priors, model.constraint(part)
    name, dims = f"{part.name}_thresholds", f"{part.name}_threshold"
    items = [model.items[column] for column in part.columns[part.item_of]]
    built.add_coord(dims, [f"{item}:{step}" for item, step in zip(items, part.step_of, strict=True)])

    def free(name: str, dims: str) -> TensorVariable:
        if priors.threshold:
            return _own_prior(priors.threshold, name, dims)
        return pm.Normal(name, 0, priors.threshold_sd, dims=dims)

    if constraint is None:
        return free(name, dims)
    total = pm.Data(f"{part.name}_offset", constraint.offset)
    for kind, basis in (("known", constraint.known), ("free", constraint.free)):
        if basis.shape[1]:
            weights, direction = f"{part.name}_{kind}_weights", f"{part.name}_{kind}_direction"
            built.add_coord(direction, range(basis.shape[1]))
            drawn = free(weights, direction) if kind == "free" else pm.Normal(weights, dims=direction)
            total = total + pt.dot(pm.Data(f"{part.name}_{kind}_basis", basis), drawn)
    return pm.Deterministic(name, total, dims=dims)


def _location_and_scale(model: Model, part: Scores, thresholds: TensorVariable) -> tuple[Any, Any]:
    """The mean and log SD about which the strata lie."""
    shape, prior, fixed = model.shape, model.priors.trait_sd, model.fixes_metric(part)

    def location() -> Any:
        return pm.Normal(f"{part.name}_location", 0, 10) if fixed else pt.zeros(())

    if shape is None:
        name = f"{part.name}_sd"
        sd = _own_prior(prior, name) if isinstance(prior, Own) else pm.HalfNormal(name, prior)
        return location(), pt.log(sd)
    centre = pm.Data("node_centre", np.array(shape.centre))
    # A flexible shape can move by itself. The user's own is moved as a whole to meet a fixed metric.
    if fixed != (shape.kind == "flexible"):
        centre = centre + (location() if fixed else thresholds.mean())
    return centre, pm.Data("node_log_spread", np.array(np.log(shape.spread)))


def _correlation(model: Model) -> TensorVariable:
    """For two traits, LKJ(eta) is Beta(eta, eta) stretched over (-1, 1)."""
    eta = model.priors.lkj_eta
    return pm.Deterministic("correlation", 2 * pm.Beta("correlation_on_0_1", eta, eta) - 1)


def _log_density(model: Model, nodes: dict[str, TensorVariable]) -> TensorVariable:
    assert model.shape is not None
    if model.shape.function is None:
        directions = model.shape.directions
        pm.modelcontext(None).add_coord("shape_direction", range(directions.shape[1]))
        drawn = pm.Normal("shape_weights", 0, BUMP_SD, dims="shape_direction")
        weights = pm.Data("bumps_held", model.shape.held) + pt.dot(
            pm.Data("bump_directions", directions), drawn
        )
        return nodes["normal_log_density"] + pt.dot(nodes["bump_heights"], weights)
    distribution, traits = source_of(model.shape.function, "population")(), nodes["trait_nodes"]
    # Outside the support the gradient would be NaN, so those nodes are evaluated at a possible value.
    trial = pm.logp(distribution, traits, warn_rvs=False)
    possible = trial > IMPOSSIBLE
    safe = pt.where(possible, traits, traits[pt.argmax(possible)])
    return pt.where(possible, pm.logp(distribution, safe, warn_rvs=False), IMPOSSIBLE)
