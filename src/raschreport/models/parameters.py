"""All that the integral needs of a model: thresholds and a population, packed into one vector.

A person of stratum s with covariates x has the traits mean[:, s] + slopes @ x + exp(log_sd[:, s]) * e.
With two parts, e is standard bivariate normal. With one, it is standard normal or has `log_density`.
"""

from typing import NamedTuple

import numpy as np

from raschreport.kernels import Floats, compiled
from raschreport.models.quadrature import IMPOSSIBLE, Grid, one_trait


class Parameters(NamedTuple):
    """Each field may have leading axes, such as draws, before the shape that is given here."""

    thresholds: Floats  # every part's, end to end
    mean: Floats  # parts x strata
    log_sd: Floats  # parts x strata
    slopes: Floats  # parts x covariates
    fisher_z: Floats  # the inverse hyperbolic tangent of the correlation; empty with one part
    log_density: Floats  # at each node of the grid; empty for a normal population

    def packed(self) -> Floats:
        leading = self.thresholds.shape[:-1]
        return np.concatenate([field.reshape(*leading, -1) for field in self], axis=-1)


class Layout(NamedTuple):
    """The sizes that place the fields of `Parameters` in a vector."""

    thresholds: int
    parts: int
    strata: int = 1
    covariates: int = 0

    def unpack(self, vectors: Floats) -> Parameters:
        """Views of vectors that run along the last axis."""
        return unpack.py_func(vectors, self)  # type: ignore[attr-defined]


@compiled
def unpack(vectors: Floats, layout: Layout) -> Parameters:
    by_part = vectors.shape[:-1] + (layout.parts,)  # noqa: RUF005  numba cannot unpack tuples
    mean = layout.thresholds
    log_sd = mean + layout.parts * layout.strata
    slopes = log_sd + layout.parts * layout.strata
    fisher_z = slopes + layout.parts * layout.covariates
    log_density = fisher_z + layout.parts - 1
    return Parameters(
        vectors[..., :mean],
        vectors[..., mean:log_sd].reshape(by_part + (layout.strata,)),  # noqa: RUF005
        vectors[..., log_sd:slopes].reshape(by_part + (layout.strata,)),  # noqa: RUF005
        vectors[..., slopes:fisher_z].reshape(by_part + (layout.covariates,)),  # noqa: RUF005
        vectors[..., fisher_z:log_density],
        vectors[..., log_density:],
    )


def shape_moments(log_density: Floats, grid: Grid) -> tuple[Floats, Floats]:
    """The mean and variance of e in each draw, from draws x nodes."""
    if not log_density.shape[-1]:
        return np.zeros(len(log_density)), np.ones(len(log_density))
    weights = np.array([one_trait(grid[0], row.copy()).weights[:, 0] for row in log_density])
    nodes = grid[0].nodes()
    return weights @ nodes, weights @ nodes**2 - (weights @ nodes) ** 2


def regridded(vectors: Floats, layout: Layout, old: Grid, new: Grid) -> Floats:
    """Parameter vectors for another grid. A shape is interpolated, and has no mass beyond its old nodes."""
    found = layout.unpack(vectors)
    if old == new or not found.log_density.size:
        return vectors
    from scipy.interpolate import PchipInterpolator  # slow to import, and scoring seldom needs it

    curve = PchipInterpolator(old[0].nodes(), found.log_density, axis=-1, extrapolate=False)
    return found._replace(log_density=np.nan_to_num(curve(new[0].nodes()), nan=IMPOSSIBLE)).packed()
