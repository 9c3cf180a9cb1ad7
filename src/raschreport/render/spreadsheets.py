"""Tables as CSV files and as one workbook, in which no cell can become a formula."""

import codecs
import io
import math
from collections.abc import Mapping
from datetime import datetime
from numbers import Real
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

_LONGEST_SHEET_NAME = 31
_SHEET_ROWS = 1_048_575
_MANY_ROWS = 20_000


def _defused(value: Any) -> Any:
    """CSV has no cell types, so text that a spreadsheet would run gets a leading apostrophe."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠")) else value
    )


def csv_file(table: "DataFrame") -> bytes:
    import csv

    safe = table.rename(columns=_defused)
    for position in range(safe.shape[1]):
        if (column := safe.iloc[:, position]).dtype.kind == "O":
            safe.isetitem(position, column.astype(object).map(_defused))
    if len(safe) > _MANY_ROWS and all(dtype.kind in "iufbO" for dtype in safe.dtypes):
        return codecs.BOM_UTF8 + _quickly(safe)
    # Quoted text stays in one cell where the list separator is a semicolon. Excel needs the BOM.
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").encode("utf-8-sig")


def _quickly(table: "DataFrame") -> bytes:
    """Arrow writes numbers ten times as fast as pandas, and quotes text too."""
    import pyarrow as pa
    from pyarrow import csv

    columns = [pa.array(own.astype("string") if own.dtype.kind == "O" else own) for _, own in table.items()]
    buffer = io.BytesIO()
    csv.write_csv(pa.table(columns, names=list(map(str, table.columns))), buffer)
    return buffer.getvalue()


def _sheet_name(name: str, taken: set[str]) -> str:
    candidate, number = name[:_LONGEST_SHEET_NAME], 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{name[: _LONGEST_SHEET_NAME - 4]}~{number}"
    taken.add(candidate.lower())
    return candidate


def _write_sheet(sheet: Any, table: "DataFrame", bold: Any) -> None:
    import numpy as np
    import pandas as pd

    sheet.freeze_panes(1, 0)
    for column, name in enumerate(table.columns):
        longest = max(len(str(value)) for value in [name, *table.iloc[:200, column]])
        numeric = table.dtypes.iloc[column].kind == "f"
        sheet.set_column(column, column, max(len(str(name)), 10 if numeric else min(longest, 50)) + 2)
        sheet.write_string(0, column, str(name), bold)
    for row, values in enumerate(table.itertuples(index=False, name=None), start=1):
        for column, value in enumerate(values):
            if isinstance(value, bool | np.bool_):
                sheet.write_boolean(row, column, bool(value))
            # Excel keeps 15 digits, which would corrupt a longer identifier.
            elif isinstance(value, int | np.integer) and abs(int(value)) >= 10**15:
                sheet.write_string(row, column, str(value))
            elif isinstance(value, Real) and math.isfinite(value):
                sheet.write_number(row, column, value)
            elif pd.isna(value) is not True:
                sheet.write_string(row, column, str(value))


def workbook(tables: Mapping[str, "DataFrame"]) -> bytes:
    """One sheet a table; a table longer than Excel allows continues on further sheets."""
    import xlsxwriter

    buffer = io.BytesIO()
    taken: set[str] = set()
    with xlsxwriter.Workbook(buffer) as book:
        # A fixed date, so that the same tables give the same file.
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            for start in range(0, max(len(table), 1), _SHEET_ROWS):
                sheet = book.add_worksheet(_sheet_name(name, taken))
                _write_sheet(sheet, table.iloc[start : start + _SHEET_ROWS], bold)
    return buffer.getvalue()
