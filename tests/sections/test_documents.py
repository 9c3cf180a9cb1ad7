"""What holds for the document of any data."""

import re

from raschreport.document.blocks import (
    Alert,
    Bullets,
    Figure,
    Hint,
    Paragraph,
    Section,
    Table,
    reference_to,
    walk,
)
from raschreport.document.markdown import body
from raschreport.document.omission import printed, without
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_blocks, plain_text
from raschreport.sections.results import Results

ALWAYS = """summary data methods models estimation checks rules pcm hurdle item_fit local_dependence pairs
dimensionality parts invariance persons comparison next_steps convergence priors software"""
FAULTS = {
    "an undefined number": r"\bnan\b|\binf\b|\bNone\b(?! of)|[ (\[]–[ .,)]",
    "a sentence that starts with a numeral or in lower case": r"(^|(?<! al)\. )[\da-z]",
    "stray spacing": r"  | [,;:)]| \.(?!\d)|\( |\(\)|\.\.|^ | $",
    "a hyphen for a minus": r"[ (\[]-[\d.]",
    "a plural after one": r"\b(1|one) (items|pairs|people|rounds|others|shifts|causes|steps|sets)\b",
    "a plural verb after one": r"\b(none|one) of the \w+ (tested )?\w+ are\b",
    "all of a number, spelled as a part": r"\b(\w+) of (the )?\1 (item|pair)",
    "a word for questionnaires only": r"endors",
    "the rule in place of its reading": r"interval lies between|[Oo]f these excesses",
}


def outline_of(report):
    return Outline(printed(report._document()))


def paragraphs(report):
    outline = outline_of(report)
    blocks = list(walk([*outline.main, *outline.supplement]))
    texts = [block.text for block in blocks if isinstance(block, Paragraph)]
    texts += [item for block in blocks if isinstance(block, Bullets) for item in block.items]
    return [plain_text(text, outline) for text in texts]


def test_no_section_vanishes_or_is_empty(any_report):
    found = {block.key: block for block in walk(any_report._blocks()) if isinstance(block, Section)}
    assert set(ALWAYS.split()) <= set(found)
    for key, section in found.items():
        assert any(isinstance(block, Paragraph | Alert) for block in walk(section.blocks)), key


def test_the_text_mentions_every_printed_table_and_figure(any_report):
    outline = outline_of(any_report)
    mentioned = set(re.findall(r"(?:Table|Figure)\xa0S?\d+", " ".join(paragraphs(any_report))))
    floats = [b for b in walk([*outline.main, *outline.supplement]) if isinstance(b, Table | Figure)]
    assert mentioned == {outline.label(reference_to(block)) for block in floats}
    assert not any(block.spare for block in floats)


def test_sentences_are_well_formed(any_report):
    for paragraph in paragraphs(any_report):
        prose = paragraph.removeprefix("where ")
        assert prose.endswith((".", ":", " are")), paragraph
        for fault, pattern in FAULTS.items():
            assert not re.search(pattern, prose[0].upper() + prose[1:]), (fault, paragraph)


def test_the_document_holds_no_python(any_report):
    assert not re.search(r"revise|report\.\w|\w=\[", body(outline_of(any_report), references=False))


def test_the_conclusion_and_the_manuscript_are_short(any_report):
    document = any_report._document()
    prose = [block for block in document.sections[0].blocks if not isinstance(block, Table | Hint)]
    assert len(plain_blocks(prose, Outline(document)).split()) < 400
    assert len(str(any_report.manuscript()).split()) < 600


def test_a_count_of_flags_is_the_tables(any_report, text):
    """Whatever is not listed is said to be left out."""
    scales = Results(any_report._analysis).scales
    flagged = int(any_report.tables["q3"].groupby("scale")["flag"].sum()[list(scales)].sum())
    words = text(any_report, "pairs")
    listed = len(re.findall(r"\d\*$", words, re.M))
    assert listed == flagged or f"These are {listed} of the {flagged} flags" in words


def test_a_statistic_is_flagged_exactly_when_it_is_printed_outside_its_limits(any_report):
    tables = [b for b in walk(any_report._blocks()) if isinstance(b, Table) and b.key.endswith("item_fit")]
    for table in tables:
        for column in (k for k, name in enumerate(table.header) if name == "Limits"):
            for value, limits, p in (
                row[column - 1 : column + 2] for row in table.rows if row[column] != "–"
            ):
                x, lower, upper = map(float, re.findall(r"-?[\d.]+", f"{value} {limits}".replace("−", "-")))
                assert p.endswith("*") == (not lower <= x <= upper), (value, limits, p)


def test_a_flagged_point_is_drawn_outside_its_bar(any_report):
    for figure in (b for b in walk(any_report._blocks()) if isinstance(b, Figure)):
        if figure.key in ("infit", "restscore", "q3_pairs"):
            drawn = figure.draw.args[1]
            below = (drawn["observed"] < drawn["lower"]) & (figure.key != "q3_pairs")
            assert list(drawn["flag"]) == list(below | (drawn["observed"] > drawn["upper"]))


def test_any_section_of_a_revised_report_can_be_omitted(reports):
    report = reports("revised")
    for key in report.sections:
        assert f"sec-{key}" + "]" not in body(
            Outline(printed(without(report._document(), [key]))), references=False
        )


def test_a_long_test_keeps_its_detail_in_the_supplement(reports):
    outline = outline_of(reports("long"))
    main, supplement = (list(walk(blocks)) for blocks in (outline.main, outline.supplement))
    assert max(len(block.rows) for block in main if isinstance(block, Table)) <= 15
    assert sum(isinstance(block, Figure) for block in main) <= 6
    assert sum(isinstance(block, Table) and len(block.rows) == 50 for block in supplement) >= 3


def test_a_bank_has_bounded_tables_and_figures_with_the_flagged_item_in_them(reports):
    outline = outline_of(reports("bank"))
    blocks = list(walk([*outline.main, *outline.supplement]))
    tables = {block.key: block for block in blocks if isinstance(block, Table)}
    assert max(len(table.rows) for key, table in tables.items() if key != "pcm_scores") == 100
    assert "q120" in [row[0] for row in tables["item_fit"].rows]
    assert "Only 100 of the 130 items are shown" in plain_text(tables["item_fit"].note, outline)
    curves = [block for block in blocks if isinstance(block, Figure) and "curves" in block.key]
    assert [figure.draw.args[1]["item"].nunique() for figure in curves] == [24]
    assert "q120" in set(curves[0].draw.args[1]["item"])
