"""A calibration as JSON, and back. docs/calibration-file.md describes every field."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from raschreport.calibration.instrument import Instrument
from raschreport.errors import DataError
from raschreport.models.model import FAMILIES
from raschreport.models.quadrature import Axis
from raschreport.models.scores import Scores
from raschreport.models.summary import Summary
from raschreport.responses.coding import Column, Derived, Split
from raschreport.responses.model import Item
from raschreport.responses.storage import portable, tuples
from raschreport.statistics.persons import Calibrated

FORMAT, FORMAT_VERSION = "raschreport calibration", 1
_LONGEST_LINE = 120

type Plain = dict[str, Any]


def to_text(title: str, instruments: Mapping[str, Instrument]) -> str:
    content = {"format": FORMAT, "format_version": FORMAT_VERSION, "title": title}
    content["instruments"] = [{"name": name, **_describe(own)} for name, own in instruments.items()]
    return _laid_out(content | {"sha256": _checksum(content)}) + "\n"


def from_text(text: str | bytes, name: str) -> tuple[str, dict[str, Instrument]]:
    """The title and the instruments. `name` is the file's, for messages."""
    damaged = f"{name} is damaged, or is not a calibration. Get a new copy, or save it again from its report."
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(damaged) from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int) or content.get("format") != FORMAT:
        raise DataError(damaged)
    if version > FORMAT_VERSION:
        raise DataError(
            f"{name} is a calibration in a newer format, {version}. This raschreport reads up to format "
            f"{FORMAT_VERSION}; upgrade raschreport to open it."
        )
    if content.pop("sha256", None) != _checksum(content):
        raise DataError(
            f"{name} is damaged, or was edited after it was saved. Get a new copy, or save it again from "
            "its report."
        )
    try:
        return content["title"], {own["name"]: _restore(own) for own in content["instruments"]}
    except (LookupError, TypeError, ValueError) as error:
        raise DataError(damaged) from error


def _checksum(content: Plain) -> str:
    """Of the values alone, so that it survives other line ends, indents and ways to write a number."""
    numbers_alike = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(numbers_alike, sort_keys=True).encode()).hexdigest()


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with a line for each short value and for each list of numbers or of pairs."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(line) <= _LONGEST_LINE or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        entries = (f"{inner}{_laid_out(key)}: {_laid_out(own, inner)}" for key, own in value.items())
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    if isinstance(value[0], float) or (isinstance(value[0], list) and len(value[0]) == 2):
        return line
    return "[\n" + ",\n".join(inner + _laid_out(own, inner) for own in value) + f"\n{indent}]"


def _describe(own: Instrument) -> Plain:
    return {
        "people": own.people,
        "reported_model": own.reported,
        "lowest_code": own.lowest,
        "revisions": own.revisions,
        "left_out": list(own.left_out),
        "items": [
            {"name": item.name, "wording": item.wording, "labels": list(item.labels), "top": item.top}
            | ({} if item.column == item.name else {"label_in_data": portable(item.column)})
            | {"coding": _describe_coding(item.coding)}
            for item in own.items
        ],
        "groups": {
            name: {"names": list(groups), "coding": _describe_coding(own.group_coding[name])}
            for name, groups in own.groups.items()
        },
        "models": {name: _describe_model(model, own.items) for name, model in own.models.items()},
    }


def _restore(stored: Plain) -> Instrument:
    items = tuple(
        Item(
            own["name"],
            own["wording"],
            tuple(own["labels"]),
            tuples(own.get("label_in_data", own["name"])),
            own["top"],
            _restore_coding(own["coding"]),
        )
        for own in stored["items"]
    )
    return Instrument(
        items=items,
        lowest=stored["lowest_code"],
        groups={name: tuple(own["names"]) for name, own in stored["groups"].items()},
        group_coding={name: _restore_column(own["coding"]) for name, own in stored["groups"].items()},
        models={
            name: _restore_model(stored["models"][name], FAMILIES[name].scales, items)
            for name in FAMILIES
            if name in stored["models"]
        },
        reported=stored["reported_model"],
        people=stored["people"],
        left_out=tuple(stored["left_out"]),
    )


