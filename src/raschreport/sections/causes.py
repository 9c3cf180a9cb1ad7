"""The diagnosis in words: what each cause is, what it costs, and what would answer it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from raschreport.diagnosis import Finding, Outlook
from raschreport.responses import revise
from raschreport.responses.model import Responses
from raschreport.responses.phrases import agree
from raschreport.sections import numbers as n
from raschreport.sections import wording as w

NAMES = {
    "miskeyed": "wrong key",
    "wording": "wording effect",
    "dimensions": "several dimensions",
    "dependence": "dependence",
    "dif": "DIF",
    "nonuniform_dif": "non-uniform DIF",
    "discrimination": "unequal discrimination",
    "disorder": "disordered thresholds",
}
_ACTIONS = {
    "drop": "drop",
    "reverse": "reverse",
    "recode": "merge categories",
    "combine": "sum",
    "split": "split",
    "subscales": "use subscales",
}
_PLAIN_STEPS = {"drop": "dropping", "reverse": "reversing"}
_MOST_NAMED = 4


def sums_on_the_way(responses: Responses, outlook: Outlook) -> dict[tuple[str, str], Sequence[str]]:
    """The parts of each sum that a tried step would make, by subscale and name. No reader has seen these."""
    found: dict[tuple[str, str], Sequence[str]] = {}
    known = {item.name for item in responses.items}

    def follow(now: Responses, ahead: Outlook, subscale: str) -> None:
        for step in ({"subscales": {}}, *ahead.steps):  # the first changes nothing, and notes inherited sums
            if "subscales" not in step:
                now = revise(now, **step)[0]
            for name, kept in step.get("subscales", {}).items():
                others = [item.name for item in now.items if item.name not in kept]
                follow(
                    revise(now, drop=others)[0],
                    ahead.subscales[name],
                    ", ".join(filter(None, [subscale, name])),
                )
            made = (item for item in now.items if len(item.parts) > 1 and item.name not in known)
            found.update({(subscale, item.name): item.parts for item in made if not item.split})

    follow(responses, outlook, "")
    return found


@dataclass(frozen=True)
class Cause:
    """A finding, with the words for it."""

    finding: Finding
    # See `sums_on_the_way`.
    sums: Mapping[tuple[str, str], Sequence[str]]

    def name(self, name: str) -> str:
        parts = self.sums.get((self.finding.subscale, name))
        return "+".join(parts) if parts else name

    def item(self, name: str) -> str:
        return w.item(self.name(name))

    def items(self, names: Iterable[str], most: int = _MOST_NAMED) -> str:
        return w.some(map(self.item, names), most)

    def _sets(self, sets: Sequence[Sequence[str]], most: int) -> str:
        """`q1 and q2`, or `q1 with q2; q3 with q4 and q5`."""
        if len(sets) == 1:
            return self.items(sets[0])
        named = [f"{self.item(own[0])} with {self.items(own[1:])}" for own in sets]
        if len(named) > most + 1:
            named[most:] = [w.count(len(named) - most, "other set")]
        return "; ".join([*named[:-1], f"and {named[-1]}"]) if len(named) > 2 else ", and ".join(named)

    @property
    def place(self) -> str:
        """Where it was found, if not simply in the scale: ` in presence`, ` within “Set 1”`."""
        own = self.finding
        return f" for {own.scale}" * (own.scale != "pcm") + f" within “{own.subscale}”" * bool(own.subscale)

    @property
    def at_fault(self) -> list[str]:
        """Its items, less those that show DIF only in another comparison, and are anchors in this one."""
        return [name for name in self.finding.items if name not in self.finding.anchors]

    @property
    def kind(self) -> str:
        own = self.finding
        return NAMES[own.cause] + (f" by {own.variable}" if own.variable else "")

    @property
    def label(self) -> str:
        """A few words, for a table or a list."""
        own, name = self.finding, NAMES[self.finding.cause]
        if own.cause == "wording":
            return f"a wording effect in the {w.count(len(own.items), 'reversed item')}"
        if own.cause == "dimensions":
            return f"{w.spelled(len(own.sets))} dimensions" if own.matters else "a closely related dimension"
        if own.cause == "dependence":
            pair = len(own.sets) == 1
            return (
                f"{name} of {self.items(own.items)}"
                if pair
                else f"{name} in {w.count(len(own.sets), 'set')} of items"
            )
        return f"{'a ' * (own.cause == 'miskeyed')}{self.kind} in {self.items(self.at_fault, 2)}"

    @property
    def what(self) -> str:
        """One or two sentences on what is wrong."""
        own = self.finding
        faulty = self.at_fault
        first, named, number = self.item(faulty[0]), self.items(faulty), len(faulty)
        elsewhere = [name for name in own.items if name not in faulty]
        apart = (
            "for another group" if own.scale == "pcm" else "in the model’s other part or for another group"
        )
        also = f", and {self.items(faulty[1:])} {agree(number - 1, 'differs', 'differ')} too" * (number > 1)
        also += f"; {self.items(elsewhere)} {agree(len(elsewhere), 'has', 'have')} DIF {apart}" * bool(
            elsewhere
        )
        between = f"in group {w.group(own.group)} than in {w.group(own.reference)}"
        which = f" for {first}" * (number > 1)
        match own.cause:
            case "miskeyed":
                return (
                    f"{named} {agree(number, 'runs', 'run')} against the other items (a correlation of "
                    f"{n.bounded(own.size)}{which}), as if keyed backwards"
                )
            case "wording":
                return (
                    f"the {w.count(number, 'reversed item')} ({named}) share something that the others do "
                    f"not, and the two sets’ traits correlate at {n.bounded(own.size)}"
                )
            case "dimensions":
                sizes = w.some((w.spelled(len(members)) for members in reversed(own.sets)), len(own.sets))
                most = " at most" * (len(own.sets) > 2)
                return f"sets of {sizes} items measure traits that correlate at {n.bounded(own.size)}{most}"
            case "dependence" if len(own.sets) > 1:
                return f"some items share more than the trait ({self._sets(own.sets, 2)})"
            case "dependence":
                return f"{named} share more than the trait"
            case "dif":
                shift = f"{n.number(abs(own.size), 1 if abs(own.size) >= 0.3 else 2)} logits"
                scores = f"{'higher' if own.size > 0 else 'lower'} on {first}"
                who = f"people with a higher {own.variable} score {scores} (by about {shift} per SD)"
                if own.group:
                    than = f"than {w.group(own.reference)} (by about {shift})"
                    who = f"group {w.group(own.group)} scores {scores} {than}"
                return f"at the same level of the trait, {who}{also}"
            case "nonuniform_dif":
                return (
                    f"{first} follows the trait {'more' if own.size > 0 else 'less'} closely {between}{also}"
                )
            case "discrimination":
                return (
                    f"{named} {agree(number, 'follows', 'follow')} the trait "
                    f"{'more' if own.size > 1 else 'less'} closely than the other items (the "
                    f"slope{which.replace('for', 'of', 1)} is {n.number(own.size)} times theirs)"
                )
        codes = sorted(set(own.categories))
        weak = f"category {n.whole(codes[0])}" if len(codes) == 1 else "a middle category"
        where = named if number <= _MOST_NAMED + 1 else w.count(number, "item")
        return f"{weak} is never the most likely response to {where}"

    @property
    def cost(self) -> str | None:
        """A sentence on what it does to the results, or None if that could not be measured."""
        own = self.finding
        if not math.isfinite(own.consequence):
            return None
        before, after = n.bounded(own.before), n.bounded(own.after)
        if own.measure == "movement":
            many = n.percent(own.share_moved).replace("<", "under") if own.share_moved else ""
            return (
                f"Weighting the items by their slopes would move people by {n.number(own.after)} standard "
                f"errors on average, and {many + ' of them' if many else 'nobody'} by more than one."
            )
        if own.measure == "group_difference":
            subject = (
                "The groups differ by" if own.group else f"The trait’s slope per SD of {own.variable} is"
            )
            whose = (
                "their expected scores" if own.group else "expected scores one SD below and above its mean"
            )
            return (
                f"{subject} {n.number(own.before)} logits on all items and {'by ' * bool(own.group)}"
                f"{n.number(own.after)} on the {w.count(len(own.anchors), 'anchor item')}, and the DIF "
                f"separates {whose} by up to {n.number(own.sum_score_gap, 1)} points."
            )
        if own.cause in ("wording", "dimensions"):
            return f"The total’s reliability is {before}, but only {after} for what the sets have in common."
        how = {"miskeyed": "Keyed the other way", "dependence": "With that allowed for"}
        change = f"stays at {before}" if before == after else f"is {after} instead of {before}"
        if before == after and own.matters and own.cause == "dependence":
            change += ", so it matters for these items’ thresholds and fit, and hardly for the score"
        return f"{how.get(own.cause, 'With the categories merged')}, the sum score’s reliability {change}."

    @property
    def size(self) -> str:
        """How large it is in its first item or set, in a few words."""
        own = self.finding
        return {
            "dependence": f"excess {n.bounded(own.size)}",
            "dif": f"{n.number(abs(own.size))} logits{' per SD' * (not own.group)}",
            "nonuniform_dif": f"slopes differ by {n.number(abs(own.size))}",
            "discrimination": f"slope ratio {n.number(own.size)}",
            "disorder": f"{n.number(own.size)} logits",
        }.get(own.cause, f"correlation {n.bounded(own.size)}")

    @property
    def brief_cost(self) -> str:
        """The same in a few words."""
        own = self.finding
        if not math.isfinite(own.consequence):
            return "consequence not measured"
        if own.measure == "movement":
            return f"people move by {n.number(own.after)} standard errors"
        if own.measure == "group_difference":
            subject = "group difference" if own.group else "slope per SD"
            return f"{subject} {n.number(own.after)} logits instead of {n.number(own.before)}"
        before, after = n.bounded(own.before), n.bounded(own.after)
        return (
            f"reliability stays at {before}"
            if before == after
            else f"reliability {after} instead of {before}"
        )

    @property
    def told(self) -> str:
        """Its label, with its size and consequence in parentheses."""
        own = self.finding
        facts = [self.size]
        if not own.matters:
            facts.append("too small to matter")
        elif math.isfinite(own.consequence):
            facts.append(f"{self.brief_cost} when allowed for")
        scale = f" for {own.scale}" * (own.scale != "pcm")
        return f"{self.label}{scale}{' within a set of items' * bool(own.subscale)} ({'; '.join(facts)})"

    @property
    def action(self) -> str:
        """Its step in a word or two. Empty if it has none."""
        return w.some(_ACTIONS[key] for key in self.finding.step or {})

    @property
    def remedy(self) -> str:
        """Its step as the subject of a sentence: `summing q2 and q6 into one item`. Empty if it has none."""
        step: dict[str, Any] = self.finding.step or {}
        parts = [f"{verb} {self.items(step[key])}" for key, verb in _PLAIN_STEPS.items() if key in step]
        if sets := step.get("combine"):
            first = f"summing {self.items(sets[0])} into one item"
            many = f"summing each of {w.count(len(sets), 'set')} ({self._sets(sets, 3)}) into one item"
            parts.append(
                {1: first, 2: f"{first} and {self.items(sets[-1])} into another"}.get(len(sets), many)
            )
        if split := step.get("split"):
            parts.append(f"splitting {self.items(split)} by {w.some(dict.fromkeys(split.values()))}")
        if recode := step.get("recode"):
            parts.append(self._merging(recode))
        if "subscales" in step:
            parts.append(f"scoring the {w.count(len(step['subscales']), 'set')} as separate subscales")
        return w.clauses(parts)

    def _merging(self, recode: Mapping[Any, Any]) -> str:
        by_item = all(isinstance(value, Mapping) for value in recode.values())
        merges = {
            (new, old) for own in (recode.values() if by_item else [recode]) for old, new in own.items()
        }
        where = self.items(recode) if by_item else "all items"
        if len(merges) > 1:
            return f"merging the weak category with its neighbour in {where}"
        return f"merging categories {w.some(map(n.whole, sorted(merges.pop())))} in {where}"
