"""A scale's people, grouped by their counted items and total, for inference that is free of the trait."""

import numpy as np

from raschreport.kernels import Floats, Ints
from raschreport.models.scores import Scores, distinct
from raschreport.statistics import given_total
from raschreport.statistics.wle import wle

# Totals this close together can share a tilt without any of their probabilities underflowing.
_TOTALS_PER_RUN = 48
_FEWEST_IN_BIN = 30
_UNUSED = np.random.default_rng(0)

# patterns x items, the people with each pattern, and its group
type Sample = tuple[Ints, Ints, Ints]


class Conditional:
    def __init__(self, scores: Scores, thresholds: Floats) -> None:
        """`thresholds` are rough values, at which `wle` and `wle_se` are computed."""
        first, self.group_of = distinct(scores.mask, scores.total)
        self.top, self.mask, self.total = scores.top, scores.mask[first], scores.total[first]
        self.size = np.bincount(self.group_of, scores.count).astype(np.int64)
        self.wle, self.wle_se = wle(self.mask, self.total, thresholds, self.top)
        # An extreme total or a single cell leaves only one possible pattern, and so no residual.
        self.informative = (
            (self.total > 0) & (self.total < self.mask @ self.top) & (self.mask.sum(axis=1) > 1)
        )
        starts, run = distinct(self.mask, self.total // _TOTALS_PER_RUN)
        tilts = np.exp(np.bincount(run, np.nan_to_num(self.wle)) / np.bincount(run))
        self.groups = self.top, self.mask, self.total, self.size, np.append(starts, len(first)), tilts
        rows, pattern = distinct(scores.values)
        count = np.bincount(pattern, scores.count).astype(np.int64)
        by_group = np.argsort(self.group_of[rows], kind="stable")
        self.observed: Sample = scores.values[rows[by_group]], count[by_group], self.group_of[rows[by_group]]

    def probabilities(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """groups x scores x items, and the log of each group's elementary symmetric function."""
        return given_total.distribution(np.ascontiguousarray(thresholds), self.groups, _UNUSED, False)[:2]

    def log_likelihood(self, scores: Scores, thresholds: Floats) -> tuple[float, Floats]:
        """Of the `scores` that this was made from, given their totals, and its gradient."""
        probabilities, log_normaliser = self.probabilities(thresholds)
        expected = np.cumsum(np.tensordot(self.size, probabilities, 1)[::-1], axis=0)[::-1]
        value = -scores.passed @ thresholds - self.size @ log_normaliser
        return float(value), expected[scores.step_of, scores.item_of] - scores.passed

    def replicate(self, thresholds: Floats, rng: np.random.Generator) -> tuple[Floats, Sample]:
        """The probabilities, and a data set in which everyone keeps their total."""
        probabilities, _, *sample = given_total.distribution(thresholds, self.groups, rng, True)
        return probabilities, (sample[0], sample[1], sample[2])

    def bins(self, most: int) -> Ints:
        """Up to `most` bins of about equal size along the WLE, or -1 for groups with no residual.

        People with the same estimate always share a bin. A handful who fall between two large ties join the
        nearer one.
        """
        bins = np.full(len(self.size), -1)
        if self.informative.any():
            location, level = np.unique(self.wle[self.informative].round(8), return_inverse=True)
            people = np.bincount(level, self.size[self.informative])
            own = ((np.cumsum(people) - people / 2) / people.sum() * most).astype(int)
            kept = np.bincount(own, people)[own] >= min(_FEWEST_IN_BIN, people.sum() / (2 * most))
            own[~kept] = own[kept][np.abs(location[~kept, None] - location[kept]).argmin(axis=1)]
            bins[self.informative] = np.unique(own, return_inverse=True)[1][level]
        return bins
