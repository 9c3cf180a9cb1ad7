"""The sections on the two models."""

import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Text, md
from raschreport.sections import calibration, rules, targeting
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results

_MOST_POINTS = 2000


def _scale(r: Results, scale: str) -> list[Block]:
    tables, curves = calibration.tables(r, scale), calibration.curves(r, scale)
    figure = targeting.figure(r, scale)
    guide = w.paragraph(
        md(
            "{} gives the item parameters{}, and {} sets them against the people.",
            w.table(tables[0].key),
            md(" ({} has each threshold’s interval)", w.table(tables[1].key)) if len(tables) > 1 else "",
            w.figure(figure.key),
        ),
        md("The category probabilities are drawn in {}.", w.span(curves)) if curves else None,
        calibration.unused(r, scale),
    )
    order = [] if calibration.ordered(r, scale).empty else [calibration.order_finding(r, scale)]
    return [guide, targeting.finding(r, scale), *order, *tables, figure, *curves]


def pcm_section(r: Results) -> Section:
    return Section("pcm", w.capital(r.model()), _scale(r, "pcm"))


def why_no_hurdle(r: Results) -> str:
    if r.binary:
        return "every item has only two categories in use"
    if len(r.analysis.scores["presence"].top) < 2:
        return "fewer than two items have responses in the lowest category"
    return "fewer than two items have several categories in use above the lowest"


def one_trait_or_two(r: Results) -> tuple[str, str]:
    """What the correlation's interval does, and what follows from that."""
    row, bound = r.row("population", "hurdle"), n.bounded(rules.ONE_TRAIT)
    lower, upper = round(row.lower, 2), round(row.upper, 2)
    if upper - lower > rules.VAGUE:
        return "is very wide", "these data say little about how they are related"
    if lower > rules.ONE_TRAIT:
        return f"lies above {bound}", "they are nearly one trait"
    if upper >= rules.ONE_TRAIT:
        return f"reaches {bound}", "these data cannot tell one trait from two"
    if lower > 0:
        return f"lies between zero and {bound}", "they behave as related but distinct traits"
    return "lies below zero" if upper < 0 else "includes zero", "they behave as distinct traits"


def _left_out(r: Results, scale: str, reason: str) -> Text | None:
    columns = r.analysis.scores[scale].columns
    absent = [item.name for j, item in enumerate(r.responses.items) if j not in columns]
    return w.only(absent, f"The {scale} scale leaves out {w.items(absent)}, which had {reason}.")


def _correlation_figure(r: Results) -> Figure:
    row, located = r.row("population", "hurdle"), r.analysis.located["hurdle"]
    points = pd.DataFrame({"presence": located["presence_eap"], "severity": located["severity_eap"]})
    step, persons = 0.02, points
    while persons is points or len(persons) > _MOST_POINTS:
        cells = (points / step).round() * step
        persons = (
            cells.assign(n=r.analysis.patterns.count).groupby(["presence", "severity"], as_index=False).sum()
        )
        step *= 1.5
    draws = r.analysis.fits["hurdle"].pooled.correlation
    return Figure(
        "correlation",
        "Presence and severity",
        r.drawing("correlation", draws, persons, lower=row.lower, upper=row.upper),
        "A histogram of the posterior correlation, beside a scatter plot of severity against presence.",
        "Left: posterior of the correlation, with its 95% interval as a bar. Right: EAP locations; larger "
        "circles hold more people. Each location borrows from the other part, so the points tend to "
        "overstate the correlation.",
    )


def hurdle_section(r: Results) -> Section:
    if not r.hurdle:
        text = f"The hurdle model was not fitted, because {why_no_hurdle(r)}."
        return Section("hurdle", "Hurdle model", [w.paragraph(text)])
    guide = w.paragraph(
        md(
            "The hurdle model asks whether presence and severity reflect one trait or two ({}).",
            w.figure("correlation"),
        ),
        _left_out(r, "presence", "no response in the lowest category"),
        _left_out(r, "severity", "only one category in use above the lowest"),
    )
    interval, conclusion = one_trait_or_two(r)
    correlation = n.estimate(r.row("population", "hurdle"), n.bounded)
    blocks: list[Block] = [
        guide,
        w.finding(f"The two correlate at {correlation}. The interval {interval}, so {conclusion}."),
        _correlation_figure(r),
        *(Section(scale, r.label(scale), _scale(r, scale)) for scale in r.scales[1:]),
    ]
    return Section("hurdle", "Hurdle model", blocks)
