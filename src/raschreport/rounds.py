"""One call of a constructor, `revise` or `short_form`: the new analysis, and the history that leads to it."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

from raschreport.analysis import Analysis
from raschreport.battery import Battery, analysis_of
from raschreport.calibration.anchor import Anchor
from raschreport.errors import DataError
from raschreport.history import History
from raschreport.models import shortening
from raschreport.progress import Progress
from raschreport.responses import Responses, Study, revise
from raschreport.responses.cells import as_list
from raschreport.responses.phrases import listed
from raschreport.responses.subscales import divide, revise_each
from raschreport.settings import Settings
from raschreport.use.short_form import Questions
from raschreport.use.terms import Cutoff, Terms, anchor_file, anchored, asked_for

# By subscale, or under "" for one scale: the new responses, their own arguments and a description.
type _Changed = dict[str, tuple[Responses, dict[str, Any], str]]


def first_round(
    constructor: str,
    coding: dict[str, Any],
    study: Study,
    settings: Settings,
    shown: bool,
    anchor: Any,
    cutoffs: Any,
) -> tuple[Analysis | Battery, History]:
    """The analysis that a constructor asks for. `coding` holds the arguments that `study` was read with."""
    terms = asked_for({"": study} if isinstance(study, Responses) else study, anchor, cutoffs)
    given = {name: [own.given for own in found.cutoffs] for name, found in terms.items() if found.cutoffs}
    use = {"anchor": anchor_file(terms), "cutoffs": given.get("", given) or None}
    return analysis_of(study, settings, shown, terms), History.of(constructor, coding | use)


def _changed(old: Analysis | Battery, changes: dict[str, Any]) -> _Changed:
    if isinstance(old, Battery):
        return revise_each(old.responses, **changes)
    responses, change = revise(old.responses, **changes)
    return {"": (responses, changes, change)}


def _parts(responses: Responses) -> set[str]:
    return {part for item in responses.items for part in item.parts}


def _terms(
    old: Analysis | Battery,
    changed: _Changed,
    scales: dict[str, Responses],
    sources: dict[str, str],
    anchor: Any,
) -> dict[str, Terms]:
    """Each new scale keeps its source's anchor, and its cut-offs unless it is only a part of that scale."""
    anchors = {name: old.parts[source].terms.anchor for name, source in sources.items()}
    if anchor is not None:
        if any(anchors.values()):
            raise DataError("This report has an anchor already. Leave out anchor=.")
        anchors = dict.fromkeys(scales, Anchor.of(anchor))
    anchors, found = anchored(scales, anchors, strict=anchor is not None), {}
    for name, source in sources.items():
        before, arguments = old.parts[source].responses, changed.get(source, (None, {}))[1]
        cutoffs = tuple(
            Cutoff(own.given, own.share) for own in old.parts[source].terms.cutoffs if name == source
        )
        dropped = as_list(arguments.get("drop"))
        altered = dropped or _parts(before) != _parts(scales[name]) or arguments.get("recode")
        if any(altered or own.share is not None for own in cutoffs):
            turned = as_list(arguments.get("reverse"))
            keyed = revise(before, reverse=turned)[0] if turned else before
            cutoffs = tuple(own.carried(before, keyed) for own in cutoffs)
        found[name] = Terms(anchors[name], cutoffs)
    if any(own.terms.cutoffs and name not in scales for name, own in old.parts.items()):
        warnings.warn("The cut-offs were for a sum that is now divided, and are left out.", stacklevel=4)
    return found


def shortened(old: Analysis, history: History, wanted: Any) -> tuple[Analysis, History]:
    """A short form, which has the draws of `old` and fits nothing."""
    questions = Questions(old)
    chosen, items = questions.chosen(wanted), old.responses.items
    names, named = [questions.names[j] for j in chosen], not isinstance(wanted, Integral)
    dropped = [item.name for item, own in zip(items, questions.of_item, strict=True) if own not in chosen]
    responses = revise(old.responses, drop=dropped)[0]
    terms = questions.terms(chosen, named, responses)
    settings = replace(old.settings, model="pcm", rating_scale=False)
    new = Analysis(responses, settings, Progress(old.progress.shown), terms)
    if old.reported == "hurdle" and new.hurdle_applies:
        new = Analysis(responses, replace(settings, model="hurdle"), new.progress, terms)
    shape = shortening.shortened_shape(old.fits["pcm"], tuple(item.name for item in responses.items))
    new.population = replace(old.population, shape=shape)
    for name in new.families:
        new.fits.made[name] = shortening.shortened(old.fits[name], new.models[name])
    change = f"Kept {listed(names, 12)} as a short form."
    return new, history.after(old, {"k": names if named else len(names)}, change, "short_form")


def revised(
    old: Analysis | Battery, history: History, changes: dict[str, Any], subscales: Any, anchor: Any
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
    terms = _terms(old, changed, scales, sources, anchor)
    last = {"subscales": subscales, "anchor": None if anchor is None else anchor_file(terms)}
    histories = {}
    for name, source in sources.items():
        earlier, (_, arguments, change) = old.parts[source], changed.get(source, (None, {}, ""))
        histories[name] = history.of_subscale(source) if source else history
        if scales[name] is not earlier.responses:
            step = arguments | last, f"{change} {division}".strip()
            histories[name] = histories[name].after(earlier, *step)
    untouched = old.parts.values() if anchor is None else ()
    new = analysis_of(scales.get("", scales), old.settings, old.progress.shown, terms, untouched)
    if isinstance(new, Analysis):
        return new, histories[""]
    told = " ".join([*(f"{name}: {own[2]}" if name else own[2] for name, own in changed.items()), division])
    whole = history.after(old, changes | last, told.strip())
    return new, replace(whole, earlier=(), subscales=histories)
