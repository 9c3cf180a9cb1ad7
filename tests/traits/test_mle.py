import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from raschreport import DataError, traits

pytestmark = pytest.mark.filterwarnings("error")
DEPTH = stats.chi2.ppf(0.95, 1) / 2


@pytest.mark.parametrize(("link", "inverse"), [("logit", special.logit), ("probit", special.ndtri)])
@pytest.mark.parametrize(("b", "a"), [(0, 1), (500, 0.01), (-37.2, 30)])
def test_a_single_item(link, inverse, b, a):
    ml = traits.Binary(b, a, link=link).mle([[0], [1], [None]])
    bound = inverse(np.exp(-DEPTH)) / a
    assert_allclose(ml.estimate, [-np.inf, np.inf, np.nan])
    assert_allclose(ml.lower, [-np.inf, b + bound, -np.inf], rtol=1e-9)
    assert_allclose(ml.upper, [b - bound, np.inf, np.inf], rtol=1e-9)
    assert_allclose([ml.observed_information, ml.log_likelihood], 0, atol=1e-12)


@pytest.mark.parametrize("level", [0.001, 0.5, 0.999999])
def test_equal_items_are_binomial(level):
    scores = np.arange(1, 30)
    ml = traits.Binary(np.full(30, 8.0)).mle(sum_score=scores, level=level)
    assert_allclose(ml.estimate, 8 + special.logit(scores / 30), atol=1e-8)
    assert_allclose(ml.observed_information, scores * (1 - scores / 30), atol=1e-6)
    assert (ml.lower < ml.estimate).all() and (ml.estimate < ml.upper).all()
    for bound in (ml.lower, ml.upper):
        fall = ml.log_likelihood - stats.binom.logpmf(scores, 30, special.expit(bound - 8))
        assert_allclose(fall, stats.chi2.ppf(level, 1) / 2, atol=1e-7)


def test_a_score_below_chance_has_no_finite_estimate():
    ml = traits.Binary(np.zeros(20), lower_asymptote=0.25).mle(sum_score=[4, 5, 6])
    assert_allclose(ml.estimate, [-np.inf, -np.inf, special.logit(0.05 / 0.75)], atol=1e-7)


def test_a_narrow_peak_between_equal_plateaus():
    ml = traits.Binary([500, 501], 8, 0.1, 0.9).mle([1, 0])
    assert ml.estimate == pytest.approx(500.5, abs=1e-7)


def test_the_higher_of_two_peaks():
    model = traits.Binary([-3, -2, 2, 3.01], 4, 0.1, 0.9)
    z = np.linspace(-6, 6, 120_001)
    ml = model.mle([1, 0, 1, 0])
    assert ml.estimate == pytest.approx(z[model.log_likelihood(z, [1, 0, 1, 0]).argmax()], abs=1e-4)
    assert ml.disconnected


def test_level_is_a_fraction():
    with pytest.raises(DataError, match="between 0 and 1"):
        traits.Binary(0).mle([1], level=95)
