"""One pass over the posterior draws that collects every statistic of observed and replicated responses."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.likelihood import Likelihood
from raschreport.models.scores import Scores, distinct
from raschreport.models.simulation import draw_scores, draw_traits
from raschreport.parallel import seeded
from raschreport.statistics import tallies
from raschreport.statistics.conditional import Sample
from raschreport.statistics.scale import Scale
from raschreport.statistics.wle import curves

type Residuals = Literal["conditional", "theta"]

# A residual correlation needs this many people with both items.
FEWEST_FOR_CORRELATION = 10
_MOST_BINS = 6
_DRAWS_PER_JOB = 25


class Replication:
    """`found` maps a statistic's name to its values: draws x (observed, replicated) x items or pairs."""

    def __init__(self, scale: Scale, residuals: Residuals, seed: int, parts: Sequence[Scores]) -> None:
        """`parts` are the scores of all the scales of this one's model."""
        self.scale, self.residuals = scale, residuals
        given = scale.conditional
        self.categories = int(given.top.max()) + 1
        self.bins = given.bins(int(np.clip(given.size[given.informative].sum() // 30, 2, _MOST_BINS)))
        self.with_rest = np.where(given.mask.sum(axis=1) > 1, given.total, -1)
        if residuals == "theta":
            self._list_people(parts)
        else:
            self._arrange(given.mask, given.informative, given.size)
        self.pairs = np.nonzero(np.triu(self.usable, 1))
        checked = scale.fit.checked
        jobs = np.array_split(checked, -(-len(checked) // _DRAWS_PER_JOB))
        done = seeded(self._run, jobs, seed, 1, scale.number)
        self.found = {name: np.concatenate([job.pop(name) for job in done]) for name in list(done[0])}

    def _arrange(self, mask: Bools, included: Bools, size: Ints) -> None:
        """Set which groups have residuals, and count the people behind each item and pair."""
        first, number = distinct(mask)
        self.masks, self.mask_of = mask[first].astype(float), np.where(included, number, -1)
        self.size = np.where(included, size, 0)
        self.people = self.masks.T * np.bincount(number, self.size) @ self.masks
        self.usable = self.people >= FEWEST_FOR_CORRELATION

    def _list_people(self, parts: Sequence[Scores]) -> None:
        """With residuals at drawn trait values, every person is a group of one."""
        scores, self.likelihood = self.scale.scores, Likelihood(parts)
        order = np.argsort(self.likelihood.group_of, kind="stable")
        rows = scores.values[np.repeat(order, scores.count[order])]
        self.persons: Sample = rows, np.ones(len(rows), dtype=np.int64), np.arange(len(rows))
        self._arrange(rows >= 0, (rows >= 0).any(axis=1), self.persons[1])

    def _run(self, draws: Ints, rng: np.random.Generator) -> dict[str, Floats]:
        given = self.scale.conditional
        found: dict[str, list] = defaultdict(list)

        def tables(level: Ints) -> Callable[[Floats, Sample], list[Floats]]:
            levels = max(int(level.max()) + 1, 1)
            observed = tallies.cross_table(*given.observed, level, levels, self.categories)
            return lambda probabilities, sample: [
                observed,
                tallies.cross_table(*sample, level, levels, self.categories),
                tallies.expected_table(probabilities, given.size, level, levels),
            ]

        by_total, by_bin = tables(self.with_rest), tables(self.bins)
        for draw in draws:
            probabilities, replicated = given.replicate(self.scale.thresholds[draw], rng)
            found["gamma"].append([tallies.gamma(table) for table in by_total(probabilities, replicated)])
            found["binned"].append(by_bin(probabilities, replicated))
            samples = given.observed, replicated
            if self.residuals == "theta":
                probabilities, samples = self._at_drawn_traits(draw, rng)
            mean, variance, scaling = tallies.expectations(probabilities)
            sums = [tallies.residual_sums(*s, mean, scaling, self.mask_of, self.masks) for s in samples]
            found["squares"].append([s[:, 0].diagonal(axis1=1, axis2=2).copy() for s in sums])
            found["variance"].append(self.size @ variance)
            found["correlations"].append([tallies.correlations(s, self.people, self.usable) for s in sums])
        return self._reduce({name: np.array(values) for name, values in found.items()})

    def _at_drawn_traits(self, draw: int, rng: np.random.Generator) -> tuple[Floats, tuple[Sample, Sample]]:
        scale, likelihood, pooled = self.scale, self.likelihood, self.scale.fit.pooled
        blocks = likelihood.located(pooled.vectors[draw], likelihood.on(pooled.grid))
        traits = np.concatenate(
            [draw_traits(*parts[scale.part], likelihood.size[groups], rng) for groups, parts in blocks]
        )
        probabilities = curves(traits, scale.thresholds[draw], scale.scores.top)[0]
        rows, ones, each = self.persons
        replicated = draw_scores(traits, scale.thresholds[draw], scale.scores.top, rows >= 0, rng), ones, each
        counted = np.ascontiguousarray((probabilities * (rows >= 0).T).transpose(2, 0, 1))
        return counted, (self.persons, replicated)

    def _reduce(self, found: dict[str, Floats]) -> dict[str, Floats]:
        people = self.people.diagonal()
        squares, correlations, binned = found["squares"], found["correlations"], found["binned"]
        values, vectors = np.linalg.eigh(correlations[:, 0, 1])
        q3 = correlations[:, :, 0][:, :, *self.pairs]
        return {
            "infit": squares[:, :, 0] / np.where(people > 0, found["variance"], np.nan)[:, None],
            "outfit": squares[:, :, 1] / np.where(people > 0, people, np.nan),
            # With a third row, the expectation given the totals.
            "gamma": found["gamma"],
            "bin_sums": binned @ np.arange(self.categories),
            # People per item and score, minus the expectation. Those outside the bins add nothing.
            "surplus": (binned[:, :2] - binned[:, 2:]).sum(axis=2),
            "q3": q3.astype(np.float32),
            "eigenvalue": np.stack([values[:, -1], np.linalg.eigvalsh(correlations[:, 1, 1])[:, -1]], axis=1),
            "loadings": vectors[:, :, -1] * np.sqrt(values[:, -1:]),
        }
