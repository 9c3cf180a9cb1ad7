"""Figures of panels: their size, legend, titles and axes. matplotlib's constrained layout places them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, Locator, LogLocator, MaxNLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from raschreport.figures import labels, marks
from raschreport.figures.theme import MAX_HEIGHT, MAX_WIDTH, new_figure

# A legend's text, and the styles that are overlaid in its sample.
type Entry = tuple[str, *tuple[marks.Style, ...]]

# About the room that these take, in ems: a horizontal axis with its label, a vertical one, and a gap.
X_AXIS, Y_AXIS, GAP = 3.4, 4.6, 1.0
_MOST_PANELS = 48


class Key:
    """A legend outside the panels, in as few rows as the figure's width allows."""

    def __init__(self, entries: Sequence[Entry], *, title: str | None = None, side: str = "upper") -> None:
        self._entries, self._title, self._side = entries, title, side

    @staticmethod
    def names(names: Sequence[str]) -> list[str]:
        """Users' names, short enough for a legend."""
        return labels.shorten(names, 2.4 if len(names) <= 4 else 1.55)

    def _columns(self, width: float) -> int:
        widths = [labels.width(text) + 3.4 * labels.em() for text, *_ in self._entries]
        for rows in range(1, len(widths)):
            count = math.ceil(len(widths) / rows)
            if sum(max(widths[column::count]) for column in range(count)) <= width:
                return count
        return 1

    def height(self, width: float = MAX_WIDTH) -> float:
        rows = math.ceil(len(self._entries) / self._columns(width)) + bool(self._title)
        return (1.3 * rows + 0.7) * labels.em() if self._entries else 0

    def add_to(self, figure: Figure) -> None:
        count = self._columns(figure.get_figwidth())
        # matplotlib fills a legend by columns, and people read it by rows.
        entries = [entry for column in range(count) for entry in self._entries[column::count]]
        if entries:
            samples: Any = [tuple(map(marks.sample, styles)) for _, *styles in entries]
            texts = [text for text, *_ in entries]
            place: Any = f"outside {self._side} center"
            figure.legend(samples, texts, ncols=count, title=self._title, loc=place, handlelength=1.7)


def grid(
    heights: Sequence[float],
    columns: int,
    keys: Sequence[Key],
    *,
    margins: float,
    width: float = MAX_WIDTH,
    **sharing: Any,
) -> tuple[Figure, np.ndarray]:
    """A figure and its rows x columns of axes. `margins` is the height that their titles and labels take."""
    height = sum(heights) + margins + sum(key.height(width) for key in keys)
    figure = new_figure(width, min(height, MAX_HEIGHT))
    for key in keys:
        key.add_to(figure)
    axes = figure.subplots(len(heights), columns, squeeze=False, height_ratios=heights, **sharing)
    for ax in axes.flat:
        # Given an axis with no label, seaborn makes all its ticks to decide whether to hide the label.
        ax.set(xlabel=" ", ylabel=" ")
    return figure, axes


def limits(*values: ArrayLike, pad: float = 0.05) -> tuple[float, float]:
    """A range that holds all the finite values, with a share of it to spare on each side."""
    found = np.concatenate([np.ravel(each) for each in values]).astype(float)
    found = found[np.isfinite(found)]
    low, high = (found.min(), found.max()) if found.size else (0, 0)
    spare = pad * (high - low) if high - low > 1e-9 * max(abs(low), 1) else 0.5
    return low - spare, high + spare


def _locators(axis: Axis, most: int, whole: bool) -> Iterator[Locator]:
    """From many ticks to few."""
    if axis.get_scale() == "log":
        yield from (LogLocator(subs=subs, numticks=99) for subs in ((1, 2, 5), (1, 3), (1,)))
        yield from (LogLocator(numticks=count) for count in (5, 3))
    for count in range(most, 0, -1):
        yield MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=2)


