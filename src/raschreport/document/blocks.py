"""A frozen description of a document, rendered late.

A plain `str` is always literal text and is escaped when rendered. Markup needs `Md`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import matplotlib.figure

type Text = str | Md | Code | Ref


@dataclass(frozen=True)
class Md:
    """Trusted Markdown (emphasis, `$maths$`, `[@citation]`) with a `{}` for each of `parts`.

    Only `{}` is special, so other braces in maths are written as they are.
    """

    template: str
    parts: tuple[Text, ...] = ()


def md(template: str, *parts: Text) -> Md:
    return Md(template, parts)


@dataclass(frozen=True)
class Code:
    """Inline code that must survive copying character for character. It may hold users' text."""

    source: str


@dataclass(frozen=True)
class Ref:
    """A cross-reference: "Table 2", "Figure S1", "Equation 1" or "Section 4"."""

    kind: Literal["table", "figure", "equation", "section"]
    key: str


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Alert:
    """Something the reader must not miss, set apart from the text."""

    text: Text


@dataclass(frozen=True)
class Hint:
    """Text for whoever runs the analysis, such as a call to paste. Views show it, and no document does."""

    text: Text


@dataclass(frozen=True)
class Equation:
    key: str
    latex: str


@dataclass(frozen=True)
class Table:
    key: str
    title: Text
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    # One letter per column: "l" for words, "r" for numbers.
    align: str
    note: Text = ""
    # Numbered S1, S2, .. and printed in the supplement, wherever it was declared.
    supplement: bool = False
    # Kept in reserve: it has a key and a view, but is printed only if the user's own text asks for it.
    spare: bool = False


@dataclass(frozen=True)
class Figure:
    key: str
    title: Text
    # A picklable call that returns a new figure, sized in inches as it is to be printed.
    draw: Callable[[], "matplotlib.figure.Figure"]
    alt: str
    note: Text = ""
    supplement: bool = False
    spare: bool = False


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence["Block"]
    spare: bool = False
    # Whether it starts and ends a page, so that it can be printed alone.
    own_page: bool = False


type Block = Paragraph | Bullets | Alert | Hint | Equation | Table | Figure | Section
type Numbered = Table | Figure | Equation | Section


@dataclass(frozen=True)
class Document:
    title: str
    authors: Sequence[str]
    style: Literal["journal", "apa"]
    # The first is the summary. References follow the last, and the supplement follows them.
    sections: Sequence[Section]
    # The supplement's own content, which comes before the floats sent there by other sections.
    supplement: Sequence[Block] = ()

    @property
    def blocks(self) -> list[Block]:
        return [*self.sections, *self.supplement]


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block in reading order, each section before its contents."""
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


def figures_in(blocks: Iterable[Block]) -> list[Figure]:
    return [block for block in walk(blocks) if isinstance(block, Figure)]


def texts_in(blocks: Iterable[Block]) -> Iterator[Text]:
    """All running text, captions and cells."""
    for block in walk(blocks):
        match block:
            case Paragraph() | Alert() | Hint():
                yield block.text
            case Bullets():
                yield from block.items
            case Figure():
                yield from (block.title, block.note)
            case Table():
                yield from (block.title, block.note, *block.header)
                yield from (cell for row in block.rows for cell in row)


def edited(block: Block, edit: Callable[[Text], Text]) -> Block:
    """With each of its own texts passed through `edit`. A section has none."""
    match block:
        case Paragraph() | Alert() | Hint():
            return replace(block, text=edit(block.text))
        case Bullets():
            return replace(block, items=[item for item in map(edit, block.items) if item])
        case Figure():
            return replace(block, title=edit(block.title), note=edit(block.note))
        case Table():
            header, *rows = ([edit(cell) for cell in row] for row in [block.header, *block.rows])
            return replace(block, title=edit(block.title), note=edit(block.note), header=header, rows=rows)
    return block


def changed(section: Section, change: Callable[[Block], Block | None]) -> Section:
    """With every block in it passed through `change`, subsections after their contents. None drops one."""
    inner = (changed(block, change) if isinstance(block, Section) else block for block in section.blocks)
    return replace(section, blocks=list(filter(None, map(change, inner))))


def reference_to(block: Numbered) -> Ref:
    match block:
        case Table():
            return Ref("table", block.key)
        case Figure():
            return Ref("figure", block.key)
        case Equation():
            return Ref("equation", block.key)
        case Section():
            return Ref("section", block.key)


def prefixed(sections: Sequence[Section], prefix: str) -> list[Section]:
    """With `prefix` before every key in them, and in their references to those keys."""
    own = {reference_to(b) for b in walk(sections) if isinstance(b, Table | Figure | Equation | Section)}

    def text(given: Text) -> Text:
        if isinstance(given, Md):
            return replace(given, parts=tuple(map(text, given.parts)))
        return replace(given, key=prefix + given.key) if isinstance(given, Ref) and given in own else given

    def rename(block: Block) -> Block:
        if isinstance(block, Table | Figure | Equation | Section):
            block = replace(block, key=prefix + block.key)
        return edited(block, text)

    return [replace(changed(section, rename), key=prefix + section.key) for section in sections]


def with_text(document: Document, texts: Mapping[str, str]) -> Document:
    """Add trusted Markdown to sections, by key: after a section's own blocks, before its subsections."""
    keys = [b.key for b in walk(document.blocks) if isinstance(b, Section)]
    if unknown := [key for key in texts if key not in keys]:
        raise KeyError(f"There is no section {unknown[0]!r}. The sections are: {', '.join(keys)}.")

    def extended(section: Section) -> Section:
        blocks = [extended(b) if isinstance(b, Section) else b for b in section.blocks]
        if section.key in texts:
            end = next((i for i, b in enumerate(blocks) if isinstance(b, Section)), len(blocks))
            blocks.insert(end, Paragraph(Md(texts[section.key])))
        return replace(section, blocks=blocks)

    return replace(
        document,
        sections=[extended(section) for section in document.sections],
        supplement=[extended(b) if isinstance(b, Section) else b for b in document.supplement],
    )
