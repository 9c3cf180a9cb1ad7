"""Every table of an analysis: its name, what it is computed over, and how."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from raschreport.statistics import checks, description, dif, impact, locations, loo, parameters
from raschreport.statistics.occasions import Repeated, attendance
from raschreport.statistics.person_fit import person_fit
from raschreport.statistics.predictive import sum_scores
from raschreport.statistics.replication import Replication
from raschreport.statistics.scale import Scale
from raschreport.statistics.sensitivity import sensitivity
from raschreport.use import anchoring, by_hand, cutoffs, short_form

if TYPE_CHECKING:
    from raschreport.analysis import Analysis

type Tables = pd.DataFrame | Iterable[pd.DataFrame]


@dataclass(frozen=True)
class Recipe:
    # What the progress bar says.
    stage: str
    # The units that have rows, given the models that are asked for; and one unit's rows.
    over: Callable[["Analysis", Sequence[str]], Iterable[Any]]
    make: Callable[["Analysis", Any], Tables]
    # The columns of a table that is empty when it does not apply.
    columns: str = ""

    def empty(self) -> pd.DataFrame:
        table = pd.DataFrame(columns=self.columns.split())
        return table.astype({"flag": bool}) if "flag" in table else table


def scales(analysis: "Analysis", models: Sequence[str]) -> list[str]:
    return [scale for scale, model in analysis.model_of.items() if model in models]


def described(analysis: "Analysis", models: Sequence[str]) -> list[str]:
    return [model for model in analysis.described if model in models]


def together(analysis: "Analysis", models: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(models)]


def once(analysis: "Analysis", models: Sequence[str]) -> list[None]:
    return [None]


def repeated(analysis: "Analysis", models: Sequence[str]) -> list[str]:
    """The scales that have a change. Severity has none: which cells count on it changes with presence."""
    if not analysis.responses.occasions:
        return []
    return [
        s for s in scales(analysis, models) if s == "pcm" or (s, analysis.reported) == ("presence", "hurdle")
    ]


_SUMMARY, _ITEMS, _GROUPS = "Summarising the draws", "Checking the items", "Comparing the groups"
_CAUSES = "Looking for causes"
_PERSONS, _LOO, _PREDICTIONS = "Locating the persons", "Cross-validating", "Checking predictions and priors"


def _of_draws(function: Callable[[Scale], pd.DataFrame]) -> Recipe:
    return Recipe(_SUMMARY, scales, lambda a, scale: function(a.scales[scale]))


def _of_replicates(function: Callable[[Replication], pd.DataFrame]) -> Recipe:
    return Recipe(_ITEMS, scales, lambda a, scale: function(a.replications[scale]))


def _over_time(function: Callable[[Repeated], Tables], columns: str, pcm_only: bool = False) -> Recipe:
    def make(a: "Analysis", scale: str) -> Tables:
        return () if pcm_only and scale != "pcm" else function(a.repeated[scale])

    return Recipe("Comparing the occasions", repeated, make, columns)


def _evidence(name: str) -> Recipe:
    return Recipe(_CAUSES, scales, lambda a, scale: a.diagnosis.evidence(name, [scale]))


def _of_use(make: Callable[["Analysis"], Tables], columns: str = "") -> Recipe:
    return Recipe("Putting the scale to use", once, lambda a, _: make(a), columns)


def _dif(a: "Analysis", scale: str) -> Iterable[pd.DataFrame]:
    yield from (dif.dif(a.scales[scale], grouping) for grouping in a.groupings)
    if a.responses.covariates and len(along := a.diagnosis.evidence("numeric_dif", [scale])):
        yield along


def _impact(a: "Analysis", model: str) -> Iterable[pd.DataFrame]:
    found = a.table("dif", [model])
    for own in a.impacts[model]:
        rows = found[found["variable"] == own.grouping.variable]
        yield own.differences([rows[rows["scale"] == scale.name] for scale in own.scales])


def _reliability(a: "Analysis", model: str) -> Tables:
    own = [a.one_each(scale.name) for scale in a.scales_of(model)]
    return map(locations.reliability, own, locations.rmu(own, a.settings.seed).T)


def _detectable_change(a: "Analysis", scale: str) -> Tables:
    smallest = a.table("smallest_change", [a.model_of[scale]])
    return locations.detectable_change(a.scales[scale], smallest[smallest["scale"] == scale])


def _convergence(a: "Analysis", models: Sequence[str]) -> Tables:
    rows = []
    for name in models:
        fit = a.fits[name]
        run = {
            "chains": fit.posterior.sizes["chain"],
            "draws": fit.posterior.sizes["draw"],
            **vars(fit.record),
        }
        verdict = {"grid_tolerance": fit.specification.tolerance, "converged": fit.converged}
        rows.append({"model": name, **fit.diagnostics, **run, **verdict})
    return pd.DataFrame(rows)


def _comparison_by_item(a: "Analysis", models: Sequence[str]) -> Iterable[pd.DataFrame]:
    if len(both := described(a, models)) == 2:
        gains = loo.comparison_by_item(a.loo[both[0]], a.loo[both[1]], a.models[both[0]])
        yield pd.DataFrame({"item": list(a.columns), **gains})


CATALOGUE: dict[str, Recipe] = {
    "responses": Recipe(_SUMMARY, once, lambda a, _: description.responses(a.responses, a.patterns)),
    "thresholds": _of_draws(parameters.thresholds),
    "item_locations": _of_draws(parameters.locations),
    "population": _of_draws(parameters.population),
    "population_trials": Recipe(
        _SUMMARY,
        once,
        lambda a, _: [pd.DataFrame(a.population.trials)] * bool(a.population.trials),
        "variable gain needed moves matters kept",
    ),
    "category_order": _of_draws(parameters.category_order),
    "categories": _of_draws(parameters.categories),
    "category_curves": _of_draws(parameters.category_curves),
    "information": _of_draws(parameters.information),
    "convergence": Recipe(_SUMMARY, together, _convergence),
    "infit": _of_replicates(checks.infit),
    "restscore": _of_replicates(checks.restscore),
    "characteristic_curves": _of_replicates(checks.characteristic_curves),
    "q3": _of_replicates(checks.q3),
    "dimensionality": _of_replicates(checks.dimensionality),
    "loadings": _of_replicates(checks.loadings),
    "diagnosis": Recipe(_CAUSES, once, lambda a, _: a.diagnosis.table),
    **{name: _evidence(name) for name in ("slopes", "contrast", "disorder", "nonuniform_dif")},
    "dif": Recipe(_GROUPS, scales, _dif, "scale variable group item estimate lower upper p_adj flag"),
    "group_curves": Recipe(
        _GROUPS,
        scales,
        lambda a, scale: (dif.group_curves(a.scales[scale], own) for own in a.groupings),
        "scale variable group item bin n location observed expected",
    ),
    "impact": Recipe(
        _GROUPS, described, _impact, "scale variable group estimate sd lower upper unadjusted d"
    ),
    "groups": Recipe(
        _GROUPS,
        described,
        lambda a, model: (own.populations() for own in a.impacts[model]),
        "scale variable group n mean mean_se sd sd_se",
    ),
    "regression": Recipe(
        _SUMMARY,
        scales,
        lambda a, scale: impact.regression(a.scales[scale]) if a.responses.covariates else (),
        "scale term estimate sd lower upper",
    ),
    "occasions": Recipe(
        _SUMMARY, once, lambda a, _: attendance(a.responses) if a.responses.occasions else (), "time n n_both"
    ),
    "change": _over_time(Repeated.change, "scale time variable group estimate sd lower upper d correlation"),
    "change_difference": _over_time(
        Repeated.differences, "scale time variable group estimate sd lower upper d reference"
    ),
    "reliable_change": _over_time(Repeated.shares, "scale time variable group n increased decreased", True),
    "carry_over": _over_time(
        lambda own: own.carry_over, "scale item estimate lower upper p_adj flag n", True
    ),
    "reliability": Recipe(_PERSONS, described, _reliability),
    "scores": Recipe(
        _PERSONS,
        scales,
        lambda a, scale: locations.score_tables(a.scales[scale], a.scales_of(a.model_of[scale]), a.forms),
    ),
    "smallest_change": Recipe(
        _PERSONS, scales, lambda a, own: locations.smallest_changes(a.scales[own], a.forms)
    ),
    "detectable_change": Recipe(_PERSONS, scales, _detectable_change),
    "person_fit": Recipe(_PERSONS, scales, lambda a, scale: person_fit(a.one_each(scale), a.settings.seed)),
    "comparison": Recipe(
        _LOO,
        together,
        lambda a, models: loo.comparison({name: a.loo[name] for name in models}, a.models[models[0]]),
    ),
    "comparison_by_item": Recipe(_LOO, together, _comparison_by_item, "item elpd_diff se"),
    "sum_scores": Recipe(
        _PREDICTIONS,
        described,
        lambda a, model: sum_scores(a.fits[model], a.settings.seed, rows=a.responses.first_occasion),
    ),
    "prior_predictive": Recipe(
        _PREDICTIONS,
        described,
        lambda a, model: sum_scores(a.fits[model], a.settings.seed, True, a.responses.first_occasion),
    ),
    "sensitivity": Recipe(_PREDICTIONS, described, lambda a, model: sensitivity(a.scales_of(model))),
    "drift": Recipe(_SUMMARY, scales, anchoring.drift_table, anchoring.DRIFT),
    "link": Recipe(_SUMMARY, scales, anchoring.link_table, anchoring.LINK),
    "cutoffs": _of_use(cutoffs.everyone, cutoffs.EVERYONE),
    "cutoffs_hurdle": _of_use(cutoffs.under_hurdle, cutoffs.HURDLE),
    "cutoffs_by_group": _of_use(cutoffs.by_group, cutoffs.BY_GROUP),
    "cutoff_curves": _of_use(cutoffs.curves, cutoffs.CURVES),
    "short_forms": _of_use(short_form.lengths),
    "short_to_full": _of_use(short_form.short_to_full, short_form.SHORT_TO_FULL),
    "key": _of_use(by_hand.scoring_key),
    "hand_scores": _of_use(by_hand.sums),
    "hurdle_scores": _of_use(by_hand.hurdle_scores, by_hand.HURDLE),
    "hurdle_precision": _of_use(by_hand.hurdle_precision, by_hand.PRECISION),
}
