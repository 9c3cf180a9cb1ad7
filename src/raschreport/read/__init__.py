"""From a file or a DataFrame to a table of raw cells."""

import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.binary import READSTAT, read_parquet, read_statistical, read_workbook
from raschreport.read.delimited import read_delimited
from raschreport.read.header import without_qualtrics_rows
from raschreport.read.r_files import read_r
from raschreport.read.table import Table, from_frame

__all__ = ["Data", "Table", "load"]

type Data = pd.DataFrame | str | os.PathLike[str]

READERS: dict[str, Callable[[Path, int], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    **dict.fromkeys(READSTAT, read_statistical),
    **dict.fromkeys([".rds", ".rda", ".rdata"], read_r),
    ".parquet": read_parquet,
}


def load(data: Data, max_rows: int = limits.PEOPLE) -> Table:
    if isinstance(data, pd.DataFrame):
        table = from_frame(data)
    elif isinstance(data, str | os.PathLike):
        table = _read(Path(data).expanduser(), max_rows)
    else:
        raise DataError(
            f"The data must be a pandas DataFrame or the path of a file, not {type(data).__name__}."
        )
    table = without_qualtrics_rows(table)
    if table.frame.empty:
        raise DataError("The data have no rows of responses.")
    return table


def _read(path: Path, max_rows: int) -> Table:
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise DataError(f"{path.name} is not of a known type. These are read: {', '.join(READERS)}.")
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", "Save only the columns that are needed.")
    try:
        return READERS[suffix](path, max_rows)
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise DataError(f"{path.name} could not be read as a {suffix} file: {str(error).strip()}") from error
