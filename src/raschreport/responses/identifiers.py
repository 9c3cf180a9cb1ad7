"""Columns that say who or what a row is about."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read.header import cell_text
from raschreport.responses.cells import BLANK
from raschreport.responses.phrases import agree, quoted


def distinct(series: pd.Series, from_text: bool) -> tuple[NDArray[np.intp], pd.Index]:
    """Each row's position among the distinct values (-1 if empty). 7 becomes a number; 007 stays text."""
    positions, found = pd.factorize(series)
    values = pd.Index(np.asarray(found)) if isinstance(found, pd.CategoricalIndex) else found
    if from_text and len(values):
        merged, values = pd.factorize(values.map(cell_text))
        positions = np.append(merged, -1)[positions]
        if values.str.fullmatch(r"0|[1-9][0-9]{0,17}").all():
            values = values.astype("int64")
    elif values.dtype.kind == "f" and (values % 1 == 0).all() and (abs(values) < 2**53).all():
        values = values.astype("int64")
    return positions, values


def read_ids(series: pd.Series, from_text: bool) -> pd.Series:
    positions, values = distinct(series, from_text)
    if values.dtype.kind in "iu" and (positions < 0).any():
        values = values.astype("Int64")
    return pd.Series(values.array.take(positions, allow_fill=True), index=series.index, name=series.name)


def reject_repeats(ids: pd.Series) -> None:
    known = ids.dropna()
    repeated = [
        value for value in known[known.duplicated()].unique() if str(value).strip().lower() not in BLANK
    ]
    if repeated:
        raise DataError(
            f'In column "{ids.name}", named in id=, {quoted(repeated, 4)} '
            f"{agree(len(repeated), 'occurs', 'occur')} more than once. For repeated measures, name the "
            "occasions' column in time=. For one row per response, use RaschReport.from_long."
        )
