"""Leave sections or spare blocks out of a document, so that no reference points at nothing.

What was referred to decides what happens:

- A reference in parentheses is only a pointer, and goes: "(Table 3)", "(see Section 4 and Figure 2)".
- A table or figure that a remaining sentence needs, or that a typed `@fig-key` names, moves to the
  supplement.
- A sentence of its own that starts with the section goes. Anywhere else, a section or an equation becomes
  "the full report".
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from raschreport.document.blocks import (
    Block,
    Document,
    Equation,
    Figure,
    Hint,
    Md,
    Ref,
    Section,
    Table,
    Text,
    edited,
    reference_to,
    walk,
)
from raschreport.document.inline import fill, replace_typed_references
from raschreport.errors import DataError

_NUMBERED = Table | Figure | Equation | Section
_ELSEWHERE = "the full report"
# Marks where it stands until its first letter is settled.
_MARK = "\ue002"
# Stands for a part of an `Md` in its template.
_PART = "\ue000(\\d+)\ue001"
_CONNECTING = re.compile(r"(?:\{\}|see|also|and|or|to|[\s,;])*", re.I)


def without(document: Document, keys: Collection[str]) -> Document:
    """The document less the sections of these keys, with their subsections."""
    if not keys:
        return document
    everything = list(walk(document.blocks))
    sections = {block.key: block for block in everything if isinstance(block, Section)}
    if unknown := [key for key in keys if key not in sections]:
        raise DataError(f'"{unknown[0]}" in omit= is no section. The sections are {", ".join(sections)}.')
    gone = {reference_to(b): b for b in walk(sections[key] for key in keys) if isinstance(b, _NUMBERED)}
    editor = _Editor(gone.keys())
    main = [block for block in editor.blocks(document.sections) if isinstance(block, Section)]
    if not main:
        raise DataError("omit= leaves no section of the main text.")
    supplement = editor.blocks(document.supplement)

    rescued: dict[Ref, list[Block]] = {}
    while waiting := editor.needed - rescued.keys():  # a rescued float's note may need another
        rescued |= {ref: [editor.block(gone[ref])] for ref in waiting}
    in_order = [reference_to(b) for b in everything if isinstance(b, Table | Figure)]
    floats = [b for ref in in_order for b in rescued.get(ref, []) if isinstance(b, Table | Figure)]
    # The outline moves them, and it does not matter which section sends them.
    main[-1] = replace(main[-1], blocks=[*main[-1].blocks, *(replace(b, supplement=True) for b in floats)])
    return replace(document, sections=main, supplement=supplement)


def printed(document: Document, wanted: Collection[str] = (), own_text: str = "") -> Document:
    """The document less its spare blocks, bar those of the `wanted` keys and those that `own_text` cites."""
    cited: set[Ref] = set()
    replace_typed_references(own_text, cited.add)
    gone = {
        reference_to(block)
        for block in walk(document.blocks)
        if isinstance(block, Table | Figure | Section) and block.spare and block.key not in wanted
    } - cited
    while True:
        editor = _Editor(gone)
        main, supplement = editor.blocks(document.sections), editor.blocks(document.supplement)
        if not editor.needed:
            return replace(
                document, sections=[b for b in main if isinstance(b, Section)], supplement=supplement
            )
        gone = gone - editor.needed


def _pointed_at(text: Text) -> list[Ref] | None:
    """The references of a text that says nothing else."""
    if isinstance(text, Ref):
        return [text]
    template, parts = (text.template, text.parts) if isinstance(text, Md) else (text, ())
    inner = [_pointed_at(part) for part in parts]
    if not isinstance(template, str) or not _CONNECTING.fullmatch(template) or None in inner:
        return None
    return [ref for refs in inner for ref in refs or ()]


class _Editor:
    def __init__(self, gone: Collection[Ref]) -> None:
        self.gone = gone
        # The tables and figures of omitted sections that the remaining text cannot do without.
        self.needed: set[Ref] = set()

    def blocks(self, blocks: Iterable[Block]) -> list[Block]:
        kept = (b for b in blocks if not (isinstance(b, _NUMBERED) and reference_to(b) in self.gone))
        return list(map(self.block, kept))

    def block(self, block: Block) -> Block:
        if isinstance(block, Section):
            return replace(block, blocks=self.blocks(block.blocks))
        # No document prints a hint, so what it refers to is not needed.
        return block if isinstance(block, Hint) else edited(block, self._text)

    def _text(self, text: Text, opens: bool = True) -> Text:
        """`opens` says that the text stands at the start of a sentence."""
        if isinstance(text, Ref):
            return _elsewhere(opens) if self._instead(text) else text
        if not isinstance(text, Md):
            return text
        if opens and self._only_points_away(text):
            return ""
        parts = list(text.parts)
        template = text.template
        for number in range(len(parts)):
            template = template.replace("{}", f"\ue000{number}\ue001", 1)
        template = re.sub(r"(\s*)\(([^()]*)\)", lambda found: self._aside(found, parts), template)
        template = replace_typed_references(template, self._instead)
        done: list[Text] = []

        def starting(found: re.Match[str]) -> bool:
            before = found.string[: found.start()]
            before = re.sub(_PART, lambda part: _written(parts[int(part[1])]), before)
            return bool(re.search(r"[.?!]\s+$|\n\n$", before)) if before.strip() else opens

        def placed(found: re.Match[str]) -> str:
            done.append(self._text(parts[int(found[1])], starting(found)))
            return "{}"

        template = re.sub(_MARK, lambda found: _elsewhere(starting(found)), template)
        return Md(re.sub(_PART, placed, template), tuple(done))

    def _instead(self, ref: Ref) -> str | None:
        if ref not in self.gone:
            return None
        if ref.kind in ("table", "figure"):
            self.needed.add(ref)
            return None
        return _MARK

    def _only_points_away(self, text: Md) -> bool:
        first, *others = text.parts or [None]
        return (
            isinstance(first, Ref)
            and first.kind == "section"
            and first in self.gone
            and not others
            and bool(re.fullmatch(r"\{\} [^.?!]*\.", text.template))
        )

    def _aside(self, found: re.Match[str], parts: list[Text]) -> str:
        """A parenthesis, less its clauses' pointers to what is gone. New parts are added to `parts`."""

        def shortened(clause: str) -> str:
            own = tuple(parts[int(number)] for number in re.findall(_PART, clause))
            refs = _pointed_at(Md(re.sub(_PART, "{}", clause), own)) or []
            kept = [ref for ref in refs if ref not in self.gone]
            if kept == refs:
                return clause
            tokens = [f"\ue000{len(parts) + n}\ue001" for n in range(len(kept))]
            parts.extend(kept)
            return " " + ", ".join(tokens) if tokens else ""

        clauses = found[2].split(";")
        if (left := [shortened(clause) for clause in clauses]) == clauses:
            return found[0]
        inside = ";".join(filter(None, left)).strip()
        return inside and f"{found[1]}({inside})"


def _written(text: Text) -> str:
    return fill(text, lambda part: part if isinstance(part, str) else "x")


def _elsewhere(opens: bool) -> str:
    return _ELSEWHERE.capitalize() if opens else _ELSEWHERE
