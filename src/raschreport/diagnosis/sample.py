"""The responses as the diagnosis sees them: patterns, and the ways in which people can be compared."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.scores import Patterns, distinct
from raschreport.responses.model import MISSING, Responses
from raschreport.statistics.dif import FEWEST_PEOPLE, Grouping

# Causes of a size that matters are plain long before these limits.
MOST_PEOPLE, MOST_CELLS = 20_000, 10_000_000


def capped(responses: Responses) -> Responses:
    """Within the limits, by taking people at even steps through the sorted patterns."""
    most = min(MOST_PEOPLE, MOST_CELLS // len(responses.items))
    if responses.answered.sum() <= most:
        return responses
    answered = np.flatnonzero(responses.independent)
    order = answered[np.argsort(distinct(responses.values[answered])[1], kind="stable")]
    rows = np.sort(order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(int)])
    return replace(
        responses,
        values=responses.values[rows],
        index=responses.index[rows],
        groups={name: groups[rows] for name, groups in responses.groups.items()},
        covariates={name: values[rows] for name, values in responses.covariates.items()},
        ids=None,
        occasions=None,
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """One group against the reference, or a numeric covariate, whose `group` and `reference` are empty."""

    variable: str
    group: str
    reference: str
    # The pattern of each person who takes part, and 1 or 0 for the group, or the covariate in its SDs.
    pattern: Ints
    feature: Floats

    @property
    def numeric(self) -> bool:
        return not self.group


def _one_row_each(patterns: Patterns, rows: Bools) -> Ints:
    """People per pattern among these rows, with one more row for any category that only the others use."""
    count = patterns.among(rows)
    for column in patterns.values.T:
        values, example = np.unique(column, return_index=True)
        count[example[(values != MISSING) & ~np.isin(values, column[count > 0])]] = 1
    return count


class Sample:
    """With occasions, one row of each person counts, and the others serve only to compare the occasions."""

    def __init__(self, responses: Responses) -> None:
        self.responses, self.patterns = responses, Patterns.of(responses.values)
        self._answered = responses.independent
        if responses.occasions:
            count = _one_row_each(self.patterns, self._answered)
            self.patterns = replace(self.patterns, count=count)
        # The pattern of each person with a response.
        self.pattern = self.patterns.of_row[self._answered]

    def _groups(self, variable: str, groups: pd.Categorical) -> list[Comparison]:
        rows = self.responses.comparable(variable)
        codes, names, pattern = groups.codes[rows], tuple(groups.categories), self.patterns.of_row[rows]
        if len(names) < 2:
            return []
        sizes = np.bincount(codes[codes >= 0], minlength=len(names))
        reference, *others = Grouping.of(variable, names, sizes[:, None]).names
        found = []
        for name in others:
            own = codes == names.index(name)
            both = own | (codes == names.index(reference))
            found.append(Comparison(variable, name, reference, pattern[both], own[both].astype(float)))
        return found

    @cached_property
    def comparisons(self) -> list[Comparison]:
        found = [each for pair in self.responses.groups.items() for each in self._groups(*pair)]
        for variable, values in self.responses.covariates.items():
            if isinstance(values, np.ndarray) and (known := np.isfinite(values[self._answered])).any():
                own = values[self._answered][known]
                feature = (own - own.mean()) / (own.std() or 1)
                found.append(Comparison(variable, "", "", self.pattern[known], feature))
        return found

    @cached_property
    def known(self) -> Floats:
        """people x features: all groups of some size and all numeric covariates."""
        columns = [np.empty((len(self.responses.values), 0))]
        for groups in self.responses.groups.values():
            member = groups.codes[:, None] == np.arange(len(groups.categories))
            columns.append(member[:, member.sum(axis=0) >= FEWEST_PEOPLE].astype(float))
        for values in self.responses.covariates.values():
            if isinstance(values, np.ndarray) and np.isfinite(values).any():
                columns.append(
                    np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))[:, None]
                )
        return np.hstack(columns)[self._answered]
