"""How each item and grouping follows from raw cells, in a form that can be applied to new people."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.responses.cells import Key

MISSING = -1


@dataclass(frozen=True)
class Split:
    """Whom an item made by `split` belongs to."""

    variable: str
    # The group that the item is named for, then any too small to have items of their own.
    groups: tuple[str, ...]
    # The name of the item that was split.
    item: str


@dataclass(frozen=True)
class Column:
    """A column of the input. Missing codes, the lowest code and reversal are all in `values`."""

    name: str
    values: tuple[tuple[Key, int], ...]
    missing_ranges: tuple[tuple[Key, Key], ...] = ()
    top: int = 0
    reversed: bool = False
    # Whether labels or `categories=` give the range. Otherwise it is that of the whole scale.
    stated: bool = False
    # The value of any other cell, for a grouping whose small groups are not named. None refuses such cells.
    otherwise: int | None = None

    @property
    def columns(self) -> tuple["Column", ...]:
        return (self,)

    @property
    def splits(self) -> tuple[Split, ...]:
        return ()

    def mirrored(self) -> "Column":
        """The coding that gives `top - v` where this gives v."""
        values = tuple((key, v if v == MISSING else self.top - v) for key, v in self.values)
        return replace(self, values=values, reversed=not self.reversed)

    def shortened(self, top: int) -> "Column":
        """The same coding for a format that ends at `top`."""
        return replace(self, values=tuple(pair for pair in self.values if pair[1] <= top), top=top)


@dataclass(frozen=True)
class Derived:
    """A revised item: the sum of its parts, renumbered, and missing outside some groups."""

    parts: tuple["Column | Derived", ...]
    renumbered: tuple[int, ...] = ()
    within: Split | None = None

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(column for part in self.parts for column in part.columns)

    @property
    def splits(self) -> tuple[Split, ...]:
        """Earliest first."""
        earlier = tuple(split for part in self.parts for split in part.splits)
        return (*earlier, self.within) if self.within else earlier

    def mirrored(self) -> "Derived":
        renumbered = tuple(self.renumbered[-1] - value for value in self.renumbered[::-1])
        return replace(self, parts=tuple(part.mirrored() for part in self.parts), renumbered=renumbered)

    def apply(self, parts: list[NDArray[np.int8]], groups: dict[str, pd.Categorical]) -> NDArray[np.int8]:
        stacked = np.stack(parts)
        answered = (stacked != MISSING).all(axis=0)
        if self.within:
            answered &= groups[self.within.variable].isin(self.within.groups)
        total = np.where(answered, stacked.sum(axis=0, dtype=np.int16), 0)
        if self.renumbered:
            total = np.array(self.renumbered)[total]
        return np.where(answered, total, MISSING).astype(np.int8)
