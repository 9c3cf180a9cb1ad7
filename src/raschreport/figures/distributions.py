"""How responses, sum scores and draws are distributed."""

import math
from typing import Literal

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from raschreport.figures import grids, labels, marks, tables
from raschreport.figures.grids import Entry, Facets, Key
from raschreport.figures.labels import Wording
from raschreport.figures.marks import Trace
from raschreport.figures.rows import Rows
from raschreport.figures.theme import INK, MAIN

BARS = {"facecolor": MAIN, "alpha": 0.55, "linewidth": 0}
_OBSERVED = {"facecolor": "#c4c4c4", "alpha": 1, "linewidth": 0}
_ZERO = {"facecolor": "#f3c770", "edgecolor": INK, "linewidth": 0.7}
_DOT = marks.POINT | {"color": MAIN, "ms": 3.2}
_CIRCLE = marks.POINT | {"color": MAIN, "alpha": 0.45}
_SOURCES = {"posterior": "Replicated", "prior": "Prior predictive"}
_MOST_SEPARATE_SCORES = 45
_MOST_SHADES = 7
_MOST_VECTOR_POINTS = 200


def histogram(
    ax: Axes, label: str, x: np.ndarray, weights: np.ndarray, edges: np.ndarray, style: marks.Style
) -> None:
    """The sum of the weights in each bin, as one outline. Missing values are left out."""
    known = np.isfinite(x) & (weights > 0)
    if known.any():
        sns.histplot(
            x=x[known],
            weights=weights[known],
            bins=edges.tolist(),
            element="step",
            color=style["facecolor"],
            alpha=style["alpha"],
            linewidth=0,
            label=label,
            ax=ax,
        )


def _inscription(name: str, percent: float, room: float) -> str:
    # Only a whole bar may read 100.
    share = ">99%" if 99.5 <= percent < 100 - 1e-9 else f"{percent:.0f}%"
    spare = room - labels.width(f": {share}")
    choices = (
        [f"{labels.wrap(name, spare)}: {share}"] if name and spare >= min(0.5, labels.width(name)) else []
    )
    choices.append(name if name.isdigit() else share)
    return next((text for text in choices if labels.width(text) <= room), "")


def responses(table: pd.DataFrame, *, wording: Wording = None) -> Figure:
    """One bar per item, split by `share`, from the lowest code (left, lightest) to the highest (darkest).

    The legend gives each code, with its label if all items label it alike. Segments with room show their
    percentage, after their label if the legend could not give it, or their code if there are many shades.

    Columns: item, code, label, share (0 to 1).
    """
    row, names = tables.levels(table, "item")
    code, share = tables.numbers(table, "code", "share")
    codes, category = np.unique(code, return_inverse=True)
    percent = np.zeros((len(names), len(codes)))
    percent[row, category] = 100 * np.nan_to_num(share)
    end = percent.cumsum(axis=1)

    own = np.array(["" if pd.isna(label) else str(label) for label in table["label"]], dtype=object)
    texts = []
    for index, number in enumerate(map(labels.number, codes)):
        label, *others = set(own[category == index])
        texts.append(number if others or label in ("", number) else f"{number}: {label}")
        if not others or len(codes) > _MOST_SHADES:
            own[category == index] = number if len(codes) > _MOST_SHADES else ""
    colours = marks.ordered_colours(len(codes))
    key = Key([(text, {"facecolor": colour}) for text, colour in zip(Key.names(texts), colours, strict=True)])
    rows = Rows(labels.worded(names, wording), [""], [key], pitch=0.2)
    for strip in rows.strips:
        here = strip.holds(row)
        sns.histplot(
            y=row[here],
            weights=percent[row[here], category[here]],
            hue=category[here],
            # seaborn stacks from the last level to the first.
            hue_order=range(len(codes))[::-1],
            palette=colours[::-1],
            multiple="stack",
            discrete=True,
            shrink=0.84,
            alpha=1,
            edgecolor="white",
            linewidth=0.4 * (rows.pitch > 0.06),
            legend=False,
            ax=strip.ax,
        )
        for entry in np.flatnonzero(here) if rows.pitch >= 1.2 * labels.line() else ():
            cell = row[entry], category[entry]
            if text := _inscription(own[entry], percent[cell], percent[cell] / 100 * rows.width - 0.03):
                marks.inscribe(strip.ax, end[cell] - percent[cell] / 2, row[entry], text, colours[cell[1]])
    rows.finish("Share of responses (%)", (0, 100))
    return rows.figure


