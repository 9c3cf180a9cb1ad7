"""Show parts of a document in a notebook, or in a cell of someone's own Quarto manuscript."""

import base64
import io
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from raschreport.document import citations, escape
from raschreport.document.blocks import (
    Alert,
    Block,
    Code,
    Document,
    Equation,
    Figure,
    Paragraph,
    Ref,
    Section,
    Table,
    Text,
    figures_in,
    md,
    reference_to,
    texts_in,
)
from raschreport.document.html import Html, literal
from raschreport.document.markdown import QuartoMarkdown
from raschreport.document.outline import Outline
from raschreport.document.plain import plain_blocks, plain_text
from raschreport.progress import brief_interrupt
from raschreport.render.files import PathLike
from raschreport.render.formats import render
from raschreport.render.images import Images
from raschreport.resources import bundled

# The one type that every notebook front end and every manuscript format can show.
VIEW_FILE_TYPES = ("png",)
_SCOPE = "raschreport-view"


@cache
def _style_sheet() -> str:
    source = (bundled("templates") / "style" / "report.css").read_text(encoding="utf-8")
    shared = source.partition("/* From here on")[2].partition("*/")[2]
    own = """
        .equation { margin: 1em 0; font-size: 1.1em; text-align: center; }
        code { white-space: pre-wrap; }
    """
    rules = re.findall(r"([^{}]+)\{([^{}]*)\}", shared + own)
    scoped = (
        ",".join(f"div.{_SCOPE} {selector.strip()}" for selector in selectors.split(","))
        + f"{{{' '.join(declarations.split())}}}"
        for selectors, declarations in rules
    )
    return f"div.{_SCOPE}{{max-width:56em}}" + "".join(scoped)


class _PortableMarkdown(QuartoMarkdown):
    """Plain Pandoc Markdown that needs no filter, file or bibliography of ours."""

    def __init__(self, outline: Outline, view: "View") -> None:
        super().__init__(outline)
        self.view = view

    def text(self, text: Text) -> str:
        return citations.spell_out(super().text(text))

    def reference(self, ref: Ref) -> str:
        return self.outline.label(ref)

    def typed_reference(self, ref: Ref) -> str | None:
        return self.outline.known_label(ref)

    def own_page(self, section: str) -> str:
        return section

    def code(self, code: Code) -> str:
        return escape.portable_code(code.source)

    def alert(self, alert: Alert) -> str:
        return "> " + self.text(alert.text).replace("\n", "\n> ")

    def equation(self, equation: Equation) -> str:
        return f"$${equation.latex.strip()} \\qquad ({self.outline.number(reference_to(equation))})$$"

    def heading(self, section: Section) -> str:
        number = self.outline.number(reference_to(section))
        return f"{number}\N{EN SPACE}{self.text(section.title)} {{.unnumbered}}"

    def image(self, figure: Figure) -> str:
        return f"![]({self.view._image(figure)[0]}){{fig-alt={escape.attribute(figure.alt)}}}"

    def rule(self, table: Table) -> list[str]:
        """Pandoc takes the columns' widths from the lengths of these dashes."""
        rule = []
        for side, header, *cells in zip(table.align, table.header, *table.rows, strict=True):
            texts = [*plain_text(header, self.outline).split(), *(plain_text(c, self.outline) for c in cells)]
            dashes = "-" * (min(max(map(len, texts), default=0), 24) + 2)
            rule.append(f"{dashes}:" if side == "r" else f":{dashes}")
        return rule

    def captioned(self, block: Table | Figure, body: str) -> str:
        if not self.view._captions:
            return body
        caption = f"**{self.outline.label(reference_to(block))}.** *{self.text(block.title)}*"
        below = isinstance(block, Figure) and self.view._style == "journal"
        note = self.text(block.note)
        parts = [body, caption, note] if below else [caption, body, note and f"*Note.* {note}"]
        return "\n\n".join(filter(None, parts))


class _PlainMarkdown(_PortableMarkdown):
    """To be pasted into any editor: no numbers or attributes on headings, and no invisible padding."""

    def heading(self, section: Section) -> str:
        return self.text(section.title)

    def text(self, text: Text) -> str:
        return super().text(text).replace(escape.JOINER, "")


class View:
    """Some blocks of a document, with the numbers and captions that they have there, and the works they cite.

    `captions=False` shows tables and figures bare, for a manuscript that gives them its own.
    """

    def __init__(
        self,
        document: Document,
        blocks: Block | Sequence[Block],
        *,
        images: Images | None = None,
        captions: bool = True,
    ) -> None:
        self._outline, self._style, self._captions = Outline(document), document.style, captions
        self._blocks = list(blocks) if isinstance(blocks, Sequence) else [blocks]
        self._images = images or Images()
        if captions and (cited := citations.references(texts_in(self._blocks))):
            self._blocks += [Paragraph(md("**References**")), *map(Paragraph, cited)]

    def _image(self, figure: Figure) -> tuple[str, float]:
        """The figure as a data URL, and its width in inches."""
        from PIL import Image

        # All at once, so that they are drawn in parallel. Later calls find them ready.
        content = self._images.collect(figures_in(self._blocks), VIEW_FILE_TYPES)[f"{figure.key}.png"]
        with Image.open(io.BytesIO(content)) as image:
            inches = image.width / image.info["dpi"][0]
        return f"data:image/png;base64,{base64.b64encode(content).decode()}", inches

    @brief_interrupt()
    def _repr_html_(self) -> str:
        body = Html(self._outline, self._style, self._image, captions=self._captions).blocks(self._blocks)
        classes = f"{_SCOPE} tex2jax_ignore mathjax_ignore"
        return f'<div class="{classes}"><style>{_style_sheet()}</style>\n{body}</div>'

    @brief_interrupt()
    def _repr_markdown_(self) -> str:
        return _PortableMarkdown(self._outline, self).blocks(self._blocks, level=2) + "\n"

    def __repr__(self) -> str:
        return plain_blocks(self._blocks, self._outline)


class Manuscript(View):
    """The paragraphs and the table that go into a paper. `str` gives them as Markdown."""

    def __init__(self, document: Document, template: Path | None = None) -> None:
        super().__init__(document, document.sections)
        self._document, self._template = document, template

    def __str__(self) -> str:
        return _PlainMarkdown(self._outline, self).blocks(self._blocks, level=2) + "\n"

    @brief_interrupt()
    def render(self, *paths: PathLike) -> list[Path]:
        """Write it to each path, as .html, .pdf or .docx. Returns the paths."""
        return Files(render(self._document, paths, template=self._template))


def printable(document: Document) -> str:
    """A document without figures as one HTML page, which needs no Quarto and no other file."""
    page = (
        "body{font:10pt/1.35 sans-serif;margin:1.5em}@page{margin:15mm}"
        "@media "
        "print{body{margin:0;zoom:.8}h2:not(:first-of-type){break-before:page}.report-float{break-inside:avoid}}"
    )
    title, body = literal(document.title), View(document, document.sections)._repr_html_()
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
    return f'<!DOCTYPE html>\n<html lang="en">{head}<style>{page}</style>\n<h1>{title}</h1>\n{body}</html>\n'


class Files(list[Path]):
    """The paths that were written. A notebook shows them as links."""

    def _repr_html_(self) -> str:
        return "<br>".join(map(_link, self))


def _link(path: Path) -> str:
    """Jupyter follows links from the notebook's folder, and a saved notebook should name no other."""
    try:
        relative = Path(os.path.relpath(path)).as_posix()
    except ValueError:  # on another drive
        return literal(path.name)
    return f'<a href="{quote(relative)}" target="_blank">{literal(relative)}</a>'
