"""One scale's thresholds, category order and targeting, for the sections on both models."""

import numpy as np
import pandas as pd

from raschreport.document.blocks import Block, Figure, Table, Text, md
from raschreport.responses.phrases import agree, counted, listed
from raschreport.sections import wording as w
from raschreport.sections.results import LIKELY, OFF_TARGET, Results, span
from raschreport.statistics.summaries import weighted_moments

_ORIGIN = "Logits from the mean threshold; higher is harder to endorse."


def disordered(r: Results, scale: str) -> list[str]:
    order = r("category_order", scale)
    return list(order.loc[order["prob_disordered"] >= LIKELY, "item"])


def weak_category(r: Results, scale: str) -> tuple[int, pd.DataFrame] | None:
    """The code that is never the most likely in the most items, and those items' rows."""
    hidden = r("categories", scale).query("start.isna()")
    if hidden.empty:
        return None
    code = hidden.groupby("code")["prob_never"].sum().idxmax()
    return int(code), hidden[hidden["code"] == code]


def category_name(r: Results, code: int, items: pd.Series) -> str:
    responses = r("responses")
    labels = set(responses.loc[responses["item"].isin(items) & (responses["code"] == code), "label"])
    return f"category {w.whole(code)}" + (f" (“{labels.pop()}”)" if len(labels) == 1 and all(labels) else "")


def verdicts(r: Results) -> list[w.Verdict]:
    mean = r.row("population", "pcm", parameter="mean")
    side = "below" if mean.estimate < 0 else "above"
    evidence = f"The mean person is {w.number(abs(mean.estimate))} logits {side} the mean threshold."
    targeting = w.Verdict("Targeting", "Off target" if _off_target(mean.estimate) else "Adequate", evidence)
    if r.binary:
        return [targeting]
    items, weak = disordered(r, "pcm"), weak_category(r, "pcm")
    sentences = [f"Disordered in {listed(items, 3)}."] if items else []
    if weak:
        sentences.append(
            f"Category {w.whole(weak[0])} is never the most likely in {counted(len(weak[1]), 'item')}."
        )
    verdict = "Not met" if items else "Uncertain" if weak else "Met"
    evidence = " ".join(sentences) or "The estimated thresholds of every item are in order."
    return [w.Verdict("Ordered categories", verdict, evidence), targeting]


def _off_target(mean: float) -> bool:
    return round(abs(mean), 2) > OFF_TARGET


def _order(r: Results, scale: str) -> list[Text | None]:
    items, weak = disordered(r, scale), weak_category(r, scale)
    order = r("category_order", scale).query("thresholds > 1")
    sentences: list[Text | None] = []
    if items:
        sentences.append(
            f"Thresholds are disordered in {len(items)} of {counted(len(order), 'item')} ({listed(items)})."
        )
    if not weak:
        worst = order.loc[order["prob_disordered"].idxmax()]
        return [
            *sentences,
            "The estimated thresholds of every item are in order, so each category is the most likely somewhere "
            "on the scale.",
            w.only(
                worst.prob_disordered > 1 - LIKELY,
                f"The order is least certain for {worst['item']}, where the probability of disorder is "
                f"{w.probability(worst.prob_disordered)}.",
            ),
        ]
    code, rows = weak
    others = sorted(set(r("categories", scale).query("start.isna()")["code"]) - {code})
    low, high = (w.probability(value) for value in (rows["prob_never"].min(), rows["prob_never"].max()))
    where = listed(rows["item"]) if len(rows) <= 3 else f"{len(rows)} of {len(order)} items"
    return [
        *sentences,
        w.only(not items, "No item's thresholds are clearly disordered."),
        f"The weakest middle category is {category_name(r, code, rows['item'])}: at the estimated thresholds it is "
        f"never the most likely response to {where} (probability {low if low == high else f'{low} to {high}'}).",
        w.only(
            others,
            f"The same holds for {agree(len(others), 'category', 'categories')} {listed(map(w.whole, others))} in "
            "at least one item.",
        ),
        "Such a category is chosen too seldom to mark its own stretch of the trait, which is not in itself misfit.",
    ]


def _unused(r: Results, scale: str) -> Text | None:
    unused = r("categories", scale).query("n == 0")
    cases = w.some(f"category {w.whole(row.code)} of {row.item}" for row in unused.itertuples())
    return w.only(
        len(unused),
        f"Nobody chose {cases}, so the thresholds on either side are not separately estimable and were left out "
        "of the origin.",
    )


def _targeting(r: Results, scale: str) -> list[Text | None]:
    mean, sd = (r.row("population", scale, parameter=name) for name in ("mean", "sd"))
    locations = r("item_locations", scale).sort_values("estimate")
    easiest, hardest = locations.iloc[0], locations.iloc[-1]
    if not _off_target(mean.estimate):
        reading = (
            f"The mean lies within {OFF_TARGET:g} logit of the mean threshold, so the items suit this sample."
        )
    else:
        hard, end = ("hard", "upper") if mean.estimate < 0 else ("easy", "lower")
        reading = (
            f"The items are therefore {hard} to endorse for this sample, and are aimed at its {end} end."
        )
    return [
        f"Item locations run from {w.number(easiest.estimate)} ({easiest['item']}) to "
        f"{w.number(hardest.estimate)} ({hardest['item']}).",
        f"The population has a mean of {w.estimate(mean)} and a standard deviation of {w.estimate(sd)}.",
        reading,
    ]


