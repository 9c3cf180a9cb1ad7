import re
import runpy
import sys

import numpy as np
import pandas as pd
import pytest
from known_truth import STEPS, answers, hurdle_traits, hurdle_values
from pandas.testing import assert_frame_equal

from raschreport import Calibration, RaschReport, sections
from raschreport.document.blocks import Table, walk
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_text


def printed_tables(report):
    """The page's tables as a clinic reads them: by title, the header and then the rows, all as text."""
    page = sections.scoring_page("", report._whole.parts)
    return {
        own.title: [
            [plain_text(cell, Outline(page)).replace("−", "-") for cell in row]
            for row in [own.header, *own.rows]
        ]
        for own in walk(page.blocks)
        if isinstance(own, Table)
    }


def points_by_hand(key, person):
    """By question, or by sum where the key converts one."""
    points = {}
    for questions, conversion in key[1:]:
        table = {int(code): int(value) for code, value in re.findall(r"(\d+) → (\d+)", conversion)}
        for entry in questions.split(", "):
            if "(for" in entry and f"“{person['site']}”" not in entry:
                continue
            names = re.findall(r"q\d", entry)
            points[" + ".join(names)] = table[
                sum(map(points.pop, names)) if len(names) > 1 else person[entry[:2]]
            ]
    return points


def test_following_the_page_gives_the_calibrations_measures(revised, clinic):
    tables, people = printed_tables(revised), clinic[(clinic.filter(like="q") != 9).all(axis=1)][:60]
    for (_, person), expected in zip(people.iterrows(), revised.score(people).itertuples(), strict=True):
        sums, severities = (own for title, own in tables.items() if person["site"] in title)
        points = points_by_hand(tables["From answers to points"], person)
        total = str(sum(points.values()))
        measure, error = next(
            row[j + 1 : j + 3] for row in sums for j in range(0, len(row), 4) if row[j] == total
        )
        assert [float(measure), float(error)] == pytest.approx(
            [expected.pcm_wle, expected.pcm_wle_se], abs=0.0051
        )
        if present := sum(value > 1 + name.count("+") for name, value in points.items()):
            column = {row[0]: row[severities[0].index(str(present))] for row in severities[1:]}
            assert float(column["Presence"].split()[0]) == pytest.approx(expected.presence_wle, abs=0.051)
            assert float(column[total].split()[0]) == pytest.approx(expected.severity_eap, abs=0.5)


def test_the_hurdle_table_is_the_mean_trait_of_simulated_people(original):
    rng = np.random.default_rng(0)
    traits = hurdle_traits(original, 200_000, rng)
    values = hurdle_values(original, traits, rng)
    people = pd.DataFrame(
        {"present": (values > 0).sum(axis=1), "sum": values.sum(axis=1) + 8, "trait": traits[1]}
    )
    cells = people.groupby(["present", "sum"])["trait"].agg(["mean", "std", "size"])
    both = original.tables["hurdle_scores"].set_index(["present", "sum"]).join(cells, how="outer")
    assert both["severity_eap"].notna().all()
    common = both[both["size"] > 2000]
    assert len(common) > 25
    np.testing.assert_allclose(common["severity_eap"], common["mean"], atol=0.05)
    np.testing.assert_allclose(common["severity_sd"], common["std"], atol=0.04)
    loss = original.tables["hurdle_precision"].set_index("scale").loc["severity"]
    # What the table cannot know adds to its variance.
    assert loss["se_table"] ** 2 - loss["se_pattern"] ** 2 == pytest.approx(loss["difference"] ** 2, rel=0.3)


def test_an_export_holds_the_calibration_and_the_page_and_repeats_the_anchoring(ten, tmp_path, monkeypatch):
    answers(200, STEPS[:5], seed=8).to_csv(tmp_path / "new.csv", index=False)
    options = {
        "anchor": ten.calibration,
        "cutoffs": [9],
        "population": "normal",
        "draws": 300,
        "progress": False,
    }
    report = RaschReport(tmp_path / "new.csv", **options).short_form(3)
    folder = report.export(tmp_path / "out")
    assert Calibration.load(folder / "calibration.json").to_json() == report.calibration.to_json()
    assert "look up the sum" in (folder / "scoring.html").read_text("utf-8")
    monkeypatch.setattr(sys, "argv", ["reproduce.py", str(tmp_path / "new.csv")])
    monkeypatch.setattr(RaschReport, "render", lambda *_: None)
    again = runpy.run_path(str(folder / "reproduce.py"))["report"]
    assert_frame_equal(again.tables["cutoffs"], report.tables["cutoffs"])
