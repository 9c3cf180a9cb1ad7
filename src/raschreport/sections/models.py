"""Each model's own section: its thresholds, targeting and categories. Only the reported one is main text."""

from dataclasses import replace

import pandas as pd

from raschreport.diagnosis.choice import ONE_TRAIT
from raschreport.document.blocks import Block, Figure, Section, Table, Text, changed, md
from raschreport.sections import numbers as n
from raschreport.sections import scores, thresholds
from raschreport.sections import wording as w
from raschreport.sections.checks import categories, item_fit, targeting
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic

_MOST_POINTS = 2000
# An interval of a correlation that is wider than this says little more than the prior does.
_VAGUE = 0.8
FLEXIBLE_CAVEAT = (
    "Its mean and standard deviation, and the reliability, rest partly on how the people with extreme scores "
    "are taken to be spread, which the data cannot show."
)


def why_no_hurdle(r: Results) -> str:
    if r.binary:
        return "every item has only two categories in use"
    if len(r.analysis.scores["presence"].top) < 2:
        return "fewer than two items have responses in the lowest category"
    if not r.analysis.hurdle_applies:
        return "fewer than two items have several categories in use above the lowest"
    if r.analysis.terms.full:
        return "the full scale’s report is not about it"
    if not r.analysis.hurdle_anchored:
        return "the anchor gives a hurdle model no metric"
    if r.settings.model == "pcm":
        return "the analyst chose the partial credit model"
    return "it was ruled out at the point estimates, and is costly to sample for these data"


def relation(estimate: float, lower: float, upper: float) -> str:
    """What a correlation of two traits says of them."""
    if upper - lower > _VAGUE:
        return "the data say little about how they are related"
    if round(lower, 2) > ONE_TRAIT:
        return "they are nearly one trait"
    if upper >= 0.97:
        return "they may be one trait"
    if lower > 0:
        return f"they are {'closely ' * (estimate >= 0.8)}related, but not the same trait"
    return "they are distinct traits"


def two_traits(r: Results) -> str:
    row = r.row("population", r.family.name)
    interval = f"95% interval {n.interval(row.lower, row.upper, n.bounded)}"
    reading = relation(row.estimate, row.lower, row.upper)
    return f"Presence and severity correlate at {n.bounded(row.estimate)} ({interval}), so {reading}."


def _scale(r: Results, scale: str) -> list[Block]:
    tables, curves = thresholds.tables(r, scale), categories.curves(r, scale)
    figure = targeting.figure(r, scale)
    flexible = r.analysis.fits[r.family.name].specification.shape
    return [
        w.finding(
            targeting.reading(r, scale, w.pointers(*(w.table(own.key) for own in tables))),
            w.only(
                flexible and flexible.kind == "flexible", f"The population is flexible. {FLEXIBLE_CAVEAT}"
            ),
            categories.reading(r, scale, w.figure(curves[0].key) if curves else None),
            thresholds.unused(r, scale),
        ),
        *tables,
        figure,
        *curves,
    ]


def _left_out(r: Results, scale: str, reason: str) -> Text | None:
    columns = r.analysis.scores[scale].columns
    absent = [item.name for j, item in enumerate(r.responses.items) if j not in columns]
    return w.only(absent, f"The {scale} scale leaves out {w.items(absent)}, which had {reason}.")


def _correlation(r: Results) -> Figure:
    row, located = r.row("population", r.family.name), r.analysis.located[r.family.name]
    points = pd.DataFrame({scale: located[f"{scale}_eap"] for scale in r.scales})
    step, persons = 0.02, points
    while persons is points or len(persons) > _MOST_POINTS:
        cells = (points / step).round() * step
        persons = cells.assign(n=r.analysis.patterns.count).groupby(list(r.scales), as_index=False).sum()
        step *= 1.5
    draws = r.analysis.fits[r.family.name].pooled.correlation
    return Figure(
        "correlation",
        "Presence and severity",
        r.drawing("correlation", draws, persons, lower=row.lower, upper=row.upper),
        "A histogram of the posterior correlation, beside a scatter plot of severity against presence.",
        "Left: posterior of the correlation, with its 95% interval as a bar. Right: EAP locations; larger "
        "circles hold more people. Each location borrows from the other part, so the points tend to "
        "overstate the correlation.",
        supplement=True,
    )


