"""What holds for the document of any data."""

import re

from raschreport.document.blocks import Alert, Figure, Paragraph, Section, Table, walk
from raschreport.document.outline import Outline, reference_to
from raschreport.document.plain import plain_blocks, plain_text

ALWAYS = """summary data methods pcm hurdle item_fit local_dependence dimensionality parts invariance persons
comparison next_steps convergence priors software"""
FAULTS = {
    "an undefined number": r"\bnan\b|\binf\b|\bNone\b(?! of)|[ (\[]–[ .,)]",
    "a sentence that starts with a numeral or in lower case": r"(^|(?<! al)\. )[\da-z]",
    "stray spacing": r"  | [,;:)]| \.(?!\d)|\( |\(\)|\.\.|^ | $",
    "a hyphen for a minus": r"[ (\[]-[\d.]",
    "a plural after one": r"\b(1|one) (items|pairs|people|rounds|others|shifts)\b",
    "a plural verb after one": r"\b(none|one) of the \w+ (tested )?\w+ are\b",
    "all of a number, spelled as a part": r"\b(\w+) of (the )?\1 (item|pair)",
    "a word for questionnaires only": r"endors",
}


def paragraphs(report):
    outline = Outline(report._document())
    blocks = walk([*outline.main, *outline.supplement])
    return [plain_text(block.text, outline) for block in blocks if isinstance(block, Paragraph)]


def test_no_section_vanishes_or_is_empty(any_report):
    sections = {block.key: block for block in walk(any_report._blocks()) if isinstance(block, Section)}
    assert set(ALWAYS.split()) <= set(sections)
    for key, section in sections.items():
        assert any(isinstance(block, Paragraph | Alert) for block in walk(section.blocks)), key


def test_the_text_mentions_every_table_and_figure(any_report):
    outline, words = Outline(any_report._document()), " ".join(paragraphs(any_report))
    mentioned = set(re.findall(r"(?:Table|Figure)\xa0S?\d+", words))
    for series, first, last in re.findall(r"Figure\xa0(S?)(\d+) to Figure\xa0S?(\d+)", words):
        mentioned |= {f"Figure\xa0{series}{number}" for number in range(int(first), int(last))}
    floats = [block for block in walk(any_report._blocks()) if isinstance(block, Table | Figure)]
    assert mentioned == {outline.label(reference_to(block)) for block in floats}


def test_sentences_are_well_formed(any_report):
    for paragraph in paragraphs(any_report):
        prose = re.sub(r"report\.revise\(.*\)", "code", paragraph).removeprefix("where ")
        assert prose.endswith((".", ":", " are")), paragraph
        for fault, pattern in FAULTS.items():
            assert not re.search(pattern, prose[0].upper() + prose[1:]), (fault, paragraph)


def test_the_summary_is_short(any_report):
    document = any_report._document()
    prose = [block for block in document.sections[0].blocks if isinstance(block, Paragraph)]
    assert len(plain_blocks(prose, Outline(document)).split()) < 220


def test_a_long_test_keeps_its_detail_in_the_supplement(reports):
    outline = Outline(reports("long")._document())
    main, supplement = (list(walk(blocks)) for blocks in (outline.main, outline.supplement))
    assert max(len(block.rows) for block in main if isinstance(block, Table)) <= 15
    assert sum(isinstance(block, Figure) for block in main) <= 6
    assert sum(isinstance(block, Table) and len(block.rows) == 50 for block in supplement) >= 3
