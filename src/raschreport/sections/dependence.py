"""The section on local dependence and dimensionality."""

import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.responses.phrases import agree, counted, listed
from raschreport.sections import advice, flags
from raschreport.sections import wording as w
from raschreport.sections.item_fit import INTERVAL_NOTE
from raschreport.sections.results import MARKED_Q3, SLIGHT_Q3, Results
from raschreport.statistics.replication import FEWEST_FOR_CORRELATION

_SALIENT = 0.3
_TOO_FEW = "There are too few items or people."


def _blind_spot(table: pd.DataFrame) -> float:
    return round(float((table["upper"] - table["expected"]).median()), 2)


def verdicts(r: Results) -> list[w.Verdict]:
    table, found, name = flags.pairs(r, "pcm"), flags.dependent(r, "pcm"), "Local independence"
    if table.empty:
        local = w.Verdict(name, "Not tested", _TOO_FEW)
    elif len(found):
        slight = round(found["excess"].max(), 2) < SLIGHT_Q3
        local = w.Verdict(
            name, "Slight dependence" if slight else "Not met", f"Flagged: {w.some(found['label'], 3)}."
        )
    elif _blind_spot(table) >= MARKED_Q3:
        local = w.Verdict(name, "Uncertain", "No pair is flagged, but the check has little power here.")
    else:
        local = w.Verdict(name, "Met", "No pair of items is flagged.")
    row = r.row("dimensionality", "pcm")
    if pd.isna(row.p):
        return [local, w.Verdict("Unidimensionality", "Not tested", _TOO_FEW)]
    evidence = f"The first residual eigenvalue is {w.number(row.observed)}, against {w.number(row.expected)} expected."
    verdict = "Not met" if row.flag else "Uncertain" if local.verdict == "Uncertain" else "Met"
    return [local, w.Verdict("Unidimensionality", verdict, evidence)]


def _link_to_fit(r: Results, scale: str, found: pd.DataFrame) -> Text | None:
    involved = {*found["item_1"], *found["item_2"]}
    overfit = [item for item in flags.misfitting(r, scale, "overfit")["item"] if item in involved]
    others = [item for item in flags.misfitting(r, scale, "underfit")["item"] if item not in involved]
    tail = f", and may in turn contribute to the underfit of {listed(others, 4)}" if others else ""
    return w.only(overfit, f"Dependence may explain the overfit of {listed(overfit, 4)}{tail}.")


def _reading(r: Results, scale: str) -> w.Finding:
    table, found = flags.pairs(r, scale), flags.dependent(r, scale)
    if table.empty:
        return w.finding(f"{r.on(scale)}, there are too few items or people to test for dependence.")
    unchecked = len(r("q3", scale)) - len(table)
    coverage = w.only(
        unchecked,
        f"Another {counted(unchecked, 'pair')} could not be tested, because fewer than {FEWEST_FOR_CORRELATION} "
        "people had residuals on both items.",
    )
    if found.empty:
        top, blind = table.iloc[0], _blind_spot(table)
        return w.finding(
            f"{r.on(scale)}, none of the {len(table):,} pairs is flagged."
            if len(table) > 1
            else f"{r.on(scale)}, the one testable pair is not flagged.",
            w.only(
                round(top.excess, 2) >= MARKED_Q3,
                f"The largest excess, {w.bounded(top.excess)} for {top.label}, is marked but too uncertain to flag.",
            ),
            w.only(
                blind >= SLIGHT_Q3 + 0.05,
                f"This is weak evidence of independence, since a typical pair's Q3 can exceed its expectation by "
                f"{w.bounded(blind)} by chance alone.",
            ),
            coverage,
        )
    marked, slight = (
        (found["excess"].round(2) >= MARKED_Q3).sum(),
        (found["excess"].round(2) < SLIGHT_Q3).sum(),
    )
    sizes = [
        f"{word} in {'that pair' if len(found) == 1 else 'all of them' if n == len(found) else f'{n:,} of them'}"
        for word, n in (("marked", marked), ("detectable but slight", slight))
        if n
    ]
    cases = w.some((f"{row.label} ({w.bounded(row.excess)})" for row in found.itertuples()), 5)
    return w.finding(
        f"{r.on(scale)}, {len(found):,} of {counted(len(table), 'pair')} {agree(len(found), 'is', 'are')} flagged: {cases}.",
        w.only(sizes, f"The excess is {' and '.join(sizes)}."),
        _link_to_fit(r, scale, found),
        coverage,
    )


