import numpy as np
import pytest
from brute_force import gamma, log_pattern, log_probabilities, patterns_with_total
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from scipy.stats import chisquare
from simulate import answers

from raschreport.models.laplace import by_differences
from raschreport.models.scores import Scores
from raschreport.statistics import tallies
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.person_fit import PersonFit
from raschreport.statistics.wle import wle


def scores_of(values, top, count=None):
    values, top = np.array(values, dtype=np.int8), np.array(top)
    count = np.ones(len(values), dtype=int) if count is None else np.array(count)
    return Scores("pcm", np.arange(len(top)), np.zeros(len(top), np.int8), top, values, count)


def random_case(seed, people=12):
    rng = np.random.default_rng(seed)
    top = rng.integers(1, 4, rng.integers(2, 6))
    values = np.where(rng.random((people, len(top))) < 0.2, -1, rng.integers(0, top + 1, (people, len(top))))
    return scores_of(values, top, rng.integers(1, 4, people)), rng.normal(0, 1.5, top.sum())


@given(st.integers(0, 10**6))
def test_probabilities_and_person_fit_moments_equal_enumeration(seed):
    scores, thresholds = random_case(seed)
    given_, own = Conditional(scores, thresholds), scores.by_item(thresholds)
    probabilities, log_normaliser = given_.probabilities(thresholds)
    fit = PersonFit(given_, thresholds)
    for g, (mask, total) in enumerate(zip(given_.mask, given_.total, strict=True)):
        rows, chance = patterns_with_total(mask, total, own)
        expected = [chance @ (rows == k) for k in range(scores.top.max() + 1)]
        assert probabilities[g] == pytest.approx(np.array(expected), abs=1e-12)
        passed = [-sum(t[:x].sum() for t, x in zip(own, row, strict=True) if x > 0) for row in rows]
        assert log_normaliser[g] == pytest.approx(logsumexp(passed), abs=1e-10)
        assert given_.informative[g] == (len(rows) > 1)
        if len(rows) > 1:
            squares = np.square(rows - chance @ rows).sum(axis=1)
            assert fit.mean[g] == pytest.approx(chance @ squares)
            assert fit.variance[g] == pytest.approx(chance @ squares**2 - (chance @ squares) ** 2, abs=1e-9)


@pytest.mark.parametrize(("people", "times"), [(1, 6000), (7, 1000), (40, 300), (1_000_000, 1)])
def test_replicates_follow_the_enumerated_distribution(people, times):
    scores = scores_of([[2, 1, -1, 0, 1]], [3, 1, 2, 2, 3], [people])
    thresholds = np.random.default_rng(4).normal(0, 0.5, 11)
    rows, chance = patterns_with_total(scores.mask[0], 4, scores.by_item(thresholds))
    seen, given_, rng = (
        dict.fromkeys(map(tuple, rows), 0),
        Conditional(scores, thresholds),
        np.random.default_rng(5),
    )
    for _ in range(times):
        for row, count in zip(*given_.replicate(thresholds, rng)[1][:2], strict=True):
            seen[tuple(np.insert(row, 2, -1))] += count
    assert chisquare(list(seen.values()), chance * people * times).pvalue > 0.001


def test_long_tests_neither_overflow_nor_lose_the_total():
    top, totals = np.full(500, 20), [1, 30, 2500, 5000, 9990]
    scores = scores_of([np.clip(total - 20 * np.arange(500), 0, 20) for total in totals], top)
    thresholds = np.random.default_rng(0).normal(0, 2, top.sum())
    probabilities, (rows, _, _) = Conditional(scores, thresholds).replicate(
        thresholds, np.random.default_rng(0)
    )
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert tallies.expectations(probabilities)[0].sum(axis=1) == pytest.approx(totals)
    assert list(rows.sum(axis=1)) == totals


