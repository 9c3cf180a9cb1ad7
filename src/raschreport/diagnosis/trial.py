"""Trial fits: marginal models at their mode, quick enough to try one for each explanation.

log P(k)/P(k-1) = slope * z - threshold, where z is standard normal. One part has one trait, and two parts
have two that correlate. A flexible population multiplies the first trait's density by exp(a cubic spline).
Non-cases are a share of people outside the model, who give the lowest answer to every item.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.linalg import block_diag
from scipy.special import expit, log_expit, softmax

from raschreport.kernels import Floats, Ints, moments, normalise, partial_credit
from raschreport.models.laplace import climb
from raschreport.models.scores import Scores, distinct

# Weak normal priors keep the estimates finite where a category is unused or an item separates perfectly.
_THRESHOLD_SD, _SLOPE_SD, _SPLINE_SD = 25.0, 10.0, 3.0
SPLINE_TERMS = 12
_SPLINE_REACH, _REACH = 2.5, 5.0
_RUN = 50
# Tables with fewer of their cells filled than this are multiplied as sparse ones.
_SPARSE = 0.12


def diagonal(blocks: Iterable[Floats]) -> sparse.sparray:
    return sparse.block_diag([sparse.coo_array(block) for block in blocks], "csr")


def standardised(scores: Scores) -> tuple[Floats, Floats, Floats]:
    """Each item's mean and SD, and the scores in those units, with 0 where a cell does not count."""
    share = scores.frequencies / scores.frequencies.sum(axis=1, keepdims=True)
    values = np.arange(share.shape[1])
    mean = share @ values
    sd = np.sqrt(share @ values**2 - mean**2)
    return mean, sd, scores.mask * (scores.values - mean) / sd


class _Part:
    """One scale's parameters: its thresholds, then a slope for each item or one for all."""

    def __init__(self, scores: Scores, rows: Ints, free: bool) -> None:
        self.scores, self.free = scores, free
        table = sparse.csr_array if scores.mask.mean() < _SPARSE else np.asarray
        self.mask = table(scores.mask[rows], dtype=float)
        self.values = table(np.maximum(scores.values[rows], 0), dtype=float)
        # Start where a linear factor model would put the items.
        mean, sd, unit = standardised(scores)
        person = unit.sum(axis=1) / np.maximum(scores.mask.sum(axis=1), 1)
        scatter = np.sqrt(scores.frequencies.sum(axis=1) * ((scores.count * person**2) @ scores.mask))
        loading = np.clip((scores.count * person) @ unit / (scatter + 1e-9), -0.95, 0.95)
        self.precision = 1 + float(np.quantile(self.mask @ (loading**2 / (1 - loading**2)), 0.9))
        slopes = np.clip(loading / (sd * (1 - loading**2)), -3, 3)
        if not free:
            slopes[:] = max(np.median(slopes), 0.2)
        item, step, seen = scores.item_of, scores.step_of, np.log(scores.frequencies + 0.5)
        spread = (slopes * loading / sd)[item] * (step - 0.5 - mean[item])
        thresholds = seen[item, step - 1] - seen[item, step] + spread
        self.start = np.append(thresholds, slopes if free else slopes[0])
        self.prior_sd = np.where(np.arange(len(self.start)) < len(item), _THRESHOLD_SD, _SLOPE_SD)

    def split(self, x: Floats) -> tuple[Floats, Floats]:
        size = len(self.scores.item_of)
        return x[:size], x[size:] * np.ones(len(self.scores.top))

    def curves(self, x: Floats, nodes: Floats) -> tuple[Floats, Floats]:
        thresholds, slopes = self.split(x)
        return partial_credit(np.outer(slopes, nodes), thresholds.copy(), self.scores.top)

    def complete_information(self, x: Floats, nodes: Floats, people: Floats) -> list[Floats]:
        """Each item's information on its thresholds and slope, were `people` (items x nodes) known."""
        chance = self.curves(x, nodes)[0]
        score = np.arange(len(chance))[:, None, None, None]
        terms = np.where(score >= np.arange(1, len(chance) + 1), -1.0, 0.0) * np.ones((len(nodes), 1))
        terms[..., -1] = score[..., 0] * nodes
        gaps = terms - (chance[..., None] * terms).sum(axis=0)
        blocks = np.einsum("kiqa,kiqb->iab", gaps * (chance * people)[..., None], gaps, optimize=True)
        kept = ([*range(top), -1] for top in self.scores.top)
        return [block[np.ix_(own, own)] for block, own in zip(blocks, kept, strict=True)]

    def basis(self, nodes: Floats) -> sparse.sparray:
        """Coordinates in which that information is the identity at the start."""
        people = np.outer(self.scores.frequencies.sum(axis=1, dtype=float), softmax(-(nodes**2) / 2))
        roots, follow, left = [], [], []
        for block in self.complete_information(self.start, nodes, people):
            covariance = np.linalg.inv(block[:-1, :-1] + np.eye(len(block) - 1) / 2)
            roots.append(np.linalg.cholesky(covariance))
            follow.append(-covariance @ block[:-1, -1:])
            left.append(block[-1, -1] + block[-1, :-1] @ follow[-1][:, 0] + 1)
        spread = np.ones((len(left), 1)) / np.sqrt(np.sum(left))
        slopes = sparse.diags_array(np.power(left, -0.5)) if self.free else sparse.coo_array(spread)
        own = slopes if self.free else sparse.coo_array(spread[:1])
        return sparse.block_array([[diagonal(roots), diagonal(follow) @ slopes], [None, own]])


