"""Integrated PSIS-LOO (Merkle et al., 2019), by response and by person.

With the person integrated out, 1 / p(response | the person's other responses, item parameters) is the
posterior mean of 1 / p(response | trait). It depends only on the person's group, the item and the
response, so it is computed once for each such unit.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints, compiled
from raschreport.models import integral
from raschreport.models.fit import Fit
from raschreport.models.likelihood import Likelihood
from raschreport.models.scores import Patterns, distinct
from raschreport.parallel import threaded
from raschreport.statistics.psis import leave_out

# Units held at once, for all draws. Each block computes every item's curves anew, so long tests get more.
_UNITS, _UNITS_PER_ITEM = 6000, 48


@dataclass(frozen=True)
class Loo:
    """Log predictive densities and Pareto k of each response (patterns x items) and each whole pattern."""

    response: Floats
    response_k: Floats
    person: Floats
    person_k: Floats


@compiled
def _mean_inverse(probabilities: Floats, weights: Floats) -> Floats:
    """The posterior mean of 1 / probability: (scores x items) x groups."""
    categories, items, nodes = probabilities.shape
    inverse = np.empty((categories * items, nodes))
    for k in range(categories):
        for i in range(items):
            for q in range(nodes):
                inverse[k * items + i, q] = 1 / probabilities[k, i, q] if probabilities[k, i, q] > 0 else 0.0
    return inverse @ weights


@compiled
def _ratios(draws: Floats, data: integral.Arrays, block: int, units: Ints, ratios: Floats) -> Floats:
    """Fill the importance ratios (units x draws), and return the block's log integrals (groups x draws).

    A unit is its group, and its row of `_mean_inverse` in the first and second part, or -1.
    """
    items = data[0].shape[1]
    log_integrals = np.empty((data[5].shape[1], draws.shape[0]))
    recent = np.empty((8, units.shape[0]))  # eight draws fill a cache line of `ratios`
    for d in range(draws.shape[0]):
        shared = integral.tables(draws[d], data)
        log_integral, first, second, tilted = integral.block_posterior(shared, data, block, True)
        for g in range(log_integral.size):
            log_integrals[g, d] = log_integral[g]
        one = two = two_tilted = _mean_inverse(shared[0][0], first)
        if len(data[-1]) == 2:
            two, two_tilted = _mean_inverse(shared[1][0], second), _mean_inverse(shared[1][0], tilted)
        odds = np.exp(draws[d, :items])
        for unit in range(units.shape[0]):
            g, a, b = units[unit, 0], units[unit, 1], units[unit, 2]
            if b < 0:
                recent[d % 8, unit] = one[a, g]
            elif a < 0:
                recent[d % 8, unit] = two[b, g]
            else:  # 1 / P(present) = 1 + exp(difficulty) exp(-presence trait)
                recent[d % 8, unit] = two[b, g] + odds[a - items] * two_tilted[b, g]
        if d % 8 == 7 or d == draws.shape[0] - 1:
            for unit in range(units.shape[0]):
                for j in range(d % 8 + 1):
                    ratios[unit, d - d % 8 + j] = recent[j, unit]
    return log_integrals


def loo(fit: Fit, patterns: Patterns) -> Loo:
    parts = fit.likelihood.parts
    width = patterns.values.shape[1]
    # A group of one person has a unit per item, and a large group one per category.
    per_group: float = min(
        len(patterns.count) / len(fit.likelihood.size) * width, fit.likelihood.thresholds + width
    )
    held = max(_UNITS, _UNITS_PER_ITEM * width)
    likelihood = Likelihood(parts, int(np.clip(held / per_group, 1, -(-len(fit.likelihood.size) // 2))))
    data, draws = likelihood.arrays(fit.grid), fit.draws
    order = np.argsort(likelihood.group_of, kind="stable")
    edges = np.searchsorted(likelihood.group_of[order], np.arange(likelihood.blocks + 1) * likelihood.width)
    shape = patterns.values.shape
    result = Loo(np.zeros(shape), np.full(shape, -np.inf), np.empty(shape[0]), np.empty(shape[0]))

    def run(block: int) -> None:
        rows = order[edges[block] : edges[block + 1]]
        group = likelihood.group_of[rows] - block * likelihood.width
        cells = np.full((2, len(rows), width), -1)
        for j, part in enumerate(parts):
            position = part.values[rows].astype(int) * len(part.top) + np.arange(len(part.top))
            cells[j][:, part.columns] = np.where(part.mask[rows], position, -1)
        row, item = np.nonzero((cells >= 0).any(axis=0))
        units = np.column_stack([group[row], *cells[:, row, item]])
        first, unit = distinct(units)
        ratios = np.empty((len(first), len(draws)))  # NumPy asks for huge memory pages, and numba does not
        log_integrals = _ratios(draws, data, block, units[first], ratios)
        elpd, k = leave_out(ratios)
        del ratios
        result.response[rows[row], item], result.response_k[rows[row], item] = elpd[unit], k[unit]
        for some in np.array_split(np.arange(len(rows)), 1 + len(rows) // 64):
            logs = likelihood.threshold_term(draws, rows[some])
            logs += log_integrals[group[some]]
            worst = logs.min(axis=1)
            elpd, k = leave_out(np.exp(np.subtract(worst[:, None], logs, out=logs), out=logs))
            result.person[rows[some]], result.person_k[rows[some]] = elpd + worst, k

    threaded(run, range(likelihood.blocks))
    return result


def _error_of_sum(values: Floats, count: Ints) -> float:
    people = int(count.sum())
    return float(np.sqrt((values - values @ count / people) ** 2 @ count * people / max(people - 1, 1)))


def comparison(results: Mapping[str, Loo], patterns: Patterns) -> pd.DataFrame:
    """`se_diff` treats people as the independent units, `se_diff_pointwise` the units that are left out."""
    count, answered = patterns.count, patterns.values >= 0
    rows = []
    for unit in ("response", "person"):
        cells = {name: getattr(result, unit).reshape(len(count), -1) for name, result in results.items()}
        counted = answered if unit == "response" else np.ones((len(count), 1), dtype=bool)
        people = np.broadcast_to(count[:, None], counted.shape)[counted]
        elpd = {name: float(values.sum(axis=1) @ count) for name, values in cells.items()}
        best = max(elpd, key=lambda name: elpd[name])
        for name, values in cells.items():
            gain = values - cells[best]
            k = getattr(results[name], f"{unit}_k").reshape(counted.shape)[counted]
            rows.append(
                {
                    "unit": unit,
                    "model": name,
                    "elpd": elpd[name],
                    "elpd_diff": elpd[name] - elpd[best],
                    "se_diff": _error_of_sum(gain.sum(axis=1), count),
                    "se_diff_pointwise": _error_of_sum(gain[counted], people),
                    "max_pareto_k": k.max(),
                    "n": people.sum(),
                    "n_high_k": people[k > 0.7].sum(),
                }
            )
    return pd.DataFrame(rows)


def comparison_by_item(pcm: Loo, hurdle: Loo, patterns: Patterns) -> dict[str, Floats]:
    gain, answered = hurdle.response - pcm.response, patterns.values >= 0
    errors = [_error_of_sum(g[a], patterns.count[a]) for g, a in zip(gain.T, answered.T, strict=True)]
    return {"elpd_diff": patterns.count @ gain, "se": np.array(errors)}
