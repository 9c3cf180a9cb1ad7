"""Which model is reported and why, whether it reproduces the sum scores, and how the models compare."""

import math
from typing import Any

from raschreport.diagnosis.choice import FLOOR, FLOOR_OF_EACH, MARGIN
from raschreport.document.blocks import Block, Figure, Section, Table, Text, md
from raschreport.models.model import FAMILIES
from raschreport.sections import models, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results, records
from raschreport.sections.topic import Topic

_RIVALS = {
    "population": "a population that is not normal",
    "slopes": "letting the items differ in slope",
    "two sets": "giving two sets of items a trait each",
}


def _against_hurdle(r: Results) -> str:
    """Why the hurdle model is not the one to report, as a clause."""
    choice = r.diagnosis.choice
    if choice.reason in _RIVALS:
        return f"{_RIVALS[choice.reason]} explains the responses as well or better"
    rare = f"{n.percent(choice.floor)} of the responses, short of the {n.percent(FLOOR)}"
    if choice.floor >= FLOOR:
        rare = f"{n.percent(choice.least_floor)} of one item’s responses, "
        rare += f"short of the {n.percent(FLOOR_OF_EACH)}"
    return {
        "miskeyed": "an item seems to be keyed backwards, which any more flexible model would gain from",
        "floor": f"the lowest category holds {rare} that this report requires",
        "dimensions": "the items divide into sets, each of which would need its own",
        "no gain": "it does not fit clearly better",
        "one trait": f"its two traits would be nearly one (correlation {n.bounded(choice.correlation)})",
        "unreliable": f"presence would have a reliability of only {n.bounded(choice.presence_reliability)}",
    }[choice.reason]


def reason(r: Results) -> Text:
    """Which model the report is about, and why."""
    choice, parts = (
        r.diagnosis.choice,
        "*presence* (any response above the lowest category) from *severity* (how far above)",
    )
    if r.binary:
        return "With two categories per item, the model is the dichotomous Rasch model."
    if not r.analysis.hurdle_applies:
        return (
            f"The {r.model()} is reported; a hurdle model does not apply, because {models.why_no_hurdle(r)}."
        )
    if r.analysis.terms.full:
        return w.say(
            f"The {r.model()} is reported, as for the full scale.",
            models.two_traits(r) if r.several else None,
        )
    if not r.several:
        if not r.analysis.hurdle_anchored:
            return f"The {r.model()} is reported; {models.why_no_hurdle(r)}."
        if r.settings.model != "auto":
            return f"The {r.model()} is reported by the analyst’s choice, and no hurdle model was tried."
        return (
            f"The {r.model()} is reported. A hurdle model would treat the lowest category as absence, but "
            f"{_against_hurdle(r)}."
        )
    if r.settings.model != "auto":
        gains = choice.lead >= MARGIN
        return w.say(
            md(f"The hurdle model, which separates {parts}, is reported by the analyst’s choice."),
            w.only(not gains, "It does not fit the responses clearly better than simpler explanations do."),
            models.two_traits(r),
        )
    gain = (
        "it fits better than the partial credit model even when that has a flexible population or free slopes"
    )
    if choice.allowed_for:
        faults = w.some(
            {"slopes": "unequal slopes"}.get(own, "two sets of items") for own in choice.allowed_for
        )
        gain = f"it fits better than the partial credit model when both allow for {faults}"
    return w.say(
        md(
            "The hurdle model, which separates {}, is reported because the lowest category is much used, "
            "and {}.",
            md(parts),
            gain,
        ),
        models.two_traits(r),
    )


def _rejected(r: Results) -> bool:
    return bool(r.own("sum_scores")["p_overall"].iloc[0] < rules.REJECTED)


