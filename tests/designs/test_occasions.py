import json
import re
import runpy
import sys

import arviz as az
import numpy as np
import pandas as pd
import pytest
from designs_simulate import CONTROL, TREATMENT, trial
from outputs import document_text

from raschreport import RaschReport

ROLES = {"items": "q*", "id": "id", "time": "visit"}


def test_change_and_its_errors_are_those_of_a_joint_fit(shared, quick):
    reference = json.loads((shared / "designs" / "repeated.json").read_text())
    options = {"items": reference["item_columns"], "id": "id", "time": "time"}
    report, joint = (
        RaschReport(shared / "designs" / "repeated.csv", **options, **quick),
        reference["estimates"],
    )
    row = report.tables["change"].iloc[0]
    assert row[["estimate", "correlation"]].tolist() == pytest.approx(
        [joint["mean_change"], joint["correlation"]], abs=0.015
    )
    assert row[["sd", "correlation_sd"]].tolist() == pytest.approx(
        [joint["mean_change_se"], joint["correlation_se"]], rel=0.15
    )
    assert row["d"] == pytest.approx(joint["mean_change"] / joint["sd"]["1"], abs=0.01)
    assert row["correlation_apart"] == pytest.approx(
        np.mean(joint["correlation_by_item_halves"]["different_items"]), abs=0.01
    )
    assert (row["n"], len(report.changes)) == (reference["n_persons"], reference["n_both"])


def test_dropout_by_the_first_score_does_not_bias_the_change(followed, visits):
    table = followed.tables["change"]
    truth = (table["time"] - 1) * (
        CONTROL + TREATMENT * table["group"].map({"": 0.5, "control": 0, "treated": 1})
    )
    assert len(table) == 6
    assert (abs(table["estimate"] - truth) < 3 * table["sd"]).all()
    # The means of those who came are far off.
    naive = followed.persons["pcm_wle"].groupby(visits["visit"]).mean().diff()[2]
    assert naive < truth[0] - 5 * table["sd"][0]
    between = followed.tables["change_difference"]
    assert (abs(between["estimate"] - (between["time"] - 1) * TREATMENT) < 3 * between["sd"]).all()
    assert between[["group", "reference"]].values.tolist() == [["treated", "control"]] * 2


def test_a_person_counts_once(followed):
    tables = followed.tables
    assert tables["reliability"]["n"].item() == 800
    assert tables["infit"]["n"].max() <= 800
    arms = tables["dif"].query("variable == 'arm'")
    assert (arms["n"] + arms["n_reference"]).max() <= 800
    ours, theirs = tables["comparison"].query("unit == 'person'").iloc[0], az.loo(followed.fits["pcm"].trace)
    assert ours["n"] == theirs.n_data_points == 800
    assert ours["elpd"] == pytest.approx(theirs.elpd, abs=0.5)
    assert "800 people" in repr(followed)


def test_each_change_is_that_of_the_calibration(followed, visits):
    changes = followed.changes
    assert list(changes) == ["id", "time", "change", "se", "prob_increase", "reliable"]
    assert len(changes) == (visits["visit"] > 1).sum()
    before, after = (visits[visits["visit"] == own].set_index("id") for own in (1, 3))
    again = followed.calibration.change(before, after)
    np.testing.assert_allclose(
        changes.query("time == 3").iloc[:, 2:].astype(float), again.iloc[:, 2:].astype(float), atol=1e-3
    )
    measures = (
        followed.persons["pcm_wle"].set_axis(pd.MultiIndex.from_frame(visits[["id", "visit"]])).unstack()
    )
    np.testing.assert_allclose(again["change"], (measures[3] - measures[1]).dropna(), atol=1e-3)


def test_the_unchanged_seldom_change_reliably_and_nothing_is_flagged(quick):
    report = RaschReport(trial(2500, 5, items=10, correlation=1, moves=0), **ROLES, **quick)
    assert 0.03 < report.changes["reliable"].mean() < 0.06
    assert not report.tables["carry_over"]["flag"].any()
    assert report.tables["change"]["correlation"].item() > 0.98


