import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_truth import STEPS, answers, chances
from pandas.testing import assert_frame_equal

from raschreport import Calibration, DataError, RaschReport
from raschreport.cli import main
from raschreport.models.pooled import Pooled
from raschreport.models.quadrature import Axis
from raschreport.models.summary import Summary
from raschreport.statistics.persons import eap

SAVED = Path(__file__).parents[1] / "saved"


def reloaded(report, folder):
    return Calibration.load(report.calibration.save(folder / "scale.json"))


@pytest.mark.parametrize("name", ["original", "revised"])
def test_a_loaded_calibration_scores_as_the_report_and_its_draws_do(request, name, clinic, tmp_path):
    report = request.getfixturevalue(name)
    calibration = reloaded(report, tmp_path)
    assert_frame_equal(calibration.score(clinic), report.persons, check_exact=True)
    assert calibration.to_json() == report.calibration.to_json()
    analysis = report._analysis
    for model in ("pcm", "hurdle"):
        parts = [scale.scores for scale in analysis.scales_of(model)]
        for part, (mean, sd) in zip(parts, eap(analysis.fits[model].pooled, parts), strict=True):
            np.testing.assert_allclose(analysis.located[model][f"{part.name}_eap"], mean, atol=0.005)
            np.testing.assert_allclose(analysis.located[model][f"{part.name}_sd"], sd, atol=0.005)


def test_scores_agree_with_a_plain_average_over_the_draws(ten):
    posterior, traits = ten.fits["pcm"].trace.posterior, np.linspace(-9, 9, 361)
    names = "pcm_thresholds_centred", "pcm_population_mean", "pcm_population_sd"
    draws = zip(
        *(posterior[name].to_numpy().reshape(-1, *posterior[name].shape[2:]) for name in names), strict=True
    )
    person, moments = [3, 3, np.nan, 2, 3, 1, np.nan, 2, 0, 1], []
    for thresholds, mean, sd in draws:
        weights = np.exp(-(((traits - mean) / sd) ** 2) / 2)
        for own, code in zip(thresholds.reshape(10, 3), person, strict=True):
            weights = weights * (1 if np.isnan(code) else chances(traits, own)[:, code])
        moments.append(np.array([traits, traits**2]) @ weights / weights.sum())
    mean, square = np.mean(moments, axis=0)
    found = ten.calibration.score(pd.DataFrame([person]).add_prefix("q")).iloc[0]
    assert [found["pcm_eap"], found["pcm_sd"]] == pytest.approx([mean, np.sqrt(square - mean**2)], abs=2e-4)


