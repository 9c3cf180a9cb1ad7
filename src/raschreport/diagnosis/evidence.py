"""One scale's tests, and the tables of those that the posterior checks do not cover."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import chi2

from raschreport.diagnosis.association import Association
from raschreport.diagnosis.rasch import Rasch
from raschreport.diagnosis.reversals import Reversals
from raschreport.diagnosis.sample import Comparison, Sample
from raschreport.diagnosis.shifts import Regression, Shifts, adjusted
from raschreport.diagnosis.trial import SPLINE_TERMS, Trial
from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.scores import Scores
from raschreport.responses.cautions import correlations
from raschreport.statistics.dif import Z, size_of
from raschreport.statistics.summaries import ALPHA

_INTERVAL = ["estimate", "lower", "upper"]
_BY_GROUP = ["scale", "variable", "group", "item", *_INTERVAL, "p_adj", "flag"]
COLUMNS = {
    "slopes": ["scale", "item", *_INTERVAL, "p_adj", "flag", "population", "infit"],
    "nonuniform_dif": [*_BY_GROUP, "reference"],
    "numeric_dif": [*_BY_GROUP, "size", "anchor", "reference", "n", "n_reference"],
    "contrast": ["scale", "reversed", "others", *_INTERVAL, "p", "flag"],
    "disorder": ["scale", "item", "category", *_INTERVAL, "p_adj", "flag"],
}
# A normal population is given up for slopes if a flexible one gains this much in log-likelihood, and this
# much a person. Slighter departures are common, and slopes are customarily those of a normal population.
_CLEARLY_FLEXIBLE = float(chi2.isf(1e-3, SPLINE_TERMS)) / 2
_FAR_FROM_NORMAL = 0.05


def _interval(estimate: Floats, sd: Floats) -> dict[str, Floats]:
    return {"estimate": estimate, "lower": estimate - Z * sd, "upper": estimate + Z * sd}


def _verdict(p_adj: Floats) -> dict[str, np.ndarray]:
    return {"p_adj": p_adj, "flag": p_adj < ALPHA}


def stacked(name: str, tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Parts of the table `name`, which has its columns even if there are none."""
    parts = [table for table in tables if len(table)]
    empty = pd.DataFrame(columns=COLUMNS[name]).astype({"flag": bool})
    return pd.concat(parts, ignore_index=True) if parts else empty