def _q3(r: Results) -> list[Block]:
    tables = [flags.pairs(r, scale) for scale in r.scales]
    readings: list[Block] = [_reading(r, scale) for scale in r.scales]
    if all(table.empty for table in tables):
        return readings
    most = 5 if r.hurdle else 12
    shown = pd.concat([t.sort_values("flag", ascending=False, kind="stable").head(most) for t in tables])
    rows = [
        [
            *(row.scale, row.label, f"{row.n:,}", w.bounded(row.observed), w.bounded(row.expected)),
            *(w.bounded(row.excess), w.starred(w.p_value(row.p_adj), row.flag)),
        ]
        for row in shown.itertuples()
    ]
    table = Table(
        "q3",
        "Pairs of items with the strongest residual dependence",
        *r.by_scale(["Pair", md("*n*"), "Q3", "Expected", "Excess", w.P_ADJ], rows, "lrrrrr"),
        md(
            "Flagged pairs come first, by their excess. *n* = people with residuals on both items; Expected = mean "
            r"of the replicates; Excess = Q3 minus that, before rounding. {} is adjusted over the scale's pairs. \* Flagged.",
            w.P_ADJ,
        ),
    )
    everything = r("q3").assign(excess=r("q3")["observed"] - r("q3")["expected"])
    heatmap = Figure(
        "q3",
        "Q3 in excess of its expectation",
        r.drawing("q3_heatmap", everything, list(r.names.values())),
        "A heat map with one cell per pair of items shows the excess residual correlation.",
        "Red cells correlate more than expected and blue cells less. A dot marks a flagged pair.",
    )
    largest = Figure(
        "q3_pairs",
        "The largest excesses of Q3 against their replicated distributions",
        r.drawing("pair_intervals", pd.concat([table.head(10) for table in tables]), xlabel="Q3"),
        "For the pairs with the largest excess, the observed Q3 is marked against its replicated interval.",
        INTERVAL_NOTE,
        supplement=True,
    )
    guide = w.paragraph(
        md(
            "Two items are locally dependent when their residuals correlate more than the model expects, which "
            "inflates reliability. The *excess* of Q3 over its expectation is given in parentheses below, for the "
            "strongest pairs in {} and {}, and for all pairs in {}.",
            *(w.table("q3"), w.figure("q3_pairs"), w.figure("q3")),
        )
    )
    if step := advice.combine_items(r):
        readings.append(w.finding(step.sentence))
    return [guide, *readings, table, heatmap, largest]


def _dimension(r: Results, scale: str) -> Text:
    row = r.row("dimensionality", scale)
    if pd.isna(row.p):
        return f"{r.on(scale)}, there are too few items or people to test dimensionality."
    values = md(
        "({} against {} expected, *p* {})",
        *(w.number(row.observed), w.number(row.expected), w.equals(w.p_value(row.p))),
    )
    if not row.flag:
        return md("{}, it is within the range of chance {}.", r.on(scale), values)
    loadings = r("loadings", scale).sort_values("loading", key=abs, ascending=False)
    high, low = (loadings.loc[sign * loadings["loading"] >= _SALIENT, "item"] for sign in (1, -1))
    contrast = f"{listed(high, 4)} against {listed(low, 4) if len(low) else 'the other items'}"
    found = flags.dependent(r, scale).head(1)
    same = len(found) and any({*found["item_1"], *found["item_2"]} <= set(side) for side in (high, low))
    return w.say(
        md("{}, it is larger than chance allows {}.", r.on(scale), values),
        w.only(
            len(high),
            f"The component sets {contrast}"
            + (
                "; one side holds the most dependent pair, so the two findings may share a cause."
                if same
                else "."
            ),
        ),
    )


def _dimensionality(r: Results) -> list[Block]:
    tested = [scale for scale in r.scales if pd.notna(r.row("dimensionality", scale).p)]
    if not tested:
        return [w.paragraph("There are too few items or people to test dimensionality.")]
    loadings = Figure(
        "loadings",
        "Loadings on the first principal component of the residuals",
        r.drawing("loadings", r("loadings")[r("loadings")["scale"].isin(tested)]),
        "Each item's loading on the first residual component, to either side of zero.",
        "Items on opposite sides of zero are contrasted; the sign itself is arbitrary. Lines are 95% intervals "
        "over the posterior draws, and leave out the sampling error of the residuals.",
        supplement=r.long or not r("dimensionality")["flag"].any(),
    )
    guide = md(
        "If one trait accounts for the responses, the first eigenvalue of the residuals' correlations is no larger "
        "than in replicated data. {} shows the items' loadings on that component.",
        w.figure("loadings"),
    )
    return [w.paragraph(guide), w.finding(*(_dimension(r, scale) for scale in r.scales)), loadings]


def section(r: Results) -> Section:
    parts = [
        Section("pairs", "Pairs of items", _q3(r)),
        Section("dimensionality", "Dimensionality", _dimensionality(r)),
    ]
    return Section("local_dependence", "Local dependence", parts)
