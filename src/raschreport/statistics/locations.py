"""Person locations, averaged over the posterior of the item parameters, and their reliability."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints, moments
from raschreport.models.likelihood import Likelihood, Located
from raschreport.models.model import Model
from raschreport.models.pooled import origins
from raschreport.models.quadrature import Grid
from raschreport.models.scores import Scores
from raschreport.models.simulation import draw_traits
from raschreport.parallel import seeded
from raschreport.statistics.change import detectable
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.persons import eap
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import hdi, weighted_moments
from raschreport.statistics.wle import wle

_JOBS = 20
# RMU draws this many people of a larger group, and scales their scatter up to the group's size.
_DRAWN_PER_GROUP = 16


def score_table(scale: Scale, scales: Sequence[Scale], form: Bools) -> pd.DataFrame:
    """Measures for every total of a person who answered all items of a form, which marks the columns.

    Presence is given its own total alone. Severity is given that every item is present.
    """
    top = scale.scores.top * form[scale.scores.columns]
    total = np.arange(top.sum() + 1)
    parts = []
    for other in scales:
        if other is scale:
            values = np.clip(total[:, None] - (np.cumsum(top) - top), 0, top)
        else:
            values = np.full((len(total), len(other.scores.top)), 1 if other.part < scale.part else -1)
        values = np.where(form[other.scores.columns], values, -1).astype(np.int8)
        parts.append(replace(other.scores, values=values, count=np.ones_like(total)))
    mean, sd = eap(scale.fit.scoring, parts)[scale.part]
    estimate, error = wle(parts[scale.part].mask, total, scale.estimates, scale.scores.top)
    return scale.table(score=total, wle=estimate, wle_se=error, eap=mean, eap_sd=sd)


def score_tables(scale: Scale, scales: Sequence[Scale], forms: Mapping[str, Bools]) -> pd.DataFrame:
    """A table per group's form. `rescaled` is one linear map of the WLE, from 0 to 100 over all of them."""
    served = {group: form for group, form in forms.items() if form[scale.scores.columns].any()}
    table = pd.concat(
        [score_table(scale, scales, form).assign(group=group) for group, form in served.items()]
    )
    table.insert(
        len(table.columns) - 1, "rescaled", 100 * (table["wle"] - table["wle"].min()) / np.ptp(table["wle"])
    )
    return table


def smallest_changes(scale: Scale, forms: Mapping[str, Bools]) -> Iterator[pd.DataFrame]:
    """For each group's form and each first score, the smallest rise and fall that would be reliable."""
    scores = scale.scores
    for group, form in forms.items():
        if (own := form[scores.columns]).any():
            found = detectable(scores.top[own], scale.estimates[own[scores.item_of]])
            yield scale.table(group=group, **found.to_dict("series"))


def detectable_change(scale: Scale, smallest: pd.DataFrame) -> pd.DataFrame:
    """From `smallest_changes`, the points by which the most typical score must move, up or else down."""
    gap = (smallest["measure"] - scale.population["mean"].mean()).abs()
    typical = smallest.loc[gap.groupby(smallest["group"], sort=False).idxmin()]
    points = typical["increase"].fillna(-typical["decrease"])
    return scale.table(group=typical["group"], score=typical["score"], points=points)


def plausible_values(
    model: Model, vectors: Floats, grid: Grid, part: int, rng: np.random.Generator
) -> Floats:
    """Each input row's trait, drawn given its responses, groups and covariates: rows x `vectors`."""
    likelihood, of_row = model.likelihood, model.patterns.of_row
    rows = np.flatnonzero(of_row >= 0)
    rows = rows[np.argsort(likelihood.group_of[of_row[rows]], kind="stable")]
    values, data = np.full((len(of_row), len(vectors)), np.nan), likelihood.on(grid)
    for column, vector in enumerate(vectors):
        blocks = likelihood.located(vector, data)
        drawn = [draw_traits(*found[part], likelihood.size[groups], rng) for groups, found in blocks]
        values[rows, column] = np.concatenate(drawn)
    return values - origins(model, vectors)[:, part]


