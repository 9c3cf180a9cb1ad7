"""The posterior distribution of the trait, for one person or many."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from raschreport.errors import DataError
from raschreport.kernels import Floats, Ints
from raschreport.traits import inputs, panels
from raschreport.traits.evidence import People
from raschreport.traits.likelihood import Likelihood, batches
from raschreport.traits.peaks import Peaks
from raschreport.traits.prior import Prior
from raschreport.traits.quadrature import Integrand, Quadrature
from raschreport.traits.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TO_CUMULATIVE = panels.TO_INTEGRAL / panels.WEIGHTS


def _cumulative(weights: Floats) -> tuple[Floats, Floats]:
    """The distribution function: cases x panels x its series, and cases x its value at each panel's end."""
    series = weights.transpose(2, 0, 1) @ _TO_CUMULATIVE.T
    mass = weights.sum(axis=1).T
    ends = mass.cumsum(axis=1)
    series[..., 0] += ends - mass
    return np.ascontiguousarray(series), ends


class Posterior(Result):
    """The result of `Model.posterior`. With many people, they form the first axis of every answer."""

    def __init__(self, likelihood: Likelihood, people: People, prior: Prior, edges: Floats) -> None:
        super().__init__(likelihood, people)
        self._integrand = Integrand(likelihood, prior)
        self._grid = Quadrature(self._integrand, people, edges)

    @property
    def mean(self) -> Any:
        """Infinite if one tail is too heavy to have a mean, and NaN if both are."""
        return self._each(self._grid.mean)

    @property
    def sd(self) -> Any:
        """Infinite if a tail is too heavy to have a variance."""
        return self._each(self._grid.sd)

    @property
    def log_marginal(self) -> Any:
        """The log of the likelihood integrated over the prior, with the prior's constant as given."""
        return self._each(self._grid.log_marginal)

    @property
    def mode(self) -> Any:
        """The highest of the posterior's peaks."""
        edges = self._grid.edges

        def find(cases: Ints) -> Floats:
            nonlocal edges
            peaks = Peaks(self._integrand.table, edges, cases, 0)
            edges = peaks.edges
            return peaks.location

        return self._by_case(find, ())

    def _by_case(self, function: Callable[[Ints], Floats], shape: tuple[int, ...]) -> Any:
        """Apply a function to batches of distinct cases, and give each person their case's answer."""
        cases, inverse = np.unique(self._people.cases, return_inverse=True)
        answers = np.empty((cases.size, *shape))
        for batch in batches(cases.size):
            answers[batch] = function(cases[batch]).reshape(batch.size, *shape)
        result = answers[inverse.reshape(self._people.cases.shape)]
        return result if result.ndim else result.item()

    def log_density(self, z: ArrayLike) -> Any:
        z = inputs.finite(z, "z")
        flat = z.ravel()
        prior, marginal = self._integrand.prior(flat), self._grid.log_marginal
        return self._by_case(lambda c: self._likelihood.at(flat, c) + prior - marginal[c, None], z.shape)

    def density(self, z: ArrayLike) -> Any:
        return np.exp(self.log_density(z))

    def cdf(self, z: ArrayLike) -> Any:
        """The probability that the trait is below each `z`."""
        z, edges = inputs.numbers(z, "z"), self._grid.edges
        if np.isnan(z).any():
            raise DataError("Trait values cannot be missing; use -inf or inf for an open end.")
        within = np.clip(z.ravel(), edges[0], edges[-1])
        panel = np.searchsorted(edges[1:], within)
        terms = chebyshev.chebvander(
            2 * (within - edges[panel]) / np.diff(edges)[panel] - 1, panels.DEGREE + 1
        )

        def find(cases: Ints) -> Floats:
            series, _ = _cumulative(self._integrand.weights(edges, cases))
            values = np.array([np.einsum("zk,zk->z", one[panel], terms) for one in series])
            return np.select([within == edges[0], within == edges[-1]], [0, 1], np.clip(values, 0, 1))

        return self._by_case(find, z.shape)

    def prob_between(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The probability that the trait lies between `a` and `b`. Arrays give several bands at once."""
        band = np.stack(np.broadcast_arrays(inputs.numbers(a, "a"), inputs.numbers(b, "b")), axis=-1)
        if (np.diff(np.nan_to_num(band) / 2) < 0).any():
            raise DataError("The band's lower end `a` is above its upper end `b`.")
        return np.maximum(np.diff(self.cdf(band))[..., 0], 0)[()]

    def _invert(self, cases: Ints, q: Floats) -> Floats:
        """The quantiles `q`, which has a row for each case."""
        edges = self._grid.edges
        series, ends = _cumulative(self._integrand.weights(edges, cases))
        target = q * ends[:, -1:]
        panel = np.array([end.searchsorted(row) for end, row in zip(ends, target, strict=True)])
        rows = (np.arange(cases.size)[:, None] * ends.shape[1] + panel).ravel()
        one = np.ones(rows.size)
        x = panels.crossing(series.reshape(ends.size, -1), rows, target.ravel(), -one, one)
        return panels.place(edges[panel], edges[panel + 1], x.reshape(q.shape))

    def quantile(self, q: ArrayLike) -> Any:
        q = inputs.fraction(q, "q")
        return self._by_case(lambda cases: self._invert(cases, np.tile(q.ravel(), (cases.size, 1))), q.shape)

    def sample(self, size: int, seed: int | np.random.Generator | None = None) -> Floats:
        """Independent draws, (people x) `size`. People with the same responses get different draws."""
        cases = self._people.cases.ravel()
        draws = 1 - np.random.default_rng(seed).random((cases.size, size))
        for batch in batches(cases.size):
            draws[batch] = self._invert(cases[batch], draws[batch])
        return draws.reshape(*self._people.cases.shape, size)

    def prob_greater(self, other: "Posterior") -> Any:
        """The probability that this person's trait exceeds that of another, independent person.

        One person can be set against many, or two equally long groups against each other in pairs.
        """
        if not isinstance(other, Posterior):
            raise DataError("`prob_greater` needs another posterior. For a fixed value use `1 - cdf(value)`.")
        if len(self) != len(other) and 1 not in (len(self), len(other)):
            raise DataError(f"{len(self)} people cannot be paired with {len(other)}.")
        pairs = np.stack(np.broadcast_arrays(self._people.cases, other._people.cases))
        (mine, theirs), inverse = np.unique(pairs.reshape(2, -1), axis=1, return_inverse=True)
        edges = np.union1d(self._grid.edges, other._grid.edges)
        terms = chebyshev.chebvander(panels.POINTS, panels.DEGREE + 1).T
        result = np.empty(mine.size)
        for batch in batches(mine.size):
            below = _cumulative(other._integrand.weights(edges, theirs[batch]))[0] @ terms
            result[batch] = np.einsum("pqg,gpq->g", self._integrand.weights(edges, mine[batch]), below)
        return np.clip(result, 0, 1)[inverse.reshape(pairs.shape[1:])]

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Mean, SD and equal-tailed interval: a row for each person, on the input's index."""
        tail = (1 - float(inputs.fraction(level, "level"))) / 2
        lower, upper = self.quantile([tail, 1 - tail]).T
        return self._frame(mean=self.mean, sd=self.sd, lower=lower, upper=upper)

    def plot(
        self, kind: str = "density", *, z: ArrayLike | None = None, labels: Sequence[str] | None = None
    ) -> "Figure":
        """Draw the "density", "log_density" or "cdf" over the trait values `z`, or a "violin" for each."""
        from raschreport.traits import plots

        labels = self._labels(labels)
        if kind not in plots.KINDS:
            raise DataError(f"`kind` must be one of {', '.join(plots.KINDS)}; not {kind!r}.")
        return plots.posteriors(self[:], kind, None if z is None else inputs.vector(z, "z"), labels)
