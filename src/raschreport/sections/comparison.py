"""The Model comparison section."""

import math

from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.sections import choice, sum_scores
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results


def _standing(r: Results, unit: str) -> Text:
    best, *others = choice.standings(r, unit).values()
    again = unit == "person" and best.model == next(iter(choice.standings(r, "response")))
    gaps = []
    for behind in (True, False):
        own = [row for row in others if choice.behind(row) == behind]
        sizes = [md("by {}, *SE* = {}", n.number(-row.elpd_diff, 1), n.number(row.se_diff, 1)) for row in own]
        names = [md("the {} ({})", r.model(row.model), size) for row, size in zip(own, sizes, strict=True)]
        if names:
            gaps.append(md("{} ahead of {}", "clearly" if behind else "not clearly", w.series(names)))
    leader = f"the {r.model(best.model)}{' again' * again}"
    return md("By {}, {} has the highest elpd, and is {}.", unit, leader, w.series(gaps))


def _pareto(r: Results) -> Text:
    table = r("comparison")
    high, largest = int(table["n_high_k"].sum()), table["max_pareto_k"].max()
    at_most = f" (the largest is {n.number(largest)})" if math.isfinite(largest) else ""
    if not high:
        return md("No Pareto *k* exceeds 0.7{}, so the approximation is reliable.", at_most)
    return md(
        "Pareto *k* exceeds 0.7 for {}{}. The approximation is unreliable for such terms, in which the "
        "left-out data have much influence on the item parameters.",
        w.out_of(high, int(table["n"].sum()), "leave-one-out term"),
        at_most,
    )


def _by_item(r: Results) -> Text:
    table = r("comparison_by_item").sort_values("elpd_diff", key=abs, ascending=False)
    parts = []
    for name, sign in (("hurdle", 1), ("pcm", -1)):
        items = list(table.loc[sign * table["elpd_diff"] > 2 * table["se"], "item"])
        if len(items) > 3:
            share = w.out_of(len(items), r.items, "item")
            parts.append(f"the {r.model(name)} for {share} (most for {w.item(items[0])})")
        elif items:
            parts.append(f"the {r.model(name)} for {w.items(items)}")
    if not parts:
        return "No item favours the hurdle or the partial credit model by more than two standard errors."
    return f"Item by item, differences of more than two standard errors favour {w.clauses(parts)}."


def _table(r: Results) -> Table:
    several = len(r.analysis.models) > 1
    rows = []
    for row in r.rows("comparison"):
        errors = [
            n.number(se, 1) if row.elpd_diff else n.NOT_AVAILABLE
            for se in (row.se_diff, row.se_diff_pointwise)
        ]
        gap = [n.number(row.elpd_diff, 1), *errors] if several else []
        names = w.capital(row.unit), w.capital(r.model(row.model))
        rows.append([*names, n.number(row.elpd, 1), *gap, n.number(row.max_pareto_k)])
    gaps: list[Text] = ["Difference", md("*SE*"), md("Pointwise *SE*")] if several else []
    header: list[Text] = ["Left out", "Model", "elpd", *gaps, md("Largest *k*")]
    responses = w.count(choice.standings(r, "response")["pcm"].n, "response")
    note = w.say(
        f"Based on {responses} from {w.people(r.people)}.",
        md("elpd = expected log predictive density (higher is better); *k* = Pareto shape."),
        w.only(
            several,
            md(
                "Difference is from the best model. Its *SE* treats people as the independent units, and the "
                "pointwise *SE* treats whatever was left out as such."
            ),
        ),
    )
    return Table(
        "comparison", "Leave-one-out cross-validation", header, rows, "ll" + "r" * (len(header) - 2), note
    )


def _figures(r: Results) -> list[Figure]:
    scores = Figure(
        "sum_scores",
        "Observed and replicated sum scores",
        r.drawing("sum_scores", r("sum_scores")),
        "Bars of the observed number of people at each sum score, with each model’s replicates.",
        w.say(
            "Sum scores count each response from 0 for the lowest code"
            + ("." if r.complete else ", over the items that a person answered."),
            f"Replicates are new people{'' if r.complete else ' with the same missing responses'}, and "
            "intervals hold the central 95% of the replicated counts.",
        ),
    )
    if not r.hurdle:
        return [scores]
    by_item = Figure(
        "loo_by_item",
        "Gain of the hurdle model over the partial credit model, by item",
        r.drawing("loo_by_item", r("comparison_by_item")),
        "Each item’s difference in expected log predictive density, to either side of zero.",
        "Difference in elpd with one response left out; positive favours the hurdle model. Lines reach two "
        "standard errors to either side.",
        supplement=r.long,
    )
    return [by_item, scores]


def section(r: Results) -> Section:
    several = len(r.analysis.models) > 1
    guide = w.paragraph(
        w.only(not several, f"Only the {r.model()} was fitted, so no models are compared."),
        w.only(
            r.settings.rating_scale and "rsm" not in r.analysis.models,
            "With two categories per item, the rating scale model would be the same model.",
        ),
        md(
            "{} gives the accuracy of predicting a left-out response from the person’s other responses, and "
            "of predicting all responses of a left-out person.",
            w.table("comparison"),
        ),
        w.only(r.hurdle, md("{} splits the hurdle model’s gain or loss by item.", w.figure("loo_by_item"))),
        md(
            "{} compares the observed sum scores with the central 95% of replicated ones.",
            w.figure("sum_scores"),
        ),
    )
    standing = [_standing(r, unit) for unit in ("response", "person")] if several else []
    blocks: list[Block] = [
        guide,
        w.finding(*standing, _by_item(r) if r.hurdle else None, _pareto(r)),
        w.finding(sum_scores.floor(r), sum_scores.coverage(r, "sum_scores")),
    ]
    return Section("comparison", "Model comparison", [*blocks, _table(r), *_figures(r)])
