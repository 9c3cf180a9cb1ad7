"""The fits and statistics of one data set. Each is computed when first needed, once."""

import warnings
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from raschreport.lazy import Lazy
from raschreport.models.fit import Fit
from raschreport.models.likelihood import Likelihood
from raschreport.models.model import SCALES, Model
from raschreport.models.sampling import Run, fit_model
from raschreport.models.scores import Patterns, scores_of
from raschreport.parallel import one_blas_thread
from raschreport.progress import Progress
from raschreport.responses.model import Responses
from raschreport.settings import Settings
from raschreport.statistics import checks, description, dif, locations, loo, parameters, persons
from raschreport.statistics.impact import impact
from raschreport.statistics.person_fit import person_fit
from raschreport.statistics.predictive import sum_scores
from raschreport.statistics.replication import Replication
from raschreport.statistics.scale import Scale
from raschreport.statistics.sensitivity import sensitivity

MODEL_NAMES = {"pcm": "partial credit model", "hurdle": "hurdle model", "rsm": "rating scale model"}

# The columns of the tables that are empty when they do not apply.
_COLUMNS = {
    "dif": ["scale", "variable", "group", "item", "estimate", "lower", "upper", "p_adj", "flag"],
    "impact": ["scale", "variable", "group", "estimate", "lower", "upper"],
    "group_curves": ["scale", "variable", "group", "item", "bin", "n", "location", "observed", "expected"],
    "comparison_by_item": ["item", "elpd_diff", "se"],
}


