"""Whether the names that a report will print were decoded rightly."""

import re
from collections.abc import Iterable

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.responses.phrases import quoted

# What other encodings look like in Windows-1252: runs of accented letters (Cyrillic, Greek, Asian scripts),
# signs inside a word (Central European), Icelandic letters (Turkish), and UTF-8's pairs of bytes.
_SIGN = "[¡-¨¯³¶¸¹¼-¿×÷ƒ†‡ˆ‰˜]"
_GARBLED = re.compile(
    rf"[^\x00-\x7f]{{3}}|[^\W\d]{_SIGN}[^\W\d]|[^\W\d]{{2}}[³¹¿]|[ðþýÐÞÝ]|[ÂÃ][¡-¿Ÿ]|â€|[\x80-\x9f]"
)


def _is_accented(text: str) -> bool:
    return any(letter.isalpha() and not letter.isascii() for letter in text)


def vet_letters(table: Table, texts: Iterable[str]) -> list[str]:
    """Where the encoding was assumed: stop at garbled text, and give a caution for any that might be."""
    doubted = [text for text in texts if not text.isascii()] if table.encoding_doubt else []
    if garbled := [text for text in doubted if _GARBLED.search(text)]:
        raise DataError(f'A name reads {quoted(garbled[:1])}. If that is right, use encoding="cp1252".')
    accented = list(filter(_is_accented, doubted))
    return [f"A name reads {quoted(accented[:1])}. {table.encoding_doubt}"] if accented else []
