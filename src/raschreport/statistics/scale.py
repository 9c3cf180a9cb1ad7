"""A scale: scores, the cells that count, and draws of partial credit thresholds.

Every statistic is written once, against a scale, and so serves `pcm`, `presence` and `severity` alike.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints
from raschreport.models.fit import Fit
from raschreport.models.model import SCALES
from raschreport.models.scores import Scores
from raschreport.statistics.conditional import Conditional


@dataclass(frozen=True, eq=False)
class Scale:
    fit: Fit
    part: int
    # The label of each column of the responses, and the code that is shown for the value 0.
    columns: tuple[Hashable, ...]
    lowest: int

    @property
    def scores(self) -> Scores:
        return self.fit.likelihood.parts[self.part]

    @property
    def name(self) -> str:
        return self.scores.name

    @property
    def number(self) -> int:
        """Keeps the scales' random streams apart."""
        return list(SCALES).index(self.fit.specification.name) + self.part

    @cached_property
    def items(self) -> np.ndarray:
        return pd.Series([self.columns[j] for j in self.scores.columns], dtype=object).to_numpy()

    def code(self, item: Ints, score: Ints) -> Ints:
        """The response code of a score. On the presence scale, 0 is absent and 1 present."""
        return (
            score if self.name == "presence" else self.lowest + self.scores.offset[item].astype(int) + score
        )

    @cached_property
    def origin(self) -> Floats:
        """In each draw, the mean of the thresholds that the data inform."""
        informed = self.scores.estimable if self.scores.estimable.any() else slice(None)
        return self.fit.likelihood.thresholds_of(self.fit.draws, self.part)[:, informed].mean(axis=1)

    @cached_property
    def thresholds(self) -> Floats:
        """draws x thresholds, relative to the origin."""
        return self.fit.likelihood.thresholds_of(self.fit.draws, self.part) - self.origin[:, None]

    @cached_property
    def estimates(self) -> Floats:
        return self.thresholds.mean(axis=0)

    @cached_property
    def sd(self) -> Floats:
        return self.fit.likelihood.sd_of(self.fit.draws, self.part)

    @cached_property
    def conditional(self) -> Conditional:
        return Conditional(self.scores, self.estimates)

    def table(self, **columns: object) -> pd.DataFrame:
        return pd.DataFrame({"scale": self.name, **columns}).infer_objects()
