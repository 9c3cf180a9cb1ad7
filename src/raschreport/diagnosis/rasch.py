"""A scale at its conditional maximum likelihood, where residuals are free of the population's shape."""

from functools import cached_property

import numpy as np
from scipy import sparse

from raschreport.diagnosis.trial import Trial, diagonal
from raschreport.kernels import Floats, Ints
from raschreport.models.laplace import climb
from raschreport.models.scores import Scores
from raschreport.statistics.conditional import Conditional, links_of
from raschreport.statistics.tallies import expectations

# A weak prior keeps the thresholds beside an unused category finite.
THRESHOLD_SD = 6.0
# Among more items than this, one item's thresholds are as good as independent of the others'.
_LINKS_MATTER = 60


class Rasch:
    """Arrays run over the groups of `given`: people with the same items and total."""

    def __init__(self, scores: Scores, normal: Trial) -> None:
        """`normal` is the marginal fit, to start from."""
        self.scores = scores
        start = normal.thresholds.copy()
        self.given = Conditional(scores, start)
        self._evaluate(start)
        basis = diagonal(np.linalg.cholesky(np.linalg.inv(block)) for block in self._within_items())
        self.thresholds = climb(self._density, start, basis, rough=True)
        self._evaluate(self.thresholds)
        # Each group's posterior mean in logits. Any function of the total would keep the tests valid.
        self.location = np.zeros(len(self.given.size))
        self.location[self.given.group_of] = normal.persons[0] * normal.sds[0]

    def _density(self, thresholds: Floats) -> tuple[float, Floats]:
        (value, gradient), pull = self.given.log_likelihood(thresholds), thresholds / THRESHOLD_SD**2
        return float(value - pull @ thresholds / 2), gradient - pull

    def _evaluate(self, thresholds: Floats) -> None:
        self.chance = self.given.probabilities(thresholds)[0]
        self.expected, variance, _ = expectations(self.chance)
        # The cells that have a residual.
        self.mask = self.given.mask & self.given.informative[:, None]
        self.variance = variance * self.mask
        self.links = links_of(self.variance)

    def _within_items(self) -> list[Floats]:
        """Each item's information on its own thresholds, with the prior's."""
        blocks: list[Floats] = []
        for i, top in enumerate(self.scores.top):
            groups, steps = self.mask[:, i], np.arange(top)
            size = self.given.size[groups]
            passing = np.cumsum(self.chance[groups, top:0:-1, i], axis=1)[:, ::-1]
            both = (size @ passing)[np.maximum.outer(steps, steps)]
            blocks.append(both - (passing.T * size) @ passing + np.eye(top) / THRESHOLD_SD**2)
        return blocks

    @cached_property
    def covariance(self) -> Floats | sparse.sparray:
        """Fit for differences between an item's thresholds. Other items enter through the links."""
        if len(self.scores.top) > _LINKS_MATTER:
            return diagonal(map(np.linalg.inv, self._within_items()))
        information = (
            self.given.linked_information(self.thresholds) + np.eye(len(self.thresholds)) / THRESHOLD_SD**2
        )
        # The approximation can dip below zero along a direction that the data leave open, as the origin is.
        values, vectors = np.linalg.eigh(information)
        return vectors / np.maximum(np.abs(values), THRESHOLD_SD**-2) @ vectors.T

    @cached_property
    def people(self) -> Ints:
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
