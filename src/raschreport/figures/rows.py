"""Figures with a labelled row per item, continued in further columns when one would be too tall."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from raschreport.figures import labels, marks
from raschreport.figures.grids import GAP, X_AXIS, Key, grid, label_x, space_ticks
from raschreport.figures.theme import MAX_HEIGHT, MAX_WIDTH

# In inches: rows close up rather than pass the first, and a panel is no narrower than the second.
_USUAL_HEIGHT, _LEAST_WIDTH = 3.2, 1.1
_STRIPE = {"facecolor": "black", "alpha": 0.045, "linewidth": 0, "zorder": 0}


@dataclass(frozen=True)
class Strip:
    """Axes that show a run of one panel's rows. Row `r` is drawn at `y = r`."""

    ax: Axes
    panel: int
    rows: range

    def holds(self, row: np.ndarray, panel: np.ndarray | int = 0) -> np.ndarray:
        return (panel == self.panel) & (row >= self.rows.start) & (row < self.rows.stop)


@dataclass(frozen=True)
class _Plan:
    """Each strip's panel and rows, in reading order. A run of `across` strips shares its labels."""

    cells: list[tuple[int, range]]
    columns: int
    across: int
    label_room: float


def _through_panels(count: int, panels: int, per_column: int) -> _Plan:
    """Every row runs through all the panels."""
    across = math.ceil(panels / math.ceil(panels / 4))
    blocks = min(math.ceil(count / per_column), 3 if panels == 1 else 2 if panels <= 3 else 1)
    each = math.ceil(count / blocks)
    runs = [range(start, min(start + each, count)) for start in range(0, count, each)]
    share = 0.36 if len(runs) * across <= 3 else 0.24
    cells = [(panel, run) for run in runs for panel in range(panels)]
    return _Plan(cells, across * len(runs), across, share * MAX_WIDTH / len(runs))


def _within_panels(runs: Sequence[range], widest: float, per_column: int) -> _Plan:
    """Each panel has rows of its own. The panels stand side by side if the labels are short."""
    columns = min(len(runs), 3)
    if MAX_WIDTH / columns - widest < _LEAST_WIDTH + 0.2:
        columns = 1 if runs[-1].stop + 3 * len(runs) <= per_column else min(len(runs), 2)
    room = min(0.6 * MAX_WIDTH, MAX_WIDTH / columns - _LEAST_WIDTH - 0.2)
    return _Plan(list(enumerate(runs)), columns, 1, room)


class Rows:
    """Titled panels of labelled rows on one horizontal axis. Draw on `strips`, then call `finish`.

    `pitch` and `width` are a row's height and a strip's width, in inches.
    """

    def __init__(
        self,
        names: Sequence[str],
        titles: Sequence[str],
        keys: Sequence[Key],
        *,
        runs: Sequence[range] | None = None,
        pitch: float = 0.16,
        least: float = 0,
        wanted: Iterable[int] = (),
        above: Sequence[float] = (),
        right: float = 0,
        label_room: float = MAX_WIDTH,
    ) -> None:
        """`runs` gives each panel rows of its own.

        Rows are `pitch` apart, or as close as `least` if there are many. Where even further columns leave
        no room for every label, the `wanted` rows keep theirs. `above` holds the heights of further axes
        over each column, and `right` is the share of the width that stays clear beside them.
        Labels that can take several lines wrap at `label_room` inches, or sooner.
        """
        em, line = labels.em(), labels.line()
        least = max(least, line)
        room = MAX_HEIGHT - sum(key.height() for key in keys) - sum(above) - (X_AXIS + GAP * len(above)) * em
        per_column = max(int((room - 3 * line) / least), 1)
        if runs is None:
            plan = _through_panels(len(names), len(titles), per_column)
        else:
            plan = _within_panels(runs, labels.width(*names), per_column)
        starts = range(0, len(plan.cells), plan.columns)
        counts = [max(len(run) for _, run in plan.cells[start : start + plan.columns]) for start in starts]

        lines = int(np.clip(1.4 * _USUAL_HEIGHT / sum(counts) / line - 0.3, 1, 3))
        names = labels.shorten(names, min(plan.label_room, label_room if lines > 1 else MAX_WIDTH), lines)
        self._indent, self._columns = labels.width(*names) + GAP * em, plan.columns
        block = (1 - right) * MAX_WIDTH * plan.across / plan.columns
        self.width = (block - max(self._indent, 5 * em * bool(above))) / plan.across - 1.3 * GAP * em
        titles = labels.shorten(titles, self.width + 0.5 * em, 2)
        headings = len(counts) * (labels.depth(*titles) * line + 1.2 * GAP * em)
        least = max(least, (labels.depth(*names) + 0.2) * line if labels.depth(*names) > 1 else 0)
        self.pitch = min(max(min(pitch, _USUAL_HEIGHT / sum(counts)), least), (room - headings) / sum(counts))

        heights = [*above, *(count * self.pitch for count in counts)]
        margins = headings + (X_AXIS + GAP * len(above)) * em
        self.figure, axes = grid(heights, plan.columns, keys, margins=margins, sharex=True)
        self.above, own = axes[: len(above)], axes[len(above) :].ravel()
        self.strips = [Strip(ax, *cell) for ax, cell in zip(own, plan.cells, strict=False)]
        for ax in own[len(plan.cells) :]:
            ax.remove()
        wanted = list(wanted)
        for index, strip in enumerate(self.strips):
            ax, run = strip.ax, strip.rows
            ax.set_title(titles[strip.panel], linespacing=1.1)
            ax.set_ylim(run.start + counts[index // plan.columns] - 0.5, run.start - 0.5)
            ax.spines["left"].set_visible(False)
            shown = labels.thin(len(run), self.pitch, (row - run.start for row in wanted if row in run))
            # Ticks are needed only to show which rows the labels belong to.
            ax.tick_params(axis="y", left=len(shown) < len(run))
            ax.yaxis.grid(False)
            shown = [run[place] for place in shown if index % plan.across == 0]
            ax.set_yticks(shown, [names[row] for row in shown], linespacing=1.1, va="center")

    def stripe(self) -> None:
        """Shade every other row, to lead the eye from its label."""
        for strip in self.strips if self.pitch >= labels.line() else ():
            at = np.array(strip.rows[::2])
            style = _STRIPE | {"transform": strip.ax.get_yaxis_transform()}
            marks.boxes(strip.ax, "stripes", (0, 1), (at - 0.5, at + 0.5), style)

    def finish(self, xlabel: str, span: tuple[float, float]) -> None:
        axes = [strip.ax for strip in self.strips]
        axes[0].set_xlim(span)
        space_ticks(axes[0], "x", self.width)
        label_x(axes, self._columns, xlabel, self.width, self._indent)
        for ax in axes:
            ax.set_ylabel("")
