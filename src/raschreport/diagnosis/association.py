"""What items share beyond the trait: the covariances of their residuals, given the total.

A pair's excess covariance over the product of its variances estimates the log-linear coefficient of x_i x_j.
An item that is only flat or steep moves all of its pairs alike, so each item has an effect of its own in that
matrix. What remains is searched for a set of items whose pairs stand out. With those effects removed, a set
and its complement make the same pattern, so one search finds a pair, a cluster or two dimensions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import gammaln, log_ndtr

from raschreport.diagnosis.rasch import Rasch
from raschreport.kernels import Bools, Floats, Ints
from raschreport.statistics.dif import FEWEST_PEOPLE

# The search moves one item at a time, among this many that sit nearest the boundary.
_MOVES = 32


def components(matrix: Floats, count: int) -> Floats:
    """The eigenvectors (items x count) of a symmetric matrix's largest eigenvalues."""
    return eigh(matrix, subset_by_index=(len(matrix) - count, len(matrix) - 1))[1]


@dataclass(frozen=True, eq=False)
class Block:
    members: Bools
    # The log-linear coefficient that its pairs share, and the same as a correlation of residuals.
    coefficient: float
    correlation: float
    z: float
    # The log of its p-value, times the number of sets that it was chosen from. Lower explains more.
    log_p: float

    @property
    def p(self) -> float:
        return float(np.exp(np.clip(self.log_p, np.log(np.finfo(float).eps), 0)))


class _TwoWay:
    """Weighted least squares on a symmetric matrix, with an effect for each item."""

    def __init__(self, weights: Floats) -> None:
        self.weights = weights
        total = weights.sum(axis=1)
        self.inverse = np.linalg.inv(weights + np.diag(total * (1 + 1e-9) + 1e-9))

    def residual(self, matrix: Floats) -> Floats:
        effects = self.inverse @ (self.weights * matrix).sum(axis=1)
        return matrix - effects - effects[:, None]

    def information(self, sets: Floats) -> Floats:
        """Of each row of `sets` (sets x items, 0 or 1): on a coefficient for the pairs inside it."""
        margins = sets * (sets @ self.weights)
        whole = margins.sum(axis=1) / 2
        left = whole - ((margins @ self.inverse) * margins).sum(axis=1)
        return np.where(left > 1e-6 * whole + 1e-9, left, np.inf)


class Association:
    def __init__(self, rasch: Rasch, pattern: Ints, known: Floats) -> None:
        """`known` (people x features) and the location are regressed out: DIF and slopes are other causes."""
        group = rasch.given.group_of[pattern]
        mask, variance, self._links = rasch.mask[group], rasch.variance[group], rasch.links[group]
        residuals = (rasch.scores.values[pattern] - rasch.expected[group]) * mask
        features = np.column_stack([np.ones(len(group)), rasch.location[group], known])
        gram = np.stack([(variance.T * own) @ features for own in features.T], axis=1)
        fitted = np.linalg.solve(gram + np.eye(features.shape[1]), (residuals.T @ features)[..., None])
        self._residuals = residuals - variance * (features @ fitted[..., 0].T)

        # The variance that an item would have if the total did not hold it.
        free = self._links * self._links.sum(axis=1, keepdims=True)
        answered = mask.astype(np.float32)
        self._people = (answered.T @ answered).astype(float)
        np.fill_diagonal(self._people, 0)
        self._people *= self._people >= FEWEST_PEOPLE
        self._products = free.T @ free * (self._people > 0)
        excess = self._residuals.T @ self._residuals + self._links.T @ self._links
        self._coefficients = excess / (self._products + 1e-9) * (self._people > 0)
        # A few surprising answers to two rarely endorsed items are less evidence than their size suggests.
        squares = self._residuals**2
        self._weights = self._products / np.maximum(squares.T @ squares / (variance.T @ variance + 1e-9), 1)

    def _as_correlation(self, coefficient: float, members: Bools) -> float:
        inside = np.ix_(members, members)
        return float(coefficient * np.sqrt(self._products[inside].sum() / max(self._people[inside].sum(), 1)))

    def contrast(self, members: Bools) -> tuple[float, float]:
        """Residual correlation within two sets, stated in advance, less that between them, and its SD."""
        model = _TwoWay(self._products)
        information = model.information(members[None].astype(float))[0]
        if np.isinf(information):
            return np.nan, np.nan
        pattern = model.residual(np.outer(members, members).astype(float)) * (self._people > 0)
        shares = sum(((own @ pattern) * own).sum(axis=1) for own in (self._residuals, self._links)) / 2
        unit = self._as_correlation(0.5 / information, np.ones(len(members), bool))
        return unit * float(np.sum(shares)), unit * float(np.sqrt(np.size(shares) * np.var(shares)))

    def search(self, taken_away: tuple[Block, ...] = (), left_out: tuple[Block, ...] = ()) -> "Search":
        """With what some blocks share `taken_away`, and the pairs of others `left_out`."""
        weights, coefficients = self._weights.copy(), self._coefficients.copy()
        for block in taken_away:
            coefficients[np.ix_(block.members, block.members)] -= block.coefficient
        for block in left_out:
            weights[np.ix_(block.members, block.members)] = 0
        return Search(self, _TwoWay(weights), coefficients)


