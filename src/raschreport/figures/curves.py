"""Curves along the trait, or along any other axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from raschreport.figures import grids, labels, tables
from raschreport.figures.grids import Entry, Facets, Key
from raschreport.figures.labels import Wording
from raschreport.figures.marks import (
    BAND,
    CURVE,
    DASHES,
    FLAGGED,
    GUIDE,
    POINT,
    Trace,
    band,
    draw,
    ordered_colours,
    scaled,
    series,
)
from raschreport.figures.theme import INK, MAX_WIDTH

_LOCATION = "Location (logits)"
_POPULATION = {"facecolor": "black", "alpha": 0.08, "linewidth": 0, "zorder": 0}
# Beyond this many categories, shades and dashes no longer tell curves apart.
_FEW_CATEGORIES = 6


def _name_marks(facets: Facets, marks: Sequence[tuple[float, str]], span: tuple[float, float]) -> None:
    """Dashed lines, named above each panel. A name that would touch the one before it goes a line higher."""
    lanes: list[float] = []
    placed = []
    for x, name in sorted(marks):
        text = labels.wrap(name, facets.width / 2)
        middle, half = (x - span[0]) / (span[1] - span[0]) * facets.width, labels.width(text) / 2
        shift = np.clip(middle, half, facets.width - half) - middle
        lane = next((i for i, end in enumerate(lanes) if end + 0.06 <= middle + shift - half), len(lanes))
        lanes[lane : lane + 1] = [middle + shift + half]
        placed.append((x, text, (72 * shift, 2 + 72 * lane * labels.line())))
    for ax in facets.axes:
        for x, text, offset in placed:
            ax.axvline(x, label="mark", **GUIDE)
            ax.annotate(
                text, (x, 1), offset, ax.get_xaxis_transform(), "offset points", ha="center", va="bottom"
            )
        ax.set_title(ax.get_title(), pad=5 + 72 * len(lanes) * labels.line(), linespacing=1.1)


def _name_categories(facets: Facets, names: Sequence[str]) -> None:
    """Level if there is room for that, and otherwise on end."""
    room = facets.width / len(names)
    level = room - 0.05 >= min(labels.width(*names), 0.5)
    texts = labels.shorten(names, room - 0.05, 2) if level else labels.shorten(names, 0.6)
    shown = range(len(names)) if level else labels.thin(len(names), room)
    facets.axes[0].set_xticks(shown, [texts[index] for index in shown])
    for ax in facets.axes:
        ax.tick_params(axis="x", labelrotation=0 if level else 90)


def lines(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    lower: str | None = None,
    upper: str | None = None,
    hue: str | None = None,
    panel: str | None = None,
    xlabel: str,
    ylabel: str,
    marks: Sequence[tuple[Any, str]] = (),
    markers: bool = False,
) -> Figure:
    """A curve for each `hue`, in a band from `lower` to `upper`. The keywords up to `panel` name columns.

    `marks` holds pairs of a value of `x` and a name, each drawn as a dashed vertical line. If `x` is not
    numeric, its values are evenly spaced, and each has a marker with its interval as a vertical line.
    """
    if (lower is None) != (upper is None):
        raise ValueError("Give both `lower` and `upper`, or neither.")
    place, titles = tables.panels(table, panel)
    group, groups = tables.panels(table, hue)
    numeric = pd.api.types.is_any_real_numeric_dtype(table[x])
    names: list[str] = []
    if numeric:
        at = tables.numbers(table, x)[0]
        span = grids.limits(at, [value for value, _ in marks], pad=0.03 if markers or marks else 0)
    else:
        at, names = tables.levels(table, x)
        at = at + (group - (len(groups) - 1) / 2) * min(0.08, 0.5 / len(groups))
        marks, span = [(names.index(str(value)), name) for value, name in marks], (-0.5, len(names) - 0.5)
    styles = [
        series(index)
        | {"ls": DASHES[index % len(DASHES)]}
        | ({} if markers or not numeric else {"marker": ""})
        for index in range(len(groups))
    ]
    key = Key(list(zip(Key.names(groups), styles, strict=True)) if hue else [])
    facets = Facets(titles, key, sharey=True, height=1.7, most_columns=3, headroom=0.15 * bool(marks))
    values = tables.numbers(table, y, *([lower, upper] if lower and upper else []))
    for index, ax in enumerate(facets.axes):
        curves = []
        for member in np.unique(group[place == index]):
            here, style = (place == index) & (group == member), styles[member]
            lone = {"marker": series(member)["marker"]} if here.sum() == 1 else {}
            curves.append(Trace("curve", at[here], values[0, here], style | lone))
            if lower and numeric:
                shade = BAND | {"facecolor": style["color"], "alpha": 0.2}
                band(ax, "interval", at[here], values[1, here], values[2, here], shade)
            elif lower:
                ax.vlines(
                    at[here], values[1, here], values[2, here], color=style["color"], lw=0.9, label="interval"
                )
        draw(ax, *curves)
    facets.axes[0].set(xlim=span, ylim=grids.limits(values))
    if marks:
        _name_marks(facets, marks, span)
    if not numeric:
        _name_categories(facets, names)
    return facets.finish(xlabel, ylabel, whole="x" if pd.api.types.is_integer_dtype(table[x]) else "")


def _name_peaks(ax: Axes, curves: pd.DataFrame, inches: tuple[float, float]) -> None:
    """Write a category's code over its peak, if no curve or code is in the way. `inches` are per unit."""
    known = curves.dropna(subset=["location", "probability"])
    x, y = tables.numbers(known, "location", "probability") * np.array(inches)[:, None]
    left, right = np.array(ax.get_xlim()) * inches[0]
    taken: list[tuple[float, float]] = []
    for code in np.unique(known["code"]):
        own = np.flatnonzero(known["code"] == code)
        peak, text = own[y[own].argmax()], labels.number(code)
        half = labels.width(text) / 2 + 0.01
        middle = np.clip(x[peak], left + half + 0.03, right - half)
        top = y[np.abs(x - middle) <= half].max(initial=y[peak])
        if top <= y[peak] + 0.06 and all(abs(middle - other) >= half + reach for other, reach in taken):
            taken.append((middle, half))
            ax.text(
                middle / inches[0], (top + 0.01) / inches[1], text, ha="center", va="bottom", in_layout=False
            )


