"""Local independence: do some items share more than the trait?"""

import math

import numpy as np
import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.checks import dimensionality, judgement
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Check

_MOST_ROWS, _FEWEST_ROWS, _MOST_NAMED, _MOST_MAPPED = 12, 3, 3, 60


def _pairs(r: Results, scale: str) -> pd.DataFrame:
    """The pairs that could be checked: flagged ones first, and by how far Q3 exceeds its expectation."""
    table = r("q3", scale).dropna(subset="p_adj")
    return table.sort_values(["flag", "excess"], ascending=False, kind="stable")


def _verdict(r: Results, scale: str) -> rules.Verdict:
    table = r("q3", scale).dropna(subset="p_adj")
    if table.empty:
        return judgement.shortage(r, scale)
    found = table[table["flag"]]
    return judgement.judge(
        r,
        scale,
        ("dependence",),
        flagged=judgement.tally(len(found), len(table), "pair"),
        marked=bool((found["excess"].round(2) >= rules.MARKED).any()),
        clean=f"{w.out_of(0, len(table), 'pair')} flagged",
        weak=judgement.half_width(table) >= rules.WEAK,
    )


def _never_together(r: Results, scale: str) -> int:
    """The pairs of items that no group has both of, after a split."""
    forms = np.array(list(r.analysis.forms.values()))[:, r.analysis.scores[scale].columns]
    split = forms[:, ~forms.all(axis=0)]
    return int((~(split.T @ split)).sum() // 2)


def _reading(r: Results, scale: str) -> Paragraph:
    table = _pairs(r, scale)
    if table.empty:
        return w.paragraph(judgement.untested(r, scale, "dependence"))
    found, verdict = int(table["flag"].sum()), _verdict(r, scale)
    untested, never = math.comb(len(r.analysis.scores[scale].top), 2) - len(table), _never_together(r, scale)
    skipped = untested - never
    lead = f"{w.out_of(found, len(table), 'tested pair' if untested else 'pair')} {w.be(found)} flagged"
    named = [
        f"{w.pair(row.item_1, row.item_2)} ({'excess ' * (not k)}{n.bounded(row.excess)})"
        for k, row in enumerate(records(table.head(min(found, _MOST_NAMED))))
    ]
    which = "" if not found else ": " if found == len(named) else ", led by "
    return w.finding(
        r.on(scale, f"{lead}{which}{w.some(named)}."),
        judgement.meaning(verdict) if found else judgement.unflagged(r, scale, ("dependence",), []),
        w.only(
            not found and verdict.word == rules.INCONCLUSIVE,
            "This is weak evidence of independence, since chance alone can move a typical pair’s Q3 by "
            f"{n.bounded(judgement.half_width(table))}.",
        ),
        w.only(
            skipped, f"Too few people have residuals on both items to test {w.count(skipped, 'other pair')}."
        ),
    )


def _table(r: Results, shown: pd.DataFrame, flagged: int) -> Table:
    rows = []
    for row in records(shown):
        digits = n.apart(row.observed, [row.limit_upper], n.bounded) if row.flag else 2
        rows.append(
            [
                *(row.scale, f"{row.item_1}–{row.item_2}", f"{row.n:,}", n.bounded(row.observed, digits)),
                *(n.bounded(row.expected), n.bounded(row.excess), n.bounded(row.limit_upper, digits)),
                n.p_value(row.p_adj, row.flag),
            ]
        )
    listed = int(shown["flag"].sum())
    note = w.say(
        w.only(
            listed < flagged,
            f"These are {listed} of the {flagged:,} flags; the exported tables hold them all.",
        ),
        md(
            "*n* = people with residuals on both items; Excess = Q3 less Expected, before rounding. The "
            "limit "
            r"and {} are family-wise over the scale’s pairs. \* Flagged: Q3 is above the limit.",
            w.P_ADJ,
        ),
    )
    header: list[Text] = ["Pair", md("*n*"), "Q3", "Expected", "Excess", "Limit", w.P_ADJ]
    title = "Pairs of items with the strongest residual dependence"
    return Table("q3", title, *r.by_scale(header, rows, "lrrrrrr"), note, supplement=not flagged)


def _heat_map(r: Results, tables: dict[str, pd.DataFrame], flagged: int) -> Figure:
    strongest = pd.concat([own.head(_MOST_MAPPED**2) for own in tables.values()]).sort_values(
        "p_adj", kind="stable"
    )
    everything = pd.DataFrame({"item": list(r.names.values())})
    items = r.foremost(everything, _MOST_MAPPED, strongest[["item_1", "item_2"]].to_numpy().ravel())
    table = r("q3")[
        lambda q3: (
            q3["scale"].isin(tables) & q3["item_1"].isin(items["item"]) & q3["item_2"].isin(items["item"])
        )
    ]
    return Figure(
        "q3",
        "Q3 in excess of its expectation",
        r.drawing(
            "q3_heatmap", table, list(items["item"]), wording=None if r.several or r.long else r.wording
        ),
        "A heat map with one cell per pair of items shows the excess residual correlation.",
        w.say(
            "Red cells correlate more than expected, and blue cells less. A dot marks a flagged pair.",
            w.only(
                len(items) > 20, "Items are in their original order; labels that would touch are left out."
            ),
            r.left_out(items, everything),
        ),
        supplement=r.items > 40 or r.several or not flagged,
    )


def _blocks(r: Results) -> list[Block]:
    readings: list[Block] = [_reading(r, scale) for scale in r.scales]
    tables = {scale: table for scale in r.scales if len(table := _pairs(r, scale))}
    if not tables:
        return readings
    flagged = sum(int(own["flag"].sum()) for own in tables.values())
    room = _MOST_ROWS if flagged <= _MOST_ROWS else _MOST_ROWS // len(tables)
    shown = pd.concat([own.head(min(own["flag"].sum() or _FEWEST_ROWS, room)) for own in tables.values()])
    # Only a high Q3 is flagged, so the bar starts at the expectation.
    drawn = shown.assign(lower=shown["expected"], upper=shown["limit_upper"])
    largest = Figure(
        "q3_pairs",
        "The largest excesses of Q3 against their limits under the model",
        r.drawing("pair_intervals", drawn, xlabel="Q3", limits="Up to the family-wise limit"),
        "For the pairs with the largest excess, Q3 is marked against the range that the model allows.",
        "A pair is flagged when its Q3 lies beyond the bar.",
        spare=True,
    )
    guide = w.paragraph(
        md(
            "Two items are locally dependent when their residuals correlate (Q3) more than the model "
            "expects, which tends to inflate reliability ({}).",
            w.pointers(w.table("q3"), w.figure("q3"), w.figure("q3_pairs")),
        )
    )
    return [guide, *readings, _table(r, shown, flagged), _heat_map(r, tables, flagged), largest]


def _sections(r: Results) -> list[Section]:
    parts = [Section("pairs", "Pairs of items", _blocks(r)), dimensionality.section(r)]
    return [Section("local_dependence", "Local dependence", parts)]


CHECK = Check(
    "local independence",
    _verdict,
    lambda r: md("Dependence was checked by the residual correlation Q3 [@yen1984; @christensen2017]."),
    sections=_sections,
)
