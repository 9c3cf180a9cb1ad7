"""Choosing and verifying the integration grid.

The trapezoid rule converges geometrically on these smooth integrands, so the difference from a finer,
wider grid is the error itself. Every comparison is of the worst person at the worst parameter values.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from raschreport.kernels import Floats
from raschreport.models.axis import MOST_ACROSS, Axis, Grid
from raschreport.models.likelihood import Likelihood

# The error allowed in one person's log-likelihood.
TOLERANCE = 1e-6
# No real questionnaire needs more; degenerate data (every item a copy of another) would go on for ever.
_MOST_NODES, _WIDEST, _FINEST_RIDGE = 1200, 60, 0.15

type _Change = Callable[[Axis], Axis]


def _wider(axis: Axis, low: float = 2, high: float = 2) -> Axis:
    return replace(axis, low=axis.low - low, high=axis.high + high)


# Each way to be wrong: two grids whose difference isolates it, and a small step that improves it.
_REMEDIES: list[tuple[_Change, _Change, _Change]] = [
    (_wider, lambda a: replace(_wider(a), step=a.step * 0.6), lambda a: replace(a, step=a.step * 0.92)),
    (_wider, lambda a: replace(_wider(a), ridge=a.ridge * 0.6), lambda a: replace(a, ridge=a.ridge * 0.92)),
    (lambda a: a, lambda a: _wider(a, 2, 0), lambda a: _wider(a, 0.25, 0)),
    (lambda a: a, lambda a: _wider(a, 0, 2), lambda a: _wider(a, 0, 0.25)),
]
# Tried last, since a finer step of the second axis cures the same error more cheaply.
_ACROSS = (lambda a: a, lambda a: replace(a, across=a.across + 2), lambda a: replace(a, across=a.across + 1))


def coarse_grid(likelihood: Likelihood, x: Floats) -> Grid:
    """A grid to start refining from, densest where the thresholds are."""
    middles = [
        np.median(likelihood.thresholds_of(x, j)) / likelihood.sd_of(x, j)
        for j in range(len(likelihood.parts))
    ]
    return tuple(Axis(centre=float(np.clip(middle, -1.5, 1.5))) for middle in middles)


def _errors(likelihood: Likelihood, points: Floats, grid: Grid, reference: Grid) -> Floats:
    pair = likelihood.arrays(grid), likelihood.arrays(reference)
    logs = np.array([[likelihood.posterior(x, data)[0] for x in points] for data in pair])
    if not np.isfinite(logs).all():
        return np.where(np.isfinite(logs).all(axis=(0, 2)), 0, np.inf)
    return np.abs(logs[0] - logs[1]).max(axis=1)


def grid_error(likelihood: Likelihood, points: Floats, grid: Grid) -> float:
    """The largest error in a person's log-likelihood, against a grid twice as fine and 2 SDs wider."""
    reference = tuple(
        replace(_wider(axis), step=axis.step / 2, ridge=axis.ridge / 2, across=axis.across + 2)
        for axis in grid
    )
    return float(_errors(likelihood, points, grid, reference).max())


def refine(likelihood: Likelihood, points: Floats, grid: Grid, tolerance: float = TOLERANCE / 6) -> Grid:
    """The grid, made just wide and fine enough for all the parameter values in `points`."""
    remedies = [*product(range(len(grid)), _REMEDIES), *[(0, _ACROSS)] * (len(grid) - 1)]
    while True:
        before = grid
        for j, (trial, reference, improve) in remedies:
            failing = points
            while len(failing) and _improvable(grid[j]):
                pair = _changed(grid, j, trial), _changed(grid, j, reference)
                failing = failing[_errors(likelihood, failing, *pair) > tolerance]
                if len(failing):
                    grid = _changed(grid, j, improve)
        if grid == before:
            return grid


def _improvable(axis: Axis) -> bool:
    ridge = axis.ridge > _FINEST_RIDGE and axis.across < MOST_ACROSS / 2
    return ridge and len(axis.nodes()) < _MOST_NODES and axis.high - axis.low < _WIDEST


def _changed(grid: Grid, j: int, change: _Change) -> Grid:
    return (*grid[:j], change(grid[j]), *grid[j + 1 :])


def telling_draws(likelihood: Likelihood, draws: Floats) -> Floats:
    """The draws that try a grid hardest: both ends of the central 99% of each population parameter.

    Four evenly spaced draws join them.
    """
    order = np.argsort(draws[:, likelihood.thresholds :], axis=0)
    edge = len(draws) // 200
    spaced = np.linspace(0, len(draws) - 1, 4).astype(int)
    return draws[np.concatenate([order[edge], order[-1 - edge], spaced])]
