"""Responses as an xarray Dataset that netCDF can hold, with no pickle."""

import json
from dataclasses import asdict
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.responses.coding import Column, Derived
from raschreport.responses.model import Item, Responses

if TYPE_CHECKING:
    import xarray as xr


def to_dataset(responses: Responses) -> "xr.Dataset":
    """All text goes into one JSON document, since netCDF restricts names and the size of attributes."""
    import xarray as xr

    index = responses.index
    unnamed = index.set_names([None] * index.nlevels)  # a name may be another level's number
    levels = [_pack(unnamed.get_level_values(level)) for level in range(index.nlevels)]
    description = {
        "items": [asdict(item) | {"column": _portable(item.column)} for item in responses.items],
        "lowest": responses.lowest,
        "groups": {name: list(group.categories) for name, group in responses.groups.items()},
        "group_coding": {name: asdict(coding) for name, coding in responses.group_coding.items()},
        "notes": responses.notes,
        "cautions": responses.cautions,
        "index_names": [_portable(name) for name in index.names],
        "index_kinds": [kind for kind, _ in levels],
        "multi_index": isinstance(index, pd.MultiIndex),
    }
    variables: dict[str, Any] = {
        "responses": (("row", "item"), responses.values),
        "description": ("description_byte", _bytes(json.dumps(description).encode())),
    }
    for number, group in enumerate(responses.groups.values()):
        variables[f"group_{number}"] = ("row", np.array(group.codes))
    for number, (_, content) in enumerate(levels):
        variables[f"index_{number}"] = (f"index_{number}_byte", _bytes(content))
    return xr.Dataset(variables)


def from_dataset(dataset: "xr.Dataset") -> Responses:
    stored = json.loads(dataset["description"].to_numpy().tobytes())
    levels = [
        _unpack(kind, dataset[f"index_{number}"].to_numpy().tobytes())
        for number, kind in enumerate(stored["index_kinds"])
    ]
    index = pd.MultiIndex.from_arrays(levels) if stored["multi_index"] else levels[0]
    items = tuple(
        Item(**{key: _tuples(item[key]) for key in item.keys() - {"coding"}}, coding=_coding(item["coding"]))
        for item in stored["items"]
    )
    return Responses(
        values=dataset["responses"].to_numpy().astype(np.int8),
        items=items,
        lowest=stored["lowest"],
        index=index.set_names(list(_tuples(stored["index_names"]))),
        groups={
            name: pd.Categorical.from_codes(dataset[f"group_{number}"].to_numpy(), categories=categories)
            for number, (name, categories) in enumerate(stored["groups"].items())
        },
        notes=tuple(stored["notes"]),
        cautions=tuple(stored["cautions"]),
        group_coding={name: _column(coding) for name, coding in stored["group_coding"].items()},
    )


def _pack(level: pd.Index) -> tuple[str, bytes]:
    """Parquet keeps pandas' types: time zones, nullable integers, periods. Mixed objects go as JSON."""
    if isinstance(level, pd.RangeIndex):
        return "range", json.dumps([level.start, level.stop, level.step]).encode()
    if level.dtype == object and level.inferred_type not in ("string", "date", "time", "decimal", "bytes"):
        return "json", json.dumps([_portable(label) for label in level]).encode()
    if isinstance(level, pd.CategoricalIndex) and level.categories.inferred_type != "string":
        return _pack(pd.Index(np.asarray(level)))
    return "parquet", pd.DataFrame({"level": level}).to_parquet(index=False)


def _unpack(kind: str, content: bytes) -> pd.Index:
    if kind == "range":
        return pd.RangeIndex(*json.loads(content))
    if kind == "json":
        return pd.Index(list(_tuples(json.loads(content))), dtype=object, tupleize_cols=False)
    return pd.Index(pd.read_parquet(BytesIO(content))["level"])


def _bytes(content: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(content, dtype=np.uint8)


def _portable(label: Any) -> Any:
    """A label as JSON holds it: itself if it is a number, string or tuple of them, otherwise its text."""
    if isinstance(label, tuple):
        return [_portable(part) for part in label]
    if isinstance(label, np.number | np.bool_):
        return label.item()
    return label if label is None or isinstance(label, int | float | str) else str(label)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _column(stored: dict[str, Any]) -> Column:
    return Column(**{key: _tuples(value) for key, value in stored.items()})


def _coding(stored: dict[str, Any]) -> Column | Derived:
    if "parts" not in stored:
        return _column(stored)
    return Derived(
        tuple(map(_coding, stored["parts"])), tuple(stored["renumbered"]), _tuples(stored["within"])
    )
