"""Checked, coded responses: all that later stages know of the input."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.responses.coding import MISSING, Column, Derived, Split

__all__ = ["MISSING", "Item", "Responses", "Split"]


@dataclass(frozen=True)
class Item:
    """One analysed column. All text is the user's, and is untrusted."""

    name: str
    wording: str = ""
    # The response label of each value 0, 1, ..; empty if the item has no labels.
    labels: tuple[str, ...] = ()
    # The label of the column in the input, which need not be a string. A revised item has its name.
    column: Hashable = None
    # The highest value that the response format allows, whether or not anyone chose it.
    top: int = 0
    coding: Column | Derived | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the original items in this one: several only in a sum."""
        return tuple(column.name for column in self.coding.columns) if self.coding else (self.name,)

    @property
    def reversed(self) -> bool:
        """Whether it now runs against its codes in the input; for a sum, whether all of its parts do."""
        return self.coding is not None and all(column.reversed for column in self.coding.columns)

    @property
    def stated(self) -> bool:
        """Whether labels or `categories=` give its range. Otherwise `top` may be another item's."""
        columns = self.coding.columns if self.coding else ()
        return bool(self.labels) or (bool(columns) and all(column.stated for column in columns))

    @property
    def splits(self) -> tuple[Split, ...]:
        """Every split behind this item, earliest first. Only people in the groups of all can have a value."""
        return self.coding.splits if self.coding else ()

    @property
    def split(self) -> Split | None:
        """The latest of `splits`."""
        return self.splits[-1] if self.splits else None


@dataclass(frozen=True, eq=False)
class Responses:
    """One row per input row, empty rows included; constant and empty items are already left out."""

    # people x items. 0 is the lowest code of the whole scale, so an item need not contain it.
    values: NDArray[np.int8]
    items: tuple[Item, ...]
    # The code shown for value v is `lowest + v` (after any reversal or merging).
    lowest: int
    index: pd.Index
    # DIF variables. Categories are strings, and the first is the reference group.
    groups: dict[str, pd.Categorical]
    # Plain sentences that say what was done to the data.
    notes: tuple[str, ...] = ()
    # Plain sentences on what the user should look at first: an item that runs against the rest, a
    # disconnected design, very few people or items.
    cautions: tuple[str, ...] = ()
    # How each of `groups` follows from its column.
    group_coding: dict[str, Column] = field(default_factory=dict)
    # What the trait is regressed on: numbers with NaN where missing, or factors as in `groups`.
    covariates: dict[str, NDArray[np.float64] | pd.Categorical] = field(default_factory=dict, repr=False)
    # The column of `id=`, on `index`. It goes only into output that was asked for person by person.
    ids: pd.Series | None = field(default=None, repr=False)
    # The questionnaire's other items: the value that all gave a constant one; MISSING if empty or dropped.
    left_out: dict[str, int] = field(default_factory=dict)
