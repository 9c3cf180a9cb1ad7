"""Uniform differential item functioning, from the conditional likelihood, which is free of impact.

Each group gets a shift per item, added to all of the item's thresholds. Shifts are known only up to a
constant, so each is reported against the other anchor items, and flagged items leave the anchor in turn.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.laplace import laplace
from raschreport.statistics import tallies
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import ALPHA, LEVEL

# An item is tested in a group if this many of its people have a residual on it. No fewer are described.
FEWEST_PEOPLE = 10
_FEWEST_IN_REFERENCE = 50
# The ETS bounds of moderate and large DIF, 1 and 1.5 deltas, in logits (Zwick, 2012).
MODERATE, LARGE = 0.43, 0.64
_SIZES = ["large", "moderate", "negligible"]
# A weak prior on a group's shifts keeps them finite when it gives only one response.
SHIFT_SD = 3.0
# The same for the thresholds beside an unused category.
THRESHOLD_SD = 3.0
# With more parameters than this, each group is fitted beside the reference alone.
_MOST_FITTED_TOGETHER = 1500
Z = float(ndtri((1 + LEVEL) / 2))


@dataclass(frozen=True, eq=False)
class Grouping:
    variable: str
    # The first is the reference group.
    names: tuple[str, ...]
    # groups x patterns: the number of people
    counts: Ints
    # By pattern, the people whom the groups divide. With occasions, they may be only some of the rows.
    everyone: Ints | None = None

    @classmethod
    def of(cls, variable: str, names: tuple[str, ...], counts: Ints) -> "Grouping":
        """The first group is the reference, unless it is too small to compare the others with."""
        people = counts.sum(axis=1)
        first = 0 if people[0] >= min(_FEWEST_IN_REFERENCE, people.max()) else int(people.argmax())
        order = [first, *(g for g in range(len(names)) if g != first)]
        return cls(variable, tuple(names[g] for g in order), counts[order])


def _described(scale: Scale, grouping: Grouping) -> Ints:
    """groups x patterns: the informative people whom counts and means by group may describe.

    Small groups are left out. Subtracting the other groups from a table of everyone would still show them,
    as it would a few people with no group, so ten people of the largest group are then left out with them.
    """
    informative = scale.conditional.informative[scale.conditional.group_of]
    counts = grouping.counts * (grouping.counts.sum(axis=1, keepdims=True) >= FEWEST_PEOPLE)
    others = (scale.scores.count if grouping.everyone is None else grouping.everyone) - counts.sum(axis=0)
    counts = counts * informative
    if others.any() and others @ informative < FEWEST_PEOPLE:
        largest = counts[counts.sum(axis=1).argmax()]
        places = np.linspace(0, largest.sum(), 2 * min(FEWEST_PEOPLE, largest.sum()) + 1)[1::2]
        np.subtract.at(largest, np.searchsorted(np.cumsum(largest), places, side="right"), 1)
    return counts


def _shifts(scale: Scale, counts: Ints) -> list[tuple[Floats, Floats]]:
    """For each group after the first, the mode and covariance of its easiness shifts from the first's."""
    scores = scale.scores
    item, items = scores.item_of, len(scores.top)
    if len(item) + len(counts) * items > _MOST_FITTED_TOGETHER and len(counts) > 2:
        return [_shifts(scale, counts[[0, g]])[0] for g in range(1, len(counts))]
    large = [g for g, count in enumerate(counts) if count.sum() >= FEWEST_PEOPLE]
    given = {g: Conditional(scores.counted(counts[g]), scale.estimates) for g in large}
    # The parameters are the thresholds, and then each group's shifts.
    sd = np.repeat([THRESHOLD_SD, SHIFT_SD], [len(item), len(counts) * items])
    common = slice(len(item))
    own = [slice(start, start + items) for start in range(len(item), len(sd), items)]
    firsts = np.cumsum(scores.top) - scores.top

    def density(x: Floats) -> tuple[float, Floats]:
        value, gradient = -np.sum((x / sd) ** 2) / 2, -x / sd**2
        for g, group in given.items():
            part, slope = group.log_likelihood(x[common] - x[own[g]][item])
            value += part
            gradient[common] += slope
            gradient[own[g]] -= np.add.reduceat(slope, firsts)
        return value, gradient

    def information(x: Floats) -> Floats:
        table = np.diag(sd**-2.0)
        for g, group in given.items():
            part = group.information(x[common] - x[own[g]][item])
            table[common, common] += part
            table[own[g], common] = -np.add.reduceat(part, firsts)
            table[common, own[g]] = table[own[g], common].T
            table[own[g], own[g]] -= np.add.reduceat(table[common, own[g]], firsts)
        return table

    mode, root = laplace(
        density, np.concatenate([scale.estimates, np.zeros(len(sd) - len(item))]), information
    )
    roots = (root[rows] - root[own[0]] for rows in own[1:])
    return [(mode[rows] - mode[own[0]], part @ part.T) for rows, part in zip(own[1:], roots, strict=True)]


