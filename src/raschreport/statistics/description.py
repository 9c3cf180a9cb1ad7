"""The responses as they are, before any model."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.models.scores import Patterns
from raschreport.responses.model import Responses


class Ends(NamedTuple):
    lowest: NDArray[np.int64]  # by item
    highest: NDArray[np.int64]


def ends(given: Responses, patterns: Patterns) -> Ends:
    """Each item's own extreme values: those of its labels or `categories=`, or else those in use."""
    stated = np.array([item.stated for item in given.items])
    top = np.array([item.top for item in given.items])
    highest = patterns.values.max(axis=0)
    lowest = np.where(patterns.values < 0, highest, patterns.values).min(axis=0)
    return Ends(np.where(stated, 0, lowest).astype(np.int64), np.where(stated, top, highest))


def responses(given: Responses, patterns: Patterns) -> pd.DataFrame:
    """Every category of the response format, chosen or not. Shares are of those who answered the item."""
    rows = []
    for item, values in zip(given.items, patterns.values.T, strict=True):
        counts = np.bincount(values + 1, patterns.count, item.top + 2)[1:].astype(int)
        for value, n in enumerate(counts):
            label = item.labels[value] if value < len(item.labels) else ""
            rows.append((item.column, given.lowest + value, n, n / counts.sum(), label))
    return pd.DataFrame(rows, columns=["item", "code", "n", "share", "label"])
