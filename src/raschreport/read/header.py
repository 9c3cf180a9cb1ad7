"""Find the column names among the first rows of an export."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from raschreport.errors import DataError
from raschreport.read.table import Table

ROWS_SEARCHED = 100


def cell_text(cell: Any) -> str:
    """A cell as a person would type it: no padding, and 3 for 3.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return " ".join(str(cell).split())


def find_header(rows: Sequence[Sequence[Any]]) -> int:
    """The first row that spans the table. Titles and banners above it fill few cells."""
    filled = [[bool(cell_text(cell)) for cell in row] for row in rows]
    width = max(map(sum, filled), default=0)
    if width == 0:
        raise DataError("The file is empty.")
    return next(
        number
        for number, row in enumerate(filled)
        # A column of row numbers often has no name.
        if sum(row) >= 0.7 * width or (sum(row) == width - 1 > 1 and not row[0])
    )


def named(frame: pd.DataFrame, above: Sequence[Sequence[Any]], header: Sequence[Any]) -> Table:
    """Name the columns of `frame`, dropping those with neither a name nor content."""
    names = [cell_text(cell) for cell in header] + [""] * (frame.shape[1] - len(header))
    kept = [i for i, name in enumerate(names) if name or frame.iloc[:, i].notna().any()]
    frame = frame.iloc[:, kept].set_axis([names[i] or f"Unnamed: {i}" for i in kept], axis=1)
    titled = any(cell_text(cell) for row in above for cell in row)
    notes = ("Text above the column names was skipped.",) if titled else ()
    return Table(frame, notes=notes, from_text=True)


def without_qualtrics_rows(table: Table) -> Table:
    """Qualtrics puts the question text under the names and, in recent CSV files, a row of JSON too."""
    frame = table.frame
    top = [["" if pd.isna(cell) else cell_text(cell) for cell in row] for row in _first_rows(frame)]
    if not top:
        return table
    landmarks = {("V1", "ResponseID"), ("ResponseId", "Response ID"), ("StartDate", "Start Date")}
    if len(top) == 2 and any(cell.startswith('{"ImportId":') for cell in top[1]):
        extra = 2
    elif landmarks & set(zip(frame.columns, top[0], strict=True)):
        extra = 1
    else:
        return table
    body = frame.iloc[extra:]
    return replace(
        table,
        frame=body.reset_index(drop=True) if table.from_text else body,
        wording=dict(zip(frame.columns, top[0], strict=True)) | table.wording,
        notes=(*table.notes, "The question text in the Qualtrics header was used as the item wording."),
    )


def _first_rows(frame: pd.DataFrame) -> list[list[Any]]:
    rows = frame.iloc[:2].to_numpy(dtype=object).tolist()
    return [[cell if pd.api.types.is_scalar(cell) else None for cell in row] for row in rows]
