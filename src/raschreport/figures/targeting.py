"""People, thresholds and categories on one logit axis."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from raschreport.figures import grids, labels, marks, tables
from raschreport.figures.distributions import BARS, histogram
from raschreport.figures.grids import Entry, Key
from raschreport.figures.labels import Wording
from raschreport.figures.marks import Trace
from raschreport.figures.rows import Rows, Strip
from raschreport.figures.theme import INK, MAX_WIDTH, MUTED

# The heights of the two histograms, in inches.
_HISTOGRAMS = {"People": 0.6, "Thresholds": 0.4}
# The most width that the notes on skipped categories take, in inches.
_NOTES = 1.15

_MEAN = marks.GUIDE | {"color": INK, "zorder": 3}
_SPREAD = {"facecolor": "black", "alpha": 0.08, "linewidth": 0, "zorder": 0}
_INTERVAL = {"color": INK, "lw": 0.7}
_THRESHOLD = marks.POINT | {"mew": 0.5, "mfc": "white"}
_INESTIMABLE = marks.POINT | {"marker": "x", "mew": 0.7}
_NEVER = marks.FLAGGED | {"marker": "v", "ms": 5.5, "mfc": "white", "mew": 0.7, "zorder": 5}


def _steps_and_bands(
    thresholds: pd.DataFrame, categories: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Both tables with each item's `row` and each category's `colour`, and the rows' names."""
    row, names = tables.levels(pd.DataFrame({"item": [*thresholds["item"], *categories["item"]]}), "item")
    codes, category = np.unique(categories["code"], return_inverse=True)
    bands = categories.assign(
        row=row[len(thresholds) :],
        colour=np.array(marks.ordered_colours(len(codes)))[category],
        never=categories[["start", "end"]].isna().any(axis=1).to_numpy(),
    ).sort_values(["row", "code"], ignore_index=True)
    bands["passed_at"] = bands.groupby("row")["end"].ffill()
    steps = thresholds.assign(row=row[: len(thresholds)], estimable=tables.flags(thresholds, "estimable"))
    steps["step"] = steps.groupby("row").cumcount().to_numpy()
    # An item's k-th threshold leads into its category k + 1, whatever the codes are.
    entered = bands[["row", "colour"]].assign(step=bands.groupby("row").cumcount() - 1)
    return steps.merge(entered, on=["row", "step"], how="left").fillna({"colour": "white"}), bands, names


def _probability(value: float) -> str:
    if not math.isfinite(value):
        return ""
    return f" ({'>.99' if value > 0.995 else '<.01' if value < 0.005 else f'{value:.2f}'[1:]})"


def _note(skipped: pd.DataFrame, room: float, lines: int) -> str:
    """Each code with its probability, or the codes alone if there is no room for more."""
    codes = [labels.number(code) for code in skipped["code"]]
    parts = [code + _probability(p) for code, p in zip(codes, skipped["prob_never"], strict=True)]
    if labels.width(", ".join(parts)) <= room:
        return ", ".join(parts)
    # A tilde stands for a space at which the line must not break.
    whole = labels.wrap(", ".join(part.replace(" ", "~") for part in parts), room, lines).replace("~", " ")
    return labels.wrap(", ".join(codes), room, lines) if whole.endswith("…") else whole


def _draw_bands(strip: Strip, rows: Rows, bands: pd.DataFrame, *, inscribe: bool) -> tuple[float, float]:
    """Draw the bands at the top of each row, and return the part of a row that is left below them."""
    ax, span = strip.ax, strip.ax.get_xlim()
    top, bottom = -0.44, -0.44 + min(0.48, 1.05 * labels.line() / rows.pitch)
    for (code, colour), part in bands[~bands["never"]].groupby(["code", "colour"]):
        start, end = tables.numbers(part, "start", "end").clip(*span)
        y = part["row"].to_numpy()
        style = {"facecolor": colour, "edgecolor": "white", "linewidth": 0.4 * (rows.pitch > 0.1)}
        marks.boxes(ax, f"code {code:g}", (start, end), (y + top, y + bottom), style)
        if inscribe and (bottom - top) * rows.pitch >= labels.em():
            text = labels.number(code)
            for at in np.flatnonzero((end - start) / np.ptp(span) * rows.width >= labels.width(text) + 0.07):
                marks.inscribe(ax, (start[at] + end[at]) / 2, y[at] + (top + bottom) / 2, text, colour)
    x, y = tables.numbers(bands[bands["never"]], "passed_at", "row")
    ax.plot(x, y + (top + bottom) / 2, label="never", **marks.scaled(_NEVER, 0.55 * rows.pitch))
    return bottom, 0.5


def _draw_thresholds(ax: Axes, steps: pd.DataFrame, free: tuple[float, float], pitch: float) -> None:
    # Neighbours take different lanes, so that overlapping intervals can be told apart.
    lanes = int(np.clip((free[1] - free[0]) * pitch / 0.04, 1, min(steps["step"].max() + 1, 4)))
    steps = steps.assign(y=steps["row"] + free[0] + (steps["step"] % lanes + 1) / (lanes + 1) * np.ptp(free))
    shown = steps[steps["estimable"]]
    point, interval = marks.scaled(_THRESHOLD, 0.45 * pitch), marks.scaled(_INTERVAL, 0.45 * pitch)
    ax.hlines(shown["y"], shown["lower"], shown["upper"], label="interval", **interval)
    dots = [
        Trace("threshold", part["estimate"].to_numpy(), part["y"].to_numpy(), point | {"mfc": colour})
        for colour, part in shown.groupby("colour")
    ]
    x, y = tables.numbers(steps[~steps["estimable"]], "estimate", "y")
    marks.draw(ax, *dots, Trace("inestimable", x, y, marks.scaled(_INESTIMABLE, 0.45 * pitch)))


