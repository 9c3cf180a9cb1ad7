"""How well one scale's items suit the people."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from raschreport.document.blocks import Figure, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.statistics.summaries import weighted_moments


def verdict(r: Results, scale: str) -> rules.Verdict:
    mean = r.row("population", scale, parameter="mean")
    lower, upper = round(mean.lower, 2), round(mean.upper, 2)
    off = lower > rules.OFF_TARGET or upper < -rules.OFF_TARGET
    word = rules.judge(off, False, max(-lower, upper) > rules.OFF_TARGET)
    return rules.Verdict(word, f"mean {n.number(mean.estimate)}")


def finding(r: Results, scale: str) -> w.Finding:
    mean, sd = (r.row("population", scale, parameter=name) for name in ("mean", "sd"))
    easiest, *_, hardest = records(r("item_locations", scale).sort_values("estimate"))
    hard, side = ("hard", "below") if mean.estimate < 0 else ("easy", "above")
    bound = f"{rules.OFF_TARGET:g} logit"
    share = n.percent(min(ndtr(abs(mean.estimate) / sd.estimate), 0.999)).replace(">", "more than")
    reading = {
        rules.MET: f"The mean lies within {bound} of the mean threshold, so the items are on target.",
        rules.UNCERTAIN: f"The mean’s interval leaves open whether it lies within {bound} of the mean "
        "threshold, and so whether the items are on target.",
        rules.NOT_MET: f"The items are {hard} for this population, {share} of which is estimated to lie "
        f"{side} the mean threshold.",
    }[verdict(r, scale).word]
    return w.finding(
        f"Item locations run from {n.number(easiest.estimate)} ({w.item(easiest.item)}) to "
        f"{n.number(hardest.estimate)} ({w.item(hardest.item)}).",
        f"The population has a mean of {n.estimate(mean)} and a standard deviation of {n.estimate(sd)}.",
        reading,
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
    thresholds, categories = r("thresholds", scale), r("categories", scale)
    names = {0: "Absent", 1: "Present"} if scale == "presence" else None
    who = w.people(int(count.sum())) + " with a response on this scale" * bool(count.sum() < r.people)
    return Figure(
        f"{scale}_targeting",
        f"Targeting{r.of(scale)}",
        r.drawing("targeting", persons, thresholds, categories, mean=mean, sd=sd, names=names),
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
        ),
        supplement=r.long and scale != "pcm",
    )
