"""The diagnosis in full: each cause with its remedy, and where the remedies lead."""

from raschreport.diagnosis import Outlook
from raschreport.diagnosis.course import MOST_LOST
from raschreport.document.blocks import Block, Code, Hint, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.causes import Cause
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic
from raschreport.source import call

_MOST_ROWS, _MOST_NAMED = 12, 30


def hint(r: Results) -> list[Hint]:
    step = r.diagnosis.next_step
    return [Hint(md("To take this step: {}", Code(call("report.revise", step))))] if step else []


def _spent(outlook: Outlook) -> str:
    """What the steps leave of the scale."""
    before, after = n.bounded(outlook.reliability_before), n.bounded(outlook.reliability_after)
    kept = w.out_of(outlook.items_after, outlook.items_before, "item")
    sinks = round(outlook.reliability_after, 2) < rules.FOR_GROUPS <= round(outlook.reliability_before, 2)
    instead = f" instead of {before}" * (before != after) + " (too low for comparing groups)" * sinks
    return f"{kept} in use and a reliability of {after}{instead}"


def outlook(r: Results) -> Text | None:
    """The advice, or why there is none."""
    ahead, step = r.diagnosis.outlook, r.diagnosis.next_step
    if not r.causes:
        return None
    if all(own.finding.kept for own in r.causes):
        return "No revision is advised, because dropping them would cost more than it mends."
    remedy, further = r.causes[0].remedy, len(ahead.steps) - 1
    if ahead.end == "one scale":
        if further:
            return (
                f"If the items’ content supports it, the first remedy is {remedy}. With "
                f"{w.count(further, 'further step')}, that would give one scale, with {_spent(ahead)}."
            )
        return f"If the items’ content supports it, {remedy} would give one scale, with {_spent(ahead)}."
    if ahead.end == "subscales":
        own = [part.end for part in ahead.subscales.values()]
        sound, failing = own.count("sound"), own.count("costly") + own.count("no scale")
        verdicts = {
            "would then fit as it is": sound,
            "would need further revision": len(own) - sound - failing,
            "would still not be a Rasch scale": failing,
        }
        parts = [
            f"{'each subscale' if count == len(own) else w.spelled(count)} "
            + (
                words.replace("it is", "they are").replace("a Rasch scale", "Rasch scales")
                if 1 < count < len(own)
                else words
            )
            for words, count in verdicts.items()
            if count
        ]
        then = ", and later a division into subscales" * bool(further)
        return f"If the items’ content supports it, the remedy is {remedy}{then}. " + (
            f"Of the {w.count(len(own), 'subscale')}, {w.clauses(parts)}."
            if len(parts) > 1
            else f"{w.capital(parts[0])}."
        )
    tried = w.count(len(ahead.steps), "step")
    if ahead.end == "costly":
        steps = remedy if len(ahead.steps) == 1 else f"the {tried} that it would take"
        reason = f"{steps} would leave {_left(ahead)}"
    elif ahead.steps:
        reason = f"a cause that matters would remain after {tried}, with {_spent(ahead)}"
    else:
        reason = "no revision would answer the first cause and still leave a scale"
    if step:
        return f"{w.capital(remedy)} is advised, but no revision beyond that, because {reason}."
    return f"No revision is advised, because {reason}."


def _left(outlook: Outlook) -> str:
    """What makes the steps too costly."""
    before, after = n.bounded(outlook.reliability_before), n.bounded(outlook.reliability_after)
    items = "too few separate items or too little reliability"
    if outlook.items_after < outlook.items_before:
        items = f"only {w.out_of(outlook.items_after, outlook.items_before, 'item')}"
    elif outlook.reliability_before - outlook.reliability_after <= MOST_LOST:
        items = "too few separate items"
    return f"{items} (reliability {after}{f' instead of {before}' * (before != after)})"


def minor(r: Results, most: int) -> Text | None:
    """The causes that are beyond chance and do not matter, but for those within proposed subscales."""
    found = [f"{own.label}{own.place} ({own.size})" for own in r.minor if not own.finding.subscale]
    verb = w.be(len(found))
    if len(found) > most + 1:
        found[most:] = [w.count(len(found) - most, "other cause")]
    return w.only(found, f"The diagnosis also detects {w.clauses(found)}, which {verb} too small to matter.")