def category_curves(table: pd.DataFrame, *, wording: Wording = None) -> Figure:
    """One panel per item, with a line for each category's probability in a band from `lower` to `upper`.

    Higher codes are darker, and neighbouring codes have different dashes. With more than four categories,
    codes also stand over their peaks where there is room. With more than six, the panels are wider.

    Columns: item, code, location, probability, lower, upper.
    """
    item, names = tables.levels(table, "item")
    code, location, probability, lower, upper = tables.numbers(
        table, "code", "location", "probability", "lower", "upper"
    )
    codes, category = np.unique(code, return_inverse=True)
    many, named = len(codes) > _FEW_CATEGORIES, len(codes) > len(DASHES)
    colours = ordered_colours(len(codes), lightest=0.72)
    styles = [
        {"color": colour, "lw": 0.8 if many else 1.1, "ls": DASHES[index % (2 if many else len(DASHES))]}
        for index, colour in enumerate(colours)
    ]
    key = Key(list(zip(map(labels.number, codes), styles, strict=True)), title="Category, with 95% interval")
    columns = 4 if not many else 1 if len(names) <= 3 else 2
    facets = Facets(
        labels.worded(names, wording), key, sharey=True, height=2.3 if many else 1.5, most_columns=columns
    )
    # Many curves crowd into the middle, so the ends where every item has one near-certain answer are cut.
    certain = pd.Series(probability > 0.9).groupby([location, item]).any().groupby(level=0).all()
    shown = certain.index[~certain] if many and (~certain).sum() > 1 else location
    span, top = grids.limits(shown, pad=0), 1.02 + named * 1.3 * labels.line() / facets.height
    facets.axes[0].set(xlim=span, ylim=(0, top))
    for index, ax in enumerate(facets.axes):
        here, curves = item == index, []
        for member in np.unique(category[here]):
            own = here & (category == member)
            curves.append(Trace(f"code {codes[member]:g}", location[own], probability[own], styles[member]))
            shade = BAND | {"facecolor": colours[member], "alpha": 0.12 if many else 0.25}
            band(ax, "interval", location[own], lower[own], upper[own], shade)
        draw(ax, *curves)
        if named:
            _name_peaks(ax, table[here], (facets.width / (span[1] - span[0]), facets.height / top))
    figure = facets.finish(_LOCATION, "Probability")
    facets.axes[0].set_yticks([0, 0.5, 1])
    return figure