def population(r: Results, brief: bool = False) -> Text | None:
    """What a reader must know of the population: that it is not normal, or that the sum scores reject it."""
    model, tested = r.analysis.fits[r.family.name].specification, r.diagnosis.population
    trial = next(
        (own for own in r.analysis.population.trials if own.variable is None and not r.several), None
    )
    # The diagnosis tests one normal population of everyone, which a model with groups does not assume.
    abnormal = trial.gain > trial.needed if trial else tested.rejected and not model.design.terms
    none = f" (as if about {n.percent(tested.non_cases)} of people had none of the trait)" * bool(
        tested.non_cases
    )
    scores = "numbers of items present" if r.several else "sum scores"
    rejection = f"The {scores} reject a normal population{none}"
    misplaced = n.percent(r.own("sum_scores")["misplaced"].iloc[0]).replace("<", "under")
    missed = f"The model does not reproduce the sum scores: it misplaces {misplaced} of the people."
    if model.shape and model.shape.kind == "flexible":
        return w.say(
            f"{rejection}, so a flexible one was fitted."
            if abnormal
            else "The population had a flexible shape.",
            w.only(not brief, models.FLEXIBLE_CAVEAT),
            w.only(_rejected(r), missed),
        )
    if model.shape:
        return w.only(
            _rejected(r),
            f"The sum scores reject the population that was specified, which misplaces {misplaced} of the "
            "people.",
        )
    if abnormal:
        harmless = "; a flexible one would hardly move the thresholds" * bool(trial)
        return f"{rejection}, so its mean and spread are approximate{harmless}."
    return w.only(_rejected(r), missed)


def _standings(r: Results, unit: str) -> dict[str, Any]:
    """The comparison's rows by model, the best first."""
    rows = sorted((row for row in r.rows("comparison") if row.unit == unit), key=lambda row: -row.elpd)
    return {row.model: row for row in rows}


def _behind(row: Any) -> bool:
    return bool(-row.elpd_diff > max(2 * row.se_diff, rules.SMALLEST_ELPD))


def _standing(r: Results, unit: str) -> Text:
    best, *others = _standings(r, unit).values()
    gaps = [
        md(
            "{} better than the {} (by {}, *SE* = {})",
            "clearly" if _behind(row) else "not clearly",
            *(r.model(row.model), n.number(-row.elpd_diff, 1), n.number(row.se_diff, 1)),
        )
        for row in others
    ]
    what = "a left-out response" if unit == "response" else "a left-out person"
    return md("For {}, the {} predicts {}.", what, r.model(best.model), w.series(gaps))


def _despite(r: Results) -> Text | None:
    """Where cross-validation points to another model than the one that is reported."""
    rows = _standings(r, "response")
    best = next(iter(rows))
    if not _behind(rows[r.family.name]) or r.settings.model != "auto":
        return None
    if FAMILIES[best].constrain:
        return f"The {r.model(best)} is a special case of the {r.model('pcm')}."
    if r.several:
        return "Cross-validation thus does not bear out the choice of the hurdle model."
    return f"The {r.model(best)} is nevertheless not the one reported, because {_against_hurdle(r)}."


def _pareto(r: Results) -> Text:
    table = r("comparison")
    high, largest = int(table["n_high_k"].sum()), table["max_pareto_k"].max()
    if not high:
        return md("No Pareto *k* exceeds 0.7, so the approximation is reliable.")
    return md(
        "Pareto *k* exceeds 0.7 for {}{}, for which the approximation is unreliable.",
        w.out_of(high, int(table["n"].sum()), "leave-one-out term"),
        f" (the largest is {n.number(largest)})" if math.isfinite(largest) else "",
    )


def _by_item(r: Results) -> Text:
    table = r("comparison_by_item").sort_values("elpd_diff", key=abs, ascending=False)
    parts = []
    for name, sign in (("hurdle", 1), ("pcm", -1)):
        items = list(table.loc[sign * table["elpd_diff"] > 2 * table["se"], "item"])
        if items:
            named = w.items(items) if len(items) <= 3 else w.out_of(len(items), r.items, "item")
            parts.append(f"the {r.model(name)} for {named}")
    return md(
        "Item by item, differences of more than two standard errors favour {} ({}).",
        w.clauses(parts) or "neither model",
        w.figure("loo_by_item"),
    )


