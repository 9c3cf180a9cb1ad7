"""One item column: which cells are answers, and what is known of their order."""

import difflib
import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.read.header import cell_text
from raschreport.responses.categories import Categories
from raschreport.responses.cells import (
    BLANK,
    Cells,
    Key,
    as_list,
    cells_of,
    declared_ranges,
    is_declared_missing,
    key_of,
    labels_of,
)
from raschreport.responses.missing import MissingCodes
from raschreport.responses.names import Names
from raschreport.responses.phrases import agree, argument, quoted
from raschreport.responses.strays import means_no_answer


@dataclass(eq=False)
class Answers:
    table: Table
    column: Hashable
    cells: Cells
    # What stands for no answer, whether or not it occurs.
    missing: set[Key]
    missing_ranges: tuple[tuple[Key, Key], ...]
    counts: dict[Key, int]
    # What `categories=` holds for this item, which settles its scale.
    given: Any = None
    # Labels in order, for an item scored by their position. Empty for an item scored by its codes.
    order: dict[Key, str] = field(default_factory=dict)
    # Labels of numeric codes.
    labels: dict[int, str] = field(default_factory=dict)
    # Cells that stand for a key of `order` or a code: other spellings, and the codes of a file's labels.
    spellings: dict[Key, Key] = field(default_factory=dict)
    labelled_by_file: bool = False
    # Labels from `categories=` that have yet to be matched to numeric codes.
    unplaced: tuple[str, ...] = ()
    # An item whose labels this one has in the opposite order.
    mirrors: "Answers | None" = None

    @property
    def name(self) -> str:
        return str(self.column)

    @property
    def stated(self) -> bool:
        return self.given is not None

    @property
    def categories(self) -> set[Key]:
        """Those that someone chose."""
        return {self.spellings.get(key, key) for key in self.counts}

    @property
    def codes(self) -> dict[int, int]:
        return {int(key): n for key, n in self.counts.items() if isinstance(key, float) and key.is_integer()}

    @property
    def text(self) -> list[Key]:
        return [key for key in self.counts if isinstance(key, str)]

    def shown(self, key: Key) -> str:
        """The file's label for a cell, or else the cell."""
        return labels_of(self.table, self.column).get(key) or self.cells.shown[key]

    def described(self, key: Key) -> str:
        """A cell for a message: 6, 6 ("No opinion") or "Never"."""
        if isinstance(key, str):
            return quoted([self.shown(key)])
        label = self.shown(key)
        return cell_text(key) + (f" ({quoted([label])})" if key_of(label) != key else "")

    def typed(self, key: Key) -> Key:
        """A cell as it would be given in an argument."""
        return self.cells.shown[key] if isinstance(key, str) else key

    def row_of(self, key: Key) -> int:
        return self.table.row_number(self.cells.translate({key: 1}) == 1)

    def score_by_position(self, codes: list[int] | None = None) -> None:
        """Turn labelled codes, by default all from the first to the last, into consecutive categories."""
        if self.order:
            return
        codes = codes or list(range(min(self.labels), max(self.labels) + 1))
        labels = [self.labels.get(code, str(code)) for code in codes]
        keys = list(map(key_of, labels))
        by_label = [key if keys.count(key) == 1 else f"code {c}" for key, c in zip(keys, codes, strict=True)]
        self.order, self.labels = dict(zip(by_label, labels, strict=True)), {}
        of_code: dict[Key, Key] = dict(zip(map(float, codes), by_label, strict=True))
        self.spellings = {cell: of_code.get(key, key) for cell, key in self.spellings.items()} | of_code


def read_answers(table: Table, column: Hashable, missing: list[Any], categories: Any) -> Answers:
    cells = cells_of(table, column)
    labels = labels_of(table, column)
    given = Categories.given(categories)
    listed = {*given.order, *given.spellings}
    absent = {key_of(code) for code in missing}
    absent |= {
        code for code, label in labels.items() if isinstance(key_of(label), str) and key_of(label) in absent
    }
    absent |= BLANK - listed
    # Among numbers "None" is Python's empty cell. Among labels it is a response.
    words = {key for key in (*cells.counts, *map(key_of, cells.levels), *given.order) if isinstance(key, str)}
    named = listed | set(map(key_of, (*labels.values(), *(cells.levels if cells.ordered else ()))))
    if words - absent <= {"none"} and "none" not in named:
        absent.add("none")
    ranges = declared_ranges(table, column)

    def answers[T](mapping: Mapping[Key, T]) -> dict[Key, T]:
        return {k: v for k, v in mapping.items() if k not in absent and not is_declared_missing(k, ranges)}

    item = Answers(table, column, cells, absent, ranges, answers(cells.counts), categories)
    if given.order:
        order = answers(given.order)
        spellings = {key: cell for key, cell in answers(given.spellings).items() if cell in order}
        _use_given(item, Categories(order, spellings), answers(labels))
        return item
    levels = answers({key_of(level): level for level in cells.levels}) if cells.ordered else {}
    if levels and not _ascending_numbers(list(levels)):
        item.order = levels
        return item
    for key, label in answers(labels).items():
        if isinstance(key, float) and key.is_integer():
            item.labels[int(key)] = label
    item.labelled_by_file = bool(item.labels)
    return item


