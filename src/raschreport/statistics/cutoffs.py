"""How well a cut-off on the sum score sorts people, against the trait itself.

Given the trait, the sum's distribution is exact. A person is truly above if the trait is beyond the cut-off's
measure, at which the expected sum is the cut-off less a half. With p the chance of reaching the cut-off,

    accuracy    = E[p if truly above, else 1 - p]       sensitivity = E[p | truly above]
    consistency = E[p^2 + (1 - p)^2]                    specificity = E[1 - p | truly below]

over the population. The hurdle model has two traits, and so a boundary in place of one measure.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, softmax

from raschreport.kernels import Bools, Floats, sum_score_distribution
from raschreport.models.parameters import Parameters
from raschreport.models.pooled import Pooled
from raschreport.models.scores import Scores
from raschreport.statistics.dif import Z
from raschreport.statistics.hurdle_table import if_present
from raschreport.statistics.wle import cumulants, curves

RATES = ("accuracy", "consistency", "sensitivity", "specificity", "share")
# Nodes in standard units, for one trait and for each of two.
_NODES, _PLANE = np.linspace(-6, 6, 241), np.linspace(-4.5, 4.5, 37)
# Further than this many SDs and points from the cut-off, a sum is surely on its own side.
_SURE = 5


class Takers(NamedTuple):
    """People who take the same items, and come from one population."""

    share: float
    draws: Pooled
    # Marks their columns of the responses.
    form: Bools
    # The cut-off, as a sum of values that count from 0 for the lowest code.
    cut: int


def measures(scores: Scores, takers: Sequence[Takers]) -> Floats:
    """By draw: the trait at which the expected sum, averaged over the takers, is half a point short."""
    by_form = np.array([own.draws.thresholds(scores.name) for own in takers])
    traits = np.arange(by_form.min() - 8, by_form.max() + 8, 0.05)
    gap = np.zeros((by_form.shape[1], len(traits)))
    for own, draws in zip(takers, by_form, strict=True):
        short = own.cut - own.form @ scores.offset.astype(int) - 0.5
        for d, thresholds in enumerate(draws):
            expected = np.tensordot(
                np.arange(scores.top.max() + 1), curves(traits, thresholds, scores.top)[0], 1
            )
            gap[d] += own.share * (own.form @ expected - short)
    return np.array([np.interp(0, own, traits) for own in gap])


def standard_error(scores: Scores, takers: Sequence[Takers], measure: float) -> float:
    """Of the measure of a person who stands there: 1 / sqrt(information)."""
    information = 0.0
    for own in takers:
        chances = curves(np.array([measure]), own.draws.thresholds(scores.name).mean(axis=0), scores.top)[0]
        information += own.share * float(own.form @ cumulants(chances)[1][:, 0])
    return float(information**-0.5)


def population_on_nodes(draws: Pooled, p: Parameters) -> tuple[Floats, Floats]:
    """One draw's traits at evenly spaced nodes, and their weights."""
    nodes, log_density = _NODES, -(_NODES**2) / 2
    if p.log_density.size:
        own = draws.grid[0].nodes()
        nodes = np.linspace(own[0], own[-1], len(_NODES))
        log_density = np.interp(nodes, own, p.log_density)
    return p.mean[0, 0] + np.exp(p.log_sd[0, 0]) * nodes, softmax(log_density)


def on_one_trait(scores: Scores, takers: Sequence[Takers], measure: Floats) -> Floats:
    """draws x `RATES`, against each draw's `measure`."""
    cells = np.zeros((len(measure), 4))
    for own in takers:
        for d, vector in enumerate(own.draws.vectors):
            p = own.draws.layout.unpack(vector)
            traits, weights = population_on_nodes(own.draws, p)
            chances = curves(traits, p.thresholds, scores.top)[0]
            items = [chances[: scores.top[i] + 1, i] for i in np.flatnonzero(own.form)]
            reached = _reached(items, own.cut - int(own.form @ scores.offset.astype(int)))[0]
            above = np.clip((traits - measure[d]) / (traits[1] - traits[0]) + 0.5, 0, 1)
            cells[d] += own.share * _cells(weights, reached, above)
    return _rates(cells)


