"""A model at its posterior mode: the normal approximation there, and a grid that serves it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from raschreport.errors import DataError
from raschreport.kernels import Floats
from raschreport.models import gradient
from raschreport.models.grid import SHAPE_AXIS, Points, coarse_grid, refine, telling_draws
from raschreport.models.laplace import by_differences, climb, covariance_root
from raschreport.models.model import Model
from raschreport.models.parameters import Parameters
from raschreport.models.quadrature import Axis, Grid

if TYPE_CHECKING:
    from raschreport.models.density import Density

# Grids are not tried at larger SDs or correlations than these (9 and .995), unless the mode is near them.
_MOST_LOG_SD, _MOST_FISHER_Z = np.log(9), 3.0
_FEW_VARIABLES = 80


@dataclass(frozen=True, eq=False)
class Mode:
    """The unconstrained variables are about `centre` + `root` @ z, for standard normal z."""

    density: "Density"
    grid: Grid
    centre: Floats
    # By default, the root comes from the curvature at the centre, when it is first needed.
    known_root: Floats | None = None

    @cached_property
    def information(self) -> Floats:
        return by_differences(self.density.on(self.grid), self.centre)

    @cached_property
    def root(self) -> Floats:
        return covariance_root(self.information) if self.known_root is None else self.known_root

    @property
    def model(self) -> Model:
        return self.density.model

    @property
    def named(self) -> dict[str, Floats]:
        """The unconstrained variables."""
        return self.density.unpack(self.centre)

    def vectors(self, points: Floats) -> Points:
        return lambda grid: self.density.evaluate(points, grid)[1]

    @cached_property
    def vector(self) -> Floats:
        return self.vectors(self.centre[None])(self.grid)[0]

    @property
    def parameters(self) -> Parameters:
        return self.model.likelihood.layout.unpack(self.vector)

    @cached_property
    def log_likelihood(self) -> float:
        return gradient.log_likelihood(self.vector, self.model.likelihood.on(self.grid))[0]

    @cached_property
    def changes(self) -> Parameters:
        """The derivative of the parameters by each z, which runs along the first axis."""
        step = 1e-4
        moved = self.vectors(self.centre + step * self.root.T)(self.grid)
        return self.model.likelihood.layout.unpack((moved - self.vector) / step)

    def draws(self, number: int, rng: np.random.Generator) -> Floats:
        """Packed `Parameters` from the normal approximation: draws x parameters."""
        return self.vectors(self.centre + rng.normal(size=(number, len(self.centre))) @ self.root.T)(
            self.grid
        )

    def for_sampling(self) -> "Mode":
        """With a grid that should serve the whole posterior: good 3 SDs out along the SDs and correlation."""
        model, at, changes = self.model, self.parameters, self.changes
        likelihood, grid = model.likelihood, coarse_grid(model.likelihood, at)
        if model.shape:
            directions = np.random.default_rng(0).normal(size=(8, len(self.centre)))
        else:
            value = np.concatenate([at.log_sd.mean(axis=-1), at.fisher_z])
            slopes = np.hstack([changes.log_sd.mean(axis=-1), changes.fisher_z]).T
            limit = np.repeat([_MOST_LOG_SD, _MOST_FISHER_Z], [len(at.log_sd), len(at.fisher_z)])
            limit, sd = np.maximum(limit, np.abs(value) + 0.3), np.linalg.norm(slopes, axis=1)
            moves = np.clip(value + np.outer([3, -3], sd), -limit, limit) - value
            directions = np.vstack([slopes * (move / sd**2)[:, None] for move in moves])
        probes = self.vectors(self.centre + directions @ self.root.T)
        return Mode(
            self.density, refine(likelihood, probes, grid, model.tolerance / 6), self.centre, self.root
        )

    def matched(self, chains: Floats) -> "Mode":
        """Moved and stretched to match draws (chains x draws x variables), with a grid that serves them.

        Only directions whose variance departs from the approximation's by more than chance are stretched.
        """
        points, likelihood = chains.reshape(-1, chains.shape[-1]), self.model.likelihood
        variances, directions = np.linalg.eigh(np.cov(np.linalg.solve(self.root, points.T)))
        chance = np.sqrt(3 * points.shape[1] / len(points))
        stretch = np.where(np.abs(np.sqrt(np.abs(variances)) - 1) > chance, np.sqrt(np.abs(variances)), 1)
        some = points[:: -(-len(points) // 400)]
        telling = some[telling_draws(likelihood.layout.unpack(self.vectors(some)(self.grid)))]
        grid = refine(likelihood, self.vectors(telling), self.grid, self.model.tolerance / 30)
        return Mode(
            self.density, grid, points.mean(axis=0), self.root @ directions * np.maximum(stretch, 0.1)
        )

    def compiled(self) -> "Mode":
        """With the density compiled for sampling."""
        return (
            self
            if self.density.fast
            else replace(self, density=type(self.density)(self.model, self.grid, True))
        )


def at_mode(model: Model, fast: bool = False, near: Mode | None = None, **start: Floats) -> Mode:
    """`fast` compiles the density for sampling. The search starts from `start`, or a similar model's mode."""
    from raschreport.models.density import Density

    likelihood = model.likelihood
    grid = (SHAPE_AXIS,) if model.shape else (Axis(),) * len(model.parts)
    density = Density(model, grid, fast)
    shared = [
        name for name, shape in density.shapes.items() if near and near.density.shapes.get(name) == shape
    ]
    known = {name: near.named[name] for name in shared} if near else {}
    mode = Mode(density, grid, density.pack(_start(model) | known | start))
    grid = refine(likelihood, mode.vectors(mode.centre[None]), coarse_grid(likelihood, mode.parameters), 1e-3)
    if not np.isfinite(density.on(grid)(mode.centre)[0]):
        raise DataError(
            f"The {model.family.title} has no density at its starting values. "
            "Check the distributions given in population= and priors=."
        )
    root = covariance_root(
        by_differences(density.on(grid), mode.centre, _rough_information(density, near, shared))
    )
    for _ in range(5):
        mode = Mode(density, grid, climb(density.on(grid), mode.centre, root))
        grid = refine(likelihood, mode.vectors(mode.centre[None]), grid, 3e-3)
        if grid == mode.grid:
            break
    return mode


