import sys
import traceback

import pytest

from raschreport.progress import Progress


def work(progress):
    for _ in range(3):
        with progress.stage("Writing"):
            with progress.stage("Compiling"):
                pass
            with progress.stage("Sampling") as update:
                for step in range(500):
                    update(step / 500)


def test_a_log_gets_one_line_a_stage(capsys):
    work(Progress(True))
    assert capsys.readouterr().err == "Writing\nCompiling\nSampling\n"


def test_a_terminal_gets_a_bar_that_is_relabelled_and_seldom_redrawn(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    work(Progress(True))
    drawn = capsys.readouterr().err
    assert "\n" not in drawn and drawn.count("\rCompiling") == 3 and 3 <= drawn.count("\rSampling") < 30


@pytest.mark.parametrize("compiled", [False, True])
def test_an_interrupt_is_short(compiled):
    def library(depth):
        if depth:
            library(depth - 1)
        raise (SystemError if compiled else KeyboardInterrupt) from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt) as caught, Progress(False).stage("Sampling"):
        library(50)
    assert "library(" not in "".join(traceback.format_exception(caught.value)).replace("library(50)", "")


def test_other_errors_pass_as_they_are():
    with pytest.raises(ZeroDivisionError), Progress(False).stage("Sampling"):
        divmod(1, 0)
