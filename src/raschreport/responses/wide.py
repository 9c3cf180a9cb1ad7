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
from raschreport.responses.cells import as_list, key_of
from raschreport.responses.coding import MISSING, Column
from raschreport.responses.covariates import Covariate, read_covariate, require_variation
from raschreport.responses.groups import read_group
from raschreport.responses.identifiers import read_ids, reject_repeats
from raschreport.responses.missing import MissingCodes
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
    covariates: Any = None,
    missing: Any = None,
    lowest: int | None = None,
    reverse: Any = None,
    categories: Any = None,
    labels: Mapping[Any, str] | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Responses:
    """Read, check and code responses. Anything ambiguous raises a `DataError` that says how to settle it."""
    if isinstance(data, Table):
        table = data
    else:
        wanted = [name for names in (items, id, groups, covariates) for name in as_list(names)]
        table = load(data, sheet=sheet, encoding=encoding, holds=lambda names: Names(names).covers(wanted))
    limits.check_design(len(table.frame), 1)
    columns = Names(table.frame.columns)
    group_columns = columns.find(groups, "groups")
    id_columns = [] if id is None else [columns.one(id, "id")]
    covariate_columns = columns.find(covariates, "covariates")
    ids = read_ids(table.frame[id_columns[0]], table.from_text) if id_columns else None
    if ids is not None:
        reject_repeats(ids)
        if id_columns[0] in covariate_columns:
            raise DataError(f'"{ids.name}" is in id= and also in covariates=. It cannot be both.')

    absent = MissingCodes.given(missing, columns)
    all_missing = absent.shared
    per_item = isinstance(categories, Mapping) and not any(map(pd.api.types.is_scalar, categories.values()))
    own_categories = columns.spread(categories, "categories") if per_item else {}

    @cache
    def read(column: Hashable) -> Answers:
        given = own_categories.get(column) if per_item else categories
        return read_answers(table, column, absent.of(column), given)

    chosen = select_items(table, items, [*id_columns, *group_columns, *covariate_columns], read, all_missing)
    limits.check_design(len(table.frame), len(chosen))
    reversed_columns = Names(chosen, "item").find(reverse, "reverse")
    wording = table.wording | _wording(labels, columns, chosen)

    answers = [read(column) for column in chosen]
    absent.answers = {item.column: set(item.counts) for item in answers}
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

    writes_na = any("na" in item.cells.counts for item in answers)
    grouped = {str(c): read_group(table, c, absent, writes_na=writes_na) for c in group_columns}
    memberships = {name: grouping.membership for name, grouping in grouped.items()}
    regressors: dict[str, Covariate] = {}
    covariate_notes: list[str] = []
    for column in covariate_columns:
        if (name := str(column)) in memberships:
            regressors[name] = memberships[name]
        else:
            regressors[name], remarks = read_covariate(table, column, absent, writes_na=writes_na)
            covariate_notes += remarks
        require_variation(name, regressors[name], (values != MISSING).any(axis=1))
    done = (
        *table.notes,
        *notes.missing_notes(answers),
        *notes.left_out_notes(*([item.name for item in answers if len(item.counts) == n] for n in (0, 1))),
        *notes.scale_notes(varied, coded, low),
        *(note for grouping in grouped.values() for note in grouping.notes),
        *covariate_notes,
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
        {name: grouping.coding for name, grouping in grouped.items()},
        regressors,
        ids,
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
