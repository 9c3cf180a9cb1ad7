"""Change over time, on one scale or on each subscale: in the mean, between groups, and person by person."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic
from raschreport.statistics.dif import FEWEST_PEOPLE
from raschreport.statistics.summaries import ALPHA

# By subscale; one scale is under "".
type Scales = Mapping[str, Results]

_MOST_ROWS, _MOST_DRAWN, _MOST_NAMED = 16, 8, 3
_BY_CHANCE = n.percent(ALPHA / 2, 1)


def _label(r: Results, time: Any = None) -> str:
    """Of an occasion as the tables have it, or of the first."""
    occasions = r.responses.occasions
    assert occasions is not None
    return occasions.labels[0 if time is None else occasions.values.tolist().index(time)]


def _when(r: Results, time: Any = None) -> str:
    label = _label(r, time)
    return f"occasion {label}" if label.replace(".", "").isdigit() else w.group(label)


def _rows(scales: Scales, name: str) -> pd.DataFrame:
    """A table of all the scales, with the words for each row's `part`, `occasion` and `who`."""
    tables = []
    for subscale, r in scales.items():
        table = r(name)
        variables = table["variable"][table["variable"] != ""].nunique()
        tables.append(
            table.assign(
                part=[", ".join(filter(None, [subscale, own * (own != "pcm")])) for own in table["scale"]],
                occasion=[_label(r, time) for time in table["time"]],
                who=[
                    f"{row.variable}: " * (variables > 1 and bool(row.group)) + (row.group or "Everyone")
                    for row in records(table)
                ],
            )
        )
    table = pd.concat(tables, ignore_index=True)
    return table.assign(part=table["part"].replace("", "all responses")) if table["part"].any() else table


def _table(
    key: str, title: Text, table: pd.DataFrame, columns: Mapping[Text, Callable[[Any], str]], note: Text
) -> Table:
    """With those of the columns for scale, occasion and group that tell its rows apart."""
    named = {"part": "Scale", "occasion": "Occasion", "who": "Group"}
    labels = [name for name in named if table[name].nunique() > 1 or (name == "who" and table["group"].any())]
    rows = [
        [*(getattr(row, name) for name in labels), *(cell(row) for cell in columns.values())]
        for row in records(table)
    ]
    header: list[Text] = [*map(named.__getitem__, labels), *columns]
    return Table(
        key, title, header, rows, "l" * len(labels) + "r" * len(columns), note, len(rows) > _MOST_ROWS
    )


def _span(r: Results) -> str:
    later = r("occasions")["time"].iloc[1:].tolist()
    return f"from {_when(r)} to {_when(r, later[0]) if len(later) == 1 else 'each later occasion'}"


def attendance(r: Results) -> str:
    first, *later = r.rows("occasions")
    once = int((r.analysis.repeated["pcm"].seen.sum(axis=1) == 1).sum())
    if all(row.n == row.n_both == first.n for row in later):
        return f"Everyone responded on {'both' if len(later) == 1 else 'all'} occasions."
    others = w.some((f"{row.n:,} on {_when(r, row.time)}" for row in later), len(later))
    kept = f" The {w.people(once)} who responded only once {w.be(once)} included." * bool(once)
    return f"There are responses from {w.people(first.n)} on {_when(r)}, and from {others}.{kept}"


def _clear(row: Any) -> bool:
    return bool(round(row.lower, 2) > 0 or round(row.upper, 2) < 0)


def _precision(row: Any, sign: int = 1) -> Text:
    """With a `sign` of -1, the interval is that of a fall."""
    limits = sorted([sign * row.lower, sign * row.upper])
    return md("95% interval {}; *d* = {}", n.interval(*limits), n.number(row.d))


def _last(r: Results, name: str, scale: str = "pcm") -> pd.DataFrame:
    """The rows of the latest occasion that has an estimate."""
    known = r("change", scale).dropna(subset="estimate")
    table = r(name, scale)
    return table[table["time"].isin(known["time"].iloc[-1:])]


