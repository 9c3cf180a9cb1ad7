"""Causes that lie between items: a wrong key, wording, dimensions and dependence."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from raschreport.diagnosis.association import Block
from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import FEWEST_ITEMS, LEVEL, Finding, Step
from raschreport.diagnosis.shifts import adjusted
from raschreport.diagnosis.trial import Trial, part_of, standardised
from raschreport.kernels import Bools, Floats, Ints
from raschreport.read import limits
from raschreport.responses.cautions import correlations
from raschreport.statistics.summaries import ALPHA

# An item runs against the rest if it correlates with them below this.
OPPOSED = -0.1
# Several such items are a trait of their own, not a wrong key, if the two traits correlate above this.
APART = -0.4
# Two sets of items matter if their traits correlate below this. Wording was named in advance and has no
# content, so less of it matters.
DIMENSIONS, WORDING = 0.85, 0.9
# Dependence matters from this excess correlation of residuals. Items that vary little cannot reach it, so
# half of it will do if the log-linear coefficient is as large as this.
DEPENDENT, COEFFICIENT = 0.2, 0.55
LARGEST_CLUSTER = 4


def names(evidence: Evidence, items: Ints | Bools) -> tuple[str, ...]:
    return tuple(evidence.items[i].name for i in np.arange(len(evidence.items))[items])


def _against(evidence: Evidence, majority: Bools) -> tuple[Floats, Floats]:
    """Each item's correlation with the mean of the other `majority` items, and the people behind it."""
    scores, unit = evidence.scores, standardised(evidence.scores)[2]
    others = (scores.mask @ majority.astype(float))[:, None] - scores.mask * majority
    rest = ((unit @ majority)[:, None] - unit * majority) / np.maximum(others, 1)
    weights = scores.count[:, None] * (scores.mask & (others > 0))
    people = weights.sum(axis=0)
    x, y = (own - (weights * own).sum(axis=0) / np.maximum(people, 1) for own in (unit, rest))
    spread = np.sqrt((weights * x**2).sum(axis=0) * (weights * y**2).sum(axis=0))
    return (weights * x * y).sum(axis=0) / (spread + 1e-9), people


def miskeyed(evidence: Evidence) -> Finding | None:
    """Items on the smaller side of the first component, which correlate negatively with the larger."""
    r, people = correlations(evidence.sample.responses.values[:, evidence.scores.columns])
    if (r >= 0).all():
        return None
    side = np.linalg.eigh(r * np.sqrt(people))[1][:, -1] > 0
    # Of two equal sides, doubt the one that was reversed, and otherwise trust the first item.
    majority = max(side, ~side, key=lambda own: (own.sum(), -evidence.reversed[own].sum(), own[0]))
    correlation, behind = _against(evidence, majority)
    z = -correlation * np.sqrt(behind)
    p_adj = adjusted(z, len(z), sides=1)
    opposed = ~majority & (correlation < OPPOSED) & (adjusted(z, 1, sides=1) < ALPHA)
    if not (p_adj[opposed] < LEVEL).any():
        return None
    if opposed.sum() >= FEWEST_ITEMS and _traits(evidence, majority, opposed).correlation > APART:
        return None
    order = np.flatnonzero(opposed)[np.argsort(-z[opposed], kind="stable")]
    size, step = float(correlation[order[0]]), {"reverse": list(names(evidence, opposed))}
    return Finding("miskeyed", "pcm", names(evidence, order), size, float(p_adj[order[0]]), True, step)


def _traits(evidence: Evidence, *sets: Bools, flexible: bool = False) -> Trial:
    return Trial(*(part_of(evidence.scores, np.flatnonzero(own)) for own in sets), flexible=flexible)


def summable(evidence: Evidence, members: Bools) -> bool:
    """A sum is missing if any part is, and must keep most of its parts' responses."""
    answers = evidence.sample.patterns.values[:, evidence.scores.columns[members]] >= 0
    items, count = [evidence.items[i] for i in np.flatnonzero(members)], evidence.scores.count
    return bool(
        sum(item.top for item in items) < limits.CATEGORIES
        and not any(item.split for item in items)
        and count @ answers.all(axis=1) >= 0.6 * count @ answers.mean(axis=1)
    )


def strongest(evidence: Evidence) -> tuple[Block | None, bool]:
    """The set of items that explains most, if it is significant, and whether it is that of `reverse=`."""
    search, turned = evidence.association.search(), evidence.reversed
    best = search.best()
    if best and min(turned.sum(), (~turned).sum()) >= 2:
        stated = search.block(turned, stated=True)
        # One misplaced item, which the search can always find, does not overturn what was stated.
        if stated.p < LEVEL and (stated.log_p <= best.log_p or stated.z**2 > 0.8 * best.z**2):
            return stated, True
    return (best if best and best.p < LEVEL else None), False


def two_sets(evidence: Evidence, flexible: bool = False) -> Trial | None:
    block = strongest(evidence)[0]
    return _traits(evidence, ~block.members, block.members, flexible=flexible) if block else None


def _is_cluster(members: Bools, fit: Trial) -> bool:
    """Whether a few items share something on top of the trait, while the rest share the trait alone."""
    if members.sum() < FEWEST_ITEMS:
        return True
    rest, own = np.square(fit.sds) - fit.correlation * np.prod(fit.sds)
    return bool(members.sum() <= min(LARGEST_CLUSTER, max(3, len(members) / 3)) and rest < own / 5)


