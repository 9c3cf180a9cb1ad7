import getpass
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import docx
import pytest
from outputs import all_bytes, browse, pdf_pages, squeezed, text_of
from pypdf import PdfReader
from sample_documents import CODE, HOSTILE, WORDING, curves, small

from raschreport.document import citations
from raschreport.document.blocks import Document, Figure, Md, Paragraph, Section, Table, with_text
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_text
from raschreport.errors import RenderError
from raschreport.render import Images, atomic, check_outputs, file_types, render
from raschreport.resources import bundled

SUFFIXES = [".html", ".pdf", ".docx"]
TINY = Document("Tiny", [], "journal", [Section("summary", "Summary", [Paragraph("Hello.")])])


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    """Both styles in all formats, rendered at once into one awkwardly named folder."""
    folder, images = tmp_path_factory.mktemp("out") / "mes résultats", Images()

    def one(style):
        return render(small(style), [folder / f"{style} é{suffix}" for suffix in SUFFIXES], images=images)

    with ThreadPoolExecutor(2) as threads:
        paths = [path for written in threads.map(one, ["journal", "apa"]) for path in written]
    assert sorted(folder.iterdir()) == sorted(paths)
    return {(path.stem.split()[0], path.suffix): path for path in paths}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("style", ["journal", "apa"])
class TestEveryOutput:
    def test_labels_stay_literal_in_every_position(self, rendered, style, suffix):
        text = squeezed(text_of(rendered[style, suffix]))
        # Title, alert, paragraphs, bullets, two captions, two notes and a heading; then two columns.
        assert text.count(squeezed(" ".join(HOSTILE))) >= 8
        for label in HOSTILE:
            assert text.count(squeezed(label)) >= 11, label

    def test_code_can_be_copied(self, rendered, style, suffix):
        text = text_of(rendered[style, suffix])
        for source in CODE:
            assert text.count(source) == 2, source

    def test_references_and_citations_resolve(self, rendered, style, suffix):
        text = squeezed(text_of(rendered[style, suffix]))
        references = "Table 1, Table S1, Figure 1, Figure S1, Equation 1, Section 2.1 and Section S1"
        assert squeezed(f"See {references} (Masters, 1982).") in text
        assert squeezed("A Rasch model for partial credit scoring") in text
        assert "Cronbach" not in text

    def test_captions_follow_the_style(self, rendered, style, suffix):
        text = squeezed(text_of(rendered[style, suffix]))
        assert squeezed("Table S1" + ("." if style == "journal" else "") + " Item thresholds") in text
        assert ("FigureS1.Categorycurves." in text) == (style == "journal")

    def test_a_long_table_is_complete(self, rendered, style, suffix):
        text = squeezed(text_of(rendered[style, suffix]))
        assert squeezed("item100 9,700 1.5 [−0.31, 0.42] 1.02 0.98 < .001 Note.") in text

    def test_nothing_names_this_computer(self, rendered, style, suffix):
        path = rendered[style, suffix]
        content = all_bytes(path).replace(b":root", b"")
        for private in (Path.home(), Path.cwd(), path.parent, Path(tempfile.gettempdir()) / "raschreport"):
            assert f"{private}".encode() not in re.sub(rb"base64,[\w+/=]+", b"", content)
        assert f">{getpass.getuser()}<".encode() not in content


def test_html_works_offline_and_on_a_phone(rendered):
    with browse(rendered["journal", ".html"], width=375) as (page, trouble):
        assert trouble == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("[...document.images].map(i => i.naturalWidth)") == [605, 288]
        assert page.locator("img").first.get_attribute("alt").replace("\u2060", "") == " ".join(HOSTILE)
        assert page.locator("#TOC a").count() >= 5
        links = "[...document.querySelectorAll('a[href^=\"#\"]')]"
        assert page.evaluate(f"{links}.filter(a => !document.getElementById(a.hash.slice(1))).length") == 0
        assert page.title().replace("\u2060", "").startswith("Title {{< env HOME >}}")


