from dataclasses import replace

import pytest
from sample_documents import figure, table

from raschreport import DataError
from raschreport.document.blocks import Document, Equation, Hint, Md, Paragraph, Ref, Section, md, walk
from raschreport.document.omission import without
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_text

KEPT, TABLE, FIGURE = Ref("table", "kept"), Ref("table", "t"), Ref("figure", "f")
SECTION, EQUATION = Ref("section", "inner"), Ref("equation", "e")


def document(block):
    noted = replace(figure("noted"), note=md("As in {}.", FIGURE))
    inner = Section("inner", "Inner", [figure("f", supplement=True), noted, Equation("e", "x")])
    sections = [
        Section("gone", "Gone", [table("t", 1), inner]),
        Section("stays", "", [block, table("kept", 1)]),
    ]
    return Document("", [], "journal", sections)


@pytest.mark.parametrize(
    ("text", "expected", "moved"),
    [
        (md("It fits ({}).", TABLE), "It fits.", []),
        (md("It fits (see {} and {}), well.", SECTION, FIGURE), "It fits, well.", []),
        (md("It fits ({}; {}).", "p = .3", TABLE), "It fits (p = .3).", []),
        (md("It fits ({}).", md("{} and {}", TABLE, KEPT)), "It fits (Table 1).", []),
        (md("It fits ({}) in {}.", KEPT, "(a) {}"), "It fits (Table 1) in (a) {}.", []),
        (md("{} shows that it fits.", TABLE), "Table S1 shows that it fits.", ["t"]),
        (md("{} {}", "It fits.", md("{} says why.", SECTION)), "It fits.", []),
        (md("It met the criteria of {}.", SECTION), "It met the criteria of the full report.", []),
        (md("So. {} gives {}.", EQUATION, "more"), "So. The full report gives more.", []),
        (md("With $x = {}$ ({}).", "−1", TABLE), "With x = −1.", []),
        (Md("Mine (@fig-noted), `@sec-gone`."), "Mine (Figure S2), @sec-gone.", ["f", "noted"]),
        (Md("See @sec-gone and @tbl-kept, {}."), "See the full report and Table 1, {}.", []),
    ],
)
def test_references_to_what_is_omitted(text, expected, moved):
    outline = Outline(without(document(Paragraph(text)), ["gone"]))
    assert plain_text(outline.main[0].blocks[0].text, outline).replace("\xa0", " ").strip() == expected
    assert [section.key for section in outline.main] == ["stays"]
    assert [block.key for block in walk(outline.supplement)] == moved


def test_a_hint_keeps_nothing_in_the_document():
    assert Outline(without(document(Hint(md("Look at {}.", TABLE))), ["gone"])).supplement == []


@pytest.mark.parametrize(
    ("keys", "said"), [(["gonne"], "gone, inner, stays"), (["gone", "stays"], "no section")]
)
def test_mistakes_are_named(keys, said):
    with pytest.raises(DataError, match=said):
        without(document(Paragraph("")), keys)
