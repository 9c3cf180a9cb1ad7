"""The Invariance section."""

from typing import Any

import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.responses.phrases import counted, listed
from raschreport.sections import advice, flags
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics.dif import FEWEST_PEOPLE, LARGE, MODERATE, Grouping

_MOST_PANELS = 6
_MOST_GROUPS_DRAWN = 11


def _reach(table: pd.DataFrame) -> float:
    """The typical half-width of the intervals."""
    return round(float((table["upper"] - table["lower"]).median() / 2), 2)


def verdict(r: Results) -> w.Verdict:
    if not r.responses.groups:
        return w.Verdict("Invariance", "Not tested", "No grouping variable was given.")
    tested, found = r("dif", "pcm").dropna(subset="estimate"), flags.biased(r, "pcm")
    if tested.empty:
        return w.Verdict("Invariance", "Not tested", "The groups are too small to compare.")
    if found.empty:
        weak = _reach(tested) >= MODERATE
        evidence = f"No DIF by {listed(tested['variable'].unique())} is flagged"
        return w.Verdict(
            "Invariance",
            "Uncertain" if weak else "Met",
            evidence + (", but the estimates are imprecise." if weak else "."),
        )
    cases = [
        f"by {name} in {listed(own['item'].unique(), 3)}"
        for name, own in found.groupby("variable", sort=False)
    ]
    evidence = (
        f"DIF {'; '.join(cases)}; the largest shift is {w.number(abs(found['estimate'].iloc[0]))} logits."
    )
    return w.Verdict(
        "Invariance", "Negligible DIF" if (found["size"] == "negligible").all() else "Not met", evidence
    )


def _shift(row: Any) -> str:
    direction = "easier" if row.estimate > 0 else "harder"
    return (
        f"{row.item} is {w.number(abs(row.estimate))} logits {direction} in group “{row.group}” ({row.size})"
    )


def _reading(r: Results, scale: str, variable: str) -> w.Finding:
    table = r("dif", scale).query("variable == @variable")
    tested, found = table.dropna(subset="estimate"), flags.biased(r, scale).query("variable == @variable")
    if tested.empty:
        return w.finding(f"{r.on(scale)}, too few people have residuals to compare the groups.")
    sentences: list[Text | None] = []
    if found.empty:
        sentences.append(f"{r.on(scale)}, no item is flagged.")
        if _reach(tested) >= MODERATE:
            sentences.append(
                f"A typical interval is ±{w.number(_reach(tested))} logits, so moderate DIF could have been missed."
            )
    else:
        flagged = f"{found['item'].nunique()} of {counted(tested['item'].nunique(), 'item')}"
        lead = "The largest shifts are these:" if len(found) > 3 else "At the same level of the trait,"
        sentences.append(
            f"{r.on(scale)}, DIF is flagged in {flagged}. {lead} {w.some(map(_shift, found.head(3).itertuples()))}."
        )
        if (found["anchor"]).any():
            sentences.append(
                "So many items differ that the data cannot say which of them are the unbiased ones."
            )
    uncertain = tested[~tested["flag"] & (tested["estimate"].abs() >= LARGE)]["item"].unique()
    if len(uncertain):
        sentences.append(f"A large shift, too uncertain to flag, is estimated for {listed(uncertain, 3)}.")
    if untested := len(table) - len(tested):
        gaps = table[table["estimate"].isna()]
        sentences.append(
            f"For lack of {FEWEST_PEOPLE} people with residuals in both groups, {counted(untested, 'comparison')} "
            f"could not be made ({listed(gaps['item'].unique(), 3)}"
            + (f" in {listed(gaps['group'].unique(), 3)})." if table["group"].nunique() > 1 else ").")
        )
    return w.finding(*sentences)


def _impact(r: Results, variable: str) -> w.Finding:
    table = r("impact", "pcm").query("variable == @variable").dropna(subset="estimate")
    if table.empty:
        return w.finding("The groups are too small to compare their means.")
    clear = table[(table["lower"] > 0) | (table["upper"] < 0)].sort_values(
        "estimate", key=abs, ascending=False
    )
    where = r.on("pcm")[0].lower() + r.on("pcm")[1:]
    if clear.empty:
        return w.finding(
            f"As for impact, no group's mean clearly differs from the reference group's {where}."
        )
    cases = (
        f"{'higher' if row.estimate > 0 else 'lower'} in group “{row.group}”, by {w.number(abs(row.estimate))} logits"
        for row in clear.itertuples()
    )
    return w.finding(f"Apart from any DIF, the mean {where} is {w.some(cases, 3)}. This is impact, not bias.")


def _curves(r: Results, key: str, variable: str) -> list[Figure]:
    ranked = r("dif").query("variable == @variable").dropna(subset="estimate")
    ranked = ranked.assign(size=-ranked["estimate"].abs()).sort_values(["p_adj", "size"], kind="stable")
    chosen = ranked[["scale", "item"]].drop_duplicates().head(_MOST_PANELS)
    table = chosen.merge(r("group_curves").query("variable == @variable"), on=["scale", "item"])
    if table.empty:
        return []
    table = table[table["group"].isin(table["group"].unique()[: _MOST_GROUPS_DRAWN + 1])]
    table["panel"] = [
        f"{row.item} ({w.SCALE_NAMES[row.scale]})" if r.hurdle else row.item for row in table.itertuples()
    ]
    return [
        Figure(
            f"{key}_curves",
            f"Characteristic curves by {variable}, for the items with the strongest evidence of DIF",
            r.drawing("group_curves", table),
            "One panel per item shows each group's mean score along the trait.",
            "Markers are observed mean scores (from 0) in up to four bins by the WLE, with five people or more. "
            "Dashed lines are what each group's totals lead one to expect with no DIF.",
            supplement=not ranked["flag"].any(),
        )
    ]


