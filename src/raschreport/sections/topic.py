"""What a part of the analysis gives to the document. Every hook is a function of the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from raschreport.document.blocks import Section, Text
from raschreport.sections.results import Results
from raschreport.sections.rules import Verdict

type Sections = Callable[[Results], Sequence[Section]]
type Words = Callable[[Results], Text | None]


def _no_sections(r: Results) -> Sequence[Section]:
    return ()


def _no_words(r: Results) -> None:
    return None


@dataclass(frozen=True)
class Topic:
    sections: Sections = _no_sections
    supplement: Sections = _no_sections
    # Sentences of the conclusion, after the diagnosis; and a paragraph of the Methods, after the checks.
    conclusion: Words = _no_words
    methods: Words = _no_words
    # Sentences of the manuscript's two paragraphs, which have no table or figure to refer to.
    paper_methods: Words = _no_words
    paper_results: Words = _no_words


@dataclass(frozen=True)
class Check:
    """A requirement of measurement, and all that the document says about it."""

    requirement: str
    # Its cell in the table of requirements, for one scale. None where it does not apply.
    verdict: Callable[[Results, str], Verdict | None]
    # Its sentences in the Methods, and in the supplement's decision rules.
    method: Words = _no_words
    rule: Words = _no_words
    sections: Sections = _no_sections
