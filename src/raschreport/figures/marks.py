"""Many marks of one style as one artist, which draws fast and saves small.

Each artist's label says what it shows.
"""

from typing import Any, Protocol

import numpy as np
import seaborn
from matplotlib.artist import Artist
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from numpy.typing import ArrayLike

from raschreport.figures.theme import COLOURS, SERIES

type Style = dict[str, Any]

POINT: Style = {"marker": "o", "ms": 3.8, "color": COLOURS["ink"], "mew": 0, "ls": "none", "zorder": 4}
FLAGGED: Style = POINT | {"marker": "D", "ms": 4.6, "mfc": COLOURS["flag"], "mew": 0.5}
INTERVAL: Style = {"color": COLOURS["ink"], "lw": 0.8}
CURVE: Style = {"color": COLOURS["main"], "lw": 1.2}
GUIDE: Style = {"color": COLOURS["muted"], "lw": 0.6, "ls": (0, (4, 2)), "zorder": 1.5}
BAND: Style = {"fc": COLOURS["band"]}
_SHAPES = "os^Dv<>pPX*h"


class Surface(Protocol):
    """Anything that places an artist by its data coordinates."""

    def add_artist(self, artist: Artist, /) -> Artist: ...


def _columns(*values: ArrayLike) -> list[np.ndarray]:
    return list(np.broadcast_arrays(*(np.atleast_1d(np.asarray(value, dtype=float)) for value in values)))


def line(on: Surface, label: str, x: ArrayLike, y: ArrayLike, style: Style) -> None:
    """A line, or points if the style has no line. Missing values leave gaps."""
    xs, ys = _columns(x, y)
    if xs.size:
        on.add_artist(Line2D(xs, ys, label=label, **style))


def segments(
    on: Surface, label: str, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], style: Style
) -> None:
    x0, x1, y0, y1, gap = _columns(*x, *y, np.nan)
    line(on, label, np.column_stack([x0, x1, gap]).ravel(), np.column_stack([y0, y1, gap]).ravel(), style)


def _fill(on: Surface, label: str, outlines: list[np.ndarray], style: Style) -> None:
    if outlines:
        closed = [np.vstack([outline, outline[:1]]) for outline in outlines]
        path = Path.make_compound_path(*(Path(outline, closed=True) for outline in closed))
        on.add_artist(PathPatch(path, label=label, **({"lw": 0, "ec": "none"} | style)))


def boxes(
    on: Surface, label: str, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], style: Style
) -> None:
    x0, x1, y0, y1 = _columns(*x, *y)
    corners = np.column_stack([x0, y0, x1, y0, x1, y1, x0, y1])
    shown = np.isfinite(corners).all(axis=1) & (x0 != x1) & (y0 != y1)
    _fill(on, label, list(corners[shown].reshape(-1, 4, 2)), style)


def band(on: Surface, label: str, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, style: Style) -> None:
    """The area between two curves. Missing values leave gaps."""
    points = np.column_stack(_columns(x, lower, upper))
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    runs = [points[run] for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)]
    _fill(on, label, [np.vstack([run[:, :2], run[::-1, ::2]]) for run in runs if len(run) > 1], style)
    # A point without neighbours has no area.
    for x0, low, high in (run[0] for run in runs if len(run) == 1):
        stroke = {"color": style["fc"], "alpha": style.get("alpha"), "lw": 4, "zorder": 1}
        segments(on, label, (x0, x0), (low, high), stroke)


def scaled(style: Style, room: float) -> Style:
    """The style with its marker and line reduced to suit rows that are `room` inches apart."""
    factor = float(np.clip(room / 0.085, 0.35, 1))
    return style | {key: style[key] * factor for key in ("ms", "mew", "lw") if key in style}


def ordered_colours(count: int, *, lightest: float = 0.9) -> list[str]:
    """From light to dark, so that the order survives in greyscale."""
    colours = seaborn.color_palette("mako", as_cmap=True)
    return [to_hex(colours(at)) for at in np.linspace(lightest, 0.22 if count > 2 else 0.4, count)]


def ink_on(colour: str) -> str:
    """The colour for text on this background."""
    luminance = np.dot(np.power(to_rgb(colour), 2.2), (0.2126, 0.7152, 0.0722))
    return "black" if luminance > 0.2 else "white"


def series(index: int) -> Style:
    """A colour and a shape for one of several groups."""
    return {"color": SERIES[index % len(SERIES)], "marker": _SHAPES[index % len(_SHAPES)]}