def against_anchor(shift: Floats, covariance: Floats, anchor: Bools) -> tuple[Floats, Floats]:
    """Each shift minus the precision-weighted mean of the other anchor items' shifts, with its SD."""
    even = anchor / anchor.sum()
    # Measured from the anchor's plain mean, the shifts lose their common, arbitrary level.
    along = covariance @ even
    centred = covariance - along - along[:, None] + even @ along
    variance = centred.diagonal()
    precision = anchor / np.maximum(variance, 1e-12)
    others, pulled = precision.sum() - precision, centred @ precision
    # The contrast is (precision.sum() * unit vector - precision) / others.
    spread = precision.sum() ** 2 * variance - 2 * precision.sum() * pulled + precision @ pulled
    return (precision.sum() * shift - precision @ shift) / others, np.sqrt(np.maximum(spread, 0)) / others


def size_of(shift: Floats) -> np.ndarray:
    """The ETS class of each shift, or no word where there is no estimate."""
    return np.select([np.abs(shift) >= bound for bound in (LARGE, MODERATE, 0)], _SIZES, "")


def dif(scale: Scale, grouping: Grouping) -> pd.DataFrame:
    """Positive means easier than for the reference group. `p_adj` is Šidák's over items and groups."""
    shifts = _shifts(scale, grouping.counts)
    people = _described(scale, grouping) @ scale.scores.mask
    shown = [pd.arrays.IntegerArray(own, own < FEWEST_PEOPLE) for own in people]
    testable = np.minimum(people[1:], people[0]) >= FEWEST_PEOPLE
    testable &= testable.sum(axis=1, keepdims=True) >= 2
    tests = testable.sum()
    tables = []
    for g, name in enumerate(grouping.names[1:]):
        estimate, sd, p_adj = np.full((3, len(scale.items)), np.nan)
        tested, anchor = testable[g], testable[g].copy()
        while anchor.any():
            estimate, sd = np.where(tested, against_anchor(*shifts[g], anchor), np.nan)
            z = np.abs(estimate / sd)
            p_adj = 1 - (1 - 2 * ndtr(-z)) ** tests
            worst = np.where(anchor, z, 0).argmax()
            # Most items must stay in the anchor: beyond that, nothing says which side is the biased one.
            if p_adj[worst] >= ALPHA or anchor.sum() - 1 <= tested.sum() / 2:
                break
            anchor[worst] = False
        tables.append(
            scale.table(
                variable=grouping.variable,
                group=name,
                item=scale.items,
                estimate=estimate,
                lower=estimate - Z * sd,
                upper=estimate + Z * sd,
                p_adj=np.maximum(p_adj, np.finfo(float).eps),
                flag=p_adj < ALPHA,
                size=size_of(estimate),
                anchor=anchor,
                reference=grouping.names[0],
                n=shown[g + 1],
                n_reference=shown[0],
            )
        )
    return pd.concat(tables, ignore_index=True)


def group_curves(scale: Scale, grouping: Grouping) -> pd.DataFrame:
    """Mean score per item, group and bin of the WLE, with its expectation given the totals and no DIF."""
    given, scores = scale.conditional, scale.scores
    expected = tallies.expectations(given.probabilities(scale.estimates)[0])[0][given.group_of]
    bins = given.bins(4)[given.group_of]
    location = np.nan_to_num(given.wle)[given.group_of, None]
    tables = []
    for name, count in zip(grouping.names, _described(scale, grouping), strict=True):
        member = (bins == np.arange(bins.max() + 1)[:, None]) * count.astype(float)
        people = member @ scores.mask
        item, at = np.nonzero(people.T >= FEWEST_PEOPLE)
        values = {"location": location, "observed": scores.values, "expected": expected}
        means = {key: (member @ (v * scores.mask))[at, item] / people[at, item] for key, v in values.items()}
        labels = {"variable": grouping.variable, "group": name, "item": scale.items[item], "bin": at + 1}
        tables.append(scale.table(**labels, n=people[at, item].astype(int), **means, top=scores.top[item]))
    return pd.concat(tables, ignore_index=True)
