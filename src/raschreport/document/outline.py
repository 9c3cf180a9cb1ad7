"""Where each block of a document is printed, and the number it gets there."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from raschreport.document.blocks import (
    Block,
    Document,
    Equation,
    Figure,
    Numbered,
    Ref,
    Section,
    Table,
    reference_to,
    walk,
)


def _spare(block: Block) -> bool:
    return isinstance(block, Table | Figure) and block.spare


def _sent_away(block: Block) -> bool:
    return isinstance(block, Table | Figure) and (block.supplement or block.spare)


def _kept(blocks: Iterable[Block], leaves: Callable[[Block], bool]) -> list[Block]:
    return [
        replace(block, blocks=_kept(block.blocks, leaves)) if isinstance(block, Section) else block
        for block in blocks
        if not leaves(block)
    ]


class Outline:
    def __init__(self, document: Document) -> None:
        self.main = _kept(document.sections, _sent_away)
        self.supplement = _kept(document.supplement, _spare)
        sent = [*filter(_sent_away, walk(document.sections)), *filter(_spare, walk(document.supplement))]
        if sent:
            # Tables first, so that no figure interrupts a long one. Spares last, so that they renumber none.
            sent.sort(key=lambda block: (isinstance(block, Figure), _spare(block)))
            # Without a heading they would seem to belong to the supplement's last section.
            headed = any(isinstance(block, Section) for block in self.supplement)
            self.supplement += [Section("further_floats", _heading(sent), sent)] if headed else sent

        self._numbers: dict[Ref, str] = {}
        self._number_sections(self.main, "")
        self._number_sections(self.supplement, "S")
        counts: Counter[tuple[str, str]] = Counter()
        for series, blocks in (("", self.main), ("S", self.supplement)):
            for block in walk(blocks):
                if isinstance(block, Table | Figure | Equation):
                    prefix = "" if isinstance(block, Equation) else series
                    counter = (reference_to(block).kind, prefix)
                    counts[counter] += 1
                    self._assign(block, f"{prefix}{counts[counter]}")

    def number(self, ref: Ref) -> str:
        if ref not in self._numbers:
            raise KeyError(f"The document has no {ref.kind} {ref.key!r}.")
        return self._numbers[ref]

    def label(self, ref: Ref) -> str:
        return f"{ref.kind.capitalize()}\N{NO-BREAK SPACE}{self.number(ref)}"

    def known_label(self, ref: Ref) -> str | None:
        return self.label(ref) if ref in self else None

    def labelled(self, label: str) -> Ref | None:
        """What a reader means by "Table 6", "figure s2" or "Fig. 3"."""
        found = re.fullmatch(r"\s*([a-z]{2,})\.?\s+(s?[\d.]*\d)\.?\s*", label.lower())
        for ref, number in self._numbers.items():
            if found and ref.kind.startswith(found[1]) and number.lower() == found[2]:
                return ref
        return None

    def in_supplement(self, ref: Ref) -> bool:
        return self.number(ref).startswith("S")

    def __contains__(self, ref: Ref) -> bool:
        return ref in self._numbers

    def _number_sections(self, blocks: Sequence[Block], prefix: str) -> None:
        for position, section in enumerate((b for b in blocks if isinstance(b, Section)), start=1):
            self._assign(section, f"{prefix}{position}")
            self._number_sections(section.blocks, f"{prefix}{position}.")

    def _assign(self, block: Numbered, number: str) -> None:
        ref = reference_to(block)
        if ref in self._numbers:
            raise ValueError(f"The {ref.kind} key {ref.key!r} is used twice.")
        self._numbers[ref] = number


def _heading(floats: Sequence[Block]) -> str:
    kinds = {"tables": Table, "figures": Figure}
    return "Further " + " and ".join(
        n for n, kind in kinds.items() if any(isinstance(b, kind) for b in floats)
    )
