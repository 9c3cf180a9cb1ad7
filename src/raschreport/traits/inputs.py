"""Turn what users pass into checked arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.kernels import Floats


def numbers(values: Any, name: str) -> Floats:
    """A new float array, with NaN for None, `pd.NA` and masked cells."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            return np.ma.filled(values.astype(float), np.nan)
        array = np.asarray(values)
        if array.dtype == object:
            array = np.where(pd.isna(array), np.nan, array)
        elif array.dtype.kind not in "biuf":
            raise TypeError(f"found {array.dtype.name} values")
        return array.astype(float)
    except (TypeError, ValueError) as error:
        raise DataError(f"`{name}` must hold numbers, in rows of equal length ({error}).") from error


def finite(values: Any, name: str) -> Floats:
    array = numbers(values, name)
    if not np.isfinite(array).all():
        raise DataError(f"`{name}` must be finite, with no missing value.")
    return array


def fraction(values: Any, name: str) -> Floats:
    array = numbers(values, name)
    if not ((array > 0) & (array < 1)).all():
        raise DataError(f"`{name}` must lie strictly between 0 and 1.")
    return array


def vector(values: Any, name: str) -> Floats:
    array = np.atleast_1d(finite(values, name))
    if array.ndim != 1 or not array.size:
        raise DataError(f"`{name}` must be a flat list of one or more numbers; its shape is {array.shape}.")
    return array


def per_item(values: Any, name: str, items: int) -> Floats:
    """One value for each item, from that many values or from a single number."""
    array = vector(values, name)
    if np.ndim(values) and array.size != items:
        raise DataError(f"`{name}` has {array.size} values for {items} items. Give one number, or one each.")
    return np.resize(array, items)


def rows(values: Any, name: str) -> Floats:
    """A matrix with a row for each item, in which NaN pads the shorter rows."""
    if isinstance(values, pd.DataFrame):
        values = values.to_numpy()
    listed = np.iterable(values) and not isinstance(values, Mapping)
    found = [numbers(row, name) for row in values] if listed else []
    if not found or any(row.ndim != 1 for row in found):
        raise DataError(f"`{name}` needs one row of numbers for each item, such as [[-1, 1], [0, 0.5, 2]].")
    counts = [int(np.sum(~np.isnan(row))) for row in found]
    matrix = np.full((len(found), max(counts)), np.nan)
    for i, (row, count) in enumerate(zip(found, counts, strict=True)):
        if not count or not np.isfinite(row[:count]).all():
            raise DataError(f"Row {i} of `{name}` needs finite numbers; NaN may only pad its end.")
        matrix[i, :count] = row[:count]
    return matrix
