"""The report's text, tables and figures. Every sentence follows from the analysis's tables by a rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from raschreport.analysis import Analysis
from raschreport.document.blocks import Block, Document, Section
from raschreport.sections import (
    comparison,
    data,
    dependence,
    invariance,
    item_fit,
    methods,
    models,
    parts,
    persons,
    summary,
    supplement,
)
from raschreport.sections.results import Results
from raschreport.sections.wording import Finding

_SECTIONS = (
    data.section,
    methods.section,
    models.pcm_section,
    models.hurdle_section,
    item_fit.section,
    dependence.section,
    parts.section,
    invariance.section,
    persons.section,
    comparison.section,
)


def _without_findings[B: Block](blocks: Sequence[B]) -> list[B]:
    return [
        replace(block, blocks=_without_findings(block.blocks)) if isinstance(block, Section) else block
        for block in blocks
        if not isinstance(block, Finding)
    ]


def write(
    analysis: Analysis,
    rounds: Callable[[], pd.DataFrame],
    sampled_with: dict[str, str],
    written: Callable[[Sequence[Block]], None],
) -> Document:
    """`written` hears of each section as it is finished, so that its figures can be drawn meanwhile."""
    r = Results(analysis)
    sections = []
    for build in _SECTIONS:
        sections.append(build(r))
        written(sections[-1:])
    history = rounds()
    sections.insert(0, summary.section(r, len(history) - 1))
    extra = supplement.blocks(r, history, sampled_with)
    written(extra)
    if not r("convergence")["converged"].all():
        sections, extra = _without_findings(sections), _without_findings(extra)
    settings = analysis.settings
    return Document(settings.title, settings.authors, settings.style, sections, extra)
