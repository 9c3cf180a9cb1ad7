"""Each item's most likely categories and thresholds: the lowest panel of the targeting figure."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.rows import Block
from raschreport.figures.theme import COLOURS

# Within a row, from its middle: the bands lie above the thresholds.
_BANDS = (-0.42, -0.02)
_LANES = (-0.02, 0.46)

THRESHOLD = marks.POINT | {"ms": 3.8, "mew": 0.5, "mec": COLOURS["ink"]}
INESTIMABLE = marks.POINT | {"marker": "x", "mew": 0.7}
NEVER = marks.FLAGGED | {"marker": "v", "ms": 6, "mfc": "white", "mew": 0.8, "zorder": 5}


def _probability(value: float) -> str:
    if not math.isfinite(value):
        return ""
    return f" ({'>.99' if value > 0.995 else '<.01' if value < 0.005 else f'{value:.2f}'[1:]})"


class ItemBands:
    """The lowest panel's marks, by row."""

    def __init__(self, thresholds: pd.DataFrame, categories: pd.DataFrame) -> None:
        both = pd.DataFrame({"item": [*thresholds["item"], *categories["item"]]})
        row, self.names = tables.positions(both, "item")
        self.row, self.band_row = row[: len(thresholds)], row[len(thresholds) :]
        self.estimate, self.lower, self.upper = (
            tables.numbers(thresholds, column) for column in ("estimate", "lower", "upper")
        )
        self.estimable = tables.flags(thresholds, "estimable")
        self.start, self.end, self.prob_never = (
            tables.numbers(categories, column) for column in ("start", "end", "prob_never")
        )
        self.codes, self.category = np.unique(tables.numbers(categories, "code"), return_inverse=True)
        self.colours = marks.ordered_colours(len(self.codes))
        self.never = np.isnan(self.start) | np.isnan(self.end)
        self.rank = pd.Series(self.row).groupby(self.row).cumcount().to_numpy()
        # An item's k-th threshold leads into its category k + 1, whatever the codes are.
        self.entered = np.full(len(self.row), -1)
        self.skipped_at = np.full(len(self.band_row), np.nan)
        self.notes: dict[int, list[str]] = {}
        for item in range(len(self.names)):
            own = np.flatnonzero(self.band_row == item)
            own = own[np.argsort(self.category[own])]
            steps = np.flatnonzero(self.row == item)
            if len(steps) == len(own) - 1:
                self.entered[steps] = self.category[own[1:]]
            self.skipped_at[own] = pd.Series(self.end[own]).ffill()
            if skipped := [at for at in own if self.never[at]]:
                self.notes[item] = [self._code(at) + _probability(self.prob_never[at]) for at in skipped]

    def _code(self, at: np.intp) -> str:
        return labels.number(self.codes[self.category[at]])

    def draw_bands(self, ax: Axes, block: Block, pitch: float, *, inscribe: bool) -> None:
        span = ax.get_xlim()
        start, end = np.clip(self.start, *span), np.clip(self.end, *span)
        held = block.holds(self.band_row)
        for index, colour in enumerate(self.colours):
            here = held & (self.category == index)
            y = self.band_row[here]
            style = {"fc": colour, "ec": "white", "lw": 0.4 if pitch > 0.1 else 0}
            extent = (y + _BANDS[0], y + _BANDS[1])
            marks.boxes(ax, f"code {self.codes[index]:g}", (start[here], end[here]), extent, style)
        y = self.band_row + np.mean(_BANDS)
        skipped = held & self.never
        marks.line(ax, "never", self.skipped_at[skipped], y[skipped], marks.scaled(NEVER, pitch * 0.55))
        if inscribe and pitch * (_BANDS[1] - _BANDS[0]) >= 0.11:
            room = (end - start) * block.box.width / (span[1] - span[0])
            for at in np.flatnonzero(held & ~self.never):
                if labels.width(self._code(at)) + 0.09 <= room[at]:
                    ink = marks.ink_on(self.colours[self.category[at]])
                    x = (start[at] + end[at]) / 2
                    ax.text(x, y[at], self._code(at), color=ink, ha="center", va="center_baseline")

    def draw_thresholds(self, ax: Axes, block: Block, pitch: float) -> None:
        # Neighbours take different lanes, so that overlapping intervals can be told apart.
        lanes = min(self.rank.max(initial=0) + 1, 3 if pitch > 0.25 else 2)
        y = self.row + _LANES[0] + (self.rank % lanes + 1) / (lanes + 1) * (_LANES[1] - _LANES[0])
        held = block.holds(self.row)
        shown = held & self.estimable
        interval = marks.scaled(marks.INTERVAL, pitch * 0.45)
        marks.segments(ax, "interval", (self.lower[shown], self.upper[shown]), (y[shown], y[shown]), interval)
        for index in np.unique(self.entered[shown]):
            here = shown & (self.entered == index)
            style = THRESHOLD | {"mfc": self.colours[index] if index >= 0 else "white"}
            marks.line(ax, "threshold", self.estimate[here], y[here], marks.scaled(style, pitch * 0.45))
        here = held & self.crosses(ax.get_xlim())
        marks.line(ax, "inestimable", self.estimate[here], y[here], marks.scaled(INESTIMABLE, pitch * 0.45))

    def crosses(self, span: ticks.Limits) -> np.ndarray:
        return ~self.estimable & (self.estimate >= span[0]) & (self.estimate <= span[1])
