"""One scale's tables of item parameters."""

from raschreport.document.blocks import Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import MOST_ITEMS, Results, records

_INESTIMABLE = "n.e. = not separately estimable, because an adjacent category was not used."
# A page has room for this many thresholds side by side, with their SDs and without.
_MOST_WITH_SD, _MOST_STEPS = 3, 5


def _origin(r: Results, scale: str) -> str:
    return f"Logits {r.origin(scale, 'from the scale’s mean threshold')}; higher is harder."


def unused(r: Results, scale: str) -> Text:
    """The categories that nobody chose, and what became of their thresholds."""
    categories = r("categories", scale)
    empty = records(categories[categories["n"] == 0])
    middle = [f"category {n.whole(row.code)} of {w.item(row.item)}" for row in empty]
    kept = set(zip(categories["item"], categories["code"], strict=True))
    ends = list(dict.fromkeys(row.item for row in r.rows("responses") if (row.item, row.code) not in kept))
    return w.say(
        w.only(
            middle,
            f"No response falls in {w.some(middle, 4, 'or')}, so the thresholds on either side are not "
            "separately estimable.",
        ),
        w.only(
            ends and not r.several,
            f"Unused categories at either end have no threshold, which applies to {w.items(ends, 4)}.",
        ),
    )


def _step(below: int) -> str:
    return f"{n.whole(below)} | {n.whole(below + 1)}"


def _by_location(r: Results, scale: str) -> Table:
    shown = r.foremost(r("item_locations", scale))
    rows = [[row.item, f"{row.n:,}", n.estimate(row), n.number(row.sd)] for row in records(shown)]
    note = w.say(
        _origin(r, scale),
        md("*n* = responses; Location = the item’s threshold, with its 95% interval; *SD* = posterior *SD*."),
        r.left_out(shown, r("item_locations", scale)),
    )
    header: list[Text] = ["Item", md("*n*"), "Location", md("*SD*")]
    # The map of a model's first scale shows the same, and the main text needs the room for its second.
    apart = r.long or r.several
    return Table(f"{scale}_thresholds", f"Item locations{r.of(scale)}", header, rows, "lrrr", note, apart)


def _by_item(r: Results, scale: str) -> Table:
    shown = r.foremost(r("item_locations", scale))
    thresholds = r("thresholds", scale)[lambda table: table["item"].isin(shown["item"])]
    steps = sorted(set(thresholds["code_below"]))
    with_sd, steps = len(steps) <= _MOST_WITH_SD, steps if len(steps) <= _MOST_STEPS else []
    cells = {}
    for row in records(thresholds):
        value = n.number(row.estimate) + f" ({n.number(row.sd)})" * with_sd
        cells[row.item, row.code_below] = value if row.estimable else "n.e."
    chance = {
        row.item: n.probability(row.prob_disordered)
        for row in r.rows("category_order", scale)
        if row.thresholds > 1
    }
    tests = {
        row.item: [n.number(row.estimate), n.p_value(row.p_adj, row.flag)]
        for row in records(r("disorder", scale).dropna(subset="p_adj"))
    }
    rows = [
        [
            *(row.item, n.estimate(row)),
            *(cells.get((row.item, step), n.NOT_AVAILABLE) for step in steps),
            chance.get(row.item, n.NOT_AVAILABLE),
            *tests.get(row.item, [n.NOT_AVAILABLE] * 2),
        ]
        for row in records(shown)
    ]
    header: list[Text] = ["Item", "Location", *map(_step, steps), "Disorder", "Reversal", w.P_ADJ]
    spread = md(", with posterior *SD*s in parentheses") if with_sd else ""
    note = w.say(
        _origin(r, scale),
        "Location = mean of the item’s thresholds, with its 95% interval.",
        w.only(steps, md("Thresholds are headed by the codes that they separate{}.", spread)),
        md(
            "Disorder = posterior probability that any two adjacent thresholds are reversed. Reversal = "
            "logits by which the most doubtful pair is reversed in the conditional likelihood, which assumes "
            r"no population; {} tests it, allowing for the number of pairs. \* Flagged.",
            w.P_ADJ,
        ),
        w.only(steps and not thresholds["estimable"].all(), _INESTIMABLE),
        r.left_out(shown, r("item_locations", scale)),
    )
    title = f"Item {'thresholds' if steps else 'locations'}{r.of(scale)}"
    return Table(f"{scale}_thresholds", title, header, rows, "l" + "r" * (len(header) - 1), note, r.long)


def _by_threshold(r: Results, scale: str) -> Table:
    table, rows = r("thresholds", scale), []
    shown = r.foremost(table, 2 * MOST_ITEMS * table["item"].nunique() // len(table))
    for row in records(shown):
        values = [n.number(row.estimate), n.number(row.sd), n.interval(row.lower, row.upper)]
        blank = ["n.e.", n.NOT_AVAILABLE, n.NOT_AVAILABLE]
        rows.append([row.item, _step(row.code_below), *(values if row.estimable else blank)])
    note = w.say(
        _origin(r, scale),
        md("*SD* = posterior standard deviation."),
        w.only(not shown["estimable"].all(), _INESTIMABLE),
        r.left_out(shown, table),
    )
    header: list[Text] = ["Item", "Codes", "Estimate", md("*SD*"), "95% interval"]
    title = f"Thresholds with their intervals{r.of(scale)}"
    return Table(f"{scale}_threshold_intervals", title, header, rows, "llrrr", note, supplement=True)


def tables(r: Results, scale: str) -> list[Table]:
    """A row per item and, if items have several thresholds, a row per threshold."""
    if r.analysis.scores[scale].top.max() == 1:
        return [_by_location(r, scale)]
    return [_by_item(r, scale), _by_threshold(r, scale)]
