"""What a diagnosis concludes, and the bounds by which it does."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

type Cause = Literal[
    "miskeyed", "wording", "dimensions", "dependence", "dif", "nonuniform_dif", "discrimination", "disorder"
]
type End = Literal["sound", "one scale", "subscales", "costly", "no scale"]
# Arguments of `revise`.
type Step = dict[str, Any]

# Each cause is tested at this level, over all of its items, variables and scales together.
LEVEL = 0.01
# No step leaves a scale with fewer items.
FEWEST_ITEMS = 3


@dataclass(frozen=True)
class Finding:
    """One cause. Items go by `Item.name`, as they stand after the steps of the findings before it."""

    cause: Cause
    scale: str
    # The items at fault, the plainest case first; for dimensions, all but the largest set.
    items: tuple[str, ...]
    # How large the cause is, in the unit that docs/diagnosis.md gives for it, and its adjusted p-value.
    size: float
    p_adj: float
    # Whether it is large enough to act on, and the revision that answers it, if it is and if there is one.
    matters: bool
    step: Step | None = None
    # The subscales, with the largest or the unreversed last, or the clusters of dependent items.
    sets: tuple[tuple[str, ...], ...] = ()
    # The subscale in which it was found, after a division.
    subscale: str = ""

    # Whether the items are steep ones that are better kept, because their step costs more than it mends.
    kept: bool = False

    # The consequence: `measure` as it stands, and with the cause allowed for.
    measure: Literal["reliability", "group_difference", "movement"] = "reliability"
    before: float = math.nan
    after: float = math.nan
    # Of the partial credit scale or subscale, now and after the step; for a division, one for each of `sets`.
    reliability: float = math.nan
    reliability_after: tuple[float, ...] = ()

    # DIF: who is compared (no group for a covariate), the items that link them, the trait's SD within groups,
    # and the most by which the expected sum scores of two people at the same trait differ.
    variable: str = ""
    group: str = ""
    reference: str = ""
    anchors: tuple[str, ...] = ()
    trait_sd: float = math.nan
    sum_score_gap: float = math.nan
    # Discrimination: the share of people whom free slopes move by more than their standard error.
    share_moved: float = math.nan
    # Wording and dimensions: the share of people with none of anything, whom `size` leaves out.
    non_cases: float = 0.0
    # Disorder: the code of the weak category of each of `items`.
    categories: tuple[int, ...] = field(default=())

    @property
    def consequence(self) -> float:
        return self.after - self.before


_PLAIN = ["scale", "subscale", "variable", "group", "size", "p_adj", "measure", "before", "after"]


def table(findings: list[Finding]) -> pd.DataFrame:
    rows = [
        [rank, own.cause, ", ".join(own.items), own.consequence, *(getattr(own, name) for name in _PLAIN)]
        for rank, own in enumerate(findings, 1)
    ]
    return pd.DataFrame(rows, columns=["rank", "cause", "items", "consequence", *_PLAIN])


@dataclass(frozen=True)
class Outlook:
    """Where the steps lead, when each is tried in turn.

    `end` is "sound" if nothing calls for action, "one scale" or "subscales" if the steps get there, "costly"
    if they give up too many items or too much reliability, and "no scale" if causes remain after them.
    """

    end: End
    # The steps that were tried. After a division, each subscale has its own outlook instead.
    steps: tuple[Step, ...]
    # The original items in use, whole, summed or split, and the reliability of the partial credit scale.
    items_before: int
    items_after: int
    reliability_before: float
    reliability_after: float
    subscales: dict[str, "Outlook"] = field(default_factory=dict)

    @property
    def worthwhile(self) -> bool:
        return self.end in ("one scale", "subscales")
