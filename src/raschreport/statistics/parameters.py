"""Tables that follow from the item and population parameters alone."""

import numpy as np
import pandas as pd

from raschreport.kernels import Floats
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import band, describe
from raschreport.statistics.wle import cumulants, curves

# Draws behind the bands of curves.
_CURVE_DRAWS = 400


def thresholds(scale: Scale) -> pd.DataFrame:
    item, step = scale.scores.item_of, scale.scores.step_of
    return scale.table(
        item=scale.items[item],
        threshold=step,
        **describe(scale.thresholds),
        code_below=scale.code(item, step - 1),
        code_above=scale.code(item, step),
        estimable=scale.scores.estimable,
    )


def locations(scale: Scale) -> pd.DataFrame:
    """Each item's mean threshold, which stays estimable when a middle category is unused."""
    means = np.column_stack([own.mean(axis=1) for own in scale.scores.by_item(scale.thresholds)])
    return scale.table(item=scale.items, n=scale.scores.frequencies.sum(axis=1), **describe(means))


def population(scale: Scale) -> pd.DataFrame:
    """The correlation belongs to neither scale, and stands under the model's name."""
    names, draws = zip(*scale.population.items(), strict=True)
    table = scale.table(parameter=names, **describe(np.column_stack(draws)))
    return table.assign(
        scale=table["scale"].mask(table["parameter"] == "correlation", scale.fit.specification.name)
    )


def category_order(scale: Scale) -> pd.DataFrame:
    """The share of draws with any adjacent thresholds reversed; 0 for an item with one threshold."""
    reversed_ = [(np.diff(own) < 0).any(axis=1).mean() for own in scale.scores.by_item(scale.thresholds)]
    return scale.table(item=scale.items, prob_disordered=reversed_, thresholds=scale.scores.top)


def modal_bands(thresholds: Floats) -> tuple[Floats, Floats]:
    """Where each category of one item starts and stops being the most likely: draws x categories.

    Category k beats a lower one j above the mean of the thresholds between them. It is never the most
    likely if its start is not below its end.
    """
    sums = np.cumsum(np.pad(thresholds, ((0, 0), (1, 0))), axis=1)
    size = sums.shape[1]
    start, end = np.full(sums.shape, -np.inf), np.full(sums.shape, np.inf)
    for gap in range(1, size):
        crossing = (sums[:, gap:] - sums[:, :-gap]) / gap
        start[:, gap:] = np.maximum(start[:, gap:], crossing)
        end[:, :-gap] = np.minimum(end[:, :-gap], crossing)
    return start, end


def categories(scale: Scale) -> pd.DataFrame:
    """Each category's band at the posterior-mean thresholds, and the probability that it has none."""
    rows = []
    for item, own in enumerate(scale.scores.by_item(scale.thresholds)):
        start, end = (bound[0] for bound in modal_bands(own.mean(axis=0, keepdims=True)))
        never = np.greater_equal(*modal_bands(own)).mean(axis=0)
        for score in range(len(never)):
            limits = (start[score], end[score]) if start[score] < end[score] else (np.nan, np.nan)
            rows.append((item, score, scale.scores.frequencies[item, score], *limits, never[score]))
    item_of, scores, n, starts, ends, prob_never = (np.array(column) for column in zip(*rows, strict=True))
    code = scale.code(item_of, scores)
    return scale.table(
        item=scale.items[item_of], code=code, n=n, start=starts, end=ends, prob_never=prob_never
    )


def _span(scale: Scale, points: int) -> Floats:
    """Locations that cover the thresholds and the middle 95% of the population."""
    mean, sd = scale.population["mean"].mean(), scale.population["sd"].mean()
    informed = scale.estimates[scale.scores.estimable]
    low, high = informed.min(initial=0) - 2, informed.max(initial=0) + 2
    return np.linspace(min(low, mean - 2 * sd), max(high, mean + 2 * sd), points)


def _some_draws(scale: Scale) -> Floats:
    return scale.thresholds[scale.fit.spaced(_CURVE_DRAWS)]


def category_curves(scale: Scale) -> pd.DataFrame:
    span, top = _span(scale, 61), scale.scores.top
    item, score = np.nonzero(np.arange(top.max() + 1) <= top[:, None])
    draws = np.array(
        [curves(span, own, top)[0][score, item].ravel() for own in _some_draws(scale)], np.float32
    )
    return scale.table(
        item=np.repeat(scale.items[item], len(span)),
        code=np.repeat(scale.code(item, score), len(span)),
        location=np.tile(span, len(item)),
        probability=draws.mean(axis=0, dtype=float),
        **band(draws),
    )


def information(scale: Scale) -> pd.DataFrame:
    """Test information, each item weighted by the share of the scale's people for whom it counts."""
    scores, span = scale.scores, _span(scale, 121)
    share = scores.frequencies.sum(axis=1) / scores.count[scores.mask.any(axis=1)].sum()
    draws = np.array([share @ cumulants(curves(span, own, scores.top)[0])[1] for own in _some_draws(scale)])
    mean = draws.mean(axis=0)
    density = scale.fit.pooled.density(scale.name, span)
    return scale.table(location=span, information=mean, **band(draws), se=mean**-0.5, density=density)
