"""A revised report's path: the original items, why each step was taken, and first against final."""

import re
from collections.abc import Sequence
from types import SimpleNamespace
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
_BROAD = ("wording", "dimensions")
_CAUTION = "Changes that were chosen from these data flatter the fit, which needs confirming in a new sample."


def _touched(before: Round, after: Round) -> set[str]:
    def state(item: dict[str, Any]) -> tuple[Any, ...]:
        return item["name"], item["top"], item["reversed"]

    kept = set(map(state, after.items))
    return {item["name"] for item in before.items if state(item) not in kept}


def _why(before: Round, after: Round, actions: set[str | None]) -> Text:
    """The findings of the round before that a step answers, and what it changed without one."""
    if "k" in actions:
        return ""  # a short form has its own section
    touched, known = _touched(before, after), {item["name"] for item in before.items}
    reasons, answered = [], set[str]()
    for own in before.findings:
        divided = "subscales" in actions and own.cause in _BROAD and not own.subscale
        named = touched & {*own.items, *(name for members in own.sets for name in members)}
        # A few items that are dropped do not answer a division of the whole scale.
        answers = actions & {
            *_ANSWERS[own.cause],
            *["drop"] * (own.cause not in _BROAD or set(own.items) <= touched),
        }
        if own.cause in _BROAD and not divided and not any(set(members) <= touched for members in own.sets):
            continue
        if (divided or named - answered) and answers and set(own.items) <= known:
            reasons.append(Cause(own, {}).told)
            answered |= touched if divided else named
    rest = [item["name"] for item in before.items if item["name"] in touched - answered]
    if not reasons:
        return "This was the analyst’s choice, and answers no cause that the diagnosis had found."
    return w.say(
        f"The diagnosis had found {w.clauses(reasons[:3])}.",
        w.only(rest, f"The change to {w.items(rest)} was the analyst’s choice."),
    )


def _buried(r: Results) -> Text | None:
    """DIF that was found in an item which is now in a sum that is not split by that variable."""
    found = dict.fromkeys(
        f"{w.item(name)} by {variable}"
        for earlier in filter(None, r.rounds)
        for name, variable in earlier.buried
        for item in r.responses.items
        if name in item.parts and len(item.parts) > 1 and all(own.variable != variable for own in item.splits)
    )
    return w.only(
        found, f"The DIF that was found earlier in {w.some(found, 3)} is now hidden in a sum, not mended."
    )


def _brief(change: str) -> str:
    """Without its account of missing responses and of the codes that are left."""
    return re.sub(r", (which is missing for|leaving) [^.]*", "", _without_members(change))


def _without_members(change: str) -> str:
    """The section on the data lists each subscale's items."""
    return re.sub(r"(Divided the items into \w+ subscales): .*?\)\.(?= |$)", r"\1.", change)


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
            [
                name,
                _brief(change),
                model,
                n.whole(len(own.items)),
                span,
                n.bounded(own.reliability),
                _remaining(own),
            ]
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
    slope = n.estimate if len(scales) == 1 else lambda row: n.number(row.estimate)
    worded = any(item["wording"] for item in shown)
    rows = []
    for item in (own for own in first.items if own in shown):
        cells = []
        for row in (fit.get((scale, item["name"])) for scale in scales):
            values = [n.number(row["infit"]), slope(SimpleNamespace(**row))] if row else []
            cells += values or [n.NOT_AVAILABLE] * 2
        rows.append(
            [item["name"], *[item["wording"]] * worded, n.whole(item["n"]), *cells, _fate(item, final)]
        )
    names = [
        name + f" ({scale[0].upper()})" * (len(scales) > 1) for scale in scales for name in ("infit", "slope")
    ]
    header: list[Text] = ["Item", *["Wording"] * worded, md("*n*"), *map(w.capital, names), "Outcome"]
    note = w.say(
        md(
            "Under the {}, before any revision. *n* = people who answered the item. Infit and slope are near "
            "1 if the item fits{}.",
            r.model(first.model),
            "; brackets hold 95% intervals" if len(scales) == 1 else "; P = presence, S = severity",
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
        f"From first to final, the sum score’s reliability {change}, and {w.count(left, 'cause')} of misfit "
        f"that {'matter remain' if left > 1 else 'matters remains'}."
    )


def sections(r: Results, alone: bool = True) -> list[Section]:
    """A subscale that is not `alone` knows only its own rounds, so it gives no count of them."""
    history = r.history
    if not history or not r.rounds:
        return []
    opening = f"This report follows {w.count(len(r.rounds), 'round') + ' of' if alone else 'a'} revision"
    earlier = [own for own in r.rounds if own]
    blocks: list[Block]
    if len(earlier) < len(r.rounds):
        blocks = [w.paragraph(md("{} ({}).", opening, w.table("revisions")), _CAUTION), _counts(r, history)]
    else:
        rounds = [*earlier, Round.of(r.analysis)]
        steps = [
            w.say(
                _without_members(history.changes[k + 1]), _why(rounds[k], rounds[k + 1], history.actions(k))
            )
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
    sentences = [
        own for change in r.history.changes[1:] for own in re.split(r"(?<=\.) (?=[A-Z])", _brief(change))
    ]
    done = [own[0].lower() + own[1:-1] for own in sentences if re.match(r"[A-Z][a-z]+ed |Split ", own)]
    told = len(done) == len(sentences) and len(" ".join(done).split()) <= 50
    listing = f"They {w.clauses(done)}." if told else None
    return w.say("The revisions were chosen after seeing the data.", listing, _buried(r))


def _caveat(r: Results) -> Text | None:
    if not r.rounds:
        return None
    return w.say(
        md("The revisions ({}) need confirming in a new sample.", w.section("revisions")), _buried(r)
    )


TOPIC = Topic(sections=sections, conclusion=_caveat, paper_methods=_steps)
