"""The table of persons, for the calibration sample and for new people alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from raschreport.kernels import Floats
from raschreport.models.likelihood import Likelihood
from raschreport.models.pooled import Pooled
from raschreport.models.scores import Patterns, Scores
from raschreport.models.summary import Summary
from raschreport.parallel import one_blas_thread, threaded
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.person_fit import PersonFit

COLUMNS = [
    f"{scale}_{measure}"
    for scale in ("pcm", "presence", "severity")
    for measure in ("eap", "sd", "wle", "wle_se", "infit", "fit_p")
    # Most people have too few severity cells for a WLE to be of use.
    if not (scale == "severity" and measure.startswith("wle"))
]
_JOBS = 8


def eap(draws: Pooled, parts: Sequence[Scores]) -> Floats:
    """Posterior mean and SD of any patterns, averaged over all of `draws`: parts x 2 x patterns."""
    likelihood = Likelihood(parts)
    draws = draws.serving(likelihood)
    data = likelihood.on(draws.grid)

    def sums(vectors: Floats) -> Floats:
        total = np.zeros((len(parts), 2, len(likelihood.size)))
        for vector in vectors:
            for groups, found in likelihood.located(vector, data):
                for j, (weights, traits) in enumerate(found):
                    total[j, :, groups] += np.array([traits, traits**2]) @ weights
        return total

    average = np.sum(threaded(sums, np.array_split(draws.vectors, _JOBS)), axis=0) / len(draws.vectors)
    mean, square = average[:, 0], average[:, 1]
    return np.stack([mean, np.sqrt(square - mean**2)], axis=1)[..., likelihood.group_of]


@dataclass(frozen=True, eq=False)
class Calibrated:
    """All that scoring needs of a fitted model. It holds nothing of any person."""

    # The model's scales, with no rows.
    parts: tuple[Scores, ...]
    summary: Summary
    # What posteriors are averaged over: as a rule, the summary's points.
    draws: Pooled

    @classmethod
    def of(cls, parts: Sequence[Scores], summary: Summary, draws: Pooled) -> "Calibrated":
        return cls(
            tuple(replace(own, values=own.values[:0].copy(), count=own.count[:0].copy()) for own in parts),
            summary,
            draws,
        )

    def located(self, patterns: Patterns) -> pd.DataFrame:
        """The model's columns of `persons`, with a row per pattern."""
        if not len(patterns.count):
            return pd.DataFrame()
        parts = [part.on(patterns) for part in self.parts]
        columns: dict[str, np.ndarray] = {}
        with one_blas_thread():
            for scores, (mean, sd) in zip(parts, eap(self.draws, parts), strict=True):
                thresholds = self.summary.thresholds(scores.name)
                given = Conditional(scores, thresholds)
                infit, p = PersonFit(given, thresholds)(scores.values, given.group_of)
                wle = {"wle": given.wle[given.group_of], "wle_se": given.wle_se[given.group_of]}
                found = {"eap": mean, "sd": sd, **wle, "infit": infit, "fit_p": p}
                columns |= {f"{scores.name}_{measure}": values for measure, values in found.items()}
        return pd.DataFrame(columns, dtype=float)


def by_row(tables: Iterable[pd.DataFrame], patterns: Patterns, index: pd.Index) -> pd.DataFrame:
    """The models' tables side by side, with a row per input row. A scale that does not apply is NaN."""
    table = pd.concat(tables, axis=1).reindex(columns=COLUMNS)
    padded = np.vstack([table.to_numpy(float), np.full(len(COLUMNS), np.nan)])  # an empty row's pattern is -1
    return pd.DataFrame(padded[patterns.of_row], index=index.copy(), columns=COLUMNS, copy=False)
