"""The Data section."""

import numpy as np

from raschreport.document.blocks import Block, Bullets, Figure, Section, Table, Text, md
from raschreport.responses.phrases import agree
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics.summaries import weighted_moments


def _people(r: Results, count: int) -> str:
    return f"{w.people(count)} ({n.percent(count / r.people, 1)})" if count else "nobody"


def _extremes(r: Results) -> str:
    values, count = r.analysis.patterns.values, r.analysis.patterns.count
    top = np.array([item.top for item in r.responses.items])
    floor, ceiling = (int(count[((values == end) | (values < 0)).all(axis=1)].sum()) for end in (0, top))
    score = "the lowest possible score" + " on the items answered" * (not r.complete)
    if not floor and not ceiling:
        return f"Nobody is at the floor ({score}) or at the ceiling."
    return f"The floor ({score}) holds {_people(r, floor)}, and the ceiling holds {_people(r, ceiling)}."


def _completeness(r: Results) -> Text:
    if r.complete:
        return "Everyone answered every item."
    gaps, count = (r.analysis.patterns.values < 0).sum(axis=1), r.analysis.patterns.count
    missing, complete = int(gaps @ count), int(count[gaps == 0].sum())
    return w.say(
        f"Of the {r.people * r.items:,} possible responses, {w.spelled(missing)} "
        f"({n.percent(missing / (r.people * r.items), 1)}) {agree(missing, 'is', 'are')} missing, and "
        + (f"{_people(r, complete)} answered every item." if complete else "nobody has a complete set."),
        w.only(
            r.derived(lambda step: step.within is not None),
            "Each part of a split item counts as missing outside its own group.",
        ),
        "People with missing responses were kept, and nothing was imputed.",
    )


def _sum_scores(r: Results) -> Text | None:
    values, count = r.analysis.patterns.values, r.analysis.patterns.count
    complete = (values >= 0).all(axis=1)
    if count[complete].sum() < 2:
        return None
    lowest = r.items * r.responses.lowest
    mean, sd = weighted_moments(values[complete].sum(axis=1) + float(lowest), count[complete])
    highest = lowest + sum(item.top for item in r.responses.items)
    return md(
        "{} sum of the codes, which can run from {} to {}, has a mean of {} (*SD* = {}).",
        "The" if r.complete else "Among those who answered every item, the",
        *(n.whole(lowest), n.whole(highest), n.number(mean), n.number(sd)),
    )


def _item_table(r: Results) -> Table:
    worded = any(item.wording for item in r.responses.items)
    rows = []
    for item, (_, own) in zip(r.responses.items, r("responses").groupby("item", sort=False), strict=True):
        count = own["n"].sum()
        mean, sd = weighted_moments(own["code"].to_numpy(float), own["n"].to_numpy())
        shares = n.percent(1 - count / r.people, 1), n.percent(own["share"].iloc[0], 1)
        rows.append(
            [item.name, *[item.wording] * worded, n.whole(count), *shares, *map(n.number, (mean, sd))]
        )
    return Table(
        "items",
        "Items and their responses",
        ["Item", *["Wording"] * worded, md("*n*"), "Missing", "Lowest", md("*M*"), md("*SD*")],
        rows,
        "l" * (1 + worded) + "rrrrr",
        w.say(
            md(
                "*n* = people who answered the item; Lowest = share of them in the lowest category; *M* and "
                "*SD* = mean and standard deviation of the codes."
            ),
            w.only(
                any(item.reversed for item in r.responses.items), "Reversed items are shown after reversal."
            ),
        ),
        supplement=r.long,
    )


def section(r: Results) -> Section:
    responses = r("responses")
    lowest = responses.loc[responses["code"] == r.responses.lowest, "n"].sum() / responses["n"].sum()
    size = f"{w.people(r.people)} and {w.count(r.items, 'item')}"
    blocks: list[Block] = [
        w.paragraph(
            md("The analysis covers {} ({}).", size, w.table("items")),
            _completeness(r),
            _sum_scores(r),
            md(
                "The lowest category holds {} of the responses ({}).",
                n.percent(lowest) if lowest else "none",
                w.figure("responses"),
            ),
            _extremes(r),
            w.only(not r.responses.notes, "No response was recoded, and no row or item was left out."),
        )
    ]
    if r.responses.notes:
        blocks += [w.paragraph("The data were prepared as follows."), Bullets(r.responses.notes)]
    distribution = Figure(
        "responses",
        "Distribution of the responses to each item",
        r.drawing("responses", responses),
        "A stacked bar for each item shows the share of responses in each category.",
        "Percentages are of the people who answered the item.",
        supplement=r.items > 40,
    )
    return Section("data", "Data", [*blocks, _item_table(r), distribution])
