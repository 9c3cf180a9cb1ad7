"""Response functions, the ways of giving evidence, and what holds for any model."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from raschreport import DataError, traits

pytestmark = pytest.mark.filterwarnings("error")
Z = np.array([-3, 0, 0.7])
RAGGED = [[-1, 0.5], [0.2], [-0.5, 0, 1]]


@st.composite
def models(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = [np.sort(rng.normal(size=k)) for k in draw(st.lists(st.integers(1, 3), min_size=1, max_size=4))]
    a, link = rng.uniform(0.3, 3, len(rows)), draw(st.sampled_from(["logit", "probit"]))
    return draw(
        st.sampled_from(
            [
                traits.Binary([row[0] for row in rows], a, 0.2, 0.95, link),
                traits.Graded(rows, a, link),
                traits.Nominal(*([rng.normal(size=row.size + 1) for row in rows] for _ in range(2))),
                traits.PartialCredit(rows, a),
                traits.Sequential(rows),
            ]
        )
    )


def all_patterns(model):
    return np.array(list(product(*(range(top + 1) for top in model.max_scores))))


@given(models())
def test_sum_scores_and_sets_equal_enumeration(model):
    table, patterns = model.probabilities(Z), all_patterns(model)
    assert_allclose(model.probabilities([-1e9, -40, 0, 40, 1e9]).sum(axis=-1), 1, atol=1e-10)
    each = table[:, np.arange(patterns.shape[1]), patterns].prod(axis=-1).T
    totals = patterns.sum(axis=1)
    by_score = np.array([each[totals == s].sum(axis=0) for s in range(totals.max() + 1)])
    assert_allclose(np.exp(model.log_likelihood(Z, patterns)), each, rtol=1e-9)
    assert_allclose(np.exp(model.log_likelihood(Z, sum_score=np.unique(totals))), by_score, rtol=1e-9)
    for union in ({"sum_score": range(2)}, {"responses": set(map(tuple, patterns[totals < 2]))}):
        assert_allclose(np.exp(model.log_likelihood(Z, **union)), by_score[:2].sum(axis=0), rtol=1e-9)


@given(models())
def test_posteriors_average_to_the_prior(model):
    post = model.posterior(all_patterns(model), prior=stats.norm(0.5, 2))
    share = np.exp(post.log_marginal)
    assert_allclose([share.sum(), share @ post.mean, share @ (post.sd**2 + post.mean**2)], [1, 0.5, 4.25])
    assert_allclose(share @ post.cdf(Z), stats.norm(0.5, 2).cdf(Z), atol=1e-8)
    assert_allclose(post[-1].cdf(post[-1].quantile([0.01, 0.6])), [0.01, 0.6])


@given(models())
def test_observed_information_averages_to_fisher_information(model):
    patterns = all_patterns(model)
    share = np.exp(model.log_likelihood(Z, patterns))
    expected = np.einsum("pz,pzi->zi", share, model.observed_information(Z, patterns))
    assert_allclose(expected, model.information(Z), atol=1e-7)


@given(models())
def test_no_trait_value_beats_the_estimate_or_the_mode(model):
    patterns, z = all_patterns(model), np.linspace(-30, 30, 1201)
    ml, post = model.mle(patterns), model.posterior(patterns[:5])
    assert (model.log_likelihood(z, patterns).max(axis=1) <= ml.log_likelihood + 1e-9).all()
    assert (post.log_density(z).max(axis=1) <= np.diag(post.log_density(post.mode)) + 1e-9).all()
    for point, fall in ((ml.estimate, 0), (ml.lower, 1.920729410), (ml.upper, 1.920729410)):
        kept = np.isfinite(point)
        heights = np.diag(model.log_likelihood(np.where(kept, point, 0), patterns))
        assert_allclose(heights[kept], ml.log_likelihood[kept] - fall, atol=1e-7)


@pytest.mark.parametrize("a", [0.01, 1, 200])
def test_information_in_probit_tails_on_any_scale(a):
    x = np.array([-25, -7, 0.3, 7, 25])
    expected = a**2 * np.exp(2 * stats.norm.logpdf(x) - stats.norm.logcdf(x) - stats.norm.logsf(x))
    for model in (traits.Binary(0, a, link="probit"), traits.Graded([[0]], a, "probit")):
        assert_allclose(model.information(x / a)[:, 0], expected, rtol=1e-7)


def test_log_probabilities_far_out():
    middle = traits.Graded([[-1, 1]], link="probit").log_likelihood([-50, 50], [1])
    assert_allclose(middle, stats.norm.logcdf(-49))
    assert_allclose(traits.PartialCredit([[-1, 1]]).log_likelihood([-500, 500], [2]), [-1000, 0], atol=1e-12)


def test_missing_responses_drop_the_item():
    shorter = traits.PartialCredit([RAGGED[0], RAGGED[2]]).posterior([2, 1])
    padded = pd.DataFrame(map(pd.Series, RAGGED))
    for gap in (None, np.nan, pd.NA):
        assert traits.PartialCredit(padded).posterior([2, gap, 1]).mean == pytest.approx(shorter.mean)
    masked = np.ma.array([2, 0, 1], mask=[0, 1, 0])
    assert traits.PartialCredit(RAGGED).posterior(masked).mean == pytest.approx(shorter.mean)


def test_data_frames_are_matched_by_name_and_keep_their_index():
    model = traits.Graded(RAGGED, items=["a", "b", "c"])
    frame = pd.DataFrame({"c": [3, None], "note": ["x", "y"], "a": [0, 2], "b": [1, 0]}, index=["p", "q"])
    summary = model.posterior(frame.convert_dtypes()).summary()
    assert list(summary.index) == list(model.mle(frame).summary().index) == ["p", "q"]
    assert_allclose(summary, model.posterior([[0, 1, 3], [2, 0, None]]).summary())
    assert model.posterior(frame.loc["q"]).mean == pytest.approx(summary.loc["q", "mean"])
    with pytest.raises(DataError, match=r"lacks the items \['b'\]"):
        model.posterior(frame.drop(columns="b"))


def test_a_range_is_one_person_and_a_list_is_many():
    model = traits.Sequential(RAGGED)
    many, one = model.posterior(sum_score=[0, 1, 2]), model.posterior(sum_score=range(3))
    assert isinstance(one.mean, float) and many.quantile([0.1, 0.9]).shape == (3, 2)
    assert one.mean == pytest.approx(special.softmax(many.log_marginal) @ many.mean)
    mixed = model.posterior(sum_score=[{2, 0, 1}, 2, None])
    assert_allclose(mixed.mean, [one.mean, many.mean[2], 0], atol=1e-9)


def test_impossible_responses_are_named():
    model = traits.Graded([[0, 0], [1]])
    for method in (model.posterior, model.mle):
        with pytest.raises(DataError, match="row 1 are impossible"):
            method([[0, 1], [1, 1]])
    assert model.log_likelihood(0, [1, 1]) == -np.inf
    assert model.posterior({(0, 1), (1, 1)}).mean == pytest.approx(model.posterior([0, 1]).mean)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({}, "either"),
        ({"responses": [0, 0, 0], "sum_score": 0}, "either"),
        ({"responses": [0, 0]}, "3 item"),
        ({"responses": [[0, 0, 0], [0, 2, 0]]}, "position 1 in row 1"),
        ({"responses": [0, -1, 0]}, "whole number"),
        ({"responses": [0, 0.5, 0]}, "whole number"),
        ({"responses": ["a", "b", "c"]}, "numbers"),
        ({"responses": {0, 1, 2}}, "tuples"),
        ({"responses": {(0, 0, None), (0, 0, 1)}}, "overlap"),
        ({"sum_score": 7}, "0 to 6"),
        ({"sum_score": range(0)}, "must be a score"),
    ],
)
def test_unusable_evidence(evidence, message):
    with pytest.raises(DataError, match=message):
        traits.PartialCredit(RAGGED).posterior(**evidence)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: traits.Binary([]), "one or more"),
        (lambda: traits.Binary([0, np.nan]), "finite"),
        (lambda: traits.Binary([0, 1, 2], [1, 2]), "2 values for 3 items"),
        (lambda: traits.Binary(0, 1, 0.9, 0.2), "asymptote"),
        (lambda: traits.Binary(0, link="cloglog"), "link"),
        (lambda: traits.Binary([0, 1], items=["a", "a"]), "different names"),
        (lambda: traits.Graded([[1, 0]]), "decreases"),
        (lambda: traits.Graded([[0, 1]], -1), "positive"),
        (lambda: traits.PartialCredit([-1, 1]), "one row"),
        (lambda: traits.PartialCredit([[np.nan, 1]]), "pad"),
        (lambda: traits.Nominal([[0, 1]], [[0, 1, 2]]), "every category"),
        (lambda: traits.Custom(lambda z: special.expit(z[:, None] - Z)), "shape"),
        (lambda: traits.Custom(lambda z: np.full((3, z.size, 2), 0.5)), "shape"),
        (lambda: traits.Custom(lambda z: np.full((z.size, 3, 2), 0.6)), "sum to 1"),
        (lambda: traits.Custom(lambda z: np.tile([-0.5, 1.5], (z.size, 1, 1))), "between 0 and 1"),
        (lambda: traits.Custom(lambda z: np.stack([np.sqrt(z), 1 - np.sqrt(z)], -1)[:, None]), "nan"),
    ],
)
def test_unusable_models(build, message):
    with pytest.raises(DataError, match=message):
        build()


def test_a_custom_function_may_be_ragged_and_overflow():
    built_in = traits.PartialCredit(RAGGED, [0.2, 1, 3])

    def naive(z):
        steps = built_in.discrimination[:, None] * (z[:, None, None] - built_in.thresholds)
        logits = np.pad(steps, ((0, 0), (0, 0), (1, 0))).cumsum(axis=-1)
        weights = np.where(np.isnan(logits), 0, np.exp(logits))
        return weights / weights.sum(axis=-1, keepdims=True)

    own, patterns = traits.Custom(naive), all_patterns(built_in)
    assert list(own.max_scores) == [2, 1, 3]
    pd.testing.assert_frame_equal(own.mle(patterns).summary(), built_in.mle(patterns).summary(), atol=1e-7)
    ours, theirs = (model.posterior(patterns, prior=stats.t(3)).summary() for model in (own, built_in))
    assert_allclose(ours, theirs, atol=1e-7)
