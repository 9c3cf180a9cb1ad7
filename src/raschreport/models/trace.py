"""A fit as an ArviZ DataTree, under the names that the PyMC model uses."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from raschreport.kernels import Floats, Ints
from raschreport.models.model import Model
from raschreport.models.pooled import Pooled
from raschreport.models.quadrature import Grid
from raschreport.models.simulation import draw_responses

# A larger variable is computed only when, and as far as, it is read.
_MOST_BYTES_HELD = 2**28


class Cells:
    """A model's people, who are the input rows with a response, and their answered cells in row order."""

    def __init__(self, model: Model, grid: Grid) -> None:
        self.model, self.grid, self.data = model, grid, model.likelihood.on(grid)
        self.rows = np.flatnonzero(model.patterns.of_row >= 0)
        self.patterns = model.patterns.of_row[self.rows]
        values = model.patterns.values[self.patterns]
        self.answered = values >= 0
        self.observed = values[self.answered]
        # The first row of each person, and each row's person, in the order of the rows.
        self.whose = pd.factorize(self.rows if model.person is None else model.person[self.rows])[0]
        self.people = self.rows[np.unique(self.whose, return_index=True)[1]]

    @cached_property
    def _passed(self) -> Floats:
        return self.model.likelihood.passed(np.arange(len(self.model.patterns.count)))

    def log_likelihood(self, vector: Floats) -> Floats:
        """By person."""
        likelihood = self.model.likelihood
        integrals = likelihood.log_integrals(vector, self.data)[likelihood.group_of]
        by_pattern = integrals - self._passed @ likelihood.layout.unpack(vector).thresholds
        return np.bincount(self.whose, by_pattern[self.patterns])

    def simulated(self, vector: Floats, rng: np.random.Generator) -> Ints:
        return draw_responses(self.model, vector, self.grid, self.patterns, rng)[self.answered]


class _ByDraw(BackendArray):
    """chains x draws x cases, made one draw at a time."""

    def __init__(self, make: Callable[[int], Any], shape: tuple[int, int, int], dtype: type) -> None:
        self.make, self.shape, self.dtype = make, shape, np.dtype(dtype)

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple[Any, ...]) -> Any:
        chains, draws, cases = key
        numbers = np.arange(self.shape[0] * self.shape[1]).reshape(self.shape[:2])[chains][..., draws]
        found = np.empty((*numbers.shape, *np.broadcast_to(0, self.shape[2])[cases].shape), self.dtype)
        for position, number in np.ndenumerate(numbers):
            found[position] = self.make(number)[cases]
        return found

    def variable(self, dimension: str) -> xr.Variable:
        variable = xr.Variable(("chain", "draw", dimension), indexing.LazilyIndexedArray(self))
        return variable.load() if variable.nbytes <= _MOST_BYTES_HELD else variable


def trace_of(model: Model, pooled: Pooled, vectors: Floats, groups: dict[str, xr.Dataset]) -> xr.DataTree:
    """`groups` holds the posterior and whatever else was recorded. `vectors` are its packed `Parameters`.

    `person` is the position of their first input row, and responses count from 0 for the lowest code.
    """
    groups = {name: group.copy(deep=True) for name, group in groups.items()}
    cells, posterior = Cells(model, pooled.grid), groups["posterior"]
    sample, index = (posterior.sizes["chain"], posterior.sizes["draw"]), posterior[["chain", "draw"]].coords
    for scale in pooled.scales:
        sampled = posterior[f"{scale}_thresholds"]
        posterior[f"{scale}_thresholds_centred"] = (
            sampled.dims,
            pooled.thresholds(scale).reshape(sampled.shape).copy(),
        )
        posterior[f"{scale}_population_mean"] = ("chain", "draw"), pooled.mean(scale).reshape(sample)
        posterior[f"{scale}_population_sd"] = ("chain", "draw"), pooled.sd(scale).reshape(sample)
    log_likelihood = _ByDraw(lambda d: cells.log_likelihood(vectors[d]), (*sample, len(cells.people)), float)
    predicted = _ByDraw(
        # Seeded by the draw itself, so that every read gives the same values.
        lambda d: cells.simulated(vectors[d], np.random.default_rng([d, *vectors[d, :1].view(np.uint64)])),
        (*sample, len(cells.observed)),
        np.int8,
    )
    person, item = np.nonzero(cells.answered)
    labels = {
        "response_person": ("response", cells.people[cells.whose].astype(np.int32)[person]),
        "response_item": ("response", np.array(model.items, dtype=object)[item]),
    }
    by_response = {"response": xr.Coordinates({"response": range(len(person))})["response"]}
    groups |= {
        "log_likelihood": xr.Dataset(
            {"responses": log_likelihood.variable("person")}, {**index, "person": cells.people}
        ),
        "posterior_predictive": xr.Dataset(
            {"responses": predicted.variable("response")}, {**index, **by_response}
        ),
        "observed_data": xr.Dataset({"responses": ("response", cells.observed.copy())}, by_response),
        "constant_data": xr.Dataset(labels, by_response),
    }
    return xr.DataTree.from_dict(groups)
