"""What DIF does to a comparison of people, and to their sum scores."""

from dataclasses import replace

import numpy as np

from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import Finding
from raschreport.diagnosis.sample import Comparison
from raschreport.kernels import Bools, Floats, Ints, moments, normalise, partial_credit
from raschreport.models.laplace import climb
from raschreport.models.scores import distinct
from raschreport.statistics.wle import cumulants, curves


def _regression(evidence: Evidence, comparison: Comparison, items: Bools) -> Floats:
    """The trait on the feature, measured by `items` at their thresholds: intercept, slope and log SD."""
    rasch, scores = evidence.rasch, evidence.scores
    mask = scores.mask[comparison.pattern] & items
    total = (scores.values[comparison.pattern] * mask).sum(axis=1, dtype=np.int64)
    first, cell = distinct(mask, total, np.unique(comparison.feature, return_inverse=True)[1])
    count, spread = np.bincount(cell), max(evidence.normal.sds[0], 0.2)
    design = np.column_stack([np.ones(len(first)), comparison.feature[first]])
    nodes = spread * np.linspace(-6, 6, 97)
    table = np.outer(nodes, total[first]) - curves(nodes, rasch.thresholds, scores.top)[1].T @ mask[first].T

    def density(x: Floats) -> tuple[float, Floats]:
        """With a standard normal prior on the log SD and a weak one on the rest."""
        centre, sd = design @ x[:2], spread * np.exp(x[2])
        posterior = table - (nodes[:, None] - centre) ** 2 / (2 * sd**2)
        value = count @ normalise(posterior) - count.sum() * x[2]
        mean, variance = moments(posterior, nodes)
        gap, pull = (mean - centre) / sd, x * [0.01, 0.01, 1]
        gradient = np.append((count * gap) @ design / sd, count @ (gap**2 + variance / sd**2 - 1))
        return float(value - pull @ x / 2), gradient - pull

    unit = np.array([spread, 2 * spread, 1]) / np.sqrt(count.sum())
    return climb(density, np.zeros(3), unit * np.eye(3), rough=True) + np.array([0, 0, np.log(spread)])


def _sum_score_gap(evidence: Evidence, comparison: Comparison, items: Ints, crossing: bool) -> float:
    """The largest gap over the people's range: between the groups, or between one SD below and above."""
    rasch, top = evidence.rasch, evidence.scores.top
    group = rasch.given.group_of[comparison.pattern]
    lowest, highest = np.quantile(rasch.location[group], [0.01, 0.99])
    trait = np.linspace(lowest, highest, 101)
    weights = rasch.variance[group][:, items] + 1e-12
    feature, location = (
        own @ weights / weights.sum(axis=0) for own in (comparison.feature, rasch.location[group])
    )
    shift = evidence.uniform[comparison].estimate[items, None] + 0 * trait
    if crossing:
        level, _, slope = evidence.crossed[comparison].estimate[:, items, None]
        shift = level + slope * (trait - location[:, None])
    thresholds = np.concatenate([evidence.scores.by_item(rasch.thresholds)[i] for i in items])
    low, high = (
        cumulants(partial_credit(trait + shift * (end - feature[:, None]), thresholds, top[items])[0])[0]
        for end in (-float(comparison.numeric), 1)
    )
    return float(np.abs((high - low).sum(axis=0)).max())


def with_impact(finding: Finding, evidence: Evidence, comparison: Comparison, items: Ints) -> Finding:
    """The difference in trait, in logits or logits per SD, measured by all items and by all but `items`."""
    anchors = ~np.isin(np.arange(len(evidence.items)), items)
    unadjusted, adjusted = (
        _regression(evidence, comparison, own) for own in (np.ones_like(anchors), anchors)
    )
    linking = anchors & evidence.crossed[comparison].tested
    return replace(
        finding,
        measure="group_difference",
        before=float(unadjusted[1]),
        after=float(adjusted[1]),
        anchors=tuple(item.name for item, kept in zip(evidence.items, linking, strict=True) if kept),
        trait_sd=float(np.exp(adjusted[2])),
        sum_score_gap=_sum_score_gap(evidence, comparison, items, finding.cause == "nonuniform_dif"),
    )
