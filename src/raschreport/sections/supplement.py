"""The supplement's own sections: convergence, priors, revisions and software."""

import platform
from importlib.metadata import version

import pandas as pd

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.responses.phrases import agree, counted
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.statistics.sensitivity import SENSITIVE

_LIBRARIES = {
    "raschreport": "raschreport",
    "nutpie": "nutpie",
    "ArviZ": "arviz",
    "NumPy": "numpy",
    "SciPy": "scipy",
    "Numba": "numba",
}


def software() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(key) for name, key in _LIBRARIES.items()}


def _convergence(r: Results) -> Section:
    table = r("convergence")
    rows = [
        [
            *(w.capital(r.model(row.model)), f"{row.chains * row.draws:,}", w.number(row.max_rhat, 3)),
            *(w.whole(row.min_ess_bulk), w.whole(row.min_ess_tail), f"{row.divergences:,}"),
            "< 0.000001" if row.grid_error < 1e-6 else w.number(row.grid_error, 6),
        ]
        for row in table.itertuples()
    ]
    header = ["Model", "Draws", md(r"Largest $\hat{R}$"), "Bulk ESS", "Tail ESS", "Divergences", "Grid error"]
    note = (
        "ESS = smallest effective sample size over the parameters. Grid error = largest change in a person's "
        "log-likelihood on a finer, wider grid, in draws that span the central 99% of each population parameter."
    )
    failed = [r.model(name) for name in table.loc[~table["converged"], "model"]]
    repeated = [r.model(name) for name in table.loc[table["runs"] > 1, "model"]]
    text = w.paragraph(
        md(
            "The {} did not meet the criteria of {} ({}).",
            w.some(failed),
            w.section("estimation"),
            w.table("convergence"),
        )
        if failed
        else md(
            "{} met the criteria of {} ({}).",
            "Every fit" if len(table) > 1 else "The fit",
            w.section("estimation"),
            w.table("convergence"),
        ),
        w.only(
            repeated,
            f"The first run of the {' and of the '.join(repeated)} fell short in its mixing, its transitions or its grid, "
            "and was automatically repeated with stricter settings; only the last run is used.",
        ),
    )
    return Section(
        "convergence",
        "Convergence",
        [text, Table("convergence", "Sampling diagnostics", header, rows, "lrrrrrr", note)],
    )


def _parameter(row: object) -> str:
    name = getattr(row, "parameter")  # noqa: B009
    if name == "threshold":
        return f"{getattr(row, 'item')}, threshold {getattr(row, 'threshold')}"  # noqa: B009
    return {"mean": "Population mean", "sd": "Population SD"}.get(name, "Correlation")


def sensitive(r: Results) -> Text:
    table = r("sensitivity")
    count, largest = int(table["flag"].sum()), w.number(table["shift"].abs().max())
    if not count:
        return f"None of the {len(table):,} reported parameters is sensitive to the priors."
    return md(
        "Of the {} reported parameters, {} {} sensitive to the priors. Doubling the weight of the priors would move no "
        "estimate by more than about {} posterior *SD*s.",
        *(f"{len(table):,}", f"{count:,}", agree(count, "is", "are"), largest),
    )


def _priors(r: Results) -> Section:
    predictive = r("prior_predictive")
    outside = ~predictive["observed"].between(predictive["lower"], predictive["upper"])
    scores = predictive.loc[outside, "score"].nunique()
    figure = Figure(
        "prior_predictive",
        "Sum scores implied by the priors",
        r.drawing("sum_scores", predictive, band="prior"),
        "Bars of the observed number of people at each sum score, with the wide range that the priors allow.",
        "Intervals hold the central 95% of data sets simulated from the priors alone.",
    )
    rows = [
        [
            row.scale,
            _parameter(row),
            w.starred(w.number(row.prior, 3), row.flag),
            w.number(row.likelihood, 3),
            w.number(row.shift),
        ]
        for row in r("sensitivity").nlargest(10, "prior").itertuples()
    ]
    table = Table(
        "sensitivity",
        "The parameters that are most sensitive to the priors",
        *r.by_scale(["Parameter", "Prior", "Likelihood", "Shift"], rows, "lrrr"),
        md(
            "Prior and Likelihood = power-scaling sensitivities. Shift = approximate change of the estimate, in "
            r"posterior *SD*s, if the priors had twice the weight. \* Sensitive ({} or more).",
            str(SENSITIVE),
        ),
    )
    guide = md(
        "{} shows the sum scores that the priors allow before any data are seen. {} shows how far the posterior moves "
        "when the priors or the likelihood are raised to a power near 1 [@kallioinen2024].",
        *(w.figure("prior_predictive"), w.table("sensitivity")),
    )
    coverage = (
        f"The observed count lies outside a prior interval at {scores:,} of {counted(predictive['score'].nunique(), 'score')}."
        if scores
        else "Every observed count lies within the prior intervals."
    )
    return Section("priors", "Priors", [w.paragraph(guide, coverage), w.finding(sensitive(r)), figure, table])


