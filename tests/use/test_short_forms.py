from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_truth import STEPS, chances, estimates, named, scores
from pandas.testing import assert_frame_equal

from raschreport import DataError, RaschReport
from raschreport.cli import main
from raschreport.statistics import short_forms

NODES = np.linspace(-5, 5, 101)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


def information(traits, thresholds):
    table, codes = chances(traits, thresholds), np.arange(len(thresholds) + 1)
    return table @ codes**2 - (table @ codes) ** 2


def items_of(report):
    return list(report.tables["item_locations"].query("scale == 'pcm'")["item"])


@pytest.mark.parametrize("length", [2, 4, 7])
def test_it_is_as_informative_as_the_best_of_all_subsets(ten, length):
    by_item, mean, sd = estimates(ten)
    average = {item: information(mean + sd * NODES, own) @ WEIGHTS for item, own in by_item.items()}
    best = max(sum(average[item] for item in subset) for subset in combinations(average, length))
    assert sum(average[item] for item in items_of(ten.short_form(length))) > 0.99 * best


@given(st.integers(0, 999), st.integers(2, 8), st.booleans())
def test_the_search_for_long_tests_comes_within_one_percent_of_trying_all(seed, length, at_cutoffs):
    rng = np.random.default_rng(seed)
    traits, weights = (rng.normal(size=2), np.ones(2)) if at_cutoffs else (1.5 * NODES, WEIGHTS)
    curves = np.array(
        [information(traits, rng.normal(0, 1.2) + np.sort(rng.normal(size=3))) for _ in range(11)]
    )
    faults = np.zeros((11, 11))
    faults[0, 0] = faults[1, 2] = faults[2, 1] = 1
    choices = short_forms.Choices(curves, weights, None if at_cutoffs else 2.25, faults)
    exact = choices.best(length)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(short_forms, "MOST_SUBSETS", 0)
        swapped = choices.best(length)
    merit = [
        (1 / (1 / own @ weights) if at_cutoffs else own @ weights)
        for own in (curves[exact].sum(0), curves[swapped].sum(0))
    ]
    assert merit[1] > 0.99 * merit[0]
    assert len(swapped) == length
    assert not faults[np.ix_(swapped, swapped)].any()


def test_it_avoids_a_dependent_pair_and_serves_the_cutoff():
    rng = np.random.default_rng(3)
    traits = np.tile(rng.normal(0, 1.3, (1000, 1)), 10)
    traits[:, [8, 9]] += rng.normal(0, 1.5, (1000, 1))
    options = {"model": "pcm", "population": "normal", "draws": 300, "progress": False}
    report = RaschReport(named(scores(traits, STEPS, rng)), cutoffs=[24], **options)
    short = report.short_form(3)
    assert len({"q8", "q9"} & set(items_of(short))) == 1
    assert {"q6", "q7"} < set(items_of(short))
    full, own = (each.tables["cutoffs"].iloc[0] for each in (report, short))
    assert own["measure"] == full["measure"]
    assert own["score"] <= 9
    assert own["accuracy"] < full["accuracy"]
    assert "avoids what the full scale’s diagnosis found fault with: the pair q8–q9" in repr(
        short.sections["short_form"]
    )


def test_it_has_the_full_scales_metric_and_uncertainty(revised, clinic, tmp_path):
    short = revised.short_form(["q1", "q4", "q7"])
    assert items_of(short) == ["q1", "q4 (north)", "q4 (south)", "q7"]
    full = revised.tables["thresholds"]
    assert_frame_equal(
        short.tables["thresholds"], full[full["item"].isin(items_of(short))].reset_index(drop=True)
    )
    blanked = revised.score(clinic.assign(**dict.fromkeys(["q2", "q3", "q5", "q6"], 9)))
    assert_frame_equal(short.persons.filter(like="eap"), blanked.filter(like="eap"), atol=0.01)
    loaded = RaschReport.load(short.save(tmp_path / "short.nc"), progress=False)
    for name in ("thresholds", "population", "short_to_full", "cutoffs"):
        assert_frame_equal(loaded.tables[name], short.tables[name])
    assert "on the full scale’s metric" in repr(short.sections["methods"])


def test_the_tables_of_lengths_and_of_sums_agree_with_simulation(ten):
    (by_item, mean, sd), short, rng = estimates(ten), ten.short_form(4), np.random.default_rng(0)
    traits = pd.Series(rng.normal(mean, sd, 200_000))
    values = named(scores(traits.to_numpy(), list(by_item.values()), rng))
    own, full = values[items_of(short)].sum(axis=1), values.sum(axis=1)
    table, lengths = short.tables["short_to_full"], short.tables["short_forms"].set_index("length")
    np.testing.assert_allclose(table["full"], full.groupby(own).mean(), atol=0.1)
    np.testing.assert_allclose(table["upper"], full.groupby(own).quantile(0.975), atol=1)
    explained = [traits.groupby(total).transform("mean").var() / traits.var() for total in (own, full)]
    assert list(lengths["reliability"][[4, 10]]) == pytest.approx(explained, abs=0.003)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [(1, "at least two"), (10, "fewer than all"), (2.5, "whole number"), (["q1", "x"], "no item")],
)
def test_an_impossible_short_form_is_refused(ten, wanted, message):
    with pytest.raises(DataError, match=message):
        ten.short_form(wanted)


def test_the_command_shortens_a_saved_report(ten, tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(RaschReport, "render", lambda report, *_: made.append(items_of(report)))
    for words in (["3"], ["q1", "q7"]):
        assert main([str(ten.save(tmp_path / "fit.nc")), "--short-form", *words, "--no-progress"]) == 0
    assert made == [items_of(ten.short_form(3)), ["q1", "q7"]]
