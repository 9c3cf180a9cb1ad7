"""No row or cell disappears unmentioned, and files are read as their programs write them."""

import re
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
import xlsxwriter
from hypothesis import example, given
from hypothesis import strategies as st
from surveys import LABELS, as_text, refusal, remedies, same, survey

from raschreport import DataError
from raschreport.cli import main
from raschreport.responses import encode, prepare

CLEAN = survey(150)
GAPS = CLEAN.astype("Int64").mask(np.random.default_rng(0).random(CLEAN.shape) < 0.05)
N = len(CLEAN)
NAMES = [f"{first} {last}" for first in ["Ann", *"BCDEFGHIJ"] for last in "ABCDEFGHIJKLMNO"]


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def lines(frame, sep=",", header=True):
    """Cells joined as they are, with no quoting."""
    rows = [list(frame)] * header + frame.astype(object).fillna("").to_numpy().tolist()
    return "".join(sep.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("sep", [" ", "   "])
def test_empty_cells_between_spaces_stop_until_they_are_filled(file, sep):
    assert "Write NA" in refusal(file(lines(GAPS, sep), "a.txt"))
    same(prepare(file(lines(GAPS.astype(object).fillna("NA"), sep), "a.txt")), GAPS)
    same(prepare(file(lines(GAPS, "\t"), "a.txt")), GAPS)


@pytest.mark.parametrize("sep", [",", "\t", ";"])
@pytest.mark.parametrize("position", [0, 2, 5])
@pytest.mark.parametrize("rows", [(20, 70), (0, 1), (120, 121), (3, 149), (110,), (5, 9, 130, 140)], ids=str)
@pytest.mark.parametrize("others", ["", "fine"])
def test_stray_quotes_lose_nobody(file, sep, position, rows, others):
    comments = [others] * N
    for number, row in enumerate(rows):
        comments[row] = 'said so"' if number % 2 else '"too long'
    frame = CLEAN.copy()
    frame.insert(position, "comment", comments)
    assert "quotation mark" in refusal(file(lines(frame, sep)), items="q*")
    same(prepare(file(lines(frame, sep).replace('"', "")), items="q*"), CLEAN)
    same(prepare(file(frame.to_csv(sep=sep, index=False)), items="q*"), CLEAN)


@pytest.mark.parametrize(
    "comment", ["Fine,\nthanks, really", "1, too long\n2, too dull\n3, too late", "a\n\nb", 'a 5" screen']
)
def test_comments_of_several_lines_are_comments(file, comment):
    frame = CLEAN.assign(comment=[comment, "", "ok"] * (N // 3))
    same(prepare(file(frame.to_csv(index=False)), items="q*"), CLEAN)


def test_rows_that_end_early_are_mentioned(file):
    responses = prepare(file(re.sub(r",+\n", "\n", lines(GAPS))))
    same(responses, GAPS)
    assert f"{GAPS.q5.isna().sum()} rows ended before the last column" in responses.notes[0]


@pytest.mark.parametrize("codes", [[1, 2, 9], [0, 1, 99]])
def test_a_missing_code_as_common_as_a_group(codes):
    frame = CLEAN.assign(site=codes * (N // 3))
    frame.loc[0, "q1"] = codes[-1]
    options = {"items": "q*", "groups": "site"}
    compared, left_out = remedies(refusal(frame, missing=codes[-1:], **options))
    for remedy, sizes in ((compared, [50] * 3), (left_out, [50] * 2)):
        responses = prepare(frame, **options | remedy)
        assert responses.groups["site"].value_counts().tolist() == sizes
        same(responses, CLEAN.mask((frame[list(CLEAN)] > 3).to_numpy()))


@pytest.mark.parametrize("others", [["EU", "APAC"], ["Europe", "Asia"], ["ZA", "BW"], ["None", "Some"]])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_group_named_na(tmp_path, others, suffix):
    frame, path = CLEAN.assign(region=[*others, "NA"] * (N // 3)), tmp_path / f"a{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=False)
    assert prepare(path, groups="region").groups["region"].value_counts().tolist() == [50] * 3


@pytest.mark.parametrize("cell", ["#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "=A2+1"])
@pytest.mark.parametrize("column", ["D", "F"])
def test_failed_formulas_stop_only_in_columns_that_are_used(tmp_path, cell, column):
    path = tmp_path / "a.xlsx"
    CLEAN.assign(arm=["a", "b"] * (N // 2)).to_excel(path, index=False)
    book = openpyxl.load_workbook(path)
    book.active[f"{column}10"] = cell
    book.save(path)
    message = refusal(path, items="q*", groups="arm")
    assert "row 9 of the data" in message
    assert ("no stored value" if cell[0] == "=" else cell) in message
    same(prepare(path, items=["q1", "q2", "q3"]), CLEAN[["q1", "q2", "q3"]])
    if column == "D":
        with pytest.raises(DataError, match="row 9"):
            encode(prepare(CLEAN), path)


def test_formulas_with_values_are_read_and_a_failed_lookup_is_mentioned(tmp_path):
    def written(value):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([list(CLEAN), *CLEAN.to_numpy().tolist()]):
                sheet.write_row(number, 0, row)
                if number:
                    sheet.write_formula(number, 4, "=A1", None, value(number, row[4]))
        return tmp_path / "a.xlsx"

    responses = prepare(written(lambda number, code: "#N/A" if number == 1 else code))
    same(responses, CLEAN.assign(q5=CLEAN.q5.mask(CLEAN.index == 0)))
    assert responses.notes == ('The code "#N/A" was treated as missing (1 response).',)
    assert "no stored value" in refusal(written(lambda number, code: 0))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Вопрос", "cp1251"),
        ("Вопрос", "koi8-r"),
        ("Ερώτηση", "cp1253"),
        ("שאלה", "cp1255"),
        ("سؤال", "cp1256"),
        ("Złość", "cp1250"),
        ("Kaygı", "cp1254"),
        ("问题", "gbk"),
        ("質問", "cp932"),
        ("문항", "cp949"),
        ("問題", "big5"),
    ],
)
def test_other_encodings_stop_until_they_are_named(file, word, encoding):
    path = file(lines(CLEAN.add_prefix(word)), encoding=encoding)
    for options in ({}, {"items": f"{word}*"}):
        assert "encoding=" in refusal(path, **options)
    responses = prepare(path, encoding=encoding)
    assert responses.items[0].name == f"{word}q1"
    same(encode(responses, path, encoding=encoding), CLEAN)
    path = file(lines(CLEAN.assign(town=[word, "x"] * (N // 2))), encoding=encoding)
    assert "encoding=" in refusal(path, items="q*", groups="town")
    same(prepare(path, items="q*"), CLEAN)


def test_letters_that_may_be_right_get_a_caution(file):
    path = file(lines(CLEAN.add_prefix("Ptát_č")), encoding="cp1250")
    assert re.search('"Ptát_èq1".*encoding=', prepare(path).cautions[0])
    assert prepare(path, encoding="cp1250").cautions == ()
    path = file(lines(CLEAN.add_prefix("Kvíði")), encoding="cp1252")
    assert prepare(path, **remedies(refusal(path))[0]).items[0].name == "Kvíðiq1"
    assert "not in the encoding utf-8" in refusal(path, encoding="utf-8")


@pytest.mark.parametrize(
    "frame",
    [
        CLEAN,
        GAPS,
        as_text(CLEAN),
        CLEAN.assign(id=np.arange(N) + 7001, age=np.arange(N) % 60 + 18),
        CLEAN.assign(name=NAMES),
        CLEAN.assign(remark=["Ann"] + [""] * (N - 1)),
    ],
    ids=["codes", "gaps", "labels", "ids", "names", "remark"],
)
@pytest.mark.parametrize("first", [[1, 1, 0, 2, 2], [3, 0, 2, 1, None]])
def test_a_file_without_names_stops_and_shows_no_cell(file, tmp_path, frame, first):
    frame = frame.astype(object)
    frame.iloc[0, :5] = [
        code if code is None or frame.iloc[1, 0] not in LABELS else LABELS[code] for code in first
    ]
    frame.to_excel(tmp_path / "a.xlsx", index=False, header=False)
    for path in (file(lines(frame, header=False)), tmp_path / "a.xlsx"):
        message = refusal(path, items="q*")
        assert "no column names" in message
        assert not re.search("Ann|7001|Often", message)


@pytest.mark.parametrize("names", [[1, 2, 3, 4, 5], [0, 1, 2, 3, 4], [11, 12, 13, 14, 15], [3, 1, 2, 5, 4]])
@pytest.mark.parametrize("extra", [{}, {"id": range(N)}, {"name": NAMES}], ids=["alone", "id", "name"])
def test_columns_may_be_numbered(file, names, extra):
    frame = (CLEAN + 1).set_axis(names, axis=1).assign(**extra)
    same(prepare(file(lines(frame)), items=names), CLEAN)


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
@pytest.mark.parametrize("statements", [2, 5])
@pytest.mark.parametrize("categories", [None, LABELS])
def test_surveymonkey(tmp_path, form, statements, categories):
    answers = CLEAN.iloc[:, :statements]
    lead = {
        "Respondent ID": 114_000_000_000 + np.arange(N),
        "Collector ID": 4001,
        "Start Date": "03/04/2025 09:15:02 AM",
        "IP Address": [f"192.0.2.{i}" for i in range(N)],
        "Email Address": [f"p{i}@example.org" for i in range(N)],
        "First Name": "",
        "Gender": ["Man", "Woman"] * (N // 2),
        "Other": "",
    }
    body = pd.DataFrame(lead).join(as_text(answers) if categories else answers + 1)
    upper = [*list(lead)[:-1], "", "How often?", *[""] * (statements - 1)]
    lower = [*[""] * 6, "Response", "Other (please specify)", *(f"Statement {q}" for q in answers)]
    rows = pd.DataFrame([upper, lower, *body.to_numpy().tolist()])
    data = tmp_path / ("a.xlsx" if form == "xlsx" else "a.csv")
    (rows.to_excel if form == "xlsx" else rows.to_csv)(data, index=False, header=False)
    data = pd.read_csv(data) if form == "frame" else data
    responses = prepare(data, items="Statement*", groups="Gender", categories=categories)
    same(responses, answers)
    same(encode(responses, data), answers)
    assert responses.groups["Gender"].value_counts().tolist() == [N // 2] * 2
    for options in ({}, {"items": "q*"}):
        assert not re.search("example|192|114", refusal(data, **options))


@pytest.mark.parametrize(
    ("marks", "channel"),
    [
        ([0, 1, 2, 8, 16], None),
        (["IP Address", "Survey Preview", "Survey Test", "Spam", "Imported"], None),
        (["IP-Adresse"] * 5, ["anonymous", "preview", "test", "preview", "email"]),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".sav"])
def test_qualtrics_previews_and_spam_are_left_out(tmp_path, marks, channel, suffix):
    frame = CLEAN.assign(StartDate="2025-03-04 09:15:02", Status=marks + marks[:1] * (N - 5))
    frame["ResponseId"] = [f"R_{i:015d}" for i in range(N)]
    if channel:
        frame["DistributionChannel"] = channel + channel[:1] * (N - 5)
    path = tmp_path / f"a{suffix}"
    if suffix == ".sav":
        pyreadstat.write_sav(frame, path)
    else:
        top = [[name.replace("Date", " Date") for name in frame], ['{"ImportId":"x"}'] * frame.shape[1]]
        whole = pd.concat([pd.DataFrame(top[: 1 + (suffix == ".csv")], columns=frame.columns), frame])
        (whole.to_csv if suffix == ".csv" else whole.to_excel)(path, index=False)
    responses = prepare(path, items="q*")
    same(responses, CLEAN.drop([1, 2, 3]))
    assert "leaves out 3 rows that Qualtrics marked" in " ".join(responses.notes)
    assert encode(responses, path).index.equals(responses.index)


def test_another_tools_status_leaves_out_nobody():
    same(prepare(CLEAN.assign(Status=1, ResponseId=range(N)), items="q*"), CLEAN)


@pytest.fixture
def workbook(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        codebook = pd.DataFrame({"item": list(CLEAN), "wording": list("abcde")})
        for name, frame in {"Codebook": codebook, "Wave 1": CLEAN, "2024": CLEAN[:120]}.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return tmp_path / "a.xlsx"


def test_the_sheet_with_the_items_or_the_one_named(workbook):
    same(prepare(workbook, items="q*"), CLEAN)
    same(encode(prepare(CLEAN), workbook), CLEAN)
    for sheet in (3, "3", 2024, "2024"):
        same(prepare(workbook, sheet=sheet), CLEAN[:120])
    same(prepare(workbook, sheet="wave 1"), CLEAN)
    for options in ({}, {"sheet": "Wave 9"}, {"sheet": 0}):
        assert '2 "Wave 1"' in refusal(workbook, **options)


def test_sheet_encoding_and_spellings_on_the_command_line(workbook, file, capsys):
    assert main([str(workbook), "--sheet", "3", "--check"]) == 0
    assert "120 respondents" in capsys.readouterr().out
    frame = as_text(CLEAN, ["нет", "редко", "часто", "всегда"]).replace({"q2": {"нет": "никогда"}})
    path = file(lines(frame), encoding="cp1251")
    words = ["--categories", "нет|никогда", "редко", "часто", "всегда", "--check"]
    assert main([str(path), *words]) == 2
    assert "--encoding" in capsys.readouterr().err
    assert main([str(path), "--encoding", "cp1251", *words]) == 0
    counts = CLEAN.q2.value_counts().sort_index()
    assert re.search(" +".join(map(str, ["q2", *counts])), capsys.readouterr().out)


@pytest.mark.parametrize("kind", [float, np.int32, bool])
def test_an_r_matrix(tmp_path, kind):
    matrix = CLEAN.to_numpy().astype(kind)
    rdata.write_rds(tmp_path / "a.rds", matrix)
    rdata.write_rda(tmp_path / "a.rda", {"key": np.arange(3), "resp": matrix})
    for name in ("a.rds", "a.rda"):
        same(prepare(tmp_path / name), pd.DataFrame(matrix))


def test_the_r_object_with_the_items(tmp_path):
    rdata.write_rda(tmp_path / "a.rda", {"people": pd.DataFrame({"age": [1.0, 2.0]}), "resp": CLEAN * 1.0})
    same(prepare(tmp_path / "a.rda", items="q*"), CLEAN)
    assert "saveRDS" in refusal(tmp_path / "a.rda")


@pytest.mark.parametrize("position", [0, 5])
@pytest.mark.parametrize("fault", ["byte", "date"])
@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_a_bad_cell_in_a_column_that_is_not_analysed(tmp_path, position, fault, suffix):
    frame, path = CLEAN.copy(), tmp_path / f"a{suffix}"
    frame.insert(position, "other", "abcé" if fault == "byte" else 1e17)
    formats = {"other": "DATE11" if suffix == ".sav" else "%td"} if fault == "date" else None
    (pyreadstat.write_sav if suffix == ".sav" else pyreadstat.write_dta)(frame, path, variable_format=formats)
    path.write_bytes(path.read_bytes().replace("abcé".encode(), b"abc\xff\xc3"))
    assert "items=" in refusal(path)
    responses = prepare(path, items="q*")
    same(responses, CLEAN)
    same(encode(responses, path), CLEAN)


@pytest.mark.parametrize("sep", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("quote", ['"', ""])
@pytest.mark.parametrize("row_name", ["{}", "P{:03}"])
def test_row_names_from_r(file, sep, quote, row_name):
    frame = GAPS.astype(object).fillna("NA")
    frame.insert(0, "name", [quote + row_name.format(i + 1) + quote for i in range(N)])
    text = sep.join(quote + name + quote for name in CLEAN) + "\n" + lines(frame, sep, header=False)
    same(prepare(file(text, "a.txt")), GAPS)


@pytest.mark.parametrize("lead", ["", "{:04} ", "P{:03}  ", "{:04}"])
@pytest.mark.parametrize("gap", [" ", "."])
@pytest.mark.parametrize("name", ["a.dat", "a.txt", "a.prn"])
def test_fixed_width_stops_with_a_way_to_read_it(file, lead, gap, name):
    rows = lines(GAPS.astype(object).fillna(gap), "", header=False).splitlines()
    path = file("".join(f"{lead.format(i)}{row}\n" for i, row in enumerate(rows)), name)
    message = refusal(path)
    assert "fixed width" in message
    frame = eval(re.search(r"pandas\.read_fwf\(.*?\)", message)[0], {"pandas": pd, "path": path})
    same(prepare(frame, items=list(frame)[-5:]), GAPS)


def test_a_frame_whose_first_person_became_its_names(file):
    path = file(lines(CLEAN, header=False))
    assert "header=None" in refusal(pd.read_csv(path))
    same(prepare(pd.read_csv(path, header=None)), CLEAN)
    same(prepare(CLEAN.set_axis(["1", "1.1", "1.2", "2", "2.1"], axis=1), items="*"), CLEAN)


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_write_table_with_quotation_marks_in_a_cell(file, name):
    frame = CLEAN.assign(comment=[r'"say \"so so\" here"', '"a b"', '""'] * (N // 3))
    frame.insert(0, "name", [f'"{i + 1}"' for i in range(N)])
    text = " ".join(f'"{name}"' for name in frame.columns[1:]) + "\n" + lines(frame, " ", header=False)
    same(prepare(file(text, name), items="q*"), CLEAN)


def test_a_group_named_na_where_na_is_also_an_empty_cell(file):
    frame = GAPS.astype(object).fillna("NA")
    path = file(lines(frame.assign(region=["Europe", "Asia", "NA"] * (N // 3))))
    for remedy, groups in zip(remedies(refusal(path, groups="region")), (3, 2), strict=True):
        responses = prepare(path, groups="region", **remedy)
        assert responses.groups["region"].value_counts().tolist() == [50] * groups
        same(responses, GAPS)
    path = file(lines(CLEAN.assign(sex=["Male", "Female", "NA"] * (N // 3))))
    assert list(prepare(path, groups="sex").groups["sex"].categories) == ["Female", "Male"]


COMMENTS = st.lists(st.text("ab1 ,;\t\n\"'", max_size=12), min_size=1, max_size=4)


@example(["", '"', '"'], ",", 0, False)
@example(["", ",\n1"], ",", 0, True)
@given(COMMENTS, st.sampled_from(",;\t"), st.integers(0, 5), st.booleans())
def test_whatever_a_comment_holds_nobody_is_lost(tmp_path_factory, comments, sep, position, quoted):
    """Comments without quoting, or that look like rows, may stop the reading. They never change an answer."""
    frame, path = CLEAN[:40].copy(), tmp_path_factory.getbasetemp() / "comments.csv"
    frame.insert(
        position, "comment", ([*(f"so{text}" if quoted else text for text in comments), ""] * 40)[:40]
    )
    text = (
        frame.to_csv(sep=sep, index=False)
        if quoted
        else lines(frame.replace(f"[\n{sep}]", "", regex=True), sep)
    )
    path.write_bytes(text.encode())
    if quoted and all(comment.count(sep) < 3 for comment in comments):
        same(prepare(path, items="q*"), CLEAN[:40])
    else:
        with suppress(DataError):
            same(prepare(path, items="q*"), CLEAN[:40])
