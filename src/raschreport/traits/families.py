"""The built-in response functions. Each works in logs throughout, so that far tails keep their digits."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from raschreport.errors import DataError
from raschreport.kernels import Floats, Ints, partial_credit
from raschreport.traits import inputs
from raschreport.traits.model import Model

type Rows = ArrayLike | Sequence[ArrayLike]
type Names = Sequence[str] | None

_LINKS: dict[str, Callable[[Floats], Floats]] = {"logit": special.log_expit, "probit": special.log_ndtr}


def _checked(link: str) -> str:
    if link not in _LINKS:
        raise DataError(f'`link` must be "logit" or "probit", not {link!r}.')
    return link


def _lengths(matrix: Floats) -> Ints:
    return np.sum(~np.isnan(matrix), axis=1)


def _padded(matrix: Floats, first: float, last: float | None = None) -> Floats:
    """Put a value before each row and, optionally, one after. Thresholds an item lacks are unreachable."""
    filled = np.where(np.isnan(matrix), np.inf, matrix)
    return np.pad(filled, ((0, 0), (1, int(last is not None))), constant_values=(first, last or 0))


class Binary(Model):
    """The one- to four-parameter models: P(1) = c + (d - c) F(a (z - b)).

    b is `difficulty`, a `discrimination`, c and d the asymptotes, and F the logistic or normal
    distribution function. There is no 1.7 scaling constant.
    """

    def __init__(
        self,
        difficulty: ArrayLike,
        discrimination: ArrayLike = 1,
        lower_asymptote: ArrayLike = 0,
        upper_asymptote: ArrayLike = 1,
        link: str = "logit",
        *,
        items: Names = None,
    ) -> None:
        self.difficulty = inputs.vector(difficulty, "difficulty")
        count = self.difficulty.size
        self.discrimination = inputs.per_item(discrimination, "discrimination", count)
        self.lower_asymptote = low = inputs.per_item(lower_asymptote, "lower_asymptote", count)
        self.upper_asymptote = high = inputs.per_item(upper_asymptote, "upper_asymptote", count)
        if not ((low >= 0) & (low < high) & (high <= 1)).all():
            raise DataError("Every item needs 0 <= `lower_asymptote` < `upper_asymptote` <= 1.")
        self.link = _checked(link)
        super().__init__(np.ones(count, int), items)

    def _log_probabilities(self, z: Floats) -> Floats:
        x = self.discrimination * (z[:, None] - self.difficulty)
        low, high = self.lower_asymptote, self.upper_asymptote
        with np.errstate(divide="ignore"):
            floors = np.log(np.stack([1 - high, low], axis=-1))
        curves = _LINKS[self.link](np.stack([-x, x], axis=-1))
        return np.logaddexp(floors, np.log(high - low)[:, None] + curves)


class Graded(Model):
    """The graded response model: P(Y >= k) = F(a (z - b_k)), with a row of ordered b_k for each item."""

    def __init__(
        self, thresholds: Rows, discrimination: ArrayLike = 1, link: str = "logit", *, items: Names = None
    ) -> None:
        self.thresholds = inputs.rows(thresholds, "thresholds")
        self.discrimination = inputs.per_item(discrimination, "discrimination", len(self.thresholds))
        if (self.discrimination <= 0).any():
            raise DataError("A graded item's `discrimination` must be positive.")
        disordered = np.flatnonzero((np.diff(self.thresholds) < 0).any(axis=1))
        if disordered.size:
            raise DataError(f"Row {disordered[0]} of `thresholds` decreases; graded items need them ordered.")
        self.link = _checked(link)
        super().__init__(_lengths(self.thresholds), items)

    def _log_probabilities(self, z: Floats) -> Floats:
        x = self.discrimination[:, None] * (z[:, None, None] - _padded(self.thresholds, -np.inf, np.inf))
        # F(u) - F(v) equals F(-v) - F(-u): subtract in whichever tail is the small one.
        u, v = x[..., :-1], x[..., 1:]
        larger, smaller = _LINKS[self.link](np.minimum(u, -v)), _LINKS[self.link](np.minimum(v, -u))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(smaller < larger, larger + np.log(-np.expm1(smaller - larger)), -np.inf)


class Nominal(Model):
    """The nominal model: P(k) is proportional to exp(a_k z + b_k), with a row of each for each item."""

    def __init__(self, slopes: Rows, intercepts: Rows, *, items: Names = None) -> None:
        self.slopes = inputs.rows(slopes, "slopes")
        self.intercepts = inputs.rows(intercepts, "intercepts")
        counts = _lengths(self.slopes)
        if not np.array_equal(counts, _lengths(self.intercepts)) or counts.min() < 2:
            raise DataError("`slopes` and `intercepts` each need a value for every category, two or more.")
        super().__init__(counts - 1, items)

    def _log_probabilities(self, z: Floats) -> Floats:
        # Slopes are taken relative to the winning one, or a large z would round the intercepts away.
        winning = np.where(z[:, None] > 0, np.nanmax(self.slopes, axis=1), np.nanmin(self.slopes, axis=1))
        x = (self.slopes - winning[..., None]) * z[:, None, None] + self.intercepts
        return special.log_softmax(np.where(np.isnan(x), -np.inf, x), axis=-1)


class PartialCredit(Model):
    """The (generalised) partial credit model: log(P(k) / P(k - 1)) = a (z - b_k), b_k in any order."""

    def __init__(self, thresholds: Rows, discrimination: ArrayLike = 1, *, items: Names = None) -> None:
        self.thresholds = inputs.rows(thresholds, "thresholds")
        self.discrimination = inputs.per_item(discrimination, "discrimination", len(self.thresholds))
        super().__init__(_lengths(self.thresholds), items)

    def _log_probabilities(self, z: Floats) -> Floats:
        traits = np.outer(self.discrimination, z)
        steps = self.discrimination[:, None] * self.thresholds
        table, log_normaliser = partial_credit(traits, steps[~np.isnan(steps)], self.max_scores)
        passed = _padded(steps, 0).cumsum(axis=1).T[..., None]
        logs = np.arange(len(table))[:, None, None] * traits - passed - log_normaliser
        # That difference keeps the far tails, but loses the digits of a probability close to 1.
        return np.log(table, out=logs, where=table > 0.5).T


class RatingScale(PartialCredit):
    """The rating scale model: partial credit with thresholds `difficulty[j] + category_thresholds[k]`."""

    def __init__(self, difficulty: ArrayLike, category_thresholds: ArrayLike, *, items: Names = None) -> None:
        self.difficulty = inputs.vector(difficulty, "difficulty")
        self.category_thresholds = inputs.vector(category_thresholds, "category_thresholds")
        super().__init__(self.difficulty[:, None] + self.category_thresholds, items=items)


class Sequential(Model):
    """The sequential model: P(Y >= k given Y >= k - 1) is logistic in z - b_k, b_k in any order."""

    def __init__(self, step_difficulties: Rows, *, items: Names = None) -> None:
        self.step_difficulties = inputs.rows(step_difficulties, "step_difficulties")
        super().__init__(_lengths(self.step_difficulties), items)

    def _log_probabilities(self, z: Floats) -> Floats:
        x = z[:, None, None] - _padded(self.step_difficulties, -np.inf, np.inf)
        return special.log_expit(x[..., :-1]).cumsum(axis=-1) + special.log_expit(-x[..., 1:])
