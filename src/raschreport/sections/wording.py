"""Numbers and sentences as a journal prints them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from raschreport.document.blocks import Md, Paragraph, Ref, Text, md

NOT_AVAILABLE = "–"
SCALE_NAMES = {"pcm": "partial credit", "presence": "presence", "severity": "severity"}
P_ADJ = Md("*p*~adj~")


@dataclass(frozen=True)
class Finding(Paragraph):
    """A paragraph that interprets the results. It is withheld if sampling did not converge."""


@dataclass(frozen=True)
class Verdict:
    """A line of the summary."""

    requirement: str
    verdict: str
    evidence: str


def say(*sentences: Text | None) -> Text:
    """The sentences that apply, with spaces between them."""
    parts = tuple(sentence for sentence in sentences if sentence)
    return Md(" ".join(["{}"] * len(parts)), parts)


def paragraph(*sentences: Text | None) -> Paragraph:
    return Paragraph(say(*sentences))


def finding(*sentences: Text | None) -> Finding:
    return Finding(say(*sentences))


def only(condition: Any, text: Text) -> Text | None:
    return text if condition else None


def table(key: str) -> Ref:
    return Ref("table", key)


def figure(key: str) -> Ref:
    return Ref("figure", key)


def section(key: str) -> Ref:
    return Ref("section", key)


def series(parts: Sequence[Text]) -> Text:
    """`a, b and c`, for parts that may be references."""
    return md(" and ".join(filter(None, [", ".join(["{}"] * (len(parts) - 1)), "{}"])), *parts)


def some(phrases: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 others`."""
    words = list(phrases)
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, digits: int = 2) -> str:
    if not math.isfinite(value):
        return NOT_AVAILABLE
    return f"{value:z,.{digits}f}".replace("-", "−")


def bounded(value: float, digits: int = 2) -> str:
    """A quantity that cannot exceed 1, and so is written with no leading zero."""
    text = number(value, digits)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def interval(lower: float, upper: float, style: Any = number) -> str:
    return f"[{style(lower)}, {style(upper)}]" if math.isfinite(lower + upper) else NOT_AVAILABLE


def estimate(row: Any, style: Any = number) -> str:
    """A row's `estimate` followed by its interval."""
    if not math.isfinite(row.estimate):
        return NOT_AVAILABLE
    return f"{style(row.estimate)} {interval(row.lower, row.upper, style)}"


def whole(value: float) -> str:
    return number(value, 0)


def probability(value: float) -> str:
    """A share of draws, which is never printed as certain."""
    return "< .01" if value < 0.005 else "> .99" if value >= 0.995 else bounded(value)


def p_value(value: float) -> str:
    if value < 0.001:
        return "< .001"
    # Rounding must not carry a flagged value up to the cut-off.
    return "> .999" if value >= 0.9995 else bounded(min(value, 0.049) if value < 0.05 else value, 3)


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