class Search:
    def __init__(self, association: Association, model: _TwoWay, coefficients: Floats) -> None:
        self._association, self._model, self._coefficients = association, model, coefficients
        self._evidence = model.weights * model.residual(coefficients)
        self._items = len(coefficients)

    def _z(self, sets: Floats) -> Floats:
        return ((sets @ self._evidence) * sets).sum(axis=1) / 2 / np.sqrt(self._model.information(sets))

    def _log_p(self, sets: Floats) -> Floats:
        """Bonferroni's bound. Pairs get half of the error rate, and larger sets less and less."""
        size = np.minimum(sets.sum(axis=1), self._items - sets.sum(axis=1))
        choices = gammaln(self._items + 1) - gammaln(size + 1) - gammaln(self._items - size + 1)
        shared = np.log(np.maximum(size * (size - 1), 1))
        return np.where(size > 1, log_ndtr(-self._z(sets)) + choices + shared, np.inf)

    def block(self, members: Bools, stated: bool = False) -> Block:
        """A set that was `stated` in advance pays nothing for the search."""
        sets = members[None].astype(float)
        z = float(self._z(sets)[0])
        coefficient = z / float(np.sqrt(self._model.information(sets)[0]))
        log_p = float(log_ndtr(-z) if stated else self._log_p(sets)[0])
        return Block(members, coefficient, self._association._as_correlation(coefficient, members), z, log_p)

    def _improved(self, members: Floats, most: int) -> tuple[float, Floats]:
        best = float(self._log_p(members[None])[0])
        for _ in range(2 * _MOVES):
            pull = (self._evidence @ members) * (1 - 2 * members)
            moves = np.argsort(-pull, kind="stable")[:_MOVES]
            sets = np.tile(members, (len(moves), 1))
            sets[np.arange(len(moves)), moves] = 1 - members[moves]
            log_p = np.where(sets.sum(axis=1) <= most, self._log_p(sets), np.inf)
            if log_p.min() >= best:
                break
            best, members = float(log_p.min()), sets[log_p.argmin()]
        return best, members

    def _pair(self) -> Floats:
        weights, inverse = self._model.weights, self._model.inverse
        left = weights * (1 - weights * (np.diag(inverse) + np.diag(inverse)[:, None] + 2 * inverse))
        z = np.where(left > 1e-6 * weights, self._evidence / np.sqrt(np.maximum(left, 1e-12)), -np.inf)
        return np.isin(np.arange(self._items), np.unravel_index(z.argmax(), z.shape)).astype(float)

    def _cuts(self) -> list[Floats]:
        """Along each of the first components of the evidence, the best place to divide the items."""
        root = np.sqrt(self._model.weights.sum(axis=1) + 1e-9)
        first = components(self._evidence / np.outer(root, root), 3) / root[:, None]
        places = np.unique(np.linspace(2, self._items - 2, _MOVES).round())
        cuts = [(own.argsort().argsort() < places[:, None]).astype(float) for own in first.T]
        return [sets[self._log_p(sets).argmin()] for sets in cuts]

    def best(self, most: int | None = None) -> Block | None:
        """The set that explains most, of any size or up to `most` items; the smaller side of a division."""
        if self._items < 4 or not self._model.weights.any():
            return None
        starts = [self._pair(), *([] if most else self._cuts())]
        found = [self._improved(start, most or self._items) for start in starts]
        members = min(found, key=lambda each: each[0])[1] > 0

        def rank(side: Bools) -> tuple[int, float]:
            return int(side.sum()), -float(self._coefficients[np.ix_(side, side)].sum())

        return self.block(min(members, ~members, key=rank))
