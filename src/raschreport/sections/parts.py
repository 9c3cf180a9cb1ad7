"""The section that compares presence with severity."""

import numpy as np

from raschreport.document.blocks import Section, Table, Text, md
from raschreport.sections import dependence, flags, item_fit, rules
from raschreport.sections import numbers as n
from raschreport.sections import wording as w
from raschreport.sections.results import Results

_TITLE = "Presence and severity compared"
_PARTS = ("presence", "severity")
# A part with less than this share of the other's informative people has noticeably less power.
_THINNER = 0.75


def _named(names: list[str]) -> str:
    return f" ({w.some(names)})" if 0 < len(names) <= 4 else ""


def _again(whole: list[str], part: list[str], name: str, verb: bool = False) -> str:
    """How many of `whole` are flagged in a part."""
    again = [found for found in whole if found in part]
    everything = len(again) == len(whole)
    amount = ("both" if len(whole) == 2 else "all") if everything else w.spelled(len(again))
    return (
        f"{amount}{f' {w.be(len(again))} also flagged' * verb} for {name}{_named(again) * (not everything)}"
    )


def _traced(noun: str, found: dict[str, list[str]]) -> Text:
    """Which of the things flagged on the partial credit scale are flagged in each part, and which are new."""
    whole = found["pcm"]
    shared = {part: len(set(whole) & set(found[part])) for part in _PARTS}
    where = [part for part in _PARTS if shared[part]]
    if len(whole) == 1:
        places = f"also flagged for {w.some(where)}" if where else "flagged in neither part"
        old = f"The one {noun} flagged on the partial credit scale, {whole[0]}, is {places}."
    else:
        most, least = sorted(_PARTS, key=lambda part: -shared[part])
        places = f"{_again(whole, found[most], most, True)} and {_again(whole, found[least], least)}"
        places = places if where else "none is flagged in either part"
        old = f"Of the {w.count(len(whole), noun)} flagged on the partial credit scale, {places}."
    new = list(dict.fromkeys(name for part in _PARTS for name in found[part] if name not in whole))
    anew = f"The parts flag {w.count(len(new), noun)}{_named(new)} that the partial credit scale does not."
    return w.say(w.only(whole, old), w.only(new, anew))


def _finding(r: Results) -> w.Finding:
    items = {scale: list(map(w.item, flags.misfitting(r, scale)["item"])) for scale in r.scales}
    pairs = {scale: list(flags.dependent(r, scale)["label"]) for scale in r.scales}
    untested = [
        part
        for part in _PARTS
        if rules.NOT_TESTED in (item_fit.verdict(r, part).word, dependence.verdict(r, part).word)
    ]
    return w.finding(
        _traced("item", items),
        _traced("pair", pairs),
        w.only(not any([*items.values(), *pairs.values()]), "No item or pair is flagged on any scale."),
        w.only(untested, f"Not every check could be made for {w.some(untested)}."),
    )


def _table(r: Results) -> Table:
    rows = []
    for scale in r.scales:
        scores = r.analysis.scores[scale]
        error = np.sqrt(
            np.average(
                r.analysis.located[r.analysis.model_of[scale]][f"{scale}_sd"] ** 2, weights=scores.count
            )
        )
        people = int(scores.count[scores.mask.any(axis=1)].sum())
        counts = int(scores.frequencies.sum()), people, r.informative(scale)
        flagged = [
            n.NOT_AVAILABLE if verdict(r, scale).word == rules.NOT_TESTED else n.whole(len(found(r, scale)))
            for verdict, found in (
                (item_fit.verdict, flags.misfitting),
                (dependence.verdict, flags.dependent),
            )
        ]
        rows.append([r.label(scale), *map(n.whole, counts), *flagged, n.number(error)])
    return Table(
        "parts",
        "What each scale rests on, and what it flags",
        ["Scale", "Responses", "People", "Informative", "Items flagged", "Pairs flagged", "Error"],
        rows,
        "lrrrrrr",
        md(
            "People = those with a response on the scale; Informative = those with two or more, and a total "
            "that is not extreme; Error = root mean square of all people’s posterior *SD*s, in logits."
        ),
    )


def section(r: Results) -> Section:
    if not r.hurdle:
        text = "There are no parts to compare, because the hurdle model was not fitted."
        return Section("parts", _TITLE, [w.paragraph(text)])
    cells = {scale: int(r.analysis.scores[scale].frequencies.sum()) for scale in r.scales}
    people = {part: r.informative(part) for part in _PARTS}
    thinner, other = sorted(_PARTS, key=r.informative)
    amount = w.paragraph(
        md(
            "Only responses above the lowest category measure severity, which draws on {} of all responses "
            "({}).",
            n.percent(cells["severity"] / cells["pcm"]),
            w.table("parts"),
        ),
        f"The presence scale has {w.count(people['presence'], 'informative person', 'informative people')}, "
        f"and the severity scale has {w.spelled(people['severity'])}.",
        w.only(
            people[thinner] < _THINNER * people[other],
            f"Checks of {thinner} thus rest on fewer people, and fewer flags there need not mean better fit.",
        ),
    )
    return Section("parts", _TITLE, [amount, _finding(r), _table(r)])
