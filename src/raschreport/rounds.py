"""One call of `revise`, on a scale or on subscales: the new analysis, and the history that leads to it."""

from dataclasses import replace
from typing import Any

from raschreport.analysis import Analysis
from raschreport.battery import Battery, analysis_of
from raschreport.errors import DataError
from raschreport.history import History
from raschreport.responses import Responses, revise
from raschreport.responses.subscales import divide, revise_each

# By subscale, or under "" for one scale: the new responses, their own arguments and a description.
type _Changed = dict[str, tuple[Responses, dict[str, Any], str]]


def _changed(old: Analysis | Battery, changes: dict[str, Any]) -> _Changed:
    if isinstance(old, Battery):
        return revise_each(old.responses, **changes)
    responses, change = revise(old.responses, **changes)
    return {"": (responses, changes, change)}


def _parts(responses: Responses) -> set[str]:
    return {part for item in responses.items for part in item.parts}


def revised(
    old: Analysis | Battery, history: History, changes: dict[str, Any], subscales: Any
) -> tuple[Analysis | Battery, History]:
    """The other `changes` come before a division into `subscales`. An untouched subscale keeps its fits."""
    only_divided = subscales is not None and all(value is None for value in changes.values())
    changed = {} if only_divided else _changed(old, changes)
    if not changed and subscales is None:
        raise DataError("Nothing to revise. Give drop=, reverse=, recode=, combine=, split= or subscales=.")
    scales = {name: changed[name][0] if name in changed else own.responses for name, own in old.parts.items()}
    # Each subscale descends from the scale that had most of its items.
    sources, division = {name: name for name in scales}, ""
    if subscales is not None:
        before = scales
        scales, division = divide(list(before.values()), subscales)
        shared = {
            name: {old: len(_parts(own) & _parts(before[old])) for old in before}
            for name, own in scales.items()
        }
        sources = {name: max(own, key=own.__getitem__) for name, own in shared.items()}
    histories = {}
    for name, source in sources.items():
        earlier, (_, arguments, change) = old.parts[source], changed.get(source, (None, {}, ""))
        histories[name] = history.of_subscale(source) if source else history
        if scales[name] is not earlier.responses:
            step = arguments | {"subscales": subscales}, f"{change} {division}".strip()
            histories[name] = histories[name].after(earlier, *step)
    new = analysis_of(scales.get("", scales), old.settings, old.progress.shown, old.parts.values())
    if isinstance(new, Analysis):
        return new, histories[""]
    told = " ".join([*(f"{name}: {own[2]}" if name else own[2] for name, own in changed.items()), division])
    whole = history.after(old, changes | {"subscales": subscales}, told.strip())
    return new, replace(whole, earlier=(), subscales=histories)
