"""Checked, coded responses: all that later stages know of the input."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.responses.coding import MISSING, Column, Derived, Split

__all__ = ["MISSING", "Item", "Occasions", "Responses", "Split"]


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
class Occasions:
    """Whose row each is, and when. The occasions are also the groups of `variable` in `Responses.groups`."""

    variable: str
    # By row: the person's number, and the occasion's from 0 for the first. Only an empty row can have -1.
    person: NDArray[np.intp]
    visit: NDArray[np.intp]
    # Each occasion as the input has it, and as it is printed.
    values: pd.Index
    labels: tuple[str, ...]

    def rows(self, answered: NDArray[np.bool_]) -> NDArray[np.intp]:
        """people x occasions: the row, if it is among the `answered`, or else -1."""
        table = np.full((self.person.max() + 1, len(self.labels)), -1)
        table[self.person[answered], self.visit[answered]] = np.flatnonzero(answered)
        return table

    def one_each(self, answered: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Marks one answered row of each person, by a lot that no response, seed or order of rows changes."""
        rows = self.rows(answered)
        lots = np.random.default_rng(0).random(rows.shape) * (rows >= 0)
        return np.isin(np.arange(len(answered)), rows[np.arange(len(rows)), lots.argmax(axis=1)])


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
    # With repeated measures, a row is one person on one occasion.
    occasions: Occasions | None = field(default=None, repr=False)

    @property
    def answered(self) -> NDArray[np.bool_]:
        return np.asarray((self.values != MISSING).any(axis=1))

    @property
    def person(self) -> NDArray[np.intp]:
        """Each row's person, as a number."""
        return self.occasions.person if self.occasions else np.arange(len(self.values))

    @property
    def first_occasion(self) -> NDArray[np.bool_]:
        """Marks the answered rows of the first occasion, which may be the only one."""
        return self.answered & (self.occasions.visit == 0 if self.occasions else True)

    def is_time(self, variable: str) -> bool:
        return self.occasions is not None and variable == self.occasions.variable

    def comparable(self, variable: str) -> NDArray[np.bool_]:
        """Marks the rows on which a variable's groups are compared: no group has a person twice."""
        return self.answered if self.is_time(variable) else self.independent

    def sizes(self, variable: str) -> pd.Series:
        """The people in each group."""
        return self.groups[variable][self.comparable(variable)].value_counts()

    def fits_beside(self, other: "Responses") -> bool:
        """Whether the items of both could form one scale: the same lowest code, and the same occasions."""
        mine, theirs = (own.occasions and own.occasions.labels for own in (self, other))
        return self.lowest == other.lowest and mine == theirs

    @property
    def independent(self) -> NDArray[np.bool_]:
        """Marks one answered row of each person, for whatever takes its rows to be independent."""
        return self.occasions.one_each(self.answered) if self.occasions else self.answered
