from dataclasses import replace

import numpy as np
import pytest
from brute_force import log_marginal, model_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import approx_fprime
from simulate import simulate

from raschreport.kernels import exp, moments
from raschreport.models import integral
from raschreport.models.grid import coarse_grid, grid_error, refine
from raschreport.models.likelihood import Likelihood
from raschreport.models.scores import Patterns, distinct


def case(name, items, missing, sd=1.5, rho=0.6, people=120):
    values = simulate(name, people, items, items=items, missing=missing).values
    values[0], values[1] = 0, 3  # both extremes
    values[:, 0] = np.minimum(values[:, 0], 1)  # fewer categories, and not on the severity scale
    values[:, 1] = np.where(values[:, 1] == 0, 1, values[:, 1])  # no zeros, so not on the presence scale
    model, _ = model_of(values, name)
    likelihood = model.likelihood
    x = likelihood.start() + np.random.default_rng(0).normal(0, 0.3, len(likelihood.start()))
    x[likelihood.thresholds :] = [np.log(sd)] if name == "pcm" else [np.log(sd), np.log(1.2), np.arctanh(rho)]
    return model, x, refine(likelihood, x[None], coarse_grid(likelihood, x))


@pytest.mark.parametrize(
    ("name", "items", "missing", "sd", "rho"),
    [
        ("pcm", 5, 0, 1.5, 0),
        ("pcm", 9, 0.3, 4.0, 0),
        ("pcm", 60, 0.1, 2.0, 0),
        ("pcm", 9, 0, 0.05, 0),
        ("pcm", 400, 0, 1.5, 0),
        ("hurdle", 5, 0, 2.0, -0.5),
        ("hurdle", 9, 0.3, 2.0, 0.98),
        ("hurdle", 60, 0.1, 2.0, 0.65),
        ("hurdle", 60, 0, 2.0, 0.98),
        ("hurdle", 9, 0, 2.0, 0.999),
        ("hurdle", 20, 0.1, 2.0, 0.995),
        ("hurdle", 6, 0.1, 2.0, -0.995),
    ],
)
def test_each_persons_likelihood_equals_brute_force(name, items, missing, sd, rho):
    model, x, grid = case(name, items, missing, sd, rho, people=120 if items < 100 else 30)
    likelihood, data = model.likelihood, model.likelihood.arrays(grid)
    count = likelihood.parts[0].count
    ours = likelihood.posterior(x, data)[0][likelihood.group_of]
    ours = ours + likelihood.threshold_term(x[None], np.arange(len(count)))[:, 0]
    expected = log_marginal(likelihood, x, [part.values for part in likelihood.parts])
    assert np.abs(ours - expected).max() < 1e-6
    assert integral.log_likelihood(x, data)[0] == pytest.approx(ours @ count, abs=1e-8)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(
    ("name", "rho"), [("pcm", 0), ("hurdle", 0.6), ("hurdle", 0.9), ("hurdle", 0.99), ("hurdle", -0.999)]
)
def test_gradient_equals_differences(name, rho, missing):
    model, x, grid = case(name, 6, missing, rho=rho)
    basis = np.random.default_rng(1).normal(0, 0.1, (len(x), len(x)))
    density, z = model.density(grid, x, basis), np.full(len(x), 0.1)
    assert density(z)[1] == pytest.approx(approx_fprime(z, lambda z: density(z)[0], 1e-7), abs=2e-4)


@pytest.mark.parametrize("name", ["pcm", "hurdle"])
def test_blocks_change_nothing(name):
    model, x, grid = case(name, 7, 0.2)
    whole, split = (
        integral.log_likelihood(x, Likelihood(model.likelihood.parts, n).arrays(grid)) for n in (999, 7)
    )
    assert split[0] == pytest.approx(whole[0], abs=1e-9)
    assert split[1] == pytest.approx(whole[1], abs=1e-9)


def test_a_coarse_grid_is_found_out():
    model, x, grid = case("hurdle", 30, 0, rho=0.98)
    assert grid_error(model.likelihood, x[None], coarse_grid(model.likelihood, x)) > 1e-2
    assert grid_error(model.likelihood, x[None], grid) < 1e-6


def test_crossing_the_ridge_gives_the_posteriors_of_two_fine_axes():
    model, x, grid = case("hurdle", 6, 0.2, rho=0.995)
    # Leave-one-out needs the tilted posterior only of people with a present item.
    present, found = model.likelihood.parts[0].total[model.likelihood.first] > 0, []
    for axes in (grid, (grid[0], replace(grid[1], step=0.05))):
        data = model.likelihood.arrays(axes)
        shared = integral.tables(x, data)
        u, v = (features[:, -1] for _, features in shared[:2])
        _, first, second, tilted = integral.block_posterior(shared, data, 0, True)
        found.append((shared[-1], np.array([*moments(first, u), *moments(second, v), v @ tilted * present])))
    assert [crossed for crossed, _ in found] == [True, False]
    assert found[0][1] == pytest.approx(found[1][1], abs=1e-4, rel=1e-4)


def test_the_likelihood_levels_off_as_the_traits_coincide():
    model, x, grid = case("hurdle", 6, 0, rho=0.99)
    data = model.likelihood.arrays(grid)
    values = [integral.log_likelihood(np.append(x[:-1], z), data)[0] for z in np.arange(5, 20, 0.5)]
    assert np.ptp(values) < 0.1


def test_absurd_parameters_have_no_density_and_no_nan():
    model, x, grid = case("hurdle", 6, 0)
    value, gradient = model.density(grid, x, np.eye(len(x)))(np.full(len(x), 800.0))
    assert value == -np.inf
    assert np.isfinite(gradient).all()


@given(arrays(float, 40, elements=st.floats(-199, 0)))
def test_fast_exp(values):
    assert list(map(exp, values)) == pytest.approx(np.exp(values), rel=1e-13, abs=0)
    assert exp(-np.inf) == exp(-1e6) == 0


@given(arrays(np.int8, st.tuples(st.integers(1, 30), st.integers(1, 70)), elements=st.integers(-1, 30)))
def test_distinct_rows_equal_numpys(rows):
    rows = np.vstack([rows, rows[::2]])
    first, number = distinct(rows)
    expected, inverse = np.unique(rows, axis=0, return_inverse=True)
    assert (rows[first] == expected).all()
    assert (number == inverse).all()
    patterns = Patterns.of(rows)
    answered = (rows >= 0).any(axis=1)
    assert (patterns.values[patterns.of_row[answered]] == rows[answered]).all()
    assert (patterns.of_row[~answered] == -1).all()
    assert patterns.count.sum() == answered.sum()
