"""People arranged into the groups that the integrated likelihood works on."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from raschreport.kernels import Floats, Ints
from raschreport.models import integral
from raschreport.models.axis import Grid
from raschreport.models.scores import Scores, distinct


class Likelihood:
    """The likelihood of one scale (partial credit) or two (presence and severity).

    Its parameter vector holds each part's thresholds, each part's log SD and, with two parts, the
    inverse hyperbolic tangent of their correlation.
    """

    def __init__(self, parts: Sequence[Scores], block: int = 500) -> None:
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
            nothing = np.zeros((2, 0), dtype=np.int64), np.zeros((0, 0, 0))
            self._arrays = (
                *_design(parts[0], rows),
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
        designs = *_design(presence, first[shared]), *_design(severity, rows)
        # Unsigned indices spare numba its check for negative ones.
        self._arrays = (*designs, link.astype(np.uint32), sizes, passed)

    def arrays(self, grid: Grid) -> integral.Arrays:
        return (*self._arrays, np.array([astuple(axis) for axis in grid], dtype=float))

    def groups_in(self, block: int) -> slice:
        return slice(block * self.width, min((block + 1) * self.width, len(self.size)))

    def thresholds_of(self, x: Floats, part: int) -> Floats:
        split = len(self.parts[0].item_of)
        return x[..., split : self.thresholds] if part else x[..., :split]

    def sd_of(self, x: Floats, part: int) -> Floats:
        return np.exp(x[..., self.thresholds + part])

    def posterior(self, x: Floats, data: integral.Arrays) -> tuple[Floats, list[tuple[Floats, Floats]]]:
        """Each group's log integral, and each part's posterior (nodes x groups) with its trait values."""
        shared = integral.tables(x, data)
        blocks = [integral.block_posterior(shared, data, block, False) for block in range(self.blocks)]
        joined = [
            np.concatenate([block[j] for block in blocks], axis=-1)[..., : len(self.size)]
            for j in range(1 + len(self.parts))
        ]
        traits = [features[:, -1].copy() for _, features in shared[:2]]
        return joined[0], list(zip(joined[1:], traits, strict=False))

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


def _design(part: Scores, rows: Ints) -> tuple[Ints, Floats]:
    """Each item's top and bundle; and blocks x (bundles + 1) x groups of minus the mask, then the total."""
    mask = part.mask[rows]
    # `distinct` loops over columns, and here there would be one for each group.
    packed = np.packbits(mask.reshape(-1, len(part.top)), axis=0)
    bundle = pd.factorize(np.array([column.tobytes() for column in packed.T], dtype=object))[0]
    first = np.unique(bundle, return_index=True)[1]
    design = np.concatenate([-mask[..., first].astype(float), part.total[rows][..., None]], axis=-1)
    return np.array([part.top, bundle], dtype=np.int64), np.ascontiguousarray(design.transpose(0, 2, 1))
