"""Small multiples. Two dozen matplotlib axes would take most of a second, so the panels are plain frames."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.transforms import Bbox, BboxTransform

from raschreport.figures import labels, marks, ticks
from raschreport.figures.page import MARGIN, X_AXIS, Y_LABEL, Box, Key, Page, y_axis
from raschreport.figures.theme import HALF_PAGE, MAX_HEIGHT, MAX_WIDTH

_MOST_PANELS = 48
_TALLEST_PANEL = 1.4
_GAP = 0.14
_TITLE = 0.24
_TICK = 0.035
_FRAME = marks.INTERVAL | {"lw": 0.6, "solid_capstyle": "projecting"}


class Panel:
    """Places artists by their data coordinates. Nothing is clipped, so the ranges must hold the data."""

    def __init__(self, page: Page, box: Box, x: ticks.Limits, y: ticks.Limits) -> None:
        self._figure, self.box = page.figure, box
        corners = Bbox([[box.left, box.bottom], [box.right, box.top]])
        self.to_inches = BboxTransform(Bbox([[x[0], y[0]], [x[1], y[1]]]), corners).frozen()
        self._transform = self.to_inches + page.inches

    def add_artist(self, artist: Artist, /) -> Artist:
        artist.set_transform(self._transform)
        return self._figure.add_artist(artist)


def _columns(count: int) -> int:
    if count > _MOST_PANELS:
        raise ValueError(f"A figure holds at most {_MOST_PANELS} panels, not {count}. Split the table.")
    if count == 4:
        return 2
    return min(count, 3) if count <= 9 else 5 if 12 < count <= 15 else 4 if count <= 24 else 6


def page_width(count: int) -> float:
    """The width for the key of this many panels."""
    return {1: 4.2, 2: 5.2}.get(_columns(count), MAX_WIDTH)


def grid(
    key: Key,
    titles: Sequence[str],
    x: ticks.Limits,
    y: Sequence[ticks.Limits],
    ylabel: str,
) -> tuple[Page, list[Panel]]:
    """Titled panels that share the trait's axis. Each has its own vertical range."""
    columns = _columns(len(titles))
    rows = math.ceil(len(titles) / columns)
    # Half a page or a whole one, since anything between leaves the rest of its page empty.
    room = (HALF_PAGE if rows <= 3 else MAX_HEIGHT) - key.height - X_AXIS + _TICK
    height = min(room / rows - _TITLE - _TICK, _TALLEST_PANEL)
    y_ticks = [ticks.up(span, height, whole=span[1] - span[0] > 2.2) for span in y]
    left = y_axis(*y_ticks)
    shared = len(set(y)) == 1
    gap = _GAP if shared else left - Y_LABEL + 0.06
    width = (key.width - left - MARGIN - (columns - 1) * gap) / columns
    x_ticks = ticks.across(x, width)
    whole_grid = Box(left, key.height + _TITLE - 0.06, key.width - left - MARGIN, 0)
    whole_grid = whole_grid._replace(height=rows * (height + _TITLE + _TICK) - _TITLE - _TICK)
    page = Page(key, min(whole_grid.bottom + X_AXIS, MAX_HEIGHT))
    page.x_label(whole_grid, "Location (logits)")
    page.y_label(whole_grid, ylabel)

    panels, strokes = [], []
    for index, title in enumerate(labels.shorten(titles, width)):
        row, column = divmod(index, columns)
        box = Box(
            left + column * (width + gap), whole_grid.top + row * (height + _TITLE + _TICK), width, height
        )
        panels.append(panel := Panel(page, box, x, y[index]))
        page.text(box.centre, box.top - 0.08, title, label="title")
        strokes += [(box.left, box.left, box.top, box.bottom), (box.left, box.right, box.bottom, box.bottom)]
        for value, text in x_ticks.items():
            at = panel.to_inches.transform((value, 0))[0]
            strokes.append((at, at, box.bottom, box.bottom + _TICK))
            if index + columns >= len(titles):
                page.text(at, box.bottom + 0.115, text, label="x tick")
        for value, text in y_ticks[index].items():
            at = panel.to_inches.transform((0, value))[1]
            strokes.append((box.left - _TICK, box.left, at, at))
            if column == 0 or not shared:
                page.text(box.left - 0.06, at, text, ha="right", label="y tick")
    x0, x1, y0, y1 = np.transpose(strokes)
    marks.segments(page, "frames", (x0, x1), (y0, y1), _FRAME)
    return page, panels
