"""Causes that lie within an item: DIF, its slope and its categories."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import FEWEST_ITEMS, Cause, Finding, Step
from raschreport.diagnosis.impact import with_impact
from raschreport.diagnosis.sample import Comparison
from raschreport.diagnosis.shifts import Shifts, adjusted
from raschreport.diagnosis.structure import names
from raschreport.diagnosis.trial import movement
from raschreport.kernels import Bools, Floats, Ints
from raschreport.responses.coding import Derived
from raschreport.statistics.dif import MODERATE
from raschreport.statistics.summaries import ALPHA

# DIF matters from a moderate shift, or from one that moves the item's score by this many residual SDs,
# which a smaller shift does in an item with many categories.
SHIFT_IN_SDS = 0.3
# Slopes matter from this ratio: an item's to the others', or one group's to another's.
SLOPE_RATIO = 1.5
# Reversed thresholds matter from this many logits.
REVERSAL = 0.5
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
    return {"drop": list(names(evidence, np.sort(items)))} if enough else None


def _biased(
    evidence: Evidence, cause: Cause, own: Comparison, shifts: Shifts, level: float
) -> Finding | None:
    crossed = evidence.crossed[own]
    if cause == "dif":
        bound = np.minimum(MODERATE, SHIFT_IN_SDS / (evidence.rasch.typical_sd + 1e-9)) / (1 + own.numeric)
    else:
        bound = 2 * (SLOPE_RATIO - 1) / (SLOPE_RATIO + 1) * np.maximum(1 + crossed.estimate[1], 0.5)
    real = np.fmax(crossed.z[0 if cause == "dif" else 2] ** 2, shifts.z**2 * (crossed.z[1] ** 2 < 9))
    apart = ~shifts.anchor & (real > _BEYOND_SLOPE * crossed.z[1] ** 2)
    p_adj = np.where(apart, adjusted(shifts.z, evidence.tests(own)), np.nan)
    items, matters = _chosen(shifts.z, p_adj, np.abs(shifts.estimate) >= bound, level)
    if not len(items):
        return None
    step = _dropping(evidence, items)
    if cause == "dif" and not own.numeric:
        step = {"split": dict.fromkeys(names(evidence, np.sort(items)), own.variable)}
    size, p = float(shifts.estimate[items[0]]), float(p_adj[items[0]])
    found = Finding(cause, evidence.scores.name, names(evidence, items), size, p, matters, step)
    found = replace(found, variable=own.variable, group=own.group, reference=own.reference)
    return with_impact(found, evidence, own, items)


def differential(evidence: Evidence, level: float) -> Iterator[tuple[float, Finding]]:
    """Each group's and covariate's uniform and non-uniform DIF, each with its first item's chi-square."""
    level /= max(len({own.variable for own in evidence.uniform}), 1)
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


def discrimination(evidence: Evidence, level: float) -> Finding | None:
    """Flat items or steep ones, whichever the plainest case is.

    A sum is expected to be flat, since it holds what its parts share, and a merged item to be steep.
    """
    test = evidence.slope_test
    p_adj = np.where(evidence.summed | test.anchor, np.nan, adjusted(test.z, np.isfinite(test.z).sum()))
    if not (p_adj < level).any():
        return None
    common, free = evidence.slope_fits
    ordinary = ~evidence.summed

    def against_others(slopes: Floats) -> Floats:
        rests = (slopes[ordinary & (np.arange(len(slopes)) != i)] for i in range(len(slopes)))
        return slopes / [np.median(rest if len(rest) else slopes) for rest in rests]

    ratio = against_others(free.slopes)
    merged = against_others(free.slopes / [_stretch(item.coding) for item in evidence.items])
    flat, steep = np.maximum(ratio, merged) < 1 / SLOPE_RATIO, np.minimum(ratio, merged) > SLOPE_RATIO
    items, matters = _chosen(test.z, p_adj, (flat & (test.z < 0)) | (steep & (test.z > 0)), level)
    if matters:
        items = items[flat[items] == flat[items[0]]]
    moved, share = movement(common, free, evidence.scores.count * evidence.scores.mask.any(axis=1))
    size, p, step = float(ratio[items[0]]), float(p_adj[items[0]]), _dropping(evidence, items)
    found = Finding("discrimination", evidence.scores.name, names(evidence, items), size, p, matters, step)
    return replace(found, measure="movement", before=0.0, after=moved, share_moved=share)


def disorder(evidence: Evidence, level: float) -> Finding | None:
    """Each item's weakest category is merged with its less used neighbour; in all items if most share it."""
    lower, gap, sd = evidence.reversals
    scores, lowest = evidence.scores, evidence.sample.responses.lowest
    item = scores.item_of[lower]
    p_adj = np.where(
        evidence.summed[item], np.nan, adjusted(gap / sd, np.sum(~evidence.summed[item]), sides=1)
    )
    pairs, matters = _chosen(gap / sd, p_adj, gap >= REVERSAL, level)
    if not len(pairs):
        return None
    pairs = pairs[np.sort(np.unique(item[pairs], return_index=True)[1])]
    codes, weak = lowest + evidence.category(lower), names(evidence, item[pairs])

    def merging(pairs: Ints) -> dict[int, int]:
        i, k, code = item[pairs], scores.step_of[lower[pairs]], int(codes[pairs[0]])
        down = scores.frequencies[i, k - 1].sum() < scores.frequencies[i, k + 1].sum()
        return {code: code - 1} if down else {code + 1: code}

    step: Step = {"recode": {name: merging(pairs[[n]]) for n, name in enumerate(weak)}}
    alike = np.flatnonzero((codes == codes[pairs[0]]) & ~evidence.summed[item])
    ordinary = [own for own in evidence.sample.responses.items if len(own.parts) == 1]
    if 2 * np.sum(gap[alike] > 2 * sd[alike]) > len(ordinary) and len({own.top for own in ordinary}) == 1:
        shared = merging(alike)
        step = {"recode": {own.name: shared for own in ordinary} if evidence.summed.any() else shared}
    found = Finding(
        "disorder", scores.name, weak, float(gap[pairs[0]]), float(p_adj[pairs[0]]), matters, step
    )
    return replace(found, categories=tuple(map(int, codes[pairs])))
