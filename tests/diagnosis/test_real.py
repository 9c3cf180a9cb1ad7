"""Real questionnaires: numbers against other software, and conclusions against what is known of them."""

import json

import numpy as np
import pandas as pd
import pytest

from raschreport.diagnosis import Diagnosis
from raschreport.responses import prepare, revise

CALM = ["at.ease", "calm", "relaxed", "content", "tranquil"]
ANXIOUS = ["anxious", "nervous", "tense", "clutched.up", "fearful"]


@pytest.fixture(scope="module")
def moods(shared):
    return pd.read_csv(shared / "real" / "msq_distress_long.csv")


def test_slopes_agree_with_tam_and_mirt(shared):
    expected = json.loads((shared / "designs" / "gpcm.json").read_text())["estimates"]
    diagnosis = Diagnosis(prepare(shared / "phq9" / "phq9_nhanes.csv", items="q*"))
    slopes = diagnosis.evidence("slopes").set_index("item")
    assert slopes["estimate"].to_dict() == pytest.approx(expected["relative_slopes"], abs=0.015)
    evidence = diagnosis._start.scales["pcm"]
    assert evidence.sloped.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.1)
    assert evidence.normal.reliability == pytest.approx(expected["pcm_eap_reliability"], abs=0.001)
    sd = np.sqrt(np.diag(evidence.sloped.slope_covariance()))
    assert sd == pytest.approx(list(expected["slopes_se"].values()), rel=0.04)


@pytest.mark.parametrize("name", ["phq9_nhanes", "phq9_nhanes_full"])
def test_the_phq9_chooses_the_hurdle_model_and_keeps_its_items(shared, name):
    responses = prepare(shared / "phq9" / f"{name}.csv", items="q*", groups="gender", covariates="age")
    diagnosis = Diagnosis(responses)
    assert diagnosis.choice.model == "hurdle"
    assert (diagnosis.outlook.end, diagnosis.outlook.items_after) == ("one scale", 9)


def test_an_anxiety_scale_has_a_wording_factor_under_either_keying(moods):
    unkeyed = Diagnosis(prepare(moods, items=CALM + ANXIOUS))
    (reverse,) = unkeyed.next_step.values()
    assert set(reverse) in (set(CALM), set(ANXIOUS))
    keyed = Diagnosis(prepare(moods, items=CALM + ANXIOUS, reverse=CALM))
    assert unkeyed.choice.model == keyed.choice.model == "pcm"
    assert keyed.findings[0].cause == "wording"
    assert keyed.findings[0].consequence < -0.2
    assert keyed.next_step == {"subscales": {"Not reversed": ANXIOUS, "Reversed": CALM}}


def test_advice_on_a_mood_scale_comes_to_an_end(moods):
    items = ["afraid", "ashamed", "distressed", "guilty", "hostile", "irritable", "clutched.up", "nervous"]
    items += ["scared", "upset"]
    first = diagnosis = Diagnosis(prepare(moods, items=items))
    for _ in first.outlook.steps:
        diagnosis = Diagnosis(revise(diagnosis.responses, **diagnosis.next_step)[0])
    assert len(first.outlook.steps) <= 2
    assert (diagnosis.next_step, diagnosis.outlook.items_before) == (None, 10)
    assert diagnosis.outlook.reliability_before > first.outlook.reliability_before - 0.06


def test_the_big_five_are_recovered(shared):
    reverse = ["A1", "C4", "C5", "E1", "E2", "O2", "O5"]
    frame = pd.read_csv(shared / "designs" / "bfi25.csv").drop(columns="id")
    step = Diagnosis(prepare(frame, items=list(frame), reverse=reverse, categories=range(1, 7))).next_step
    assert sorted(step["subscales"].values()) == [[f"{scale}{n}" for n in range(1, 6)] for scale in "ACENO"]
