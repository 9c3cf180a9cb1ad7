"""Subscales and occasions as they are read, before anything is fitted."""

import numpy as np
import pandas as pd
import pytest
from designs_simulate import battery, trial
from hypothesis import given
from hypothesis import strategies as st

from raschreport import DataError, RaschReport
from raschreport.cli import main
from raschreport.responses import prepare, prepare_long, prepare_study, prepare_wide
from raschreport.responses.chronology import natural_order

LONG = trial(120, 0, items=4)
ITEMS = ["q1", "q2", "q3", "q4"]
WIDE = LONG.pivot(index=["id", "arm"], columns="visit", values=ITEMS)
WIDE = WIDE.set_axis([f"t{visit}_{item}" for item, visit in WIDE], axis=1).reset_index()
PARTS = battery(150, 0, np.eye(2), items=3)
ROLES = {"items": "q*", "id": "id", "time": "visit"}


def by_person(responses):
    """people x occasions x items."""
    return responses.values[responses.occasions.rows(responses.answered)]


@pytest.mark.parametrize(
    "order",
    [
        [2, 10, 11.5],
        ["T1", "T2", "T10"],
        ["week 2", "week 10"],
        ["pre", "post", "follow-up"],
        ["Pretest", "Posttest"],
        ["before", "after"],
        ["baseline", "6 weeks", "3 months", "1 year"],
        ["screening", "baseline", "week 4", "follow-up"],
        ["2023-12-01", "2024-02-01"],
        ["28/12/2023", "05/01/2024"],
        ["12/28/2023", "1/5/2024"],
        ["Dec 2023", "Apr 2024"],
        list(pd.to_datetime(["2023-12-01", "2024-02-01"])),
    ],
)
@given(st.randoms())
def test_occasions_take_their_natural_order(order, random):
    mixed = random.sample(order, len(order))
    assert [mixed[j] for j in natural_order(mixed)] == order


@pytest.mark.parametrize("names", [["01/02/2024", "02/01/2024"], ["spring", "autumn"], ["post", "6 months"]])
def test_an_order_in_doubt_is_not_guessed(names):
    assert natural_order(names) is None


def test_other_names_follow_the_rows_or_the_stated_order():
    frame = LONG.assign(visit=LONG["visit"].map({1: "spring", 2: "autumn"}))
    assert prepare_study(frame, **ROLES).occasions.labels == ("spring", "autumn")
    for mixed in (frame.sample(frac=1, random_state=0), frame.sort_values("visit")):
        with pytest.raises(DataError, match="occasions="):
            prepare_study(mixed, **ROLES)
        stated = prepare_study(mixed, **ROLES, occasions=["spring", "autumn"])
        levelled = mixed.astype({"visit": pd.CategoricalDtype(["spring", "autumn"])})
        assert stated.occasions.labels == prepare_study(levelled, **ROLES).occasions.labels
        assert stated.occasions.labels == ("spring", "autumn")


def test_every_layout_gives_the_same_people(tmp_path):
    expected = prepare_study(LONG, **ROLES, groups="arm", reverse="q2")
    WIDE.to_csv(tmp_path / "wide.csv", index=False)
    LONG.sample(frac=1, random_state=1).to_csv(tmp_path / "long.csv", index=False)
    occasions, cells = {"pre": "t1_*", "post": "t2_*"}, LONG.melt(["id", "visit", "arm"])
    layouts = [
        prepare_study(tmp_path / "long.csv", id="id", time="visit", groups="arm", reverse="q2"),
        prepare_wide(tmp_path / "wide.csv", occasions=occasions, id="id", groups="arm", reverse="t1_q2"),
        prepare_wide(
            WIDE.iloc[:, [*range(9, 2, -2), *range(0, 10, 2), 1]],
            occasions=occasions,
            groups="arm",
            reverse="q2",
        ),
        prepare_long(
            cells, person="id", item="variable", response="value", time="visit", groups="arm", reverse="q2"
        ),
    ]
    for found in layouts:
        assert [item.name for item in found.items] == ITEMS
        np.testing.assert_array_equal(by_person(found), by_person(expected))
        assert found.sizes("arm").tolist() == [60, 60]
        chosen = [own.independent[own.occasions.rows(own.answered)] for own in (found, expected)]
        np.testing.assert_array_equal(*chosen)


def test_a_group_that_is_recorded_once_holds_throughout():
    frame = LONG.assign(arm=LONG["arm"].where(LONG["visit"] == 1))
    found = prepare_study(frame, **ROLES, groups="arm")
    assert list(found.groups["arm"]) == list(LONG["arm"])
    assert not found.notes


