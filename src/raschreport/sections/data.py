"""The Data section."""

from collections.abc import Hashable

import numpy as np

from raschreport.document.blocks import Block, Bullets, Figure, Section, Table, Text, md
from raschreport.responses.groups import SMALLEST_GROUP
from raschreport.responses.phrases import agree
from raschreport.sections import change
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics import description
from raschreport.statistics.summaries import weighted_moments


def scope(r: Results) -> str:
    """Who answered what. A questionnaire keeps its number of items, however few sums remain of them."""
    used = len({part for item in r.responses.items for part in item.parts})
    first = r.history.earlier[0] if r.history and r.history.earlier else None
    original = used if first is None else first["items"] if isinstance(first, dict) else len(first.columns)
    text = f"The analysis covers the responses of {w.people(r.people)} to {w.count(original, 'item')}"
    text += f" on {w.count(len(r('occasions')), 'occasion')}" * r.repeated
    if first is None:
        return f"{text}."
    rounds = f"{w.count(len(r.rounds), 'round')} of revision"
    if used == original == r.items:
        return f"{text}, after {rounds}."
    if r.history and any("Divided the items" in change for change in r.history.changes):
        return f"{text}. This subscale holds {w.spelled(used)} of them."
    form = f", analysed as {w.count(r.items, 'item')}" * (r.items != used)
    return (
        f"{text}. After {rounds}, {w.spelled(used) + ' of them' if used < original else 'all'} remain{form}."
    )


def _people(r: Results, count: int) -> str:
    return f"{r.cases(count)} ({n.percent(count / r.questionnaires, 1)})" if count else "nobody"


def _in_use(r: Results) -> str:
    """A qualifier for a range that rests on the categories that people chose."""
    ends = description.ends(r.responses, r.analysis.patterns)
    whole = not ends.lowest.any() and ends.highest.tolist() == [item.top for item in r.responses.items]
    return "" if whole else " in the categories used"


def _extremes(r: Results) -> str:
    values, count = r.analysis.patterns.values, r.analysis.patterns.count
    ends = description.ends(r.responses, r.analysis.patterns)
    floor, ceiling = (int(count[((values == end) | (values < 0)).all(axis=1)].sum()) for end in ends)
    score = "the lowest possible score" + _in_use(r) + " on the items answered" * (not r.complete)
    if not floor and not ceiling:
        return f"Nobody is at the floor ({score}) or at the ceiling."
    return f"The floor ({score}) holds {_people(r, floor)}, and the ceiling holds {_people(r, ceiling)}."


def _completeness(r: Results) -> Text:
    """A person is held only to their own group's part of a split item."""
    forms, count = np.array(list(r.analysis.forms.values())), r.analysis.patterns.count
    lacking = (r.analysis.patterns.values < 0).astype(np.float32) @ forms.T
    own = lacking.argmin(axis=1)
    gaps, possible = lacking.min(axis=1), int(forms.sum(axis=1)[own] @ count)
    missing, complete = int(gaps @ count), int(count[gaps == 0].sum())
    every = "every item" + " of their group" * (len(forms) > 1)
    if not missing:
        return "Every questionnaire is complete." if r.repeated else f"Everyone answered {every}."
    whole = "had no gap" if r.repeated else f"answered {every}"
    return w.say(
        f"Of the {possible:,} possible responses, {w.spelled(missing)} ({n.percent(missing / possible, 1)}) "
        f"{agree(missing, 'is', 'are')} missing, and "
        + (f"{_people(r, complete)} {whole}." if complete else "nobody has a complete set."),
        "People with missing responses were kept, and nothing was imputed.",
    )


def _sum_scores(r: Results) -> Text | None:
    values, count = r.analysis.patterns.values, r.analysis.patterns.count
    complete = (values >= 0).all(axis=1)
    if count[complete].sum() < min(SMALLEST_GROUP, r.people):
        return None
    shift = r.items * r.responses.lowest
    mean, sd = weighted_moments(values[complete].sum(axis=1) + float(shift), count[complete])
    lowest, highest = (shift + int(end.sum()) for end in description.ends(r.responses, r.analysis.patterns))
    return md(
        "{} sum of the codes, which can run from {} to {}{}, has a mean of {} (*SD* = {}).",
        "Over the complete questionnaires of all occasions, the"
        if r.repeated
        else "The"
        if r.complete
        else "Among those who answered every item, the",
        *(n.whole(lowest), n.whole(highest), _in_use(r), n.number(mean), n.number(sd)),
    )


def _withheld(r: Results) -> list[Hashable]:
    """Items put to so few of the people that a summary would show their answers."""
    answers = r("responses").groupby("item", sort=False)["n"].sum()
    few = list(answers.index[answers < SMALLEST_GROUP])
    return few if len(few) < len(answers) else []


def _item_table(r: Results) -> Table:
    withheld = _withheld(r)
    worded = any(item.wording for item in r.responses.items)
    shown_items, rows = r.foremost(r("responses")), []
    items = {item.name: item for item in r.responses.items}
    for name, own in shown_items.groupby("item", sort=False):
        item = items[str(name)]
        count = own["n"].sum()
        mean, sd = weighted_moments(own["code"].to_numpy(float), own["n"].to_numpy())
        facts = [n.percent(own["share"].iloc[0], 1), n.number(mean), n.number(sd)]
        absent = n.NOT_AVAILABLE if item.split else n.percent(1 - count / r.questionnaires, 1)
        shown = ["—"] * len(facts) if item.name in withheld else facts
        rows.append([item.name, *[item.wording] * worded, n.whole(count), absent, *shown])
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
            w.only(r.repeated, "A person counts here once for each occasion."),
            w.only(
                any(item.reversed for item in r.responses.items), "Reversed items are shown after reversal."
            ),
            w.only(bool(withheld), f"A dash stands for the answers of fewer than {SMALLEST_GROUP} people."),
            r.left_out(shown_items, r("responses")),
        ),
        supplement=r.long,
    )


def section(r: Results) -> Section:
    withheld = _withheld(r)
    responses = r("responses")[~r("responses")["item"].isin(withheld)]
    lowest = responses.loc[responses["code"] == r.responses.lowest, "n"].sum() / responses["n"].sum()
    # The section on revisions tells of those.
    revised = " ".join(r.history.changes[1:]) if r.history else ""
    notes, drawn = [note for note in r.responses.notes if note not in revised], r.foremost(responses)
    blocks: list[Block] = [
        w.paragraph(
            md("{} ({}).", scope(r).removesuffix("."), w.table("items")),
            change.attendance(r) if r.repeated else None,
            _completeness(r),
            _sum_scores(r),
            md(
                "The lowest category holds {} of the responses ({}).",
                n.percent(lowest) if lowest else "none",
                w.figure("responses"),
            ),
            _extremes(r),
            *notes * (len(notes) <= 2),
            w.only(not r.responses.notes, "No response was recoded, and no row or item was left out."),
        )
    ]
    if len(notes) > 2:
        blocks += [w.paragraph("The data were prepared as follows."), Bullets(notes)]
    distribution = Figure(
        "responses",
        "Distribution of the responses to each item",
        r.drawing("responses", drawn, wording=r.wording),
        "A stacked bar for each item shows the share of responses in each category.",
        w.say(
            "Percentages are of the "
            f"{'responses on all occasions' if r.repeated else 'people who answered the item'}.",
            w.only(withheld, f"Items with fewer than {SMALLEST_GROUP} responses are not shown."),
            r.left_out(drawn, responses),
        ),
        supplement=True,
    )
    return Section("data", "Data", [*blocks, _item_table(r), distribution])
