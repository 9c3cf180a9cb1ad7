"""Write blocks as Quarto Markdown."""

from collections.abc import Iterable

from raschreport.document import escape
from raschreport.document.blocks import (
    Alert,
    Block,
    Bullets,
    Code,
    Equation,
    Figure,
    Hint,
    Numbered,
    Paragraph,
    Ref,
    Section,
    Table,
    Text,
    reference_to,
)
from raschreport.document.inline import PREFIXES, Held, aligned_rows, fill, replace_typed_references
from raschreport.document.outline import Outline


class QuartoMarkdown:
    """Ordinary Quarto floats and cross-references, so that an edited copy renumbers itself."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline

    def blocks(self, blocks: Iterable[Block], level: int = 1) -> str:
        return "\n\n".join(filter(None, (self._block(block, level) for block in blocks)))

    def text(self, text: Text) -> str:
        """Typed references are settled first, since a `Ref` is written in the same way."""
        held = Held()
        markdown = fill(text, lambda part: held.token(self._part(part)))
        return held.restore(replace_typed_references(markdown, self.typed_reference)).strip(" \n")

    def _block(self, block: Block, level: int) -> str:
        match block:
            case Paragraph():
                return self.text(block.text)
            case Bullets():
                return "\n".join(f"- {self.text(item)}" for item in block.items)
            case Alert():
                return self.alert(block)
            case Hint():
                return ""
            case Equation():
                return self.equation(block)
            case Table():
                return self.captioned(block, self.table(block))
            case Figure():
                return self.captioned(block, self.image(block))
            case Section():
                text = f"{'#' * level} {self.heading(block)}\n\n{self.blocks(block.blocks, level + 1)}"
                return self.own_page(text) if block.own_page else text

    def own_page(self, section: str) -> str:
        turn = "```{=typst}\n#pagebreak(weak: true)\n```"
        return f"{turn}\n\n{section}\n\n{turn}"

    def _part(self, part: str | Code | Ref) -> str:
        match part:
            case str():
                return escape.literal(part)
            case Code():
                return self.code(part)
            case Ref():
                return self.reference(part)

    def typed_reference(self, ref: Ref) -> str | None:
        """Users type `@tbl-key` without knowing whether the table went to the supplement."""
        if ref not in self.outline:
            return None
        linked = ref.kind == "section" and self.outline.in_supplement(ref)
        return self.reference(ref) if linked else f"@{self._identifier(ref)}"

    def _identifier(self, ref: Ref) -> str:
        series = "s" if self.outline.in_supplement(ref) else ""
        return f"{series}{PREFIXES[ref.kind]}-{ref.key}"

    def _anchor(self, block: Numbered) -> str:
        return "#" + self._identifier(reference_to(block))

    def reference(self, ref: Ref) -> str:
        if ref.kind == "section" and self.outline.in_supplement(ref):
            return f"[{self.outline.label(ref)}](#{self._identifier(ref)})"
        # In brackets, or a citation that follows would be taken as part of the reference.
        return f"[@{self._identifier(ref)}]"

    def code(self, code: Code) -> str:
        return escape.code(code.source)

    def alert(self, alert: Alert) -> str:
        return f"::: {{.report-alert}}\n{self.text(alert.text)}\n:::"

    def equation(self, equation: Equation) -> str:
        return f"$$\n{equation.latex.strip()}\n$$ {{{self._anchor(equation)}}}"

    def heading(self, section: Section) -> str:
        ref, title = reference_to(section), self.text(section.title)
        if self.outline.in_supplement(ref):
            return f"{self.outline.number(ref)}\N{EN SPACE}{title} {{{self._anchor(section)} .unnumbered}}"
        return f"{title} {{{self._anchor(section)}}}"

    def image(self, figure: Figure) -> str:
        return f"![](figures/{figure.key}){{fig-alt={escape.attribute(figure.alt)}}}"

    def table(self, table: Table) -> str:
        header, *rows = ([self.text(cell) for cell in row] for row in [table.header, *aligned_rows(table)])
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, self.rule(table), *rows])

    def rule(self, table: Table) -> list[str]:
        return ["--:" if side == "r" else ":--" for side in table.align]

    def captioned(self, block: Table | Figure, body: str) -> str:
        note = self.text(block.note)
        note = f"::: {{.float-note}}\n{note}\n:::\n\n" if note else ""
        return f":::: {{{self._anchor(block)}}}\n{body}\n\n{note}{self.text(block.title)}\n::::"


def body(outline: Outline, *, references: bool) -> str:
    writer = QuartoMarkdown(outline)
    parts = [writer.blocks(outline.main)]
    if references:
        parts.append("# References {#references .unnumbered}\n\n::: {#refs}\n:::")
    if outline.supplement:
        parts += ["# Supplement {#supplement .unnumbered}", writer.blocks(outline.supplement, level=2)]
    return "\n\n".join(parts) + "\n"