class Trial:
    """A model of one or two scales of the same patterns, fitted on construction."""

    def __init__(
        self, *parts: Scores, slopes: bool = False, flexible: bool = False, non_cases: bool = False
    ) -> None:
        rows: Ints
        self._row_of: Ints
        if slopes:
            rows = self._row_of = np.arange(len(parts[0].count))
        else:
            rows, self._row_of = distinct(*(table for part in parts for table in (part.mask, part.total)))
        self._count = np.bincount(self._row_of, parts[0].count)
        self._parts = [_Part(part, rows, slopes) for part in parts]
        self._at_floor = sum(part.total[rows] for part in parts) == 0
        step = np.clip(1.5 / np.sqrt(max(part.precision for part in self._parts)), 0.07, 0.33)
        self._nodes = np.linspace(-_REACH, _REACH, 2 * int(_REACH / step) + 1)
        knots = _SPLINE_REACH * np.r_[[-1] * 3, np.linspace(-1, 1, SPLINE_TERMS - 2), [1] * 3]
        within = np.clip(self._nodes, -_SPLINE_REACH, _SPLINE_REACH)
        self._spline = BSpline.design_matrix(within, knots, 3).toarray()[:, : SPLINE_TERMS * flexible]

        # After the parts come the spline's coefficients, the logit of the share of non-cases and, with two
        # parts, atanh of their correlation.
        starts = [*(part.start for part in self._parts), np.zeros(self._spline.shape[1])]
        people, lowest = self._count.sum(), self._count @ self._at_floor + 1
        mixed, second = np.ones(int(non_cases)), np.ones(len(parts) - 1)
        self._prior_sd = np.concatenate(
            [*(part.prior_sd for part in self._parts), starts[-1] + _SPLINE_SD, 3 * mixed, 2 * second]
        )
        starts.append(mixed * np.log(lowest / people))
        self._ends = np.cumsum([len(start) for start in starts])
        shape = people * softmax(-(self._nodes**2) / 2) @ self._spline**2 / 3 + _SPLINE_SD**-2
        population = sparse.coo_array(np.diag(np.r_[shape, mixed * lowest / 2, second * people / 4] ** -0.5))
        basis = sparse.block_diag([*(part.basis(self._nodes) for part in self._parts), population], "csr")
        self._x = climb(self._density, np.concatenate([*starts, 0.7 * second]), basis, rough=True)
        self.log_likelihood = self._density(self._x)[0] + float(np.sum((self._x / self._prior_sd) ** 2)) / 2
        self.parameters = len(self._x)
        self.non_cases = float(expit(self._x[self._ends[-2] : self._ends[-1]]).sum())
        self.thresholds, self.slopes = self._parts[0].split(self._x[: self._ends[0]])

    def _density(self, x: Floats) -> tuple[float, Floats]:
        """Leaves the population's weights and each part's posterior (nodes x rows) behind."""
        *own, shape, logit, angle = np.split(x, self._ends)
        z, count, log_rows = self._nodes, self._count, np.zeros(len(self._count))
        value, tables, chances = -float(np.sum((x / self._prior_sd) ** 2)) / 2, [], []
        for part, mine in zip(self._parts, own, strict=True):
            (thresholds, slopes), (chance, log_normaliser) = part.split(mine), part.curves(mine, z)
            table = np.outer(z, part.values @ slopes) - log_normaliser.T @ part.mask.T
            tables.append(np.ascontiguousarray(table))
            log_rows += normalise(tables[-1])
            value -= float(part.scores.passed @ thresholds)
            chances.append(chance)
        log_weights = self._spline @ shape - z**2 / 2
        if len(angle):
            cosh, sinh = np.cosh(angle[0]), np.sinh(angle[0])
            across = cosh * z - sinh * z[:, None]  # the second trait, standardised given the first
            self._weights = softmax(log_weights[:, None] - across**2 / 2)
            others = [self._weights @ tables[1], self._weights.T @ tables[0]]
        else:
            self._weights = softmax(log_weights)[:, None]
            others = [self._weights]
        joint = [table * other for table, other in zip(tables, others, strict=True)]
        likelihood = joint[0].sum(axis=0) + 1e-300
        self._posteriors = [table / likelihood for table in joint]
        log_rows += np.log(likelihood)
        if len(logit):  # from here on, `count` is the expected number of cases
            as_case = log_rows + log_expit(-logit)
            log_rows = np.where(self._at_floor, np.logaddexp(as_case, log_expit(logit)), as_case)
            count = count * np.exp(as_case - log_rows)
        gradient = []
        for part, posterior, chance in zip(self._parts, self._posteriors, chances, strict=True):
            people = posterior * count
            passing = part.scores.at_or_above(chance * (people @ part.mask).T)
            slopes = (z @ people) @ part.values - np.bincount(part.scores.item_of, passing @ z)
            gradient += [passing.sum(axis=1) - part.scores.passed, slopes if part.free else [slopes.sum()]]
        gradient.append(
            (self._posteriors[0] @ count - count.sum() * self._weights.sum(axis=1)) @ self._spline
        )
        gradient.append(self._count.sum() * expit(-logit) - count.sum())
        if len(angle):
            excess = self._weights * ((tables[0] * (count / likelihood)) @ tables[1].T - count.sum())
            gradient.append([-np.sum(excess * across * (sinh * z - cosh * z[:, None]))])
        return value + float(self._count @ log_rows), np.concatenate(gradient) - x / self._prior_sd**2

    @cached_property
    def _population(self) -> tuple[float, float]:
        mean, variance = moments(self._weights.sum(axis=1, keepdims=True), self._nodes)
        return mean[0], np.sqrt(variance[0])

    @cached_property
    def persons(self) -> tuple[Floats, Floats]:
        """Each pattern's posterior mean and SD on the first trait, in SDs of the population."""
        (centre, sd), (mean, variance) = self._population, moments(self._posteriors[0], self._nodes)
        return (mean[self._row_of] - centre) / sd, np.sqrt(variance[self._row_of]) / sd

    @property
    def reliability(self) -> float:
        """The share of the first trait's variance that lies between people's posterior means."""
        scores, (mean, sd) = self._parts[0].scores, self.persons
        people = scores.count * scores.mask.any(axis=1)
        between = people @ (mean - people @ mean / people.sum()) ** 2
        return float(between / (between + people @ sd**2))

    @property
    def sds(self) -> list[float]:
        """Each trait's SD in logits, where its items share a slope and the population is normal."""
        return [abs(float(self._x[end - 1])) for end in self._ends[:-2]]

    @property
    def correlation(self) -> float:
        both = np.stack(np.meshgrid(self._nodes, self._nodes, indexing="ij")).reshape(2, -1)
        covariance = np.cov(both, aweights=self._weights.ravel(), ddof=0)
        slopes = (
            part.split(x)[1] for part, x in zip(self._parts, np.split(self._x, self._ends), strict=False)
        )
        sign = np.prod([np.sign(np.median(own)) for own in slopes])
        return float(sign * covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))

    def slope_covariance(self) -> Floats:
        """Of one part's free slopes, from the complete information less the missing (Louis, 1982).

        The missing information is the posterior covariance of a person's score function, taken here as far
        as that function is quadratic in the trait. A long test is taken in runs of items, each as if the
        others were known, which leaves the ratios of the slopes as uncertain as they are.
        """
        part, z, posterior, x = self._parts[0], self._nodes, self._posteriors[0], self._x[: self._ends[0]]
        scores = part.scores
        blocks = part.complete_information(x, z, ((posterior * self._count) @ part.mask).T)
        passing = scores.at_or_above(part.curves(x, z)[0])
        expected = np.add.reduceat(passing, np.cumsum(scores.top) - scores.top)
        shape = self._spline - self._weights[:, 0] @ self._spline
        population = (
            self._count.sum() * shape.T @ (self._weights * shape) + np.eye(shape.shape[1]) / _SPLINE_SD**2
        )
        polynomials: list[Floats] = [np.ones_like(posterior)]
        for _ in range(2):
            polynomial = polynomials[-1] * z[:, None]
            for earlier in polynomials:
                polynomial -= earlier * (posterior * polynomial * earlier).sum(axis=0)
            polynomials.append(polynomial / np.sqrt((posterior * polynomial**2).sum(axis=0) + 1e-300))
        projections = [(posterior * own * np.sqrt(self._count)).T for own in polynomials[1:]]

        def of_run(items: Ints) -> Floats:
            """Each item's thresholds and then its slope, item by item, and last the spline's coefficients."""
            steps, slopes = np.isin(scores.item_of, items), np.cumsum(scores.top[items] + 1) - 1
            information = block_diag(*(blocks[i] for i in items), population)
            prior = np.full(slopes[-1] + 1, _THRESHOLD_SD**-2)
            prior[slopes] = _SLOPE_SD**-2
            information[np.diag_indices(len(prior))] += prior
            mask, values = scores.mask[:, items], np.maximum(scores.values[:, items], 0)
            for weights in projections:
                by_slope = values * (weights @ z)[:, None] - mask * (weights @ (expected[items] * z).T)
                by_step = scores.mask[:, scores.item_of[steps]] * (weights @ passing[steps].T)
                missing = np.insert(by_step, np.cumsum(scores.top[items]), by_slope, axis=1)
                missing = np.hstack([missing, weights @ self._spline])
                information -= missing.T @ missing
            return np.linalg.inv(information)[np.ix_(slopes, slopes)]

        items = np.arange(len(scores.top))
        return block_diag(*map(of_run, np.array_split(items, -(-len(items) // _RUN))))


def gain(trial: Trial, baseline: Trial) -> float:
    """The gain in log-likelihood less the added parameters, which estimates the gain in prediction."""
    return float(trial.log_likelihood - baseline.log_likelihood - (trial.parameters - baseline.parameters))


def movement(before: Trial, after: Trial, count: Ints) -> tuple[float, float]:
    """How far people move in units of their own posterior SD: the root mean square, and the share past 1."""
    moved = (after.persons[0] - before.persons[0]) / np.maximum(before.persons[1], 1e-6)
    return float(np.sqrt(np.average(moved**2, weights=count))), float(
        np.average(abs(moved) > 1, weights=count)
    )


def part_of(scores: Scores, items: Sequence[int] | Ints) -> Scores:
    """Some of a scale's items, over the same patterns."""
    chosen = np.asarray(items)
    own = (scores.columns[chosen], scores.offset[chosen], scores.top[chosen])
    return Scores(scores.name, *own, np.ascontiguousarray(scores.values[:, chosen]), scores.count)
