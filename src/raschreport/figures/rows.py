"""Lay out labelled rows, in side-by-side blocks when one column of them would be too tall."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from raschreport.figures import labels, marks, ticks
from raschreport.figures.page import MARGIN, TITLE, X_AXIS, Box, Key, Page
from raschreport.figures.theme import COLOURS, HALF_PAGE, MAX_HEIGHT

_PANEL_GAP = 0.12
_BLOCK_GAP = 0.16
_LABEL_GAP = 0.07


@dataclass
class Block:
    """A run of rows. Row `r` is drawn at `y = r`."""

    rows: range
    box: Box
    labelled: list[int]

    def holds(self, row: np.ndarray) -> np.ndarray:
        return (row >= self.rows.start) & (row < self.rows.stop)

    def y(self, row: int) -> float:
        """The middle of a row, in inches."""
        return self.box.top + (row - self.rows.start + 0.5) * self.box.height / len(self.rows)

    def label(self, page: Page, names: Sequence[str]) -> None:
        left = self.box.left
        for row in self.labelled:
            page.text(left - _LABEL_GAP, self.y(row), names[row], ha="right", label="row")
        if len(self.labelled) < len(self.rows):
            at = [self.y(row) for row in self.labelled]
            marks.segments(page, "row ticks", (left - 0.045, left), (at, at), marks.INTERVAL | {"lw": 0.5})

    def axes(self, page: Page, box: Box, name: str, x: ticks.Axis, *, stripes: bool) -> Axes:
        ax = page.axes(box, name, x, ((self.rows.stop - 0.5, self.rows.start - 0.5), {}))
        ax.spines["left"].set_visible(False)
        ax.yaxis.set_visible(False)
        if stripes and len(self.labelled) == len(self.rows):
            at = np.array(self.rows[::2])
            marks.boxes(ax, "stripes", x[0], (at - 0.5, at + 0.5), {"fc": COLOURS["stripe"], "zorder": 0})
        return ax


class Rows:
    """A page of rows, with their labels and the label of the shared horizontal axis drawn.

    Rows are `pitch[1]` inches apart if the page allows, and go into more blocks rather than come closer
    than `pitch[0]`. Once `most_blocks` are full the labels are thinned, sparing the `wanted` rows.
    They also close up, as far as `compact`, if the figure then takes only half a page.
    `above` and `right` are inches to keep clear round each block, and `left` before the first.
    """

    def __init__(
        self,
        key: Key,
        names: Sequence[str],
        xlabel: str,
        *,
        pitch: tuple[float, float] = (labels.LINE, 0.2),
        compact: float = math.inf,
        most_blocks: int = 3,
        label_share: float = 0.36,
        wanted: Iterable[int] = (),
        above: float = 0,
        left: float = 0,
        right: float = 0,
    ) -> None:
        top = key.height + above
        room = MAX_HEIGHT - top - X_AXIS
        count = self.count_blocks(len(names), room, pitch[0], most_blocks)
        each = math.ceil(len(names) / count)
        halved = (HALF_PAGE - top - X_AXIS) / each
        self.pitch = min(pitch[1], halved if halved >= compact else room / each)
        self.page = Page(key, min(top + each * self.pitch + X_AXIS, MAX_HEIGHT))
        span = (key.width - 2 * MARGIN - (count - 1) * _BLOCK_GAP) / count
        short = labels.shorten(names, label_share * span)
        indent = labels.widest(short) + _LABEL_GAP
        extra = max(left - indent, 0)
        span -= extra / count
        wanted = list(wanted)
        self.blocks = []
        for index, start in enumerate(range(0, len(names), each)):
            rows = range(start, min(start + each, len(names)))
            x = MARGIN + extra + index * (span + _BLOCK_GAP) + indent
            chosen = labels.thin(len(rows), self.pitch, (row - start for row in wanted if row in rows))
            box = Box(x, top, span - indent - right, len(rows) * self.pitch)
            self.blocks.append(Block(rows, box, [start + place for place in chosen]))
            self.blocks[-1].label(self.page, short)
        first = self.blocks[0].box
        self.page.x_label(first._replace(width=self.blocks[-1].box.right - first.left), xlabel)

    @staticmethod
    def count_blocks(rows: int, room: float, pitch: float, most: int) -> int:
        return min(math.ceil(rows / max(room // pitch, 1)), most, rows)


def panel_rows(
    key: Key,
    names: Sequence[str],
    xlabel: str,
    titles: Sequence[str],
    span: ticks.Limits,
    wanted: Iterable[int] = (),
    pitch: tuple[float, float] = (labels.LINE, 0.2),
) -> tuple[Rows, Iterator[tuple[str, Block, Axes]]]:
    """Rows that run through one panel per title, and those panels. All have the same range."""
    count = len(titles)
    most = 3 if count == 1 else 2
    above = TITLE if any(titles) else 0
    split = Rows.count_blocks(len(names), MAX_HEIGHT - key.height - above - X_AXIS, pitch[0], most) > 1
    share = 0.22 if split and count > 2 else 0.36
    layout = Rows(
        key,
        names,
        xlabel,
        pitch=pitch,
        compact=max(pitch[0], 0.6 * pitch[1]),
        most_blocks=most,
        label_share=share,
        wanted=wanted,
        above=above,
    )
    width = (layout.blocks[0].box.width - (count - 1) * _PANEL_GAP) / count
    x = span, ticks.across(span, width)

    def each() -> Iterator[tuple[str, Block, Axes]]:
        for block in layout.blocks:
            for index, title in enumerate(titles):
                box = block.box._replace(left=block.box.left + index * (width + _PANEL_GAP), width=width)
                if title:
                    layout.page.title(box, title)
                yield title, block, block.axes(layout.page, box, title, x, stripes=True)

    return layout, each()
