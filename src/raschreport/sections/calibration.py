"""One scale's thresholds, and the order of its categories."""

import pandas as pd

from raschreport.document.blocks import Figure, Table, Text, md
from raschreport.responses.phrases import agree
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

_ORIGIN = "Logits from the scale’s mean threshold; higher is harder."
_INESTIMABLE = "n.e. = not separately estimable, because an adjacent category was not used."
# A page has room for this many thresholds side by side, with their SDs and without.
_MOST_WITH_SD, _MOST_STEPS = 4, 9


def ordered(r: Results, scale: str) -> pd.DataFrame:
    """The items that have several thresholds, and so an order."""
    table = r("category_order", scale)
    return table[table["thresholds"] > 1]


def disordered(r: Results, scale: str) -> list[str]:
    order = ordered(r, scale)
    return list(order.loc[order["prob_disordered"] >= rules.LIKELY, "item"])


def _hidden(r: Results, scale: str) -> pd.DataFrame:
    table = r("categories", scale)
    return table[table["start"].isna()]


def weak_category(r: Results, scale: str) -> tuple[int, pd.DataFrame] | None:
    """The code that is never the most likely in the most items, and those items' rows."""
    hidden = _hidden(r, scale)
    if hidden.empty:
        return None
    code = int(hidden.groupby("code")["prob_never"].agg(["size", "sum"]).sum(axis=1).idxmax())
    return code, hidden[hidden["code"] == code]


def verdict(r: Results, scale: str) -> rules.Verdict | None:
    order, found = ordered(r, scale), len(disordered(r, scale))
    if order.empty:
        return None
    word = rules.judge(found, False, order["prob_disordered"].max() > 1 - rules.LIKELY)
    return rules.Verdict(word, rules.tally(found, len(order), "item"))


def _in_items(r: Results, scale: str, names: list[str]) -> str:
    if len(names) <= 3 and len(names) < r.items:
        return w.items(names)
    total = len(ordered(r, scale))
    which = " with several thresholds" if total < len(r("category_order", scale)) else ""
    named = f" ({w.items(names, 5)})" if len(names) < total else ""
    return f"{w.out_of(len(names), total, 'item')}{which}{named}"


def _weakest(r: Results, scale: str, code: int, rows: pd.DataFrame) -> Text:
    responses = r("responses")
    labels = set(responses.loc[responses["item"].isin(rows["item"]) & (responses["code"] == code), "label"])
    label = f" (“{labels.pop()}”)" if len(labels) == 1 and all(labels) else ""
    low, high = (n.probability(value) for value in (rows["prob_never"].min(), rows["prob_never"].max()))
    chance = low if low == high else f"{low} or more" if high.startswith(">") else f"{low} to {high}"
    others = sorted(set(_hidden(r, scale)["code"]) - {code})
    return w.say(
        f"For {_in_items(r, scale, list(rows['item']))}, category {n.whole(code)}{label} is never the most "
        f"likely response at the estimated thresholds (posterior probability {chance}).",
        w.only(
            others,
            "It is the weakest middle category, but the same holds in at least one item for "
            f"{agree(len(others), 'category', 'categories')} {w.some(map(n.whole, others))}.",
        ),
        w.only(
            scale == "pcm" or not weak_category(r, "pcm"),
            "Such a weak middle category has no stretch of the trait to itself, which need not mean misfit.",
        ),
    )


def order_finding(r: Results, scale: str) -> w.Finding:
    found, weak = disordered(r, scale), weak_category(r, scale)
    if found or weak:
        return w.finding(
            f"Thresholds are clearly disordered in {_in_items(r, scale, found)}."
            if found
            else "No item’s thresholds are clearly disordered.",
            _weakest(r, scale, *weak) if weak else None,
        )
    worst = records(ordered(r, scale).nlargest(1, "prob_disordered"))[0]
    return w.finding(
        "The estimated thresholds are in order, so each category in use is the most likely somewhere on the "
        "scale.",
        w.only(
            worst.prob_disordered > 1 - rules.LIKELY,
            f"The order is least certain for {w.item(worst.item)}, where the probability of disorder is "
            f"{n.probability(worst.prob_disordered)}.",
        ),
    )


