"""The page that a clinic prints: from a person's answers to a measure, with pencil and paper."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import batched, zip_longest

import pandas as pd

from raschreport.document.blocks import Alert, Block, Document, Section, Table, Text, md, prefixed
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic

# Sums stand in so many blocks side by side, and the hurdle model's table has so many columns to a part.
_BLOCKS, _COLUMNS = 3, 9
# A page with more rows of sums and severities than this is left to the export.
_MOST_ROWS = 120


def _conversion(rows: pd.DataFrame) -> str:
    """`0 (Never) → 3; 1 (Often) → 2`."""
    return "; ".join(
        f"{row.code}{f' ({row.label})' * (row.label not in ('', row.code))} → {n.whole(row.points)}"
        for row in records(rows)
    )


def _key(r: Results) -> Table:
    """Questions that are converted alike share a row. Sums come last, since they are converted last."""
    columns = {part for item in r.responses.items for part in item.parts}
    versions: dict[str, dict[str, str]] = defaultdict(dict)
    for (question, group), rows in r("key").groupby(["question", "group"], sort=False):
        versions[str(question)][str(group)] = _conversion(rows)
    alike: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for question, by_group in versions.items():
        summed = question not in columns
        for conversion in dict.fromkeys(by_group.values()):
            groups = [w.group(name) for name, own in by_group.items() if own == conversion and name]
            partly = groups and len(groups) < len(r.analysis.forms)
            whom = f" (for {w.some(groups, len(groups))})" if partly else ""
            alike[summed, conversion].append(
                f"the points of {question} together{whom}" if summed else question + whom
            )
    rows = [
        [", ".join(names), text] for (_, text), names in sorted(alike.items(), key=lambda pair: pair[0][0])
    ]
    left_out = list(r.responses.left_out)
    if len(rows) == 1 and not left_out:
        rows[0][0] = f"All {w.spelled(len(columns))}"
    unused = (r.analysis.scores["pcm"].top < [item.top for item in r.responses.items]).any()
    note = w.say(
        w.only(
            any(summed for summed, _ in alike),
            "Where points are taken together, the new points replace them.",
        ),
        w.only(unused, "An extreme answer or total that nobody in the study had scores as its neighbour."),
        w.only(left_out, f"Not scored: {w.some(left_out, 30)}."),
    )
    return Table("key", "From answers to points", ["Questions", "Answer → points"], rows, "ll", note)


def _for(group: object) -> str:
    return f", for {w.group(str(group))}" * bool(group)


def _sums(r: Results) -> list[Table]:
    tables = []
    for number, (group, table) in enumerate(r("hand_scores").groupby("group", sort=False), 1):
        cells = [
            [n.whole(row.sum), n.number(row.measure), n.number(row.se), n.whole(row.rescaled)]
            for row in records(table)
        ]
        blocks = list(batched(cells, -(-len(cells) // _BLOCKS)))
        rows = [[cell for own in line for cell in own] for line in zip_longest(*blocks, fillvalue=[""] * 4)]
        marked: list[list[Text]] = [
            [md("**{}**", c) if c and not j % 4 else c for j, c in enumerate(row)] for row in rows
        ]
        header: list[Text] = ["Sum", "Measure", md("*SE*"), "0–100"]
        key, title = (
            "hand_scores" + f"_{number}" * (number > 1),
            f"From the sum to the measure (WLE, in logits) and its standard error{_for(group)}",
        )
        tables.append(Table(key, title, header * len(blocks), marked, "r" * 4 * len(blocks)))
    return tables


def _with_error(value: float, error: float) -> str:
    return f"{n.number(value, 1)} ({n.number(error, 1)})"


def _severities(r: Results) -> list[Table]:
    tables: list[Table] = []
    for group, table in r("hurdle_scores").groupby("group", sort=False):
        presence = r("scores", "presence")[lambda rows, group=group: rows["group"] == group]
        # Items that nobody lacked are present in any case, and are not on the presence scale.
        by_number = {row.score + table["present"].min(): row for row in records(presence)}
        cells = {(row.sum, row.present): row for row in records(table) if row.present}
        for numbers in batched(sorted(set(table["present"]) - {0}), _COLUMNS):
            first = [_with_error(by_number[m].wle, by_number[m].wle_se) for m in numbers]
            rows: list[list[Text]] = [[md("**Presence**"), *first]]
            for total in sorted({total for total, m in cells if m in numbers}):
                found = (cells.get((total, m)) for m in numbers)
                values = [_with_error(own.severity_eap, own.severity_sd) if own else "" for own in found]
                rows.append([md("**{}**", n.whole(total)), *values])
            none = by_number.get(0)
            note = w.say(
                "Logits (standard error) of severity, and in the first row of presence.",
                none and f"With none present, presence is {_with_error(none.wle, none.wle_se)}.",
            )
            key = "hurdle_scores" + f"_{len(tables) + 1}" * bool(tables)
            title = f"Severity, by the sum (rows) and the number of items present (columns){_for(group)}"
            tables.append(
                Table(key, title, ["Sum", *map(n.whole, numbers)], rows, "r" * (len(numbers) + 1), note)
            )
    return tables


def _loss(r: Results) -> str | None:
    if r("hurdle_precision").empty:
        return None
    row = r.row("hurdle_precision", "severity")
    return (
        f"Ignoring which items they are moves severity by about {n.number(row.difference)} logits, and its "
        f"standard error from {n.number(row.se_pattern)} to {n.number(row.se_table)}."
    )


def _cutoffs(r: Results) -> str | None:
    sums = [
        n.whole(row.score) + f" (for the original {n.whole(row.cutoff)})" * (row.score != row.cutoff)
        for row in r.rows("cutoffs")
    ]
    subject = "The cut-offs are" if len(sums) > 1 else "The cut-off is"
    return f"{subject} {w.some(sums, len(sums))} or more." if sums else None


def _caution(r: Results) -> list[Block]:
    if not r.converged:
        return [Alert("Sampling did not converge, so these tables should not be used.")]
    if r.unmendable or {"miskeyed", "wording", "dimensions"} & {own.finding.cause for own in r.causes}:
        return [
            Alert(
                "These items do not form one Rasch scale as they stand. Read the report’s conclusion first."
            )
        ]
    return []


def section(r: Results) -> Section:
    sums, severities, groups = _sums(r), _severities(r), list(r.analysis.forms)
    pooled = any(len(split.groups) > 1 for item in r.responses.items for split in item.splits)
    steps = w.paragraph(
        md(
            "Convert each answer to points ({}), add up the points, and look up the sum ({}).",
            w.table("key"),
            w.pointers(*(w.table(t.key) for t in sums)),
        ),
        w.only(len(groups) > 1, f"Use the table for the person’s {w.some(r.analysis.split_by)}."),
        w.only(pooled, f"A group that has none takes the one for {w.group(groups[0])}."),
        "Every question must be answered; the calibration file scores anyone else.",
        _cutoffs(r),
    )
    blocks: list[Block] = [*_caution(r), steps]
    if severities:
        together = [" + ".join(item.parts) for item in r.responses.items if len(item.parts) > 1]
        counting = w.paragraph(
            md(
                "For the hurdle model, also count the items that are *present*, which are those with more "
                "than {}, and look up that number with the sum ({}).",
                f"{n.whole(r.responses.lowest)} point{'s' * (r.responses.lowest != 1)}",
                w.pointers(*(w.table(own.key) for own in severities)),
            ),
            w.only(
                together,
                f"Count {w.some(dict.fromkeys(together), 12)} as one "
                f"item{' each' * (len(set(together)) > 1)}, present if above its lowest possible points.",
            ),
            _loss(r),
        )
        blocks.append(counting)
    return Section("scoring", "Scoring by hand", [*blocks, _key(r), *sums, *severities], own_page=True)


def page(title: str, results: Mapping[str, Results]) -> Document:
    """The page alone, for one scale (under "") or for each subscale."""
    sections = [
        replace(prefixed([section(r)], f"s{number}_")[0], title="Scoring by hand" + f": {name}" * bool(name))
        for number, (name, r) in enumerate(results.items())
    ]
    return Document(title, (), "journal", sections)


def _supplement(r: Results) -> list[Section]:
    """Spare where it would be long, or where nobody is given every item."""
    own, values = section(r), r.analysis.patterns.values
    rows = sum(len(block.rows) for block in own.blocks if isinstance(block, Table))
    whole = any(((values >= 0) == form).all(axis=1).any() for form in r.analysis.forms.values())
    return [replace(own, spare=rows > _MOST_ROWS or not whole)]


TOPIC = Topic(supplement=_supplement)
