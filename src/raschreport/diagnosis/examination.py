"""One look at one state of the data: the first cause that matters, broad causes before narrow ones."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from raschreport.diagnosis import items, structure
from raschreport.diagnosis.association import Block
from raschreport.diagnosis.choice import SEVERAL_TRAITS, Choice, Population, choose
from raschreport.diagnosis.dependence import dependence, inflates
from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import LEVEL, Finding, Step
from raschreport.diagnosis.sample import Sample
from raschreport.diagnosis.trial import gain
from raschreport.models.scores import scores_of
from raschreport.responses import revise
from raschreport.responses.model import Responses

_PARTS = ("presence", "severity")
# A steep item is the scale's best. It is dropped only if that costs no more reliability than this.
MOST_FOR_STEEP = 0.06


class Examination:
    def __init__(self, responses: Responses, asked: str, settled: str = "") -> None:
        """`asked` is the user's `model=`, and `settled` the model of the examination that led to this one."""
        self.responses, self.asked, self._settled = responses, asked, settled
        sample = Sample(responses)
        scores = {name: scores_of(name, sample.patterns) for name in ("pcm", *_PARTS)}
        # One item cannot tell a part's spread from its difficulty.
        applies = all(len(scores[name].top) > 1 for name in _PARTS)
        self.scales = {
            name: Evidence(sample, own) for name, own in scores.items() if applies or name == "pcm"
        }
        self._after: dict[str, Examination] = {}

    def after(self, step: Step, anew: bool = False) -> "Examination":
        """The data once revised by any step but a division. A new key or `anew` reopens the model choice."""
        key = repr((step, anew))
        if key not in self._after:
            settled = "" if anew or "reverse" in step else self._model
            self._after[key] = Examination(revise(self.responses, **step)[0], self.asked, settled)
        return self._after[key]

    def within(self, names: list[str]) -> "Examination":
        return self.after(
            {"drop": [item.name for item in self.responses.items if item.name not in names]}, anew=True
        )

    @property
    def reliability(self) -> float:
        return self.scales["pcm"].normal.reliability

    @property
    def items(self) -> int:
        """The original items that are in use."""
        return len({part for item in self.responses.items for part in item.parts})

    @cached_property
    def _miskeyed(self) -> Finding | None:
        return structure.miskeyed(self.scales["pcm"])

    @cached_property
    def _broad(self) -> tuple[Finding, Block] | None:
        return structure.broad(self.scales["pcm"])

    @cached_property
    def choice(self) -> Choice:
        miskeyed = self._miskeyed if "presence" in self.scales else None
        choice = choose(self.scales, self.asked, miskeyed)
        broad = self._broad[0] if choice.reason == "gain" and self._broad else None
        if broad and broad.matters and (broad.cause == "wording" or broad.size < SEVERAL_TRAITS):
            return replace(choice, model="pcm", reason="dimensions")
        if miskeyed and miskeyed.step:
            mended = self.after(miskeyed.step).scales["pcm"].normal
            return replace(choice, gain_miskeyed=gain(mended, self.scales["pcm"].normal))
        return choice

    @property
    def _model(self) -> str:
        return (self._settled or self.choice.model) if "presence" in self.scales else "pcm"

    @cached_property
    def _reported(self) -> list[Evidence]:
        return [self.scales[name] for name in (_PARTS if self._model == "hurdle" else ("pcm",))]

    @cached_property
    def population(self) -> Population:
        return Population.of(self._reported[0])

    @cached_property
    def differential(self) -> list[Finding]:
        """The plainest first. Items that one variable shifts, on any scale or group, are split at once."""
        level = LEVEL / len(self._reported)
        scored = [pair for scale in self._reported for pair in items.differential(scale, level)]
        found = [own for _, own in sorted(scored, key=lambda pair: -pair[0])]
        for n, own in enumerate(found):
            if own.matters and own.step and "split" in own.step:
                alike = (each for each in found if each.matters and each.variable == own.variable)
                split = {k: v for each in alike for k, v in (each.step or {}).get("split", {}).items()}
                found[n] = replace(
                    own, items=tuple(dict.fromkeys([*own.items, *split])), step={"split": split}
                )
        return found

    def _each(self, find: Callable[[Evidence, float], Iterator[Finding]]) -> list[Finding]:
        found = (own for scale in self._reported for own in find(scale, LEVEL / len(self._reported)))
        return sorted(found, key=lambda own: own.p_adj)

    def _candidates(self) -> Iterator[Finding]:
        if self._miskeyed:
            yield self._miskeyed
        broad = self._broad
        if broad:
            yield broad[0]
        linked = self._each(partial(dependence, pcm=self.scales["pcm"], broad=broad[1:] if broad else ()))
        yield from (own for own in linked if own.matters)
        yield from self.differential
        yield from self._each(items.discrimination)
        # Slight dependence comes late, since a flat item causes some, and a sum would hide that item.
        yield from (replace(own, matters=inflates(own)) for own in linked if not own.matters)
        yield from self._each(items.disorder)

    def _unburied(self, finding: Finding) -> list[Finding]:
        """A sum must not hide DIF in a part: that part is dropped first, or the sum is split."""
        sums = (finding.step or {}).get("combine", [])
        for biased in self.differential if sums else ():
            if biased.matters and any(name in parts for parts in sums for name in biased.items):
                if not (finding.step and biased.step and "split" in biased.step):
                    return [biased]
                parts_of = {item.name: item.parts for item in self.responses.items}
                sum_of = {
                    n: "+".join(p for own in parts for p in parts_of[own]) for parts in sums for n in parts
                }
                kept = [name for name in biased.items if name not in finding.step.get("drop", ())]
                step = finding.step | {"split": {sum_of.get(name, name): biased.variable for name in kept}}
                return [replace(finding, step=step), replace(biased, step=step)]
        return [finding]

    def _measured(self, finding: Finding) -> Finding:
        """With its step tried. A cause that does not matter has one only for the sake of its consequence."""
        step, finding = finding.step, replace(finding, reliability=self.reliability)
        by_reliability = finding.cause in ("miskeyed", "disorder")
        if step and "subscales" in step:
            after = tuple(self.within(list(own)).reliability for own in finding.sets)
        else:
            after = (self.after(step).reliability,) if step and (finding.matters or by_reliability) else ()
        if by_reliability:
            finding = replace(finding, before=self.reliability, after=after[0] if after else finding.after)
        steep = finding.matters and finding.cause == "discrimination" and finding.size > 1
        kept = steep and (not after or self.reliability - after[0] > MOST_FOR_STEEP)
        return replace(finding, reliability_after=after, step=step if finding.matters else None, kept=kept)

    @cached_property
    def _found(self) -> tuple[list[Finding], list[Finding]]:
        passed: list[Finding] = []
        for finding in self._candidates():
            if finding.matters and not self._measured(finding).kept:
                return self._unburied(finding), passed
            passed.append(finding)
        return [], passed

    @cached_property
    def first(self) -> list[Finding]:
        """The cause to act on, with any that its step answers too. Empty if there is none."""
        return [self._measured(finding) for finding in self._found[0]]

    @cached_property
    def passed(self) -> list[Finding]:
        """The causes that were met on the way to it: those too small to matter, and steep items that stay."""
        return [self._measured(finding) for finding in self._found[1]]
