"""A PyMC model's log posterior, in the form that the optimiser and the sampler call.

PyTensor compiles the map from the unconstrained variables x to the log prior and the packed `Parameters`, and
that map's pullback. The compiled integral runs between the two. So the integral keeps its own cache and
releases the GIL, and what PyTensor compiles is small and free of the data's shapes.
"""

from collections.abc import Callable, Hashable
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.pytensorf import compile as compile_function
from pytensor.compile.mode import get_mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.replace import graph_replace, vectorize_graph
from pytensor.graph.traversal import graph_inputs

from raschreport.kernels import Floats
from raschreport.models import gradient, graph
from raschreport.models.laplace import LogDensity
from raschreport.models.model import Model
from raschreport.models.quadrature import Grid


class _Compiled(NamedTuple):
    # (x, derivative by the vector, edges, *data) -> (log prior with Jacobian, vector, gradient by x)
    function: Callable[..., Any]
    data: list[str]


_compiled: dict[Hashable, _Compiled] = {}
_compiling = Lock()


def _compile(built: graph.Graph, shapes: dict[str, tuple[int, ...]], fast: bool) -> _Compiled:
    model = built.model
    x, by_vector, edges = pt.dvector("x"), pt.dvector("by_vector"), pt.lvector("edges")
    pieces = {}
    for j, value in enumerate(model.value_vars):
        piece = x[edges[j] : edges[j + 1]] if value.ndim else x[edges[j]]
        pieces[value] = value.type.filter_variable(
            piece.reshape(shapes[value.name]) if value.ndim > 1 else piece
        )
    outputs = [model.logp(), *model.replace_rvs_by_values([built.vector])]
    prior, vector = graph_replace(outputs, pieces, strict=False)
    outputs = [prior, vector, pt.grad(prior + (vector * by_vector).sum(), x)]
    shared = [found for found in graph_inputs(outputs) if isinstance(found, SharedVariable)]
    data: dict[Any, Any] = {
        found: found.type() for found in shared if found.name in {*model.named_vars, *model.dim_lengths}
    }
    inputs = [x, by_vector, edges, *data.values()]
    # Fast math would let a fresh compilation and its cached copy differ in the last digit.
    with pytensor.config.change_flags(numba__fastmath=False):
        function = compile_function(
            inputs,
            graph_replace(outputs, data),
            mode=get_mode("NUMBA") if fast else graph.PLAIN,
            on_unused_input="ignore",
            trust_input=True,
        )
    # Unlike the function around it, `jit_fn` keeps no state, so chains can share it.
    stateless = fast and len(data) == len(shared)
    return _Compiled(function.vm.jit_fn if stateless else _locked(function), [found.name for found in data])


def _locked(function: Callable[..., Any]) -> Callable[..., Any]:
    lock = Lock()

    def call(*arguments: Any) -> Any:
        with lock, np.errstate(all="ignore"):
            return function(*arguments)

    return call


