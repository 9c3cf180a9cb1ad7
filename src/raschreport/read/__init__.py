"""From a file or a DataFrame to a table of raw cells."""

import codecs
import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.binary import READSTAT, read_parquet, read_statistical
from raschreport.read.delimited import read_delimited
from raschreport.read.exports import tidied
from raschreport.read.r_files import read_r
from raschreport.read.table import Request, Selector, Table, from_frame
from raschreport.read.workbook import read_workbook

__all__ = ["Data", "Table", "load"]

type Data = pd.DataFrame | str | os.PathLike[str]

READERS: dict[str, Callable[[Path, Request], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".prn"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    **dict.fromkeys(READSTAT, read_statistical),
    **dict.fromkeys([".rds", ".rda", ".rdata"], read_r),
    ".parquet": read_parquet,
}


def load(
    data: Data,
    max_rows: int = limits.PEOPLE,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    select: Selector = list,
) -> Table:
    """`select` tells the wanted table from the others in a file, and the columns that need not be read."""
    if isinstance(data, pd.DataFrame):
        if sheet is not None or encoding is not None:
            raise DataError("sheet= and encoding= are for files. Leave them out with a DataFrame.")
        table = from_frame(data)
    elif isinstance(data, str | os.PathLike):
        table = _read(Path(data).expanduser(), Request(max_rows, sheet, encoding, select))
    else:
        raise DataError(
            f"The data must be a pandas DataFrame or the path of a file, not {type(data).__name__}."
        )
    table = tidied(table)
    if table.frame.empty:
        raise DataError("The data have no rows of responses.")
    return table


def _read(path: Path, request: Request) -> Table:
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise DataError(f"{path.name} is not of a known type. These are read: {', '.join(READERS)}.")
    if request.sheet is not None and READERS[suffix] is not read_workbook:
        raise DataError(f"{path.name} is not a workbook. Leave out sheet=.")
    if request.encoding is not None:
        try:
            codecs.lookup(request.encoding)
        except (LookupError, TypeError) as error:
            raise DataError(
                f'encoding= must be a name such as "utf-8" or "cp1251", not {request.encoding!r}.'
            ) from error
    limits.check(path.stat().st_size, limits.FILE_BYTES, "bytes", "Save only the columns that are needed.")
    try:
        return READERS[suffix](path, request)
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise DataError(f"{path.name} could not be read as a {suffix} file: {str(error).strip()}") from error
