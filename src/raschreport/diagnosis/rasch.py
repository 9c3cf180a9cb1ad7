"""A scale at its conditional maximum likelihood, where residuals are free of the population's shape."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from raschreport.diagnosis.trial import THRESHOLD_SD, Trial, at_or_above, climb
from raschreport.kernels import Floats
from raschreport.models.scores import Scores
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.tallies import expectations


def _links(variance: Floats) -> Floats:
    """w (groups x items) such that two items' covariance given the total is -w_i w_j.

    Residuals sum to zero, so w_i times the sum of the other w is the item's variance. That settles w, and
    the covariances exactly for three items and very nearly for more (Hájek, 1964).
    """
    links = variance / np.sqrt(variance.sum(axis=1, keepdims=True) + 1e-300)
    for _ in range(12):
        links = np.sqrt(links * variance / (links.sum(axis=1, keepdims=True) - links + 1e-150))
    return links


class Rasch:
    """Arrays run over the groups of `given`: people with the same items and total."""

    def __init__(self, scores: Scores, normal: Trial) -> None:
        """`normal` is the marginal fit, to start from."""
        self.scores = scores
        start = normal.thresholds.copy()
        self.given = Conditional(scores, start)
        self._evaluate(start)
        root = cholesky(self._information())
        self.thresholds = climb(
            self._density,
            start,
            lambda u: solve_triangular(root, u, check_finite=False),
            lambda gradient: solve_triangular(root, gradient, trans="T", check_finite=False),
        )
        self._evaluate(self.thresholds)
        # Each group's posterior mean in logits. Any function of the total would keep the tests valid.
        self.location = np.zeros(len(self.given.size))
        self.location[self.given.group_of] = normal.persons[0] * normal.sds[0]

    def _density(self, thresholds: Floats) -> tuple[float, Floats]:
        chance, log_normaliser = self.given.probabilities(thresholds)
        value = -self.scores.passed @ thresholds - self.given.size @ log_normaliser
        expected = at_or_above(np.tensordot(self.given.size, chance, 1), self.scores)
        pull = thresholds / THRESHOLD_SD**2
        return float(value - pull @ thresholds / 2), expected - self.scores.passed - pull

    def _evaluate(self, thresholds: Floats) -> None:
        self.chance = self.given.probabilities(thresholds)[0]
        self.expected, variance, _ = expectations(self.chance)
        # The cells that have a residual.
        self.mask = self.given.mask & self.given.informative[:, None]
        self.variance = variance * self.mask
        self.links = _links(self.variance)

    def _information(self) -> Floats:
        """On the thresholds: exact within an item, and through the links between items."""
        scores, size, item = self.scores, self.given.size, self.scores.item_of
        chance = self.chance.transpose(1, 2, 0) * self.mask.T
        passing = at_or_above(chance, scores)
        gaps = np.arange(len(chance))[:, None, None] - self.expected.T
        others = self.links.sum(axis=1) - self.links.T + 1e-150
        between = at_or_above(chance * gaps, scores) / others[item] * np.sqrt(size)
        information = -between @ between.T
        for own in scores.by_item(np.arange(len(item))):
            both = (passing[own] @ size)[np.maximum.outer(own, own) - own[0]]
            information[np.ix_(own, own)] = both - (passing[own] * size) @ passing[own].T
        information[np.diag_indices(len(item))] += THRESHOLD_SD**-2
        # The approximation can dip below zero along a direction that the data leave open, as the origin is.
        if scores.top.max() > 1:
            values, vectors = np.linalg.eigh(information)
            return vectors * np.maximum(np.abs(values), THRESHOLD_SD**-2) @ vectors.T
        np.fill_diagonal(information, 0)
        return information + np.diag(THRESHOLD_SD**-2 - information.sum(axis=1))

    @cached_property
    def covariance(self) -> Floats:
        return cho_solve((cholesky(self._information()), False), np.eye(len(self.thresholds)))

    @cached_property
    def people(self) -> Floats:
        """People with a residual on each item."""
        return self.given.size @ self.mask

    @cached_property
    def infit(self) -> Floats:
        """Each item's sum of squared residuals over its expectation."""
        group = self.given.group_of
        squares = self.scores.count @ ((self.scores.values - self.expected[group]) ** 2 * self.mask[group])
        return squares / np.where(self.people >= 1, self.given.size @ self.variance, np.nan)

    @cached_property
    def typical_sd(self) -> Floats:
        """Each item's residual SD, in score points."""
        return np.sqrt(self.given.size @ self.variance / np.maximum(self.people, 1))
