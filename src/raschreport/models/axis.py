"""The nodes and weights along one trait, in population SDs."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from raschreport.kernels import Floats, compiled

MOST_ACROSS = 24


@dataclass(frozen=True)
class Axis:
    """Nodes that cover [low, high]: centre + bend * sinh(t / bend) for evenly spaced t.

    They are `step` apart at the centre, where the items are and posteriors are narrow, and further apart
    in the tails, where posteriors are as wide as the population. When two traits nearly coincide, their
    density is a narrow ridge. So the first axis closes its step to `ridge` times that trait's SD given the
    other, and only the draws with such a correlation pay for it. `across` adds to the nodes with which
    `population` crosses a ridge that is narrower still.
    """

    low: float = -5.0
    high: float = 5.0
    step: float = 0.6
    centre: float = 0.0
    bend: float = 1.5
    ridge: float = 0.45
    across: int = 0

    def nodes(self) -> Floats:
        """The nodes when there is no ridge."""
        return rule(np.array(astuple(self), dtype=float), math.inf)[0]


type Grid = tuple[Axis, ...]


@compiled
def rule(axis: Floats, spread: float) -> Floats:
    """Two rows, the nodes and their trapezoid weights, from an `Axis`'s fields and the conditional SD."""
    low, high, centre, bend = axis[0], axis[1], axis[3], axis[4]
    step = min(axis[2], axis[5] * spread)
    first = math.floor(bend * math.asinh((low - centre) / bend) / step)
    table = np.empty((2, math.ceil(bend * math.asinh((high - centre) / bend) / step) - first + 1))
    for q in range(table.shape[1]):
        growth = math.exp((first + q) * step / bend)
        table[0, q] = centre + bend * (growth - 1 / growth) / 2
        table[1, q] = step * (growth + 1 / growth) / 2
    return table
