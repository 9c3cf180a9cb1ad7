"""The grid: the trait axis cut into panels, with a Chebyshev polynomial on each.

A grid is its array of edges. A table holds curves at its nodes, as panels x nodes x cases. The last
coefficients of a panel's polynomial measure its error, and a panel that fails is halved.
"""

import numpy as np
from numpy.polynomial import chebyshev

from raschreport.errors import DataError
from raschreport.kernels import Bools, Floats, Ints, outer

DEGREE = 20
POINTS = chebyshev.chebpts2(DEGREE + 1)
# From values at POINTS to the coefficients of their polynomial, and of its integral from -1.
TO_SERIES = np.linalg.inv(chebyshev.chebvander(POINTS, DEGREE))
TO_INTEGRAL = chebyshev.chebint(TO_SERIES, lbnd=-1)
WEIGHTS = TO_INTEGRAL.sum(axis=0)

# Every grid starts from panels that double in width, so no part of the axis goes unexamined.
_RUNGS = 2.0 ** np.arange(51)
LADDER = np.concatenate([-_RUNGS[::-1], [0], _RUNGS])
REACH = float(_RUNGS[-1])

_MOST_PANELS = 2000


def scan(count: int) -> Floats:
    """Points across the whole axis: evenly spaced near zero, and geometrically far from it."""
    return np.sinh(np.arange(-count, count + 1) * np.arcsinh(REACH) / count)


def place(left: Floats, right: Floats, x: Floats) -> Floats:
    """The trait value at position `x`, from -1 to 1, within a panel."""
    return left + (right - left) * (x + 1) / 2


def nodes_of(edges: Floats) -> Floats:
    """Panels x nodes. The outer nodes sit just inside the edges, where a prior may jump or be infinite."""
    left, right = edges[:-1, None], edges[1:, None]
    nodes = place(left, right, POINTS * (1 - 1e-15))
    return np.clip(nodes, np.nextafter(left, right), np.nextafter(right, left))


def divisible(edges: Floats, smallest: float = 0) -> Bools:
    """The panels wider than `smallest` whose halves would still have distinct nodes."""
    return np.diff(edges) > np.maximum(smallest, 1e-13 * np.abs(edges[1:]))


def halve(edges: Floats, chosen: Bools) -> Floats:
    """The middles of the chosen panels."""
    if edges.size > _MOST_PANELS:
        raise unresolved(edges, chosen)
    return (edges[:-1][chosen] + edges[1:][chosen]) / 2


def unresolved(edges: Floats, failed: Bools) -> DataError:
    return DataError(
        f"No grid is fine enough near trait value {np.median(edges[:-1][failed]):.6g}. The prior or the "
        "response function is too rough there: look for an infinite spike, or for rounding error such "
        "as 1 - p with p close to 1."
    )


@outer
def heights(table: Floats) -> tuple[Floats, Floats]:
    """Each log curve's highest node in each panel, and a ceiling on what it may reach between nodes.

    A curve that falls steeply from a node may have risen as steeply on the node's other side.
    """
    panels, nodes, cases = table.shape
    top = table[:, 0, :].copy()
    ceiling = top.copy()
    for p in range(panels):
        for q in range(1, nodes):
            for g in range(cases):
                high = max(table[p, q - 1, g], table[p, q, g])
                low = min(table[p, q - 1, g], table[p, q, g])
                top[p, g] = max(top[p, g], high)
                ceiling[p, g] = max(ceiling[p, g], 2 * high - low if low > -np.inf else high)
    return top, ceiling


@outer
def evaluate(series: Floats, rows: Ints, x: Floats) -> Floats:
    """The Chebyshev series `series[rows[i]]` at `x[i]`, by Clenshaw's recurrence."""
    values = np.empty(x.size)
    for i in range(x.size):
        last = before = 0.0
        for k in range(series.shape[1] - 1, 0, -1):
            last, before = series[rows[i], k] - before + 2 * x[i] * last, last
        values[i] = series[rows[i], 0] - before + x[i] * last
    return values


def crossing(series: Floats, rows: Ints, target: Floats, below: Floats, above: Floats) -> Floats:
    """Where each series meets its target, between a position below the target and one above it."""
    for _ in range(44):
        middle = (below + above) / 2
        short = evaluate(series, rows, middle) < target
        below, above = np.where(short, middle, below), np.where(short, above, middle)
    return (below + above) / 2
