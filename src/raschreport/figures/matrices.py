"""Heat maps of correlations."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.figure import Figure

from raschreport.figures import grids, labels, marks, tables
from raschreport.figures.grids import Entry, Key
from raschreport.figures.labels import Wording
from raschreport.figures.theme import MAX_HEIGHT, MAX_WIDTH, MUTED

# Red gets darker than blue does, so that in greyscale the darkest cells are the highest correlations.
_COLOURS = ListedColormap(
    sns.color_palette("RdBu_r", as_cmap=True)(np.r_[np.linspace(0.17, 0.5, 13), np.linspace(0.5, 1, 13)[1:]])
)
_MOST_VECTOR_ROWS = 20
_LEAST_MARKED_CELL = 0.07
# The width of the colour bar with its labels, in ems.
_BAR = 7
_FLAG = marks.POINT | {"ms": 4.6, "color": "black", "mec": "white", "mew": 0.6}
_DASH = marks.POINT | {"marker": "_", "ms": 4.5, "mec": "white", "mew": 0.9}
_NO_VALUE = marks.POINT | {"marker": "x", "mec": MUTED, "mew": 0.5}


def _heat_maps(
    values: np.ndarray,
    titles: Sequence[str],
    rows: Sequence[str],
    columns: Sequence[str],
    key: Key,
    *,
    reach: float,
    label: str,
    largest: tuple[float, float],
) -> tuple[Figure, list[Axes], tuple[float, float]]:
    """Panels x rows x columns of values within ±`reach`. Cell (r, c) is centred at (c + .5, r + .5).

    Returns the figure, the panels, and a cell's width and height in inches, which are `largest` at most.
    """
    em, line, count = labels.em(), labels.line(), len(titles)
    spare = MAX_WIDTH - (_BAR + grids.GAP) * em - count * (len(columns) * (line + 0.015) + grids.GAP * em)
    rows = labels.shorten(rows, float(np.clip(spare, 1.3 if len(rows) <= 30 else 0.9, 2.2)))
    beside = labels.width(*rows) + (_BAR + grids.GAP) * em
    across = count if count <= 3 and (MAX_WIDTH - beside) / count / len(columns) >= line + 0.015 else 2
    across = min(across if count <= 4 else 3, count)
    down = math.ceil(count / across)
    wide = min(((MAX_WIDTH - beside) / across - grids.GAP * em) / len(columns), largest[0])
    flat = labels.shorten(columns, wide - 0.05, 2 if wide > 0.5 else 1)
    level = not any("…" in text for text in flat)
    columns = flat if level else labels.shorten(columns, 1.2, int(np.clip(wide / line - 0.3, 1, 2)))
    foot = labels.depth(*columns) * line if level else labels.width(*columns)
    margins = down * (foot + (2 * grids.GAP + 1.2 * any(titles)) * em)
    tall = min(wide, largest[1], (MAX_HEIGHT - key.height() - margins) / down / len(rows))
    width = min(max(beside + across * (wide * len(columns) + grids.GAP * em), 3), MAX_WIDTH)
    height = max(tall * len(rows), 1.1)
    figure, grid = grids.grid([height] * down, across, [key], margins=margins, width=width)
    axes = list(grid.flat[:count])
    for ax in grid.flat[count:]:
        ax.remove()
    fine = len(rows) >= _MOST_VECTOR_ROWS
    for index, (ax, title) in enumerate(
        zip(axes, labels.shorten(titles, wide * len(columns) + em), strict=True)
    ):
        sns.heatmap(
            values[index],
            vmin=-reach,
            vmax=reach,
            cmap=_COLOURS,
            cbar=False,
            xticklabels=False,
            yticklabels=False,
            linewidths=0 if fine else 0.4,
            rasterized=fine,
            ax=ax,
        )
        ax.set_title(title)
        ax.grid(False)
        ax.tick_params(bottom=wide < line, left=height / len(rows) < line)
        shown = labels.thin(len(columns), wide)
        ax.set_xticks(
            np.add(shown, 0.5), [columns[at] for at in shown], rotation=0 if level else 90, linespacing=1.1
        )
        shown = [] if index % across else labels.thin(len(rows), height / len(rows))
        ax.set_yticks(np.add(shown, 0.5), [rows[at] for at in shown])
    length = min(height * down, 2)
    bar: Any = figure.colorbar(
        axes[0].collections[0], ax=axes, shrink=length / height / down, aspect=length / 0.1, pad=0.02
    )
    bar.set_label(labels.wrap(label, length + 0.3, 2))
    bar.outline.set_visible(False)
    bar.solids.set_edgecolor("face")
    grids.space_ticks(bar.ax, "y", length)
    return figure, axes, (wide, height / len(rows))


def matrix(table: pd.DataFrame, *, row: str, column: str, value: str, label: str) -> Figure:
    """A heat map of correlations, each written in its cell if there is room. Absent pairs are blank.

    `row`, `column` and `value` name the table's columns, and `label` is the colour bar's.
    """
    (y, rows), (x, columns) = tables.levels(table, row), tables.levels(table, column)
    if table.duplicated([row, column]).any():
        raise ValueError(f"The table has more than one {value!r} for a pair of {row!r} and {column!r}.")
    values = np.full((1, len(rows), len(columns)), np.nan)
    values[0, y, x] = tables.numbers(table, value)[0]
    reach = grids.limits(np.abs(values), [0, 1], pad=0)[1]
    figure, [ax], (wide, tall) = _heat_maps(
        values, [""], rows, columns, Key([]), reach=reach, label=label, largest=(0.95, 0.3)
    )
    cells = {(r, c): labels.number(values[0, r, c], ".2f") for r, c in np.argwhere(np.isfinite(values[0]))}
    cells = {cell: text.replace("0.", ".") if reach == 1 else text for cell, text in cells.items()}
    if labels.width(*cells.values()) + 0.02 <= wide and tall >= labels.line():
        for (r, c), text in cells.items():
            marks.inscribe(ax, c + 0.5, r + 0.5, text, to_hex(_COLOURS((values[0, r, c] / reach + 1) / 2)))
    return figure


def q3_heatmap(table: pd.DataFrame, items: Sequence[object], *, wording: Wording = None) -> Figure:
    """One lower triangle per scale, a cell per pair, on one colour scale that is centred on zero.

    Red is more Q3 than expected and blue is less. A black dot marks a flagged pair. Where cells have
    room, the other blue ones carry a white dash, which gives their sign in greyscale, and a pair whose
    `excess` is missing has a grey cross. Pairs that are not in the table are blank.

    Columns: scale, item_1, item_2, excess, flag. `items` gives the order.
    """
    place, titles = tables.panels(table, "scale")
    order = pd.Index(list(items), dtype=object)
    first, second = (order.get_indexer(table[column]) for column in ("item_1", "item_2"))
    if min(first.min(), second.min()) < 0 or (first == second).any():
        raise ValueError("Each pair must be two different entries of `items`.")
    row, column = np.maximum(first, second), np.minimum(first, second)
    [excess], flagged = tables.numbers(table, "excess"), tables.flags(table)
    names = [str(item) for item in items]
    rows = labels.worded(names, wording)
    # The first item's row is empty, and is kept only if it has wording to show.
    skipped = int(rows[0] == names[0])
    values = np.full((len(titles), len(names), len(names) - 1), np.nan)
    values[place, row, column] = excess
    entries: list[Entry] = [
        ("More than expected", {"facecolor": _COLOURS(0.9)}),
        ("Less than expected", {"facecolor": _COLOURS(0.1)}, _DASH),
        *[("Flagged pair", _FLAG)] * bool(flagged.any()),
    ]
    figure, axes, cell = _heat_maps(
        values[:, skipped:],
        titles,
        rows[skipped:],
        names[:-1],
        Key(entries),
        reach=grids.limits(excess, -excess, pad=0)[1],
        label="Observed − expected Q3",
        largest=(0.6 if len(names) <= 4 else 0.3, 0.19),
    )
    kinds = [("flagged", flagged, _FLAG)]
    if min(cell) >= _LEAST_MARKED_CELL:
        kinds += [("negative", (excess < 0) & ~flagged, _DASH), ("missing", np.isnan(excess), _NO_VALUE)]
    for index, ax in enumerate(axes):
        for name, chosen, style in kinds:
            here = chosen & (place == index)
            ax.plot(
                column[here] + 0.5,
                row[here] + 0.5 - skipped,
                label=name,
                **marks.scaled(style, 0.6 * min(cell)),
            )
    return figure
