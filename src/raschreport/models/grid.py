"""Choosing and verifying the integration grid.

The trapezoid rule converges geometrically on these smooth integrands, so the difference from a finer,
wider grid is the error itself. Every comparison is of the worst person at the worst parameter values.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from raschreport.kernels import Floats, Ints
from raschreport.models.likelihood import Likelihood
from raschreport.models.parameters import Parameters
from raschreport.models.quadrature import MOST_ACROSS, Axis, Grid

# The error allowed in one person's log-likelihood. Other shapes than the normal can have edges, spikes and
# long tails, and converge more slowly.
TOLERANCE, SHAPE_TOLERANCE = 1e-6, 1e-3
# No real questionnaire needs more; degenerate data (every item a copy of another) would go on for ever.
_MOST_NODES, _WIDEST, _FINEST_RIDGE = 1200, 60, 0.15
# A shape has detail wherever its people are, so its nodes are nearly even.
SHAPE_AXIS = Axis(step=0.15, bend=4.0)

# The parameter vectors to try a grid at (points x parameters). A shape's depend on the grid.
type Points = Callable[[Grid], Floats]
type _Change = Callable[[Axis], Axis]


def _wider(axis: Axis, low: float = 2, high: float = 2) -> Axis:
    return axis._replace(low=axis.low - low, high=axis.high + high)


def _finer(axis: Axis, step: float = 1, ridge: float = 1, across: int = 0) -> Axis:
    return axis._replace(step=axis.step * step, ridge=axis.ridge * ridge, across=axis.across + across)


# Each way to be wrong: two grids whose difference isolates it, and a small step that improves it.
type _Remedy = tuple[_Change, _Change, _Change]
_STEP: _Remedy = _wider, lambda a: _finer(_wider(a), step=0.6), lambda a: _finer(a, step=0.92)
_LOW: _Remedy = lambda a: a, lambda a: _wider(a, 2, 0), lambda a: _wider(a, 0.25, 0)
_HIGH: _Remedy = lambda a: a, lambda a: _wider(a, 0, 2), lambda a: _wider(a, 0, 0.25)
_RIDGE: _Remedy = _wider, lambda a: _finer(_wider(a), ridge=0.6), lambda a: _finer(a, ridge=0.92)
_ACROSS: _Remedy = lambda a: a, lambda a: _finer(a, across=2), lambda a: _finer(a, across=1)


def coarse_grid(likelihood: Likelihood, at: Parameters) -> Grid:
    """A grid to start refining from, densest where the thresholds are."""
    if at.log_density.size:
        return (SHAPE_AXIS,)
    middles = [
        (np.median(at.thresholds[likelihood.thresholds_of(j)]) - at.mean[j].mean()) / np.exp(log_sd.mean())
        for j, log_sd in enumerate(at.log_sd)
    ]
    return tuple(Axis(centre=float(np.clip(middle, -1.5, 1.5))) for middle in middles)


def _errors(likelihood: Likelihood, points: Points, chosen: Ints, grid: Grid, reference: Grid) -> Floats:
    def logs(own: Grid) -> list[Floats]:
        data = likelihood.on(own)
        return [likelihood.log_integrals(vector, data) for vector in points(own)[chosen]]

    both = np.array([logs(grid), logs(reference)])
    if not np.isfinite(both).all():
        return np.where(np.isfinite(both).all(axis=(0, 2)), 0, np.inf)
    return np.abs(both[0] - both[1]).max(axis=1)


def grid_error(likelihood: Likelihood, points: Points, grid: Grid) -> float:
    """The largest error in a person's log-likelihood, against a grid twice as fine and 2 SDs wider."""
    reference = tuple(_finer(_wider(axis), step=0.5, ridge=0.5, across=2) for axis in grid)
    return float(_errors(likelihood, points, np.arange(len(points(grid))), grid, reference).max())


def refine(likelihood: Likelihood, points: Points, grid: Grid, tolerance: float) -> Grid:
    """The grid, made just wide and fine enough that no kind of error exceeds `tolerance` at any point."""
    remedies = list(product(range(len(grid)), (_STEP, _LOW, _HIGH)))
    if len(grid) == 2:
        # Crossing comes last, since a finer step of the second axis cures the same error more cheaply.
        # Covariates move people off the ridge, and only more nodes across it cure that.
        crossing, tilted = [(0, _ACROSS)], bool(likelihood.layout.covariates)
        remedies = [remedies[0], (0, _RIDGE), *crossing * tilted, *remedies[1:], *crossing * (not tilted)]
    everywhere, passed = np.arange(len(points(grid))), 0
    while True:
        for j, (trial, reference, improve) in remedies:
            failing, before = everywhere, grid
            while len(failing) and _improvable(grid[j]):
                pair = _changed(grid, j, trial), _changed(grid, j, reference)
                failing = failing[_errors(likelihood, points, failing, *pair) > tolerance]
                if len(failing):
                    grid = _changed(grid, j, improve)
            passed = passed + 1 if grid == before else 0
            if passed == len(remedies):
                return grid


def _improvable(axis: Axis) -> bool:
    ridge = axis.ridge > _FINEST_RIDGE and axis.across < MOST_ACROSS / 2
    return ridge and len(axis.nodes()) < _MOST_NODES and axis.high - axis.low < _WIDEST


def _changed(grid: Grid, j: int, change: _Change) -> Grid:
    return (*grid[:j], change(grid[j]), *grid[j + 1 :])


def telling_draws(draws: Parameters) -> Ints:
    """The draws that try a grid hardest, and four that are evenly spaced.

    They end the central 99% of each part's SD, of the correlation, and of a shape's height at either end.
    """
    features, shape = [draws.log_sd.mean(axis=-1), draws.fisher_z], draws.log_density
    if shape.size:
        features[0] = shape[:, [0, -1]] - shape.max(axis=1, keepdims=True)
    order = np.argsort(np.hstack(features), axis=0)
    edge = len(order) // 200
    return np.concatenate([order[edge], order[-1 - edge], np.linspace(0, len(order) - 1, 4).astype(int)])
