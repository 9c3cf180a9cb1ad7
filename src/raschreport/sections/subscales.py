"""The document and the manuscript of several subscales. Data, methods and references stand once."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace

from raschreport import sections
from raschreport.battery import Battery
from raschreport.document.blocks import (
    Alert,
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Hint,
    Paragraph,
    Section,
    Table,
    Text,
    changed,
    md,
    prefixed,
)
from raschreport.history import History
from raschreport.sections import (
    change,
    comparison,
    conclusion,
    data,
    methods,
    paper,
    relations,
    revisions,
    rules,
    supplement,
)
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.checks import invariance, reliability
from raschreport.sections.merging import merged
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic
from raschreport.source import call

# The keys of those tables and figures of a subscale that are printed. The others are spare.
_PRINTED: dict[type, str] = {
    Table: r"items|\w+_thresholds|\w*item_fit|(\w+_scores|dif)(_\d+)?|impact|diagnosis|regression|"
    "reliability|cutoffs|drift",
    Figure: r"\w+_targeting|cutoffs",
}
# What the document tells once, of all subscales.
_JOINT = (revisions.TOPIC, change.TOPIC)
# With more subscales, the conclusion leaves each one's change to the section on it.
_MOST_IN_CONCLUSION = 3
_TAKEN = {"summary", "data", "methods", "models", "estimation", "checks", "revisions", "subscales", "change"}
_TAKEN |= {"mean_change", "reliable_change", "stability", "rules", "convergence", "priors", "software"}

type _Scales = Mapping[str, Results]


def _keys(names: Sequence[str]) -> dict[str, str]:
    """Each subscale's name in lower case, where that keeps all keys apart, or else subscale_1 and so on."""
    keys = [re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") for name in names]
    nested = sum(f"{one}_".startswith(f"{other}_") for one in keys for other in keys) > len(keys)
    if nested or not all(keys) or _TAKEN & set(keys):
        keys = [f"subscale_{number + 1}" for number in range(len(names))]
    return dict(zip(names, keys, strict=True))


def _scope(battery: Battery, scales: _Scales) -> str:
    items = len({part for own in battery.responses.values() for item in own.items for part in item.parts})
    most = max(len(r("occasions")) for r in scales.values())
    return (
        f"The analysis covers the responses of {w.people(battery.people)} to {w.count(items, 'item')} in "
        f"{w.count(len(scales), 'subscale')}{f', on {w.count(most, "occasion")}' * bool(most)}."
    )


def _use(r: Results) -> str:
    """What `conclusion.use` says, in a word or two."""
    value = round(reliability.of_sum_score(r)[0], 2)
    if r.causes and r.causes[0].finding.cause == "miskeyed":
        return "Not as keyed"
    if value < rules.FOR_GROUPS:
        return "Too imprecise"
    if r.unmendable or conclusion.divided(r):
        return "Broad summary"
    return "Individuals" if value >= rules.FOR_INDIVIDUALS else "Groups"


_USES = {
    "Individuals": "can be used to compare groups and to assess individuals",
    "Groups": "can be used to compare groups, but not to assess individuals",
    "Broad summary": "can serve as a broad summary for comparing groups, but not as an interval measure of "
    "one trait",
    "Too imprecise": "would be a weak basis even for comparing groups",
    "Not as keyed": "should not be used until an item that seems to be keyed backwards is mended",
}


def _uses(scales: _Scales) -> Text:
    said = []
    for use, words in _USES.items():
        if names := [name for name, r in scales.items() if r.converged and _use(r) == use]:
            who = "each subscale" if len(names) == len(scales) else w.some(names, len(names))
            said.append(f"The score{'s' * (1 < len(names) < len(scales))} of {who} {words}.")
    unsound = [name for name, r in scales.items() if r.converged and r.unmendable]
    gaps = any(conclusion.gappy(r) and len(r.analysis.forms) == 1 for r in scales.values())
    return w.say(
        *said,
        w.only(unsound, f"The items of {w.some(unsound, len(unsound))} do not form one Rasch scale."),
        w.only(gaps, conclusion.GAPS),
    )


def _overview(scales: _Scales) -> Table:
    rows, hurdle = [], any(r.several for r in scales.values())
    for name, r in scales.items():
        cells = [n.NOT_AVAILABLE, "Did not converge", n.NOT_AVAILABLE]
        if r.converged:
            causes = ", ".join(dict.fromkeys(own.kind for own in r.causes if not own.finding.subscale))
            cells = [n.bounded(reliability.of_sum_score(r)[0]), _use(r), w.capital(causes) or "None"]
        model = w.capital(r.model().removesuffix(" model"))
        rows.append([name, n.whole(r.items), n.whole(r.people), *[model] * hurdle, *cells])
    header: list[Text] = [
        "Subscale",
        "Items",
        md("*n*"),
        *["Model"] * hurdle,
        "Reliability",
        "Use",
        "Misfit that matters",
    ]
    note = md(
        "*n* = people with a response. Reliability is that of the sum score, with any dependence, wording "
        "effect "
        "or dimensions allowed for. Use = what the sum score is good for: groups from a reliability of {}, "
        "and individuals from {}.",
        *map(n.bounded, (rules.FOR_GROUPS, rules.FOR_INDIVIDUALS)),
    )
    return Table("summary", "The subscales compared", header, rows, "lrr" + "l" * hurdle + "rll", note)


def _converged(scales: _Scales) -> bool:
    return all(r.converged and r.analysis.fits["pcm"].converged for r in scales.values())


def _changes(scales: _Scales, most: int) -> Text | None:
    if len(scales) <= most:
        return w.say(*(change.summary(r, name) for name, r in scales.items()))
    return change.directions(scales)


def _conclusion(battery: Battery, scales: _Scales, revised: bool) -> Section:
    blocks: list[Block] = [Alert(caution) for caution in battery.cautions]
    if not _converged(scales):
        failed = w.some(name for name in scales if not _converged({name: scales[name]}))
        text = (
            "**Sampling did not converge** for {} ({}). Its verdicts, and those on the whole, are withheld."
        )
        alert = Alert(md(text, failed, w.table("convergence")))
        said = w.paragraph(_scope(battery, scales), _uses(scales))
        return Section("summary", "Conclusion", [alert, *blocks, said, _overview(scales)])
    step, first = battery.next_step, next(iter(scales.values()))
    sound = sum(not r.causes for r in scales.values())
    untested = [
        own
        for own in invariance.untested(first)
        if all(own in invariance.untested(r) for r in scales.values())
    ]
    untested += [*["stability over time"] * (not first.repeated), "validity against outside criteria"]
    blocks += [
        w.paragraph(_scope(battery, scales), relations.verdict(battery), relations.correlations(battery)),
        w.paragraph(
            _uses(scales),
            md(
                "The diagnosis finds misfit that matters in {} ({}).",
                w.out_of(len(scales) - sound, len(scales), "subscale"),
                w.table("summary"),
            ),
            relations.misplaced(battery, 2),
        ),
        *[Hint(md("To take the first step: {}", Code(call("report.revise", step or {}))))] * bool(step),
        w.paragraph(
            _changes(scales, _MOST_IN_CONCLUSION) if first.repeated else None,
            w.only(
                revised, md("The revisions ({}) need confirming in a new sample.", w.section("revisions"))
            ),
            f"The analysis does not test {w.some(untested, len(untested), 'or')}.",
        ),
        _overview(scales),
    ]
    return Section("summary", "Conclusion", blocks)


def _data(battery: Battery, scales: _Scales) -> Section:
    members = [f"{name} ({', '.join(item.name for item in r.responses.items)})" for name, r in scales.items()]
    # A revision's notes are told in the section on revisions.
    notes = {
        name: Section("data", "Data", [Bullets([note for note in r.responses.notes if note not in told])])
        for name, r in scales.items()
        for told in [" ".join(own for r in scales.values() if r.history for own in r.history.changes[1:])]
    }
    prepared = [own for own in merged(notes).blocks if isinstance(own, Bullets) and own.items]
    seen = {change.attendance(r) for r in scales.values() if r.repeated}
    text = w.paragraph(
        _scope(battery, scales),
        w.only(battery.items <= 60, f"The subscales are {w.some(members, len(members))}."),
        seen.pop() if len(seen) == 1 else None,
        "The supplement describes the responses to each subscale.",
        w.only(prepared, "The data were prepared as follows."),
    )
    return Section("data", "Data", [text, *prepared])


def _methods(scales: _Scales) -> Section:
    alike = {name: copy(r) for name, r in scales.items()}
    for r in alike.values():  # one equation serves all
        r.binary = all(own.binary for own in scales.values())
    topics = (*sections.TOPICS, Topic(methods=lambda _: relations.METHODS))
    return merged({name: methods.section(r, topics) for name, r in alike.items()})


def _revisions(scales: _Scales) -> list[Section]:
    own = {name: found[0] for name, r in scales.items() if (found := revisions.sections(r, alone=False))}
    if not own:
        return []
    owner = {part: name for name, r in scales.items() for item in r.responses.items for part in item.parts}

    def brief(block: Block) -> Block:
        """An original item stands under the subscale that it is now in."""
        if isinstance(block, Table) and block.key == "original_items":
            rows = [row for row in block.rows if owner.get(str(row[1]), row[0]) == row[0]]
            return replace(block, rows=list({row[1]: row for row in rows}.values()), supplement=True)
        return replace(block, supplement=True) if isinstance(block, Table) else block

    return [changed(merged(own, len(scales)), brief)]


def _titled(block: Block, name: str) -> Block:
    return (
        replace(block, title=md("{}: {}", w.capital(name), block.title))
        if isinstance(block, Table | Figure)
        else block
    )


def _subscale(r: Results, name: str, key: str) -> tuple[Section, Section]:
    """Its verdicts for the main text, and its evidence for the supplement."""
    described = data.section(r)
    floats = [own for own in described.blocks if isinstance(own, Table | Figure)]
    topics = [topic for topic in sections.TOPICS if topic not in _JOINT]
    evidence = [Section("data", "Responses", [described.blocks[0], *floats])]
    evidence += [own if r.converged else w.withheld(own) for topic in topics for own in topic.sections(r)]
    blocks: list[Block] = [w.paragraph("Sampling did not converge, so there are no verdicts.")]
    if r.converged:
        blocks = [
            w.paragraph(
                conclusion.statement(r),
                comparison.reason(r) if r.settings.model != "pcm" else None,
                comparison.population(r, brief=True),
            ),
            *(own for own in conclusion.diagnosis(r) if not isinstance(own, Hint)),
            w.paragraph(
                *(topic.conclusion(r) for topic in topics),
                md(
                    "{} gives the verdict on each requirement ({}).",
                    w.table("summary"),
                    w.section("evidence"),
                ),
            ),
            conclusion.requirements(r),
        ]

    def compact(block: Block) -> Block | None:
        if isinstance(block, Table | Figure):
            printed = re.fullmatch(_PRINTED[type(block)], block.key)
            block = replace(block, supplement=False, spare=block.spare or not printed)
        return None if isinstance(block, Hint) else _titled(block, name)

    own = changed(Section("verdicts", w.capital(name), blocks), lambda block: _titled(block, name))
    apart = changed(Section("evidence", f"Evidence on {name}", evidence), compact)
    own, apart = prefixed([own, apart], f"{key}_")
    return replace(own, key=key), apart


def _without_sensitivity(block: Block) -> Block:
    """Its table has ten rows for each subscale, and the text names what is sensitive."""
    return replace(block, spare=True) if isinstance(block, Table) and block.key == "sensitivity" else block


def _results(battery: Battery, history: History) -> _Scales:
    return {name: Results(part, history.of_subscale(name)) for name, part in battery.parts.items()}


def write(battery: Battery, history: History, written: Callable[[Sequence[Block]], None]) -> Document:
    scales, keys = _results(battery, history), _keys(list(battery.parts))
    own: list[Section] = []
    evidence: list[Section] = []
    for name, r in scales.items():
        verdicts, apart = _subscale(r, name, keys[name])
        written([apart])
        own, evidence = [*own, verdicts], [*evidence, apart]
    whole = [relations.section(battery)]
    if next(iter(scales.values())).repeated:
        whole.append(change.section(scales))
    written(whole)
    revised = _revisions(scales)
    records = {name: supplement.TOPIC.supplement(r) for name, r in scales.items()}
    shared = [merged(dict(zip(records, alike, strict=True))) for alike in zip(*records.values(), strict=True)]
    shared = [changed(own, _without_sensitivity) for own in shared]
    main = [
        _conclusion(battery, scales, bool(revised)),
        _data(battery, scales),
        _methods(scales),
        *revised,
        *(whole if _converged(scales) else map(w.withheld, whole)),
        *own,
    ]
    settings = battery.settings
    return Document(settings.title, settings.authors, settings.style, main, [*evidence, *shared])


def manuscript(battery: Battery, history: History) -> Document:
    scales = _results(battery, history)
    first = next(iter(scales.values()))
    methods = {
        name: Section(
            "methods", "Method", [w.paragraph(paper.method(r, brief=first.repeated or len(scales) > 5))]
        )
        for name, r in scales.items()
    }
    method = w.paragraph(
        _scope(battery, scales),
        "Each subscale was analysed as a scale of its own.",
        *(own.text for own in merged(methods).blocks if isinstance(own, Paragraph)),
        "Correlations between the subscales’ traits were estimated pair by pair, and the total was judged "
        "by its reliability with each subscale as a testlet.",
        change.TOPIC.paper_methods(first),
        w.only(history.revisions, "The revisions were chosen after seeing the data."),
    )
    results: list[Block] = [Alert("Sampling did not converge for every subscale, so there are no results.")]
    if _converged(scales):
        text = w.paragraph(
            md("{} compares the subscales.", w.table("summary")),
            _uses(scales),
            relations.correlations(battery),
            w.unstressed(relations.verdict(battery)),
            relations.misplaced(battery, 2),
            _changes(scales, 2) if first.repeated else None,
        )
        results = [text, _overview(scales)]
    settings = battery.settings
    parts = [Section("methods", "Method", [method]), Section("results", "Results", results)]
    return Document(settings.title, settings.authors, settings.style, parts)
