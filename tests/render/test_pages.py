"""Where tables, figures and equations fall on the pages of the PDF."""

import re

import pytest
from outputs import pdf_pages
from sample_documents import PROSE, figure, realistic, table

from raschreport.document.blocks import Document, Equation, Paragraph, Section
from raschreport.render import render

CAPTION = r"(?m)^(?:Table|Figure)\sS?\d+\."


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    return pdf_pages(*render(realistic(), [tmp_path_factory.mktemp("pages") / "report.pdf"]))


def page_of(pages, pattern):
    return next(number for number, page in enumerate(pages) if re.search(pattern, page))


@pytest.mark.parametrize(
    ("kind", "series", "count"),
    [("Table", "", 12), ("Figure", "", 20), ("Table", "S", 8), ("Figure", "S", 5)],
)
def test_every_float_is_printed_once_and_in_order(pages, kind, series, count):
    numbers = re.findall(rf"(?m)^{kind}\s{series}(\d+)\. \w", "\n".join(pages))
    assert numbers == [str(number + 1) for number in range(count)]


def test_a_table_of_the_main_text_is_whole_and_soon_after_its_mention(pages):
    for number in range(1, 13):
        at = page_of(pages, rf"(?m)^Table\s{number}\. Item")
        assert 0 <= at - page_of(pages, rf"See\s+Table\s{number}\b") <= 2
        after = re.split(rf"(?m)^Table\s{number}\. Item", pages[at])[1]
        assert "Note." in re.split(CAPTION, after)[0]


def test_a_broken_table_is_named_on_each_page_and_leaves_no_stray_rows(pages):
    continued = [page for page in pages if "(continued)" in page]
    assert len(continued) >= 3
    for page in continued:
        assert len(re.findall(r"item\d", re.split(CAPTION, page)[0])) >= 6


def test_no_float_comes_between_an_equation_and_its_sentence(tmp_path):
    """Each section has a line more than the last, so that some page must end at the equation."""
    sections = []
    for n in range(8):
        blocks = [table(f"t{n}", 30 + n), figure(f"f{n}", 5), Paragraph(PROSE * 3)]
        for key in "abc":
            blocks += [Paragraph(f"Lead{key}{n} is:"), Equation(f"{key}{n}", rf"\text{{Body{key}{n}}}")]
        sections.append(Section(f"s{n}", "Topic", blocks))
    pages = pdf_pages(*render(Document("Title", [], "journal", sections), [tmp_path / "report.pdf"]))
    for name in (f"{key}{n}" for key in "abc" for n in range(8)):
        assert page_of(pages, f"Lead{name}") == page_of(pages, f"Body{name}")
