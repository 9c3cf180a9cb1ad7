"""Curves along the trait, one small panel for each item."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.multiples import Panel, grid, page_width
from raschreport.figures.page import Key, Page
from raschreport.figures.theme import COLOURS, theme

_DASHES = ("-", (0, (4, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1.2, 1)))
# In probability: less than a quarter of a curve's own thickness.
_UNSEEN = 0.003


def _along(table: pd.DataFrame, *columns: str) -> tuple[np.ndarray, np.ndarray]:
    """The location and these columns in order of location, and where each row came from."""
    values = np.column_stack([tables.numbers(table, column) for column in ("location", *columns)])
    order = np.argsort(values[:, 0], kind="stable")
    return values[order], order


def _sparse(curve: np.ndarray) -> np.ndarray:
    """Every second, third or fourth point, if nobody could see the difference. Files shrink as much."""
    for stride in (4, 3, 2) if len(curve) > 20 and np.isfinite(curve).all() else ():
        kept = np.vstack([curve[:-1:stride], curve[-1:]])
        redrawn = np.column_stack([np.interp(curve[:, 0], kept[:, 0], column) for column in kept.T])
        if np.abs(redrawn - curve).max() <= _UNSEEN:
            return kept
    return curve


def _score_ranges(values: np.ndarray, panel: np.ndarray) -> list[ticks.Limits]:
    """Each panel's own range, since an item's whole scale would hide the departures that matter."""
    ranges = []
    for index in range(panel.max() + 1):
        low, high = ticks.limits(values[panel == index, 1:], pad=0)
        # To multiples of a fifth or a half, so that the ends of the axis can be read.
        parts = 5 if high - low <= 0.8 else 2
        ranges.append(ticks.limits([math.floor(low * parts) / parts, math.ceil(high * parts) / parts]))
    return ranges


def _name_peaks(page: Page, panel: Panel, values: np.ndarray, code: np.ndarray) -> None:
    known = np.isfinite(values[:, :2]).all(axis=1)
    (x, y), code = panel.to_inches.transform(values[known, :2]).T, code[known]
    taken = panel.box.left + 0.02
    peaks = [np.flatnonzero(code == each)[y[code == each].argmin()] for each in np.unique(code)]
    for peak in sorted(peaks):
        text = labels.number(code[peak])
        half = labels.width(text) / 2 + 0.01
        # Inches run down the page, so the highest curve has the least y.
        clear = y[np.abs(x - x[peak]) <= half + 0.02].min() >= y[peak] - 0.01
        if (
            clear
            and taken <= x[peak] - half <= panel.box.right - 2 * half
            and y[peak] - 0.14 >= panel.box.top
        ):
            page.text(x[peak], y[peak] - 0.08, text, label="peak")
            taken = x[peak] + half


@theme()
def category_curves(table: pd.DataFrame) -> Figure:
    """One panel per item, with a line for each category's probability in a band from `lower` to `upper`.

    Higher codes are darker, and neighbouring codes have different dashes. With more than four categories,
    a code also stands over its curve's peak where that is the highest curve and there is room.

    Columns: item, code, location, probability, lower, upper.
    """
    item, names = tables.positions(table, "item")
    codes, category = np.unique(tables.numbers(table, "code"), return_inverse=True)
    values, order = _along(table, "probability", "lower", "upper")
    item, category = item[order], category[order]
    styles = [
        {"color": colour, "lw": 1.2 if len(codes) < 8 else 0.8, "ls": _DASHES[index % len(_DASHES)]}
        for index, colour in enumerate(marks.ordered_colours(len(codes), lightest=0.72))
    ]
    key = Key(
        [("Category:",), *zip(map(labels.number, codes), styles, strict=True)],
        [("95% interval", {"fc": COLOURS["muted"], "alpha": 0.25})],
        width=page_width(len(names)),
    )
    x = ticks.limits(values[:, 0], pad=0)
    page, panels = grid(key, names, x, [(0, 1.02)] * len(names), "Probability")
    for index, panel in enumerate(panels):
        for code in np.unique(category[item == index]):
            location, probability, lower, upper = _sparse(values[(item == index) & (category == code)]).T
            marks.band(
                panel, "interval", location, lower, upper, {"fc": styles[code]["color"], "alpha": 0.25}
            )
            marks.line(panel, f"code {codes[code]:g}", location, probability, styles[code])
        if len(codes) > len(_DASHES):
            _name_peaks(page, panel, values[item == index], codes[category[item == index]])
    return page.figure


@theme()
def characteristic_curves(table: pd.DataFrame, *, ylabel: str = "Mean item score") -> Figure:
    """One panel per item: a blue line through `expected`, in a band from `lower` to `upper`.

    Each bin's `observed` is a black dot, or an orange diamond if it lies outside the band.

    Columns: item, location, observed, expected, lower, upper.
    """
    item, names = tables.positions(table, "item")
    values, order = _along(table, "observed", "expected", "lower", "upper")
    item = item[order]
    outside = (values[:, 1] < values[:, 3] - 1e-9) | (values[:, 1] > values[:, 4] + 1e-9)
    small = 0.075 if len(names) <= 9 else 0.065
    dot, diamond = marks.scaled(marks.POINT, small), marks.scaled(marks.FLAGGED, small)
    curve = marks.CURVE | {"lw": 0.8}
    key = Key(
        [("Observed", dot), *([("Observed, outside the band", diamond)] if outside.any() else [])],
        [("Expected, with 95% of replicates", marks.BAND, curve)],
        width=page_width(len(names)),
    )
    page, panels = grid(key, names, ticks.limits(values[:, 0]), _score_ranges(values, item), ylabel)
    for index, panel in enumerate(panels):
        location, observed, expected, lower, upper = values[item == index].T
        out = outside[item == index]
        marks.band(panel, "replicated", location, lower, upper, marks.BAND)
        marks.line(panel, "expected", location, expected, curve | ({"marker": "_"} if len(out) == 1 else {}))
        marks.line(panel, "observed", location[~out], observed[~out], dot)
        marks.line(panel, "outside", location[out], observed[out], diamond)
    return page.figure


@theme()
def group_curves(table: pd.DataFrame, *, ylabel: str = "Mean item score") -> Figure:
    """Titled panels in which each group has its own colour and shape.

    Markers joined by a solid line are `observed`; the thin dashed line of the same colour is `expected`.

    Columns: panel, group, location, observed, expected.
    """
    place, titles = tables.positions(table, "panel")
    group, groups = tables.positions(table, "group")
    values, order = _along(table, "observed", "expected")
    place, group = place[order], group[order]
    solid = {"lw": 0.9, "ms": 3.6 if len(groups) <= 4 else 3, "mew": 0, "zorder": 3}
    thin = {"lw": 0.6, "ls": (0, (3, 2))}
    ink = {"color": COLOURS["ink"]}
    key = Key(
        [(name, solid | marks.series(index) | {"ms": 4.2}) for index, name in enumerate(groups)],
        [("Observed", solid | ink), ("Expected", thin | ink)],
        width=page_width(len(titles)),
    )
    x = ticks.limits(values[:, 0])
    page, panels = grid(key, titles, x, _score_ranges(values, place), ylabel)
    for index, panel in enumerate(panels):
        for member in np.unique(group[place == index]):
            location, observed, expected = values[(place == index) & (group == member)].T
            style = marks.series(member)
            marks.line(panel, "expected", location, expected, thin | {"color": style["color"]})
            marks.line(panel, "observed", location, observed, solid | style)
    return page.figure
