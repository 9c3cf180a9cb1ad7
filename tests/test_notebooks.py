import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

REPORTS = Path(__file__).parents[1] / "reports"


def shown(notebook):
    """Each code cell's one output, by its last line. A finished progress bar leaves an empty output."""
    found = {}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert [output.text for output in cell.outputs if output.output_type == "stream"] == []
        (found[cell.source.splitlines()[-1]],) = (o.data for o in cell.outputs if any(o.data.values()))
    return found


def executed(name, folder):
    notebook = nbformat.read(REPORTS / f"{name}.ipynb", as_version=4)
    stored = shown(notebook)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    assert [set(own) for own in shown(notebook).values()] == [set(own) for own in stored.values()]
    return shown(notebook)


def test_the_tutorial_runs_without_noise_and_shows_each_figure_once(tmp_path):
    found = executed("tutorial", tmp_path)
    assert "Requirements of measurement" in found["report"]["text/html"]
    # The targeting of presence and of severity, and infit.
    images = re.findall(r'<img[^>]* src="([^"]+)"', found["report"]["text/html"])
    assert len(images) == len(set(images)) == 3
    assert "image/png" in found['report.figures["severity_targeting"]']
    assert "q2" in found['revised.show("revisions")']["text/html"]
    assert "2017–2018 cycle" in (tmp_path / "tutorial.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("subscales", "mood"),
        ("change", "treated"),
        ("handing-on", "Sensitivity"),
        ("own-model", "SkewNormal"),
    ],
)
def test_the_other_notebooks_run_without_noise(name, words, tmp_path):
    assert any(words in own.get("text/html", "") for own in executed(name, tmp_path).values())