def characteristic_curves(
    table: pd.DataFrame, *, ylabel: str = "Mean item score", wording: Wording = None
) -> Figure:
    """One panel per item: a blue line through `expected`, in a band from `lower` to `upper`.

    Each bin's `observed` is a black dot, or an orange diamond if it lies outside the band. Each panel has
    its own vertical range, since an item's whole scale would hide the departures that matter.

    Columns: item, location, observed, expected, lower, upper.
    """
    item, names = tables.levels(table, "item")
    values = tables.numbers(table, "location", "observed", "expected", "lower", "upper")
    location, observed, expected, lower, upper = values
    outside = (observed < lower - 1e-9) | (observed > upper + 1e-9)
    dot, diamond, curve = scaled(POINT, 0.07), scaled(FLAGGED, 0.07), CURVE | {"lw": 0.8}
    entries: list[Entry] = [
        ("Observed", dot),
        *[("Observed, outside the band", diamond)] * bool(outside.any()),
        ("Expected, with 95% of replicates", BAND, curve),
    ]
    facets = Facets(labels.worded(names, wording), Key(entries), sharey=False)
    facets.axes[0].set_xlim(grids.limits(location))
    for index, ax in enumerate(facets.axes):
        here = item == index
        ax.set_ylim(grids.limits(values[1:, here], pad=0.08))
        band(ax, "replicated", location[here], lower[here], upper[here], BAND)
        lone = {"marker": "_", "mec": CURVE["color"]} if here.sum() == 1 else {}
        draw(ax, Trace("expected", location[here], expected[here], curve | lone))
        ax.plot(location[here & ~outside], observed[here & ~outside], label="observed", **dot)
        ax.plot(location[here & outside], observed[here & outside], label="outside", **diamond)
    return facets.finish(_LOCATION, ylabel)


def group_curves(
    table: pd.DataFrame,
    *,
    ylabel: str = "Mean item score",
    wording: Wording = None,
    first: Sequence[str] = (),
) -> Figure:
    """Titled panels in which each group has its own colour and shape. The items in `first` lead.

    Markers joined by a solid line are `observed`; the thin dashed line of the same colour is `expected`.

    Columns: panel, group, location, observed, expected; and item, unless the panels are named after theirs.
    """
    place, titles = tables.levels(table, "panel")
    group, groups = tables.levels(table, "group")
    item_of = dict(zip(place, map(str, table["item" if "item" in table else "panel"]), strict=True))
    rank = {str(item): index for index, item in enumerate(first)}
    order = sorted(range(len(titles)), key=lambda index: rank.get(item_of[index], len(first)))
    titles = labels.worded([titles[index] for index in order], wording, [item_of[index] for index in order])

    location, observed, expected = values = tables.numbers(table, "location", "observed", "expected")
    solid, thin = {"ls": "-", "lw": 0.9, "ms": 3.2}, {"lw": 0.6, "ls": (0, (3, 2))}
    entries: list[Entry] = [(name, series(index) | solid) for index, name in enumerate(Key.names(groups))]
    entries += [("Observed", solid | {"color": INK}), ("Expected", thin | {"color": INK})]
    facets = Facets(titles, Key(entries), sharey=False, most_columns=3 if len(titles) <= 9 else 4)
    facets.axes[0].set_xlim(grids.limits(location))
    for index, ax in zip(order, facets.axes, strict=True):
        ax.set_ylim(grids.limits(values[1:, place == index], pad=0.08))
        curves = []
        for member in np.unique(group[place == index]):
            here, style = (place == index) & (group == member), series(member)
            curves.append(Trace("expected", location[here], expected[here], thin | {"color": style["color"]}))
            curves.append(Trace("observed", location[here], observed[here], style | solid))
        draw(ax, *curves)
    return facets.finish(_LOCATION, ylabel)


