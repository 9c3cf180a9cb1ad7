import numpy as np
import pytest
from arviz_stats.base import array_stats
from brute_force import log_marginal, model_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from simulate import simulate

from raschreport.models.mode import at_mode
from raschreport.models.sampling import Run, fit_model
from raschreport.models.scores import Patterns
from raschreport.statistics.loo import comparison, loo
from raschreport.statistics.psis import _largest, leave_out


@pytest.mark.parametrize("draws", [400, 4000])
def test_smoothing_equals_arvizs(draws):
    spread = np.array([0.01, 0.1, 0.5, 1, 2, 4, 8])[:, None]
    log_likelihood = -np.abs(np.random.default_rng(0).normal(1, spread, (7, draws)))
    weights, k = array_stats.psislw(log_likelihood.copy())
    elpd, shape = leave_out(np.exp(-log_likelihood))
    assert shape == pytest.approx(k, abs=1e-6)
    assert elpd == pytest.approx(logsumexp(weights + log_likelihood, axis=1), abs=1e-6)


@given(st.integers(0, 10**6), st.sampled_from([1e-6, 0.1, 30]), st.sampled_from([2, 20, 10**6]))
def test_the_tail_is_found_whatever_the_spread_and_the_ties(seed, spread, distinct):
    rng = np.random.default_rng(seed)
    ratios = rng.choice(rng.lognormal(0, spread, distinct), (4, 200))
    found, rest = _largest(ratios, 41, 55)
    found, ordered = np.sort(found), np.sort(ratios)
    assert np.array_equal(found[:, -41:], ordered[:, -41:])
    assert rest + found[:, :-40].sum(axis=1) == pytest.approx(ordered[:, :-40].sum(axis=1), rel=1e-10)


def test_constant_ratios_have_no_tail():
    elpd, shape = leave_out(np.full((1, 400), 4.0))
    assert (elpd[0], shape[0]) == (pytest.approx(np.log(0.25)), -np.inf)


@pytest.fixture(scope="module")
def values():
    values = simulate("hurdle", 70, 11, items=5, missing=0.1).values
    values[:, 0] = np.minimum(values[:, 0], 1)  # on the presence scale only
    values[:, 4] = np.where(values[:, 4] == 0, 1, values[:, 4])  # on the severity scale only
    values[0] = [1, 2, 0, -1, 3]
    return values


def fitted(values, name, run):
    return fit_model(at_mode(model_of(values, name), fast=True), run)


def log_likelihoods(fit, rows):
    """draws x rows, by brute force."""
    ones = np.ones(len(rows), int)
    patterns = Patterns(np.array(rows, dtype=np.int8), ones, np.arange(len(rows)), 0 * ones)
    return np.array([log_marginal(fit.specification, x, patterns, points=101) for x in fit.vectors[::2]])


@pytest.mark.parametrize("name", ["pcm", "hurdle"])
def test_loo_agrees_with_refits(values, name):
    run = Run(draws=750)
    result, own = loo(fitted(values, name, run)), Patterns.of(values).of_row[0]
    for item in (0, 1, 2, 4):
        without = values.copy()
        without[0, item] = -1
        logs = log_likelihoods(fitted(without, name, run), [values[0], without[0]])
        assert result.response[own, item] == pytest.approx(
            np.log(np.exp(logs[:, 0] - logs[:, 1]).mean()), abs=0.05
        )
    logs = log_likelihoods(fitted(values[1:], name, run), values[:1])
    assert result.person[own] == pytest.approx(np.log(np.exp(logs).mean()), abs=0.08)
    assert result.response[own, 3] == 0


def test_standard_errors_equal_those_of_the_full_lists(values):
    patterns = Patterns.of(values)
    fits = {name: fitted(values, name, Run(200, retries=0)) for name in ("pcm", "hurdle")}
    results = {name: loo(fit) for name, fit in fits.items()}
    table = (
        comparison(results, fits["pcm"].specification).query("unit == 'response' and elpd_diff < 0").iloc[0]
    )
    gain = (results["pcm"].response - results["hurdle"].response)[patterns.of_row[patterns.of_row >= 0]]
    cells = gain[values[patterns.of_row >= 0] >= 0]
    assert table["elpd_diff"] == pytest.approx(-abs(gain.sum()))
    assert table["se_diff"] == pytest.approx(gain.sum(axis=1).std(ddof=1) * np.sqrt(len(gain)))
    assert table["se_diff_pointwise"] == pytest.approx(cells.std(ddof=1) * np.sqrt(len(cells)))
