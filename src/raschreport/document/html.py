"""Write blocks as an HTML fragment, without Quarto.

JupyterLab takes style sheets and MathML out of a notebook that someone else ran, and GitHub all styling. So
the elements alone must carry the meaning, and styles only add to the look.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from html import escape as _escape
from typing import Any

from raschreport.document import citations, escape, maths
from raschreport.document.blocks import (
    Alert,
    Block,
    Bullets,
    Code,
    Equation,
    Figure,
    Hint,
    Md,
    Paragraph,
    Ref,
    Section,
    Table,
    Text,
    md,
    reference_to,
)
from raschreport.document.inline import Held, aligned_rows, fill, outside_code, replace_typed_references
from raschreport.document.outline import Outline

_ALERT = "border-left: 4px solid #c96a0a; background-color: rgba(230, 159, 0, 0.13)"


def literal(text: str) -> str:
    """JupyterLab searches text for TeX delimiters, but never across elements, so each gets its own."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", _escape(escape.one_line(text)))


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"typographer": True}).enable(["table", "smartquotes"])


class Html:
    """Uses the class names that `floats.lua` and `tables.lua` use, so one style sheet serves both."""

    def __init__(
        self, outline: Outline, style: str, image: Callable[[Figure], tuple[str, float]], *, captions: bool
    ) -> None:
        self.outline, self.apa, self.image = outline, style == "apa", image
        self.captions = captions

    def blocks(self, blocks: Iterable[Block], level: int = 2) -> str:
        return "\n".join(self._block(block, level) for block in blocks)

    def text(self, text: Text, *, paragraphs: bool = False) -> str:
        held = Held()
        hold = held.token

        def prose(markdown: str) -> str:
            markdown = maths.MATHS.sub(lambda m: hold(maths.linear(m[1] or m[2], markup=True)), markdown)
            markdown = re.sub(r"(?<![\\~])~([^\s~]+)~", r"<sub>\1</sub>", markdown)
            markdown = re.sub(r"(?<![\\[])\^([^\s^]+)\^", r"<sup>\1</sup>", markdown)
            return re.sub(r"(?<=[^-|:\n])---?(?=[^-|:\n])", lambda m: "–—"[len(m[0]) - 2], markdown)

        if not isinstance(text, Md) and not paragraphs:
            return self._part(text)
        markdown = outside_code(fill(text, lambda part: hold(self._part(part))), prose)
        markdown = citations.spell_out(replace_typed_references(markdown, self.outline.known_label))
        html = _parser().render(markdown) if paragraphs else _parser().renderInline(markdown)
        return held.restore(html)

    def _part(self, part: str | Code | Ref) -> str:
        match part:
            case str():
                return literal(part)
            case Code():
                return f"<code>{_escape(part.source)}</code>"
            case Ref():
                return self.outline.label(part)

    def _block(self, block: Block, level: int) -> str:
        match block:
            case Paragraph() | Hint():
                return self.text(block.text, paragraphs=True)
            case Bullets():
                return "<ul>" + "".join(f"<li>{self.text(item)}</li>" for item in block.items) + "</ul>"
            case Alert():
                inside = self.text(md("\N{WARNING SIGN} {}", block.text), paragraphs=True)
                return f'<blockquote class="report-alert" style="{_ALERT}">{inside}</blockquote>'
            case Equation():
                number = self.outline.number(reference_to(block))
                formula = maths.linear(block.latex, markup=True)
                return f'<p class="equation" align="center">{formula}&emsp;&emsp;({number})</p>'
            case Table():
                return self._captioned(block, self._table(block))
            case Figure():
                source, inches = self.image(block)
                image = f'<img src="{source}" width="{96 * inches:.0f}" alt="{_escape(block.alt)}">'
                return self._captioned(block, image)
            case Section():
                tag, number = f"h{min(level, 6)}", self.outline.number(reference_to(block))
                heading = f"<{tag}>{number}&ensp;{self.text(block.title)}</{tag}>"
                return f"{heading}\n{self.blocks(block.blocks, level + 1)}"

    def _table(self, table: Table) -> str:
        def cell(tag: str, text: Text, side: str) -> str:
            long = isinstance(text, str) and len(text) > 32
            kind = ' class="number"' if side == "r" else ' class="long"' if long else ""
            align = "right" if side == "r" else "left"
            return f'<{tag}{kind} align="{align}" style="text-align: {align}">{self.text(text)}</{tag}>'

        def row(tag: str, cells: Iterable[Text]) -> str:
            return (
                "<tr>" + "".join(cell(tag, *pair) for pair in zip(cells, table.align, strict=True)) + "</tr>"
            )

        body = "\n".join(row("td", cells) for cells in aligned_rows(table))
        return (
            '<div class="table-scroll"><table class="report-table" data-quarto-disable-processing="true">'
            f"<thead>{row('th', table.header)}</thead><tbody>{body}</tbody></table></div>"
        )

    def _captioned(self, block: Table | Figure, body: str) -> str:
        label, title, note = (
            self.outline.label(reference_to(block)),
            self.text(block.title),
            self.text(block.note),
        )
        below = note and f'<div class="float-note"><em>Note.</em> {note}</div>'
        caption = f"<strong>{label}.</strong> <em>{title}</em>"
        if not self.captions:
            inside = body
        elif self.apa:
            number = f'<div class="float-number"><strong>{label}</strong></div>'
            title = f'<div class="float-title"><em>{title}</em></div>'
            inside = f"{number}{title}{body}{below}"
        elif isinstance(block, Table):
            inside = f'<p class="table-caption">{caption}</p>{body}{below}'
        else:
            stop = "." if note and not title.endswith((".", "?", "!")) else ""
            inside = f'{body}<p class="image-caption">{caption}{stop} {note}</p>'
        return f'<div class="report-float">{inside}</div>'
