"""People arranged into the groups that the integral works on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints
from raschreport.models import integral
from raschreport.models.parameters import Layout
from raschreport.models.quadrature import Grid
from raschreport.models.scores import Scores, distinct, slots_of

# Bundles are listed if a group has less than this share of them, and they are more than a few.
_SPARSE, _FEW_BUNDLES = 0.2, 40


class Membership(NamedTuple):
    """The population of each row of scores. Rows with the same setting have the same population."""

    setting: Ints  # rows
    stratum: Ints  # settings
    covariates: Floats  # settings x covariates

    @classmethod
    def common(cls, rows: int) -> "Membership":
        return cls(np.zeros(rows, dtype=np.int64), np.zeros(1, dtype=np.int64), np.zeros((1, 0)))


class Located(NamedTuple):
    """Groups' posteriors over one trait."""

    weights: Floats  # nodes x groups
    traits: Floats  # nodes


class Likelihood:
    """The likelihood of one scale, or of two with correlated traits, whose rows are the same people."""

    def __init__(self, parts: Sequence[Scores], members: Membership | None = None, block: int = 500) -> None:
        """`block` is the most groups that are worked on at once."""
        self.parts, self.members = tuple(parts), members or Membership.common(len(parts[0].count))
        setting, strata, covariates = self.members
        self._edges = np.cumsum([0, *(len(part.item_of) for part in parts)]).tolist()
        self.layout = Layout(self._edges[-1], len(parts), int(strata.max()) + 1, covariates.shape[1])
        sufficient = [table for part in parts for table in (part.mask, part.total)]
        # A row that stands for each group, and each row's group.
        self.example, self.group_of = distinct(strata[setting], setting, *sufficient)
        self.size = np.bincount(self.group_of, parts[0].count).astype(np.int64)
        stratum = strata[setting[self.example]]
        within, number = np.arange(len(stratum)) - np.searchsorted(stratum, stratum), np.bincount(stratum)
        _, block_of = distinct(stratum, within * -(-number[stratum] // block) // number[stratum])
        shared, link = distinct(block_of, *(table[self.example] for table in (setting, *sufficient[:2])))
        self._first = self._second = self._part(0, self.example[shared], block_of[shared])
        if len(parts) == 2:
            self._second = self._part(1, self.example, block_of)
        # Unsigned indices spare numba its check for negative ones.
        self._link = (link - self._first.start[block_of]).astype(np.uint32)
        self._stratum = stratum[self._second.start[:-1]].astype(np.int64)
        self._passed = np.concatenate([part.passed for part in parts]).astype(float)
        self.blocks = len(self._stratum)

    def _part(self, j: int, rows: Ints, block_of: Ints) -> integral.Part:
        scores = self.parts[j]
        mask = scores.mask[rows]
        # `distinct` loops over columns, and here there would be one for each group.
        packed = np.packbits(mask, axis=0)
        bundle = pd.factorize(np.array([column.tobytes() for column in packed.T], dtype=object))[0]
        first = np.unique(bundle, return_index=True)[1]
        covariates = self.members.covariates[self.members.setting[rows]]
        design, counted = (
            np.column_stack([scores.total[rows], np.ones(len(rows)), covariates]),
            mask[:, first],
        )
        sparse, fixed = counted.mean() < _SPARSE and len(first) > _FEW_BUNDLES, design.shape[1]
        listed = slots_of(counted) if sparse else np.zeros((0, 0))
        return integral.Part(
            top=scores.top,
            bundle=fixed + bundle.astype(np.int64),
            columns=fixed + len(first),
            thresholds=self._edges[j],
            design=np.ascontiguousarray(design if sparse else np.hstack([design, -1.0 * counted])),
            listed=np.where(listed < 0, 0, fixed + listed).astype(np.uint32),
            start=np.searchsorted(block_of, np.arange(block_of[-1] + 2)).astype(np.int64),
        )

    def on(self, grid: Grid) -> integral.Data:
        return integral.Data(
            layout=self.layout,
            first=self._first,
            second=self._second,
            first_axis=grid[0],
            second_axis=grid[-1],
            link=self._link,
            size=self.size.astype(float),
            passed=self._passed,
            stratum=self._stratum,
        )

    def groups_in(self, block: int) -> slice:
        return slice(*self._second.start[block : block + 2])

    def thresholds_of(self, part: int) -> slice:
        """Where a part's thresholds are among all."""
        return slice(*self._edges[part : part + 2])

    def _blocks(self, vector: Floats, data: integral.Data) -> Iterator[integral.Posterior]:
        return (integral.block_posterior(vector, data, block, False) for block in range(self.blocks))

    def log_integrals(self, vector: Floats, data: integral.Data) -> Floats:
        """Each group's log-likelihood, less the term in the thresholds alone; see `passed`."""
        return np.concatenate([found.log_integral for found in self._blocks(vector, data)])

    def located(self, vector: Floats, data: integral.Data) -> Iterator[tuple[slice, list[Located]]]:
        """Block by block: its groups, and their posteriors on each part."""
        for block, found in enumerate(self._blocks(vector, data)):
            first, second = found.tables.first.traits, found.tables.second.traits
            both = [Located(found.first, first), Located(found.second, second)]
            yield self.groups_in(block), both[: len(self.parts)]

    def passed(self, rows: Ints) -> Floats:
        """rows x thresholds, 1 where the score reaches it. A row's log-likelihood is its group's log integral
        less `passed` @ thresholds."""
        return np.hstack([part.values[rows][:, part.item_of] >= part.step_of for part in self.parts]).astype(
            float
        )
