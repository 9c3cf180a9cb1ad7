"""Write blocks as plain text, for a terminal."""

import re
from collections.abc import Iterable

from raschreport.document import citations, escape, maths
from raschreport.document.blocks import (
    Alert,
    Block,
    Bullets,
    Code,
    Equation,
    Figure,
    Hint,
    Paragraph,
    Ref,
    Section,
    Table,
    Text,
    reference_to,
)
from raschreport.document.inline import Held, fill, outside_code, replace_typed_references
from raschreport.document.outline import Outline


def plain_text(text: Text, outline: Outline) -> str:
    held = Held()

    def write(part: str | Code | Ref) -> str:
        if isinstance(part, Ref):
            return outline.label(part)
        return held.token(part.source if isinstance(part, Code) else escape.one_line(part))

    def formula(found: re.Match[str]) -> str:
        return held.token(maths.linear(found[1] or found[2], markup=False))

    markdown = citations.spell_out(replace_typed_references(fill(text, write), outline.known_label))
    markdown = outside_code(markdown, lambda prose: maths.MATHS.sub(formula, prose))
    markdown = re.sub(r"~(\w+)~", r"_\1", re.sub(r"(?<!\\)(\*+|`)(\S.*?)\1", r"\2", markdown))
    return held.restore(markdown.replace("\\*", "*"))


def _grid(table: Table, outline: Outline) -> str:
    rows = [[plain_text(cell, outline) for cell in row] for row in [table.header, *table.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    sides = ["<" if side == "l" else ">" for side in table.align]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def _plain_block(block: Block, outline: Outline) -> str:
    match block:
        case Paragraph() | Alert() | Hint():
            return plain_text(block.text, outline)
        case Bullets():
            return "\n".join(f"- {plain_text(item, outline)}" for item in block.items)
        case Equation():
            return f"{maths.linear(block.latex, markup=False)}   ({outline.number(reference_to(block))})"
        case Table() | Figure():
            caption = f"{outline.label(reference_to(block))}. {plain_text(block.title, outline)}"
            body = _grid(block, outline) if isinstance(block, Table) else f"[{block.alt}]"
            note = plain_text(block.note, outline)
            return f"{caption}\n{body}" + (note and f"\nNote. {note}")
        case Section():
            heading = f"{outline.number(reference_to(block))} {block.title}"
            return f"{heading}\n\n{plain_blocks(block.blocks, outline)}"


def plain_blocks(blocks: Iterable[Block], outline: Outline) -> str:
    return "\n\n".join(_plain_block(block, outline) for block in blocks)
