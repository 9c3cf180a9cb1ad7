"""Choosing the best few items, and what their sum says about the sum of all.

Everything is at the posterior-mean thresholds of the partial credit model, for people who answer every item.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints, sum_score_distribution
from raschreport.models.scores import Scores
from raschreport.statistics.summaries import LEVEL
from raschreport.statistics.wle import curves

# Subsets this close to the most information count as equally informative, and the most reliable is taken.
AS_INFORMATIVE = 0.995
# With more subsets than this, a search by swaps takes the place of trying them all.
MOST_SUBSETS = 20_000
# Outweighs any difference in merit, which is a logarithm or a share.
_PER_FAULT = 1e3

# From information at the nodes (subsets x nodes) to each subset's merit.
type Merit = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Choices:
    """The questions to choose from, judged at the nodes of a population or at the measures of cut-offs."""

    information: Floats  # questions x nodes
    weights: Floats  # nodes
    # The population's variance; None where the nodes are cut-offs.
    variance: float | None
    # questions x questions: 1 on the diagonal for one with a diagnosis, and 1 for each dependent pair.
    faults: Floats

    def best(self, size: int) -> Ints:
        """Among the subsets with the fewest faults."""
        weights, variance = self.weights, self.variance
        if variance is None:
            return self._search(size, lambda total: -np.log(1 / total @ weights))
        richest = self._search(size, lambda total: np.log(total @ weights))
        enough = AS_INFORMATIVE * self.information[richest].sum(axis=0) @ weights

        def reliability(total: Floats) -> Floats:
            return 1 - 1 / (1 + variance * total) @ weights - 10 * (total @ weights < enough)

        return self._search(size, reliability, richest)

    def _search(self, size: int, merit: Merit, start: Ints | None = None) -> Ints:
        information, faults, questions = self.information, self.faults, len(self.faults)
        if math.comb(questions, size) <= MOST_SUBSETS:
            subsets = np.array(list(combinations(range(questions), size)))
            member = np.zeros((len(subsets), questions))
            np.put_along_axis(member, subsets, 1, axis=1)
            count = np.sum(member @ np.triu(faults) * member, axis=1)
            return subsets[np.argmax(merit(member @ information) - _PER_FAULT * count)]
        inside = np.isin(np.arange(questions), [] if start is None else start)

        def best_addition() -> int:
            count = faults.diagonal() + faults @ inside
            found = merit(inside @ information + information) - _PER_FAULT * count
            return int(np.where(inside, -np.inf, found.round(10)).argmax())

        while inside.sum() < size:
            inside[best_addition()] = True
        # Each question in turn gives way to the best one, which may be itself. Ties go to the earlier.
        seen = set()
        while inside.tobytes() not in seen:
            seen.add(inside.tobytes())
            for question in np.flatnonzero(inside):
                inside[question] = False
                inside[best_addition()] = True
        return np.flatnonzero(inside)


def sum_chances(scores: Scores, thresholds: Floats, items: Bools, traits: Floats) -> Floats:
    """sums x nodes, for the marked items. With none, the sum is 0."""
    logs = np.log(np.maximum(curves(traits, thresholds, scores.top)[0], 1e-300))
    own = [np.ascontiguousarray(logs[: scores.top[i] + 1, i]) for i in np.flatnonzero(items)]
    return np.exp(sum_score_distribution(own)) if own else np.ones((1, len(traits)))


def reliability(chances: Floats, traits: Floats, weights: Floats) -> float:
    """The share of the trait's variance that its posterior mean, given the sum, explains."""
    centred = traits - traits @ weights
    explained = (chances @ (weights * centred)) ** 2 / np.maximum(chances @ weights, 1e-300)
    return float(explained.sum() / (centred**2 @ weights))


def full_sums(short: Floats, rest: Floats, weights: Floats) -> pd.DataFrame:
    """For each short sum: the mean and the central 95% of the full sum, from both parts' `sum_chances`."""
    joint = short * weights @ rest.T
    given, own = joint / joint.sum(axis=1, keepdims=True), np.arange(len(short))
    lower, upper = (
        (given.cumsum(axis=1) < share).sum(axis=1) for share in (0.5 - LEVEL / 2, 0.5 + LEVEL / 2)
    )
    return pd.DataFrame(
        {"full": own + given @ np.arange(len(rest)), "lower": own + lower, "upper": own + upper}
    )
