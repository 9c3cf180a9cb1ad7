"""Integrated PSIS-LOO (Merkle et al., 2019), by response and by person.

With the person integrated out, 1 / p(response | the person's other responses, item parameters) is the
posterior mean of 1 / p(response | trait). It depends only on the person's group, the item and the
response, so it is computed once for each such unit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints, inner, outer
from raschreport.models import integral
from raschreport.models.fit import Fit
from raschreport.models.likelihood import Likelihood
from raschreport.models.model import Model
from raschreport.models.parameters import unpack
from raschreport.models.quadrature import Grid
from raschreport.models.scores import distinct
from raschreport.parallel import threaded
from raschreport.statistics.psis import leave_out

# Units held at once, for all draws. Each block computes every item's curves anew, so long tests get more.
_UNITS_PER_ITEM, _FEWEST_UNITS, _MOST_UNITS = 48, 6000, 16_000
# With more units than this, the data are many and the weights even, so the checked draws are enough.
_MOST_UNITS_FOR_ALL_DRAWS = 20_000


@dataclass(frozen=True)
class Loo:
    """Log predictive densities and Pareto k of each response (patterns x items) and each whole person.

    A person is a pattern or, with occasions, a row of `_people`.
    """

    response: Floats
    response_k: Floats
    person: Floats
    person_k: Floats


@inner
def _mean_inverse(probabilities: Floats, weights: Floats) -> Floats:
    """The posterior mean of 1 / probability: (scores x items) x groups."""
    categories, items, nodes = probabilities.shape
    inverse = np.empty((categories * items, nodes))
    for k in range(categories):
        for i in range(items):
            for q in range(nodes):
                inverse[k * items + i, q] = 1 / probabilities[k, i, q] if probabilities[k, i, q] > 0 else 0.0
    return inverse @ weights


class _Units(NamedTuple):
    """A unit is a group of a block, an item and a response. It has a row of `_mean_inverse` in the first
    part, the second or both, and -1 for a part in which its cell does not count."""

    group: Ints
    first: Ints
    second: Ints


@outer
def _ratios(vectors: Floats, data: integral.Data, block: int, units: _Units, ratios: Floats) -> Floats:
    """Fill the importance ratios (units x draws), and return the block's log integrals (groups x draws)."""
    draws, items = vectors.shape[0], data.first.top.size
    log_integrals = np.empty((data.second.start[block + 1] - data.second.start[block], draws))
    # Eight draws fill a cache line of `ratios`.
    recent, odds = np.empty((8, units.group.size)), np.empty(items)
    for d in range(draws):
        found = integral.block_posterior(vectors[d], data, block, np.bool_(True))  # type: ignore[arg-type]
        for g in range(found.log_integral.size):
            log_integrals[g, d] = found.log_integral[g]
        one = two = discounted = _mean_inverse(found.tables.first.probabilities, found.first)
        if data.layout.parts == 2:
            two = _mean_inverse(found.tables.second.probabilities, found.second)
            discounted = _mean_inverse(found.tables.second.probabilities, found.discounted)
            difficulty = unpack(vectors[d], data.layout).thresholds
            for i in range(items):
                odds[i] = math.exp(difficulty[i])
        for unit in range(units.group.size):
            g, first, second = units.group[unit], units.first[unit], units.second[unit]
            if second < 0:
                recent[d % 8, unit] = one[first, g]
            elif first < 0:
                recent[d % 8, unit] = two[second, g]
            else:  # 1 / P(present) = 1 + exp(difficulty) exp(-presence trait); its row is items + the item
                recent[d % 8, unit] = two[second, g] + odds[first - items] * discounted[second, g]
        if d % 8 == 7 or d == draws - 1:
            for unit in range(units.group.size):
                for j in range(d % 8 + 1):
                    ratios[unit, d - d % 8 + j] = recent[j, unit]
    return log_integrals


def _units(likelihood: Likelihood, rows: Ints, group: Ints, columns: int) -> tuple[_Units, Ints]:
    """The distinct units of some patterns, and each cell's unit (patterns x columns; -1 if unanswered)."""
    position = np.full((2, len(rows), columns), -1)
    for j, part in enumerate(likelihood.parts):
        own = part.values[rows].astype(int) * len(part.top) + np.arange(len(part.top))
        position[j][:, part.columns] = np.where(part.mask[rows], own, -1)
    answered = (position >= 0).any(axis=0)
    of_cell = _Units(group[np.nonzero(answered)[0]], *position[:, answered])
    example, number = distinct(*of_cell)
    unit = np.full(answered.shape, -1)
    unit[answered] = number
    return _Units(*(field[example] for field in of_cell)), unit


def _units_per_group(model: Model) -> float:
    """A group of one person has a unit per answer, and a large group one per category."""
    values, likelihood = model.patterns.values, model.likelihood
    return min(
        float((values >= 0).sum() / len(likelihood.size)), likelihood.layout.thresholds + values.shape[1]
    )


def loo(fit: Fit) -> Loo:
    model = fit.specification
    many = len(model.likelihood.size) * _units_per_group(model) > _MOST_UNITS_FOR_ALL_DRAWS
    result = leave_rows_out(model, fit.vectors[fit.checked] if many else fit.vectors, fit.grid)
    return (
        result if model.person is None else Loo(result.response, result.response_k, *_all_rows_left_out(fit))
    )


