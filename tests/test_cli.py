import json
import re
import shlex
import subprocess
import sys
import warnings
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from surveys import LABELS, as_text, survey

import raschreport
from raschreport.cli import as_options, main
from raschreport.cli.options import OPTIONS, arguments, parser
from raschreport.errors import RenderError


@pytest.fixture
def report_class(monkeypatch, tmp_path):
    """A stand-in, so that these tests see what the command asks for without sampling."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(raschreport), "RaschReport", Mock())
    return raschreport.RaschReport


def test_options_become_arguments(report_class):
    command = """in/my.csv --items q* --id who --groups a b --missing -9 7,9 "Don't know" --lowest -2
        --reverse q1 --reverse q2 --categories No,Yes --labels q1=a=b --title T --authors A B --style apa
        --draws 10 --chains 2 --seed 3 --priors trait_sd=2 --residuals theta --no-progress --template t"""
    assert main(shlex.split(command)) == 0
    report_class.assert_called_once_with(
        Path("in/my.csv"),
        items=["q*"],
        id="who",
        groups=["a", "b"],
        missing=[-9, 7, 9, "Don't know"],
        lowest=-2,
        reverse=["q1", "q2"],
        categories=["No", "Yes"],
        labels={"q1": "a=b"},
        title="T",
        authors=["A", "B"],
        style="apa",
        draws=10,
        chains=2,
        seed=3,
        priors={"trait_sd": 2.0},
        residuals="theta",
        progress=False,
        template="t",
    )
    report_class.return_value.render.assert_called_once_with("my.html")


def test_long_data_and_saved_reports(report_class):
    assert main(["a.csv", "--person", "p", "--item", "i", "--response", "r"]) == 0
    report_class.from_long.assert_called_once_with(Path("a.csv"), person="p", item="i", response="r")
    assert main(["fit.nc", "-o", "a.pdf", "-o", "a.docx", "--export", "out"]) == 0
    report_class.load.return_value.render.assert_called_once_with("a.pdf", "a.docx")
    report_class.load.return_value.export.assert_called_once_with("out")


@pytest.mark.parametrize(
    "command",
    [
        "fit.nc --seed 1",
        "a.csv --item q1",
        "a.csv --save a.csv",
        "a.csv --priors x",
        "a.csv --priors x=y",
        "a.csv --persons",
        "a.csv --missing 7 q1=9",
    ],
)
def test_mistaken_options(report_class, capsys, command):
    assert main(command.split()) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert not report_class.mock_calls


def test_the_fit_is_saved_when_rendering_fails(report_class, capsys):
    report_class.return_value.render.side_effect = RenderError("Quarto failed.")
    assert main(["demo", "--save", "fit.nc"]) == 1
    report_class.return_value.save.assert_called_once_with("fit.nc")
    assert capsys.readouterr().err == "raschreport: error: Quarto failed.\n"


def test_warnings_are_one_line(report_class, capsys):
    report_class.return_value.render.side_effect = lambda _: warnings.warn(
        'Use\nreverse=["a b"].', stacklevel=1
    )
    assert main(["demo"]) == 0
    assert capsys.readouterr().err == 'raschreport: warning: Use --reverse "a b".\n'


def test_advice_can_be_pasted(tmp_path, capsys):
    frame = survey().assign(age=range(200))
    frame.loc[:1, "q1"] = [-9, 7]
    frame.to_csv(path := str(tmp_path / "a.csv"), index=False)
    assert main([path, "--check"]) == 2
    advice = re.search(r"use (--items \S+), with (--missing[-\d ]+)", capsys.readouterr().err)
    assert main([path, "--check", *shlex.split(" ".join(advice.groups()))]) == 0
    assert "The codes −9 and 7 were treated as missing (2 responses)." in capsys.readouterr().out


def test_check_prints_the_counts(tmp_path, capsys):
    as_text(survey()).to_csv(path := str(tmp_path / "a.csv"), index=False)
    assert main([path, "--check", "--categories", *LABELS]) == 0
    row = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("q2"))
    assert row.split()[1:] == [*map(str, survey().q2.value_counts().sort_index()), "0"]


def test_advice_is_quoted_for_the_shell():
    restated = as_options('items=["$HOME", "it\'s", "seed=1"] categories={"q1": [0, 1]} lowest=-1')
    expected = ["--items", "$HOME", "it's", "seed=1", "--categories", "q1=0,1", "--lowest", "-1"]
    assert shlex.split(restated) == expected


def typed(words):
    return arguments(vars(parser("", "", "", OPTIONS).parse_args(words)), "data")


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("--missing q1=9 q2=-9,8 q2=Refused age=", {"q1": [9], "q2": [-9, 8, "Refused"], "age": []}),
        ("--missing 1=9", {"1": [9]}),
        ("--missing 9=Refused 'x = y' '>=99'", ["9=Refused", "x = y", ">=99"]),
        ("--missing '{\"q1\": 9}'", {"q1": 9}),
        ("--categories 'Never|Not ever' Often", [["Never", "Not ever"], "Often"]),
        ("--categories 'No|Nein,Yes'", [["No", "Nein"], "Yes"]),
        ("--categories q1=No,Yes q2=No 'q2=Yes, often'", {"q1": ["No", "Yes"], "q2": ["No", "Yes, often"]}),
        ("--categories '0=No, never' '1=Yes, often'", ["0=No, never", "1=Yes, often"]),
        ("--categories D=Disagree A=Agree", ["D=Disagree", "A=Agree"]),
        ("--sheet 'Wave 2'", "Wave 2"),
    ],
)
def test_mappings_and_spellings_need_no_json(words, value):
    assert list(typed(shlex.split(words)).values()) == [value]


words = st.text("ab1 ,=|-'\"$*é", min_size=1, max_size=5)
lists = st.lists(words, min_size=2, max_size=3)


@given(st.sampled_from(["missing", "categories"]), lists | st.dictionaries(words, lists, min_size=1))
def test_pasted_advice_gives_the_value_advised(name, value):
    pasted = typed(shlex.split(as_options(f"{name}={json.dumps(value)}")))[name]
    assert json.loads(json.dumps(pasted), parse_int=str) == value


def test_advice_for_windows_has_neither_json_nor_single_quotes(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    advice = 'missing={"q1": [9], "q*": [8, "Don\'t know!"]} categories=[["No", "Nein"], "Yes"] sheet="A b"'
    assert as_options(advice) == (
        '--missing q1=9 "q*=8" "q*=Don\'t know!" --categories "No|Nein" Yes --sheet "A b"'
    )


def test_persons_omissions_and_reversals_reach_the_report(report_class):
    assert main(["fit.nc", "--reverse", "q2", "--omit", "parts", "--export", "out", "--persons"]) == 0
    revise = report_class.load.return_value.revise
    revise.assert_called_once_with(reverse=["q2"])
    revise.return_value.render.assert_called_once_with("fit.html", omit=["parts"])
    revise.return_value.export.assert_called_once_with("out", omit=["parts"], persons=True)


def test_a_mistyped_section_does_not_cost_the_fit(report_class, capsys):
    report_class.return_value.render.side_effect = raschreport.DataError('"x" in omit= is no section.')
    assert main(["demo", "--omit", "x", "--save", "fit.nc"]) == 2
    report_class.return_value.save.assert_called_once_with("fit.nc")
    assert '"x" in --omit is no section.' in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "raschreport", "--help"], capture_output=True, text=True
    )
    assert "--missing" in done.stdout
    assert "raschreport.cli" in done.stderr
    assert "numpy" not in done.stderr


def test_the_next_step_is_printed_as_a_call(report_class, capsys):
    report_class.return_value.next_step = {"split": {"q4": "arm"}}
    assert main(["data.csv"]) == 0
    assert 'report.revise(split={"q4": "arm"})' in capsys.readouterr().err