def test_an_item_that_drifts_is_found_and_freed(quick):
    report = RaschReport(trial(700, 6, items=6, drift=1.0), **ROLES, **quick)
    assert report.tables["dif"].query("flag")[["variable", "item"]].values.tolist() == [["visit", "q1"]]
    assert report.next_step == {"split": {"q1": "visit"}}
    before, after = (own.tables["change"].iloc[0] for own in (report, report.revise(**report.next_step)))
    assert abs(after["estimate"] - (CONTROL + TREATMENT / 2)) < 2.5 * after["sd"]
    assert before["estimate"] - after["estimate"] == pytest.approx(1 / 6, abs=0.06)


def test_the_document_tells_of_change_and_of_nobody(followed):
    text, shares = document_text(followed), followed.tables["reliable_change"].query("time == 3").iloc[0]
    assert re.search(r"occasion 1 to occasion 3, the mean fell by [\d.]+ logits \(95% interval \[\d", text)
    assert f"{shares['increased']:.0%} improved and {shares['decreased']:.0%} worsened if a higher" in text
    assert "so there is carry-over" in text
    assert "smallest detectable change" in text
    assert "P-0" not in text
    assert all(followed.figures[key].axes for key in ("change", "reliable_change", "smallest_change"))


def test_subscales_change_each_by_itself(both):
    table = both.tables["change"].query("group == ''").set_index("subscale")
    assert table.loc["mood", "upper"] < 0
    assert table.loc["sleep", "lower"] < 0 < table.loc["sleep", "upper"]
    assert both.changes.groupby("subscale").size().tolist() == [240, 240]
    assert both.tables["correlations"]["n"].item() == 240
    assert "From “pre” to “post”, sleep did not clearly change" in document_text(both)


def test_a_small_group_is_not_described_even_by_subtraction(both):
    assert both.tables["change"].query("group == 'rare'")[["estimate", "mean_first"]].isna().all(axis=None)
    shares = both.subscales["mood"].tables["reliable_change"].set_index("group")["decreased"]
    assert shares.isna().to_dict() == {"": False, "control": True, "rare": True, "treated": False}


def test_saving_keeps_subscales_occasions_and_revisions(both, tmp_path):
    revised = both.revise(drop="s4")
    revised.add_text("change", "Our own words.")
    loaded = RaschReport.load(revised.save(tmp_path / "fit.nc"), progress=False)
    for name in ("change", "correlations", "revisions"):
        pd.testing.assert_frame_equal(loaded.tables[name], revised.tables[name])
    pd.testing.assert_frame_equal(loaded.changes, revised.changes)
    assert document_text(loaded) == document_text(revised)
    assert "Dropped s4" in document_text(loaded)


def test_the_script_of_a_subscale_leads_to_that_subscale(tmp_path, monkeypatch):
    frame = trial(120, 0)
    frame.to_csv(tmp_path / "data.csv", index=False)
    whole = RaschReport(frame, **ROLES).revise(subscales={"a": "q1,q2,q3,q4", "b": "q5,q6,q7,q8"})
    part, seen = whole.revise(drop="q1").subscales["b"].revise(drop="q8"), []
    (tmp_path / "again.py").write_text(part._history.script(part._whole.settings, {}))
    monkeypatch.setattr(sys, "argv", ["again.py", str(tmp_path / "data.csv")])
    monkeypatch.setattr(RaschReport, "render", lambda self, *paths: seen.append(self))
    runpy.run_path(str(tmp_path / "again.py"))
    np.testing.assert_array_equal(seen[0]._analysis.responses.values, frame[["q5", "q6", "q7"]])
    assert seen[0]._analysis.responses.occasions.labels == ("1", "2")
