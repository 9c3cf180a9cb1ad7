"""Subscales: each is read, coded and revised as a scale of its own, over the same rows."""

import json
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.read import Table
from raschreport.responses.cautions import find_cautions
from raschreport.responses.cells import as_list
from raschreport.responses.model import Responses
from raschreport.responses.names import Names
from raschreport.responses.occasions import require_pairs
from raschreport.responses.phrases import agree, argument, counted, listed, quoted
from raschreport.responses.revision import revise, sets_of

type Subscales = dict[str, Responses]

MOST_SUBSCALES = 12
_REVERSAL_ADVICE = re.compile(r"use reverse=(\[.*\])|leave out reverse=")


@contextmanager
def within(name: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        error.args = (f'Subscale "{name}": {error}',) if name else error.args
        raise


def _members(wanted: Any, find: Callable[[Any], list[Hashable]], name: str) -> dict[str, list[Hashable]]:
    """Each subscale's items, checked. `name` is the argument's."""
    if not isinstance(wanted, Mapping):
        raise DataError(
            f'{name}= must map each subscale to its items, such as {{"mood": "m*", "sleep": "s*"}}.'
        )
    if not 2 <= len(wanted) <= MOST_SUBSCALES:
        raise DataError(
            f"{name}= names {counted(len(wanted), 'subscale')}, and a report takes from 2 to "
            f"{MOST_SUBSCALES}."
        )
    titles = [" ".join(str(title).split()) for title in wanted]
    if not all(titles) or len(set(titles)) < len(titles):
        raise DataError(f"Each subscale in {name}= needs a name of its own.")
    members = {title: find(own) for title, own in zip(titles, wanted.values(), strict=True)}
    owner: dict[Hashable, str] = {}
    for title, items in members.items():
        if len(items) < 2:
            found = f"only one item, {quoted(items)}" if items else "no items"
            raise DataError(f'Subscale "{title}" has {found}. A subscale needs at least two items.')
        for item in items:
            if owner.setdefault(item, title) != title:
                raise DataError(
                    f'Item "{item}" is in two subscales, "{owner[item]}" and "{title}". '
                    "Each item can belong to only one."
                )
    return members


def read(table: Table, items: Any, coding: Mapping[str, Any], scale: Callable[..., Responses]) -> Subscales:
    """`scale` prepares one subscale, from those arguments of `coding` that are its own."""
    with table.explaining():
        columns = Names(table.frame.columns)
        others = [c for name in ("id", "groups", "covariates") for c in columns.find(coding.get(name), name)]
        members = _members(
            items, lambda own: [c for c in columns.find(own, "items") if c not in others], "items"
        )
        every = Names([item for own in members.values() for item in own], "item")
        turned = every.find(coding.get("reverse"), "reverse")
    labels, parts = coding.get("labels"), {}
    worded = set(map(str, labels.keys())) if isinstance(labels, Mapping | pd.Series) else set()
    for (name, own), wanted in zip(members.items(), items.values(), strict=True):
        elsewhere = worded.isdisjoint(map(str, own)) and any(item in every for item in worded)
        with within(name):
            reverse = [item for item in own if item in turned]
            parts[name] = scale(items=wanted, reverse=reverse, labels=None if elsewhere else labels)
    return _aligned(parts)


def _aligned(parts: Subscales) -> Subscales:
    firsts = {name: own.occasions.labels[0] for name, own in parts.items() if own.occasions}
    if len(set(firsts.values())) > 1:
        starts = listed((f'"{name}" at "{first}"' for name, first in firsts.items()), MOST_SUBSCALES)
        raise DataError(f"The subscales must share their first occasion, but they start with {starts}.")
    return parts


def cautions(parts: Subscales) -> list[str]:
    """Those that all subscales share stand once. Advice on `reverse=` keeps the other subscales' items."""
    found = []
    for name, own in parts.items():
        rest = [i.name for other in parts.values() if other is not own for i in other.items if i.reversed]

        def advice(match: re.Match[str], rest: list[str] = rest) -> str:
            wanted = [*json.loads(match[1] or "[]"), *rest]
            return f"use {argument('reverse', wanted)}" if wanted else match[0]

        for caution in own.cautions:
            shared = all(caution in other.cautions for other in parts.values())
            found.append(caution if shared else f'Subscale "{name}": {_REVERSAL_ADVICE.sub(advice, caution)}')
    return list(dict.fromkeys(found))


def _joined(parts: list[Responses]) -> Responses:
    """Side by side, as one scale."""
    if not all(map(parts[0].fits_beside, parts)):
        raise DataError(
            "Its items come from subscales with different lowest codes or occasions. Make a new report, with "
            "these subscales in items=."
        )
    return replace(
        parts[0],
        values=np.hstack([own.values for own in parts]),
        items=tuple(item for own in parts for item in own.items),
        notes=tuple(dict.fromkeys(note for own in parts for note in own.notes)),
    )


def divide(scales: list[Responses], wanted: Any) -> tuple[Subscales, str]:
    """The items of some scales in new subscales, and a description. One that stays whole is kept."""
    names = Names([item.name for own in scales for item in own.items], "item")
    aliases = {"+".join(item.parts): item.name for own in scales for item in own.items if not item.split}

    def find(own: Any) -> list[Hashable]:
        return names.find([n if n in names else aliases.get(str(n), n) for n in as_list(own)], "subscales")

    members, parts = _members(wanted, find, "subscales"), {}
    for name, own in members.items():
        sources = [scale for scale in scales if any(item.name in own for item in scale.items)]
        with within(name):
            parts[name] = _only(sources[0] if len(sources) == 1 else _joined(sources), own)
    sets = "; ".join(f"{name} ({', '.join(map(str, own))})" for name, own in members.items())
    unused = [item for item in names.labels if all(item not in own for own in members.values())]
    dropped = (
        f" Dropped {listed(unused, 12)}, which {agree(len(unused), 'is', 'are')} in none." if unused else ""
    )
    return _aligned(parts), f"Divided the items into {counted(len(parts), 'subscale')}: {sets}.{dropped}"


def _only(scale: Responses, names: list[Hashable]) -> Responses:
    kept = [j for j, item in enumerate(scale.items) if item.name in names]
    if len(kept) == len(scale.items):
        return scale
    values, items = scale.values[:, kept], tuple(scale.items[j] for j in kept)
    found = find_cautions(values, items, scale.lowest, scale.person)
    return require_pairs(replace(scale, values=values, items=items, cautions=found))


def revise_each(parts: Subscales, **changes: Any) -> dict[str, tuple[Responses, dict[str, Any], str]]:
    """For each subscale that `changes` touch: its revised responses, its own arguments and a description."""
    revised: dict[str, tuple[Responses, dict[str, Any], str]] = {}
    for name, own in _Dispatch(parts).arguments(**changes).items():
        others = [revised[other][0] if other in revised else parts[other] for other in parts if other != name]
        with within(name):
            taken = [item.name for other in others for item in other.items]
            responses, change = revise(parts[name], taken=taken, **own)
        revised[name] = responses, own, change
    return revised


class _Dispatch:
    """Hands each name or pattern in the arguments of `revise` to the subscales in which it finds an item."""

    def __init__(self, parts: Subscales) -> None:
        self.parts = parts
        self.every = Names([item.name for own in parts.values() for item in own.items], "item")
        # A sum answers to its parts joined by "+", and so does one that this round makes.
        self.owner = {"+".join(i.parts): name for name, own in parts.items() for i in own.items}
        self.owner |= {item.name: name for name, own in parts.items() for item in own.items}
        self.own: dict[str, dict[str, Any]] = {name: {} for name in parts}

    def spread(self, wanted: Any, argument: str) -> dict[str, list[str]]:
        single = isinstance(wanted, tuple) and str(wanted) in self.owner
        found: dict[str, list[str]] = {}
        for name in [wanted] if single else as_list(wanted):
            for item in [name] if str(name) in self.owner else self.every.find([name], argument):
                found.setdefault(self.owner[str(item)], []).append(str(item))
        return found

    def arguments(self, drop: Any, reverse: Any, recode: Any, combine: Any, split: Any) -> dict[str, Any]:
        for step, wanted in (("drop", drop), ("reverse", reverse)):
            for name, items in self.spread(wanted, step).items():
                self.own[name][step] = items
        self._combine(combine)
        for step, given in (("recode", recode), ("split", split)):
            by_item = isinstance(given, Mapping) and (
                step == "split" or all(isinstance(value, Mapping) for value in given.values())
            )
            for wanted, value in given.items() if by_item else ():
                for name, items in self.spread(wanted, step).items():
                    self.own[name].setdefault(step, {}).update(dict.fromkeys(items, value))
            for own in self.own.values() if given is not None and not by_item else ():
                own[step] = given
        return {name: own for name, own in self.own.items() if own}

    def _combine(self, combine: Any) -> None:
        parts_of = {item.name: item.parts for own in self.parts.values() for item in own.items}
        for title, wanted in sets_of(combine):
            found = self.spread(wanted, "combine")
            if len(found) != 1:
                raise DataError(
                    f"Each set in combine= needs items of one subscale, not of {quoted(found) or 'none'}."
                )
            ((name, items),) = found.items()
            if title is None:
                self.own[name].setdefault("combine", []).append(items)
            else:
                self.own[name].setdefault("combine", {})[title] = items
                self.owner[str(title)] = name
            self.owner["+".join(part for item in items for part in parts_of.get(item, [item]))] = name
