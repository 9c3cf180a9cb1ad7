"""Code new people exactly as an earlier sample was coded."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import Data, Table, limits, load
from raschreport.responses.cells import (
    Cells,
    Key,
    cells_of,
    declared_ranges,
    is_declared_missing,
    key_of,
    labels_of,
    reject_failed_formulas,
)
from raschreport.responses.coding import MISSING, Column, Derived
from raschreport.responses.groups import SMALLEST_GROUP
from raschreport.responses.identifiers import read_ids
from raschreport.responses.model import Responses
from raschreport.responses.names import Names, selector
from raschreport.responses.phrases import listed, quoted


def encode(
    responses: Responses, data: Data, *, sheet: str | int | None = None, encoding: str | None = None
) -> Responses:
    """Nothing is inferred from `data`. It needs the items, and any group they were split by."""
    needed = [part for item in responses.items for part in item.parts]
    needed += [split.variable for item in responses.items for split in item.splits]
    select = selector(needed, optional=None if responses.ids is None else [responses.ids.name])
    table = load(data, sheet=sheet, encoding=encoding, select=select)
    limits.check_design(len(table.frame), len(responses.items))
    names = Names(table.frame.columns)
    groups: dict[str, pd.Categorical] = {}

    def evaluate(coding: Column | Derived | None) -> NDArray[np.int8]:
        assert coding is not None
        if isinstance(coding, Column):
            return _translate(table, names, coding)
        if coding.within and (variable := coding.within.variable) not in groups:
            codes = _translate(table, names, responses.group_coding[variable])
            groups[variable] = pd.Categorical.from_codes(codes, dtype=responses.groups[variable].dtype)
        return coding.apply([evaluate(part) for part in coding.parts], groups)

    with table.explaining():
        values = np.column_stack([evaluate(item.coding) for item in responses.items])
    ids = None
    if responses.ids is not None and responses.ids.name in names:
        ids = read_ids(table.frame[names.one([responses.ids.name], "id")], table.from_text)
    index = table.frame.index.copy()
    return replace(
        responses,
        values=values,
        index=index,
        groups=groups,
        notes=(),
        cautions=(),
        covariates={},
        ids=ids,
        occasions=None,
    )


def _translate(table: Table, names: Names, coding: Column) -> NDArray[np.int8]:
    if coding.name not in names:
        raise DataError(
            f'The new data have no column "{coding.name}". Add it, with empty cells if it was not asked.'
        )
    column = names.one([coding.name], "data")
    reject_failed_formulas(table, column, [key for key, value in coding.values if value == MISSING])
    cells = cells_of(table, column)
    ranges = (*coding.missing_ranges, *declared_ranges(table, column))
    labels = labels_of(table, column)
    values = _by_label(dict(coding.values), labels)
    values |= {key: MISSING for key in cells.counts if is_declared_missing(key, ranges)}
    if coding.otherwise is not None:
        values = _other_groups(coding, cells, values) | values
    if unknown := [labels.get(key) or cells.shown[key] for key in cells.counts if key not in values]:
        known = [key for key, value in coding.values if value != MISSING]
        alike = [key for key in known if isinstance(key, str) == isinstance(key_of(unknown[0]), str)]
        raise DataError(
            f'Column "{coding.name}" of the new data has {quoted(unknown)}, outside the coding of the report '
            f"({listed(alike or known, 12)}). Correct or empty such cells."
        )
    return cells.translate(values)


def _other_groups(coding: Column, cells: Cells, known: dict[Key, int]) -> dict[Key, int]:
    """A calibration does not name its small groups, so it takes any value that it lacks for one of them."""
    assert coding.otherwise is not None
    others = [key for key in cells.counts if key not in known]
    if large := [cells.shown[key] for key in others if cells.counts[key] >= SMALLEST_GROUP]:
        warnings.warn(
            f'Column "{coding.name}" of the new data has {quoted(large)}, for which no item was split. These '
            "people were scored with the first group's items. Check the spelling.",
            stacklevel=2,
        )
    return dict.fromkeys(others, coding.otherwise)


def _by_label(values: dict[Key, int], labels: dict[Key, str]) -> dict[Key, int]:
    """A new file may have the same labels under other codes. Its remaining codes then mean nothing known."""
    keys = {code: key_of(label) for code, label in labels.items()}
    matched = {
        code: values[key] for code, key in keys.items() if isinstance(key, str) and key and key in values
    }
    scored = {code: value for code, value in matched.items() if value != MISSING}
    if all(values.get(code) == value for code, value in scored.items()):
        # Beyond the labels that agree, another label may be "Cannot say".
        inside = range(min(scored.values(), default=0), max(scored.values(), default=0))
        worded = [code for code, key in keys.items() if isinstance(key, str) and len(scored) > 1]
        doubted = {code for code in worded if values.get(code) not in (MISSING, *inside)}
        return {key: value for key, value in values.items() if key not in doubted} | matched
    return {key: value for key, value in values.items() if isinstance(key, str) or value == MISSING} | matched
