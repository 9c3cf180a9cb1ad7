import re
from dataclasses import replace
from pathlib import Path

import lxml.html
import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from outputs import all_bytes, browse, html_text, squeezed, text_of
from sample_documents import CODE, HOSTILE, small

from raschreport.document.blocks import Alert, Code, Equation, Hint, md, with_text
from raschreport.render.notebook import Files, View
from raschreport.render.project import project_files
from raschreport.render.quarto import find_quarto

DOCUMENT = with_text(small(), {"summary": "Mine: @tbl-long, [@fig-curves], `@yen1984` and @yen1984."})
SENTENCE = (
    "See Table 1, Table S1, Figure 1, Figure S1, Equation 1, Section 2.1 and Section S1 (Masters, 1982)."
)


@pytest.fixture(scope="module")
def view():
    return View(DOCUMENT, DOCUMENT.sections)


def assert_says_what_the_document_says(text):
    text = squeezed(text)
    for expected in [SENTENCE, "Table S1. Item thresholds", "Figure S1. Category curves", "item100", *CODE]:
        assert squeezed(expected) in text
    assert squeezed("Mine: Table S1, Figure 1, @yen1984 and Yen (1984).") in text
    # A manuscript's PDF hyphenates words, and its bullets are characters.
    assert re.sub("[-•]", "", text).count(squeezed(" ".join(HOSTILE)).replace("-", "")) >= 8


def test_html_and_plain_text(view):
    assert_says_what_the_document_says(html_text(view._repr_html_()))
    assert_says_what_the_document_says(repr(view))


def test_a_figures_caption_runs_on_into_its_note_as_in_the_document(view):
    assert "Figure\xa0S1. Category curves. Bands are 95%." in html_text(view._repr_html_())


def test_the_view_keeps_to_itself_in_a_dark_page(view, tmp_path):
    path = tmp_path / "page.html"
    neighbour = '<div class="report-alert" id="other">x</div>'
    path.write_text(
        f'<meta charset="utf-8"><body style="color:#fff">{neighbour}{view._repr_html_()}', "utf-8"
    )
    with browse(path) as (page, trouble):
        assert trouble == []
        assert page.evaluate("getComputedStyle(other).borderLeftStyle") == "none"
        assert page.evaluate("getComputedStyle(document.querySelector('td')).color") == "rgb(255, 255, 255)"


def test_a_view_reads_rightly_without_styles_or_mathml():
    ratio = r"\log\frac{P(Y_{pi}=k)}{P(Y_{pi}=k-1)} = \theta_p - \frac{a+b}{2}"
    blocks = [Equation("ratio", ratio), Alert(md(r"Take care: $\hat{R} > 1$."))]
    shown = View(replace(DOCUMENT, supplement=blocks), blocks)
    root = lxml.html.fromstring(shown._repr_html_())
    assert {node.tag for node in root.iter()} <= {"div", "style", "p", "i", "sub", "blockquote"}
    assert "log(P(Ypi = k) / P(Ypi = k − 1)) = θp − (a + b) / 2" in root.find("p").text_content()
    assert [sub.text_content() for sub in root.iter("sub")] == ["pi", "pi", "p"]
    assert root.find("blockquote").text_content().strip() == "⚠ Take care: R̂ > 1."
    assert "log(P(Y_pi = k) / P(Y_pi = k − 1)) = θ_p − (a + b) / 2" in repr(shown)


def test_a_view_lists_the_works_it_cites(view):
    for shown in (html_text(view._repr_html_()), repr(view)):
        assert re.findall(r"(\w+), \w\. .*\(\d{4}\)\.", shown.split("References")[1]) == ["Masters", "Yen"]
    assert "References" not in repr(View(DOCUMENT, DOCUMENT.supplement))


def test_a_hint_is_in_views_and_in_no_document():
    hint = Hint(md("Paste {}", Code("revise(hinted)")))
    document = replace(DOCUMENT, supplement=[*DOCUMENT.supplement, hint])
    shown = View(document, hint)
    assert "revise(hinted)" in shown._repr_html_() and "revise(hinted)" in repr(shown)
    assert "hinted" not in shown._repr_markdown_()
    assert b"hinted" not in project_files(document, None)["report.qmd"]


def test_written_files_are_links_from_the_notebooks_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [tmp_path / "out" / "a <b> #1.pdf", Path("b.html")]
    links = lxml.html.fromstring(Files(paths)._repr_html_()).findall("a")
    assert [link.get("href") for link in links] == ["out/a%20%3Cb%3E%20%231.pdf", "b.html"]
    assert [link.text for link in links] == ["out/a <b> #1.pdf", "b.html"]
    assert Files(paths) == paths


def test_no_text_can_be_taken_for_tex(view):
    outside_code = re.sub(r"<code>.*?</code>", "", view._repr_html_())
    for text in re.findall(r">([^<]+)<", outside_code):
        assert len(text) == 1 or not re.search(r"[$\\]", text)


def test_a_bare_table_leaves_the_caption_to_the_manuscript():
    bare = View(DOCUMENT, DOCUMENT.sections[0].blocks[4], captions=False)
    for shown in (html_text(bare._repr_html_()), bare._repr_markdown_()):
        assert "item100" in shown and "Table" not in shown


@pytest.mark.parametrize(("to", "suffix"), [("html", ".html"), ("typst", ".pdf"), ("docx", ".docx")])
def test_in_the_users_own_manuscript(view, tmp_path, to, suffix):
    def cell(source, shown):
        output = nbformat.v4.new_output("display_data", data=DisplayFormatter().format(shown)[0])
        return nbformat.v4.new_code_cell(f"#| echo: false\n{source}", outputs=[output])

    bare = View(DOCUMENT, DOCUMENT.sections[1].blocks[-1].blocks[0], captions=False)
    cells = [cell("view", view), cell("#| label: tbl-own\n#| tbl-cap: My caption\nbare", bare)]
    kernel = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}
    cells.insert(0, nbformat.v4.new_markdown_cell("---\ntitle: Paper\n---\n\nIntroduction."))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "paper.ipynb")
    find_quarto().run("render", "paper.ipynb", "--to", to, "-M", "theme:none", folder=tmp_path)
    path = tmp_path / f"paper{suffix}"
    assert_says_what_the_document_says(text_of(path))
    assert "Table1:Mycaption" in squeezed(text_of(path))
    assert {".html": b"image/png", ".pdf": b"/Image", ".docx": b"IHDR"}[suffix] in all_bytes(path)


def test_a_real_kernel_shows_a_section_once_and_an_interrupt_in_a_line(tmp_path):
    from nbclient import NotebookClient

    source = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from sample_documents import small
from raschreport.render.notebook import View
from raschreport.document.blocks import figures_in
from raschreport.render import Images
images = Images()
images.submit(figures_in(small().sections), ["png"])
View(small(), small().sections, images=images)
"""
    interrupted = """
import signal
from raschreport.progress import Progress
with Progress(False).stage("Sampling"):
    signal.raise_signal(signal.SIGINT)
"""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [source, interrupted])))
    client = NotebookClient(
        notebook, timeout=120, allow_errors=True, resources={"metadata": {"path": tmp_path}}
    )
    client.execute()
    (error,) = notebook.cells[1].outputs
    assert error.ename == "KeyboardInterrupt" and len("\n".join(error.traceback).splitlines()) == 1
    (output,) = notebook.cells[0].outputs
    assert output.data["text/html"].count("<img") == 2
