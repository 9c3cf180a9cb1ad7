"""Data frames and matrices saved by R, with the labels that haven, Hmisc and labelled attach to columns."""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.read.table import Request, Table

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


def read_r(path: Path, request: Request) -> Table:
    import rdata

    _check_unpacked_size(path)
    with warnings.catch_warnings():
        # Tibbles and labelled columns are read as their underlying class, and the suffix does not matter.
        warnings.filterwarnings("ignore", "Missing constructor|Wrong extension|Unknown file type")
        parsed = rdata.parser.parse_file(path)
        convert = rdata.conversion.SimpleConverter(
            default_encoding=request.encoding or parsed.extra.encoding or "utf-8"
        ).convert

        tables = [
            _table(node, convert)
            for node in _saved(parsed.object)
            if _is_frame(facts := _attributes(node, convert)) or len(facts.get("dim", ())) == 2
        ]
    if len(tables) > 1:
        tables = [
            table for table in tables if request.select(list(table.frame.columns)) is not None
        ] or tables
    if len(tables) != 1:
        raise DataError(
            f"{path.name} holds {len(tables)} data frames or matrices that could be the data. Save the one "
            "to analyse by itself, with saveRDS(as.data.frame(x), file)."
        )
    rows, columns = tables[0].frame.shape
    limits.check_file(rows, columns, request.max_rows)
    return tables[0]


def _attributes(node: Any, convert: Any) -> dict[str, Any]:
    return convert(node.attributes) if node.attributes else {}


def _is_frame(facts: dict[str, Any]) -> bool:
    return "data.frame" in facts.get("class", ())


def _table(root: Any, convert: Any) -> Table:
    """Column by column, since converting a whole frame loses labels and repeated names."""
    columns = list(_columns(root, "", convert))
    frame = pd.concat([values for _, values, _ in columns], axis=1)
    table = Table(frame.set_axis([name for name, _, _ in columns], axis=1))
    about = _attributes(root, convert)
    rows = about["row.names"] if _is_frame(about) else _dimension_names(about)[0]
    if rows is not None and rows.dtype.kind == "U":
        table.frame.index = pd.Index(rows.tolist())
    for name, _, node in columns:
        facts = _attributes(node, convert)
        if "label" in facts:
            table.wording[name] = str(facts["label"][0])
        if "labels" in facts:
            labels = _attributes(_attribute(node, "labels", convert), convert).get("names", ())
            table.value_labels[name] = dict(zip(_series(facts["labels"]), map(str, labels), strict=False))
        spans = [(code, code) for code in np.asarray(facts.get("na_values", [])).tolist()]
        table.declared_missing[name] = spans + ([tuple(facts["na_range"])] if "na_range" in facts else [])
    return table


def _columns(node: Any, name: str, convert: Any) -> Iterator[tuple[str, pd.Series, Any]]:
    """Each column's name, values and node. A matrix `resp` in a frame gives `resp.q1`, as in R."""
    facts = _attributes(node, convert)
    prefix = f"{name}." if name else ""
    if _is_frame(facts):
        for inner, child in zip(facts["names"].tolist(), node.value, strict=True):
            yield from _columns(child, prefix + inner, convert)
    elif len(facts.get("dim", ())) == 2:
        height, width = facts["dim"].tolist()
        values = _series(convert(replace(node, attributes=None)))
        names = _dimension_names(facts)[1]
        for j in range(width):
            inner = (f"{j + 1}" if name else f"V{j + 1}") if names is None else str(names[j])
            column = values.iloc[j * height : (j + 1) * height].reset_index(drop=True)
            yield name if name and width == 1 else prefix + inner, column, node
    else:
        yield name, _series(convert(node)), node


def _dimension_names(facts: dict[str, Any]) -> list[Any]:
    names = facts.get("dimnames", [None, None])
    return list(names.values() if isinstance(names, dict) else names)


def _check_unpacked_size(path: Path) -> None:
    with path.open("rb") as file:
        opener = _COMPRESSED.get(file.read(2), open)
    with opener(path, "rb") as file:
        size = 0
        while size <= limits.UNPACKED_BYTES and (block := file.read(1 << 22)):
            size += len(block)
    limits.check(size, limits.UNPACKED_BYTES, "bytes or more when unpacked", "Save it as CSV or Parquet.")


def _pairs(node: Any) -> Iterator[Any]:
    """The links of one of R's pair lists."""
    while node is not None and node.info.type.name == "LIST":
        yield node
        node = node.value[1]


def _saved(root: Any) -> list[Any]:
    """The objects in a file: a pair list of them in .rda, the object itself in .rds."""
    return [link.value[0] for link in _pairs(root)] or [root]


def _attribute(node: Any, name: str, convert: Any) -> Any:
    return next(link.value[0] for link in _pairs(node.attributes) if convert(link.tag) == name)


def _series(vector: Any) -> pd.Series:
    if isinstance(vector, np.ma.MaskedArray):
        return pd.Series(np.ma.filled(vector.astype(float), np.nan))
    if isinstance(vector, pd.Categorical) or getattr(vector, "ndim", None) == 1:
        return pd.Series(vector if isinstance(vector, pd.Categorical) else np.asarray(vector))
    return pd.Series([], dtype=object)  # a list inside the frame cannot be an item
