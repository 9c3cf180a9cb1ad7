"""Person locations, averaged over the posterior of the item parameters, and their reliability."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints, moments
from raschreport.models.grid import TOLERANCE, grid_error, refine, telling_draws
from raschreport.models.likelihood import Likelihood
from raschreport.models.scores import Scores
from raschreport.parallel import seeded, threaded
from raschreport.statistics.scale import Scale
from raschreport.statistics.simulation import draw_traits
from raschreport.statistics.summaries import hdi, weighted_moments
from raschreport.statistics.wle import wle

_JOBS = 20
# RMU draws this many people of a larger group, and scales their scatter up to the group's size.
_DRAWN_PER_GROUP = 16


def eap(scales: Sequence[Scale], parts: Sequence[Scores]) -> Floats:
    """Posterior mean and SD for any patterns under one model: parts x 2 x patterns."""
    fit, likelihood = scales[0].fit, Likelihood(parts)
    trying, grid = telling_draws(likelihood, fit.draws), fit.grid
    # These people may be more extreme, or more complete, than the fitted ones.
    if grid_error(likelihood, trying, grid) > TOLERANCE:
        grid = refine(likelihood, trying, grid)
    data = likelihood.arrays(grid)

    def sums(draws: Ints) -> Floats:
        total = np.zeros((len(scales), 2, len(likelihood.size)))
        for draw in draws:
            for j, (weights, nodes) in enumerate(likelihood.posterior(fit.draws[draw], data)[1]):
                mean, variance = moments(weights, nodes - scales[j].origin[draw])
                total[j] += mean, variance + mean**2
        return total

    average = np.sum(threaded(sums, np.array_split(fit.checked, _JOBS)), axis=0) / len(fit.checked)
    mean, square = average[:, 0], average[:, 1]
    return np.stack([mean, np.sqrt(square - mean**2)], axis=1)[..., likelihood.group_of]


def score_table(scale: Scale, scales: Sequence[Scale]) -> pd.DataFrame:
    """Measures for every total of a person who answered all items.

    Presence is given its own total alone. Severity is given that every item is present.
    """
    top = scale.scores.top
    total = np.arange(top.sum() + 1)
    parts = []
    for other in scales:
        shape = len(total), len(other.scores.top)
        if other is scale:
            values = np.clip(total[:, None] - (np.cumsum(top) - top), 0, top)
        else:
            values = np.full(shape, 1 if other.name == "presence" else -1)
        parts.append(replace(other.scores, values=values.astype(np.int8), count=np.ones_like(total)))
    mean, sd = eap(scales, parts)[scale.part]
    estimate, error = wle(parts[scale.part].mask, total, scale.estimates, top)
    rescaled = 100 * (estimate - estimate[0]) / (estimate[-1] - estimate[0])
    return scale.table(score=total, wle=estimate, wle_se=error, eap=mean, eap_sd=sd, rescaled=rescaled)


def rmu(scales: Sequence[Scale], seed: int) -> Floats:
    """Correlations across all persons between two independent draws of their locations: pairs x parts."""
    fit = scales[0].fit
    likelihood = fit.likelihood
    data = likelihood.arrays(fit.grid)
    size, drawn = likelihood.size, np.minimum(likelihood.size, _DRAWN_PER_GROUP)
    stretch = np.sqrt(size / drawn)
    weight, remainder = np.repeat(stretch, drawn), size - stretch * drawn

    def correlation(pair: Sequence[tuple[Floats, Floats]], rng: np.random.Generator) -> float:
        # A group's sum is its exact expectation plus the drawn people's deviation times `stretch`.
        a, b = (draw_traits(np.ascontiguousarray(weights), at, drawn, rng) for weights, at in pair)
        (mean_a, var_a), (mean_b, var_b) = (moments(weights, at) for weights, at in pair)
        exact = np.array([mean_a, mean_b, var_a + mean_a**2, var_b + mean_b**2, mean_a * mean_b])
        first, second, *squares, cross = (
            np.array([a, b, a * a, b * b, a * b]) @ weight + exact @ remainder
        ) / size.sum()
        return (cross - first * second) / np.sqrt((squares[0] - first**2) * (squares[1] - second**2))

    def run(pairs: Ints, rng: np.random.Generator) -> list[list[float]]:
        result = []
        for pair in pairs:
            both = [likelihood.posterior(fit.draws[draw], data)[1] for draw in pair]
            result.append([correlation(part, rng) for part in zip(*both, strict=True)])
        return result

    half = len(fit.checked) // 2
    pairs = np.column_stack([fit.checked[:half], fit.checked[half : 2 * half]])
    jobs = seeded(run, np.array_split(pairs, _JOBS), seed, 2, scales[0].number)
    return np.array([row for job in jobs for row in job])


def reliability(scale: Scale, correlations: Floats) -> pd.DataFrame:
    """RMU, beside the person separation index (from WLEs, extreme scores included) and Cronbach's alpha."""
    given = scale.conditional
    scored = np.isfinite(given.wle)
    spread = weighted_moments(given.wle[scored], given.size[scored])[1] ** 2
    error = np.average(given.wle_se[scored] ** 2, weights=given.size[scored])
    lower, upper = hdi(correlations)
    return scale.table(
        estimate=[correlations.mean()],
        lower=lower,
        upper=upper,
        n=given.size.sum(),
        psi=1 - error / spread if spread > 1e-12 else np.nan,
        psi_n=given.size[scored].sum(),
        # Which severity cells count depends on the responses, so they have no covariance matrix.
        alpha=np.nan if scale.name == "severity" else _alpha(scale.scores),
    )


def _alpha(scores: Scores) -> float:
    """From pairwise covariances; NaN if some pair of items was never answered together."""
    counted = scores.mask.astype(float)
    values = scores.values * counted
    people = counted.T * scores.count @ counted
    if people.min() < 2:
        return np.nan
    sums = values.T * scores.count @ counted
    covariance = (values.T * scores.count @ values - sums * sums.T / people) / (people - 1)
    items, total = len(covariance), covariance.sum()
    return float(items / (items - 1) * (1 - covariance.trace() / total)) if total > 1e-12 else np.nan
