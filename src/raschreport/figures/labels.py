"""Measure text, and shorten labels to a width while keeping them apart."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache

import matplotlib
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from raschreport.figures.theme import FONT_SIZE

# The least distance between lines of text, in inches.
LINE = 0.116


@cache
def _advance(character: str, family: tuple[str, ...]) -> float:
    """Inches per point of type. The bars make spaces and side bearings count."""
    font = FontProperties(family=list(family), size=1)
    between, bare = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return (between - bare) / 72


def width(text: str, size: float = FONT_SIZE) -> float:
    """The width in inches, without kerning."""
    family = tuple(matplotlib.rcParams["font.family"])
    return size * sum(_advance(character, family) for character in text)


def widest(texts: Iterable[str], size: float = FONT_SIZE) -> float:
    return max((width(text, size) for text in texts), default=0.0)


def number(value: float, form: str = "g") -> str:
    """With a true minus sign, and none before a zero."""
    return format(float(value), f"z{form}").replace("-", "−")


def _one_line(label: object) -> str:
    """Control characters have no glyph, and are not allowed in SVG."""
    unprintable = ("Cc", "Cs", "Cn")
    text = "".join(" " if unicodedata.category(c) in unprintable else c for c in str(label))
    return " ".join(text.split())


def _cut(text: str, room: float, size: float) -> str:
    used, ellipsis, kept = 0.0, width("…", size), 0
    for count, character in enumerate(text, 1):
        used += width(character, size)
        if used > room + 1e-9:
            return text[:kept].rstrip() + "…"
        if used + ellipsis <= room:
            kept = count
    return text


def _shared_start(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _show_difference(text: str, rivals: list[str], room: float, size: float) -> str:
    """The start of the text, then the part where it leaves the rival that is most like it."""
    differs = max((_shared_start(text, rival) for rival in rivals if rival != text), default=0)
    start = differs
    while start and text[start - 1].isalnum() and width(text[start - 1 : differs + 1], size) < room / 3:
        start -= 1
    if not start:
        return _cut(text, room, size)
    tail = _cut(text[start:], room * 0.6, size)
    return _cut(text[:start] + "…", room - width(tail, size), size) + tail


def shorten(labels: Iterable[object], room: float, size: float = FONT_SIZE) -> list[str]:
    """Each label on one line of at most `room` inches. Labels that differ still differ."""
    given = [str(label) for label in labels]
    whole = {label: _one_line(label) for label in given}
    short = {label: _cut(text, room, size) for label, text in whole.items()}
    alike: dict[str, list[str]] = {}
    for label, text in short.items():
        alike.setdefault(text, []).append(label)
    for text, group in alike.items():
        if len(group) > 1:
            group.sort(key=whole.__getitem__)
            for place, label in enumerate(group):
                if whole[label] != text:
                    rivals = [whole[other] for other in group[max(place - 1, 0) : place + 2]]
                    short[label] = _show_difference(whole[label], rivals, room, size)
    counts = Counter(short.values())
    # Labels that end in their own position cannot be equal, so each round settles some for good.
    while len(counts) < len(short):
        for position, label in enumerate(short, 1):
            if counts[short[label]] > 1:
                suffix = f" #{position}"
                short[label] = _cut(whole[label], room - width(suffix, size), size) + suffix
        counts = Counter(short.values())
    return [short[label] for label in given]


def thin(count: int, pitch: float, wanted: Iterable[int] = ()) -> list[int]:
    """Which of `count` places, `pitch` inches apart, have room for a line of text: `wanted` ones first."""
    apart = -int(-(LINE - 1e-9) // pitch)
    free = [True] * count
    chosen = []
    for place in (*wanted, *range(count)):
        if free[place]:
            chosen.append(place)
            for near in range(max(place - apart + 1, 0), min(place + apart, count)):
                free[near] = False
    return sorted(chosen)