@given(st.integers(2, 40), st.integers(1, 4), st.integers(0, 99))
def test_a_summary_keeps_each_items_covariance_and_that_of_a_common_shift(items, steps, seed):
    rng, size = np.random.default_rng(seed), items * steps
    own = (rng.normal(size=(2000, items, steps)) @ rng.normal(0, 0.1, (steps, steps))).reshape(2000, size)
    draws = np.hstack([own + rng.normal(0, 0.1, (2000, 1)), rng.normal(0, 0.1, (2000, 2))])
    summary = Summary.of(Pooled({"pcm": size}, draws, (Axis(),)), [steps] * items)
    found, true = summary.covariance("pcm"), np.cov(draws[:, :size].T)
    same = np.equal.outer(*[np.arange(size) // steps] * 2)
    np.testing.assert_allclose(found[same], true[same], atol=0.01 * true.max())
    assert found.sum() == pytest.approx(true.sum(), rel=0.05)
    np.testing.assert_allclose(summary.points.vectors.mean(axis=0), draws.mean(axis=0), atol=1e-7)
    if size <= 30:
        np.testing.assert_allclose(np.cov(summary.points.thresholds("pcm").T, ddof=0), found, atol=1e-9)


def test_the_file_is_small_and_holds_nothing_of_people_or_small_groups(revised, clinic):
    text = revised.calibration.to_json()
    assert len(text) < 40_000
    for secret in ("ZX0", "patient", "tinyville"):
        assert secret.casefold() not in text.casefold()
    assert json.loads(text)["instruments"][0]["revisions"][:2] == ["Left out: q0.", "Reversed q2."]
    with pytest.warns(UserWarning, match='"nroth", for which no item was split'):
        revised.score(clinic.replace({"site": {"north": "nroth"}}))


def test_the_first_version_of_the_file_scores_as_it_did():
    people = pd.read_csv(SAVED / "calibration-1.csv")
    found = Calibration.load(SAVED / "calibration-1.json").score(people)
    assert_frame_equal(found, people[list(found)], atol=1e-4)
    assert found["severity_eap"].notna().all()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged, or is not a calibration"),
        (lambda text: "[1, 2]", "is not a calibration"),
        (lambda text: "", "is not a calibration"),
        (lambda text: text.replace('"first": 0', '"first": 1', 1), "edited after it was saved"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "newer format.*upgrade"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(ten, tmp_path, edit, message):
    (tmp_path / "scale.json").write_text(edit(ten.calibration.to_json()), encoding="utf-8")
    with pytest.raises(DataError, match=message):
        Calibration.load(tmp_path / "scale.json")


def test_an_editor_may_change_the_layout_and_the_encoding_mark(ten, tmp_path):
    text = json.dumps(json.loads(ten.calibration.to_json()), indent=4, sort_keys=True)
    (tmp_path / "scale.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Calibration.load(tmp_path / "scale.json").to_json() == ten.calibration.to_json()


def test_change_is_matched_on_the_index(ten):
    before, after = answers(300, STEPS, seed=3), answers(300, STEPS, seed=4, mean=1)
    found = ten.calibration.change(before, after.iloc[::-1].iloc[:200])
    assert list(found) == ["id", "time", "change", "se", "prob_increase", "reliable"]
    assert list(found["id"]) == list(found.index) == list(range(100, 300))
    moved = ten.score(after)["pcm_wle"] - ten.score(before)["pcm_wle"]
    np.testing.assert_allclose(found["change"], moved[100:], atol=1e-6)
    with pytest.raises(DataError, match="Nobody is in both"):
        ten.calibration.change(before[:100], after[100:])
    with pytest.raises(DataError, match="one row per person"):
        ten.calibration.change(pd.concat([before, before[:1]]), after)


def test_the_command_scores_without_pymc_or_matplotlib(revised, clinic, tmp_path):
    clinic.to_csv(tmp_path / "people.csv", index=False)
    revised.calibration.save(tmp_path / "scale.json")
    script = (
        "import sys; from raschreport.cli import main;"
        "status = main(['score', 'scale.json', 'people.csv', '--id', 'patient', '-o', 'scores.csv']);"
        "heavy = [m for m in sys.modules if m.startswith(('pymc', 'pytensor', 'arviz', 'matplotlib'))];"
        "sys.exit(status or ' '.join(heavy) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = revised.persons.set_axis(pd.Index(clinic["patient"]))
    assert_frame_equal(pd.read_csv(tmp_path / "scores.csv", index_col="patient"), expected)


def test_the_command_gives_change_and_spares_the_responses(original, clinic, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    original.calibration.save("scale.json")
    clinic[:20].to_csv("before.csv", index=False)
    clinic[:20].assign(q1=4).iloc[::-1].to_csv("after.csv", index=False)
    assert main(["score", "scale.json", "before.csv", "after.csv", "--id", "patient"]) == 0
    found = pd.read_csv("before-change.csv")
    assert list(found["id"]) == list(clinic["patient"][:20])
    assert list(found["change"] > 0) == list(clinic["q1"][:20] != 4)
    assert main(["score", "scale.json", "before.csv", "after.csv"]) == 2
    assert main(["score", "scale.json", "before.csv", "-o", "before.csv"]) == 2
    assert "--id" in capsys.readouterr().err
    assert "q1" in pd.read_csv("before.csv")


def test_one_file_scores_all_subscales(tmp_path):
    frame = pd.concat(
        [answers(300, STEPS[3:7], seed).add_prefix(name) for seed, name in enumerate("ab")], axis=1
    )
    options = {"model": "pcm", "population": "normal", "draws": 300, "progress": False}
    report = RaschReport(frame, items={"one": "a*", "two": "b*"}, cutoffs={"two": [6]}, **options)
    calibration = reloaded(report, tmp_path)
    assert_frame_equal(calibration.score(frame), report.persons)
    assert list(calibration.change(frame, frame)["subscale"].unique()) == ["one", "two"]
    assert report.tables["cutoffs"][["subscale", "cutoff"]].to_numpy().tolist() == [["two", 6]]
    again = RaschReport(frame, items={"one": "a*", "two": "b*"}, anchor=calibration, **options)
    assert list(again.tables["link"]["anchors"]) == [4, 4]
    with pytest.raises(DataError, match="each on a metric of its own"):
        RaschReport(frame, anchor=calibration, **options)
