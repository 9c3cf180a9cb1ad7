"""A scale's people, grouped by their counted items and total, for inference that is free of the trait."""

from functools import cached_property

import numpy as np

from raschreport.kernels import Floats, Ints
from raschreport.models.laplace import by_differences
from raschreport.models.scores import Scores, distinct, in_slots, slots_of
from raschreport.statistics import given_total, tallies
from raschreport.statistics.wle import wle

# Totals this close together can share a tilt without any of their probabilities underflowing.
_TOTALS_PER_RUN = 48
_FEWEST_IN_BIN = 30
_UNUSED = np.random.default_rng(0)

# Up to this many items, information is found by differences. With more, an approximation is as good.
_MOST_FOR_DIFFERENCES = 30

# Scores as patterns x slots, the people with each pattern, and its group.
type Sample = tuple[Ints, Ints, Ints]


def links_of(variance: Floats) -> Floats:
    """w (groups x items) such that two items' covariance given the total is -w_i w_j.

    Residuals sum to zero, so w_i times the sum of the other w is the item's variance. That settles w, and
    the covariances exactly for three items and very nearly for more (Hájek, 1964).
    """
    links = variance / np.sqrt(variance.sum(axis=1, keepdims=True) + 1e-300)
    for _ in range(12):
        links = np.sqrt(links * variance / (links.sum(axis=1, keepdims=True) - links + 1e-150))
    return links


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
        self.scores, self.items = scores, slots_of(self.mask)
        edges = np.append(starts, len(first))
        self.groups = given_total.Groups(self.top, self.items, self.total, self.size, edges, tilts)

    @cached_property
    def observed(self) -> Sample:
        rows, pattern = distinct(self.scores.values)
        count = np.bincount(pattern, self.scores.count).astype(np.int64)
        order = np.argsort(self.group_of[rows], kind="stable")
        group = self.group_of[rows[order]]
        return in_slots(self.scores.values[rows[order]], self.items[group]), count[order], group

    def by_slot(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Probabilities (groups x scores x slots), and each group's log elementary symmetric function."""
        return given_total.distribution(np.ascontiguousarray(thresholds), self.groups, _UNUSED, False)[:2]

    def probabilities(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """As `by_slot`, but groups x scores x items, with 0 where an item does not count."""
        found, log_normaliser = self.by_slot(thresholds)
        if self.mask.all():
            return found, log_normaliser
        spread = np.zeros((*found.shape[:2], len(self.top)))
        spread.transpose(0, 2, 1)[self.mask] = found.transpose(0, 2, 1)[self.items >= 0]
        return spread, log_normaliser

    def replicate(self, thresholds: Floats, rng: np.random.Generator) -> tuple[Floats, Sample]:
        """The probabilities by slot, and a data set in which everyone keeps their total."""
        probabilities, _, *sample = given_total.distribution(thresholds, self.groups, rng, True)
        return probabilities, (sample[0], sample[1], sample[2])

    def log_likelihood(self, thresholds: Floats) -> tuple[float, Floats]:
        """Of the responses given the totals, with its gradient."""
        scores, (probabilities, log_normaliser) = self.scores, self.by_slot(thresholds)
        everyone = tallies.Levels(np.zeros_like(self.size), 1, len(self.top), probabilities.shape[1])
        expected = tallies.expected_table(probabilities, self.size, self.items, everyone)[0]
        value = -scores.passed @ thresholds - self.size @ log_normaliser
        return float(value), scores.at_or_above(expected.T) - scores.passed

    def information(self, thresholds: Floats) -> Floats:
        """Minus the Hessian of `log_likelihood`: thresholds x thresholds."""
        if len(self.top) <= _MOST_FOR_DIFFERENCES:
            return by_differences(self.log_likelihood, thresholds)
        return self.linked_information(thresholds)

    def linked_information(self, thresholds: Floats) -> Floats:
        """`information`, exact within an item, and between items by `links_of`."""
        scores, item = self.scores, self.scores.item_of
        chance = self.probabilities(thresholds)[0]
        mean, variance, _ = tallies.expectations(chance)
        links, chance = links_of(variance * self.informative[:, None]), chance.transpose(1, 2, 0)
        gaps = np.arange(len(chance))[:, None, None] - mean.T
        # thresholds x groups: the covariance of passing with the item's score, over the other items' links
        between = scores.at_or_above(chance * gaps) / (links.sum(axis=1) - links.T + 1e-150)[item]
        between *= np.sqrt(self.size) * self.informative
        table, passing = -between @ between.T, scores.at_or_above(chance)
        for own in scores.by_item(np.arange(len(item))):
            both = (passing[own] @ self.size)[np.maximum.outer(own, own) - own[0]]
            table[np.ix_(own, own)] = both - passing[own] * self.size @ passing[own].T
        return table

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