class Analysis:
    def __init__(
        self, responses: Responses, settings: Settings, progress: Progress, models: Iterable[str] = SCALES
    ) -> None:
        """`models` are fitted as far as they apply to the data."""
        self.responses, self.settings, self.progress = responses, settings, progress
        self.columns = tuple(item.column for item in responses.items)
        self.patterns = Patterns.of(responses.values)
        self.scores = {name: scores_of(name, self.patterns) for name in ("pcm", "presence", "severity")}
        applies = {
            "pcm": True,
            # One item cannot tell a part's spread from its difficulty.
            "hurdle": all(len(self.scores[name].top) > 1 for name in SCALES["hurdle"]),
            "rsm": settings.rating_scale and self.scores["pcm"].top.max() > 1,
        }
        self.models = {name: self._model(name) for name in models if applies[name]}
        self.fits: Lazy[Fit] = Lazy(self.models, self._fit)
        self.reported = [name for name in self.models if name != "rsm"]
        self.scales: Lazy[Scale] = Lazy([s for model in self.reported for s in SCALES[model]], self._scale)
        self.replications: Lazy[Replication] = Lazy(self.scales, self._replicate)
        self.loo: Lazy[loo.Loo] = Lazy(self.models, lambda name: loo.loo(self.fits[name], self.patterns))
        self._recipes = self._table_recipes()
        self.tables: Lazy[pd.DataFrame] = Lazy(self._recipes, self._table)

    def _model(self, name: str) -> Model:
        likelihood = Likelihood([self.scores[scale] for scale in SCALES[name]])
        return Model(
            name, likelihood, self.settings.priors, tuple(item.name for item in self.responses.items)
        )

    def _fit(self, name: str) -> Fit:
        run = Run(self.settings.draws, self.settings.chains, self.settings.seed)
        with self.progress.stage(f"Sampling the {MODEL_NAMES[name]}") as update:
            fit = fit_model(self.models[name], run, update)
        if not fit.converged:
            warnings.warn(
                f"The {MODEL_NAMES[name]} did not converge. Do not rely on its results.", stacklevel=2
            )
        return fit

    def _scale(self, name: str) -> Scale:
        model = next(model for model in self.reported if name in SCALES[model])
        return Scale(self.fits[model], SCALES[model].index(name), self.columns, self.responses.lowest)

    def scales_of(self, model: str) -> list[Scale]:
        return [self.scales[name] for name in SCALES[model]]

    def _replicate(self, name: str) -> Replication:
        scale = self.scales[name]
        with self.progress.stage("Replicating the data"):
            return Replication(scale, self.settings.residuals, self.settings.seed)

    @cached_property
    def located(self) -> pd.DataFrame:
        """The columns of `persons` for each distinct pattern."""
        return self.locate(self.patterns)

    def locate(self, patterns: Patterns) -> pd.DataFrame:
        models = [self.scales_of(model) for model in self.reported]
        with self.progress.stage("Locating the persons"), one_blas_thread():
            return persons.located(models, patterns)

    @cached_property
    def groupings(self) -> list[dif.Grouping]:
        found, of_row, size = [], self.patterns.of_row, len(self.patterns.count)
        for variable, groups in self.responses.groups.items():
            known = (groups.codes >= 0) & (of_row >= 0)
            cells = groups.codes[known].astype(np.int64) * size + of_row[known]
            counts = np.bincount(cells, minlength=len(groups.categories) * size).reshape(-1, size)
            grouping = dif.Grouping.of(variable, tuple(groups.categories), counts)
            found += [grouping] if len(grouping.names) > 1 else []
        return found

    def _table(self, name: str) -> pd.DataFrame:
        stage, recipe = self._recipes[name]
        with self.progress.stage(stage), one_blas_thread():
            parts = list(recipe())
        if not parts:
            return pd.DataFrame(columns=_COLUMNS[name]).astype({"flag": bool} if name == "dif" else {})
        return pd.concat(parts, ignore_index=True)

    def _table_recipes(self) -> dict[str, tuple[str, Callable[[], Iterable[pd.DataFrame]]]]:
        """Each table's stage, and a call that gives its parts."""
        seed, patterns = self.settings.seed, self.patterns

        def each[T](source: Lazy[T], function: Callable[[T], pd.DataFrame]) -> Callable[[], Iterable]:
            return lambda: map(function, source.values())

        def by_group(function: Callable[[Scale, dif.Grouping], pd.DataFrame]) -> Callable[[], Iterable]:
            return lambda: (
                function(s, grouping) for grouping in self.groupings for s in self.scales.values()
            )

        def simulated(prior: bool) -> Callable[[], Iterable]:
            return lambda: (sum_scores(self.fits[model], patterns, seed, prior) for model in self.reported)

        stages: dict[str, dict[str, Callable[[], Iterable[pd.DataFrame]]]] = {
            "Summarising the draws": {
                "responses": lambda: [description.responses(self.responses, patterns)],
                "thresholds": each(self.scales, parameters.thresholds),
                "item_locations": each(self.scales, parameters.locations),
                "population": each(self.scales, parameters.population),
                "category_order": each(self.scales, parameters.category_order),
                "categories": each(self.scales, parameters.categories),
                "category_curves": each(self.scales, parameters.category_curves),
                "information": each(self.scales, parameters.information),
                "convergence": lambda: [pd.DataFrame(map(_convergence, self.fits.values()))],
            },
            "Checking the items": {
                "infit": each(self.replications, checks.infit),
                "restscore": each(self.replications, checks.restscore),
                "characteristic_curves": each(self.replications, checks.characteristic_curves),
                "q3": each(self.replications, checks.q3),
                "dimensionality": each(self.replications, checks.dimensionality),
                "loadings": each(self.replications, checks.loadings),
            },
            "Comparing the groups": {
                "dif": by_group(dif.dif),
                "impact": self._impact,
                "group_curves": by_group(dif.group_curves),
            },
            "Locating the persons": {
                "reliability": self._reliability,
                "scores": lambda: (
                    locations.score_table(scale, self.scales_of(model))
                    for model in self.reported
                    for scale in self.scales_of(model)
                ),
                "person_fit": each(self.scales, lambda scale: person_fit(scale, seed)),
            },
            "Cross-validating": {
                "comparison": lambda: [loo.comparison(self.loo, patterns)],
                "comparison_by_item": self._comparison_by_item,
            },
            "Checking predictions and priors": {
                "sum_scores": simulated(prior=False),
                "prior_predictive": simulated(prior=True),
                "sensitivity": lambda: (sensitivity(self.scales_of(model)) for model in self.reported),
            },
        }
        return {name: (stage, recipe) for stage, tables in stages.items() for name, recipe in tables.items()}

    def _impact(self) -> Iterable[pd.DataFrame]:
        for grouping in self.groupings:
            found = self.tables["dif"][self.tables["dif"]["variable"] == grouping.variable]
            for scales in map(self.scales_of, self.reported):
                yield impact(scales, grouping, [found[found["scale"] == scale.name] for scale in scales])

    def _reliability(self) -> Iterable[pd.DataFrame]:
        for scales in map(self.scales_of, self.reported):
            yield from map(locations.reliability, scales, locations.rmu(scales, self.settings.seed).T)

    def _comparison_by_item(self) -> Iterable[pd.DataFrame]:
        if "hurdle" in self.models:
            gains = loo.comparison_by_item(self.loo["pcm"], self.loo["hurdle"], self.patterns)
            yield pd.DataFrame({"item": list(self.columns), **gains})


def _convergence(fit: Fit) -> dict[str, object]:
    chains, draws, _ = fit.chains.shape
    run = {"chains": chains, "warm_up": fit.warm_up, "draws": draws, "runs": fit.runs}
    verdict = {"grid_error": fit.grid_error, "converged": fit.converged}
    return {"model": fit.specification.name, **fit.diagnostics, **run, **verdict}
