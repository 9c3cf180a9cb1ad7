"""Choosing items, identifiers and groups, and long data."""

import numpy as np
import pandas as pd
import pytest
from surveys import LABELS, advice, as_text, refusal, same, survey

from raschreport import DataError, datasets
from raschreport.responses import prepare, prepare_long

CLEAN = survey()
N = len(CLEAN)
WORDS = CLEAN.set_axis(["sad", "tense", "tired", "afraid", "alone"], axis=1)


@pytest.mark.parametrize("frame", [CLEAN, WORDS], ids=["numbered", "words"])
def test_plain_items_need_no_naming(frame):
    responses = prepare(frame.assign(ID=np.arange(N) + 5001))
    same(responses, frame)
    assert responses.notes == ()


@pytest.mark.parametrize("frame", [CLEAN, WORDS], ids=["numbered", "words"])
@pytest.mark.parametrize(
    "extra",
    [
        {"sex": np.arange(N) % 4},
        {"kön": np.arange(N) % 2 + 1},
        {"alder": np.arange(N) % 9 + 18},
        {"gesamt": CLEAN.sum(axis=1)},
        {"form_complete": np.arange(N) % 3},
        {"weight": np.linspace(50, 90, N)},
        {"seen": pd.date_range("2024", periods=N)},
        {"tags": [[1]] * N},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_other_columns_lead_to_a_proposal(frame, extra):
    data = frame.assign(**extra)
    same(prepare(data, items=advice(refusal(data), "items")), frame)


@pytest.mark.parametrize(
    "extra", [{"q_total": CLEAN.q1 + CLEAN.q2}, {"q6": CLEAN.sum(axis=1)}, {"q2r": 3 - CLEAN.q2}]
)
def test_a_pattern_does_not_take_in_totals_or_reversed_copies(extra):
    data = CLEAN.assign(**extra)
    assert advice(refusal(data, items="q*"), "items") == list(CLEAN)
    assert len(prepare(data, items=list(data)).items) == 6


@pytest.mark.parametrize(
    "names",
    [
        [3, 1, 2, 0, 7],
        ["item", "draw", "q1", "q10", "é è"],
        ["a|b", "$5", "<script>", "{{< env HOME >}}", "=1+1"],
        ["a*", "ab", "a?", "a[1]", "a,b"],
        [("a", 1), ("a", 2), ("b", 1), ("b", 2), ("b", 3)],
    ],
)
def test_names_and_wording_are_kept_as_they_are(names):
    frame = CLEAN.set_axis(names, axis=1)
    responses = prepare(frame, items=names, reverse=[names[0]], labels={names[1]: "@fig-1 <b>"})
    same(responses, CLEAN.assign(q1=3 - CLEAN.q1))
    assert [item.column for item in responses.items] == names
    assert responses.items[1].wording == "@fig-1 <b>"


def test_mistaken_names():
    assert 'Did you mean "q1"' in refusal(CLEAN, items=["Q1", "q2"])
    assert '"x*" in items=' in refusal(CLEAN, items="x*")
    assert '"q5" in reverse=' in refusal(CLEAN, items=["q1", "q2"], reverse="q5")
    assert '"sex" in groups=' in refusal(CLEAN, groups="sex")
    assert "cannot be both" in refusal(CLEAN, items=list(CLEAN), groups="q1")
    assert "labels=" in refusal(CLEAN, labels={"x": "Mood"})
    assert '"q1" is repeated' in refusal(CLEAN.rename(columns={"q2": "q1"}))


def test_identifiers_are_checked_and_not_kept():
    frame = CLEAN.assign(code=[f"P{i}" for i in range(N - 2)] + [None, None])
    assert "P1" not in repr(prepare(frame, id="code"))
    assert '"P1" occurs more than once' in refusal(frame.replace("P7", "P1"), id="code")


@pytest.mark.parametrize(
    ("column", "categories", "codes"),
    [
        (["b", "a", "B ", None], ["a", "b"], [1, 0, 1, -1]),
        ([10, 2, 2.0, np.nan], ["2", "10"], [1, 0, 0, -1]),
        ([True, False, False, True], ["False", "True"], [1, 0, 0, 1]),
        (pd.Categorical(["m", "f", "m", "m"], ["x", "m", "f"]), ["m", "f"], [0, 1, 0, 0]),
        ([1, 2, 9, 1], ["1", "2"], [0, 1, -1, 0]),
        ([7, 8, 9, 7], ["7", "8", "9"], [0, 1, 2, 0]),
    ],
)
def test_groups(column, categories, codes):
    frame = CLEAN.assign(g=pd.Series(column).iloc[np.arange(N) % 4].array)
    group = prepare(frame, groups="g", missing=9).groups["g"]
    assert (list(group.categories), group.codes[:4].tolist()) == (categories, codes)


@pytest.mark.parametrize("column", [np.arange(N) % 50, np.arange(N) % 10 / 3, np.full(N, np.nan)])
def test_unusable_groups(column):
    assert "groups=" in refusal(CLEAN.assign(g=column), groups="g")


def long_form(frame):
    wide = frame.assign(who=[f"P{i}" for i in range(N)], g=["a", "b"] * (N // 2))
    return wide.melt(["who", "g"], var_name="what", value_name="answer")


COLUMNS = {"person": "who", "item": "what", "response": "answer"}


def test_long_data_equal_wide_data(tmp_path):
    data = long_form(as_text(CLEAN)).drop(index=N + 3)
    data.to_csv(tmp_path / "a.csv", index=False)
    expected = CLEAN.assign(q1=3 - CLEAN.q1, q2=CLEAN.q2.drop(3))
    for source in (data, tmp_path / "a.csv"):
        responses = prepare_long(source, **COLUMNS, groups="g", categories=LABELS, reverse="q1")
        same(responses, expected)
        assert responses.index.tolist() == [f"P{i}" for i in range(N)]
        assert responses.groups["g"][:3].tolist() == ["a", "b", "a"]


def test_long_data_in_any_order():
    responses = prepare_long(
        long_form(CLEAN + 1).sample(frac=1, random_state=0), **COLUMNS, items=["q4", "q2"]
    )
    same(responses, CLEAN.loc[[int(name[1:]) for name in responses.index], ["q4", "q2"]])


def test_mistakes_in_long_data():
    data = long_form(CLEAN)
    with pytest.raises(DataError, match=r'"P3" has more than one row for item "q2"'):
        prepare_long(pd.concat([data, data.iloc[[N + 3]]]), **COLUMNS)
    with pytest.raises(DataError, match=r'"P0" has more than one value of "g"'):
        prepare_long(data.assign(g=["z", *data.g[1:]]), **COLUMNS, groups="g")
    with pytest.raises(DataError, match="Row 1 of the data"):
        prepare_long(data.assign(who=[None, *data.who[1:]]), **COLUMNS)


def test_bundled_data():
    frame = datasets.phq9()
    responses = prepare(frame[frame.age >= 18], items="q*", groups="gender")
    assert list(frame) == [*(f"q{i}" for i in range(1, 10)), "gender", "age"]
    # The counts in the survey's published codebook.
    assert np.bincount(responses.values[:, 0] + 1)[1:].tolist() == [3792, 816, 280, 198]
    assert (responses.values >= 0).all(axis=1).sum() == 5068
    assert responses.items[1].wording == "Feeling down, depressed, or hopeless"
    assert responses.items[8].labels[0] == "Not at all"
    assert responses.notes == responses.cautions == ()
