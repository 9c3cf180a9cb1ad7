"""The supplement's record of the analysis: convergence, revisions and software."""

import platform
from importlib.metadata import version

import pandas as pd

from raschreport.document.blocks import Section, Table, Text, md
from raschreport.models.grid import TOLERANCE
from raschreport.sections import numbers as n
from raschreport.sections import priors
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records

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


def unconverged(r: Results) -> str:
    """The models that did not converge, as a phrase that is empty if all did."""
    return w.some(f"the {r.model(row.model)}" for row in r.rows("convergence") if not row.converged)


def _convergence(r: Results) -> Section:
    found = r.rows("convergence")
    rows = [
        [
            *(w.capital(r.model(row.model)), n.whole(row.chains * row.draws), n.number(row.max_rhat, 3)),
            *map(n.whole, (row.min_ess_bulk, row.min_ess_tail, row.divergences)),
            f"< {TOLERANCE:f}" if row.grid_error < TOLERANCE else n.number(row.grid_error, 6),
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
    failed = unconverged(r)
    outcome = f"{failed} did not meet" if failed else f"{'every' if len(found) > 1 else 'the'} fit met"
    repeated = [f"{w.count(row.runs, 'run')} for the {r.model(row.model)}" for row in found if row.runs > 1]
    text = w.paragraph(
        md(
            "{} the criteria of {} ({}).", w.capital(outcome), w.section("estimation"), w.table("convergence")
        ),
        w.only(
            repeated,
            "A run that mixes poorly, diverges or has too coarse a grid is repeated with stricter settings. "
            f"There were {w.some(repeated)}, and only a model’s last run is used.",
        ),
    )
    table = Table("convergence", "Sampling diagnostics", header, rows, "lrrrrrr", note)
    return Section("convergence", "Convergence", [text, table])


def _revisions(r: Results, rounds: pd.DataFrame) -> Section:
    rows = [
        [
            *(str(row.round), row.change),
            *map(n.whole, (row.items, row.items_flagged, row.pairs_flagged, row.items_disordered)),
            *(n.whole(row.items_with_dif), n.bounded(row.reliability)),
        ]
        for row in records(rounds)
    ]
    header = ["Round", "Change", "Items", "Misfit", "Pairs", "Disorder", "DIF", "RMU"]
    note = (
        f"Results under the {r.model()} after each round. Misfit, Disorder and DIF = numbers of items "
        "flagged for misfit, disordered thresholds and differential item functioning; Pairs = number of "
        "dependent pairs; RMU = reliability. A dash means not tested."
    )
    text = md(
        "This report follows {} of revision ({}). Changes that were chosen from these data make the fit look "
        "better than it is, so it needs to be confirmed in a new sample.",
        w.count(len(rounds) - 1, "round"),
        w.table("revisions"),
    )
    table = Table("revisions", "Rounds of revision", header, rows, "rlrrrrrr", note)
    return Section("revisions", "Revision history", [w.paragraph(text), table])


def _software(r: Results, sampled_with: dict[str, str]) -> Section:
    then, now = (
        w.some((f"{name} {number}" for name, number in found.items()), len(found))
        for found in (sampled_with, software())
    )
    text = w.paragraph(
        f"The analysis used {then}, with the random seed {r.settings.seed}.",
        w.only(then != now, f"This document was made from its saved draws with {now}."),
        md(
            "Convergence and sensitivity were computed with ArviZ [@martin2026]. The software also provides "
            "each model in PyMC [@abrilpla2023]."
        ),
    )
    return Section("software", "Software", [text])


def sections(r: Results, rounds: pd.DataFrame, sampled_with: dict[str, str]) -> list[Section]:
    revisions = [_revisions(r, rounds)] if len(rounds) > 1 else []
    return [_convergence(r), priors.section(r), *revisions, _software(r, sampled_with)]
