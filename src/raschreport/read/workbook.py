"""Excel and OpenDocument workbooks."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.exports import tidied
from raschreport.read.formulas import failed_cells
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
        found: dict[str, Table | DataError] = {}
        for name in candidates:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height < 2 or sheet.width < 2:
                continue
            try:
                found[name] = table = _table(path, sheet, request)
                if request.select(list(tidied(table).frame.columns)) is not None:
                    found = {name: table}
                    break
            except DataError as error:  # raised below, unless a later sheet has the data
                found[name] = error
    if not found:
        which = "sheet" if request.sheet is None else f'sheet "{candidates[0]}"'
        raise DataError(f"{path.name} has no {which} with a table in it.")
    name, first = next(iter(found.items()))
    others = ""
    if len(candidates) > 1:
        others = f'Sheet "{name}" was read; sheet= chooses among {_numbered(names)}.'
    if isinstance(first, DataError):
        raise DataError(f"{first} {others}".strip()) from first
    notes = first.notes
    if len(names) > 1 and name in names:
        notes = (f"Sheet {names.index(name) + 1} of the {len(names)} in the workbook was read.", *notes)
    return replace(first, notes=notes, other_tables=others)


def _numbered(names: list[str]) -> str:
    return ", ".join(f'{number} "{name}"' for number, name in enumerate(names, 1))


def _named_sheet(wanted: str | int, visible: list[str], every: list[str]) -> str:
    numbered = {str(number): name for number, name in enumerate(visible, 1)}
    by_name = {name.strip().casefold(): name for name in every}
    # A sheet may be named "2", or 2024.
    options = numbered | by_name if isinstance(wanted, str) else by_name | numbered
    if (name := options.get(str(wanted).strip().casefold())) is None:
        raise DataError(f"sheet={wanted!r} names no sheet. Give a name or a number: {_numbered(visible)}.")
    return name


def _table(path: Path, sheet: Any, request: Request) -> Table:
    from python_calamine import CellError

    limits.check_file(sheet.height - ROWS_SEARCHED, sheet.width, request.max_rows)
    rows = [
        [cell.value if type(cell) is CellError else cell for cell in row]
        for row in sheet.to_python(preserve_errors=True)
    ]
    top, left = sheet.start
    for (row, column), text in failed_cells(path, sheet.name).items():
        if row >= top and 0 <= column - left < sheet.width:
            rows += [[""] * sheet.width for _ in range(row - top + 1 - len(rows))]
            rows[row - top][column - left] = text
    start = find_header(rows[:ROWS_SEARCHED])
    frame = pd.DataFrame(rows[start + 1 :], columns=range(sheet.width), dtype=object)
    return named(frame.mask(frame == ""), rows[:start], rows[start])
