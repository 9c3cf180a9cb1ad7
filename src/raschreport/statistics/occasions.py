"""Change between occasions: in the mean, in each group and in each person; and carry-over of answers.

Every later occasion is paired with the first. A pair's fit has everyone who was seen on either, so dropout
that depends on the first score leaves it unbiased.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtr

from raschreport.kernels import Bools, Floats, Ints
from raschreport.responses.model import Responses
from raschreport.statistics import tallies
from raschreport.statistics.change import person_change
from raschreport.statistics.dif import FEWEST_PEOPLE, Z
from raschreport.statistics.pair import DRAWS, Pair, Trait, fit_pair
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import ALPHA, describe

_UNKNOWN = Pair(np.full((DRAWS, 2), np.nan), np.full((DRAWS, 2), np.nan), np.full(DRAWS, np.nan))
# A variable and one of its groups. Both are empty for everyone.
type _Group = tuple[str, str]
_EVERYONE = ("", "")


def _described(draws: Floats) -> dict[str, float]:
    return {name: float(value) for name, value in describe(draws).items()}


class Repeated:
    """One scale over the occasions. Arrays have a row per person, and `later` counts occasions from 0."""

    def __init__(self, scale: Scale, responses: Responses, of_row: Ints, seed: int) -> None:
        assert responses.occasions is not None
        self.scale, self.responses, self.occasions, self.seed = scale, responses, responses.occasions, seed
        rows = self.occasions.rows(responses.answered)
        rows = rows[(rows >= 0).any(axis=1)]
        # people x occasions: the pattern of the scale, or -1
        self.pattern = np.where(rows >= 0, of_row[rows], -1)
        self.seen, self.row = self.pattern >= 0, rows.max(axis=1)
        self.later = range(1, len(self.occasions.labels))
        self.members: dict[_Group, Bools] = {_EVERYONE: np.ones(len(rows), dtype=bool)}
        for variable, groups in responses.groups.items():
            for name in () if responses.is_time(variable) else groups.categories:
                if (member := np.asarray(groups[self.row] == name)).any():
                    self.members[variable, name] = member
        self._pair = cache(self._fit)

    def _both(self, later: int, group: _Group = _EVERYONE) -> Bools:
        return self.members[group] & self.seen[:, 0] & self.seen[:, later]

    def _fit(self, later: int, group: _Group, half: int | None = None) -> Pair:
        """With `half`, from every other item on the first occasion and from the rest on the later one."""
        if self._both(later, group).sum() < FEWEST_PEOPLE:
            return _UNKNOWN
        patterns = self.pattern[self.members[group]][:, [0, later]]
        traits = [Trait.of(self.scale, own) for own in patterns[(patterns >= 0).any(axis=1)].T]
        if half is not None:
            parts = [self.responses.items[column].parts for column in self.scale.scores.columns]
            side = (pd.factorize(pd.Series(parts))[0] + half) % 2
            kept = [np.where(side == j, own.scores.values, np.int8(-1)) for j, own in enumerate(traits)]
            traits = [
                own._replace(scores=replace(own.scores, values=v))
                for own, v in zip(traits, kept, strict=True)
            ]
        return fit_pair(traits, np.random.default_rng([self.seed, 9, later, list(self.members).index(group)]))

    def _labels(self, later: int, group: _Group) -> dict[str, object]:
        return {
            "scale": self.scale.name,
            "time": self.occasions.values[later],
            "variable": group[0],
            "group": group[1],
        }

    def change(self) -> pd.DataFrame:
        """The later mean less the first. `d` is in SDs of the trait on the first occasion."""
        rows = []
        for later in self.later:
            for group, member in self.members.items():
                pair = self._pair(later, group)
                change, correlation = _described(pair.change), _described(pair.correlation)
                (first, second), sds = pair.mean.mean(axis=0), np.median(pair.sd, axis=0)
                rows.append(
                    {
                        **self._labels(later, group),
                        **change,
                        "d": change["estimate"] / sds[0],
                        "correlation": correlation["estimate"],
                        **{f"correlation_{name}": correlation[name] for name in ("sd", "lower", "upper")},
                        "correlation_apart": self._apart(later) if group == _EVERYONE else np.nan,
                        **{"mean_first": first, "sd_first": sds[0], "mean_later": second, "sd_later": sds[1]},
                        "n": int((member & self.seen[:, [0, later]].any(axis=1)).sum()),
                        "n_both": int(self._both(later, group).sum()),
                    }
                )
        return pd.DataFrame(rows)

    def _apart(self, later: int) -> float:
        """Where there is carry-over, the correlation without it: no item is used on both occasions."""
        if not self.carry_over["flag"].iloc[0] or len({item.parts for item in self.responses.items}) < 4:
            return np.nan
        return float(np.mean([self._pair(later, _EVERYONE, half).correlation for half in (0, 1)]))

    def differences(self) -> Iterator[pd.DataFrame]:
        """Each group's change less that of the first group with an estimate, and that in their pooled SDs."""
        for later in self.later:
            known = [own for own in self.members if own[0] and self._pair(later, own) is not _UNKNOWN]
            for group in known:
                if (reference := next(own for own in known if own[0] == group[0])) == group:
                    continue
                pairs = [self._pair(later, own) for own in (group, reference)]
                people = [self.members[own].sum() for own in (group, reference)]
                variance = np.average([np.median(own.sd[:, 0]) ** 2 for own in pairs], weights=people)
                found = _described(pairs[0].change - pairs[1].change)
                rest = {"d": found["estimate"] / np.sqrt(variance), "reference": reference[1]}
                yield pd.DataFrame([self._labels(later, group) | found | rest])

    @cached_property
    def _persons(self) -> dict[int, pd.DataFrame]:
        """By later occasion, with the people who were seen on both as the index."""
        scores, summary, found = self.scale.scores, self.scale.fit.summary, {}
        known = scores.top, summary.thresholds(scores.name), summary.covariance(scores.name)
        for later in self.later:
            people = np.flatnonzero(self._both(later))
            before, after = (scores.values[self.pattern[people, own]] for own in (0, later))
            found[later] = person_change(before, after, *known).set_axis(people)
        return found

    def persons(self) -> pd.DataFrame:
        """A row for each person and later occasion on which they, and on the first, gave a response."""
        assert self.responses.ids is not None
        table = pd.concat(self._persons, names=["time", "id"]).swaplevel().sort_index().reset_index()
        return table.assign(
            id=self.responses.ids.array[self.row[table["id"]]], time=self.occasions.values[table["time"]]
        )

    def shares(self) -> pd.DataFrame:
        """Of the people seen on both occasions, those whose change was a reliable increase or decrease."""
        rows = []
        for later, table in self._persons.items():
            sizes = {group: int(self._both(later, group).sum()) for group in self.members}
            moved = np.sign(table["prob_increase"] - 0.5) * table["reliable"]
            for group, people in sizes.items():
                own = moved[self.members[group][table.index]] if group in _describable(sizes) else moved[:0]
                found = {"n": people, **_share("increased", own > 0), **_share("decreased", own < 0)}
                rows.append(self._labels(later, group) | found)
        return pd.DataFrame(rows)

    @cached_property
    def carry_over(self) -> pd.DataFrame:
        """The correlation of an item's residuals, given the totals, on a person's successive occasions.

        The first row, with no item, is for all items together. The SEs are from sums by person.
        """
        given, scores = self.scale.conditional, self.scale.scores
        expected = tallies.expectations(given.probabilities(self.scale.estimates)[0])[0]
        has = scores.mask & given.informative[given.group_of, None]
        residuals = (scores.values - expected[given.group_of]) * has
        # Of each person: the sums of products and of squares, and their latest residuals.
        products, squares, latest = np.zeros((3, len(self.pattern), len(scores.top)))
        paired, earlier = np.zeros((2, *products.shape), dtype=bool)
        for pattern, seen in zip(self.pattern.T, self.seen.T, strict=True):
            now = has[pattern] & seen[:, None]
            own = residuals[pattern] * now
            own -= now * own.sum(axis=0) / np.maximum(now.sum(axis=0), 1)  # DIF by occasion is another matter
            products += own * latest
            squares += (own**2 + latest**2) / 2 * (now & earlier)
            paired |= now & earlier
            latest, earlier = np.where(now, own, latest), earlier | now
        products, squares = (np.column_stack([own.sum(axis=1), own]) for own in (products, squares))
        people = np.append(paired.any(axis=1).sum(), paired.sum(axis=0))
        whole = np.where((people >= FEWEST_PEOPLE) & squares.any(axis=0), squares.sum(axis=0), np.nan)
        estimate = products.sum(axis=0) / whole
        sd = np.linalg.norm(products - estimate * squares, axis=0) / whole
        single = ndtr(-estimate * whole / np.maximum(np.linalg.norm(products, axis=0), 1e-12))
        tests = np.append(1, np.full(len(scores.top), np.isfinite(single[1:]).sum()))
        p_adj = np.maximum(1 - (1 - single) ** tests, np.finfo(float).eps)
        return self.scale.table(
            item=pd.Series(["", *self.scale.items], dtype=object),
            estimate=estimate,
            lower=np.maximum(estimate - Z * sd, -1),
            upper=np.minimum(estimate + Z * sd, 1),
            p_adj=np.where(np.isnan(estimate), np.nan, p_adj),
            flag=np.isfinite(estimate) & (p_adj < ALPHA),
            n=pd.arrays.IntegerArray(people, people < FEWEST_PEOPLE),
        )