def test_few_people_stay_few_however_often_they_came():
    frame = trial(60, 0, occasions=4, items=4)
    frame["site"] = np.where(frame["id"] < 5, "small", "large")
    with pytest.warns(UserWarning, match="Only 60 people"):
        report = RaschReport(frame, **ROLES, groups="site")
    with pytest.raises(DataError, match="cannot be split"):
        report.revise(split={"q1": "site"})


def test_a_subscale_is_coded_as_it_would_be_alone():
    frame = PARTS.assign(
        **{name: 2 * PARTS[name].clip(0, 1) + PARTS[name] % 2 + 1 for name in ("b1", "b2", "b3")}
    )
    parts = prepare_study(frame, items={"a": "a*", "b": "b*"}, reverse="a1", labels={"b1": "Tired"})
    for name, options in (("a", {"reverse": "a1"}), ("b", {"labels": {"b1": "Tired"}})):
        alone = prepare(frame, items=f"{name}*", **options)
        assert (parts[name].items, parts[name].lowest) == (alone.items, alone.lowest)


def test_advice_on_a_key_keeps_the_other_subscales_reversed():
    frame = battery(400, 0, np.eye(2)).assign(a1=lambda own: 3 - own["a1"], b2=lambda own: 3 - own["b2"])
    with pytest.warns(UserWarning, match=r'Subscale "b".*reverse=\["b2", "a1"\]'):
        RaschReport(frame, items={"a": "a*", "b": "b*"}, reverse="a1")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (PARTS, {"items": {"x": "a*", "y": ["a1", "b1"]}}, 'Item "a1" is in two subscales'),
        (PARTS, {"items": {"x": "a*", "y": "b1"}}, 'Subscale "y" has only one item'),
        (PARTS, {"items": {"x": "a*"}}, "from 2 to 12"),
        (PARTS, {"items": dict.fromkeys("abcdefghijklm", "a*")}, "from 2 to 12"),
        (LONG, {"items": "q*", "time": "visit"}, "time= needs id="),
        (LONG, {"items": "q*", "id": "id"}, "time="),
        (pd.concat([LONG, LONG[5:6]]), ROLES, 'more than once on occasion "1": rows 6 and 241'),
        (LONG.assign(id=range(240)), ROLES, 'Occasion "2" shares nobody with the first'),
        (LONG.assign(visit=range(240)), ROLES, "from 2 to 12"),
        (LONG[:120], ROLES, "1 occasion"),
        (LONG.assign(id=LONG["id"].mask(LONG.index == 3)), ROLES, 'Row 4 .* no "id"'),
        (LONG.assign(arm=LONG["visit"]), ROLES | {"groups": "arm"}, "more than one value"),
        (LONG, ROLES | {"covariates": "arm"}, "covariates= cannot be used with occasions"),
        (LONG, ROLES | {"occasions": [1, 3]}, 'occasions= has "3"'),
    ],
)
def test_bad_input_is_refused_at_once(data, options, message):
    with pytest.raises(DataError, match=message):
        RaschReport(data, **options)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (WIDE.drop(columns="t2_q4"), 'different numbers of items: "pre" has 4 and "post" has 3'),
        (WIDE.rename(columns={"t2_q4": "t2_q5"}), '"t2_q5" cannot be matched'),
        (WIDE.assign(**{f"t2_{item}": np.nan for item in ITEMS}), "1 occasion"),
    ],
)
def test_occasions_must_have_the_same_items(frame, message):
    with pytest.raises(DataError, match=message):
        RaschReport.from_wide(frame, occasions={"pre": "t1_*", "post": "t2_*"})


@pytest.mark.parametrize(
    ("frame", "words", "expected"),
    [
        (PARTS, ["--items", "mood=a*", "sleep=b1,b2", "b3"], "Subscale sleep: 150 respondents, 3 items"),
        (PARTS, ["--subscales", '{"mood": "a*", "sleep": "b*"}'], "Subscale mood: 150 respondents, 3 items"),
        (LONG, ["--items", "q*", "--id", "id", "--time", "visit"], "120 respondents, 4 items"),
        (WIDE, ["--occasions", "pre=t1_*", "post=t2_*"], "Occasions by time: pre (120); post (120)"),
    ],
)
def test_the_command_takes_both(frame, words, expected, tmp_path, capsys):
    frame.to_csv(tmp_path / "data.csv", index=False)
    assert main([str(tmp_path / "data.csv"), "--check", *words]) == 0
    assert expected in capsys.readouterr().out
