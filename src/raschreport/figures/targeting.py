"""People, thresholds and categories on one logit axis."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.bands import INESTIMABLE, NEVER, THRESHOLD, ItemBands
from raschreport.figures.page import X_AXIS, Box, Entry, Key, Page, unlabelled, y_axis
from raschreport.figures.rows import Rows
from raschreport.figures.theme import COLOURS, MAX_HEIGHT, theme

_PEOPLE, _THRESHOLDS, _GAP = 0.8, 0.5, 0.13
_ABOVE = _PEOPLE + _THRESHOLDS + 2 * _GAP + 0.03
# With one threshold an item, a row needs a single lane.
_PITCH, _ONE_LANE = (0.13, 0.28), (0.13, 0.17)
_MOST_BLOCKS = 3

_MEAN = marks.INTERVAL | {"ls": (0, (4, 2)), "zorder": 3}
_SPREAD = {"fc": "#e9e9e9", "zorder": 0}


def _note(parts: list[str], room: float) -> str:
    """As many as fit, and a count of the rest."""
    for kept in range(len(parts), 0, -1):
        text = ", ".join(parts[:kept]) + (f" +{len(parts) - kept}" if kept < len(parts) else "")
        if labels.width(text) <= room:
            break
    return text


def _edges(span: ticks.Limits, bins: int) -> np.ndarray:
    """Bins of a round width that cover the range."""
    rough = (span[1] - span[0]) / bins
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(base * power for base in (1, 2, 2.5, 5, 10) if base * power >= rough)
    return step * np.arange(math.floor(span[0] / step), math.ceil(span[1] / step) + 1)


def _key(items: ItemBands, span: ticks.Limits, mean: float, sd: float, names: dict[int, str]) -> Key:
    people = [
        (f"{text} {labels.number(value, '.2f')}", style)
        for text, value, style in (("Mean", mean, _MEAN), ("± SD", sd, _SPREAD))
        if math.isfinite(value)
    ]
    thresholds: list[Entry] = [("Threshold, with 95% interval", marks.INTERVAL, THRESHOLD | {"mfc": "white"})]
    if items.crosses(span).any():
        thresholds.append(("Not estimable", INESTIMABLE))
    bands = [
        (names.get(int(code), labels.number(code)), {"fc": colour})
        for code, colour in zip(items.codes, items.colours, strict=True)
    ]
    never = [("Never the most likely; at right, its code (probability)", NEVER)] if items.notes else []
    return Key(people, thresholds, [("Most likely:",), *bands], never)


def _histogram(
    page: Page,
    box: Box,
    name: str,
    x: ticks.Axis,
    bars: tuple[np.ndarray, np.ndarray],
    colour: str,
    *,
    first: bool,
) -> Axes:
    edges, counts = bars
    span = ticks.from_zero(counts, 1)
    up = ticks.up(span, box.height, whole=True)
    ax = page.axes(box, name, (x[0], unlabelled(x[1])), (span, up if first else unlabelled(up)))
    marks.boxes(ax, name, (edges[:-1], edges[1:]), (0, counts), {"fc": colour, "ec": "white", "lw": 0.4})
    return ax


@theme()
def targeting(
    persons: pd.DataFrame,
    thresholds: pd.DataFrame,
    categories: pd.DataFrame,
    *,
    mean: float,
    sd: float,
    names: dict[int, str] | None = None,
) -> Figure:
    """Three panels on one logit axis. Many items go into columns, each under the same two histograms.

    Top: a histogram of people, with a dashed line at `mean` and shading one `sd` to either side.
    Middle: a histogram of the estimable thresholds of all items.
    Bottom: for each item, bands where each category is the most likely, darker for higher codes. Below
    them each threshold is a dot, in the colour of the category that it leads into, on its 95% interval.
    One that is not estimable is a cross without an interval, if it falls within the axis. A white
    triangle marks where a category that is never the most likely is passed over. The right margin gives
    its code and `prob_never`; "+2" there means two more such categories.

    persons: location, n. thresholds (in order within an item): item, estimate, lower, upper, estimable.
    categories: item, code, start, end, prob_never. `names` replaces codes in the key.
    """
    items = ItemBands(thresholds, categories)
    location, weight = tables.numbers(persons, "location"), tables.numbers(persons, "n")
    known = np.isfinite(location) & (weight > 0)
    informed = [values[items.estimable] for values in (items.estimate, items.lower, items.upper)]
    span = ticks.limits(location[known], *informed, [mean - sd, mean + sd])
    key = _key(items, span, mean, sd, names or {})

    room = MAX_HEIGHT - key.height - _ABOVE - X_AXIS
    blocks = Rows.count_blocks(len(items.names), room, _PITCH[0], _MOST_BLOCKS)
    edges = _edges(span, 50 if blocks == 1 else 30)
    span = (min(span[0], edges[0]), max(span[1], edges[-1]))
    people = np.histogram(location[known], edges, weights=weight[known])[0]
    steps = np.histogram(informed[0][np.isfinite(informed[0])], edges)[0]
    notes = {row: _note(parts, 1.2 if blocks == 1 else 0.5) for row, parts in items.notes.items()}
    axis_room = y_axis({0: f"{max(people.max(), steps.max(), 1) * 1.05:,.0f}"})
    layout = Rows(
        key,
        items.names,
        "Location (logits)",
        pitch=_PITCH if items.rank.any() else _ONE_LANE,
        most_blocks=_MOST_BLOCKS,
        label_share=0.26,
        wanted=notes,
        above=_ABOVE,
        left=axis_room,
        right=labels.widest(notes.values()) + 0.05 if notes else 0,
    )
    page = layout.page
    for block in layout.blocks:
        first = block is layout.blocks[0]
        x = span, ticks.across(span, block.box.width)
        top = block.box._replace(top=key.height + 0.03, height=_PEOPLE)
        middle = top._replace(top=top.bottom + _GAP, height=_THRESHOLDS)
        ax = _histogram(page, top, "people", x, (edges, people), COLOURS["bars"], first=first)
        marks.boxes(ax, "sd", (mean - sd, mean + sd), ax.get_ylim(), _SPREAD)
        marks.line(ax, "mean", mean, ax.get_ylim(), _MEAN)
        _histogram(page, middle, "thresholds", x, (edges, steps), COLOURS["muted"], first=first)
        for box, text in ((top, "People"), (middle, "Thresholds")) if first else ():
            page.y_label(box, text, box.left - axis_room)
        ax = block.axes(page, block.box, "items", x, stripes=True)
        items.draw_bands(ax, block, layout.pitch, inscribe=not names)
        items.draw_thresholds(ax, block, layout.pitch)
        for row in block.labelled:
            if row in notes:
                page.text(block.box.right + 0.05, block.y(row), notes[row], ha="left", label="never")
    return page.figure
