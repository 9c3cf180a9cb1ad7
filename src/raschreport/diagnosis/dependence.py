"""Pairs and small clusters of items that share more than the trait, and the sums that absorb them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from raschreport.diagnosis.association import Block
from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import FEWEST_ITEMS, Finding, Step
from raschreport.diagnosis.trial import Trial
from raschreport.kernels import Bools
from raschreport.models.scores import scores_of
from raschreport.read import limits
from raschreport.responses.model import MISSING

# Dependence matters from this excess correlation of residuals. Items that vary little cannot reach it, so
# half of it will do if the log-linear coefficient is as large as this.
DEPENDENT, COEFFICIENT = 0.2, 0.55
# Half of it will also do if it adds this much to the reliability.
INFLATION = 0.05
LARGEST_CLUSTER = 4
_MOST_CLUSTERS = 30


def _summable(evidence: Evidence, members: Bools) -> bool:
    """A sum is missing if any part is, and must keep most of its parts' responses."""
    answers = evidence.sample.patterns.values[:, evidence.scores.columns[members]] >= 0
    items, count = [evidence.items[i] for i in np.flatnonzero(members)], evidence.scores.count
    return bool(
        sum(item.top for item in items) < limits.CATEGORIES
        and count @ answers.all(axis=1) >= 0.6 * count @ answers.mean(axis=1)
    )


def absorbing(evidence: Evidence, clusters: list[Bools]) -> Step | None:
    """Sum each cluster. Items that stand in the way of that are dropped, the least informative first."""
    step: Step = {"drop": [], "combine": []}
    split = np.array([bool(item.split) for item in evidence.items])
    worth = (evidence.rasch.people + 1) * (evidence.rasch.typical_sd + 0.01)
    for members in clusters:
        kept = members & split
        if not kept.any():
            kept = members.copy()
            while kept.sum() > 1 and not _summable(evidence, kept):
                kept[np.where(kept, worth, np.inf).argmin()] = False
            step["combine"] += [list(evidence.names(kept))] * bool(kept.sum() > 1)
        step["drop"] += evidence.names(members & ~kept)
    left = len(evidence.sample.responses.items) - sum(members.sum() - 1 for members in clusters)
    return ({name: value for name, value in step.items() if value} or None) if left >= FEWEST_ITEMS else None


def _reliability(evidence: Evidence, clusters: list[Bools]) -> float:
    """Of the partial credit scale with each cluster summed, or left as it is for those who skipped a part."""
    patterns = evidence.sample.patterns
    values, sums = patterns.values.copy(), []
    for columns in (evidence.scores.columns[members] for members in clusters):
        whole = (values[:, columns] != MISSING).all(axis=1)
        sums.append(np.where(whole, values[:, columns].sum(axis=1), MISSING).astype(np.int8))
        values[np.ix_(whole, columns)] = MISSING
    return Trial(scores_of("pcm", replace(patterns, values=np.column_stack([values, *sums])))).reliability


def _marked(block: Block) -> bool:
    return block.correlation >= (DEPENDENT / 2 if block.coefficient >= COEFFICIENT else DEPENDENT)


def inflates(finding: Finding) -> bool:
    """Whether dependence that is not marked matters all the same, by what it adds to the reliability."""
    return finding.size >= DEPENDENT / 2 and -finding.consequence >= INFLATION


def dependence(
    evidence: Evidence, level: float, pcm: Evidence, broad: tuple[Block, ...]
) -> Iterator[Finding]:
    """Each is looked for with those before it left out. `broad` sets, found on `pcm`, are allowed for."""
    blocks: list[Block] = []
    while len(blocks) < min(len(evidence.items) // 2, _MOST_CLUSTERS):
        block = evidence.association.search(broad if evidence is pcm else (), tuple(blocks)).best(
            LARGEST_CLUSTER
        )
        if not block or block.p >= level:
            break
        blocks.append(block)
    blocks = [block for block in blocks if evidence.judged[block.members].all()]
    if not blocks:
        return
    marked = [block for block in blocks if _marked(block)]
    clusters: list[Bools] = []
    for block in marked or blocks:
        joined = np.any([block.members, *(own for own in clusters if (own & block.members).any())], axis=0)
        if joined.sum() <= min(LARGEST_CLUSTER, (len(joined) + 1) // 2):
            clusters = [*(own for own in clusters if not (own & joined).any()), joined]
    first, sets = (marked or blocks)[0], tuple(map(evidence.names, clusters))
    before, after = pcm.normal.reliability, _reliability(evidence, clusters)
    found = Finding(
        "dependence", evidence.scores.name, sum(sets, ()), first.correlation, first.p, bool(marked)
    )
    yield replace(found, sets=sets, step=absorbing(evidence, clusters), before=before, after=after)
