"""Sections that each subscale would have of its own, as one: what holds for all of them stands once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from raschreport.document.blocks import Block, Bullets, Figure, Md, Paragraph, Section, Table, Text, md
from raschreport.sections import wording as w


@dataclass(eq=False)
class _Unit:
    """A sentence or another block, and what each subscale has for it."""

    identity: Any
    # A sentence's paragraph, the same object for all that share one.
    paragraph: Paragraph | None
    own: dict[str, Any] = field(default_factory=dict)


def _sentences(text: Text) -> Iterator[Text]:
    """Undoes `w.say`."""
    if isinstance(text, Md) and text.template == " ".join(["{}"] * len(text.parts)):
        for part in text.parts:
            yield from _sentences(part)
    else:
        yield text


def _units(sections: Mapping[str, Section]) -> list[_Unit]:
    """In an order that agrees with each section's: a new unit goes after the one that preceded it there."""
    units: list[_Unit] = []
    for name, section in sections.items():
        at = 0
        for block in section.blocks:
            paragraph = block if isinstance(block, Paragraph) else None
            parts: list[Any] = list(_sentences(paragraph.text)) if paragraph else [block]
            identities = parts if paragraph else [(type(block), getattr(block, "key", None))]
            known = [unit for unit in units if unit.identity in identities]
            paragraph = known[0].paragraph if known else paragraph
            at = max(
                at, next((j for j, unit in enumerate(units) if paragraph and unit.paragraph is paragraph), 0)
            )
            for part, identity in zip(parts, identities, strict=True):
                if not (unit := next((own for own in known if own.identity == identity), None)):
                    while at < len(units) and units[at].paragraph is paragraph and units[at] not in known:
                        at += 1
                    units.insert(at, unit := _Unit(identity, paragraph))
                unit.own[name], at = part, units.index(unit) + 1
    return units


def _under(names: Sequence[str], text: Text) -> Text:
    return md("*{}:* {}", w.capital(w.some(names, len(names))), text)


def _stacked(tables: Mapping[str, Table]) -> Table:
    """With a first column for the subscale, and blank cells in the columns that only others have."""
    first = max(tables.values(), key=lambda own: len(own.header))
    rows: list[list[Text]] = [
        [name, *(dict(zip(own.header, row, strict=True)).get(column, "") for column in first.header)]
        for name, own in tables.items()
        for row in own.rows
    ]
    note = w.say(*dict.fromkeys(part for own in tables.values() for part in _sentences(own.note)))
    return replace(first, header=["Subscale", *first.header], rows=rows, align="l" + first.align, note=note)


def _bullets(lists: Mapping[str, Sequence[Text]], everyone: int) -> Bullets:
    owners: dict[Text, list[str]] = {}
    for name, items in lists.items():
        for item in items:
            owners.setdefault(item, []).append(name)
    return Bullets(
        [item if len(names) == everyone else _under(names, item) for item, names in owners.items()]
    )


def merged(sections: Mapping[str, Section], everyone: int = 0) -> Section:
    """What holds for only some subscales has a paragraph under their names. Tables of one key are stacked.

    `everyone` counts the subscales, if some have no such section.
    """
    blocks: list[Block] = []
    everyone = everyone or len(sections)
    for _, run in groupby(_units(sections), lambda own: (id(own.paragraph or own), list(own.own))):
        unit, *rest = run
        first = next(iter(unit.own.values()))
        if unit.paragraph:
            text = w.say(*(own.identity for own in (unit, *rest)))
            text = text if len(unit.own) == everyone else _under(list(unit.own), text)
            blocks.append(replace(unit.paragraph, text=text))
        elif isinstance(first, Section):
            blocks.append(merged(unit.own, everyone))
        elif isinstance(first, Table):
            blocks.append(_stacked(unit.own))
        elif isinstance(first, Bullets):
            blocks.append(_bullets({name: own.items for name, own in unit.own.items()}, everyone))
        elif isinstance(first, Figure):
            blocks.append(replace(first, title=md("{}, {}", first.title, next(iter(unit.own))), spare=True))
        else:
            blocks.append(first)
    return replace(next(iter(sections.values())), blocks=blocks)
