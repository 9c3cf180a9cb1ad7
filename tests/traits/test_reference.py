"""All 16 models against values computed by ltbayes."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from raschreport import traits


def three_pl(difficulty, discrimination, lower_asymptote):
    a, b, c = map(np.array, (discrimination, difficulty, lower_asymptote))

    def function(z):
        right = c + (1 - c) / (1 + np.exp(-a * (z[:, None] - b)))
        return np.stack([1 - right, right], axis=-1)

    return traits.Custom(function)


def gpcm(thresholds, discrimination):
    def function(z):
        steps = np.array(discrimination)[:, None] * (z[:, None, None] - np.array(thresholds))
        weights = np.exp(np.pad(steps, ((0, 0), (0, 0), (1, 0))).cumsum(axis=-1))
        return weights / weights.sum(axis=-1, keepdims=True)

    return traits.Custom(function)


BUILDERS = {f"{n}p{link}": traits.Binary for n in "1234" for link in "lp"} | {
    "grl": traits.Graded,
    "grp": traits.Graded,
    "nrm": traits.Nominal,
    "pcm": traits.PartialCredit,
    "rsm": traits.RatingScale,
    "seq": traits.Sequential,
    "custom_3pl": three_pl,
    "custom_gpcm": gpcm,
}
Z = [-2, 0, 1.5]


@pytest.fixture(params=BUILDERS)
def pair(request, shared):
    reference = json.loads((shared / "ltbayes" / "reference.json").read_text())
    assert reference["zetas"] == Z and set(reference["models"]) == set(BUILDERS)
    expected = reference["models"][request.param]
    link = {"link": "probit"} if request.param.endswith("p") else {}
    return BUILDERS[request.param](**expected["parameters"], **link), expected


def close(actual, expected, tolerance):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


def given(case):
    return {key: case[key] for key in ("responses", "sum_score") if key in case}


def test_probabilities_and_information(pair):
    model, expected = pair
    close(model.probabilities(Z), expected["category_probabilities"], 1e-10)
    information = expected["fisher_information"]
    close(model.information(Z), information["item"], 2e-5)
    close(model.information(Z).sum(axis=1), information["test"], 2e-5)
    close(model.category_information(Z), information["category"], 2e-5)


def test_posteriors(pair):
    model, expected = pair
    for case in expected["cases"]:
        close(model.log_likelihood(Z, **given(case)), case["log_likelihood"], 1e-10)
        post = model.posterior(**given(case))
        close(post.log_marginal, case["log_marginal_probability"], 1e-10)
        ours = [post.mean, post.sd, post.mode, *post.quantile([0.025, 0.5, 0.975])]
        close(ours, [case["posterior"][k] for k in ("mean", "sd", "mode", "q025", "q500", "q975")], 1e-6)


def test_maximum_likelihood(pair):
    model, expected = pair
    for case in expected["cases"]:
        ml, theirs = model.mle(**given(case)), case["ml"]
        close(ml.estimate, theirs["estimate"], 1e-6)
        close(ml.log_likelihood, theirs["log_likelihood"], 1e-10)
        close(ml.observed_information, theirs["observed_information"], 1e-6)
        close(ml.lower, theirs["profile_lower"] or -np.inf, 1e-6)
        close(ml.upper, theirs["profile_upper"] or np.inf, 1e-6)
        assert ml.disconnected == theirs["region_disconnected"]
        if "responses" in case:
            by_item = model.observed_information(ml.estimate, case["responses"])
            close(by_item.sum(), theirs["observed_information"], 1e-6)
