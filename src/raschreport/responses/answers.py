"""One item column: which cells are answers, and what is known of their order."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.read.header import cell_text
from raschreport.responses.cells import (
    BLANK,
    Cells,
    Key,
    as_list,
    cells_of,
    declared_ranges,
    is_declared_missing,
    key_of,
)
from raschreport.responses.phrases import argument, quoted
from raschreport.responses.strays import means_no_answer


@dataclass(eq=False)
class Answers:
    column: Hashable
    cells: Cells
    # What stands for no answer, whether or not it occurs.
    missing: set[Key]
    missing_ranges: tuple[tuple[Key, Key], ...]
    counts: dict[Key, int]
    # Labels in order, for an item scored by their position. Empty for an item scored by its codes.
    order: dict[Key, str] = field(default_factory=dict)
    # Labels of numeric codes, and whether the user gave them, which settles the scale.
    labels: dict[int, str] = field(default_factory=dict)
    stated: bool = False
    # Labels from `categories=` that have yet to be matched to numeric codes.
    unplaced: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return str(self.column)

    @property
    def codes(self) -> dict[int, int]:
        return {int(key): n for key, n in self.counts.items() if isinstance(key, float) and key.is_integer()}

    @property
    def text(self) -> list[Key]:
        return [key for key in self.counts if isinstance(key, str)]


def read_answers(table: Table, column: Hashable, missing: list[Any], categories: Any) -> Answers:
    cells = cells_of(table, column)
    labels = {key_of(code): cell_text(label) for code, label in table.value_labels.get(column, {}).items()}
    given = _given_order(categories)
    absent = {key_of(code) for code in missing}
    absent |= {
        code for code, label in labels.items() if isinstance(key_of(label), str) and key_of(label) in absent
    }
    absent |= BLANK - given.keys()
    # Among numbers "None" is Python's empty cell. Among labels it is a response.
    words = {key for key in (*cells.counts, *map(key_of, cells.levels), *given) if isinstance(key, str)}
    named = set(map(key_of, (*labels.values(), *given.values(), *(cells.levels if cells.ordered else ()))))
    if words - absent <= {"none"} and "none" not in named:
        absent.add("none")
    ranges = declared_ranges(table, column)

    def answers[T](mapping: Mapping[Key, T]) -> dict[Key, T]:
        return {k: v for k, v in mapping.items() if k not in absent and not is_declared_missing(k, ranges)}

    item = Answers(column, cells, absent, ranges, answers(cells.counts))
    if given:
        _use_given(item, answers(given))
        return item
    levels = answers({key_of(level): level for level in cells.levels}) if cells.ordered else {}
    if levels and not _ascending_numbers(list(levels)):
        item.order = levels
    for key, label in answers(labels).items():
        if isinstance(key, float) and key.is_integer():
            item.labels[int(key)] = label
    return item


def reject_non_answers(items: list[Answers], missing: list[Any]) -> None:
    """Stop at "Don't know" among labels that the user did not list, and forget it where nobody chose it."""
    found: dict[Key, str] = {}
    first = ""
    for item in items:
        if item.stated:
            continue
        for key, label in [*item.order.items(), *item.labels.items()]:
            if not means_no_answer(key_of(label)):
                continue
            if key in item.counts:
                found[label if isinstance(key, str) else key] = label
                first = first or item.name
            item.order.pop(key, None)
            item.labels = {code: text for code, text in item.labels.items() if code != key}
            item.missing.add(key if isinstance(key, str) else float(key))
    if found:
        raise DataError(
            f'Item "{first}" has answers labelled {quoted(dict.fromkeys(found.values()))}, which do not '
            "look like points on a scale. To treat them as no answer, use "
            f"{argument('missing', [*missing, *found])}. "
            "To score them, list every category in order in categories=."
        )


def reject_unscorable(items: list[Answers], missing: list[Any]) -> None:
    for item in items:
        if item.order:
            if unknown := [item.cells.shown[key] for key in item.counts if key not in item.order]:
                raise DataError(
                    f'Item "{item.name}" has {quoted(unknown)}, not among its categories '
                    f"({quoted(item.order.values(), 12)}). Complete categories=, or use "
                    f"{argument('missing', [*missing, *unknown[:12]])} for what means no answer."
                )
        elif item.text:
            raise DataError(_unordered_text(item, items, missing))
        elif fractions := [item.cells.shown[key] for key in item.counts if key not in item.codes]:
            raise DataError(
                f'Item "{item.name}" has {quoted(fractions, 3)}, but responses must be whole numbers. '
                "Correct the data, name the value in missing=, or leave the column out of items=."
            )


def _unordered_text(item: Answers, items: list[Answers], missing: list[Any]) -> str:
    if sum(item.codes.values()) > sum(item.counts[key] for key in item.text):
        words = [item.cells.shown[key] for key in item.text]
        return (
            f'Item "{item.name}" has {quoted(words)} among its numbers. Correct the data, or use '
            f"{argument('missing', [*missing, *words[:12]])} for what means no answer."
        )
    alike = [other for other in [item, *items] if set(other.text) & set(item.text)]
    found = {key: other.cells.shown[key] for other in reversed(alike) for key in other.counts}
    return (
        f'Item "{item.name}" holds text in no known order. The labels found are '
        f"{quoted(found.values(), 31)}. List them from lowest to highest in categories=, and put any that "
        "mean no answer in missing=."
    )


def _given_order(categories: Any) -> dict[Key, str]:
    """`categories=` as {cell: label}. It is a list of labels or codes, or a mapping of codes to labels."""
    if isinstance(categories, set | frozenset):
        raise DataError("categories= must be a list, lowest first: a set has no order.")
    if isinstance(categories, Mapping):
        pairs = [(key_of(code), cell_text(label)) for code, label in categories.items()]
        if all(isinstance(key, float) for key, _ in pairs):
            pairs.sort()
    else:
        pairs = [(key_of(label), cell_text(label)) for label in as_list(categories)]
    if categories is not None and not 2 <= len(dict(pairs)) == len(pairs):
        raise DataError(
            "categories= must list two or more different labels, lowest first, but it has "
            f"{quoted((label for _, label in pairs), 12) or 'none'}."
        )
    return dict(pairs)


def _use_given(item: Answers, given: dict[Key, str]) -> None:
    item.stated = True
    numbers = [key for key in given if isinstance(key, float)]
    consecutive = numbers and list(given) == [int(numbers[0]) + step for step in range(len(given))]
    if item.text and not any(key in given for key in item.text):
        # Cells may hold the labels of a mapping from codes to labels.
        item.order = {key_of(label): label for label in given.values()}
    elif consecutive:
        item.labels = {int(key): label for key, label in given.items()}
    elif numbers or item.text:
        item.order = given
    else:
        item.unplaced = tuple(given.values())
    if consecutive and item.codes:
        item.order, item.labels = {}, {int(key): label for key, label in given.items()}


def _ascending_numbers(keys: list[Key]) -> bool:
    return all(isinstance(key, float) for key in keys) and keys == sorted(keys)
