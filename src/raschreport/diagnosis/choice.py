"""Which model to report. The hurdle model needs a rationale, and a gain that nothing simpler gives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.stats import chi2

from raschreport.diagnosis import structure
from raschreport.diagnosis.evidence import Evidence
from raschreport.diagnosis.findings import FEWEST_ITEMS, LEVEL, Finding
from raschreport.diagnosis.trial import SPLINE_TERMS, Trial, gain, part_of
from raschreport.models.scores import Scores

# The lowest category must hold this share of all responses, and this share of every item's.
FLOOR, FLOOR_OF_EACH = 0.4, 0.1
# Above this correlation, presence and severity are one trait.
ONE_TRAIT = 0.9
# Below this reliability, presence is more error than trait.
MEASURES = 0.5
# Sets of items whose traits correlate below this have no presence and severity in common to report.
SEVERAL_TRAITS = 0.75
# The hurdle model must be this far ahead of each simpler explanation.
MARGIN = 4.0

type Reason = Literal[
    "asked",
    "inapplicable",
    "miskeyed",
    "floor",
    "no gain",
    "population",
    "slopes",
    "two sets",
    "one trait",
    "unreliable",
    "dimensions",
    "gain",
]


@dataclass(frozen=True)
class Choice:
    """Numbers that the decision did not come to are NaN. docs/diagnosis.md explains each `reason`."""

    model: Literal["pcm", "hurdle"]
    reason: Reason
    # The share of responses in the lowest category: of all, and in the item where it is least.
    floor: float
    least_floor: float
    # The correlation of presence and severity, and the reliability of presence.
    correlation: float = math.nan
    presence_reliability: float = math.nan
    # Gains over the partial credit model with a normal population: log-likelihood less added parameters.
    gain_hurdle: float = math.nan
    gain_miskeyed: float = math.nan
    gain_population: float = math.nan
    gain_slopes: float = math.nan
    gain_two_sets: float = math.nan
    # The hurdle model's lead over the best of the last three, when all have a flexible population.
    # Against a rival in `allowed_for`, it is the lead once the hurdle model allows for that fault as well.
    lead: float = math.nan
    allowed_for: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Population:
    """Whether the sum scores of the reported scale, or of presence, agree with a normal population."""

    scale: str
    # The likelihood ratio test against a flexible population, and what that gains, as in `Choice`.
    p: float
    gain: float
    rejected: bool
    # The share of people with none of anything, if they account for that gain. Otherwise 0.
    non_cases: float

    @classmethod
    def of(cls, evidence: Evidence) -> "Population":
        normal, flexible = evidence.normal, evidence.flexible
        p = float(chi2.sf(2 * (flexible.log_likelihood - normal.log_likelihood), SPLINE_TERMS))
        gained, share = gain(flexible, normal), 0.0
        rejected = p < LEVEL and gained > MARGIN
        if rejected:
            mixed = Trial(evidence.scores, non_cases=True)
            share = mixed.non_cases if gain(mixed, normal) > 0.9 * gained else 0.0
        return cls(evidence.scores.name, max(p, float(np.finfo(float).eps)), gained, rejected, share)


def _gain_in_larger_set(pcm: Evidence, parts: tuple[Scores, Scores]) -> float:
    """The hurdle model's gain among the items on one side of the strongest contrast."""
    block = structure.strongest(pcm)[0]
    assert block is not None
    columns = pcm.scores.columns[max(~block.members, block.members, key=np.sum)]
    kept = [np.flatnonzero(np.isin(own.columns, columns)) for own in (pcm.scores, *parts)]
    if min(map(len, kept)) < FEWEST_ITEMS:
        return -math.inf
    whole, *halves = map(part_of, (pcm.scores, *parts), kept)
    return gain(Trial(*halves, flexible=True), Trial(whole, flexible=True))


def _compared(choice: Choice, scales: Mapping[str, Evidence]) -> Choice:
    pcm, parts = scales["pcm"], (scales["presence"].scores, scales["severity"].scores)
    hurdle = Trial(*parts)
    choice = replace(
        choice,
        correlation=hurdle.correlation,
        presence_reliability=hurdle.reliability,
        gain_hurdle=gain(hurdle, pcm.normal),
        gain_population=gain(pcm.flexible, pcm.normal),
    )
    if choice.gain_hurdle < MARGIN:
        return replace(choice, reason="no gain")
    rivals: dict[Reason, Trial | None] = {
        "population": pcm.flexible,
        "slopes": pcm.sloped_flexible,
        "two sets": structure.two_sets(pcm, flexible=True),
    }
    flexible, sets = Trial(*parts, flexible=True), structure.two_sets(pcm)
    leads = {reason: gain(flexible, rival) for reason, rival in rivals.items() if rival}
    behind = tuple(reason for reason, lead in leads.items() if lead < MARGIN)
    # A scale can have a hurdle and another fault too. The gain then stays when that fault is allowed for.
    if leads["population"] >= MARGIN > leads["slopes"]:
        sloped = Trial(*parts, slopes=True, flexible=True)
        if sloped.correlation <= ONE_TRAIT:
            leads["slopes"] = max(leads["slopes"], gain(sloped, pcm.sloped_flexible))
    if min(leads["population"], leads["slopes"]) >= MARGIN > leads.get("two sets", MARGIN):
        leads["two sets"] = max(leads["two sets"], _gain_in_larger_set(pcm, parts))
    choice = replace(
        choice,
        gain_slopes=gain(pcm.sloped, pcm.normal),
        gain_two_sets=gain(sets, pcm.normal) if sets else math.nan,
        lead=min(leads.values()),
        allowed_for=tuple(reason for reason in behind if leads[reason] >= MARGIN),
    )
    if choice.lead < MARGIN:
        simplest: Reason = "population" if leads["population"] < MARGIN else min(leads, key=leads.__getitem__)
        return replace(choice, reason=simplest)
    if choice.correlation > ONE_TRAIT:
        return replace(choice, reason="one trait")
    if choice.presence_reliability < MEASURES:
        return replace(choice, reason="unreliable")
    return replace(choice, model="hurdle", reason="gain")


def choose(scales: Mapping[str, Evidence], asked: str, miskeyed: Finding | None) -> Choice:
    """`scales` lacks presence and severity where the hurdle model does not apply."""
    pcm = scales["pcm"]
    answers = pcm.scores.frequencies.sum(axis=1)
    lowest = pcm.scores.frequencies[:, 0] * (pcm.scores.offset == 0)
    shares = lowest / answers
    choice = Choice("pcm", "asked", float(np.average(shares, weights=answers)), float(shares.min()))
    if "presence" not in scales:
        return replace(choice, reason="inapplicable")
    if asked == "hurdle":
        return replace(_compared(choice, scales), model="hurdle", reason="asked")
    if asked == "pcm":
        return choice
    if miskeyed:
        return replace(choice, reason="miskeyed")
    if choice.floor < FLOOR or choice.least_floor < FLOOR_OF_EACH:
        return replace(choice, reason="floor")
    return _compared(choice, scales)
