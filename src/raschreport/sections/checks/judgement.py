"""From a check's flags to its verdict, in the light of the diagnosis."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from raschreport.diagnosis import Outlook
from raschreport.sections import rules
from raschreport.sections import wording as w
from raschreport.sections.causes import Cause
from raschreport.sections.results import Results
from raschreport.statistics.checks import FEWEST_ITEMS


def _among(r: Results, found: list[Cause], scale: str, causes: Collection[str]) -> list[Cause]:
    """A cause that was found on another model's scale holds for all scales of this one."""
    return [
        own
        for own in found
        if own.finding.cause in causes and (own.finding.scale == scale or own.finding.scale not in r.scales)
    ]


def _dead_end(outlook: Outlook) -> bool:
    """Whether the steps leave a subscale unmended, so that nothing shows its flags to be secondary."""
    return any(own.end in ("costly", "no scale") or _dead_end(own) for own in outlook.subscales.values())


def judge(
    r: Results, scale: str, causes: Collection[str], *, flagged: str, marked: bool, clean: str, weak: bool
) -> rules.Verdict:
    """`causes` are those that break the requirement. `flagged` describes the flags, and is empty if there
    are none; `marked` says that one is large; `clean` describes their absence, and `weak` the check's power.
    """
    if major := _among(r, r.causes, scale, causes):
        whole = [own for own in major if not own.finding.subscale]
        if not whole:
            return rules.Verdict(rules.NOT_MET, f"{major[0].kind} even within the sets of items")
        # Causes of one kind are told as one, however many steps they take.
        alike = [own.finding for own in whole if own.kind == whole[0].kind]
        items = tuple(
            dict.fromkeys(name for own in whole if own.kind == whole[0].kind for name in own.at_fault)
        )
        sets = (
            tuple(members for own in alike for members in own.sets)
            if alike[0].cause == "dependence"
            else alike[0].sets
        )
        first = replace(whole[0], finding=replace(alike[0], items=items, sets=sets, anchors=()))
        others = dict.fromkeys(own.kind for own in whole if own.kind != first.kind)
        return rules.Verdict(rules.NOT_MET, w.clauses([first.label, *others]))
    minor = _among(r, r.minor, scale, causes)
    if not flagged:
        if minor and not r.causes:
            return rules.Verdict(rules.MINOR, minor[0].label)
        return rules.Verdict(
            *(
                (rules.INCONCLUSIVE, "too little data to detect a marked fault")
                if weak
                else (rules.MET, clean)
            )
        )
    if not marked or (minor and not r.causes):
        return rules.Verdict(rules.MINOR, flagged)
    if not r.causes:
        return rules.Verdict(rules.INCONCLUSIVE, f"{flagged}, but no cause is confirmed")
    return rules.Verdict(
        rules.NOT_MET if r.unmendable or _dead_end(r.diagnosis.outlook) else rules.SECONDARY, flagged
    )


def meaning(verdict: rules.Verdict) -> str | None:
    """What a section says of flags that are not a failure in themselves."""
    return {
        rules.MINOR: "This is too little to call for action.",
        rules.SECONDARY: "This is secondary: it no longer matters once the diagnosed causes are allowed for.",
    }.get(verdict.word)


def unflagged(
    r: Results, scale: str, causes: Collection[str], flagged: Iterable[str], variable: str = ""
) -> str | None:
    """Reconciles a section with the diagnosis, where that names only items that the section does not flag."""
    named = set(flagged)
    later = [
        own.label
        for own in _among(r, r.causes, scale, causes)
        if own.finding.variable == variable and not own.finding.subscale and named.isdisjoint(own.at_fault)
    ]
    when = "With earlier causes allowed for" if len(r.causes) > 1 else "By its own test"
    return f"{when}, the diagnosis finds {w.clauses(later)}." if later and r.reported else None


def tally(flagged: int, tested: int, noun: str) -> str:
    """`2 of 9 items flagged`, or nothing if none is."""
    everything = f"{tested:,} {noun}{'s' * (tested != 1)}"
    return (
        (f"all {everything}" if flagged == tested > 2 else f"{flagged:,} of {everything}") + " flagged"
        if flagged
        else ""
    )


def half_width(table: pd.DataFrame) -> float:
    """Of the typical interval from `lower` to `upper`."""
    return round(float((table["upper"] - table["lower"]).median() / 2), 2)


def shortage(r: Results, scale: str) -> rules.Verdict:
    """The verdict of a check of the residuals that could not be made."""
    few = len(r.analysis.scores[scale].top) < FEWEST_ITEMS
    return rules.Verdict(rules.NOT_TESTED, "too few items" if few else "too few informative people")


def untested(r: Results, scale: str, check: str) -> str:
    few = len(r.analysis.scores[scale].top) < FEWEST_ITEMS
    reason = "the residuals of two items mirror each other" if few else "too few people are informative"
    return r.on(scale, f"{check} was not tested, because {reason}.")
