"""The small files in the reference data that were once misread, each with its right result."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from surveys import refusal

from raschreport.responses import prepare
from raschreport.statistics import description

AGREE = {"categories": ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]}
Q = {"items": "q*"}
STATEMENTS = {"items": "Statement*", "groups": "Gender"}
SPELLINGS = {"categories": [["Never", "Not ever"], "Rarely", "Sometimes", "Often"]}

# The arguments, and an item's counts or a grouping's sizes.
READ = {
    "labels_overlaid.sav": (AGREE, "q1", [8, 8, 13, 40, 51]),
    "labels_scrambled.sav": (AGREE, "q1", [15, 14, 29, 27, 35]),
    "labels_text_codes.sav": (AGREE, "q1", [20, 18, 25, 31, 26]),
    "zero_no_answer.csv": ({"missing": [0]}, "q1", [55, 93, 126, 122]),
    "non_answer_label.sav": ({"missing": [6]}, "q1", [9, 19, 20, 28, 35]),
    "dropped_middle_level.dta": ({}, "q3", [27, 0, 48, 20, 25]),
    "item_offset.sav": ({}, "q3", [21, 19, 21, 31, 28]),
    "group_code.csv": (Q | {"groups": "grade", "missing": [7, 9]}, "grade", [30] * 4),
    "group_named_na.csv": (Q | {"groups": "region"}, "region", [40] * 3),
    "mixed_maxima.csv": ({}, "q1", [10, 110]),
    "encoding.csv": ({"encoding": "cp1251"}, "Вопрос 1", [18, 19, 25, 25, 33]),
    "surveymonkey.csv": (STATEMENTS | AGREE, "Statement 1", [20, 16, 19, 26, 39]),
    "surveymonkey_c.csv": (STATEMENTS, "Statement 1", [22, 13, 21, 21, 43]),
    "second_sheet.xlsx": (Q, "q1", [20, 19, 21, 28, 32]),
    "r_matrix.rda": ({}, "q1", [19, 54, 47]),
    "r_matrix_column.rda": ({"items": "resp*", "groups": "gender"}, "resp.q1", [11, 21, 20, 20, 48]),
    "sav_bad_byte.sav": (Q, "q1", [11, 23, 23, 26, 37]),
    "sav_bad_date.sav": (Q, "q1", [19, 22, 24, 27, 28]),
    "write_table.txt": ({}, "q1", [13, 21, 22, 30, 34]),
    "two_spellings.csv": (SPELLINGS, "q2", [23, 26, 33, 38]),
}
STOPPED = {
    "zero_no_answer.csv": ({}, "missing=[0]"),
    "non_answer_label.sav": ({}, "missing=[6]"),
    "typo_beyond_labels.sav": ({"reverse": ["q2"]}, '"q5" has the code 6 in row 8'),
    "space_gaps.txt": ({}, "which cells are empty"),
    "stray_quote.tsv": (Q, "quotation mark"),
    "formula_errors.xlsx": ({}, "#REF!"),
    "encoding.csv": ({}, "encoding="),
    "no_header.dat": ({}, "no column names"),
    "fixed_width.dat": ({}, "fixed width"),
}


@pytest.mark.parametrize("name", READ)
def test_files_that_are_read(shared, name):
    options, column, counts = READ[name]
    path = shared / "misreads" / name
    responses = prepare(pd.read_stata(path) if path.suffix == ".dta" else path, **options)
    columns = {item.name: values for item, values in zip(responses.items, responses.values.T, strict=True)}
    values = (columns | {name: group.codes for name, group in responses.groups.items()})[column]
    assert np.bincount(values[values >= 0]).tolist() == counts


@pytest.mark.parametrize("name", STOPPED)
def test_files_that_stop(shared, name):
    options, cause = STOPPED[name]
    assert cause in refusal(shared / "misreads" / name, **options)


def test_every_file_has_its_result(shared):
    assert {path.name for path in (shared / "misreads").iterdir()} == {*READ, *STOPPED, "README.md"}


def test_range_and_ceiling_with_mixed_maxima(shared):
    responses = prepare(shared / "misreads" / "mixed_maxima.csv")
    ends = description.ends(responses, SimpleNamespace(values=responses.values))
    assert (ends.lowest.sum(), ends.highest.sum()) == (0, 9)
    assert (responses.values == ends.highest).all(axis=1).sum() == 22
