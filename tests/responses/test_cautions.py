import json

import numpy as np
import pandas as pd
import pytest
from surveys import advice, same, survey

from raschreport.responses import prepare

CLEAN = survey()


def test_an_opposed_item_is_named_and_not_reversed():
    frame = CLEAN.assign(q1=3 - CLEAN.q1, q4=3 - CLEAN.q4)
    responses = prepare(frame)
    same(responses, frame)
    assert advice(*responses.cautions, "reverse") == ["q1", "q4"]
    assert advice(*prepare(frame, reverse="q4").cautions, "reverse") == ["q1", "q4"]
    assert prepare(frame, reverse=["q1", "q4"]).cautions == ()
    assert "leave out reverse=" in prepare(CLEAN, reverse="q2").cautions[0]


@pytest.mark.parametrize(("people", "items"), [(8, 4), (20, 10), (30, 40), (300, 6)])
def test_noise_is_not_taken_for_reversal(people, items):
    rng = np.random.default_rng(0)
    samples = (pd.DataFrame(rng.integers(0, 4, (people, items))) for _ in range(50))
    assert not [c for f in samples for c in prepare(f, items=list(f)).cautions if "against" in c]


def test_booklets_are_disconnected_only_without_a_link():
    frame = survey(300, 6).astype(float)
    frame.iloc[:150, 3:] = frame.iloc[150:, :3] = np.nan
    assert "(q1, q2 and q3; q4, q5 and q6)" in prepare(frame).cautions[0]
    frame.iloc[150:, 2] = survey(300, 6).iloc[150:, 2]
    responses = prepare(frame)
    same(responses, frame)
    assert responses.cautions == ()


def test_small_designs_and_doubtful_lowest_codes():
    assert "only two items" in prepare(CLEAN[["q1", "q2"]]).cautions[0]
    assert "Only 20 people" in prepare(CLEAN[:20]).cautions[0]
    assert "only 1 of the 5 items" in prepare((CLEAN + 1).assign(q1=CLEAN.q1)).cautions[0]
    assert "No item has the code 3" in prepare(CLEAN.replace(3, 4)).cautions[0]
    assert "missing=[-1]" in prepare(CLEAN - 1).cautions[0]


def test_real_data(shared):
    references = sorted((shared / "real").glob("*.json"))
    assert len(references) == 6
    for path in references:
        facts = json.loads(path.read_text(encoding="utf-8"))
        data, items, keyed = path.with_suffix(".csv"), facts["item_columns"], facts["reverse_keyed"]
        assert [advice(c, "reverse") for c in prepare(data, items=items).cautions] == (
            [keyed] if keyed else []
        )
        responses = prepare(data, items=items, reverse=keyed)
        assert (responses.cautions, responses.lowest) == ((), facts["lowest_code"])
        assert [item.name for item in responses.items] == [
            i for i in items if i not in facts["constant_items"]
        ]
        for item, column in zip(responses.items, responses.values.T, strict=True):
            counts = facts["category_counts"][item.name]
            assert np.bincount(column[column >= 0], minlength=len(counts)).tolist() == counts
