"""The report's text, tables and figures. Every sentence follows from the analysis's tables by a rule.

The document is a loop over `TOPICS`, and every hook of a topic is a function of `Results`:

- To add a **section**, write a module with `TOPIC = Topic(sections=...)` and enter it in `TOPICS`, whose
  order is the document's. `supplement=` does the same for the supplement.
- The same `Topic` adds a sentence to the **conclusion** (`conclusion=`), a paragraph to the **Methods**
  (`methods=`), and sentences to the **manuscript** (`paper_methods=`, `paper_results=`). A hook returns None
  where it does not apply.
- To add a **check** with a row in the table of requirements, see `checks/__init__.py`.
- With **subscales**, `subscales.py` writes the document, and runs the same topics for each subscale.

Refer to a figure in parentheses, as in `md("... ({}).", w.figure(key))`: the pointer then goes by itself if
the figure is omitted or spare. Wrap interpretation in `w.finding`, which is withheld if sampling failed.
"""

from collections.abc import Callable, Mapping, Sequence

from raschreport.analysis import Analysis
from raschreport.document.blocks import Block, Document, Section
from raschreport.history import History
from raschreport.sections import (
    advice,
    change,
    checks,
    comparison,
    conclusion,
    data,
    methods,
    models,
    paper,
    regression,
    revisions,
    supplement,
)
from raschreport.sections.results import Results
from raschreport.sections.topic import Topic
from raschreport.sections.use import anchoring, by_hand, cutoffs, short_form
from raschreport.sections.wording import withheld

# What follows the conclusion, the data and the methods.
TOPICS: tuple[Topic, ...] = (
    revisions.TOPIC,
    short_form.TOPIC,
    anchoring.TOPIC,
    models.TOPIC,
    checks.TOPIC,
    regression.TOPIC,
    change.TOPIC,
    comparison.TOPIC,
    advice.TOPIC,
    cutoffs.TOPIC,
    supplement.TOPIC,
    by_hand.TOPIC,
)


def write(analysis: Analysis, history: History, written: Callable[[Sequence[Block]], None]) -> Document:
    """`written` hears of each section as it is finished, so that its figures can be drawn meanwhile."""
    r = Results(analysis, history)
    main = [data.section(r)]
    written(main)
    extra: list[Section] = []
    for topic in TOPICS:
        own, apart = topic.sections(r), topic.supplement(r)
        written([*own, *apart])
        main, extra = [*main, *own], [*extra, *apart]
    main.insert(1, methods.section(r, TOPICS))
    if not r.converged:
        main = list(map(withheld, main))
    settings = analysis.settings
    return Document(
        settings.title, settings.authors, settings.style, [conclusion.section(r, TOPICS), *main], extra
    )


def manuscript(analysis: Analysis, history: History) -> Document:
    return paper.document(Results(analysis, history), TOPICS)


def scoring_page(title: str, analyses: Mapping[str, Analysis]) -> Document:
    """For printing on its own. `analyses` are by subscale, or under "" for one scale."""
    return by_hand.page(title, {name: Results(own) for name, own in analyses.items()})
