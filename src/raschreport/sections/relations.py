"""How the subscales relate: their correlations, whether they may be added up, and where the items belong."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from raschreport.battery import COMMON, Battery
from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.figures import plot
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.results import MOST_ITEMS, records
from raschreport.statistics.dif import FEWEST_PEOPLE

# Up to this many subscales, a matrix of correlations with their intervals fits the page.
_MOST_COLUMNS = 5


def _pair(row: Any) -> str:
    return f"{row.subscale_1} and {row.subscale_2}"


def correlations(battery: Battery) -> Text:
    table = battery.tables["correlations"]
    rows = records(table.dropna(subset="estimate").sort_values("estimate"))
    missing = len(table) - len(rows)
    said = None
    if len(rows) == 1:
        interval = n.interval(rows[0].lower, rows[0].upper, n.bounded)
        value = f"{n.bounded(rows[0].estimate)} (95% interval {interval})"
        said = f"The traits of {_pair(rows[0])} correlate at {value}."
    elif rows:
        low, high = (f"{n.bounded(row.estimate)} ({_pair(row)})" for row in (rows[0], rows[-1]))
        said = f"The subscales’ traits correlate from {low} to {high}."
    few = f"For {w.count(missing, 'pair')} of subscales, fewer than {FEWEST_PEOPLE} people answered both."
    return w.say(said, w.only(missing, few))


def _correlation_floats(battery: Battery) -> list[Block]:
    names, table = list(battery.parts), battery.tables["correlations"]
    cells = {(row.subscale_1, row.subscale_2): n.estimate(row, n.bounded) for row in records(table)}
    header, align = ["Subscale", *names[:-1]], "l" + "r" * (len(names) - 1)
    rows = [[name, *(cells.get((other, name), "") for other in names[:-1])] for name in names[1:]]
    if wide := len(names) > _MOST_COLUMNS:
        header, rows, align = ["Subscale", "With", "Correlation"], [[*k, v] for k, v in cells.items()], "llr"
    title, note = "Correlations between the subscales’ traits", "Correlations are free of measurement error."
    floats: list[Block] = [
        Table("correlations", title, header, rows, align, f"{note} Brackets hold 95% intervals.", wide)
    ]
    if len(known := table.dropna(subset="estimate")):
        columns: dict[str, Any] = {"row": "subscale_2", "column": "subscale_1", "value": "estimate"}
        draw = partial(plot, "matrix", known, label="Correlation", **columns)
        alt = "A heat map with a cell for each pair of subscales."
        if len(names) == 2:
            columns = {"row": "pair", "estimate": "estimate", "lower": "lower", "upper": "upper"}
            known = known.assign(pair=list(map(_pair, records(known))))
            draw = partial(plot, "intervals", known, reference=1, xlabel="Correlation", **columns)
            alt, note = "The correlation with its interval.", "The dashed line marks a single trait."
        floats.append(Figure("correlations", title, draw, alt, note))
    return floats


def _opposed(battery: Battery) -> list[str]:
    """The subscales whose correlations with the others are negative on the whole, if there are some."""
    table = battery.tables["correlations"]
    sides = pd.concat([table.set_index(f"subscale_{side}")["upper"] for side in (1, 2)])
    total = sides.groupby(level=0, sort=False).sum()
    return list(total.index[total < 0])[-1 if len(total) == 2 else 0 :]


def verdict(battery: Battery) -> Text:
    """Whether the subscales may be added up."""
    row = records(battery.tables["total_score"])[0]
    if not np.isfinite(row.common_share):
        return "Too few people answered several subscales to tell whether they may be added up."
    # Rounding must not carry the share across its bound.
    share = n.percent(row.common_share if row.defensible else min(row.common_share, COMMON - 0.01))
    figures = (
        f"The total’s reliability is {n.bounded(row.reliability)} with all items as one scale, and "
        f"{n.bounded(row.reliability_testlets)} with each subscale as one item (a testlet), so "
        f"{share.replace('<', 'under').replace('>', 'over')} of its true variance is common to the subscales"
    )
    bound = f"the {n.percent(COMMON)} that a total needs"
    if row.defensible:
        weak = round(row.reliability_testlets, 2) < rules.FOR_GROUPS
        return w.say(
            md("**The subscales may be added up to a total.** {}, which meets {}.", figures, bound),
            w.only(weak, "The total is imprecise all the same, and a weak basis for comparing groups."),
        )
    opposed = _opposed(battery)
    return w.say(
        md(
            "**The subscales should be reported separately, and not added up.** {}, short of {}.",
            figures,
            bound,
        ),
        w.only(
            opposed,
            f"As keyed, {w.some(opposed)} {'runs' if len(opposed) == 1 else 'run'} against the rest, which "
            "lowers these figures.",
        ),
    )


def _total_table(battery: Battery) -> list[Table]:
    row = records(battery.tables["total_score"])[0]
    cells = [n.whole(row.n), *map(n.bounded, (row.reliability, row.reliability_testlets, row.common_share))]
    header: list[Text] = [md("*n*"), "As one scale", "As testlets", "Common share", "May be added up"]
    note = md(
        "Reliabilities are at the point estimates, with a normal population, among the *n* people who "
        "answered half or more of at least two subscales. Common share = the second over the first."
    )
    rows = [[*cells, "Yes" if row.defensible else "No"]]
    return [Table("total_score", "Reliability of the total", header, rows, "rrrrl", note)] * bool(
        np.isfinite(row.common_share)
    )


def misplaced(battery: Battery, most: int = 3) -> Text | None:
    table = battery.tables["item_placement"]
    rows = records(table[table["flag"]].sort_values("p_adj"))
    said = [
        f"{w.item(str(row.item))} fits {row.other} better than its own subscale, {row.subscale} "
        f"(correlations of {n.bounded(row.other_correlation)} and {n.bounded(row.correlation)})"
        for row in rows[:most]
    ]
    said += [f"{w.count(len(rows) - most, 'more item')} would fit better elsewhere"] * (len(rows) > most)
    return w.only(rows, f"Among the items, {w.clauses(said)}.")


def _placement_table(battery: Battery) -> Table:
    table = battery.tables["item_placement"]
    shown = table.loc[table["p_adj"].sort_values(kind="stable").index[:MOST_ITEMS].sort_values()]
    rows = [
        [
            row.subscale,
            str(row.item),
            n.bounded(row.correlation),
            row.other,
            n.bounded(row.other_correlation),
            n.p_value(row.p_adj, row.flag),
        ]
        for row in records(shown)
    ]
    note = w.say(
        md(
            "Own and Other = the item’s correlation with the trait of the rest of its own subscale, and "
            "with that "
            r"of the closest other. \* It is stronger with the other."
        ),
        w.only(len(shown) < len(table), f"Only the {MOST_ITEMS} most doubtful items are shown."),
    )
    header: list[Text] = ["Subscale", "Item", "Own", "Closest other", "Other", w.P_ADJ]
    return Table(
        "item_placement",
        "Each item against its own subscale and the others",
        header,
        rows,
        "llrlrr",
        note,
        True,
    )


def section(battery: Battery) -> Section:
    floats, total = _correlation_floats(battery), _total_table(battery)
    refs = w.pointers(w.table("correlations"), w.figure("correlations") if len(floats) > 1 else None)
    first = " on the first occasion" * any(own.occasions is not None for own in battery.responses.values())
    blocks = [
        w.paragraph(md("The subscales’ traits were correlated pair by pair{} ({}).", first, refs)),
        w.finding(correlations(battery)),
        *floats,
        w.finding(
            w.unstressed(verdict(battery)),
            w.only(
                total, md("The lower figure is the one to quote for a total ({}).", w.table("total_score"))
            ),
        ),
        *total,
        w.finding(
            misplaced(battery) or "No item fits another subscale clearly better than its own.",
            md("{} gives each item’s correlations.", w.table("item_placement")),
        ),
        _placement_table(battery),
    ]
    return Section("subscales", "Relations between the subscales", blocks)


METHODS = (
    "Each subscale was fitted and checked as a scale of its own. The traits of each pair, under the partial "
    "credit "
    "model, were then taken as bivariate normal, with a uniform prior on their correlation. Its posterior "
    "was "
    "approximated about the mode, and moved with each draw of the thresholds. For the total, all items were "
    "fitted as one scale, and then each subscale’s sum as one item, which counts what is peculiar to a "
    "subscale as "
    "error; for those sums alone, a missing response was filled in from the person’s others. An item’s "
    "correlations with the traits were estimated from those between the items, and compared with a "
    "jackknife, adjusted for all items and subscales."
)
