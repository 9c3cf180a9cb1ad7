"""What goes into the paper itself: a paragraph of method, one of results, and the table of requirements."""

from collections.abc import Sequence

from raschreport.document.blocks import Alert, Block, Document, Section, Text, md
from raschreport.sections import advice, comparison, conclusion, data
from raschreport.sections import wording as w
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic

_MOST_CAUSES = 2


def _method(r: Results) -> Text:
    cited = md("[@johansson2026]") if r.several else md("[@rasch1960]" if r.binary else "[@masters1982]")
    model = "hurdle partial credit model" if r.several else r.model()
    invariance = w.some([*(own.variable for own in r.analysis.groupings), *r.numeric])
    return w.say(
        data.scope(r),
        md(
            "A Bayesian {} {} was fitted with raschreport, using PyMC [@abrilpla2023] and nutpie [@nutpie].",
            model,
            cited,
        ),
        "Item fit, local dependence and dimensionality were checked against data replicated from the "
        "posterior, with the family-wise error rate held at 5%.",
        w.only(invariance, f"Differential item functioning was tested by {invariance}."),
        "Flags were traced to their causes by refitting the model with each cause allowed for.",
    )


def _causes(r: Results) -> Text:
    if not r.causes:
        return "No cause of misfit that matters was found."
    named = [f"{own.label}{own.place} ({own.brief_cost})" for own in r.causes[:_MOST_CAUSES]]
    later = len(r.causes) - len(named)
    return w.say(
        "Misfit that matters was traced to "
        f"{w.clauses(named + [w.count(later, 'later cause')] * bool(later))}.",
        None if r.diagnosis.outlook.worthwhile else advice.outlook(r),
    )


def document(r: Results, topics: Sequence[Topic]) -> Document:
    method = w.paragraph(_method(r), *(topic.paper_methods(r) for topic in topics))
    results: list[Block] = [Alert(f"Sampling did not converge for the {r.model()}, so there are no results.")]
    if r.converged:
        text = w.paragraph(
            comparison.reason(r),
            comparison.population(r, brief=True),
            w.unstressed(conclusion.use(r)),
            _causes(r),
            *(topic.paper_results(r) for topic in topics),
            md("{} gives the verdict on each requirement of measurement.", w.table("summary")),
        )
        results = [text, conclusion.requirements(r)]
    sections = [Section("methods", "Method", [method]), Section("results", "Results", results)]
    return Document(r.settings.title, r.settings.authors, r.settings.style, sections)
