"""Read the columns that the figures share."""

import numpy as np
import pandas as pd

_NAMES = {
    "scale": {"rasch": "Rasch", "pcm": "Partial credit", "presence": "Presence", "severity": "Severity"},
    "model": {"rasch": "Rasch model", "pcm": "Partial credit model", "hurdle": "Hurdle model"},
}


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    return table[column].to_numpy(dtype=float, na_value=np.nan)


def flags(table: pd.DataFrame, column: str = "flag") -> np.ndarray:
    """A missing value counts as false."""
    return numbers(table, column) == 1


def positions(table: pd.DataFrame, column: str) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the column's values, and those values in order of first appearance."""
    if table.empty:
        raise ValueError("The table has no rows to draw.")
    places, values = pd.factorize(table[column], use_na_sentinel=False)
    return places, [str(value) for value in values]


def panels(table: pd.DataFrame, column: str = "scale") -> dict[str, np.ndarray]:
    """Which rows belong to each scale or model that is present, by its title, in the report's order."""
    places, found = positions(table, column)
    names = _NAMES[column]
    if unknown := [value for value in found if value not in names]:
        raise ValueError(f"Unknown {column} {unknown[0]!r}. Use {', '.join(map(repr, names))}.")
    return {title: places == found.index(name) for name, title in names.items() if name in found}


def rows(table: pd.DataFrame, column: str, within: list[str]) -> tuple[np.ndarray, list[str]]:
    """As `positions`, but a label that repeats within a panel gets a row each time, so hides nothing."""
    places, names = positions(table, column)
    keys = [places, *(positions(table, other)[0] for other in within)]
    repeat = pd.Series(places).groupby(keys).cumcount().to_numpy()
    row, distinct = pd.factorize(repeat * len(names) + places)
    return row, [names[key % len(names)] for key in distinct]
