"""Check and code data with one row per response."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import Data, limits, load
from raschreport.read.header import cell_text
from raschreport.responses.cells import reject_failed_formulas
from raschreport.responses.identifiers import distinct
from raschreport.responses.names import Names, selector
from raschreport.responses.phrases import counted
from raschreport.responses.study import Study, named_items, prepare_study


def prepare_long(
    data: Data,
    *,
    person: Any,
    item: Any,
    response: Any,
    sheet: str | int | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Study:
    """As `prepare_study`, with people and items in order of first appearance, indexed by person and time."""
    table = load(
        data,
        max_rows=limits.RESPONSES,
        sheet=sheet,
        encoding=encoding,
        select=selector(person, item, response, *map(options.get, ("groups", "covariates", "time"))),
    )
    limits.check(len(table.frame), limits.RESPONSES, "rows", "Analyse a random sample of the people.")
    names = Names(table.frame.columns)
    with table.explaining():
        person, item = names.one(person, "person"), names.one(item, "item")
        response = names.one(response, "response")
    if len({person, item, response}) < 3:
        raise DataError("person=, item= and response= must name three different columns.")
    identifier = options.pop("id", None)
    if str(identifier or person) != str(person):
        raise DataError("With one row per response, person= is the identifier. Leave out id=.")
    for column in (person, item):
        reject_failed_formulas(table, column, [])
    frame = _identified(table.frame, person, item, response)
    rows, people = distinct(frame[person], table.from_text)
    index, visits = people.rename(person), {}
    if options.get("time") is not None:
        time = options["time"] = names.one(options["time"], "time")
        when = pd.factorize(frame[time], use_na_sentinel=False)[0]
        _, first, visit = np.unique(rows * (when.max() + 1) + when, return_index=True, return_inverse=True)
        people, rows, options["id"] = people[rows[first]], visit, person
        visits = {person: people.array, time: frame[time].array.take(first)}
        index = pd.MultiIndex.from_arrays(list(visits.values()), names=list(visits))
    columns, items = distinct(frame[item], table.from_text)
    item_names = Names(items.tolist(), "item")
    asked = options.get("items")
    chosen = item_names.labels if asked is None else item_names.find(named_items(asked), "items")
    limits.check_design(len(people), len(chosen))

    cells = pd.Categorical(frame[response])
    by_item = pd.Series(columns).groupby(columns).indices
    wide = {}
    for name in chosen:
        found = by_item[item_names.labels.index(name)]
        if (repeated := pd.Series(rows[found]).duplicated().to_numpy()).any():
            raise DataError(
                f'Person "{cell_text(people[rows[found][repeated][0]])}" has more than one row for item '
                f'"{name}". Keep one response for each person and item, or name the occasions in time=.'
            )
        wide[name] = _spread(cells[found], rows[found], len(people))
    about_people = {
        argument: names.find(options.get(argument), argument) for argument in ("groups", "covariates")
    }
    variables = {variable: argument for argument, found in about_people.items() for variable in found}
    for variable, argument in variables.items():
        if variable in wide or variable in (person, item, response):
            raise DataError(
                f'"{variable}" cannot be in {argument}=: it names the people, items or responses.'
            )
        wide[variable] = _per_person(frame[variable], rows, people, argument)

    def carried(facts: dict[Hashable, Any]) -> dict[Hashable, Any]:
        sources = dict.fromkeys(chosen, response) | {own: own for own in (*variables, *visits)}
        return {name: facts[source] for name, source in sources.items() if source in facts}

    size = counted(people.nunique(), "person", "people")
    note = f"The data had one row per response and were arranged as {size}"
    reshaped = replace(
        table,
        frame=pd.DataFrame(wide | visits, index=index),
        kept=None,
        wording=table.value_labels.get(item, {}),
        value_labels=carried(table.value_labels),
        declared_missing=carried(table.declared_missing),
        notes=(*table.notes, f"{note} by {counted(len(chosen), 'item')}."),
    )
    if isinstance(asked, Mapping):
        chosen = {name: item_names.find(own, "items") for name, own in asked.items()}  # type: ignore[assignment]
    if identifier is not None and not visits:
        reshaped.frame[person], options["id"] = people.array, person
    options |= about_people | {"items": chosen}
    return prepare_study(reshaped, **options)


def _identified(frame: pd.DataFrame, person: Hashable, item: Hashable, response: Hashable) -> pd.DataFrame:
    """The rows that say whose response to what they hold. Only rows with no response may omit that."""
    unknown = frame[person].isna() | frame[item].isna()
    if (lost := (unknown & frame[response].notna()).to_numpy()).any():
        raise DataError(
            f'Row {lost.argmax() + 1} of the data has a response but no "{person}" or no "{item}". '
            "Complete or remove it."
        )
    return frame[~unknown] if unknown.any() else frame


def _spread(cells: pd.Categorical, rows: NDArray[np.intp], people: int) -> pd.Categorical:
    codes = np.full(people, -1, dtype=cells.codes.dtype)
    codes[rows] = cells.codes
    return pd.Categorical.from_codes(codes, dtype=cells.dtype)


def _per_person(series: pd.Series, rows: NDArray[np.intp], people: pd.Index, argument: str) -> Any:
    cells = pd.Categorical(series)
    cells, rows = cells[cells.notna()], rows[cells.notna()]
    spread = _spread(cells, rows, len(people))
    if (differs := spread.codes[rows] != cells.codes).any():
        raise DataError(
            f'Person "{cell_text(people[rows[differs][0]])}" has more than one value of "{series.name}". '
            f"A column in {argument}= must be the same in all of a person's rows."
        )
    if isinstance(series.dtype, pd.CategoricalDtype):
        return spread
    return spread.categories.array.take(spread.codes, allow_fill=True) if series.dtype.kind != "b" else spread
