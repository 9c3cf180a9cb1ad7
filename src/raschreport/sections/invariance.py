"""The Invariance section: differential item functioning, and impact apart from it."""

import pandas as pd

from raschreport.document.blocks import Block, Section, Table, Text, md
from raschreport.sections import dif, flags, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

_MOST_ROWS = 18


def verdict(r: Results, scale: str) -> rules.Verdict:
    if not r.analysis.groupings:
        return rules.Verdict(rules.NOT_TESTED, "no groups")
    tables = [dif.comparisons(r, grouping.variable, scale) for grouping in r.analysis.groupings]
    tested, found = pd.concat(tables)["item"].nunique(), flags.biased(r, scale)
    if not tested:
        return rules.Verdict(rules.NOT_TESTED, "too few people")
    weak = any(table.empty or dif.imprecise(table) for table in tables)
    word = rules.judge(len(found), bool((found["size"] == "negligible").all()), weak)
    return rules.Verdict(word, rules.tally(found["item"].nunique(), tested, "item"))


def _impact(r: Results, variable: str) -> list[Block]:
    table = r("impact", "pcm")
    table = table[table["variable"] == variable].dropna(subset="estimate")
    if table.empty:
        return []
    clear = table[(table["lower"].round(2) > 0) | (table["upper"].round(2) < 0)]
    if clear.empty:
        return [w.finding(f"{r.on('pcm')}, no group’s mean clearly differs from the reference group’s.")]
    rows, rest = records(clear.sort_values("estimate", key=abs, ascending=False).head(3)), len(clear) - 3
    cases = w.some(
        f"{n.number(abs(row.estimate))} logits {'higher' if row.estimate > 0 else 'lower'} in group "
        f"“{row.group}”"
        for row in rows
    )
    more = f"; it also differs in {w.count(rest, 'other group')}" if rest > 0 else ""
    text = f"Apart from any DIF, the mean {r.where('pcm')} is {cases} than in the reference group{more}."
    return [w.finding(text, "Such impact is not in itself bias.")]


def _impact_table(r: Results, impact: pd.DataFrame) -> Table:
    rows = [
        [
            *(row.scale, row.variable, row.group, f"{row.n:,}"),
            *(row.reference, f"{row.n_reference:,}", n.estimate(row)),
        ]
        for row in records(impact)
    ]
    header: list[Text] = ["Variable", "Group", md("*n*"), "Reference", md("*n*"), "Difference"]
    note = w.say(
        md(
            "Difference = the group’s mean minus the reference group’s, in logits, with an unadjusted 95% "
            "interval; *n* = people with a response on the scale."
        ),
        w.only(
            (r("dif")["flag"] & ~r("dif")["anchor"]).any(),
            "Items that were set apart for their DIF had their own location in each group.",
        ),
    )
    title = "Differences between the groups’ means"
    return Table("impact", title, *r.by_scale(header, rows, "llrlrr"), note, len(rows) > _MOST_ROWS)


def section(r: Results) -> Section:
    groupings = r.analysis.groupings
    alone = [name for name in r.responses.groups if name not in [g.variable for g in groupings]]
    if not groupings:
        reason = f"there is only one group by {w.some(alone)}" if alone else "no grouping variable was given"
        text = w.paragraph(
            f"Invariance was not tested, because {reason}.", "The items may work differently between groups."
        )
        return Section("invariance", "Invariance", [text])
    impact = r("impact").dropna(subset="estimate")
    guide = w.paragraph(
        "An item shows differential item functioning (DIF) when people at the same level of the trait answer "
        "it differently in different groups.",
        w.only(len(impact), md("*Impact* is a difference in the trait itself ({}).", w.table("impact"))),
        w.only(alone, f"There is only one group by {w.some(alone)}, and so nothing to compare."),
    )
    tables = [_impact_table(r, impact)] if len(impact) else []
    parts: list[Block] = []
    for number, grouping in enumerate(groupings, 1):
        own, floats = dif.blocks(r, grouping, "dif" if number == 1 else f"dif_{number}")
        own += _impact(r, grouping.variable)
        if len(groupings) == 1:
            return Section("invariance", "Invariance", [guide, *own, *tables, *floats])
        parts.append(Section(f"groups_{number}", f"By {grouping.variable}", [*own, *floats]))
    return Section("invariance", "Invariance", [guide, *tables, *parts])
