"""The population of two traits, for two subscales or two occasions, once the items have been fitted.

The traits are bivariate normal, and each person enters with whichever parts they answered. Given the
thresholds, the posterior of the means, log SDs and Fisher's z is taken as normal at its mode, apart from the
skew of z. Its centre moves with each draw of the thresholds, which carries their uncertainty along.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtr

from raschreport.kernels import Floats, Ints
from raschreport.models import gradient
from raschreport.models.grid import coarse_grid, refine
from raschreport.models.laplace import LogDensity, laplace
from raschreport.models.likelihood import Likelihood
from raschreport.models.scores import Scores
from raschreport.statistics.scale import Scale

DRAWS = 4000
# The SDs of weak normal priors on how far the means and log SDs are from the scale's own. The correlation's
# prior is uniform.
_PRIOR_SD = np.array([10.0, 10.0, 1.0, 1.0])
_STEP = 1e-4


class Trait(NamedTuple):
    """One side of a pair."""

    # A row for each person, in the same order on both sides.
    scores: Scores
    # `DRAWS` x thresholds
    thresholds: Floats
    # Rough values, to start from.
    mean: float
    sd: float

    @classmethod
    def of(cls, scale: Scale, pattern: Ints, rng: np.random.Generator | None = None) -> "Trait":
        """The people with these patterns of the scale, where -1 is no response.

        `rng` shuffles the draws, since two scales that were sampled from one seed are not independent.
        """
        scores, order = scale.scores, np.arange(DRAWS) * len(scale.thresholds) // DRAWS
        values = np.where(pattern[:, None] >= 0, scores.values[pattern], -1).astype(np.int8)
        people = replace(scores, values=values, count=np.ones(len(pattern), dtype=np.int64))
        draws = scale.thresholds[rng.permutation(order) if rng else order]
        return cls(people, draws, *(float(scale.population[name].mean()) for name in ("mean", "sd")))


class Pair(NamedTuple):
    """Posterior draws, in step with those of the thresholds."""

    mean: Floats  # draws x 2
    sd: Floats  # draws x 2
    correlation: Floats

    @property
    def change(self) -> Floats:
        return self.mean[:, 1] - self.mean[:, 0]


def fit_pair(traits: Sequence[Trait], rng: np.random.Generator) -> Pair:
    likelihood = Likelihood([trait.scores for trait in traits])
    draws = np.hstack([trait.thresholds for trait in traits])
    thresholds = draws.mean(axis=0)
    rough = np.array([*(trait.mean for trait in traits), *(np.log(trait.sd) for trait in traits)])

    def evaluate(x: Floats) -> tuple[float, Floats]:
        return gradient.log_likelihood(np.concatenate([thresholds, x]), data)

    def density(x: Floats) -> tuple[float, Floats]:
        (value, slope), gap = evaluate(x), (x[:4] - rough) / _PRIOR_SD
        pull = np.append(gap / _PRIOR_SD, 2 * np.tanh(x[4]))
        return value - gap @ gap / 2 - 2 * np.logaddexp(x[4], -x[4]), slope[len(thresholds) :] - pull

    def points(_: object) -> Floats:
        return np.concatenate([thresholds, mode])[None]

    mode: Floats = np.append(rough, 0.5)
    grid = refine(
        likelihood, points, coarse_grid(likelihood, likelihood.layout.unpack(points(None)[0])), 1e-3
    )
    for _ in range(4):
        data = likelihood.on(grid)
        mode, root = laplace(density, mode)
        used, grid = grid, refine(likelihood, points, grid, 3e-3)
        if grid == used:
            break
    covariance = root @ root.T
    # By the implicit function theorem, d mode / d thresholds = covariance @ the mixed second derivatives.
    mixed = np.array([evaluate(mode + _STEP * unit)[1] - evaluate(mode)[1] for unit in np.eye(5)]) / _STEP
    carried = (draws - thresholds) @ (covariance @ mixed[:, : len(thresholds)]).T
    x = mode + carried + _scatter(density, mode, root, rng)
    return Pair(x[:, :2], np.exp(x[:, 2:4]), np.tanh(x[:, 4]))


def _scatter(density: LogDensity, mode: Floats, root: Floats, rng: np.random.Generator) -> Floats:
    """Draws about the mode, with the true density along the line on which Fisher's z varies most freely.

    A correlation near 1 has a long tail, along which the other parameters no longer follow it.
    """
    half = rng.normal(size=(DRAWS // 2, len(mode)))
    x = np.vstack([half, -half]) @ root.T
    sd = np.linalg.norm(root[4])
    line, knots, fine = root @ root[4] / sd, np.linspace(-5, 5, 11), np.linspace(-5, 5, 501)
    # The others move with the correlation itself, which levels off.
    along = (np.tanh(mode[4] + knots * sd) - np.tanh(mode[4])) * np.cosh(mode[4]) ** 2 / sd
    path = np.column_stack([np.outer(np.clip(along, -5, 5), line[:4]), knots * sd])
    heights = np.array([density(mode + step)[0] for step in path])
    heights = np.nan_to_num(heights - np.nanmax(heights), nan=-np.inf)
    # A normal's log density is a parabola, and its signed root a straight line.
    signed = np.sign(knots) * np.sqrt(-2 * np.maximum(heights, -200))
    mass = np.exp(-(CubicSpline(knots, signed)(fine) ** 2) / 2)
    x[:, 4] = sd * np.interp(ndtr(x[:, 4] / sd), (np.cumsum(mass) - mass / 2) / mass.sum(), fine)
    return x
