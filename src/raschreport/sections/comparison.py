"""The Model comparison section."""

from typing import Any

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.responses.phrases import counted, listed
from raschreport.sections import wording as w
from raschreport.sections.models import why_no_hurdle
from raschreport.sections.results import Results

_SIMPLEST_FIRST = ("rsm", "pcm", "hurdle")
# An elpd difference counts if it passes both two standard errors and this.
_SMALLEST_DIFFERENCE = 4


def _rows(r: Results, unit: str) -> dict[str, Any]:
    return {row.model: row for row in r("comparison").itertuples() if row.unit == unit}


def _behind(row: Any) -> bool:
    return bool(-row.elpd_diff > max(2 * row.se_diff, _SMALLEST_DIFFERENCE))


def preferred(r: Results, unit: str = "response") -> str:
    """The simplest model that is not clearly behind the best."""
    rows = _rows(r, unit)
    return next(name for name in _SIMPLEST_FIRST if name in rows and not _behind(rows[name]))


def _difference(row: Any) -> Text:
    return md("{} elpd, *SE* {}", w.number(abs(row.elpd_diff), 1), w.number(row.se_diff, 1))


def _standing(r: Results, unit: str) -> Text:
    rows = _rows(r, unit)
    best = max(rows, key=lambda name: rows[name].elpd)
    others = [
        md(
            "{} the {} (by {})",
            "clearly ahead of" if _behind(row) else "not clearly ahead of",
            r.model(name),
            _difference(row),
        )
        for name, row in rows.items()
        if name != best
    ]
    return md("the {} is {}", r.model(best), w.series(others))


def recommendation(r: Results) -> Text:
    if len(r.analysis.models) == 1:
        return f"The {r.model()} is the one to report; the hurdle model does not apply."
    choice = preferred(r)
    simpler = _rows(r, "response")[choice].elpd_diff < 0
    return w.say(
        md("In predicting left-out responses, {}.", _standing(r, "response")),
        f"The {r.model(choice)} is therefore the one to report" + (", as the simpler." if simpler else "."),
        w.only(
            preferred(r, "person") != choice,
            f"Leaving out whole persons favours the {r.model(preferred(r, 'person'))}, so the choice is not firm.",
        ),
        w.only(
            r("comparison")["n_high_k"].any(),
            md("Some Pareto *k* values are too high for this comparison to be exact."),
        ),
    )


def _pareto(r: Results) -> Text:
    table = r("comparison")
    if high := int(table["n_high_k"].sum()):
        return md(
            "Pareto *k* exceeds 0.7 in {} (at most {}), where the approximation is unreliable; this happens when one "
            "response has much influence, as in a category that few people chose.",
            *(counted(high, "case"), w.number(table["max_pareto_k"].max())),
        )
    return md(
        "The largest Pareto *k* is {}, so none exceeds 0.7 and the approximation is reliable.",
        w.number(table["max_pareto_k"].max()),
    )


def _by_item(r: Results) -> Text:
    table = r("comparison_by_item").sort_values("elpd_diff", key=abs, ascending=False)
    sides = {
        "hurdle": table.loc[table["elpd_diff"] > 2 * table["se"], "item"],
        "pcm": table.loc[table["elpd_diff"] < -2 * table["se"], "item"],
    }
    clauses = [
        f"the {r.model(name)} for {f'{len(items)} of the {r.items} items, most of all {items.iloc[0]}' if len(items) > 3 else listed(items)}"
        for name, items in sides.items()
        if len(items)
    ]
    if not clauses:
        return (
            "No single item favours the hurdle or the partial credit model by more than two standard errors."
        )
    return f"Item by item, differences of more than two standard errors favour {', and '.join(clauses)}."