def _section(r: Results) -> Section:
    if not r.several:
        return Section(r.family.name, w.capital(r.model()), _scale(r, r.scales[0]))
    cells = [int(r.analysis.scores[scale].frequencies.sum()) for scale in ("severity", "pcm")]
    blocks: list[Block] = [
        w.finding(
            md("{} ({}).", two_traits(r).removesuffix("."), w.figure("correlation")),
            f"Only responses above the lowest category measure severity, and they are "
            f"{n.percent(cells[0] / cells[1])} of all.",
            _left_out(r, "presence", "no response in the lowest category"),
            _left_out(r, "severity", "only one category in use above the lowest"),
            w.only(
                r.summed,
                "A summed item is absent only if all of its parts are, and its severity also counts how many "
                "are present.",
            ),
        ),
        _correlation(r),
        *(Section(scale, r.label(scale), _scale(r, scale)) for scale in r.scales),
    ]
    return Section(r.family.name, w.capital(r.model()), blocks)


def _other(r: Results) -> Section:
    """A model that served for comparison: its estimates and fit, with its figures kept spare."""

    def brief(block: Block) -> Block:
        if isinstance(block, Figure):
            return replace(block, spare=True)
        full = isinstance(block, Table) and block.key.endswith("_intervals")
        return replace(block, spare=True) if full and isinstance(block, Table) else block

    tables = [own for scale in r.scales for own in scores.tables(r, scale)]
    fit = item_fit.of_other_model(r)
    opening = w.paragraph(
        md(
            "This model was fitted for comparison{}. Its tables of item fit and of scores follow its "
            "estimates ({}).",
            ", and gives the sum score its reliability and its measure" if "pcm" in r.scales else " only",
            w.pointers(*(w.table(own.key) for own in [*(b for b in fit if isinstance(b, Table)), *tables])),
        )
    )
    own = _section(r)
    last = [*(block for block in fit if isinstance(block, Table | Figure)), *tables]
    section = changed(replace(own, blocks=[opening, *own.blocks, *last]), brief)
    return section if r.converged else w.withheld(section)


def _parts(r: Results) -> Section:
    """What each of the hurdle model's parts rests on, beside the partial credit scale."""
    title = "Presence and severity compared"
    if not r.others:
        text = w.paragraph("There are no parts to compare, because the hurdle model was not fitted.")
        return Section("parts", title, [text], spare=True)
    rows = []
    for scale in r.analysis.model_of:
        own = r.analysis.scores[scale]
        counted = r.analysis.one_each(scale).scores
        people = int(counted.count[counted.mask.any(axis=1)].sum())
        fit, pairs = item_fit.statistics(r, scale), r("q3", scale)
        flagged = [
            n.whole((fit["kind"] != "").sum()) if fit["tested"].any() else n.NOT_AVAILABLE,
            n.whole(pairs["flag"].sum()) if pairs["p_adj"].notna().any() else n.NOT_AVAILABLE,
        ]
        rows.append(
            [
                r.label(scale),
                *map(n.whole, (int(own.frequencies.sum()), people, r.informative(scale))),
                *flagged,
            ]
        )
    table = Table(
        "parts",
        "What each scale rests on, and what it flags",
        ["Scale", "Responses", "People", "Informative", "Items flagged", "Pairs flagged"],
        rows,
        "lrrrrr",
        "People = those with a response on the scale; Informative = those with two or more, and a total that "
        "is not extreme. A dash means not tested.",
    )
    thinner, other = sorted(("presence", "severity"), key=r.informative)
    text = w.paragraph(
        md("The parts of the hurdle model rest on different amounts of data ({}).", w.table("parts")),
        w.only(
            r.informative(thinner) < 0.75 * r.informative(other),
            f"Checks of {thinner} rest on fewer people than those of {other}, so fewer flags there need not "
            "mean better fit.",
        ),
    )
    return Section("parts", title, [text, table])


def _supplement(r: Results) -> list[Section]:
    absent = w.paragraph(f"The hurdle model was not fitted, because {why_no_hurdle(r)}.")
    others = list(map(_other, r.others)) or [Section("hurdle", "Hurdle model", [absent], spare=True)]
    return [*others, _parts(r)]


TOPIC = Topic(sections=lambda r: [_section(r)], supplement=_supplement)
