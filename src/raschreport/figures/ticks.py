"""Axis ranges, and round tick values whose labels fit."""

import math

import numpy as np
from numpy.typing import ArrayLike

from raschreport.figures import labels

type Limits = tuple[float, float]
type Ticks = dict[float, str]
type Axis = tuple[Limits, Ticks]


def limits(*values: ArrayLike, pad: float = 0.05) -> Limits:
    """A range that holds every finite value."""
    pooled = np.concatenate([np.ravel(np.asarray(value, dtype=float)) for value in values])
    pooled = pooled[np.isfinite(pooled)]
    low, high = (float(pooled.min()), float(pooled.max())) if pooled.size else (0.0, 0.0)
    if high - low <= 1e-9 * max(abs(high), 1):
        half = max(abs(high) / 10, 0.5)
        return low - half, high + half
    return low - pad * (high - low), high + pad * (high - low)


def from_zero(*values: ArrayLike) -> Limits:
    return 0.0, limits(0, *values)[1]


def _multiples(span: Limits, step: float) -> Ticks:
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    form = f",.{decimals}f" if decimals < 5 and step < 1e7 else ".3g"
    first, last = math.ceil(span[0] / step - 1e-9), math.floor(span[1] / step + 1e-9)
    return {k * step: labels.number(k * step, form) for k in range(first, last + 1)}


def _steps(span: Limits, whole: bool) -> list[float]:
    power = math.floor(math.log10(span[1] - span[0]))
    steps = [base * 10.0**exponent for exponent in range(power - 1, power + 2) for base in (1, 2, 5)]
    return [step for step in steps if step >= 1 or not whole] or [1.0]


def up(span: Limits, length: float, *, whole: bool = False) -> Ticks:
    """Ticks for a vertical axis of `length` inches."""
    scale = length / (span[1] - span[0])
    found: Ticks = {}
    for step in _steps(span, whole):
        if step * scale >= 1.2 * labels.LINE:
            ticks = _multiples(span, step)
            if len(ticks) >= 2 or not found:
                found = ticks
            if step * scale >= min(0.3, length / 4.5):
                break
    return found


def across(span: Limits, length: float, *, whole: bool = False, overhang: float = 0.04) -> Ticks:
    """Ticks for a horizontal axis, whose labels pass its ends by at most `overhang` inches."""
    scale = length / (span[1] - span[0])
    found: Ticks = {}
    for step in _steps(span, whole):
        ticks = {
            value: text
            for value, text in _multiples(span, step).items()
            if labels.width(text) / 2 <= overhang + scale * min(value - span[0], span[1] - value)
        }
        clear = step * scale - labels.widest(ticks.values())
        if clear >= 0.05:
            if len(ticks) >= 2 or not found:
                found = ticks
            if clear >= min(0.25, length / 10):
                break
    return found
