"""The three score matrices that the models are fitted to, with one row per distinct response pattern."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from raschreport.kernels import Bools, Floats, Ints
from raschreport.responses.model import MISSING


def distinct(*tables: Ints | Bools) -> tuple[Ints, Ints]:
    """Number the distinct rows of tables set side by side, in sorted order.

    Returns one row number for each distinct row, and each row's own number. Entries are -1 or more.
    Packing columns into integers is many times faster than `np.unique(axis=0)`.
    """
    key = np.zeros(len(tables[0]), dtype=np.int64)
    room = 1
    for table in tables:
        for column in np.atleast_2d(table.T):
            base = int(column.max(initial=0)) + 2
            if room * base >= 2**62:
                key = np.unique(key, return_inverse=True)[1]
                room = len(key)
            key = key * base + column + 1
            room *= base
    _, first, number = np.unique(key, return_index=True, return_inverse=True)
    return first, number


def slots_of(mask: Bools) -> Ints:
    """Each row's counted items side by side, and then -1."""
    counted = mask.sum(axis=1)
    items = np.full((len(mask), int(counted.max(initial=1))), -1, dtype=np.int32)
    items[np.arange(items.shape[1]) < counted[:, None]] = np.nonzero(mask)[1]
    return items


def in_slots(scores: Ints, items: Ints) -> Ints:
    """From rows x items to rows x slots, where `items` says which item each slot holds."""
    return np.where(items >= 0, np.take_along_axis(scores, items, axis=1), np.int8(-1))


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct non-empty rows of the responses, told apart by a setting too if one is given."""

    values: Ints
    count: Ints
    # Each input row's pattern, or -1 for an empty row.
    of_row: Ints
    setting: Ints

    @cached_property
    def lowest_positive(self) -> Ints:
        """Each column's lowest value above 0."""
        return self.values.min(axis=0, where=self.values > 0, initial=127)

    def among(self, rows: Bools) -> Ints:
        """How many of the marked input rows have each pattern."""
        return np.bincount(self.of_row[rows & (self.of_row >= 0)], minlength=len(self.count))

    @classmethod
    def of(cls, values: Ints, setting: Ints | None = None) -> "Patterns":
        setting = np.zeros(len(values), dtype=np.int64) if setting is None else setting
        first, number = distinct(values, setting)
        empty = int((values[first] == MISSING).all(axis=1).sum())  # empty rows sort first
        kept = first[empty:]
        return cls(values[kept], np.bincount(number)[empty:], np.maximum(number - empty, -1), setting[kept])


@dataclass(frozen=True, eq=False)
class Scores:
    """One scale's scores: a partial credit data set in which the total is sufficient."""

    name: str
    # Each item's column in the responses, the response value that scores 0, and its highest score.
    columns: Ints
    offset: Ints
    top: Ints
    # patterns x items, MISSING where a cell does not count, and the number of people with each pattern.
    values: Ints
    count: Ints

    @cached_property
    def mask(self) -> Bools:
        return self.values != MISSING

    @cached_property
    def total(self) -> Ints:
        return self.values.sum(axis=1, dtype=np.int64, where=self.mask)

    @cached_property
    def item_of(self) -> Ints:
        """The item of each threshold, when the items' thresholds are set end to end."""
        return np.repeat(np.arange(len(self.top)), self.top)

    @cached_property
    def step_of(self) -> Ints:
        """The score that each threshold leads to."""
        return np.arange(len(self.item_of)) - (np.cumsum(self.top) - self.top)[self.item_of] + 1

    @cached_property
    def frequencies(self) -> Ints:
        """People per item and score."""
        size = self.top.max() + 2
        table = [np.bincount(column + 1, self.count, size)[1:] for column in self.values.T]
        return np.array(table, dtype=np.int64)

    @cached_property
    def passed(self) -> Ints:
        """People at or above each threshold: all that the thresholds' own term needs of the data."""
        return self.at_or_above(self.frequencies.T)

    @cached_property
    def estimable(self) -> Bools:
        """Whether the categories on both sides of each threshold were used."""
        used = self.frequencies > 0
        return used[self.item_of, self.step_of] & used[self.item_of, self.step_of - 1]

    @cached_property
    def origin(self) -> Floats:
        """The weight of each threshold in the scale's origin: the mean of those that the data inform."""
        informed = self.estimable | ~self.estimable.any()
        return informed / informed.sum()

    def at_or_above[T: np.ndarray](self, by_score: T) -> T:
        """From scores x items x anything, the sums from each threshold up: thresholds x anything."""
        return np.cumsum(by_score[::-1], axis=0)[::-1][self.step_of, self.item_of]  # type: ignore[return-value]

    def rough_thresholds(self) -> Floats:
        """From the category counts alone."""
        logs = np.log(self.frequencies + 0.5)
        return logs[self.item_of, self.step_of - 1] - logs[self.item_of, self.step_of]

    def rough_information(self) -> Floats:
        """thresholds x thresholds: within each item, half of what it would be if all people were alike."""
        item, people = self.item_of, self.frequencies.sum(axis=1)[self.item_of]
        covariance = np.minimum.outer(self.passed, self.passed) - np.outer(self.passed, self.passed) / people
        return covariance * (item == item[:, None]) / 2 + np.eye(len(item)) / 4

    def by_item[T: np.ndarray](self, thresholds: T) -> list[T]:
        return np.split(thresholds, np.cumsum(self.top)[:-1], axis=-1)  # type: ignore[return-value]

    def counted(self, count: Ints) -> "Scores":
        """The same scale among a subset of the people, given as their number per pattern."""
        return replace(self, values=self.values[count > 0], count=count[count > 0])

    def on(self, patterns: Patterns) -> "Scores":
        """Other people on this scale. A value beyond an item's range on it counts as its nearest end."""
        values = _cells(self.name, patterns.values[:, self.columns])
        scores = np.where(values == MISSING, MISSING, np.clip(values - self.offset, 0, self.top))
        return replace(self, values=np.ascontiguousarray(scores, dtype=np.int8), count=patterns.count)


def _cells(name: str, values: Ints) -> Ints:
    if name == "presence":
        return np.minimum(values, 1)
    return np.where(values == 0, MISSING, values) if name == "severity" else values


def scores_of(name: str, patterns: Patterns) -> Scores:
    """The scale `pcm`, `presence` or `severity`, over the items that vary on it."""
    values = _cells(name, patterns.values)
    low = values.min(axis=0, where=values != MISSING, initial=127).astype(np.int64)
    high = values.max(axis=0).astype(np.int64)
    columns = np.flatnonzero(high > low)
    top = (high - low)[columns]
    return Scores(name, columns, low[columns].astype(np.int8), top, values, patterns.count).on(patterns)


def composed(
    parts: Sequence[Scores], patterns: Patterns, answered: Bools, draw: Callable[[int, Bools], Ints]
) -> Ints:
    """Responses (people x columns) from a model's scores. `draw` gives a part's, in the masked cells."""
    first = parts[0]
    scores = draw(0, np.ascontiguousarray(answered[:, first.columns]))
    if len(parts) == 1:
        return np.where(answered, scores + first.offset, np.int8(MISSING))
    # An item that does not vary on a part is always present, or always at its one positive value.
    present = answered.copy()
    present[:, first.columns] = scores > 0
    values, counted = present * patterns.lowest_positive, np.ascontiguousarray(present[:, parts[1].columns])
    values[:, parts[1].columns] += draw(1, counted) * counted
    return np.where(answered, values, np.int8(MISSING))