def _revisions(r: Results, rounds: pd.DataFrame) -> Section:
    counts = ["items", "items_flagged", "pairs_flagged", "items_disordered", "items_with_dif"]
    rows = [
        [
            str(row["round"]),
            row["change"],
            *(w.whole(row[name]) for name in counts),
            w.bounded(row["reliability"]),
        ]
        for _, row in rounds.iterrows()
    ]
    header = ["Round", "Change", "Items", "Misfit", "Pairs", "Disorder", "DIF", "RMU"]
    note = (
        f"Results of the {'partial credit scale' if r.hurdle else 'Rasch analysis'} after each round: the numbers of items with "
        "misfit, of dependent pairs, of items with disordered thresholds and of items with DIF, and the reliability."
    )
    text = md(
        "This report follows {} of revision ({}). The revisions were made on the same data that check them, so the "
        "final fit is optimistic until it is confirmed in a new sample.",
        *(counted(len(rounds) - 1, "round"), w.table("revisions")),
    )
    return Section(
        "revisions",
        "Revision history",
        [w.paragraph(text), Table("revisions", "Rounds of revision", header, rows, "rlrrrrrr", note)],
    )


def _thresholds(r: Results) -> list[Block]:
    table = r("thresholds")
    table = table[table.groupby("scale")["threshold"].transform("max") > 1]
    if table.empty:
        return []
    rows = [
        [row.scale, row.item, f"{w.whole(row.code_below)} | {w.whole(row.code_above)}"]
        + (
            [w.number(row.estimate), w.number(row.sd), w.interval(row.lower, row.upper)]
            if row.estimable
            else ["n.e.", *[w.NOT_AVAILABLE] * 2]
        )
        for row in table.itertuples()
    ]
    note = w.say(
        md(
            "Logits from the scale's mean threshold; higher is harder to endorse. *SD* = posterior standard deviation."
        ),
        w.only(
            not table["estimable"].all(),
            "n.e. = not separately estimable, because an adjacent category was not used.",
        ),
    )
    header = ["Item", "Codes", "Estimate", md("*SD*"), "95% interval"]
    full = Table("thresholds", "Thresholds with their intervals", *r.by_scale(header, rows, "llrrr"), note)
    text = md(
        "{} gives the interval of each threshold of the scales whose items have several.",
        w.table("thresholds"),
    )
    return [Section("thresholds", "Thresholds in full", [w.paragraph(text), full])]


def blocks(r: Results, rounds: pd.DataFrame, sampled_with: dict[str, str]) -> list[Block]:
    versions = [
        w.some((f"{name} {number}" for name, number in found.items()), 10)
        for found in (sampled_with, software())
    ]
    text = w.paragraph(
        f"The analysis used {versions[0]}, with the random seed {r.settings.seed}.",
        w.only(
            versions[0] != versions[1], f"This document was made from its saved draws with {versions[1]}."
        ),
        md(
            "The models are also available as PyMC models [@abrilpla2023], and convergence and sensitivity were "
            "computed with ArviZ [@martin2026]."
        ),
    )
    revisions = [_revisions(r, rounds)] if len(rounds) > 1 else []
    return [_convergence(r), _priors(r), *revisions, Section("software", "Software", [text]), *_thresholds(r)]
