"""The report's text, tables and figures. Every sentence follows from the analysis's tables by a rule."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from raschreport.analysis import Analysis
from raschreport.document.blocks import Block, Document, Paragraph, Section, walk
from raschreport.sections import (
    advice,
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
    advice.section,
)


def _without_findings(section: Section) -> Section:
    kept = (block for block in section.blocks if not isinstance(block, Finding))
    return replace(section, blocks=[_without_findings(b) if isinstance(b, Section) else b for b in kept])


def _withheld(section: Section) -> Section:
    if not any(isinstance(block, Finding) for block in walk(section.blocks)):
        return section
    notice = Paragraph("Sampling did not converge, so these results are not interpreted.")
    return replace(section, blocks=[notice, *_without_findings(section).blocks])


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
    extra = supplement.sections(r, history, sampled_with)
    written(extra)
    if supplement.unconverged(r):
        sections, extra = list(map(_withheld, sections)), list(map(_withheld, extra))
    settings = analysis.settings
    return Document(settings.title, settings.authors, settings.style, sections, extra)
