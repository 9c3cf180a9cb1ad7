from pathlib import Path

import nbformat
from nbclient import NotebookClient


def test_the_tutorial_runs_without_noise_and_shows_each_figure_once(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "reports" / "tutorial.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            assert [output.text for output in cell.outputs if output.output_type == "stream"] == []
            # A finished progress bar leaves an empty output.
            (shown[cell.source.splitlines()[-1]],) = (o.data for o in cell.outputs if any(o.data.values()))
    assert "Requirements of measurement" in shown["report"]["text/html"]
    assert shown["report"]["text/html"].count("<img") == 2
    assert "image/png" in shown['report.figures["severity_targeting"]']
    assert "q2" in shown['revised.show("revisions")']["text/html"]
    assert "2017–2018 cycle" in (tmp_path / "tutorial.html").read_text(encoding="utf-8")
