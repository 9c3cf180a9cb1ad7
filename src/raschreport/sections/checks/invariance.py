"""Invariance: do the items work alike in all groups, and along numeric covariates?"""

from typing import Any

import pandas as pd

from raschreport.document.blocks import Block, Figure, Paragraph, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.checks import judgement
from raschreport.sections.results import MOST_ITEMS, Results, records
from raschreport.sections.topic import Check
from raschreport.statistics.dif import FEWEST_PEOPLE, LARGE, MODERATE, Grouping
from raschreport.statistics.summaries import ALPHA

_CAUSES = ("dif", "nonuniform_dif")
_MOST_NAMED, _MOST_PANELS, _MOST_GROUPS_DRAWN, _MOST_ROWS = 3, 6, 11, 8


def _variables(r: Results) -> list[str]:
    return list(dict.fromkeys([*(own.variable for own in r.analysis.groupings), *r.numeric]))


def _grouping(r: Results, variable: str) -> Grouping | None:
    return next((own for own in r.analysis.groupings if own.variable == variable), None)


def _tested(r: Results, name: str, scale: str | None = None, variable: str | None = None) -> pd.DataFrame:
    """The rows of `dif` or `nonuniform_dif` that could be estimated, for this model or one scale of it."""
    table = (r(name, scale) if scale else r.own(name)).dropna(subset="estimate")
    return table if variable is None else table[table["variable"] == variable]


def _small_groups(r: Results, grouping: Grouping, scale: str | None = None) -> list[str]:
    """The groups that could not be tested at all, as `a group of 3 people (“Other”)`."""
    tested = set(_tested(r, "dif", scale, grouping.variable)["group"])
    sizes = dict(zip(grouping.names[1:], grouping.counts.sum(axis=1)[1:], strict=True))
    return [f"{w.group(name)} ({w.people(int(size))})" for name, size in sizes.items() if name not in tested]


def untested(r: Results) -> list[str]:
    """For the conclusion's list of what was not tested."""
    if all(map(r.responses.is_time, _tested(r, "dif")["variable"])):
        return ["invariance between groups"]
    small = [name for grouping in r.analysis.groupings for name in _small_groups(r, grouping)]
    return [f"invariance in {'the group' if len(small) == 1 else 'the groups'} {w.some(small, 2)}"] * bool(
        small
    )


def _verdict(r: Results, scale: str) -> rules.Verdict:
    shifts, slopes = _tested(r, "dif", scale), _tested(r, "nonuniform_dif", scale)
    if shifts.empty:
        return rules.Verdict(
            rules.NOT_TESTED, "groups too small" if _variables(r) else "no groups to compare"
        )
    variables = list(dict.fromkeys(shifts["variable"]))
    flagged = {*shifts.loc[shifts["flag"], "item"], *slopes.loc[slopes["flag"], "item"]}
    small = sum(len(_small_groups(r, grouping, scale)) for grouping in r.analysis.groupings)
    apart = f", apart from {w.count(small, 'group')} too small to test" * bool(small)
    kinds = "uniform or non-uniform" if len(slopes) else "uniform"
    verdict = judgement.judge(
        r,
        scale,
        _CAUSES,
        flagged=judgement.tally(len(flagged), shifts["item"].nunique(), "item")
        + " by occasion" * bool(flagged and all(map(r.responses.is_time, variables)))
        + apart * bool(flagged),
        marked=bool((shifts["flag"] & (shifts["size"] != "negligible")).any()),
        clean=f"no {kinds} DIF by {w.some(variables, 3, 'or')}{apart}",
        weak=any(judgement.half_width(own) >= rules.WEAK_DIF for _, own in shifts.groupby("variable")),
    )
    return rules.Verdict(rules.PARTLY, verdict.evidence) if small and verdict.word == rules.MET else verdict


def size_of(row: Any) -> str:
    """A flagged shift's class. As in the ETS rules, a large one must also be clearly more than negligible."""
    if not row.flag:
        return ""
    reach = min(abs(row.lower), abs(row.upper)) * (1 if row.group else 2)
    return "moderate" if row.size == "large" and reach < MODERATE else str(row.size)


def _shifted(found: pd.DataFrame, variable: str) -> str:
    rows = records(found.sort_values("estimate", key=abs, ascending=False).head(_MOST_NAMED))
    one_group, rest = found["group"].nunique() == 1, len(found) - len(rows)
    cases = w.some(
        f"{w.item(row.item)} is {n.number(abs(row.estimate))} logits "
        f"{'easier' if row.estimate > 0 else 'harder'}{f' for {w.group(row.group)}' * (not one_group)} "
        f"({size_of(row)})"
        for row in rows
    )
    lead = f"For each SD more of {variable}"
    if rows[0].group:
        reference = w.group(rows[0].reference)
        lead = f"For {w.group(rows[0].group)} against {reference}" if one_group else f"Against {reference}"
    more = f"; {w.count(rest, 'smaller shift')} {w.be(rest)} flagged too" if rest else ""
    return f"{lead}, {cases}{more}."


