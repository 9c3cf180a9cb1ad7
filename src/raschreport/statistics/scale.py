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
from raschreport.models.scores import Scores
from raschreport.statistics.conditional import Conditional


@dataclass(frozen=True, eq=False)
class Scale:
    fit: Fit
    # A row for each distinct pattern of responses, whatever the group or covariates.
    scores: Scores
    # The label of each column of the responses, and the code that is shown for the value 0.
    columns: tuple[Hashable, ...]
    lowest: int

    @property
    def name(self) -> str:
        return self.scores.name

    @property
    def part(self) -> int:
        """Its place among its model's scales."""
        return self.fit.specification.family.scales.index(self.name)

    @property
    def number(self) -> int:
        """Keeps the scales' random streams apart."""
        return self.fit.specification.family.number + self.part

    @cached_property
    def items(self) -> np.ndarray:
        return pd.Series([self.columns[j] for j in self.scores.columns], dtype=object).to_numpy()

    def code(self, item: Ints, score: Ints) -> Ints:
        """The response code of a score. On the presence scale, 0 is absent and 1 present."""
        return (
            score if self.name == "presence" else self.lowest + self.scores.offset[item].astype(int) + score
        )

    @property
    def thresholds(self) -> Floats:
        """draws x thresholds, relative to the origin."""
        return self.fit.pooled.thresholds(self.name)

    @cached_property
    def estimates(self) -> Floats:
        return self.thresholds.mean(axis=0)

    @cached_property
    def population(self) -> dict[str, Floats]:
        """Draws of the mean and SD over everyone; for a model's second scale, of the correlation too."""
        pooled = self.fit.pooled
        found = {"mean": pooled.mean(self.name), "sd": pooled.sd(self.name)}
        return found | ({"correlation": pooled.correlation} if self.part else {})

    @cached_property
    def conditional(self) -> Conditional:
        return Conditional(self.scores, self.estimates)

    def table(self, **columns: object) -> pd.DataFrame:
        return pd.DataFrame({"scale": self.name, **columns}).infer_objects()
