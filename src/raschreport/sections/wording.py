"""Sentences and their parts, with grammar that holds for zero, one and many."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from raschreport.document.blocks import Md, Paragraph, Ref, Section, Text, changed, md, walk
from raschreport.responses.phrases import agree

SCALE_NAMES = {"pcm": "partial credit", "presence": "presence", "severity": "severity"}
P_ADJ = Md("*p*~adj~")
_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True)
class Reading(Paragraph):
    """A paragraph that interprets the results. It is withheld if sampling did not converge."""


def say(*sentences: Text | None) -> Text:
    """The sentences that apply, with spaces between them."""
    parts = tuple(sentence for sentence in sentences if sentence and sentence != Md(""))
    return Md(" ".join(["{}"] * len(parts)), parts)


def paragraph(*sentences: Text | None) -> Paragraph:
    return Paragraph(say(*sentences))


def finding(*sentences: Text | None) -> Reading:
    return Reading(say(*sentences))


def withheld(section: Section) -> Section:
    """With a notice in place of its interpretation."""
    if not any(isinstance(block, Reading) for block in walk(section.blocks)):
        return section
    notice = Paragraph("Sampling did not converge, so these results are not interpreted.")
    bare = changed(section, lambda block: None if isinstance(block, Reading) else block)
    return replace(bare, blocks=[notice, *bare.blocks])


def only(condition: Any, text: Text) -> Text | None:
    return text if condition else None


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def table(key: str) -> Ref:
    return Ref("table", key)


def figure(key: str) -> Ref:
    return Ref("figure", key)


def section(key: str) -> Ref:
    return Ref("section", key)


def pointers(*refs: Ref | None) -> Text:
    """What goes between parentheses: `Table 2, Figure 3`. Each part goes if its target is not printed."""
    given = tuple(filter(None, refs))
    return Md(", ".join(["{}"] * len(given)), given)


def spelled(count: int) -> str:
    """A count that stands alone: none, nine, 10."""
    return "none" if not count else _WORDS[count] if count < len(_WORDS) else f"{count:,}"


def count(number: int, one: str, many: str = "") -> str:
    """No item, one item, nine items, 10 items."""
    return f"{spelled(number) if number else 'no'} {one if number < 2 else many or one + 's'}"


def people(number: int) -> str:
    return count(number, "person", "people") if number else "nobody"


def out_of(part: int, total: int, one: str, many: str = "") -> str:
    """None of the nine items, two of the nine items, all nine items."""
    if total == 1:
        return f"the only {one}" if part else f"no {one}"
    if total == 2 and part != 1:
        return f"both {many or one + 's'}" if part else f"neither {one}"
    everything = count(total, one, many)
    return f"all {everything}" if part == total else f"{spelled(part)} of the {everything}"


def be(number: int) -> str:
    """The verb after `count` or `out_of`."""
    return agree(max(number, 1), "is", "are")


def some(phrases: Iterable[str], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, or `a, b and seven others`. No phrase is shortened, so that items stay distinct."""
    words = list(phrases)
    if len(words) > most + 1:
        words[most:] = [count(len(words) - most, "other")]
    return f" {last} ".join([", ".join(words[:-1]), words[-1]] if len(words) > 2 else words)


def series(parts: Sequence[Text]) -> Text:
    """`some`, for parts that may hold markup or references."""
    return md(some(["{}"] * len(parts), len(parts)), *parts)


def clauses(parts: Sequence[str]) -> str:
    """`a, and b`, or `a; b; and c`, for parts that may hold lists of their own."""
    mark = "; " if len(parts) > 2 else ", "
    return mark.join([*parts[:-1], f"and {parts[-1]}"] if len(parts) > 1 else parts)


def item(name: str) -> str:
    """An item's name in running text. A bare number would read as a result, and words as the sentence's."""
    if not any(map(str.isalpha, name)):
        return f"item {name}"
    return name if len(name.split()) == 1 and any(map(str.isdigit, name)) else f"“{name.strip()}”"


def items(names: Iterable[str], most: int = 6, last: str = "and") -> str:
    return some(map(item, names), most, last)


def pair(first: str, second: str) -> str:
    return f"{item(first)}–{item(second)}"


def group(name: str) -> str:
    return f"“{name}”"


def opening(text: str) -> str:
    """With a capital, unless it starts with what may be an item's name."""
    first = text.split(" ", 1)[0]
    return capital(text) if first.replace("-", "").isalpha() else text


def unstressed(text: Text) -> Text:
    """Without its bold type."""
    return (
        Md(text.template.replace("**", ""), tuple(map(unstressed, text.parts)))
        if isinstance(text, Md)
        else text
    )
