"""Log-likelihoods of patterns, of sum scores and of unions of either."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from raschreport.kernels import Floats, Ints, normalise, sum_score_distribution
from raschreport.traits import panels

# Stands in for log(0) in a matrix product, where 0 * -inf would be NaN.
_IMPOSSIBLE = -1e300


def batches(count: int, size: int = 1024) -> Iterator[Ints]:
    """Positions in runs short enough that a run's table stays small."""
    return (np.arange(start, min(start + size, count)) for start in range(0, count, size))


class Likelihood(ABC):
    """The log-likelihood of each distinct case. A case is one outcome, or a union of disjoint ones.

    The work that all cases share at a trait value is the basis. It is kept for each panel, so that refining
    a grid or going on to the next batch of people repeats none of it.
    """

    def __init__(
        self,
        log_probabilities: Callable[[Floats], Floats],
        top: Ints,
        outcomes: Ints,
        unions: list[Ints] | None,
    ) -> None:
        self.log_probabilities, self.top = log_probabilities, top
        self.outcomes, self.unions = outcomes, unions
        self.count = len(outcomes if unions is None else unions)
        self._kept: dict[tuple[float, float], Floats] = {}

    @abstractmethod
    def _basis(self, z: Floats) -> Floats:
        """Trait values x whatever `_combine` needs."""

    @abstractmethod
    def _combine(self, basis: Floats, outcomes: Ints) -> Floats:
        """A new array of log-likelihoods, trait values x outcomes."""

    @abstractmethod
    def _name(self, outcomes: Ints) -> str:
        """A label for the union of these outcomes."""

    def name(self, case: int) -> str:
        return self._name(self.outcomes[[case] if self.unions is None else self.unions[case]])

    def _of_cases(self, basis: Floats, cases: Ints) -> Floats:
        if self.unions is None:
            return self._combine(basis, self.outcomes[cases])
        members = (self._combine(basis, self.outcomes[self.unions[case]]) for case in cases)
        return np.column_stack([normalise(table.T.copy()) for table in members])

    def at(self, z: Floats, cases: Ints) -> Floats:
        """The log-likelihood with the shape of `cases` followed by that of `z`."""
        basis, flat = self._basis(z.ravel()), cases.ravel()
        parts = [self._of_cases(basis, flat[batch]).T for batch in batches(flat.size)]
        return np.concatenate(parts).reshape(cases.shape + z.shape)

    def table(self, edges: Floats, cases: Ints) -> Floats:
        """The log-likelihood on a grid, panels x nodes x cases."""
        keys = list(pairwise(edges.tolist()))
        new = [p for p, key in enumerate(keys) if key not in self._kept]
        if new:
            basis = self._basis(panels.nodes_of(edges)[new].ravel())
            self._kept.update(zip([keys[p] for p in new], np.split(basis, len(new)), strict=True))
        basis = np.concatenate([self._kept[key] for key in keys])
        return np.ascontiguousarray(self._of_cases(basis, cases)).reshape(len(keys), -1, cases.size)


class Patterns(Likelihood):
    """Outcomes are rows of responses, with -1 for a missing one."""

    def _basis(self, z: Floats) -> Floats:
        table = self.log_probabilities(z)
        return np.maximum(table[:, np.arange(table.shape[2]) <= self.top[:, None]], _IMPOSSIBLE)

    def _combine(self, basis: Floats, outcomes: Ints) -> Floats:
        first = np.cumsum(self.top + 1) - self.top - 1
        chosen = np.zeros((len(outcomes), basis.shape[1]))
        np.put_along_axis(chosen, first + np.maximum(outcomes, 0), outcomes >= 0, axis=1)
        table = basis @ chosen.T
        table[table <= _IMPOSSIBLE] = -np.inf
        return table

    def _name(self, outcomes: Ints) -> str:
        if len(outcomes) > 1:
            return f"{len(outcomes)} patterns"
        return (" " if self.top.max() > 9 else "").join("." if k < 0 else str(k) for k in outcomes[0])


class SumScores(Likelihood):
    """Outcomes are sum scores over all items, with -1 for a missing one."""

    def _basis(self, z: Floats) -> Floats:
        table = self.log_probabilities(z)
        scores = sum_score_distribution([table[:, i, : top + 1].T.copy() for i, top in enumerate(self.top)])
        return np.column_stack([scores.T, np.zeros(z.size)])  # A missing score picks the last column.

    def _combine(self, basis: Floats, outcomes: Ints) -> Floats:
        return basis[:, outcomes]

    def _name(self, outcomes: Ints) -> str:
        if len(outcomes) > 1 and (np.diff(outcomes) == 1).all():
            return f"Score {outcomes[0]}–{outcomes[-1]}"
        return "No score" if outcomes[0] < 0 else "Score " + ", ".join(map(str, outcomes))
