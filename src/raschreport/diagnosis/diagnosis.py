"""The diagnosis of one data set. Each part is computed when first needed, once."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

import pandas as pd

from raschreport.diagnosis import findings
from raschreport.diagnosis.choice import Choice, Population
from raschreport.diagnosis.course import Course, follow
from raschreport.diagnosis.evidence import stacked
from raschreport.diagnosis.examination import Examination
from raschreport.diagnosis.findings import Finding, Outlook, Step
from raschreport.diagnosis.sample import capped
from raschreport.errors import DataError
from raschreport.parallel import one_blas_thread
from raschreport.responses.model import Responses

MODELS = ("auto", "pcm", "hurdle")


class Diagnosis:
    """A deterministic function of the responses. docs/diagnosis.md describes the method and every field."""

    def __init__(self, responses: Responses, model: str = "auto") -> None:
        if model not in MODELS:
            raise DataError(f'model= must be "auto", "pcm" or "hurdle", not {model!r}.')
        self.responses, self.model = responses, model

    @cached_property
    def _start(self) -> Examination:
        return Examination(capped(self.responses), self.model)

    @cached_property
    def _course(self) -> Course:
        with one_blas_thread():
            return follow(self._start)

    @property
    def people(self) -> int:
        """The number diagnosed: everyone with a response, or an even sample of very many."""
        return int(self._start.responses.independent.sum())

    @property
    def choice(self) -> Choice:
        with one_blas_thread():
            return self._start.choice

    @property
    def population(self) -> Population:
        with one_blas_thread():
            return self._start.population

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The causes that matter, in the order of `table`, and then those that do not."""
        return (*self._course.major, *self._course.minor)

    @property
    def table(self) -> pd.DataFrame:
        return findings.table(self._course.major)

    @property
    def outlook(self) -> Outlook:
        return self._course.outlook

    @property
    def next_step(self) -> Step | None:
        """The arguments of `revise` that answer the first cause. A wrong key is mended whatever follows."""
        major = self._course.major
        advised = major and (self.outlook.worthwhile or major[0].cause == "miskeyed")
        return deepcopy(major[0].step) if advised else None

    def buried_in(self, revised: Responses) -> tuple[Finding, ...]:
        """The DIF that matters in items which a revision has summed, and has not split by that variable."""
        hidden = {
            (part, variable)
            for item in revised.items
            for part in item.parts
            for variable in (*revised.groups, *revised.covariates)
            if len(item.parts) > 1 and variable not in {split.variable for split in item.splits}
        }
        if not hidden:
            return ()
        with one_blas_thread():
            found = [own for own in self._start.differential if own.matters]
        return tuple(
            replace(own, step=None)
            for own in found
            if any((name, own.variable) in hidden for name in own.items)
        )

    def evidence(self, name: str, scales: Iterable[str] = ("pcm",)) -> pd.DataFrame:
        """The table "slopes", "nonuniform_dif", "numeric_dif", "contrast" or "disorder" of those scales."""
        with one_blas_thread():
            known = self._start.scales
            return stacked(name, [getattr(known[scale], name) for scale in scales if scale in known])