def unused(r: Results, scale: str) -> Text:
    """The categories that nobody chose, and what became of their thresholds."""
    categories = r("categories", scale)
    empty = records(categories[categories["n"] == 0])
    middle = [f"category {n.whole(row.code)} of {w.item(row.item)}" for row in empty]
    responses = r("responses")
    kept = set(zip(categories["item"], categories["code"], strict=True))
    ends = list(dict.fromkeys(row.item for row in records(responses) if (row.item, row.code) not in kept))
    return w.say(
        w.only(
            middle,
            f"No response falls in {w.some(middle, 4, 'or')}, so the thresholds on either side are not "
            "separately estimable.",
        ),
        w.only(
            ends and scale == "pcm",
            f"Unused categories at either end have no threshold, which applies to {w.items(ends, 4)}.",
        ),
    )


def _step(below: int) -> str:
    return f"{n.whole(below)} | {n.whole(below + 1)}"


def _location_table(r: Results, scale: str) -> Table:
    rows = [
        [row.item, f"{row.n:,}", n.estimate(row), n.number(row.sd)] for row in r.rows("item_locations", scale)
    ]
    note = md(
        "{} *n* = responses on this scale; Location = the item’s threshold, with its 95% interval; "
        "*SD* = its posterior standard deviation.",
        _ORIGIN,
    )
    header: list[Text] = ["Item", md("*n*"), "Location", md("*SD*")]
    return Table(f"{scale}_thresholds", f"Item locations{r.of(scale)}", header, rows, "lrrr", note, r.long)


def _threshold_table(r: Results, scale: str) -> Table:
    thresholds = r("thresholds", scale)
    steps = sorted(set(thresholds["code_below"]))
    with_sd, steps = len(steps) <= _MOST_WITH_SD, steps if len(steps) <= _MOST_STEPS else []
    cells = {}
    for row in records(thresholds):
        shown = n.number(row.estimate) + f" ({n.number(row.sd)})" * with_sd
        cells[row.item, row.code_below] = shown if row.estimable else "n.e."
    rows = [
        [
            *(item.item, f"{item.n:,}", n.estimate(item)),
            *(cells.get((item.item, step), n.NOT_AVAILABLE) for step in steps),
            n.probability(order.prob_disordered) if order.thresholds > 1 else n.NOT_AVAILABLE,
        ]
        for item, order in zip(r.rows("item_locations", scale), r.rows("category_order", scale), strict=True)
    ]
    header: list[Text] = ["Item", md("*n*"), "Location", *map(_step, steps), "Disorder"]
    note = w.say(
        _ORIGIN,
        md(
            "*n* = responses on this scale; Location = mean of the item’s thresholds, with its 95% interval; "
            "Disorder = probability that any two adjacent thresholds are reversed."
        ),
        w.only(
            steps,
            md(
                "Thresholds are headed by the codes that they separate{}.",
                md(", with posterior *SD*s in parentheses") if with_sd else "",
            ),
        ),
        w.only(steps and not thresholds["estimable"].all(), _INESTIMABLE),
    )
    title = f"Item {'thresholds' if steps else 'locations'}{r.of(scale)}"
    return Table(f"{scale}_thresholds", title, header, rows, "l" + "r" * (len(header) - 1), note, r.long)


def _interval_table(r: Results, scale: str) -> Table:
    rows = []
    for row in r.rows("thresholds", scale):
        values = [n.number(row.estimate), n.number(row.sd), n.interval(row.lower, row.upper)]
        blank = ["n.e.", n.NOT_AVAILABLE, n.NOT_AVAILABLE]
        rows.append([row.item, _step(row.code_below), *(values if row.estimable else blank)])
    return Table(
        f"{scale}_threshold_intervals",
        f"Thresholds with their intervals{r.of(scale)}",
        ["Item", "Codes", "Estimate", md("*SD*"), "95% interval"],
        rows,
        "llrrr",
        w.say(
            _ORIGIN,
            md("*SD* = posterior standard deviation."),
            w.only(not r("thresholds", scale)["estimable"].all(), _INESTIMABLE),
        ),
        supplement=True,
    )


def tables(r: Results, scale: str) -> list[Table]:
    """A row per item and, if items have several thresholds, a row per threshold."""
    if ordered(r, scale).empty:
        return [_location_table(r, scale)]
    return [_threshold_table(r, scale), _interval_table(r, scale)]


def curves(r: Results, scale: str) -> list[Figure]:
    if r.long and ordered(r, scale).empty:  # all curves have one shape, which the locations describe in full
        return []
    return r.panels(
        f"{scale}_category_curves",
        "category_curves",
        r("category_curves", scale),
        f"Category probability curves{r.of(scale)}",
        alt="One panel per item shows the probability of each category along the trait.",
        note="Lines are posterior means, and bands are central 95% intervals."
        + " Category 0 is absent and 1 present." * (scale == "presence"),
        supplement=r.long or scale != "pcm",
    )
