from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from surveys import LABELS, advice, as_text, labelled, refusal, same, survey

from raschreport import DataError
from raschreport.read import limits
from raschreport.responses import encode, prepare
from raschreport.statistics import description

CLEAN = survey()


def with_cells(column, *cells, frame=CLEAN):
    changed = frame.astype({column: object})
    changed.loc[: len(cells) - 1, column] = list(cells)
    return changed


def test_negative_codes_are_noted_with_a_minus_sign():
    assert prepare(CLEAN - 2, lowest=-2).notes[0].startswith("The lowest code, −2, was scored 0")


@given(st.integers(-20, 120), st.permutations(list(CLEAN)), st.integers(0, 99))
def test_shifting_and_reordering_change_nothing(shift, order, seed):
    frame = CLEAN[order].sample(frac=1, random_state=seed)
    responses = prepare(frame + shift)
    same(responses, frame)
    assert responses.lowest == shift
    assert responses.index.equals(frame.index)


def test_the_whole_scale_is_shifted_not_each_item():
    frame = CLEAN.assign(q2=CLEAN.q2.clip(lower=1))
    responses = prepare(frame + 1)
    same(responses, frame)
    assert responses.notes == (
        "The lowest code, 1, was scored 0, and all codes of all items were shifted alike.",
    )


def test_lowest_overrides():
    same(prepare(CLEAN + 1, lowest=0), CLEAN + 1)
    assert "lowest=" in refusal(CLEAN, lowest=1)
    assert "whole number" in refusal(CLEAN, lowest=0.5)


def test_centred_codes():
    frame = survey(top=4)
    same(prepare(frame - 2), frame)
    same(prepare(CLEAN.replace({0: -2, 1: -1, 2: 1, 3: 2})), CLEAN.replace({2: 3, 3: 4}))


@pytest.mark.parametrize("codes", [[7], [9], [7, 8, 9], [99], [-9], [-99, 999], [-1], [33]])
@pytest.mark.parametrize("start", [0, 1])
def test_codes_apart_from_the_rest_are_refused(codes, start):
    frame = with_cells("q3", *codes, frame=CLEAN + start)
    message = refusal(frame, items="q*")
    assert '"q3"' in message
    assert advice(message, "missing") == codes
    same(prepare(frame, missing=codes), with_cells("q3", *[np.nan] * len(codes)))


def test_missing_codes_that_are_common_close_or_hidden():
    assert advice(refusal(CLEAN.mask(survey(seed=1) < 3, -99), items=list(CLEAN)), "missing") == [-99]
    assert advice(refusal(with_cells("q1", 9, frame=survey(top=6) + 1)), "missing") == [9]
    mixed = with_cells("q1", 9).assign(q5=survey(top=10).q5)
    assert advice(refusal(mixed), "missing") == {"q1": [9]}
    same(prepare(mixed, missing={"q1": 9}), mixed.assign(q1=with_cells("q1", np.nan).q1))


def test_advice_keeps_the_codes_already_given():
    assert advice(refusal(with_cells("q1", 7, 9), missing=7), "missing") == [7, 9]


def test_categories_settle_a_scale_with_gaps():
    frame = CLEAN.replace(3, 7)
    same(prepare(frame, categories=range(8)), frame)
    same(prepare(CLEAN * 25, categories=[0, 25, 50, 75]), CLEAN)


@pytest.mark.parametrize(
    "kind", [float, str, object, "Int64", "Float64", "category", "int8[pyarrow]", "uint8"]
)
def test_numbers_of_any_type(kind):
    same(prepare(CLEAN.astype(kind)), CLEAN)


def test_booleans():
    for frame in (CLEAN > 0, (CLEAN > 0).astype("boolean"), (CLEAN > 0).astype(str)):
        same(prepare(frame), CLEAN > 0)


def test_spellings_of_numbers_and_gaps():
    frame = with_cells("q1", "2", " 2,0 ", 2.0, 5.397605346934028e-79, None, pd.NA, "NA", "n/a", ".", "")
    same(prepare(frame), with_cells("q1", 2, 2, 2, 0, *[np.nan] * 6))


@pytest.mark.parametrize("value", [2.5, "2,5", np.inf, "x", "1/2"])
def test_other_values_are_named(value):
    message = refusal(with_cells("q4", value))
    assert '"q4"' in message
    assert f'"{value}"' in message


