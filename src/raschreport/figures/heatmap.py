"""Residual correlations between all pairs of items."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.page import MARGIN, TITLE, X_AXIS, Box, Key, Page
from raschreport.figures.rows import Block
from raschreport.figures.theme import COLOURS, MAX_HEIGHT, MAX_WIDTH, theme

_GAP = 0.15
_BAR = Box(0, 0, 2.4, 0.1)
_LARGEST_CELL = 0.32
_LEAST_DASHED_CELL = 0.07
_MOST_VECTOR_ITEMS = 20
_FLAG = marks.POINT | {"ms": 4.6, "color": "black", "mec": "white", "mew": 0.6}
_DASH = {"color": "white", "lw": 0.9}
_NO_VALUE = marks.POINT | {"marker": "x", "color": COLOURS["muted"], "mew": 0.5}


def _colours() -> Colormap:
    """Red gets darker than blue does, so that in greyscale the darkest cells are the dependent pairs."""
    at = np.concatenate([np.linspace(0.17, 0.5, 32), np.linspace(0.5, 1, 33)[1:]])
    return ListedColormap(seaborn.color_palette("RdBu_r", as_cmap=True)(np.r_[at[0], at]))


def _cells(table: pd.DataFrame, items: Sequence[object]) -> tuple[np.ndarray, np.ndarray]:
    """Rows start at the second item, since no item is paired with itself."""
    order = pd.Index(list(items), dtype=object)
    first, second = (order.get_indexer(table[column]) for column in ("item_1", "item_2"))
    if min(first.min(), second.min()) < 0 or (first == second).any():
        raise ValueError("Each pair must be two different entries of `items`.")
    return np.maximum(first, second) - 1, np.minimum(first, second)


def _arrange(count: int, size: int, indent: float, key: Key) -> tuple[list[Box], Box]:
    """The panels and the colour bar. Three panels take two rows unless one leaves room for every label."""
    foot = indent + 0.05
    side = (MAX_WIDTH - 2 * MARGIN - indent - (count - 1) * _GAP) / count
    columns = 2 if count == 3 and side / size < labels.LINE else count
    rows = 1 if columns == count else 2
    bar_room = 0.05 + _BAR.height + X_AXIS if rows == 1 else 0
    side = min(
        (MAX_WIDTH - 2 * MARGIN - indent - (columns - 1) * _GAP) / columns,
        (MAX_HEIGHT - key.height - bar_room) / rows - TITLE - foot,
        max(size * _LARGEST_CELL, 0.8),
    )
    left = (MAX_WIDTH + indent - columns * side - (columns - 1) * _GAP) / 2
    boxes = [
        Box(left + column * (side + _GAP), key.height + TITLE + row * (side + foot + TITLE), side, side)
        for row, column in (divmod(index, columns) for index in range(count))
    ]
    if rows == 1:
        return boxes, _BAR._replace(left=(MAX_WIDTH - _BAR.width) / 2, top=boxes[0].bottom + foot + 0.05)
    return boxes, _BAR._replace(left=boxes[1].left + 0.1, top=boxes[2].middle, width=side - 0.2)


def _colour_bar(page: Page, box: Box, colours: Colormap, reach: float) -> None:
    span = (-reach, reach)
    ax = page.axes(box, "colour bar", (span, ticks.across(span, box.width, overhang=0.1)), ((0, 1), {}))
    ax.spines["left"].set_visible(False)
    edges = np.linspace(*span, colours.N + 1)
    # Each step runs under the next, so that no seam shows between them.
    for index, edge in enumerate(edges[:-1]):
        marks.boxes(ax, "step", (edge, reach), (0, 1), {"fc": colours(index)})
    page.x_label(box, "Observed − expected Q3")


def _mark(ax: Axes, part: pd.DataFrame, row: np.ndarray, column: np.ndarray, cell: float) -> None:
    excess, flag = tables.numbers(part, "excess"), tables.flags(part)
    if cell >= _LEAST_DASHED_CELL:
        below, missing = (excess < 0) & ~flag, np.isnan(excess)
        marks.segments(ax, "negative", (column[below] - 0.2, column[below] + 0.2), (row[below],) * 2, _DASH)
        marks.line(ax, "missing", column[missing], row[missing], marks.scaled(_NO_VALUE, cell * 0.6))
    marks.line(ax, "flagged", column[flag], row[flag], marks.scaled(_FLAG, cell * 0.6))


@theme()
def q3_heatmap(table: pd.DataFrame, items: Sequence[object]) -> Figure:
    """One lower triangle per scale, a cell per pair, on one colour scale that is centred on zero.

    Red is more Q3 than expected and blue is less. A black dot marks a flagged pair. Where cells have
    room, the other blue ones carry a white dash, which gives their sign in greyscale, and a pair whose
    `excess` is missing has a grey cross. Pairs that are not in the table are blank.

    Columns: scale, item_1, item_2, excess, flag. `items` gives the order.
    """
    scales = tables.panels(table)
    row, column = _cells(table, items)
    excess, flag = tables.numbers(table, "excess"), tables.flags(table)
    size = len(items) - 1
    names = labels.shorten(items, 0.95)
    indent = labels.widest(names) + 0.07
    flagged = [("Flagged pair", _FLAG)] if flag.any() else []
    colours, reach = _colours(), ticks.limits(excess, -excess, pad=0)[1]
    dash = marks.POINT | {"marker": "_", "color": "white", "ms": 5, "mew": 0.9}
    key = Key(
        [("More than expected", {"fc": colours(0.9)}), ("Less than expected", {"fc": colours(0.1)}, dash)],
        flagged,
    )
    boxes, bar = _arrange(len(scales), size, indent, key)
    page = Page(key, min(max(bar.bottom + X_AXIS, boxes[-1].bottom + indent + 0.05), MAX_HEIGHT))
    _colour_bar(page, bar, colours, reach)

    cell = boxes[0].width / size
    shown = labels.thin(size, cell)
    edges = np.arange(size + 1) - 0.5
    upright = labels.widest(names) + 0.04 <= cell
    for (title, here), box in zip(scales.items(), boxes, strict=True):
        page.title(box, title)
        block = Block(range(size), box, shown)
        if box.left == boxes[0].left:
            block.label(page, names[1:])
        ax = block.axes(page, box, title, ((edges[0], edges[-1]), {}), stripes=False)
        ax.set_axis_off()
        at = box.left + (np.array(shown) + 0.5) * cell
        for x, index in zip(at, shown, strict=True):
            if upright:
                page.text(x, box.bottom + 0.1, names[index], label="column")
            else:
                page.text(x, box.bottom + 0.07, names[index], ha="right", rotation=90, label="column")
        if len(shown) < size:
            marks.segments(
                page,
                "column ticks",
                (at, at),
                (box.bottom, box.bottom + 0.045),
                {"color": COLOURS["ink"], "lw": 0.5},
            )
        matrix = np.full((size, size), np.nan)
        matrix[row[here], column[here]] = excess[here]
        mesh = ax.pcolormesh(edges, edges, matrix, cmap=colours, vmin=-reach, vmax=reach, label="excess")
        if size < _MOST_VECTOR_ITEMS:
            mesh.set(edgecolor="white", linewidth=0.4)
        else:
            mesh.set_rasterized(True)
        _mark(ax, table[here], row[here], column[here], cell)
    return page.figure
