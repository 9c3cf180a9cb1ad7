"""Posteriors against brute-force integration and closed forms, above all where a fixed grid would fail."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from raschreport import DataError, traits

pytestmark = pytest.mark.filterwarnings("error")

B = np.array([-1, 0, 0.4, 1.5])
RASCH = traits.Binary(B)
NOTHING = [None] * 4


def rasch_log_likelihood(z, y, b=B):
    return special.log_expit((2 * np.array(y) - 1) * (np.asarray(z)[..., None] - b)).sum(axis=-1)


def assert_matches(post, z, log_density):
    """Compare with Simpson's rule on an even grid that holds all the mass."""
    density = np.exp(log_density - log_density.max())
    cdf = integrate.cumulative_simpson(density, x=z, initial=0)
    mean = integrate.simpson(z * density, x=z) / cdf[-1]
    sd = np.sqrt(integrate.simpson((z - mean) ** 2 * density, x=z) / cdf[-1])
    assert_allclose([post.mean, post.sd], [mean, sd], rtol=0, atol=1e-7 * sd)
    assert_allclose(post.cdf(z[::50]), cdf[::50] / cdf[-1], rtol=0, atol=1e-7)
    assert_allclose(post.density(z[::50]), density[::50] / cdf[-1], rtol=1e-6, atol=1e-100)
    assert abs(post.mode - z[density.argmax()]) <= z[1] - z[0]


@pytest.mark.parametrize(
    ("prior", "low", "high"),
    [
        (stats.norm(50, 2), 20, 70),
        (stats.norm(-1000, 0.001), -1000.01, -999.99),
        (stats.norm(0, 100), -40, 40),
        (stats.cauchy(), -30, 30),
        (stats.uniform(0.3, 2.1), 0.3, 2.4),
        (stats.laplace(0.3), -20, 20),
        (stats.gamma(3), 0, 20),
    ],
)
@pytest.mark.parametrize("as_function", [False, True])
def test_priors(prior, low, high, as_function):
    z = np.linspace(low, high, 40_001)
    post = RASCH.posterior([1, 0, 1, 0], prior=prior.logpdf if as_function else prior)
    assert_matches(post, z, rasch_log_likelihood(z, [1, 0, 1, 0]) + prior.logpdf(z))


@pytest.mark.parametrize(
    "prior",
    [
        stats.t(2.1),
        stats.t(3, 5, 2),
        stats.beta(0.5, 0.5),
        stats.gamma(0.5),
        stats.lognorm(2),
        stats.norm(0, 1e6),
    ],
)
def test_no_responses_return_the_prior(prior):
    post = RASCH.posterior(NOTHING, prior=prior)
    assert_allclose([post.mean, post.sd], [prior.mean(), prior.std()], rtol=0, atol=1e-6 * prior.std())
    q = [0.001, 0.3, 0.975]
    assert_allclose(prior.cdf(post.quantile(q)), q, atol=1e-6)


def test_scipy_random_variables_are_priors():
    prior = stats.Mixture([stats.Normal(mu=-2, sigma=0.5), stats.Normal(mu=3, sigma=1)], weights=[0.3, 0.7])
    post = RASCH.posterior(NOTHING, prior=prior)
    assert_allclose([post.mean, post.sd], [prior.mean(), prior.standard_deviation()], atol=1e-8)


@pytest.mark.parametrize("model", [RASCH, traits.PartialCredit(B[:, None])])
def test_moments_that_do_not_exist(model):
    post = model.posterior([[0] * 4, [1] * 4, NOTHING], prior=stats.cauchy())
    assert_allclose(post.mean, [-np.inf, np.inf, np.nan])
    assert_allclose(post.sd, np.inf)
    assert post[2].quantile(0.99) == pytest.approx(stats.cauchy.ppf(0.99), abs=1e-6)


def test_flat_prior():
    z = np.linspace(-40, 40, 40_001)
    assert_matches(RASCH.posterior([1, 0, 0, 0], prior=lambda z: 0), z, rasch_log_likelihood(z, [1, 0, 0, 0]))
    with pytest.raises(DataError, match="rows 0, 2 is improper"):
        RASCH.posterior(sum_score=[0, 2, 4], prior=lambda z: 0)


def test_an_asymptote_makes_a_flat_prior_improper_however_low_it_lies():
    model = traits.Binary(np.zeros(200), lower_asymptote=0.1)
    with pytest.raises(DataError, match="improper"):
        model.posterior([1, 1, 1, 0] * 50, prior=lambda z: 0)


def test_a_distant_narrow_mode_is_found():
    def prior(z):
        return np.log(0.6 * stats.norm.pdf(z) + 0.4 * stats.norm.pdf(z, 77.7, 0.02))

    post = RASCH.posterior(NOTHING, prior=prior)
    assert_allclose([post.mean, post.mode, post.prob_between(50, np.inf)], [0.4 * 77.7, 77.7, 0.4], atol=1e-7)


