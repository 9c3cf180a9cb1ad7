"""A model, declared as data: its scales, its constraint on the thresholds, its population and its priors.

`graph.py` turns a declaration into PyMC. To add a model, add a `Family`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy.linalg

from raschreport.kernels import Floats, Ints
from raschreport.models.design import Design
from raschreport.models.grid import SHAPE_TOLERANCE, TOLERANCE
from raschreport.models.likelihood import Likelihood, Membership
from raschreport.models.scores import Patterns, Scores, distinct, scores_of


@dataclass(frozen=True, eq=False)
class Constraint:
    """thresholds = offset + known @ a + free @ b, where a is standard normal and b has the thresholds' prior.

    Thresholds that are known from elsewhere fix the metric: the population's mean is then free, and nothing
    is recentred.
    """

    offset: Floats  # thresholds
    known: Floats  # thresholds x any
    free: Floats  # thresholds x any
    fixes_metric: bool = False


def _shared_steps(scores: Scores) -> Constraint:
    """The partial credit model's prior, confined to an item location plus a step that all items share."""
    code = scores.offset[scores.item_of] + scores.step_of
    design = np.hstack([np.eye(len(scores.top))[scores.item_of], np.eye(code.max() + 1)[code]])
    return Constraint(np.zeros(len(code)), np.zeros((len(code), 0)), scipy.linalg.orth(design))


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    scales: tuple[str, ...]
    constrain: Callable[[Scores], Constraint] | None = None

    @property
    def number(self) -> int:
        """Keeps the models' random streams apart."""
        return list(FAMILIES).index(self.name)


FAMILIES = {
    family.name: family
    for family in (
        Family("pcm", "partial credit model", ("pcm",)),
        Family("hurdle", "hurdle model", ("presence", "severity")),
        Family("rsm", "rating scale model", ("pcm",), _shared_steps),
    )
}


@dataclass(frozen=True, eq=False)
class Own:
    """A PyMC distribution or function of the user's. A saved report keeps only its `description`."""

    description: str
    source: Any = None


@dataclass(frozen=True)
class Priors:
    """Thresholds: Normal(0, threshold_sd), or `threshold`. SDs: HalfNormal(trait_sd). Correlation: LKJ."""

    threshold_sd: float = 3.0
    trait_sd: float | Own = 3.0
    lkj_eta: float = 2.0
    threshold: Own | None = None


# The SDs of the normal priors of a term's effect (in logits, per SD of a number), of a group's log SD ratio,
# and of a flexible shape's weights.
EFFECT_SD, LOG_RATIO_SD, BUMP_SD = 3.0, 0.5, 3.0
# A flexible shape has this many bumps, evenly spread to this many SDs on either side.
BUMPS, REACH = 12, 2.5


@dataclass(frozen=True, eq=False)
class Shape:
    """A population that is not normal. Its nodes stand at centre + spread * u.

    A flexible shape is the normal density that was fitted first, times exp(a weighted sum of bumps). Its
    `centre` is counted from the mean threshold, unless the metric is fixed. The weights are
    `held` + `directions` @ a, where `directions` is orthonormal and `held` is orthogonal to it.
    """

    kind: Literal["flexible", "own"]
    centre: float
    spread: float
    function: Own | None = None
    held: Floats = field(default_factory=lambda: np.zeros(BUMPS))
    directions: Floats = field(default_factory=lambda: np.eye(BUMPS))


@dataclass(frozen=True, eq=False)
class Model:
    family: Family
    # The distinct rows of responses and settings.
    patterns: Patterns
    # The name of each column of the responses, for labelling only.
    items: tuple[str, ...]
    design: Design
    priors: Priors = field(default_factory=Priors)
    # None is normal. Only a model with one scale can have a shape.
    shape: Shape | None = None
    # By scale, in place of the family's.
    constraints: dict[str, Constraint] = field(default_factory=dict)
    # Each input row's person, where people have several rows. A person's rows are left out together.
    person: Ints | None = None
    # Whether its draws are on the report's metric already, as a short form's are.
    centred: bool = False

    @property
    def name(self) -> str:
        return self.family.name

    @cached_property
    def parts(self) -> tuple[Scores, ...]:
        return tuple(scores_of(scale, self.patterns) for scale in self.family.scales)

    def constraint(self, part: Scores) -> Constraint | None:
        constrain = self.family.constrain
        return self.constraints.get(part.name) or (constrain(part) if constrain else None)

    def fixes_metric(self, part: Scores) -> bool:
        return part.name in self.constraints and self.constraints[part.name].fixes_metric

    @cached_property
    def tilted(self) -> Ints:
        """The terms that tilt a normal population within a stratum. The others make the strata."""
        return np.flatnonzero(~self.design.spread & (self.shape is None))

    @cached_property
    def _strata(self) -> tuple[Floats, Ints]:
        values = self.design.values.copy()
        values[:, self.tilted] = 0
        codes = [np.unique(column, return_inverse=True)[1] for column in values.T]
        example, number = distinct(np.zeros(len(values), dtype=int), *codes)
        return values[example], number

    @property
    def strata(self) -> Floats:
        """strata x terms."""
        return self._strata[0]

    @cached_property
    def likelihood(self) -> Likelihood:
        members = Membership(self.patterns.setting, self._strata[1], self.design.values[:, self.tilted])
        return Likelihood(self.parts, members)

    @property
    def tolerance(self) -> float:
        """The error allowed in one person's log-likelihood."""
        return SHAPE_TOLERANCE if self.shape else TOLERANCE
