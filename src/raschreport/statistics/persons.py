"""The table of persons, for the calibration sample and for new people alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raschreport.models.scores import Patterns
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.locations import eap
from raschreport.statistics.person_fit import PersonFit
from raschreport.statistics.scale import Scale

COLUMNS = [
    f"{scale}_{measure}"
    for scale in ("pcm", "presence", "severity")
    for measure in ("eap", "sd", "wle", "wle_se", "infit", "fit_p")
    # Most people have too few severity cells for a WLE to be of use.
    if not (scale == "severity" and measure.startswith("wle"))
]


def located(models: Sequence[Sequence[Scale]], patterns: Patterns) -> pd.DataFrame:
    """One row per pattern. The columns of a scale that does not apply are NaN."""
    columns: dict[str, np.ndarray] = {}
    for scales in models if len(patterns.count) else ():
        parts = [scale.scores.on(patterns) for scale in scales]
        for scale, scores, (mean, sd) in zip(scales, parts, eap(scales, parts), strict=True):
            given = Conditional(scores, scale.estimates)
            infit, p = PersonFit(given, scale.estimates)(scores.values, given.group_of)
            wle = {"wle": given.wle[given.group_of], "wle_se": given.wle_se[given.group_of]}
            found = {"eap": mean, "sd": sd, **wle, "infit": infit, "fit_p": p}
            columns |= {f"{scale.name}_{measure}": values for measure, values in found.items()}
    return pd.DataFrame(columns, columns=COLUMNS, dtype=float)


def by_row(table: pd.DataFrame, patterns: Patterns, index: pd.Index) -> pd.DataFrame:
    padded = np.vstack([table.to_numpy(), np.full(len(COLUMNS), np.nan)])  # an empty row's pattern is -1
    return pd.DataFrame(padded[patterns.of_row], index=index.copy(), columns=COLUMNS, copy=False)