def information(table: pd.DataFrame) -> Figure:
    """One column per scale, all on the same ranges.

    Above: `information` as a line in a band from `lower` to `upper`. Below: `se` as a line, which leaves
    the panel where it passes three times the lowest `se` of the least precise scale. The grey shape
    behind both is `density`, scaled to the panel: the vertical axes do not apply to it.

    Columns: scale, location, information, lower, upper, se, density.
    """
    place, titles = tables.panels(table, "scale")
    location, amount, lower, upper, se, density = tables.numbers(
        table, "location", "information", "lower", "upper", "se", "density"
    )
    key = Key([("Estimate", CURVE), ("95% interval", BAND), ("Population density", _POPULATION)])
    em, height, width = labels.em(), 1.0, MAX_WIDTH if len(titles) > 1 else 4.6
    room = (width - grids.Y_AXIS * em) / len(titles) - 2 * grids.GAP * em
    margins = (grids.X_AXIS + 3 * grids.GAP) * em
    figure, axes = grids.grid(
        [height] * 2, len(titles), [key], margins=margins, width=width, sharex=True, sharey="row"
    )
    best = max(grids.limits(se[place == index], pad=0)[0] for index in range(len(titles)))
    tops = grids.limits(amount, upper, 0)[1], grids.limits(np.minimum(se, 3 * best), 0)[1]
    for index, title in enumerate(labels.shorten(titles, room)):
        here, (above, below) = place == index, axes[:, index]
        above.set_title(title)
        shape = 0.6 * density[here] / grids.limits(density[here], 0)[1]
        for ax, top, name in zip(axes[:, index], tops, ("Information", "Standard error"), strict=True):
            ax.set(xlim=grids.limits(location, pad=0), ylim=(0, top))
            band(ax, "density", location[here], 0, shape * top, _POPULATION)
            draw(ax, Trace(name.lower(), location[here], (amount if ax is above else se)[here], CURVE))
            ax.set_ylabel("" if index else name)
        band(above, "interval", location[here], lower[here], upper[here], BAND)
    for ax in axes[:, 0]:
        grids.space_ticks(ax, "y", height)
    grids.space_ticks(below, "x", room)
    grids.label_x(list(axes.flat), len(titles), _LOCATION, room)
    figure.align_ylabels(axes[:, 0])
    return figure


def cutoffs(table: pd.DataFrame, *, marks: Sequence[tuple[float, str]]) -> Figure:
    """A curve for each cut-off, over the population's `density`, which is scaled to the panel.

    `marks` holds each cut-off's measure and name. Columns: cutoff, location, probability, density.
    """
    member = tables.levels(table, "cutoff")[0]
    location, chance, density = tables.numbers(table, "location", "probability", "density")
    key = Key([("Chance of reaching the cut-off", CURVE), ("Population density", _POPULATION)])
    facets, span = Facets([""], key, sharey=True, height=1.3, headroom=0.15), grids.limits(location, pad=0)
    ax, first = facets.axes[0], member == 0
    ax.set(xlim=span, ylim=(0, 1.02))
    band(ax, "density", location[first], 0, 0.6 * density[first] / density.max(), _POPULATION)
    draw(ax, *(Trace("chance", location[member == j], chance[member == j], CURVE) for j in np.unique(member)))
    _name_marks(facets, marks, span)
    return facets.finish(_LOCATION, "Probability")
