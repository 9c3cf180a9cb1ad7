"""The argument `categories=`, and how it meets a file's own value labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from raschreport.errors import DataError
from raschreport.read.header import cell_text
from raschreport.responses.cells import Key, as_list, key_of
from raschreport.responses.phrases import quoted


@dataclass(frozen=True)
class Categories:
    # The label of each cell, lowest first. The cells are labels or codes.
    order: dict[Key, str]
    # Other ways to write a cell of `order`.
    spellings: dict[Key, Key]

    @classmethod
    def given(cls, categories: Any) -> "Categories":
        """From a list of labels or codes, or a mapping of codes to labels. Any label may be a list."""
        if isinstance(categories, set | frozenset):
            raise DataError("categories= must be a list, lowest first: a set has no order.")
        by_code = isinstance(categories, Mapping)
        lists = [as_list(entry) for entry in (categories.values() if by_code else as_list(categories))]
        if not all(lists):
            raise DataError("categories= has an empty entry.")
        cells = [key_of(code) for code in categories] if by_code else [key_of(own[0]) for own in lists]
        entries = list(zip(cells, lists, strict=True))
        if by_code and all(isinstance(cell, float) for cell in cells):
            entries.sort(key=lambda entry: entry[0])
        pairs = {(key_of(label), cell) for cell, labels in entries for label in labels[by_code:]}
        distinct = len(set(cells)) == len(cells) and len(dict(pairs)) == len(pairs)
        if categories is not None and (len(cells) < 2 or not distinct):
            raise DataError(
                "categories= must list two or more different labels, lowest first, but it has "
                f"{quoted((label for labels in lists for label in labels), 12) or 'none'}."
            )
        order = {cell: cell_text(labels[0]) for cell, labels in entries}
        spelled = [(key_of(label), cell) for cell, labels in entries for label in labels]
        # In a mapping, a label may be another category's code, or stand for two.
        return cls(
            order,
            {
                key: cell
                for key, cell in spelled
                if key not in order and all(other == cell for same, other in spelled if same == key)
            },
        )

    def matched(self, labels: dict[Key, str]) -> dict[Key, Key]:
        """The category of each code of a file, by its label; empty if no label is one of these.

        Where the labels found run evenly with the codes, they also place the codes that have no label, and
        any worded otherwise that lies between two of them.
        """
        known = self.spellings | {cell: cell for cell, label in self.order.items() if key_of(label) == cell}
        found = {code: known[key] for code, label in labels.items() if (key := key_of(label)) in known}
        cells = list(self.order)
        places = {code: cells.index(cell) for code, cell in found.items() if isinstance(code, float)}
        for step in (1, -1) if len(places) > 1 else ():
            if len(starts := {code - step * place for code, place in places.items()}) == 1:
                start = starts.pop()
                for place, cell in enumerate(cells):
                    code = start + step * place
                    if code not in labels or min(places) < code < max(places) or isinstance(cell, float):
                        found.setdefault(code, cell)
        return found
