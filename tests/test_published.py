"""The PHQ-9 figures of the easyRaschBayes hurdle vignette, at the tolerances that come with them."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from raschreport import RaschReport

FOLDER = Path(__file__).parent / "published"


@pytest.fixture(scope="module")
def published():
    return json.loads((FOLDER / "published.json").read_text())


@pytest.fixture(scope="module")
def theta():
    return RaschReport(FOLDER / "phq9_nhanes.csv", items="q*", residuals="theta", progress=False)


def column(report, table, scale, name):
    rows = report.tables[table].query("scale == @scale")
    return dict(zip(rows["item"], rows[name], strict=True))


def test_data(reference, published):
    responses = reference.tables["responses"]
    assert dict(responses.query("code == 0")[["item", "share"]].to_numpy()) == approx(
        published["data"]["share_zero"], abs=0.0051
    )
    assert responses["code"] @ responses["share"] == approx(published["data"]["mean_sum_score"])
    assert reference.tables["sum_scores"]["observed"][0] == 1000 * published["data"]["share_zero_sum"]


def test_item_parameters(reference, published):
    assert column(reference, "thresholds", "presence", "estimate") == approx(
        published["presence"]["location"], abs=0.05
    )
    severity = reference.tables["thresholds"].query("scale == 'severity'")["estimate"].to_numpy()
    assert severity == approx(np.ravel(list(published["severity"]["thresholds"].values())), abs=0.05)
    disorder = column(reference, "category_order", "severity", "prob_disordered")
    assert disorder == approx(published["severity"]["prob_disordered"], abs=0.05)
    uncentred = reference.fits["hurdle"].trace.posterior["presence_thresholds"].std(["chain", "draw"]).values
    assert uncentred == approx(list(published["presence"]["uncentred_sd"].values()), abs=0.01)


def test_correlation_and_reliability(reference, published):
    row = reference.tables["population"].set_index("scale").loc["hurdle"]
    assert row[list(published["correlation"])].to_dict() == approx(published["correlation"], abs=0.015)
    for scale, row in reference.tables["reliability"].set_index("scale").iterrows():
        assert row[["estimate", "lower", "upper"]].to_dict() == approx(published[scale]["rmu"], abs=0.015)


def test_conditional_item_fit(reference, published):
    pcm = published["pcm"]
    assert column(reference, "infit", "pcm", "observed") == approx(pcm["conditional_infit"], abs=0.03)
    assert column(reference, "infit", "pcm", "ppp") == approx(pcm["conditional_infit_ppp"], abs=0.05)
    assert column(reference, "restscore", "pcm", "observed") == approx(pcm["gamma_observed"], abs=0.001)
    assert column(reference, "restscore", "pcm", "expected") == approx(pcm["gamma_expected"], abs=0.01)
    assert column(reference, "restscore", "pcm", "flag") == {
        k: p < 0.05 for k, p in pcm["gamma_p_adj"].items()
    }


@pytest.mark.parametrize(("scale", "tolerance"), [("presence", 0.03), ("severity", 0.06)])
def test_residuals_at_drawn_locations(theta, published, scale, tolerance):
    assert column(theta, "infit", scale, "observed") == approx(published[scale]["theta_infit"], abs=tolerance)
    q3 = theta.tables["q3"].query("scale == @scale")
    q3.index = q3["item_1"] + ":" + q3["item_2"]
    expected = published[scale]["theta_q3"]
    assert q3["observed"][list(expected)].to_dict() == approx(expected, abs=0.03)
    # The vignette flags by another rule. Here presence q2:q9 has a p_adj of .03 to .053, by seed.
    assert set(q3.index[q3["p_adj"] < 0.01]) == set(published[scale]["theta_q3_flagged"])


@pytest.mark.parametrize("scale", ["presence", "severity"])
def test_persons(reference, published, scale):
    names = {"eap": ("eap", 0.08), "eap_sd": ("sd", 0.08), "wle": ("wle", 0.03), "wle_se": ("wle_se", 0.03)}
    for key, expected in published[scale]["first_persons"].items():
        name, tolerance = names[key]
        assert list(reference.persons[f"{scale}_{name}"][:6]) == approx(expected, abs=tolerance)


def test_model_comparison(reference, published):
    table, loo = reference.tables["comparison"], published["loo"]
    row = table.set_index(["unit", "model"]).loc["response", "pcm"]
    assert -row["elpd_diff"] == approx(loo["elpd_diff"], abs=6)
    assert row["se_diff_pointwise"] == approx(loo["se_pointwise"], abs=0.5)
    assert dict(reference.tables["comparison_by_item"][["item", "elpd_diff"]].to_numpy()) == approx(
        loo["by_item"], abs=3
    )
    assert table["max_pareto_k"].max() < 0.7
