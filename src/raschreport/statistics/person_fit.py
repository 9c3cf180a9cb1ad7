"""Person infit given the total, at the posterior-mean thresholds."""

import numpy as np
import pandas as pd
from scipy.special import gammaincc, gammainccinv

from raschreport.kernels import Floats, Ints, outer
from raschreport.models.scores import in_slots
from raschreport.parallel import seeded
from raschreport.statistics import tallies
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.given_total import misfit_variance
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import ALPHA

_REPLICATES = 100


@outer
def _squares(rows: Ints, group: Ints, expected: Floats) -> Floats:
    squares = np.zeros(group.size)
    for row in range(group.size):
        for i in range(rows.shape[1]):
            squares[row] += (rows[row, i] - expected[group[row], i]) ** 2 * (rows[row, i] >= 0)
    return squares


class PersonFit:
    """The sum of squared residuals is referred to the gamma distribution with its exact mean and variance."""

    def __init__(self, given: Conditional, thresholds: Floats) -> None:
        self.expected, variance, _ = tallies.expectations(given.by_slot(thresholds)[0])
        self.items = given.items
        self.mean = np.where(given.informative, variance.sum(axis=1), np.nan)
        self.variance = np.maximum(misfit_variance(thresholds, given.groups, self.expected), 1e-12)

    def __call__(self, rows: Ints, group: Ints) -> tuple[Floats, Floats]:
        """Of rows x items: infit, and the upper-tail p. Both are NaN where the total fixes the pattern."""
        squares = _squares(in_slots(rows, self.items[group]), group, self.expected)
        mean, variance = self.mean[group], self.variance[group]
        return squares / mean, gammaincc(mean**2 / variance, squares * mean / variance)


def person_fit(scale: Scale, seed: int) -> pd.DataFrame:
    """How many people misfit, against replicated data, since short patterns make the p-values coarse.

    Only too many count against the model, so `lower` and `upper` each cut off 5% of the replicates.
    """
    given = scale.conditional
    statistic = PersonFit(given, scale.estimates)
    spread = statistic.variance / statistic.mean
    critical = gammainccinv(statistic.mean / spread, ALPHA) * spread

    def misfitting(rows: Ints, count: Ints, group: Ints) -> int:
        return int(count[_squares(rows, group, statistic.expected) > critical[group]].sum())

    def replicate(_: int, rng: np.random.Generator) -> int:
        return misfitting(*given.replicate(scale.estimates, rng)[1])

    observed = misfitting(*given.observed)
    replicated = np.array(seeded(replicate, list(range(_REPLICATES)), seed, 3, scale.number), dtype=float)
    lower, upper = np.quantile(replicated, [ALPHA, 1 - ALPHA])
    return scale.table(
        n=[given.size[given.informative].sum()],
        observed=observed,
        expected=replicated.mean(),
        lower=lower,
        upper=upper,
        flag=observed > upper,
    )
