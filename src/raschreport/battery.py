"""Several subscales over the same people: an analysis of each, and what relates them."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any, get_args

import numpy as np
import pandas as pd

from raschreport import workload
from raschreport.analysis import Analysis
from raschreport.catalogue import CATALOGUE
from raschreport.diagnosis import findings
from raschreport.diagnosis.findings import FEWEST_ITEMS, LEVEL, Cause, Finding, Step
from raschreport.diagnosis.sample import MOST_PEOPLE
from raschreport.diagnosis.trial import Trial
from raschreport.kernels import Ints
from raschreport.lazy import Lazy
from raschreport.models.fit import Fit
from raschreport.parallel import one_blas_thread
from raschreport.progress import Progress
from raschreport.responses import Responses, Study
from raschreport.responses.subscales import MOST_SUBSCALES, Subscales, cautions, within
from raschreport.settings import Settings
from raschreport.statistics import subscales
from raschreport.statistics.pair import Trait
from raschreport.use.terms import Terms

# The subscales may be added up if this share of the total's true variance is common to them.
COMMON = 0.9
# An item is misplaced if it correlates with another subscale's trait by this much more than with its own.
MISPLACED = 0.1


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The subscales' tables one below the other, with the column `subscale` first; or the one scale's."""
    if "" in tables:
        return tables[""]
    named = [own.assign(subscale=name) for name, own in tables.items()]
    table = pd.concat([own for own in named if len(own)] or named[:1], ignore_index=True)
    return table[["subscale", *table.columns.drop("subscale")]]


