"""Nodes and weights over one trait or two, in standard units: (trait - mean) / SD.

The first trait is u and the second, if any, v. Usually both have an `Axis` of their own. As they come to
coincide, their density is a ridge too narrow for that, so u is then rho * v + spread * e, for a few
Gauss-Hermite nodes e that cross the ridge. Node m * len(v) + b of u then pairs with node b of v alone.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from raschreport.kernels import Floats, compiled, inner, normalise

MOST_ACROSS = 24
# The ridge is crossed once the SD of u given v is under this many steps of v, where that becomes cheaper.
_NARROW = 0.8
# Row n holds the n nodes, or weights, of a Gauss-Hermite rule.
_HERMITE_NODES, _HERMITE_WEIGHTS = np.stack(
    [np.pad(hermegauss(max(n, 1)), ((0, 0), (0, MOST_ACROSS - max(n, 1)))) for n in range(MOST_ACROSS + 1)],
    axis=1,
)
# Stands for the log of zero, so that products with it stay numbers.
IMPOSSIBLE = -1e4


class Axis(NamedTuple):
    """Nodes that cover [low, high]: centre + bend * sinh(t / bend) for evenly spaced t.

    They are `step` apart at the centre, where the items are and posteriors are narrow, and further apart
    in the tails, where posteriors are as wide as the population. When two traits nearly coincide, the first
    axis closes its step to `ridge` times that trait's SD given the other, so only the draws with such a
    correlation pay for it. `across` adds to the nodes that cross a ridge which is narrower still.
    """

    low: float = -5.0
    high: float = 5.0
    step: float = 0.6
    centre: float = 0.0
    bend: float = 1.5
    ridge: float = 0.45
    across: int = 0

    def nodes(self) -> Floats:
        """The nodes when there is no ridge."""
        return trapezoid(self, math.inf)[0]


type Grid = tuple[Axis, ...]


class Rule(NamedTuple):
    u: Floats
    v: Floats
    # u x v, summing to 1. With one trait, v is a single node at 0.
    weights: Floats
    crossed: bool


@compiled
def trapezoid(axis: Axis, spread: float) -> tuple[Floats, Floats]:
    """An axis's nodes and the width that each stands for, given the trait's conditional SD."""
    step = min(axis.step, axis.ridge * spread)
    first = math.floor(axis.bend * math.asinh((axis.low - axis.centre) / axis.bend) / step)
    size = math.ceil(axis.bend * math.asinh((axis.high - axis.centre) / axis.bend) / step) - first + 1
    nodes, widths = np.empty(size), np.empty(size)
    for q in range(size):
        growth = math.exp((first + q) * step / axis.bend)
        nodes[q] = axis.centre + axis.bend * (growth - 1 / growth) / 2
        widths[q] = step * (growth + 1 / growth) / 2
    return nodes, widths


@compiled
def one_trait(axis: Axis, log_density: Floats) -> Rule:
    """`log_density` is the population's at the nodes, up to a constant; if empty, the standard normal's."""
    u, widths = trapezoid(axis, math.inf)
    weights = np.empty((u.size, 1))
    for a in range(u.size):
        weights[a, 0] = math.log(widths[a]) + (log_density[a] if log_density.size else -(u[a] ** 2) / 2)
    normalise(weights)
    return Rule(u, np.zeros(1), weights, False)


@compiled
def two_traits(first: Axis, second: Axis, fisher_z: float) -> Rule:
    """The standard bivariate normal with correlation tanh(fisher_z)."""
    rho, spread = math.tanh(fisher_z), 1 / math.cosh(fisher_z)
    v, v_widths = trapezoid(second, math.inf)
    steps = spread / second.step
    crossed = not steps >= _NARROW
    u: Floats
    if crossed:
        # The error of n nodes across the ridge falls as (steps / 4)^2n.
        needed = math.ceil(9.5 / math.log(4 / steps)) if steps > 0.01 else 2
        across = min(needed + first.across, MOST_ACROSS)
        u, weights = np.empty(across * v.size), np.zeros((across * v.size, v.size))
        for m in range(across):
            for b in range(v.size):
                u[m * v.size + b] = rho * v[b] + spread * _HERMITE_NODES[across, m]
                weights[m * v.size + b, b] = _HERMITE_WEIGHTS[across, m] / math.sqrt(2 * math.pi)
    else:
        u, u_widths = trapezoid(first, spread)
        weights = np.empty((u.size, v.size))
        for a in range(u.size):
            level = math.log(u_widths[a])
            for b in range(v.size):
                weights[a, b] = level - (u[a] - rho * v[b]) ** 2 * (0.5 / spread**2)
        # The weights of u given v sum to 1, so that a coarse grid cannot make false peaks where nodes meet.
        normalise(weights)
    for b in range(v.size):
        density = math.exp(-(v[b] ** 2) / 2) * v_widths[b] / math.sqrt(2 * math.pi)
        for a in range(u.size):
            weights[a, b] *= density
    return Rule(u, v, weights, crossed)


@inner
def over_first(rule: Rule, table: Floats) -> Floats:
    """weights.T @ table: v x columns."""
    if not rule.crossed:
        return rule.weights.T @ table
    result = np.zeros((rule.v.size, table.shape[1]))
    for a in range(rule.u.size):
        b = a % rule.v.size
        weight, row, source = rule.weights[a, b], result[b], table[a]
        for g in range(row.size):
            row[g] += weight * source[g]
    return result


@inner
def over_second(rule: Rule, table: Floats) -> Floats:
    """weights @ table: u x columns."""
    if not rule.crossed:
        return rule.weights @ table
    result = np.empty((rule.u.size, table.shape[1]))
    for a in range(rule.u.size):
        b = a % rule.v.size
        weight, row, source = rule.weights[a, b], result[a], table[b]
        for g in range(row.size):
            row[g] = weight * source[g]
    return result


@inner
def by_fisher_z(rule: Rule, fisher_z: float, by_weight: Floats, by_u: Floats) -> float:
    """The derivative by `fisher_z`, from those by the weights (u x v) and by the nodes u.

    On two axes the weights move and the nodes stay; across the ridge it is the other way round.
    """
    u, v, weights = rule.u, rule.v, rule.weights
    rho, precision, result = math.tanh(fisher_z), math.cosh(fisher_z) ** 2, 0.0
    if rule.crossed:
        for a in range(u.size):
            result += by_u[a] * (v[a % v.size] - rho * u[a])
        return result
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
