"""The responses as an observed variable of the PyMC model, with the persons integrated out.

`responses` holds every answered cell, person after person. Its log probability has one value per person.
"""

import warnings
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import numba_funcify
from pytensor.link.numba.dispatch.basic import generate_fallback_impl

from raschreport.models import gradient, graph
from raschreport.models.model import Model
from raschreport.models.quadrature import Grid
from raschreport.models.trace import Cells


class _Compiled(Op):
    """An Op whose `perform` only calls code that is compiled already."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, [pt.as_tensor(given) for given in inputs], [self.output()])

    def output(self) -> Any:
        return pt.dvector()


@numba_funcify.register(_Compiled)
def _in_object_mode(op: _Compiled, node: Apply, **_: Any) -> Any:
    """PyTensor warns that object mode is slow, which does not hold for these."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Numba will use object mode")
        return generate_fallback_impl(op, node)


class LogLikelihood(_Compiled):
    """(packed parameters, responses) -> each person's marginal log-likelihood."""

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        vector, responses = inputs
        if not np.array_equal(responses, self.cells.observed):
            raise ValueError("This model is built for its own responses. Make a new report for others.")
        output_storage[0][0] = self.cells.log_likelihood(np.array(vector))

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True], [False]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [Gradient(self.cells)(inputs[0], cotangents[0]), DisconnectedType()()]


class Gradient(_Compiled):
    """(packed parameters, each person's weight) -> the gradient of the weighted log-likelihood."""

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        vector, weights = inputs
        if (weights != weights[0]).any() and not np.isnan(weights).any():
            raise NotImplementedError("The gradient is known only for equal weights on all persons.")
        output_storage[0][0] = weights[0] * gradient.log_likelihood(np.array(vector), self.cells.data)[1]


class Simulate(_Compiled):
    """(packed parameters, seed) -> the responses of new people."""

    def output(self) -> Any:
        return pt.tensor(dtype="int8", shape=self.cells.observed.shape)

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        vector, seed = inputs
        output_storage[0][0] = self.cells.simulated(np.array(vector), np.random.default_rng(int(seed)))


def pymc_model(model: Model, grid: Grid) -> pm.Model:
    (built, vector), cells = graph.build(model, grid), Cells(model, grid)
    with built:
        built.add_coord("response", length=len(cells.observed))
        pm.CustomDist(
            "responses",
            vector,
            dist=lambda vector, size: Simulate(cells)(vector, pm.Uniform.dist(0, 2.0**52)),
            logp=lambda responses, vector: LogLikelihood(cells)(vector, responses),
            signature="(parameters)->(response)",
            dtype="int8",
            observed=cells.observed,
            dims="response",
        )
    return built