def on_two_traits(presence: Scores, severity: Scores, least: np.ndarray, takers: Sequence[Takers]) -> Floats:
    """draws x `RATES` under the hurdle model. `least` is each column's lowest value above 0."""
    first, second = (axis.ravel() for axis in np.meshgrid(_PLANE, _PLANE))
    weights, cells = softmax(-(first**2 + second**2) / 2), np.zeros((len(takers[0].draws.vectors), 4))
    for own in takers:
        for d, vector in enumerate(own.draws.vectors):
            p = own.draws.layout.unpack(vector)
            standard = np.array([first, np.tanh(p.fisher_z) * first + second / np.cosh(p.fisher_z)])
            traits, thresholds = (
                p.mean + np.exp(p.log_sd) * standard,
                np.split(p.thresholds, [len(presence.top)]),
            )
            there = dict(zip(presence.columns, expit(traits[0] - thresholds[0][:, None]), strict=True))
            # An item that does not vary in presence is always there.
            present = [there.get(j, np.ones(len(weights))) for j in np.flatnonzero(own.form)]
            how_much = if_present(severity, thresholds[1], traits[1], least, own.form)
            items = [np.vstack([1 - a, a * b]) for a, b in zip(present, how_much, strict=True)]
            reached, expected = _reached(items, own.cut)
            # The boundary cuts through a node's cell, across which the expected sum rises by this much.
            rise = np.hypot(*np.gradient(expected.reshape(len(_PLANE), -1))).ravel() + 1e-12
            above = np.clip((expected - own.cut + 0.5) / rise + 0.5, 0, 1)
            cells[d] += own.share * _cells(weights, reached, above)
    return _rates(cells)


def _reached(items: list[Floats], cut: int) -> tuple[Floats, Floats]:
    """By node, the chance of `cut` or more and the expected sum, from each item's scores x nodes."""
    mean, variance = np.sum([[np.arange(len(own)) ** k @ own for k in (1, 2)] for own in items], axis=0)
    variance -= np.sum([(np.arange(len(own)) @ own) ** 2 for own in items], axis=0)
    reached = 1.0 * (mean > cut - 0.5)
    if (doubtful := np.abs(mean - cut + 0.5) < _SURE * (np.sqrt(np.abs(variance)) + 0.2)).any():
        logs = [np.log(np.maximum(own[:, doubtful], 1e-300), order="C") for own in items]
        reached[doubtful] = np.exp(sum_score_distribution(logs)[max(cut, 0) :]).sum(axis=0)
    return reached, mean


def _cells(weights: Floats, reached: Floats, above: Floats) -> Floats:
    """The shares who are truly above, who reach the cut-off, who do both, and whom two tests sort alike."""
    return np.array([above, reached, above * reached, reached**2 + (1 - reached) ** 2]) @ weights


def _rates(cells: Floats) -> Floats:
    above, reached, both, alike = cells.T
    neither = 1 - above - reached + both
    sensitivity, specificity = (
        np.divide(part, whole, out=np.full(len(cells), np.nan), where=whole > 1e-9)
        for part, whole in ((both, above), (neither, 1 - above))
    )
    return np.column_stack([both + neither, alike, sensitivity, specificity, reached])


def described(rates: Floats) -> dict[str, float]:
    """Each rate's mean over the draws, then 95% intervals that are symmetric in log odds."""
    estimate, sd = rates.mean(axis=0), logit(np.clip(rates, 1e-9, 1 - 1e-9)).std(axis=0, ddof=1)
    limits = expit(logit(np.clip(estimate, 1e-9, 1 - 1e-9))[:, None] + Z * np.outer(sd, [-1, 1]))
    names = [f"{rate}_{end}" for rate in RATES for end in ("lower", "upper")]
    return dict(zip([*RATES, *names], [*estimate, *limits.ravel()], strict=True))


def chance_curve(scores: Scores, thresholds: Floats, form: Bools, cut: int, traits: Floats) -> Floats:
    """The chance of reaching the cut-off at each of `traits`."""
    chances = curves(traits, thresholds, scores.top)[0]
    items = [chances[: scores.top[i] + 1, i] for i in np.flatnonzero(form)]
    return _reached(items, cut - int(form @ scores.offset.astype(int)))[0]
