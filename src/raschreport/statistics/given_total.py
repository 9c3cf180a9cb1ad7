"""The distribution of a response pattern given its total, in compiled code.

It depends on the thresholds alone (Rasch, 1960; Andersen, 1973). The elementary symmetric functions that
normalise it overflow on long tests, so they are computed here as sum-score probabilities at a trait value,
the `tilt`, that suits the totals at hand. The tilt cancels from every result.

Groups (same items, same total) are sorted into runs that share their items and tilt, and so one table.
A group's items stand side by side in slots, so that the work follows the answers and not the size of a bank.
"""

import math
from typing import NamedTuple

import numpy as np

from raschreport.kernels import Floats, Ints, inner, outer


class Groups(NamedTuple):
    top: Ints  # each item's highest score
    items: Ints  # groups x slots: the items that count, and then -1
    total: Ints
    size: Ints  # people per group
    starts: Ints  # each run's first group, with the end appended
    tilts: Floats  # each run's exp(tilt)


# Fewer people than this are drawn sooner one by one than by binomial draws.
_FEW = 32


@inner
def _easiness(thresholds: Floats, top: Ints) -> Floats:
    """exp(-sum of the first k thresholds): items x scores."""
    categories = 1
    for i in range(top.size):
        categories = max(categories, top[i] + 1)
    table = np.zeros((top.size, categories))
    position = 0
    for i in range(top.size):
        table[i, 0] = 1.0
        for k in range(1, top[i] + 1):
            table[i, k] = table[i, k - 1] * math.exp(-thresholds[position])
            position += 1
    return table


@inner
def _workspace(easiness: Floats, groups: Groups) -> tuple[Floats, Floats]:
    """Room for `_tabulate`: the score probabilities of a run's items, and the table of sums."""
    highest, slots = 0, groups.items.shape[1]
    for total in groups.total:
        highest = max(highest, total)
    return np.empty((slots, easiness.shape[1])), np.zeros((slots + 1, highest + 1))


@inner
def _tabulate(easiness: Floats, groups: Groups, run: int, chance: Floats, rest: Floats) -> int:
    """Fill rest[j, t] = P(the run's items from slot j on sum to t). Returns the number of items."""
    top, items, n = groups.top, groups.items[groups.starts[run]], 0
    while n < items.size and items[n] >= 0:
        power, normaliser = 1.0, 0.0
        for k in range(top[items[n]] + 1):
            chance[n, k] = easiness[items[n], k] * power
            normaliser += chance[n, k]
            power *= groups.tilts[run]
        for k in range(top[items[n]] + 1):
            chance[n, k] /= normaliser
        n += 1
    # Unsigned indices spare numba its check for negative ones, which would stop the loops vectorising.
    size = np.uint64(groups.total[groups.starts[run + 1] - 1] + 1)
    for t in range(size):
        rest[n, t] = 0.0
    rest[n, 0] = 1.0
    for j in range(n - 1, -1, -1):
        for t in range(size):
            rest[j, t] = chance[j, 0] * rest[j + 1, t]
        for shift in range(np.uint64(1), min(np.uint64(top[items[j]] + 1), size)):
            weight = chance[j, shift]
            for t in range(size - shift):
                rest[j, t + shift] += weight * rest[j + 1, t]
    return n


@inner
def _marginals(top: Ints, items: Ints, chance: Floats, rest: Floats, totals: Ints, out: Floats) -> None:
    """Fill out[group, score, slot] = P(the item has that score | total), for a run's rising totals.

    That is chance[slot, score] * P(the other items sum to total - score) / P(total). Neighbouring totals
    share the middle factor, `without`.
    """
    high, one = np.uint64(totals[-1]), np.uint64(1)
    # before[now, high - t]: the probability that the items before this one sum to t
    before, without = np.zeros((2, totals[-1] + 1)), np.empty(totals[-1] + 1)
    before[0, high] = 1.0
    for j in range(items.size):
        now, then, done = j & 1, 1 - (j & 1), 0
        for g in range(totals.size):
            total, inverse = totals[g], 1 / rest[0, totals[g]]
            for s in range(np.uint64(max(done, total - top[items[j]])), np.uint64(total + 1)):
                share = 0.0
                for t in range(s + one):
                    share += rest[j + 1, t] * before[now, high - s + t]
                without[s] = share
            done = total + 1
            for k in range(min(top[items[j]], total) + 1):
                out[g, k, j] = chance[j, k] * without[total - k] * inverse
        for t in range(high + one):
            before[then, t] = chance[j, 0] * before[now, t]
        for shift in range(one, min(np.uint64(top[items[j]]), high) + one):
            weight = chance[j, shift]
            for t in range(high + one - shift):
                before[then, t] += weight * before[now, t + shift]


@inner
def _pick(reached: Floats, last: int, uniform: float) -> int:
    """One draw from cumulative weights, whose last positive step is at `last`."""
    target, score = uniform * reached[np.uint64(last)], 0
    for k in range(np.uint64(last)):
        score += reached[k] <= target
    return score


