import numpy as np
import pandas as pd
import pytest
from known_truth import STEPS, answers, estimates
from pandas.testing import assert_frame_equal

from raschreport import DataError, RaschReport

QUICK = {"population": "normal", "draws": 300, "progress": False}
TYPED = pd.DataFrame(
    {
        "item": np.repeat([f"q{i}" for i in range(10)], 3),
        "threshold": [1, 2, 3] * 10,
        "estimate": STEPS.ravel(),
    }
)


def drift_of(frame, anchor):
    """The test alone, which needs no fit."""
    return RaschReport(frame, anchor=anchor, **QUICK).tables["drift"].set_index("item")


@pytest.fixture(scope="module")
def shifted(ten):
    """People who lie 0.8 higher, on items of which q2 and q5 have become harder and q10 is new."""
    thresholds = np.vstack([STEPS + 0.7 * np.isin(np.arange(10), [2, 5])[:, None], [-0.5, 0.5, 1.5]])
    return RaschReport(answers(800, thresholds, seed=5, mean=0.8), anchor=ten.calibration, **QUICK)


def test_the_shift_is_recovered_though_two_anchors_drift_the_same_way(shifted):
    drift, link = shifted.tables["drift"].set_index("item"), shifted.tables["link"].iloc[0]
    assert list(drift.index[drift["flag"]]) == list(drift.index[drift["freed"]]) == ["q2", "q5"]
    assert list(drift.loc[["q2", "q5"], "estimate"]) == pytest.approx([0.7, 0.7], abs=0.15)
    assert list(link[["anchors", "freed", "new"]]) == [8, 2, 1]
    assert link["lower"] < 0.8 < link["upper"] < link["lower"] + 0.3
    assert 0.01 < link["error"] < 0.05
    np.testing.assert_allclose(estimates(shifted)[0]["q10"], [-0.5, 0.5, 1.5], atol=0.3)


def test_the_document_names_the_drift_and_the_origin(shifted):
    text = " ".join(repr(shifted.sections[key]) for key in ("summary", "methods", "pcm"))
    assert "Two of the 10 anchors drifted and were freed: q2" in text
    assert "on the anchor’s metric" in text
    assert "from the scale’s mean threshold" not in text
    assert "analyst" not in text


def test_a_saved_report_keeps_its_anchor(shifted, tmp_path):
    loaded = RaschReport.load(shifted.save(tmp_path / "fit.nc"), progress=False)
    for name in ("drift", "link", "thresholds"):
        assert_frame_equal(loaded.tables[name], shifted.tables[name])
    merged = loaded.revise(recode={"q1": {3: 2}}, drop=["q9"])
    assert set(merged.tables["drift"]["item"]) == {"q0", *(f"q{i}" for i in range(2, 9))}


def test_a_small_sample_gains_from_the_calibration(ten):
    small = RaschReport(answers(60, STEPS, seed=6), anchor=ten.calibration, **QUICK)
    both = small.tables["thresholds"].merge(ten.tables["thresholds"], on=["item", "code_above"])
    assert (both["sd_x"] / both["sd_y"]).mean() == pytest.approx(1, abs=0.06)
    assert (both["estimate_x"] - both["estimate_y"]).abs().max() < 0.1


def test_typed_thresholds_set_the_metric_and_stay_as_they_are(tmp_path):
    TYPED.assign(estimate=TYPED["estimate"] + 3).to_csv(
        tmp_path / "paper.csv", sep=";", decimal=",", index=False
    )
    report = RaschReport(answers(400, STEPS, seed=7, mean=-0.5), anchor=tmp_path / "paper.csv", **QUICK)
    by_item, mean, _ = estimates(report)
    np.testing.assert_allclose(list(by_item.values()), STEPS + 3, atol=1e-8)
    assert mean == pytest.approx(2.5, abs=0.2)
    assert not report.tables["sensitivity"]["flag"].any()


def test_false_flags_are_about_one_in_twenty_only_if_the_anchors_errors_are_allowed_for():
    rng, flagged = np.random.default_rng(0), []
    for seed in range(100):
        frame = answers(300, STEPS[2:8, :1], seed)
        anchor = TYPED[:18:3].assign(estimate=STEPS[2:8, 0] + rng.normal(0, 0.25, 6))
        flagged.append([drift_of(frame, own)["flag"].any() for own in (anchor.assign(se=0.25), anchor)])
    allowed, ignored = np.mean(flagged, axis=0)
    assert 0.01 <= allowed <= 0.1
    assert ignored > 0.3


def test_a_mistyped_pair_of_thresholds_is_drift_in_the_spacing():
    wrong = TYPED.assign(estimate=TYPED["estimate"].to_numpy()[[*range(12), 14, 13, 12, *range(15, 30)]])
    drift = drift_of(answers(500, STEPS, seed=9), wrong)
    assert drift.loc[drift["freed"], "kind"].to_dict() == {"q4": "spacing"}


def test_of_two_anchors_that_disagree_neither_is_freed():
    drift = drift_of(answers(500, STEPS[3:7], seed=9), TYPED[:6].assign(estimate=[*STEPS[3], *STEPS[4] + 1]))
    assert drift["flag"].all()
    assert not drift["freed"].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.clip(upper=2), "has 3 categories, but 4 in the anchor"),
        (lambda frame: frame + (frame == 3) * (frame.index.to_numpy()[:, None] % 2), "has 5 categories"),
        (lambda frame: frame.assign(q1=frame["q1"].clip(upper=2)), '"q1" uses 3 categories'),
        (lambda frame: frame.add_prefix("new_"), "no item in common"),
    ],
)
def test_other_items_than_the_anchors_are_refused(ten, change, message):
    for anchor in (ten.calibration, TYPED):
        with pytest.raises(DataError, match=message):
            RaschReport(change(answers(300, STEPS, seed=9)), anchor=anchor)


@pytest.mark.parametrize(
    ("anchor", "message"),
    [
        (TYPED.drop(columns="threshold"), 'lacks "threshold"'),
        (TYPED.drop(index=1), 'number the thresholds of "q0"'),
        (TYPED.assign(estimate=TYPED["estimate"].mask(TYPED.index == 4)), 'not a number for "q1"'),
        (TYPED.assign(estimate=50 + 10 * TYPED["estimate"]), "in logits"),
        ([0.1, 0.2], "must be a Calibration"),
    ],
)
def test_a_faulty_anchor_is_refused(anchor, message):
    with pytest.raises(DataError, match=message):
        RaschReport(answers(100, STEPS, seed=9), anchor=anchor)


def test_a_revised_calibration_anchors_a_sample_that_is_revised_alike(revised, clinic):
    coding = {"items": "q*", "groups": "site", "missing": [9], "progress": False}
    with pytest.warns(UserWarning), pytest.raises(DataError, match=r'reverse=\["q2"\]'):
        RaschReport(clinic, **coding).revise(drop=["q0"], anchor=revised.calibration)
    first = RaschReport(clinic, reverse=["q2"], **coding).revise(
        recode={"q5": {4: 3}}, combine=[["q5", "q6"]]
    )
    drift = first.revise(recode={"q5+q6": {6: 5}}, anchor=revised.calibration).tables["drift"]
    assert list(drift["scale"].unique()) == ["pcm", "presence", "severity"]
    assert "q5+q6" in set(drift["item"])
    assert not drift["flag"].any()
