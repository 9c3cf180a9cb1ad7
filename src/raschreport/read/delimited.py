"""CSV and its relatives."""

import csv
from itertools import islice
from pathlib import Path

import chardet
import clevercsv
import pandas as pd
from pandas.api.types import union_categoricals

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.header import ROWS_SEARCHED, find_header, named
from raschreport.read.table import Request, Table

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLOCK_CELLS = 2_000_000


def read_delimited(path: Path, request: Request) -> Table:
    lines = _count_lines(path) - ROWS_SEARCHED
    limits.check_file(lines, 1, request.max_rows)
    with path.open(encoding=request.encoding or _encoding(path), newline="") as file:
        sample = "".join(file.readlines(50_000))
        # Only in a .txt or .dat file can a space be the delimiter: elsewhere it is part of a label.
        candidates = list(",;\t| " if path.suffix.lower() in (".txt", ".dat") else ",;\t|")
        dialect = clevercsv.Detector().detect(sample, delimiters=candidates) if sample.strip() else None
        delimiter = (dialect and dialect.delimiter) or ","

        def records(count: int) -> list[list[str]]:
            file.seek(0)
            reader = csv.reader(iter(file.readline, ""), delimiter=delimiter, skipinitialspace=True)
            return list(islice(reader, count))

        top = records(ROWS_SEARCHED)
        start = find_header(top)
        header = top[start]
        _reject_longer_rows(header, top[start + 1 :], start + 2)
        width = max(len(header), *map(len, top[start:]))
        limits.check_file(lines, width, request.max_rows)
        records(start + 1)
        blocks = pd.read_csv(
            file,
            sep=delimiter,
            names=range(width),
            dtype=str,  # 007 is not 7
            chunksize=max(_BLOCK_CELLS // width, 1000),
            skipinitialspace=True,
            keep_default_na=False,  # "None" may be a response
            na_values=[""],
        )
        frames = [block.astype("category") for block in blocks]
    frame = pd.DataFrame({i: union_categoricals([block[i] for block in frames]) for i in range(width)})
    return named(frame, top[:start], header)


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(1 << 22), b"")
        return sum(block.count(b"\n") or block.count(b"\r") for block in blocks)


def _encoding(path: Path) -> str:
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise DataError(f"{path.name} is not a text file. Give it the suffix of its real format.")
    return found


def _reject_longer_rows(header: list[str], rows: list[list[str]], first_number: int) -> None:
    """There is no telling which of such a row's values belongs to which column."""
    for number, row in enumerate(rows, first_number):
        if any(cell.strip() for cell in row[len(header) :]):
            raise DataError(
                f"Row {number} has {len(row)} cells but there are {len(header)} column names. Name every "
                "column, row numbers included, and put quotes around any value that contains the delimiter."
            )
