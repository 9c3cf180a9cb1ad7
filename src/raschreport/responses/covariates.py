"""The variables that the trait is regressed on."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.responses.cells import BLANK, declared_ranges, key_of, labels_of
from raschreport.responses.groups import MOST_GROUPS, read_group
from raschreport.responses.missing import MissingCodes
from raschreport.responses.phrases import agree, counted, listed, quoted
from raschreport.responses.strays import means_no_answer

type Covariate = NDArray[np.float64] | pd.Categorical

_NINES = re.compile(r"-9+|-?9{2,}[789]")


def read_covariate(
    table: Table, column: Hashable, missing: MissingCodes, *, writes_na: bool
) -> tuple[Covariate, tuple[str, ...]]:
    """Numbers with NaN where missing, or a factor; and notes on what was read as no value."""
    numbers = _numbers(table, column, missing)
    if numbers is None:
        grouping = read_group(table, column, missing, writes_na=writes_na, argument="covariates")
        return grouping.membership, grouping.notes
    if np.isinf(numbers).any():
        raise DataError(
            f'Column "{column}" in covariates= is infinite in row {table.row_number(np.isinf(numbers))} of '
            "the data. Correct or empty such cells."
        )
    labels = {code: text for code, text in labels_of(table, column).items() if isinstance(code, float)}
    own = set(map(key_of, missing.own.get(column, [])))
    named = own | set(map(key_of, missing.shared))
    codes = [code for code in own if isinstance(code, float)]
    codes += [code for code, text in labels.items() if isinstance(key := key_of(text), str) and key in named]
    absent = np.isin(numbers, codes)
    for low, high in declared_ranges(table, column):
        if isinstance(low, float) and isinstance(high, float):
            absent |= (low <= numbers) & (numbers <= high)
    notes = (f"In {column}, {counted(int(absent.sum()), 'missing code')} counted as no value.",)
    numbers = np.where(absent, np.nan, numbers)
    if column not in missing.own:
        _reject_codes(numbers, column, labels, missing)
    return numbers, notes if absent.any() else ()


def require_variation(name: str, covariate: Covariate, responded: NDArray[np.bool_]) -> None:
    distinct = pd.Series(covariate[responded]).nunique()
    if distinct < 2:
        state = "the same for every respondent" if distinct else "empty"
        raise DataError(f'Column "{name}" is {state}. Leave it out of covariates=.')


def _numbers(table: Table, column: Hashable, missing: MissingCodes) -> NDArray[np.float64] | None:
    """The column as numbers, or None for a factor."""
    series = table.frame[column]
    if series.dtype.kind in "mMc":
        raise DataError(
            f'Column "{column}" in covariates= holds dates or times. Turn them into numbers, such as years.'
        )
    if series.dtype.kind == "b" or (isinstance(series.dtype, pd.CategoricalDtype) and not table.from_text):
        return None
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    else:
        positions, distinct = pd.factorize(series.astype("string"))
        text = pd.Series(distinct).str.strip().str.replace("−", "-")
        parsed = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float, na_value=np.nan)
        absent = BLANK | {"none"} | set(map(key_of, missing.of(column)))
        is_number = ~np.isnan(parsed)
        if not is_number.any():
            return None
        if words := [word for word in text[~is_number] if key_of(word) not in absent]:
            if is_number.sum() <= max(len(words), MOST_GROUPS / 3):
                return None
            raise DataError(
                f'Column "{column}" in covariates= has {quoted(words, 3)} among its numbers. Correct the '
                f"data, or use {missing.adding({column: words[:3]})} for what means no value."
            )
        _reject_thousands(text[is_number], column)
        numbers = np.append(parsed, np.nan)[positions]
    used = pd.unique(numbers[~np.isnan(numbers)])
    labels = labels_of(table, column)
    # An age with labels for 90 and 999 is still a number.
    labelled = np.isin(used, [code for code in labels if isinstance(code, float)]).sum()
    # Two values coded 1 and 2 name groups, and have no unit.
    return None if labelled > len(used) / 2 or set(used[:3]) == {1, 2} else numbers


def _reject_thousands(text: pd.Series, column: Hashable) -> None:
    """1,250 is a thousand times larger in English than in German."""
    marked = text[text.str.contains(",")]
    if len(marked) and marked.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        raise DataError(
            f'In column "{column}" in covariates=, the commas may mark decimals or thousands. Save the '
            "numbers with decimal points and no other marks."
        )


def _reject_codes(
    numbers: NDArray[np.float64], column: Hashable, labels: dict[float, str], missing: MissingCodes
) -> None:
    """Stop at an age of 999 or -9: a likely missing code that lies far from all other values."""
    used = pd.unique(numbers[~np.isnan(numbers)])
    if len(used) < 2:
        return
    shared = set(map(key_of, missing.shared))
    ends = {*np.sort(used)[:4].tolist(), *np.sort(used)[-4:].tolist()}
    suspects = [code for code in ends if code in shared or _NINES.fullmatch(f"{code:g}")]
    others = used[~np.isin(used, suspects)]
    low, high = (others.min(), others.max()) if len(others) > 1 else (-np.inf, np.inf)
    codes = {code for code in suspects if code < 0 <= low or not 2 * low - high <= code <= 2 * high - low}
    codes |= {code for code, text in labels.items() if means_no_answer(key_of(text)) and code in used}
    if codes:
        raise DataError(
            f'Column "{column}" in covariates= has {listed(sorted(codes))}, unlike its other values. If '
            f"{agree(len(codes), 'it means', 'they mean')} no value, use "
            f"{missing.adding({column: sorted(codes)})}. Otherwise use {missing.adding({column: []})}."
        )
