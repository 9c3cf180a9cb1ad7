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
Z = float(ndtri((1 + LEVEL) / 2))


@dataclass(frozen=True, eq=False)
class Grouping:
    variable: str
    # The first is the reference group.
    names: tuple[str, ...]
    # groups x patterns: the number of people
    counts: Ints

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
    others = scale.scores.count - counts.sum(axis=0)
    counts = counts * informative
    if others.any() and others @ informative < FEWEST_PEOPLE:
        largest = counts[counts.sum(axis=1).argmax()]
        places = np.linspace(0, largest.sum(), 2 * min(FEWEST_PEOPLE, largest.sum()) + 1)[1::2]
        np.subtract.at(largest, np.searchsorted(np.cumsum(largest), places, side="right"), 1)
    return counts


def _shifts(scale: Scale, grouping: Grouping) -> tuple[Floats, Floats]:
    """Mode and covariance root of the easiness shifts from the reference."""
    scores = scale.scores
    item, items = scores.item_of, len(scores.top)
    counts = enumerate(grouping.counts)
    members = {g: scores.counted(count) for g, count in counts if count.sum() >= FEWEST_PEOPLE}
    given = {g: Conditional(own, scale.estimates) for g, own in members.items()}
    shape = len(grouping.names), items
    sd = np.repeat([THRESHOLD_SD, SHIFT_SD], [len(item), shape[0] * items])
    latest: dict[int, tuple[bytes, float, Floats]] = {}

    def of_group(g: int, thresholds: Floats) -> tuple[float, Floats]:
        # Differencing for the Hessian changes one group's shifts at a time, so remember the others.
        if g not in latest or latest[g][0] != thresholds.tobytes():
            latest[g] = thresholds.tobytes(), *given[g].log_likelihood(members[g], thresholds)
        return latest[g][1:]

    def density(x: Floats) -> tuple[float, Floats]:
        shifts = x[len(item) :].reshape(shape)
        value, gradient = -np.sum((x / sd) ** 2) / 2, -x / sd**2
        for g in given:
            own, slope = of_group(g, x[: len(item)] - shifts[g, item])
            value += own
            gradient[: len(item)] += slope
            gradient[len(item) :].reshape(shape)[g] -= np.bincount(item, slope)
        return value, gradient

    mode, root = laplace(density, np.concatenate([scale.estimates, np.zeros(shape[0] * items)]))
    shifts, roots = mode[len(item) :].reshape(shape), root[len(item) :].reshape(*shape, -1)
    return shifts[1:] - shifts[0], roots[1:] - roots[0]


def against_anchor(shift: Floats, root: Floats, anchor: Bools) -> tuple[Floats, Floats]:
    """Each shift minus the precision-weighted mean of the other anchor items' shifts, with its SD."""
    precision = anchor / np.sum((root - root[anchor].mean(axis=0)) ** 2, axis=1)
    weights = precision * (1 - np.eye(len(shift)))
    contrast = np.eye(len(shift)) - weights / weights.sum(axis=1, keepdims=True)
    return contrast @ shift, np.linalg.norm(contrast @ root, axis=1)


def size_of(shift: Floats) -> np.ndarray:
    """The ETS class of each shift, or no word where there is no estimate."""
    return np.select([np.abs(shift) >= bound for bound in (LARGE, MODERATE, 0)], _SIZES, "")


def dif(scale: Scale, grouping: Grouping) -> pd.DataFrame:
    """Positive means easier than for the reference group. `p_adj` is Šidák's over items and groups."""
    shifts, roots = _shifts(scale, grouping)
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
            estimate, sd = np.where(tested, against_anchor(shifts[g], roots[g], anchor), np.nan)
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
        member = (bins == np.arange(bins.max() + 1)[:, None]) * count
        people = member @ scores.mask
        item, at = np.nonzero(people.T >= FEWEST_PEOPLE)
        values = {"location": location, "observed": scores.values, "expected": expected}
        means = {key: (member @ (v * scores.mask))[at, item] / people[at, item] for key, v in values.items()}
        labels = {"variable": grouping.variable, "group": name, "item": scale.items[item], "bin": at + 1}
        tables.append(scale.table(**labels, n=people[at, item], **means, top=scores.top[item]))
    return pd.concat(tables, ignore_index=True)
