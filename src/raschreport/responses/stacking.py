"""From a row per person, with columns for each occasion, to a row per person and occasion."""

import os.path
import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.read import Data, Table, limits, load
from raschreport.responses.cells import BLANK, as_list, key_of
from raschreport.responses.identifiers import read_ids, reject_repeats
from raschreport.responses.names import Names, selector
from raschreport.responses.occasions import MOST_OCCASIONS
from raschreport.responses.phrases import counted, listed, quoted
from raschreport.responses.study import Study, prepare_study

_WORDS = re.compile(r"[^\W_]+|.", re.DOTALL)
_MARKS = " _.-:"


def prepare_wide(
    data: Data, *, occasions: Any, sheet: str | int | None = None, encoding: str | None = None, **coding: Any
) -> Study:
    """`occasions` maps each occasion, earliest first, to its columns. The rest is as in `prepare_study`."""
    if not isinstance(occasions, Mapping) or not 2 <= len(occasions) <= MOST_OCCASIONS:
        raise DataError(
            f"occasions= must map from 2 to {MOST_OCCASIONS} occasions, earliest first, to their columns, "
            "such "
            'as {"pre": "t1_*", "post": "t2_*"}.'
        )
    if coding.pop("time", None) is not None:
        raise DataError("With a row per person, occasions= says which columns are when. Leave out time=.")
    about = {name: coding.get(name) for name in ("id", "groups", "covariates")}
    table = load(data, sheet=sheet, encoding=encoding, select=selector(*occasions.values(), *about.values()))
    with table.explaining():
        names = Names(table.frame.columns)
        kept = list(dict.fromkeys(c for argument, own in about.items() for c in names.find(own, argument)))
        who = None if about["id"] is None else names.one(about["id"], "id")
        sources = _items(_matched(occasions, names, kept), kept)
    limits.check_design(len(table.frame) * len(occasions), len(sources))
    stacked, person, time = _stacked(table, list(occasions), sources, kept, who)
    item_of = {str(column): item for item, columns in sources.items() for column in columns}

    def renamed(wanted: Any) -> list[Any]:
        """An item also answers to the name of any of its columns."""
        found = ([item_of.get(str(c)) for c in names.matches(name)] for name in as_list(wanted))
        return [
            item
            for name, items in zip(as_list(wanted), found, strict=True)
            for item in (items if items and all(items) and not Names(sources).matches(name) else [name])
        ]

    # Columns that a pattern found may include a total, so they are looked over as a pattern's are.
    items, every = coding.get("items"), "*" if any(map(_is_pattern, occasions.values())) else list(sources)
    coding["items"] = (
        {name: renamed(own) for name, own in items.items()}
        if isinstance(items, Mapping)
        else renamed(items) or every
    )
    coding["reverse"] = renamed(coding.get("reverse"))
    for name in ("missing", "categories", "labels"):
        if isinstance(given := coding.get(name), Mapping):
            coding[name] = {item: value for key, value in given.items() for item in renamed([key])}
    coding["id"] = person
    return prepare_study(stacked, **coding, time=time, occasions=list(occasions))


def _is_pattern(wanted: Any) -> bool:
    return any("*" in str(name) or "?" in str(name) for name in as_list(wanted))


def _cores(columns: list[Hashable]) -> list[str]:
    """The names without the start and the end that they all share."""
    texts = [str(column).casefold() for column in columns]
    start = len(os.path.commonprefix(texts))  # noqa: RUF071 (names, not paths)
    end = len(os.path.commonprefix([text[start:][::-1] for text in texts]))  # noqa: RUF071
    return [text[start : len(text) - end] for text in texts]


def _matched(occasions: Mapping[Any, Any], names: Names, kept: list[Hashable]) -> list[list[Hashable]]:
    """occasions x items. Columns are matched by name where the names allow it, and lists else by position."""
    found = {
        str(name): [column for column in names.find(own, "occasions") if column not in kept]
        for name, own in occasions.items()
    }
    every = [column for own in found.values() for column in own]
    if twice := [column for column in dict.fromkeys(every) if every.count(column) > 1]:
        raise DataError(f"In occasions=, {quoted(twice)} would belong to more than one occasion.")
    if len({len(own) for own in found.values()}) > 1:
        sizes = listed((f'"{name}" has {len(own)}' for name, own in found.items()), MOST_OCCASIONS)
        raise DataError(
            f"The occasions have different numbers of items: {sizes}. Give each the same items in "
            "occasions=, with an empty column for one that was not asked."
        )
    first, table = _cores(next(iter(found.values()))), []
    for (name, columns), wanted in zip(found.items(), occasions.values(), strict=True):
        cores = _cores(columns)
        if sorted(cores) == sorted(first) and len(set(cores)) == len(cores):
            columns = [columns[cores.index(core)] for core in first]
        elif _is_pattern(wanted):
            odd = [column for column, core in zip(columns, cores, strict=True) if core not in first]
            raise DataError(
                f'On occasion "{name}", {quoted(odd or columns)} cannot be matched by name with the items of '
                "the "
                "first. In occasions=, list each occasion's columns in the same order."
            )
        table.append(columns)
    return table


