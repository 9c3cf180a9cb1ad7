"""Reliability: how precisely are people measured, and what measure does a score give?"""

from typing import Any

import numpy as np

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules, scores
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Check

_NOTABLE_GAP = 0.1
# The causes that make reliability look higher than it is.
_INFLATING = {"dependence": "dependence", "wording": "the wording effect", "dimensions": "the dimensions"}


def of_sum_score(r: Results) -> tuple[float, str]:
    """Its reliability, and what was allowed for in it, with its verb: `dependence is`."""
    found = [own.finding for own in r.causes if own.finding.cause in _INFLATING and not own.finding.subscale]
    if lower := [own for own in found if round(own.after, 2) < round(own.before, 2)]:
        names = list(dict.fromkeys(_INFLATING[own.cause] for own in lower))
        plural = len(names) > 1 or lower[0].cause == "dimensions"
        return min(own.after for own in lower), f"{w.some(names)} {'are' if plural else 'is'}"
    if r.analysis.fits["pcm"].converged:
        return r.row("reliability", "pcm").estimate, ""
    return r.diagnosis.outlook.reliability_before, ""


def _verdict(r: Results, scale: str) -> rules.Verdict:
    value = r.row("reliability", scale).estimate
    evidence = n.bounded(value)
    if r.several:
        evidence += f", partly borrowed from {next(other for other in r.scales if other != scale)}"
    elif (found := of_sum_score(r))[1]:
        before = n.bounded(r.diagnosis.outlook.reliability_before)
        value, evidence = found[0], f"{n.bounded(found[0])} once {found[1]} allowed for ({before} before)"
    word = rules.GROUPS_ONLY if round(value, 2) >= rules.FOR_GROUPS else rules.NOT_MET
    return rules.Verdict(rules.MET if round(value, 2) >= rules.FOR_INDIVIDUALS else word, evidence)


def _doubt(row: Any) -> Text | None:
    bounds = {rules.FOR_GROUPS: "comparing groups", rules.FOR_INDIVIDUALS: "decisions about individuals"}
    within = [
        f"the {n.bounded(bound)} conventionally required for {use}"
        for bound, use in bounds.items()
        if round(row.lower, 2) < bound <= round(row.upper, 2)
    ]
    return w.only(within, f"The interval includes {w.some(within)}.")


def _precision(r: Results) -> Text:
    typical, best = {}, {}
    for scale in r.scales:
        information, mean = r("information", scale), r.row("population", scale, parameter="mean").estimate
        typical[scale] = n.number(np.interp(mean, information["location"], information["se"]))
        best[scale] = n.number(information["se"].min())
    return md("{} at the population’s mean, and at best {}", r.each(typical), w.some(best.values()))


def _reading(r: Results) -> Block:
    rows = {scale: r.row("reliability", scale) for scale in r.scales}
    row, (value, allowed) = rows[r.scales[0]], of_sum_score(r)
    gaps = any(r.analysis.scores[scale].mask.mean() < 0.95 for scale in r.scales)
    return w.finding(
        md(
            "Reliability (RMU) is {} ({}).",
            r.each({scale: n.estimate(own, n.bounded) for scale, own in rows.items()}),
            w.table("reliability"),
        ),
        "Each of these includes what the other part says about a person, whereas PSI rests on the part alone."
        if r.several
        else _doubt(row),
        w.only(
            allowed,
            "At point estimates and with a normal population, the sum score’s reliability is "
            f"{n.bounded(r.diagnosis.outlook.reliability_before)}, and {n.bounded(value)} once {allowed} "
            "allowed for.",
        ),
        w.only(
            not r.several and row.estimate - row.psi >= _NOTABLE_GAP,
            "PSI is lower than RMU, as it rests on the WLEs, whose errors are large at extreme totals.",
        ),
        md(
            "{} standard error in logits is {} ({}).",
            "For an average set of responses, the" if gaps else "The",
            _precision(r),
            w.figure("information"),
        ),
    )


def _why_no_alpha(r: Results, scale: str) -> str:
    if r.analysis.scales[scale].part:
        return f"{r.label(scale)} has no α, because which of its responses count depends on the responses."
    if len(r.analysis.forms) > 1:
        return "There is no α, because the groups have different items."
    own = r.analysis.scores[scale]
    answered = own.mask.astype(np.float32)
    apart = (answered.T * own.count @ answered).min() < 2
    reason = "some pairs of items share fewer than two people" if apart else "the sum has no variance"
    return f"There is no α, because {reason}."


