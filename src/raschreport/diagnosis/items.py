"""Causes that lie within an item: DIF, its slope and its categories."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import FEWEST_ITEMS, Cause, Finding, Step
from raschreport.diagnosis.impact import with_impact
from raschreport.diagnosis.sample import Comparison
from raschreport.diagnosis.shifts import Shifts
from raschreport.diagnosis.trial import movement
from raschreport.kernels import Bools, Floats, Ints
from raschreport.responses.coding import Derived
from raschreport.statistics.dif import LARGE
from raschreport.statistics.summaries import ALPHA

# DIF matters from a large shift in logits, or from one that moves the item's score by this many residual SDs,
# which a smaller shift does in an item with many categories.
SHIFT, SHIFT_IN_SDS = LARGE, 0.25
# The same over two SDs of a covariate. More is asked, because only dropping the item answers it.
TREND, TREND_IN_SDS = 0.7, 0.33
# Smaller DIF matters if it changes the group difference, or that per SD, by this many of the trait's SDs.
BIAS = 0.1
# Slopes matter from this ratio: an item's to the others', or one group's to another's.
SLOPE_RATIO = 1.65
# The smaller ratio will do if free slopes move people by this many of their standard errors.
MODERATE_RATIO, MOVEMENT = 1.5, 0.25
# Reversed thresholds matter from this many logits, or from the second figure with seven or more categories,
# which are never evenly used. A merged category is twice as wide, which adds log 2 to its neighbours' gaps.
REVERSAL, REVERSAL_AMONG_MANY = 0.5, 0.75
# Where groups differ in trait, a flat or steep item looks a little like DIF. Real DIF has at least this share
# of the slope's chi-square.
_BEYOND_SLOPE = 0.15


def _chosen(z: Floats, p_adj: Floats, large: Bools, level: float) -> tuple[Ints, bool]:
    """The items of a finding, the plainest first, and whether they matter. One at `level` opens it."""
    matters = bool((large & (p_adj < level)).any())
    found = np.flatnonzero(large & (p_adj < ALPHA) if matters else p_adj < level)
    return found[np.argsort(-np.abs(z[found]), kind="stable")], matters


def _dropping(evidence: Evidence, items: Ints) -> Step | None:
    enough = len(evidence.sample.responses.items) - len(items) >= FEWEST_ITEMS
    return {"drop": list(evidence.names(np.sort(items)))} if enough else None


def _beyond_slope(evidence: Evidence, own: Comparison) -> Floats:
    """Each item's shift given its slope, less what that slope alone would show.

    Of two people with the same total, the one from the higher group is likely the higher in trait, by the
    group difference times the share of the variance that the total leaves open. A steep item picks that up.
    """
    fit, (shift, slope, _) = evidence.normal, evidence.crossed[own].estimate
    mean, sd = (each[own.pattern] for each in fit.persons)
    feature = own.feature - own.feature.mean()
    explained = (feature @ mean) / (feature @ feature) / max(fit.reliability, 0.1)
    within = max(1 - explained**2 * feature.var(), 0.1)
    return shift - slope * explained * fit.sds[0] * np.mean(sd**2) / within


def _biased(
    evidence: Evidence, cause: Cause, own: Comparison, shifts: Shifts, level: float
) -> Finding | None:
    crossed = evidence.crossed[own]
    if not crossed.tested.any():
        return None
    if cause == "dif":
        logits, sds = (TREND / 2, TREND_IN_SDS / 2) if own.numeric else (SHIFT, SHIFT_IN_SDS)
        bound = np.minimum(logits, sds / (evidence.rasch.typical_sd + 1e-9))
    else:
        bound = 2 * (SLOPE_RATIO - 1) / (SLOPE_RATIO + 1) * np.maximum(1 + crossed.estimate[1], 0.5)
    real = np.fmax(crossed.z[0 if cause == "dif" else 2] ** 2, shifts.z**2 * (crossed.z[1] ** 2 < 9))
    apart = ~shifts.anchor & (real > _BEYOND_SLOPE * crossed.z[1] ** 2)
    extent = np.abs(shifts.estimate)
    if cause == "dif":
        left, sloped = np.abs(_beyond_slope(evidence, own)), np.abs(crossed.z[1]) > 2
        apart &= ~sloped | (left > 3 * crossed.sd[0])
        extent = np.where(sloped, np.minimum(extent, left), extent)
    p_adj = np.where(apart, evidence.shift_p(own, shifts), np.nan)
    items, matters = _chosen(shifts.z, p_adj, extent >= bound, level)
    if not len(items):
        return None
    step = _dropping(evidence, items)
    if cause == "dif" and not own.numeric:
        step = {"split": dict.fromkeys(evidence.names(np.sort(items)), own.variable)}
    size, p = float(shifts.estimate[items[0]]), float(p_adj[items[0]])
    found = Finding(cause, evidence.scores.name, evidence.names(items), size, p, matters, step)
    found = replace(found, variable=own.variable, group=own.group, reference=own.reference)
    found = with_impact(found, evidence, own, items)
    return replace(found, matters=matters or abs(found.consequence) >= BIAS * found.trait_sd)


def differential(evidence: Evidence, level: float) -> Iterator[tuple[float, Finding]]:
    """Each group's and covariate's uniform and non-uniform DIF, each with its first item's chi-square."""
    level /= max(len({own.variable for own in evidence.uniform}) / 2, 1)
    position = {item.name: i for i, item in enumerate(evidence.items)}
    for own, shifts in evidence.uniform.items():
        slopes = evidence.nonuniform.get(own)
        crossing = slopes and _biased(evidence, "nonuniform_dif", own, slopes, level)
        if slopes and crossing:
            first = position[crossing.items[0]]
            yield float(slopes.z[first] ** 2 + np.nan_to_num(shifts.z[first]) ** 2), crossing
            if crossing.matters:  # a split would not mend these
                shifts = replace(shifts, anchor=shifts.anchor | np.isin(list(position), crossing.items))
        if shifted := _biased(evidence, "dif", own, shifts, level):
            yield float(shifts.z[position[shifted.items[0]]] ** 2), shifted


