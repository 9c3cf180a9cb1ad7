"""Check and code data with one row per person."""

from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import Data, Table, limits, load
from raschreport.responses import notes
from raschreport.responses.answers import Answers, read_answers, reject_non_answers
from raschreport.responses.cautions import find_cautions
from raschreport.responses.cells import key_of, reject_failed_formulas
from raschreport.responses.coding import MISSING
from raschreport.responses.covariates import Covariate, read_covariate, require_variation
from raschreport.responses.groups import SMALLEST_GROUP, Grouping, private_items, read_group
from raschreport.responses.identifiers import read_ids, reject_repeats
from raschreport.responses.labels import reject_unlabelled_levels
from raschreport.responses.letters import vet_letters
from raschreport.responses.missing import MissingCodes
from raschreport.responses.model import Item, Responses
from raschreport.responses.names import Names, selector
from raschreport.responses.phrases import agree, quoted
from raschreport.responses.scoring import Scores, score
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
        select = selector(items, id, groups, covariates, optional="*" if items is None else None)
        table = load(data, sheet=sheet, encoding=encoding, select=select)
    limits.check_design(len(table.frame), 1)
    with table.explaining():
        columns = Names(table.frame.columns)
        group_columns = columns.find(groups, "groups")
        id_columns = [] if id is None else [columns.one(id, "id")]
        covariate_columns = columns.find(covariates, "covariates")
        if set(id_columns) & set(covariate_columns):
            raise DataError(f'"{id_columns[0]}" is in id= and also in covariates=. It cannot be both.')
        ids = read_ids(table.frame[id_columns[0]], table.from_text) if id_columns else None
        if ids is not None:
            reject_repeats(ids)
        absent = MissingCodes.given(missing, columns)
        others = [*id_columns, *group_columns, *covariate_columns]
        answers = _answers(table, items, others, absent, categories)
        chosen = [item.column for item in answers]
        for column in [*group_columns, *covariate_columns]:
            reject_failed_formulas(table, column, absent.of(column))
        turned = Names(chosen, "item").find(reverse, "reverse")
        wording = table.wording | _wording(labels, columns, chosen)
        reject_non_answers(answers, absent)
        reject_unlabelled_levels(answers, absent)
        varied = [item for item in answers if len(item.categories) > 1]
        _require_two(answers, varied)
        scores = score(varied, absent, _whole(lowest), turned, wording)

    writes_na = any("na" in item.cells.counts for item in answers)
    grouped = {str(c): read_group(table, c, absent, writes_na=writes_na) for c in group_columns}
    with table.explaining():
        doubts = vet_letters(table, _printed(scores.items, grouped))
    memberships = {name: grouping.membership for name, grouping in grouped.items()}
    private = private_items(scores.values, memberships.values())
    scores = scores.without(private, f"the only answers came from a group of fewer than {SMALLEST_GROUP}")
    values = scores.values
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
        *notes.left_out_notes(
            *([item.name for item in answers if len(item.categories) == n] for n in (0, 1))
        ),
        *scores.notes,
        *(note for grouping in grouped.values() for note in grouping.notes),
        *covariate_notes,
        *notes.people_notes(values, memberships),
    )
    return Responses(
        values,
        scores.items,
        scores.lowest,
        table.frame.index.copy(),
        memberships,
        done,
        (*find_cautions(values, scores.items, scores.lowest), *doubts),
        {name: grouping.coding for name, grouping in grouped.items()},
        regressors,
        ids,
        {own.name: _constant(own, scores, own.column in turned) for own in answers if own not in varied},
    )


def _constant(item: Answers, scores: Scores, reverse: bool) -> int:
    """The value that everyone gave an item, or MISSING if there is none on the scale."""
    top = len(item.order) - 1 if item.order else max(own.top for own in scores.items)
    keys = list(item.order) or [float(scores.lowest + value) for value in range(top + 1)]
    values = [value for value, key in enumerate(keys[::-1] if reverse else keys) if key in item.categories]
    return values[0] if values else MISSING


def _answers(
    table: Table, items: Any, reserved: list[Hashable], missing: MissingCodes, categories: Any
) -> list[Answers]:
    # A mapping is by item, unless its keys are codes or its values single labels.
    per_item = (
        isinstance(categories, Mapping)
        and not any(map(pd.api.types.is_scalar, categories.values()))
        and any(isinstance(key_of(name), str) or name in missing.columns for name in categories)
    )
    own = missing.columns.spread(categories, "categories") if per_item else {}

    @cache
    def read(column: Hashable) -> Answers:
        reject_failed_formulas(table, column, missing.of(column))
        return read_answers(table, column, missing.of(column), own.get(column) if per_item else categories)

    chosen = select_items(table, items, reserved, read, missing)
    limits.check_design(len(table.frame), len(chosen))
    answers = [read(column) for column in chosen]
    missing.answers = {item.column: set(item.counts) for item in answers}
    return answers


def _printed(items: tuple[Item, ...], groups: dict[str, Grouping]) -> list[str]:
    texts = [text for item in items for text in (item.name, item.wording)]
    return texts + [text for name, own in groups.items() for text in (name, *own.membership.categories)]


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
