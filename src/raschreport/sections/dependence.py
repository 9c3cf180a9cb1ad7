"""The Local dependence section."""

import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Section, Table, Text, md
from raschreport.sections import dimensionality, flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.item_fit import INTERVAL_NOTE
from raschreport.sections.results import Results, records

_MOST_ROWS = 15
_MOST_DRAWN = 10


def verdict(r: Results, scale: str) -> rules.Verdict:
    table, found = flags.pairs(r, scale), flags.dependent(r, scale)
    if table.empty:
        return rules.Verdict(rules.NOT_TESTED, flags.shortage(r, scale))
    slight = bool((found["departure"] < rules.SLIGHT).all())
    word = rules.judge(len(found), slight, flags.half_width(table) >= rules.WEAK)
    return rules.Verdict(word, rules.tally(len(found), len(table), "pair"))


def _link_to_fit(r: Results, scale: str, found: pd.DataFrame) -> Text | None:
    found = found[found["departure"] >= rules.SLIGHT]
    involved = {*found["item_1"], *found["item_2"]}
    overfit = [item for item in flags.misfitting(r, scale, "overfit")["item"] if item in involved]
    others = [item for item in flags.misfitting(r, scale, "underfit")["item"] if item not in involved]
    tail = f", and may contribute to the underfit of {w.items(others, 3)}" if others else ""
    return w.only(overfit, f"Dependence may explain the overfit of {w.items(overfit, 3)}{tail}.")


def _sizes(found: pd.DataFrame) -> Text | None:
    """`found` is in order of size, so the marked pairs are the first and the slight ones the last."""
    sizes = {
        ("marked", "largest"): int((found["departure"] >= rules.MARKED).sum()),
        ("detectable but slight", "smallest"): int((found["departure"] < rules.SLIGHT).sum()),
    }
    for (size, _), count in sizes.items():
        if count == len(found):
            return f"The excess is {size}{' in each' * (count > 1)}."
    parts = [
        f"the {end} is {size}" if count == 1 else f"the {w.spelled(count)} {end} are {size}"
        for (size, end), count in sizes.items()
        if count
    ]
    return w.only(parts, f"Of these excesses, {w.clauses(parts)}.")


def _reading(r: Results, scale: str) -> Paragraph:
    table, found = flags.pairs(r, scale), flags.dependent(r, scale)
    if table.empty:
        return w.paragraph(flags.untested(r, scale, "dependence"))
    skipped = len(r("q3", scale)) - len(table)
    share = w.out_of(len(found), len(table), "tested pair" if skipped else "pair")
    lead = f"{r.on(scale)}, {share} {w.be(len(found))} flagged"
    gaps = f"Too few people have residuals on both items to test {w.count(skipped, 'other pair')}."
    coverage = w.only(skipped, gaps)
    if len(found):
        rows = enumerate(records(found))
        cases = w.some((f"{row.label} ({'excess ' * (not i)}{n.bounded(row.excess)})" for i, row in rows), 4)
        return w.finding(f"{lead}: {cases}.", _sizes(found), _link_to_fit(r, scale, found), coverage)
    top = records(table.head(1))[0]
    return w.finding(
        f"{lead}.",
        w.only(
            verdict(r, scale).word == rules.UNCERTAIN,
            "This is weak evidence of independence, since chance alone can move a typical pair’s Q3 by "
            f"{n.bounded(flags.half_width(table))}.",
        ),
        w.only(
            top.departure >= rules.MARKED,
            f"The largest excess ({n.bounded(top.excess)}, for {top.label}) is too uncertain to flag.",
        ),
        coverage,
    )


def _table(r: Results, tables: list[pd.DataFrame]) -> Table:
    most = _MOST_ROWS // len(tables)
    shown = pd.concat([t.sort_values("flag", ascending=False, kind="stable").head(most) for t in tables])
    rows = [
        [
            *(row.scale, f"{row.item_1}–{row.item_2}", f"{row.n:,}"),
            *map(n.bounded, (row.observed, row.expected, row.excess)),
            n.p_value(row.p_adj, row.flag),
        ]
        for row in records(shown)
    ]
    return Table(
        "q3",
        "Pairs of items with the strongest residual dependence",
        *r.by_scale(["Pair", md("*n*"), "Q3", "Expected", "Excess", w.P_ADJ], rows, "lrrrrr"),
        md(
            "Up to {} are shown{}, flagged ones first. *n* = people with residuals on both items; Expected = "
            "mean of the replicates; Excess = Q3 minus Expected, before rounding. {} is adjusted over the "
            r"scale’s pairs. \* Flagged.",
            w.count(most, "pair"),
            " for each scale" * r.hurdle,
            w.P_ADJ,
        ),
    )


def _pairs(r: Results) -> list[Block]:
    tables = {scale: table for scale in r.scales if len(table := flags.pairs(r, scale))}
    if not tables:
        return [w.paragraph(flags.nowhere_tested(r, "dependence"))]
    everything = r("q3")[r("q3")["scale"].isin(tables)]
    everything = everything.assign(excess=everything["observed"] - everything["expected"])
    heatmap = Figure(
        "q3",
        "Q3 in excess of its expectation",
        r.drawing("q3_heatmap", everything, list(r.names.values())),
        "A heat map with one cell per pair of items shows the excess residual correlation.",
        w.say(
            "Red cells correlate more than expected, and blue cells less. A dot marks a flagged pair.",
            w.only(r.items > 20, "Items are in their original order; labels that would touch are left out."),
        ),
        supplement=r.items > 40,
    )
    largest = Figure(
        "q3_pairs",
        "The largest excesses of Q3 against their replicated distributions",
        r.drawing("pair_intervals", pd.concat([t.head(_MOST_DRAWN) for t in tables.values()]), xlabel="Q3"),
        "For the pairs with the largest excess, the observed Q3 is marked against its replicated interval.",
        INTERVAL_NOTE,
        supplement=True,
    )
    guide = w.paragraph(
        md(
            "Two items are locally dependent when their residuals correlate (Q3) more than the model "
            "expects, which tends to inflate reliability. {} lists the pairs with the largest *excess* of Q3 "
            "over its expectation, {} draws them against their replicates, and {} maps all pairs.",
            w.table("q3"),
            w.figure("q3_pairs"),
            w.figure("q3"),
        ),
    )
    return [guide, *(_reading(r, s) for s in r.scales), _table(r, [*tables.values()]), heatmap, largest]


def section(r: Results) -> Section:
    parts = [Section("pairs", "Pairs of items", _pairs(r)), dimensionality.section(r)]
    return Section("local_dependence", "Local dependence", parts)
