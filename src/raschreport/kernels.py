"""Compiled building blocks shared by the fitted models and by `traits`.

Nothing here depends on the data's shape, so numba compiles each function once per installation.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

# Every fast-math licence except those that assume away infinities and NaN.
_FAST = {"nsz", "arcp", "contract", "reassoc"}

# Weights below exp(-200) of the largest count as zero: a product of three is then never subnormal.
_NEGLIGIBLE = -200.0
_SERIES = tuple(1 / math.factorial(k) for k in range(15))


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile with numba, cache on disk and release the GIL."""
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")(function))


@compiled
def exp_in_place(values: Floats) -> None:
    """exp of a vector of non-positive values, to 1e-11.

    numba's own exp is not vectorised and would take most of the sampling time. This is the Taylor
    series of exp(x / 256) followed by eight squarings, which the compiler turns into SIMD code.
    """
    for j in range(values.size):
        x = max(values[j], _NEGLIGIBLE) / 256
        y = _SERIES[14]
        for k in range(13, -1, -1):
            y = y * x + _SERIES[k]
        for _ in range(8):
            y *= y
        values[j] = y if values[j] > _NEGLIGIBLE else 0.0


@compiled
def normalise(table: Floats) -> Floats:
    """Turn each column of log weights (nodes x cases) into probabilities, in place.

    Returns the log of each column's total. Cases run along the last axis so that loops vectorise.
    """
    nodes, cases = table.shape
    peak = np.full(cases, -np.inf)
    total = np.zeros(cases)
    for q in range(nodes):
        for g in range(cases):
            peak[g] = max(peak[g], table[q, g])
    for q in range(nodes):
        for g in range(cases):
            table[q, g] -= peak[g]
    exp_in_place(table.reshape(-1))
    for q in range(nodes):
        for g in range(cases):
            total[g] += table[q, g]
    for g in range(cases):
        peak[g] += math.log(total[g])
        total[g] = 1 / total[g]
    for q in range(nodes):
        for g in range(cases):
            table[q, g] *= total[g]
    return peak


def moments(weights: Floats, nodes: Floats) -> tuple[Floats, Floats]:
    """Mean and variance of each column of grid probabilities (nodes x cases)."""
    mean = nodes @ weights
    return mean, np.maximum(nodes**2 @ weights - mean**2, 0)


@compiled
def partial_credit(traits: Floats, thresholds: Floats, top: Ints) -> tuple[Floats, Floats]:
    """The partial credit response function.

    `traits` is items x nodes (a row per item, so that each can have its own slope), `thresholds` holds
    the items' thresholds end to end and `top` each item's highest score. Returns the probabilities
    (categories x items x nodes, zero above an item's top) and the log normalisers (items x nodes), with
    log P(k) = k * trait - (sum of the first k thresholds) - log normaliser.
    """
    items, nodes = traits.shape
    categories = 1
    for i in range(items):
        categories = max(categories, top[i] + 1)
    table = np.full((categories, items, nodes), -np.inf)
    position = 0
    for i in range(items):
        passed = 0.0
        for k in range(top[i] + 1):
            if k > 0:
                passed += thresholds[position]
                position += 1
            for q in range(nodes):
                table[k, i, q] = k * traits[i, q] - passed
    log_normaliser = normalise(table.reshape(categories, items * nodes))
    return table, log_normaliser.reshape(items, nodes)
