"""Revising, coding new people, and storing: the three must agree."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from surveys import LABELS, as_text, same, survey

from raschreport import DataError
from raschreport.responses import Split, encode, from_dataset, prepare, revise, to_dataset

CLEAN = survey().astype(float)
CLEAN.loc[0, "q2"] = np.nan
GROUP = pd.Series(["f", "m", "m", None] * 50)
RAW = (CLEAN + 1).assign(q5=4 - CLEAN.q5, sex=GROUP).fillna({"q2": 9})
OPTIONS = {"items": "q*", "groups": "sex", "missing": 9, "reverse": "q5", "categories": LABELS}
BASE = prepare(RAW, **OPTIONS)


def test_drop():
    revised, text = revise(BASE, drop="q3")
    same(revised, CLEAN.drop(columns="q3"))
    assert text == "Dropped q3."
    assert revised.notes == (*BASE.notes, text)
    same(encode(revised, RAW.drop(columns=["q3", "sex"])), CLEAN.drop(columns="q3"))


def test_recode_uses_the_codes_shown_and_leaves_no_gap():
    revised, text = revise(BASE, recode={3: 2})
    same(revised, CLEAN.replace({2: 1, 3: 2}))
    assert revised.items[0].labels == ("Never", "Sometimes / Often", "Always")
    assert text == "Merged codes 2 and 3 in all items, leaving codes 1 to 3."
    same(revise(BASE, recode={"q1": {1: 2}})[0], CLEAN.assign(q1=(CLEAN.q1 - 1).clip(lower=0)))
    same(revise(BASE, recode={2: 1, 3: 2, 4: 2})[0], CLEAN // 2)


@pytest.mark.parametrize(
    ("combine", "name"),
    [(["q2", "q4"], "q2+q4"), ([["q2", "q4"]], "q2+q4"), ({"mood": ["q2", "q4"]}, "mood")],
)
def test_combine(combine, name):
    revised, text = revise(BASE, combine=combine)
    same(revised, CLEAN.assign(q2=CLEAN.q2 + CLEAN.q4).drop(columns="q4"))
    assert (revised.items[1].name, revised.items[1].top) == (name, 6)
    assert "missing for 1 person" in text


def test_split():
    revised, text = revise(BASE, split={"q1": "sex"})
    parts = [CLEAN.q1.where(GROUP.eq(level)) for level in "fm"]
    same(revised, pd.concat([*parts, CLEAN.iloc[:, 1:]], axis=1))
    assert [item.name for item in revised.items[:2]] == ["q1 (f)", "q1 (m)"]
    assert "50 responses" in text
    with pytest.raises(DataError, match='"x"'):
        encode(revised, RAW.assign(sex="x"))


def test_cautions_are_recomputed():
    opposed = prepare(RAW, items="q*", missing=9)
    assert opposed.cautions
    assert revise(opposed, drop="q5")[0].cautions == ()


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({}, "Nothing to revise"),
        ({"drop": "q9"}, "q9"),
        ({"drop": ["q1", "q2", "q3", "q4"]}, "fewer than two"),
        ({"drop": "q*", "recode": {2: 1}}, "fewer than two"),
        ({"recode": {4: 1}}, "order"),
        ({"recode": {0: 1}}, "codes are 1 to 4"),
        ({"recode": {2: 2}}, "merges no"),
        ({"recode": [3, 2]}, "mapping"),
        ({"recode": {3: 2, "q1": {3: 2}}}, "either"),
        ({"recode": {2: 1, 3: 1, 4: 1}}, "fewer than two"),
        ({"combine": ["q1"]}, "two or more"),
        ({"combine": [["q1", "q2"], ["q2", "q3"]]}, "q2"),
        ({"combine": {"q3": ["q1", "q2"]}}, "already"),
        ({"split": {"q1": "age"}}, "groups="),
    ],
)
def test_mistakes(step, message):
    with pytest.raises(DataError, match=message):
        revise(BASE, **step)


STEPS = [
    {"drop": "q1"},
    {"recode": {2: 1}},
    {"reverse": "q4"},
    {"combine": ["q2", "q3"], "split": {"q2+q3": "sex"}},
    {"split": {"q5": "sex"}, "recode": {"q4": {3: 2}}},
]


@given(st.lists(st.sampled_from(STEPS), unique_by=str), st.integers(0, len(RAW) - 1))
def test_new_people_are_coded_like_the_sample_after_any_rounds(steps, row):
    responses = BASE
    for step in steps:
        responses = from_dataset(to_dataset(revise(responses, **step)[0]))
    np.testing.assert_array_equal(encode(responses, RAW.iloc[:, ::-1]).values, responses.values)
    one = encode(responses, RAW.iloc[[row]])
    assert (one.values.tolist(), one.index.tolist()) == ([responses.values[row].tolist()], [row])


def test_new_people_from_a_file_of_labels(tmp_path):
    new = survey(3, seed=4)
    as_text(new).to_csv(tmp_path / "new.csv", index=False)
    same(encode(BASE, tmp_path / "new.csv"), new.assign(q5=3 - new.q5))


def test_new_people_outside_the_coding():
    for code in (0, 5, 2.5, "x"):
        with pytest.raises(DataError, match=f'"q1" of the new data has "{code}"'):
            encode(BASE, RAW.assign(q1=code))
    with pytest.raises(DataError, match='no column "q4"'):
        encode(BASE, RAW.drop(columns="q4"))


NUMBERS = np.arange(len(RAW))


@pytest.mark.parametrize(
    "index",
    [
        RAW.index,
        pd.Index(NUMBERS // 2, name="visit"),
        pd.Index([None, *(f"é{i}" for i in NUMBERS[1:])]),
        pd.Index([i if i % 2 else str(i) for i in range(len(RAW))]),
        pd.DatetimeIndex(pd.date_range("2024", periods=len(RAW), tz="Europe/Oslo"), freq=None),
        pd.period_range("2024", periods=len(RAW), freq="M"),
        pd.CategoricalIndex(["b", "a"] * 100),
        pd.MultiIndex.from_arrays([["a", "b"] * 100, NUMBERS], names=["site/x", 0]),
    ],
    ids=lambda index: f"{type(index).__name__}-{index.dtype}",
)
def test_netcdf_round_trip(tmp_path, index):
    frame = RAW.rename(columns={"q1": 7, "sex": "a/b"}).set_axis(index)
    original = prepare(frame, items=[7, "q2", "q5"], groups="a/b", missing=9, labels={7: "Glädje"})
    to_dataset(original).to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    loaded = from_dataset(xr.load_dataset(tmp_path / "a.nc", engine="h5netcdf"))
    np.testing.assert_array_equal(loaded.values, original.values, strict=True)
    pd.testing.assert_index_equal(loaded.index, index)
    pd.testing.assert_extension_array_equal(loaded.groups["a/b"], original.groups["a/b"])
    for field in ("items", "lowest", "notes", "cautions", "group_coding"):
        assert getattr(loaded, field) == getattr(original, field)


def test_reverse_equals_the_constructor_and_toggles():
    revised, text = revise(BASE, reverse=["q1", "q5"])
    direct = prepare(RAW, **OPTIONS | {"reverse": "q1"})
    assert revised.items == direct.items
    np.testing.assert_array_equal(revised.values, direct.values, strict=True)
    assert [item.reversed for item in revised.items] == [True, False, False, False, False]
    assert text == "Items q1 and q5 were reversed, so that 1 became 4 and 4 became 1."


def test_a_right_or_wrong_item_among_longer_ones_reverses_within_its_two_codes():
    frame = survey().assign(q2=lambda f: f.q2.clip(upper=1))
    revised, _ = revise(prepare(frame), reverse="q2")
    same(revised, frame.assign(q2=1 - frame.q2))
    same(encode(revised, frame), frame.assign(q2=1 - frame.q2))


def test_a_revised_item_reverses_whole():
    summed, _ = revise(BASE, recode={"q1": {2: 1}}, combine={"both": ["q1", "q2"]})
    turned, _ = revise(summed, reverse="both")
    expected = CLEAN.assign(q1=5 - (CLEAN.q1 - 1).clip(lower=0) - CLEAN.q2).drop(columns="q2")
    same(turned, expected)
    same(encode(turned, RAW), expected)
    assert (turned.items[0].reversed, turned.items[0].parts) == (True, ("q1", "q2"))


def test_long_sums_get_short_names_and_still_answer_to_their_parts():
    words = survey(items=6).set_axis(["afraid", "anxious", "nervous", "gloomy", "unhappy", "sad"], axis=1)
    revised, _ = revise(prepare(words), combine=[list(words)[:3], list(words)[3:]])
    assert [(item.name, item.wording) for item in revised.items] == [
        ("Sum 1", "afraid + anxious + nervous"),
        ("Sum 2", "gloomy + unhappy + sad"),
    ]
    assert revise(revised, reverse="gloomy+unhappy+sad")[0].items[1].reversed


@pytest.mark.parametrize("small", ["a", "z"])
def test_a_small_group_gets_no_item_and_loses_no_answer(small):
    sex = pd.Series([small] * 9 + ["f", "m"] * 100)[:200]
    revised, text = revise(prepare(RAW.assign(sex=sex), **OPTIONS), split={"q1": "sex"})
    parts = [CLEAN.q1.where(sex != "m"), CLEAN.q1.where(sex == "m")]
    same(revised, pd.concat([*parts, CLEAN.iloc[:, 1:]], axis=1))
    assert [item.split for item in revised.items[:3]] == [
        Split("sex", ("f", small), "q1"),
        Split("sex", ("m",), "q1"),
        None,
    ]
    assert f"q1 (f) also holds the group {small}" in text
    np.testing.assert_array_equal(encode(revised, RAW.assign(sex=sex)).values, revised.values)
    with pytest.raises(DataError, match="10 or more"):
        revise(prepare(RAW.assign(sex=sex.replace("m", "f")), **OPTIONS), split={"q1": "sex"})


def test_the_facts_of_items_are_recovered_from_format_1():
    first, _ = revise(BASE, reverse="q4", combine={"late": ["q4", "q5"]}, split={"late": "sex", "q1": "sex"})
    revised, _ = revise(first, combine=["q1 (f)", "q2"])
    dataset = to_dataset(revised)

    def older(facts):
        if within := facts.get("within"):
            facts["within"] = [within["variable"], within["groups"][0]]
        later = ("top", "reversed", "stated") if "missing_ranges" in facts else ("covariates",)
        return {key: value for key, value in facts.items() if key not in later}

    stored = json.dumps(json.loads(dataset["description"].to_numpy().tobytes(), object_hook=older))
    content = ("bytes", np.frombuffer(stored.encode(), np.uint8))
    loaded = from_dataset(dataset.drop_vars("description").assign(description=content))
    assert [(item.parts, item.reversed, item.split) for item in loaded.items] == [
        (("q1", "q2"), False, Split("sex", ("f",), "q1")),
        (("q1",), False, Split("sex", ("m",), "q1")),
        (("q3",), False, None),
        (("q4", "q5"), True, Split("sex", ("f",), "late")),
        (("q4", "q5"), True, Split("sex", ("m",), "late")),
    ]