def test_ordered_categoricals():
    frame = as_text(CLEAN).astype(pd.CategoricalDtype(LABELS, ordered=True))
    same(prepare(frame), CLEAN)
    trimmed = frame.q2.where(CLEAN.q2 > 0).cat.remove_unused_categories()
    same(prepare(frame.assign(q2=trimmed)), CLEAN.assign(q2=CLEAN.q2.where(CLEAN.q2 > 0)))


def test_a_non_answer_among_ordered_categories_is_refused():
    kind = pd.CategoricalDtype([*LABELS, "Don't know"], ordered=True)
    frame = with_cells("q1", "Don't know", frame=as_text(CLEAN)).astype(kind)
    same(prepare(frame, missing=advice(refusal(frame), "missing")), with_cells("q1", np.nan))


def test_categories_ignore_case_and_spacing():
    frame = as_text(CLEAN).assign(q1=lambda f: f.q1.str.upper(), q2=lambda f: " " + f.q2 + "\xa0")
    responses = prepare(frame, categories=LABELS)
    same(responses, CLEAN)
    assert responses.items[0].labels == tuple(LABELS)
    assert '"Alwys"' in refusal(with_cells("q1", "Alwys", frame=frame), categories=LABELS)


@pytest.mark.parametrize("labels", [LABELS, ["1 - no", "2 - a bit", "3 - some", "4 - much"]])
@pytest.mark.parametrize("kind", [str, "category"])
def test_text_with_no_known_order(labels, kind):
    message = refusal(as_text(CLEAN, labels).astype(kind))
    assert "categories=" in message
    assert all(label in message for label in labels)


def test_categories_label_numeric_codes():
    for categories in (LABELS, dict(enumerate(LABELS, 1))):
        responses = prepare(CLEAN + 1, categories=categories)
        same(responses, CLEAN)
        assert responses.items[0].labels == tuple(LABELS)
    assert "lowest=" in refusal(CLEAN.clip(lower=1), categories=LABELS)
    same(prepare(CLEAN.clip(lower=1), categories=LABELS, lowest=0), CLEAN.clip(lower=1))
    assert "code 3" in refusal(CLEAN, categories=LABELS[:3])
    assert "different labels" in refusal(CLEAN, categories=["a", "A", "b", "c"])


def test_categories_item_by_item():
    frame = as_text(CLEAN).assign(q5=np.where(CLEAN.q5 > 0, "Yes", "No"))
    responses = prepare(frame, items="q*", categories={"q*": LABELS, "q5": ["No", "Yes"]}, reverse="q5")
    same(responses, CLEAN.assign(q5=CLEAN.q5 == 0))


def test_value_labels():
    unused_lowest = CLEAN.clip(lower=1)
    same(prepare(labelled(unused_lowest + 1, dict(enumerate(LABELS, 1)))), unused_lowest)
    gapped = labelled(CLEAN.replace({0: 1, 1: 2, 2: 4, 3: 5}), dict(zip([1, 2, 4, 5], LABELS, strict=True)))
    same(prepare(gapped), CLEAN)
    assert prepare(labelled(CLEAN, {0: "No", 3: "Much"})).items[0].labels == ("No", "1", "2", "Much")
    other = labelled(with_cells("q1", 9), {**dict(enumerate(LABELS)), 9: "Weiß nicht"})
    assert advice(refusal(other), "missing") == [9]


def test_a_code_beyond_an_items_labels_is_never_dropped_in_silence():
    frame = labelled(
        with_cells("q1", 6, frame=survey(40)).assign(q5=survey(40, top=6).q5), dict(enumerate(LABELS))
    )
    del frame.attrs["value_labels"]["q5"]
    assert advice(refusal(frame), "missing") == {"q1": [6]}


def test_labels_left_over_from_before_a_shift_are_ignored():
    responses = prepare(labelled(CLEAN, dict(enumerate(LABELS))) + 1)
    same(responses, CLEAN)
    assert responses.items[0].labels == ()


def test_reversal_uses_the_range_of_the_scale():
    frame = CLEAN.assign(q2=CLEAN.q2.clip(upper=2))
    responses = prepare(frame + 1, reverse="q2", categories=LABELS)
    same(responses, frame.assign(q2=3 - frame.q2))
    same(prepare(frame + 1, reverse="q2"), frame.assign(q2=3 - frame.q2))
    assert responses.items[1].labels == tuple(reversed(LABELS))
    assert "Item q2 was reversed, so that 1 became 4 and 4 became 1." in responses.notes


