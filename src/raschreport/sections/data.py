"""The Data section."""

import numpy as np

from raschreport.document.blocks import Block, Bullets, Figure, Section, Table, Text, md
from raschreport.responses.phrases import agree, counted
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics.summaries import weighted_moments


def extremes(r: Results) -> tuple[int, int]:
    """People who chose the lowest, and the highest, possible category of every item that they answered."""
    values, count = r.analysis.patterns.values, r.analysis.patterns.count
    top = np.array([item.top for item in r.responses.items])
    return int(count[(values <= 0).all(axis=1)].sum()), int(
        count[((values == top) | (values < 0)).all(axis=1)].sum()
    )


def _people(r: Results, count: int) -> str:
    return f"{counted(count, 'person', 'people')} ({w.percent(count / r.people, 1)})" if count else "nobody"


def _completeness(r: Results) -> str:
    values, count = r.analysis.patterns.values, r.analysis.patterns.count
    gaps = (values < 0).sum(axis=1)
    if not gaps.any():
        return "Everyone answered every item."
    missing = int(gaps @ count)
    return (
        f"Of their {r.people * r.items:,} possible responses, {missing:,} "
        f"({w.percent(missing / (r.people * r.items), 1)}) {agree(missing, 'was', 'were')} missing, and "
        f"{_people(r, int(count[gaps == 0].sum()))} answered every item. All responses that were given "
        "were used, and none was imputed."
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
        "{} sum of the codes, which can run from {} to {}, had a mean of {} (*SD* = {}).",
        "The" if complete.all() else "Among those with no missing response, the",
        *(w.whole(lowest), w.whole(highest), w.number(mean), w.number(sd)),
    )


def _item_table(r: Results) -> Table:
    worded = any(item.wording for item in r.responses.items)
    rows = []
    for item, (_, own) in zip(r.responses.items, r("responses").groupby("item", sort=False), strict=True):
        n = own["n"].sum()
        mean, sd = weighted_moments(own["code"].to_numpy(float), own["n"].to_numpy())
        shares = w.percent(1 - n / r.people, 1), w.percent(own["share"].iloc[0], 1)
        rows.append([item.name, *[item.wording] * worded, f"{n:,}", *shares, w.number(mean), w.number(sd)])
    return Table(
        "items",
        "Items and their response codes",
        ["Item", *["Wording"] * worded, md("*n*"), "Missing", "Lowest", md("*M*"), md("*SD*")],
        rows,
        "l" * (1 + worded) + "rrrrr",
        w.say(
            md("*n* = people who answered the item; Lowest = share of them in the lowest category;"),
            md("*M* and *SD* are of the codes."),
            w.only(
                any(item.reversed for item in r.responses.items), "Reversed items are shown after reversal."
            ),
        ),
        supplement=r.long,
    )


def section(r: Results) -> Section:
    responses = r("responses")
    floor, ceiling = extremes(r)
    lowest = responses.loc[responses["code"] == r.responses.lowest, "n"].sum() / responses["n"].sum()
    blocks: list[Block] = [
        w.paragraph(
            md(
                "The analysis covers {} and {} ({}).",
                *(counted(r.people, "person", "people"), counted(r.items, "item"), w.table("items")),
            ),
            _completeness(r),
            _sum_scores(r),
            md(
                "The lowest category holds {} of the responses ({}).",
                w.percent(lowest),
                w.figure("responses"),
            ),
            f"{w.capital(_people(r, floor))} had the lowest possible score on the items that they answered (the "
            f"floor), and {_people(r, ceiling)} the highest (the ceiling).",
        )
    ]
    if r.responses.notes:
        blocks += [w.paragraph("The data were prepared as follows."), Bullets(r.responses.notes)]
    else:
        blocks.append(w.paragraph("No response was recoded, and no row or item was left out."))
    distribution = Figure(
        "responses",
        "Distribution of the responses to each item",
        r.drawing("responses", responses),
        "A stacked bar for each item shows the share of responses in each category.",
        "Percentages are of the people who answered the item.",
        supplement=r.items > 40,
    )
    return Section("data", "Data", [*blocks, _item_table(r), distribution])
