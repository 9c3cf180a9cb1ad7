"""Pareto-smoothed importance sampling (Vehtari et al., 2024) for very many left-out units.

ArviZ smooths one unit per Python call, which would take minutes here. The tests compare the two.
"""

import math

import numpy as np

from raschreport.kernels import Floats, inner, outer


@inner
def _mean_log1p(slope: float, excess: Floats) -> float:
    """The mean of log(1 + slope * excess), taking one log per product of 16."""
    total = 0.0
    for start in range(0, excess.size, 16):
        product = 1.0
        for value in excess[start : start + 16]:
            product *= 1 + slope * value
        if product > 1e300:
            for value in excess[start : start + 16]:
                total += math.log1p(slope * value)
        else:
            total += math.log(product)
    return total / excess.size


@outer
def _smooth(tails: Floats, body: Floats, draws: int) -> tuple[Floats, Floats]:
    """`tails` holds each unit's cut-off, then its largest ratios in order; `body` is the rest's sum."""
    units, n = tails.shape[0], tails.shape[1] - 1
    points = 30 + int(math.sqrt(n))
    elpd, shape = np.empty(units), np.empty(units)
    excess, slopes, heights = np.empty(n), np.empty(points), np.empty(points)
    log_survival = np.array([math.log1p(-(j + 0.5) / n) for j in range(n)])
    for unit in range(units):
        cut = tails[unit, 0]
        for j in range(n):
            excess[j] = tails[unit, j + 1] - cut
        quartile = excess[int(n / 4 + 0.5) - 1]
        k, sigma = -math.inf, 0.0
        if quartile > 1e-13 * cut:
            # Zhang and Stephens (2009): the posterior mean of the generalised Pareto's -k / sigma.
            peak = -math.inf
            for j in range(points):
                slopes[j] = 1 / excess[n - 1] + (1 - math.sqrt(points / (j + 0.5))) / (3 * quartile)
                k = _mean_log1p(-slopes[j], excess)
                heights[j] = n * (math.log(-slopes[j] / k) - k - 1)
                peak = max(peak, heights[j])
            slope = mass = 0.0
            for j in range(points):
                weight = math.exp(heights[j] - peak)
                slope += weight * slopes[j]
                mass += weight
            k = _mean_log1p(-slope / mass, excess)
            sigma = -k * mass / slope
            k = (n * k + 5) / (n + 10)
        above, below = float(draws - n), body[unit]
        for j in range(n):
            ratio = tails[unit, j + 1]
            weight = (
                min(cut + sigma * math.expm1(-k * log_survival[j]) / k, tails[unit, n]) if sigma else ratio
            )
            above += weight / ratio
            below += weight
        elpd[unit], shape[unit] = math.log(above / below), k
    return elpd, shape


@outer
def _largest(ratios: Floats, fewest: int, room: int) -> tuple[Floats, Floats]:
    """`room` values per unit, among which are its `fewest` largest, and what its sum has beyond theirs.

    A bar is found by bisection, and the places left over are filled with it. Counting vectorises, so this
    is several times quicker than `np.partition`.
    """
    units, draws = ratios.shape
    found, rest, above = np.empty((units, room)), np.empty(units), np.empty(draws + room)
    for unit in range(units):
        low, bar = 0.0, 0.0
        for d in range(draws):
            bar += ratios[unit, d]
        middle = bar / draws
        while low < middle < bar:
            count = 0
            for d in range(draws):
                count += ratios[unit, d] > middle
            if count > room:
                low = middle
            else:
                bar = middle
                if count >= fewest:
                    break
            middle = (low + bar) / 2
        end, below = np.uint64(0), 0.0
        for d in range(draws):
            above[end] = ratios[unit, d]
            end += np.uint64(ratios[unit, d] > bar)
        for d in range(draws):
            below += 0.0 if ratios[unit, d] > bar else ratios[unit, d]
        for j in range(room):
            found[unit, j] = above[j] if j < end else bar
        rest[unit] = below - (room - end) * bar
    return found, rest


def leave_out(ratios: Floats) -> tuple[Floats, Floats]:
    """Log predictive density and Pareto k, from 1 / likelihood (units x draws).

    k is -inf for a unit whose ratios hardly vary, and so have no tail.
    """
    draws = ratios.shape[1]
    tail = int(min(draws / 5, 3 * math.sqrt(draws)))
    found, rest = _largest(ratios, tail + 1, 4 * tail // 3 + 2)
    found.sort(axis=1)
    return _smooth(found[:, -tail - 1 :].copy(), rest + found[:, :-tail].sum(axis=1), draws)
