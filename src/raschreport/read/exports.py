"""What survey tools add to a table: further rows of names, and rows that are not real responses."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.read.header import ROWS_SEARCHED, cell_text, continues_names, reject_answers_as_names
from raschreport.read.table import Table

# Qualtrics adds up 1 for a preview, 2 for a test, 4 for an import, 8 for spam and 16 for offline.
_NOT_REAL = 1 | 2 | 8
_NOT_REAL_WORDS = re.compile(r"\b(preview|test|spam)\b", re.IGNORECASE)
QUALTRICS_MARKS = ("Status", "DistributionChannel")


def tidied(table: Table) -> Table:
    cells = table.frame.iloc[:ROWS_SEARCHED].to_numpy(dtype=object).tolist()
    top = [
        [cell_text(c) if pd.api.types.is_scalar(c) and not pd.isna(c) else "" for c in row] for row in cells
    ]
    if not top:
        return table
    names = ["" if re.fullmatch(r"Unnamed: \d+", str(name)) else str(name) for name in table.frame.columns]
    if not table.from_text:
        reject_answers_as_names(names, top)
    if extra := _qualtrics_rows(names, top):
        wording = dict(zip(table.frame.columns, top[0], strict=True)) | table.wording
        note = "The question text in the Qualtrics header was used as the item wording."
        return _without_previews(replace(_without_top(table, extra, note), wording=wording))
    if any(names) and continues_names(names, top):
        return _with_both_rows(table, names, top[0])
    if {"responseid", "distributionchannel"} & {name.casefold() for name in names}:
        return _without_previews(table)
    return table


def _without_top(table: Table, rows: int, note: str) -> Table:
    body = table.frame.iloc[rows:]
    frame = body.reset_index(drop=True) if table.from_text else body
    return replace(table, frame=frame, notes=(*table.notes, note))


def _qualtrics_rows(names: list[str], top: list[list[str]]) -> int:
    """Qualtrics puts the question text under the names and, in recent CSV files, a row of JSON too."""
    if len(top) > 1 and any(cell.startswith('{"ImportId":') for cell in top[1]):
        return 2
    landmarks = {("V1", "ResponseID"), ("ResponseId", "Response ID"), ("StartDate", "Start Date")}
    if landmarks & set(zip(names, top[0], strict=True)):
        return 1
    # The question text may be in any language, but a date has digits.
    dated = {"StartDate", "ResponseId"} <= set(names)
    return int(dated and bool(re.fullmatch(r"\D+", top[0][names.index("StartDate")])) and all(top[0]))


def _without_previews(table: Table) -> Table:
    frame = table.frame
    marked = np.zeros(len(frame), dtype=bool)
    identifiers = frame.loc[:, [str(name).casefold() in ("responseid", "v1") for name in frame.columns]]
    # Another tool's "Status" of 1 may mean anything.
    coded = "DistributionChannel" in frame or any(
        str(cell).startswith("R_") for cell in identifiers.iloc[:ROWS_SEARCHED].to_numpy().ravel()
    )
    for position, name in enumerate(frame.columns):
        legacy = re.fullmatch(r"V\d+", str(name)) and table.wording.get(name) == "Status"
        if name in QUALTRICS_MARKS or legacy:
            column = frame.iloc[:, position]
            marks = [cell for cell in column.dropna().unique() if _is_not_real(cell_text(cell), coded)]
            marked |= column.isin(marks).to_numpy()
    if marked.all() and len(frame):
        raise DataError(
            "Qualtrics marks every row as a preview, a test or spam. To analyse them all the same, remove "
            "the columns Status and DistributionChannel."
        )
    if not (count := int(marked.sum())):
        return table
    rows = "1 row" if count == 1 else f"{count:,} rows"
    note = f"The analysis leaves out {rows} that Qualtrics marked as a preview, a test or spam."
    return replace(table, frame=frame[~marked], notes=(*table.notes, note), kept=np.flatnonzero(~marked))


def _is_not_real(mark: str, coded: bool) -> bool:
    number = re.fullmatch(r"(\d+)(\.0+)?", mark)
    return coded and bool(int(number[1]) & _NOT_REAL) if number else bool(_NOT_REAL_WORDS.search(mark))


def _with_both_rows(table: Table, upper: list[str], lower: list[str]) -> Table:
    """A heading over several columns leaves the naming to the second row, unless that repeats a name."""
    names: list[str] = []
    full: list[str] = []
    heading = ""
    for position, (above, below) in enumerate(zip(upper, lower, strict=True)):
        heading = above or heading
        shared = not above or upper[position + 1 : position + 2] == [""]
        own = below if shared and below not in ("Response", "Open-Ended Response") else ""
        names.append(own or above or f"Unnamed: {position}")
        full.append(f"{heading} - {own}" if own and heading else names[-1])
    uses = Counter(names)
    columns = [name if uses[name] == 1 else long for name, long in zip(names, full, strict=True)]
    wording: dict[Hashable, str] = {
        name: long for name, long in zip(columns, full, strict=True) if name != long
    }
    table = _without_top(table, 1, "The column names were taken from two rows.")
    return replace(table, frame=table.frame.set_axis(columns, axis=1), wording=wording)
