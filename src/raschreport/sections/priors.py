"""The supplement's section on what the priors imply, and how much the estimates lean on them."""

from typing import Any

from raschreport.document.blocks import Figure, Section, Table, md
from raschreport.sections import numbers as n
from raschreport.sections import sum_scores
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.statistics.sensitivity import SENSITIVE

_MOST_ROWS = 10
_NAMES = {"mean": "population mean", "sd": "population standard deviation", "correlation": "correlation"}


def _name(r: Results, row: Any) -> str:
    if row.parameter != "threshold":
        return _NAMES[row.parameter]
    own = r.row("thresholds", row.scale, item=row.item, threshold=row.threshold)
    if r.row("category_order", row.scale, item=row.item).thresholds == 1:
        return f"threshold of {w.item(row.item)}"
    return f"{n.whole(own.code_below)} | {n.whole(own.code_above)} threshold of {w.item(row.item)}"


def _in_text(r: Results, row: Any) -> str:
    scale = f" ({w.SCALE_NAMES[row.scale]})" if r.hurdle and row.parameter != "correlation" else ""
    return f"the {_name(r, row)}{scale}"


def _finding(r: Results) -> w.Finding:
    table = r("sensitivity")
    found = records(table[table["flag"]].sort_values("prior", ascending=False))
    moved = records(table.sort_values("shift", key=abs, ascending=False).head(1))[0]
    names = w.some((_in_text(r, row) for row in found), 4)
    return w.finding(
        f"Of the {w.count(len(table), 'parameter')}, {w.spelled(len(found))} {w.be(len(found))} sensitive "
        f"to the priors{f': {names}' * bool(found)}.",
        md(
            "Doubling the weight of the priors would move {} the most, by about {} posterior *SD*s.",
            _in_text(r, moved),
            n.number(abs(moved.shift)),
        ),
    )


def _table(r: Results) -> Table:
    rows = [
        [
            "hurdle" if row.parameter == "correlation" else row.scale,
            w.capital(_name(r, row)),
            n.starred(n.number(row.prior, 3), row.flag),
            *(n.number(row.likelihood, 3), n.number(row.shift)),
        ]
        for row in records(r("sensitivity").nlargest(_MOST_ROWS, "prior"))
    ]
    return Table(
        "sensitivity",
        "The parameters that are most sensitive to the priors",
        *r.by_scale(["Parameter", "Prior", "Likelihood", "Shift"], rows, "lrrr"),
        md(
            "Prior and Likelihood = power-scaling sensitivities; Shift = approximate change of the estimate, "
            r"in posterior *SD*s, if the priors had twice the weight. \* Sensitive ({} or more).",
            str(SENSITIVE),
        ),
    )


def section(r: Results) -> Section:
    figure = Figure(
        "prior_predictive",
        "Sum scores implied by the priors",
        r.drawing("sum_scores", r("prior_predictive"), band="prior"),
        "Bars of the observed number of people at each sum score, with the range that the priors allow.",
        "Intervals hold the central 95% of data sets simulated from the priors alone.",
    )
    predictive = w.paragraph(
        md("{} shows the sum scores that the priors imply before any data are seen.", w.figure(figure.key)),
        sum_scores.coverage(r, "prior_predictive"),
        md(
            "What matters for the estimates is how far the posterior moves when the priors or the likelihood "
            "are raised to a power near 1 [@kallioinen2024], which {} gives.",
            w.table("sensitivity"),
        ),
    )
    return Section("priors", "Priors", [predictive, _finding(r), figure, _table(r)])