def _rough_information(density: "Density", near: Mode | None, shared: list[str]) -> Floats:
    """Enough to scale the search by, with NaN where it is not known.

    It is a similar model's for the variables that they share. A long test otherwise gets its thresholds'
    from the category counts, since differences would take a gradient for each.
    """
    size = sum(math.prod(shape) for shape in density.shapes.values())
    table, places = np.full((size, size), np.nan), density.unpack(np.arange(size, dtype=float))
    if near and shared:
        theirs = near.density.unpack(np.arange(len(near.centre), dtype=float))
        new, old = (np.hstack([own[name].ravel() for name in shared]).astype(int) for own in (places, theirs))
        table[np.ix_(new, new)] = near.information[np.ix_(old, old)]
    elif size > _FEW_VARIABLES:
        table[:] = 0
        np.fill_diagonal(table, np.nan)
        for part in density.model.parts:
            if (own := places.get(f"{part.name}_thresholds")) is not None:
                table[np.ix_(own.astype(int), own.astype(int))] = part.rough_information()
    return table


def _start(model: Model) -> dict[str, Floats]:
    """Rough values of the thresholds, by variable name."""
    values = {}
    for part in model.parts:
        rough, constraint = part.rough_thresholds(), model.constraint(part)
        if constraint is None:
            values[f"{part.name}_thresholds"] = rough
            continue
        gap = rough - constraint.offset
        if constraint.fixes_metric:
            location = -gap[~constraint.free.any(axis=1)].mean()
            values[f"{part.name}_location"], gap = np.array(location), gap + location
        values[f"{part.name}_free_weights"] = np.linalg.lstsq(constraint.free, gap)[0]
    return values
