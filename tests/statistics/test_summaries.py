import arviz as az
import numpy as np
import pytest
from brute_force import log_probabilities
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest, norm

from raschreport.models.quadrature import Axis, trapezoid
from raschreport.models.simulation import draw_traits
from raschreport.statistics.parameters import modal_bands
from raschreport.statistics.summaries import hdi, max_t, ppp


def test_hdi_is_arvizs_and_stays_one_interval_with_two_modes():
    rng = np.random.default_rng(0)
    draws = np.column_stack([rng.gamma(2, size=4000), rng.normal(rng.choice([-5, 5], 4000))])
    assert np.column_stack(hdi(draws)) == pytest.approx(az.hdi(draws.T, prob=0.95))


def test_ties_count_half():
    assert ppp(np.array([[1.0], [1], [2], [0]]), np.ones((4, 1))) == 0.5


@pytest.mark.parametrize("two_sided", [True, False])
def test_max_t_equals_sidak_for_independent_normals(two_sided):
    replicated = np.random.default_rng(0).normal([0, 5, 9, 1], [1, 2, 0.1, 0], (100_000, 4))
    z = np.array([2.2, -1.5, 40])
    tail = 2 * norm.sf(np.abs(z)) if two_sided else norm.sf(z)
    single, p = max_t(np.array([2.2, 2, 13, 1]), replicated, two_sided)
    assert single[:3] == pytest.approx(tail, abs=0.005)
    assert p[:3] == pytest.approx(1 - (1 - tail) ** 3, abs=0.005)
    assert p[2] > 0
    assert np.isnan(p[3])


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_modal_bands_equal_a_scan(seed, steps):
    thresholds = np.random.default_rng(seed).normal(0, 1.5, steps)
    start, end = (bound[0] for bound in modal_bands(thresholds[None]))
    trait = np.linspace(-9, 9, 2000)
    inside = (start < trait[:, None]) & (trait[:, None] < end)
    assert (
        inside == np.eye(steps + 1, dtype=bool)[log_probabilities(trait, thresholds).argmax(axis=1)]
    ).all()


def test_drawn_traits_are_continuous_with_the_posteriors_moments():
    nodes, widths = trapezoid(Axis(step=0.3), np.inf)
    weights = norm.pdf(nodes, 0.7, 0.4) * widths
    draws = draw_traits(
        (weights / weights.sum())[:, None], nodes, np.array([200_000]), np.random.default_rng(0)
    )
    assert len(np.unique(draws)) == len(draws)
    assert (draws.mean(), draws.std()) == pytest.approx((0.7, 0.4), abs=0.003)
    assert kstest(draws, norm(0.7, 0.4).cdf).statistic < 0.03
