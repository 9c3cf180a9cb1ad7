"""Person infit given the total, at the posterior-mean thresholds."""

import numpy as np
import pandas as pd
from scipy.special import gammaincc

from raschreport.kernels import Floats, Ints
from raschreport.parallel import seeded
from raschreport.statistics import tallies
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.given_total import misfit_variance
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import ALPHA, band

_REPLICATES = 100


class PersonFit:
    """The sum of squared residuals is referred to the gamma distribution with its exact mean and variance."""

    def __init__(self, given: Conditional, thresholds: Floats) -> None:
        self.expected, variance, _ = tallies.expectations(given.probabilities(thresholds)[0])
        self.mean = np.where(given.informative, variance.sum(axis=1), np.nan)
        self.variance = np.maximum(misfit_variance(thresholds, given.groups, self.expected), 1e-12)

    def __call__(self, rows: Ints, group: Ints) -> tuple[Floats, Floats]:
        """Infit, and the upper-tail p. Both are NaN where the total fixes the pattern."""
        squares = np.square(rows - self.expected[group]).sum(axis=1, where=rows >= 0)
        mean, variance = self.mean[group], self.variance[group]
        return squares / mean, gammaincc(mean**2 / variance, squares * mean / variance)


def person_fit(scale: Scale, seed: int) -> pd.DataFrame:
    """How many people misfit, against replicated data, since short patterns make the p-values coarse."""
    given = scale.conditional
    statistic = PersonFit(given, scale.estimates)

    def misfitting(rows: Ints, count: Ints, group: Ints) -> int:
        return int(count[statistic(rows, group)[1] < ALPHA].sum())

    def replicate(_: int, rng: np.random.Generator) -> int:
        return misfitting(*given.replicate(scale.estimates, rng)[1])

    observed = misfitting(*given.observed)
    replicated = np.array(seeded(replicate, list(range(_REPLICATES)), seed, 3, scale.number), dtype=float)
    limits = band(replicated)
    return scale.table(
        n=[given.size[given.informative].sum()],
        observed=observed,
        expected=replicated.mean(),
        **limits,
        flag=observed > limits["upper"],
    )
