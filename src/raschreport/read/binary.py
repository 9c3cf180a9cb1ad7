"""Workbooks, Parquet, and the files of SPSS, Stata and SAS."""

import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.header import ROWS_SEARCHED, find_header, named
from raschreport.read.table import Table, from_frame

READSTAT = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".xpt": "xport", ".sas7bdat": "sas7bdat"}


def read_workbook(path: Path, max_rows: int) -> Table:
    """The first visible sheet that holds a table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.UNPACKED_BYTES, "bytes when unpacked", "Save it as CSV or Parquet.")
    with CalamineWorkbook.from_path(path) as book:
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in visible)
        sheet = next((sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1), None)
        if sheet is None:
            raise DataError(f"{path.name} has no sheet with a table in it.")
        limits.check_file(sheet.height - ROWS_SEARCHED, sheet.width, max_rows)
        rows = sheet.to_python()
    start = find_header(rows[:ROWS_SEARCHED])
    frame = pd.DataFrame(rows[start + 1 :], columns=range(sheet.width), dtype=object)
    table = named(frame.mask(frame == ""), rows[:start], rows[start])
    if len(visible) > 1:
        note = f"Sheet {visible.index(sheet.name) + 1} of the {len(visible)} in the workbook was read."
        return replace(table, notes=(note, *table.notes))
    return table


def read_parquet(path: Path, max_rows: int) -> Table:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    limits.check_file(shape.num_rows, shape.num_columns, max_rows)
    return from_frame(pd.read_parquet(path))


def read_statistical(path: Path, max_rows: int) -> Table:
    import pyreadstat

    kind = READSTAT[path.suffix.lower()]
    read = getattr(pyreadstat, f"read_{kind}")
    _, meta = read(path, metadataonly=True)
    # A SAS transport file does not state its length, but it is not compressed.
    rows = meta.number_rows or path.stat().st_size // max(sum(meta.variable_storage_width.values()), 1)
    limits.check_file(rows - ROWS_SEARCHED, meta.number_columns, max_rows)
    frame, meta = read(path, user_missing=True) if kind == "sav" else read(path)
    return Table(
        frame,
        wording={name: label for name, label in meta.column_names_to_labels.items() if label},
        value_labels={
            # Stata's labelled missing values (.a to .z) come with letters as their codes.
            name: {
                code: label for code, label in labels.items() if kind == "sav" or not isinstance(code, str)
            }
            for name, labels in meta.variable_value_labels.items()
        },
        declared_missing={
            name: [(span["lo"], span["hi"]) for span in spans] for name, spans in meta.missing_ranges.items()
        },
    )
