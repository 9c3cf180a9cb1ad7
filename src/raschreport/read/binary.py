"""Parquet, and the files of SPSS, Stata and SAS."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.exports import QUALTRICS_MARKS
from raschreport.read.header import ROWS_SEARCHED
from raschreport.read.table import Request, Table, from_frame

READSTAT = {".sav": "sav", ".zsav": "sav", ".dta": "dta", ".xpt": "xport", ".sas7bdat": "sas7bdat"}


def read_parquet(path: Path, request: Request) -> Table:
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    limits.check_file(shape.num_rows, shape.num_columns, request.max_rows)
    return from_frame(pd.read_parquet(path))


def read_statistical(path: Path, request: Request) -> Table:
    import pyreadstat

    kind = READSTAT[path.suffix.lower()]
    read = partial(getattr(pyreadstat, f"read_{kind}"), encoding=request.encoding)
    _, meta = read(path, metadataonly=True)
    # A SAS transport file does not state its length, but it is not compressed.
    rows = meta.number_rows or path.stat().st_size // max(sum(meta.variable_storage_width.values()), 1)
    limits.check_file(rows - ROWS_SEARCHED, meta.number_columns, request.max_rows)
    # A comment that was cut in the middle of a letter, or an impossible date, fails the whole reading.
    names = meta.column_names
    used = {*(request.select(names) or names[:1]), *QUALTRICS_MARKS, "ResponseId"}
    options = {"user_missing": True} if kind == "sav" else {}
    try:
        frame, meta = read(path, usecols=[name for name in names if name in used], **options)
    except (pyreadstat.ReadstatError, OverflowError, UnicodeError) as error:
        raise DataError(
            f"{path.name} could not be read: {error}. If a column of text or dates is at fault, name the "
            "items in items= so that it is not read, or name the encoding of the text in encoding=."
        ) from error
    unread = np.broadcast_to(np.float32("nan"), len(frame))
    return Table(
        pd.DataFrame({name: frame.get(name, unread) for name in names}, copy=False),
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