def side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The subscales' tables of the same rows, each column with its subscale's name in front."""
    if "" in tables:
        return tables[""]
    named = [own.add_prefix(f"{name}_").reset_index(drop=True) for name, own in tables.items()]
    return pd.concat(named, axis=1).set_axis(next(iter(tables.values())).index)


def _reliability(values: Ints) -> float:
    scale = subscales.as_scale(values)
    return Trial(scale).reliability if scale else np.nan


class Battery:
    """It answers as an `Analysis` does wherever that has a meaning for the whole."""

    def __init__(self, parts: Mapping[str, Analysis], settings: Settings, progress: Progress) -> None:
        self.parts, self.settings, self.progress = dict(parts), settings, progress
        self._joint: dict[str, Callable[[], pd.DataFrame]] = {
            "correlations": self._correlations,
            "total_score": self._total_score,
            "item_placement": self._item_placement,
            "diagnosis": lambda: findings.table(self.causes),
        }
        self.tables: Lazy[pd.DataFrame] = Lazy(dict.fromkeys([*CATALOGUE, *self._joint]), self._table)

    @property
    def cautions(self) -> list[str]:
        return cautions(self.responses)

    @property
    def responses(self) -> Subscales:
        return {name: part.responses for name, part in self.parts.items()}

    @property
    def reported(self) -> str:
        """The hurdle model only if every subscale reports it."""
        return "hurdle" if all(part.reported == "hurdle" for part in self.parts.values()) else "pcm"

    @cached_property
    def fits(self) -> Lazy[Fit]:
        owners = {f"{name}_{own}": (part, own) for name, part in self.parts.items() for own in part.families}
        return Lazy(owners, lambda key: owners[key][0].fits[owners[key][1]])

    @property
    def people(self) -> int:
        """Those with a response to any subscale."""
        return len(np.unique(np.concatenate([own.person[own.answered] for own in self.responses.values()])))

    @property
    def items(self) -> int:
        return sum(len(own.items) for own in self.responses.values())

    def _table(self, name: str) -> pd.DataFrame:
        if name not in self._joint:
            return stacked({title: part.tables[name] for title, part in self.parts.items()})
        with self.progress.stage("Relating the subscales"), one_blas_thread():
            return self._joint[name]()

    @cached_property
    def _rows(self) -> Ints:
        """The rows on which subscales are related: those of the first occasion."""
        return np.flatnonzero(np.any([own.first_occasion for own in self.responses.values()], axis=0))

    @cached_property
    def _whole_items(self) -> dict[str, dict[Hashable, Ints]]:
        """Each subscale's responses by item, in at most `MOST_PEOPLE` rows, with split items whole."""
        rows = np.sort(np.random.default_rng(0).permutation(self._rows)[:MOST_PEOPLE])
        found: dict[str, dict[Hashable, Ints]] = {name: {} for name in self.parts}
        for name, own in self.responses.items():
            for item, values in zip(own.items, own.values[rows].T, strict=True):
                label = item.splits[0].item if item.split else item.column
                found[name][label] = np.maximum(found[name].get(label, values), values)
        return found

    @cached_property
    def _values(self) -> dict[str, Ints]:
        return {name: np.column_stack(list(own.values())) for name, own in self._whole_items.items()}

    def _correlations(self) -> pd.DataFrame:
        rng = np.random.default_rng([self.settings.seed, 8])
        traits = {
            name: Trait.of(part.scales["pcm"], part.patterns.of_row[self._rows], rng)
            for name, part in self.parts.items()
        }
        return subscales.correlations(traits, self.settings.seed)

    def _total_score(self) -> pd.DataFrame:
        """As a testlet, a subscale counts what only its own items share as error.

        So the ratio of the two reliabilities is the share of the total's true variance that is common.
        """
        items = np.hstack(list(self._values.values()))
        sums = np.column_stack([subscales.testlet(own) for own in self._values.values()])
        kept = (sums >= 0).sum(axis=1) > 1
        one, testlets = _reliability(items[kept]), _reliability(sums[kept])
        share = float(np.clip(testlets / one, 0, 1))
        row = {"reliability": one, "reliability_testlets": testlets, "defensible": share >= COMMON}
        return pd.DataFrame([row | {"common_share": share, "n": int(kept.sum())}])

    def _item_placement(self) -> pd.DataFrame:
        return subscales.placement(self._values, [item for own in self._whole_items.values() for item in own])

    def _division(self) -> dict[str, list[str]]:
        return {name: [item.name for item in own.items] for name, own in self.responses.items()}

    def _misplaced(self) -> list[Finding]:
        """The plainest item that belongs elsewhere. Moving it changes the evidence on the others."""
        table = self.tables["item_placement"]
        lead = table["other_correlation"].abs() - table["correlation"].abs()
        if not (clear := (table["p_adj"] < LEVEL) & (lead >= MISPLACED)).any():
            return []
        row, division = table.loc[lead[clear].idxmax()], self._division()
        source, target = self.responses[row["subscale"]], self.responses[row["other"]]
        names = [i.name for i in source.items if (i.splits[0].item if i.split else i.column) == row["item"]]
        division[row["subscale"]] = [name for name in division[row["subscale"]] if name not in names]
        division[row["other"]] += names
        step: Step | None = {"subscales": division} | (
            {"reverse": names} if row["other_correlation"] < 0 else {}
        )
        if not source.fits_beside(target):
            step = {"drop": names}
        if len(division[row["subscale"]]) < FEWEST_ITEMS:
            step = None
        size, p_adj = float(row["other_correlation"]), float(row["p_adj"])
        found = Finding("dimensions", "pcm", tuple(names), size, p_adj, True, step, subscale=row["subscale"])
        values = self._whole_items[row["subscale"]]
        rest = [own for label, own in values.items() if label != row["item"]]
        before, after = (_reliability(np.column_stack(own)) for own in (list(values.values()), rest))
        return [replace(found, before=before, after=after)]

    def _for_whole(self, name: str, step: Step | None) -> Step | None:
        """A subscale's step, as the parent's `revise` takes it."""
        division = self._division()
        if step and not all(isinstance(own, Mapping) for own in step.get("recode", {}).values()):
            step = step | {"recode": dict.fromkeys(division[name], step["recode"])}
        if step and "subscales" in step:
            parts = {f"{name} {title}": own for title, own in step["subscales"].items()}
            whole = {
                k: v for old in division for k, v in (parts if old == name else {old: division[old]}).items()
            }
            return step | {"subscales": whole} if len(whole) <= MOST_SUBSCALES else None
        return step

    @cached_property
    def causes(self) -> list[Finding]:
        """Each subscale's in their own order, and the broadest first. Only a step that is advised is kept."""
        ranked: list[tuple[Any, Finding]] = [((0, 0.5), own) for own in self._misplaced()]
        for name, part in self.parts.items():
            step = self._for_whole(name, part.next_step)
            for rank, own in enumerate(own for own in part.diagnosis.findings if own.matters):
                found = replace(own, subscale=name, step=None if rank else step)
                ranked.append(((rank, get_args(Cause.__value__).index(own.cause)), found))
        # The first cause is one with a step, if any has one.
        return [own for _, own in sorted(ranked, key=lambda pair: (pair[1].step is None, pair[0]))]

    @property
    def next_step(self) -> Step | None:
        return deepcopy(self.causes[0].step) if self.causes else None


def analysis_of(
    study: Study,
    settings: Settings,
    shown: bool,
    terms: Mapping[str, Terms],
    earlier: Iterable[Analysis] = (),
) -> Analysis | Battery:
    """A subscale whose responses are those of one of the `earlier` analyses keeps that one's fits."""
    progress, parts = Progress(shown), {}
    known, scales = (
        {own.responses: own for own in earlier},
        {"": study} if isinstance(study, Responses) else study,
    )
    for name, own in scales.items():
        with within(name):
            parts[name] = (name and known.get(own)) or Analysis(own, settings, progress, terms[name])
        parts[name].progress = progress
    if long_job := workload.notice(list(parts.values())):
        warnings.warn(long_job, stacklevel=4)
    return parts[""] if isinstance(study, Responses) else Battery(parts, settings, progress)
