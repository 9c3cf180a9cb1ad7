"""Targeting: how well do the items suit these people?"""

import numpy as np
import pandas as pd

from raschreport.document.blocks import Figure, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Check
from raschreport.statistics.summaries import weighted_moments

_MOST_DRAWN = 100


def _offset(r: Results, scale: str) -> tuple[float, float, float]:
    """The population's mean and its interval, from the mean threshold, which an anchor moves from zero."""
    mean, thresholds = r.row("population", scale, parameter="mean"), r("thresholds", scale)
    anchored = r.analysis.origin(scale) != "own"
    origin = thresholds.loc[thresholds["estimable"], "estimate"].mean() if anchored else 0
    return round(mean.estimate - origin, 2), round(mean.lower - origin, 2), round(mean.upper - origin, 2)


def _verdict(r: Results, scale: str) -> rules.Verdict:
    mean, lower, upper = _offset(r, scale)
    word = rules.MET if max(-lower, upper) <= rules.OFF_TARGET else rules.BORDERLINE
    word = rules.NOT_MET if lower > rules.OFF_TARGET or upper < -rules.OFF_TARGET else word
    return rules.Verdict(
        word, f"people lie {n.number(abs(mean))} logits {'below' if mean < 0 else 'above'} the items"
    )


def reading(r: Results, scale: str, tables: Text) -> Text:
    mean, sd = (r.row("population", scale, parameter=name) for name in ("mean", "sd"))
    easiest, *_, hardest = records(r("item_locations", scale).sort_values("estimate"))
    hard, side = ("hard", "high") if _offset(r, scale)[0] < 0 else ("easy", "low")
    verdict = {
        rules.MET: "so the items are on target",
        rules.BORDERLINE: "which leaves open whether the items are on target",
        rules.NOT_MET: f"so the items are {hard} for these people, and suit those {side} on the trait",
    }[_verdict(r, scale).word]
    return w.say(
        md(
            "Item locations run from {} for {} to {} for {} ({}).",
            *(
                n.number(easiest.estimate),
                w.item(easiest.item),
                n.number(hardest.estimate),
                w.item(hardest.item),
            ),
            tables,
        ),
        md(
            "The population has a standard deviation of {} and a mean of {}, {} ({}).",
            *(n.estimate(sd), n.estimate(mean), verdict, w.figure(f"{scale}_targeting")),
        ),
    )


def figure(r: Results, scale: str) -> Figure:
    scores = r.analysis.scores[scale]
    shown = scores.mask.any(axis=1)
    location, count = (
        r.analysis.located[r.analysis.model_of[scale]][f"{scale}_eap"].to_numpy()[shown],
        scores.count[shown],
    )
    mean, sd = weighted_moments(location, count)
    rounded, which = np.unique(location.round(3), return_inverse=True)
    persons = pd.DataFrame({"location": rounded, "n": np.bincount(which, count)})
    ordered = r("item_locations", scale).sort_values("estimate")["item"]
    # An even choice keeps the shape of the thresholds' histogram.
    drawn = ordered.iloc[np.linspace(0, len(ordered) - 1, min(len(ordered), _MOST_DRAWN)).round().astype(int)]
    thresholds, categories = (
        r(name, scale)[lambda t: t["item"].isin(drawn)] for name in ("thresholds", "categories")
    )
    names = {0: "Absent", 1: "Present"} if scale == "presence" else None
    who = r.cases(int(count.sum())) + " with a response on this scale" * bool(count.sum() < r.questionnaires)
    return Figure(
        f"{scale}_targeting",
        f"Targeting{r.of(scale)}",
        r.drawing(
            "targeting", persons, thresholds, categories, mean=mean, sd=sd, names=names, wording=r.wording
        ),
        "Histograms of person locations and of thresholds above each item’s category bands, on one axis.",
        w.say(
            md(
                "Top: EAP locations of the {}, with their mean (dashed) ± 1 *SD* (shaded); EAPs tend to vary "
                "less than the population does. Middle: thresholds. Bottom: where each category is the most "
                "likely, with the thresholds and their 95% intervals.",
                who,
            ),
            w.only(
                categories["start"].isna().any(),
                "A triangle marks a category that is never the most likely; the margin gives its code and "
                "the posterior probability of that.",
            ),
            w.only(not thresholds["estimable"].all(), "Thresholds that are not estimable have no interval."),
            w.only(
                len(drawn) < len(ordered), f"Only {len(drawn)} items are drawn, evenly spread by location."
            ),
        ),
        supplement=r.items > 40,
    )


CHECK = Check(
    "targeting",
    _verdict,
    rule=lambda r: (
        f"Items are on target when the interval of the population’s mean lies within {rules.OFF_TARGET:g} "
        "logit of the mean threshold, off target when it lies wholly beyond, and otherwise borderline."
    ),
)
