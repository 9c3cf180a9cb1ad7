"""Thresholds that were typed in from a paper, or taken from a report's table."""

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.kernels import Floats
from raschreport.read import Data, load
from raschreport.read.header import cell_text
from raschreport.responses.cells import key_of
from raschreport.responses.phrases import quoted

# By scale: the value that a first threshold leads to.
_FIRST_VALUE = {"pcm": 1, "presence": 1, "severity": 2}
# No questionnaire has a threshold this many logits from the origin, or one this uncertain.
_FURTHEST = 25


def typed_thresholds(data: Data) -> tuple[pd.DataFrame, Floats, str, str]:
    """The first fields of an `Anchor`. Thresholds without `sd` or `se` are exact, and all are independent."""
    frame = data if isinstance(data, pd.DataFrame) else load(data).frame
    frame = frame.rename(columns=lambda name: str(name).strip().lower()).rename(columns={"se": "sd"})
    if lacking := [
        name for name in ("item", "threshold", "estimate") if list(frame.columns).count(name) != 1
    ]:
        raise DataError(
            f"A table in anchor= needs the columns item, threshold (1, 2, ... within an item) and estimate, "
            f"and may have sd. It lacks {quoted(lacking)}, or has that twice."
        )
    frame = frame.loc[:, ~frame.columns.duplicated()].astype(object).reset_index(drop=True)
    text = frame.map(lambda cell: "" if pd.isna(cell) else cell_text(cell))
    table = pd.DataFrame(
        {"subscale": text.get("subscale", ""), "scale": text.get("scale", "pcm"), "item": text["item"]}
    )
    if unknown := sorted(set(table["scale"]) - set(_FIRST_VALUE)):
        raise DataError(f"The anchor's column scale has {quoted(unknown)}. Use pcm, presence or severity.")
    for name in ("threshold", "estimate", "sd", "code_below"):
        if name in frame:
            table[name] = _numbers(frame[name], table["item"], optional=name == "sd")
    for (_, item), own in table.groupby(["scale", "item"]):
        if sorted(own["threshold"]) != list(range(1, len(own) + 1)):
            raise DataError(f'The anchor must number the thresholds of "{item}" 1, 2, ..., each once.')
    if "sd" in table and (table["sd"] < 0).any():
        raise DataError("The anchor has a negative standard error.")
    if (table[[name for name in ("estimate", "sd") if name in table]].abs() > _FURTHEST).any(axis=None):
        raise DataError(f"The anchor has values beyond {_FURTHEST}. Give its thresholds in logits.")
    table = table.sort_values("threshold", kind="stable", ignore_index=True)
    value = table["threshold"] - 1 + table["scale"].map(_FIRST_VALUE)
    if "code_below" in table:
        # A report's table numbers an item's thresholds from its lowest used category.
        lowest = table.loc[table["scale"] == "pcm", "code_below"].min()
        value = value.where(table["scale"] == "presence", table["code_below"] - lowest + 1)
    if not (table["scale"] == "pcm").any():
        raise DataError("The anchor has no thresholds of the partial credit model.")
    thresholds = table.rename(columns={"subscale": "metric"}).assign(value=value.astype(int))
    covariance = np.diag(table["sd"] ** 2 if "sd" in table else np.zeros(len(table)))
    written = table.to_csv(index=False, lineterminator="\n")
    return thresholds[["metric", "scale", "item", "value", "estimate"]], covariance, "anchor.csv", written


def _numbers(cells: pd.Series, items: pd.Series, optional: bool) -> list[float]:
    """An empty cell of an `optional` column is 0."""
    keys = [0.0 if optional and (pd.isna(cell) or cell == "") else key_of(cell) for cell in cells]
    if wrong := [item for item, key in zip(items, keys, strict=True) if isinstance(key, str)]:
        raise DataError(f"The anchor's {cells.name} is not a number for {quoted(dict.fromkeys(wrong))}.")
    return [float(key) for key in keys]
