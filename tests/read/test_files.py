from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from surveys import LABELS, advice, as_text, refusal, same, survey

from raschreport.read import limits
from raschreport.responses import prepare

FILES = Path(__file__).parent / "files"


@pytest.fixture
def clean():
    frame = survey().astype(float)
    frame.iloc[3, 1] = frame.iloc[7, 4] = np.nan
    return frame.rename(columns={"q1": "Qualité – 1"})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";"},
        {"sep": "\t"},
        {"sep": ";", "decimal": ","},
        {"decimal": ","},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16", "sep": "\t"},
        {"encoding": "cp1252"},
        {"lineterminator": "\r\n"},
        {"lineterminator": "\r"},
        {"quoting": 1},
        *({"na_rep": token} for token in ["NA", "N/A", ".", "None", " "]),
    ],
    ids=str,
)
def test_dialects_equal_the_clean_file(tmp_path, clean, options):
    clean.to_csv(tmp_path / "a.csv", index=False, **options)
    responses = prepare(tmp_path / "a.csv", items="*")
    same(responses, clean)
    assert [item.name for item in responses.items] == list(clean)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "Wave 1, cleaned\n\n" + text,
        lambda text: "Wave 1,,,,\n,,,,\n" + text,
        lambda text: text.replace(",", " , "),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: "sep=;\n" + text.replace(",", ";"),
    ],
    ids=["title", "padded title", "spaces", "blank lines", "trailing comma", "sep line"],
)
def test_untidy_layouts_equal_the_clean_file(tmp_path, clean, edit):
    (tmp_path / "a.csv").write_text(edit(clean.to_csv(index=False, lineterminator="\n")), encoding="utf-8")
    responses = prepare(tmp_path / "a.csv", items="*")
    same(responses, clean)
    assert [item.name for item in responses.items] == list(clean)


def test_an_accent_late_in_a_file_decides_the_encoding(tmp_path):
    frame = survey(30_000).assign(town=["Lund"] * 29_999 + ["Malmö"])
    for encoding in ("utf-8", "cp1252"):
        frame.to_csv(tmp_path / "a.csv", index=False, encoding=encoding)
        groups = prepare(tmp_path / "a.csv", items="q*", groups="town").groups
        assert list(groups["town"].categories) == ["Lund", "Malmö"]


@pytest.mark.parametrize("items", [2, 5])
def test_row_numbers_without_a_name(tmp_path, items):
    survey(items=items).to_csv(tmp_path / "a.csv")
    same(prepare(tmp_path / "a.csv"), survey(items=items))


@pytest.mark.parametrize("row", [5, 101, 150])
def test_a_row_with_too_many_cells_is_refused(tmp_path, row):
    lines = survey().to_csv(index=False).splitlines()
    lines[row - 1] += ",1"
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert "6" in refusal(tmp_path / "a.csv")


def test_none_is_a_response_among_labels(tmp_path):
    labels = ["None", "Mild", "Moderate", "Severe"]
    as_text(survey(), labels).to_csv(tmp_path / "a.csv", index=False)
    same(prepare(tmp_path / "a.csv", categories=labels), survey())
    assert '"None"' in refusal(tmp_path / "a.csv", categories=labels[1:])


def test_repeated_names_in_a_file_are_not_renamed(tmp_path):
    survey().set_axis(["q1", "q2", "q2", "q3", "q4"], axis=1).to_csv(tmp_path / "a.csv", index=False)
    assert '"q2" is repeated' in refusal(tmp_path / "a.csv", items="q*")
    assert '"q1" is repeated' in refusal(FILES / "repeated.rds")


def test_workbook_with_a_title_and_a_cover_sheet(tmp_path, clean):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Wave 1"]}).to_excel(book, sheet_name="About", index=False)
        clean.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"].write(0, 0, "Wave 1")
    responses = prepare(tmp_path / "a.xlsx", items="*")
    same(responses, clean)
    assert responses.notes[0] == "Sheet 2 of the 2 in the workbook was read."


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", lambda frame, path: frame.to_parquet(path)),
        ("a.sav", pyreadstat.write_sav),
        ("a.dta", pyreadstat.write_dta),
        ("A.XPT", pyreadstat.write_xport),
        ("a.rds", lambda frame, path: rdata.write_rds(path, frame)),
        ("a.RData", lambda frame, path: rdata.write_rda(path, {"frame": frame})),
    ],
)
def test_binary_formats(tmp_path, clean, name, write):
    frame = clean.set_axis(list(survey()), axis=1)
    path = tmp_path / f"é {name}"
    write(frame, path)
    same(prepare(path), frame)


def test_sas7bdat():
    responses = prepare(FILES / "survey.sas7bdat")
    assert responses.values.T.tolist() == [[0, 1, 2, -1], [1, 0, 2, 2]]
    assert responses.items[0].wording == "Low mood"


@pytest.mark.parametrize("name", ["survey.rds", "survey.rda"])
def test_labels_and_missing_codes_from_r(name):
    responses = prepare(FILES / name, items="q*", groups="sex")
    assert responses.values.T.tolist() == [[0, 1, 2, -1, 1, -1], [2, 0, -1, 1, 0, 2], [0, -1, 2, 1, 1, 0]]
    assert [item.wording for item in responses.items] == ["Låg energi", "", "Poor sleep"]
    assert responses.items[0].labels == responses.items[1].labels == ("Never", "Sometimes", "Often")
    assert responses.groups["sex"].codes.tolist() == [0, 1, 0, -1, 1, 1]


def test_stata_labels(tmp_path):
    labels = {item: dict(enumerate(LABELS, 1)) for item in survey()}
    pyreadstat.write_dta(
        survey() + 1, tmp_path / "a.dta", column_labels={"q2": "Sleep"}, variable_value_labels=labels
    )
    responses = prepare(tmp_path / "a.dta")
    same(responses, survey())
    assert (responses.items[1].wording, responses.items[1].labels) == ("Sleep", tuple(LABELS))


def test_a_labelled_refusal_next_to_the_scale_is_not_a_category(tmp_path):
    frame = survey()
    frame.loc[:4, "q2"] = 4
    labels = {item: dict(enumerate([*LABELS, "Don't know"])) for item in frame}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert advice(refusal(tmp_path / "a.sav"), "missing") == [4]
    for missing in (4, "don't know"):
        responses = prepare(tmp_path / "a.sav", missing=missing)
        same(responses, frame.replace(4, np.nan))
        assert {item.labels for item in responses.items} == {tuple(LABELS)}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".sav", ".dta", ".xpt", ".rds", ".parquet", ".docx"])
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4], ids=["empty", "noise"])
def test_damaged_files_get_a_data_error(tmp_path, suffix, content):
    (tmp_path / f"a{suffix}").write_bytes(content)
    assert refusal(tmp_path / f"a{suffix}")


def test_absent_file_and_wrong_type(tmp_path):
    assert "no file" in refusal(tmp_path / "a.csv")
    assert "DataFrame" in refusal([[0, 1]])


def test_limits_on_files(tmp_path, monkeypatch):
    (tmp_path / "long.csv").write_text("a,b\n" + "0,1\n" * (limits.PEOPLE + 500))
    assert "limit is 2,000,000" in refusal(tmp_path / "long.csv")
    survey().to_excel(tmp_path / "a.xlsx")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 500)
    assert "unpacked" in refusal(tmp_path / "a.xlsx")
    assert "unpacked" in refusal(FILES / "survey.rds")
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    assert "limit is 1,000." in refusal(tmp_path / "long.csv")
