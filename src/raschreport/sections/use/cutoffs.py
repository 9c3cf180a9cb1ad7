"""How well each cut-off sorts people."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from raschreport.document.blocks import Figure, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic
from raschreport.statistics.cutoffs import RATES

_MOST_TOLD, _MOST_ROWS = 3, 8
_NOT_A_DIAGNOSIS = "against the trait that the items measure, not against a diagnosis"


def _reported(r: Results) -> list[Any]:
    """The rows under the reported model, where it has them."""
    return r.rows("cutoffs_hurdle") or r.rows("cutoffs")


def _name(row: Any) -> str:
    return f"{n.whole(row.cutoff)} or more" + f" ({n.whole(row.score)} or more on these items)" * (
        row.score != row.cutoff
    )


def _performance(row: Any) -> str:
    return (
        f"The cut-off of {_name(row)} puts {n.percent(row.accuracy)} of people on their true side of it, "
        f"with a sensitivity of {n.percent(row.sensitivity)} and a specificity of "
        f"{n.percent(row.specificity)}"
    )


def _headline(r: Results) -> Text | None:
    if not (rows := _reported(r)):
        return None
    if len(rows) == 1:
        return f"{_performance(rows[0])} {_NOT_A_DIAGNOSIS}."

    def span(rate: str) -> str:
        values = [getattr(row, rate) for row in rows]
        return " to ".join(dict.fromkeys(map(n.percent, (min(values), max(values)))))

    return (
        f"The cut-offs of {w.some(n.whole(row.cutoff) for row in rows)} each put {span('accuracy')} of "
        f"people on their true side, with sensitivities of {span('sensitivity')} and specificities of "
        f"{span('specificity')} {_NOT_A_DIAGNOSIS}."
    )


def _reading(row: Any, on_trait: Any) -> str:
    return (
        f"The cut-off of {_name(row)} stands at {n.number(on_trait.measure)} logits on the sum score’s "
        f"scale, where a person’s standard error is {n.number(on_trait.se)}, and is reached by "
        f"{n.percent(row.share)} of people. It puts {n.percent(row.accuracy)} on their true side, and two "
        "administrations would agree for "
        f"{n.percent(row.consistency)}. It finds {n.percent(row.sensitivity)} of those who are truly above, "
        f"and clears {n.percent(row.specificity)} of those who are truly below."
    )


def _groups(r: Results) -> list[str]:
    said = []
    for variable, table in r("cutoffs_by_group").groupby("variable", sort=False):
        spread = table.groupby("cutoff")["measure"].agg(lambda own: own.max() - own.min())
        own = table[table["cutoff"] == spread.idxmax()]
        first, last = (records(own.sort_values("measure"))[end] for end in (0, -1))
        matters = spread.max() >= own["se"].mean() / 2
        said.append(
            f"Because some items work differently by {variable}, a sum of {n.whole(first.score)} stands at "
            f"{n.number(first.measure)} logits for {w.group(first.group)} and at {n.number(last.measure)} "
            f"for {w.group(last.group)}, "
            + (
                f"so {w.group(first.group)} reaches it with less of the trait."
                if matters
                else "a gap of under half a person’s standard error."
            )
        )
    return said


def _cells(row: Any) -> list[str]:
    percent = partial(n.number, digits=0)
    rates = [[100 * getattr(row, rate + end) for end in ("", "_lower", "_upper")] for rate in RATES[:4]]
    cells = [f"{percent(value)} {n.interval(lower, upper, percent)}" for value, lower, upper in rates]
    if not hasattr(row, "measure"):
        return [n.NOT_AVAILABLE] * 2 + cells
    return [
        f"{n.number(row.measure)} {n.interval(row.measure_lower, row.measure_upper)}",
        n.number(row.se),
        *cells,
    ]


def _table(r: Results) -> Table:
    hurdle, groups = r.rows("cutoffs_hurdle"), r.rows("cutoffs_by_group")
    several = len({row.variable for row in groups}) > 1
    named: list[tuple[str, Any]] = [
        *(("Hurdle model", row) for row in hurdle),
        *(("Partial credit" if hurdle else "Everyone", row) for row in r.rows("cutoffs")),
        *((f"{row.variable}: " * several + row.group, row) for row in groups),
    ]
    labelled = bool(hurdle or groups)
    rows = [
        [
            n.whole(row.cutoff) + f" ({n.whole(row.score)})" * (row.score != row.cutoff),
            *[label] * labelled,
            *_cells(row),
        ]
        for label, row in sorted(named, key=lambda pair: pair[1].cutoff)
    ]
    header: Sequence[Text] = [
        "Cut-off",
        *["Model or group" if hurdle and groups else "Model" if hurdle else "Group"] * labelled,
        "Measure",
        md("*SE*"),
        *map(w.capital, RATES[:4]),
    ]
    note = w.say(
        md(
            "For people who answer every item. Measure = logits at which the expected sum is the cut-off "
            "less a half; *SE* = a person’s standard error there. The rest are percentages, {}. Brackets "
            "hold 95% intervals, from the uncertainty of the estimates.",
            _NOT_A_DIAGNOSIS,
        ),
        w.only(any(row.score != row.cutoff for _, row in named), "In parentheses is the sum on these items."),
        w.only(hurdle, "The hurdle model has two traits, and so no one measure."),
        w.only(
            groups,
            "Groups have their own thresholds for items with "
            f"DIF{', under the partial credit model' * bool(hurdle)}, and are judged against the measure of "
            "everyone.",
        ),
    )
    align = "l" * (1 + labelled) + "r" * 6
    return Table(
        "cutoffs",
        "How well the cut-offs sort people" if len(r("cutoffs")) > 1 else "How well the cut-off sorts people",
        header,
        rows,
        align,
        note,
        len(rows) > _MOST_ROWS,
    )


def _figure(r: Results) -> Figure:
    marks = [(row.measure, f"{n.whole(row.score)} or more") for row in r.rows("cutoffs")]
    return Figure(
        "cutoffs",
        "The chance of reaching a cut-off, along the trait",
        r.drawing("cutoffs", r("cutoff_curves"), marks=marks),
        "A curve that rises from 0 to 1 around each cut-off’s measure, over the population’s density.",
        f"Under the {r.model('pcm')}. A dashed line marks the cut-off’s measure. People near it are sorted "
        "little better than by chance.",
        supplement=r.several,
    )


def _sections(r: Results) -> list[Section]:
    if not r.analysis.terms.cutoffs:
        return []
    told = list(zip(_reported(r), r.rows("cutoffs"), strict=True))
    carried = any(own.share is not None for own in r.analysis.terms.cutoffs)
    text = w.finding(
        w.only(
            carried,
            "The sum is no longer that of the original questionnaire, so a cut-off was carried over as the "
            "sum that most nearly the same share of people reach.",
        ),
        *([_reading(*pair) for pair in told] if len(told) <= _MOST_TOLD else [_headline(r)]),
        *_groups(r),
        md(
            "“Truly above” refers to the trait that these items measure, and not to a diagnosis: only an "
            "outside criterion can show that a cut-off finds cases ({}).",
            w.pointers(w.table("cutoffs"), w.figure("cutoffs")),
        ),
        w.only(r.causes, "These rates assume that the model fits, which the diagnosis puts in doubt."),
    )
    return [Section("cutoffs", "Cut-offs", [text, _table(r), _figure(r)])]


def _methods(r: Results) -> Text | None:
    boundary = (
        "their trait was beyond the full scale’s measure of it"
        if r.analysis.terms.full
        else "their expected sum was above the cut-off less a half"
    )
    text = md(
        "The accuracy and consistency of a cut-off came from the exact distribution of the sum given the "
        "trait, averaged over the population [@lee2010]. People counted as truly above if {}.",
        boundary,
    )
    return w.only(r.analysis.terms.cutoffs, text)


TOPIC = Topic(sections=_sections, conclusion=_headline, methods=_methods, paper_results=_headline)
