"""Revising, coding new people, and storing: the three must agree."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from surveys import LABELS, as_text, same, survey

from raschreport import DataError
from raschreport.responses import encode, from_dataset, prepare, revise, to_dataset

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
