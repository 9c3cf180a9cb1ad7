"""Causes that lie between items: a wrong key, wording and dimensions."""

from itertools import combinations

import numpy as np

from raschreport.diagnosis.association import Block, components
from raschreport.diagnosis.dependence import LARGEST_CLUSTER, absorbing
from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import FEWEST_ITEMS, LEVEL, Finding, Step
from raschreport.diagnosis.shifts import adjusted
from raschreport.diagnosis.trial import Trial, gain, part_of, standardised
from raschreport.kernels import Bools, Floats
from raschreport.statistics.summaries import ALPHA

# An item runs against the rest if it correlates with them below this.
OPPOSED = -0.1
# Several such items are a trait of their own, not a wrong key, if the two traits correlate above this.
APART = -0.4
# Two sets of items matter if their traits correlate below this. Wording was named in advance and has no
# content, so less of it matters.
DIMENSIONS, WORDING = 0.82, 0.88
# Non-cases are allowed for if this share of people is at the floor, and they gain this much.
_AT_FLOOR, _NON_CASES_GAIN = 0.05, 5.0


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
    r, people = evidence.correlations
    if (r >= 0).all():
        return None
    side = components(r * np.sqrt(people), 1)[:, 0] > 0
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
    size, step = float(correlation[order[0]]), {"reverse": list(evidence.names(opposed))}
    return Finding("miskeyed", "pcm", evidence.names(order), size, float(p_adj[order[0]]), True, step)


def _traits(evidence: Evidence, *sets: Bools, **population: bool) -> Trial:
    return Trial(*(part_of(evidence.scores, np.flatnonzero(own)) for own in sets), **population)


def _among_cases(evidence: Evidence, members: Bools) -> Trial:
    """The other items' trait and the members'. People who have none of anything would make any two agree."""
    fit, scores = _traits(evidence, ~members, members), evidence.scores
    if np.average(scores.total == 0, weights=scores.count) < _AT_FLOOR:
        return fit
    mixed = _traits(evidence, ~members, members, non_cases=True)
    return mixed if gain(mixed, fit) > _NON_CASES_GAIN else fit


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


def _are_apart(evidence: Evidence, fit: Trial) -> bool:
    """The best of many cuts looks better than it is, by more in a small sample."""
    doubt = 3 * (1 - fit.correlation**2) / np.sqrt(evidence.scores.count.sum())
    return bool(fit.correlation + doubt < DIMENSIONS)


def _divided(evidence: Evidence, members: Bools) -> list[Bools]:
    """The set, or its parts if it holds dimensions itself."""
    if members.sum() >= 2 * FEWEST_ITEMS:
        within = Evidence(evidence.sample, part_of(evidence.scores, np.flatnonzero(members)))
        block = strongest(within)[0]
        if block and min(block.members.sum(), (~block.members).sum()) >= FEWEST_ITEMS:
            fit = _among_cases(within, block.members)
            if _are_apart(within, fit) and not _is_cluster(block.members, fit):
                part = members.copy()
                part[members] = block.members
                return [*_divided(evidence, part), *_divided(evidence, members & ~part)]
    return [members]


def _sorted_out(evidence: Evidence, sets: list[Bools]) -> list[Bools]:
    """Successive cuts can strand an item, so each moves to a set on whose trait it loads clearly more."""
    r, people = evidence.correlations
    for i in range(len(r)):
        member = np.array(sets, dtype=float)
        within = ((member @ (r * people)) * member).sum(axis=1) / (
            ((member @ people) * member).sum(axis=1) + 1
        )
        behind = member @ people[i]
        loading = member @ (r * people)[i] / (behind + 1) / np.sqrt(np.maximum(within, 0.01))
        now, best = int(member[:, i].argmax()), int(loading.argmax())
        clear = loading[best] - loading[now] > 3 / np.sqrt(min(behind[best], behind[now]) + 1)
        if clear and sets[now].sum() > FEWEST_ITEMS:
            moved = np.arange(len(r)) == i
            sets = [(own & ~moved) | (moved & (n == best)) for n, own in enumerate(sets)]
    return sorted(sets, key=np.sum)


def _common(evidence: Evidence, sets: list[Bools]) -> tuple[float, float]:
    """The highest correlation of the sets' traits, and the share of their composite that all have in common.

    The share is coefficient alpha with the traits as items, each weighted by what it adds to the sum score.
    """
    weights, correlation = np.zeros(len(sets)), np.eye(len(sets))
    for a, b in combinations(range(len(sets)), 2):
        pair = _traits(evidence, sets[b], sets[a])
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
    fit = _among_cases(evidence, block.members)
    if not stated and _is_cluster(block.members, fit) and len(_divided(evidence, ~block.members)) == 1:
        return None
    matters = fit.correlation < WORDING if stated else _are_apart(evidence, fit)
    sets = [block.members, ~block.members]
    if matters and not stated:
        sets = _sorted_out(evidence, [own for side in sets for own in _divided(evidence, side)])
    correlation, common = _common(evidence, sets)
    titles = ["Reversed", "Not reversed"] if stated else [f"Set {n}" for n in range(len(sets), 0, -1)]
    subscales = {title: list(evidence.names(own)) for title, own in zip(titles, sets, strict=True)}
    step: Step | None = {"subscales": dict(reversed(subscales.items()))}
    # A few reversed items are a poor scale of their own, and lose little in a sum.
    if stated and (smaller.sum() < FEWEST_ITEMS or (smaller.sum() == 3 <= len(smaller) / 3 and common > 0.8)):
        step = absorbing(evidence, [smaller])
    finding = Finding(
        "wording" if stated else "dimensions",
        "pcm",
        evidence.names(np.any(sets[:-1], axis=0)),
        fit.correlation if fit.non_cases and len(sets) == 2 else correlation,
        block.p,
        matters,
        step if matters else None,
        tuple(map(tuple, subscales.values())),
        before=evidence.normal.reliability,
        after=evidence.normal.reliability * common,
        non_cases=fit.non_cases if len(sets) == 2 else 0.0,
    )
    return finding, block
