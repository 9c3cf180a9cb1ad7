"""The Item fit section."""

from typing import Any

import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.responses.phrases import agree, counted, listed
from raschreport.sections import advice, flags
from raschreport.sections import wording as w
from raschreport.sections.results import MARKED_INFIT, SLIGHT_INFIT, Results, span

_MOST_ROWS = 15
_MARKS = "Bars hold the central 95% of replicated values, with a stroke at the expectation."
_FLAGGED = md("Diamonds are flagged ({} < .05), and dots are not.", w.P_ADJ)
INTERVAL_NOTE = w.say(_MARKS, _FLAGGED)


def checked(r: Results, scale: str) -> bool:
    return bool(r("infit", scale)["p_adj"].notna().any())


def _blind_spot(r: Results, scale: str) -> float:
    """The typical distance from an item's expected infit to the edge of its replicated interval."""
    table = r("infit", scale)
    return round(float((table["upper"] - table["lower"]).median() / 2), 2)


def verdict(r: Results) -> w.Verdict:
    if not checked(r, "pcm"):
        return w.Verdict("Item fit", "Not tested", "There are too few items or people.")
    found = flags.misfitting(r, "pcm")
    if found.empty:
        weak = _blind_spot(r, "pcm") >= MARKED_INFIT
        evidence = "No item is flagged" + (", but the check has little power here." if weak else ".")
        return w.Verdict("Item fit", "Uncertain" if weak else "Met", evidence)
    kinds = [(kind, found.loc[found["kind"] == kind, "item"]) for kind in ("underfit", "overfit")]
    evidence = " ".join(f"{w.capital(kind)}: {listed(items, 3)}." for kind, items in kinds if len(items))
    slight = (found["size"] < SLIGHT_INFIT).all()
    return w.Verdict("Item fit", "Slight misfit" if slight else "Not met", evidence)


def _with_evidence(row: Any) -> str:
    gamma = f"γ {w.bounded(row.gamma_observed)} against {w.bounded(row.gamma_expected)}"
    return f"{row.item} ({f'infit {w.number(row.observed)}' if row.flag else gamma})"


def _sizes(found: pd.DataFrame) -> str | None:
    by_infit = found[found["flag"]]
    marked, slight = (
        by_infit.query("size >= @MARKED_INFIT")["item"],
        by_infit.query("size < @SLIGHT_INFIT")["item"],
    )
    parts = [f"marked for {listed(marked, 4)}"] if len(marked) else []
    parts += [f"detectable but slight for {listed(slight, 4)}"] if len(slight) else []
    return f"The departure in infit is {', and '.join(parts)}." if parts else None


def _reading(r: Results, scale: str) -> w.Finding:
    if not checked(r, scale):
        return w.finding(f"{r.on(scale)}, there are too few items or people to test item fit.")
    table, found = flags.item_fit(r, scale), flags.misfitting(r, scale)
    sentences: list[Text | None] = []
    if found.empty:
        sentences.append(f"{r.on(scale)}, no item is flagged.")
    else:
        sentences.append(
            f"{r.on(scale)}, {len(found)} of {len(table)} items {agree(len(found), 'is', 'are')} flagged."
        )
    for kind in ("underfit", "overfit"):
        if len(own := found[found["kind"] == kind]):
            sentences.append(f"There is {kind} in {w.some(map(_with_evidence, own.itertuples()), 5)}.")
    sentences.append(_sizes(found))
    if (blind := _blind_spot(r, scale)) >= SLIGHT_INFIT + 0.05 and found.empty:
        sentences.append(
            f"This is weak evidence of fit, since a typical item's infit varies by ±{w.number(blind)} by chance alone."
        )
    uncertain = table.query("kind == '' and size >= @MARKED_INFIT")
    if len(uncertain):
        cases = w.some((f"{row.item} ({w.number(row.observed)})" for row in uncertain.itertuples()), 3)
        sentences.append(f"Infit is far from its expectation, but too uncertain to flag, in {cases}.")
    return w.finding(*sentences)


def _rows(table: pd.DataFrame) -> list[list[Text]]:
    return [
        [
            *(
                row.scale,
                row.item,
                f"{row.n:,}",
                w.number(row.observed),
                w.starred(w.p_value(row.p_adj), row.flag),
            ),
            *(w.number(row.outfit), w.bounded(row.gamma_observed), w.bounded(row.gamma_expected)),
            w.starred(w.p_value(row.gamma_p_adj), row.gamma_flag),
        ]
        for row in table.itertuples()
    ]


def _tables(r: Results) -> list[Table]:
    gamma = md(r"$\gamma$")
    header = ["Item", md("*n*"), "Infit", w.P_ADJ, "Outfit", gamma, md(r"Expected $\gamma$"), w.P_ADJ]
    note = md(
        "*n* = people with a residual on the item. Infit and outfit are mean squares, near 1 if the item fits. "
        "{} = association of the item with the rest score. Each {} tests the statistic to its left, adjusted over "
        r"the scale's items. \* Flagged.",
        *(gamma, w.P_ADJ),
    )
    everything = pd.concat([flags.item_fit(r, scale) for scale in r.scales]).sort_index()
    full = Table(
        "item_fit", "Item fit", *r.by_scale(header, _rows(everything), "lrrrrrrr"), note, len(everything) > 36
    )
    worst = pd.concat([flags.misfitting(r, scale).head(_MOST_ROWS // len(r.scales)) for scale in r.scales])
    if not full.supplement or worst.empty:
        return [full]
    title = "Flagged items whose infit departs most from its expectation"
    return [full, Table("worst_items", title, *r.by_scale(header, _rows(worst), "lrrrrrrr"), note)]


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
        note=f"People are in {counted(table['bin'].max(), 'bin')} by their WLE, with ties kept together and extreme "
        "totals left out. The line is the mean score (from 0) expected given their totals, and the band holds 95% "
        "of replicates. Points are observed means; diamonds lie outside the band.",
        supplement=r.long or scale != "pcm",
    )


def section(r: Results) -> Section:
    tables = _tables(r)
    figures = [
        Figure(
            key,
            f"{name} against its replicated distribution",
            r.drawing("fit_intervals", r(key).rename(columns={"item": "label"}), xlabel=label),
            f"For each item, the observed {label.lower()} is marked against the interval of replicated values.",
            INTERVAL_NOTE,
            supplement=r.items > (40 if key == "infit" else 15),
        )
        for key, name, label in [
            ("infit", "Infit", "Infit"),
            ("restscore", "Item–restscore association", "Item–restscore γ"),
        ]
    ]
    curves = [own for scale in r.scales if (own := _curves(r, scale))]
    guide = w.paragraph(
        md(
            "An item *underfits* when its responses follow the trait less closely than the model expects (high infit, "
            r"low $\gamma$), and *overfits* when they follow it more closely. {} gives both statistics{}, and {} and "
            "{} set them against their replicates.",
            w.table("item_fit"),
            md(" ({} has the largest departures)", w.table("worst_items")) if len(tables) > 1 else "",
            *(w.figure("infit"), w.figure("restscore")),
        ),
        md(
            "The characteristic curves show where on the trait any misfit lies ({}).",
            w.series([span(own) for own in curves]),
        )
        if curves
        else None,
    )
    blocks: list[Block] = [guide, *(_reading(r, scale) for scale in r.scales)]
    if step := advice.drop_item(r):
        blocks.append(w.finding(step.sentence))
    return Section(
        "item_fit", "Item fit", [*blocks, *tables, *figures, *(page for own in curves for page in own)]
    )
