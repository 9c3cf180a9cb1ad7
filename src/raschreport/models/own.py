"""The user's own PyMC population and priors, checked before anything is sampled."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.abstract import MeasurableOp
from pymc.printing import str_for_dist
from pytensor.graph.traversal import ancestors

from raschreport.errors import DataError
from raschreport.models.graph import PLAIN, source_of
from raschreport.models.model import Own

_OURS = ("pcm_", "node_", "trait_nodes", "strata", "tilted_terms", "responses", "term", "group", "response")


def _require_distribution(given: Any, what: str, example: str) -> None:
    if not (
        isinstance(given, pt.TensorVariable) and given.owner and isinstance(given.owner.op, MeasurableOp)
    ):
        raise DataError(f"{what} must be a PyMC distribution such as {example}, not {type(given).__name__}.")
    if given.name:
        raise DataError(f'{what} must have no name: use .dist(), as in {example}, not "{given.name}".')
    if given.ndim or not given.dtype.startswith("float"):
        raise DataError(f"{what} must be the continuous distribution of one number, such as {example}.")


def _described(distribution: pt.TensorVariable) -> str:
    return str_for_dist(distribution).split("~")[-1].strip()


def prior(name: str, given: Any) -> Own:
    example = {"threshold": "pm.StudentT.dist(nu=4, sigma=2)", "trait_sd": "pm.HalfNormal.dist(2)"}[name]
    _require_distribution(given, f'priors["{name}"]', example)
    if any(v.owner and isinstance(v.owner.op, MeasurableOp) and v.name for v in ancestors([given])):
        raise DataError(f'priors["{name}"] must not depend on the variables of another PyMC model.')
    if name == "trait_sd" and np.isfinite(pm.logp(given, [-1e-3, -1.0]).eval(mode=PLAIN)).any():
        raise DataError(f'priors["trait_sd"] must allow only positive values, as {example} does.')
    return Own(_described(given), given)


def population(function: Callable[[], Any]) -> Own:
    with pm.Model() as trial:
        try:
            distribution = function()
        except Exception as error:
            raise DataError(f"The function in population= raised {type(error).__name__}: {error}") from error
    _require_distribution(distribution, "What population= returns", "pm.SkewNormal.dist(sigma=2, alpha=3)")
    if taken := [
        name for name in (*trial.named_vars, *trial.coords) if name in _OURS or name.startswith(_OURS[:2])
    ]:
        raise DataError(f'The function in population= uses the name "{taken[0]}", which is taken. Rename it.')
    if trial.observed_RVs or trial.discrete_value_vars:
        raise DataError("The function in population= may add only continuous, unobserved variables.")
    try:
        pm.logp(distribution, np.zeros(2), warn_rvs=False)
    except NotImplementedError as error:
        raise DataError("The distribution that population= returns has no density in PyMC.") from error
    variables = [str_for_dist(variable) for variable in trial.free_RVs]
    return Own(
        _described(distribution) + (f", with {' and '.join(variables)}" if variables else ""), function
    )


def middle_of(own: Own) -> float:
    """The median trait value that the user's population gives before any data are seen."""
    with pm.Model():
        distribution = source_of(own, "population")()
    return float(np.median(pm.draw(distribution, 400, random_seed=0, mode=PLAIN)))