class Evidence:
    """Everything is computed on first use. Arrays and `items` run over the items that vary on the scale."""

    def __init__(self, sample: Sample, scores: Scores) -> None:
        self.sample, self.scores = sample, scores
        self.items = [sample.responses.items[j] for j in scores.columns]
        self.reversed: Bools = np.array([item.reversed for item in self.items])
        self.summed: Bools = np.array([len(item.parts) > 1 for item in self.items])
        # A sum's severity also counts how many of its parts are present, so no fault can be read from it.
        self.judged: Bools = ~self.summed | (scores.name != "severity")

    def names(self, items: Ints | Bools) -> tuple[str, ...]:
        return tuple(self.items[i].name for i in np.arange(len(self.items))[items])

    def _table(self, **columns: object) -> pd.DataFrame:
        return pd.DataFrame({"scale": self.scores.name, **columns}).infer_objects()

    @cached_property
    def _labels(self) -> np.ndarray:
        return pd.Series([item.column for item in self.items], dtype=object).to_numpy()

    @cached_property
    def correlations(self) -> tuple[Floats, Floats]:
        """Of the items' codes, pair by pair, and the people behind each."""
        return correlations(self.sample.responses.values[:, self.scores.columns])

    @cached_property
    def normal(self) -> Trial:
        return Trial(self.scores)

    @cached_property
    def flexible(self) -> Trial:
        return Trial(self.scores, flexible=True)

    @cached_property
    def sloped(self) -> Trial:
        return Trial(self.scores, slopes=True)

    @cached_property
    def sloped_flexible(self) -> Trial:
        return Trial(self.scores, slopes=True, flexible=True)

    @cached_property
    def best_sloped(self) -> Trial:
        """Free slopes, in the population that the data call for."""
        gained = self.sloped_flexible.log_likelihood - self.sloped.log_likelihood
        clear = gained > max(_CLEARLY_FLEXIBLE, _FAR_FROM_NORMAL * self.scores.count.sum())
        return self.sloped_flexible if clear else self.sloped

    @cached_property
    def rasch(self) -> Rasch:
        return Rasch(self.scores, self.normal)

    @cached_property
    def association(self) -> Association:
        return Association(self.rasch, self.sample.pattern, self.sample.known)

    @cached_property
    def slope_test(self) -> Shifts:
        regression = Regression(self.rasch, self.sample.pattern, trait=True)
        return regression.purified(regression.tested.sum())

    @cached_property
    def crossed(self) -> dict[Comparison, Regression]:
        """Each item on the comparison's feature, the location and their product."""
        return {
            own: Regression(self.rasch, own.pattern, True, own.feature) for own in self.sample.comparisons
        }

    def tests(self, comparison: Comparison) -> int:
        """The size of a comparison's family: all items and groups of its variable."""
        family = (own for each, own in self.crossed.items() if each.variable == comparison.variable)
        return sum(int(own.tested.sum()) for own in family)

    @cached_property
    def uniform(self) -> dict[Comparison, Shifts]:
        return {
            own: Regression(self.rasch, own.pattern, False, own.feature).purified(self.tests(own))
            for own in self.crossed
        }

    @cached_property
    def nonuniform(self) -> dict[Comparison, Shifts]:
        return {
            each: own.purified(self.tests(each)) for each, own in self.crossed.items() if not each.numeric
        }

    @cached_property
    def reversals(self) -> Reversals:
        return Reversals.of(self.rasch)

    @cached_property
    def reversal_p(self) -> Floats:
        """Adjusted over all pairs. A sum's thresholds are expected to be reversed, and are not tested."""
        tested = ~self.summed[self.reversals.item]
        return np.where(tested, adjusted(self.reversals.z, int(tested.sum()), sides=1), np.nan)

    @cached_property
    def reversal_codes(self) -> Ints:
        """The code of the category between each pair of thresholds."""
        lowest = self.scores.offset[self.reversals.item].astype(int) + self.sample.responses.lowest
        return lowest + self.reversals.score

    @cached_property
    def slope_p(self) -> Floats:
        """Adjusted over the items. A sum is expected to be flat, since it holds what its parts share."""
        z = np.where(self.summed, np.nan, self.slope_test.z)
        return adjusted(z, int(np.isfinite(z).sum()))

    @cached_property
    def slopes(self) -> pd.DataFrame:
        """Slopes with a geometric mean of 1 in size. The flag is the conditional test's."""
        fit = self.best_sloped
        unit = np.exp(np.log(np.abs(fit.slopes)).mean()) * np.sign(np.median(fit.slopes))
        # The delta method, in which the geometric mean moves with each slope.
        covariance, share = fit.slope_covariance(), 1 / fit.slopes / len(fit.slopes)
        with_mean = covariance @ share
        variance = (
            np.diag(covariance) - fit.slopes * (2 * with_mean - fit.slopes * (share @ with_mean))
        ) / unit**2
        return self._table(
            item=self._labels,
            **_interval(fit.slopes / unit, np.sqrt(np.where(variance > 0, variance, np.nan))),
            **_verdict(self.slope_p),
            population="normal" if fit is self.sloped else "flexible",
            infit=self.rasch.infit,
        )

    def shift_p(self, comparison: Comparison, shifts: Shifts) -> Floats:
        return np.where(self.judged, adjusted(shifts.z, self.tests(comparison)), np.nan)

    def _compared(self, comparison: Comparison, shifts: Shifts) -> pd.DataFrame:
        return self._table(
            variable=comparison.variable,
            group=comparison.group,
            item=self._labels,
            **_interval(shifts.estimate, shifts.sd),
            **_verdict(self.shift_p(comparison, shifts)),
        )

    @cached_property
    def nonuniform_dif(self) -> pd.DataFrame:
        """The item's slope in the group less that in the reference, where the other items have 1."""
        parts = (
            self._compared(*pair).assign(reference=pair[0].reference) for pair in self.nonuniform.items()
        )
        return stacked("nonuniform_dif", parts)

    @cached_property
    def numeric_dif(self) -> pd.DataFrame:
        """Rows for the DIF table: logits easier per SD. `size` is that of two SDs, low against high."""
        parts = (
            self._compared(own, shifts).assign(
                size=size_of(2 * shifts.estimate),
                anchor=shifts.anchor,
                reference="",
                n=pd.array([len(own.pattern)] * len(self.items), dtype="Int64"),
                n_reference=pd.array([None] * len(self.items), dtype="Int64"),
            )
            for own, shifts in self.uniform.items()
            if own.numeric
        )
        return stacked("numeric_dif", parts)

    @cached_property
    def contrast(self) -> pd.DataFrame:
        """One row, if two or more items were reversed and two or more were not."""
        sizes = {"reversed": int(self.reversed.sum()), "others": int((~self.reversed).sum())}
        if min(sizes.values()) < 2:
            return stacked("contrast", [])
        estimate, sd = np.array(self.association.contrast(self.reversed))[:, None]
        p = adjusted(estimate / sd, 1, sides=1)
        return self._table(**sizes, **_interval(estimate, sd), p=p, flag=p < ALPHA)

    @cached_property
    def disorder(self) -> pd.DataFrame:
        """Each item's pair of thresholds with the most evidence of reversal. A sum is not tested."""
        own = self.reversals
        table = self._table(
            item=self._labels[own.item],
            category=self.reversal_codes,
            **_interval(own.gap, own.sd),
            **_verdict(self.reversal_p),
        )
        return stacked("disorder", [table.loc[pd.Series(own.z).groupby(own.item).idxmax()]])
