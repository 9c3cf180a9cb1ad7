"""Fitting a model: run NUTS from its mode, and repeat if the grid or the mixing fell short.

NUTS runs in coordinates in which the Laplace approximation is standard normal, with an integrator that is
exact for that normal. So a short warm-up and about three steps a draw are enough. A step of a quarter turn
is by itself an independent draw from the approximation. Where gradients are costly and the posterior is
nearly normal, each draw is that one step, accepted or not as in any Hamiltonian sampler.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from raschreport.kernels import Floats
from raschreport.models.fit import Fit, Record
from raschreport.models.grid import grid_error, telling_draws
from raschreport.models.mode import Mode
from raschreport.parallel import cores, one_blas_thread

# Work is groups x nodes. With less than this, a gradient is quicker than passing the GIL between threads.
_LEAST_WORK_TO_SHARE = 12_000
_LEAST_WORK_FOR_ONE_STEP = 20_000
# Just short of a quarter turn. Near half a turn a step only mirrors the position, and the tails mix badly.
_LONGEST_STEP = 1.5
# One step a draw is tried if so large a share of trial steps would be accepted.
_LEAST_ACCEPTED = 0.7
# Sound chains that are merely too short are continued. With a larger R-hat, sampling starts again.
_MOST_RHAT_TO_GO_ON = 1.1
PRIOR_DRAWS = 200


class _Drawn(NamedTuple):
    chains: Floats  # chains x draws x unconstrained variables
    statistics: xr.Dataset


@dataclass(frozen=True)
class Run:
    draws: int = 1000
    chains: int = 4
    seed: int = 1
    warm_up: int = 150
    target_accept: float = 0.8
    retries: int = 3
    one_step: bool = False


def fit_model(mode: Mode, run: Run, progress: Callable[[float], None] = lambda share: None) -> Fit:
    with one_blas_thread():
        mode = mode.for_sampling()
        model, costly = mode.model, _work(mode) > _LEAST_WORK_FOR_ONE_STEP
        run = replace(run, one_step=costly and run.draws * run.chains >= 2000 and _nearly_normal(mode))
        if model.shape and model.shape.function:
            # The user's parameters can be far from normal, so a short run finds where they lie.
            mode = mode.matched(
                _sample(mode, replace(run, draws=100, one_step=False), 0, progress, None).chains
            )
        earlier = None
        for number in range(1, run.retries + 2):
            drawn = _sample(mode, run, number, progress, earlier)
            fit = fit_of(mode, *drawn, Record(run.warm_up, number, run.one_step), run.seed)
            if fit.converged or number > run.retries:
                break
            coarse = fit.record.grid_error > model.tolerance
            if not coarse and fit.steady and fit.diagnostics["max_rhat"] < _MOST_RHAT_TO_GO_ON:
                earlier, run = drawn, replace(run, draws=max(drawn.chains.shape[1], 500))
                continue
            earlier, mode = None, mode.matched(drawn.chains)
            if not coarse and not run.one_step:
                run = replace(run, target_accept=1 - (1 - run.target_accept) / 4, warm_up=2 * run.warm_up)
            run = replace(run, draws=max(run.draws, 500), one_step=run.one_step and fit.mixed and fit.steady)
    return fit


def fit_of(mode: Mode, chains: Floats, statistics: xr.Dataset, record: Record, seed: int) -> Fit:
    """From draws of the unconstrained variables (chains x draws x variables) and the sampler's statistics."""
    density, grid, likelihood = mode.density, mode.grid, mode.model.likelihood
    points = chains.reshape(-1, chains.shape[-1])
    prior, vectors = density.evaluate(points, grid)
    telling = mode.vectors(points[telling_draws(likelihood.layout.unpack(vectors))])
    posterior, log_prior = density.named(chains)
    return Fit(
        specification=mode.model,
        grid=grid,
        posterior=posterior,
        log_prior=log_prior,
        sample_stats=statistics.assign_coords(chain=posterior.chain, draw=posterior.draw),
        vectors=vectors,
        log_likelihood=statistics["lp"].to_numpy().ravel() - prior,
        prior_vectors=density.prior_draws(PRIOR_DRAWS, grid, seed),
        record=replace(record, grid_error=grid_error(likelihood, telling, grid)),
    )


def _work(mode: Mode) -> int:
    return len(mode.model.likelihood.size) * sum(len(axis.nodes()) for axis in mode.grid)


def _nearly_normal(mode: Mode, trials: int = 24) -> bool:
    """Whether steps of a quarter turn, from draws of the approximation, would mostly be accepted.

    The step kicks the momentum by the gradient of what the log density has beyond the normal's, swaps
    position and momentum, and kicks again.
    """
    density, rng, kick = (
        mode.density.on(mode.grid, mode.centre, mode.root),
        np.random.default_rng(0),
        np.pi / 4,
    )
    accepted = 0.0
    for z, momentum in rng.normal(size=(trials, 2, len(mode.centre))):
        before, slope = density(z)
        new_z = momentum + kick * (slope + z)
        after, slope = density(new_z)
        new_momentum = kick * (slope + new_z) - z
        gain = after - before - (new_momentum @ new_momentum - momentum @ momentum) / 2
        accepted += np.exp(-abs(gain)) if np.isfinite(gain) else 0
    return bool(accepted / trials >= _LEAST_ACCEPTED)


def _sample(
    mode: Mode, run: Run, number: int, progress: Callable[[float], None], earlier: _Drawn | None
) -> _Drawn:
    """The new draws follow any `earlier` ones. Both have warmed up, so each is a sample of the posterior."""
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

    size, density = len(mode.centre), mode.density.on(mode.grid, mode.centre, mode.root)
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
    seed = np.random.SeedSequence([run.seed, mode.model.family.number, number])
    sampler = nutpie.sample(
        compiled,
        draws=run.draws,
        tune=run.warm_up,
        chains=run.chains,
        cores=min(cores(), run.chains) if _work(mode) > _LEAST_WORK_TO_SHARE else 1,
        seed=int(seed.generate_state(1)[0]),
        target_accept=0.6 if run.one_step else run.target_accept,
        exact_normal_trajectory=True,
        max_step_size=_LONGEST_STEP,
        maxdepth=1 if run.one_step else 10,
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
    record = trace["sample_stats"].to_dataset().rename(logp="lp")
    statistics = record[["lp", "diverging", "energy", "n_steps"]].drop_attrs()
    chains = mode.centre + trace["posterior"]["z"].values @ mode.root.T
    if earlier is None:
        return _Drawn(chains, statistics)
    return _Drawn(np.hstack([earlier.chains, chains]), xr.concat([earlier.statistics, statistics], "draw"))
