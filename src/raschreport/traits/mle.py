"""Maximum likelihood estimates with profile intervals."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from raschreport.kernels import Floats
from raschreport.traits import inputs
from raschreport.traits.evidence import People
from raschreport.traits.likelihood import Likelihood, batches
from raschreport.traits.peaks import Peaks
from raschreport.traits.quadrature import require_possible
from raschreport.traits.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A peak that stands less than this above the log-likelihood's limit is rounding error.
_LEVEL_WITH = 1e-10


class MaximumLikelihood(Result):
    """The result of `Model.mle`. `edges` must reach to where every item's probabilities have settled."""

    def __init__(self, likelihood: Likelihood, people: People, edges: Floats, level: float) -> None:
        super().__init__(likelihood, people)
        self.level = float(inputs.fraction(level, "level"))
        self._depth = special.chdtri(1, 1 - self.level) / 2
        self._estimate, self._height, self._curvature, self._lower, self._upper = np.empty(
            (5, likelihood.count)
        )
        self._disconnected = np.empty(likelihood.count, bool)
        for cases in batches(likelihood.count):
            peaks = Peaks(likelihood.table, edges, cases, self._depth)
            require_possible(peaks.height, cases, people)
            edges = peaks.edges
            low, high = peaks.table[[0, -1], [0, -1]] >= peaks.height - _LEVEL_WITH
            estimate = np.select([low & high, low, high], [np.nan, -np.inf, np.inf], peaks.location)
            cut = peaks.height - self._depth
            self._lower[cases], left = peaks.descend(estimate, cut, -1)
            self._upper[cases], right = peaks.descend(estimate, cut, 1)
            self._disconnected[cases] = np.where(low & high, peaks.table.min(axis=(0, 1)) < cut, left | right)
            self._estimate[cases], self._height[cases] = estimate, peaks.height
            self._curvature[cases] = np.where(low | high, 0, peaks.curvature)

    @property
    def estimate(self) -> Any:
        """Infinite if the likelihood is highest in a limit; NaN if in both, as with no responses."""
        return self._each(self._estimate)

    @property
    def lower(self) -> Any:
        """The nearest profile bound below the estimate, or minus infinity."""
        return self._each(self._lower)

    @property
    def upper(self) -> Any:
        """The nearest profile bound above the estimate, or infinity."""
        return self._each(self._upper)

    @property
    def disconnected(self) -> Any:
        """Whether the trait values that the data do not reject form more than one interval."""
        return self._each(self._disconnected)

    @property
    def log_likelihood(self) -> Any:
        """The maximum, or the limit where the estimate is not finite."""
        return self._each(self._height)

    @property
    def observed_information(self) -> Any:
        """Minus the second derivative of the log-likelihood at the estimate; zero if that is not finite."""
        return self._each(self._curvature)

    def summary(self) -> pd.DataFrame:
        """A row for each person, on the input's index."""
        names = ("estimate", "lower", "upper", "observed_information", "disconnected")
        return self._frame(**{name: getattr(self, name) for name in names})

    def plot(self, z: ArrayLike | None = None, *, labels: Sequence[str] | None = None) -> "Figure":
        """Log-likelihood curves over the trait values `z`, with estimates and profile intervals."""
        from raschreport.traits import plots

        labels, cases = self._labels(labels), self._people.cases.ravel()
        marks = np.stack([self._lower, self._estimate, self._upper], axis=1)[cases]
        z = plots.around(marks) if z is None else inputs.vector(z, "z")
        curves = self._likelihood.at(z, cases) - self._height[cases, None]
        return plots.likelihoods(z, curves, marks, self._depth, self.level, labels)
