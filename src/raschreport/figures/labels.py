"""Users' names and wording, wrapped or shortened to a width in inches while they stay distinct."""

import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate, takewhile

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, font_scalings
from matplotlib.textpath import text_to_path

type Wording = Mapping[str, str] | None

_SIZES = ("xtick.labelsize", "ytick.labelsize", "axes.labelsize", "axes.titlesize", "legend.fontsize")
_BREAKS = " +_/-"
_SHORTEST_STEM = 20


def em() -> float:
    """The size of the theme's largest type, in inches."""
    sizes = (rcParams[key] for key in _SIZES)  # type: ignore[index]
    return max(font_scalings[s] * rcParams["font.size"] if isinstance(s, str) else s for s in sizes) / 72


def line() -> float:
    """The least distance between lines of text."""
    return 1.1 * em()


@cache
def _advance(character: str, family: tuple[str, ...]) -> float:
    """A character's width in ems. The bars make spaces and side bearings count."""
    font = FontProperties(family=list(family), size=1)
    between, bare = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return between - bare


def _ends(text: str) -> list[float]:
    size, family = em(), tuple(rcParams["font.family"])
    return list(accumulate((size * _advance(character, family) for character in text), initial=0.0))


def width(*texts: str) -> float:
    """The width of the longest line of any of the texts."""
    return max((_ends(_plain(part))[-1] for text in texts for part in text.split("\n")), default=0.0)


def depth(*texts: str) -> int:
    """The most lines in any of the texts."""
    return max((text.count("\n") + 1 for text in texts if text), default=0)


def number(value: float, form: str = "g") -> str:
    """With a true minus sign, and none before a zero."""
    return format(float(value), f"z{form}").replace("-", "−")


def _plain(label: object) -> str:
    """One line. Control characters have no glyph, and are not allowed in SVG."""
    text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in str(label))
    return " ".join(text.split())


def _head(text: str, room: float) -> str:
    return text[: max(bisect_right(_ends(text), room + 1e-9) - 1, 0)]


def wrap(label: object, room: float, lines: int = 1) -> str:
    """At most `lines` lines, broken between words, with an ellipsis if some of the label is left out."""
    text = _plain(label)
    done: list[str] = []
    while len(done) < lines - 1 and (head := _head(text, room)) != text:
        end = max((head + " " * (text[len(head)] == " ")).rfind(mark) for mark in _BREAKS) + 1 or len(head)
        done.append(text[:end].rstrip())
        text = text[end:].lstrip()
    last = text if _head(text, room) == text else _head(text, room - width("…")).rstrip() + "…"
    return "\n".join([*done, last])


def _shared(texts: Sequence[str]) -> str:
    """The characters with which all the texts begin."""
    same = takewhile(lambda characters: len(set(characters)) == 1, zip(*texts, strict=False))
    return "".join(characters[0] for characters in same)


def _stem(texts: Sequence[str]) -> str:
    """The whole words with which all the texts begin."""
    shared = _shared(texts)
    return shared[: max(shared.rfind(mark) for mark in _BREAKS) + 1]


def shorten(labels: Iterable[object], room: float, lines: int = 1) -> list[str]:
    """Each label wrapped. Those that would come out alike lose their shared start, or else are numbered."""
    given = [str(label) for label in labels]
    short = {label: wrap(label, room, lines) for label in given}
    alike: dict[str, list[str]] = {}
    for label, text in short.items():
        alike.setdefault(text, []).append(label)
    for text, group in alike.items():
        if len(group) > 1 and text.endswith("…"):
            start = len(_stem(group)) or max(len(_shared(group)) - 2, 0)
            short |= {label: wrap(f"…{label[start:]}", room, lines) for label in group if start}
    # Labels that begin with their own position cannot be equal, so each round settles some for good.
    while len(counts := Counter(short.values())) < len(short):
        for position, label in enumerate(short, 1):
            if counts[short[label]] > 1:
                short[label] = wrap(f"#{position} {label}", max(room, width(f"#{position} …")), lines)
    return [short[label] for label in given]


def worded(names: Sequence[str], wording: Wording, items: Sequence[str] | None = None) -> list[str]:
    """Each name, then its item's wording, less a long opening that all wordings share."""
    given = {str(item): _plain(text) for item, text in (wording or {}).items() if text and text != item}
    texts = [given.get(str(item), "") for item in (names if items is None else items)]
    distinct = [text for text in set(texts) if text]
    if len(distinct) > 1 and len(stem := _stem(distinct)) >= _SHORTEST_STEM:
        texts = [text and f"…{text[len(stem) :]}" for text in texts]
    return [f"{name}: {text}" if text else name for name, text in zip(names, texts, strict=True)]


def thin(count: int, pitch: float, wanted: Iterable[int] = ()) -> list[int]:
    """Which of `count` places, `pitch` inches apart, have room for a line of text: `wanted` ones first."""
    apart = -int(-(line() - 1e-9) // pitch)
    chosen: set[int] = set()
    for place in (*wanted, *range(count)):
        if chosen.isdisjoint(range(place - apart + 1, place + apart)):
            chosen.add(place)
    return sorted(chosen)
