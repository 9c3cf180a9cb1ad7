"""Sum scores of new people, under draws from the posterior or from the prior."""

from dataclasses import replace

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints, sum_score_distribution
from raschreport.models import integral
from raschreport.models.fit import Fit
from raschreport.models.model import Model
from raschreport.models.scores import distinct
from raschreport.models.simulation import draw_responses
from raschreport.parallel import seeded
from raschreport.statistics.summaries import band

_REPLICATES = 200
# The prior's spread dwarfs sampling error, so a prior replicate need not have more people than this.
_MOST_FOR_PRIOR = 1000
_FEWEST_CELLS_FOR_EXACT = 100_000


def sum_scores(fit: Fit, seed: int, prior: bool = False, rows: Bools | None = None) -> pd.DataFrame:
    """People per sum of answered items, counted from the lowest code. Replicates keep the missing cells.

    `rows` marks the input rows that count, if not all do.
    """
    model, patterns = fit.specification, fit.specification.patterns
    patterns = patterns if rows is None else replace(patterns, count=patterns.among(rows))
    values, data = patterns.values, fit.likelihood.on(fit.grid)
    size = values.max(axis=0).sum(dtype=int) + 1
    # A form is a setting and a set of answered items. With many people, its exact distribution is cheaper.
    example, form = distinct(values >= 0, patterns.setting)
    takers = np.bincount(form, patterns.count).astype(int)
    work = np.prod([len(axis.nodes()) for axis in fit.grid]) * size**2 / 8
    common = takers * values.shape[1] > max(work, _FEWEST_CELLS_FOR_EXACT)
    common &= not (prior or len(model.tilted))
    people = np.repeat(example, takers * ~common)
    drawn = people[:: -(-len(people) // _MOST_FOR_PRIOR)] if prior else people

    def replicate(vector: Floats, rng: np.random.Generator) -> Ints:
        responses = np.maximum(draw_responses(model, vector, fit.grid, drawn, rng), 0)
        counts = np.bincount(np.einsum("ij->i", responses, dtype=np.int64), minlength=size)
        for pattern, number in zip(example[common], takers[common], strict=True):
            stratum = fit.likelihood.members.stratum[patterns.setting[pattern]]
            shares = _sum_shares(model, integral.tables(vector, data, stratum), pattern)
            counts[: len(shares)] += rng.multinomial(number, shares)
        return counts

    vectors = fit.prior_vectors if prior else fit.vectors[fit.spaced(_REPLICATES)]
    counts: Floats = np.array(seeded(replicate, list(vectors), seed, 4 + prior, model.family.number))
    counts = counts * (len(people) / len(drawn) if prior else 1)
    observed = np.bincount(values.sum(axis=1, where=values > 0, dtype=int), patterns.count, size).astype(int)
    columns = {"score": np.arange(size), "observed": observed, "expected": counts.mean(axis=0)}
    return pd.DataFrame({"model": model.name, **columns, **band(counts), **_overall(observed, counts)})


def _overall(observed: Ints, replicated: Floats) -> dict[str, float]:
    """One test of the whole distribution, by the Freeman-Tukey discrepancy sum (sqrt(n) - mean sqrt(n))^2,
    and its size: the share of people who would need another score for the counts to be as expected.
    """
    roots = np.sqrt(np.vstack([observed, replicated]))
    discrepancy = ((roots - roots.mean(axis=0)) ** 2).sum(axis=1)
    misplaced = np.abs(observed - replicated.mean(axis=0)).sum() / (2 * observed.sum())
    return {"p_overall": float(np.mean(discrepancy >= discrepancy[0])), "misplaced": float(misplaced)}


def _sum_shares(model: Model, shared: integral.Tables, pattern: int) -> Floats:
    """A stratum's distribution of the sum of the items that a pattern answered."""
    parts, weights = model.parts, shared.rule.weights
    nodes = np.nonzero(weights)
    own = [
        {
            column: curves.probabilities[: top + 1, i, at]
            for i, (column, top) in enumerate(zip(part.columns, part.top, strict=True))
        }
        for part, curves, at in zip(parts, (shared.first, shared.second), nodes, strict=False)
    ]
    items = []
    for column in np.flatnonzero(model.patterns.values[pattern] >= 0):
        if len(parts) == 1:
            table = np.pad(own[0][column], ((parts[0].offset[column], 0), (0, 0)))
        else:
            # An item that does not vary on a part is always present, or always at its one positive value.
            absent, present = own[0].get(column, np.outer([0, 1], np.ones(len(nodes[0]))))
            severity = own[1].get(column, np.ones((1, 1)))
            table = np.pad(present * severity, ((model.patterns.lowest_positive[column], 0), (0, 0)))
            table[0] = absent
        items.append(np.log(np.maximum(table, 1e-300), order="C"))
    shares = np.exp(sum_score_distribution(items)) @ weights[nodes]
    return shares / shares.sum()
