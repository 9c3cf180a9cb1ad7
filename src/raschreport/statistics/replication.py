"""One pass over the posterior draws that collects every statistic of observed and replicated responses."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.likelihood import Likelihood
from raschreport.models.scores import Scores, distinct, in_slots, slots_of
from raschreport.models.simulation import draw_scores, draw_traits
from raschreport.parallel import seeded
from raschreport.statistics import tallies
from raschreport.statistics.conditional import Sample
from raschreport.statistics.scale import Scale
from raschreport.statistics.wle import curves

type Residuals = Literal["conditional", "theta"]

# A residual correlation needs this many people with both items. Of a larger bank's pairs, only as many as
# 500 items have are kept: those with the most people.
FEWEST_FOR_CORRELATION, MOST_PAIRS = 10, 125_000
# Replicates come in batches, the smaller if one replicate has more than this many scores and pairs. There
# are at most so many batches, and so many stored correlations.
_BATCH, _SMALLER_BATCH, _COSTLY = 1000, 400, 60_000
_MOST_BATCHES, _MOST_CORRELATIONS = 4, 100_000_000
_MOST_BINS = 6
_DRAWS_PER_JOB = 25
# With more items, only the first eigenvalue is sought.
_MOST_FOR_ALL_EIGENVALUES = 120


class Replication:
    """`found` maps a statistic's name to its values: replicates x (observed, replicated) x items or pairs."""

    def __init__(self, scale: Scale, residuals: Residuals, seed: int, parts: Sequence[Scores]) -> None:
        """`parts` are the scores of all the scales of this one's model."""
        self.scale, self.residuals, self.seed = scale, residuals, seed
        given = scale.conditional
        self.categories = int(given.top.max()) + 1
        self.bins = given.bins(int(np.clip(given.size[given.informative].sum() // 30, 2, _MOST_BINS)))
        self.with_rest = np.where(given.mask.sum(axis=1) > 1, given.total, -1)
        if residuals == "theta":
            self._list_people(parts)
        else:
            self._arrange(given.mask, given.informative, given.size)
        costly = given.observed[0].size + len(self.pairs[0]) > _COSTLY
        self._draws = scale.fit.spaced(_SMALLER_BATCH if costly else _BATCH)
        self.found: dict[str, Floats] = {}
        self.replicates = 0
        self.extend()

    @property
    def batch(self) -> int:
        """The fewest replicates that are made."""
        return len(self._draws)

    @property
    def may_extend(self) -> bool:
        after = self.replicates + len(self._draws)
        return (
            after <= _MOST_BATCHES * len(self._draws) and 2 * after * len(self.pairs[0]) <= _MOST_CORRELATIONS
        )

    def extend(self) -> None:
        """Add a batch of replicates, from other posterior draws."""
        batch = self.replicates // len(self._draws)
        draws = (self._draws + batch) % len(self.scale.thresholds)
        jobs = np.array_split(draws, -(-len(draws) // _DRAWS_PER_JOB))
        done = [self.found] * (batch > 0) + seeded(self._run, jobs, self.seed, 1, self.scale.number, batch)
        self.found = {name: np.concatenate([job.pop(name) for job in done]) for name in list(done[0])}
        self.replicates += len(draws)

    def _arrange(self, mask: Bools, included: Bools, size: Ints) -> None:
        """Set which groups have residuals, and count the people behind each item and pair."""
        first, number = distinct(mask)
        masks, self.size = mask[first].astype(float), np.where(included, size, 0)
        self.people = masks.T * np.bincount(number, self.size) @ masks
        both = np.triu(self.people, 1)
        fewest = np.partition(both, -MOST_PAIRS, axis=None)[-MOST_PAIRS] + 1 if len(both) > 500 else 0
        self.usable = self.people >= max(FEWEST_FOR_CORRELATION, min(fewest, both.max()))
        self.pairs = tuple(
            np.ascontiguousarray(own[:MOST_PAIRS]) for own in np.nonzero(np.triu(self.usable, 1))
        )
        pair = np.full(both.shape, -1, dtype=np.int32)
        pair[self.pairs] = pair[self.pairs[::-1]] = np.arange(len(self.pairs[0]))
        self.usable = pair >= 0
        items, mask_of = slots_of(mask), np.where(included, number, -1)
        self._pairing = tallies.Pairing(items, mask_of, masks, self.pairs[0], self.pairs[1], pair)

    def _list_people(self, parts: Sequence[Scores]) -> None:
        """With residuals at drawn trait values, every person is a group of one."""
        scores, self.likelihood = self.scale.scores, Likelihood(parts)
        order = np.argsort(self.likelihood.group_of, kind="stable")
        rows = scores.values[np.repeat(order, scores.count[order])]
        self._counted, ones = rows >= 0, np.ones(len(rows), dtype=np.int64)
        self._arrange(self._counted, self._counted.any(axis=1), ones)
        self._persons: Sample = in_slots(rows, self._pairing.items), ones, np.arange(len(rows))

    def _levels(self, of_group: Ints) -> tallies.Levels:
        return tallies.Levels(of_group, max(int(of_group.max()) + 1, 1), len(self.people), self.categories)

    def _run(self, draws: Ints, rng: np.random.Generator) -> dict[str, Floats]:
        given, pairing, both = self.scale.conditional, self._pairing, self.people[self.pairs]
        by_total, by_bin = self._levels(self.with_rest), self._levels(self.bins)
        observed_gamma = tallies.gamma(tallies.cross_table(*given.observed, given.items, by_total))
        observed_bins = tallies.cross_table(*given.observed, given.items, by_bin)
        sparse_bank = pairing.masks.mean() < 0.2 and len(pairing.masks) > 20
        residual_sums = tallies.sums_by_person if sparse_bank else tallies.sums_by_product
        found: dict[str, list] = defaultdict(list)
        for draw in draws:
            probabilities, replicated = given.replicate(self.scale.thresholds[draw], rng)
            totals, bins = (
                [
                    tallies.cross_table(*replicated, given.items, by),
                    tallies.expected_table(probabilities, given.size, given.items, by),
                ]
                for by in (by_total, by_bin)
            )
            found["gamma"].append([observed_gamma, *map(tallies.gamma, totals)])
            found["binned"].append([observed_bins, *bins])
            samples = given.observed, replicated
            if self.residuals == "theta":
                probabilities, samples = self._at_drawn_traits(draw, rng)
            mean, variance, scaling = tallies.expectations(probabilities)
            sums = [residual_sums(*sample, mean, scaling, pairing) for sample in samples]
            found["squares"].append([squares for squares, _ in sums])
            found["correlations"].append([tallies.correlations(of_pairs, both) for _, of_pairs in sums])
            variance *= self.size[:, None]
            found["variance"].append(
                np.bincount(pairing.items.ravel() + 1, variance.ravel(), len(self.people) + 1)[1:]
            )
        return self._reduce({name: np.array(values) for name, values in found.items()})

    def _at_drawn_traits(self, draw: int, rng: np.random.Generator) -> tuple[Floats, tuple[Sample, Sample]]:
        scale, likelihood, pooled = self.scale, self.likelihood, self.scale.fit.pooled
        blocks = likelihood.located(pooled.vectors[draw], likelihood.on(pooled.grid))
        traits = np.concatenate(
            [draw_traits(*parts[scale.part], likelihood.size[groups], rng) for groups, parts in blocks]
        )
        items, thresholds = self._pairing.items, scale.thresholds[draw]
        scores = draw_scores(traits, thresholds, scale.scores.top, self._counted, rng)
        probabilities = curves(traits, thresholds, scale.scores.top)[0].transpose(2, 0, 1)
        counted = np.take_along_axis(probabilities, items[:, None], axis=2) * (items >= 0)[:, None]
        return np.ascontiguousarray(counted), (self._persons, (in_slots(scores, items), *self._persons[1:]))

    def _first_components(self, correlations: Floats) -> tuple[Floats, Floats]:
        """From any x pairs, each correlation matrix's largest eigenvalue and its vector (any x items)."""
        number, items = self._pairing.number, len(self.people)
        if items <= _MOST_FOR_ALL_EIGENVALUES or not correlations.size:
            values, vectors = np.linalg.eigh(
                np.pad(correlations, ((0, 0), (0, 1)))[:, number] + np.eye(items)
            )
            return values[:, -1], vectors[:, :, -1]
        matrix, found = sparse.csr_array(number + 1), []
        pair, start = matrix.data - 1, np.cos(np.arange(items), dtype=np.float32)
        for own in correlations:
            matrix.data = own[pair]
            found.append(eigsh(matrix, 1, which="LA", v0=start, tol=1e-4))
        return np.array([1.0 + value[0] for value, _ in found]), np.array([v[:, 0] for _, v in found], float)

    def _reduce(self, found: dict[str, Floats]) -> dict[str, Floats]:
        people = self.people.diagonal()
        squares, correlations, binned = found["squares"], found["correlations"], found["binned"]
        (values, vectors), (by_chance, _) = (self._first_components(correlations[:, j, 1]) for j in range(2))
        return {
            "infit": squares[:, :, 0] / np.where(people > 0, found["variance"], np.nan)[:, None],
            "outfit": squares[:, :, 1] / np.where(people > 0, people, np.nan),
            # With a third row, the expectation given the totals.
            "gamma": found["gamma"],
            "bin_sums": binned @ np.arange(self.categories),
            # People per item and score, minus the expectation. Those outside the bins add nothing.
            "surplus": (binned[:, :2] - binned[:, 2:]).sum(axis=2),
            "q3": correlations[:, :, 0].copy(),
            "eigenvalue": np.stack([values, by_chance], axis=1),
            "loadings": vectors * np.sqrt(values[:, None]),
        }