def test_reversing_a_much_shorter_item_needs_its_codes():
    frame = CLEAN.assign(q2=CLEAN.q2.clip(upper=1))
    categories = advice(refusal(frame, reverse="q2"), "categories")
    same(prepare(frame, reverse="q2", categories=categories), frame.assign(q2=1 - frame.q2))


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN.assign(q1=CLEAN.q1.replace(1, 2)),
        CLEAN.replace(2, 1),
        CLEAN.assign(q1=CLEAN.q1.clip(upper=1), q2=CLEAN.q2.clip(lower=1)),
        CLEAN.clip(upper=1),
        survey(2000, top=20),
    ],
    ids=["unused middle", "unused middle throughout", "unused ends", "two categories", "21 categories"],
)
def test_scores_are_kept(frame):
    same(prepare(frame), frame)


def test_constant_and_empty_items_are_left_out():
    responses = prepare((CLEAN + 1).assign(q6=0, q7=np.nan, q8=9))
    same(responses, CLEAN)
    assert responses.notes[:2] == (
        "Item q7 was left out because nobody answered it.",
        "Items q6 and q8 were left out because all responses to each were the same.",
    )
    assert "At least two" in refusal(CLEAN[["q1"]].assign(q2=1))


def test_empty_rows_are_kept_and_counted():
    frame = CLEAN.reindex(range(-1, len(CLEAN)))
    responses = prepare(frame)
    same(responses, frame)
    assert responses.notes == ("The estimates leave out 1 row with no response to any item.",)


def test_the_callers_frame_is_untouched():
    frame = labelled(with_cells("q1", 9), dict(enumerate(LABELS))).assign(g=["a", "b"] * 100)
    before = frame.copy(deep=True)
    prepare(frame, missing=9, reverse="q2", groups="g", labels={"q1": "Mood"})
    pd.testing.assert_frame_equal(frame, before)
    assert frame.attrs == before.attrs


def test_a_column_on_another_scale_is_not_taken_for_missing_codes():
    message = refusal(CLEAN.assign(years=np.arange(200) % 20 + 18), items=["q1", "q2", "years"])
    assert '"years" has 18 to 37' in message
    assert "missing=" not in message


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([0, 1, 2, 3, 9, -1, 1e30, 2.5, True, None, "NA", "a", "b"]), min_size=2, max_size=5
    ),
    st.integers(2, 30),
    st.fixed_dictionaries(
        {},
        optional={
            "missing": st.sampled_from([[9, "a"], [0]]),
            "lowest": st.integers(-1, 1),
            "categories": st.sampled_from([[0, 1, 2, 3], [3, 1, 0], ["a", "b"], {0: "a", 1: "b"}, LABELS]),
            "reverse": st.just([0]),
        },
    ),
)
def test_any_cells_are_refused_or_coded_with_no_answer_lost(pool, people, options):
    frame = pd.DataFrame(np.random.default_rng(people).choice(np.array(pool, dtype=object), (people, 3)))
    try:
        responses = prepare(frame, items="*", **options)
    except DataError:
        return
    absent = [None, "NA", *options.get("missing", [])]
    gaps = [[cell in absent for cell in frame[item.column]] for item in responses.items]
    assert (responses.values.T == -1).tolist() == gaps
    np.testing.assert_array_equal(encode(responses, frame).values, responses.values)


def test_limits():
    assert "limit is 31" in refusal(survey(2000, top=40), items="q*")
    assert "limit is 2,000" in refusal(survey(20, items=2001), items="q*")
    assert len(prepare(survey(100, items=600)).items) == 600
    for people, items in [(limits.PEOPLE + 1, 2), (1_000_000, 51)]:
        huge = pd.DataFrame(np.broadcast_to(np.int8(0), (people, items)), copy=False)
        assert "the limit is" in refusal(huge)


def test_each_item_has_its_own_ends():
    frame = survey(top=3).assign(q1=survey(top=1).q1, q2=CLEAN.q2.clip(1, 2))
    for options, expected in [
        ({}, [[0, 1, 0, 0, 0], [1, 2, 3, 3, 3]]),
        ({"categories": {"q2": [0, 1, 2, 3]}}, [[0, 0, 0, 0, 0], [1, 3, 3, 3, 3]]),
    ]:
        responses = prepare(frame, **options)
        ends = description.ends(responses, SimpleNamespace(values=responses.values))
        assert np.array(ends).tolist() == expected
