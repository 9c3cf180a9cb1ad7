"""The tables of cut-offs: for everyone, under the hurdle model, and by group where there is DIF."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats
from raschreport.models.pooled import Pooled
from raschreport.responses import key
from raschreport.statistics import cutoffs
from raschreport.statistics.cutoffs import RATES, Takers
from raschreport.statistics.dif import FEWEST_PEOPLE, Z
from raschreport.statistics.impact import group_mode
from raschreport.use.terms import Cutoff

if TYPE_CHECKING:
    from raschreport.analysis import Analysis

_RATES = " ".join([*RATES, *(f"{rate}_{end}" for rate in RATES for end in ("lower", "upper"))])
EVERYONE = f"cutoff measure se {_RATES} measure_lower measure_upper score"
BY_GROUP = f"variable group n {EVERYONE}"
HURDLE = f"cutoff {_RATES} score"
CURVES = "cutoff location probability density"
_DRAWS = {"pcm": 200, "hurdle": 80}


def _takers(a: "Analysis", model: str, cutoff: Cutoff) -> list[Takers]:
    """Everyone, or the people of each form with their own population."""
    fit, found = a.fits[model], []
    some, patterns = fit.spaced(_DRAWS[model]), fit.specification.patterns
    for form in a.forms.values():
        if (rows := key.takers(a.responses, form)).any():
            count = np.bincount(patterns.of_row[rows], minlength=len(patterns.count))
            draws = Pooled.of(fit.specification, fit.vectors[some], fit.grid, count)
            found.append(Takers(int(rows.sum()), draws, form, cutoff.on(a.responses, form)))
    return _as_shares(found)


def _as_shares(takers: list[Takers]) -> list[Takers]:
    return [own._replace(share=own.share / sum(other.share for other in takers)) for own in takers]


def _score(a: "Analysis", takers: list[Takers]) -> int:
    """The cut-off in the points of the items that most people take."""
    most = max(takers, key=lambda own: own.share)
    return most.cut + key.floor(a.responses, most.form)


def _boundary(a: "Analysis", cutoff: Cutoff, takers: list[Takers]) -> Floats:
    """By draw: the trait that divides those truly above from the rest. A short form has the full scale's."""
    if cutoff.measure:
        return np.full(len(takers[0].draws.vectors), cutoff.measure[0])
    return cutoffs.measures(a.scores["pcm"], takers)


def _row(
    a: "Analysis", cutoff: Cutoff, takers: list[Takers], measure: Floats, boundary: Floats
) -> dict[str, Any]:
    scores, margin = a.scores["pcm"], Z * measure.std(ddof=1)
    return {
        "cutoff": cutoff.given,
        "measure": measure.mean(),
        "se": cutoffs.standard_error(scores, takers, float(measure.mean())),
        **cutoffs.described(cutoffs.on_one_trait(scores, takers, boundary)),
        "measure_lower": measure.mean() - margin,
        "measure_upper": measure.mean() + margin,
        "score": _score(a, takers),
    }


def everyone(a: "Analysis") -> Iterator[pd.DataFrame]:
    """On the partial credit scale, which alone has one measure for a sum."""
    for cutoff in a.terms.cutoffs:
        takers = _takers(a, "pcm", cutoff)
        boundary = _boundary(a, cutoff, takers)
        kept = dict(zip(("measure", "measure_lower", "measure_upper"), cutoff.measure, strict=False))
        yield pd.DataFrame([_row(a, cutoff, takers, boundary, boundary) | kept])


def under_hurdle(a: "Analysis") -> Iterator[pd.DataFrame]:
    """Where that model is reported. A short form lacks the items that draw the boundary."""
    for cutoff in a.terms.cutoffs if a.reported == "hurdle" and not a.terms.full else ():
        takers, (presence, severity) = _takers(a, "hurdle", cutoff), a.models["hurdle"].parts
        rates = cutoffs.on_two_traits(presence, severity, a.patterns.lowest_positive, takers)
        yield pd.DataFrame([{"cutoff": cutoff.given, **cutoffs.described(rates), "score": _score(a, takers)}])


def by_group(a: "Analysis") -> Iterator[pd.DataFrame]:
    """For each variable that splits an item or has DIF. A group's `measure` is where the cut-off falls for
    it, and its rates are against the one boundary of everyone."""
    if not a.terms.cutoffs:
        return
    dif, scale = a.table("dif", ["pcm", a.reported]), a.scales["pcm"]
    everyone = {cutoff: _takers(a, "pcm", cutoff) for cutoff in a.terms.cutoffs}
    boundaries = {cutoff: _boundary(a, cutoff, takers) for cutoff, takers in everyone.items()}
    for grouping in a.groupings:
        variable, own = grouping.variable, dif[dif["variable"] == grouping.variable]
        freed = pd.Series(scale.items).isin(own["item"][own["flag"] & ~own["anchor"].astype(bool)]).to_numpy()
        if not freed.any() and variable not in a.split_by:
            continue
        for name, count in zip(grouping.names, grouping.counts, strict=True):
            if count.sum() < FEWEST_PEOPLE:
                continue
            draws, members = _group_draws(a, count, freed), np.asarray(a.responses.groups[variable] == name)
            for cutoff, takers in everyone.items():
                sizes = [int((key.takers(a.responses, each.form) & members).sum()) for each in takers]
                theirs = [t._replace(share=n, draws=draws) for t, n in zip(takers, sizes, strict=True) if n]
                if theirs := _as_shares(theirs):
                    row = _row(a, cutoff, theirs, cutoffs.measures(scale.scores, theirs), boundaries[cutoff])
                    yield pd.DataFrame([{"variable": variable, "group": name, "n": count.sum(), **row}])


def _group_draws(a: "Analysis", count: np.ndarray, freed: Bools) -> Pooled:
    """Everyone's population, moved and stretched for these people, and their shifts of the `freed` items.

    The draws add that fit's uncertainty to the uncertainty of everyone's thresholds.
    """
    scale, rng = a.scales["pcm"], np.random.default_rng([a.settings.seed, 12])
    (vector, root), thresholds = (
        group_mode([scale], count, [freed], shaped=True),
        scale.thresholds[scale.fit.spaced(_DRAWS["pcm"])],
    )
    noise = rng.normal(size=(len(thresholds), root.shape[1]))
    vectors = vector + (noise - noise.mean(axis=0)) @ root.T
    vectors[:, : thresholds.shape[1]] += thresholds - thresholds.mean(axis=0)
    return replace(scale.fit.pooled, vectors=vectors)


def curves(a: "Analysis") -> Iterator[pd.DataFrame]:
    """The chance of reaching each cut-off along the trait, at the posterior-mean thresholds."""
    if not a.terms.cutoffs:
        return
    scale, table = a.scales["pcm"], a.table("cutoffs", ["pcm"])
    mean, sd = (scale.population[name].mean() for name in ("mean", "sd"))
    low, high = table["measure"].min() - 4 * table["se"].max(), table["measure"].max() + 4 * table["se"].max()
    traits = np.linspace(min(low, mean - 2.5 * sd), max(high, mean + 2.5 * sd), 161)
    density = scale.fit.pooled.density("pcm", traits)
    for cutoff in a.terms.cutoffs:
        chance = sum(
            own.share * cutoffs.chance_curve(scale.scores, scale.estimates, own.form, own.cut, traits)
            for own in _takers(a, "pcm", cutoff)
        )
        yield pd.DataFrame(
            {"cutoff": cutoff.given, "location": traits, "probability": chance, "density": density}
        )
