"""A fitted model, which answers by name."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from raschreport.kernels import Floats, Ints
from raschreport.models.likelihood import Likelihood
from raschreport.models.model import Model
from raschreport.models.parameters import Parameters
from raschreport.models.pooled import Pooled
from raschreport.models.quadrature import Grid
from raschreport.models.summary import Summary
from raschreport.models.trace import trace_of

if TYPE_CHECKING:
    import pymc

MAX_RHAT = 1.01
MIN_ESS = 400
# The share of divergent transitions above which a run, even after the retries, is not trusted.
MAX_DIVERGENT = 0.001
# Checks that replicate the data use this many evenly spaced draws.
CHECKED_DRAWS = 1000


@dataclass(frozen=True)
class Record:
    """How the draws came about."""

    warm_up: int
    # Sampling runs made, of which this is the last.
    runs: int
    # Whether each draw took one Hamiltonian step in place of a whole trajectory.
    one_step: bool = False
    grid_error: float = 0.0


@dataclass(frozen=True, eq=False)
class Fit:
    """Posterior draws of a model. `model` is its PyMC model and `trace` its ArviZ DataTree."""

    specification: Model
    grid: Grid
    # By chain and draw: the PyMC model's variables, the free ones' log priors, and the sampler's statistics.
    posterior: xr.Dataset
    log_prior: xr.Dataset
    sample_stats: xr.Dataset
    # By draw, with the chains end to end: packed `Parameters`, and their log-likelihood.
    vectors: Floats
    log_likelihood: Floats
    # Packed `Parameters` that were drawn from the prior.
    prior_vectors: Floats
    record: Record
    # Whether it was first saved in format 1, which scored people from the draws themselves.
    scored_from_draws: bool = False

    @property
    def likelihood(self) -> Likelihood:
        return self.specification.likelihood

    @property
    def parameters(self) -> Parameters:
        """As sampled: by stratum, and not centred."""
        return self.likelihood.layout.unpack(self.vectors)

    @cached_property
    def pooled(self) -> Pooled:
        """The draws that the report prints: centred, with one population over everyone."""
        return Pooled.of(self.specification, self.vectors, self.grid)

    @cached_property
    def summary(self) -> Summary:
        """What a calibration holds."""
        return Summary.of(self.pooled, [int(top) for part in self.specification.parts for top in part.top])

    @property
    def scoring(self) -> Pooled:
        """What people's posteriors are averaged over. An old report keeps the numbers that it printed."""
        return self.pooled.thinned(self.checked) if self.scored_from_draws else self.summary.points

    def spaced(self, most: int) -> Ints:
        """Up to `most` evenly spaced draws."""
        return np.linspace(0, len(self.vectors) - 1, min(len(self.vectors), most)).astype(int)

    @property
    def checked(self) -> Ints:
        return self.spaced(CHECKED_DRAWS)

    @cached_property
    def diagnostics(self) -> dict[str, float]:
        """The worst over the free variables."""
        from arviz_stats.base import array_stats

        free = [self.posterior[name].to_numpy() for name in self.log_prior]
        chains = np.vstack([np.moveaxis(own.reshape(*own.shape[:2], -1), -1, 0) for own in free])
        return {
            "max_rhat": float(np.max(array_stats.rhat(chains))),
            "min_ess_bulk": float(np.min(array_stats.ess(chains, method="bulk"))),
            "min_ess_tail": float(np.min(array_stats.ess(chains, method="tail", prob=(0.05, 0.95)))),
            "divergences": int(self.sample_stats["diverging"].sum()),
        }

    @property
    def mixed(self) -> bool:
        found = self.diagnostics
        return found["max_rhat"] <= MAX_RHAT and min(found["min_ess_bulk"], found["min_ess_tail"]) >= MIN_ESS

    @property
    def steady(self) -> bool:
        return self.diagnostics["divergences"] <= MAX_DIVERGENT * len(self.vectors)

    @property
    def converged(self) -> bool:
        return self.mixed and self.steady and self.record.grid_error <= self.specification.tolerance

    @cached_property
    def model(self) -> "pymc.Model":
        from raschreport.models.observed import pymc_model

        return pymc_model(self.specification, self.grid)

    @cached_property
    def trace(self) -> xr.DataTree:
        groups = {"posterior": self.posterior, "log_prior": self.log_prior, "sample_stats": self.sample_stats}
        return trace_of(self.specification, self.pooled, self.vectors, groups)

    def __repr__(self) -> str:
        sizes = self.posterior.sizes
        return (
            f"Fit({self.specification.name!r}, {sizes['chain']} chains x {sizes['draw']} draws)\n"
            "See .model (PyMC) and .trace (ArviZ)."
        )