def _gaps(r: Results, grouping: Grouping, scale: str) -> Text:
    """The comparisons that were not made: for want of people, or because a group never had the item."""
    table = r("dif", scale)[lambda rows: rows["variable"] == grouping.variable]
    gaps = table[table["estimate"].isna() & table["group"].isin(table.dropna(subset="estimate")["group"])]
    answers = pd.DataFrame(
        grouping.counts @ (r.analysis.patterns.values >= 0), list(grouping.names), list(r.names.values())
    )
    unasked = [
        not answers.at[row.group, row.item] or not answers.at[row.reference, row.item]
        for row in records(gaps)
    ]
    by_design, few = (
        list(dict.fromkeys(gaps.loc[[own == wanted for own in unasked], "item"])) for wanted in (True, False)
    )
    small, every = _small_groups(r, grouping, scale), " in every group" * (len(grouping.names) > 2)
    return w.say(
        w.only(small, f"Too few people are informative to test {w.some(small, 3, 'or')}."),
        w.only(few, f"Too few informative people answered {w.items(few, 3, 'or')} for a test{every}."),
        w.only(
            by_design,
            f"By design there is no comparison for {w.items(by_design, 3, 'or')}, which not every group has.",
        ),
    )


def _reading(r: Results, scale: str, variable: str) -> Paragraph:
    shifts, slopes = (_tested(r, name, scale, variable) for name in ("dif", "nonuniform_dif"))
    if shifts.empty:
        return w.paragraph(r.on(scale, "too few people are informative to test for DIF."))
    found, crossed, grouping = shifts[shifts["flag"]], slopes[slopes["flag"]], _grouping(r, variable)
    number, tested = found["item"].nunique(), shifts["item"].nunique()
    noun = "item" if tested == len(r.analysis.scores[scale].top) else "tested item"
    steeper = w.some(
        (
            f"{w.item(row.item)} ({'steeper' if row.estimate > 0 else 'flatter'} for {w.group(row.group)})"
            for row in records(crossed.sort_values("p_adj"))
        ),
        _MOST_NAMED,
    )
    return w.finding(
        r.on(scale, f"{w.out_of(number, tested, noun)} {w.be(number)} flagged for uniform DIF."),
        _shifted(found, variable) if number else None,
        w.only(
            not number and judgement.half_width(shifts) >= rules.WEAK_DIF,
            "This is weak evidence of invariance, since the typical interval reaches "
            f"{n.number(judgement.half_width(shifts))} logits to either side.",
        ),
        w.only(steeper, f"Non-uniform DIF is flagged in {steeper}."),
        judgement.meaning(_verdict(r, scale)) if number or steeper else None,
        w.only(len(slopes) and not steeper, "No item is flagged for non-uniform DIF."),
        judgement.unflagged(r, scale, _CAUSES, [*found["item"], *crossed["item"]], variable),
        _gaps(r, grouping, scale) if grouping else None,
    )


def _direction(r: Results, variable: str) -> str:
    grouping = _grouping(r, variable)
    against = f"than for {w.group(grouping.names[0])}" if grouping else f"for each SD more of {variable}"
    return f"Shifts are in logits; positive means easier {against}, at the same level of the trait."


