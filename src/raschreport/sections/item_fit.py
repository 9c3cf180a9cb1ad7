"""The Item fit section."""

from typing import Any

import pandas as pd

from raschreport.document.blocks import Figure, Paragraph, Section, Table, Text, md
from raschreport.sections import flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

_MOST_ROWS, _MOST_WORST = 36, 15
_FEW_PEOPLE = 30
INTERVAL_NOTE = md(
    "Bars hold the central 95% of replicated values, with a stroke at the expectation. Diamonds are flagged "
    "({} < .05), and dots are not.",
    w.P_ADJ,
)


def _tested(r: Results, scale: str) -> pd.DataFrame:
    table = flags.item_fit(r, scale)
    return table[table["tested"]]


def verdict(r: Results, scale: str) -> rules.Verdict:
    table, found = _tested(r, scale), flags.misfitting(r, scale)
    if table.empty:
        return rules.Verdict(rules.NOT_TESTED, flags.shortage(r, scale))
    slight = bool((found[["departure", "gamma_departure"]].max(axis=1) < rules.SLIGHT).all())
    word = rules.judge(len(found), slight, flags.half_width(table) >= rules.WEAK)
    return rules.Verdict(word, rules.tally(len(found), len(table), "item"))


def _with_evidence(row: Any) -> str:
    gamma = f"γ {n.bounded(row.gamma_observed)} against {n.bounded(row.gamma_expected)}"
    few = f", from only {w.people(row.n)}" * (row.n < _FEW_PEOPLE)
    return f"{w.item(row.item)} ({f'infit {n.number(row.observed)}' if row.flag else gamma}{few})"


def _kinds(found: pd.DataFrame) -> str:
    kinds = {kind: records(found[found["kind"] == kind]) for kind in ("underfit", "overfit")}
    return w.clauses(
        [
            f"{w.some(map(_with_evidence, rows), 4)} {kind}{'s' * (len(rows) == 1)}"
            for kind, rows in kinds.items()
            if rows
        ]
    )


def _sizes(found: pd.DataFrame) -> Text | None:
    by_infit = found[found["flag"]]
    sizes = {
        "marked": by_infit["departure"] >= rules.MARKED,
        "detectable but slight": by_infit["departure"] < rules.SLIGHT,
    }
    parts = [
        size + f" for {w.items(by_infit.loc[here, 'item'], 4)}" * bool(here.sum() < len(found))
        for size, here in sizes.items()
        if here.any()
    ]
    return w.only(parts, f"The departure in infit is {w.clauses(parts)}.")


def _reading(r: Results, scale: str) -> Paragraph:
    table, found = _tested(r, scale), flags.misfitting(r, scale)
    if table.empty:
        return w.paragraph(flags.untested(r, scale, "item fit"))
    weak = verdict(r, scale).word == rules.UNCERTAIN
    far = records(table[(table["kind"] == "") & (table["departure"] >= rules.MARKED)])
    skipped = [item for item in r("infit", scale)["item"] if item not in set(table["item"])]
    noun = "tested item" if skipped else "item"
    return w.finding(
        f"{r.on(scale)}, {w.out_of(len(found), len(table), noun)} {w.be(len(found))} flagged"
        + (f": {_kinds(found)}." if len(found) else "."),
        _sizes(found),
        w.only(
            weak,
            "This is weak evidence of fit, since chance alone can move a typical item’s infit by "
            f"{n.number(flags.half_width(table))}.",
        ),
        w.only(
            far,
            "Infit is far from its expectation, but too uncertain to flag, for "
            f"{w.some((f'{w.item(row.item)} ({n.number(row.observed)})' for row in far), 3)}.",
        ),
        w.only(skipped, f"Too few people are informative to test {w.items(skipped, 3, 'or')}."),
    )