def space_ticks(ax: Axes, which: str, length: float, *, whole: bool = False) -> None:
    """Give an axis of about `length` inches a locator that leaves two ticks or more, with labels apart."""
    axis: Axis = getattr(ax, f"{which}axis")
    ends = getattr(ax, f"get_{which}lim")()
    if axis.get_scale() == "log":
        axis.set_major_formatter(StrMethodFormatter("{x:.12g}"))
        axis.set_minor_locator(NullLocator())
    to_scale = axis.get_transform().transform
    inches = length / np.ptp(to_scale(np.array(ends)))
    best, most_clear = axis.get_major_locator(), -math.inf
    for locator in _locators(axis, int(np.clip(length / (3 * labels.em()) + 1, 3, 8)), whole):
        axis.set_major_locator(locator)
        ticks = np.array([tick for tick in locator() if min(ends) <= tick <= max(ends)])
        if len(ticks) > 1:
            texts = axis.get_major_formatter().format_ticks(ticks.tolist())
            size = labels.width(*texts) if which == "x" else labels.em()
            clear = np.diff(to_scale(ticks)).min() * inches - size
            if clear >= 0.6 * labels.em():
                return
            if clear > most_clear:
                best, most_clear = locator, clear
    axis.set_major_locator(best)


def label_x(axes: Sequence[Axes], columns: int, text: str, room: float, indent: float = 0) -> None:
    """Label the lowest axes of each column, or all at once if they are too narrow for the text or uneven.

    `room` is a panel's width, and `indent` the inches to the left of the first.
    """
    figure: Any = axes[0].figure
    each = columns == 1 or (labels.width(text) <= room and len(axes) % columns == 0)
    for index, ax in enumerate(axes):
        lowest = index + columns >= len(axes)
        ax.set_xlabel(labels.wrap(text, room, 3) if lowest and each else "")
        ax.xaxis.set_tick_params(labelbottom=lowest)
    if not each:
        width = figure.get_figwidth()
        figure.supxlabel(labels.wrap(text, width - indent - 0.1, 2), x=(1 + indent / width) / 2)


class Facets:
    """Titled panels that share the horizontal axis. Draw on `axes`, then call `finish`."""

    def __init__(
        self,
        titles: Sequence[str],
        key: Key,
        *,
        sharey: bool,
        height: float = 1.5,
        most_columns: int = 4,
        headroom: float = 0,
    ) -> None:
        """`height` is that of a single row of panels, and `headroom` is kept clear beneath the titles."""
        count, em = len(titles), labels.em()
        if count > _MOST_PANELS:
            raise ValueError(f"A figure holds at most {_MOST_PANELS} panels, not {count}. Split the table.")
        rows = math.ceil(count / (most_columns if count <= 6 * most_columns else 4 if count <= 24 else 6))
        self._columns, self._sharey = math.ceil(count / rows), sharey
        width = 4.6 if count == 1 else MAX_WIDTH
        gaps = (self._columns - 1) * (GAP if sharey else Y_AXIS - GAP)
        self.width = (width - (Y_AXIS + 2 * GAP + gaps) * em) / self._columns
        titles = labels.shorten(titles, self.width, 3 if rows == 1 else 2)
        margins = rows * (labels.depth(*titles) * labels.line() + 1.3 * GAP * em + headroom) + X_AXIS * em
        wished = height * {1: 1, 2: 0.7}.get(rows, 0.52)
        self.height = min(wished, (MAX_HEIGHT - key.height(width) - margins) / rows)
        self.figure, axes = grid(
            [self.height] * rows,
            self._columns,
            [key],
            margins=margins,
            width=width,
            sharex=True,
            sharey=sharey,
        )
        self.axes: list[Axes] = list(axes.flat[:count])
        for ax in axes.flat[count:]:
            ax.remove()
        for ax, title in zip(self.axes, titles, strict=True):
            ax.set_title(title, pad=4 + 72 * headroom, linespacing=1.1)

    def finish(self, xlabel: str, ylabel: str, *, whole: str = "") -> Figure:
        """Label the outer axes and space the ticks. `whole` names the axes that count: "x", "y" or "xy"."""
        for ax in self.axes[: 1 if self._sharey else None]:
            space_ticks(ax, "y", self.height, whole="y" in whole)
        beside = labels.width(ylabel) <= self.height + labels.line() or len(self.axes) <= self._columns
        for index, ax in enumerate(self.axes):
            ax.set_ylabel(
                labels.wrap(ylabel, self.height + labels.line(), 3)
                if beside and index % self._columns == 0
                else ""
            )
        if not beside:
            self.figure.supylabel(labels.wrap(ylabel, self.figure.get_figheight() - 0.2, 2))
        if not isinstance(self.axes[0].xaxis.get_major_locator(), FixedLocator):
            space_ticks(self.axes[0], "x", self.width, whole="x" in whole)
        label_x(self.axes, self._columns, xlabel, self.width, Y_AXIS * labels.em())
        return self.figure
