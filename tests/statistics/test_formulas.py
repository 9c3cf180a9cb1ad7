"""Reported statistics against their textbook formulas, computed person by person."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
from brute_force import log_probabilities, patterns_with_total
from pytest import approx
from scipy.optimize import minimize_scalar
from simulate import answers

from raschreport import RaschReport
from raschreport.statistics.checks import _adjusted


@pytest.fixture(scope="module")
def scores():
    rng = np.random.default_rng(0)
    return answers(rng.normal(0, 1.6, 800), rng, items=5, steps=2)[0]


@pytest.fixture(scope="module")
def report(scores):
    return RaschReport(pd.DataFrame(scores), items=list(range(5)), model="pcm", draws=500, progress=False)


@pytest.fixture(scope="module")
def thresholds(report):
    return report.tables["thresholds"]["estimate"].to_numpy().reshape(5, 2)


def information(trait, thresholds):
    """The sum of the items' score variances."""
    chances = np.exp([log_probabilities(trait, own) for own in thresholds])
    return np.sum(chances @ np.arange(3) ** 2 - (chances @ np.arange(3)) ** 2, axis=0)


def test_alpha(report, scores):
    alpha = 5 / 4 * (1 - scores.var(axis=0).sum() / scores.sum(axis=1).var())
    assert report.tables["reliability"]["alpha"].item() == approx(alpha)


def test_psi_with_and_without_extreme_scores(report, scores, thresholds):
    def warm(total):
        def loss(trait):
            normaliser = sum(log_probabilities(trait, own)[0] for own in thresholds)
            return -(total * trait + normaliser + np.log(information(trait, thresholds)) / 2)

        return minimize_scalar(loss, bounds=(-9, 9), options={"xatol": 1e-9}).x

    totals, row = scores.sum(axis=1), report.tables["reliability"].iloc[0]
    located = np.array([warm(total) for total in range(11)])[totals]
    for name, own in {"psi": located, "psi_without_extremes": located[(totals > 0) & (totals < 10)]}.items():
        assert row[name] == approx(1 - np.mean(1 / information(own, thresholds)) / own.var(ddof=1), abs=1e-6)
    assert row["psi_without_extremes_n"] < row["psi_n"] == 800


def test_infit_and_outfit(report, scores, thresholds):
    squares, variances = [], []
    for total in range(1, 10):
        rows, chances = patterns_with_total([True] * 5, total, thresholds)
        own, mean = scores[scores.sum(axis=1) == total], chances @ rows
        squares.append((own - mean) ** 2)
        variances.append(np.tile(chances @ (rows - mean) ** 2, (len(own), 1)))
    squares, variances, table = np.vstack(squares), np.vstack(variances), report.tables["infit"]
    assert table["observed"].to_numpy() == approx(squares.sum(axis=0) / variances.sum(axis=0), abs=0.012)
    assert table["outfit"].to_numpy() == approx((squares / variances).mean(axis=0), abs=0.02)


def test_information(report):
    table = report.tables["information"].iloc[::20]
    draws = report.fits["pcm"].trace.posterior["pcm_thresholds_centred"].values.reshape(-1, 5, 2)[::4]
    expected = np.mean([information(table["location"].to_numpy(), own) for own in draws], axis=0)
    assert table["information"].to_numpy() == approx(expected, rel=0.02)


@pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated")
def test_sensitivity_is_arvizs_and_predicts_a_refit(scores):
    def fit(sd):
        options = {"priors": {"threshold_sd": sd}, "model": "pcm", "population": "normal", "progress": False}
        return RaschReport(pd.DataFrame(scores[:120]), items=list(range(5)), **options)

    report = fit(0.7)
    ours = report.tables["sensitivity"].query("parameter == 'threshold'")
    for group in ("prior", "likelihood"):
        theirs = az.psense(report.fits["pcm"].trace, group=group, var_names=["pcm_thresholds_centred"])
        assert ours[group].to_numpy() == approx(theirs["pcm_thresholds_centred"].values, rel=0.05, abs=0.002)
    # Doubling a normal prior's power divides its SD by the root of 2.
    before, after = (fit(0.7 * 2**power).tables["thresholds"] for power in (0.25, -0.25))
    moved = (after["estimate"] - before["estimate"]) / report.tables["thresholds"]["sd"]
    assert ours["shift"].to_numpy() == approx(moved.to_numpy(), abs=0.12)
    assert np.abs(moved).max() > 0.4


def test_the_adjustment_removes_what_category_counts_predict_and_no_more():
    rng = np.random.default_rng(0)
    surplus, own = rng.normal(0, 5, (4000, 2, 1, 3)), rng.normal(1, 0.05, (4000, 2, 1))
    own[:, 0] += 0.3
    observed, replicated = _adjusted(own + surplus @ [0, 0.02, -0.04], surplus)
    assert observed == approx(own[:, 0], abs=0.01)
    assert replicated == approx(own[:, 1], abs=0.01)
