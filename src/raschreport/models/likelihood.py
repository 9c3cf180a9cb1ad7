"""People arranged into the groups that the integrated likelihood works on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from raschreport.kernels import Floats, Ints
from raschreport.models import integral
from raschreport.models.scores import Scores, distinct


@dataclass(frozen=True)
class Axis:
    """Nodes that cover [low, high], in population SDs: centre + bend * sinh(t / bend) for evenly spaced t.

    They are `step` apart at the centre, where the items are and posteriors are narrow, and further apart
    in the tails, where posteriors are as wide as the population.
    """

    low: float = -5.0
    high: float = 5.0
    step: float = 0.6
    centre: float = 0.0
    bend: float = 1.5

    def rule(self) -> Floats:
        """Two rows: the nodes and their trapezoid weights."""
        ends = self.bend * np.arcsinh((np.array([self.low, self.high]) - self.centre) / self.bend) / self.step
        t = np.arange(np.floor(ends[0]), np.ceil(ends[1]) + 1) * self.step / self.bend
        return np.array([self.centre + self.bend * np.sinh(t), self.step * np.cosh(t)])

    def nodes(self) -> Floats:
        return self.rule()[0]


type Grid = tuple[Axis, ...]


class Likelihood:
    """The likelihood of one scale (partial credit) or two (presence and severity).

    Its parameter vector holds each part's thresholds, each part's log SD and, with two parts, the
    inverse hyperbolic tangent of their correlation.
    """

    def __init__(self, parts: Sequence[Scores], block: int = 250) -> None:
        self.parts = tuple(parts)
        self.thresholds = sum(len(part.item_of) for part in parts)
        self.first, self.group_of = distinct(*(t for part in parts for t in (part.mask, part.total)))
        self.size = np.bincount(self.group_of, parts[0].count).astype(np.int64)
        self.blocks = -(-len(self.size) // block)
        self.width = -(-len(self.size) // self.blocks)
        # The last block is filled up with empty copies of the last group.
        slots = np.arange(self.blocks * self.width).reshape(self.blocks, self.width)
        rows = self.first[np.minimum(slots, len(self.size) - 1)]
        sizes = np.where(slots < len(self.size), self.size[self.group_of[rows]], 0).astype(float)
        passed = np.concatenate([part.passed for part in parts]).astype(float)
        self._arrays: tuple[Ints, Floats, Ints, Floats, Ints, Floats, Floats]
        if len(parts) == 1:
            nothing = np.zeros(0, dtype=np.int64), np.zeros((0, 0, 0))
            self._arrays = (
                parts[0].top,
                _design(parts[0], rows),
                *nothing,
                slots.astype(np.uint32),
                sizes,
                passed,
            )
            return
        presence, severity = parts
        first, number = distinct(presence.mask, presence.total)
        link = number[rows] - number[rows[:, :1]]  # groups are sorted by presence group
        shared = np.minimum(number[rows[:, :1]] + np.arange(link.max() + 1), len(first) - 1)
        designs = presence.top, _design(presence, first[shared]), severity.top, _design(severity, rows)
        # Unsigned indices spare numba its check for negative ones.
        self._arrays = (*designs, link.astype(np.uint32), sizes, passed)

    def arrays(self, grid: Grid) -> integral.Arrays:
        return (*self._arrays, grid[0].rule(), grid[1].rule() if len(grid) == 2 else np.zeros((2, 0)))

    def groups_in(self, block: int) -> slice:
        return slice(block * self.width, min((block + 1) * self.width, len(self.size)))

    def thresholds_of(self, x: Floats, part: int) -> Floats:
        split = len(self.parts[0].item_of)
        return x[..., split : self.thresholds] if part else x[..., :split]

    def sd_of(self, x: Floats, part: int) -> Floats:
        return np.exp(x[..., self.thresholds + part])

    def posterior(self, x: Floats, data: integral.Arrays) -> tuple[Floats, list[Floats]]:
        """Each group's log integral, and its posterior on each part's nodes (nodes x groups)."""
        shared = integral.tables(x, data)
        blocks = [integral.block_posterior(shared, data, block, False) for block in range(self.blocks)]
        joined = [
            np.concatenate([block[j] for block in blocks], axis=-1)[..., : len(self.size)]
            for j in range(1 + len(self.parts))
        ]
        return joined[0], joined[1:]

    def threshold_term(self, x: Floats, patterns: Ints) -> Floats:
        """What a pattern's log-likelihood adds to its group's log integral: patterns x draws."""
        passed = [part.values[patterns][:, part.item_of] >= part.step_of for part in self.parts]
        return -np.hstack(passed).astype(float) @ x[..., : self.thresholds].T

    def start(self) -> Floats:
        """Rough parameters from the category counts."""
        odds = [np.log(part.frequencies + 0.5) for part in self.parts]
        thresholds = [
            log[part.item_of, part.step_of - 1] - log[part.item_of, part.step_of]
            for log, part in zip(odds, self.parts, strict=True)
        ]
        return np.concatenate([*thresholds, np.zeros(2 * len(self.parts) - 1)])


def _design(part: Scores, rows: Ints) -> Floats:
    """blocks x (items + 1) x groups: minus the mask, then the total."""
    design = np.concatenate([-part.mask[rows].astype(float), part.total[rows][..., None]], axis=-1)
    return np.ascontiguousarray(design.transpose(0, 2, 1))
