"""What goes into the paper itself: a paragraph of method, one of results, and the table of requirements."""

from collections.abc import Sequence

from raschreport.document.blocks import (
    Alert,
    Block,
    Document,
    Paragraph,
    Section,
    Table,
    Text,
    md,
    texts_in,
    walk,
)
from raschreport.document.citations import references
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_blocks
from raschreport.sections import comparison, conclusion, data, models
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic

_MOST_WORDS = 600


def method(r: Results, brief: bool) -> Text:
    cited = md("[@johansson2026]") if r.several else md("[@rasch1960]" if r.binary else "[@masters1982]")
    invariance = w.some([*(own.variable for own in r.analysis.groupings), *r.numeric], 3)
    return w.say(
        md(
            "A Bayesian {} {} was fitted with raschreport{}.",
            "hurdle partial credit model" if r.several else r.model(),
            cited,
            "" if brief else md(", using PyMC [@abrilpla2023] and nutpie [@nutpie]"),
        ),
        "Item fit, local dependence and dimensionality were checked against data replicated from the "
        "posterior, with the family-wise error rate held at 5%.",
        w.only(invariance, f"Differential item functioning was tested by {invariance}."),
        "Flags were traced to their causes by refitting the model with each cause allowed for.",
    )


def _causes(r: Results, most: int) -> Text:
    if not r.causes:
        return "No cause of misfit that matters was found."
    shown = [own for own in r.causes if not own.finding.subscale][:most]
    named = [own.told for own in shown]
    named += [w.count(len(r.causes) - len(shown), "later cause")] * (len(shown) < len(r.causes))
    return w.say(
        f"Misfit that matters was traced to {w.clauses(named)}.",
        w.only(r.unmendable, "No revision that was tried gave one Rasch scale at an acceptable cost."),
    )


def _document(r: Results, topics: Sequence[Topic], brief: bool) -> Document:
    how = w.paragraph(data.scope(r), method(r, brief), *(topic.paper_methods(r) for topic in topics))
    results: list[Block] = [Alert(f"Sampling did not converge for the {r.model()}, so there are no results.")]
    if r.converged:
        text = w.paragraph(
            (models.two_traits(r) if r.several else None) if brief else comparison.reason(r),
            comparison.population(r, brief=True),
            w.unstressed(conclusion.use(r)),
            _causes(r, 1 if brief else 2),
            *(topic.paper_results(r) for topic in topics),
            md("{} gives the verdict on each requirement of measurement.", w.table("summary")),
        )
        results = [text, conclusion.requirements(r)]
    sections = [Section("methods", "Method", [how]), Section("results", "Results", results)]
    return Document(r.settings.title, r.settings.authors, r.settings.style, sections)


def _words(paper: Document) -> int:
    """With its references, and a word for each rule of a table written in Markdown."""
    cited = map(Paragraph, references(texts_in(paper.sections)))
    rules = sum((len(b.rows) + 2) * (len(b.header) + 1) for b in walk(paper.sections) if isinstance(b, Table))
    return len(plain_blocks([*paper.sections, *cited], Outline(paper)).split()) + rules


def document(r: Results, topics: Sequence[Topic]) -> Document:
    """Where there is much to say, the software's citations and the reasons for the model give way."""
    full = _document(r, topics, brief=False)
    return full if _words(full) < _MOST_WORDS else _document(r, topics, brief=True)