def targeting(
    persons: pd.DataFrame,
    thresholds: pd.DataFrame,
    categories: pd.DataFrame,
    *,
    mean: float,
    sd: float,
    names: dict[int, str] | None = None,
    wording: Wording = None,
) -> Figure:
    """Three panels on one logit axis. Many items go into columns, each under the same two histograms.

    Top: a histogram of people, with a dashed line at `mean` and shading one `sd` to either side.
    Middle: a histogram of the estimable thresholds of all items.
    Bottom: for each item, bands where each category is the most likely, darker for higher codes. Below
    them each threshold is a dot, in the colour of the category that it leads into, on its 95% interval.
    One that is not estimable is a cross without an interval, if it falls within the axis. A white
    triangle marks where a category that is never the most likely is passed over. The right margin gives
    its code and, if there is room, `prob_never`.

    persons: location, n. thresholds (in order within an item): item, estimate, lower, upper, estimable.
    categories: item, code, start, end, prob_never. `names` replaces codes in the legend.
    """
    steps, bands, items = _steps_and_bands(thresholds, categories)
    location, count = tables.numbers(persons, "location", "n")
    informed = tables.numbers(steps[steps["estimable"]], "estimate", "lower", "upper")
    span = grids.limits(location[count > 0], informed, [mean - sd, mean + sd], pad=0.02)
    edges = np.asarray(MaxNLocator(50 if len(items) <= 30 else 30, steps=[1, 2, 2.5, 5]).tick_values(*span))
    span, skipped = (edges[0], edges[-1]), bands[bands["never"]]

    entries: list[Entry] = [
        (f"{text} {labels.number(value, '.2f')}", style)
        for text, value, style in (("Mean", mean, _MEAN), ("± SD", sd, _SPREAD))
        if math.isfinite(value)
    ]
    entries.append(("Threshold, with 95% interval", _INTERVAL, _THRESHOLD))
    if steps.loc[~steps["estimable"], "estimate"].between(*span).any():
        entries.append(("Not estimable", _INESTIMABLE))
    if len(skipped):
        entries.append(("Never the most likely (code at right)", _NEVER))
    shades = bands.groupby("code")["colour"].first()
    texts = Key.names([(names or {}).get(code, labels.number(code)) for code in shades.index])
    swatches: list[Entry] = [(text, {"facecolor": shade}) for text, shade in zip(texts, shades, strict=True)]
    notes = labels.width(*(_note(part, _NOTES, 1) for _, part in skipped.groupby("row")))
    notes = _NOTES if len(skipped) and skipped["row"].value_counts().max() > 2 else notes
    rows = Rows(
        labels.worded(items, wording),
        [""],
        [Key(entries), Key(swatches, title="Most likely category", side="lower")],
        pitch={2: 0.17, 3: 0.25, 4: 0.25, 5: 0.28}.get(len(shades), 0.5),
        least=0.13,
        wanted=skipped["row"],
        above=list(_HISTOGRAMS.values()),
        right=(notes + 0.05) / MAX_WIDTH,
        label_room=1.5 if len(shades) > 2 else MAX_WIDTH,
    )
    rows.stripe()
    rows.strips[0].ax.set_xlim(span)
    for strip, (top, middle) in zip(rows.strips, rows.above.T, strict=True):
        histogram(top, "people", location, count, edges, BARS)
        top.axvspan(mean - sd, mean + sd, label="sd", **_SPREAD)
        top.axvline(mean, label="mean", **_MEAN)
        histogram(
            middle, "thresholds", informed[0], np.ones_like(informed[0]), edges, BARS | {"facecolor": MUTED}
        )
        for ax, (name, height) in zip((top, middle), _HISTOGRAMS.items(), strict=True):
            ax.set(
                xlabel="",
                ylabel=name if strip is rows.strips[0] else "",
                ylim=(0, max(ax.get_ylim()[1], 1.05)),
            )
            grids.space_ticks(ax, "y", height, whole=True)
        free = _draw_bands(strip, rows, bands[strip.holds(bands["row"].to_numpy())], inscribe=not names)
        _draw_thresholds(strip.ax, steps[strip.holds(steps["row"].to_numpy())], free, rows.pitch)
        lines = max(int(rows.pitch / labels.line()), 1)
        for row, part in skipped[skipped["row"].isin(strip.ax.get_yticks())].groupby("row"):
            text = _note(part, max((notes + 0.02) / len(rows.strips), 0.2), lines)
            place = strip.ax.get_yaxis_transform()
            strip.ax.annotate(text, (1, row), (3, 0), place, "offset points", va="center", linespacing=1.1)
    rows.finish("Location (logits)", span)
    rows.figure.align_ylabels(rows.above[:, 0])
    return rows.figure
