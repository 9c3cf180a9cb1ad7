"""Check and code data with one row per person."""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.read import Data, Table, limits, load
from raschreport.read.header import cell_text
from raschreport.responses import notes
from raschreport.responses.answers import Answers, read_answers, reject_non_answers, reject_unscorable
from raschreport.responses.cautions import find_cautions
from raschreport.responses.cells import BLANK, as_list, key_of
from raschreport.responses.coding import Column
from raschreport.responses.groups import read_group
from raschreport.responses.model import Responses
from raschreport.responses.names import Names
from raschreport.responses.phrases import agree, quoted
from raschreport.responses.scale import coded_item, settle_scale
from raschreport.responses.selection import select_items


def prepare(
    data: Data | Table,
    *,
    items: Any = None,
    id: Any = None,
    groups: Any = None,
    missing: Any = None,
    lowest: int | None = None,
    reverse: Any = None,
    categories: Any = None,
    labels: Mapping[Any, str] | None = None,
) -> Responses:
    """Read, check and code responses. Anything ambiguous raises a `DataError` that says how to settle it."""
    table = data if isinstance(data, Table) else load(data)
    limits.check_design(len(table.frame), 1)
    columns = Names(table.frame.columns)
    group_columns = columns.find(groups, "groups")
    id_columns = [] if id is None else [columns.one(id, "id")]
    for column in id_columns:
        _reject_repeats(table.frame[column])

    per_column = isinstance(missing, Mapping)
    own_missing = columns.spread(missing, "missing") if per_column else {}
    all_missing = [] if per_column else as_list(missing)
    per_item = isinstance(categories, Mapping) and not any(map(pd.api.types.is_scalar, categories.values()))
    own_categories = columns.spread(categories, "categories") if per_item else {}

    @cache
    def read(column: Hashable) -> Answers:
        codes = [*all_missing, *as_list(own_missing.get(column))]
        return read_answers(table, column, codes, own_categories.get(column) if per_item else categories)

    chosen = select_items(table, items, [*id_columns, *group_columns], read, all_missing)
    limits.check_design(len(table.frame), len(chosen))
    reversed_columns = Names(chosen, "item").find(reverse, "reverse")
    wording = table.wording | _wording(labels, columns, chosen)

    answers = [read(column) for column in chosen]
    reject_non_answers(answers, all_missing)
    varied = [item for item in answers if len(item.counts) > 1]
    _require_two(answers, varied)
    reject_unscorable(varied, all_missing)
    low, high = settle_scale(varied, _whole(lowest), all_missing)
    coded = tuple(
        coded_item(
            item, low, high, item.column in reversed_columns, cell_text(wording.get(item.column) or "")
        )
        for item in varied
    )
    values = np.empty((len(table.frame), len(coded)), dtype=np.int8)
    for position, (source, item) in enumerate(zip(varied, coded, strict=True)):
        assert isinstance(item.coding, Column)
        values[:, position] = source.cells.translate(
            {k: v for k, v in item.coding.values if k in source.counts}
        )

    grouped = {
        str(column): read_group(table, column, as_list(own_missing.get(column)), all_missing)
        for column in group_columns
    }
    memberships = {name: group for name, (group, _) in grouped.items()}
    done = (
        *table.notes,
        *notes.missing_notes(answers),
        *notes.left_out_notes(*([item.name for item in answers if len(item.counts) == n] for n in (0, 1))),
        *notes.scale_notes(varied, coded, low),
        *notes.people_notes(values, memberships),
    )
    return Responses(
        values,
        coded,
        low,
        table.frame.index.copy(),
        memberships,
        done,
        find_cautions(values, coded, low),
        {name: coding for name, (_, coding) in grouped.items()},
    )


def _reject_repeats(ids: pd.Series) -> None:
    known = ids.dropna()
    repeated = [
        value for value in known[known.duplicated()].unique() if str(value).strip().lower() not in BLANK
    ]
    if repeated:
        raise DataError(
            f'In column "{ids.name}", named in id=, {quoted(repeated, 4)} '
            f"{agree(len(repeated), 'occurs', 'occur')} more than once. Keep one row per person, such as the "
            "first occasion. For one row per response, use RaschReport.from_long."
        )


def _wording(labels: Any, columns: Names, chosen: list[Hashable]) -> dict[Hashable, str]:
    if labels is None:
        return {}
    if not isinstance(labels, Mapping | pd.Series):
        raise DataError("labels= maps each item's name to its wording. Response labels go in categories=.")
    # A codebook may cover more than these data, but one that covers no item is a mistake.
    known = {name: text for name, text in labels.items() if name in columns and not pd.isna(text)}
    if len(labels) and not any(name in Names(chosen) for name in known):
        raise DataError(f"labels= names {quoted(labels.keys(), 3)}, but the items are {quoted(chosen)}.")
    return {label: known[name] for name in known for label in chosen if str(label) == str(name)}


def _whole(lowest: Any) -> int | None:
    if lowest is None:
        return None
    code = key_of(lowest)
    if isinstance(code, str) or not code.is_integer():
        raise DataError(f"lowest= must be a whole number, not {lowest!r}.")
    return int(code)


def _require_two(answers: list[Answers], varied: list[Answers]) -> None:
    if len(varied) >= 2:
        return
    flat = [item.name for item in answers if item not in varied]
    found = f"only {quoted(item.name for item in varied)} does" if varied else "none does"
    reason = f" ({quoted(flat)} {agree(len(flat), 'is', 'are')} constant or empty)" if flat else ""
    raise DataError(f"At least two items must have responses that vary, but {found}{reason}. Check items=.")
