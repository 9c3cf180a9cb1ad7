import numpy as np
import pandas as pd
import pytest
from brute_force import log_marginal, model_of
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import approx_fprime
from simulate import simulate

from raschreport.kernels import exp, moments
from raschreport.models import integral
from raschreport.models.gradient import log_likelihood
from raschreport.models.grid import coarse_grid, grid_error, refine
from raschreport.models.likelihood import Likelihood
from raschreport.models.parameters import Parameters
from raschreport.models.quadrature import Axis
from raschreport.models.scores import Patterns, distinct
from raschreport.models.trace import Cells


def case(name, items, missing, sd=1.5, rho=0.6, people=120, populations=False):
    """A model, packed parameters and a grid. `populations` adds three groups and two covariates."""
    values, rng = simulate(name, people, items, items=items, missing=missing).values, np.random.default_rng(0)
    values[0], values[1] = 0, 3  # both extremes
    values[:, 0] = np.minimum(values[:, 0], 1)  # fewer categories, and not on the severity scale
    values[:, 1] = np.where(values[:, 1] == 0, 1, values[:, 1])  # no zeros, so not on the presence scale
    groups = {"site": pd.Categorical(rng.choice(list("abc"), people))}
    covariates = {"age": rng.normal(50, 9, people), "sex": pd.Categorical(rng.choice(list("fm"), people))}
    model = model_of(values, name, *[groups, covariates] * populations)
    likelihood, (thresholds, parts, strata, tilts) = model.likelihood, model.likelihood.layout
    at = Parameters(
        np.concatenate([part.rough_thresholds() for part in model.parts]) + rng.normal(0, 0.3, thresholds),
        rng.normal(0, 0.5 * populations, (parts, strata)),
        np.log([[sd], [1.2]])[:parts] + rng.normal(0, 0.2 * populations, (parts, strata)),
        rng.normal(0, 0.3, (parts, tilts)),
        np.arctanh([rho])[: parts - 1],
        np.zeros(0),
    )
    x = at.packed()
    return model, x, refine(likelihood, lambda _: x[None], coarse_grid(likelihood, at), 1e-7)


def assert_equals_brute_force(model, x, grid, **shape):
    cells = Cells(model, grid)
    ours = cells.log_likelihood(x)
    assert np.abs(ours - log_marginal(model, x, **shape)[cells.patterns]).max() < 1e-6
    assert log_likelihood(x, cells.data)[0] == pytest.approx(ours.sum(), abs=1e-8)


def assert_gradient_equals_differences(x, data):
    differences = [approx_fprime(x, lambda x: log_likelihood(x, data)[0], step) for step in (1e-5, -1e-5)]
    assert log_likelihood(x, data)[1] == pytest.approx(np.mean(differences, axis=0), abs=2e-4)


@pytest.mark.parametrize(
    ("name", "items", "missing", "sd", "rho"),
    [
        ("pcm", 5, 0, 1.5, 0),
        ("pcm", 9, 0.3, 4.0, 0),
        ("pcm", 60, 0.1, 2.0, 0),
        ("pcm", 9, 0, 0.05, 0),
        ("pcm", 70, 0.9, 1.5, 0),
        ("hurdle", 70, 0.9, 1.5, 0.6),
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
    assert_equals_brute_force(*case(name, items, missing, sd, rho, people=120 if items < 100 else 30))


@pytest.mark.parametrize(("name", "rho"), [("pcm", 0), ("hurdle", 0.6), ("hurdle", 0.95)])
def test_so_it_does_with_groups_and_covariates(name, rho):
    assert_equals_brute_force(*case(name, 6, 0.2, rho=rho, populations=True))


@pytest.mark.parametrize("populations", [False, True])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(
    ("name", "rho"), [("pcm", 0), ("hurdle", 0.6), ("hurdle", 0.9), ("hurdle", 0.99), ("hurdle", -0.999)]
)
def test_gradient_equals_differences(name, rho, missing, populations):
    model, x, grid = case(name, 6, missing, rho=rho, populations=populations and abs(rho) < 0.95)
    assert_gradient_equals_differences(x, model.likelihood.on(grid))


@pytest.mark.parametrize("name", ["pcm", "hurdle"])
def test_gradient_on_a_sparse_bank(name):
    model, x, grid = case(name, 50, 0.9, populations=True)
    assert model.likelihood.on(grid).second.listed.size
    assert_gradient_equals_differences(x, model.likelihood.on(grid))


def test_a_population_of_any_shape():
    def bimodal(u):
        return np.logaddexp(-2 * (u + 1) ** 2, -((u - 1.5) ** 2) - 1)

    (model, x, _), grid = case("pcm", 6, 0.2), (Axis(low=-8.0, high=8.0, step=0.1, bend=4.0),)
    x = np.append(x, bimodal(grid[0].nodes()))
    assert_equals_brute_force(model, x, grid, log_density=bimodal)
    assert_gradient_equals_differences(x, model.likelihood.on(grid))


@pytest.mark.parametrize("name", ["pcm", "hurdle"])
def test_blocks_change_nothing(name):
    model, x, grid = case(name, 7, 0.2, populations=True)
    whole, split = (
        log_likelihood(x, Likelihood(model.parts, model.likelihood.members, n).on(grid)) for n in (999, 7)
    )
    assert split[0] == pytest.approx(whole[0], abs=1e-9)
    assert split[1] == pytest.approx(whole[1], abs=1e-9)


def test_a_coarse_grid_is_found_out():
    model, x, grid = case("hurdle", 30, 0, rho=0.98)
    coarse = coarse_grid(model.likelihood, model.likelihood.layout.unpack(x))
    assert grid_error(model.likelihood, lambda _: x[None], coarse) > 1e-2
    assert grid_error(model.likelihood, lambda _: x[None], grid) < 1e-6


def test_crossing_the_ridge_gives_the_posteriors_of_two_fine_axes():
    model, x, grid = case("hurdle", 6, 0.2, rho=0.995)
    grid = refine(model.likelihood, lambda _: x[None], grid, 1e-9)
    # Leave-one-out needs the discounted posterior only of people with a present item.
    present, found = model.parts[0].total[model.likelihood.example] > 0, []
    for axes in (grid, (grid[0], grid[1]._replace(step=0.05))):
        own = integral.block_posterior(x, model.likelihood.on(axes), 0, True)
        u, v = own.tables.first.traits, own.tables.second.traits
        means = [*moments(own.first, u), *moments(own.second, v), v @ own.discounted * present]
        found.append((own.tables.rule.crossed, np.array(means)))
    assert [crossed for crossed, _ in found] == [True, False]
    assert found[0][1] == pytest.approx(found[1][1], abs=1e-4, rel=1e-4)


def test_the_likelihood_levels_off_as_the_traits_coincide():
    model, x, grid = case("hurdle", 6, 0, rho=0.99)
    data = model.likelihood.on(grid)
    assert np.ptp([log_likelihood(np.append(x[:-1], z), data)[0] for z in np.arange(5, 20, 0.5)]) < 0.1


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
