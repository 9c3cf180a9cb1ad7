"""How closely the presence and severity traits go together."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from raschreport.figures import marks, tables, ticks
from raschreport.figures.page import MARGIN, X_AXIS, Box, Key, Page, y_axis
from raschreport.figures.theme import COLOURS, MAX_WIDTH, theme

_HEIGHT = 2.3
# What a panel keeps beside the widest tick labels.
_WIDTH = 2.3
_MOST_VECTOR_POINTS = 200
# Areas in square points.
_SMALLEST, _LARGEST, _PER_PERSON = 5, 120, 4
_CIRCLE = marks.POINT | {"color": COLOURS["main"], "alpha": 0.45}
_INTERVAL = marks.INTERVAL | {"lw": 2.2}


def _areas(n: np.ndarray) -> np.ndarray:
    return _SMALLEST + (n - 1) * min(_PER_PERSON, (_LARGEST - _SMALLEST) / max(n.max(initial=1) - 1, 1))


def _key(n: np.ndarray, lower: float, upper: float) -> Key:
    counts = np.unique([n.min(), n.max()]) if n.size else n
    return Key(
        [("95% interval", _INTERVAL)] if math.isfinite(lower + upper) else [],
        [("Perfect correlation", marks.GUIDE)],
        [
            (f"{count:,.0f} {'person' if count == 1 else 'people'}", _CIRCLE | {"ms": math.sqrt(area)})
            for count, area in zip(counts, _areas(counts), strict=True)
        ],
    )


def _panel(page: Page, left: float, top: float, names: tuple[str, str], x: ticks.Axis, y: ticks.Axis) -> Axes:
    indent = y_axis(y[1])
    box = Box(left + indent, top + 0.03, MAX_WIDTH / 2 - 0.04 - indent - MARGIN, _HEIGHT)
    page.x_label(box, names[0])
    page.y_label(box, names[1], left)
    return page.axes(box, names[1], x, y)


@theme()
def correlation(draws: ArrayLike, persons: pd.DataFrame, *, lower: float, upper: float) -> Figure:
    """Left: a histogram of the draws, a black bar below it from `lower` to `upper`, and dashes at 1.

    Right: a circle at each distinct pair of locations, larger where more people share it.

    persons: presence, severity, n.
    """
    values = np.ravel(np.asarray(draws, dtype=float))
    values = values[np.isfinite(values)]
    points = np.column_stack([tables.numbers(persons, column) for column in ("presence", "severity", "n")])
    presence, severity, n = points[np.isfinite(points).all(axis=1) & (points[:, 2] > 0)].T
    key = _key(n, lower, upper)
    page = Page(key, key.height + _HEIGHT + X_AXIS + 0.03)

    span = ticks.limits(values, [lower, upper, 1])
    # Bars stay wide enough to see, however narrow the posterior is.
    low, high = (values.min(), values.max()) if values.size else (1.0, 1.0)
    step = max((high - low) / 30, (span[1] - span[0]) / 120)
    edges = np.linspace(min(low, high - step), high, max(round((high - low) / step), 1) + 1)
    counts = np.histogram(values, edges)[0]
    density = counts / np.diff(edges) / max(values.size, 1)
    top = ticks.from_zero(density)[1]

    across = {at: text for at, text in ticks.across(span, _WIDTH).items() if abs(at) < 1 + 1e-9}
    y = (-0.06 * top, top), ticks.up((0, top), _HEIGHT / 1.06)
    ax = _panel(
        page, 0, key.height, ("Correlation of presence and severity", "Posterior density"), (span, across), y
    )
    marks.boxes(ax, "draws", (edges[:-1], edges[1:]), (0, density), {"fc": COLOURS["bars"]})
    marks.line(ax, "interval", [lower, upper], -0.03 * top, _INTERVAL)
    marks.line(ax, "one", 1, ax.get_ylim(), marks.GUIDE)

    wide, tall = ticks.limits(presence), ticks.limits(severity)
    x, y = (wide, ticks.across(wide, _WIDTH)), (tall, ticks.up(tall, _HEIGHT))
    ax = _panel(page, MAX_WIDTH / 2 + 0.04, key.height, ("Presence (logits)", "Severity (logits)"), x, y)
    ax.scatter(
        presence,
        severity,
        _areas(n),
        color=_CIRCLE["color"],
        alpha=_CIRCLE["alpha"],
        linewidths=0,
        clip_on=False,
        label="people",
        rasterized=len(n) > _MOST_VECTOR_POINTS,
    )
    return page.figure