def _use_given(item: Answers, given: Categories, labels: dict[Key, str]) -> None:
    cells = list(given.order)
    numbers = [cell for cell in cells if isinstance(cell, float)]
    matched = given.matched(labels)
    item.spellings = dict(given.spellings)
    if any(code != cell for code, cell in matched.items()):
        item.labelled_by_file = True
        codes = sorted(matched, key=lambda code: cells.index(matched[code]))
        if (
            _consecutive(codes)
            and [matched[code] for code in codes] == cells
            and not numbers
            and not item.text
        ):
            item.labels = {int(code): given.order[matched[code]] for code in codes}
            of_cell = {cell: code for code, cell in matched.items()}
            item.spellings = {key: of_cell[cell] for key, cell in given.spellings.items()}
        else:
            item.order = given.order
            # A labelled code that matched nothing must not pass for the category with the same number.
            item.spellings |= {code: "" for code in labels if code in given.order} | matched
    elif _consecutive(cells) and not item.text:
        worded = {cell: text for cell, text in labels.items() if key_of(given.order.get(cell, "")) == cell}
        item.labels = {int(cell): worded.get(cell, label) for cell, label in given.order.items()}
    elif numbers or item.text:
        item.order = given.order
    elif worded := {
        code: text for code, text in labels.items() if code in item.counts and key_of(text) != code
    }:
        raise DataError(
            f'The file labels the codes of item "{item.name}" {quoted(worded.values(), 12)}, and categories= '
            "has none of these. List the file's own labels, lowest first, or leave out categories= to keep "
            "the order of the codes. To reword a label, give both spellings in an inner list, yours first."
        )
    else:
        item.unplaced, item.spellings = tuple(given.order.values()), {}


def _consecutive(keys: list[Key]) -> bool:
    return bool(keys) and isinstance(keys[0], float) and keys == [int(keys[0]) + i for i in range(len(keys))]


def _ascending_numbers(keys: list[Key]) -> bool:
    return all(isinstance(key, float) for key in keys) and keys == sorted(keys)


def stating(new: Mapping[Answers, Any], items: list[Answers], columns: Names) -> str:
    """The argument `categories=` that states these items' categories, and keeps what it said of others."""
    whole = {item.name: new.get(item, item.given) for item in items if item in new or item.stated}
    first, *others = whole.values()
    if len(whole) == len(items) and all(other == first for other in others):
        return argument("categories", first)
    return argument("categories", columns.gathered(whole))


def reject_non_answers(items: list[Answers], missing: MissingCodes) -> None:
    """Stop at "Don't know" among labels that the user did not list, and forget it where nobody chose it.

    The data can show only a code that many chose to be no answer. Its label shows it for the first person.
    """
    found: dict[Answers, dict[Key, str]] = {}
    for item in items:
        labelled = [*item.order.items(), *((float(code), text) for code, text in sorted(item.labels.items()))]
        for position, (key, label) in enumerate([] if item.stated else labelled):
            if not means_no_answer(key_of(label), could_be_lowest=position == 0):
                continue
            if key in item.counts:
                found.setdefault(item, {})[item.typed(key)] = label
            item.order.pop(key, None)
            item.labels = {code: text for code, text in item.labels.items() if code != key}
            item.missing.add(key)
    if found:
        labels = dict.fromkeys(label for own in found.values() for label in own.values())
        raise DataError(
            f'Item "{next(iter(found)).name}" has answers labelled {quoted(labels)}, which do not '
            "look like points on a scale. To treat them as no answer, use "
            f"{missing.adding({item.column: own for item, own in found.items()})}. "
            "To score them, list every category in order in categories=."
        )


