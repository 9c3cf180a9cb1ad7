"""A fitted model."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.axis import Grid
from raschreport.models.grid import TOLERANCE, grid_error, telling_draws
from raschreport.models.likelihood import Likelihood
from raschreport.models.model import Model

if TYPE_CHECKING:
    import pymc
    import xarray

MAX_RHAT = 1.01
MIN_ESS = 400
# The share of divergent transitions above which a run, even after the retries, is not trusted.
MAX_DIVERGENT = 0.001
# Checks that replicate the data use this many evenly spaced draws.
CHECKED_DRAWS = 1000


@dataclass(frozen=True, eq=False)
class Fit:
    """Posterior draws of a model. `model` is its PyMC form and `trace` its ArviZ form."""

    specification: Model
    grid: Grid
    # chains x draws x parameters, as `Likelihood` orders them; then the sampler's record, chains x draws.
    chains: Floats
    log_density: Floats
    diverging: Bools
    energy: Floats
    warm_up: int
    # Sampling runs made, of which this is the last.
    runs: int

    @property
    def likelihood(self) -> Likelihood:
        return self.specification.likelihood

    @property
    def draws(self) -> Floats:
        return self.chains.reshape(-1, self.chains.shape[-1])

    @cached_property
    def checked(self) -> Ints:
        total = len(self.draws)
        return np.linspace(0, total - 1, min(total, CHECKED_DRAWS)).astype(int)

    @cached_property
    def grid_error(self) -> float:
        return grid_error(self.likelihood, telling_draws(self.likelihood, self.draws), self.grid)

    @cached_property
    def diagnostics(self) -> dict[str, float]:
        from arviz_stats.base import array_stats

        chains = np.moveaxis(self.chains, -1, 0)
        return {
            "max_rhat": float(np.max(array_stats.rhat(chains))),
            "min_ess_bulk": float(np.min(array_stats.ess(chains, method="bulk"))),
            "min_ess_tail": float(np.min(array_stats.ess(chains, method="tail", prob=(0.05, 0.95)))),
            "divergences": int(self.diverging.sum()),
        }

    @property
    def mixed(self) -> bool:
        found = self.diagnostics
        return found["max_rhat"] <= MAX_RHAT and min(found["min_ess_bulk"], found["min_ess_tail"]) >= MIN_ESS

    @property
    def converged(self) -> bool:
        return self.mixed and bool(self.diverging.mean() <= MAX_DIVERGENT) and self.grid_error <= TOLERANCE

    @cached_property
    def model(self) -> "pymc.Model":
        from raschreport.models.pymc_form import pymc_model

        return pymc_model(self.specification, self.grid)

    @cached_property
    def trace(self) -> "xarray.DataTree":
        from raschreport.models.arviz_form import trace_of

        return trace_of(self)

    def __repr__(self) -> str:
        chains, draws, _ = self.chains.shape
        return (
            f"Fit({self.specification.name!r}, {chains} chains x {draws} draws)\n"
            f"{self.specification.priors}\nSee .model (PyMC) and .trace (ArviZ)."
        )
