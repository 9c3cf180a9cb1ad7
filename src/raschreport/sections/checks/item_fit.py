"""Item fit: does each item follow the trait as closely as the model expects?"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.checks import judgement
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Check

_MOST_ROWS, _MOST_WORST, _FEW_PEOPLE = 24, 12, 30
_CAUSES = ("miskeyed", "discrimination")
_LIMITS = "Family-wise 95% limits"


def statistics(r: Results, scale: str) -> pd.DataFrame:
    """Infit's columns beside item-restscore's (prefixed `gamma_`), worst first, with `kind` where flagged."""
    return r.once(_statistics, scale)


def _statistics(r: Results, scale: str) -> pd.DataFrame:
    gamma = r("restscore", scale).drop(columns=["scale", "item"]).add_prefix("gamma_")
    table = r("infit", scale).join(gamma)
    under = np.where(table["flag"], table["excess"] > 0, table["gamma_excess"] < 0)
    slopes = r("slopes", scale).set_index("item")["estimate"]
    return table.assign(
        tested=table["p_adj"].notna() | table["gamma_p_adj"].notna(),
        kind=np.where(table["flag"] | table["gamma_flag"], np.where(under, "underfit", "overfit"), ""),
        departure=table["excess"].abs().round(2),
        slope=table["item"].map(slopes).astype(float),
    ).sort_values("departure", ascending=False, kind="stable")


def _tested(r: Results, scale: str) -> pd.DataFrame:
    return statistics(r, scale)[lambda table: table["tested"]]


def _expected_of_sums(r: Results, table: pd.DataFrame) -> pd.Series:
    """A sum holds what its parts share beyond the trait, which shows as underfit."""
    return table["item"].isin(r.summed) & (table["kind"] == "underfit")


def _verdict(r: Results, scale: str) -> rules.Verdict:
    table = _tested(r, scale)
    if table.empty:
        return judgement.shortage(r, scale)
    found = table[table["kind"] != ""]
    sums = _expected_of_sums(r, found)
    # Infit averages about 1, so a sum's underfit pushes the other items into overfit.
    real = found[~sums & ((found["kind"] == "underfit") | (not sums.any()))]
    verdict = judgement.judge(
        r,
        scale,
        _CAUSES,
        flagged=judgement.tally(len(found), len(table), "item"),
        marked=bool((real["departure"] >= rules.MARKED).any()),
        clean=f"{w.out_of(0, len(table), 'item')} flagged",
        weak=judgement.half_width(table) >= rules.WEAK,
    )
    excused = sums.any() and real.empty and verdict.word == rules.MINOR
    return replace(verdict, word=rules.OF_SUMS) if excused else verdict


def _against_limits(row: Any, prefix: str, style: Callable[[float, int], str]) -> list[str]:
    """A statistic as it was tested, its limits and its p-value."""
    value, lower, upper, p, flag = (
        getattr(row, prefix + name) for name in ("adjusted", "limit_lower", "limit_upper", "p_adj", "flag")
    )
    if np.isnan(p):
        return [n.NOT_AVAILABLE] * 3
    if prefix:  # γ lies between -1 and 1, wherever its normal limits reach
        lower, upper = max(lower, min(-1, value)), min(upper, max(1, value))
    digits = n.apart(value, (lower, upper), style) if flag else 2
    return [style(value, digits), n.interval(lower, upper, lambda x: style(x, digits)), n.p_value(p, flag)]


def _with_evidence(row: Any) -> str:
    infit, gamma = _against_limits(row, "", n.number)[0], _against_limits(row, "gamma_", n.bounded)[0]
    evidence = f"infit {infit}" if row.flag else f"γ {gamma} against {n.bounded(row.gamma_expected)}"
    return f"{w.item(row.item)} ({evidence}{f', from only {w.people(row.n)}' * (row.n < _FEW_PEOPLE)})"


def _reading(r: Results, scale: str) -> Paragraph:
    table = _tested(r, scale)
    if table.empty:
        return w.paragraph(judgement.untested(r, scale, "item fit"))
    found, verdict = table[table["kind"] != ""], _verdict(r, scale)
    kinds = [
        f"{w.some(map(_with_evidence, rows), 3)} {kind}{'s' * (len(rows) == 1)}"
        for kind in ("underfit", "overfit")
        if (rows := records(found[found["kind"] == kind]))
    ]
    sums = list(found.loc[_expected_of_sums(r, found), "item"])
    tested = set(table["item"])
    skipped = [item for item in r("infit", scale)["item"] if item not in tested]
    share = w.out_of(len(found), len(table), "tested item" if skipped else "item")
    return w.finding(
        r.on(scale, f"{share} {w.be(len(found))} flagged{': ' * bool(kinds)}{w.clauses(kinds)}."),
        w.only(
            sums,
            f"Underfit is expected of a summed item ({w.items(sums, 3)}), which holds what its parts share "
            "beyond the trait, and it makes the others seem to overfit.",
        ),
        judgement.meaning(verdict) if kinds else None,
        judgement.unflagged(r, scale, _CAUSES, found["item"]),
        w.only(
            not kinds and verdict.word == rules.INCONCLUSIVE,
            "This is weak evidence of fit, since chance alone can move a typical item’s infit by "
            f"{n.number(judgement.half_width(table))}.",
        ),
        w.only(skipped, f"Too few people are informative to test {w.items(skipped, 3, 'or')}."),
    )


def _as_tested(r: Results) -> str:
    return "Infit and γ are" if r.settings.residuals == "conditional" else "The value of γ is"


def _table(r: Results, key: str, title: str, table: pd.DataFrame, more: str | None) -> Table:
    rows = [
        [
            *(row.scale, row.item),
            *_against_limits(row, "", n.number),
            *_against_limits(row, "gamma_", n.bounded),
            n.number(row.slope),
        ]
        for row in records(table)
    ]
    header: list[Text] = ["Item", "Infit", "Limits", w.P_ADJ, "γ", "Limits", w.P_ADJ, "Slope"]
    note = w.say(
        md(
            "γ = association of the item with the sum of the others. {} adjusted for the item’s category "
            "counts, as tested. Limits and {} are family-wise over the scale’s items. Slope = discrimination "
            r"if it is set free, with a geometric mean of 1. \* Flagged: outside the limits.",
            _as_tested(r),
            w.P_ADJ,
        ),
        more,
    )
    return Table(key, title, *r.by_scale(header, rows, "lrrrrrrr"), note, len(rows) > _MOST_ROWS)


def _full(r: Results, key: str, title: str) -> Table:
    table = pd.concat([statistics(r, scale) for scale in r.scales]).sort_index()
    shown = r.foremost(table)
    return _table(r, key, title, shown, r.left_out(shown, table))


def _tables(r: Results) -> list[Table]:
    full = _full(r, "item_fit", "Item fit")
    flagged = [statistics(r, scale)[lambda table: table["kind"] != ""] for scale in r.scales]
    worst, count = (
        pd.concat([own.head(_MOST_WORST // len(flagged)) for own in flagged]),
        sum(map(len, flagged)),
    )
    if worst.empty:
        return [full, _unadjusted(r)]
    more = f"These are {len(worst)} of the {count:,} flags." if len(worst) < count else None
    title = "Flagged items with the largest departures in infit"
    short = replace(_table(r, "worst_items", title, worst, more), spare=not full.supplement)
    return [short, full, _unadjusted(r)]


def _unadjusted(r: Results) -> Table:
    table = pd.concat([statistics(r, scale) for scale in r.scales]).sort_index()
    shown, slopes = r.foremost(table), {(row.scale, row.item): row for row in r.rows("slopes")}
    rows = [
        [
            *(row.scale, row.item, f"{row.n:,}", n.number(row.observed), n.number(row.outfit)),
            *(n.bounded(row.gamma_observed), n.bounded(row.gamma_expected)),
            n.estimate(slopes[row.scale, row.item]) if (row.scale, row.item) in slopes else n.NOT_AVAILABLE,
        ]
        for row in records(shown)
    ]
    header: list[Text] = ["Item", md("*n*"), "Infit", "Outfit", "γ", "Expected γ", "Slope"]
    note = w.say(
        md(
            "*n* = people with a residual on the item. Infit and outfit are mean squares; γ = association of "
            "the item with the sum of the others. Slopes have 95% intervals."
        ),
        r.left_out(shown, table),
    )
    title = "Item statistics before adjustment"
    return Table("item_statistics", title, *r.by_scale(header, rows, "lrrrrrr"), note, supplement=True)


def _figure(r: Results, key: str, name: str, **place: bool) -> list[Figure]:
    table = r.own(key).dropna(subset="p_adj")
    if table.empty:
        return []
    shown = r.foremost(table)
    drawn = shown.assign(
        label=shown["item"],
        observed=shown["adjusted"],
        lower=shown["limit_lower"],
        upper=shown["limit_upper"],
    )
    figure = Figure(
        key,
        f"{name} against its limits under the model",
        r.drawing("fit_intervals", drawn, xlabel=name, wording=r.wording, limits=_LIMITS),
        f"For each item, the {name.lower()} is marked against the range that the model allows.",
        w.say(
            "Values are as tested, and an item is flagged when its value lies outside the bar. If the model "
            "holds, all of a scale’s items lie within their bars in 95% of data sets.",
            r.left_out(shown, table),
        ),
        **place,
    )
    return [figure]


def _curves(r: Results, scale: str) -> list[Figure]:
    table = r("characteristic_curves", scale)
    if table.empty or _tested(r, scale).empty:
        return []
    return r.panels(
        f"{scale}_characteristic_curves",
        "characteristic_curves",
        table,
        f"Item characteristic curves{r.of(scale)}",
        alt="One panel per item shows observed and expected mean scores along the trait.",
        note=f"The informative people are in {w.count(table['bin'].max(), 'bin')} by their WLE. "
        "The line is the "
        "mean score (counted from 0) expected given their totals, and the band holds 95% of replicates, bin "
        "by bin. Points are observed means; diamonds lie outside the band.",
        supplement=r.long or r.several or r.crowded,
        spare=False,
    )


def of_other_model(r: Results) -> list[Block]:
    """The table and curves of a model that served only for comparison."""
    if all(_tested(r, scale).empty for scale in r.scales):
        return []
    table = _full(r, f"{r.family.name}_item_fit", f"Item fit under the {r.model()}")
    return [replace(table, spare=r.long), *(page for scale in r.scales for page in _curves(r, scale))]


def _sections(r: Results) -> list[Section]:
    readings = [_reading(r, scale) for scale in r.scales]
    if all(_tested(r, scale).empty for scale in r.scales):
        return [Section("item_fit", "Item fit", readings)]
    tables, curves = _tables(r), [own for scale in r.scales if (own := _curves(r, scale))]
    figures = [
        *_figure(r, "infit", "Infit", supplement=r.items > 40 or r.crowded),
        *_figure(r, "restscore", "Item–restscore γ", spare=True),
    ]
    guide = w.paragraph(
        md(
            "An item *underfits* when its responses follow the trait less closely than the model expects, "
            "with a high infit or a low γ, and *overfits* when they follow it more closely ({}).",
            w.pointers(*(w.table(own.key) for own in tables), *(w.figure(own.key) for own in figures)),
        ),
        w.only(
            curves,
            md(
                "Misfit was also traced along the trait, by characteristic curves ({}).",
                w.pointers(*(w.figure(own[0].key) for own in curves)),
            ),
        ),
    )
    pages = [page for own in curves for page in own]
    return [Section("item_fit", "Item fit", [guide, *readings, *tables, *figures, *pages])]


def _method(r: Results) -> Text:
    return md(
        "Item fit was checked by infit and by the item–restscore association γ [@kreiner2011]. {} adjusted "
        "by regression for the item’s category counts, to which its thresholds were fitted. Slopes come "
        "from the generalised partial credit model [@muraki1992].",
        _as_tested(r).replace("are", "were").replace("γ is", "γ was"),
    )


CHECK = Check("item fit", _verdict, _method, sections=_sections)
