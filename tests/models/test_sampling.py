from dataclasses import replace

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from baseline import ordinary_model, sample
from brute_force import model_of
from simulate import simulate

from raschreport import RaschReport
from raschreport.models import sampling
from raschreport.models.graph import PLAIN
from raschreport.models.grid import coarse_grid
from raschreport.models.mode import Mode, at_mode
from raschreport.models.sampling import Run, fit_model


def mode_of(values, name):
    return at_mode(model_of(values, name), fast=True)


@pytest.fixture(scope="module")
def values():
    return simulate("hurdle", 150, 3, items=5, missing=0.1).values


@pytest.fixture(scope="module")
def report(values):
    priors = {"threshold_sd": 2, "trait_sd": 2.5, "lkj_eta": 3}
    frame = pd.DataFrame(values).where(values >= 0)
    return RaschReport(frame, items=list(frame), priors=priors, rating_scale=True, progress=False)


@pytest.mark.parametrize("name", ["pcm", "hurdle"])
def test_posterior_agrees_with_a_model_that_samples_persons(values, report, name):
    ordinary = sample(ordinary_model(values, name, 2, 2.5, 3), draws=1500, target_accept=0.9).posterior
    ours = report.fits[name].trace.posterior
    common = set(ours.data_vars) & set(ordinary.data_vars)
    assert len(common) == (2 if name == "pcm" else 5)
    for variable in common:
        theirs, mine = (
            tree[variable].values.reshape(-1, *tree[variable].shape[2:]) for tree in (ordinary, ours)
        )
        assert np.all(np.abs(mine.mean(0) - theirs.mean(0)) < 0.15 * theirs.std(0)), variable
        assert mine.std(0) == pytest.approx(theirs.std(0), rel=0.12), variable
    for scale in ["pcm"] if name == "pcm" else ["presence", "severity"]:
        origin = ordinary[f"{scale}_thresholds"].values.mean(axis=-1, keepdims=True)
        located = (ordinary[f"{scale}_trait"].values - origin).reshape(-1, len(values))
        assert np.all(np.abs(report.persons[f"{scale}_eap"] - located.mean(0)) < 0.1 * located.std(0))
        assert report.persons[f"{scale}_sd"].to_numpy() == pytest.approx(located.std(0), rel=0.1)
        half = len(located) // 2
        rmu = np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(located[:half], located[half:], strict=True)])
        found = report.tables["reliability"].set_index("scale").loc[scale, "estimate"]
        assert found == pytest.approx(rmu, abs=0.015)


@pytest.mark.parametrize("name", ["pcm", "hurdle", "rsm"])
def test_the_pymc_model_is_the_density_that_was_sampled(report, name):
    fit = report.fits[name]
    assert isinstance(fit.model, pm.Model)
    logp, gradient = fit.model.compile_logp(mode=PLAIN), fit.model.compile_dlogp(mode=PLAIN)
    for draw in range(3):
        values, point = fit.trace.posterior.isel(chain=0, draw=draw), {}
        for variable in fit.model.free_RVs:
            value, transform = values[variable.name].values, fit.model.rvs_to_transforms[variable]
            value = transform.forward(value, *variable.owner.inputs).eval(mode=PLAIN) if transform else value
            point[fit.model.rvs_to_values[variable].name] = value
        assert logp(point) == pytest.approx(fit.trace.sample_stats["lp"].values[0, draw], abs=1e-7)
    first = fit.model.value_vars[0].name
    nudged = point | {first: point[first] + 1e-6 * np.eye(len(point[first]))[0]}
    assert gradient(point)[0] == pytest.approx((logp(nudged) - logp(point)) / 1e-6, abs=1e-3)


# ArviZ's `psense` uses a deprecated name of xarray's, with any trace.
@pytest.mark.filterwarnings("error", "ignore:DataTree.ds is deprecated")
@pytest.mark.parametrize("name", ["pcm", "hurdle", "rsm"])
def test_the_fits_work_in_arviz_and_pymc(values, report, name):
    fit, few = report.fits[name], {"draw": slice(0, 25)}
    ours = report.tables["comparison"].query("unit == 'person' and model == @name")["elpd"].item()
    assert az.loo(fit.trace).elpd == pytest.approx(ours, abs=0.05)
    assert len(az.psense_summary(fit.trace, var_names=[fit.model.free_RVs[0].name])) > 3
    trace, options = fit.trace.isel(few, missing_dims="ignore"), {"model": fit.model, "progressbar": False}
    again = pm.compute_log_likelihood(trace, extend_inferencedata=False, **options)
    assert again["responses"].values == pytest.approx(trace.log_likelihood["responses"].values)
    predicted = pm.sample_posterior_predictive(trace, random_seed=1, **options).posterior_predictive
    assert list(fit.trace.observed_data["responses"]) == list(values[values >= 0])
    for group in (predicted, fit.trace.posterior_predictive):
        assert group["responses"].mean().item() == pytest.approx(values[values >= 0].mean(), abs=0.05)


