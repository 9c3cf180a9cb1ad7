"""The precision of measurement along the trait."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raschreport.figures import marks, tables, ticks
from raschreport.figures.columns import around, shared_axes, side_by_side
from raschreport.figures.page import TITLE, X_AXIS, Key, Page, unlabelled, y_axis
from raschreport.figures.theme import MAX_WIDTH, theme

_HEIGHT, _GAP = 1.35, 0.16
_POPULATION = {"fc": "#ebebeb", "zorder": 0}


@theme()
def information(table: pd.DataFrame) -> Figure:
    """One column per scale, all on the same ranges.

    Above: `information` as a line in a band from `lower` to `upper`. Below: `se` as a line, which leaves
    the panel where it passes three times the lowest `se` of the least precise scale. The grey shape
    behind both is `density`, scaled to the panel: the vertical axes do not apply to it.

    Columns: scale, location, information, lower, upper, se, density.
    """
    table = table.sort_values("location", kind="stable")
    scales = tables.panels(table)
    location, amount, lower, upper, se, density = (
        tables.numbers(table, column)
        for column in ("location", "information", "lower", "upper", "se", "density")
    )
    known = np.isfinite(se)
    best = [se[here & known].min() for here in scales.values() if (here & known).any()]
    spans = [ticks.from_zero(amount, upper), ticks.from_zero(np.minimum(se, 3 * max(best, default=1)))]
    rows = [(span, ticks.up(span, _HEIGHT)) for span in spans]
    key = Key(
        [("Estimate", marks.CURVE), ("95% interval", marks.BAND), ("Population density", _POPULATION)],
        width=MAX_WIDTH if len(scales) > 1 else 4.2,
    )
    page = Page(key, key.height + TITLE + 2 * _HEIGHT + _GAP + X_AXIS)
    left = y_axis(rows[0][1], rows[1][1])
    above, below = (
        side_by_side(page, left, key.height + TITLE + row * (_HEIGHT + _GAP), _HEIGHT, len(scales))
        for row in range(2)
    )
    span = ticks.limits(location, pad=0)
    across = ticks.across(span, above[0].width)
    tops = shared_axes(page, above, [*scales], (span, unlabelled(across)), rows[0])
    bottoms = shared_axes(page, below, [f"{title} error" for title in scales], (span, across), rows[1])
    page.y_label(above[0], "Information")
    page.y_label(below[0], "Standard error (logits)")
    page.x_label(around(below), "Location (logits)")
    for (title, here), box, top, bottom in zip(scales.items(), above, tops, bottoms, strict=True):
        page.title(box, title)
        shape = density[here] / ticks.from_zero(density[here])[1]
        for ax in (top, bottom):
            marks.band(ax, "density", location[here], 0, shape * 0.6 * ax.get_ylim()[1], _POPULATION)
        marks.band(top, "interval", location[here], lower[here], upper[here], marks.BAND)
        marks.line(top, "information", location[here], amount[here], marks.CURVE)
        marks.line(bottom, "se", location[here], se[here], marks.CURVE)
    return page.figure