def _divided(evidence: Evidence, members: Bools) -> list[Bools]:
    """The set, or its parts if it holds dimensions itself."""
    if members.sum() >= 2 * FEWEST_ITEMS:
        within = Evidence(evidence.sample, part_of(evidence.scores, np.flatnonzero(members)))
        block = strongest(within)[0]
        if block and min(block.members.sum(), (~block.members).sum()) >= FEWEST_ITEMS:
            fit = _traits(within, ~block.members, block.members)
            if fit.correlation < DIMENSIONS and not _is_cluster(block.members, fit):
                part = members.copy()
                part[members] = block.members
                return [*_divided(evidence, part), *_divided(evidence, members & ~part)]
    return [members]


def _common(evidence: Evidence, sets: list[Bools], fit: Trial) -> tuple[float, float]:
    """The highest correlation of the sets' traits, and the share of their composite that all have in common.

    The share is coefficient alpha with the traits as items, each weighted by what it adds to the sum score.
    """
    weights, correlation = np.zeros(len(sets)), np.eye(len(sets))
    for a, b in combinations(range(len(sets)), 2):
        pair = fit if len(sets) == 2 else _traits(evidence, sets[b], sets[a])
        correlation[a, b] = correlation[b, a] = pair.correlation
        weights[[b, a]] = pair.sds
    weights *= np.array(sets) @ evidence.rasch.typical_sd**2
    products, between = np.outer(weights, weights), ~np.eye(len(sets), dtype=bool)
    shared = np.average(correlation[between], weights=products[between] + 1e-12)
    return float(correlation[between].max()), max(
        float(shared / np.average(correlation, weights=products)), 0
    )


def broad(evidence: Evidence) -> tuple[Finding, Block] | None:
    """Wording or dimensions, unless a pair or a small cluster explains more."""
    block, stated = strongest(evidence)
    if not block:
        return None
    smaller = min(block.members, ~block.members, key=np.sum)
    if not stated and smaller.sum() < FEWEST_ITEMS:
        return None
    fit = _traits(evidence, ~block.members, block.members)
    if not stated and _is_cluster(block.members, fit):
        return None
    matters, sets = fit.correlation < (WORDING if stated else DIMENSIONS), [block.members, ~block.members]
    if matters and not stated:
        sets = sorted((own for side in sets for own in _divided(evidence, side)), key=np.sum)
        fit = fit if len(sets) > 2 else _traits(evidence, sets[1], sets[0])
    correlation, common = _common(evidence, sets, fit)
    titles = ["Reversed", "Not reversed"] if stated else [f"Set {n}" for n in range(len(sets), 0, -1)]
    subscales = {title: list(names(evidence, own)) for title, own in zip(titles, sets, strict=True)}
    step: Step | None = {"subscales": dict(reversed(subscales.items()))}
    # A few reversed items are a poor scale of their own, and lose little in a sum.
    if stated and (smaller.sum() < FEWEST_ITEMS or (smaller.sum() == 3 <= len(smaller) / 3 and common > 0.8)):
        step = _absorbing(evidence, [smaller])
    finding = Finding(
        "wording" if stated else "dimensions",
        "pcm",
        names(evidence, np.any(sets[:-1], axis=0)),
        correlation,
        block.p,
        matters,
        step if matters else None,
        tuple(map(tuple, subscales.values())),
        before=evidence.normal.reliability,
        after=evidence.normal.reliability * common,
    )
    return finding, block


def _absorbing(evidence: Evidence, clusters: list[Bools]) -> Step | None:
    """Sum each cluster, or where that cannot be done keep its most informative item, or its split ones."""
    step: Step = {"drop": [], "combine": []}
    for members in clusters:
        if summable(evidence, members):
            step["combine"].append(list(names(evidence, members)))
        else:
            kept = members & [bool(item.split) for item in evidence.items]
            if not (members & ~kept).any() or not kept.any():
                kept = np.arange(len(members)) == np.argmax(members * (1 + evidence.rasch.typical_sd))
            step["drop"] += names(evidence, members & ~kept)
    left = len(evidence.sample.responses.items) - sum(members.sum() - 1 for members in clusters)
    return {name: value for name, value in step.items() if value} if left >= FEWEST_ITEMS else None


def _marked(block: Block) -> bool:
    return block.correlation >= (DEPENDENT / 2 if block.coefficient >= COEFFICIENT else DEPENDENT)


def dependence(evidence: Evidence, level: float, allowed_for: tuple[Block, ...] = ()) -> Finding | None:
    """Pairs and small clusters, each looked for with those before it left out."""
    blocks: list[Block] = []
    while len(blocks) < min(len(evidence.items) // 2, 12):
        block = evidence.association.search(allowed_for, tuple(blocks)).best(LARGEST_CLUSTER)
        if not block or block.p >= level:
            break
        blocks.append(block)
    if not blocks:
        return None
    marked = [block for block in blocks if _marked(block)]
    clusters: list[Bools] = []
    for block in marked or blocks:
        joined = np.any([block.members, *(own for own in clusters if (own & block.members).any())], axis=0)
        if joined.sum() <= LARGEST_CLUSTER:
            clusters = [*(own for own in clusters if not (own & joined).any()), joined]
    first, sets = (marked or blocks)[0], tuple(names(evidence, own) for own in clusters)
    found = Finding(
        "dependence", evidence.scores.name, sum(sets, ()), first.correlation, first.p, bool(marked)
    )
    return replace(found, sets=sets, step=_absorbing(evidence, clusters))
