"""An estimate and its interval for each item, against a line at zero."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.page import Key
from raschreport.figures.rows import panel_rows
from raschreport.figures.theme import theme

_DOT = marks.POINT | {"color": marks.CURVE["color"], "ms": 4.2}
_WHISKER = marks.CURVE | {"lw": 1}


def _draw(ax: Axes, values: np.ndarray, y: np.ndarray, point: marks.Style, label: str = "estimate") -> None:
    """`values` has the columns estimate, lower and upper."""
    whisker = {"color": point["color"], "lw": point.get("lw", 1)}
    marks.segments(ax, f"{label} interval", (values[:, 1], values[:, 2]), (y, y), whisker)
    marks.line(ax, label, values[:, 0], y, point)


def _zero(ax: Axes) -> None:
    marks.line(ax, "zero", 0, ax.get_ylim(), marks.GUIDE)


def _values(table: pd.DataFrame, estimate: str) -> np.ndarray:
    return np.column_stack([tables.numbers(table, column) for column in (estimate, "lower", "upper")])


def _plain(
    values: np.ndarray,
    rows: tuple[np.ndarray, list[str]],
    parts: dict[str, np.ndarray],
    entry: str,
    xlabel: str,
) -> Figure:
    row, names = rows
    layout, panels = panel_rows(
        Key([(entry, _WHISKER, _DOT)]), names, xlabel, [*parts], ticks.limits(values, 0)
    )
    for title, block, ax in panels:
        here = parts[title] & block.holds(row)
        _zero(ax)
        _draw(ax, values[here], row[here], marks.scaled(_WHISKER | _DOT, layout.pitch))
    return layout.page.figure


@theme()
def loadings(table: pd.DataFrame) -> Figure:
    """One panel per scale: a dot at each item's loading, a line from `lower` to `upper`, dashes at zero.

    Columns: scale, item, loading, lower, upper.
    """
    return _plain(
        _values(table, "loading"),
        tables.rows(table, "item", ["scale"]),
        tables.panels(table),
        "Loading, with 95% interval",
        "Loading on the first residual component",
    )


@theme()
def loo_by_item(table: pd.DataFrame) -> Figure:
    """A dot at each item's `elpd_diff`, a line two standard errors to either side, and dashes at zero.

    Columns: item, elpd_diff (hurdle minus partial credit), se.
    """
    difference, se = tables.numbers(table, "elpd_diff"), tables.numbers(table, "se")
    return _plain(
        np.column_stack([difference, difference - 2 * se, difference + 2 * se]),
        tables.rows(table, "item", []),
        {"": np.ones(len(table), dtype=bool)},
        "Difference ± 2 standard errors",
        "Difference in elpd (positive favours the hurdle model)",
    )


@theme()
def dif(table: pd.DataFrame, *, reference: str) -> Figure:
    """One panel per scale and one row per item, in which the groups run from the top in the key's order.

    A group has its own colour and shape. The marker is at `estimate`, filled if flagged and open if not,
    on a line from `lower` to `upper`. The dashed line at zero stands for the reference group.

    Columns: scale, group, item, estimate, lower, upper, flag.
    """
    scales = tables.panels(table)
    row, names = tables.rows(table, "item", ["scale", "group"])
    group, groups = tables.positions(table, "group")
    values, flag = _values(table, "estimate"), tables.flags(table)
    filled = marks.POINT | {"ms": 4.2, "mew": 0.7, "lw": 0.9}
    hollow = {"mfc": "white", "zorder": 3}
    *shown, baseline = labels.shorten([*groups, reference], 1.5 if len(groups) > 7 else 2.2)
    key = Key(
        [(name, filled | marks.series(index) | hollow | {"ls": "-"}) for index, name in enumerate(shown)],
        [
            (f"Reference: {baseline}", marks.GUIDE),
            ("Open: not flagged", filled | hollow),
            ("Filled: flagged", filled),
        ],
    )
    lanes = len(groups) + 1
    layout, panels = panel_rows(
        key,
        names,
        "Difference from the reference group (logits; positive is easier)",
        [*scales],
        ticks.limits(values, 0),
        row[flag],
        (max(labels.LINE, 0.045 * lanes), max(0.2, 0.08 * lanes)),
    )
    y = row + (group + 1) / lanes - 0.5
    for title, block, ax in panels:
        _zero(ax)
        for index in range(len(groups)):
            here = scales[title] & block.holds(row) & (group == index)
            style = filled | marks.series(index)
            room = 1.4 * layout.pitch / lanes
            _draw(ax, values[here & ~flag], y[here & ~flag], marks.scaled(style | hollow, room))
            _draw(ax, values[here & flag], y[here & flag], marks.scaled(style, max(room, 0.06)), "flagged")
    return layout.page.figure
