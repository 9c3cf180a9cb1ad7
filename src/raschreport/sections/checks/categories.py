"""Ordered categories: is each the most likely response somewhere along the trait?"""

import pandas as pd

from raschreport.diagnosis.items import REVERSAL
from raschreport.document.blocks import Figure, Ref, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.checks import judgement
from raschreport.sections.results import Results
from raschreport.sections.topic import Check


def _tested(r: Results, scale: str) -> pd.DataFrame:
    return r("disorder", scale).dropna(subset="p_adj")


def _verdict(r: Results, scale: str) -> rules.Verdict | None:
    top, table = r.analysis.scores[scale].top, _tested(r, scale)
    if top.max() == 1:
        return None
    if table.empty:
        only_sums = set(r.analysis.scales[scale].items[top > 1]) <= set(r.summed)
        return rules.Verdict(
            rules.NOT_TESTED, "summed items need no order" if only_sums else "too few people"
        )
    found = table[table["flag"]]
    return judgement.judge(
        r,
        scale,
        ("disorder",),
        flagged=judgement.tally(len(found), len(table), "item"),
        marked=bool((found["estimate"] >= REVERSAL).any()),
        clean=f"{w.out_of(0, len(table), 'item')} flagged" + ", sums apart" * bool(r.summed),
        weak=bool(table["upper"].median() > REVERSAL),
    )


def _weakest(r: Results, found: pd.DataFrame) -> str:
    code = int(found["category"].mode().iloc[0])
    items = found.loc[found["category"] == code, "item"]
    if len(items) < len(found):
        return "Each of them has a category that is never the most likely, which need not mean misfit."
    responses = r("responses")
    labels = set(responses.loc[responses["item"].isin(items) & (responses["code"] == code), "label"])
    label = f" (“{labels.pop()}”)" if len(labels) == 1 and all(labels) else ""
    return f"Category {n.whole(code)}{label} is never the most likely response, which need not mean misfit."


def reading(r: Results, scale: str, figure: Ref | None) -> Text | None:
    table, verdict = _tested(r, scale), _verdict(r, scale)
    if not verdict or not figure:
        return None
    found = table[table["flag"]]
    names, noun = (
        list(found["item"]),
        "tested item" if len(table) < len(r("category_order", scale)) else "item",
    )
    if names:
        where = w.items(names) if len(names) <= 3 else w.out_of(len(names), len(table), noun)
        lead = f"Thresholds are disordered beyond chance in {where}"
    else:
        lead = (
            "The order of the thresholds was not tested"
            if table.empty
            else f"No {'tested ' * bool(r.summed)}item’s thresholds are disordered beyond chance"
        )
    order = r("category_order", scale)
    likely = [
        name for name in order.loc[order["prob_disordered"] >= 0.95, "item"] if name in set(table["item"])
    ]
    sums = [name for name in r.summed if name in set(r.analysis.scales[scale].items)]
    return w.say(
        md("{} ({}).", lead, figure),
        _weakest(r, found)
        if names
        else w.only(
            likely,
            f"The posterior does suggest disorder in {w.items(likely, 3)}, which the test does not confirm.",
        ),
        w.only(names and r.reported, judgement.meaning(verdict) or ""),
        judgement.unflagged(r, scale, ("disorder",), names),
        w.only(
            sums, f"Those of a summed item ({w.items(sums, 3)}) need not be in order, and are not tested."
        ),
    )


def curves(r: Results, scale: str) -> list[Figure]:
    """With two categories all curves have one shape, which the locations describe in full."""
    two = r.analysis.scores[scale].top.max() == 1
    if two and r.long:
        return []
    return r.panels(
        f"{scale}_category_curves",
        "category_curves",
        r("category_curves", scale),
        f"Category probability curves{r.of(scale)}",
        alt="One panel per item shows the probability of each category along the trait.",
        note="Lines are posterior means, and bands are central 95% intervals."
        + " Category 0 is absent and 1 present." * (scale == "presence"),
        supplement=r.long,
        spare=bool(two),
    )


CHECK = Check(
    "ordered categories",
    _verdict,
    lambda r: w.only(
        not r.binary,
        "Disorder was tested for each pair of adjacent thresholds, from the conditional likelihood.",
    ),
    lambda r: w.only(
        not r.binary,
        f"The test of disorder is one-sided, and Šidák-adjusted over all pairs of adjacent thresholds. It is "
        f"inconclusive if nothing is flagged and the typical interval allows a reversal of {REVERSAL:g} "
        "logits.",
    ),
)
