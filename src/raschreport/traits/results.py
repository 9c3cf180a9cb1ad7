"""What posteriors and maximum likelihood estimates share: a result for one person or for many."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.traits.evidence import People
from raschreport.traits.likelihood import Likelihood

_MOST_CURVES = 500


class Result(ABC):
    """Values are numbers for one person and arrays for many. Index by position to pick people out."""

    def __init__(self, likelihood: Likelihood, people: People) -> None:
        self._likelihood, self._people = likelihood, people

    def __len__(self) -> int:
        return self._people.cases.size

    def __getitem__(self, key: Any) -> Self:
        chosen = copy(self)
        chosen._people = self._people[key]
        return chosen

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        if self._people.cases.ndim:
            return f"<{type(self).__name__} for {len(self):,} people; see summary()>"
        values = ", ".join(f"{name} {value:.4g}" for name, value in self.summary().iloc[0].items())
        return f"<{type(self).__name__}: {values}>"

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """A row for each person, on the input's index."""

    def _each(self, by_case: Any) -> Any:
        values = by_case[self._people.cases]
        return values if values.ndim else values.item()

    def _frame(self, **columns: Any) -> pd.DataFrame:
        return pd.DataFrame({k: np.atleast_1d(v) for k, v in columns.items()}, index=self._people.index)

    def _labels(self, labels: Sequence[str] | None) -> list[str]:
        if not 0 < len(self) <= _MOST_CURVES:
            raise DataError(
                f"A plot holds 1 to {_MOST_CURVES} people. Pick some, as in `result[:10].plot()`."
            )
        if labels is not None and len(labels) != len(self):
            raise DataError(f"`labels` needs {len(self)} entries, one for each person.")
        return self._people.labels(self._likelihood) if labels is None else [str(one) for one in labels]
