"""Excel and OpenDocument workbooks."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.header import ROWS_SEARCHED, find_header, named
from raschreport.read.table import Request, Table


def read_workbook(path: Path, request: Request) -> Table:
    """The sheet asked for; otherwise the first visible one with the columns asked for, or with any table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.UNPACKED_BYTES, "bytes when unpacked", "Save it as CSV or Parquet.")
    with CalamineWorkbook.from_path(path) as book:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        candidates = (
            names if request.sheet is None else [_named_sheet(request.sheet, names, book.sheet_names)]
        )
        found: tuple[str, Table] | None = None
        for name in candidates:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height > 1 and sheet.width > 1:
                table = _table(sheet, request)
                if request.holds(list(table.frame.columns)):
                    found = name, table
                    break
                found = found or (name, table)
    if found is None:
        which = "sheet" if request.sheet is None else f'sheet "{candidates[0]}"'
        raise DataError(f"{path.name} has no {which} with a table in it.")
    name, table = found
    if len(names) > 1 and name in names:
        note = f"Sheet {names.index(name) + 1} of the {len(names)} in the workbook was read."
        return replace(table, notes=(note, *table.notes))
    return table


def _named_sheet(wanted: str | int, visible: list[str], every: list[str]) -> str:
    numbered = {str(number): name for number, name in enumerate(visible, 1)}
    by_name = {name.strip().casefold(): name for name in every}
    # A sheet may be named "2", or 2024.
    options = numbered | by_name if isinstance(wanted, str) else by_name | numbered
    if (name := options.get(str(wanted).strip().casefold())) is None:
        known = ", ".join(f'{number} "{name}"' for number, name in numbered.items())
        raise DataError(f"sheet={wanted!r} names no sheet. Give the name or number of one of these: {known}.")
    return name


def _table(sheet: Any, request: Request) -> Table:
    limits.check_file(sheet.height - ROWS_SEARCHED, sheet.width, request.max_rows)
    rows = sheet.to_python()
    start = find_header(rows[:ROWS_SEARCHED])
    frame = pd.DataFrame(rows[start + 1 :], columns=range(sheet.width), dtype=object)
    return named(frame.mask(frame == ""), rows[:start], rows[start])