def _zeros(r: Results) -> Text:
    rows = list(r("sum_scores").query("score == 0").itertuples())
    if not rows[0].observed and all(row.lower == 0 for row in rows):
        floor: Text = "Nobody has a sum score of zero, which the replicates allow."
    else:
        cases = [
            f"the {r.model(row.model)} expects {w.whole(row.expected)} {w.interval(row.lower, row.upper, w.whole)}, "
            + (
                "too few"
                if row.observed > round(row.upper)
                else "too many"
                if row.observed < round(row.lower)
                else "in line with that"
            )
            for row in rows
        ]
        floor = (
            f"The number of people with a sum score of zero is {rows[0].observed:,}; {', and '.join(cases)}."
        )
    table = r("sum_scores")
    outside = (
        (~table["observed"].between(table["lower"], table["upper"])).groupby(table["model"], sort=False).sum()
    )
    counts = w.some(f"{n:,} under the {r.model(str(name))}" for name, n in outside.items())
    return w.say(
        floor, f"Of the {table['score'].nunique():,} scores, the number outside the 95% band is {counts}."
    )


def _table(r: Results) -> Table:
    rows = [
        [
            *(
                w.capital(row.unit),
                w.capital(r.model(row.model)),
                w.number(row.elpd, 1),
                w.number(row.elpd_diff, 1),
            ),
            *(
                w.number(se, 1) if row.elpd_diff else w.NOT_AVAILABLE
                for se in (row.se_diff, row.se_diff_pointwise)
            ),
            w.number(row.max_pareto_k),
        ]
        for row in r("comparison").itertuples()
    ]
    header = ["Left out", "Model", "elpd", "Difference", md("*SE*"), md("Pointwise *SE*"), md("Largest *k*")]
    note = md(
        "elpd = expected log predictive density, higher is better; Difference is from the best model. *SE* treats "
        "people as the independent units, and the pointwise *SE* treats each left-out unit as independent. *k* = "
        "Pareto shape. {} responses from {} people.",
        *(f"{_rows(r, 'response')['pcm'].n:,}", f"{r.people:,}"),
    )
    if len(r.analysis.models) == 1:
        header, rows = [*header[:3], header[-1]], [[*row[:3], row[-1]] for row in rows]
        note = md("elpd = expected log predictive density; *k* = Pareto shape.")
    return Table(
        "comparison", "Leave-one-out cross-validation", header, rows, "ll" + "r" * (len(header) - 2), note
    )


def section(r: Results) -> Section:
    several = len(r.analysis.models) > 1
    figures = [
        Figure(
            "sum_scores",
            "Observed and replicated sum scores",
            r.drawing("sum_scores", r("sum_scores")),
            "Bars of the observed number of people at each sum score, with the numbers that each model replicates.",
            "Each response counts from 0 for the lowest code, and sums are over the items that a person answered. "
            "Replicates are new people with the same missing responses; intervals hold the central 95%.",
        )
    ]
    guide = w.paragraph(
        w.only(not r.hurdle, f"There is no hurdle model to compare: {why_no_hurdle(r)}."),
        w.only(
            r.settings.rating_scale and r.binary,
            "With two categories, the rating scale model is the Rasch model.",
        ),
        md(
            "{} gives the accuracy of predicting one left-out response from the person's other responses, and of "
            "predicting all responses of one left-out person. {} compares observed with replicated sum scores.",
            *(w.table("comparison"), w.figure("sum_scores")),
        ),
        md("{} divides the difference between the two main models by item.", w.figure("loo_by_item"))
        if r.hurdle
        else None,
    )
    if r.hurdle:
        by_item = Figure(
            "loo_by_item",
            "Gain of the hurdle model over the partial credit model, by item",
            r.drawing("loo_by_item", r("comparison_by_item")),
            "Each item's difference in expected log predictive density, to either side of zero.",
            "Difference in elpd with one response left out; positive favours the hurdle model. Lines are ± 2 standard errors.",
            supplement=r.long,
        )
        figures.append(by_item)
    standing = (
        md("By response, {}. By person, {}.", _standing(r, "response"), _standing(r, "person"))
        if several
        else None
    )
    blocks: list[Block] = [
        guide,
        w.finding(standing, _by_item(r) if r.hurdle else None, _pareto(r)),
        w.finding(_zeros(r)),
    ]
    return Section("comparison", "Model comparison", [*blocks, _table(r), *figures])
