"""Every option once: how it is typed, where its value goes, and how typed words become that value."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from raschreport.errors import DataError

type Group = Literal["output", "data", "long", "revision", "document", "analysis"]

_TITLES = {"revision": "subscales", "long": "data with one row per response"}
# Words that may start with a minus, or be several numbers in one.
_CODES = r"[-\d, ]*\d"


def _pair(word: str) -> tuple[str, str] | None:
    """The item and the text of `q1=9`. A response label such as "9=Refused" or "A = All" is no pair."""
    found = re.fullmatch(r"([^=]*[^=\s<>])=(\S.*|)", word)
    if not found or (re.fullmatch(r"-?\d+", found[1]) and not re.fullmatch(_CODES, found[2])):
        return None
    return found[1], found[2]


def _by_item(words: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The words that are for all items, and those for each named one."""
    own = defaultdict(list)
    for item, text in filter(None, map(_pair, words)):
        own[item].append(text)
    return [word for word in words if not _pair(word)], own


def _codes(words: list[str]) -> list[int | str]:
    lists = (word.split(",") if re.fullmatch(_CODES, word) else [word] for word in words)
    return [int(code) if re.fullmatch(r" *-?\d+ *", code) else code for codes in lists for code in codes]


def _missing(words: list[str]) -> Any:
    common, own = _by_item(words)
    if not own:
        return _codes(common)
    if common:
        raise ValueError('takes codes for all items or item by item, not both. Use a pattern: "q*=7" q1=7,9')
    return {item: _codes(list(filter(None, texts))) for item, texts in own.items()}


def _cutoffs(words: list[str]) -> Any:
    common, own = _by_item(words)
    if common and own:
        raise ValueError("takes sums, or NAME=SUMS for each subscale, not both")
    return _codes(common) or {name: _codes(texts) for name, texts in own.items()}


def _short_form(words: list[str]) -> int | list[str]:
    return int(words[0]) if len(words) == 1 and words[0].isdecimal() else words


def _labels(words: list[str]) -> list[str | list[str]]:
    labels = [label.strip() for label in words[0].split(",")] if len(words) == 1 else words
    return [label.split("|") if "|" in label else label for label in labels]


def _categories(words: list[str]) -> Any:
    common, own = _by_item(words)
    # An item has two or more categories, so labels such as "A=Agree" are not taken for items.
    if common or not all(len(_labels(texts)) > 1 for texts in own.values()):
        return _labels(words)
    return {item: _labels(texts) for item, texts in own.items()}


def _pairs(words: list[str]) -> dict[str, str]:
    if wrong := [word for word in words if "=" not in word]:
        raise ValueError(f'takes NAME=VALUE, not "{wrong[0]}"')
    return dict(word.split("=", 1) for word in words)


def _numbers(words: list[str]) -> dict[str, float]:
    pairs = _pairs(words)
    try:
        return {name: float(text) for name, text in pairs.items()}
    except ValueError as error:
        raise ValueError(f"takes numbers: {error}") from error


def _sets(words: list[str]) -> Any:
    """Plain names, or `mood=m* sleep=s1,s2`. A plain word after a pair belongs to it."""
    if not _pair(words[0]) and not re.match(r"\d+=\S", words[0]):
        return words
    sets: dict[str, list[str]] = {}
    for word in words:
        if "=" in word:
            name, word = word.split("=", 1)
        sets.setdefault(name, []).append(word)
    return sets


@dataclass(frozen=True)
class Option:
    """`name` is the Python argument's. An option takes one word, unless it has `read` or an action."""

    name: str
    group: Group
    metavar: str | None = None
    help: str | None = None
    # From the option's words to its value. Raises ValueError with a predicate, such as "takes numbers".
    read: Callable[[list[str]], Any] | None = None
    # More for `add_argument`.
    more: Mapping[str, Any] = field(default_factory=dict)
    short: str | None = None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def value(self, typed: Any) -> Any:
        """Where the words may stand for a mapping, so may one JSON object."""
        if self.read is None:
            return typed
        if self.read is not list and len(typed) == 1 and typed[0].lstrip().startswith(("{", "[[", '["')):
            try:
                return json.loads(typed[0])
            except json.JSONDecodeError as error:
                raise DataError(f"{self.flag} starts like JSON but is not: {error}.") from error
        try:
            return self.read(typed)
        except ValueError as error:
            raise DataError(f"{self.flag} {error}.") from error


