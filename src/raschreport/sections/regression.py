"""The regression of the trait on covariates."""

from typing import Any

import pandas as pd

from raschreport.document.blocks import Figure, Section, Table, Text, md
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic

_RESIDUAL = "residual_sd"


def _effects(r: Results) -> pd.DataFrame:
    """The terms, with a number's effect per SD of it, so that they share one axis."""
    table = r.own("regression")[lambda rows: rows["term"] != _RESIDUAL].dropna(subset="estimate")
    unit = table["unit_sd"].fillna(1)
    return table.assign(**{name: table[name] * unit for name in ("estimate", "lower", "upper")})


def _level(row: Any) -> str:
    return str(row.term).removeprefix(f"{row.variable}=")


def _label(row: Any, per: str) -> str:
    if row.term == _RESIDUAL:
        return "Residual standard deviation"
    return (
        f"{row.variable}, per {per}"
        if pd.notna(row.unit_sd)
        else f"{row.variable}: {_level(row)} against {row.reference}"
    )


def _effect(row: Any) -> str:
    size = f"{n.number(abs(row.estimate))} logits {'higher' if row.estimate > 0 else 'lower'}"
    if pd.notna(row.unit_sd):
        return f"{size} for each SD ({row.unit_sd:,.3g}) more of {row.variable}"
    return f"{size} where {row.variable} is {w.group(_level(row))} than where it is {w.group(row.reference)}"


def _reading(r: Results, scale: str, most: int) -> str:
    table = _effects(r)[lambda rows: rows["scale"] == scale]
    clear = table[(table["lower"].round(2) > 0) | (table["upper"].round(2) < 0)]
    subject = scale if r.several else "the trait"
    if clear.empty:
        return f"No covariate is clearly related to {subject}."
    parts = list(map(_effect, records(clear.sort_values("estimate", key=abs, ascending=False))))
    rest, unclear = len(parts) - most, len(table) - len(clear)
    given = "other things being equal, " * (len(table) > 1 and scale == r.scales[0])
    return (
        f"{w.capital(given + subject)} "
        f"is {w.clauses(parts[:most])}"
        + f"; {w.count(rest, 'smaller effect')} {w.be(rest)} clear too" * (rest > 0)
        + f"; {w.count(unclear, 'other term')} {w.be(unclear)} not clearly related to it" * bool(unclear)
        + "."
    )


def _table(r: Results) -> Table:
    table, rows = r.own("regression"), []
    for row in records(table):
        # A number in small units has a small effect, which needs two digits that are not zero.
        digits = (
            next((d for d in range(2, 9) if not row.sd < 10.0 ** (1 - d) / 2), 9)
            if pd.notna(row.unit_sd)
            else 2
        )
        values = [n.number(value, digits) for value in (row.estimate, row.sd, row.lower, row.upper)]
        interval = f"[{values[2]}, {values[3]}]" if pd.notna(row.estimate) else n.NOT_AVAILABLE
        rows.append([row.scale, _label(row, "unit"), *values[:2], interval])
    note = w.say(
        md("Effects on the trait in logits, each given the others; *SD* = posterior standard deviation."),
        f"Based on the {w.people(int(table['n'].iloc[0]))} with a value for every covariate.",
        w.only(table["estimate"].isna().any(), "A dash stands for a group too small to be described."),
    )
    header: list[Text] = ["Term", "Estimate", md("*SD*"), "95% interval"]
    return Table(
        "regression", "Regression of the trait on the covariates", *r.by_scale(header, rows, "lrrr"), note
    )


def _figure(r: Results) -> Figure:
    effects = _effects(r)
    effects = effects.assign(label=[_label(row, "SD") for row in records(effects)])
    columns = {name: name for name in ("estimate", "lower", "upper")}
    return Figure(
        "regression",
        "Effects of the covariates on the trait",
        r.drawing(
            "intervals", effects, row="label", panel="scale", reference=0, xlabel="Effect (logits)", **columns
        ),
        "Each covariate’s effect with its interval, to either side of zero.",
        "Lines are 95% intervals. The effect of a number is per standard deviation of it.",
    )


def _sections(r: Results) -> list[Section]:
    if not r.responses.covariates:
        return []
    figures = [_figure(r)] if len(_effects(r)) else []
    biased = list(
        dict.fromkeys(c.finding.variable for c in r.causes if c.finding.variable in r.responses.covariates)
    )
    text = w.finding(
        md(
            "The trait was regressed on {} within the model, so measurement error does not attenuate the "
            "effects ({}).",
            w.some(r.responses.covariates),
            w.pointers(w.table("regression"), *(w.figure(own.key) for own in figures)),
        ),
        *(_reading(r, scale, 4) for scale in r.scales),
        w.only(biased, f"The effect of {w.some(biased)} includes that of the items that show DIF by it."),
        "These are associations, which need not be causal.",
    )
    return [Section("regression", "Regression on covariates", [text, _table(r), *figures])]


def _headline(r: Results) -> Text | None:
    return w.say(*(_reading(r, scale, 2) for scale in r.scales)) if r.responses.covariates else None


TOPIC = Topic(
    sections=_sections,
    conclusion=_headline,
    paper_methods=lambda r: w.only(
        r.responses.covariates,
        f"The trait was regressed on {w.some(r.responses.covariates)} within the model.",
    ),
    paper_results=_headline,
)
