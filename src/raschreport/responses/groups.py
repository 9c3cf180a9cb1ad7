"""The variables by which people are compared."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.read.header import cell_text
from raschreport.responses.cells import (
    BLANK,
    Cells,
    Key,
    TooManyValues,
    cells_of,
    declared_ranges,
    is_declared_missing,
    key_of,
    labels_of,
)
from raschreport.responses.coding import MISSING, Column
from raschreport.responses.missing import MissingCodes
from raschreport.responses.phrases import agree, listed, quoted
from raschreport.responses.strays import is_conventional, means_no_answer

MOST_GROUPS = 30
# No output describes the answers of a group with fewer people.
SMALLEST_GROUP = 10
# Beside these, "NA" is no value.
_NO_PLACES = {"yes", "no", "men", "women", "man", "woman", "male", "female", "m", "f", "other"}
# A doubtful value with this share of the mean size of the groups may be one of them.
_GROUP_SIZED = 0.75


@dataclass(frozen=True, eq=False)
class Grouping:
    membership: pd.Categorical
    coding: Column
    notes: tuple[str, ...]


def read_group(
    table: Table, column: Hashable, missing: MissingCodes, *, writes_na: bool, argument: str = "groups"
) -> Grouping:
    """`writes_na` says that the items have "NA" for an empty cell, as in a file from R."""
    remedy = (
        f"A column of categories in {argument}= may have up to {MOST_GROUPS}. Merge them, cut a continuous "
        "variable into a few bands, or leave it out."
    )
    try:
        cells = cells_of(table, column)
    except TooManyValues as error:
        raise DataError(f'Column "{column}" has too many different values. {remedy}') from error
    labels = labels_of(table, column)
    ranges = declared_ranges(table, column)
    own, shared = set(map(key_of, missing.own.get(column, []))), set(map(key_of, missing.shared))
    absent: set[Key] = {*own, *(key for key in shared if isinstance(key, str))}
    absent |= {
        code for code, text in labels.items() if isinstance(key := key_of(text), str) and key in absent
    }
    present = [key for key in cells.counts if key not in absent and not is_declared_missing(key, ranges)]
    kept = _real_codes([key for key in present if isinstance(key, float)], shared, labels)
    _reject_common_codes(column, {key: cells.counts[key] for key in present}, shared - kept, labels, missing)
    if "na" in present and ("na" in labels or _na_is_a_name(column, cells, writes_na, missing)):
        kept.add("na")
    absent |= (BLANK | shared) - kept

    keys = [key for key in present if key not in absent]
    levels = {key_of(level): position for position, level in enumerate(cells.levels)}
    keys.sort(key=lambda key: (levels.get(key, 0), isinstance(key, str), key))
    if len(keys) > 5 and any(isinstance(key, float) and not key.is_integer() for key in keys):
        raise DataError(f'Column "{column}" is continuous. {remedy}')
    shown = {key: labels.get(key) or _shown(key, cells.shown[key]) for key in keys}
    names = list(dict.fromkeys(shown.values()))
    if not names:
        raise DataError(f'Column "{column}" is empty. Leave it out of {argument}=.')
    if len(names) > MOST_GROUPS:
        raise DataError(f'Column "{column}" has {len(names)} different values. {remedy}')
    values = {key: names.index(name) for key, name in shown.items()}
    by_label = {key_of(name): position for position, name in enumerate(names)}
    lookup = by_label | values | dict.fromkeys(sorted(absent, key=str), MISSING)
    blanked = [key for key in cells.counts if key not in values and key not in ("", ".")]
    notes = tuple(
        f"In {column}, {quoted(cells.shown[key] for key in found)} {agree(len(found), 'was', 'were')} "
        f"read as {reading}."
        for found, reading in (
            ([key for key in keys if key in kept], "a value like any other"),
            (blanked, "no value"),
        )
        if found
    )
    membership = pd.Categorical.from_codes(cells.translate(values), categories=names)
    return Grouping(membership, Column(str(column), tuple(lookup.items()), ranges), notes)


def private_items(values: NDArray[np.int8], memberships: Iterable[pd.Categorical]) -> list[int]:
    """Items that only one small group answered, so that anything said of them gives away its answers."""
    answered = values != MISSING
    rare = np.flatnonzero(answered.sum(axis=0) < SMALLEST_GROUP).tolist()
    found = set()
    for membership in memberships if rare else ():
        sizes = membership[answered.any(axis=1)].value_counts()
        for j in rare:
            groups = membership[answered[:, j]].unique()
            if len(groups) == 1 and sizes.get(groups[0], SMALLEST_GROUP) < SMALLEST_GROUP:
                found.add(j)
    return sorted(found) if len(found) < values.shape[1] - 1 else []


def _real_codes(codes: list[float], shared: set[Key], labels: dict[Key, str]) -> set[Key]:
    """Which of the items' missing codes are groups here: 9 is among grades, but not beside 1 and 2."""
    others = sorted(code for code in codes if code not in shared)
    step = max((after - before for before, after in pairwise(others)), default=1)
    numbered = len(others) > 1 and others[0] in (0, 1) and step == 1
    real: set[Key] = set()
    for code in sorted(set(codes) & shared, key=abs):
        if code in labels:
            is_real = not means_no_answer(key_of(labels[code]))
        elif code < 0 <= min(others, default=0):
            is_real = False
        else:
            near = any(abs(code - other) <= step for other in others)
            is_real = near or not (numbered or (code > 20 and is_conventional(int(code))))
        if is_real:
            real.add(code)
            others.append(code)
    return real


def _reject_common_codes(
    column: Hashable, counts: dict[Key, int], codes: set[Key], labels: dict[Key, str], missing: MissingCodes
) -> None:
    """One of the items' missing codes, with no label, may be a group if it holds as many people as one."""
    sizes = [count for key, count in counts.items() if key not in codes and key not in BLANK]
    least = max(SMALLEST_GROUP, _GROUP_SIZED * sum(sizes) / max(len(sizes), 1))
    common = sorted(
        code
        for code in codes
        if isinstance(code, float) and code >= 0 and code not in labels and counts.get(code, 0) >= least
    )
    if common:
        raise DataError(
            f'Column "{column}" has {listed(common)}, named in missing=, for as many people as a group. '
            f"To compare them with the others, use {missing.adding({column: []})}. To leave them out of the "
            f"comparison, use {missing.adding({column: common})}."
        )


def _na_is_a_name(column: Hashable, cells: Cells, writes_na: bool, missing: MissingCodes) -> bool:
    """North America or Namibia: among other abbreviations, or as common as a group where nothing is "NA"."""
    names = {key: cells.shown[key] for key in cells.counts if isinstance(key, str) and key not in BLANK}
    if names.keys() <= _NO_PLACES:
        return False
    abbreviated = sum(len(name) == 2 or (name.isupper() and 3 <= len(name) <= 5) for name in names.values())
    if abbreviated > len(names) / 2:
        return True
    size = cells.counts["na"] * len(names) / sum(cells.counts[key] for key in names)
    if writes_na and size >= _GROUP_SIZED and column not in missing.own:
        raise DataError(
            f'Column "{column}" has "NA" for as many people as a group. If it is the name of one, use '
            f"{missing.adding({column: []})}. If it means no value, use {missing.adding({column: ['NA']})}."
        )
    return size >= (_GROUP_SIZED if writes_na else 0.5)


def _shown(key: Key, typed: str) -> str:
    """1 for "1,0", but True for True."""
    return cell_text(key) if isinstance(key, float) and not typed.isalpha() else typed
