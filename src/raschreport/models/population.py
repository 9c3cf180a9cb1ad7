"""The population's quadrature: nodes of each trait in standard units, and the weight of each pair.

The first trait is u and the second, if any, v. Usually both have an `Axis` of their own. As they come to
coincide, their density is a ridge too narrow for that, so u is then rho * v + spread * e, for a few
Gauss-Hermite nodes e that cross the ridge. Node m * len(v) + b of u then pairs with node b of v alone.
"""

import math

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from raschreport.kernels import Floats, compiled, normalise
from raschreport.models.axis import MOST_ACROSS, rule

# The ridge is crossed once the SD of u given v is under this many steps of v, where that becomes cheaper.
_NARROW = 0.8
# [n, 0] holds the n nodes of a rule, and [n, 1] their weights.
_HERMITE = np.array(
    [np.pad(hermegauss(max(n, 1)), ((0, 0), (0, MOST_ACROSS - max(n, 1)))) for n in range(MOST_ACROSS + 1)]
)


@compiled
def _across(spread: float, axes: Floats) -> int:
    """The number of nodes across the ridge, or 0. The error of n falls as (spread / 4 steps)^2n."""
    steps = spread / axes[1, 2]
    if steps >= _NARROW:
        return 0
    needed = math.ceil(9.5 / math.log(4 / steps)) if steps > 0.01 else 2
    return min(needed + int(axes[0, 6]), MOST_ACROSS)


@compiled
def quadrature(x: Floats, axes: Floats) -> tuple[Floats, Floats, Floats, bool]:
    """Nodes u and v, their weights (u x v, or u x 1 if there is no v), and whether the ridge is crossed."""
    two = len(axes) == 2
    rho, spread = (math.tanh(x[-1]), 1 / math.cosh(x[-1])) if two else (0.0, 1.0)
    second = rule(axes[1], math.inf) if two else np.zeros((2, 1))
    v, across = second[0], _across(spread, axes) if two else 0
    if across:
        u, weights = np.empty(across * v.size), np.zeros((across * v.size, v.size))
        for m in range(across):
            for b in range(v.size):
                u[m * v.size + b] = rho * v[b] + spread * _HERMITE[across, 0, m]
                weights[m * v.size + b, b] = _HERMITE[across, 1, m] / math.sqrt(2 * math.pi)
    else:
        first = rule(axes[0], spread if two else math.inf)
        u, weights = first[0], np.empty((first.shape[1], v.size))
        for a in range(u.size):
            level = math.log(first[1, a])
            for b in range(v.size):
                weights[a, b] = level - ((u[a] - rho * v[b]) / spread) ** 2 / 2
        # The weights of u given v sum to 1, so that a coarse grid cannot make false peaks where nodes meet.
        normalise(weights)
    for b in range(v.size if two else 0):
        density = math.exp(-(v[b] ** 2) / 2) * second[1, b] / math.sqrt(2 * math.pi)
        for a in range(u.size):
            weights[a, b] *= density
    return u, v, weights, across > 0


@compiled
def over_first(weights: Floats, crossed: bool, table: Floats) -> Floats:
    """weights.T @ table."""
    if not crossed:
        return weights.T @ table
    result = np.zeros((weights.shape[1], table.shape[1]))
    for a in range(weights.shape[0]):
        b = a % weights.shape[1]
        weight, row, source = weights[a, b], result[b], table[a]
        for g in range(row.size):
            row[g] += weight * source[g]
    return result


@compiled
def over_second(weights: Floats, crossed: bool, table: Floats) -> Floats:
    """weights @ table."""
    if not crossed:
        return weights @ table
    result = np.empty((weights.shape[0], table.shape[1]))
    for a in range(weights.shape[0]):
        b = a % weights.shape[1]
        weight, row, source = weights[a, b], result[a], table[b]
        for g in range(row.size):
            row[g] = weight * source[g]
    return result


@compiled
def through_weights(z: float, u: Floats, v: Floats, weights: Floats, by_weight: Floats) -> float:
    """The derivative by z = atanh(rho) on two axes, where the weights move and the nodes stay."""
    rho, precision = math.tanh(z), math.cosh(z) ** 2
    result = 0.0
    for b in range(v.size):
        mass = mean = people = 0.0
        for a in range(u.size):
            gap = u[a] - rho * v[b]
            score = weights[a, b] * (gap * v[b] - rho * precision * gap**2)
            mass += weights[a, b]
            mean += score
            people += by_weight[a, b] * weights[a, b]
            result += by_weight[a, b] * score
        result -= people * mean / mass if mass > 0 else 0.0
    return result


@compiled
def through_nodes(z: float, u: Floats, v: Floats, by_node: Floats) -> float:
    """The same across the ridge, where the nodes u move and the weights stay."""
    rho, result = math.tanh(z), 0.0
    for a in range(u.size):
        result += by_node[a] * (v[a % v.size] - rho * u[a])
    return result
