"""A short form: how it was chosen, what it gives up, and what its sum says about the full one."""

from raschreport.document.blocks import Figure, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic
from raschreport.use.terms import FullScale

_MOST_IN_MAIN_TEXT, _MOST_LISTED = 20, 12
_PURPOSES = {
    "population": "were chosen as the most informative for this population",
    "cutoffs": "were chosen as the most informative at the cut-off",
    "": "were chosen by the analyst",
}


def _headline(r: Results) -> Text | None:
    if not (full := r.analysis.terms.full):
        return None
    kept = w.out_of(len(full.kept), full.questions, "item")
    return f"This is a short form: {kept} of the full scale, on that scale’s metric."


def _cost(r: Results, full: FullScale) -> str:
    shape = ", with its population that is not normal" * bool(r.analysis.population.shape)
    whole = r("short_forms")["reliability"].iloc[-1]
    return (
        f"Under the {r.model('pcm')}{shape}, its sum has a reliability of {n.bounded(full.reliability)}, "
        f"against the full sum’s {n.bounded(whole)}."
    )


def _faults(full: FullScale) -> str | None:
    def named(faults: list[list[str]]) -> str:
        return w.some(w.item(own[0]) if len(own) == 1 else f"the pair {w.pair(*own)}" for own in faults)

    if full.faults_kept:
        why = ", since no form of this length has fewer faults" * bool(full.chosen_for)
        return (
            f"Of what the full scale’s diagnosis found fault with, it holds {named(full.faults_kept)}{why}."
        )
    return (
        f"It avoids what the full scale’s diagnosis found fault with: {named(full.faults)}."
        if full.faults
        else None
    )


def _lengths(r: Results) -> Table:
    at_cutoff = bool(r.analysis.terms.cutoffs)
    rows = [
        [
            *(n.whole(row.length), n.bounded(row.reliability), *[n.number(row.se_at_cutoff)] * at_cutoff),
            row.items if row.length <= _MOST_LISTED else "See the exported tables",
        ]
        for row in r.rows("short_forms")
    ]
    rows[-1][-1] = "All"
    header: list[Text] = ["Items", "Reliability", *[md("*SE* at the cut-off")] * at_cutoff, "The best form"]
    note = "Each form has the fewest items with a diagnosis and dependent pairs that its length allows."
    return Table(
        "short_forms", "The best form of each length", header, rows, "r" * (2 + at_cutoff) + "l", note, True
    )


def _figure(r: Results, full: FullScale) -> Figure:
    drawing = r.drawing(
        "lines",
        r("short_forms"),
        **{"x": "length", "y": "reliability", "xlabel": "Number of items", "ylabel": "Reliability"},
        marks=[(len(full.kept), "This form’s length")],
        markers=True,
    )
    alt = "Reliability rises with the number of items."
    note = w.say(
        "The reliability of the sum of the best form of each length, for people who answer all its items.",
        w.only(r.analysis.terms.cutoffs, "The forms are the best at the cut-off, not the most reliable."),
    )
    return Figure("short_forms", "Reliability against length", drawing, alt, note)


def _short_to_full(r: Results) -> Table:
    table = r("short_to_full")
    grouped = table["group"].nunique() > 1
    rows = [
        [
            *[row.group] * grouped,
            *(n.whole(row.sum), n.number(row.measure), n.number(row.se), n.number(row.full, 1)),
            f"{n.whole(row.lower)} to {n.whole(row.upper)}",
        ]
        for row in records(table)
    ]
    header: list[Text] = [*["Group"] * grouped, "Short sum", "Measure", md("*SE*"), "Full sum", "95% range"]
    note = md(
        "Sums are of the questionnaire’s own codes, after any reversal, for people who answer every item. "
        "Measure = WLE in logits, with its standard error (*SE*). Full sum = the mean among people of this "
        "population who have the short sum, under the {}; the range holds at least 95% of them.",
        r.model("pcm"),
    )
    title, align = "From the short sum to the full one", "l" * grouped + "r" * 5
    return Table("short_to_full", title, header, rows, align, note, len(rows) > _MOST_IN_MAIN_TEXT)


def _sections(r: Results) -> list[Section]:
    if not (full := r.analysis.terms.full):
        return []
    text = w.finding(
        _headline(r),
        md(
            "Its items, {}, {} ({}).",
            w.items(full.kept, _MOST_LISTED),
            _PURPOSES[full.chosen_for],
            w.pointers(w.figure("short_forms"), w.table("short_forms")),
        ),
        _cost(r, full),
        _faults(full),
        md("{} converts its sum to the full scale’s.", w.table("short_to_full")),
        "These people answered the full scale, so the short form needs checking where it is given alone.",
    )
    return [Section("short_form", "The short form", [text, _figure(r, full), _short_to_full(r), _lengths(r)])]


def _methods(r: Results) -> Text | None:
    text = (
        "The short form was not fitted anew, which would have counted the same answers twice. Its "
        "thresholds and population are the full scale’s posterior draws, so the account of the model and "
        "its sampling is the full scale’s. The checks use the short form’s own responses."
    )
    return w.only(r.analysis.terms.full, text)


TOPIC = Topic(sections=_sections, conclusion=_headline, methods=_methods, paper_results=_headline)
