"""Sum scores of new people, under draws from the posterior or from the prior."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints, sum_score_distribution
from raschreport.models import integral
from raschreport.models.axis import Axis
from raschreport.models.fit import Fit
from raschreport.models.model import SCALES
from raschreport.models.scores import Patterns, Scores, distinct
from raschreport.parallel import seeded
from raschreport.statistics.simulation import draw_scores
from raschreport.statistics.summaries import band

_REPLICATES = 200
# The prior's spread dwarfs sampling error, so a prior replicate need not have more people than this.
_MOST_FOR_PRIOR = 1000
_PRIOR_AXIS = Axis(step=0.1)
_FEWEST_CELLS_FOR_EXACT = 100_000


def sum_scores(fit: Fit, patterns: Patterns, seed: int, prior: bool = False) -> pd.DataFrame:
    """People per sum of answered items, counted from the lowest code. Replicates keep the missing cells."""
    model, values = fit.specification, patterns.values
    parts = model.likelihood.parts
    lowest_positive = values.min(axis=0, where=values > 0, initial=127)
    size = values.max(axis=0).sum(dtype=int) + 1
    data = model.likelihood.arrays((_PRIOR_AXIS,) * len(parts) if prior else fit.grid)
    # A form is a set of answered items. Where its people are many, its sum has a cheaper exact distribution.
    example, form = distinct(values >= 0)
    forms, takers = values[example] >= 0, np.bincount(form, patterns.count).astype(int)
    work = np.prod([len(axis.nodes()) for axis in fit.grid]) * size**2 / 8
    common = (takers * values.shape[1] > max(work, _FEWEST_CELLS_FOR_EXACT)) & (not prior)
    people = np.repeat(np.arange(len(forms)), takers * ~common)
    answered = forms[people[:: -(-len(people) // _MOST_FOR_PRIOR)] if prior else people]
    masks = [np.ascontiguousarray(answered[:, part.columns]) for part in parts]

    def replicate(x: Floats, rng: np.random.Generator) -> Ints:
        first, second, weights, _ = shared = integral.tables(x, data)
        drawn = rng.choice(weights.size, len(answered), p=weights.ravel() / weights.sum())
        nodes = np.divmod(drawn, weights.shape[1])
        scores = draw_scores(first[0], nodes[0], masks[0], rng)
        if len(parts) == 1:
            responses = (scores + parts[0].offset) * masks[0]
        else:
            present = answered.copy()
            present[:, parts[0].columns] = scores > 0
            responses = present * lowest_positive
            counted = np.ascontiguousarray(present[:, parts[1].columns])
            responses[:, parts[1].columns] += draw_scores(second[0], nodes[1], counted, rng) * counted
        counts = np.bincount(np.einsum("ij->i", responses, dtype=np.int64), minlength=size)
        for items, number in zip(forms[common], takers[common], strict=True):
            shares = _sum_shares(parts, shared, items, lowest_positive)
            counts[: len(shares)] += rng.multinomial(number, shares)
        return counts

    stream = [seed, 4 + prior, list(SCALES).index(model.name)]
    if prior:
        rng = np.random.default_rng([*stream, _REPLICATES])
        draws = [model.priors.draw(model.likelihood.thresholds, len(parts), rng) for _ in range(_REPLICATES)]
    else:
        draws = list(fit.draws[np.linspace(0, len(fit.draws) - 1, _REPLICATES).astype(int)])
    counts = np.array(seeded(replicate, draws, *stream)) * (len(people) / len(answered) if prior else 1)
    observed = np.bincount(values.sum(axis=1, where=values > 0, dtype=int), patterns.count, size).astype(int)
    columns = {"score": np.arange(size), "observed": observed, "expected": counts.mean(axis=0)}
    return pd.DataFrame({"model": model.name, **columns, **band(counts)})


def _sum_shares(
    parts: Sequence[Scores], shared: integral.Tables, answered: Bools, lowest_positive: Ints
) -> Floats:
    """The population's distribution of the sum of the answered items."""
    first, second, weights, _ = shared
    nodes = np.nonzero(weights)
    own = [
        {
            column: table[: top + 1, i, at]
            for i, (column, top) in enumerate(zip(part.columns, part.top, strict=True))
        }
        for part, (table, _), at in zip(parts, (first, second), nodes, strict=False)
    ]
    items = []
    for column in np.flatnonzero(answered):
        if len(parts) == 1:
            table = np.pad(own[0][column], ((parts[0].offset[column], 0), (0, 0)))
        else:
            # An item that does not vary on a part is always present, or always at its one positive value.
            absent, present = own[0].get(column, np.outer([0, 1], np.ones(len(nodes[0]))))
            severity = own[1].get(column, np.ones((1, 1)))
            table = np.pad(present * severity, ((lowest_positive[column], 0), (0, 0)))
            table[0] = absent
        items.append(np.log(np.maximum(table, 1e-300), order="C"))
    shares = np.exp(sum_score_distribution(items)) @ weights[nodes]
    return shares / shares.sum()
