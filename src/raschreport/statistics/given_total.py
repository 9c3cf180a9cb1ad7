"""The distribution of a response pattern given its total, in compiled code.

It depends on the thresholds alone (Rasch, 1960; Andersen, 1973). The elementary symmetric functions that
normalise it overflow on long tests, so they are computed here as sum-score probabilities at a trait value,
the `tilt`, that suits the totals at hand. The tilt cancels from every result.

Groups (same items, same total) are sorted into runs that share their items and tilt, and so one table.
"""

import math

import numpy as np

from raschreport.kernels import Bools, Floats, Ints, compiled

# highest score of each item; counted items (groups x items), total and people of each group;
# first group of each run, with the end appended; exp(tilt) of each run
type Groups = tuple[Ints, Bools, Ints, Ints, Ints, Floats]

# Fewer people than this are drawn sooner one by one than by binomial draws.
_FEW = 32


@compiled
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


@compiled
def _workspace(easiness: Floats, groups: Groups) -> tuple[Ints, Floats, Floats]:
    """Room for `_tabulate`: the run's items, their score probabilities, and the table of sums."""
    highest = 0
    for total in groups[2]:
        highest = max(highest, total)
    items, categories = easiness.shape
    return np.empty(items, np.int64), np.empty((items, categories)), np.zeros((items + 1, highest + 1))


@compiled
def _tabulate(easiness: Floats, groups: Groups, run: int, items: Ints, chance: Floats, rest: Floats) -> int:
    """Fill rest[j, t] = P(the run's items from the jth on sum to t). Returns the number of items."""
    top, mask, total, _, starts, tilts = groups
    n = 0
    for i in range(top.size):
        if mask[starts[run], i]:
            items[n] = i
            power, normaliser = 1.0, 0.0
            for k in range(top[i] + 1):
                chance[n, k] = easiness[i, k] * power
                normaliser += chance[n, k]
                power *= tilts[run]
            for k in range(top[i] + 1):
                chance[n, k] /= normaliser
            n += 1
    # Unsigned indices spare numba its check for negative ones, which would stop the loops vectorising.
    size = np.uint64(total[starts[run + 1] - 1] + 1)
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


@compiled
def _marginals(
    top: Ints, items: Ints, chance: Floats, rest: Floats, total: int, work: Floats, out: Floats
) -> None:
    """Fill out[score, item] = P(item has that score | total)."""
    size = np.uint64(total + 1)
    # work[now, t]: probability that the items so far leave t to be scored, over P(total)
    for t in range(size):
        work[0, t] = 0.0
    work[0, total] = 1 / rest[0, total]
    for j in range(items.size):
        now, then = j & 1, 1 - (j & 1)
        for t in range(size):
            work[then, t] = 0.0
        for k in range(min(np.uint64(top[items[j]] + 1), size)):
            weight, share = chance[j, k], 0.0
            for t in range(size - k):
                flow = weight * work[now, t + k]
                work[then, t] += flow
                share += flow * rest[j + 1, t]
            out[k, items[j]] = share


@compiled
def _pick(reached: Floats, last: int, uniform: float) -> int:
    """One draw from cumulative weights, whose last positive step is at `last`."""
    target, score = uniform * reached[np.uint64(last)], 0
    for k in range(np.uint64(last)):
        score += reached[k] <= target
    return score


@compiled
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
        item = items[j]
        for row in range(np.uint64(first), np.uint64(end)):
            remaining, people = left[row], count[row]
            if remaining == 0 or j == items.size - 1:
                rows[row, item] = remaining
                continue
            whole, highest = 0.0, 0
            for k in range(np.uint64(min(top[item], remaining) + 1)):
                weights[k] = chance[j, k] * rest[j + 1, np.uint64(remaining) - k]
                whole += weights[k]
                reached[k], split[k] = whole, 0
                highest = int(np.int64(k)) if weights[k] > 0 else highest
            if people == 1:
                score = _pick(reached, highest, rng.random())
                rows[row, item], left[row] = score, remaining - score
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
                        for earlier in range(top.size):
                            rows[target, earlier] = rows[row, earlier]
                    rows[target, item], count[target], left[target] = k, split[k], remaining - k
                    target = -1
    return end


@compiled
def distribution(
    thresholds: Floats, groups: Groups, rng: np.random.Generator, replicate: bool
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Score probabilities given the total (groups x scores x items), and each group's log normaliser.

    With `replicate`, also a new data set with the same totals, as patterns, their counts and their groups.
    """
    top, mask, total, size, starts, tilts = groups
    easiness = _easiness(thresholds, top)
    items, chance, rest = _workspace(easiness, groups)
    work = np.empty((2, rest.shape[1]))
    probabilities = np.zeros((total.size, easiness.shape[1], top.size))
    log_normaliser = np.empty(total.size)
    people = 0
    for g in range(size.size if replicate else 0):
        people += size[g]
    rows = np.empty((people, top.size), np.int8)
    count, left, group = np.empty(people, np.int64), np.empty(people, np.int64), np.empty(people, np.int64)
    end = 0
    for run in range(tilts.size):
        n = _tabulate(easiness, groups, run, items, chance, rest)
        level, product = 0.0, 1.0
        for j in range(n):  # the log of a product, with few calls of log and no underflow
            product *= chance[j, 0]
            if product < 1e-100 or j == n - 1:
                level -= math.log(product)
                product = 1.0
        for g in range(starts[run], starts[run + 1]):
            _marginals(top, items[:n], chance, rest, total[g], work, probabilities[g])
            log_normaliser[g] = level + math.log(rest[0, total[g]]) - total[g] * math.log(tilts[run])
            if replicate:
                for i in range(top.size):
                    rows[end, i] = 0 if mask[g, i] else -1
                count[end], left[end] = size[g], total[g]
                first, end = end, _replicate(top, items[:n], chance, rest, rng, end, rows, count, left)
                for row in range(first, end):
                    group[row] = g
    return probabilities, log_normaliser, rows[:end], count[:end], group[:end]


@compiled
def misfit_variance(thresholds: Floats, groups: Groups, expected: Floats) -> Floats:
    """Each group's variance, given its total, of the sum of squared residuals from `expected`."""
    top, _, total, _, starts, tilts = groups
    easiness = _easiness(thresholds, top)
    items, chance, rest = _workspace(easiness, groups)
    variance = np.empty(total.size)
    for run in range(tilts.size):
        n = _tabulate(easiness, groups, run, items, chance, rest)
        for g in range(starts[run], starts[run + 1]):
            # The first two moments of the sum over the items from the jth on, jointly with their total.
            mean, square = np.zeros(total[g] + 1), np.zeros(total[g] + 1)
            for j in range(n - 1, -1, -1):
                for t in range(total[g], -1, -1):
                    new_mean = new_square = 0.0
                    for k in range(min(top[items[j]], t) + 1):
                        term, mass = (k - expected[g, items[j]]) ** 2, rest[j + 1, t - k]
                        new_mean += chance[j, k] * (mean[t - k] + term * mass)
                        new_square += chance[j, k] * (square[t - k] + 2 * term * mean[t - k] + term**2 * mass)
                    mean[t], square[t] = new_mean, new_square
            mass = rest[0, total[g]]
            variance[g] = square[total[g]] / mass - (mean[total[g]] / mass) ** 2
    return variance
