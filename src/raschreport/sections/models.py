"""The sections on the two models."""

import numpy as np
import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Text, md
from raschreport.responses.phrases import agree, listed
from raschreport.sections import advice, calibration
from raschreport.sections import wording as w
from raschreport.sections.results import ONE_TRAIT, Results

_MOST_POINTS = 2000


def pcm_section(r: Results) -> Section:
    blocks = calibration.blocks(r, "pcm")
    if step := advice.merge_categories(r):
        blocks.insert(3, w.finding(step.sentence))
    return Section("pcm", w.capital(r.model()), blocks)


def why_no_hurdle(r: Results) -> str:
    if r.binary:
        return (
            "every item has two categories in use, so a response cannot be divided into presence and severity"
        )
    if len(r.analysis.scores["presence"].top) < 2:
        return "fewer than two items have responses in the lowest category, so presence cannot be measured"
    return "fewer than two items have two or more categories in use above the lowest, so severity cannot be measured"


def one_trait_or_two(r: Results) -> tuple[str, str]:
    """A phrase for the summary, and a sentence."""
    row, bound = r.row("population", "hurdle"), w.bounded(ONE_TRAIT)
    if round(row.lower, 2) > ONE_TRAIT:
        return "nearly one trait", f"The interval lies above {bound}, so the two are nearly one trait."
    if round(row.upper, 2) >= ONE_TRAIT:
        return (
            "perhaps one trait",
            f"The interval reaches {bound}, so these data cannot tell one trait from two.",
        )
    kind = "related but distinct traits" if row.lower > 0 else "distinct traits"
    return kind, (
        f"The interval lies below {bound}, so they behave as {kind}: a single score merges how many items a "
        "person endorses with how strongly."
    )


def _left_out(r: Results, scale: str, reason: str) -> Text | None:
    absent = [
        item.name for j, item in enumerate(r.responses.items) if j not in r.analysis.scores[scale].columns
    ]
    subject = f"{agree(len(absent), 'Item', 'Items')} {listed(absent)}"
    return w.only(
        absent, f"{subject} had {reason} and {agree(len(absent), 'is', 'are')} not on the {scale} scale."
    )


def _correlation_figure(r: Results) -> Figure:
    row, located = r.row("population", "hurdle"), r.analysis.located
    points = pd.DataFrame({"presence": located["presence_eap"], "severity": located["severity_eap"]})
    step, persons = 0.02, points
    while persons is points or len(persons) > _MOST_POINTS:
        cells = (points / step).round() * step
        persons = (
            cells.assign(n=r.analysis.patterns.count).groupby(["presence", "severity"], as_index=False).sum()
        )
        step *= 1.5
    draws = np.tanh(r.analysis.fits["hurdle"].draws[:, -1])
    return Figure(
        "correlation",
        "Presence and severity",
        r.drawing("correlation", draws, persons, lower=row.lower, upper=row.upper),
        "A histogram of the posterior correlation, beside a scatter plot of severity against presence.",
        "Left: posterior of the correlation, with its 95% interval as a bar. Right: EAP locations; larger circles "
        "hold more people. Each location borrows from the other part, so the points overstate the correlation.",
    )


def hurdle_section(r: Results) -> Section:
    if not r.hurdle:
        return Section(
            "hurdle", "Hurdle model", [w.paragraph(f"The hurdle model was not fitted: {why_no_hurdle(r)}.")]
        )
    row = r.row("population", "hurdle")
    blocks: list[Block] = [
        w.paragraph(
            md(
                "Presence and severity correlate at {} ({}).",
                w.estimate(row, w.bounded),
                w.figure("correlation"),
            ),
            _left_out(r, "presence", "no response in the lowest category"),
            _left_out(r, "severity", "only one category in use above the lowest"),
        ),
        w.finding(one_trait_or_two(r)[1]),
        _correlation_figure(r),
        Section("presence", "Presence", calibration.blocks(r, "presence")),
        Section("severity", "Severity", calibration.blocks(r, "severity")),
    ]
    return Section("hurdle", "Hurdle model", blocks)
