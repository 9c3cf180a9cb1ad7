"""The label decides the score, never its position or its code."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from surveys import as_text, labelled, refusal, remedies, same, survey

from raschreport import DataError
from raschreport.responses import encode, from_dataset, prepare, prepare_long, to_dataset

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
CLEAN = survey(top=4)
USUAL = dict(enumerate(AGREE, 1))


def coded(codes, frame=CLEAN, labels=AGREE):
    """The frame in these codes, with each code's label."""
    return labelled(frame.map(codes.__getitem__), dict(zip(codes, labels, strict=True)))


def saved(frame, path):
    write = pyreadstat.write_sav if path.suffix == ".sav" else pyreadstat.write_dta
    write(frame, path, variable_value_labels=frame.attrs["value_labels"])
    return path


CODES = st.lists(st.integers(-3, 12), min_size=5, max_size=5, unique=True)


@given(CODES, CODES, CODES)
def test_any_codes_give_the_scores_of_their_labels(codes, of_one_item, of_new_people):
    frame = labelled(
        coded(codes).assign(q3=coded(of_one_item).q3),
        dict(zip(codes, AGREE, strict=True)),
        q3=dict(zip(of_one_item, AGREE, strict=True)),
    )
    responses = prepare(frame, items=list(frame), categories=AGREE)
    same(responses, CLEAN)
    assert {item.labels for item in responses.items} == {tuple(AGREE)}
    stored = from_dataset(to_dataset(responses))
    for new in (frame, coded(of_new_people), as_text(CLEAN, AGREE)):
        same(encode(stored, new), CLEAN)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("a.sav", [5, 4, 3, 2, 1]),
        ("a.dta", [4, 1, 5, 2, 3]),
        ("a.sav", ["SD", "D", "N", "A", "SA"]),
        ("a.sav", ["A5", "A4", "A3", "A2", "A1"]),
        ("a.sav", list("54321")),
    ],
)
def test_files_with_codes_in_another_order(tmp_path, name, codes):
    path = saved(coded(codes), tmp_path / name)
    responses = prepare(path, categories=[label.upper() for label in AGREE], reverse="q2")
    same(responses, CLEAN.assign(q2=4 - CLEAN.q2))
    same(encode(responses, path), CLEAN.assign(q2=4 - CLEAN.q2))


def test_yes_before_no():
    frame = survey(top=1)
    same(prepare(coded([2, 1], frame, ["No", "Yes"]), categories=["No", "Yes"]), frame)


def test_long_data_are_scored_by_label(tmp_path):
    long = coded([5, 4, 3, 2, 1]).reset_index(names="who").melt("who", var_name="item", value_name="answer")
    long.attrs = {"value_labels": {"answer": dict(zip([5, 4, 3, 2, 1], AGREE, strict=True))}}
    path = saved(long, tmp_path / "a.sav")
    same(prepare_long(path, person="who", item="item", response="answer", categories=AGREE), CLEAN)


def test_labels_of_the_ends_alone_give_the_direction():
    frame = labelled(5 - CLEAN, {5: AGREE[0], 1: AGREE[-1]})
    same(prepare(frame, categories=AGREE), CLEAN)


def test_labels_that_match_none_are_not_laid_over_the_codes():
    own = ["stimme nicht zu", "eher nicht", "teils", "eher", "stimme zu"]
    frame = coded([5, 4, 3, 2, 1], labels=own)
    assert "inner list" in refusal(frame, categories=AGREE)
    responses = prepare(frame, categories=list(map(list, zip(AGREE, own, strict=True))))
    same(responses, CLEAN)
    assert responses.items[0].labels == tuple(AGREE)


@pytest.mark.parametrize("codes", [[2, 3, 4, 5, 6], [0, 1, 2, 3, 4], [11, 12, 13, 14, 15], [1, 2, 4, 5, 6]])
@pytest.mark.parametrize("options", [{}, {"categories": AGREE}, {"items": None}], ids=str)
def test_one_item_under_other_codes(codes, options):
    frame = labelled((CLEAN + 1).assign(q3=coded(codes).q3), USUAL, q3=dict(zip(codes, AGREE, strict=True)))
    responses = prepare(frame, **{"items": "q*", "reverse": "q3"} | options)
    same(responses, CLEAN.assign(q3=4 - CLEAN.q3))
    same(encode(responses, frame), CLEAN.assign(q3=4 - CLEAN.q3))


