"""Sum scores of new people, under draws from the posterior or from the prior."""

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints
from raschreport.models import integral
from raschreport.models.fit import Fit
from raschreport.models.model import SCALES
from raschreport.models.scores import Patterns
from raschreport.parallel import seeded
from raschreport.statistics.simulation import draw_scores
from raschreport.statistics.summaries import band

_REPLICATES = 200
# The prior's spread dwarfs sampling error, so a prior replicate need not have more people than this.
_MOST_FOR_PRIOR = 1000


def sum_scores(fit: Fit, patterns: Patterns, seed: int, prior: bool = False) -> pd.DataFrame:
    """People per sum of answered items, counted from the lowest code. Replicates keep the missing cells."""
    model, values = fit.specification, patterns.values
    parts = model.likelihood.parts
    people = np.repeat(np.arange(len(values)), patterns.count)
    answered = values[people[:: -(-len(people) // _MOST_FOR_PRIOR)] if prior else people] >= 0
    masks = [np.ascontiguousarray(answered[:, part.columns]) for part in parts]
    lowest_positive = values.min(axis=0, where=values > 0, initial=127)
    size = values.max(axis=0).sum(dtype=int) + 1
    data = model.likelihood.arrays(fit.grid)

    def replicate(x: Floats, rng: np.random.Generator) -> Ints:
        first, second, weights = integral.tables(x, data)
        if prior:  # its correlations can be too strong for the grid, so round exact draws to their nodes
            nodes = _nearest_nodes(fit, x, len(answered), rng)
        else:
            counts = rng.multinomial(len(answered), weights.ravel() / weights.sum())
            nodes = list(
                np.divmod(rng.permutation(np.repeat(np.arange(weights.size), counts)), weights.shape[1])
            )
        scores = draw_scores(first[0], nodes[0], masks[0], rng)
        if len(parts) == 1:
            responses = (scores + parts[0].offset) * masks[0]
        else:
            present = answered.copy()
            present[:, parts[0].columns] = scores > 0
            responses = present * lowest_positive
            counted = np.ascontiguousarray(present[:, parts[1].columns])
            responses[:, parts[1].columns] += draw_scores(second[0], nodes[1], counted, rng) * counted
        return np.bincount(np.einsum("ij->i", responses, dtype=np.int64), minlength=size)

    stream = [seed, 4 + prior, list(SCALES).index(model.name)]
    if prior:
        rng = np.random.default_rng([*stream, _REPLICATES])
        draws = [model.priors.draw(model.likelihood.thresholds, len(parts), rng) for _ in range(_REPLICATES)]
    else:
        draws = list(fit.draws[np.linspace(0, len(fit.draws) - 1, _REPLICATES).astype(int)])
    counts = np.array(seeded(replicate, draws, *stream)) * (len(people) / len(answered))
    observed = np.bincount(values.sum(axis=1, where=values > 0, dtype=int), patterns.count, size).astype(int)
    columns = {"score": np.arange(size), "observed": observed, "expected": counts.mean(axis=0)}
    return pd.DataFrame({"model": model.name, **columns, **band(counts)})


def _nearest_nodes(fit: Fit, x: Floats, people: int, rng: np.random.Generator) -> list[Ints]:
    u, noise = rng.normal(size=(2, people))
    traits = u, np.tanh(x[-1]) * u + noise / np.cosh(x[-1])
    nodes = [axis.nodes() for axis in fit.grid]
    return [np.searchsorted((at[1:] + at[:-1]) / 2, trait) for at, trait in zip(nodes, traits, strict=False)]
