import hashlib
import io
import json
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from outputs import all_bytes, browse, squeezed, text_of
from PIL import Image
from sample_documents import HOSTILE, small

from raschreport.document.blocks import Document, Section
from raschreport.errors import RenderError
from raschreport.render import Images, check_folder, export
from raschreport.render.quarto import find_quarto
from raschreport.render.spreadsheets import csv_file, workbook

LABELS = pd.DataFrame({"=item": HOSTILE, "estimate": np.linspace(-1, 1, len(HOSTILE)), "flag": True})
IMAGES = Images()


def exported(folder, document=None, **options):
    options = {"tables": {"labels": LABELS}, "files": {"reproduce.py": "seed = 1\n"}} | options
    return export(document or small(), folder, images=IMAGES, **options)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_project_renders_by_itself_after_being_moved_and_edited(tmp_path):
    folder = Path(shutil.move(exported(tmp_path / "first"), tmp_path / "déplacé ici"))
    for path in snapshot(folder):
        assert str(tmp_path).encode() not in all_bytes(path)
    source = folder / "report.qmd"
    added = "# Mine\n\n| a | b |\n|---|--:|\n| x | 1 |\n\n: My table {#tbl-mine}\n\n# Summary"
    source.write_text(source.read_text("utf-8").replace("# Summary", added), "utf-8")
    assert "WARN" not in find_quarto().run("render", folder=folder)
    for suffix in (".html", ".pdf", ".docx"):
        text = squeezed(text_of(source.with_suffix(suffix)))
        assert "Table1.Mytable" in text and "SeeTable2,TableS1" in text and "item100" in text
    alone = Path(shutil.copy(source.with_suffix(".html"), tmp_path))
    with browse(alone) as (page, trouble):
        assert trouble == []
        assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == [605, 288]


def test_contents(tmp_path):
    folder = exported(tmp_path)
    assert {path.name for path in (folder / "figures").iterdir()} == {
        f"{key}.{kind}" for key in ("curves", "extra") for kind in ("svg", "pdf", "png")
    }
    with Image.open(folder / "figures" / "curves.png") as image:
        assert image.size == (1890, 750)
    bibliography = (folder / "references.bib").read_text("utf-8")
    assert bibliography.count("@") == 1 and "masters1982" in bibliography
    assert (folder / "reproduce.py").read_text() == "seed = 1\n"


def test_the_workbook_holds_text_and_numbers_but_no_formula():
    odd = pd.DataFrame({"x": [np.nan, np.inf], "id": [2**60 + 1, 3], "c": pd.Categorical(["{=A1}", None])})
    book = openpyxl.load_workbook(io.BytesIO(workbook({"labels": LABELS, "n" * 40: odd, "n" * 41: odd})))
    sheet = book["labels"]
    assert [cell.value for cell in sheet["A"]] == ["=item", *HOSTILE]
    assert [cell.value for cell in sheet["B"][1:]] == pytest.approx(list(LABELS.estimate))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "b"}
    assert list(book.worksheets[2].values)[1:] == [(None, str(2**60 + 1), "{=A1}"), ("inf", 3, None)]


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_defuses_formulas_and_keeps_negative_numbers(dtype):
    back = pd.read_csv(io.BytesIO(csv_file(LABELS.astype({"=item": dtype}))))
    assert list(back["'=item"]) == [f"'{label}" if label[0] in "=+-@" else label for label in HOSTILE]
    np.testing.assert_allclose(back.estimate, LABELS.estimate)
    assert back.flag.dtype == bool


def test_a_second_export_replaces_our_files_and_keeps_the_users(tmp_path):
    first = exported(tmp_path, tables={"persons": LABELS, "labels": LABELS})
    (first / "notes.txt").write_text("mine")
    (first / "tables" / "labels.csv").write_text("edited")
    with pytest.warns(UserWarning, match=r"share the folder: tables/labels\.csv\.$"):
        exported(check_folder(tmp_path), replace(small(), title="Revised"), tables={"other": LABELS})
    assert "title: Revised" in (tmp_path / "report.qmd").read_text("utf-8")
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert {path.name for path in (tmp_path / "tables").iterdir()} == {"labels.csv", "other.csv"}
    assert openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames == ["other"]


def test_nothing_outside_the_folder_is_removed(tmp_path):
    (tmp_path / "mine.txt").write_bytes(b"mine")
    (folder := tmp_path / "received").mkdir()
    record = dict.fromkeys(["../mine.txt", str(tmp_path / "mine.txt")], hashlib.sha256(b"mine").hexdigest())
    (folder / ".raschreport-export.json").write_text(json.dumps(record))
    exported(folder)
    assert (tmp_path / "mine.txt").exists()


def plain_export(folder, title, table):
    document = Document(title, [], "journal", [Section("summary", "Summary", [])])
    return export(document, folder, tables={table: LABELS}, files={"reproduce.py": title})


def contents(folder):
    return {path.relative_to(folder): content for path, content in snapshot(folder).items()}


@pytest.mark.parametrize("first", [True, False])
def test_the_next_export_cleans_up_after_one_killed_at_any_point(tmp_path, monkeypatch, first):
    """A copy of the folder taken at some moment is what a kill at that moment leaves."""
    expected, folder, copies = contents(plain_export(tmp_path / "clean", "Third", "c")), tmp_path / "out", []
    if not first:
        plain_export(folder, "First", "a")

    def copying(draft, target, replace=Path.replace):
        copies.append(shutil.copytree(folder, tmp_path / str(len(copies))))
        return replace(draft, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", copying)
        plain_export(folder, "Second", "persons")
    assert len(copies) > 10
    for copy in copies:
        assert contents(plain_export(check_folder(copy), "Third", "c")) == expected


def test_ctrl_c_leaves_a_whole_export(tmp_path, monkeypatch):
    expected = contents(plain_export(tmp_path / "clean", "Second", "b"))
    folder = plain_export(tmp_path / "out", "First", "a")

    def interrupting(draft, target, replace=Path.replace):
        if target.name == "report.qmd":
            signal.raise_signal(signal.SIGINT)
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", interrupting)
    with pytest.raises(KeyboardInterrupt):
        plain_export(folder, "Second", "b")
    assert contents(folder) == expected


@pytest.mark.parametrize("name", ["report.qmd", "reproduce.py"])
@pytest.mark.parametrize("edited", [True, False])
def test_a_file_the_user_edited_or_made_stops_the_export(tmp_path, name, edited):
    if edited:
        exported(tmp_path)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(RenderError, match=name):
        exported(tmp_path, replace(small(), title="Revised"))
    assert snapshot(tmp_path) == before


def test_an_edited_report_is_noticed_in_advance(tmp_path):
    (exported(tmp_path) / "report.qmd").write_text("mine")
    with pytest.raises(RenderError, match=r"report\.qmd"):
        check_folder(tmp_path)


def test_a_failure_part_way_changes_nothing(tmp_path):
    (exported(tmp_path) / "blocked").write_text("a file where a folder is needed")
    before = snapshot(tmp_path)
    with pytest.raises(RenderError):
        exported(tmp_path, replace(small(), title="Revised"), files={"blocked/script.py": ""})
    assert snapshot(tmp_path) == before
