"""Six real data sets against their marginal maximum likelihood estimates from TAM."""

import json

import numpy as np
import pytest

from raschreport import RaschReport
from raschreport.statistics.wle import wle

NAMES = [
    "verbal_aggression",
    "gratitude_null_category",
    "bfi_agreeableness",
    "conspiracist_beliefs",
    "ctest_booklets",
    "msq_distress_long",
]


@pytest.fixture(scope="module", params=NAMES)
def case(shared, request):
    known = json.loads((shared / "real" / f"{request.param}.json").read_text())
    path = shared / "real" / f"{request.param}.csv"
    return known, RaschReport(
        path, items=known["item_columns"], reverse=known["reverse_keyed"], population="normal", progress=False
    )


def test_the_report_renders_with_converged_chains(case, tmp_path):
    known, report = case
    (path,) = report.render(tmp_path / "report.html")
    assert report.tables["convergence"]["converged"].all()
    assert "Requirements of measurement" in path.read_text(encoding="utf-8")
    assert report.persons["pcm_eap"].notna().sum() == known["pcm"]["n_persons"]


def test_estimates_agree_with_tam(case):
    known, report = case
    tam = known["pcm"]
    thresholds = report.tables["thresholds"].query("scale == 'pcm'")
    counts = report.tables["responses"].set_index(["item", "code"])["n"]
    # TAM renumbers an item with an unused middle category, so its thresholds mean something else.
    thresholds = thresholds[thresholds.groupby("item")["estimable"].transform("all")]
    theirs = np.array([tam["thresholds"][row.item][row.threshold - 1] for row in thresholds.itertuples()])
    informed = np.array(
        [
            min(counts[r.item, r.code_below], counts[r.item, r.code_above]) >= 10
            for r in thresholds.itertuples()
        ]
    )
    gap = (thresholds["estimate"].to_numpy() - theirs)[informed]
    assert informed.sum() >= 15
    assert np.all(np.abs(gap - gap.mean()) < 0.5 * thresholds["sd"].to_numpy()[informed])
    sd = report.tables["population"].query("scale == 'pcm' and parameter == 'sd'")["estimate"].item()
    assert sd == pytest.approx(tam["person_sd"], abs=0.03)
    assert report.tables["reliability"]["estimate"][0] == pytest.approx(tam["eap_reliability"], abs=0.015)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "ctest_booklets"])
def test_wle_equals_tams_at_its_thresholds(shared, name):
    tam = json.loads((shared / "real" / f"{name}.json").read_text())["pcm"]
    top, table = np.array([len(own) for own in tam["thresholds"].values()]), tam["wle_table"]
    mask = np.ones((top.sum() + 1, len(top)), dtype=bool)
    estimate, error = wle(
        mask, np.array(table["sum_score"]), np.concatenate(list(tam["thresholds"].values())), top
    )
    assert estimate == pytest.approx(table["wle"], abs=1e-5)
    assert error == pytest.approx(table["se"], abs=1e-5)
