"""From the answers of all items to their scores, in the direction that was asked for."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read.header import cell_text
from raschreport.responses import notes
from raschreport.responses.answers import Answers, reject_unscorable, stating
from raschreport.responses.cells import key_of
from raschreport.responses.coding import MISSING, Column
from raschreport.responses.ends import FalseEnd, find_false_end
from raschreport.responses.labels import against_their_codes
from raschreport.responses.missing import MissingCodes
from raschreport.responses.model import Item
from raschreport.responses.phrases import agree, argument, counted, listed
from raschreport.responses.scale import coded_item, may_be_shorter, settle_scale
from raschreport.responses.strays import is_cliff


@dataclass(frozen=True, eq=False)
class Scores:
    values: NDArray[np.int8]  # people x items
    items: tuple[Item, ...]
    lowest: int
    notes: tuple[str, ...]

    def without(self, positions: list[int], reason: str) -> "Scores":
        if not positions:
            return self
        names = [self.items[j].name for j in positions]
        note = f"{notes.items_named(names)} {agree(len(names), 'was', 'were')} left out because {reason}."
        items = tuple(item for j, item in enumerate(self.items) if j not in positions)
        return Scores(np.delete(self.values, positions, axis=1), items, self.lowest, (*self.notes, note))


def score(
    answers: list[Answers],
    missing: MissingCodes,
    lowest: int | None,
    reverse: list[Hashable],
    wording: Mapping[Hashable, str],
) -> Scores:
    reject_unscorable(answers, missing)
    low, high = settle_scale(answers, lowest, missing)
    items = [coded_item(own, low, high, cell_text(wording.get(own.column) or "")) for own in answers]
    values = np.empty((len(answers[0].cells.positions), len(items)), dtype=np.int8)
    for j, (own, item) in enumerate(zip(answers, items, strict=True)):
        values[:, j] = own.cells.translate({k: v for k, v in _column(item).values if k in own.counts})

    names = [_category_names(item, low) for item in items]
    judged = [j for j, own in enumerate(answers) if not own.stated]
    if end := find_false_end(values, names, judged, judge_lowest=lowest is None):
        raise DataError(_false_end(end, answers, items, values, low, missing))

    turned = np.array([own.column in reverse for own in answers])
    by_label = against_their_codes(answers, values, turned, missing)
    _reject_unclear_reversal([own for own in answers if own.column in reverse], answers, low, high, missing)
    for j in [*by_label, *np.flatnonzero(turned)]:
        items[j] = mirrored(items[j])
        values[:, j] = np.where(values[:, j] == MISSING, MISSING, items[j].top - values[:, j])
    for j in by_label:
        items[j] = replace(items[j], coding=replace(_column(items[j]), reversed=bool(turned[j])))
    done = (*notes.mirror_notes(answers, by_label), *notes.scale_notes(answers, tuple(items), low))
    return Scores(values, tuple(items), low, done)


def mirrored(item: Item) -> Item:
    assert item.coding is not None
    return replace(item, labels=item.labels[::-1], coding=item.coding.mirrored())


def _column(item: Item) -> Column:
    assert isinstance(item.coding, Column)
    return item.coding


def _category_names(item: Item, low: int) -> list[str | float]:
    """What each value stands for: its label, or else its code."""
    return [key_of(item.labels[value] if item.labels else low + value) for value in range(item.top + 1)]


def _false_end(
    end: FalseEnd,
    answers: list[Answers],
    items: list[Item],
    values: NDArray[np.int8],
    low: int,
    missing: MissingCodes,
) -> str:
    cells = {
        answers[j]: [key for key, v in _column(items[j]).values if v in found and key in answers[j].counts]
        for j, found in end.values.items()
    }
    shown = {own.typed(key): own.described(key) for own, keys in cells.items() for key in keys}
    count = sum(own.counts[key] for own, keys in cells.items() for key in keys)
    if (
        end.lowest
        and not any(items[j].labels for j in end.values)
        and all(0 in v for v in end.values.values())
    ):
        real = argument("lowest", low)
    else:
        listing = {
            answers[j]: _listing(items[j], answers[j], low, int(values[:, j].max())) for j in end.values
        }
        real = stating(listing, answers, missing.columns)
    side, they = "lowest" if end.lowest else "highest", agree(len(shown), "it", "they")
    absent = missing.adding({own.column: map(own.typed, keys) for own, keys in cells.items()})
    return (
        f"The {agree(len(shown), 'code', 'codes')} {listed(shown.values())} would be scored {side} "
        f"({counted(count, 'response')}, in {listed((own.name for own in cells), 3)}), but by their other "
        f"answers the people who chose {agree(len(shown), 'it', 'them')} do not lie at that end. If {they} "
        f"{agree(len(shown), 'means', 'mean')} no answer, use {absent}. If {they} really "
        f"{agree(len(shown), 'is', 'are')} the {side}, use {real}. If {they} "
        f"{agree(len(shown), 'belongs', 'belong')} elsewhere on the scale, give the order in categories=."
    )


def _listing(item: Item, own: Answers, low: int, reached: int) -> list[str | int]:
    if own.order or (own.labels and len(set(map(key_of, own.labels.values()))) == item.top + 1):
        return list(item.labels)
    top = reached if not own.labels and may_be_shorter(reached, item.top) else item.top
    return list(range(low, low + top + 1))


def _reject_unclear_reversal(
    turned: list[Answers], answers: list[Answers], low: int, high: int, missing: MissingCodes
) -> None:
    """An item that stops well short of the others may have a shorter format, and reverse differently."""
    reached = {own: max(own.codes) for own in turned if not own.order and not own.labels}
    if reached:
        _reject_slip(answers, low, high, missing)
    if unclear := {own: end for own, end in reached.items() if may_be_shorter(end - low, high - low)}:
        first, end = next(iter(unclear.items()))
        short = {own: list(range(low, end + 1)) for own, end in unclear.items()}
        full = {own: list(range(low, high + 1)) for own in unclear}
        raise DataError(
            f'Item "{first.name}" reaches {end} and other items {high}, so it is unclear how to reverse it. '
            f"State its codes with {stating(short, answers, missing.columns)} or "
            f"{stating(full, answers, missing.columns)}."
        )


def _reject_slip(answers: list[Answers], low: int, high: int, missing: MissingCodes) -> None:
    """One mistyped code at an end would shift every answer to a reversed item."""
    bare = [own for own in answers if not own.order and not own.labels]
    for end, neighbour in ((low, low + 1), (high, high - 1)) if high - low > 2 else ():
        count, beside = (sum(own.codes.get(code, 0) for own in bare) for code in (end, neighbour))
        if count and is_cliff(count, beside):
            found = [own for own in bare if end in own.codes]
            whole = {own: list(range(low, high + 1)) for own in bare}
            raise DataError(
                f'Item "{found[0].name}" has the code {end} in row {found[0].row_of(float(end))} of the '
                f"data. With only {counted(count, 'response')}, it would set the range for reverse=. Correct "
                f"any typing error, or use {missing.adding({own.column: [end] for own in found})}. If it is "
                f"part of the scale, use {stating(whole, answers, missing.columns)}."
            )