def _items(table: list[list[Hashable]], taken: list[Hashable]) -> dict[str, tuple[Hashable, ...]]:
    """Each item's columns, under the words that their names share: q1 for t1_q1 and t2_q1."""
    sources, names = list(zip(*table, strict=True)), []
    for columns in sources:
        words = [_WORDS.findall(str(column)) for column in columns]
        start = len(os.path.commonprefix(words))  # noqa: RUF071
        end = len(os.path.commonprefix([own[start:][::-1] for own in words]))  # noqa: RUF071
        before, after = "".join(words[0][:start]), "".join(words[0][len(words[0]) - end :])
        names.append((before + after.lstrip(_MARKS)).strip(_MARKS))
    if not all(names) or len({*names, *map(str, taken)}) < len(names) + len(taken):
        names = list(map(str, table[0]))
    return dict(zip(names, sources, strict=True))


def _stacked(
    table: Table,
    occasions: list[Any],
    sources: dict[str, tuple[Hashable, ...]],
    kept: list[Hashable],
    who: Hashable,
) -> tuple[Table, Hashable, str]:
    """The table with each person's rows together, and the names of its columns of people and of occasions."""
    frame, size = table.frame, len(occasions)
    row, visit = np.divmod(np.arange(len(frame) * size), size)
    columns: dict[Hashable, Any] = {column: frame[column].array.take(row) for column in kept}
    for item, own in sources.items():
        if len({repr(table.value_labels[column]) for column in own if table.value_labels.get(column)}) > 1:
            raise DataError(
                f"The columns {quoted(own)} are one item, but their value labels differ. Code them alike."
            )
        columns[item] = _end_to_end([frame[column] for column in own]).array.take(visit * len(frame) + row)

    def unused(name: str) -> str:
        return next(own for n in count() if (own := name + "_" * n) not in Names(columns))

    people = pd.Series(frame.index if frame.index.is_unique else range(len(frame)))
    if who is not None:
        reject_repeats(people := read_ids(frame[who], table.from_text))
        if (blank := people.map(lambda own: pd.isna(own) or key_of(own) in BLANK).to_numpy(bool)).any():
            raise DataError(
                f'Row {table.row_number(blank)} of the data has no "{who}". Complete it, or leave out id=.'
            )
    person, time = unused("id") if who is None else who, unused("time")
    columns |= {person: people.array.take(row), time: pd.Index(occasions).take(visit)}

    def carried(facts: dict[Hashable, Any]) -> dict[Hashable, Any]:
        own = {item: facts[c] for item, found in sources.items() for c in found[::-1] if facts.get(c)}
        return {column: facts[column] for column in kept if column in facts} | own

    note = f"The data had a row per person, with columns for each of {counted(size, 'occasion')}."
    stacked = replace(
        table,
        frame=pd.DataFrame(
            columns, pd.MultiIndex.from_arrays([columns[person], columns[time]], names=[person, time])
        ),
        kept=row if table.kept is None else table.kept[row],
        wording=carried(table.wording),
        value_labels=carried(table.value_labels),
        declared_missing=carried(table.declared_missing),
        notes=(*table.notes, note),
    )
    return stacked, person, time


def _end_to_end(columns: list[pd.Series]) -> pd.Series:
    """Levels, and their order, are kept if one column has all of them."""
    cells = pd.concat([column.astype(object) for column in columns], ignore_index=True).infer_objects()
    kinds = [column.dtype for column in columns if isinstance(column.dtype, pd.CategoricalDtype)]
    whole = [kind for kind in kinds if cells.dropna().isin(kind.categories).all()]
    return cells.astype(whole[0]) if whole else cells
