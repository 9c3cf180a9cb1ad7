"""Data frames saved by R, with the labels that haven, Hmisc and labelled attach to columns."""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Iterator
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

        def attributes(node: Any) -> dict[str, Any]:
            return convert(node.attributes) if node.attributes else {}

        frames = [node for node in _saved(parsed.object) if "data.frame" in attributes(node).get("class", ())]
        if len(frames) != 1:
            raise DataError(
                f"{path.name} holds {len(frames)} data frames. Save the one to analyse by itself, with "
                "saveRDS(as.data.frame(x), file)."
            )
        about = attributes(frames[0])
        names = about["names"].tolist()
        # Column by column, since converting the whole frame loses labels and repeated names.
        columns = [_series(convert(node)) for node in frames[0].value]
        table = Table(pd.concat(columns, axis=1).set_axis(names, axis=1))
        limits.check_file(len(table.frame), len(names), request.max_rows)
        if about["row.names"].dtype.kind == "U":
            table.frame.index = pd.Index(about["row.names"].tolist())
        for name, node in zip(names, frames[0].value, strict=True):
            facts = attributes(node)
            if "label" in facts:
                table.wording[name] = str(facts["label"][0])
            if "labels" in facts:
                codes = _attribute(node, "labels", convert)
                labels = attributes(codes).get("names", ())
                table.value_labels[name] = dict(zip(_series(facts["labels"]), map(str, labels), strict=False))
            spans = [(code, code) for code in np.asarray(facts.get("na_values", [])).tolist()]
            table.declared_missing[name] = spans + ([tuple(facts["na_range"])] if "na_range" in facts else [])
    return table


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
    return pd.Series([], dtype=object)  # a list or matrix inside the frame cannot be an item