def _variable(r: Results, grouping: Grouping, key: str) -> list[Block]:
    variable, reference = grouping.variable, grouping.names[0]
    sizes = grouping.counts.sum(axis=1)
    groups = w.some((f"“{name}” ({size:,})" for name, size in zip(grouping.names, sizes, strict=True)), 8)
    unknown = int(r.people - sizes.sum())
    opening = w.say(
        f"The groups by {variable}, with their sizes, are {groups}; the first is the reference.",
        w.only(unknown, f"This comparison leaves out {counted(unknown, 'person', 'people')} with no group."),
    )
    tested = r("dif").query("variable == @variable").dropna(subset="estimate")
    if tested.empty:
        return [
            w.paragraph(
                opening,
                f"No item has residuals from {FEWEST_PEOPLE} people in two of them, so DIF was not tested.",
            )
        ]
    rows = [
        [
            row.scale,
            row.item,
            row.group,
            f"{row.n:,}",
            w.estimate(row),
            w.starred(w.p_value(row.p_adj), row.flag),
            row.size,
        ]
        for row in tested.itertuples()
    ]
    direction = f"Logits; positive means easier to endorse than in the reference group, “{reference}”."
    table = Table(
        key,
        f"Differential item functioning by {variable}",
        *r.by_scale(["Item", "Group", md("*n*"), "Shift", w.P_ADJ, "Size"], rows, "llrrrl"),
        w.say(
            direction,
            md(
                r"*n* = people of the group with a residual on the item. Brackets hold unadjusted 95% intervals. \* Flagged."
            ),
        ),
        supplement=True,
    )
    drawn = tested["group"].unique()[:_MOST_GROUPS_DRAWN]
    shifts = Figure(
        key,
        f"Item shifts by {variable}",
        r.drawing("dif", tested[tested["group"].isin(drawn)], reference=reference),
        "Each item's shift from the reference group, with its interval, to either side of zero.",
        w.say(
            direction,
            "Lines are unadjusted 95% intervals, and filled markers are flagged.",
            w.only(len(drawn) < tested["group"].nunique(), f"Only the first {len(drawn)} groups are drawn."),
        ),
        supplement=r.items * len(drawn) > 40,
    )
    curves = _curves(r, key, variable)
    guide = md(
        "The items' shifts are in {} and {}{}.",
        *(
            w.figure(key),
            w.table(key),
            md(", and curves by group in {}", w.figure(curves[0].key)) if curves else "",
        ),
    )
    readings = [_reading(r, scale, variable) for scale in r.scales]
    return [w.paragraph(opening, guide), *readings, _impact(r, variable), table, shifts, *curves]


def section(r: Results) -> Section:
    groupings = r.analysis.groupings
    if not r.responses.groups:
        text = "No grouping variable was given, so invariance was not tested. The items may work differently in different groups."
        return Section("invariance", "Invariance", [w.paragraph(text)])
    alone = [name for name in r.responses.groups if name not in [g.variable for g in groupings]]
    blocks: list[Block] = (
        [w.paragraph(f"There is only one group by {listed(alone)}, so nothing to compare.")] if alone else []
    )
    impact = r("impact").dropna(subset="estimate")
    if len(impact):
        rows = [
            [
                row.scale,
                row.variable,
                row.group,
                f"{row.n:,}",
                row.reference,
                f"{row.n_reference:,}",
                w.estimate(row),
            ]
            for row in impact.itertuples()
        ]
        header = ["Variable", "Group", md("*n*"), "Reference", md("*n*"), "Difference"]
        note = md(
            "The group's mean minus the reference group's, in logits, with a 95% interval. Items with DIF were "
            "allowed their own location in each group. *n* = people with a response on the scale."
        )
        guide = md(
            "An item shows DIF when people at the same level of the trait answer it differently in different groups. "
            "That differs from *impact*, a difference in the trait itself, which {} gives.",
            w.table("impact"),
        )
        title = "Differences between the groups' means"
        blocks += [
            w.paragraph(guide),
            Table("impact", title, *r.by_scale(header, rows, "llrlrr"), note, len(rows) > 18),
        ]
    if step := advice.split_item(r):
        remedy = [w.finding(step.sentence)]
    for number, grouping in enumerate(groupings, 1):
        key = "dif" if number == 1 else f"dif_{number}"
        own = _variable(r, grouping, key)
        if step and grouping.variable in step.arguments["split"].values():
            own[len(r.scales) + 1 : len(r.scales) + 1] = remedy
        blocks += [Section(f"groups_{number}", f"By {grouping.variable}", own)] if len(groupings) > 1 else own
    return Section("invariance", "Invariance", blocks)
