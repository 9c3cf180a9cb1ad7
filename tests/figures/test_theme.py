import io
import pickle
from functools import partial
from pathlib import Path

import matplotlib
import nbformat
import pytest
import sample_figures
import seaborn as sns
from matplotlib.colors import to_hex
from nbclient import NotebookClient

from raschreport import DataError
from raschreport.figures import plot

CALLS = sample_figures.calls(3, 3, name=sample_figures.long)
OWN = {"font.size": 30, "xtick.labelsize": 3, "axes.grid": True, "lines.marker": "*", "font.family": "serif"}


def pixels(name):
    arguments, keywords = CALLS[name]
    buffer = io.BytesIO()
    pickle.loads(pickle.dumps(partial(plot, name, *arguments, **keywords)))().savefig(buffer, format="rgba")
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["responses", "targeting", "dif", "category_curves", "q3_heatmap"])
def test_the_users_settings_and_the_figures_leave_each_other_alone(name):
    plain = pixels(name)
    with matplotlib.rc_context(OWN | {"figure.constrained_layout.use": True}):
        before = matplotlib.rcParams.copy()
        same = pixels(name) == plain
        assert dict.items(matplotlib.rcParams) == dict.items(before)
    assert same


def test_a_theme_is_laid_over_the_reports_own_and_outlasts_the_call():
    look = sns.axes_style("whitegrid") | {
        "font.size": 10,
        "axes.prop_cycle": matplotlib.cycler(color=["red"]),
    }
    figure, plain = (sample_figures.draw("lines", CALLS, theme=theme) for theme in (look, None))
    for each, grid, size in ((figure, True, 10), (plain, False, 8)):
        each.axes[0].set_xticks(range(-5, 6))
        each.savefig(buffer := io.BytesIO(), format="svg")
        tick = each.axes[0].xaxis.get_major_ticks()[-1]
        assert (tick.gridline.get_visible(), tick.label1.get_size()) == (grid, size)
        assert (b"stroke: #ff0000" in buffer.getvalue()) == grid
    assert to_hex(figure.axes[0].collections[0].get_facecolor()[0]) == "#ff0000"


@pytest.mark.parametrize("theme", ["whitegrid", {"font.sise": 9}, {"font.size": "large enough"}])
def test_an_unusable_theme_is_refused(theme):
    with pytest.raises(DataError, match="theme"):
        sample_figures.draw("lines", CALLS, theme=theme)


def test_a_figure_is_laid_out_again_after_an_edit():
    figure = sample_figures.draw("loo_by_item", CALLS)
    figure.axes[0].set_ylabel("Item", size=30)
    figure.savefig(io.BytesIO(), format="png")
    assert figure.axes[0].yaxis.label.get_window_extent().x0 > 0


def test_an_unknown_figure_is_named():
    with pytest.raises(ValueError, match="no figure named 'pie'"):
        plot("pie")


def test_a_notebook_shows_a_figure_once_with_or_without_pyplot():
    cells = [
        "import sys; from raschreport.figures import plot; assert 'matplotlib' not in sys.modules",
        f"sys.path.append({str(Path(sample_figures.__file__).parent)!r}); import sample_figures\n"
        "table = sample_figures.calls(2)['responses'][0][0]; plot('responses', table)",
        "kept = plot('responses', table)",
        "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
        "plot('responses', table)",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, kernel_name="python3").execute()
    images = [
        sum("image/png" in output.get("data", {}) for output in cell.outputs) for cell in notebook.cells
    ]
    assert images == [0, 1, 0, 1, 1]
