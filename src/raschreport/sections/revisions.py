"""The whole path of a revised report: the original items, why each step was taken, and first against final."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from raschreport.document.blocks import Block, Bullets, Section, Table, Text, md
from raschreport.history import History, Round
from raschreport.models.model import FAMILIES
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.causes import Cause
from raschreport.sections.results import MOST_ITEMS, Results, records
from raschreport.sections.topic import Topic

# The arguments of `revise` that can answer each cause. Dropping its items can answer any.
_ANSWERS = {
    "miskeyed": {"reverse"},
    "wording": {"combine", "subscales"},
    "dimensions": {"combine", "subscales"},
    "dependence": {"combine"},
    "dif": {"split"},
    "nonuniform_dif": {"split"},
    "discrimination": set(),
    "disorder": {"recode"},
}
_CAUTION = "Changes that were chosen from these data flatter the fit, which needs confirming in a new sample."


def _touched(before: Round, after: Round) -> set[str]:
    def state(item: dict[str, Any]) -> tuple[Any, ...]:
        return item["name"], item["top"], item["reversed"]

    kept = set(map(state, after.items))
    return {item["name"] for item in before.items if state(item) not in kept}


def _why(before: Round, after: Round, actions: set[str | None]) -> Text:
    """The finding of the round before that a step answers, if there is one."""
    touched = _touched(before, after)
    for own in before.findings:
        divided = "subscales" in actions and own.cause in ("wording", "dimensions")
        if (divided or touched & set(own.items)) and actions & {"drop", *_ANSWERS[own.cause]}:
            cause = Cause(own, {})
            if not own.matters:
                return f"The diagnosis had found {cause.label}{cause.place}, but too small to matter."
            return w.say(
                f"The diagnosis had found that{cause.place and ',' + cause.place + ','} {cause.what}.",
                cause.cost,
            )
    if broad := next(
        (own for own in before.findings if own.matters and own.cause in ("wording", "dimensions")), None
    ):
        return f"This was the analyst’s choice; the diagnosis had found {Cause(broad, {}).label}."
    return "This was the analyst’s choice, and answers no cause that the diagnosis had found."


def _remaining(found: Round) -> str:
    kinds = dict.fromkeys(Cause(own, {}).kind for own in found.findings if own.matters)
    return w.capital(", ".join(kinds)) or "None"


def _rounds(r: Results, history: History, rounds: Sequence[Round]) -> Table:
    rows = []
    for number, (change, own) in enumerate(zip(history.changes, rounds, strict=True)):
        infit = pd.Series([row["infit"] for row in own.fit], dtype=float)
        span = f"{n.number(infit.min())}–{n.number(infit.max())}" if len(own.items) > 2 else n.NOT_AVAILABLE
        name = {0: "First", len(rounds) - 1: "Final"}.get(number, str(number))
        model = w.capital(r.model(own.model).removesuffix(" model"))
        rows.append(
            [name, change, model, n.whole(len(own.items)), span, n.bounded(own.reliability), _remaining(own)]
        )
    note = (
        "Model = the one that the round calls for; Items = as analysed, a sum counting as one; Infit = its "
        "range under that model; Reliability = of the sum score. All rounds are compared at their point "
        "estimates, with a normal population, so the last can differ a little from the other tables."
    )
    header = ["Round", "Change", "Model", "Items", "Infit", "Reliability", "Causes that matter"]
    return Table("revisions", "From the first analysis to the final one", header, rows, "lllrrrl", note)


def _counts(r: Results, history: History) -> Table:
    """For a report that was saved with only a few counts for each round."""
    rows = [
        [
            *(str(row.round), row.change),
            *map(n.whole, (row.items, row.items_flagged, row.pairs_flagged, row.items_disordered)),
            *(n.whole(row.items_with_dif), n.bounded(row.reliability)),
        ]
        for row in records(history.table(r.analysis))
    ]
    header = ["Round", "Change", "Items", "Misfit", "Pairs", "Disorder", "DIF", "RMU"]
    note = (
        f"Results under the {r.model('pcm')} after each round. Misfit, Disorder and DIF = numbers of items "
        "flagged for misfit, disordered thresholds and differential item functioning; Pairs = number of "
        "dependent pairs; RMU = reliability. A dash means not tested."
    )
    return Table("revisions", "From the first analysis to the final one", header, rows, "rlrrrrrr", note)


def _fate(item: dict[str, Any], final: Round) -> str:
    heirs = [own for own in final.items if item["name"] in own["parts"]]
    if not heirs:
        return "Dropped"
    if len(heirs[0]["parts"]) > 1:
        return f"In {w.some(own['name'] for own in heirs)}"
    changes = {
        "split": len(heirs) > 1,
        "reversed": heirs[0]["reversed"] != item["reversed"],
        "categories merged": heirs[0]["top"] < item["top"] and heirs[0]["reversed"] == item["reversed"],
    }
    return w.capital(", ".join(name for name, made in changes.items() if made)) or "Kept"


def _original(r: Results, first: Round, final: Round) -> Table:
    scales = FAMILIES[first.model].scales
    fit = {(row["scale"], row["item"]): row for row in first.fit}
    shown = sorted(first.items, key=lambda item: _fate(item, final) == "Kept")[:MOST_ITEMS]
    worded = any(item["wording"] for item in shown)
    rows = []
    for item in (own for own in first.items if own in shown):
        cells = []
        for row in (fit.get((scale, item["name"])) for scale in scales):
            values = (
                [n.number(row["infit"]), n.starred(n.number(row["estimate"]), row["flag"])] if row else []
            )
            cells += values or [n.NOT_AVAILABLE] * 2
        rows.append(
            [item["name"], *[item["wording"]] * worded, n.whole(item["n"]), *cells, _fate(item, final)]
        )
    names = [
        f"{scale} {name}" if len(scales) > 1 else name for scale in scales for name in ("infit", "slope")
    ]
    header: list[Text] = ["Item", *["Wording"] * worded, md("*n*"), *map(w.capital, names), "Outcome"]
    note = w.say(
        md(
            "Under the {}, before any revision. *n* = people who answered the item. Infit and slope are near "
            r"1 if the item fits. \* The slope differs from the other items’ ({} < .05).",
            r.model(first.model),
            w.P_ADJ,
        ),
        w.only(len(shown) < len(first.items), f"Only {len(shown)} items are shown, revised ones among them."),
    )
    align = "l" * (1 + worded) + "r" * (1 + len(names)) + "l"
    return Table(
        "original_items", "The original items and their fit", header, rows, align, note, len(rows) > 15
    )


def _gain(r: Results, first: Round, final: Round) -> str:
    before, after = n.bounded(first.reliability), n.bounded(final.reliability)
    change = f"stayed at {after}" if before == after else f"went from {before} to {after}"
    left = len(r.causes)
    return (
        f"From first to final, the sum score’s reliability {change}, and {w.count(left, 'cause')} of misfit that "
        f"{'matter remain' if left > 1 else 'matters remains'}."
    )


def _sections(r: Results) -> list[Section]:
    history = r.history
    if not history or not r.rounds:
        return []
    opening = f"This report follows {w.count(len(r.rounds), 'round')} of revision"
    earlier = [own for own in r.rounds if own]
    blocks: list[Block]
    if len(earlier) < len(r.rounds):
        blocks = [w.paragraph(md("{} ({}).", opening, w.table("revisions")), _CAUTION), _counts(r, history)]
    else:
        rounds = [*earlier, Round.of(r.analysis)]
        steps = [
            w.say(history.changes[k + 1], _why(rounds[k], rounds[k + 1], history.actions(k)))
            for k in range(len(earlier))
        ]
        blocks = [
            w.paragraph(md("{} of the original items ({}):", opening, w.table("original_items"))),
            Bullets(steps),
            w.paragraph(md("{} ({}).", _gain(r, rounds[0], rounds[-1])[:-1], w.table("revisions")), _CAUTION),
            _original(r, rounds[0], rounds[-1]),
            _rounds(r, history, rounds),
        ]
    return [Section("revisions", "Revisions", blocks)]


def _steps(r: Results) -> Text | None:
    if not r.history or not r.rounds:
        return None
    changes = [
        change[0].lower() + change[1:].removesuffix(".").replace(". ", "; ")
        for change in r.history.changes[1:]
    ]
    steps = f"The revisions, chosen after seeing the data, {w.clauses(changes)}."
    return steps if len(steps.split()) <= 60 else "The revisions were chosen after seeing the data."


TOPIC = Topic(
    sections=_sections,
    conclusion=lambda r: w.only(
        r.rounds, md("The revisions ({}) need confirming in a new sample.", w.section("revisions"))
    ),
    paper_methods=_steps,
)
