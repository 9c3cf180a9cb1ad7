"""What every writer needs to know about running text and table cells."""

import re
from collections.abc import Callable
from typing import Literal

from raschreport.document import escape
from raschreport.document.blocks import Code, Md, Ref, Table, Text

PREFIXES: dict[Literal["table", "figure", "equation", "section"], str] = {
    "table": "tbl",
    "figure": "fig",
    "equation": "eq",
    "section": "sec",
}
CODE_SPAN = r"(?<![\\`])(?P<fence>`+)(?!`).+?(?<!`)(?P=fence)(?!`)"
_TYPED_REFERENCE = re.compile(r"(\[)?(?<![\w\\])@(?i:s?(tbl|fig|eq|sec))-(\w+(?:-\w+)*)(?(1)\])")
_NUMBER = re.compile(r"(?:[<>≤≥] ?)?[−+-]?(?=\.?\d)[\d,]*(\.\d+)?%?(\*?)")


class Held:
    """Finished pieces, stood in for by tokens while the Markdown around them is converted."""

    def __init__(self) -> None:
        self._pieces: list[str] = []

    def token(self, piece: str) -> str:
        self._pieces.append(piece)
        return f"\ue000{len(self._pieces) - 1}\ue001"

    def restore(self, text: str) -> str:
        return re.sub("\ue000(\\d+)\ue001", lambda found: self._pieces[int(found[1])], text)


def fill(text: Text, write: Callable[[str | Code | Ref], str], *, in_maths: bool = False) -> str:
    """The Markdown of `text`, with each part that is not Markdown passed through `write`."""
    if not isinstance(text, Md):
        return escape.maths(text) if in_maths and isinstance(text, str) else write(text)
    if not text.parts:
        return text.template
    *pieces, last = text.template.split("{}")
    filled = []
    for piece, part in zip(pieces, text.parts, strict=True):
        in_maths ^= len(re.findall(r"(?<!\\)\$+", piece)) % 2 == 1
        filled += [piece, fill(part, write, in_maths=in_maths)]
    return "".join(filled) + last


def replace_typed_references(markdown: str, write: Callable[[Ref], str | None]) -> str:
    """Rewrite each `@tbl-key` and the like for which `write` has something to say.

    `@stbl-key`, as an exported supplement has it, means the same, so it holds wherever the table moves.
    """
    kinds = {prefix: kind for kind, prefix in PREFIXES.items()}

    def rewritten(found: re.Match[str]) -> str:
        written = write(Ref(kinds[found[2].lower()], found[3]))
        if written and found[1] and written.startswith("@"):
            return f"[{written}]"
        return written or found[0]

    return outside_code(markdown, lambda prose: _TYPED_REFERENCE.sub(rewritten, prose))


def outside_code(markdown: str, change: Callable[[str], str]) -> str:
    pieces = re.split(f"({CODE_SPAN})", markdown, flags=re.S)
    return "".join(change(prose) + code for prose, code in zip(pieces[::3], [*pieces[1::3], ""], strict=True))


def aligned_rows(table: Table) -> list[list[Text]]:
    """The rows, with numbers padded by spaces so that their decimal points line up, starred or not."""
    if any(len(row) != len(table.align) for row in [table.header, *table.rows]):
        raise ValueError(f"Every row of table {table.key!r} must have {len(table.align)} cells.")
    rows = [list(row) for row in table.rows]
    for column in (i for i, side in enumerate(table.align) if side == "r"):
        numbers = {
            i: (len(found[1] or ""), bool(found[2]))
            for i, row in enumerate(rows)
            if isinstance(cell := row[column], str) and (found := _NUMBER.fullmatch(cell))
        }
        most = max((own for own, _ in numbers.values()), default=0)
        stars = any(starred for _, starred in numbers.values())
        for i, (own, starred) in numbers.items():
            point = "\N{PUNCTUATION SPACE}" if most and not own else ""
            digits = "\N{FIGURE SPACE}" * (most - max(own, 1))
            star = "\N{THREE-PER-EM SPACE}" if stars and not starred else ""
            if padding := point + digits + star:
                rows[i][column] = f"{rows[i][column]}{padding}{escape.JOINER}"
    return rows
