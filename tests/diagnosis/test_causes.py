"""Each planted cause is named, measured and mended."""

import numpy as np
import pytest

from raschreport.diagnosis import Diagnosis
from raschreport.responses import revise


def causes(diagnosis):
    return list(diagnosis.table["cause"])


def mended(diagnosis):
    return Diagnosis(revise(diagnosis.responses, **diagnosis.next_step)[0]).table.empty


def sets(step):
    return sorted(step["subscales"].values())


def named(items):
    return [f"q{i}" for i in items]


def test_a_sound_scale_has_no_row_and_no_step(survey):
    diagnosis = Diagnosis(survey(gap=1).responses(covariates="age"))
    assert diagnosis.table.empty
    assert list(diagnosis.table)[:4] == ["rank", "cause", "items", "consequence"]
    assert (diagnosis.next_step, diagnosis.outlook.end) == (None, "sound")
    assert not diagnosis.population.rejected


def test_dif_between_unlike_groups_is_split_and_measured(survey):
    data = survey(people=4000, gap=1.2)
    data.traits[:, 4] += data.focal
    diagnosis = Diagnosis(data.responses())
    assert causes(diagnosis) == ["dif"]
    assert diagnosis.next_step == {"split": {"q4": "sex"}}
    assert mended(diagnosis)
    finding = diagnosis.findings[0]
    assert finding.size == pytest.approx(1, abs=0.12)
    assert finding.after == pytest.approx(1.2, abs=0.1)
    assert finding.consequence == pytest.approx(-0.1, abs=0.03)  # one logit in one item of ten
    assert finding.trait_sd == pytest.approx(1.4, abs=0.06)
    assert finding.anchors == tuple(named([0, 1, 2, 3, 5, 6, 7, 8, 9]))
    odds = np.exp(np.cumsum([0, *(0.5 - data.thresholds[4] + data.thresholds[4].mean())]))
    assert finding.sum_score_gap == pytest.approx(2 * (odds @ np.arange(4) / odds.sum() - 1.5), abs=0.08)


def test_dif_along_a_covariate(survey):
    data = survey(people=2000)
    data.traits += 0.5 * data.age[:, None]
    data.traits[:, 2] -= 0.5 * data.age
    diagnosis = Diagnosis(data.responses(covariates="age"))
    assert (causes(diagnosis), diagnosis.next_step) == (["dif"], {"drop": ["q2"]})
    flagged = diagnosis.evidence("numeric_dif").query("flag")
    assert list(flagged["item"]) == ["q2"]
    assert flagged["estimate"].item() == pytest.approx(-0.5, abs=0.08)


def test_a_backward_item_is_reversed_and_wins_nothing_for_the_hurdle_model(survey):
    data = survey(offset=1.5)
    values = data.values()
    values[:, 6] = 3 - values[:, 6]
    diagnosis = Diagnosis(data.responses(values))
    assert (causes(diagnosis), diagnosis.next_step) == (["miskeyed"], {"reverse": ["q6"]})
    assert (diagnosis.choice.model, diagnosis.choice.reason) == ("pcm", "miskeyed")
    assert diagnosis.findings[0].consequence > 0.05
    assert mended(diagnosis)


@pytest.mark.parametrize("non_cases", [0, 0.35])
def test_two_clean_dimensions_become_subscales(survey, non_cases):
    data = survey(people=1500)
    data.traits[:, 6:] = 0.6 * data.traits[:, 6:] + data.noise(0.8 * 1.4)
    values = data.values() * (data.rng.random((1500, 1)) >= non_cases)
    diagnosis = Diagnosis(data.responses(values))
    assert causes(diagnosis) == ["dimensions"]
    assert sets(diagnosis.next_step) == [named(range(6)), named(range(6, 10))]
    assert diagnosis.findings[0].size == pytest.approx(0.6, abs=0.07)
    assert diagnosis.findings[0].non_cases == pytest.approx(non_cases, abs=0.04)
    assert {own.end for own in diagnosis.outlook.subscales.values()} == {"sound"}


def test_three_short_dimensions_are_not_taken_for_clusters(survey):
    data = survey(people=2000, items=12)
    data.traits = 0.75 * data.traits + np.hstack([data.noise(0.95) for _ in range(3)]).repeat(4, axis=1)
    assert sets(Diagnosis(data.responses()).next_step) == [named(range(n, n + 4)) for n in (0, 4, 8)]


def test_a_wording_factor_lowers_the_reliability_to_that_of_two_testlets(survey):
    data = survey(people=2000)
    data.traits[:, 5:] += data.noise(1.5)
    values = data.values()
    halves = np.column_stack([values[:, :5].sum(axis=1), values[:, 5:].sum(axis=1)])
    values[:, 5:] = 3 - values[:, 5:]
    diagnosis = Diagnosis(data.responses(values, reverse=named(range(5, 10))))
    assert causes(diagnosis) == ["wording"]
    assert diagnosis.next_step["subscales"]["Reversed"] == named(range(5, 10))
    alpha = 2 * (1 - halves.var(axis=0).sum() / halves.sum(axis=1).var())
    assert diagnosis.findings[0].after == pytest.approx(alpha, abs=0.04)
    assert diagnosis.evidence("contrast")["flag"].item()


