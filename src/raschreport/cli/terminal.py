"""Print to the terminal, with advice restated as options that its shell accepts."""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from raschreport.cli.options import OPTIONS, Option
from raschreport.errors import DataError

_ARGUMENT = re.compile(rf"(?<![\w\"'/\\-])({'|'.join(OPTIONS)})=")


def as_options(message: str) -> str:
    """Restate advice such as `missing={"q1": [7, 9]}` as `--missing q1=7,9`."""
    message = message.replace("RaschReport.from_long", "--person, --item and --response")
    message = message.replace("RaschReport.from_wide", "--occasions NAME=COLUMNS")
    done = ""
    while found := _ARGUMENT.search(message):
        option, rest = OPTIONS[found[1]], message[found.end() :]
        done += message[: found.start()]
        try:
            value, end = json.JSONDecoder().raw_decode(rest)
        except json.JSONDecodeError:
            done += option.flag + (" " if re.match(r"[\[{\"]", rest) else "")
            message = rest.removeprefix("True")
        else:
            done, message = done + _typed(option, value), rest[end:]
    return done + message


def _typed(option: Option, value: Any) -> str:
    words = _words(option, value) if option.read else [str(value)]
    # argparse takes a word that starts with a dash for an option, unless it is a number or is attached.
    if any(re.match(r"-(?!\d*$)", word) for word in words):
        return " ".join(_quoted(f"{option.flag}={word}") for word in words)
    return " ".join([option.flag, *map(_quoted, words)])


def _words(option: Option, value: Any) -> list[str]:
    """The plainest words that the option reads back as `value`. JSON can say what no others can."""
    for words in _spellings(value):
        with suppress(DataError):
            if _as_text(option.value(words)) == _as_text(value):
                return words
    return [json.dumps(value, ensure_ascii=False)]


def _spellings(value: Any) -> Iterator[list[str]]:
    def each(values: Any) -> list[str]:
        return ["|".join(v) if isinstance(v, list) else str(v) for v in _as_text(values)]

    if isinstance(value, dict):
        yield [f"{name}={','.join(each(values))}" for name, values in value.items()]
        yield [f"{name}={word}" for name, values in value.items() for word in each(values)]
    else:
        yield each(value)


def _as_text(value: Any) -> Any:
    """To compare values: a single one counts as a list of one, and a number as its digits."""
    if isinstance(value, dict):
        return {name: _as_text(inner) for name, inner in value.items()}
    values = value if isinstance(value, list) else [value]
    return [list(map(str, inner)) if isinstance(inner, list) else str(inner) for inner in values]


def _quoted(word: str) -> str:
    """Double quotes where they suffice, since they work in every shell. cmd.exe knows no others."""
    if sys.platform == "win32":
        # The space makes list2cmdline quote the word, and is then taken out.
        plain = re.fullmatch(r"[\w=./:+-]+", word)
        return word if plain else '"' + subprocess.list2cmdline([f" {word}"])[2:]
    return shlex.quote(word) if shlex.quote(word) == word or re.search(r'["$`\\!]', word) else f'"{word}"'


def say(kind: str, message: object) -> None:
    show(f"raschreport: {kind}: {as_options(str(message))}", sys.stderr)


def show(text: str, stream: Any = None) -> None:
    """Labels may hold characters that the terminal lacks, or would obey."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream)
