"""Pairs of neighbouring thresholds, and the evidence that the lower exceeds the upper."""

from dataclasses import dataclass

import numpy as np

from raschreport.diagnosis.rasch import Rasch
from raschreport.kernels import Bools, Floats, Ints
from raschreport.statistics.dif import FEWEST_PEOPLE


def _signed_root(counts: Floats, gap: Floats, sd: Floats) -> Floats:
    """The root of the likelihood ratio against equal thresholds, where gap / sd would miss an empty category.

    With a, b, c people in the category below, between and above, the gap is log(ac / b²) plus a term in the
    traits. Closing it moves t people from each neighbour to the middle. The root of that deviance is shrunk
    by as much as the counts understate `sd`.
    """
    a, b, c = counts
    odds = a * c / b**2 * np.exp(-gap)
    linear, constant = a + c + 4 * odds * b, a * c - odds * b**2
    t = 2 * constant / (linear + np.sqrt(np.maximum(linear**2 - 4 * (1 - 4 * odds) * constant, 0)))
    closed = np.maximum([a - t, b + 2 * t, c - t], 1e-12)
    deviance = np.maximum(2 * (counts * np.log(counts / closed)).sum(axis=0), 0)
    return np.sign(gap) * np.sqrt(deviance * np.minimum((1 / a + 4 / b + 1 / c) / sd**2, 1))


@dataclass(frozen=True, eq=False)
class Reversals:
    """Arrays run over the pairs of all items that enough people have a residual on."""

    item: Ints
    # The score of the category between the two thresholds.
    score: Ints
    # The lower threshold less the upper, its SD, and a standard normal statistic if they are equal.
    gap: Floats
    sd: Floats
    z: Floats
    # Whether the gap comes from answers piled up in an end category, which a merger would only add to.
    piled: Bools

    @classmethod
    def of(cls, rasch: Rasch) -> "Reversals":
        scores = rasch.scores
        inner = scores.step_of < scores.top[scores.item_of]
        lower = np.flatnonzero(inner & (rasch.people[scores.item_of] >= FEWEST_PEOPLE))
        item, score, upper = scores.item_of[lower], scores.step_of[lower], lower + 1
        own = rasch.covariance if len(lower) else np.empty((0, 0))
        gap = rasch.thresholds[lower] - rasch.thresholds[upper]
        sd = np.sqrt(own[lower, lower] + own[upper, upper] - 2 * own[lower, upper])
        fitted = np.einsum("gki,gi->ki", rasch.chance, rasch.given.size[:, None] * rasch.mask) + 1e-6
        z = _signed_root(fitted[[score - 1, score, score + 1], item], gap, sd)
        # A category that people avoid widens each of its neighbours by at least half of its own reversal.
        # Beside an end category, that must be clear in the other neighbour.
        top = scores.top[item]
        inward = np.where(score == 1, np.roll(gap + 2 * sd, -1), np.roll(gap + 2 * sd, 1))
        return cls(
            item, score, gap, sd, z, (top > 3) & ((score == 1) | (score == top - 1)) & (-inward < gap / 2)
        )
