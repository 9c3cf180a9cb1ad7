"""Sentences that say what was done to the data."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.read.header import cell_text
from raschreport.responses.answers import Answers
from raschreport.responses.cells import BLANK, Key
from raschreport.responses.coding import MISSING
from raschreport.responses.model import Item
from raschreport.responses.phrases import agree, counted, listed, quoted

# Read as empty cells, but they may be a response option or a failed lookup.
_TOLD = ("n/a", "#n/a", "#null!")


def items_named(names: list[str], most: int = 6) -> str:
    return f"{agree(len(names), 'Item', 'Items')} {listed(names, most)}"


def _signed(code: Key) -> str:
    return cell_text(code).replace("-", "−")


def missing_notes(answers: list[Answers]) -> Iterator[str]:
    counts: Counter[Key] = Counter()
    shown = {}
    for item in answers:
        for key, count in item.cells.counts.items():
            if key not in item.counts and (key not in BLANK or key in _TOLD):
                counts[key] += count
                shown[key] = f'"{item.cells.shown[key]}"' if isinstance(key, str) else _signed(key)
    if total := counts.total():
        codes = listed(shown[key] for key in sorted(counts, key=lambda key: (isinstance(key, str), key)))
        yield (
            f"The {agree(len(counts), 'code', 'codes')} {codes} {agree(len(counts), 'was', 'were')} "
            f"treated as missing ({counted(total, 'response')})."
        )


def left_out_notes(empty: list[str], constant: list[str]) -> Iterator[str]:
    for names, reason in ((empty, "nobody answered {}"), (constant, "all responses to {} were the same")):
        if names:
            them = agree(len(names), "it", "them" if names is empty else "each")
            was = agree(len(names), "was", "were")
            yield f"{items_named(names)} {was} left out because {reason.format(them)}."


def scale_notes(answers: list[Answers], items: tuple[Item, ...], low: int) -> Iterator[str]:
    lowest = _signed(low)
    orders: dict[tuple[str, ...], list[str]] = {}
    for item in answers:
        if item.order:
            orders.setdefault(tuple(item.order.values()), []).append(item.name)
    if len(orders) > 3:
        yield f"Response labels were coded in their stated order, from {lowest} upwards."
    else:
        for labels, names in orders.items():
            which = "" if len(names) == len(answers) else f" to {listed(names, 3)}"
            yield f"Responses{which} were coded from {lowest} upwards in the order {quoted(labels, 11)}."
    if low != 0:
        yield f"The lowest code, {lowest}, was scored 0, and all codes of all items were shifted alike."
    yield from reversal_notes([item for item in items if item.reversed], low)


def mirror_notes(answers: list[Answers], by_label: list[int]) -> Iterator[str]:
    for relabelled, outcome in ((True, "scored by label"), (False, "taken as reversed already")):
        names = [
            item.name for j, item in enumerate(answers) if item.mirrors and (j in by_label) == relabelled
        ]
        if names:
            yield (
                f"{items_named(names, 12)} had the labels in the opposite order of codes to the other items, "
                f"and {agree(len(names), 'was', 'were')} {outcome}."
            )


def reversal_notes(items: list[Item], low: int) -> Iterator[str]:
    for top in sorted({item.top for item in items}):
        names = [item.name for item in items if item.top == top]
        first, last = _signed(low), _signed(low + top)
        yield (
            f"{items_named(names, 12)} {agree(len(names), 'was', 'were')} reversed, so that {first} became "
            f"{last} and {last} became {first}."
        )


def people_notes(values: NDArray[np.int8], groups: dict[str, pd.Categorical]) -> Iterator[str]:
    responded = (values != MISSING).any(axis=1)
    if empty := int((~responded).sum()):
        yield f"The estimates leave out {counted(empty, 'row')} with no response to any item."
    for name, group in groups.items():
        if unknown := int((group.isna() & responded).sum()):
            yield (
                f"The comparisons by {name}, and no other results, leave out "
                f"{counted(unknown, 'respondent')} with no value for it."
            )