def _table(r: Results, key: str, title: str, table: pd.DataFrame) -> Table:
    rows = [
        [
            *(row.scale, row.item, f"{row.n:,}"),
            *(n.number(row.observed), n.p_value(row.p_adj, row.flag), n.number(row.outfit)),
            *(n.bounded(row.gamma_observed), n.bounded(row.gamma_expected)),
            n.p_value(row.gamma_p_adj, row.gamma_flag),
        ]
        for row in records(table)
    ]
    header: list[Text] = ["Item", md("*n*"), "Infit", w.P_ADJ, "Outfit", "γ", "Expected γ", w.P_ADJ]
    note = md(
        "*n* = people with a residual on the item. Infit and outfit are mean squares, near 1 if the item "
        "fits; γ = association of the item with the sum of the other items. Each {} tests infit or γ, and is "
        r"adjusted over the scale’s items. \* Flagged.",
        w.P_ADJ,
    )
    return Table(key, title, *r.by_scale(header, rows, "lrrrrrrr"), note, len(rows) > _MOST_ROWS)


def _tables(r: Results, scales: list[str]) -> list[Table]:
    full = _table(r, "item_fit", "Item fit", pd.concat([flags.item_fit(r, s) for s in scales]).sort_index())
    worst = pd.concat([flags.misfitting(r, scale).head(_MOST_WORST // len(scales)) for scale in scales])
    if not full.supplement or worst.empty:
        return [full]
    return [full, _table(r, "worst_items", "Flagged items with the largest departures in infit", worst)]


def _intervals(r: Results, key: str, name: str, scales: list[str], most: int) -> Figure:
    table = r(key)[r(key)["scale"].isin(scales)].rename(columns={"item": "label"})
    return Figure(
        key,
        f"{name} against its replicated distribution",
        r.drawing("fit_intervals", table, xlabel=name),
        f"For each item, the observed {name.lower()} is marked against the interval of replicated values.",
        INTERVAL_NOTE,
        supplement=r.items > most,
    )


def _curves(r: Results, scale: str) -> list[Figure]:
    table = r("characteristic_curves", scale)
    if table.empty:
        return []
    return r.panels(
        f"{scale}_characteristic_curves",
        "characteristic_curves",
        table,
        f"Item characteristic curves{r.of(scale)}",
        alt="One panel per item shows observed and expected mean scores along the trait.",
        note=f"The informative people are in {w.count(table['bin'].max(), 'bin')} by their WLE, with ties "
        "kept together. The line is the mean score (counted from 0) expected given their totals, and the "
        "band holds 95% of replicates. Points are observed means; diamonds lie outside the band.",
        supplement=r.long or scale != "pcm",
    )


def section(r: Results) -> Section:
    scales = [scale for scale in r.scales if len(_tested(r, scale))]
    if not scales:
        return Section("item_fit", "Item fit", [w.paragraph(flags.nowhere_tested(r, "item fit"))])
    tables = _tables(r, scales)
    curves = {scale: own for scale in scales if (own := _curves(r, scale))}
    figures = [
        _intervals(r, "infit", "Infit", scales, 40),
        _intervals(r, "restscore", "Item–restscore γ", scales, 15),
        *(page for own in curves.values() for page in own),
    ]
    guide = w.paragraph(
        md(
            "An item *underfits* when its responses follow the trait less closely than the model expects "
            "(high infit, low γ), and *overfits* when they follow it more closely. {} gives both "
            "statistics{}. They are drawn against their replicates in {} (infit) and {} (γ).",
            w.table("item_fit"),
            md(", and {} picks out flagged items", w.table("worst_items")) if len(tables) > 1 else "",
            w.figure("infit"),
            w.figure("restscore"),
        ),
        md(
            "Characteristic curves show where on the trait any misfit lies ({}).",
            r.each({scale: w.span(own) for scale, own in curves.items()}),
        )
        if curves
        else None,
    )
    return Section("item_fit", "Item fit", [guide, *(_reading(r, s) for s in r.scales), *tables, *figures])
