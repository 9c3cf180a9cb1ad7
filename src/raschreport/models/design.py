"""What the population depends on: groups, each with a mean and an SD, and covariates, which move the mean."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.scores import distinct

type Covariate = Floats | pd.Categorical

# The variable of the stratum of people who lack a covariate.
INCOMPLETE = "covariates"
# A covariate whose variance the others explain to within this share adds nothing that can be estimated.
_COLLINEAR = 1e-6


@dataclass(frozen=True)
class Term:
    """A column of the design: a number in SDs, or the indicator of a factor's level."""

    variable: str
    # None for a number, and "" for the people with no value.
    level: str | None
    reference: str
    # The people behind the estimate: the fewer of the level's and the reference's, or those who lack a
    # number's most common value.
    people: int
    # The SD of a number, in its own units.
    unit: float = 1.0
    # Whether the level has an SD of its own.
    spread: bool = False

    @property
    def name(self) -> str:
        return self.variable if self.level is None else f"{self.variable}={self.level or '(missing)'}"


@dataclass(frozen=True, eq=False)
class Design:
    terms: tuple[Term, ...]
    # Each input row's setting, which is a distinct row of `values`.
    setting: Ints
    # settings x terms. Each column has mean 0 over the people, and so has the trait.
    values: Floats

    @property
    def spread(self) -> Bools:
        return np.array([term.spread for term in self.terms], dtype=bool)

    @property
    def groups(self) -> list[str]:
        """The variables whose groups have a mean and an SD of their own."""
        return list(dict.fromkeys(t.variable for t in self.terms if t.spread and t.variable != INCOMPLETE))

    @classmethod
    def of(
        cls, answered: Bools, groups: Mapping[str, pd.Categorical], covariates: Mapping[str, Covariate]
    ) -> "Design":
        """`answered` marks the input rows that have a response.

        People who lack any covariate inform the items, as a group with its own mean and SD, but not the
        regression. So do people with no value for a grouping variable.
        """
        complete = answered.copy()
        for values in covariates.values():
            complete &= ~pd.isna(values)
        if not complete.any():
            raise DataError("Nobody with a response has a value for every covariate. Use fewer covariates=.")
        columns: dict[Term, Floats] = {}
        for variable, values in {**covariates, **groups}.items():
            used = complete if variable in covariates else answered
            if isinstance(values, pd.Categorical):
                columns |= _levels(variable, values, used, variable in groups)
            elif (unit := float(values[used].std())) > 0:
                others = used.sum() - np.unique(values[used], return_counts=True)[1].max()
                term = Term(variable, None, "", int(others), unit)
                columns[term] = np.where(used, (values - values[used].mean()) / unit, 0)
        for variable in covariates:
            _require_own_part(
                variable, {t: x[complete] for t, x in columns.items() if t.variable in covariates}
            )
        if lacking := int((answered & ~complete).sum()):
            columns[Term(INCOMPLETE, "", "", lacking, spread=True)] = 1.0 * ~complete
        table = np.array(list(columns.values())).reshape(-1, len(answered)).T[answered]
        codes = np.array([pd.factorize(column, sort=True)[0] for column in table.T], dtype=np.int64)
        example, number = distinct(codes.reshape(-1, len(table)).T)
        setting = np.zeros(len(answered), dtype=np.int64)
        setting[answered] = number
        return cls(tuple(columns), setting, table[example] - table.mean(axis=0))


def _levels(variable: str, values: pd.Categorical, used: Bools, spread: bool) -> dict[Term, Floats]:
    """An indicator of each level but the first that is in use."""
    names = [*map(str, values.categories), ""]
    codes = np.where(values.codes < 0, len(names) - 1, values.codes)
    people = np.bincount(codes[used], minlength=len(names))
    first, *others = np.flatnonzero(people)
    return {
        Term(variable, names[level], names[first], int(min(people[level], people[first])), spread=spread): (
            1.0 * (used & (codes == level))
        )
        for level in others
    }


def _require_own_part(variable: str, columns: Mapping[Term, Floats]) -> None:
    """Refuse a covariate that is constant, or that the ones before it determine."""
    terms = list(columns)
    own = [j for j, term in enumerate(terms) if term.variable == variable]
    if not own:
        raise DataError(
            f'The covariate "{variable}" is the same for everyone who has a response and every covariate. '
            "Leave it out of covariates=."
        )
    covariance = np.atleast_2d(np.cov([columns[term] for term in terms[: own[-1] + 1]]))
    values, vectors = np.linalg.eigh(covariance / np.sqrt(np.outer(*[covariance.diagonal()] * 2)))
    if values[0] < _COLLINEAR:
        tied = dict.fromkeys(t.variable for t, v in zip(terms, vectors[:, 0], strict=False) if abs(v) > 1e-3)
        others = " and ".join(f'"{name}"' for name in tied if name != variable)
        raise DataError(
            f'The covariate "{variable}" is collinear with {others}: their effects cannot be told apart. '
            "Leave one of them out of covariates=."
        )