def test_on_a_phone_the_item_stays_in_view_and_a_figure_opens(rendered):
    with browse(rendered["journal", ".html"], width=375) as (page, _):
        scroller, image = page.locator("#stbl-long .table-scroll"), page.locator("#fig-curves img")
        assert scroller.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 50
        assert scroller.locator("td").first.bounding_box()["x"] == pytest.approx(
            scroller.bounding_box()["x"], abs=1
        )
        assert image.bounding_box()["width"] < 375
        image.click()
        assert image.bounding_box()["width"] >= 605
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_long_name_breaks_at_its_joints_and_not_inside_a_word(tmp_path):
    words = ["nervous", "distressed", "frustrated", "guilty", "Konzentrationsschwierigkeiten", "ashamed"]
    rows = [["+".join(words[n:] + words[:n]), WORDING, *["[−0.31, 0.42]"] * 3] for n in range(len(words))]
    names = Table("names", "Names", ["Item", *"abcd"], rows, "llrrr")
    pdf, html = render(replace(TINY, supplement=[names]), [tmp_path / "r.pdf", tmp_path / "r.html"])
    with browse(html, width=375) as (page, _):
        assert page.locator("td").first.bounding_box()["width"] < 250
    for text in (text_of(pdf), html.read_text("utf-8")):
        assert [text.count(word) for word in words] == [len(rows)] * len(words)


def test_pdf_repeats_headers_numbers_pages_and_overprints_nothing(rendered):
    path = rendered["journal", ".pdf"]
    pages = pdf_pages(path)
    assert [page.split()[-1] for page in pages] == [str(n + 1) for n in range(len(pages))]
    with_rows = [n for n, page in enumerate(pages) if re.search(r"item\d\d", page)]
    assert len(with_rows) > 1
    for n in with_rows:
        assert "95% interval" in pages[n]
        heights = []

        def note_height(text, page_matrix, text_matrix, *_, heights=heights):
            if re.match(r"\s*item\d", text):
                heights.append(round(page_matrix[5] + text_matrix[5] * page_matrix[3]))

        PdfReader(path).pages[n].extract_text(visitor_text=note_height)
        assert len(set(heights)) == len(re.findall(r"item\d", pages[n]))


def test_word_has_real_tables_and_described_figures_at_their_size(rendered):
    document = docx.Document(rendered["journal", ".docx"])
    longest = document.tables[-1]
    assert (len(longest.rows), len(longest.columns)) == (101, 9)
    assert longest.rows[0]._tr.xpath(".//w:tblHeader")
    assert [shape.width.inches for shape in document.inline_shapes] == pytest.approx([6.3, 3], abs=0.01)
    assert document.inline_shapes[1]._inline.docPr.get("descr") == "Three rising curves."


def test_notebook_citations_match_quarto_for_every_work(tmp_path):
    keys = re.findall(r"^@\w+\{(\w+),", (bundled("templates") / "references.bib").read_text("utf-8"), re.M)
    lines = [f"One [@{key}] and @{key} too." for key in keys]
    lines += ["Many [@yen1984; @vehtari2024; @bock1981; @vehtari2017].", "So [see @warm1989, p. 430]."]
    document = replace(TINY, sections=[Section("s", "S", [Paragraph(Md(line)) for line in lines])])
    text = squeezed(text_of(*render(document, [tmp_path / "cited.html"])))
    for line in lines:
        assert squeezed(citations.spell_out(line)) in text
    listed = citations.references(map(Md, lines))
    assert len(listed) == len(keys)
    entries = [squeezed(plain_text(entry, Outline(TINY))) for entry in listed]
    assert [entry for entry in entries if entry not in text] == []
    assert text.endswith("".join(entries))


def test_a_table_too_wide_for_the_page_is_set_in_parts(tmp_path):
    cells = [f"−{n}.25 [−{n}.50, −{n}.00]" for n in range(1, 10)]
    wide = Table("wide", "Wide", ["Item", *"abcdefghi"], [["stub", *cells]], "l" + "r" * 9)
    for path in render(replace(TINY, supplement=[wide]), [tmp_path / "r.pdf", tmp_path / "r.docx"]):
        text = text_of(path).replace("\xa0", " ")
        assert text.count("stub") == 2
        assert [text.count(cell) for cell in cells] == [1] * 9


def test_groups_of_rows_are_set_apart_only_if_each_has_several(tmp_path):
    tables = [
        Table(key, "T", ["Scale", "n"], [[name, "1"] for name in key], "lr") for key in ("aabbb", "aabcc")
    ]
    [path] = render(replace(TINY, supplement=tables), [tmp_path / "r.html"])
    assert re.findall(r'<tr class="group">\s*<td[^>]*>\s*(\w)', path.read_text("utf-8")) == ["b"]