class Density:
    """`fast` compiles with numba, which pays only if the model is then sampled."""

    def __init__(self, model: Model, grid: Grid, fast: bool) -> None:
        self.model, self.fast = model, fast
        with _compiling:
            self.graph = graph.build(model, grid)
            variables = self.graph.model.value_vars
            self.shapes = {value.name: self._shape(value) for value in variables}
            key = graph.form(model), fast
            if key not in _compiled:
                _compiled[key] = _compile(self.graph, self.shapes, fast)
        self._compiled = _compiled[key]
        self._edges = np.cumsum([0, *(np.prod(shape, dtype=np.int64) for shape in self.shapes.values())])

    def _shape(self, value: Any) -> tuple[int, ...]:
        built = self.graph.model
        dims = built.named_vars_to_dims.get(built.values_to_rvs[value].name, ())
        if value.name in self._own_start:
            return self._own_start[value.name].shape
        return tuple(len(built.coords[dim]) for dim in dims)

    @cached_property
    def _own_start(self) -> dict[str, Floats]:
        """Where the user's code has added variables: just off PyMC's initial point, which may be a saddle."""
        shape = self.model.shape
        if not (shape and shape.function):
            return {}
        return {name: value + 0.1 for name, value in self.graph.model.initial_point(random_seed=0).items()}

    def pack(self, values: dict[str, Floats]) -> Floats:
        """x from unconstrained values by name. Any that are left out start at PyMC's choice, or at 0."""
        values = self._own_start | values
        return np.concatenate(
            [np.broadcast_to(values.get(n, 0.0), s).ravel() for n, s in self.shapes.items()]
        )

    def unpack(self, x: Floats) -> dict[str, Floats]:
        """Unconstrained values by name, from vectors along the last axis."""
        pieces = zip(self.shapes.items(), np.split(x, self._edges[1:-1], axis=-1), strict=True)
        return {name: piece.reshape((*x.shape[:-1], *shape)) for (name, shape), piece in pieces}

    def _bound(self, grid: Grid) -> tuple[tuple[Any, ...], Floats]:
        """The compiled function's last arguments, and a derivative of 0 by the vector."""
        built, nodes = self.graph.model, graph.node_data(self.model, grid)
        held = {**built.dim_lengths, **built.named_vars}
        data = [nodes[name] if name in nodes else held[name].get_value() for name in self._compiled.data]
        layout = self.model.likelihood.layout
        size = layout.thresholds + layout.parts * (2 * layout.strata + layout.covariates + 1) - 1
        arrays = (np.asarray(values, order="C") for values in data)
        return (self._edges, *arrays), np.zeros(size + (len(grid[0].nodes()) if self.model.shape else 0))

    def evaluate(self, points: Floats, grid: Grid) -> tuple[Floats, Floats]:
        """The log prior with its Jacobian (points), and the packed `Parameters` (points x parameters)."""
        fixed, zero = self._bound(grid)
        found = [self._compiled.function(x, zero, *fixed) for x in np.array(points, order="C")]
        return np.array([prior for prior, _, _ in found]), np.array([vector for _, vector, _ in found])

    def on(self, grid: Grid, centre: Floats | None = None, basis: Floats | None = None) -> LogDensity:
        """The log posterior and its gradient: of x, or of z where x = centre + basis @ z.

        It is -inf far from the data.
        """
        function, data, (fixed, zero) = (
            self._compiled.function,
            self.model.likelihood.on(grid),
            self._bound(grid),
        )

        def density(z: Floats) -> tuple[float, Floats]:
            x = np.array(z) if basis is None else centre + basis.dot(z)
            prior, vector, _ = function(x, zero, *fixed)
            value, by_vector = gradient.log_likelihood(vector, data)
            by_x = function(x, by_vector, *fixed)[2]
            value += float(prior)
            if not abs(value + by_x.dot(by_x)) < np.inf:
                return -np.inf, np.zeros(len(z))
            return value, by_x if basis is None else by_x.dot(basis)

        return density

    def named(self, chains: Floats) -> tuple[xr.Dataset, xr.Dataset]:
        """The model's variables, and each free one's log prior, from chains x draws x unconstrained."""
        built, values = self.graph.model, self.unpack(chains)
        variables, free = [*built.free_RVs, *built.deterministics], built.free_RVs
        priors = [term.sum() for term in built.logp(free, jacobian=False, sum=False)]
        stacked = {v: pt.tensor(dtype=v.dtype, shape=(None, None, *v.type.shape)) for v in built.value_vars}
        outputs = vectorize_graph([*built.replace_rvs_by_values(variables), *priors], stacked)
        function = compile_function(
            list(stacked.values()), outputs, mode=graph.PLAIN, on_unused_input="ignore"
        )
        # Thresholds that an anchor fixes depend on no draw.
        results = [
            np.tile(found, (*chains.shape[:2], *[1] * found.ndim)) if found.ndim == own.ndim else found
            for found, own in zip(function(*values.values()), [*variables, *priors], strict=True)
        ]
        coords = {"chain": np.arange(len(chains)), "draw": np.arange(chains.shape[1])}

        def dataset(names: list[str], arrays: list[Floats]) -> xr.Dataset:
            found = {}
            for name, array in zip(names, arrays, strict=True):
                dims = built.named_vars_to_dims.get(name) or [
                    f"{name}_dim_{k}" for k in range(array.ndim - 2)
                ]
                found[name] = ("chain", "draw", *dims[: array.ndim - 2]), array
            used = {dim for dims, _ in found.values() for dim in dims}
            return xr.Dataset(
                found, coords | {d: list(c) for d, c in built.coords.items() if c and d in used}
            )

        names = [variable.name for variable in variables]
        return dataset(names, results[: len(names)]), dataset([v.name for v in free], results[len(names) :])

    def prior_draws(self, draws: int, grid: Grid, seed: int) -> Floats:
        """Packed `Parameters`: draws x parameters."""
        pm.set_data(graph.node_data(self.model, grid), model=self.graph.model)
        with np.errstate(all="ignore"):
            return pm.draw(self.graph.vector, draws, random_seed=seed, mode=graph.PLAIN)
