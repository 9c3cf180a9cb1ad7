"""Each person's change between two occasions, on items whose thresholds are the same on both.

The change is the difference of the two weighted likelihood estimates. Whether it is reliable comes from an
exact test, since change / SE is far from normal on a short scale or near its ends. If the trait did not move,
the chance of the totals s and t, given s + t, is proportional to P(s) P(t) at any one trait value, and so is
free of the person's own. Half of the observed split's chance counts on each side.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax

from raschreport.kernels import Bools, Floats, Ints, sum_score_distribution
from raschreport.models.scores import distinct
from raschreport.statistics.summaries import ALPHA
from raschreport.statistics.wle import curves, wle

COLUMNS = ["change", "se", "prob_increase", "reliable"]
# Stands for the log of zero, so that sums with it stay numbers.
_IMPOSSIBLE = -1e9
_CELLS_AT_ONCE = 2_000_000


def person_change(
    before: Ints, after: Ints, top: Ints, thresholds: Floats, covariance: Floats | None = None
) -> pd.DataFrame:
    """A row of `COLUMNS` for each person; NaN and False for one who has no response on some occasion.

    `before` and `after` are people x items, in scores from 0 to `top` and negative where missing. The items
    that were answered may differ between them. `covariance`, of the `thresholds`, adds to the SE.
    """
    found = np.full((3, len(before)), np.nan)
    if (paired := (before >= 0).any(axis=1) & (after >= 0).any(axis=1)).any():
        values = np.vstack([before[paired], after[paired]])
        mask, total = values >= 0, values.sum(axis=1, dtype=np.int64, where=values >= 0)
        example, case = distinct(mask, total)
        first, pair_of = distinct(*case.reshape(2, -1))
        rows = example[case.reshape(2, -1)[:, first]]
        jobs = np.array_split(rows, 1 + len(first) * len(thresholds) // _CELLS_AT_ONCE, axis=1)
        pieces = [_changes(mask[job], total[job], top, thresholds, covariance) for job in jobs]
        found[:, paired] = np.hstack(pieces)[:, pair_of]
    return pd.DataFrame(dict(zip(COLUMNS, [*found, is_reliable(found[2])], strict=True)))


def is_reliable(prob_increase: Floats) -> Bools:
    return np.abs(prob_increase - 0.5) > (1 - ALPHA) / 2


def _changes(mask: Bools, total: Ints, top: Ints, thresholds: Floats, covariance: Floats | None) -> Floats:
    """Change, SE and probability of an increase, from occasions x people (x items)."""
    both = mask.reshape(-1, len(top))
    example, case = distinct(both, total.ravel())
    counted, (early, late) = both[example], case.reshape(2, -1)
    measure, error = wle(counted, total.ravel()[example], thresholds, top)
    variance = error[early] ** 2 + error[late] ** 2
    if covariance is not None:
        slopes = _by_thresholds(measure, counted, top, thresholds)
        moved = slopes[late] - slopes[early]
        variance += np.sum(moved @ covariance * moved, axis=1)
    forms, form_of = distinct(counted)
    chances = _log_chances(counted[forms], top, thresholds)
    increase = _mid_p(chances[form_of[early]], chances[form_of[late]], *total)
    return np.array([measure[late] - measure[early], np.sqrt(variance), increase])


def _by_thresholds(measure: Floats, mask: Bools, top: Ints, thresholds: Floats) -> Floats:
    """people x thresholds: how a measure moves with each, cov(score, passing it) / information."""
    chance = curves(measure, thresholds, top)[0]
    score = np.arange(len(chance))[:, None, None]
    deviation = chance * (score - np.sum(chance * score, axis=0)) * mask.T
    above = np.cumsum(deviation[::-1], axis=0)[::-1]
    slopes = np.vstack([above[1 : own + 1, i] for i, own in enumerate(top)]).T
    return slopes / slopes.sum(axis=1, keepdims=True)


def _log_chances(forms: Bools, top: Ints, thresholds: Floats) -> Floats:
    """forms x totals: the log chance of each total at the trait 0, up to a constant for each form."""
    items = [
        np.vstack([np.zeros(len(forms)), np.where(answered, -np.cumsum(own)[:, None], _IMPOSSIBLE)])
        for own, answered in zip(np.split(thresholds, np.cumsum(top)[:-1]), forms.T, strict=True)
    ]
    return sum_score_distribution([np.ascontiguousarray(own) for own in items]).T


def _mid_p(early: Floats, late: Floats, first: Ints, second: Ints) -> Floats:
    """The chance of a lower second total, given the sum of both and no change; ties count half."""
    seconds = np.arange(late.shape[1])
    firsts = (first + second)[:, None] - seconds
    possible = (firsts >= 0) & (firsts < early.shape[1])
    joint = np.take_along_axis(early, np.where(possible, firsts, 0), axis=1) + late
    chance = softmax(np.where(possible, joint, -np.inf), axis=1)
    return 0.5 + np.sum(chance * np.sign(second[:, None] - seconds), axis=1).clip(-1, 1) / 2


def detectable(top: Ints, thresholds: Floats) -> pd.DataFrame:
    """For each first total on all items: the smallest reliable rise and fall, in points and in logits.

    They are NaN where the scale has no room for one.
    """
    totals = np.arange(top.sum() + 1)
    everything = np.ones((len(totals), len(top)), dtype=bool)
    measure = wle(everything, totals, thresholds, top)[0]
    chances = _log_chances(everything[:1], top, thresholds)[0]
    steps = {1: np.full(len(totals), np.inf), -1: np.full(len(totals), np.inf)}
    for both in range(2 * totals[-1] + 1):
        seconds = totals[max(both - totals[-1], 0) : both + 1]
        firsts = both - seconds
        chance = softmax(chances[firsts] + chances[seconds])
        reliable = is_reliable(np.cumsum(chance) - chance / 2)
        for sign, least in steps.items():
            step = sign * (seconds - firsts)
            least[firsts] = np.minimum(least[firsts], np.where(reliable & (step > 0), step, np.inf))
    table = {"score": totals, "measure": measure}
    for name, (sign, least) in zip(("increase", "decrease"), steps.items(), strict=True):
        room = np.isfinite(least)
        reached = measure[totals + sign * np.where(room, least, 0).astype(int)]
        table[name], table[f"{name}_logits"] = np.where(room, [least, np.abs(reached - measure)], np.nan)
    return pd.DataFrame(table)
