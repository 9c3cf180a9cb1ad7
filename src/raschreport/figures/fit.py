"""Observed fit statistics against their replicated intervals."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.page import MARGIN, TITLE, X_AXIS, X_TICKS, Box, Key, Page
from raschreport.figures.rows import Block, panel_rows
from raschreport.figures.theme import COLOURS, MAX_HEIGHT, MAX_WIDTH, theme

_EXPECTED = {"color": COLOURS["main"], "lw": 1}


def _key(table: pd.DataFrame) -> Key:
    tick = {"marker": "|", "ms": 7.2, "mew": 1, "color": COLOURS["main"], "ls": "none"}
    flagged = [("Observed, flagged", marks.FLAGGED)] if tables.flags(table).any() else []
    return Key([("Observed", marks.POINT), *flagged, ("Expected, with 95% of replicates", marks.BAND, tick)])


def _span(table: pd.DataFrame) -> ticks.Limits:
    columns = ("observed", "expected", "lower", "upper")
    return ticks.limits(*(tables.numbers(table, column) for column in columns), pad=0.07)


def _draw(ax: Axes, table: pd.DataFrame, y: np.ndarray, pitch: float) -> None:
    observed, expected, lower, upper = (
        tables.numbers(table, column) for column in ("observed", "expected", "lower", "upper")
    )
    flag = tables.flags(table)
    extent = (y - 0.3, y + 0.3)
    marks.boxes(ax, "replicated", (lower, upper), extent, marks.BAND)
    marks.segments(ax, "expected", (expected, expected), extent, _EXPECTED)
    marks.line(ax, "observed", observed[~flag], y[~flag], marks.scaled(marks.POINT, pitch))
    marks.line(ax, "flagged", observed[flag], y[flag], marks.scaled(marks.FLAGGED, 2 * pitch))


@theme()
def fit_intervals(table: pd.DataFrame, *, xlabel: str) -> Figure:
    """One panel per scale on a common range, and one row per label through all panels.

    The pale bar runs from `lower` to `upper` and the stroke in it is `expected`. `observed` is a black
    dot, or an orange diamond if flagged. A row is blank where the item is not on the scale.

    Columns: scale, label, observed, expected, lower, upper, flag.
    """
    scales = tables.panels(table)
    row, names = tables.rows(table, "label", ["scale"])
    layout, panels = panel_rows(_key(table), names, xlabel, [*scales], _span(table), row[tables.flags(table)])
    for title, block, ax in panels:
        here = scales[title] & block.holds(row)
        _draw(ax, table[here], row[here], layout.pitch)
    return layout.page.figure


def _pair_names(table: pd.DataFrame) -> np.ndarray:
    if "item_1" not in table or "item_2" not in table:
        return np.array(labels.shorten(table["label"], 3.2))
    items = np.reshape(labels.shorten([*table["item_1"], *table["item_2"]], 1.55), (2, -1))
    return np.array([f"{first} – {second}" for first, second in items.T])


@theme()
def pair_intervals(table: pd.DataFrame, *, xlabel: str) -> Figure:
    """As `fit_intervals`, but each scale has its own rows, in the table's order from the top.

    The panels stand side by side if the labels are short, and otherwise one above another. If the
    table has the columns item_1 and item_2 they make the label, so that shortening loses neither item.
    """
    scales = tables.panels(table)
    parts = {title: table[here] for title, here in scales.items()}
    names = {title: _pair_names(table)[here].tolist() for title, here in scales.items()}
    indent = max(labels.widest(each) for each in names.values()) + 0.07
    key, span = _key(table), _span(table)
    counts = [len(part) for part in parts.values()]
    cell = (MAX_WIDTH - 2 * MARGIN + 0.15) / len(parts)
    room = MAX_HEIGHT - key.height - X_AXIS + X_TICKS
    if cell - 0.15 - indent >= 1.1:
        pitch = min(0.2, (room - TITLE - X_TICKS) / max(counts))
        boxes = [
            Box(MARGIN + index * cell + indent, key.height + TITLE, cell - 0.15 - indent, count * pitch)
            for index, count in enumerate(counts)
        ]
    else:
        between = TITLE + X_TICKS + 0.04
        pitch = min(0.15, (room - len(counts) * between) / sum(counts))
        tops = key.height + TITLE + np.cumsum([0, *(count * pitch + between for count in counts[:-1])])
        boxes = [
            Box(MARGIN + indent, top, MAX_WIDTH - 2 * MARGIN - indent, count * pitch)
            for top, count in zip(tops, counts, strict=True)
        ]
    bottom = max(box.bottom for box in boxes)
    page = Page(key, min(bottom + X_AXIS, MAX_HEIGHT))
    page.x_label(Box(boxes[0].left, bottom, boxes[-1].right - boxes[0].left, 0), xlabel)
    for (title, part), box in zip(parts.items(), boxes, strict=True):
        block = Block(
            range(len(part)), box, labels.thin(len(part), pitch, np.flatnonzero(tables.flags(part)))
        )
        block.label(page, names[title])
        page.title(box, title)
        ax = block.axes(page, box, title, (span, ticks.across(span, box.width)), stripes=True)
        _draw(ax, part, np.arange(len(part)), pitch)
    return page.figure