def _sum_scores(r: Results) -> Text:
    """The model against the distribution of the sum scores, and where it is furthest off."""
    table = r.own("sum_scores")
    worst = records(table.loc[[(table["observed"] - table["expected"]).abs().idxmax()]])[0]
    p = md("*p* {}", "< .01" if _rejected(r) else n.equals(n.probability(worst.p_overall)))
    if not _rejected(r):
        return md("The {} reproduces the distribution of the sum scores ({}).", r.model(), p)
    return md(
        "The {} does not reproduce the sum scores ({}); it is furthest off at a score of {}, where it "
        "expects {} and there {} {}.",
        *(r.model(), p, n.whole(worst.score), w.people(round(worst.expected))),
        *(w.be(worst.observed), w.spelled(worst.observed)),
    )


def _table(r: Results) -> Table:
    several = len(r.analysis.families) > 1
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
    note = w.say(
        md("elpd = expected log predictive density (higher is better); *k* = Pareto shape."),
        w.only(
            several,
            md(
                "Difference is from the best model. Its *SE* treats people as the independent units, and the "
                "pointwise *SE* treats whatever was left out as such."
            ),
        ),
    )
    align = "ll" + "r" * (len(header) - 2)
    return Table(
        "comparison", "Leave-one-out cross-validation", header, rows, align, note, r.crowded, not several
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
        supplement=r.crowded,
    )
    if not r.others:
        return [scores]
    gains = r.foremost(r("comparison_by_item"))
    by_item = Figure(
        "loo_by_item",
        "Gain of the hurdle model over the partial credit model, by item",
        r.drawing("loo_by_item", gains, wording=r.wording),
        "Each item’s difference in expected log predictive density, to either side of zero.",
        w.say(
            "Difference in elpd with one response left out; positive favours the hurdle model. Lines reach "
            "two standard errors to either side.",
            r.left_out(gains, r("comparison_by_item")),
        ),
        spare=True,
    )
    return [scores, by_item]


def _sections(r: Results) -> list[Section]:
    fitted, table = r.analysis.families, w.table("comparison")
    failed = [f"the {r.model(name)}" for name in fitted if not r.analysis.fits[name].converged]
    text: Block
    if len(fitted) == 1:
        text = w.paragraph(
            md("Only the {} was fitted, so no models are compared ({}).", r.model(), table),
            w.only(
                r.settings.rating_scale,
                "With two categories per item, the rating scale model would be the same model.",
            ),
        )
    elif failed:
        text = w.paragraph(
            md("The comparison ({}) is not interpreted, because {} did not converge.", table, w.some(failed))
        )
    else:
        text = w.finding(
            md("The models were compared by their expected log predictive density ({}).", table),
            *(_standing(r, unit) for unit in ("response", "person")),
            _despite(r),
            _by_item(r) if r.others else None,
            _pareto(r),
        )
    scores = w.finding(
        md("Observed and replicated sum scores were compared ({}).", w.figure("sum_scores")),
        *(_sum_scores(own) for own in (r, *r.others) if own.converged),
    )
    return [Section("comparison", "Model comparison", [text, scores, _table(r), *_figures(r)])]


def _methods(r: Results) -> Text:
    return w.say(
        w.only(
            len(r.analysis.families) > 1,
            md(
                "Models were compared by Pareto-smoothed leave-one-out cross-validation [@vehtari2017; "
                "@vehtari2024], both marginal, with a whole person left out, and conditional on the person’s "
                "other responses, with one response left out [@merkle2019]."
            ),
        ),
        w.only(
            r.analysis.hurdle_applies and r.settings.model == "auto",
            md(
                "A hurdle model can win such a comparison for reasons that have nothing to do with absence, "
                "so it is reported only if it also has a rationale and outdoes simpler explanations ({}).",
                w.section("rules"),
            ),
        ),
    )


TOPIC = Topic(sections=_sections, methods=_methods)