def _table(r: Results) -> Table:
    found = [
        row for own in (r, *r.others) if own.converged or own is r for row in records(own.own("reliability"))
    ]

    shape = r.analysis.population.shape

    def psi(value: float, people: int) -> list[str]:
        return ["negative" if value < 0 else n.bounded(value), f"{people:,}"]

    rows = [
        [
            *(r.label(row.scale), n.estimate(row, n.bounded), *psi(row.psi, row.psi_n)),
            *(*psi(row.psi_without_extremes, row.psi_without_extremes_n), n.bounded(row.alpha)),
        ]
        for row in found
        if row.scale in (*r.scales, "pcm")
    ]
    note = w.say(
        md(
            "RMU = relative measurement uncertainty over all people, with its 95% interval; PSI = person "
            "separation index, from the WLEs of the *n* people with a response on the scale, with and "
            "without those who have an extreme total; α = coefficient alpha [@cronbach1951]{}.",
            ", from pairwise covariances" * (not r.complete),
        ),
        w.only(r.several, "The partial credit scale is that of the sum score."),
        w.only(
            shape and shape.kind == "flexible",
            f"{'Its' if r.several else 'The'} RMU rests on how the flexible population spreads the people "
            "with extreme totals.",
        ),
        w.only(
            any("negative" in row for row in rows),
            "PSI is negative when the WLEs vary less than their errors imply.",
        ),
        *dict.fromkeys(
            _why_no_alpha(r, row.scale) for row in found if row.scale in r.scales and np.isnan(row.alpha)
        ),
    )
    header: list[Text] = ["Scale", "RMU", "PSI", md("*n*"), "PSI without extremes", md("*n*"), "α"]
    return Table("reliability", "Reliability", header, rows, "lrrrrrr", note)


def _figure(r: Results) -> Figure:
    return Figure(
        "information",
        "Information and standard error along the trait",
        r.drawing("information", r.own("information")),
        "Test information above and the standard error below, along the trait, over the population.",
        w.say(
            "Bands are central 95% intervals, and the grey shape is the population’s distribution.",
            w.only(
                any(not r.analysis.scores[scale].mask.all() for scale in r.scales),
                "Each item is weighted by the share of the scale’s people who have a response to it there.",
            ),
        ),
        supplement=r.several,
    )


def _person_fit(r: Results) -> Text:
    rows = [row for row in records(r.own("person_fit")) if row.n]
    if not rows:
        return "Person fit was not tested, because nobody is informative."
    counts = {
        row.scale: f"{row.observed:,} of {row.n:,} ({n.whole(row.expected)} expected by chance)"
        for row in rows
    }
    excess = [row.scale for row in rows if row.flag]
    where = f" for {w.some(excess)}" * (r.several and len(excess) < len(rows))
    return w.say(
        md("Among informative people, the responses are erratic in {}.", r.each(counts)),
        f"That is more than chance explains{where}." if excess else "That is no more than chance explains.",
    )


def _sections(r: Results) -> list[Section]:
    tables = [own for scale in r.scales for own in scores.tables(r, scale)]
    forms = len(r.analysis.forms) > 1
    conversion = w.say(
        md(
            "Scores can be converted to measures{} ({}), though only as soundly as the model fits.",
            ", by a table for each group" * forms,
            w.pointers(*(w.table(own.key) for own in tables)),
        ),
        w.only(
            not forms and not r.analysis.scores["pcm"].mask.all(axis=1).any(),
            "That takes a response to every item, which nobody in these data gave; each person was measured "
            "on their own items instead.",
        ),
    )
    blocks = [_reading(r), w.finding(_person_fit(r), conversion), _table(r), _figure(r), *tables]
    return [Section("persons", "Persons and reliability", blocks)]


def _method(r: Results) -> Text:
    return md(
        "Reliability is the relative measurement uncertainty (RMU) of @bignardi2025: the correlation, over "
        "all people, between two independent draws of their locations."
    )


def _rule(r: Results) -> Text:
    return md(
        "Reliability is enough for comparing groups from {}, and for decisions about individuals from {}. A "
        "person’s responses are erratic when their infit, given the total, has *p* < .05. A change in a "
        "score exceeds measurement error by an exact two-sided test at the 5% level, given the sum of the "
        "two scores, and a typical person has the score whose WLE is nearest the population’s mean.",
        n.bounded(rules.FOR_GROUPS),
        n.bounded(rules.FOR_INDIVIDUALS),
    )


CHECK = Check("reliability", _verdict, _method, _rule, _sections)