@given(st.integers(0, 10**6))
def test_wle_maximises_the_weighted_likelihood_of_the_persons_own_items(seed):
    scores, thresholds = random_case(seed, people=4)
    own = scores.by_item(thresholds)
    for row, estimate, error in zip(
        scores.values, *wle(scores.mask, scores.total, thresholds, scores.top), strict=True
    ):
        if (row < 0).all():
            assert np.isnan(estimate)
            continue

        def information(trait, row=row):
            chances = [np.exp(log_probabilities(trait, t)) for t, x in zip(own, row, strict=True) if x >= 0]
            return sum(p @ np.arange(p.shape[-1]) ** 2 - (p @ np.arange(p.shape[-1])) ** 2 for p in chances)

        def height(trait, row=row):
            return log_pattern(row, own, trait) + np.log(information(trait)) / 2

        near = minimize_scalar(
            lambda t: -height(t), bounds=(estimate - 0.1, estimate + 0.1), options={"xatol": 1e-9}
        )
        assert estimate == pytest.approx(near.x, abs=1e-5)
        assert height(estimate) > height(np.linspace(-12, 12, 2401)).max() - 1e-3
        assert error == pytest.approx(information(estimate) ** -0.5, rel=1e-5)


@given(st.integers(0, 10**6), st.sampled_from([tallies.sums_by_product, tallies.sums_by_person]))
def test_tallies_equal_person_by_person_formulas(seed, residual_sums):
    scores, thresholds = random_case(seed, people=400)
    given_, last = Conditional(scores, thresholds), len(scores.top) - 1
    masks, number = np.unique(given_.mask, axis=0, return_inverse=True)
    pair = np.full((last + 1, last + 1), -1, dtype=np.int32)
    pair[0, last] = pair[last, 0] = 0
    mask_of = np.where(given_.informative, number, -1)
    pairing = tallies.Pairing(given_.items, mask_of, 1.0 * masks, np.array([0]), np.array([last]), pair)
    mean, _, scaling = tallies.expectations(given_.by_slot(thresholds)[0])
    squares, sums = residual_sums(*given_.observed, mean, scaling, pairing)
    mean, variance, _ = tallies.expectations(given_.probabilities(thresholds)[0])
    rows, group = np.repeat(scores.values, scores.count, 0), np.repeat(given_.group_of, scores.count)
    counted, residuals = (rows >= 0) & given_.informative[group, None], rows - mean[group]
    assert squares[0] == pytest.approx(np.sum(residuals**2 * counted, axis=0))
    both = np.ix_(counted[:, 0] & counted[:, last], [0, last])
    expected = [
        np.corrcoef(own.T)[0, 1] for own in (residuals[both], residuals[both] / variance[group][both] ** 0.5)
    ]
    assert tallies.correlations(sums, np.array([1.0 * both[0].size]))[:, 0] == pytest.approx(
        expected, rel=1e-6
    )
    by_total = tallies.Levels(given_.total, int(given_.total.max()) + 1, last + 1, int(scores.top.max()) + 1)
    table = tallies.cross_table(*given_.observed, given_.items, by_total)
    answered = rows[rows[:, 0] >= 0].astype(int)
    assert tallies.gamma(table)[0] == pytest.approx(
        gamma(answered[:, 0], np.maximum(answered[:, 1:], 0).sum(1))
    )


@pytest.mark.parametrize(("steps", "missing"), [(1, 0), (3, 0), (1, 0.8), (2, 0.3)])
def test_a_long_tests_information_is_nearly_the_exact_one(steps, missing):
    rng = np.random.default_rng(0)
    values, thresholds = answers(rng.normal(0, 1.3, 300), rng, items=40, steps=steps)
    scores = scores_of(np.where(rng.random(values.shape) < missing, -1, values), [steps] * 40)
    given_ = Conditional(scores, thresholds.ravel())
    exact = by_differences(given_.log_likelihood, thresholds.ravel())
    ours, theirs = (np.linalg.inv(own[1:, 1:]) for own in (given_.information(thresholds.ravel()), exact))
    assert ours.diagonal() == pytest.approx(theirs.diagonal(), rel=0.01)


def test_bins_follow_the_estimate_and_not_the_sum_score():
    # The same total is high on two answered items and low on six.
    scores = scores_of(
        [[2, 1, -1, -1, -1, -1], [2, 1, 0, 0, 0, 0], [2, 2, 2, 2, 1, 0], [0] * 6], [2] * 6, [1, 2, 1, 9]
    )
    given_ = Conditional(scores, np.zeros(12))
    assert list(given_.bins(2)[given_.group_of]) == [1, 0, 1, -1]


def test_a_handful_between_two_large_ties_gets_no_bin_of_its_own():
    scores = scores_of([[1, 0, 0, 0], [1, 0, 0, -1], [1, 1, 0, 0]], [1, 1, 1, 1], count=[500, 3, 500])
    given_ = Conditional(scores, np.zeros(4))
    assert list(given_.bins(5)[given_.group_of]) == [0, 0, 1]