def leave_rows_out(model: Model, vectors: Floats, grid: Grid) -> Loo:
    """For each of the model's own patterns, from draws of its packed `Parameters`."""
    shape = _, columns = model.patterns.values.shape
    units = np.clip(_UNITS_PER_ITEM * columns, _FEWEST_UNITS, _MOST_UNITS)
    block = int(np.clip(units / _units_per_group(model), 1, -(-len(model.likelihood.size) // 2)))
    likelihood = Likelihood(model.parts, model.likelihood.members, block)
    data, thresholds = likelihood.on(grid), likelihood.layout.unpack(vectors).thresholds
    order = np.argsort(likelihood.group_of, kind="stable")
    edges = np.searchsorted(likelihood.group_of[order], data.second.start)
    result = Loo(np.zeros(shape), np.full(shape, -np.inf), np.empty(shape[0]), np.empty(shape[0]))

    def run(block: int) -> None:
        rows = order[edges[block] : edges[block + 1]]
        group = likelihood.group_of[rows] - likelihood.groups_in(block).start
        units, unit = _units(likelihood, rows, group, columns)
        # NumPy asks for huge memory pages, and numba does not.
        ratios = np.empty((len(units.group), len(vectors)))
        log_integrals = _ratios(vectors, data, block, units, ratios)
        elpd, k = leave_out(ratios)
        del ratios
        result.response[rows], result.response_k[rows] = np.append(elpd, 0)[unit], np.append(k, -np.inf)[unit]
        for some in np.array_split(np.arange(len(rows)), 1 + len(rows) // 64):
            logs = log_integrals[group[some]] - likelihood.passed(rows[some]) @ thresholds.T
            worst = logs.min(axis=1)
            elpd, k = leave_out(np.exp(np.subtract(worst[:, None], logs, out=logs), out=logs))
            result.person[rows[some]], result.person_k[rows[some]] = elpd + worst, k

    threaded(run, range(likelihood.blocks))
    return result


def _people(model: Model) -> tuple[Ints, Ints]:
    """The distinct people, as their rows' patterns (people x most rows; -1 for none), and their numbers."""
    patterns = model.patterns
    if model.person is None:
        return np.arange(len(patterns.count))[:, None], patterns.count
    rows = np.flatnonzero(patterns.of_row >= 0)
    person = pd.Series(model.person[rows])
    turn = person.groupby(person).cumcount().to_numpy()
    table = np.full((person.max() + 1, turn.max() + 1), -1)
    table[person, turn] = patterns.of_row[rows]
    table = np.sort(table[table[:, 0] >= 0], axis=1)
    example, number = distinct(table)
    return table[example], np.bincount(number)


def _all_rows_left_out(fit: Fit) -> tuple[Floats, Floats]:
    """Each of `_people`'s log predictive density and Pareto k."""
    likelihood, vectors, people = fit.likelihood, fit.vectors[fit.checked], _people(fit.specification)[0]
    data, thresholds = likelihood.on(fit.grid), likelihood.layout.unpack(vectors).thresholds
    integrals = np.column_stack([likelihood.log_integrals(vector, data) for vector in vectors])

    def run(some: Ints) -> Floats:
        logs = np.zeros((len(some), len(vectors)))
        for rows in some.T:
            logs += (integrals[likelihood.group_of[rows]] - likelihood.passed(rows) @ thresholds.T) * (
                rows >= 0
            )[:, None]
        worst = logs.min(axis=1)
        elpd, k = leave_out(np.exp(worst[:, None] - logs))
        return np.array([elpd + worst, k])

    elpd, k = np.hstack(threaded(run, np.array_split(people, 1 + len(people) // 256)))
    return elpd, k


def _by_person(values: Floats, people: Ints) -> Floats:
    """From patterns x anything, the sums over each person's rows."""
    sums = np.zeros((len(people), values.shape[1]))
    for rows in people.T:
        sums += values[rows] * (rows >= 0)[:, None]
    return sums


def _error_of_sum(values: Floats, count: Ints) -> float:
    people = int(count.sum())
    return float(np.sqrt((values - values @ count / people) ** 2 @ count * people / max(people - 1, 1)))


def comparison(results: Mapping[str, Loo], model: Model) -> pd.DataFrame:
    """`se_diff` treats people as the independent units, `se_diff_pointwise` the units that are left out."""
    patterns, (members, persons) = model.patterns, _people(model)
    answered, rows = patterns.values >= 0, []
    for unit, count in (("response", patterns.count), ("person", persons)):
        cells = {name: getattr(result, unit).reshape(len(count), -1) for name, result in results.items()}
        counted = answered if unit == "response" else np.ones((len(count), 1), dtype=bool)
        people = np.broadcast_to(count[:, None], counted.shape)[counted]
        elpd = {name: float(values.sum(axis=1) @ count) for name, values in cells.items()}
        best = max(elpd, key=lambda name: elpd[name])
        for name, values in cells.items():
            gain = values - cells[best]
            whole = _by_person(gain, members) if unit == "response" else gain
            k = getattr(results[name], f"{unit}_k").reshape(counted.shape)[counted]
            rows.append(
                {
                    "unit": unit,
                    "model": name,
                    "elpd": elpd[name],
                    "elpd_diff": elpd[name] - elpd[best],
                    "se_diff": _error_of_sum(whole.sum(axis=1), persons),
                    "se_diff_pointwise": _error_of_sum(gain[counted], people),
                    "max_pareto_k": k.max(),
                    "n": people.sum(),
                    "n_high_k": people[k > 0.7].sum(),
                }
            )
    return pd.DataFrame(rows)


def comparison_by_item(pcm: Loo, hurdle: Loo, model: Model) -> dict[str, Floats]:
    members, count = _people(model)
    gain = _by_person(hurdle.response - pcm.response, members)
    answered = _by_person(1.0 * (model.patterns.values >= 0), members) > 0
    errors = [_error_of_sum(g[a], count[a]) for g, a in zip(gain.T, answered.T, strict=True)]
    return {"elpd_diff": count @ gain, "se": np.array(errors)}