def sum_scores(table: pd.DataFrame, *, band: Literal["posterior", "prior"] = "posterior") -> Figure:
    """One panel per model. Grey bars are the `observed` counts, with the one at zero amber and outlined.

    Blue dots are `expected`, on lines from `lower` to `upper`. With more than 45 scores they become a
    line in a band, except at zero.

    Columns: model, score, observed, expected, lower, upper.
    """
    place, titles = tables.panels(table, "model")
    score, observed, expected, lower, upper = values = tables.numbers(
        table, "score", "observed", "expected", "lower", "upper"
    )
    separate = np.bincount(place).max() <= _MOST_SEPARATE_SCORES
    whisker: marks.Style = marks.CURVE | {"lw": 0.9}
    entries: list[Entry] = [
        ("Observed", _OBSERVED),
        *[("Observed at zero", _ZERO)] * bool((observed[score == 0] > 0).any()),
        (f"{_SOURCES[band]}, with 95% interval", whisker, _DOT if separate else marks.BAND),
    ]
    facets = Facets(titles, Key(entries), sharey=True, most_columns=3)
    highest = np.nanmax(score, initial=1)
    # Among hundreds of scores the bar at zero grows to the left, so that it can still be seen.
    left = min(-0.5, 0.5 - 0.06 * highest / facets.width)
    at = np.where(score == 0, (left + 0.5) / 2, score)
    facets.axes[0].set(
        xlim=grids.limits(left, highest + 0.5, pad=0.01), ylim=(0, grids.limits(values[1:], 0, 1)[1])
    )
    for index, ax in enumerate(facets.axes):
        zero, rest = (place == index) & (score == 0), (place == index) & (score != 0)
        histogram(ax, "observed", score[rest], observed[rest], np.arange(0.5, highest + 1), _OBSERVED)
        marks.boxes(ax, "zero", (left, 0.5), (0, observed[zero]), _ZERO)
        dotted = zero | rest if separate else zero
        ax.vlines(at[dotted], lower[dotted], upper[dotted], label="interval", **whisker)
        marks.draw(ax, Trace("expected", at[dotted], expected[dotted], _DOT))
        if not separate:
            marks.band(ax, "band", score[rest], lower[rest], upper[rest], marks.BAND)
            marks.draw(ax, Trace("expected", score[rest], expected[rest], whisker))
    return facets.finish("Sum score", "People", whole="xy")


def correlation(draws: ArrayLike, persons: pd.DataFrame, *, lower: float, upper: float) -> Figure:
    """Left: a histogram of the draws, a black bar below it from `lower` to `upper`, and dashes at 1.

    Right: a circle at each distinct pair of locations, larger where more people share it.

    persons: presence, severity, n.
    """
    values = np.ravel(np.asarray(draws, dtype=float))
    values = values[np.isfinite(values)]
    points = tables.numbers(persons, "presence", "severity", "n")
    presence, severity, n = points[:, np.isfinite(points).all(axis=0) & (points[2] > 0)]
    # In square points.
    area = 5 + (n - 1) * min(4, 115 / max(n.max(initial=1) - 1, 1))
    bar = {"color": INK, "lw": 2.2}
    entries: list[Entry] = [("95% interval", bar), ("Perfect correlation", marks.GUIDE)]
    for at in dict.fromkeys([n.argmin(), n.argmax()] if n.size else []):
        text = f"{n[at]:,.0f} {'person' if n[at] == 1 else 'people'}"
        entries.append((text, _CIRCLE | {"ms": math.sqrt(area[at])}))
    width, height = 2.4, 1.8
    figure, [(left, right)] = grids.grid(
        [height], 2, [Key(entries)], margins=(grids.X_AXIS + 1) * labels.em()
    )

    span = grids.limits(values, [lower, upper, 1], pad=0.02)
    # Bars stay wide enough to see, however narrow the posterior is.
    low, high = (values.min(), values.max()) if values.size else (1.0, 1.0)
    step = max((high - low) / 30, (span[1] - span[0]) / 120)
    edges = np.linspace(min(low, high - step), high, max(round((high - low) / step), 1) + 1)
    histogram(left, "draws", values, np.ones_like(values) / len(values) / (edges[1] - edges[0]), edges, BARS)
    top = max(left.get_ylim()[1], 1)
    left.plot([lower, upper], [-0.03 * top] * 2, label="interval", **bar)
    left.axvline(1, label="one", **marks.GUIDE)
    left.set(xlim=span, ylim=(-0.06 * top, top))
    left.set(xlabel="Correlation of presence and severity", ylabel="Posterior density")

    sns.scatterplot(
        x=presence,
        y=severity,
        s=area,
        color=MAIN,
        alpha=_CIRCLE["alpha"],
        linewidth=0,
        label="people",
        legend=False,
        rasterized=len(n) > _MOST_VECTOR_POINTS,
        ax=right,
    )
    right.set(xlim=grids.limits(presence), ylim=grids.limits(severity))
    right.set(xlabel="Presence (logits)", ylabel="Severity (logits)")
    for ax in (left, right):
        grids.space_ticks(ax, "x", width)
        grids.space_ticks(ax, "y", height)
    return figure
