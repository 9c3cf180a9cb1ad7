"""The document as a user handles it: keys, figures, the manuscript and the script."""

import ast

import matplotlib.colors
import pymc as pm
import pytest
from matplotlib.figure import Figure
from outputs import text_of

from raschreport import DataError, RaschReport
from raschreport.document.blocks import figures_in
from raschreport.document.markdown import body
from raschreport.document.outline import Outline
from raschreport.history import History
from raschreport.settings import Settings

RELEASED_FIGURES = """responses pcm_targeting presence_targeting severity_targeting pcm_category_curves
presence_category_curves severity_category_curves correlation infit restscore pcm_characteristic_curves
presence_characteristic_curves severity_characteristic_curves q3 q3_pairs loadings information loo_by_item
sum_scores prior_predictive"""
RELEASED_TABLES = """summary items pcm_thresholds pcm_threshold_intervals presence_thresholds item_fit q3
parts severity_thresholds reliability pcm_scores presence_scores severity_scores comparison
convergence sensitivity"""


def fresh(report, template=None, theme=None):
    """The same fits, with no text or figure of the user's."""
    return RaschReport.__new__(RaschReport)._begin(
        report._whole, report._history, template, theme, warn=False
    )


def source(report):
    return body(Outline(report._printed(report._document())), references=False)


@pytest.mark.parametrize("name", ["severity_pair", "theta"])
def test_released_keys_keep_working_whichever_model_is_reported(reports, name):
    report = reports(name)
    assert set(RELEASED_FIGURES.split()) <= set(report.figures)
    for key in [*RELEASED_FIGURES.split(), *RELEASED_TABLES.split()]:
        assert repr(report.show(key)).startswith(("Table", "Figure"))


def test_a_spare_figure_is_printed_once_it_is_cited_or_replaced(reports, tmp_path):
    report = fresh(reports("severity_pair"))
    numbers = [repr(report.show(key)).split(".")[0] for key in ("infit", "responses", "information")]
    assert "pcm_targeting" not in source(report)
    report.add_text("data", "See @fig-pcm_targeting.")
    assert "See @sfig-pcm_targeting." in source(report) and "figures/pcm_targeting" in source(report)
    assert numbers == [repr(report.show(key)).split(".")[0] for key in ("infit", "responses", "information")]
    report.figures["q3_pairs"] = Figure()
    assert "figures/q3_pairs" in source(report)
    (tmp_path / "t.qmd").write_text("@fig-restscore\n\n{{< report >}}")
    assert "figures/restscore" in source(fresh(report, tmp_path / "t.qmd"))


def test_an_edited_figure_is_put_back(reports):
    report = fresh(reports("clean"))
    figure = report.figures["infit"]
    figure.axes[0].set_facecolor("#123456")
    report.figures["infit"] = figure
    assert report.figures["infit"] is figure
    own = [block for block in figures_in(report._blocks()) if block.key == "infit"]
    assert b"#123456" in report._images.collect(own, ["svg"])["infit.svg"]
    with pytest.raises(KeyError, match="infit"):
        report.figures["no such"] = figure


def test_a_theme_survives_a_revision_and_a_wrong_one_is_refused_at_once(reports):
    report = fresh(reports("clean"), theme={"axes.facecolor": "#123456"})
    assert matplotlib.colors.to_hex(report.figures["information"].axes[0].get_facecolor()) == "#123456"
    assert report.revise(drop=["q1"])._images._theme == report._images._theme
    with pytest.raises(DataError, match="theme"):
        fresh(report, theme={"no.such": 1})


def test_the_manuscript_stands_alone(reports, tmp_path):
    paper = reports("dif").manuscript()
    assert str(paper).startswith("## Method\n\nThe analysis covers")
    for words in ("DIF by arm in q4", "| Invariance | **Not met** |", "Masters, G. N. (1982)"):
        assert words in str(paper)
    assert "Requirements of measurement" in paper._repr_html_()
    words = text_of(*paper.render(tmp_path / "paper.docx"))
    assert "A Rasch model for partial credit scoring" in words and "Supplement" not in words


def skewed():
    return pm.SkewNormal.dist(sigma=2, alpha=pm.Normal("slant", 0, 4))


def test_the_users_own_population_and_priors_are_described_and_not_passed_off_as_code():
    settings = Settings.checked(population=skewed, priors={"threshold": pm.StudentT.dist(nu=4, sigma=2)})
    script = History.of("RaschReport", {}).script(settings, {}, theme={"font.size": 9})
    ast.parse(script)
    assert 'population=own("SkewNormal(' in script and '"threshold": own("StudentT(' in script
    assert "def own(" in script and 'theme={"font.size": 9}' in script
    assert "def own(" not in History.of("RaschReport", {}).script(Settings(), {})


def test_the_methods_describe_the_users_own_model(reports, text):
    words = text(reports("own"), "methods")
    assert "specified by the analyst, as SkewNormal(" in words
    assert "StudentT(4, 0, 2) for thresholds" in words and "half-normal" not in words
