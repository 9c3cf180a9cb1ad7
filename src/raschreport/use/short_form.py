"""Short forms of an analysis: which questions to keep, and what the short form keeps of the full scale."""

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.kernels import Bools, Floats, Ints
from raschreport.responses import Responses, key
from raschreport.responses.names import Names
from raschreport.statistics import short_forms
from raschreport.statistics.cutoffs import population_on_nodes
from raschreport.statistics.wle import cumulants, curves, wle
from raschreport.use.terms import FullScale, Terms

if TYPE_CHECKING:
    from raschreport.analysis import Analysis

LENGTHS = "length reliability se_at_cutoff items"
SHORT_TO_FULL = "group sum measure se full lower upper"
# Every length up to the first number is tried, and then at most the second number more.
_ALL_LENGTHS, _MORE_LENGTHS = 20, 12


class Questions:
    """An analysis's items, with the versions of a split item as one question."""

    def __init__(self, analysis: "Analysis") -> None:
        self.analysis, self.scale = analysis, analysis.scales["pcm"]
        titles = [item.splits[0].item if item.split else item.name for item in analysis.responses.items]
        self.names = list(dict.fromkeys(titles))
        # Each item's question.
        self.of_item = np.array([self.names.index(title) for title in titles])
        draws = self.scale.fit.summary.points
        traits, weights = population_on_nodes(draws, draws.layout.unpack(draws.vectors.mean(axis=0)))
        self.traits, self.weights = traits[::2], weights[::2] / weights[::2].sum()
        sizes = np.array([key.takers(analysis.responses, form).sum() for form in analysis.forms.values()])
        self.shares = sizes / sizes.sum()
        self.cutoffs = analysis.table("cutoffs", ["pcm"])

    @cached_property
    def faults(self) -> list[tuple[int, ...]]:
        """Each question with a diagnosis, and each dependent pair. A sum holds such a pair already."""
        items = self.analysis.responses.items
        question = dict(zip((item.name for item in items), self.of_item.tolist(), strict=True))
        found: list[tuple[int, ...]] = [(question[item.name],) for item in items if len(item.parts) > 1]
        for finding in self.analysis.diagnosis.findings:
            if finding.cause == "dependence":
                sets = [sorted({question[n] for n in own if n in question}) for own in finding.sets]
                found += [pair for own in sets for pair in combinations(own, 2)]
            elif finding.matters:
                found += [(question[name],) for name in finding.items if name in question]
        return list(dict.fromkeys(found))

    def _information(self, traits: Floats) -> Floats:
        """questions x traits. The versions of a split item count by the people who take them."""
        by_item = cumulants(curves(traits, self.scale.estimates, self.scale.scores.top)[0])[1]
        taken = self.shares @ np.array(list(self.analysis.forms.values()))
        return np.eye(len(self.names))[self.of_item].T * taken @ by_item

    @cached_property
    def _choices(self) -> short_forms.Choices:
        faults = np.zeros((len(self.names), len(self.names)))
        for own in self.faults:
            faults[own[0], own[-1]] = faults[own[-1], own[0]] = 1
        if len(self.cutoffs):
            measures = self.cutoffs["measure"].to_numpy(copy=True)
            return short_forms.Choices(self._information(measures), np.ones(len(measures)), None, faults)
        variance = float(np.cov(self.traits, aweights=self.weights, ddof=0))
        return short_forms.Choices(self._information(self.traits), self.weights, variance, faults)

    def chosen(self, wanted: Any) -> Ints:
        """The best so many questions, or the named ones."""
        size = len(self.names)
        if isinstance(wanted, bool | float) or wanted is None:
            raise DataError(f"short_form takes a whole number of items or a list of them, not {wanted!r}.")
        if isinstance(wanted, Integral):
            number = int(wanted)
        else:
            items = dict(
                zip((item.name for item in self.analysis.responses.items), self.of_item, strict=True)
            )
            known = {name: j for j, name in enumerate(self.names)} | items
            named = np.unique([known[str(own)] for own in Names(known, "item").find(wanted, "short_form")])
            number = len(named)
        if not 2 <= number < size:
            raise DataError(f"A short form needs at least two of the {size} items, and fewer than all.")
        return self._choices.best(number) if isinstance(wanted, Integral) else named

    def _chances(self, items: Bools) -> Floats:
        return short_forms.sum_chances(self.scale.scores, self.scale.estimates, items, self.traits)

    def reliability(self, questions: Ints) -> float:
        items = np.isin(self.of_item, questions)
        chances = (self._chances(items & form) for form in self.analysis.forms.values())
        return float(self.shares @ [short_forms.reliability(c, self.traits, self.weights) for c in chances])

    def lengths(self, *also: int) -> pd.DataFrame:
        """The best form of each length. `se_at_cutoff` is a root mean square if there are several."""
        size, rows = len(self.names), []
        longer = np.linspace(min(_ALL_LENGTHS, size), size, _MORE_LENGTHS + 1).round().astype(int)
        for length in sorted({*range(2, min(_ALL_LENGTHS, size)), *longer.tolist(), *also}):
            best = self._choices.best(length)
            variance = (
                np.mean(1 / self._choices.information[best].sum(axis=0)) if len(self.cutoffs) else np.nan
            )
            rows.append(
                [length, self.reliability(best), np.sqrt(variance), ", ".join(self.names[j] for j in best)]
            )
        return pd.DataFrame(rows, columns=LENGTHS.split())

    def _short_to_full(self, items: Bools) -> pd.DataFrame:
        responses, scores, tables = self.analysis.responses, self.scale.scores, []

        def floor(form: Bools) -> int:
            return key.floor(responses, form) + int(form @ scores.offset.astype(int))

        for group, form in self.analysis.forms.items():
            table = short_forms.full_sums(
                self._chances(form & items), self._chances(form & ~items), self.weights
            )
            total = np.arange(len(table))
            measure, se = wle(np.tile(form & items, (len(total), 1)), total, self.scale.estimates, scores.top)
            table += floor(form) + key.constant(responses)
            tables.append(table.assign(group=group, sum=total + floor(form & items), measure=measure, se=se))
        return pd.concat(tables)[SHORT_TO_FULL.split()]

    def _cut(self, questions: Ints, share: float) -> int:
        """The sum of these questions' values that most nearly this share of the population reaches."""
        items, scores = np.isin(self.of_item, questions), self.scale.scores
        least = [int((form & items) @ scores.offset.astype(int)) for form in self.analysis.forms.values()]
        sums = np.zeros(items @ (scores.offset + scores.top) + 1)
        for form, first, weight in zip(self.analysis.forms.values(), least, self.shares, strict=True):
            own = self._chances(form & items) @ self.weights
            sums[first : first + len(own)] += weight * own
        cuts = np.arange(min(least) + 1, np.flatnonzero(sums).max() + 1)
        return int(cuts[np.abs(1 - sums.cumsum()[cuts - 1] - share).argmin()])

    def terms(self, questions: Ints, named: bool, short: Responses) -> Terms:
        """Those of the short form that has these questions, and the responses `short`."""
        a, tables = self.analysis, {"short_forms": self.lengths(len(questions))}
        tables["short_to_full"] = self._short_to_full(np.isin(self.of_item, questions))
        faults = [[self.names[j] for j in own] for own in self.faults]
        full = FullScale(
            questions=len(self.names),
            kept=[self.names[j] for j in questions],
            reliability=self.reliability(questions),
            chosen_for="" if named else "cutoffs" if len(self.cutoffs) else "population",
            faults=faults,
            faults_kept=[own for own in faults if set(own) <= {self.names[j] for j in questions}],
            silent=np.flatnonzero(a.respondents & ~short.answered).tolist(),
            tables={name: {str(c): own[c].tolist() for c in own} for name, own in tables.items()},
        )
        limits = self.cutoffs[["measure", "measure_lower", "measure_upper"]].to_numpy().tolist()
        cutoffs = tuple(
            replace(own.carried(a.responses, a.responses), measure=tuple(at), cut=self._cut(questions, share))
            for own, at, share in zip(a.terms.cutoffs, limits, self.cutoffs["share"], strict=True)
        )
        return Terms(a.terms.anchor, cutoffs, full)


def lengths(a: "Analysis") -> pd.DataFrame:
    """A short form has the table of the scale that it came from."""
    return pd.DataFrame(a.terms.full.tables["short_forms"]) if a.terms.full else Questions(a).lengths()


def short_to_full(a: "Analysis") -> list[pd.DataFrame]:
    return [pd.DataFrame(a.terms.full.tables["short_to_full"])] if a.terms.full else []
