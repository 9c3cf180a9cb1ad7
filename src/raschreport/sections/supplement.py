"""The supplement's record of the analysis: decision rules, convergence, priors and software."""

from typing import Any

import pandas as pd

from raschreport.document.blocks import Figure, Section, Table, Text, md
from raschreport.history import software
from raschreport.models.fit import MAX_DIVERGENT, MAX_RHAT, MIN_ESS
from raschreport.sections import methods
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic
from raschreport.statistics.sensitivity import SENSITIVE

_MOST_ROWS = 10
_NAMES = {"mean": "population mean", "sd": "population standard deviation", "correlation": "correlation"}


def _convergence(r: Results) -> Section:
    found = r.rows("convergence")
    rows = [
        [
            *(w.capital(r.model(row.model)), n.whole(row.chains * row.draws), n.number(row.max_rhat, 3)),
            *map(n.whole, (row.min_ess_bulk, row.min_ess_tail, row.divergences)),
            f"< {row.grid_tolerance:f}".rstrip("0")
            if row.grid_error < row.grid_tolerance
            else n.number(row.grid_error, 6),
        ]
        for row in found
    ]
    header: list[Text] = ["Model", "Draws", md(r"Largest $\hat{R}$"), "Bulk ESS", "Tail ESS"]
    header += ["Divergences", "Grid error"]
    note = (
        "ESS = smallest effective sample size over the parameters; Grid error = largest change in a person’s "
        "log-likelihood on a finer, wider grid, in draws that span the central 99% of each population "
        "parameter."
    )
    failed = w.some(f"the {r.model(row.model)}" for row in found if not row.converged)
    outcome = f"{failed} did not meet" if failed else f"{'every' if len(found) > 1 else 'the'} fit met"
    repeated = [f"{w.count(row.runs, 'run')} for the {r.model(row.model)}" for row in found if row.runs > 1]
    text = w.paragraph(
        md(
            r"A fit was accepted if every $\hat{R}$ was at most {}, every bulk and tail effective sample "
            r"size "
            "was at least {} [@vehtari2021], at most {} of transitions diverged, and a finer, wider grid "
            "changed no person’s log-likelihood by more than {}. {} these criteria ({}).",
            *(f"{MAX_RHAT}", f"{MIN_ESS}", f"{MAX_DIVERGENT:.1%}"),
            f"{max(row.grid_tolerance for row in found):f}".rstrip("0"),
            *(w.capital(outcome), w.table("convergence")),
        ),
        w.only(
            repeated,
            "Chains that were merely too short were continued, and a run that failed otherwise was discarded "
            f"and repeated with stricter settings. There were {w.some(repeated)}.",
        ),
    )
    table = Table("convergence", "Sampling diagnostics", header, rows, "lrrrrrr", note)
    return Section("convergence", "Convergence", [text, table])


def _own(r: Results) -> pd.DataFrame:
    """The reported model's rows, of which a correlation stands under the model's name."""
    return r("sensitivity")[lambda rows: rows["scale"].isin([*r.scales, r.family.name])]


def _name(r: Results, row: Any) -> str:
    if row.parameter != "threshold":
        return _NAMES[row.parameter]
    own = r.row("thresholds", row.scale, item=row.item, threshold=row.threshold)
    if r.row("category_order", row.scale, item=row.item).thresholds == 1:
        return f"threshold of {w.item(row.item)}"
    return f"{n.whole(own.code_below)} | {n.whole(own.code_above)} threshold of {w.item(row.item)}"


def _in_text(r: Results, row: Any) -> str:
    scale = f" ({w.SCALE_NAMES[row.scale]})" if r.several and row.parameter != "correlation" else ""
    return f"the {_name(r, row)}{scale}"


def _sensitivity(r: Results) -> w.Reading:
    table = _own(r)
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
            "both" if row.parameter == "correlation" else row.scale,
            w.capital(_name(r, row)),
            n.starred(n.number(row.prior, 3), row.flag),
            *(n.number(row.likelihood, 3), n.number(row.shift)),
        ]
        for row in records(_own(r).nlargest(_MOST_ROWS, "prior"))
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


def _priors(r: Results) -> Section:
    figure = Figure(
        "prior_predictive",
        "Sum scores implied by the priors",
        r.drawing("sum_scores", r.own("prior_predictive"), band="prior"),
        "Bars of the observed number of people at each sum score, with the range that the priors allow.",
        "Intervals hold the central 95% of data sets simulated from the priors alone.",
        spare=True,
    )
    table = r.own("prior_predictive")
    outside = int(
        ((table["observed"] > table["upper"].round()) | (table["observed"] < table["lower"].round())).sum()
    )
    text = w.paragraph(
        md(
            "The observed count lies outside the central 95% of data simulated from the priors alone at {} "
            "({}).",
            w.out_of(outside, len(table), "sum score"),
            w.figure(figure.key),
        ),
        md(
            "What matters for the estimates is how far the posterior moves when the priors or the likelihood "
            "are raised to a power near 1 [@kallioinen2024], as was done here ({}).",
            w.table("sensitivity"),
        ),
    )
    section = Section("priors", "Priors", [text, _sensitivity(r), figure, _table(r)])
    return section if r.converged else w.withheld(section)


def _software(r: Results) -> Section:
    then, now = (
        w.some((f"{name} {number}" for name, number in found.items()), len(found))
        for found in (r.history.software if r.history else software(), software())
    )
    text = w.paragraph(
        f"The analysis used {then}, with the random seed {r.settings.seed}.",
        w.only(then != now, f"This document was made from its saved draws with {now}."),
        md("Convergence and sensitivity were computed with ArviZ [@martin2026]."),
    )
    return Section("software", "Software", [text])


TOPIC = Topic(supplement=lambda r: [methods.rules_section(r), _convergence(r), _priors(r), _software(r)])
