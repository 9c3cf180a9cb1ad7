"""Compiled building blocks shared by the fitted models and by `traits`.

Nothing here depends on the data's shape, so numba compiles each function once per installation.
"""

import hashlib
import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

# Every fast-math licence except those that assume away infinities and NaN.
_FAST = {"nsz", "arcp", "contract", "reassoc"}
_OPTIONS = {"nogil": True, "fastmath": _FAST, "error_model": "numpy", "no_cfunc_wrapper": True}

# Weights below exp(-200) of the largest count as zero: a product of three is then never subnormal.
_NEGLIGIBLE = -200.0
_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(12))
# Added to a whole number n, this leaves n's exponent field in the low bits of the sum.
_TO_EXPONENT = 2.0**52 + 1023


@cache
def cache_folder() -> Path | None:
    """A writable folder named after every source file that has compiled code, or None if there is none.

    numba notices changes only to a function's own file, though its cache holds the functions that it calls.
    """
    package = Path(__file__).parent
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    kernels = filter(re.compile(rb"\n@(?:compiled|outer|inner)\s").search, sources)
    key = hashlib.sha256(b"".join(kernels)).hexdigest()[:16]
    own = getattr(numba.config, "CACHE_DIR", "")
    for home in (
        Path(own) if own else user_cache_path("raschreport", appauthor=False),
        package / "__pycache__",
    ):
        with suppress(OSError):
            (folder := home / f"kernels-{key}").mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def _kernel(**options: bool) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        config, folder = cast(Any, numba.config), cache_folder()
        before, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            return cast(Any, numba.njit)(function, cache=folder is not None, **_OPTIONS, **options)
        finally:
            config.CACHE_DIR = before

    return decorate


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile with numba, cache on disk and release the GIL. Python and other kernels may both call it.

    It is inlined into those kernels. They would otherwise call one copy of it in the run that compiles them
    and another when they come from the cache. The last digits would differ, and with them every later draw.
    """
    return _kernel(forceinline=True)(function)


def outer[F: Callable[..., Any]](function: F) -> F:
    """As `compiled` in half the time, for a kernel that only Python calls."""
    return _kernel()(function)


def inner[F: Callable[..., Any]](function: F) -> F:
    """As `compiled` in half the time, for a kernel that only other kernels call. Python must not."""
    return _kernel(forceinline=True, no_cpython_wrapper=True)(function)


@compiled
def exp(x: float) -> float:
    """exp of a non-positive value, to 1e-13.

    numba's own is not vectorised and would take most of the sampling time. This is 2^n, built from its
    bits, times the Taylor series of 2^f, in which the compiler finds SIMD code.
    """
    power = max(x, _NEGLIGIBLE) / math.log(2)
    n = np.floor(power + 0.5)
    f = power - n
    even, odd = _SERIES[10], _SERIES[11]
    for k in range(8, -1, -2):
        even, odd = even * (f * f) + _SERIES[k], odd * (f * f) + _SERIES[k + 1]
    scale = np.int64(np.float64(n + _TO_EXPONENT).view(np.int64) << 52).view(np.float64)
    return (even + odd * f) * scale if x > _NEGLIGIBLE else 0.0


@compiled
def below_peak(table: Floats) -> Floats:
    """Turn each column of log weights (nodes x cases) into weights of at most 1, in place.

    Returns each column's largest log weight. Cases run along the last axis so that loops vectorise.
    """
    nodes, cases = table.shape
    peak = np.full(cases, -np.inf)
    for q in range(nodes):
        for g in range(cases):
            peak[g] = max(peak[g], table[q, g])
    for q in range(nodes):
        for g in range(cases):
            table[q, g] = exp(table[q, g] - peak[g])
    return peak


@compiled
def normalise(table: Floats) -> Floats:
    """Turn each column of log weights into probabilities, in place, and return the log of its total."""
    nodes, cases = table.shape
    peak = below_peak(table)
    total = np.zeros(cases)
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


@outer
def _add_scores(first: Floats, second: Floats) -> Floats:
    """The log distribution (scores x nodes) of the sum of two independent scores."""
    nodes = first.shape[1]
    total = np.empty((len(first) + len(second) - 1, nodes))
    for score in range(len(total)):
        low, high = max(0, score - len(second) + 1), min(score + 1, len(first))
        terms = np.empty((high - low, nodes))
        for k in range(low, high):
            for q in range(nodes):
                terms[k - low, q] = first[k, q] + second[score - k, q]
        summed = normalise(terms)
        for q in range(nodes):
            total[score, q] = summed[q]
    return total


def sum_score_distribution(items: list[Floats]) -> Floats:
    """Log probabilities of the sum, from those of each item (all scores x nodes).

    Recursion over halves of the test takes far fewer logarithms than adding items one by one.
    """
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return _add_scores(sum_score_distribution(items[:half]), sum_score_distribution(items[half:]))