_INT, _SWITCH = {"type": int}, {"action": "store_true"}
_ALL = [
    Option("output", "output", "PATH", ".html, .pdf or .docx; may be repeated (default: HTML named after "
           "FILE, in the current folder)", more={"action": "append"}, short="-o"),
    Option("omit", "output", "SECTION", "sections to leave out of the document", list),
    Option("export", "output", "FOLDER", "also write the figures, tables and Quarto project"),
    Option("persons", "output", None, "add a row per person, with --id, to the export", more=_SWITCH),
    Option("save", "output", "FILE.nc", "also save the fit, to use later as FILE"),
    Option("check", "output", None, "only read the data and print what was understood", more=_SWITCH),
    Option("items", "data", "NAME", 'item columns, or a pattern such as "q*"; or subscales, as in '
           '"mood=m*" sleep=s1,s2', _sets),
    Option("subscales", "revision", "NAME=ITEMS", "subscales, as in --items; divides a saved report", _sets),
    Option("id", "data", "NAME", "the identifier column, checked for repeats"),
    Option("groups", "data", "NAME", "columns to test for differential item functioning", list),
    Option("time", "data", "NAME", "with --id and a row per person and occasion: the column of occasions"),
    Option("occasions", "data", "NAME", 'the order of the values of --time; or, with a row per person, each '
           'occasion\'s columns: "pre=t1_*" "post=t2_*"', _sets),
    Option("covariates", "data", "NAME", "columns, numbers or factors, that the trait is regressed on", list),
    Option("missing", "data", "CODE", "codes or labels that mean no answer: 9 -99, or for one item q1=8,9",
           _missing),
    Option("lowest", "data", "CODE", "the lowest code of the scale", more=_INT),
    Option("reverse", "data", "NAME", "items to reverse; revises a saved report", list),
    Option("categories", "data", "LABEL", 'response labels or codes, lowest first; "Never|Not ever" for two '
           "spellings of one; q1=No,Yes q2=Low,High item by item", _categories),
    Option("labels", "data", "NAME=TEXT", "item wording", _pairs),
    Option("sheet", "data", "SHEET", "the workbook's sheet, by name or number"),
    Option("encoding", "data", "NAME", "the text's encoding, such as cp1252"),
    Option("person", "long", "NAME", "the column that holds the person"),
    Option("item", "long", "NAME", "the column that holds the item"),
    Option("response", "long", "NAME", "the column that holds the response"),
    Option("title", "document", "TEXT"),
    Option("authors", "document", "NAME", None, list),
    Option("style", "document", None, "default: journal", more={"choices": ["journal", "apa"]}),
    Option("template", "document", "PATH", "your own Quarto template"),
    Option("theme", "document", "NAME=VALUE", "matplotlib rcParams, such as font.family=serif",
           _pairs),
    Option("draws", "analysis", "N", "posterior draws per chain", more=_INT),
    Option("chains", "analysis", "N", more=_INT),
    Option("seed", "analysis", "N", "fixed by default, so that a report is reproducible", more=_INT),
    Option("model", "analysis", None, "the model to report; pcm fits no hurdle model (default: auto)",
           more={"choices": ["auto", "pcm", "hurdle"]}),
    Option("population", "analysis", None, "the shape of the trait's distribution (default: auto)",
           more={"choices": ["auto", "normal", "flexible"]}),
    Option("priors", "analysis", "NAME=VALUE", "threshold_sd, trait_sd, lkj_eta", _numbers),
    Option("residuals", "analysis", None, "default: conditional", more={"choices": ["conditional", "theta"]}),
    Option("rating_scale", "analysis", None, "add the rating scale model to the comparison", more=_SWITCH),
    Option("anchor", "analysis", "FILE", "a calibration, or a table of item, threshold and estimate, whose "
           "metric to use"),
    Option("cutoffs", "analysis", "SUM", 'sums of the codes, each meaning "this or more"; anxiety=8,11 for a '
           "subscale", _cutoffs),
    Option("short_form", "analysis", "K", "report on the best K items, or on the named ones", _short_form),
    Option("progress", "analysis", None, "progress bars (default: on)",
           more={"action": argparse.BooleanOptionalAction}),
]  # fmt: skip
OPTIONS = {option.name: option for option in _ALL}


def parser(usage: str, description: str, epilog: str, names: Iterable[str]) -> argparse.ArgumentParser:
    """A parser of the named options. Those that are not typed are absent from its result."""
    made = argparse.ArgumentParser(
        prog="raschreport",
        usage=f"%(prog)s {usage}",
        description=description,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    groups = {}
    for option in map(OPTIONS.__getitem__, names):
        if option.group not in groups:
            groups[option.group] = made.add_argument_group(_TITLES.get(option.group, option.group))
        settings: dict[str, Any] = {"nargs": "+", "action": "extend"} if option.read else {}
        settings |= {"metavar": option.metavar} if option.metavar else {}
        flags = filter(None, [option.short, option.flag])
        groups[option.group].add_argument(*flags, help=option.help, **settings, **option.more)
    return made


def arguments(given: Mapping[str, Any], *groups: Group) -> dict[str, Any]:
    """The typed options of these groups, as Python arguments."""
    return {
        name: option.value(given[name])
        for name, option in OPTIONS.items()
        if name in given and option.group in groups
    }
