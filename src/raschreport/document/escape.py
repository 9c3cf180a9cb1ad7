"""Keep literal text literal on its way through Quarto, Pandoc and Typst."""

import re

# Quarto expands shortcodes after unescaping, and Typst reads dashes, dots and list markers again,
# so a backslash is not enough for those. An invisible word joiner breaks them up.
JOINER = "\N{WORD JOINER}"
_PAIRS = re.compile(r"(?<=([{}.:-]))(?=\1)")
_LIST_MARKER = re.compile(r"^(?=[-+=/]|\d+\.(?: |$))")
_MARKUP = re.compile(r"""[\\`*_{}\[\]<>#|$@~^&"'!]|^ ?[-+=:(%]""")
_ORDINAL = re.compile(r"^( ?\w+)([.)])(?= |$)")
_BLANKS = re.compile(r"[ \x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")


def one_line(text: str) -> str:
    """Collapse line breaks and control characters, which no table cell or Word file can hold."""
    return _BLANKS.sub(" ", text)


def literal(text: str) -> str:
    """Markdown that prints as `text`."""
    text = _LIST_MARKER.sub(JOINER, _PAIRS.sub(JOINER, one_line(text)))
    text = _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)
    return _ORDINAL.sub(r"\1\\\2", text)


def attribute(text: str) -> str:
    """A quoted Markdown attribute whose value is `text`."""
    return '"' + re.sub(r'[\\"&<>`$]', lambda c: f"&#{ord(c[0])};", _PAIRS.sub(JOINER, one_line(text))) + '"'


def code(source: str) -> str:
    """Inline code, character for character.

    Whatever Markdown or Quarto would alter travels as hexadecimal, which `last.lua` decodes.
    """
    if re.search(r"[`|@]|!\[|\{\{|\}\}|^[\s{]|\s$|^$|^r |:::", source) or one_line(source) != source:
        printable = re.sub(r"[\x00-\x1f]", " ", source)
        return f'[]{{.verbatim hex="{printable.encode().hex()}"}}'
    return f"`{source}`"


def portable_code(source: str) -> str:
    """Inline code for someone else's document, where our filters do not run."""
    source = re.sub(r"(?<=\{)(?=\{+[<%])|(?<=[>%]\})(?=\})|^(?=\{)", JOINER, one_line(source))
    fence = "`" * (max(map(len, re.findall("`+", source)), default=0) + 1)
    return f"{fence} {source} {fence}"


def maths(text: str) -> str:
    """TeX that prints as `text`, for a value placed inside a formula."""
    if re.fullmatch(r"[\d.,−+<>=% -]*", text):
        return text.replace("−", "-").replace("%", r"\%").replace(",", "{,}")
    words = re.sub(r"[\\{}$^~]", " ", one_line(text))
    return r"\text{" + re.sub(r"[%#&_]", r"\\\g<0>", words) + "}"
