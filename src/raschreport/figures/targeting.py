"""People, thresholds and categories on one logit axis."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.page import X_AXIS, Y_LABEL, Box, Key, Page, unlabelled, y_axis
from raschreport.figures.rows import Block, Rows
from raschreport.figures.theme import COLOURS, MAX_HEIGHT, theme

_PEOPLE, _THRESHOLDS, _GAP = 0.95, 0.7, 0.13
_ABOVE = _PEOPLE + _THRESHOLDS + 2 * _GAP + 0.03
_PITCH = (labels.LINE, 0.32)
_MOST_BLOCKS = 3
# Within a row, from its middle: the bands lie above the thresholds.
_BANDS = (-0.42, 0.04)
_LANES = (0.04, 0.5)

_MEAN = marks.INTERVAL | {"ls": (0, (4, 2)), "zorder": 3}
_SPREAD = {"fc": "#e9e9e9", "zorder": 0}
_THRESHOLD = marks.POINT | {"ms": 3.8, "mew": 0.5, "mec": COLOURS["ink"]}
_INESTIMABLE = marks.POINT | {"marker": "x", "mew": 0.7}
_NEVER = marks.FLAGGED | {"marker": "v", "ms": 5.5, "zorder": 5}


def _probability(value: float) -> str:
    if not math.isfinite(value):
        return ""
    return f" ({'>.99' if value > 0.995 else '<.01' if value < 0.005 else f'{value:.2f}'[1:]})"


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


class _Items:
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

    def _code(self, at: int) -> str:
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
        marks.line(ax, "never", self.skipped_at[skipped], y[skipped], marks.scaled(_NEVER, pitch * 0.55))
        if inscribe and pitch * (_BANDS[1] - _BANDS[0]) >= 0.115:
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
            style = _THRESHOLD | {"mfc": self.colours[index] if index >= 0 else "white"}
            marks.line(ax, "threshold", self.estimate[here], y[here], marks.scaled(style, pitch * 0.45))
        here = held & self.crosses(ax.get_xlim())
        marks.line(ax, "inestimable", self.estimate[here], y[here], marks.scaled(_INESTIMABLE, pitch * 0.45))

    def crosses(self, span: ticks.Limits) -> np.ndarray:
        return ~self.estimable & (self.estimate >= span[0]) & (self.estimate <= span[1])


def _key(items: _Items, span: ticks.Limits, mean: float, sd: float, names: dict[int, str]) -> Key:
    people = [
        (f"{text} {labels.number(value, '.2f')}{end}", style)
        for text, value, end, style in (("Mean", mean, "", _MEAN), ("Mean ± SD (SD", sd, ")", _SPREAD))
        if math.isfinite(value)
    ]
    thresholds = [("Threshold, with 95% interval", marks.INTERVAL, _THRESHOLD | {"mfc": "white"})]
    if items.crosses(span).any():
        thresholds.append(("Not estimable", _INESTIMABLE))
    bands = [
        (names.get(int(code), labels.number(code)), {"fc": colour})
        for code, colour in zip(items.codes, items.colours, strict=True)
    ]
    never = [("Never the most likely; at right, its code (probability)", _NEVER)] if items.notes else []
    return Key([*people], thresholds, [("Most likely:",), *bands], never)


def _histogram(
    page: Page,
    box: Box,
    name: str,
    x: tuple[ticks.Limits, ticks.Ticks],
    bars: tuple[np.ndarray, np.ndarray],
    colour: str,
) -> Axes:
    edges, counts = bars
    span = ticks.from_zero(counts, 1)
    ax = page.axes(box, name, (x[0], unlabelled(x[1])), (span, ticks.up(span, box.height, whole=True)))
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
    One that is not estimable is a cross without an interval, if it falls within the axis. An orange
    triangle marks where a category that is never the most likely is passed over. The right margin gives
    its code and `prob_never`; "+2" there means two more such categories.

    persons: location, n. thresholds (in order within an item): item, estimate, lower, upper, estimable.
    categories: item, code, start, end, prob_never. `names` replaces codes in the key.
    """
    items = _Items(thresholds, categories)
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
    notes = {row: _note(parts, 1.5 if blocks == 1 else 0.5) for row, parts in items.notes.items()}
    axis_room = y_axis({0: f"{max(people.max(), steps.max(), 1) * 1.05:,.0f}"})
    layout = Rows(
        key,
        items.names,
        "Location (logits)",
        pitch=_PITCH,
        most_blocks=_MOST_BLOCKS,
        label_share=0.3,
        wanted=notes,
        above=_ABOVE,
        left=axis_room,
        right=labels.widest(notes.values()) + 0.05 if notes else 0,
    )
    page = layout.page
    for block in layout.blocks:
        x = span, ticks.across(span, block.box.width)
        top = block.box._replace(top=key.height + 0.03, height=_PEOPLE)
        middle = top._replace(top=top.bottom + _GAP, height=_THRESHOLDS)
        ax = _histogram(page, top, "people", x, (edges, people), COLOURS["bars"])
        marks.boxes(ax, "sd", (mean - sd, mean + sd), ax.get_ylim(), _SPREAD)
        marks.line(ax, "mean", mean, ax.get_ylim(), _MEAN)
        _histogram(page, middle, "thresholds", x, (edges, steps), COLOURS["muted"])
        for box, text in ((top, "People"), (middle, "Thresholds")):
            page.y_label(box, text, box.left - axis_room - Y_LABEL / 10)
        ax = block.axes(page, block.box, "items", x, stripes=False)
        items.draw_bands(ax, block, layout.pitch, inscribe=not names)
        items.draw_thresholds(ax, block, layout.pitch)
        for row in block.labelled:
            if row in notes:
                page.text(block.box.right + 0.05, block.y(row), notes[row], ha="left", label="never")
    return page.figure
