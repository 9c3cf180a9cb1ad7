"""Identifiers, groups and covariates: what is known of each person."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from surveys import advice, refusal, same, survey

from raschreport.responses import encode, from_dataset, prepare, prepare_long, revise, to_dataset

CLEAN = survey()
N = len(CLEAN)
AGE = np.where(np.arange(N) == 3, np.nan, np.arange(N) % 70 + 5.0)
PEOPLE = CLEAN.assign(
    who=[f"{i:03}" for i in range(N)],
    age=AGE,
    sex=["m", "f", "f", None] * 50,
    ill=np.arange(N) % 3 == 0,
    arm=np.arange(N) % 2 + 1,
)
OPTIONS = {"groups": "arm", "covariates": ["age", "sex", "ill", "arm"], "missing": [7, 9]}


def check_covariates(responses):
    same(responses, CLEAN.iloc[:, : len(responses.items)])
    np.testing.assert_array_equal(responses.covariates["age"], AGE, strict=True)
    assert {name: responses.covariates[name].codes[:4].tolist() for name in ("sex", "ill", "arm")} == {
        "sex": [1, 0, 0, -1],
        "ill": [1, 0, 0, 1],
        "arm": [0, 1, 0, 1],
    }
    assert responses.ids.name == "who"
    assert responses.ids.tolist() == PEOPLE.who.tolist()
    assert responses.ids.index.equals(responses.index)


def test_covariates_and_ids_from_any_source_survive_revision_and_storage(tmp_path):
    PEOPLE.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    long = PEOPLE.melt(list(PEOPLE)[5:])
    for responses in (
        prepare(PEOPLE, id="who", **OPTIONS),
        prepare(tmp_path / "a.csv", id="who", **OPTIONS),
        prepare_long(long, person="who", id="who", item="variable", response="value", **OPTIONS),
    ):
        check_covariates(responses)
        to_dataset(revise(responses, drop="q5")[0]).to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
        check_covariates(from_dataset(xr.load_dataset(tmp_path / "a.nc", engine="h5netcdf")))


def test_new_people_keep_their_own_ids():
    responses = prepare(PEOPLE, id="who", **OPTIONS)
    assert encode(responses, PEOPLE[5:7]).ids.tolist() == ["005", "006"]
    assert (encode(responses, CLEAN).ids, encode(responses, CLEAN).covariates) == (None, {})


def test_a_labelled_column_is_a_factor_unless_few_of_its_values_have_labels():
    frame = PEOPLE.copy()
    frame.attrs["value_labels"] = {"arm": {1: "Usual", 2: "New"}, "age": {74: "74 or older"}}
    found = prepare(frame, items="q*", covariates=["arm", "age"]).covariates
    assert list(found["arm"].categories) == ["Usual", "New"]
    np.testing.assert_array_equal(found["age"], AGE)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (3, "the same"),
        ("a", "the same"),
        (np.nan, "empty"),
        (np.where(AGE == 9, np.inf, AGE), "infinite in row 5"),
        ([f"town {i % 31}" for i in range(N)], "up to 30"),
        (pd.date_range("2024", periods=N), "dates"),
        ([f"{1 + i % 40},500" for i in range(N)], "thousands"),
    ],
)
def test_unusable_covariates(column, message):
    found = refusal(CLEAN.assign(x=column), covariates="x")
    assert message in found
    assert "covariates=" in found


def test_a_covariate_is_a_column_and_not_an_item():
    assert '"x" in covariates=' in refusal(CLEAN, covariates="x")
    assert "cannot be both" in refusal(CLEAN, items=list(CLEAN), covariates="q1")


@pytest.mark.parametrize("code", [999, -9, "unknown"])
def test_a_missing_code_in_a_numeric_covariate_is_not_taken_for_a_value(code):
    frame = CLEAN.assign(age=pd.Series(AGE, dtype=object).fillna(code), q1=CLEAN.q1.replace(3, 9))
    message = refusal(frame, covariates="age", missing=9)
    responses = prepare(frame, covariates="age", missing=advice(message, "missing"))
    np.testing.assert_array_equal(responses.covariates["age"], AGE)
    same(responses, CLEAN.assign(q1=CLEAN.q1.replace(3, np.nan)))


@pytest.mark.parametrize(
    ("values", "missing", "groups"),
    [
        ([5, 7, 9, 11], [7, 9], ["5", "7", "9", "11"]),
        ([3, 5, 7, 9], [7, 9], ["3", "5", "7", "9"]),
        ([7, 9], [7, 9], ["7", "9"]),
        ([5, 6, 9] * 3 + [99], [9, 99], ["5", "6", "9"]),
        ([0, 1, 2, -1], [-1], ["0", "1", "2"]),
        (["EU", "NA", "APAC"], [], ["APAC", "EU", "NA"]),
        (["DE"] * 20 + ["ZA"] * 20 + ["NA"], [], ["DE", "NA", "ZA"]),
        (["Europe", "NA", "Asia"], [], ["Asia", "Europe", "NA"]),
        (["EU", "NA", "APAC"], ["NA"], ["APAC", "EU"]),
        (["Male", "Female"] * 5 + ["NA"], [], ["Female", "Male"]),
        ([1, 2, "NA"], [], ["1", "2"]),
    ],
)
def test_no_group_leaves_unmentioned(values, missing, groups):
    responses = prepare(CLEAN.assign(g=(values * N)[:N]), groups="g", missing=missing)
    assert list(responses.groups["g"].categories) == groups
    for value in set(map(str, values)) - set(groups):
        assert f'In g, "{value}" was read as no value.' in responses.notes


@pytest.mark.parametrize(("size", "kept"), [(9, False), (10, True)])
def test_an_item_put_only_to_a_small_group_is_left_out(size, kept):
    frame = CLEAN.assign(q3=CLEAN.q3[:8], site=["x"] * size + ["y"] * (N - size))
    responses = prepare(frame, items="q*", groups="site")
    assert [item.name for item in responses.items] == [name for name in CLEAN if kept or name != "q3"]
    assert responses.values[:, -1].tolist() == CLEAN.q5.tolist()
    assert any("q3 was left out" in note for note in responses.notes) != kept
