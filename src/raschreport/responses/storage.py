"""Responses as an xarray Dataset that netCDF can hold, with no pickle."""

import json
from dataclasses import asdict, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.responses.coding import MISSING, Column, Derived, Split
from raschreport.responses.model import Item, Occasions, Responses

if TYPE_CHECKING:
    import xarray as xr


def to_dataset(responses: Responses) -> "xr.Dataset":
    """All text goes into one JSON document, since netCDF restricts names and the size of attributes."""
    import xarray as xr

    index = responses.index
    unnamed = index.set_names([None] * index.nlevels)  # a name may be another level's number
    levels = [_pack(unnamed.get_level_values(level)) for level in range(index.nlevels)]
    description: dict[str, Any] = {
        "items": [asdict(item) | {"column": portable(item.column)} for item in responses.items],
        "lowest": responses.lowest,
        "groups": {name: list(group.categories) for name, group in responses.groups.items()},
        "group_coding": {name: asdict(coding) for name, coding in responses.group_coding.items()},
        "left_out": responses.left_out,
        "notes": responses.notes,
        "cautions": responses.cautions,
        "index_names": [portable(name) for name in index.names],
        "index_kinds": [kind for kind, _ in levels],
        "multi_index": isinstance(index, pd.MultiIndex),
        "covariates": {
            name: list(values.categories) if isinstance(values, pd.Categorical) else None
            for name, values in responses.covariates.items()
        },
    }
    variables: dict[str, Any] = {"responses": (("row", "item"), responses.values)}
    if responses.ids is not None:
        kind, content = _pack(pd.Index(responses.ids.array))
        description["ids"] = {"name": portable(responses.ids.name), "kind": kind}
        variables["ids"] = ("ids_byte", _bytes(content))
    if occasions := responses.occasions:
        kind, content = _pack(occasions.values)
        description["occasions"] = {"variable": occasions.variable, "kind": kind}
        variables |= {"person": ("row", occasions.person), "occasions": ("occasions_byte", _bytes(content))}
    variables["description"] = ("description_byte", _bytes(json.dumps(description).encode()))
    for number, values in enumerate(responses.covariates.values()):
        numbers = values.codes if isinstance(values, pd.Categorical) else values
        variables[f"covariate_{number}"] = ("row", np.array(numbers))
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
    index = index.set_names(list(tuples(stored["index_names"])))
    ids = None
    if about := stored.get("ids"):
        values = _unpack(about["kind"], dataset["ids"].to_numpy().tobytes())
        ids = pd.Series(values.array, index=index, name=tuples(about["name"]))
    covariates = {}
    for number, (name, levels) in enumerate(stored.get("covariates", {}).items()):
        numbers = dataset[f"covariate_{number}"].to_numpy()
        covariates[name] = numbers if levels is None else pd.Categorical.from_codes(numbers, levels)
    groups = {
        name: pd.Categorical.from_codes(dataset[f"group_{number}"].to_numpy(), categories=categories)
        for number, (name, categories) in enumerate(stored["groups"].items())
    }
    occasions = None
    if about := stored.get("occasions"):
        when, values = (
            groups[about["variable"]],
            _unpack(about["kind"], dataset["occasions"].to_numpy().tobytes()),
        )
        rows = dataset["person"].to_numpy(), when.codes.astype(np.intp)
        occasions = Occasions(about["variable"], *rows, values, tuple(when.categories))
    return Responses(
        values=dataset["responses"].to_numpy().astype(np.int8),
        items=tuple(map(_item, stored["items"])),
        lowest=stored["lowest"],
        index=index,
        groups=groups,
        notes=tuple(stored["notes"]),
        cautions=tuple(stored["cautions"]),
        group_coding={name: _column(coding) for name, coding in stored["group_coding"].items()},
        covariates=covariates,
        ids=ids,
        left_out=stored.get("left_out", {}),
        occasions=occasions,
    )


def _pack(level: pd.Index) -> tuple[str, bytes]:
    """Parquet keeps pandas' types: time zones, nullable integers, periods. Mixed objects go as JSON."""
    if isinstance(level, pd.RangeIndex):
        return "range", json.dumps([level.start, level.stop, level.step]).encode()
    if level.dtype == object and level.inferred_type not in ("string", "date", "time", "decimal", "bytes"):
        return "json", json.dumps([portable(label) for label in level]).encode()
    if isinstance(level, pd.CategoricalIndex) and level.categories.inferred_type != "string":
        return _pack(pd.Index(np.asarray(level)))
    return "parquet", pd.DataFrame({"level": level}).to_parquet(index=False)


def _unpack(kind: str, content: bytes) -> pd.Index:
    if kind == "range":
        return pd.RangeIndex(*json.loads(content))
    if kind == "json":
        return pd.Index(list(tuples(json.loads(content))), dtype=object, tupleize_cols=False)
    return pd.Index(pd.read_parquet(BytesIO(content))["level"])


def _bytes(content: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(content, dtype=np.uint8)


def portable(label: Any) -> Any:
    """A label as JSON holds it: itself if it is a number, string or tuple of them, otherwise its text."""
    if isinstance(label, tuple):
        return [portable(part) for part in label]
    if isinstance(label, np.number | np.bool_):
        return label.item()
    return label if label is None or isinstance(label, int | float | str) else str(label)


def tuples(value: Any) -> Any:
    return tuple(map(tuples, value)) if isinstance(value, list) else value


def _column(stored: dict[str, Any]) -> Column:
    return Column(**{key: tuples(value) for key, value in stored.items()})


def _item(stored: dict[str, Any]) -> Item:
    facts = {key: tuples(stored[key]) for key in ("name", "wording", "labels", "column", "top")}
    return Item(**facts, coding=_coding(stored["coding"], stored["name"]))


def _coding(stored: dict[str, Any], name: str) -> Column | Derived:
    """Format 1 leaves a column's direction, and the item that a split came from, to be worked out."""
    if "parts" not in stored:
        column = _column(stored)
        if "reversed" in stored:
            return column
        # The last entries are the highest categories of the input, in order.
        values = [value for _, value in column.values if value != MISSING]
        return replace(column, top=max(values), reversed=values[-1] < values[-2])
    within = stored["within"]
    if isinstance(within, list):
        variable, group = within
        name = name.removesuffix(f" ({group})")
        within = {"variable": variable, "groups": [group], "item": name}
    parts = stored["parts"]
    return Derived(
        tuple(_coding(part, name if len(parts) == 1 else _default_name(part)) for part in parts),
        tuple(stored["renumbered"]),
        within and Split(within["variable"], tuple(within["groups"]), within["item"]),
    )


def _default_name(coding: dict[str, Any]) -> str:
    return "+".join(map(_default_name, coding["parts"])) if "parts" in coding else str(coding["name"])
