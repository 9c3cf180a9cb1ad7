"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import chardet
import clevercsv
import pandas as pd
from pandas.api.types import union_categoricals

from raschreport.errors import DataError
from raschreport.read import layout, limits
from raschreport.read.header import ROWS_SEARCHED, find_header, named
from raschreport.read.table import Request, Table

# Other code pages cannot be told from Windows-1252 by a few names among numbers.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_NAME_IT = (
    'name its encoding in encoding=, such as "cp1250" (Central European), "cp1251" (Cyrillic), "gbk" '
    '(Chinese) or "cp932" (Japanese), or save it as UTF-8'
)
_BLOCK_CELLS = 2_000_000


def read_delimited(path: Path, request: Request) -> Table:
    lines = _count_lines(path) - ROWS_SEARCHED
    limits.check_file(lines, 1, request.max_rows)
    encoding = request.encoding or _encoding(path)
    try:
        with path.open(encoding=encoding, newline="") as file:
            table = _table(file, path, lines, request)
    except UnicodeError as error:
        raise DataError(f"{path.name} is not in the encoding {encoding}. Please {_NAME_IT}.") from error
    if request.encoding or encoding.lower().startswith(("ascii", "utf")):
        return table
    doubt = "The file does not state its encoding and was read as Windows-1252."
    return replace(table, encoding_doubt=f"{doubt} If its letters are wrong, {_NAME_IT}.")


def _table(file: TextIO, path: Path, lines: int, request: Request) -> Table:
    # A named encoding leaves the byte-order mark in the text.
    origin = file.tell() if file.read(1) == "\ufeff" else 0
    file.seek(origin)
    sample = "".join(file.readlines(50_000))
    # In a CSV file with any other delimiter, a space is part of a label.
    spaced = path.suffix.lower() in (".txt", ".dat", ".prn") or not re.search(r"[,;\t|]", sample)
    if spaced:
        layout.reject_fixed_width(sample, path.name)
    delimiter = _delimiter(sample, ",;\t| " if spaced else ",;\t|")
    # R's write.table puts a backslash before a quotation mark inside a cell.
    escape = "\\" if sample.startswith('"') and re.search(r'\\"[^",;\t|\s]', sample) else None

    def records() -> Iterator[list[str]]:
        file.seek(origin)
        source: Iterator[str] = iter(file.readline, "")
        if delimiter == " ":
            source = (line.strip(" \r\n") + "\n" for line in source)
        try:
            yield from csv.reader(source, delimiter=delimiter, escapechar=escape, skipinitialspace=True)
        except csv.Error as error:
            raise DataError(layout.UNCLOSED) from error

    top = list(islice(records(), ROWS_SEARCHED))
    start = find_header(top)
    header, first = top[start], top[start + 1 :]
    if layout.has_row_names(header, first, like_r=sample.startswith('"') or delimiter.isspace()):
        header = ["", *header]
    layout.reject_longer_rows(header, first, start + 2)
    # A line may end in a delimiter.
    width = max(len(header), *map(len, top[start:])) + (delimiter == " ")
    limits.check_file(lines, width, request.max_rows)
    list(islice(records(), start + 1))
    try:
        frame = _cells(file, delimiter, escape, width)
    except pd.errors.ParserError as error:
        layout.reject_longer_rows(header, islice(records(), start + 1, None), start + 2)
        raise DataError(layout.UNCLOSED if "EOF" in str(error) else f"{path.name}: {error}") from error
    if frame.iloc[:, len(header) :].notna().any(axis=None):
        layout.reject_longer_rows(header, islice(records(), start + 1, None), start + 2)
    layout.reject_swallowed_rows(frame, delimiter, start + 2)
    table = named(frame, top[:start], header)
    last = max(position for position, name in enumerate(header) if name.strip())
    if frame[last].isna().any():
        short = layout.shorter_rows(last + 1, islice(records(), start + 1, None), start + 2, delimiter)
        return replace(table, notes=(*table.notes, *short))
    return table


def _delimiter(sample: str, candidates: str) -> str:
    """Quotation marks are taken out first, since a stray one would hide the delimiters after it."""
    plain = re.sub(r'"[^"\r\n]*"', "x", sample).replace('"', "").replace("'", "")
    dialect = clevercsv.Detector().detect(plain, delimiters=list(candidates)) if plain.strip() else None
    return (dialect and dialect.delimiter) or ","


def _cells(file: TextIO, delimiter: str, escape: str | None, width: int) -> pd.DataFrame:
    blocks = pd.read_csv(
        file,
        sep=delimiter,
        escapechar=escape,
        names=range(width),
        dtype=str,  # 007 is not 7
        chunksize=max(_BLOCK_CELLS // width, 1000),
        skipinitialspace=True,
        keep_default_na=False,  # "None" may be a response
        na_values=[""],
    )
    frames = [block.astype("category") for block in blocks]
    return pd.DataFrame({i: union_categoricals([block[i] for block in frames]) for i in range(width)})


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