@inner
def _replicate(
    top: Ints,
    items: Ints,
    chance: Floats,
    rest: Floats,
    rng: np.random.Generator,
    first: int,
    rows: Ints,
    count: Ints,
    left: Ints,
) -> int:
    """Draw one group's patterns, starting from row `first`, and return the next free row.

    The people move through the items together and are split by binomial draws wherever their scores
    differ, so the work grows with the distinct patterns and not with the people.
    """
    end = first + 1
    split, weights, reached = (
        np.empty(chance.shape[1], np.int64),
        np.empty(chance.shape[1]),
        np.empty(chance.shape[1]),
    )
    for j in range(items.size):
        for row in range(np.uint64(first), np.uint64(end)):
            remaining, people = left[row], count[row]
            if remaining == 0 or j == items.size - 1:
                rows[row, j] = remaining
                continue
            whole, highest = 0.0, int(np.int64(0))
            for k in range(np.uint64(min(top[items[j]], remaining) + 1)):
                weights[k] = chance[j, k] * rest[j + 1, np.uint64(remaining) - k]
                whole += weights[k]
                reached[k], split[k] = whole, 0
                highest = int(np.int64(k)) if weights[k] > 0 else highest
            if people == 1:
                score = _pick(reached, highest, rng.random())
                rows[row, j], left[row] = score, remaining - score
                continue
            if people < _FEW:
                for _ in range(people):
                    split[_pick(reached, highest, rng.random())] += 1
            else:
                for k in range(highest, 0, -1):
                    if people > 0 and weights[k] > 0:
                        split[k] = rng.binomial(people, min(weights[k] / reached[k], 1.0))
                        people -= split[k]
                split[0] = people
            target = int(np.int64(row))
            for k in range(highest + 1):
                if split[k] > 0:
                    if target < 0:
                        target = end
                        end += 1
                        for earlier in range(rows.shape[1]):
                            rows[target, earlier] = rows[row, earlier]
                    rows[target, j], count[target], left[target] = k, split[k], remaining - k
                    target = -1
    return end


@outer
def distribution(
    thresholds: Floats, groups: Groups, rng: np.random.Generator, replicate: bool
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Score probabilities given the total (groups x scores x slots), and each group's log normaliser.

    With `replicate`, also a new data set with the same totals, as its rows, counts and groups.
    """
    top, total, size, starts = groups.top, groups.total, groups.size, groups.starts
    easiness, slots = _easiness(thresholds, top), groups.items.shape[1]
    chance, rest = _workspace(easiness, groups)
    probabilities = np.zeros((total.size, easiness.shape[1], slots))
    log_normaliser = np.empty(total.size)
    people = 0
    for g in range(size.size if replicate else 0):
        people += size[g]
    rows = np.empty((people, slots), np.int8)
    count, left, group = np.empty(people, np.int64), np.empty(people, np.int64), np.empty(people, np.int64)
    end = int(np.int64(0))  # a literal would have `_replicate` compiled twice
    for run in range(groups.tilts.size):
        n = _tabulate(easiness, groups, run, chance, rest)
        items, low, high = groups.items[starts[run]][:n], starts[run], starts[run + 1]
        _marginals(top, items, chance, rest, total[low:high], probabilities[low:high])
        level, product = 0.0, 1.0
        for j in range(n):  # the log of a product, with few calls of log and no underflow
            product *= chance[j, 0]
            if product < 1e-100 or j == n - 1:
                level -= math.log(product)
                product = 1.0
        for g in range(low, high):
            log_normaliser[g] = level + math.log(rest[0, total[g]]) - total[g] * math.log(groups.tilts[run])
            if replicate:
                for j in range(slots):
                    rows[end, j] = 0 if j < n else -1
                count[end], left[end] = size[g], total[g]
                first, end = end, _replicate(top, items, chance, rest, rng, end, rows, count, left)
                for row in range(first, end):
                    group[row] = g
    return probabilities, log_normaliser, rows[:end], count[:end], group[:end]


@outer
def misfit_variance(thresholds: Floats, groups: Groups, expected: Floats) -> Floats:
    """Each group's variance, given its total, of the sum of squared residuals from `expected` (by slot)."""
    top, total, starts = groups.top, groups.total, groups.starts
    easiness = _easiness(thresholds, top)
    chance, rest = _workspace(easiness, groups)
    variance = np.empty(total.size)
    for run in range(groups.tilts.size):
        n, items = _tabulate(easiness, groups, run, chance, rest), groups.items[starts[run]]
        for g in range(starts[run], starts[run + 1]):
            # The first two moments of the sum over the items from the jth on, jointly with their total.
            mean, square = np.zeros(total[g] + 1), np.zeros(total[g] + 1)
            for j in range(n - 1, -1, -1):
                for t in range(total[g], -1, -1):
                    new_mean = new_square = 0.0
                    for k in range(min(top[items[j]], t) + 1):
                        term, mass = (k - expected[g, j]) ** 2, rest[j + 1, t - k]
                        new_mean += chance[j, k] * (mean[t - k] + term * mass)
                        new_square += chance[j, k] * (square[t - k] + 2 * term * mean[t - k] + term**2 * mass)
                    mean[t], square[t] = new_mean, new_square
            mass = rest[0, total[g]]
            variance[g] = square[total[g]] / mass - (mean[total[g]] / mass) ** 2
    return variance