def test_two_modes_from_the_likelihood():
    b = np.array([-0.5, 0.1, 0.3])

    def unfolding(z):
        agree = 20 / (20 + 2 * np.cosh(z[:, None] - b))
        return np.stack([1 - agree, agree], axis=-1)

    z = np.linspace(-20, 20, 40_001)
    log_density = np.log(unfolding(z)[..., 0]).sum(axis=1) + stats.norm(0, 2).logpdf(z)
    assert np.sum(np.diff(np.sign(np.diff(log_density))) < 0) == 2
    assert_matches(traits.Custom(unfolding).posterior([0, 0, 0], prior=stats.norm(0, 2)), z, log_density)


def test_1100_items():
    rng = np.random.default_rng(1)
    b = rng.normal(size=1100)
    y = rng.random(1100) < special.expit(0.7 - b)
    model, z = traits.Binary(b), np.linspace(0, 1.5, 2001)
    log_density = rasch_log_likelihood(z, y, b) + stats.norm.logpdf(z)
    assert_matches(model.posterior(y), z, log_density)
    assert_matches(model.posterior(sum_score=y.sum()), z, log_density)  # The score is sufficient.
    ml = model.mle(y)
    assert special.expit(ml.estimate - b).sum() == pytest.approx(y.sum(), abs=1e-7)


def test_sum_scores_far_less_likely_than_the_smallest_float():
    model = traits.Binary(np.zeros(1100))
    expected = stats.binom.logpmf([0, 3, 1100], 1100, special.expit(2))
    assert_allclose(model.log_likelihood(2, sum_score=[0, 3, 1100]), expected, rtol=1e-11)


def test_draws_are_seeded_independent_and_from_the_posterior():
    post = RASCH.posterior(sum_score=[1, 1, 4])
    draws = post.sample(3000, seed=1)
    assert np.array_equal(draws, post.sample(3000, seed=1))
    assert all(stats.kstest(row, one.cdf).pvalue > 0.01 for row, one in zip(draws, post, strict=True))
    assert abs(np.corrcoef(draws[0], draws[1])[0, 1]) < 0.06
    assert post[0].sample(7).shape == (7,)


def test_prob_greater():
    def normal(mean, sd):
        return RASCH.posterior(NOTHING, prior=stats.norm(mean, sd))

    expected = stats.norm.cdf(0.7 / np.hypot(0.01, 3))
    assert normal(1, 0.01).prob_greater(normal(0.3, 3)) == pytest.approx(expected, abs=1e-9)
    assert normal(0.3, 3).prob_greater(normal(1, 0.01)) == pytest.approx(1 - expected, abs=1e-9)
    first, second = (RASCH.posterior(NOTHING, prior=stats.uniform(low, 1)) for low in (0.1, 0.6))
    assert first.prob_greater(second) == pytest.approx(1 / 8, abs=1e-9)
    post = RASCH.posterior(sum_score=[0, 2, 3])
    table = np.array([one.prob_greater(post) for one in post])
    assert_allclose(table + table.T, 1, atol=1e-9)
    assert_allclose(post.prob_greater(post[::-1]), [table[0, 2], 0.5, table[2, 0]])
    with pytest.raises(DataError, match="cannot be paired"):
        post.prob_greater(post[:2])


def test_people_in_later_batches_get_their_own_grid():
    rng = np.random.default_rng(2)
    model = traits.Binary(np.linspace(-9, 9, 40), 4)
    y = rng.random((3000, 40)) < special.expit(rng.normal(0, 5, (3000, 1)) - model.difficulty)
    post, ml = model.posterior(y), model.mle(y)
    together = np.column_stack([post.summary(), post.mode, ml.estimate, ml.upper])
    for row in (0, y.sum(axis=1).argmin(), y.sum(axis=1).argmax()):
        one, own = model.posterior(y[row]), model.mle(y[row])
        assert_allclose(together[row], [*one.summary().iloc[0], one.mode, own.estimate, own.upper], atol=1e-7)


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (stats.poisson(2), "continuous"),
        ("normal", "continuous"),
        (stats.norm().pdf, "log density"),
        (stats.norm(0, -1), "NaN"),
        (lambda z: 0 if z > 0 else -np.inf, "array"),
        (lambda z: -np.inf, "positive somewhere"),
        (lambda z: -np.log(np.abs(z)) - z**2, "infinite spike"),
    ],
)
def test_unusable_priors(prior, message):
    with pytest.raises(DataError, match=message):
        RASCH.posterior(sum_score=2, prior=prior)


def test_unusable_questions():
    post = RASCH.posterior(sum_score=2)
    assert post.prob_between(-np.inf, np.inf) == 1
    for ask in (lambda: post.quantile(97.5), lambda: post.prob_between(1, 0), lambda: post.cdf(np.nan)):
        with pytest.raises(DataError):
            ask()
