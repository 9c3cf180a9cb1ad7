"""Find the column names among the first rows of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from raschreport.errors import DataError
from raschreport.read.table import Table

ROWS_SEARCHED = 100

type Rows = Sequence[Sequence[Any]]

# An e-mail address, an IP address, or a date with a time of day.
_PERSONAL = re.compile(r"\S+@\S+\.\w+|\d+(\.\d{1,3}){3}|[\d/.-]{8,10}[ T](?!00:00)\d?\d:\d\d.*")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")


def cell_text(cell: Any) -> str:
    """A cell as a person would type it: no padding, and 3 for 3.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return " ".join(str(cell).split())


def find_header(rows: Rows) -> int:
    """The first row that spans the table, alone or with a second row of names. Titles fill few cells."""
    text = [[cell_text(cell) for cell in row] for row in rows]
    sizes = [sum(map(bool, row)) for row in text]
    if not (width := max(sizes, default=0)):
        raise DataError("The file is empty.")
    for number, (row, size) in enumerate(zip(text, sizes, strict=True)):
        if size > 1 and continues_names(row, text[number + 1 :]):
            return number
        # A column of row numbers often has no name, and R leaves no cell for it.
        if size >= 0.7 * width or (size == width - 1 > 1 and (not row[0] or len(row) == size)):
            break
    if _holds_answers(row, text[number + 1 :]):
        raise DataError(
            f"The file seems to have no column names: row {number + 1}, the first that spans the table, "
            "looks like a person's answers. Put a row of names, such as q1, q2, above the answers, with a "
            "name for every column."
        )
    return number


def continues_names(names: list[str], below: list[list[str]]) -> bool:
    """Whether the next row names the columns under a heading, as in SurveyMonkey's exports."""
    if len(below) < 2:
        return False
    second, *body = below
    columns = range(max(len(names), len(second)))
    pairs = [(_cell(names, i), _cell(second, i)) for i in columns]
    first = next(pair for pair in pairs if any(pair))
    if first[1] or not any(second):
        return False
    if first[0].casefold().replace("_", " ") == "respondent id" and "collector" in " ".join(names).casefold():
        return True
    filled = [i for i in columns if pairs[i][1]]
    answers = [i for i in filled if any(_cell(row, i) == pairs[i][1] for row in body)]
    under_heading = [lower for upper, lower in pairs if lower and not upper]
    return len(under_heading) > 1 and not answers and not any(map(_NUMBER.fullmatch, second))


def _cell(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""


def _holds_answers(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is like those below it. Columns may still be named 1, 2, 3 in order."""
    cells = [cell for cell in row if cell]
    if len(cells) > 2 and cells in ([str(i + start) for i in range(len(cells))] for start in (0, 1)):
        return False
    body = [other for other in below if other != row]
    seen = Counter(cell for other in body for cell in other)
    repeated = [cell for cell, count in Counter(cells).items() if count > 1 and seen[cell] > 1]

    def fits(position: int, cell: str) -> bool:
        """An answer that others gave, or a value among measurements, identifiers, names or comments."""
        column = [text for other in body if (text := _cell(other, position))]
        distinct = set(column)
        if seen[cell] > 1 or (len(distinct) > 11 and _shape(cell) in map(_shape, distinct)):
            return True
        return answers > 2 and len(set(map(_shape, distinct))) >= 0.7 * len(column)

    answers = sum(seen[cell] > 1 for cell in cells)
    personal = [cell for cell in cells if _PERSONAL.fullmatch(cell) and _shape(cell) in map(_shape, seen)]
    return bool(repeated or personal) or all(fits(i, cell) for i, cell in enumerate(row) if cell)


def reject_answers_as_names(names: list[str], below: list[list[str]]) -> None:
    """From a file with no names, pandas makes 3, 3.1, 2 of a first person who answered 3, 3, 2."""
    stems = [re.sub(r"\.[1-9]\d?$", "", name) for name in names]
    renamed = any(stem != name and stem in names for stem, name in zip(stems, names, strict=True))
    numbered = len(set(stems)) > 1 and stems == sorted(stems)
    if renamed and not numbered and _holds_answers(stems, below):
        raise DataError(
            "The column names look like a person's answers. If the file has no row of names, read it with "
            "header=None."
        )


def _shape(cell: str) -> str:
    """P017 and P4 have one shape, and so have any two e-mail addresses."""
    return "@" if "@" in cell else re.sub(r"\d+", "0", cell)


def named(frame: pd.DataFrame, above: Rows, header: Sequence[Any]) -> Table:
    """Name the columns of `frame`, dropping those with neither a name nor content."""
    names = [cell_text(cell) for cell in header] + [""] * (frame.shape[1] - len(header))
    kept = [i for i, name in enumerate(names) if name or frame.iloc[:, i].notna().any()]
    frame = frame.iloc[:, kept].set_axis([names[i] or f"Unnamed: {i}" for i in kept], axis=1)
    titled = any(cell_text(cell) for row in above for cell in row)
    notes = ("Text above the column names was skipped.",) if titled else ()
    return Table(frame, notes=notes, from_text=True)