def test_own_text_and_template(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    curves().savefig("my plot.png", dpi=30)
    (tmp_path / "house").mkdir()
    Path("house/look.css").write_text("h1 { color: rebeccapurple }")
    Path("house/own.bib").write_text(
        "@misc{who, author={{World Health Organization}}, year=2001, title={ICF}}"
    )
    Path("house/t.qmd").write_text(
        "---\nsubtitle: Appendix B\nbibliography: own.bib\nformat:\n  html:\n    css: look.css\n"
        "  pdf:\n    papersize: us-letter\n---\n\nBefore @fig-extra, @sfig-curves.\n"
        "\n{{< report >}}\n\nAfter.\n"
    )
    own = "As @tbl-long and @fig-mine show [@who], $x_{}$ *holds*.\n\n![Mine](<my plot.png>){#fig-mine}"
    document = with_text(small(), {"summary": own})
    for path in render(document, [f"r{suffix}" for suffix in SUFFIXES], template="house/t.qmd"):
        text = squeezed(text_of(path))
        assert squeezed("As Table S1 and Figure 1 show (World Health Organization, 2001)") in text
        assert re.search("AppendixB.*BeforeFigureS1,Figure2.*Figure1.Mine.*Masters,G.*After", text)
    page = Path("r.html").read_text("utf-8")
    assert "rebeccapurple" in page and "report-float" in page and "data:image/png" in page
    assert PdfReader("r.pdf").pages[0].mediabox.width == 612


def test_a_page_stands_alone_whether_or_not_own_text_brings_files(tmp_path):
    curves().savefig(tmp_path / "plot.png", dpi=30)
    own = with_text(TINY, {"summary": f'<img src="{(tmp_path / "plot.png").as_uri()}">'})
    plain, with_file = (render(d, [tmp_path / "r.html"])[0].read_text("utf-8") for d in (TINY, own))
    for page in (plain, with_file):
        assert "report-float" in page.split("<body")[0]
        assert not re.search(r'(src|<link [^>]*href)="(?!data:)', page)
    assert "data:image/png" in with_file


def test_a_failing_format_costs_neither_the_others_nor_the_earlier_file(tmp_path):
    (tmp_path / "r.pdf").write_bytes(b"earlier")
    document = with_text(TINY, {"summary": "```{=typst}\n#no-such-function()\n```"})
    with pytest.raises(
        RenderError, match=r"(?s)Could not write .*r\.pdf.*no-such-function.*r\.html was written"
    ):
        render(document, [tmp_path / "r.pdf", tmp_path / "r.html"])
    assert (tmp_path / "r.pdf").read_bytes() == b"earlier"
    assert "Hello." in text_of(tmp_path / "r.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.html", "r.pdf"]


def test_a_failing_figure_leaves_the_earlier_file(tmp_path):
    (tmp_path / "r.docx").write_bytes(b"earlier")
    document = replace(TINY, supplement=[Figure("bad", "Bad", lambda: 1 / 0, "")])
    with pytest.raises(ZeroDivisionError):
        render(document, [tmp_path / "r.docx"])
    assert (tmp_path / "r.docx").read_bytes() == b"earlier"


def test_a_mistyped_reference_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="tbl-nothing"):
        render(with_text(TINY, {"summary": "See @tbl-nothing."}), [tmp_path / "r.html"])


def test_an_interrupted_write_leaves_no_trace(tmp_path):
    (tmp_path / "fit.nc").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "fit.nc") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "message"), [("r.txt", "must end in"), ("file/r.pdf", "not a folder"), ("d.pdf", "is a folder")]
)
def test_bad_outputs_are_refused_in_advance(tmp_path, name, message):
    (tmp_path / "file").touch()
    (tmp_path / "d.pdf").mkdir()
    with pytest.raises(RenderError, match=message):
        check_outputs([tmp_path / name])


def test_a_template_without_a_place_for_the_report_is_refused_in_advance(tmp_path):
    (tmp_path / "t.qmd").write_text("Only my text.")
    with pytest.raises(RenderError, match="report >}}"):
        check_outputs([tmp_path / "r.html"], template=tmp_path / "t.qmd")


def test_only_the_needed_file_types_are_asked_for():
    assert file_types(["a.html", "b.PDF"]) == ["svg"]
    assert file_types(["a.docx"]) == ["png"]
