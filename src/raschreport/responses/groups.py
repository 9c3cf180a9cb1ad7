"""The variables by which people are compared."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.read.header import cell_text
from raschreport.responses.cells import (
    BLANK,
    Key,
    TooManyValues,
    cells_of,
    declared_ranges,
    is_declared_missing,
    key_of,
)
from raschreport.responses.coding import MISSING, Column

MOST_GROUPS = 30


def read_group(
    table: Table, column: Hashable, missing: list[Any], item_missing: list[Any]
) -> tuple[pd.Categorical, Column]:
    """`missing` was given for this column; `item_missing` for the items, and may be real codes here."""
    remedy = (
        f"A column in groups= may have up to {MOST_GROUPS} groups. Cut a continuous variable into "
        "a few bands first, or leave it out."
    )
    try:
        cells = cells_of(table, column)
    except TooManyValues as error:
        raise DataError(f'Column "{column}" has too many different values. {remedy}') from error
    labels = {key_of(code): cell_text(label) for code, label in table.value_labels.get(column, {}).items()}
    ranges = declared_ranges(table, column)
    absent: set[Key] = {*BLANK, *map(key_of, missing)}
    borrowed = set(map(key_of, item_missing))
    numbers = [key for key in cells.counts if isinstance(key, float) and key not in borrowed]
    # 9 is no answer beside the groups 1 and 2, but a group beside 1 to 8.
    inside = {k for k in borrowed if isinstance(k, float) and any(abs(k - n) <= 1 for n in numbers)}
    absent |= borrowed - inside
    absent |= {
        code for code, label in labels.items() if isinstance(key_of(label), str) and key_of(label) in borrowed
    }

    keys = [key for key in cells.counts if key not in absent and not is_declared_missing(key, ranges)]
    levels = {key_of(level): position for position, level in enumerate(cells.levels)}
    keys.sort(key=lambda key: (levels.get(key, 0), isinstance(key, str), key))
    if len(keys) > 5 and any(isinstance(key, float) and not key.is_integer() for key in keys):
        raise DataError(f'Column "{column}" is continuous. {remedy}')
    shown = {key: labels.get(key) or _shown(key, cells.shown[key]) for key in keys}
    names = list(dict.fromkeys(shown.values()))
    if not names:
        raise DataError(f'Column "{column}" is empty. Leave it out of groups=.')
    if len(names) > MOST_GROUPS:
        raise DataError(f'Column "{column}" has {len(names)} different values. {remedy}')
    values = {key: names.index(name) for key, name in shown.items()}
    by_label = {key_of(name): position for position, name in enumerate(names)}
    lookup = by_label | values | dict.fromkeys(sorted(absent, key=str), MISSING)
    groups = pd.Categorical.from_codes(cells.translate(values), categories=names)
    return groups, Column(str(column), tuple(lookup.items()), ranges)


def _shown(key: Key, typed: str) -> str:
    """1 for "1,0", but True for True."""
    return cell_text(key) if isinstance(key, float) and not typed.isalpha() else typed
