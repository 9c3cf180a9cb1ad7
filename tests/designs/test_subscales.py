import json

import numpy as np
import pandas as pd
import pytest
from designs_simulate import battery
from outputs import document_text

from raschreport import DataError, RaschReport


def test_correlations_and_their_errors_are_those_of_a_joint_fit(shared, quick):
    reference = json.loads((shared / "designs" / "subscales_5.json").read_text())
    options = {"items": reference["subscales"], "reverse": reference["reverse_keyed"]}
    table = RaschReport(shared / "designs" / "bfi25.csv", **options, **quick).tables["correlations"]
    joint = np.array(reference["estimates"]["correlations"])[np.triu_indices(5, 1)]
    np.testing.assert_allclose(table["estimate"], joint, atol=0.015)
    np.testing.assert_allclose(
        table["sd"], [own["correlation_se"] for own in reference["pairwise"]], rtol=0.15
    )


def test_correlations_are_free_of_measurement_error(divided):
    table = divided.tables["correlations"]
    assert table[["subscale_1", "subscale_2"]].iloc[0].tolist() == ["mood", "worry"]
    assert (abs(table["estimate"] - [0.95, 0.3, 0.3]) < 3 * table["sd"]).all()
    assert divided.persons["mood_pcm_eap"].corr(divided.persons["worry_pcm_eap"]) < 0.85


def test_only_subscales_of_one_trait_may_be_added_up(divided):
    whole = divided.tables["total_score"].iloc[0]
    close = divided.revise(subscales={"mood": "a*", "worry": "b*"})
    assert not whole["defensible"]
    assert "should be reported separately" in document_text(divided)
    row = close.tables["total_score"].iloc[0]
    assert row["defensible"]
    # With two like subscales, the common share is 2 r / (1 + r).
    assert row["common_share"] == pytest.approx(2 * 0.95 / 1.95, abs=0.03)
    assert "may be added up to a total" in str(close.manuscript())
    assert close.fits["mood_pcm"] is divided.fits["mood_pcm"] is divided.subscales["mood"].fits["pcm"]


def test_a_part_is_the_report_of_its_items_alone(divided, traits, quick):
    alone, part = RaschReport(traits, items="c*", **quick), divided.subscales["sleep"]
    pd.testing.assert_frame_equal(part.tables["thresholds"], alone.tables["thresholds"])
    rows = divided.tables["thresholds"].query("subscale == 'sleep'").drop(columns="subscale")
    pd.testing.assert_frame_equal(rows.reset_index(drop=True), alone.tables["thresholds"])
    np.testing.assert_allclose(
        divided.score(traits[:20])["sleep_pcm_eap"], alone.persons["pcm_eap"][:20], atol=0.01
    )


def test_a_misplaced_item_is_named_and_moved(quick):
    frame = battery(500, 4, [[1, 0.3], [0.3, 1]])
    report = RaschReport(frame, items={"a": ["a*", "b5"], "b": ["b1", "b2", "b3", "b4"]}, **quick)
    assert report.tables["item_placement"].query("flag")[["item", "other"]].values.tolist() == [["b5", "b"]]
    assert report.tables["diagnosis"].loc[0, ["rank", "cause", "items"]].tolist() == [1, "dimensions", "b5"]
    mended = report.revise(**report.next_step)
    assert set(mended.tables["responses"].query("subscale == 'b'")["item"]) == set(frame.filter(like="b"))
    assert mended.tables["diagnosis"].empty
    assert mended.next_step is None
    assert "b5 fits b better than its own subscale" in document_text(report)


def test_the_step_for_two_dimensions_divides_the_scale(traits, quick):
    report = RaschReport(traits, items=["a*", "c*"], **quick)
    revised = report.revise(**report.next_step)
    assert sorted(sorted({i.name[0] for i in own.items}) for own in revised._whole.responses.values()) == [
        ["a"],
        ["c"],
    ]
    assert revised.next_step is None


def test_a_revision_goes_to_the_subscales_of_its_items(divided):
    names = {"mood": ["a1", "a2", "a3", "a4"], "worry": ["b1", "b2", "b3", "b4"]}
    revised = divided.revise(drop="a5", combine=[names["worry"][:2]], recode={"b3": {3: 2}})
    parts = revised._whole.responses
    assert [item.name for item in parts["mood"].items] == names["mood"]
    assert [(item.name, item.top) for item in parts["worry"].items][:2] == [("b1+b2", 6), ("b3", 2)]
    assert revised.subscales["sleep"].fits["pcm"] is divided.subscales["sleep"].fits["pcm"]
    assert {
        item.top for own in divided.revise(recode={3: 2})._whole.responses.values() for item in own.items
    } == {2}
    with pytest.raises(DataError, match="items of one subscale"):
        divided.revise(combine=["a1", "b1"])
    with pytest.raises(DataError, match=r'Subscale "mood".*fewer than two'):
        divided.revise(drop=names["mood"])


def test_one_document_has_each_subscale_and_one_of_all_else(divided):
    text = document_text(divided)
    assert {"mood", "worry", "sleep", "subscales", "methods"} <= set(divided.sections)
    assert text.count("was written in PyMC") == 1
    assert {"correlations", "sleep_pcm_targeting"} <= set(divided.figures)
    assert "The subscales compared" in divided._repr_markdown_()
    with pytest.raises(DataError, match=r'report.subscales\["mood"\]'):
        divided.plausible_values()
