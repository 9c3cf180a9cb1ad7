import numpy as np
import pytest
from known_truth import chances, estimates, hurdle_traits, hurdle_values, scores
from scipy.optimize import brentq
from scipy.special import expit

from raschreport import DataError, RaschReport
from raschreport.cli import main

RATES = ["accuracy", "consistency", "sensitivity", "specificity"]


def counted(truly, first, second):
    return [np.mean(truly == first), np.mean(first == second), first[truly].mean(), 1 - first[~truly].mean()]


def expected_sum(traits, thresholds):
    return sum(chances(np.atleast_1d(traits), own) @ np.arange(len(own) + 1) for own in thresholds)


def test_the_rates_agree_with_simulation_in_the_questionnaires_own_codes(original):
    (by_item, mean, sd), rng = estimates(original), np.random.default_rng(0)
    thresholds, traits = list(by_item.values()), rng.normal(mean, sd, 200_000)
    # The codes start at 1, so a sum of 16 is 8 above the least.
    measure = brentq(lambda trait: expected_sum(trait, thresholds).item() - 7.5, -9, 9)
    twice = [scores(traits, thresholds, rng).sum(axis=1) >= 8 for _ in range(2)]
    row = original.tables["cutoffs"].iloc[0]
    assert list(row[RATES]) == pytest.approx(counted(traits > measure, *twice), abs=0.004)
    information = np.diff(expected_sum(measure + np.array([0, 1e-5]), thresholds)).item() / 1e-5
    assert [row["measure"], row["se"]] == pytest.approx([measure, information**-0.5], abs=0.01)
    assert all(row[f"{rate}_lower"] < row[rate] < row[f"{rate}_upper"] < row[rate] + 0.03 for rate in RATES)


def test_so_do_the_hurdle_models(original):
    rng = np.random.default_rng(0)
    traits = hurdle_traits(original, 200_000, rng)
    presence, severity = (estimates(original, scale)[0].values() for scale in ("presence", "severity"))
    expected = sum(
        expit(traits[0] - hurdle) * (1 + expected_sum(traits[1], [steps]))
        for hurdle, steps in zip(presence, severity, strict=True)
    )
    twice = [hurdle_values(original, traits, rng).sum(axis=1) >= 8 for _ in range(2)]
    found = original.tables["cutoffs_hurdle"].iloc[0]
    assert list(found[RATES]) == pytest.approx(counted(expected > 7.5, *twice), abs=0.005)


def test_a_group_with_an_easier_item_reaches_the_cutoff_sooner(original):
    groups = original.tables["cutoffs_by_group"].set_index("group")
    assert list(groups.index) == ["north", "south"]
    north, south = groups.loc["north"], groups.loc["south"]
    assert north["measure_upper"] < original.tables["cutoffs"]["measure"].item() < south["measure_lower"]
    assert north["sensitivity"] > south["sensitivity"]
    assert north["specificity"] < south["specificity"]
    assert "cut-off of 16 or more" in repr(original.sections["summary"])
    assert "not against a diagnosis" in repr(original.sections["summary"])


def test_a_revision_that_changes_the_sum_keeps_the_share_who_reach_the_cutoff(original, revised, clinic):
    codes = clinic.filter(like="q").assign(q2=5 - clinic["q2"])[(clinic.filter(like="q") != 9).all(axis=1)]
    points = codes.drop(columns="q0").assign(q5=0, q6=(codes["q5"].clip(upper=3) + codes["q6"]).clip(upper=6))
    row, south = revised.tables["cutoffs_by_group"].set_index("group").loc["south"], clinic["site"] == "south"
    share = (codes.sum(axis=1) >= 16).mean()
    assert row["cutoff"] == 16
    assert row["score"] < 16
    assert revised.tables["cutoffs"]["share"].item() == pytest.approx(share, abs=0.04)
    assert row["share"] == pytest.approx((points.sum(axis=1)[south] >= row["score"]).mean(), abs=0.04)
    kept = original.revise(combine=[["q5", "q6"]], split={"q4": "site"})
    assert kept._analysis.terms.cutoffs == original._analysis.terms.cutoffs


@pytest.mark.filterwarnings("ignore:Item q3 runs against")
def test_mending_a_key_leaves_a_carried_cutoff_at_its_sum(original):
    shorter = original.revise(reverse=["q3"]).revise(drop=["q0"])
    both, form = [shorter._analysis, shorter.revise(reverse=["q3"])._analysis], np.ones(7, dtype=bool)
    assert len({own.terms.cutoffs[0].on(own.responses, form) for own in both}) == 1


def test_an_item_that_does_not_vary_still_counts_in_the_sum(clinic):
    frame = clinic.filter(like="q").assign(q8=2)
    options = {"missing": [9], "reverse": ["q2"], "progress": False}
    with pytest.raises(DataError, match="runs from 10 to 33"):
        RaschReport(frame, cutoffs=[10], items="q*", **options)


@pytest.mark.parametrize(
    ("cutoffs", "message"),
    [
        ([8], "from 9 to 31"),
        ([32], "outside the range"),
        ([9.5], "whole sum"),
        ({"a": [9]}, "no such subscale"),
    ],
)
def test_a_cutoff_that_divides_nobody_is_refused(clinic, cutoffs, message):
    with pytest.raises(DataError, match=message):
        RaschReport(clinic, items="q*", missing=[9], reverse=["q2"], cutoffs=cutoffs)


@pytest.mark.parametrize(
    ("words", "cutoffs"),
    [([], [10]), (["--cutoffs", "5,15"], [5, 15]), (["--items", "q1", "q2", "q3"], [])],
)
def test_the_demo_has_the_usual_cutoff_while_it_has_the_usual_items(monkeypatch, words, cutoffs):
    made = []
    monkeypatch.setattr(RaschReport, "render", lambda report, *_: made.append(report))
    assert main(["demo", *words]) == 0
    assert [own.given for own in made[0]._analysis.terms.cutoffs] == cutoffs
