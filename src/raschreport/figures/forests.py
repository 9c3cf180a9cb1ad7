"""Estimates and fit statistics with their intervals, a row for each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raschreport.figures import grids, labels, marks, tables
from raschreport.figures.grids import Entry, Key
from raschreport.figures.labels import Wording
from raschreport.figures.marks import Trace
from raschreport.figures.rows import Rows
from raschreport.figures.theme import MAIN

_OPEN = {"mfc": "white", "zorder": 3}
_JOINED = {"ls": "-", "lw": 0.9}
_LIMITS = "Limits under the model"


def _own_rows(
    row: np.ndarray, names: Sequence[str], panel: np.ndarray
) -> tuple[np.ndarray, list[str], list[range]]:
    """Number each panel's rows apart: every entry's row, the rows' names, and each panel's run of rows."""
    distinct, row = np.unique(panel * len(names) + row, return_inverse=True)
    edges = np.searchsorted(distinct // len(names), np.arange(panel.max() + 2))
    return row, [names[key % len(names)] for key in distinct], list(map(range, edges[:-1], edges[1:]))


def _apart(row: np.ndarray, panel: np.ndarray) -> bool:
    """Whether there are several panels and no row is in two, as with the items of subscales."""
    return panel.max() > 0 and len(set(zip(row, panel, strict=True))) == row.max() + 1


def intervals(
    table: pd.DataFrame,
    *,
    row: str,
    estimate: str,
    lower: str,
    upper: str,
    panel: str | None = None,
    hue: str | None = None,
    flag: str | None = None,
    reference: float | None = None,
    xlabel: str,
    wording: Wording = None,
    log: bool = False,
    label: str = "Estimate, with 95% interval",
    reference_label: str | None = None,
) -> Figure:
    """A forest plot. The keywords from `row` to `flag` name the table's columns.

    Each `hue` has a colour, a shape and a lane within the row. With `flag`, markers are filled if flagged
    and open if not. A dashed line stands at `reference`, and an infinite interval runs to the edge.
    Panels that have no row in common each list their own. Without `hue`, the legend reads `label`.
    """
    place, titles = tables.panels(table, panel)
    group, groups = tables.levels(table, hue)
    at, names = tables.rows(table, row, place, group)
    names, runs = labels.worded(names, wording), None
    if _apart(at, place):
        at, names, runs = _own_rows(at, names, place)
    values, flagged = tables.numbers(table, estimate, lower, upper), tables.flags(table, flag)
    held = np.append(values, [] if reference is None else reference)
    low, high = np.exp(grids.limits(np.log(held[held > 0]))) if log else grids.limits(held)

    unflagged = _OPEN if flag else {}
    entries: list[Entry] = [
        (name, marks.series(index) | _JOINED | unflagged)
        for index, name in enumerate(Key.names(groups) if hue else [label])
    ]
    if reference_label:
        entries.append((labels.wrap(reference_label, 2), marks.GUIDE))
    if flagged.any():
        entries.append(("Filled: flagged", marks.POINT if len(groups) > 1 else marks.series(0)))
    lanes = len(groups) + 1
    rows = Rows(
        names, titles, [Key(entries)], runs=runs, pitch=0.08 * lanes, least=0.045 * lanes, wanted=at[flagged]
    )
    rows.stripe()
    y = at + (group + 1) / lanes - 0.5
    for strip in rows.strips:
        points = []
        for index in range(len(groups)):
            here = strip.holds(at, place) & (group == index)
            style = marks.scaled(marks.series(index) | {"lw": 0.9}, 1.4 * rows.pitch / lanes)
            ends = np.clip(values[1:, here], low, high)
            strip.ax.hlines(y[here], ends[0], ends[1], color=style["color"], lw=style["lw"], label="interval")
            usual, marked = here & ~flagged, here & flagged
            points.append(Trace("estimate", values[0, usual], y[usual], style | unflagged))
            points.append(Trace("flagged", values[0, marked], y[marked], style))
        marks.draw(strip.ax, *points)
        if reference is not None:
            strip.ax.axvline(reference, label="reference", **marks.GUIDE)
    rows.strips[0].ax.set_xlim(low, high)
    if log:
        rows.strips[0].ax.set_xscale("log")
    rows.finish(xlabel, (low, high))
    return rows.figure


def loadings(table: pd.DataFrame, *, wording: Wording = None) -> Figure:
    """Columns: scale, item, loading, lower, upper."""
    return intervals(
        table,
        row="item",
        estimate="loading",
        lower="lower",
        upper="upper",
        panel="scale",
        reference=0,
        xlabel="Loading on the first residual component",
        wording=wording,
        label="Loading, with 95% interval",
    )


def loo_by_item(table: pd.DataFrame, *, wording: Wording = None) -> Figure:
    """Columns: item, elpd_diff (hurdle minus partial credit), se."""
    return intervals(
        table.assign(lower=table["elpd_diff"] - 2 * table["se"], upper=table["elpd_diff"] + 2 * table["se"]),
        row="item",
        estimate="elpd_diff",
        lower="lower",
        upper="upper",
        reference=0,
        xlabel="Difference in elpd (positive favours the hurdle model)",
        wording=wording,
        label="Difference ± 2 standard errors",
    )


def dif(table: pd.DataFrame, *, reference: str, wording: Wording = None) -> Figure:
    """Columns: scale, group, item, estimate, lower, upper, flag. `reference` names the group at zero."""
    return intervals(
        table,
        row="item",
        estimate="estimate",
        lower="lower",
        upper="upper",
        panel="scale",
        hue="group",
        flag="flag",
        reference=0,
        xlabel="Difference from the reference group (logits; positive is easier)",
        wording=wording,
        reference_label=f"Reference: {reference}",
    )


def _fit(
    table: pd.DataFrame, at: np.ndarray, names: list[str], xlabel: str, limits: str, *, apart: bool
) -> Figure:
    place, titles = tables.panels(table, "scale")
    runs = None
    if apart or _apart(at, place):
        at, names, runs = _own_rows(at, names, place)
    observed, expected, lower, upper = values = tables.numbers(
        table, "observed", "expected", "lower", "upper"
    )
    flagged, span = tables.flags(table), grids.limits(values, pad=0.07)
    entries: list[Entry] = [
        ("Observed", marks.POINT),
        *[("Observed, flagged", marks.FLAGGED)] * bool(flagged.any()),
        ("Expected", marks.POINT | {"marker": "|", "ms": 7, "mew": 1, "mec": MAIN}),
        (limits, marks.BAND),
    ]
    rows = Rows(names, titles, [Key(entries)], runs=runs, wanted=at[flagged])
    rows.stripe()
    for strip in rows.strips:
        ax, here = strip.ax, strip.holds(at, place)
        bar = (at[here] - 0.3, at[here] + 0.3)
        marks.boxes(ax, "limits", (lower[here].clip(*span), upper[here].clip(*span)), bar, marks.BAND)
        ax.vlines(expected[here], *bar, color=MAIN, lw=1, label="expected")
        usual, marked = here & ~flagged, here & flagged
        marks.draw(
            ax,
            Trace("observed", observed[usual], at[usual], marks.scaled(marks.POINT, rows.pitch)),
            Trace("flagged", observed[marked], at[marked], marks.scaled(marks.FLAGGED, 2 * rows.pitch)),
        )
    rows.finish(xlabel, span)
    return rows.figure


def fit_intervals(
    table: pd.DataFrame, *, xlabel: str, wording: Wording = None, limits: str = _LIMITS
) -> Figure:
    """One panel per scale, and one row per label through all panels.

    The pale bar runs from `lower` to `upper`, and the legend calls it `limits`. The stroke in it is
    `expected`. `observed` is a black dot, or an orange diamond if flagged.

    Columns: scale, label, observed, expected, lower, upper, flag.
    """
    at, names = tables.rows(table, "label", tables.levels(table, "scale")[0])
    return _fit(table, at, labels.worded(names, wording), xlabel, limits, apart=False)


def pair_intervals(
    table: pd.DataFrame, *, xlabel: str, wording: Wording = None, limits: str = _LIMITS
) -> Figure:
    """As `fit_intervals`, but each scale has its own rows, in the table's order from the top.

    If the table has the columns item_1 and item_2 they make the label, so that shortening loses neither.
    """
    if "item_1" in table and "item_2" in table:
        items = labels.worded([*map(str, table["item_1"]), *map(str, table["item_2"])], wording)
        halves = labels.shorten(items, 2.8 if len(table) <= 12 else 1.8)
        names = [f"{one} – {other}" for one, other in zip(halves, halves[len(table) :], strict=False)]
    else:
        names = [str(label) for label in table["label"]]
    return _fit(table, np.arange(len(table)), names, xlabel, limits, apart=True)
