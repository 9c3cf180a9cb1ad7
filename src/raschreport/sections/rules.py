"""The conventions by which results are judged. The document's decision rules state each of them."""

from dataclasses import dataclass

# A departure of infit or Q3 from its expectation is marked from here.
MARKED = 0.2
# Where chance alone moves a typical infit or Q3 this far, a marked departure may well go unflagged.
WEAK = 0.15
# The same for DIF, in logits, where it is a moderate shift that may go unflagged.
WEAK_DIF = 0.32
# DIF biases a comparison of means if it changes the difference by this many of the trait's SDs.
BIAS = 0.05
OFF_TARGET = 1.0
FOR_GROUPS, FOR_INDIVIDUALS = 0.7, 0.9
# A model is clearly behind if its elpd falls short by more than two standard errors, and more than this.
SMALLEST_ELPD = 4
# The sum scores reject a model below this p-value.
REJECTED = 0.01

MET, NOT_MET, NOT_TESTED = "Met", "Not met", "Not tested"
MINOR, SECONDARY, INCONCLUSIVE = "Minor departure", "Secondary", "Inconclusive"
PARTLY, GROUPS_ONLY, BORDERLINE = "Met where tested", "Met for groups", "Borderline"
OF_SUMS = "Expected of sums"
MEANINGS = {
    MET: "no departure was detected",
    MINOR: "detectable, but too small to call for action",
    SECONDARY: "flagged, but no longer matters once the diagnosed causes are allowed for",
    OF_SUMS: "a summed item underfits, because it holds what its parts share",
    INCONCLUSIVE: "the data cannot settle it",
}


@dataclass(frozen=True)
class Verdict:
    """A cell of the table of requirements."""

    word: str
    evidence: str
