"""Numbers as a journal prints them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

NOT_AVAILABLE = "–"

type Style = Callable[[float], str]


def number(value: float, digits: int = 2) -> str:
    if not math.isfinite(value):
        return NOT_AVAILABLE
    return f"{value:z,.{digits}f}".replace("-", "−")


def whole(value: float) -> str:
    return number(value, 0)


def bounded(value: float, digits: int = 2) -> str:
    """A quantity that cannot exceed 1, and so is written with no leading zero."""
    text = number(value, digits)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def interval(lower: float, upper: float, style: Style = number) -> str:
    return f"[{style(lower)}, {style(upper)}]" if math.isfinite(lower + upper) else NOT_AVAILABLE


def estimate(row: Any, style: Style = number) -> str:
    """A row's `estimate` followed by its interval."""
    if not math.isfinite(row.estimate):
        return NOT_AVAILABLE
    return f"{style(row.estimate)} {interval(row.lower, row.upper, style)}"


def probability(value: float) -> str:
    """A share of draws, which is never printed as certain."""
    return "< .01" if value < 0.005 else "> .99" if value >= 0.995 else bounded(value)


def p_value(value: float, flag: bool = False) -> str:
    """With an asterisk if `flag`."""
    # Rounding must not carry a flagged value up to the cut-off.
    rounded = bounded(min(value, 0.049) if value < 0.05 else value, 3)
    return starred("< .001" if value < 0.001 else "> .999" if value >= 0.9995 else rounded, flag)


def equals(text: str) -> str:
    return text if text[0] in "<>" else f"= {text}"


def starred(text: str, flag: bool) -> str:
    return f"{text}*" if flag else text


def percent(share: float, digits: int = 0) -> str:
    """Never 0% or 100% unless exactly so."""
    unit = 10.0**-digits
    if 0 < 100 * share < unit:
        return f"< {number(unit, digits)}%"
    if 100 - unit < 100 * share < 100:
        return f"> {number(100 - unit, digits)}%"
    return f"{number(100 * share, digits)}%"


def apart(value: float, limits: Sequence[float], style: Callable[[float, int], str]) -> int:
    """The decimals that show a flagged value to differ from the limit that it passed."""
    return next((d for d in (2, 3) if all(style(value, d) != style(limit, d) for limit in limits)), 4)
