"""Whether items still have the thresholds that an anchor gives them, and the link that the others make.

The test uses the conditional likelihood, which is free of the population. The anchored thresholds have the
anchor's own covariance as their prior, and each item gets a shift. Shifts are known only up to a constant, so
each is judged against the anchors that are kept.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.laplace import laplace
from raschreport.models.model import Constraint
from raschreport.models.scores import Scores
from raschreport.models.summary import root_of
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.dif import FEWEST_PEOPLE, SHIFT_SD, THRESHOLD_SD, Z, against_anchor
from raschreport.statistics.summaries import ALPHA

# The share of the error rate that goes to the spacing of an item's thresholds. The rest is for its location.
SPACING_SHARE = 0.2
# The anchor's errors along a direction with a smaller SD than this, in logits, are taken as none.
_NEGLIGIBLE = 1e-3


class Known(NamedTuple):
    """What an anchor says of a scale's thresholds."""

    # Their places among the scale's thresholds.
    rows: Ints
    estimate: Floats
    covariance: Floats

    def constraint(self, thresholds: int, kept: Bools) -> Constraint:
        """Holds the `kept` ones to the anchor. All others are free, with a prior around the anchors' mean."""
        rows, root = self.rows[kept], root_of(self.covariance[np.ix_(kept, kept)])
        offset, unit = np.full(thresholds, self.estimate.mean()), np.eye(thresholds)
        offset[rows] = self.estimate[kept]
        known = unit[:, rows] @ root[:, np.linalg.norm(root, axis=0) > _NEGLIGIBLE]
        return Constraint(offset, known, np.ascontiguousarray(np.delete(unit, rows, axis=1)), True)


@dataclass(frozen=True, eq=False)
class Link:
    """`items` are the anchored ones' places on the scale, and `drift` has a row for each."""

    items: Ints
    drift: pd.DataFrame
    # The standard error of the common shift that joins the two metrics; NaN with one anchor.
    error: float
    constraint: Constraint


def link(scores: Scores, known: Known) -> Link:
    """Items that drift are freed, as long as more than half of the anchors stay."""
    items, item_of = np.unique(scores.item_of[known.rows], return_inverse=True)
    estimate, sd, by_location, by_spacing = np.full((4, len(items)), np.nan)
    kept, error = np.ones(len(items), dtype=bool), np.nan
    if len(items) > 1:
        shifts, root, by_spacing, respaced = _shifts(scores, known, items)
        covariance = root @ root.T
        level = ALPHA * (1 - SPACING_SHARE) if np.isfinite(by_spacing).any() else ALPHA
        kept = _steady(shifts, covariance, ~respaced, -ndtri((1 - (1 - level) ** (1 / len(items))) / 2))
        estimate, sd = against_anchor(shifts, covariance, kept)
        by_location = _adjusted(2 * ndtr(-np.abs(estimate / sd)), level / ALPHA)
        error = _error(shifts[kept], root[kept])
    p_adj = np.fmin(by_location, by_spacing)
    drift = {"estimate": estimate, "lower": estimate - Z * sd, "upper": estimate + Z * sd, "p_adj": p_adj}
    kind = np.select([by_location < ALPHA, by_spacing < ALPHA], ["location", "spacing"], "")
    table = pd.DataFrame(drift).assign(flag=p_adj < ALPHA, kind=kind, freed=~kept)
    return Link(items, table, error, known.constraint(len(scores.item_of), kept[item_of]))


def _adjusted(p: Floats, share: float) -> Floats:
    """Šidák's adjustment over the items, for a test that has this share of the error rate."""
    return np.clip((1 - (1 - p) ** max(np.isfinite(p).sum(), 1)) / share, np.finfo(float).eps, 1)


def _may_lose_one(kept: Bools) -> bool:
    """Beyond half, nothing says which side has drifted."""
    return int(kept.sum()) - 1 > len(kept) / 2


