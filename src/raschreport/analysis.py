"""The fits and statistics of one data set. Each is computed when first needed, once."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from raschreport import precompile
from raschreport.calibration import Instrument
from raschreport.catalogue import CATALOGUE
from raschreport.diagnosis import Diagnosis
from raschreport.diagnosis.findings import Step
from raschreport.errors import DataError
from raschreport.kernels import Bools, Ints
from raschreport.lazy import Lazy
from raschreport.models import population
from raschreport.models.design import Design
from raschreport.models.fit import Fit
from raschreport.models.mode import Mode, at_mode
from raschreport.models.model import FAMILIES, Model, Own
from raschreport.models.sampling import Run, fit_model
from raschreport.models.scores import Patterns, distinct, scores_of
from raschreport.parallel import one_blas_thread
from raschreport.progress import Progress
from raschreport.responses.model import Responses
from raschreport.settings import Settings
from raschreport.statistics import checks, dif, locations, loo, persons
from raschreport.statistics.drift import Link
from raschreport.statistics.impact import Impact
from raschreport.statistics.occasions import Repeated
from raschreport.statistics.persons import Calibrated
from raschreport.statistics.replication import Replication
from raschreport.statistics.scale import Scale
from raschreport.use import anchoring
from raschreport.use.terms import Terms

# A hurdle model that will not be reported is left out where it would take most of the time: with covariates,
# or if the distinct kinds of person, times the items, are more than this. Fewer items than a long test's
# count as that many, and are allowed twice the work.
_MOST_WORK_FOR_COMPARISON, _LONG_TEST = 25_000, 20


class Analysis:
    responses: Responses
    settings: Settings
    patterns: Patterns
    diagnosis: Diagnosis

    def __init__(
        self, responses: Responses, settings: Settings, progress: Progress, terms: Terms | None = None
    ) -> None:
        self.responses, self.settings, self.progress = responses, settings, progress
        self.columns = tuple(item.column for item in responses.items)
        self.patterns = Patterns.of(responses.values)
        scales = dict.fromkeys(scale for family in FAMILIES.values() for scale in family.scales)
        self.scores = {name: scores_of(name, self.patterns) for name in scales}
        self.terms = terms or Terms()
        # By scale, for those that the anchor reaches.
        self.known = anchoring.known(self)
        self.links: Lazy[Link] = Lazy(self.known, self._link)
        self.settings = anchoring.within_reach(self)
        self.diagnosis = Diagnosis(responses, self.settings.model)
        self.models: Lazy[Model] = Lazy(lambda: self.families, self._model)
        self.modes: Lazy[Mode] = Lazy(lambda: self.families, lambda name: at_mode(self.models[name], True))
        self.fits: Lazy[Fit] = Lazy(lambda: self.families, self._fit)
        self.loo: Lazy[loo.Loo] = Lazy(lambda: self.families, lambda name: loo.loo(self.fits[name]))
        self.scales: Lazy[Scale] = Lazy(lambda: self.model_of, self._scale)
        self.replications: Lazy[Replication] = Lazy(lambda: self.model_of, self._replicate)
        self.located: Lazy[pd.DataFrame] = Lazy(lambda: self.described, self._locate)
        self.impacts: Lazy[list[Impact]] = Lazy(lambda: self.described, self._impacts)
        self.repeated: Lazy[Repeated] = Lazy(lambda: self.model_of, self._repeated)
        self.tables: Lazy[pd.DataFrame] = Lazy(CATALOGUE, lambda name: self.table(name, self.families))
        self._pieces: dict[tuple[str, object], list[pd.DataFrame]] = {}
        self._designs: dict[tuple[str, ...], tuple[Design, Patterns]] = {}
        if settings.model == "hurdle" and not self.hurdle_applies:
            raise DataError(
                'model="hurdle" needs two items with responses in the lowest category, and two with several '
                'categories in use above it. Use model="auto".'
            )
        if responses.covariates:
            self._check_covariates()

    @property
    def parts(self) -> dict[str, "Analysis"]:
        """As a `Battery` has its subscales."""
        return {"": self}

    @property
    def cautions(self) -> Sequence[str]:
        return self.responses.cautions

    @property
    def people(self) -> int:
        return int(self.responses.independent.sum())

    @property
    def next_step(self) -> Step | None:
        return self.diagnosis.next_step

    def persons(self) -> pd.DataFrame:
        return persons.by_row(self.located.values(), self.patterns, self.responses.index)

    def changes(self) -> pd.DataFrame:
        if not self.responses.occasions:
            raise DataError("Change needs occasions. Give time= with id=, or use RaschReport.from_wide.")
        with self.progress.stage("Comparing the occasions"), one_blas_thread():
            return self.repeated["pcm"].persons()

    @property
    def hurdle_applies(self) -> bool:
        """One item cannot tell a part's spread from its difficulty."""
        return all(len(self.scores[scale].top) > 1 for scale in FAMILIES["hurdle"].scales)

    @property
    def hurdle_anchored(self) -> bool:
        """Whether the anchor reaches both of its scales, or there is no anchor."""
        return not self.known or set(FAMILIES["hurdle"].scales) <= set(self.known)

    @cached_property
    def reported(self) -> str:
        """The model that the report is about."""
        if self.settings.model != "auto" or not self.hurdle_applies:
            return "hurdle" if self.settings.model == "hurdle" else "pcm"
        with self.progress.stage("Choosing the model"):
            return self.diagnosis.choice.model

    @cached_property
    def families(self) -> list[str]:
        """The models that are fitted."""
        hurdle = self.hurdle_applies and self.settings.model != "pcm"
        if hurdle and not self._hurdle_is_cheap():
            hurdle = self.reported == "hurdle"
        rsm = self.settings.rating_scale and self.scores["pcm"].top.max() > 1
        return ["pcm", *["hurdle"] * hurdle, *["rsm"] * bool(rsm)]

    def _hurdle_is_cheap(self) -> bool:
        items, presence, severity = len(self.columns), self.scores["presence"], self.scores["severity"]
        work = len(distinct(presence.values, severity.total)[0]) * max(items, _LONG_TEST)
        return not self.responses.covariates and work <= _MOST_WORK_FOR_COMPARISON * (
            1 + (items < _LONG_TEST)
        )

    @property
    def described(self) -> list[str]:
        """The models that have results of their own; the rest are only compared with them."""
        return [name for name in self.families if not FAMILIES[name].constrain]

    @property
    def model_of(self) -> dict[str, str]:
        """By scale."""
        return {scale: name for name in self.described for scale in FAMILIES[name].scales}

    def _check_covariates(self) -> None:
        settings = len(self.declare("pcm", self.required_groups).design.values)
        shaped = self.settings.population == "flexible" or isinstance(self.settings.population, Own)
        if shaped and settings > population.MOST_STRATA:
            raise DataError(
                f"The covariates have {settings:,} distinct combinations of values, and a population that is "
                f'not normal allows {population.MOST_STRATA:,}. Round them, or use population="normal".'
            )

    @property
    def required_groups(self) -> list[str]:
        """The variables whose groups always get populations of their own: the occasions, and `split_by`."""
        occasions = self.responses.occasions
        return list(dict.fromkeys([*([occasions.variable] if occasions else []), *self.split_by]))

    @property
    def split_by(self) -> list[str]:
        return list(dict.fromkeys(split.variable for item in self.responses.items for split in item.splits))

    def declare(self, name: str, groups: Sequence[str]) -> Model:
        """A model with the covariates, and a normal population for each group of these variables."""
        responses = self.responses
        if (key := tuple(groups)) not in self._designs:
            chosen = {variable: responses.groups[variable] for variable in groups}
            design = Design.of(self.respondents, chosen, responses.covariates)
            patterns = Patterns.of(responses.values, design.setting) if design.terms else self.patterns
            self._designs[key] = design, patterns
        design, patterns = self._designs[key]
        names = tuple(item.name for item in responses.items)
        # A model that is only compared with the others has a constraint of its own, and no anchor.
        anchored = [
            scale for scale in FAMILIES[name].scales if scale in self.known and not FAMILIES[name].constrain
        ]
        constraints = {scale: self.links[scale].constraint for scale in anchored}
        model = Model(FAMILIES[name], patterns, names, design, self.settings.priors, None, constraints)
        return replace(model, person=responses.person) if responses.occasions else model

    @property
    def respondents(self) -> Bools:
        """Marks the rows that the population is defined over. A short form has the full scale's."""
        rows = self.patterns.of_row >= 0
        rows[self.terms.full.silent if self.terms.full else []] = True
        return rows

    def origin(self, scale: str) -> Literal["own", "anchor", "full"]:
        """Where a scale's zero comes from: its mean threshold, the anchor, or a short form's full scale."""
        return "full" if self.terms.full else "anchor" if scale in self.known else "own"

    def _link(self, scale: str) -> Link:
        with self.progress.stage("Testing the anchors"), one_blas_thread():
            return anchoring.link_of(self, scale)

    @cached_property
    def population(self) -> population.Population:
        precompile.start()
        required = self.required_groups
        optional = [own.variable for own in self.groupings if own.variable not in required]
        with self.progress.stage("Choosing the population"), one_blas_thread():
            mode, found = population.choose(
                lambda groups: self.declare("pcm", groups), required, optional, self.settings.population
            )
        self.modes.made["pcm"], self.models.made["pcm"] = mode, mode.model
        return found

    def _model(self, name: str) -> Model:
        model = replace(self.declare(name, self.population.groups), centred=bool(self.terms.full))
        shape = self.population.shape if len(model.family.scales) == 1 else None
        if shape and shape.kind == "flexible" and self.known and not model.constraints:
            # Without the anchor, a flexible shape is placed from the mean threshold.
            shape = replace(shape, centre=shape.centre - float(self.links["pcm"].constraint.offset.mean()))
        return replace(model, shape=shape)

    def _fit(self, name: str) -> Fit:
        title, run = FAMILIES[name].title, Run(self.settings.draws, self.settings.chains, self.settings.seed)
        with self.progress.stage(f"Compiling the {title}"), one_blas_thread():
            self.population  # noqa: B018  choosing it finds the first mode too
            mode = self.modes[name].compiled()
        with self.progress.stage(f"Sampling the {title}") as update:
            fit = fit_model(mode, run, update)
        if not fit.converged:
            warnings.warn(f"The {title} did not converge. Do not rely on its results.", stacklevel=2)
        return fit

    def _scale(self, name: str) -> Scale:
        return Scale(self.fits[self.model_of[name]], self.scores[name], self.columns, self.responses.lowest)

    def scales_of(self, model: str) -> list[Scale]:
        return [self.scales[name] for name in FAMILIES[model].scales]

    def one_each(self, name: str) -> Scale:
        """A scale with one row of each person, for the statistics that take their rows to be independent."""
        scale = self.scales[name]
        if not self.responses.occasions:
            return scale
        return replace(scale, scores=scale.scores.counted(self.patterns.among(self.responses.independent)))

    def _repeated(self, name: str) -> Repeated:
        return Repeated(self.scales[name], self.responses, self.patterns.of_row, self.settings.seed)

    def _impacts(self, model: str) -> list[Impact]:
        """With occasions, groups are compared on the first."""
        first = self.responses.first_occasion
        between = [own for own in self.groupings if not self.responses.is_time(own.variable)]
        counted = [replace(own, counts=self._counts(own.variable, own.names, first)) for own in between]
        return [Impact(self.scales_of(model), own) for own in counted]

    def _replicate(self, name: str) -> Replication:
        scale, parts = (
            self.one_each(name),
            [self.one_each(s).scores for s in FAMILIES[self.model_of[name]].scales],
        )
        with self.progress.stage("Replicating the data"):
            found = Replication(scale, self.settings.residuals, self.settings.seed, parts)
            while found.may_extend and checks.undecided(found):
                found.extend()
        return found

    def calibrated(self, model: str) -> Calibrated:
        fit, parts = self.fits[model], [self.scores[name] for name in FAMILIES[model].scales]
        return Calibrated.of(parts, fit.summary, fit.scoring)

    @cached_property
    def instrument(self) -> Instrument:
        """The scale as it is handed on."""
        models = {name: self.calibrated(name) for name in self.described}
        return Instrument.of(self.responses, models, self.reported)

    def _locate(self, model: str) -> pd.DataFrame:
        """A model's columns of `persons`, for each pattern."""
        calibrated = self.calibrated(model)
        with self.progress.stage("Locating the persons"):
            return calibrated.located(self.patterns)

    def plausible_values(self, number: int, scale: str) -> pd.DataFrame:
        """Given every grouping variable, so that groups can be compared on them without attenuation.

        If the fit did not need all the groups, parameters come from the normal approximation of a model with.
        """
        fit, rng = self.scales[scale].fit, np.random.default_rng([self.settings.seed, 6])
        model, grid, groups = fit.specification, fit.grid, [own.variable for own in self.groupings]
        with self.progress.stage("Drawing plausible values"), one_blas_thread():
            vectors = fit.vectors[rng.choice(len(fit.vectors), number, replace=number > len(fit.vectors))]
            if set(groups) - set(model.design.groups):
                model = replace(self.declare(model.name, groups), shape=model.shape)
                mode = at_mode(model)
                vectors, grid = mode.draws(number, rng), mode.grid
            values = locations.plausible_values(model, vectors, grid, self.scales[scale].part, rng)
        if fit.specification.centred and not model.centred:
            values += self.scales[scale].estimates @ self.scores[scale].origin
        return pd.DataFrame(
            values, self.responses.index.copy(), [f"{scale}_pv{j + 1}" for j in range(number)]
        )

    @cached_property
    def groupings(self) -> list[dif.Grouping]:
        found = []
        for variable, groups in self.responses.groups.items():
            if len(names := tuple(groups.categories)) > 1:
                rows = self.responses.comparable(variable)
                grouping = dif.Grouping.of(variable, names, self._counts(variable, names, rows))
                found.append(replace(grouping, everyone=self.patterns.among(rows)))
        return found

    def _counts(self, variable: str, names: Sequence[str], rows: Bools) -> Ints:
        """groups x patterns, among the marked rows."""
        return np.array(
            [self.patterns.among(rows & (self.responses.groups[variable] == name)) for name in names]
        )

    @cached_property
    def forms(self) -> dict[str, Bools]:
        """The items of each group, or combination of groups, that has its own; under "" if none is split."""
        items, variables = self.responses.items, self.split_by
        splits = [split for item in items for split in item.splits]
        levels = [dict.fromkeys(s.groups[0] for s in splits if s.variable == name) for name in variables]
        return {
            ", ".join(groups): np.array(
                [all(groups[variables.index(s.variable)] in s.groups for s in item.splits) for item in items]
            )
            for groups in product(*levels)
        }

    def table(self, name: str, models: Sequence[str]) -> pd.DataFrame:
        """The rows of a table that belong to some of the models. No other model is fitted for it."""
        recipe, parts = CATALOGUE[name], []
        for unit in recipe.over(self, models):
            if (name, unit) not in self._pieces:
                with self.progress.stage(recipe.stage), one_blas_thread():
                    made = recipe.make(self, unit)
                    self._pieces[name, unit] = [made] if isinstance(made, pd.DataFrame) else list(made)
            parts += self._pieces[name, unit]
        parts = [part for part in parts if len(part)] or parts[:1] or [recipe.empty()]
        return pd.concat(parts, ignore_index=True)
