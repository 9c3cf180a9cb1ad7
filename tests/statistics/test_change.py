from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raschreport.statistics.change import detectable, person_change
from raschreport.statistics.wle import wle

TOP = np.array([2, 1, 3])
THRESHOLDS = np.array([-1.0, 0.4, 0.2, -0.5, 0.9, 0.1])


def chance(pattern, trait):
    """Of a pattern with -1 for a missing cell, item by item."""
    result = 1.0
    for score, own in zip(pattern, np.split(THRESHOLDS, np.cumsum(TOP)[:-1]), strict=True):
        odds = np.exp(np.append(0, np.cumsum(trait - own)))
        result *= odds[score] / odds.sum() if score >= 0 else 1
    return result


patterns = st.tuples(*(st.integers(-1, int(top)) for top in TOP)).filter(lambda own: max(own) >= 0)


@given(patterns, patterns, st.floats(-2, 2))
def test_the_probability_is_that_of_enumeration_at_any_trait(before, after, trait):
    def alike(pattern):
        return product(*(range(top + 1) if x >= 0 else [-1] for x, top in zip(pattern, TOP, strict=True)))

    def total(pattern):
        return sum(x for x in pattern if x > 0)

    splits = [(a, b) for a in alike(before) for b in alike(after) if total(a + b) == total(before + after)]
    weights = [chance(a, trait) * chance(b, trait) for a, b in splits]
    lower = [(np.sign(total(after) - total(b)) + 1) / 2 for _, b in splits]
    found = person_change(np.array([before, after]), np.array([after, before]), TOP, THRESHOLDS)
    assert found["prob_increase"][0] == pytest.approx(np.average(lower, weights=weights))
    assert found["prob_increase"].sum() == pytest.approx(1)
    assert found["change"].sum() == pytest.approx(0)


def test_the_uncertainty_of_thresholds_is_that_of_drawing_them():
    before, after = np.array([[1, 0, 1]]), np.array([[2, -1, 2]])
    covariance = np.diag([0.01, 0.02, 0.01, 0.03, 0.01, 0.02])
    values = np.vstack([before, after])
    draws = np.random.default_rng(1).multivariate_normal(THRESHOLDS, covariance, 300)
    changes = [np.diff(wle(values >= 0, np.array([2, 4]), draw, TOP)[0]) for draw in draws]
    known, drawn = (person_change(before, after, TOP, THRESHOLDS, own)["se"][0] for own in (None, covariance))
    assert np.sqrt(drawn**2 - known**2) == pytest.approx(np.std(changes), rel=0.25)


def test_an_occasion_without_a_response_gives_no_change():
    found = person_change(np.array([[-1, -1, -1]]), np.array([[1, 0, 1]]), TOP, THRESHOLDS)
    assert found[["change", "se", "prob_increase"]].isna().all(axis=None)
    assert not found["reliable"][0]


def test_the_smallest_detectable_change_is_the_first_that_is_reliable():
    top, thresholds = np.full(6, 3), np.tile([-1.0, 0.0, 1.0], 6)
    table = detectable(top, thresholds)

    def reliable(first, second):
        before, after = (np.clip(total - 3 * np.arange(6), 0, 3)[None] for total in (first, second))
        return person_change(before, after, top, thresholds)["reliable"][0]

    for score in (0, 5, 9):
        step = int(table["increase"][score])
        assert reliable(score, score + step)
        assert not reliable(score, score + step - 1)
    assert np.isnan(table["decrease"][1])
    np.testing.assert_array_equal(table["increase"], table["decrease"][::-1])