def reject_unscorable(items: list[Answers], missing: MissingCodes) -> None:
    for item in items:
        if item.order:
            if unknown := [key for key in item.counts if item.spellings.get(key, key) not in item.order]:
                raise DataError(_outside_order(item, unknown, items, missing))
        elif item.text:
            raise DataError(_unordered_text(item, items, missing))
        elif fractions := [item.cells.shown[key] for key in item.counts if key not in item.codes]:
            raise DataError(
                f'Item "{item.name}" has {quoted(fractions, 3)}, but responses must be whole numbers. '
                "Correct the data, name the value in missing=, or leave the column out of items=."
            )


def _is_free_text(item: Answers, keys: list[Key]) -> bool:
    """Whether nearly everyone wrote something of their own, which no message may repeat."""
    return len(keys) > 7 and sum(item.counts[key] == 1 for key in keys) > len(keys) / 2


def _free_text(item: Answers) -> str:
    return f'Item "{item.name}" holds free text or identifiers, not categories. Leave it out of items=.'


def _everywhere(keys: list[Key], items: list[Answers]) -> dict[Hashable, list[Key]]:
    """These cells, in each item that has them and cannot score them."""
    found = {
        item.column: [
            item.typed(key)
            for key in keys[:12]
            if key in item.counts
            and (item.spellings.get(key, key) not in item.order if item.order else isinstance(key, str))
        ]
        for item in items
    }
    return {column: cells for column, cells in found.items() if cells}


def _is_misspelling(word: str, label: str) -> bool:
    """Close as they are, "Unlikely" is no slip for "Likely", nor "2 days" for "3 days"."""
    alike = abs(len(word) - len(label)) < 2 and re.findall(r"\d", word) == re.findall(r"\d", label)
    return alike and difflib.SequenceMatcher(None, word.casefold(), label.casefold()).ratio() >= 0.8


def _outside_order(item: Answers, unknown: list[Key], items: list[Answers], missing: MissingCodes) -> str:
    if _is_free_text(item, unknown):
        return _free_text(item)
    words = [item.shown(key) for key in unknown]
    known = quoted(item.order.values(), 12)
    fault = f'Item "{item.name}" has {quoted(words)}, not among its categories ({known}).'
    answers = [word for word in words if isinstance(key_of(word), str) and not means_no_answer(key_of(word))]
    unused = [label for key, label in item.order.items() if key not in item.categories]
    guesses = {
        word: [label for label in item.order.values() if _is_misspelling(word, label)]
        or (unused if len(unused) == len(answers) == 1 else [])
        for word in answers
    }
    if answers and all(guesses.values()) and item.stated and not isinstance(item.given, Mapping):
        spelled = [
            [*as_list(entry), *(w for w in answers if key_of(guesses[w][0]) == key_of(as_list(entry)[0]))]
            for entry in as_list(item.given)
        ]
        listing = [own if len(own) > 1 else own[0] for own in spelled]
        alike = {other: listing for other in items if repr(other.given) == repr(item.given)}
        meant = quoted(guess[0] for guess in guesses.values())
        return (
            f"{fault} If {quoted(answers)} {agree(len(answers), 'stands', 'stand')} for {meant}, "
            f"use {stating(alike, items, missing.columns)}. "
            "Otherwise complete categories=, or name what means no answer in missing=."
        )
    # A word that is not known to mean no answer may be a forgotten category, which missing= would discard.
    advice = "missing=" if answers else missing.adding(_everywhere(unknown, items))
    return (
        f"{fault} Complete categories=, with other spellings of a category in an inner list, or use "
        f"{advice} for what means no answer."
    )


def _unordered_text(item: Answers, items: list[Answers], missing: MissingCodes) -> str:
    if _is_free_text(item, item.text):
        return _free_text(item)
    if sum(item.codes.values()) > sum(item.counts[key] for key in item.text):
        return (
            f'Item "{item.name}" has {quoted(map(item.shown, item.text))} among its numbers, first in row '
            f"{min(map(item.row_of, item.text))} of the data. Correct the data, or use "
            f"{missing.adding(_everywhere(item.text, items))} for what means no answer."
        )
    alike = [o for o in [item, *items] if set(o.text) & set(item.text) and not _is_free_text(o, o.text)]
    found = {key: other.shown(key) for other in reversed(alike) for key in other.counts}
    return (
        f'Item "{item.name}" holds text in no known order. The labels found are '
        f"{quoted(found.values(), 31)}. List them from lowest to highest in categories=, and put any that "
        "mean no answer in missing=."
    )
