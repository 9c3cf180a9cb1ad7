"""The responses as they are, before any model."""

import numpy as np
import pandas as pd

from raschreport.models.scores import Patterns
from raschreport.responses.model import Responses


def responses(given: Responses, patterns: Patterns) -> pd.DataFrame:
    """Every category of the response format, chosen or not. Shares are of those who answered the item."""
    rows = []
    for item, values in zip(given.items, patterns.values.T, strict=True):
        counts = np.bincount(values + 1, patterns.count, item.top + 2)[1:].astype(int)
        for value, n in enumerate(counts):
            label = item.labels[value] if value < len(item.labels) else ""
            rows.append((item.column, given.lowest + value, n, n / counts.sum(), label))
    return pd.DataFrame(rows, columns=["item", "code", "n", "share", "label"])
