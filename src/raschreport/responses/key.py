"""Sums in the questionnaire's own codes, and the key that leads to them from the original answers.

An item's points are its value plus the lowest code once for each question in it. So where nothing was
reversed or revised, the points are the codes, and their sum is the one that cut-offs refer to.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.read.header import cell_text
from raschreport.responses.cells import key_of
from raschreport.responses.coding import MISSING, Column, Derived
from raschreport.responses.model import Item, Responses


def floor(responses: Responses, form: NDArray[np.bool_]) -> int:
    """The sum of the points of the marked items, when every value is 0."""
    return responses.lowest * sum(len(responses.items[j].parts) for j in np.flatnonzero(form))


def constant(responses: Responses) -> int:
    """What the items on which everyone agreed, and that are not analysed, add to the questionnaire's sum."""
    return sum(responses.lowest + value for value in responses.left_out.values() if value != MISSING)


def first_form(responses: Responses) -> NDArray[np.bool_]:
    """Marks one version of each item, for whatever all versions have alike."""
    parts = [item.parts for item in responses.items]
    return np.array([parts.index(own) == j for j, own in enumerate(parts)])


def takers(responses: Responses, form: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Marks the answered rows of the people whom the marked items are for."""
    rows = responses.answered
    for split in {split for j in np.flatnonzero(form) for split in responses.items[j].splits}:
        rows = rows & responses.groups[split.variable].isin(split.groups)
    return rows


def reaching(responses: Responses, form: NDArray[np.bool_], cuts: NDArray[Any]) -> NDArray[np.float64]:
    """The share of respondents who reach each sum of a form's values. Skipped items are made up pro rata."""
    answered, tops = responses.values != MISSING, np.array([item.top for item in responses.items])
    most = np.einsum("ij,j->i", answered, tops)
    shares = np.sort(responses.values.sum(axis=1, where=answered, dtype=np.int64)[most > 0] / most[most > 0])
    return 1 - np.searchsorted(shares, (cuts - 0.5) / (form @ tops)) / len(shares)


def key(responses: Responses, low: NDArray[Any], high: NDArray[Any]) -> pd.DataFrame:
    """item, question, code, label and points, in the order in which they are applied.

    A question is an original column, or a sum of questions whose points are then converted again. Values are
    held between each item's `low` and `high`, since a category that nobody chose scores as its neighbour.
    """
    rows = [
        (item.column, *row)
        for item, first, last in zip(responses.items, low, high, strict=True)
        for row in _steps(item, item.coding, np.clip(np.arange(item.top + 1), first, last), responses.lowest)
    ]
    return pd.DataFrame(rows, columns=["item", "question", "code", "label", "points"])


def _top(coding: Column | Derived) -> int:
    if isinstance(coding, Column):
        return coding.top
    total = sum(map(_top, coding.parts))
    return coding.renumbered[total] if coding.renumbered else total


def _steps(
    item: Item, coding: Column | Derived | None, then: NDArray[Any], lowest: int
) -> Iterator[tuple[str, str, str, int]]:
    """`then` holds what becomes of each value of `coding`."""
    assert coding is not None
    if isinstance(coding, Column):
        for value, (code, label) in _answers(item, coding).items():
            yield coding.name, code, label, lowest + int(then[value])
        return
    sums = np.arange(sum(map(_top, coding.parts)) + 1)
    points = then[np.array(coding.renumbered)[sums] if coding.renumbered else sums]
    for part in coding.parts:
        yield from _steps(item, part, points if len(coding.parts) == 1 else np.arange(_top(part) + 1), lowest)
    if len(coding.parts) > 1 and (points != sums).any():
        name, base = " + ".join(column.name for column in coding.columns), lowest * len(coding.columns)
        yield from ((name, str(base + total), "", base + int(points[total])) for total in sums)


def _answers(item: Item, coding: Column) -> dict[int, tuple[str, str]]:
    """By value, in the questionnaire's order: the code (or word), and the label."""
    spelled = {key_of(word): word for label in item.labels for word in (label, *label.split(" / "))}
    found = {}
    for value in sorted({value for _, value in coding.values} - {MISSING}, reverse=coding.reversed):
        keys = [own for own, other in coding.values if other == value]
        labels = [spelled.get(own, own[:1].upper() + own[1:]) for own in keys if isinstance(own, str)]
        codes = [cell_text(own) for own in keys if not isinstance(own, str)]
        found[value] = (codes or labels)[0], labels[0] if labels else ""
    return found