def _describe_coding(coding: Column | Derived | None) -> Plain:
    """Whatever is empty or false is left out."""
    assert coding is not None
    if isinstance(coding, Derived):
        optional: Plain = {
            "renumbered": list(coding.renumbered),
            "only_for": coding.within and asdict(coding.within),
        }
        described: Plain = {"sum_of": [_describe_coding(part) for part in coding.parts]}
    else:
        optional = {name: getattr(coding, name) for name in ("top", "reversed", "stated", "missing_ranges")}
        values = [[int(k) if isinstance(k, float) and k.is_integer() else k, v] for k, v in coding.values]
        described = {"column": coding.name, "values": values}
        described |= {} if coding.otherwise is None else {"otherwise": coding.otherwise}
    return described | {name: value for name, value in optional.items() if value}


def _restore_coding(stored: Plain) -> Column | Derived:
    if "column" in stored:
        return _restore_column(stored)
    split = stored.get("only_for")
    return Derived(
        tuple(map(_restore_coding, stored["sum_of"])),
        tuple(stored.get("renumbered", ())),
        split and Split(split["variable"], tuple(split["groups"]), split["item"]),
    )


def _restore_column(stored: Plain) -> Column:
    values = tuple((key if isinstance(key, str) else float(key), value) for key, value in stored["values"])
    optional = ("top", "reversed", "stated", "missing_ranges", "otherwise")
    return Column(stored["column"], values, **{key: tuples(stored[key]) for key in optional if key in stored})


def _describe_model(model: Calibrated, items: tuple[Item, ...]) -> Plain:
    summary, scales = model.summary, {}
    estimate, se = summary.estimate.tolist(), summary.se.tolist()
    for part in model.parts:
        span, (mean, sd) = summary.thresholds_of(part.name), summary.population(part.name)
        by_item = (part.by_item(values[span]) for values in (summary.estimate, summary.se))
        scales[part.name] = {
            "items": [
                {"name": items[j].name, "first": int(first), "thresholds": own.tolist(), "se": error.tolist()}
                for j, first, own, error in zip(part.columns, part.offset, *by_item, strict=True)
            ],
            "population": {
                "mean": estimate[mean],
                "sd": estimate[sd],
                "mean_se": se[mean],
                "log_sd_se": se[sd],
            },
        }
    described: Plain = {"scales": scales}
    if len(model.parts) == 2:
        described["correlation"] = {"estimate": estimate[-1], "fisher_z_se": se[-1]}
    return described | {
        "grid": [axis._asdict() for axis in summary.grid],
        "shape": summary.density.tolist(),
        "shared_errors": summary.shared.tolist(),
        "own_errors": [block.tolist() for block in summary.own],
    }


def _restore_model(stored: Plain, names: tuple[str, ...], items: tuple[Item, ...]) -> Calibrated:
    scales, position = [stored["scales"][name] for name in names], [item.name for item in items]
    parts = tuple(
        Scores(
            name,
            columns=np.array([position.index(own["name"]) for own in scale["items"]]),
            offset=np.array([own["first"] for own in scale["items"]], dtype=np.int8),
            top=np.array([len(own["thresholds"]) for own in scale["items"]], dtype=np.int64),
            values=np.zeros((0, len(scale["items"])), dtype=np.int8),
            count=np.zeros(0, dtype=np.int64),
        )
        for name, scale in zip(names, scales, strict=True)
    )

    def parameters(threshold: str, mean: str, sd: str, correlation: str) -> np.ndarray:
        values = [value for scale in scales for own in scale["items"] for value in own[threshold]]
        values += [scale["population"][name] for name in (mean, sd) for scale in scales]
        return np.array(values + ([stored["correlation"][correlation]] if len(scales) == 2 else []), float)

    summary = Summary(
        scales={part.name: int(part.top.sum()) for part in parts},
        estimate=parameters("thresholds", "mean", "sd", "estimate"),
        se=parameters("se", "mean_se", "log_sd_se", "fisher_z_se"),
        shared=np.array(stored["shared_errors"], dtype=float),
        own=tuple(np.array(block, dtype=float) for block in stored["own_errors"]),
        grid=tuple(Axis(**axis) for axis in stored["grid"]),
        density=np.array(stored["shape"], dtype=float),
    )
    if not np.isfinite(summary.points.vectors).all():
        raise ValueError("A parameter is not a number.")
    return Calibrated(parts, summary, summary.points)
