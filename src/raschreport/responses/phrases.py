"""The wording shared by notes and error messages."""

import json
from collections.abc import Iterable
from typing import Any

from raschreport.read.header import cell_text


def listed(things: Iterable[Any], most: int = 6) -> str:
    """`a, b and c`, cut short after `most`."""
    words = [_shortened(cell_text(thing)) for thing in things]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(things: Iterable[Any], most: int = 6) -> str:
    return listed((f'"{_shortened(cell_text(thing), 56)}"' for thing in things), most)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def agree(count: int, one: str, many: str) -> str:
    return one if count == 1 else many


def argument(name: str, value: Any) -> str:
    """Advice that runs as printed. It is JSON too, so that the command line can restate it as an option."""
    return f"{name}={json.dumps(_plain(value), ensure_ascii=False)}"


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(inner) for inner in value]
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    return value if type(value) is int else str(value)


def _shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