def test_one_item_with_its_labels_in_another_order():
    scrambled = labelled(
        (CLEAN + 1).assign(q3=coded([2, 5, 1, 3, 4]).q3),
        USUAL,
        q3=dict(zip([2, 5, 1, 3, 4], AGREE, strict=True)),
    )
    same(prepare(scrambled), CLEAN)
    backwards = dict(enumerate(AGREE[::-1], 1))
    by_label = prepare(labelled((CLEAN + 1).assign(q3=5 - CLEAN.q3), USUAL, q3=backwards))
    same(by_label, CLEAN)
    reversed_already = prepare(labelled(CLEAN + 1, USUAL, q3=backwards))
    same(reversed_already, CLEAN)
    assert "scored by label" in by_label.notes[0]
    assert "reversed already" in reversed_already.notes[0]


@pytest.mark.parametrize("unused", [{"q3": 1}, {"q3": 0}, {"q1": 4}, {"q1": 1, "q2": 3, "q3": 0}], ids=str)
@pytest.mark.parametrize("reader", [pd.read_stata, str])
def test_a_level_that_an_item_lacks_leaves_its_gap(tmp_path, unused, reader):
    frame = CLEAN.assign(**{name: CLEAN[name].replace(value, 2) for name, value in unused.items()})
    data = reader(saved(coded([1, 2, 3, 4, 5], frame), tmp_path / "a.dta"))
    same(prepare(data, reverse=["q1", "q3"]), frame.assign(q1=4 - frame.q1, q3=4 - frame.q3))


@pytest.mark.parametrize("typo", [6, 0, 7, 33])
@pytest.mark.parametrize("options", [{}, {"categories": AGREE}], ids=str)
@pytest.mark.parametrize("reader", [pd.read_stata, str])
def test_a_code_beyond_the_labels_stops(tmp_path, typo, options, reader):
    frame = coded([1, 2, 3, 4, 5])
    frame.loc[7, "q5"] = typo
    data = reader(saved(frame, tmp_path / "a.dta"))
    message = refusal(data, reverse="q2", **options)
    assert '"q5"' in message
    assert remedies(message)[0] == {"missing": [typo]}
    expected = CLEAN.assign(q2=4 - CLEAN.q2, q5=CLEAN.q5.mask(CLEAN.index == 7))
    same(prepare(data, reverse="q2", missing=[typo], **options), expected)


def test_a_code_beyond_the_labels_can_be_declared_a_category():
    frame = coded([1, 2, 3, 4, 5])
    frame.loc[7, "q5"] = 6
    message = refusal(frame)
    assert "row 8" in message
    same(prepare(frame, **remedies(message)[1]), frame - 1)


def test_spellings_of_one_category():
    frame = as_text(CLEAN, AGREE).replace({"q2": {"Neutral": "Neither"}, "q4": {"Agree": "Agre"}})
    spelled = [*AGREE[:2], ["Neutral", "Neither"], ["Agree", "Agre"], AGREE[4]]
    responses = prepare(frame, categories=spelled)
    same(responses, CLEAN)
    assert responses.items[1].labels == tuple(AGREE)
    same(encode(responses, frame.assign(q1=frame.q1.replace("Neutral", "NEITHER"))), CLEAN)
    same(prepare(frame, categories={"q*": spelled}), CLEAN)
    assert "different labels" in refusal(frame, categories=[*spelled, "neither"])


def test_a_remedy_for_an_unknown_label_never_discards_it():
    frame = as_text(CLEAN, AGREE).replace({"q2": {"Neutral": "Neither"}, "q4": {"Agree": "Agre"}})
    options = {"categories": AGREE}
    for _ in range(2):
        (options,) = remedies(refusal(frame, **options))
    same(prepare(frame, **options), CLEAN)
    frame.loc[0, "q1"] = "Undecided"
    assert remedies(refusal(frame, **options)) == []
    assert remedies(refusal(as_text(CLEAN, AGREE), categories=AGREE[1:])) == []


def test_new_people_with_a_label_that_the_report_lacks():
    responses = prepare(coded([1, 2, 3, 4, 5]))
    with pytest.raises(DataError, match="outside the coding"):
        encode(responses, coded([1, 2, 3, 4, 5], labels=[*AGREE[:4], "Cannot say"]))
    with pytest.raises(DataError, match="outside the coding"):
        encode(responses, (CLEAN + 1).replace(5, 6))
    same(encode(responses, coded([5, 4, 3, 2, 1]).assign(q1=np.nan)), CLEAN.assign(q1=np.nan))
