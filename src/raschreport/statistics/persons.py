"""The table of persons, for the calibration sample and for new people alike."""

from collections.abc import Iterable, Sequence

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


def located(scales: Sequence[Scale], patterns: Patterns) -> pd.DataFrame:
    """One model's columns, with a row per pattern."""
    if not len(patterns.count):
        return pd.DataFrame()
    parts, fit = [scale.scores.on(patterns) for scale in scales], scales[0].fit
    columns: dict[str, np.ndarray] = {}
    for scale, scores, (mean, sd) in zip(
        scales, parts, eap(fit.pooled.thinned(fit.checked), parts), strict=True
    ):
        given = Conditional(scores, scale.estimates)
        infit, p = PersonFit(given, scale.estimates)(scores.values, given.group_of)
        wle = {"wle": given.wle[given.group_of], "wle_se": given.wle_se[given.group_of]}
        found = {"eap": mean, "sd": sd, **wle, "infit": infit, "fit_p": p}
        columns |= {f"{scale.name}_{measure}": values for measure, values in found.items()}
    return pd.DataFrame(columns, dtype=float)


def by_row(tables: Iterable[pd.DataFrame], patterns: Patterns, index: pd.Index) -> pd.DataFrame:
    """The models' tables side by side, with a row per input row. A scale that does not apply is NaN."""
    table = pd.concat(tables, axis=1).reindex(columns=COLUMNS)
    padded = np.vstack([table.to_numpy(float), np.full(len(COLUMNS), np.nan)])  # an empty row's pattern is -1
    return pd.DataFrame(padded[patterns.of_row], index=index.copy(), columns=COLUMNS, copy=False)
