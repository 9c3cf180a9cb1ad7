import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from outputs import html_text
from sample_documents import small, table

from raschreport.document import escape
from raschreport.document.blocks import Document, Paragraph, Ref, Section, Table, md, with_text
from raschreport.document.inline import aligned_rows
from raschreport.document.markdown import QuartoMarkdown
from raschreport.document.outline import Outline
from raschreport.render.notebook import View
from raschreport.render.quarto import find_quarto

awkward = st.text("\\`*_{}[]<>#|$@~^&\"'!-+=:()%./;,? \n\t1aiAé", min_size=1, max_size=12).filter(str.strip)


@given(st.lists(awkward, min_size=20, max_size=40))
def test_pandoc_reads_any_escaped_text_as_that_text(texts):
    quarto = find_quarto()
    pandoc = quarto.environment().get("QUARTO_PANDOC")
    command = [pandoc] if pandoc else [quarto.program, "pandoc"]
    writer = QuartoMarkdown(Outline(small()))
    source = writer.blocks(Paragraph(text) for text in texts)
    done = subprocess.run([*command, "-t", "json"], input=source.encode(), capture_output=True, check=True)
    blocks = json.loads(done.stdout)["blocks"]
    assert [block["t"] for block in blocks] == ["Para"] * len(texts)
    for block, text in zip(blocks, texts, strict=True):
        assert {inline["t"] for inline in block["c"]} <= {"Str", "Space"}, text
        read = "".join(inline.get("c", " ") for inline in block["c"])
        assert read.replace(escape.JOINER, "").split() == text.split()


@given(awkward)
def test_a_view_shows_any_text_as_that_text(text):
    page = View(small(), Paragraph(md("**Item** {} ends", text)))._repr_html_()
    assert html_text(page).split() == f"Item {text} ends".split()


def test_a_value_inside_a_formula_is_written_as_tex():
    writer = QuartoMarkdown(Outline(small()))
    assert writer.text(md("$r_{ij} = {}$ for {}", "−0.5", "a_b")) == r"$r_{ij} = -0.5$ for a\_b"


def test_decimal_points_line_up():
    rows = aligned_rows(Table("t", "", ["x"], [["12"], ["1.5"], ["−0.25"], ["< .001"], ["none"]], "r"))
    shown = [cell.replace("\u2008", ".").replace("\u2007", "0").strip(escape.JOINER) for (cell,) in rows]
    assert shown == ["12.000", "1.500", "−0.250", "< .001", "none"]


def test_a_star_does_not_push_its_number_out_of_line():
    rows = aligned_rows(Table("t", "", ["x"], [["< .001*"], [".987"], [".5*"]], "r"))
    shown = [cell.replace("\u2004", "*").replace("\u2007", "0").strip(escape.JOINER) for (cell,) in rows]
    assert shown == ["< .001*", ".987*", ".5*00"]


def test_mistakes_in_a_document_are_errors():
    with pytest.raises(ValueError, match="used twice"):
        Outline(Document("", [], "apa", [Section("a", "", [table("t", 1), table("t", 1)])]))
    with pytest.raises(KeyError, match="no table 'absent'"):
        Outline(small()).label(Ref("table", "absent"))
    with pytest.raises(ValueError, match="2 cells"):
        aligned_rows(Table("t", "", ["a", "b"], [["1"]], "lr"))


def test_own_text_comes_before_the_subsections():
    document = with_text(small(), {"labels": "Mine", "software": "Too"})
    assert document.sections[1].blocks[-2] == Paragraph(md("Mine"))
    assert document.supplement[0].blocks[-1] == Paragraph(md("Too"))
    with pytest.raises(KeyError, match="summary, labels, inner, software"):
        with_text(document, {"sumary": ""})
