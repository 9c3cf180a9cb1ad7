"""The conventions by which results are judged. The Methods section states each of them."""

from dataclasses import dataclass

# Departures from the expectation below SLIGHT are slight, and those from MARKED are marked.
SLIGHT, MARKED = 0.1, 0.2
# Where chance alone moves a typical infit or Q3 this far, a marked departure may well go unflagged.
WEAK = 0.15
# The same for DIF, in logits, where it is a moderate shift that may go unflagged.
WEAK_DIF = 0.32
# A posterior probability that settles the order of thresholds.
LIKELY = 0.95
# Presence and severity are nearly one trait above this correlation. A wider interval than VAGUE says
# little more than the prior does.
ONE_TRAIT, VAGUE = 0.9, 0.8
OFF_TARGET = 1.0
FOR_GROUPS, FOR_INDIVIDUALS = 0.7, 0.9
# Below this reliability, presence is more error than trait, and the hurdle model is not recommended.
MEASURES = 0.5
# A model is clearly behind if its elpd falls short by more than two standard errors, and more than this.
SMALLEST_ELPD = 4

MET, NOT_MET, UNCERTAIN, NOT_TESTED = "Met", "Not met", "Uncertain", "Not tested"
SLIGHTLY, GROUPS_ONLY = "Slight departure", "Met for groups"


@dataclass(frozen=True)
class Verdict:
    """A cell of the summary's table."""

    word: str
    evidence: str


def tally(flagged: int, tested: int, noun: str) -> str:
    """Evidence in the form `2 of 9 items`."""
    everything = f"{tested:,} {noun}{'s' * (tested != 1)}"
    return f"all {everything}" if flagged == tested > 2 else f"{flagged:,} of {everything}"


def judge(flagged: int, slight: bool, weak: bool) -> str:
    """`slight` describes all that was flagged, and `weak` the power of the check."""
    if flagged:
        return SLIGHTLY if slight else NOT_MET
    return UNCERTAIN if weak else MET
