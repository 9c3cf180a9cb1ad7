from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from designs_simulate import trial
from pandas.testing import assert_frame_equal
from simulate import simulate

from raschreport import DataError, RaschReport, analysis
from raschreport.cli import main

# Saved in format 1 from `original` below. It must open in every release, so never write it again.
FORMAT_1 = Path(__file__).parent / "saved" / "format-1.nc"


def frame():
    data = simulate("hurdle", 120, 2, items=4, missing=0.05)
    values = pd.DataFrame(data.values, columns=list("abcd"), index=[f"p{n}" for n in range(120)])
    return values.where(values >= 0).assign(arm=data.group)


def original():
    options = {"groups": "arm", "labels": {"a": "Für Elise"}, "rating_scale": True, "title": "Saved"}
    report = RaschReport(frame(), items=list("abcd"), draws=400, chains=2, progress=False, **options)
    report = report.revise(recode={"d": {3: 2}})
    report.add_text("data", "Own *text*.")
    return report


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    report = original()
    return report, report.save(tmp_path_factory.mktemp("saved") / "é b.nc")


def test_a_loaded_report_has_the_same_numbers_and_text_with_no_refit(saved, monkeypatch, tmp_path):
    report, path = saved
    monkeypatch.setattr(analysis, "fit_model", lambda *_: pytest.fail("refitted"))
    loaded = RaschReport.load(path, progress=False)
    for name, table in report.tables.items():
        assert_frame_equal(loaded.tables[name], table, check_exact=True)
    assert_frame_equal(loaded.score(frame()), report.persons, check_exact=True)
    assert [repr(view) for view in loaded.sections.values()] == [
        repr(view) for view in report.sections.values()
    ]
    assert main([str(path), "-o", str(tmp_path / "again.html")]) == 0
    monkeypatch.undo()
    assert list(loaded.revise(drop=["a"]).tables["revisions"]["items"]) == [4, 4, 3]


def test_format_1_opens_whole(monkeypatch):
    monkeypatch.setattr(analysis, "fit_model", lambda *_: pytest.fail("refitted"))
    loaded = RaschReport.load(FORMAT_1, progress=False)
    expected = pd.read_csv(FORMAT_1.with_suffix(".csv"), index_col=0)
    assert_frame_equal(loaded.persons[expected.columns], expected, atol=1e-6)
    assert list(loaded.fits) == ["pcm", "hurdle", "rsm"]
    assert len(loaded.tables["revisions"]) == 2
    assert set(loaded.tables["dif"]["variable"]) == {"arm"}
    assert "Für Elise" in repr(loaded.sections["data"])
    assert "Own" in repr(loaded.sections["data"])
    assert "None (the original items)" in repr(loaded.sections["revisions"])


def one_scale():
    """Saved as format-2.nc. Like format 1's file, it and the next must never be written again."""
    data = frame().assign(dose=np.arange(120) % 7)
    options = {"groups": "arm", "covariates": "dose", "population": "flexible", "cutoffs": [4]}
    report = RaschReport(
        data, items=list("abcd"), model="hurdle", draws=400, chains=2, progress=False, **options
    )
    report = report.revise(split={"a": "arm"})
    report.add_text("data", "Own *text*.")
    return report


def subscales_on_occasions():
    """Saved as format-2-subscales.nc."""
    data = trial(90, 1, items=7, occasions=3)
    data = data.assign(id="P" + data["id"].astype(str), visit="T" + data["visit"].astype(str))
    items = {"mood": ["q1", "q2", "q3"], "sleep": ["q4", "q5", "q6", "q7"]}
    anchor = pd.DataFrame({"item": "q1", "threshold": [1, 2, 3], "estimate": [-1.0, 0, 1], "sd": 0.1})
    options = {"id": "id", "time": "visit", "groups": "arm", "model": "pcm", "draws": 400, "chains": 2}
    report = RaschReport(data, items=items, anchor=anchor, progress=False, **options).revise(drop=["q7"])
    report.add_text("data", "Own *text*.")
    return report


@pytest.mark.parametrize(
    ("name", "fits", "tables"),
    [
        ("format-2", ["pcm", "hurdle"], ["regression", "cutoffs", "dif"]),
        ("format-2-subscales", ["mood_pcm", "sleep_pcm"], ["change", "correlations", "link"]),
    ],
)
def test_format_2_opens_whole(name, fits, tables, monkeypatch):
    monkeypatch.setattr(analysis, "fit_model", lambda *_: pytest.fail("refitted"))
    loaded = RaschReport.load(FORMAT_1.with_stem(name), progress=False)
    expected = pd.read_csv(FORMAT_1.with_name(f"{name}.csv"))
    assert_frame_equal(loaded.persons[expected.columns].reset_index(drop=True), expected, atol=1e-6)
    assert list(loaded.fits) == fits
    assert all(len(loaded.tables[table]) for table in tables)
    assert set(loaded.tables["revisions"]["round"]) == {0, 1}
    assert "Own" in repr(loaded.sections["data"])


def test_damage_is_named_and_never_gives_other_numbers(saved, tmp_path):
    report, path = saved
    content, broken = path.read_bytes(), tmp_path / "broken.nc"
    inside = content.index(report.fits["pcm"].vectors[0].tobytes()[:64])
    flipped = content[:inside] + bytes([content[inside] ^ 1]) + content[inside + 1 :]
    xr.Dataset({"x": ("y", np.arange(3))}).to_netcdf(broken, engine="h5netcdf")
    for damaged in (broken.read_bytes(), b"", b"id,q1\n", content[: len(content) // 2], flipped):
        broken.write_bytes(damaged)
        with pytest.raises(DataError, match="damaged"):
            RaschReport.load(broken)


def test_a_newer_file_asks_for_an_upgrade(saved, tmp_path):
    newer = tmp_path / "newer.nc"
    newer.write_bytes(saved[1].read_bytes())
    with h5netcdf.File(newer, "a") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(DataError, match="upgrade"):
        RaschReport.load(newer)


def test_an_interrupted_save_leaves_the_earlier_file(saved, monkeypatch, tmp_path):
    def interrupted(tree, path, **_):
        Path(path).write_bytes(b"half")
        raise KeyboardInterrupt

    (tmp_path / "a.nc").write_bytes(b"earlier")
    monkeypatch.setattr(xr.DataTree, "to_netcdf", interrupted)
    with pytest.raises(KeyboardInterrupt):
        saved[0].save(tmp_path / "a.nc")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
