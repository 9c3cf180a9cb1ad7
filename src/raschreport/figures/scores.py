"""Observed sum scores against those that a model replicates."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raschreport.figures import marks, tables, ticks
from raschreport.figures.columns import around, shared_axes, side_by_side
from raschreport.figures.page import TITLE, X_AXIS, Key, Page, y_axis
from raschreport.figures.theme import COLOURS, MAX_WIDTH, theme

_HEIGHT = 2.1
_MOST_SEPARATE_SCORES = 45
_OBSERVED = {"fc": "#c4c4c4"}
_ZERO = {"fc": "#f3c770", "ec": COLOURS["ink"], "lw": 0.7, "zorder": 2.5}
_LEAST_ZERO_WIDTH = 0.07
_DOT = marks.POINT | {"color": COLOURS["main"], "ms": 3.4}
_WHISKER = marks.CURVE | {"lw": 0.9, "zorder": 3.5}
_RIBBON = {"fc": COLOURS["main"], "alpha": 0.25}
_SOURCES = {"posterior": "Replicated", "prior": "Prior predictive"}


@theme()
def sum_scores(table: pd.DataFrame, *, band: Literal["posterior", "prior"] = "posterior") -> Figure:
    """One panel per model. Grey bars are the `observed` counts, with the one at zero amber and outlined.

    Blue dots are `expected`, on lines from `lower` to `upper`. With more than 45 scores they become a
    line in a band, except at zero.

    Columns: model, score, observed, expected, lower, upper.
    """
    table = table.sort_values("score", kind="stable")
    models = tables.panels(table, "model")
    score, observed, expected, lower, upper = (
        tables.numbers(table, column) for column in ("score", "observed", "expected", "lower", "upper")
    )
    separate = max(here.sum() for here in models.values()) <= _MOST_SEPARATE_SCORES
    replicated = (_WHISKER, _DOT) if separate else (_RIBBON, _WHISKER)
    key = Key(
        [
            ("Observed", _OBSERVED),
            *([("Observed at zero", _ZERO)] if (observed[score == 0] > 0).any() else []),
        ],
        [(f"{_SOURCES[band]}, with 95% interval", replicated[0], replicated[1])],
        width=MAX_WIDTH if len(models) > 1 else 4.8,
    )
    page = Page(key, key.height + TITLE + _HEIGHT + X_AXIS)
    y = ticks.from_zero(observed, expected, upper, 1)
    up = ticks.up(y, _HEIGHT, whole=True)
    boxes = side_by_side(page, y_axis(up), key.height + TITLE, _HEIGHT, len(models))
    highest = np.nanmax(score, initial=0)
    half = 0.42 if separate else 0.5
    # Among hundreds of scores the bar at zero grows to the left, so that it can still be seen.
    zero_left = min(-half, half - _LEAST_ZERO_WIDTH * highest / boxes[0].width)
    zero_middle = (zero_left + half) / 2
    x = ticks.limits(score + 0.5, zero_left, pad=0.02)
    across = {
        at: text for at, text in ticks.across(x, boxes[0].width, whole=True).items() if 0 <= at <= highest
    }
    axes = shared_axes(page, boxes, [*models], (x, across), (y, up))
    page.x_label(around(boxes), "Sum score")
    page.y_label(boxes[0], "People")
    for (title, here), box, ax in zip(models.items(), boxes, axes, strict=True):
        page.title(box, title)
        zero, rest = here & (score == 0), here & (score != 0)
        marks.boxes(ax, "observed", (score[rest] - half, score[rest] + half), (0, observed[rest]), _OBSERVED)
        marks.boxes(ax, "zero", (zero_left, half), (0, observed[zero]), _ZERO)
        dotted, joined = (here, ~np.ones_like(here)) if separate else (zero, rest)
        at = np.where(score == 0, zero_middle, score)[dotted]
        marks.segments(ax, "interval", (at, at), (lower[dotted], upper[dotted]), _WHISKER)
        marks.line(ax, "expected", at, expected[dotted], _DOT)
        marks.band(ax, "band", score[joined], lower[joined], upper[joined], _RIBBON)
        marks.line(ax, "expected", score[joined], expected[joined], _WHISKER)
    return page.figure
