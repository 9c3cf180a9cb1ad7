import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import joblib
import matplotlib
import pytest
from sample_documents import curves, figure

from raschreport.render import Images

SCRIPT = """
import os, pathlib, time
from matplotlib.figure import Figure as Canvas
from raschreport.document.blocks import Figure
from raschreport.render import Images

def draw(key):
    with open(key, "a") as log:
        log.write("here\\n" if os.getpid() == parent else "worker\\n")
    return Canvas(figsize=(1, 1))

parent = os.getpid()
print("started")
images = Images()
figures = [Figure(key, "", lambda key=key: draw(key), "") for key in "abcdef"]
images.submit(figures[:1], ["svg", "png"])
while not pathlib.Path("a").exists():
    time.sleep(0.05)
print(len(images.collect(figures, ["svg", "png"])), len(images.collect(figures, ["png"])))
"""


def test_a_script_with_no_main_guard_draws_each_figure_once_and_silently(tmp_path):
    if joblib.cpu_count() < 2:
        pytest.skip("workers need a second core")
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert (done.stdout, done.stderr) == ("started\n12 6\n", "")
    assert (tmp_path / "a").read_text() == "worker\n"
    assert [len((tmp_path / key).read_text().split()) for key in "abcdef"] == [1] * 6


def test_an_error_reaches_the_caller_and_is_not_remembered():
    images, bad = Images(), replace(figure("a"), draw=partial(Path("no such file").read_text))
    images.submit([bad], ["svg"])
    with pytest.raises(FileNotFoundError):
        images.collect([bad], ["svg"])
    assert images.collect([figure("a")], ["svg"])["a.svg"].startswith(b"<?xml")


def test_missing_glyphs_give_one_warning():
    images = Images()
    figures = [replace(figure(key), draw=partial(curves, label="\U0010fff0\U0010fff1")) for key in "ab"]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        images.collect(figures, ["svg"])
        images.collect(figures, ["png"])
    assert ["font lacks" in str(warning.message) for warning in caught] == [True]


def test_the_users_settings_neither_matter_nor_change():
    usual = Images().collect([figure("a")], ["svg", "pdf"])
    with matplotlib.rc_context({"savefig.bbox": "tight", "font.size": 30}):
        assert Images().collect([figure("a")], ["svg", "pdf"]) == usual
        assert matplotlib.rcParams["font.size"] == 30