def _mean(r: Results, subject: str, scale: str = "pcm") -> Text:
    if (last := _last(r, "change", scale)).empty:
        return f"Too few people responded twice to estimate a change in {subject}."
    row = records(last)[0]
    span = f"From {_when(r)} to {_when(r, row.time)}, {subject}"
    if not _clear(row):
        return md("{} did not clearly change ({} logits; {}).", span, n.number(row.estimate), _precision(row))
    moved, sign = ("rose", 1) if row.estimate > 0 else ("fell", -1)
    return md("{} {} by {} logits ({}).", span, moved, n.number(abs(row.estimate)), _precision(row, sign))


def _differences(r: Results, most: int) -> Text | None:
    rows = sorted(records(_last(r, "change_difference")), key=lambda row: -abs(row.estimate) / row.sd)
    said = []
    for row in rows[:most]:
        between = f"in {w.group(row.group)} less that in {w.group(row.reference)}"
        verdict = "" if _clear(row) else ", which is no clear difference"
        said.append(
            md(
                "The change {} is {} logits ({}){}.",
                between,
                n.number(row.estimate),
                _precision(row),
                verdict,
            )
        )
    rest = f"{'That is' if most == 1 else 'Those are'} the plainest of {w.count(len(rows), 'comparison')}."
    return w.say(*said, w.only(len(rows) > most, rest))


def _people(r: Results, full: bool = True) -> Text | None:
    rows = records(_last(r, "reliable_change"))
    if not rows:
        return None
    up, down = (n.percent(share).replace("<", "under") for share in (rows[0].increased, rows[0].decreased))
    return w.say(
        f"Of the {w.people(rows[0].n)} who responded on both {_when(r)} and {_when(r, rows[0].time)}, {up} "
        f"rose reliably and {down} fell reliably.",
        w.only(
            full,
            f"So {up} improved and {down} worsened if a higher score is better, and the reverse if a lower "
            "one is.",
        ),
    )


def _shifting(r: Results) -> list[Any]:
    """The causes that matter and have to do with the occasion."""
    return [own for own in r.causes if r.responses.is_time(own.finding.variable)]


def summary(r: Results, subject: str = "the mean", full: bool = False) -> Text | None:
    if not r.repeated:
        return None
    return w.say(
        _mean(r, subject),
        _differences(r, 1),
        _people(r, full),
        w.only(_shifting(r), "These figures do not allow for the items that work differently over time."),
    )


def directions(scales: Scales) -> Text:
    """In brief, for many subscales."""
    found: dict[str, list[str]] = {"rose": [], "fell": [], "did not clearly change": []}
    apart = [name for name, r in scales.items() if any(map(_clear, records(_last(r, "change_difference"))))]
    for name, r in scales.items():
        for row in records(_last(r, "change"))[:1]:
            found[
                "did not clearly change" if not _clear(row) else "rose" if row.estimate > 0 else "fell"
            ] += [name]
    said = [f"{verb} in {w.some(names, len(names))}" for verb, names in found.items() if names]
    return w.say(
        w.only(said, f"From the first occasion to the last, the mean {w.clauses(said)}."),
        w.only(apart, f"Groups clearly differ in their change in {w.some(apart, len(apart))}."),
    )


def _stability(r: Results) -> Text:
    """DIF by occasion, which the common thresholds assume to be absent."""
    table = r("dif", "pcm")[lambda rows: rows["variable"].map(r.responses.is_time).astype(bool)]
    if (table := table.dropna(subset="estimate")).empty:
        return "Too few people are informative to test whether the items work alike on every occasion."
    flagged = table[table["flag"]]
    if causes := _shifting(r):
        moved = abs(causes[0].finding.consequence)
        return w.say(
            f"Not all items work alike on every occasion: the diagnosis finds {causes[0].label}.",
            w.only(
                np.isfinite(moved),
                f"Allowing for that would move the mean change by about {n.number(moved)} logits.",
            ),
        )
    number = flagged["item"].nunique()
    found = f"{w.capital(w.count(number, 'item'))} {w.be(number)} flagged for DIF by occasion"
    if flagged.empty:
        return f"{found}."
    largest = n.number(flagged["estimate"].abs().max())
    return f"{found}, by at most {largest} logits, and the diagnosis does not find that to matter."


def _unpaired(r: Results) -> Text | None:
    return w.only(any(r.responses.is_time(own.variable) for own in r.diagnosis.findings), _UNPAIRED)


