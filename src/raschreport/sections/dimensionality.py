"""The subsection on residual dimensionality."""

import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Section, Text, md
from raschreport.sections import flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

_SALIENT = 0.3


def verdict(r: Results, scale: str) -> rules.Verdict:
    row = r.row("dimensionality", scale)
    if pd.isna(row.p):
        return rules.Verdict(rules.NOT_TESTED, flags.shortage(r, scale))
    slight = round(row.observed, 2) - round(row.expected, 2) < rules.SLIGHT - 1e-9
    # The eigenvalue is made of the pairs' correlations, and is as blind as they are.
    word = rules.judge(row.flag, slight, flags.half_width(flags.pairs(r, scale)) >= rules.WEAK)
    return rules.Verdict(word, f"{n.number(row.observed)} against {n.number(row.expected)}")


def _contrast(r: Results, scale: str) -> Text | None:
    loadings = r("loadings", scale).sort_values("loading", key=abs, ascending=False)
    high, low = (list(loadings.loc[sign * loadings["loading"] >= _SALIENT, "item"]) for sign in (1, -1))
    if not high:
        return "No item has a salient loading."
    strongest = records(flags.dependent(r, scale).head(1))
    shared = any({row.item_1, row.item_2} <= set(side) for row in strongest for side in (high, low))
    sides = f"{w.items(high, 3)} against {w.items(low, 3) if low else 'the remaining items'}"
    link = "; one side holds the most dependent pair, so the two findings may share a cause" * shared
    return f"The component sets {sides}{link}."


def _reading(r: Results, scale: str) -> Paragraph:
    row, word = r.row("dimensionality", scale), verdict(r, scale).word
    if word == rules.NOT_TESTED:
        return w.paragraph(flags.untested(r, scale, "dimensionality"))
    reading = {
        rules.NOT_MET: "larger than chance explains",
        rules.SLIGHTLY: "detectably but only slightly raised",
    }.get(word, "within the range of chance")
    return w.finding(
        md(
            "{}, the eigenvalue is {} ({} against {} expected, *p* {}).",
            *(r.on(scale), reading, n.number(row.observed), n.number(row.expected)),
            n.equals(n.p_value(row.p)),
        ),
        _contrast(r, scale) if row.flag else None,
        w.only(word == rules.UNCERTAIN, "With residual correlations this imprecise, that is weak evidence."),
    )


def _blocks(r: Results) -> list[Block]:
    tested = [scale for scale in r.scales if verdict(r, scale).word != rules.NOT_TESTED]
    if not tested:
        return [w.paragraph(flags.nowhere_tested(r, "dimensionality"))]
    loadings = Figure(
        "loadings",
        "Loadings on the first principal component of the residuals",
        r.drawing("loadings", r("loadings")[r("loadings")["scale"].isin(tested)]),
        "Each item’s loading on the first residual component, to either side of zero.",
        "Items on opposite sides of zero are contrasted; the sign itself is arbitrary. Lines are 95% "
        "intervals over the posterior draws, and leave out the sampling error of the residuals.",
        supplement=r.long or not r("dimensionality")["flag"].any(),
    )
    guide = w.paragraph(
        md(
            "If one trait accounts for the responses, the first eigenvalue of the residuals’ correlations is "
            "about as large as in replicated data. {} shows the items’ loadings on that component.",
            w.figure("loadings"),
        ),
        w.only(
            r("dimensionality")["flag"].any(),
            f"A loading counts as salient from {n.bounded(_SALIENT)} in either direction.",
        ),
    )
    return [guide, *(_reading(r, scale) for scale in r.scales), loadings]


def section(r: Results) -> Section:
    return Section("dimensionality", "Dimensionality", _blocks(r))
