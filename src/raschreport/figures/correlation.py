"""How closely the presence and severity traits go together."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.page import MARGIN, X_AXIS, Box, Key, Page, y_axis
from raschreport.figures.theme import COLOURS, MAX_WIDTH, theme

_HEIGHT = 2.3
_MOST_VECTOR_POINTS = 200
# Areas in square points.
_SMALLEST, _LARGEST, _PER_PERSON = 5, 120, 4
_CIRCLE = marks.POINT | {"color": COLOURS["main"], "alpha": 0.45}
_INTERVAL = marks.INTERVAL | {"lw": 2.2}


def _areas(n: np.ndarray) -> np.ndarray:
    return _SMALLEST + (n - 1) * min(_PER_PERSON, (_LARGEST - _SMALLEST) / max(n.max(initial=1) - 1, 1))


def _key(n: np.ndarray, lower: float, upper: float) -> Key:
    ends = ", ".join(labels.number(end, ".2f").replace("0.", ".") for end in (lower, upper))
    counts = np.unique([n.min(), n.max()]) if n.size else n
    return Key(
        [(f"95% interval [{ends}]", _INTERVAL)] if math.isfinite(lower + upper) else [],
        [("Perfect correlation", marks.GUIDE)],
        [
            (f"{count:,.0f} {'person' if count == 1 else 'people'}", _CIRCLE | {"ms": math.sqrt(area)})
            for count, area in zip(counts, _areas(counts), strict=True)
        ],
    )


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

    half = MAX_WIDTH / 2
    axes = []
    for left, x, y, y_ticks, xlabel, ylabel in (
        (0, span, (-0.06 * top, top), (0, top), "Correlation of presence and severity", "Posterior density"),
        (
            half + 0.08,
            ticks.limits(presence),
            *[ticks.limits(severity)] * 2,
            "Presence (logits)",
            "Severity (logits)",
        ),
    ):
        up = ticks.up(y_ticks, _HEIGHT * 0.94)
        box = Box(left + y_axis(up), key.height + 0.03, half - 0.08 - y_axis(up) - MARGIN, _HEIGHT)
        across = {at: text for at, text in ticks.across(x, box.width).items() if left or abs(at) < 1 + 1e-9}
        axes.append(page.axes(box, ylabel, (x, across), (y, up)))
        page.x_label(box, xlabel)
        page.y_label(box, ylabel, left)
    marks.boxes(axes[0], "draws", (edges[:-1], edges[1:]), (0, density), {"fc": COLOURS["bars"]})
    marks.line(axes[0], "interval", [lower, upper], -0.03 * top, _INTERVAL)
    marks.line(axes[0], "one", 1, axes[0].get_ylim(), marks.GUIDE)
    axes[1].scatter(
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
