"""The highest point of each log curve, and where the curve falls a given distance below it."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from raschreport.kernels import Bools, Floats, Ints
from raschreport.traits import panels


def _fit(values: Floats) -> tuple[Floats, Bools]:
    """The series through each row of node values, and whether it can be trusted.

    A row that is not finite throughout gets the constant series of its highest value.
    """
    top = values.max(axis=1, keepdims=True)
    finite = np.isfinite(values).all(axis=1)
    series = np.where(finite[:, None], values - np.nan_to_num(top), 0) @ panels.TO_SERIES.T
    last, middle = np.abs(series[:, -2:]).max(axis=1), np.abs(series[:, -10:-8]).max(axis=1)
    # Terms that are small but no longer shrinking are rounding error, which no finer grid removes.
    noise = (last < 1e-7) & (last > middle / 10)
    series[:, :1] += top
    return series, finite & ((last < 1e-12 * (1 + np.abs(top[:, 0]))) | noise)


class Peaks:
    """Refines a grid until every curve is a polynomial wherever it comes within `depth` of its peak.

    Gives each curve's `location`, `height` and `curvature` (minus the second derivative) at the peak.
    """

    def __init__(self, curves: Callable[[Floats, Ints], Floats], edges: Floats, cases: Ints, depth: float):
        while True:
            table = curves(edges, cases)
            top, ceiling = panels.heights(table)
            near = (ceiling >= top.max(axis=0) - depth - 1e-9) & (top > -np.inf)
            panel, case = np.nonzero(near)
            values = table[panel, :, case]
            series, trusted = _fit(values)
            failed = np.isin(np.arange(len(table)), panel[~trusted]) & panels.divisible(edges, 1e-12)
            if not failed.any():
                break
            edges = np.union1d(edges, panels.halve(edges, failed))
        self.edges, self.table = edges, table
        self.location, self.curvature = np.full((2, cases.size), np.nan)
        self.height = np.full(cases.size, -np.inf)

        # Climb from every node that is a local maximum, since the highest node may be on a lower peak.
        padded = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
        row, node = np.nonzero((values > padded[:, :-2]) & (values >= padded[:, 2:]))
        slope = np.ascontiguousarray(chebyshev.chebder(series, axis=1))
        after, before = (panels.POINTS[np.clip(node + step, 0, panels.DEGREE)] for step in (1, -1))
        x = panels.crossing(slope, row, np.zeros(row.size), after, before)
        x = np.where(trusted[row], x, panels.POINTS[node])
        height = np.where(trusted[row], panels.evaluate(series, row, x), values[row, node])

        order = np.argsort(-height, kind="stable")
        found, first = np.unique(case[row[order]], return_index=True)
        best = order[first]
        row, x = row[best], x[best]
        left, right = edges[panel[row]], edges[panel[row] + 1]
        bend = np.ascontiguousarray(chebyshev.chebder(slope, axis=1))
        self.location[found] = panels.place(left, right, x)
        self.height[found] = height[best]
        self.curvature[found] = -panels.evaluate(bend, row, x) * (2 / (right - left)) ** 2

    def descend(self, start: Floats, cut: Floats, direction: int) -> tuple[Floats, Bools]:
        """Walk left (-1) or right (1) from `start` to where each curve first falls below `cut`.

        Returns that point, infinite if there is none, and whether the curve climbs back above the cut.
        """
        z = panels.nodes_of(self.edges).ravel()
        values = self.table.reshape(z.size, -1)
        ahead = direction * z[:, None] > direction * start
        below = ahead & (values < cut)
        flat = np.arange(z.size)[::direction][below[::direction].argmax(axis=0)]
        panel, node = np.divmod(flat, panels.DEGREE + 1)
        left, right = self.edges[panel], self.edges[panel + 1]
        case = np.arange(cut.size)
        series, _ = _fit(self.table[panel, :, case])
        inside = panels.POINTS[np.clip(node - direction, 0, panels.DEGREE)]
        nearer = np.fmax if direction > 0 else np.fmin
        inside = nearer(inside, 2 * (start - left) / (right - left) - 1)
        x = panels.crossing(series, case, cut, panels.POINTS[node], inside)
        bound = np.where(below.any(axis=0), panels.place(left, right, x), direction * np.inf)
        again = (direction * z[:, None] > direction * z[flat]) & (values > cut)
        return bound, below.any(axis=0) & again.any(axis=0)
