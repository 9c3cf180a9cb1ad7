"""Unidimensionality: do the residuals hold a second trait?"""

import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Section, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.checks import judgement
from raschreport.sections.results import Results
from raschreport.sections.topic import Check

_SALIENT = 0.3
# An eigenvalue is markedly raised from this many times its expectation.
_MARKED = 1.2


def _verdict(r: Results, scale: str) -> rules.Verdict:
    row = r.row("dimensionality", scale)
    if pd.isna(row.p):
        return judgement.shortage(r, scale)
    evidence = f"residual eigenvalue {n.number(row.observed)} against {n.number(row.expected)}"
    return judgement.judge(
        r,
        scale,
        ("wording", "dimensions"),
        flagged=evidence if row.flag else "",
        marked=row.observed >= _MARKED * row.expected,
        clean=evidence,
        # The eigenvalue is made of the pairs' correlations, and is as blind as they are.
        weak=judgement.half_width(r("q3", scale)) >= rules.WEAK,
    )


def _sides(r: Results, scale: str) -> Text | None:
    loadings = r("loadings", scale).sort_values("loading", key=abs, ascending=False)
    high, low = (list(loadings.loc[sign * loadings["loading"] >= _SALIENT, "item"]) for sign in (1, -1))
    return w.only(
        high, f"It sets {w.items(high, 3)} against {w.items(low, 3) if low else 'the remaining items'}."
    )


def _wording(r: Results, scale: str) -> Text | None:
    for row in r.rows("contrast", scale):
        return md(
            "Residuals correlate {} within the reversed items and within the others than between the two "
            "sets (a difference of {}, *p* {}).",
            "more" if row.flag else "no more",
            n.bounded(row.estimate),
            n.equals(n.p_value(row.p)),
        )
    return None


def _reading(r: Results, scale: str) -> Paragraph:
    row, verdict = r.row("dimensionality", scale), _verdict(r, scale)
    if verdict.word == rules.NOT_TESTED:
        return w.paragraph(judgement.untested(r, scale, "dimensionality"))
    reading = "larger than chance explains" if row.flag else "within the range of chance"
    return w.finding(
        md(
            "{} ({} against {} expected, *p* {}).",
            r.on(scale, f"the first component is {reading}"),
            *(n.number(row.observed), n.number(row.expected), n.equals(n.p_value(row.p))),
        ),
        _sides(r, scale) if row.flag else None,
        _wording(r, scale),
        judgement.meaning(verdict) if row.flag else None,
        w.only(
            not row.flag and verdict.word == rules.INCONCLUSIVE,
            "With residual correlations this imprecise, that is weak evidence.",
        ),
    )


def section(r: Results) -> Section:
    blocks: list[Block] = [_reading(r, scale) for scale in r.scales]
    if tested := [scale for scale in r.scales if pd.notna(r.row("dimensionality", scale).p)]:
        table = r("loadings")[lambda rows: rows["scale"].isin(tested)]
        shown = r.foremost(table, first=table.sort_values("loading", key=abs, ascending=False)["item"])
        broad = any(_verdict(r, scale).word == rules.NOT_MET for scale in tested)
        figure = Figure(
            "loadings",
            "Loadings on the first principal component of the residuals",
            r.drawing("loadings", shown, wording=r.wording),
            "Each item’s loading on the first residual component, to either side of zero.",
            w.say(
                "Items on opposite sides of zero are contrasted; the sign itself is arbitrary. Lines are 95% "
                "intervals over the posterior draws, and leave out the sampling error of the residuals.",
                r.left_out(shown, table),
            ),
            supplement=r.long or r.several,
            spare=not broad,
        )
        guide = md(
            "If one trait accounts for the responses, the first principal component of the residuals has an "
            "eigenvalue about as large as in replicated data ({}).",
            w.figure("loadings"),
        )
        blocks = [w.paragraph(guide), *blocks, figure]
    return Section("dimensionality", "Dimensionality", blocks)


CHECK = Check(
    "unidimensionality",
    _verdict,
    lambda r: md("Dimensionality was checked by the first eigenvalue of those correlations [@chou2010]."),
    lambda r: (
        f"The first residual eigenvalue is markedly raised from {_MARKED} times its expectation, and the "
        f"items that are named for its component load {n.bounded(_SALIENT)} or more in either direction."
    ),
)
