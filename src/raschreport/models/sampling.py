"""Fitting a model: find the mode and a grid, run NUTS, and repeat if the grid or the mixing fell short.

NUTS runs in coordinates in which the Laplace approximation is standard normal. That is a dense mass
matrix known in advance, so a short warm-up and a few leapfrog steps a draw are enough.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from raschreport.kernels import Floats
from raschreport.models.axis import Grid
from raschreport.models.fit import Fit
from raschreport.models.grid import TOLERANCE, coarse_grid, refine, telling_draws
from raschreport.models.laplace import laplace
from raschreport.models.model import SCALES, Model
from raschreport.parallel import cores, one_blas_thread

# With fewer groups x nodes, a gradient takes less time than passing the GIL between threads does.
_LEAST_WORK_TO_SHARE = 3000


@dataclass(frozen=True)
class Run:
    draws: int = 1000
    chains: int = 4
    seed: int = 1
    warm_up: int = 150
    target_accept: float = 0.8
    retries: int = 3


def fit_model(model: Model, run: Run, progress: Callable[[float], None] = lambda share: None) -> Fit:
    with one_blas_thread():
        grid, centre, root = _approximate(model)
        fit = _sample(model, run, grid, centre, root, 1, progress)
        for retry in range(run.retries):
            coarse = fit.grid_error > TOLERANCE
            if not coarse and fit.mixed and not fit.diverging.any():
                break
            if coarse:
                grid = refine(
                    model.likelihood, telling_draws(model.likelihood, fit.draws), grid, TOLERANCE / 1e3
                )
            if fit.diverging.any():
                run = replace(run, target_accept=1 - (1 - run.target_accept) / 4, warm_up=2 * run.warm_up)
            if not fit.mixed:
                run = replace(run, draws=max(2 * run.draws, 500), warm_up=2 * run.warm_up)
            fit = _sample(model, run, grid, centre, root, retry + 2, progress)
    return fit


def _approximate(model: Model) -> tuple[Grid, Floats, Floats]:
    """A grid that should serve the whole posterior, the mode, and a root of the covariance there."""
    likelihood, basis = model.likelihood, model.basis
    centre = basis @ (basis.T @ likelihood.start())
    grid = refine(likelihood, centre[None], coarse_grid(likelihood, centre), 1e-4)
    for _ in range(5):
        shift, root = laplace(model.density(grid, centre, basis), np.zeros(basis.shape[1]))
        centre, root = centre + basis @ shift, basis @ root
        used, grid = grid, refine(likelihood, centre[None], grid, 1e-3)
        if grid == used:
            break
    # Try the grid 3 SDs out along each population parameter, but not where the priors forbid.
    first = likelihood.thresholds
    slopes = root[first:] @ root.T / np.linalg.norm(root[first:], axis=1, keepdims=True)
    probes = centre + 3 * np.vstack([slopes, -slopes])
    ceiling = [np.log(3 * model.priors.trait_sd)] * len(grid) + [3.0] * (len(grid) - 1)
    limit = np.maximum(ceiling, np.abs(centre[first:]) + 0.3)
    probes[:, first:] = np.clip(probes[:, first:], -limit, limit)
    return refine(likelihood, probes, coarse_grid(likelihood, centre)), centre, root


def _sample(
    model: Model,
    run: Run,
    grid: Grid,
    centre: Floats,
    root: Floats,
    number: int,
    progress: Callable[[float], None],
) -> Fit:
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    size = root.shape[1]
    density = model.density(grid, centre, root)
    compiled = from_pyfunc(
        size,
        lambda: density,
        lambda *seeds: lambda z: {"z": z.copy()},
        [np.dtype(float)],
        [(size,)],
        ["z"],
        # Chains start half as wide again as the approximation, which gives R-hat something to detect.
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(0, 1.5, size),
    )
    work = len(model.likelihood.size) * len(grid[-1].nodes())
    seed = np.random.SeedSequence([run.seed, list(SCALES).index(model.name), number])
    sampler = nutpie.sample(
        compiled,
        draws=run.draws,
        tune=run.warm_up,
        chains=run.chains,
        cores=min(cores(), run.chains) if work > _LEAST_WORK_TO_SHARE else 1,
        seed=int(seed.generate_state(1)[0]),
        target_accept=run.target_accept,
        save_warmup=False,
        progress_bar=False,
        progress_callback=lambda chains: progress(
            np.mean([c.finished_draws / c.total_draws for c in chains])
        ),
        # A blocking call would answer Ctrl-C with half a trace, as if it were whole.
        blocking=False,
    )
    try:
        trace = sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise
    record = trace["sample_stats"]
    chains = centre + trace["posterior"]["z"].values @ root.T
    logp, diverging, energy = (record[name].values for name in ("logp", "diverging", "energy"))
    return Fit(model, grid, chains, logp, diverging.astype(bool), energy, run.warm_up, number)
