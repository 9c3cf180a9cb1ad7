"""How each item and grouping follows from raw cells, in a form that can be applied to new people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.responses.cells import Key

MISSING = -1


@dataclass(frozen=True)
class Column:
    """A column of the input. Missing codes, the lowest code and reversal are all in `values`."""

    name: str
    values: tuple[tuple[Key, int], ...]
    missing_ranges: tuple[tuple[Key, Key], ...] = ()


@dataclass(frozen=True)
class Derived:
    """A revised item: the sum of its parts, renumbered, and missing outside one group."""

    parts: tuple["Column | Derived", ...]
    renumbered: tuple[int, ...] = ()
    within: tuple[str, str] | None = None  # variable, group

    def apply(self, parts: list[NDArray[np.int8]], groups: dict[str, pd.Categorical]) -> NDArray[np.int8]:
        stacked = np.stack(parts)
        answered = (stacked != MISSING).all(axis=0)
        if self.within:
            variable, group = self.within
            answered &= groups[variable] == group
        total = np.where(answered, stacked.sum(axis=0, dtype=np.int16), 0)
        if self.renumbered:
            total = np.array(self.renumbered)[total]
        return np.where(answered, total, MISSING).astype(np.int8)