def _shifts(scores: Scores, known: Known, items: Ints) -> tuple[Floats, Floats, Floats, Bools]:
    """The items' shifts and their covariance root, the adjusted p of their spacing, and those that it frees.

    An item whose spacing has changed would distort the others, so the worst is freed and all are fitted anew.
    """
    size = len(scores.item_of)
    anchored = known.constraint(size, np.ones(len(known.rows), dtype=bool))
    members = np.isin(np.arange(size), known.rows)[:, None] & (scores.item_of[:, None] == items)
    basis = np.hstack([SHIFT_SD * members, anchored.known, THRESHOLD_SD * anchored.free])
    counts = [scores.frequencies[scores.item_of, scores.step_of - below] for below in (0, 1)]
    # Beside a rare category, a threshold's test would be far from its chi-squared distribution.
    tested = members & (np.minimum(*counts) >= FEWEST_PEOPLE)[:, None]
    tested[members.argmax(axis=0), np.arange(len(items))] &= (tested != members).any(axis=0)
    given = Conditional(scores, anchored.offset)
    respaced, p_adj, p = np.zeros(len(items), dtype=bool), np.ones(len(items)), np.ones(len(items))

    def density(x: Floats) -> tuple[float, Floats]:
        value, slope = given.log_likelihood(anchored.offset + basis @ x)
        return value - float(x @ x) / 2, slope @ basis - x

    def information(x: Floats) -> Floats:
        return basis.T @ given.information(anchored.offset + basis @ x) @ basis + np.eye(len(x))

    while True:
        mode, root = laplace(density, np.zeros(basis.shape[1]), information)
        p[~respaced] = _spacing(given, anchored.offset + basis @ mode, basis @ root, tested)[~respaced]
        p_adj[~respaced] = _adjusted(p, SPACING_SHARE)[~respaced]
        worst = int(np.where(respaced, 1, np.nan_to_num(p, nan=1)).argmin())
        if respaced[worst] or not p_adj[worst] < ALPHA or not _may_lose_one(~respaced):
            return SHIFT_SD * mode[: len(items)], SHIFT_SD * root[: len(items)], p_adj, respaced
        respaced[worst], own = True, np.eye(size)[:, members[:, worst]]
        basis = np.hstack([basis, THRESHOLD_SD * (own - own.mean(axis=1, keepdims=True))])


def _spacing(given: Conditional, thresholds: Floats, root: Floats, tested: Bools) -> Floats:
    """Each item's score test of the thresholds in its column of `tested`, at the mode; NaN if there are none.

    With information H and posterior covariance V = `root` @ `root`.T, the gradient has variance H - H V H.
    """
    slope, whole = given.log_likelihood(thresholds)[1], given.information(thresholds)
    p = np.full(tested.shape[1], np.nan)
    for item in np.flatnonzero(tested.any(axis=0)):
        rows = np.flatnonzero(tested[:, item])
        information = whole[rows]
        variance = information[:, rows] - (information @ root) @ (information @ root).T
        p[item] = chdtrc(len(rows), max(slope[rows] @ np.linalg.pinv(variance) @ slope[rows], 0))
    return p


def _steady(shifts: Floats, covariance: Floats, allowed: Bools, critical: float) -> Bools:
    """The anchors to keep, among the `allowed`.

    Items that drift together hide each other, so the worst are taken out one by one as far as they may be.
    The best point of that path is chosen: each item that is out must pay `critical` squared, on average.
    """
    path, gains = [allowed], [0.0]
    while _may_lose_one(kept := path[-1].copy()):
        z = np.abs(np.divide(*against_anchor(shifts, covariance, kept))) * kept
        kept[z.argmax()] = False
        path, gains = [*path, kept], [*gains, gains[-1] + z.max() ** 2 - critical**2]
    kept = path[int(np.argmax(gains))].copy()
    while (out := np.flatnonzero(allowed & ~kept)).size:
        z = np.abs(np.divide(*against_anchor(shifts, covariance, kept)))[out]
        if z.min() > critical:
            break
        kept[out[z.argmin()]] = True
    return kept


def _error(shifts: Floats, root: Floats) -> float:
    """Of the precision-weighted mean of the shifts, widened if they scatter more than their errors imply."""
    anchors = len(shifts)
    precision = (anchors - 1) / anchors / np.sum((root - root.mean(axis=0)) ** 2, axis=1)
    scatter = precision @ (shifts - np.average(shifts, weights=precision)) ** 2 / (anchors - 1)
    return float(np.sqrt(np.maximum(scatter, 1) / precision.sum()))