def rmu(scales: Sequence[Scale], seed: int) -> Floats:
    """Correlations across all persons between two independent draws of their locations: pairs x parts."""
    fit, likelihood = scales[0].fit, Likelihood([scale.scores for scale in scales])
    pooled = fit.pooled.thinned(fit.checked).serving(likelihood)
    data = likelihood.on(pooled.grid)

    def sums(pair: Sequence[Located], size: Ints, rng: np.random.Generator) -> Floats:
        """Of a, b, a^2, b^2 and ab. A group's is its exact expectation plus its drawn people's deviation,
        stretched to the variance that drawing them all would have."""
        drawn = np.minimum(size, _DRAWN_PER_GROUP)
        stretch = np.sqrt(size / drawn)
        a, b = (draw_traits(*found, drawn, rng) for found in pair)
        (mean_a, var_a), (mean_b, var_b) = (moments(*found) for found in pair)
        exact = np.array([mean_a, mean_b, var_a + mean_a**2, var_b + mean_b**2, mean_a * mean_b])
        return np.array([a, b, a * a, b * b, a * b]) @ np.repeat(stretch, drawn) + exact @ (
            size - stretch * drawn
        )

    def correlations(vectors: Floats, rng: np.random.Generator) -> Floats:
        total = np.zeros((len(scales), 5))
        for (groups, one), (_, other) in zip(*(likelihood.located(v, data) for v in vectors), strict=True):
            total += [sums(pair, likelihood.size[groups], rng) for pair in zip(one, other, strict=True)]
        a, b, aa, bb, ab = total.T / likelihood.size.sum()
        return (ab - a * b) / np.sqrt((aa - a**2) * (bb - b**2))

    half = len(pooled.vectors) // 2
    pairs = np.stack([pooled.vectors[:half], pooled.vectors[half : 2 * half]], axis=1)
    jobs = seeded(
        lambda some, rng: [correlations(pair, rng) for pair in some],
        np.array_split(pairs, _JOBS),
        *(seed, 2, scales[0].number),
    )
    return np.array([row for job in jobs for row in job])


def reliability(scale: Scale, correlations: Floats) -> pd.DataFrame:
    """RMU, beside the person separation index (with and without extreme scores) and Cronbach's alpha."""
    given = scale.conditional
    scored = np.isfinite(given.wle)
    inner = scored & (given.total > 0) & (given.total < given.mask @ given.top)
    lower, upper = hdi(correlations)
    return scale.table(
        estimate=[correlations.mean()],
        lower=lower,
        upper=upper,
        n=given.size.sum(),
        psi=_separation(given, scored),
        psi_n=given.size[scored].sum(),
        psi_without_extremes=_separation(given, inner),
        psi_without_extremes_n=given.size[inner].sum(),
        # Which cells of a model's second scale count depends on the responses, so they have no covariances.
        alpha=np.nan if scale.part else _alpha(scale.scores),
    )


def _separation(given: Conditional, among: Bools) -> float:
    """1 - the mean squared standard error / the variance of the WLEs."""
    spread = weighted_moments(given.wle[among], given.size[among])[1] ** 2
    if not spread > 1e-12:
        return np.nan
    return float(1 - np.average(given.wle_se[among] ** 2, weights=given.size[among]) / spread)


def _alpha(scores: Scores) -> float:
    """From pairwise covariances; NaN if some pair of items was never answered together."""
    counted = scores.mask.astype(float)
    values = scores.values * counted
    people = counted.T * scores.count @ counted
    if people.min() < 2:
        return np.nan
    sums = values.T * scores.count @ counted
    covariance = (values.T * scores.count @ values - sums * sums.T / people) / (people - 1)
    items, total = len(covariance), covariance.sum()
    return float(items / (items - 1) * (1 - covariance.trace() / total)) if total > 1e-12 else np.nan
