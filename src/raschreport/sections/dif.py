"""Differential item functioning by one grouping variable."""

import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Table, Text, md
from raschreport.sections import flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.statistics.dif import FEWEST_PEOPLE, Grouping

_MOST_NAMED = 3
_MOST_PANELS = 6
_MOST_GROUPS_DRAWN = 11


def comparisons(r: Results, variable: str, scale: str | None = None) -> pd.DataFrame:
    """The shifts that could be estimated."""
    table = r("dif", scale)
    return table[(table["variable"] == variable) & table["estimate"].notna()]


def imprecise(tested: pd.DataFrame) -> bool:
    return flags.half_width(tested) >= rules.WEAK_DIF


def _largest(found: pd.DataFrame) -> str:
    rows, rest = records(found.head(_MOST_NAMED)), len(found) - _MOST_NAMED
    one_group = len({row.group for row in rows}) == 1
    cases = (
        f"{w.item(row.item)} is {n.number(abs(row.estimate))} logits "
        f"{'easier' if row.estimate > 0 else 'harder'}{f' for group “{row.group}”' * (not one_group)} "
        f"(a {row.size} shift)"
        for row in rows
    )
    lead = f"For group “{rows[0].group}”, compared" if one_group else "Compared"
    more = f"; {w.count(rest, 'smaller shift')} {w.be(rest)} flagged too" if rest > 0 else ""
    return f"{lead} with the reference group, {w.some(cases)}{more}."


def _gaps(table: pd.DataFrame, tested: pd.DataFrame) -> Text | None:
    """The comparisons that could not be made."""
    gaps = table[table["estimate"].isna()]
    within = gaps["group"].isin(tested["group"])
    groups = [f"group “{group}”" for group in gaps.loc[~within, "group"].unique()]
    parts = [f"to test {w.some(groups, 3, 'or')}"] if groups else []
    if within.any() and table["group"].nunique() == 1:
        parts.append(f"to test {w.items(gaps['item'], 3, 'or')}")
    elif within.any():
        parts.append(f"for {w.count(int(within.sum()), 'other comparison')} of an item between groups")
    return w.only(parts, f"Too few people are informative {', or '.join(parts)}.")


def _reading(r: Results, scale: str, variable: str) -> Paragraph:
    tested = comparisons(r, variable, scale)
    if tested.empty:
        return w.paragraph(f"{r.on(scale)}, too few people are informative to compare the groups.")
    table, found = (t[t["variable"] == variable] for t in (r("dif", scale), flags.biased(r, scale)))
    flagged, total = found["item"].nunique(), tested["item"].nunique()
    share = w.out_of(flagged, total, "tested item" if total < table["item"].nunique() else "item")
    large = tested[(tested["size"] == "large") & ~tested["item"].isin(found["item"])]
    uncertain = large.sort_values("estimate", key=abs, ascending=False)["item"].unique()
    return w.finding(
        f"{r.on(scale)}, {share} {w.be(flagged)} flagged.",
        _largest(found) if flagged else None,
        w.only(
            found["anchor"].any(),
            "So large a share of the items differ that the data cannot say which are the unbiased ones.",
        ),
        w.only(
            not flagged and imprecise(tested),
            "This is weak evidence of invariance, since a typical interval reaches "
            f"{n.number(flags.half_width(tested))} logits to either side.",
        ),
        w.only(
            len(uncertain), f"A large shift, too uncertain to flag, is estimated for {w.items(uncertain, 3)}."
        ),
        _gaps(table, tested),
    )


def _direction(reference: str) -> str:
    return f"Shifts are in logits; positive means easier than for the reference group, “{reference}”."


def _table(r: Results, key: str, grouping: Grouping) -> Table:
    rows = [
        [
            *(row.scale, row.item, row.group, f"{row.n:,}"),
            *(n.estimate(row), n.p_value(row.p_adj, row.flag), row.size),
        ]
        for row in records(comparisons(r, grouping.variable))
    ]
    return Table(
        key,
        f"Differential item functioning by {grouping.variable}",
        *r.by_scale(["Item", "Group", md("*n*"), "Shift", w.P_ADJ, "Size"], rows, "llrrrl"),
        md(
            "{} *n* = the group’s informative people with a response to the item. Brackets hold unadjusted "
            r"95% intervals. \* Flagged.",
            _direction(grouping.names[0]),
        ),
        supplement=True,
    )


def _shifts(r: Results, key: str, grouping: Grouping) -> Figure:
    tested, reference = comparisons(r, grouping.variable), grouping.names[0]
    drawn = tested["group"].unique()[:_MOST_GROUPS_DRAWN]
    return Figure(
        key,
        f"Item shifts by {grouping.variable}",
        r.drawing("dif", tested[tested["group"].isin(drawn)], reference=reference),
        "Each item’s shift from the reference group, with its interval, to either side of zero.",
        w.say(
            _direction(reference),
            "Lines are unadjusted 95% intervals, and filled markers are flagged.",
            w.only(len(drawn) < tested["group"].nunique(), f"Only the first {len(drawn)} groups are drawn."),
        ),
        supplement=r.items * len(drawn) > 40,
    )


def _curves(r: Results, key: str, variable: str) -> list[Figure]:
    ranked = comparisons(r, variable)
    ranked = ranked.assign(size=-ranked["estimate"].abs()).sort_values(["p_adj", "size"], kind="stable")
    chosen = ranked[["scale", "item", "variable"]].drop_duplicates().head(_MOST_PANELS)
    table = chosen.merge(r("group_curves"), on=["scale", "item", "variable"])
    if table.empty:
        return []
    groups = table["group"].unique()
    drawn = groups[: _MOST_GROUPS_DRAWN + 1]
    table["panel"] = [row.item + f" ({w.SCALE_NAMES[row.scale]})" * r.hurdle for row in records(table)]
    figure = Figure(
        f"{key}_curves",
        f"Characteristic curves by {variable}, for the items with the most evidence of DIF",
        r.drawing("group_curves", table[table["group"].isin(drawn)]),
        "One panel per item shows each group’s mean score along the trait.",
        w.say(
            "Markers are observed mean scores (counted from 0) in up to four bins by the WLE, where a bin "
            "holds ten people or more. Dashed lines are the means expected from each group’s totals with "
            "no DIF.",
            w.only(len(drawn) < len(groups), f"Only {len(drawn)} groups are drawn."),
        ),
        supplement=not ranked["flag"].any(),
    )
    return [figure]


def blocks(r: Results, grouping: Grouping, key: str) -> tuple[list[Block], list[Block]]:
    """The text, and the tables and figures."""
    variable, sizes = grouping.variable, grouping.counts.sum(axis=1)
    groups = w.some((f"“{name}” ({size:,})" for name, size in zip(grouping.names, sizes, strict=True)), 8)
    opening = f"The groups by {variable}, with their sizes, are {groups}; the first is the reference."
    if comparisons(r, variable).empty:
        reason = (
            f"DIF was not tested, because that takes two items that were each answered by {FEWEST_PEOPLE} "
            "informative people in the reference group and in another."
        )
        return [w.paragraph(opening, reason)], []
    curves = _curves(r, key, variable)
    guide = md(
        "The items’ shifts are drawn in {} and listed in {}{}.",
        w.figure(key),
        w.table(key),
        md(", and {} shows curves by group", w.figure(curves[0].key)) if curves else "",
    )
    text: list[Block] = [w.paragraph(opening, guide), *(_reading(r, scale, variable) for scale in r.scales)]
    return text, [_table(r, key, grouping), _shifts(r, key, grouping), *curves]