def _details(cause: Cause) -> Text | None:
    """What the table has no room for."""
    own = cause.finding
    if own.cause in ("wording", "dimensions"):
        titles = list(reversed((own.step or {}).get("subscales", {})))
        alone = own.reliability_after if len(own.reliability_after) == len(own.sets) else ()
        sets = [
            (f"“{titles[k]}” holds " if titles else "")
            + cause.items(members, _MOST_NAMED)
            + (f" (reliability {n.bounded(alone[k])})" if alone else "")
            for k, members in enumerate(own.sets)
        ]
        return f"The sets are as follows{cause.place}: {w.clauses(sets[::-1])}."
    if own.anchors:
        anchors = cause.items(own.anchors, _MOST_NAMED)
        return (
            f"The {cause.label}{cause.place} is measured against the "
            f"{w.count(len(own.anchors), 'anchor item').split(' ', 1)[1]} {anchors}."
        )
    return None


def _action(r: Results, cause: Cause) -> str:
    if cause.finding.kept:
        return "Better kept"
    if cause.finding.matters and cause.action and not r.diagnosis.next_step:
        return "None is advised"
    return w.capital(cause.action or "none is available") if cause.finding.matters else "None is needed"


def _table(r: Results) -> Table:
    def items(cause: Cause) -> str:
        own = cause.finding
        if own.cause == "dependence":
            return "; ".join(", ".join(map(cause.name, members)) for members in own.sets)
        if own.sets:
            return f"Sets of {w.some((str(len(members)) for members in reversed(own.sets)), len(own.sets))}"
        names = list(map(cause.name, cause.at_fault))
        return ", ".join(names) if len(names) <= 9 else f"{', '.join(names[:8])} and {len(names) - 8} others"

    shown = [*r.causes, *r.minor][:_MOST_ROWS]
    rows = [
        [
            f"{rank}. {w.capital(cause.kind + cause.place)}",
            items(cause),
            w.capital(cause.size),
            n.p_value(cause.finding.p_adj),
            w.capital(cause.brief_cost),
            _action(r, cause),
        ]
        for rank, cause in enumerate(shown, 1)
    ]
    left = len(r.causes) + len(r.minor) - len(shown)
    note = w.say(
        "Causes that share a remedy were found together, and later ones with the earlier remedies applied. "
        "Size is that of the first item or set. "
        "The consequence is the result with the cause allowed for, against that without. Both come "
        "from point estimates and a normal population, and so can differ from the other tables.",
        w.only(left, f"The table leaves out {w.count(left, 'later cause')}."),
    )
    header: list[Text] = ["Cause", "Items", "Size", w.P_ADJ, "Consequence", "Remedy"]
    return Table("diagnosis", "Causes of misfit, and their consequences", header, rows, "lllrll", note)


def _sections(r: Results) -> list[Section]:
    blocks: list[Block] = [w.finding("The diagnosis finds no cause of misfit, so no revision is suggested.")]
    if r.causes or r.minor:
        matter = (
            f"{w.count(len(r.causes), 'cause')} of misfit that {'matter' if len(r.causes) > 1 else 'matters'}"
        )
        small = f", and {w.spelled(len(r.minor))} too small to matter" * bool(r.minor)
        blocks = [
            w.finding(
                md("The diagnosis finds {}{} ({}).", matter, small, w.table("diagnosis")),
                *(_details(own) for own in r.causes[:4] if not own.finding.subscale),
            ),
            w.finding(
                outlook(r) or "No revision is suggested.",
                w.only(
                    r.diagnosis.next_step,
                    "A revision that is chosen from these data flatters the fit, and would need confirming "
                    "in a new sample.",
                ),
            ),
            *hint(r) * r.converged,
            *[_table(r)] * r.converged,
        ]
    return [Section("next_steps", "Diagnosis and remedies", blocks)]


def _methods(r: Results) -> Text:
    sampled = r.diagnosis.people < r.people
    return w.say(
        "One fault raises many flags, so the flags were traced to as few causes as would explain them. "
        "Broad causes (a wrong key, wording, dimensions) were tested before narrow ones (dependence, DIF, "
        "discrimination, disorder), each at the 1% level. A cause counts as one that matters only if it is "
        "also large enough. The model was then refitted by maximum likelihood with the cause allowed for, "
        "which measures its consequence and shows what remains.",
        w.only(sampled, f"This used an even sample of {w.people(r.diagnosis.people)}."),
    )


TOPIC = Topic(sections=_sections, methods=_methods)
