"""Data with a row per person and occasion: whose row each is, and when."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.read.header import cell_text
from raschreport.responses import notes
from raschreport.responses.cautions import find_cautions
from raschreport.responses.cells import BLANK, as_list, key_of, labels_of, reject_failed_formulas
from raschreport.responses.chronology import natural_order
from raschreport.responses.coding import MISSING, Column
from raschreport.responses.identifiers import distinct, read_ids
from raschreport.responses.model import Occasions, Responses
from raschreport.responses.names import Names
from raschreport.responses.phrases import argument, counted, listed, quoted

MOST_OCCASIONS = 12


def _label(value: Any) -> str:
    midnight = isinstance(value, datetime) and value.time() == time()
    return value.date().isoformat() if midnight else cell_text(value)


@dataclass(frozen=True, eq=False)
class Visits:
    """The columns of `id=` and `time=`, before it is known which rows have a response."""

    table: Table
    column: Hashable
    ids: pd.Series
    # Each row's person, numbered in the order of the identifiers, and its place in `values`; -1 if blank.
    person: NDArray[np.intp]
    visit: NDArray[np.intp]
    values: pd.Index
    labels: list[str]
    # The places in `values`, earliest first, where `occasions=` or the column's type states them.
    stated: list[int] | None

    @classmethod
    def read(cls, table: Table, id: Any, time: Any, occasions: Any) -> "Visits":
        columns = Names(table.frame.columns)
        who, when = columns.one(id, "id"), columns.one(time, "time")
        if who == when:
            raise DataError("id= and time= must name two different columns.")
        for column in (who, when):
            reject_failed_formulas(table, column, [])
        ids, series = read_ids(table.frame[who], table.from_text), table.frame[when]
        person, people = pd.factorize(ids, sort=True)
        if people.dtype.kind not in "iuf":
            person = np.append(
                np.where([key_of(own) in BLANK for own in people], -1, range(len(people))), -1
            )[person]
        visit, values = distinct(series, table.from_text)
        keys, named = [key_of(value) for value in values], labels_of(table, when)
        # Spellings of one occasion, such as "Pre" and "pre ", count as the first.
        first = {key: j for j, key in reversed(list(enumerate(keys)))} | dict.fromkeys(BLANK, -1)
        visit = np.array([*(first[key] for key in keys), -1])[visit]
        labels = [named.get(key) or _label(value) for key, value in zip(keys, values, strict=True)]
        first |= {key_of(label): first[key] for key, label in zip(keys, labels, strict=True)}
        order = as_list(occasions)
        if unknown := [name for name in order if key_of(name) not in first]:
            raise DataError(f'occasions= has {quoted(unknown)}, but "{when}" has {quoted(labels, 12)}.')
        if not order and isinstance(series.dtype, pd.CategoricalDtype) and not table.from_text:
            # Levels in alphabetical order are the default of pandas and R, and say nothing.
            levels = series.cat.categories
            order = list(levels) if series.cat.ordered or not levels.is_monotonic_increasing else []
        stated = list(dict.fromkeys(first[key] for key in map(key_of, order) if key in first)) or None
        return cls(table, when, ids, person, visit, values, labels, stated)

    def attached(self, responses: Responses) -> Responses:
        """The occasions become a variable of `groups`, and a person's group holds in all of their rows."""
        answered, variable = responses.answered, str(self.column)
        self._require_one_row_each(answered)
        order, remarks = self._order(answered)
        place = np.full(len(self.values) + 1, -1)
        place[order] = range(len(order))
        labels = [self.labels[j] for j in order]
        if len(set(labels)) < len(labels):
            raise DataError(f'Two values of "{variable}" have the same label. Give each occasion its own.')
        occasions = Occasions(variable, self.person, place[self.visit], self.values[order], tuple(labels))
        groups = {name: self._by_person(name, own) for name, own in responses.groups.items()}
        by_row = set(notes.people_notes(responses.values, responses.groups))
        remarks += notes.people_notes(responses.values, {})
        once = occasions.one_each(answered)
        remarks += notes.people_notes(
            responses.values[once], {name: own[once] for name, own in groups.items()}
        )
        codes = {key_of(name): j for names in (labels, occasions.values) for j, name in enumerate(names)}
        found = (responses.values, responses.items, responses.lowest)
        others = [caution for caution in responses.cautions if caution not in find_cautions(*found)]
        return require_pairs(
            replace(
                responses,
                groups=groups | {variable: pd.Categorical.from_codes(occasions.visit, labels)},
                group_coding=responses.group_coding
                | {
                    variable: Column(variable, tuple((codes | dict.fromkeys(sorted(BLANK), MISSING)).items()))
                },
                notes=(*(note for note in responses.notes if note not in by_row), *remarks),
                cautions=(*find_cautions(*found, self.person), *others),
                ids=self.ids,
                occasions=occasions,
            )
        )

    def _require_one_row_each(self, answered: NDArray[np.bool_]) -> None:
        for column, codes in ((self.ids.name, self.person), (self.column, self.visit)):
            if (lost := answered & (codes < 0)).any():
                raise DataError(
                    f'Row {self.table.row_number(lost)} of the data has responses but no "{column}". '
                    "Complete or remove it."
                )
        used = len(np.unique(self.visit[answered]))
        if not 2 <= used <= MOST_OCCASIONS:
            remedy = "Leave out time=." if used < 2 else "Number each person's visits, or choose fewer."
            raise DataError(
                f'Column "{self.column}", named in time=, has responses on {counted(used, "occasion")}, and '
                "a "
                f"report takes from 2 to {MOST_OCCASIONS}. {remedy}"
            )
        cell = np.where(answered, self.person * len(self.values) + self.visit, -1)
        if (again := answered & pd.Series(cell).duplicated().to_numpy()).any():
            first, second = self.table.row_number(cell == cell[again][0]), self.table.row_number(again)
            raise DataError(
                f'A person occurs more than once on occasion "{self.labels[self.visit[again][0]]}": rows '
                f"{first} "
                f'and {second} of the data have the same "{self.ids.name}" and "{self.column}". Keep one row '
                "for each person and occasion."
            )

    def _order(self, answered: NDArray[np.bool_]) -> tuple[list[int], list[str]]:
        """The places in `values` that have responses, earliest first, and a note if the rows had to tell."""
        used = pd.unique(self.visit[answered]).tolist()
        if self.stated:
            if left := [self.labels[j] for j in used if j not in self.stated]:
                raise DataError(f"occasions= must list every occasion, and lacks {quoted(left)}.")
            return [j for j in self.stated if j in used], []
        if order := natural_order(self.values[used].tolist()):
            return [used[j] for j in order], []
        rows = pd.DataFrame({"person": self.person, "visit": self.visit})[answered]
        steps = set(zip(rows["visit"], rows.groupby("person")["visit"].shift(-1, fill_value=-1), strict=True))
        order = self._by_rows(used, steps)
        names = [self.labels[j] for j in order or used]
        # Rows that were sorted by name are no evidence of time.
        if not order or names == sorted(names, key=str.casefold) or names == sorted(names):
            raise DataError(
                f'The order of the occasions in "{self.column}" cannot be told from their names. List them, '
                f"earliest first, as in {argument('occasions', names)}."
            )
        return order, [f"The occasions were taken in the order of each person's rows: {listed(names, 12)}."]

    @staticmethod
    def _by_rows(used: list[int], steps: set[tuple[int, int]]) -> list[int] | None:
        """The one order that agrees with every step from a person's row to their next, if there is one."""
        order: list[int] = []
        while left := [j for j in used if j not in order]:
            free = [j for j in left if not any((other, j) in steps for other in left)]
            if len(free) != 1:
                return None
            order += free
        return order

    def _by_person(self, name: str, groups: pd.Categorical) -> pd.Categorical:
        known = (groups.codes >= 0) & (self.person >= 0)
        codes = np.full(self.person.max() + 2, -1)
        codes[self.person[known][::-1]] = groups.codes[known][::-1]
        if (differs := known & (codes[self.person] != groups.codes)).any():
            raise DataError(
                f"The person in row {self.table.row_number(differs)} of the data has more than one value of "
                f'"{name}". A column in groups= must be the same on all of a person\'s occasions.'
            )
        return pd.Categorical.from_codes(codes[self.person], dtype=groups.dtype)


def require_pairs(responses: Responses) -> Responses:
    """Change is measured from the first occasion, so every other must share people with it."""
    if occasions := responses.occasions:
        seen = occasions.rows(responses.answered) >= 0
        for label, own in zip(occasions.labels[1:], seen.T[1:], strict=True):
            if not (own & seen[:, 0]).any():
                raise DataError(
                    f'Occasion "{label}" shares nobody with the first, "{occasions.labels[0]}", so no change '
                    "can "
                    "be measured. Check that each person has the same identifier throughout. To compare "
                    f"different people, name the column in groups=."
                )
    return responses
