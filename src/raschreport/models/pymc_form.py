"""A model as a PyMC model. This is the one place that imports PyMC.

The likelihood is the compiled function that the sampler uses. Sampling calls it directly, because
compiling the PyMC graph takes several times as long as drawing from it.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Apply, Op

from raschreport.models import integral
from raschreport.models.arviz_form import coordinates, variable_names
from raschreport.models.axis import Grid
from raschreport.models.model import Model


class IntegratedLikelihood(Op):
    """The marginal log-likelihood of a parameter vector, and its gradient."""

    def __init__(self, data: integral.Arrays) -> None:
        self.data = data

    def make_node(self, x: Any) -> Apply:  # type: ignore[override]
        return Apply(self, [pt.as_tensor(x)], [pt.dscalar(), pt.dvector()])

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        value, gradient = integral.log_likelihood(np.array(inputs[0], dtype=float), self.data)
        output_storage[0][0], output_storage[1][0] = np.asarray(value), gradient

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [cotangents[0] * outputs[1]]


def pymc_model(model: Model, grid: Grid) -> pm.Model:
    priors, parts = model.priors, model.likelihood.parts
    with pm.Model(coords=coordinates(model)) as built:
        locations, population = [], []
        for part in parts:
            thresholds, dimension, sd = variable_names(part)
            if model.name == "rsm":
                basis = model.basis[:-1, :-1]
                weights = pm.Normal("basis_weights", 0, priors.threshold_sd, shape=basis.shape[1])
                locations.append(pm.Deterministic(thresholds, pt.dot(basis, weights), dims=dimension))
            else:
                locations.append(pm.Normal(thresholds, 0, priors.threshold_sd, dims=dimension))
            population.append(pt.log(pm.HalfNormal(sd, priors.trait_sd)))
        if len(parts) == 2:
            rho = pm.Uniform("correlation", -1, 1)
            pm.Potential("lkj", (priors.lkj_eta - 1) * pt.log1p(-(rho**2)))
            population.append(pt.arctanh(rho))
        x = pt.concatenate([*locations, pt.stack(population)])
        pm.Potential("responses", IntegratedLikelihood(model.likelihood.arrays(grid)).make_node(x).outputs[0])
    return built
