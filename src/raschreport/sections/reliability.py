"""Reliability, and error along the trait."""

from typing import Any

import numpy as np

from raschreport.document.blocks import Figure, Table, Text, md
from raschreport.sections import flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

_NOTABLE_GAP = 0.1


def verdict(r: Results, scale: str) -> rules.Verdict:
    value = round(r.row("reliability", scale).estimate, 2)
    word = rules.GROUPS_ONLY if value >= rules.FOR_GROUPS else rules.NOT_MET
    return rules.Verdict(rules.MET if value >= rules.FOR_INDIVIDUALS else word, f"RMU {n.bounded(value)}")


def _use(row: Any) -> str:
    """What such a reliability is conventionally good for."""
    groups, individuals = n.bounded(rules.FOR_GROUPS), n.bounded(rules.FOR_INDIVIDUALS)
    if round(row.estimate, 2) >= rules.FOR_INDIVIDUALS:
        return f"reaches the {individuals} conventionally required for decisions about individuals"
    convention = f"the {groups} conventionally required for comparing groups"
    if round(row.estimate, 2) >= rules.FOR_GROUPS:
        return f"reaches {convention}, but not the {individuals} for decisions about individuals"
    return f"is below {convention}"


def _doubt(row: Any) -> Text | None:
    bounds = rules.FOR_GROUPS, rules.FOR_INDIVIDUALS
    within = [n.bounded(bound) for bound in bounds if round(row.lower, 2) < bound <= round(row.upper, 2)]
    return w.only(within, f"The interval includes {w.some(within)}, so that reading is not firm.")


def finding(r: Results) -> w.Finding:
    row = r.row("reliability", "pcm")
    parts = {scale: n.estimate(r.row("reliability", scale), n.bounded) for scale in r.scales[1:]}
    information = r("information", "pcm")
    best = records(information.nsmallest(1, "se"))[0]
    mean = r.row("population", "pcm", parameter="mean").estimate
    at_mean = np.interp(mean, information["location"], information["se"])
    return w.finding(
        f"{r.on('pcm')}, RMU is {n.estimate(row, n.bounded)}, which {_use(row)}.",
        _doubt(row),
        w.only(
            (flags.dependent(r, "pcm")["departure"] >= rules.MARKED).any(),
            "The marked dependence between items probably inflates reliability.",
        ),
        w.only(
            row.estimate - row.psi >= _NOTABLE_GAP,
            "PSI is lower than RMU; it rests on the WLEs, whose errors are large at extreme totals.",
        ),
        f"{'The' if r.complete else 'For an average set of answered items, the'} standard error is "
        f"{n.number(at_mean)} logits at the population mean, and is smallest ({n.number(best.se)}) at a "
        f"location of about {n.number(best.location, 1)}.",
        md(
            "In the hurdle model, RMU is {}; each includes what the other part says about a person.",
            r.each(parts),
        )
        if r.hurdle
        else None,
    )


def _why_no_alpha(r: Results, scale: str) -> str:
    if scale == "severity":
        return "Severity has no α, because which of its responses count depends on the responses themselves."
    scores = r.analysis.scores[scale]
    answered = scores.mask.astype(float)
    apart = (answered.T * scores.count @ answered).min() < 2
    reason = "some pairs of items share fewer than two people" if apart else "the sum has no variance"
    return f"{r.on(scale)}, α is undefined, because {reason}."


def table(r: Results) -> Table:
    found = r.rows("reliability")
    rows = [
        [
            *(r.label(row.scale), n.estimate(row, n.bounded)),
            *("< 0" if row.psi < 0 else n.bounded(row.psi), f"{row.psi_n:,}", n.bounded(row.alpha)),
        ]
        for row in found
    ]
    note = w.say(
        md(
            "RMU = relative measurement uncertainty over all people, with its 95% interval; PSI = person "
            "separation index, from the WLEs of the *n* people with a response on the scale, extreme totals "
            "included; α = coefficient alpha [@cronbach1951]{}.",
            ", from pairwise covariances" * (not r.complete),
        ),
        w.only(
            any(row.psi < 0 for row in found),
            "PSI is negative when the WLEs vary less than their errors imply.",
        ),
        *(_why_no_alpha(r, row.scale) for row in found if np.isnan(row.alpha)),
    )
    header: list[Text] = ["Scale", "RMU", "PSI", md("*n*"), "α"]
    return Table("reliability", "Reliability", header, rows, "lrrrr", note)


def figure(r: Results) -> Figure:
    return Figure(
        "information",
        "Information and standard error along the trait",
        r.drawing("information", r("information")),
        "Test information above and the standard error below, along the trait, over the population.",
        w.say(
            "Bands are central 95% intervals, and the grey shape is the population’s distribution.",
            w.only(
                any(not r.analysis.scores[scale].mask.all() for scale in r.scales),
                "Each item is weighted by the share of the scale’s people who have a response to it there.",
            ),
        ),
    )
