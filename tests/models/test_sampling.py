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
from raschreport.models.grid import coarse_grid
from raschreport.models.sampling import Run, fit_model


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
    for variable in ours.data_vars:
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
    logp = fit.model.compile_logp(mode="FAST_COMPILE")
    gradient = fit.model.compile_dlogp(mode="FAST_COMPILE")
    likelihood, differences = fit.likelihood, []
    for x, recorded in zip(fit.draws[:5], fit.log_density.ravel(), strict=False):
        point = {
            f"{part.name}_sd_log__": x[likelihood.thresholds + j] for j, part in enumerate(likelihood.parts)
        }
        if name == "rsm":
            point["basis_weights"] = (x @ fit.specification.basis)[:-1]
        else:
            point |= {
                f"{p.name}_thresholds": likelihood.thresholds_of(x, j) for j, p in enumerate(likelihood.parts)
            }
        if name == "hurdle":
            point["correlation_interval__"] = 2 * x[-1]
        differences.append(logp(point) - recorded)
    assert np.ptp(differences) < 1e-8
    first = fit.model.value_vars[0].name
    nudged = point | {first: point[first] + 1e-6 * np.eye(len(point[first]))[0]}
    assert gradient(point)[0] == pytest.approx((logp(nudged) - logp(point)) / 1e-6, abs=1e-3)


def test_diagnostics_are_arvizs_on_separate_chains(report):
    row = report.tables["convergence"].set_index("model").loc["hurdle"]
    summary = az.summary(report.fits["hurdle"].trace, round_to="none")
    assert row["min_ess_bulk"] == pytest.approx(summary["ess_bulk"].min(), rel=1e-3)
    assert row["max_rhat"] == pytest.approx(summary["r_hat"].max(), abs=2e-3)


def test_rating_scale_items_share_their_steps(report):
    thresholds = report.fits["rsm"].trace.posterior["pcm_thresholds"].values.reshape(-1, 5, 3)
    assert np.ptp(np.diff(thresholds), axis=1).max() < 1e-10
    assert np.ptp(thresholds.mean(axis=(0, 2))) > 1
    assert set(report.tables["comparison"]["model"]) == {"pcm", "hurdle", "rsm"}


def test_a_short_run_is_extended(values):
    fit = fit_model(model_of(values, "pcm")[0], Run(draws=50, chains=2))
    assert fit.runs > 1
    assert fit.chains.shape[1] > 50
    assert fit.converged


def test_a_coarse_grid_is_refined_and_the_model_refitted(monkeypatch):
    model, _ = model_of(simulate("pcm", 200, 1, items=25).values, "pcm")
    _, centre, root = sampling._approximate(model)
    monkeypatch.setattr(
        sampling, "_approximate", lambda _: (coarse_grid(model.likelihood, centre), centre, root)
    )
    assert not fit_model(model, Run(retries=0)).converged
    fit = fit_model(model, Run())
    assert fit.runs > 1
    assert fit.converged


def test_the_number_of_cores_changes_no_draw(monkeypatch):
    model, _ = model_of(simulate("hurdle", 300, 2).values, "hurdle")
    run = Run(draws=100, retries=0)
    monkeypatch.setattr(sampling, "cores", lambda: 3)
    several = fit_model(model, run).chains
    monkeypatch.setattr(sampling, "cores", lambda: 1)
    assert (fit_model(model, run).chains == several).all()


def test_the_hurdle_model_converges_when_there_is_one_trait():
    values = simulate("pcm", 600, 3, items=5, fault="dependent", scale="pcm").values
    fit = fit_model(model_of(values, "hurdle")[0], Run(draws=400))
    assert fit.converged
    assert np.tanh(fit.draws[:, -1]).mean() > 0.9
