"""An end code must behave like an end."""

import re

import numpy as np
import pandas as pd
import pytest
from false_ends import SOUND, real, sample, sound, stops
from surveys import as_text, labelled, refusal, remedies, same, survey

from raschreport.responses import prepare

CLEAN = survey(400, 6)
LABELS = ["nie", "selten", "oft", "immer"]


def scattered(share, seed=1):
    return np.random.default_rng(seed).random(CLEAN.shape) < share


@pytest.mark.parametrize("share", [0.01, 0.05, 0.3])
@pytest.mark.parametrize(("start", "code"), [(1, 0), (1, 5), (0, 4), (1, 6)])
def test_both_remedies_for_a_scattered_code_work(share, start, code):
    frame = (CLEAN + start).mask(scattered(share), code)
    as_missing, as_real = remedies(refusal(frame))
    assert as_missing == {"missing": [code]}
    same(prepare(frame, **as_missing), CLEAN.mask(scattered(share)))
    same(prepare(frame, **as_real), frame - frame.min(axis=None))


def test_zeros_are_found_whichever_way_the_items_are_keyed():
    """Some people skip most items, which makes them look like the floor."""
    keyed = CLEAN.assign(q2=3 - CLEAN.q2, q4=3 - CLEAN.q4, q5=3 - CLEAN.q5)
    skipped = scattered(0.015) | (CLEAN.index % 50 == 0)[:, None]
    frame = (keyed + 1).mask(skipped, 0)
    for reverse in (None, ["q2", "q4", "q5"]):
        assert remedies(refusal(frame, reverse=reverse))[0] == {"missing": [0]}
    same(prepare(frame, reverse=reverse, missing=[0]), CLEAN.mask(skipped))


@pytest.mark.parametrize("label", ["Weiß nicht", "Ne s'applique pas", "No opinion", "不适用"])
def test_a_label_in_any_language(label):
    codes = CLEAN.mask(scattered(0.05), 4)
    ordered = as_text(codes, [*LABELS, label]).astype(pd.CategoricalDtype([*LABELS, label], ordered=True))
    for frame in (labelled(codes + 1, dict(enumerate([*LABELS, label], 1))), ordered):
        message = refusal(frame)
        assert label in message
        as_missing, as_real = remedies(message)
        responses = prepare(frame, **as_missing)
        same(responses, CLEAN.mask(scattered(0.05)))
        assert responses.items[0].labels == tuple(LABELS)
        same(prepare(frame, **as_real), codes)


def test_two_codes_side_by_side():
    frame = (CLEAN + 1).mask(scattered(0.04), 5).mask(scattered(0.04, seed=2), 6)
    assert remedies(refusal(frame))[0] == {"missing": [5, 6]}


def test_the_remedy_spares_an_item_in_which_the_code_is_an_answer():
    longer = survey(400, 6, top=6).q6
    frame = CLEAN.mask(scattered(0.05), 4).assign(q6=longer)
    remedy = remedies(refusal(frame))[0]
    same(prepare(frame, **remedy), CLEAN.mask(scattered(0.05)).assign(q6=longer))


@pytest.mark.parametrize(("start", "code"), [(1, 0), (0, 4), (1, 5)])
def test_with_a_label_too_few_the_remedy_names_the_spare_code(start, code):
    frame = (CLEAN + start).mask(scattered(0.02), code)
    (remedy,) = remedies(refusal(frame, categories=LABELS))
    same(prepare(frame, categories=LABELS, **remedy), CLEAN.mask(scattered(0.02)))


def test_a_midpoint_called_no_opinion_is_scored():
    same(prepare(labelled(CLEAN, dict(enumerate(["Disagree", "No opinion", "Agree", "Agree fully"])))), CLEAN)


@pytest.mark.parametrize("kind", SOUND)
def test_sound_data_pass(kind):
    rng = np.random.default_rng(0)
    assert not any(stops(sound(kind, people, rng)) for people in (30, 60, 120, 400, 3000) * 2)


def test_real_data_and_small_samples_of_them_pass(shared):
    rng = np.random.default_rng(0)
    scales = dict(real(shared))
    assert len(scales) == 13
    for name, values in scales.items():
        assert not any(stops(sample(values, people, rng)) for people in (30, 60, 120, 200, len(values))), name


@pytest.mark.parametrize("typo", [0, 5])
def test_one_mistyped_end_does_not_shift_a_reversed_item(typo):
    frame = CLEAN.assign(q2=3 - CLEAN.q2) + 1
    frame.loc[7, "q5"] = typo
    assert re.search(f"code,? {typo}", " ".join(prepare(frame).cautions))
    as_missing, as_real = remedies(refusal(frame, reverse="q2"))
    same(prepare(frame, reverse="q2", **as_missing), CLEAN.mask(frame == typo))
    assert prepare(frame, reverse="q2", **as_real).items[1].top == 4


@pytest.mark.parametrize("code", [0, 5])
def test_a_label_that_nobody_chose_beside_a_common_one_gets_a_caution(code):
    frame = labelled(CLEAN + 1, dict(enumerate(LABELS, 1)) | {code: "weiß nicht"})
    assert prepare(frame).cautions[0].startswith('"weiß nicht" was taken as an end')
    responses = prepare(frame, missing="weiß nicht")
    same(responses, CLEAN)
    assert (responses.cautions, responses.items[0].labels) == ((), tuple(LABELS))


def test_two_rare_labelled_codes_far_from_the_scale():
    frame = labelled((CLEAN + 1).mask(scattered(0.002), 55), dict(enumerate(LABELS, 1)) | {44: "x", 55: "y"})
    same(prepare(frame, **remedies(refusal(frame))[0]), CLEAN.mask(scattered(0.002)))


def test_a_forgotten_category_is_not_offered_as_a_missing_code():
    message = refusal(labelled(CLEAN + 1, dict(enumerate(LABELS, 1))), categories=LABELS[:3])
    assert '4 ("immer")' in message
    assert remedies(message) == []
