"""Read the columns that the figures share."""

import numpy as np
import pandas as pd

_TITLES = {
    "scale": {"rasch": "Rasch", "pcm": "Partial credit", "presence": "Presence", "severity": "Severity"},
    "model": {"rasch": "Rasch model", "pcm": "Partial credit model", "hurdle": "Hurdle model"},
}


def numbers(table: pd.DataFrame, *columns: str) -> np.ndarray:
    """Columns x rows, with NaN where a value is missing."""
    return np.array([table[column].to_numpy(dtype=float, na_value=np.nan) for column in columns])


def flags(table: pd.DataFrame, column: str | None = "flag") -> np.ndarray:
    """A missing value, or no column, counts as false."""
    return numbers(table, column)[0] == 1 if column else np.zeros(len(table), dtype=bool)


def levels(table: pd.DataFrame, column: str | None) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the column's values, and their names. No column is one level with no name.

    Values come in order of first appearance, or in their own order if the column is an ordered categorical.
    """
    if table.empty:
        raise ValueError("The table has no rows to draw.")
    if column is None:
        return np.zeros(len(table), dtype=int), [""]
    ordered = bool(getattr(table[column].dtype, "ordered", False))
    places, values = pd.factorize(table[column], sort=ordered, use_na_sentinel=False)
    return places, ["" if pd.isna(value) else str(value) for value in values]


def panels(table: pd.DataFrame, column: str | None) -> tuple[np.ndarray, list[str]]:
    """As `levels`, but the report's scales and models come first, in its order and under their titles."""
    places, names = levels(table, column)
    titles = _TITLES.get(column or "", {})
    known = [names.index(name) for name in titles if name in names]
    order = known + [place for place in range(len(names)) if place not in known]
    return np.argsort(order)[places], [titles.get(names[place], names[place]) for place in order]


def rows(table: pd.DataFrame, column: str, *within: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """As `levels`, but a value that repeats within a panel gets a row each time, so hides nothing."""
    places, names = levels(table, column)
    repeat = pd.Series(places).groupby([places, *within]).cumcount().to_numpy()
    distinct, row = np.unique(places * len(table) + repeat, return_inverse=True)
    return row, [names[key // len(table)] for key in distinct]