def _carry_over(r: Results) -> Text:
    row = r.rows("carry_over")[0]
    if not np.isfinite(row.estimate):
        return "Too few people are informative to test for carry-over."
    found = f"An item’s residuals correlate at {n.estimate(row, n.bounded)} between successive occasions"
    if not row.flag:
        return f"{found}, so no carry-over is detected."
    last = records(_last(r, "change"))[:1]
    return w.say(
        f"{found}, so there is carry-over.",
        *(
            f"With no item used on both occasions, the trait’s correlation between {_when(r)} and "
            f"{_when(r, own.time)} is {n.bounded(own.correlation_apart)}, against "
            f"{n.bounded(own.correlation)} from all items."
            for own in last
            if np.isfinite(own.correlation_apart)
        ),
    )


_OF_CARRY_OVER = (
    "Carry-over is the tendency to repeat one’s own answer to an item, beyond what the trait explains. The "
    "model does not include it. It hardly affects the mean change, but it raises the correlation over time, "
    "makes the thresholds’ intervals somewhat too narrow, and makes the tests of reliable change and of DIF "
    "by occasion conservative."
)
_UNPAIRED = "The diagnosis compares the occasions without pairing, so its difference is not the mean change."


def _carry_over_table(scales: Scales) -> list[Table]:
    rows = [
        [
            *[name] * bool(name),
            row.item or "All items",
            n.whole(row.n),
            n.estimate(row, n.bounded),
            n.p_value(row.p_adj, row.flag),
        ]
        for name, r in scales.items()
        for row in records(
            r("carry_over").fillna({"item": ""}).dropna(subset="estimate").head(101 // len(scales))
        )
    ]
    header: list[Text] = [*["Subscale"] * ("" not in scales), "Item", md("*n*"), "Correlation", w.P_ADJ]
    note = md(
        "Correlation = of the item’s residuals, given the totals, on a person’s successive occasions, with "
        "a 95% "
        r"interval; *n* = people with such a pair. \* Flagged (one-sided; Šidák-adjusted for single items)."
    )
    align = "l" * (len(header) - 3) + "rrr"
    return [Table("carry_over", "Carry-over between occasions", header, rows, align, note, True)] * bool(rows)


def _mean_floats(scales: Scales, r: Results) -> list[Block]:
    table = _rows(scales, "change")
    if (known := table.dropna(subset="estimate")).empty:
        return []
    columns: dict[Text, Callable[[Any], str]] = {
        md("*n*"): lambda row: n.whole(row.n),
        "Both": lambda row: n.whole(row.n_both),
        "Change": n.estimate,
        md("*d*"): lambda row: n.number(row.d),
        "Correlation": lambda row: (
            f"{n.bounded(row.correlation)} "
            + n.interval(row.correlation_lower, row.correlation_upper, n.bounded)
        ),
    }
    note = w.say(
        md(
            "*n* = people who responded on either occasion; Both = on both. Change = the later mean less "
            "the first, "
            "in logits; *d* = the same in standard deviations of the trait on the first occasion; "
            "Correlation = of the trait between the two, free of measurement error."
        ),
        w.only(len(known) < len(table), f"Rows with fewer than {FEWEST_PEOPLE} people on both are left out."),
    )
    floats: list[Block] = [_table("change", f"Mean change {_span(r)}", known, columns, note)]
    if len(between := _rows(scales, "change_difference")):
        between["who"] += " less " + between["reference"]
        note = md(
            "Difference = one group’s mean change less the other’s, in logits; *d* = the same in their "
            "pooled "
            "standard deviations on the first occasion. The intervals are not adjusted for their number."
        )
        columns = {"Difference": n.estimate, md("*d*"): lambda row: n.number(row.d)}
        floats.append(
            _table("change_difference", "Differences in change between groups", between, columns, note)
        )
    groups = known["who"].unique()
    drawn = known[known["who"].isin(groups[:_MOST_DRAWN])]
    start = drawn.drop_duplicates(["part", "who"]).assign(
        occasion=_label(r), estimate=0.0, lower=0.0, upper=0.0
    )
    figure = Figure(
        "change",
        "Mean change since the first occasion",
        r.drawing(
            "lines",
            pd.concat([start, drawn])[["part", "who", "occasion", "estimate", "lower", "upper"]],
            **{"x": "occasion", "y": "estimate", "lower": "lower", "upper": "upper"},
            hue="who" if len(groups) > 1 else None,
            panel="part" if known["part"].any() else None,
            xlabel="Occasion",
            ylabel="Change (logits)",
        ),
        "Lines run from zero on the first occasion to the mean change on each later one.",
        w.say(
            "Vertical lines are 95% intervals.",
            w.only(len(groups) > _MOST_DRAWN, f"Only the first {_MOST_DRAWN - 1} groups are drawn."),
        ),
        spare=len(known) == known["part"].nunique(),
    )
    return [*floats, figure]


def _person_floats(scales: Scales, r: Results) -> list[Block]:
    table = _rows(scales, "reliable_change")
    if (known := table.dropna(subset="increased")).empty:
        return []
    columns: dict[Text, Callable[[Any], str]] = {
        md("*n*"): lambda row: n.whole(row.n),
        "Rose": lambda row: n.percent(row.increased, 1),
        "No reliable change": lambda row: n.percent(max(round(1 - row.increased - row.decreased, 9), 0), 1),
        "Fell": lambda row: n.percent(row.decreased, 1),
    }
    note = w.say(
        md("*n* = people who responded on both occasions."),
        f"If nobody changed, up to about {_BY_CHANCE} would seem to rise, and as many to fall.",
        w.only(
            len(known) < len(table),
            f"Rows that would describe fewer than {FEWEST_PEOPLE} people are left out.",
        ),
    )
    drawn = known if len(known) <= 2 * _MOST_ROWS else known[known["group"] == ""]
    names = [name for name in ("occasion", "who") if drawn[name].nunique() > 1] or ["who"]
    shares = [
        pd.DataFrame(
            {"part": drawn["part"], "row": drawn[names].agg(", ".join, axis=1), "kind": kind}
            | {
                name: 100 * drawn[column + end]
                for name, end in (("share", ""), ("low", "_lower"), ("high", "_upper"))
            }
        )
        for kind, column in (("Rose", "increased"), ("Fell", "decreased"))
    ]
    figure = Figure(
        "reliable_change",
        "Shares of people who changed reliably",
        r.drawing(
            "intervals",
            pd.concat(shares),
            **{"row": "row", "estimate": "share", "lower": "low", "upper": "high", "hue": "kind"},
            panel="part" if known["part"].any() else None,
            reference=100 * ALPHA / 2,
            xlabel="People (%)",
        ),
        "The shares who rose and who fell, with their intervals, against the share that chance would give.",
        f"Lines are 95% intervals. The dashed line is the {_BY_CHANCE} that chance alone would give at most.",
    )
    return [_table("reliable_change", f"Reliable change {_span(r)}", known, columns, note), figure]


def _smallest(r: Results) -> pd.DataFrame:
    """Of the first form, where items are split."""
    table = r("smallest_change", "pcm")
    return table[table["group"] == table["group"].iloc[0]]


def _detectable(r: Results) -> str:
    table = _smallest(r)
    points, logits = (table[[f"increase{end}", f"decrease{end}"]].stack().dropna() for end in ("", "_logits"))
    if points.empty:
        return "The scale is too short for any change in one person to be reliable."
    least, most = int(points.min()), int(points.max())
    amount = f"{least} to {most} points" if least < most else f"{least} points"
    where = ", depending on where a person starts" * (least < most)
    lowest = f"{n.number(logits.min(), 1)} logits or more"
    return f"The smallest detectable change is {amount} of the sum score ({lowest}){where}."


def _smallest_figure(scales: Scales, r: Results) -> list[Figure]:
    table = pd.concat(
        _smallest(own).assign(part=name, kind=kind, points=lambda rows, column=column: rows[column])
        for name, own in scales.items()
        for kind, column in (("Rise", "increase"), ("Fall", "decrease"))
    ).dropna(subset="points")
    if table.empty:
        return []
    split = [next(iter(own.analysis.forms)) for own in scales.values() if len(own.analysis.forms) > 1]
    figure = Figure(
        "smallest_change",
        "Smallest detectable change along the scale",
        r.drawing(
            "lines",
            table[["part", "kind", "score", "points"]].astype({"points": int}),
            **{"x": "score", "y": "points", "hue": "kind", "markers": table["score"].max() <= 40},
            panel=None if "" in scales else "part",
            xlabel="Sum score on the first occasion",
            ylabel="Points",
        ),
        "For each first score, the fewest points by which it must rise or fall.",
        w.say(
            "For people who answered every item, each counted from 0. A line ends where the scale leaves no "
            "room for a reliable change.",
            w.only(
                split,
                "Where items are split, it is for the items of "
                f"{w.some(map(w.group, dict.fromkeys(split)))}.",
            ),
        ),
    )
    return [figure]


def _each(scales: Scales, words: Callable[[Results], Text | None]) -> list[Block]:
    """A paragraph for the scale, or for each subscale under its name."""
    said = {name: w.say(words(r)) for name, r in scales.items()}
    return [
        w.finding(w.only(name, md("*{}.*", w.capital(name))), text)
        for name, text in said.items()
        if text != w.say()
    ]


def _see(text: str, floats: list[Any]) -> Text:
    refs = (w.table(own.key) if isinstance(own, Table) else w.figure(own.key) for own in floats)
    return md("{} ({}).", text, w.pointers(*refs)) if floats else f"{text}."


def _of_means(r: Results) -> Text:
    last = records(_last(r, "change"))[:1]
    return w.say(
        _mean(r, "the mean"),
        *(
            f"The trait correlates at {n.bounded(row.correlation)} "
            f"{n.interval(row.correlation_lower, row.correlation_upper, n.bounded)} between those occasions."
            for row in last
        ),
        _differences(r, _MOST_NAMED),
        *(
            [
                "That is on the partial credit scale, which the sum score follows.",
                _mean(r, "presence", "presence") if last else None,
                "No change is given for severity, since the items that measure it differ with presence.",
            ]
            if r.several
            else []
        ),
    )


def section(scales: Scales) -> Section:
    r = next(iter(scales.values()))
    means, carried = _mean_floats(scales, r), _carry_over_table(scales)
    persons = [*_person_floats(scales, r), *_smallest_figure(scales, r)]
    assumed = (
        "Change is measured on thresholds that are common to the occasions, and takes a person’s answers to "
    )
    premises: list[Block] = [
        w.paragraph(_see(f"{assumed}be independent given the trait. Both were tested", carried)),
        *_each(scales, lambda own: w.say(_stability(own), _unpaired(own), _carry_over(own))),
        *[w.finding(_OF_CARRY_OVER)] * any(own("carry_over")["flag"].iloc[0] for own in scales.values()),
        *carried,
    ]
    mean = _see("Each later occasion is compared with the first", means)
    reliable = _see("A person’s change is called reliable if it exceeds measurement error", persons)
    parts = [
        Section("mean_change", "Mean change", [w.paragraph(mean), *_each(scales, _of_means), *means]),
        Section(
            "reliable_change",
            "Change in individuals",
            [
                w.paragraph(reliable),
                *_each(scales, lambda own: w.say(_people(own), _detectable(own))),
                *persons,
            ],
        ),
        Section("stability", "Stability of the items", premises),
    ]
    return Section("change", "Change over time", parts)


def _methods(r: Results) -> Text | None:
    return w.only(
        r.repeated,
        w.say(
            "The thresholds were fitted to all occasions together. The checks of items and of groups used "
            "one occasion of each person, chosen at random, so that nobody counts twice; DIF by occasion "
            "used all. The distribution of sum scores, and the groups’ means, are those of the first.",
            "For mean change, the trait on the first and on a later occasion was taken as bivariate normal, "
            "with "
            "weak priors on the means and standard deviations and a uniform one on the correlation. Its "
            "posterior "
            "was approximated at the mode, and moved with each draw of the thresholds. Everyone who "
            "responded on "
            "either occasion was used, which allows for dropout that depends on the first occasion’s "
            "responses, but not for dropout that depends on later or unobserved ones.",
            "A person’s change was called reliable by a two-sided mid-probability test at the 5% level, "
            "from the exact distribution of the two totals given their sum.",
        ),
    )


TOPIC = Topic(
    sections=lambda r: [section({"": r})] if r.repeated else [],
    conclusion=lambda r: summary(r, full=True),
    methods=_methods,
    paper_methods=lambda r: w.only(
        r.repeated,
        "Change was estimated on common thresholds, with the trait bivariate normal over each pair of "
        "occasions "
        "and people with one occasion included. Each person’s change was tested exactly, at the 5% level.",
    ),
    paper_results=summary,
)
