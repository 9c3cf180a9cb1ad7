"""The joining of the subscales' sections."""

import re

import pytest
from outputs import document_text

from raschreport import RaschReport
from raschreport.document.blocks import Document, Figure, Section, Table, reference_to, walk
from raschreport.document.omission import printed
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_blocks, plain_text
from raschreport.models.fit import Fit
from raschreport.sections import wording as w
from raschreport.sections.merging import merged


def test_what_all_subscales_share_stands_once_and_the_rest_under_their_names():
    def section(middle, cell):
        table = Table("t", "Title", ["Value"], [[cell]], "r")
        return Section("s", "S", [w.paragraph("First.", middle, "Last."), table])

    found = merged({"a": section("Same.", "1"), "b": section("Other.", "2"), "c": section("Same.", "3")})
    *paragraphs, table = found.blocks
    outline = Outline(Document("", [], "journal", [found]))
    texts = [plain_text(own.text, outline) for own in paragraphs]
    assert texts == ["First.", "A and c: Same.", "B: Other.", "Last."]
    assert table.rows == [["a", "1"], ["b", "2"], ["c", "3"]]


@pytest.mark.parametrize("name", ["divided", "followed", "both"])
def test_every_printed_float_has_its_own_key_and_is_mentioned(name, request):
    outline = Outline(printed(request.getfixturevalue(name)._document()))
    blocks = list(walk([*outline.main, *outline.supplement]))
    floats = [reference_to(block) for block in blocks if isinstance(block, Table | Figure)]
    text = plain_blocks(
        [block for block in blocks if not isinstance(block, Table | Figure | Section)], outline
    )
    assert len(set(floats)) == len(floats)
    assert set(re.findall(r"(?:Table|Figure)\xa0S?\d+", text)) == set(map(outline.label, floats))
    assert not re.search(r"\bnan\b", text)


def test_the_manuscript_stays_short(divided, followed, both):
    assert max(len(str(own.manuscript()).split()) for own in (divided, followed, both)) < 600


def test_no_verdict_is_given_on_a_fit_that_did_not_converge(both, monkeypatch):
    failed = both.fits["sleep_pcm"]
    monkeypatch.setattr(Fit, "converged", property(lambda fit: fit is not failed))
    text = document_text(RaschReport.__new__(RaschReport)._begin(both._whole, both._history, None, None))
    assert "Sampling did not converge for sleep" in text
    assert "added up." not in text
    assert "did not clearly change" not in text