def _stretch(coding: object) -> float:
    """By how much merging categories has shortened an item's scores, which steepens it by up to as much."""
    if not isinstance(coding, Derived) or len(coding.parts) != 1:
        return 1
    own = (len(coding.renumbered) - 1) / max(*coding.renumbered, 1) if coding.renumbered else 1
    return own * _stretch(coding.parts[0])


def _ratios(evidence: Evidence) -> tuple[Floats, Floats]:
    """Each slope over the others' median: as fitted, and as near 1 as merged categories could explain."""
    slopes, ordinary = evidence.best_sloped.slopes, ~evidence.summed

    def against_others(slopes: Floats) -> Floats:
        rests = (slopes[ordinary & (np.arange(len(slopes)) != i)] for i in range(len(slopes)))
        return slopes / [np.median(rest if len(rest) else slopes) for rest in rests]

    stretch = np.array([_stretch(item.coding) for item in evidence.items])
    ratio, merged = against_others(slopes), against_others(slopes / stretch)
    return ratio, np.clip(1, np.minimum(ratio, merged), np.maximum(ratio, merged))


def discrimination(evidence: Evidence, level: float) -> Iterator[Finding]:
    """The flat items and the steep ones, whichever hold the plainest case first."""
    z = evidence.slope_test.z
    p_adj = np.where(evidence.slope_test.anchor, np.nan, evidence.slope_p)
    if not (p_adj < level).any():
        return
    count = evidence.scores.count * evidence.scores.mask.any(axis=1)
    moved, share = movement(evidence.normal, evidence.sloped, count)
    (ratio, least), bound = _ratios(evidence), MODERATE_RATIO if moved >= MOVEMENT else SLOPE_RATIO
    sides = [(z < 0) & (ratio < 1), (z > 0) & (ratio > 1)]
    for side in sorted(sides, key=lambda own: -np.abs(z[own]).max(initial=0)):
        large = (least < 1 / bound) | (least > bound)
        items, matters = _chosen(z, np.where(side, p_adj, np.nan), large, level)
        if len(items):
            size, p, step = float(ratio[items[0]]), float(p_adj[items[0]]), _dropping(evidence, items)
            found = Finding(
                "discrimination", evidence.scores.name, evidence.names(items), size, p, matters, step
            )
            yield replace(found, measure="movement", before=0.0, after=moved, share_moved=share)


def disorder(evidence: Evidence, level: float) -> Iterator[Finding]:
    """Each item's weakest category is merged with its less used neighbour; in all items if most share it."""
    own, p_adj, codes, scores = (
        evidence.reversals,
        evidence.reversal_p,
        evidence.reversal_codes,
        evidence.scores,
    )
    merged = np.array([_stretch(item.coding) > 1 for item in evidence.items])
    bound = np.where(scores.top < 6, REVERSAL, REVERSAL_AMONG_MANY) + np.log(2) * merged
    pairs, matters = _chosen(own.z, p_adj, (own.gap >= bound[own.item]) & ~own.piled, level)
    if not len(pairs):
        return
    pairs = pairs[np.sort(np.unique(own.item[pairs], return_index=True)[1])]
    weak = evidence.names(own.item[pairs])

    def merging(pairs: Ints) -> dict[int, int]:
        i, k, code = own.item[pairs], own.score[pairs], int(codes[pairs[0]])
        down = scores.frequencies[i, k - 1].sum() < scores.frequencies[i, k + 1].sum()
        return {code: code - 1} if down else {code + 1: code}

    step: Step = {"recode": {name: merging(pairs[[n]]) for n, name in enumerate(weak)}}
    alike = np.flatnonzero((codes == codes[pairs[0]]) & ~evidence.summed[own.item])
    ordinary = [item for item in evidence.sample.responses.items if len(item.parts) == 1]
    if 2 * np.sum(own.z[alike] > 2) > len(ordinary) and len({item.top for item in ordinary}) == 1:
        shared, everything = merging(alike), len(ordinary) == len(evidence.sample.responses.items)
        step = {"recode": shared if everything else {item.name: shared for item in ordinary}}
    found = Finding(
        "disorder", scores.name, weak, float(own.gap[pairs[0]]), float(p_adj[pairs[0]]), matters, step
    )
    yield replace(found, categories=tuple(map(int, codes[pairs])))