def test_a_slope_that_differs_by_group(survey):
    data = survey()
    data.traits[:, 4] *= np.where(data.focal > 0, 1.9, 0.45)
    diagnosis = Diagnosis(data.responses())
    assert (causes(diagnosis), diagnosis.next_step) == (["nonuniform_dif"], {"drop": ["q4"]})
    flagged = diagnosis.evidence("nonuniform_dif").query("flag")
    assert list(flagged["item"]) == ["q4"]
    assert flagged["lower"].item() < 1.45 < flagged["upper"].item()


def test_a_flat_item_is_dropped(survey):
    data = survey(gap=1)
    data.traits[:, 5] *= 0.35
    diagnosis = Diagnosis(data.responses())
    assert (causes(diagnosis), diagnosis.next_step) == (["discrimination"], {"drop": ["q5"]})
    assert diagnosis.findings[0].size == pytest.approx(0.35, abs=0.08)
    assert 0.15 < diagnosis.findings[0].consequence < 0.5


def test_a_copied_answer_is_summed_and_the_sum_is_not_blamed(survey):
    data = survey(people=3000)
    values, copies = data.values(), data.rng.random(3000) < 0.6
    values[copies, 5] = values[copies, 4]
    diagnosis = Diagnosis(data.responses(values))
    assert (causes(diagnosis), diagnosis.next_step) == (["dependence"], {"combine": [["q4", "q5"]]})
    assert diagnosis.findings[0].consequence < 0
    summed = Diagnosis(revise(diagnosis.responses, **diagnosis.next_step)[0])
    assert summed.table.empty
    for name in ("slopes", "disorder"):
        row = summed.evidence(name).query("item == 'q4+q5'")
        assert not row["flag"].item()
    assert row["lower"].item() > 0  # its thresholds are indeed reversed


def test_a_sum_does_not_bury_dif(survey):
    data = survey(people=2000)
    data.traits[:, 3:5] += data.noise(1.5)
    data.traits[:, 3] += 1.2 * data.focal
    diagnosis = Diagnosis(data.responses())
    assert causes(diagnosis)[:2] == ["dependence", "dif"]
    assert diagnosis.next_step == {"combine": [["q3", "q4"]], "split": {"q3+q4": "sex"}}
    assert not diagnosis.buried_in(revise(diagnosis.responses, **diagnosis.next_step)[0])
    (buried,) = diagnosis.buried_in(revise(diagnosis.responses, combine=["q3", "q4"])[0])
    assert (buried.cause, buried.items) == ("dif", ("q3",))


@pytest.mark.parametrize("left", [0, 0.2])
def test_an_avoided_category_is_merged(survey, left):
    data = survey(categories=5)
    values = data.values()
    moved = (values[:, 4] == 2) & (data.rng.random(1000) >= left)
    values[moved, 4] += data.rng.choice([-1, 1], moved.sum()).astype(np.int8)
    diagnosis = Diagnosis(data.responses(values))
    assert causes(diagnosis) == ["disorder"]
    assert (diagnosis.findings[0].items, diagnosis.findings[0].categories) == (("q4",), (2,))
    assert mended(diagnosis)


def test_eleven_ordered_categories_in_a_small_sample_are_not_disordered(survey):
    diagnoses = [Diagnosis(survey(150, 12, 11, seed=seed).responses()) for seed in range(6)]
    assert sum(own.evidence("disorder")["flag"].sum() for own in diagnoses) <= 1
    assert not any("disorder" in causes(own) for own in diagnoses)


def test_answers_piled_at_an_end_are_no_reason_to_merge(survey):
    data = survey(people=3000, categories=7)
    data.thresholds[:, 1] = data.thresholds[:, 2] - 0.1
    data.thresholds[:, 0] = data.thresholds[:, 1] + 1.2
    diagnosis = Diagnosis(data.responses())
    assert diagnosis.table.empty
    assert [own.cause for own in diagnosis.findings] == ["disorder"]


def test_causes_that_change_nothing_are_reported_without_a_row_or_a_step(survey):
    data = survey(people=20_000)
    data.traits[:, 2] += 0.2 * data.focal
    data.traits[:, 6] *= 0.85
    data.traits[:, 8:] += data.noise(0.5)
    diagnosis = Diagnosis(data.responses())
    assert {own.cause for own in diagnosis.findings} == {"dependence", "dif", "discrimination"}
    assert all(own.step is None and np.isfinite(own.consequence) for own in diagnosis.findings)
    assert diagnosis.table.empty
    assert diagnosis.next_step is None


def test_small_shifts_matter_when_they_add_up(survey):
    data = survey(people=20_000, categories=2)
    data.traits[:, [1, 3, 6, 8]] += 0.45 * data.focal[:, None]
    assert Diagnosis(data.responses()).next_step == {"split": dict.fromkeys(named([1, 3, 6, 8]), "sex")}


def test_advice_stops_where_it_would_take_the_scale_apart(survey):
    data = survey(people=3000, items=9)
    data.traits *= np.geomspace(0.12, 2.5, 9)
    diagnosis = Diagnosis(data.responses())
    assert causes(diagnosis)[0] == "discrimination"
    assert diagnosis.next_step is None
    assert not diagnosis.outlook.worthwhile


def test_the_best_item_of_a_short_scale_stays(survey):
    data = survey(people=3000, items=4, categories=3)
    data.traits[:, 1] *= 2.5
    diagnosis = Diagnosis(data.responses())
    assert [(own.items, own.kept) for own in diagnosis.findings if own.matters] == [(("q1",), True)]
    assert (diagnosis.next_step, diagnosis.outlook.end) == (None, "costly")
    assert diagnosis.outlook.reliability_after < diagnosis.outlook.reliability_before - 0.06
