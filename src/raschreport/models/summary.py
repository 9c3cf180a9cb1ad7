"""A posterior, summarised in few enough numbers to write down. People are scored from this summary.

The parameters are the thresholds, each scale's population mean, each one's SD, and any correlation. They are
taken as jointly normal, with an SD on the log scale and a correlation as Fisher's z. A population that is not
normal keeps its average shape, which is the one that a new person is drawn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, hadamard

from raschreport.kernels import Floats
from raschreport.models.parameters import shape_moments
from raschreport.models.pooled import Pooled
from raschreport.models.quadrature import IMPOSSIBLE, Grid, trapezoid

# With more parameters than this, correlations between items are kept only along so many directions.
_MOST_KEPT_WHOLE, _DIRECTIONS = 48, 8
# Half of the points that stand for the posterior. The other half mirror them.
_HALF_POINTS = 32


@dataclass(frozen=True, eq=False)
class Summary:
    """The covariance is se * (shared @ shared.T + own @ own.T) * se, with `own` block diagonal."""

    # Each scale's number of thresholds.
    scales: dict[str, int]
    estimate: Floats
    se: Floats
    # parameters x directions
    shared: Floats
    # A square for each item, and for each parameter of the population; none if `shared` says all.
    own: tuple[Floats, ...]
    grid: Grid
    # The population's density at the grid's nodes, up to a constant; empty if it is normal.
    density: Floats

    @classmethod
    def of(cls, pooled: Pooled, thresholds_per_item: Sequence[int]) -> "Summary":
        p, parts = pooled.parameters, len(pooled.scales)
        draws = np.hstack([p.thresholds, p.mean[..., 0], p.log_sd[..., 0], p.fisher_z])
        se = rounded(np.where(np.ptp(draws, axis=0) > 1e-9, draws.std(axis=0, ddof=1), 0), 4)
        standard = (draws - draws.mean(axis=0)) / np.where(se > 0, se, np.inf)
        blocks = [*thresholds_per_item, *[1] * (3 * parts - 1)]
        shared, own = _factors(standard.T @ standard / (len(draws) - 1), blocks)
        density = _average_density(p.log_density, pooled.grid)
        at, (middle, width) = pooled.layout.unpack(draws.mean(axis=0)), _moments(density, pooled.grid)
        spread = np.exp(at.log_sd[:, 0])
        estimate = [at.thresholds, at.mean[:, 0] + spread * middle, spread * width, np.tanh(at.fisher_z)]
        return cls(pooled.scales, rounded(np.concatenate(estimate), 9), se, shared, own, pooled.grid, density)

    def thresholds_of(self, scale: str) -> slice:
        """Where a scale's thresholds are among the parameters."""
        edges = np.cumsum([0, *self.scales.values()])[list(self.scales).index(scale) :]
        return slice(*edges[:2].tolist())

    def thresholds(self, scale: str) -> Floats:
        return self.estimate[self.thresholds_of(scale)].copy()

    def covariance(self, scale: str) -> Floats:
        """Of a scale's thresholds."""
        root = self._root[self.thresholds_of(scale)]
        return root @ root.T

    def population(self, scale: str) -> tuple[int, int]:
        """Where a scale's mean and SD are among the parameters."""
        mean = sum(self.scales.values()) + list(self.scales).index(scale)
        return mean, mean + len(self.scales)

    @cached_property
    def _root(self) -> Floats:
        return self.se[:, None] * np.hstack([self.shared, *([block_diag(*self.own)] if self.own else [])])

    @cached_property
    def points(self) -> Pooled:
        """A few fixed vectors that stand in for draws: they have the summary's mean and covariance."""
        parts, (middle, width) = len(self.scales), _moments(self.density, self.grid)
        thresholds, mean, sd, correlation = np.split(
            self.estimate, sum(self.scales.values()) + parts * np.arange(3)
        )
        centre = [thresholds, mean - sd / width * middle, np.log(sd / width), np.arctanh(correlation)]
        vectors = np.concatenate(centre) + _balanced_signs(self._root.shape[1]) @ self._root.T
        shape = np.tile(_log(self.density), (len(vectors), 1))
        return Pooled(self.scales, np.hstack([vectors, shape]), self.grid)


def rounded(values: Floats, digits: int) -> Floats:
    """To so many significant digits."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def root_of(covariance: Floats) -> Floats:
    """A square root with the largest direction first."""
    variances, directions = np.linalg.eigh(covariance)
    return (directions * np.sqrt(np.maximum(variances, 0)))[:, ::-1]


def _factors(correlation: Floats, blocks: Sequence[int]) -> tuple[Floats, tuple[Floats, ...]]:
    """`Summary.shared` and `own`. Either way, the correlations within each block are kept exactly."""
    if len(correlation) <= _MOST_KEPT_WHOLE:
        whole = root_of(correlation).round(3) + 0.0
        return whole[:, whole.any(axis=0)], ()
    spans = [slice(end - size, end) for end, size in zip(np.cumsum(blocks), blocks, strict=True)]
    # The directions that matter are those with the most variance beyond what the blocks alone imply.
    within = block_diag(*(root_of(correlation[s, s] + 1e-6 * np.eye(s.stop - s.start)) for s in spans))
    inverse = np.linalg.inv(within)
    variances, directions = np.linalg.eigh(inverse @ correlation @ inverse.T)
    shared = (within @ (directions * np.sqrt(np.maximum(variances - 1, 0))))[:, : -_DIRECTIONS - 1 : -1]
    own = (root_of(correlation[s, s] - shared[s] @ shared[s].T) for s in spans)
    return shared.round(3) + 0.0, tuple(block.round(3) + 0.0 for block in own)


def _balanced_signs(columns: int) -> Floats:
    """points x columns of 1 and -1, in mirrored pairs. Any `_HALF_POINTS` adjacent columns are orthogonal."""
    column = np.arange(columns)
    # Without these signs, one point would be extreme in every direction at once.
    scrambled = np.where(column**2 * (np.sqrt(5) - 1) / 2 % 1 < 0.5, 1.0, -1.0)
    half = hadamard(_HALF_POINTS)[:, column % _HALF_POINTS] * scrambled
    return np.stack([half, -half], axis=1).reshape(2 * _HALF_POINTS, columns)


def _average_density(log_density: Floats, grid: Grid) -> Floats:
    if not log_density.size:
        return np.zeros(0)
    density = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    return rounded(np.mean(density / (density @ trapezoid(grid[0], np.inf)[1])[:, None], axis=0), 4)


def _log(density: Floats) -> Floats:
    return np.log(density, out=np.full(len(density), IMPOSSIBLE), where=density > 0)


def _moments(density: Floats, grid: Grid) -> tuple[float, float]:
    """The shape's mean and SD, in the grid's units."""
    mean, variance = shape_moments(_log(density)[None], grid)
    return float(mean[0]), float(np.sqrt(variance[0]))
