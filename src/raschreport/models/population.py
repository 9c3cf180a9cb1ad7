"""Choosing the population: groups and a flexible shape are fitted where the items' estimates need them.

Each is tried at the partial credit model's mode, and kept if it fits clearly better and moves a threshold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from raschreport.kernels import Floats
from raschreport.models.mode import Mode, at_mode
from raschreport.models.model import Model, Own, Shape

type Wanted = Literal["auto", "normal", "flexible"] | Own

# Groups are kept if they move some threshold by this many of its SDs.
MOVES_FOR_GROUPS = 0.5
# A shape moves all thresholds together. It is kept if their root mean square move is this many logits, held
# within these numbers of SDs. A bias of 0.4 SDs leaves a 95% interval a coverage of 93%.
LOGITS_FOR_SHAPE, MOVES_FOR_SHAPE = 0.06, (0.4, 0.8)
# The data inform a combination of a shape's weights if its posterior SD is below this.
_INFORMED = 0.7
# A shape needs a stratum for each distinct row of covariates, and each stratum needs its own item curves.
MOST_STRATA_FOR_AUTO, MOST_STRATA = 300, 2000


@dataclass(frozen=True)
class Trial:
    """A richer population against the one before it."""

    # The grouping variable, or None for the flexible shape.
    variable: str | None
    # In log-likelihood, and how much of that would be clear: 1 for each added parameter, and 2 more.
    gain: float
    needed: float
    # How far the centred thresholds move, in posterior SDs: the largest move for groups, the root mean square
    # for a shape. Then the move that would matter.
    moves: float
    matters: float
    kept: bool


@dataclass(frozen=True)
class Population:
    # The variables whose groups have a mean and SD of their own, in every model.
    groups: tuple[str, ...] = ()
    # Of the models with one trait. None is normal.
    shape: Shape | None = None
    trials: tuple[Trial, ...] = ()


def _centred(mode: Mode, thresholds: Floats) -> Floats:
    part = mode.model.parts[0]
    origin = thresholds @ part.origin * (not mode.model.fixes_metric(part))
    return (thresholds - origin[..., None])[..., part.estimable | ~part.estimable.any()]


def _trial(variable: str | None, simple: Mode, rich: Mode) -> Trial:
    sd = np.maximum(np.linalg.norm(_centred(simple, simple.changes.thresholds), axis=0), 1e-6)
    moved = _centred(rich, rich.parameters.thresholds) - _centred(simple, simple.parameters.thresholds)
    gain, needed = rich.log_likelihood - simple.log_likelihood, len(rich.centre) - len(simple.centre) + 2.0
    if variable is None:
        moves = np.sqrt(np.mean((moved / sd) ** 2))
        matters = np.clip(LOGITS_FOR_SHAPE * moves / max(np.sqrt(np.mean(moved**2)), 1e-9), *MOVES_FOR_SHAPE)
    else:
        moves, matters = np.abs(moved / sd).max(), MOVES_FOR_GROUPS
    return Trial(
        variable, float(gain), needed, float(moves), float(matters), bool(gain > needed and moves > matters)
    )


def _informed(free: Mode) -> Mode:
    """The flexible model with only those combinations of weights left free that the data inform.

    The others, such as how the people below the floor are spread, stay at the mode. They hardly touch the
    thresholds, and make a curved ridge that no sampler follows well.
    """
    assert free.model.shape is not None
    weights, root = (free.density.unpack(x)["shape_weights"] for x in (free.centre, free.root.T))
    variances, directions = np.linalg.eigh(root.T @ root)
    directions = directions[:, : max(2, np.searchsorted(variances, _INFORMED**2))]
    along = weights @ directions
    shape = replace(free.model.shape, held=weights - directions @ along, directions=directions)
    return at_mode(replace(free.model, shape=shape), True, free, shape_weights=along)


def _shape(normal: Mode, own: Own | None) -> Shape:
    at, model = normal.parameters, normal.model
    spread = float(np.exp(at.log_sd.mean()))
    if own:
        from raschreport.models.own import middle_of

        return Shape("own", middle_of(own), spread, own)
    people = np.bincount(model.likelihood.members.stratum[model.patterns.setting], model.patterns.count)
    origin = at.thresholds.mean() * (not model.fixes_metric(model.parts[0]))
    return Shape("flexible", float(np.average(at.mean[0], weights=people) - origin), spread)


def choose(
    declare: Callable[[Sequence[str]], Model],
    required: Sequence[str],
    optional: Sequence[str],
    wanted: Wanted,
) -> tuple[Mode, Population]:
    """The chosen model at its mode, and its population.

    `declare` gives the model with a normal population for each group of some grouping variables, of which
    the `required` ones are always kept.
    """
    groups, trials = list(required), []
    mode = at_mode(declare(groups), fast=wanted in ("auto", "normal"))
    for variable in optional:
        rich = at_mode(declare([*groups, variable]), near=mode)
        trials.append(_trial(variable, mode, rich))
        if trials[-1].kept:
            groups, mode = [*groups, variable], rich
    if wanted != "normal" and (wanted != "auto" or len(mode.model.design.values) <= MOST_STRATA_FOR_AUTO):
        shape = _shape(mode, wanted if isinstance(wanted, Own) else None)
        shaped = at_mode(replace(mode.model, shape=shape), near=None if shape.function else mode)
        if wanted == "auto":
            trials.append(_trial(None, mode, shaped))
        if wanted != "auto" or trials[-1].kept:
            mode = shaped if shape.function else _informed(shaped)
    return mode, Population(tuple(groups), mode.model.shape, tuple(trials))
