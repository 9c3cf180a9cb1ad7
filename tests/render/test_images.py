import multiprocessing
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import joblib
import matplotlib
import pytest
import sample_figures
from sample_documents import curves, figure

from raschreport import DataError
from raschreport.figures import plot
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


POOL = """
import multiprocessing, sys
from functools import partial
from matplotlib.figure import Figure as Canvas
from raschreport.document.blocks import Figure
from raschreport.render import Images

def count(_):
    Images.warm_up()
    figures = [Figure(key, "", partial(Canvas, figsize=(1, 1)), "") for key in "abcdef"]
    return len(Images().collect(figures, ["svg"]))

if __name__ == "__main__":
    # First here, so that a forked worker inherits this process's own workers.
    print(count(0))
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        print(pool.map(count, [0]))
"""


def themed_figure(key):
    arguments, keywords = sample_figures.calls(3)["loo_by_item"]
    return replace(figure(key), draw=partial(plot, "loo_by_item", *arguments, **keywords))


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_figures_are_drawn_inside_a_pools_worker(method, tmp_path):
    (tmp_path / "script.py").write_text(POOL)
    done = subprocess.run(
        [sys.executable, "script.py", method], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, "6\n[6]\n"), done.stderr


def test_the_theme_reaches_every_file_and_every_new_figure():
    images, figures = Images({"axes.facecolor": "#123456"}), [themed_figure(key) for key in "abcde"]
    assert all(b"#123456" in file for file in images.collect(figures, ["svg"]).values())
    assert images.draw(figures[0]).axes[0].get_facecolor() == matplotlib.colors.to_rgba("#123456")
    assert b"#123456" not in Images().collect(figures[:1], ["svg"])["a.svg"]
    with pytest.raises(DataError, match="colour"):
        Images({"colour": 1})


def test_a_replacement_is_used_as_it_is_at_the_time():
    images, block = Images(), themed_figure("a")
    images.collect([block], ["svg"])
    edited = images.draw(block)
    images.replace("a", edited.axes[0])
    assert images.draw(block) is edited
    for title in ("First title", "Second title"):
        edited.axes[0].set_title(title)
        files = images.collect([block, figure("b")], ["svg", "png"])
        assert title.encode() in files["a.svg"]
        assert sorted(files) == ["a.png", "a.svg", "b.png", "b.svg"]
    assert isinstance(edited.get_layout_engine(), matplotlib.layout_engine.ConstrainedLayoutEngine)
    with pytest.raises(TypeError, match="needs a matplotlib figure, not str"):
        images.replace("a", "figure.png")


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