def _threshold_table(r: Results, scale: str) -> Table:
    thresholds = r("thresholds", scale)
    steps = sorted(set(thresholds["code_above"])) if (thresholds["threshold"] > 1).any() else []
    cells = {
        (row.item, row.code_above): f"{w.number(row.estimate)} ({w.number(row.sd)})"
        if row.estimable
        else "n.e."
        for row in thresholds.itertuples()
    }
    rows = []
    for item, order in zip(
        r("item_locations", scale).itertuples(), r("category_order", scale).itertuples(), strict=True
    ):
        row = [item.item, f"{item.n:,}", w.estimate(item)]
        row += [cells.get((item.item, step), w.NOT_AVAILABLE) for step in steps]
        disorder = w.probability(order.prob_disordered) if order.thresholds > 1 else w.NOT_AVAILABLE
        rows.append([*row, disorder if steps else w.number(item.sd)])
    header = ["Item", md("*n*"), "Location", *(f"{w.whole(step - 1)} | {w.whole(step)}" for step in steps)]
    note = w.say(
        _ORIGIN,
        md("*n* = responses on this scale."),
        md(
            "Location = mean of the item's thresholds, with its 95% interval. Thresholds are headed by the codes "
            "that they separate, with posterior *SD*s in parentheses. Disorder = probability that any two adjacent "
            "thresholds are reversed."
        )
        if steps
        else md(
            "Location = the item's threshold, with its 95% interval; *SD* = its posterior standard deviation."
        ),
        w.only(steps and not thresholds["estimable"].all(), "n.e. = not separately estimable."),
    )
    title = f"Item {'thresholds' if steps else 'locations'}{r.of(scale)}"
    header.append("Disorder" if steps else md("*SD*"))
    return Table(f"{scale}_thresholds", title, header, rows, "l" + "r" * (len(header) - 1), note, r.long)


def _targeting_figure(r: Results, scale: str) -> Figure:
    scores = r.analysis.scores[scale]
    shown = scores.mask.any(axis=1)
    location, count = r.analysis.located[f"{scale}_eap"].to_numpy()[shown], scores.count[shown]
    mean, sd = weighted_moments(location, count)
    rounded, which = np.unique(location.round(3), return_inverse=True)
    persons = pd.DataFrame({"location": rounded, "n": np.bincount(which, count)})
    thresholds, categories = r("thresholds", scale), r("categories", scale)
    names = {0: "Absent", 1: "Present"} if scale == "presence" else None
    who = " with a response above the lowest category" if scale == "severity" else ""
    return Figure(
        f"{scale}_targeting",
        f"Targeting{r.of(scale)}",
        r.drawing("targeting", persons, thresholds, categories, mean=mean, sd=sd, names=names),
        "Histograms of person locations and of thresholds above each item's category bands, on one logit axis.",
        w.say(
            md(
                "Top: EAP locations of the {}{}, with their mean (dashed) ± 1 *SD* (shaded). Middle: thresholds. "
                "Bottom: where each category is the most likely, above the thresholds and their 95% intervals.",
                *(counted(int(count.sum()), "person", "people"), who),
            ),
            w.only(
                categories["start"].isna().any(),
                "A triangle marks a category that is never the most likely; the margin gives its code and the "
                "probability of that.",
            ),
            w.only(not thresholds["estimable"].all(), "Thresholds that are not estimable have no interval."),
        ),
        supplement=r.long and scale != "pcm",
    )


def blocks(r: Results, scale: str) -> list[Block]:
    thresholds, targeting = _threshold_table(r, scale), _targeting_figure(r, scale)
    ordered = bool(r.analysis.scores[scale].top.max() > 1)
    curves = r.panels(
        f"{scale}_category_curves",
        "category_curves",
        r("category_curves", scale),
        f"Category probability curves{r.of(scale)}",
        alt="One panel per item shows the probability of each category along the trait.",
        note="Lines are posterior means and bands central 95% intervals."
        + " 0 = absent; 1 = present." * (scale == "presence"),
        supplement=r.long or scale != "pcm",
    )
    if not ordered and r.long:  # all curves have one shape, which the locations describe in full
        curves = []
    guide = w.say(
        md(
            "{} gives the item parameters and {} sets them against the people.",
            w.table(thresholds.key),
            w.figure(targeting.key),
        ),
        md("The category probabilities are drawn in {}.", span(curves)) if curves else None,
        _unused(r, scale),
    )
    findings = [w.finding(*_targeting(r, scale))] + ([w.finding(*_order(r, scale))] if ordered else [])
    return [w.paragraph(guide), *findings, thresholds, targeting, *curves]