@pytest.mark.filterwarnings("error")
def test_models_can_be_compared_plotted_and_sampled_anew(report):
    compared = az.compare({name: fit.trace for name, fit in report.fits.items()}, round_to="none")
    ours = report.tables["comparison"].query("unit == 'person'").set_index("model")["elpd"]
    assert compared["elpd"].to_dict() == pytest.approx(ours.to_dict(), abs=0.05)
    fit = report.fits["hurdle"]
    assert az.plot_ppc_rootogram(fit.trace, backend="none").viz
    prior = pm.sample_prior_predictive(1500, model=fit.model, random_seed=1)
    assert prior.prior["correlation"].var().item() == pytest.approx(1 / (2 * 3 + 1), rel=0.1)  # LKJ(3)
    assert set(np.unique(prior.prior_predictive["responses"])) == {0, 1, 2, 3}
    fit = report.fits["pcm"]
    anew = pm.sample(500, tune=300, cores=1, chains=4, model=fit.model, random_seed=1, progressbar=False)
    ours = fit.trace.posterior["pcm_sd"]
    assert anew.posterior["pcm_sd"].mean().item() == pytest.approx(
        ours.mean().item(), abs=0.2 * ours.std().item()
    )


def test_the_trace_has_the_values_that_the_report_prints(report):
    posterior, table = report.fits["hurdle"].trace.posterior, report.tables["thresholds"]
    printed = table.query("scale == 'severity'")["estimate"].to_numpy()
    assert posterior["severity_thresholds_centred"].mean(["chain", "draw"]).values == pytest.approx(printed)


def test_a_large_trace_is_read_on_demand(report, monkeypatch):
    monkeypatch.setattr("raschreport.models.trace._MOST_BYTES_HELD", 0)
    fit = report.fits["pcm"]
    lazy, some = replace(fit).trace, {"chain": 1, "draw": [3, 7]}
    for group in ("log_likelihood", "posterior_predictive"):
        assert not isinstance(lazy[group]["responses"].variable._data, np.ndarray)
        assert lazy[group]["responses"].isel(some).equals(fit.trace[group]["responses"].isel(some))


def test_diagnostics_are_arvizs_on_separate_chains(report):
    row = report.tables["convergence"].set_index("model").loc["hurdle"]
    fit = report.fits["hurdle"]
    summary = az.summary(fit.trace, var_names=[v.name for v in fit.model.free_RVs], round_to="none")
    assert row["min_ess_bulk"] == pytest.approx(summary["ess_bulk"].min(), rel=1e-3)
    assert row["max_rhat"] == pytest.approx(summary["r_hat"].max(), abs=2e-3)


def test_rating_scale_items_share_their_steps(report):
    thresholds = report.fits["rsm"].trace.posterior["pcm_thresholds"].values.reshape(-1, 5, 3)
    assert np.ptp(np.diff(thresholds), axis=1).max() < 1e-10
    assert np.ptp(thresholds.mean(axis=(0, 2))) > 1
    assert set(report.tables["comparison"]["model"]) == {"pcm", "hurdle", "rsm"}


def test_a_short_run_is_extended(values):
    fit = fit_model(mode_of(values, "pcm"), Run(draws=50, chains=2))
    assert fit.record.runs > 1
    assert fit.posterior.sizes["draw"] > 50
    assert fit.converged


def test_a_coarse_grid_is_refined_and_the_model_refitted(monkeypatch):
    mode = mode_of(simulate("pcm", 200, 1, items=25).values, "pcm")
    coarse = replace(mode, grid=coarse_grid(mode.model.likelihood, mode.parameters))
    monkeypatch.setattr(Mode, "for_sampling", lambda _: coarse)
    assert not fit_model(mode, Run(retries=0)).converged
    fit = fit_model(mode, Run())
    assert fit.record.runs > 1
    assert fit.converged


def test_the_number_of_cores_changes_no_draw(monkeypatch):
    mode, run = mode_of(simulate("hurdle", 300, 2).values, "hurdle"), Run(draws=100, retries=0)
    monkeypatch.setattr(sampling, "_LEAST_WORK_TO_SHARE", 0)
    monkeypatch.setattr(sampling, "cores", lambda: 3)
    several = fit_model(mode, run).vectors
    monkeypatch.setattr(sampling, "cores", lambda: 1)
    assert (fit_model(mode, run).vectors == several).all()


def test_one_step_a_draw_gives_the_posterior_of_whole_trajectories(monkeypatch):
    mode = mode_of(simulate("pcm", 1500, 2, items=5).values, "pcm")
    whole = fit_model(mode, Run(draws=2000))
    monkeypatch.setattr(sampling, "_LEAST_WORK_FOR_ONE_STEP", 0)
    quick = fit_model(mode, Run(draws=2000))
    assert (whole.record.one_step, quick.record.one_step, quick.converged) == (False, True, True)
    ours, theirs = quick.pooled.vectors, whole.pooled.vectors
    assert np.all(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 0.08 * theirs.std(axis=0))
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.07)


def test_the_hurdle_model_converges_when_there_is_one_trait():
    values = simulate("pcm", 600, 3, items=5, fault="dependent", scale="pcm").values
    fit = fit_model(mode_of(values, "hurdle"), Run(draws=400))
    assert fit.converged
    assert fit.pooled.correlation.mean() > 0.9


def test_absurd_parameters_have_no_density_and_no_nan(values):
    mode = mode_of(values, "hurdle")
    value, gradient = mode.density.on(mode.grid)(np.full(len(mode.centre), 800.0))
    assert value == -np.inf
    assert np.isfinite(gradient).all()