def _shown(r: Results, table: pd.DataFrame) -> pd.DataFrame:
    most = max(MOST_ITEMS // table["group"].nunique(), 20)
    return r.foremost(table, most, table.sort_values("p_adj", kind="stable")["item"])


def _table(r: Results, key: str, variable: str) -> Table:
    table = _tested(r, "dif", variable=variable)
    shown, grouped = _shown(r, table), bool(_grouping(r, variable))
    slopes = {
        (row.scale, row.group, row.item): row
        for row in records(_tested(r, "nonuniform_dif", variable=variable))
    }
    rows = []
    for row in records(shown):
        slope = slopes.get((row.scale, row.group, row.item))
        crossing = (
            [n.number(slope.estimate), n.p_value(slope.p_adj, slope.flag)] if slope else [n.NOT_AVAILABLE] * 2
        )
        shift = [n.estimate(row), n.p_value(row.p_adj, row.flag), w.capital(size_of(row))]
        rows.append([row.scale, *[row.group] * grouped, row.item, *shift, *crossing * grouped])
    header: list[Text] = ["Item", "Shift", w.P_ADJ, "Size"]
    header = ["Group", *header, "Slope", w.P_ADJ] if grouped else header
    note = w.say(
        _direction(r, variable),
        "Brackets hold unadjusted 95% intervals, and only a flagged shift is given a size.",
        w.only(
            grouped,
            "Slope = the item’s slope in the group less that in the reference group (non-uniform DIF).",
        ),
        md(r"\* Flagged."),
        r.left_out(shown, table),
    )
    align = "llrrlrr" if grouped else "lrrl"
    title = f"Differential item functioning by {variable}"
    return Table(key, title, *r.by_scale(header, rows, align), note, supplement=True)


def _shifts(r: Results, key: str, variable: str) -> Figure:
    table, grouping = _tested(r, "dif", variable=variable), _grouping(r, variable)
    drawn = table["group"].unique()[:_MOST_GROUPS_DRAWN]
    shown = _shown(r, table[table["group"].isin(drawn)])
    columns = {name: name for name in ("estimate", "lower", "upper", "flag")}
    axis = f"Shift per SD of {variable} (logits; positive is easier)"
    return Figure(
        key,
        f"Item shifts by {variable}",
        r.drawing("dif", shown, reference=grouping.names[0], wording=r.wording)
        if grouping
        else r.drawing(
            "intervals",
            shown,
            row="item",
            panel="scale",
            reference=0,
            xlabel=axis,
            wording=r.wording,
            **columns,
        ),
        "Each item’s shift, with its interval, to either side of zero.",
        w.say(
            _direction(r, variable),
            "Lines are unadjusted 95% intervals, so one can exclude zero without a flag, which allows for "
            "the number of comparisons.",
            w.only(len(drawn) < table["group"].nunique(), f"Only the first {len(drawn)} groups are drawn."),
            r.left_out(shown, table),
        ),
        supplement=r.items * len(drawn) > 30 or r.crowded or not table["flag"].any(),
    )


def _curves(r: Results, key: str, variable: str) -> list[Figure]:
    """Those of the items with the most evidence of either kind of DIF, in that order."""
    ranked = pd.concat(
        [
            _tested(r, name, variable=variable)[["scale", "item", "variable", "p_adj", "estimate"]]
            for name in ("dif", "nonuniform_dif")
        ]
    )
    ranked = ranked.assign(size=-ranked["estimate"].abs()).sort_values(["p_adj", "size"], kind="stable")
    diagnosed = [name for own in r.causes if own.finding.variable == variable for name in own.at_fault]
    ranked = ranked.sort_values("item", key=lambda items: ~items.isin(diagnosed), kind="stable")
    chosen = ranked[["scale", "item", "variable"]].drop_duplicates().head(_MOST_PANELS)
    table = chosen.merge(r("group_curves"), on=["scale", "item", "variable"])
    if table.empty:
        return []
    groups = table["group"].unique()
    drawn = groups[: _MOST_GROUPS_DRAWN + 1]
    table["panel"] = [row.item + f" ({row.scale})" * r.several for row in records(table)]

    figure = Figure(
        f"{key}_curves",
        f"Characteristic curves by {variable}, for the items with the most evidence of DIF",
        r.drawing("group_curves", table[table["group"].isin(drawn)], wording=r.wording, first=diagnosed),
        "One panel per item shows each group’s mean score along the trait.",
        w.say(
            "Diagnosed and flagged items come first. Markers are observed mean scores (counted from 0) in "
            "up to four bins by the WLE, each of ten people or more. Dashed lines are the means expected "
            "with no DIF.",
            w.only(len(drawn) < len(groups), f"Only {len(drawn)} groups are drawn."),
        ),
        supplement=not diagnosed or r.several,
        spare=not diagnosed and not (ranked["p_adj"] < ALPHA).any(),
    )
    return [figure]


def _impact(r: Results, variable: str) -> list[Block]:
    table = r.own("impact")[lambda rows: rows["variable"] == variable].dropna(subset="estimate")
    if table.empty:
        return []
    clear = table[(table["lower"].round(2) > 0) | (table["upper"].round(2) < 0)]
    first = " on the first occasion" * r.repeated
    if clear.empty:
        return [
            w.finding(
                md(
                    "No group’s mean clearly differs from the reference group’s{} ({}).",
                    first,
                    w.table("impact"),
                )
            )
        ]
    rows = records(clear.sort_values("estimate", key=abs, ascending=False).head(_MOST_NAMED))
    cases = [
        md(
            "{} logits {} for {} (*d* = {})",
            f"{f'{row.scale} is ' * r.several}{n.number(abs(row.estimate))}",
            *("higher" if row.estimate > 0 else "lower", w.group(row.group), n.number(row.d)),
        )
        for row in rows
    ]
    rest = len(clear) - len(rows)
    return [
        w.finding(
            md(
                "Apart from any DIF, and against {}, {}{}{} ({}).",
                *(w.group(rows[0].reference) + first, "the trait is " * (not r.several), w.series(cases)),
                f"; {w.count(rest, 'smaller difference')} {w.be(rest)} clear too" * bool(rest),
                w.table("impact"),
            ),
            "A difference in the trait itself is not bias.",
        )
    ]


def _impact_table(r: Results) -> list[Table]:
    impact = r.own("impact").dropna(subset="estimate")
    rows = [
        [
            *(row.scale, f"{row.variable}: {row.group} against {row.reference}"),
            *(n.estimate(row), n.number(row.d), n.number(row.unadjusted)),
        ]
        for row in records(impact)
    ]
    header: list[Text] = ["Groups", "Difference", md("*d*"), "Ignoring DIF"]
    note = md(
        "Difference = the group’s mean less the reference group’s, in logits, with a 95% interval; items "
        "with DIF have their own location in each group. *d* = the same in pooled standard deviations; "
        "Ignoring DIF = with all items held equal."
    )
    title = "Differences between the groups’ means" + " on the first occasion" * r.repeated
    return [Table("impact", title, *r.by_scale(header, rows, "lrrr"), note, len(rows) > _MOST_ROWS)] * bool(
        rows
    )


def _by(r: Results, variable: str, key: str) -> tuple[list[Block], list[Block]]:
    """One variable's text, and its tables and figures."""
    opening = f"Shifts were estimated along {variable}"
    if grouping := _grouping(r, variable):
        sizes = zip(grouping.names, grouping.counts.sum(axis=1), strict=True)
        named = [f"{w.group(name)} ({size:,})" for name, size in sizes]
        first = "Occasion" if r.responses.is_time(variable) else f"For {variable}, the reference group"
        opening = f"{first} {named[0]} was compared with {w.some(named[1:], 8)}"
    if _tested(r, "dif", variable=variable).empty:
        reason = (
            f"DIF by {variable} was not tested, because that takes two items that were each answered by "
            f"{FEWEST_PEOPLE} informative people in the reference group and in another."
        )
        return [w.paragraph(reason), *_impact(r, variable)], []
    figures = [_shifts(r, key, variable), *(_curves(r, key, variable) if grouping else [])]
    guide = md("{} ({}).", opening, w.pointers(w.table(key), *(w.figure(own.key) for own in figures)))
    text = [w.paragraph(guide), *(_reading(r, scale, variable) for scale in r.scales), *_impact(r, variable)]
    return text, [_table(r, key, variable), *figures]


def _sections(r: Results) -> list[Section]:
    variables = _variables(r)
    alone = [name for name in r.responses.groups if name not in variables]
    if not variables:
        reason = f"there is only one group by {w.some(alone)}" if alone else "no grouping variable was given"
        text = f"Invariance was not tested, because {reason}. The items may work differently between groups."
        return [Section("invariance", "Invariance", [w.paragraph(text)])]
    guide = w.paragraph(
        "An item shows differential item functioning (DIF) when people at the same level of the trait answer "
        "it differently: by a constant shift (uniform DIF), or by a different slope (non-uniform DIF).",
        w.only(alone, f"There is only one group by {w.some(alone)}, and so nothing to compare."),
    )
    own = [_by(r, variable, "dif" + f"_{k}" * (k > 1)) for k, variable in enumerate(variables, 1)]
    if len(own) == 1:
        return [Section("invariance", "Invariance", [guide, *own[0][0], *_impact_table(r), *own[0][1]])]
    parts = [
        Section(f"groups_{k}", f"By {variable}", [*text, *floats])
        for k, (variable, (text, floats)) in enumerate(zip(variables, own, strict=True), 1)
    ]
    return [Section("invariance", "Invariance", [guide, *_impact_table(r), *parts])]


def _method(r: Results) -> Text | None:
    return w.only(
        _variables(r),
        "Differential item functioning (DIF) was estimated from the conditional likelihood, which "
        "differences in the trait do not affect: as a shift of all of an item’s thresholds"
        + ", and as a difference in its slope"
        * bool(r.analysis.groupings)
        + ". Flagged items left the anchor one at a time. Intervals for DIF and for group means are normal "
        "approximations.",
    )


def _rule(r: Results) -> Text | None:
    return w.only(
        _variables(r),
        md(
            "For DIF, {} is Šidák-adjusted over a variable’s items and groups. A flagged shift is "
            "*negligible* below {} logits, *large* from {} if its interval also lies beyond {}, and "
            "otherwise *moderate*. These bounds are converted from the ETS rules for binary items "
            "[@zwick2012]{}. The absence of flags is inconclusive when the typical interval reaches {} "
            "logits to either side. DIF hardly changes a comparison of means if it moves the difference by "
            "less than {} standard deviations.",
            w.P_ADJ,
            *map(n.number, (MODERATE, LARGE, MODERATE)),
            ", and apply to two standard deviations of a numeric covariate" * bool(r.numeric),
            *map(n.number, (rules.WEAK_DIF, rules.BIAS)),
        ),
    )


CHECK = Check("invariance", _verdict, _method, _rule, _sections)
