"""What a cell means, however it was typed. Work is per distinct value, never per row."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.read.formulas import UNCALCULATED
from raschreport.read.header import cell_text

# A number, or text with its case, spacing and typography evened out.
type Key = float | str

BLANK = frozenset({"", ".", "na", "n/a", "nan", "<na>", "null", "#n/a", "#null!"})
# A column with more distinct values is neither an item nor a grouping, whatever they mean.
MOST_DISTINCT = 300

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
# Excel and LibreOffice name their errors in the user's language.
_FAILED = re.compile(rf"{UNCALCULATED}|#(?!NULL!)[^\W\d][\w/]*[!?]|Err:5\d\d")
_TYPOGRAPHY = str.maketrans("‘’´“”–—−", "'''\"\"---", "\u200b\ufeff")


def key_of(cell: Any) -> Key:
    if not isinstance(cell, Real | Decimal | np.bool_):
        text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
        text = " ".join(unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).casefold().split())
        if text in ("true", "false"):
            return float(text == "true")
        if not _NUMBER.fullmatch(text):
            return text
        cell = text.replace(",", ".")
    number = float(cell)
    if not np.isfinite(number):
        return str(number)
    # pandas reads a SAS zero as 5.4e-79.
    return float(round(number)) if abs(number - round(number)) < 1e-9 else number


def as_list(value: Any) -> list[Any]:
    """One thing, several or none, as a list."""
    if value is None:
        return []
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


@dataclass(frozen=True, eq=False)
class Cells:
    """One column as its distinct values."""

    counts: dict[Key, int]
    shown: dict[Key, str]
    # The categories of a categorical column, unused ones included, and whether they are ordered.
    levels: tuple[str, ...]
    ordered: bool
    keys: list[Key]
    positions: NDArray[np.int16]  # into `keys`; -1 for an empty cell

    def translate(self, values: dict[Key, int]) -> NDArray[np.int8]:
        """Each row's entry in `values`, or -1."""
        return np.array([*(values.get(key, -1) for key in self.keys), -1], dtype=np.int8)[self.positions]


class TooManyValues(DataError):
    """The column is continuous, free text or an identifier."""


def cells_of(table: Table, column: Hashable) -> Cells:
    series = table.frame[column]
    try:
        positions, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError) as error:
        raise TooManyValues(f'Column "{column}" holds lists or other objects, not single values.') from error
    if len(distinct) > MOST_DISTINCT:
        raise TooManyValues(
            f'Column "{column}" has {len(distinct):,} different values, too many for response categories. '
            "Leave it out of items=."
        )
    values = distinct.tolist()
    keys = [key_of(value) for value in values]
    counts: dict[Key, int] = {}
    shown: dict[Key, str] = {}
    tally = np.bincount(positions + 1, minlength=len(keys) + 1)[1:].tolist()
    # The commonest spelling stands for the rest.
    for count, key, value in sorted(zip(tally, keys, values, strict=True), key=lambda row: -row[0]):
        counts[key] = counts.get(key, 0) + count
        shown.setdefault(key, cell_text(value))
    levelled = isinstance(series.dtype, pd.CategoricalDtype) and not table.from_text
    levels = tuple(map(cell_text, series.cat.categories.tolist())) if levelled else ()
    return Cells(counts, shown, levels, levelled and series.cat.ordered, keys, positions.astype(np.int16))


def reject_failed_formulas(table: Table, column: Hashable, missing: list[Any]) -> None:
    """A formula that failed says nothing of whether the person answered."""
    series = table.frame[column]
    if series.dtype.kind != "O" or not table.from_text:
        return
    allowed = set(map(key_of, missing))
    for cell in series.unique().tolist():
        if isinstance(cell, str) and _FAILED.fullmatch(cell.strip()) and key_of(cell) not in allowed:
            row = table.row_number((series == cell).to_numpy())
            where = f'Column "{column}" has, first in row {row} of the data,'
            if cell == UNCALCULATED:
                raise DataError(
                    f"{where} a formula with no stored value. Open the workbook in a spreadsheet program and "
                    "save it again."
                )
            raise DataError(
                f"{where} the error {cell.strip()}. Mend the formula, or empty the cell if it is no answer."
            )


def labels_of(table: Table, column: Hashable) -> dict[Key, str]:
    return {key_of(code): cell_text(label) for code, label in table.value_labels.get(column, {}).items()}


def is_declared_missing(key: Key, ranges: Iterable[tuple[Key, Key]]) -> bool:
    return any(
        key == low or (isinstance(key, float) and not isinstance(low, str) and low <= key <= float(high))
        for low, high in ranges
    )


def declared_ranges(table: Table, column: Hashable) -> tuple[tuple[Key, Key], ...]:
    """The ranges that the file declares missing. SPSS leaves an end open with LO or HI."""
    largest = np.finfo(float).max

    def end(value: Any, default: float) -> Key:
        return key_of(value) if isinstance(value, str) or np.isfinite(value) else float(default)

    return tuple(
        (end(low, -largest), end(high, largest)) for low, high in table.declared_missing.get(column, [])
    )