def _share(name: str, among: pd.Series) -> dict[str, float]:
    """With Jeffreys's interval, which reaches an end if the share does."""
    count, share = among.sum(), float(among.mean())
    ends = betaincinv(count + 0.5, len(among) - count + 0.5, [ALPHA / 2, 1 - ALPHA / 2])
    return {
        name: share,
        f"{name}_lower": np.minimum(ends[0], share),
        f"{name}_upper": np.maximum(ends[1], share),
    }


def _describable(sizes: dict[_Group, int]) -> list[_Group]:
    """The groups of enough people. Where everyone less these would leave a few, the smallest is held back."""
    shown = [group for group, people in sizes.items() if people >= FEWEST_PEOPLE]
    for variable in {group[0] for group in shown} - {""}:
        own = [group for group in shown if group[0] == variable]
        if 0 < sizes[_EVERYONE] - sum(map(sizes.__getitem__, own)) < FEWEST_PEOPLE:
            shown.remove(min(own, key=sizes.__getitem__))
    return shown


def attendance(responses: Responses) -> pd.DataFrame:
    """The people with a response on each occasion, and those of them who had one on the first too."""
    assert responses.occasions is not None
    seen = responses.occasions.rows(responses.answered) >= 0
    counts = {"n": seen.sum(axis=0), "n_both": seen[seen[:, 0]].sum(axis=0)}
    return pd.DataFrame({"time": responses.occasions.values, **counts})
