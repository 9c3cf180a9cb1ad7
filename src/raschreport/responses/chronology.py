"""The order of occasions. A wrong order would turn the sign of every change, so it is never alphabetical."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from itertools import permutations
from typing import Any

from raschreport.responses.cells import key_of

# Words for where an occasion lies, in order. Those with a number, such as "week 6", come after the second.
_STAGES = (
    "screen(ing)?",
    "base(line)?|bl|pre|before|start|begin(ning)?|intake|admission|entry|initial|first|test",
    "mid(dle|point)?|during|interim|second",
    "post|after|end(line|point)?|discharge|exit|final|last|third|retest|eot",
    "follow ?up|fu",
)
_NUMBERED = 2
_FILLER = r"( ?(test|treatment|intervention|op|tx|assessment|visit|survey|of treatment))?"
_DAYS = {
    "h(ou)?rs?|h": 1 / 24,
    "d(ays?)?": 1,
    "w(ee)?ks?|w": 7,
    "m(onths?|os?|ths?)?": 30.44,
    "y(ea)?rs?|y": 365.25,
}
_YEARS = ("%Y", "%y")
_DATES = (
    *(mark.join([*two, year]) for two in permutations(["%d", "%m"]) for mark in "/.-" for year in _YEARS),
    *("%Y/%m/%d", "%Y-%m", "%m/%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y", "%b-%y"),
)  # fmt: skip
_NUMBER = r"\d+(?:\.\d+)?"


def natural_order(values: Sequence[Any]) -> list[int] | None:
    """The positions of numbers, dates or names, earliest first. None where they leave that in doubt."""
    keys = [key_of(value) for value in values]
    if all(isinstance(key, float) for key in keys):
        return _order(keys)
    if not any(isinstance(value, str) for value in values):
        return _order(values)
    texts = [str(value).strip() for value in values]
    if orders := {tuple(_order(own) or ()) for form in (None, *_DATES) if (own := _dates(texts, form))}:
        return list(orders.pop()) or None if len(orders) == 1 else None
    words = [re.sub(r"[\s_-]+", " ", text.casefold()) for text in texts]
    if len({word[:-1] for word in words}) == 1 and all(re.fullmatch(r"(.* )?[a-l]", word) for word in words):
        return _order(words)
    if len({re.sub(_NUMBER, "#", word) for word in words}) == 1:
        return _order([tuple(map(float, re.findall(_NUMBER, word))) for word in words])
    return _by_stage(words)


def _order(keys: Sequence[Any]) -> list[int] | None:
    return sorted(range(len(keys)), key=keys.__getitem__) if len(set(keys)) == len(keys) else None


def _dates(texts: list[str], form: str | None) -> list[date] | None:
    try:
        return [datetime.strptime(text, form) if form else datetime.fromisoformat(text) for text in texts]
    except ValueError:
        return None


def _by_stage(words: list[str]) -> list[int] | None:
    keys, stems = [], set()
    for word in words:
        number, rest = re.findall(_NUMBER, word), re.sub(_NUMBER, " ", word).split()
        units = [(own, days) for own in rest for form, days in _DAYS.items() if re.fullmatch(form, own)]
        units = units if number else []
        stem = " ".join(own for own in rest if own not in dict(units))
        stages = [j for j, form in enumerate(_STAGES) if re.fullmatch(f"({form}){_FILLER}", stem)]
        if len(number) > 1 or not (stages or number):
            return None
        keys.append((stages[0] if stages else _NUMBERED, float(*number) * (units[0][1] if units else 1)))
        stems |= set() if stages else {(stem, bool(units))}
    # "post" may lie before "6 months" or after "week 6".
    unclear = stems and any(stage == _NUMBERED + 1 for stage, _ in keys)
    return None if len(stems) > 1 or unclear else _order(keys)
