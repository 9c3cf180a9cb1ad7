"""Points, curves and bars in the report's styles, with their samples for a legend.

Marks of one kind are one artist, which draws fast and saves small. Its label says what it shows.
"""

from typing import Any, NamedTuple

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from raschreport.figures.theme import FLAG, INK, MAIN, MUTED

# Keywords of a matplotlib line.
type Style = dict[str, Any]

POINT: Style = {"marker": "o", "ms": 3.8, "color": INK, "mec": INK, "mew": 0, "ls": "none", "zorder": 4}
FLAGGED: Style = POINT | {"marker": "D", "ms": 4.4, "mfc": FLAG, "mew": 0.5}
CURVE: Style = {"color": MAIN}
GUIDE: Style = {"color": MUTED, "lw": 0.7, "ls": (0, (4, 2)), "zorder": 1.5}
# Keywords of a patch.
BAND: Style = {"facecolor": MAIN, "alpha": 0.25, "linewidth": 0}

DASHES = ("-", (0, (4, 1.2)), (0, (1.2, 1)), (0, (5, 1, 1.2, 1)))
_SHAPES = "os^Dv<>pPX*h"


def series(index: int) -> Style:
    """The colour and shape of one of several groups."""
    colour = f"C{index}"
    return POINT | {"color": colour, "mec": colour, "mew": 0.7, "marker": _SHAPES[index % len(_SHAPES)]}


def ordered_colours(count: int, *, lightest: float = 0.9) -> list[str]:
    """From light to dark, so that the order survives in greyscale."""
    colours = sns.color_palette("mako", as_cmap=True)
    return [to_hex(colours(at)) for at in np.linspace(lightest, 0.22 if count > 2 else 0.4, count)]


def scaled(style: Style, room: float) -> Style:
    """The style with its marker and line reduced to suit rows that are `room` inches apart."""
    factor = float(np.clip(room / 0.085, 0.35, 1))
    return style | {key: style[key] * factor for key in ("ms", "mew", "lw") if key in style}


def sample(style: Style) -> Line2D | Patch:
    return Patch(**style) if "facecolor" in style else Line2D([], [], **style)


class Trace(NamedTuple):
    """A curve in order of `x`, or points if the style has no line."""

    label: str
    x: np.ndarray
    y: np.ndarray
    style: Style


def draw(ax: Axes, *traces: Trace) -> None:
    """All the traces in one call of seaborn, each call of which is slow. Missing values are left out."""
    known = [(trace, np.isfinite(trace.x) & np.isfinite(trace.y)) for trace in traces]
    known = [(trace, kept) for trace, kept in known if kept.any()]
    if not known:
        return
    x, y = np.hstack([(trace.x[kept], trace.y[kept]) for trace, kept in known])
    units = np.repeat(np.arange(len(known)), [kept.sum() for _, kept in known])
    sns.lineplot(x=x, y=y, units=units, estimator=None, color=INK, legend=False, ax=ax)
    for line, (trace, _) in zip(ax.lines[-len(known) :], known, strict=True):
        line.set(label=trace.label, **trace.style)


def band(ax: Axes, label: str, x: np.ndarray, lower: ArrayLike, upper: ArrayLike, style: Style) -> None:
    """The area between two curves. A lone point has no area, so it gets a bar."""
    order = np.argsort(x)
    lower, upper = (np.broadcast_to(edge, x.shape)[order] for edge in (lower, upper))
    if len(x) == 1:
        ax.vlines(x, lower, upper, color=style["facecolor"], alpha=style.get("alpha"), lw=4, label=label)
    else:
        ax.fill_between(x[order], lower, upper, label=label, **style)


def boxes(
    ax: Axes, label: str, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], style: Style
) -> None:
    """Rectangles between the pairs of edges. They do not move the axes' limits."""
    x0, x1, y0, y1 = np.broadcast_arrays(*map(np.atleast_1d, (*x, *y)))
    corners = np.column_stack([x0, y0, x1, y0, x1, y1, x0, y1])
    corners = corners[np.isfinite(corners).all(axis=1)].reshape(-1, 4, 2)
    ax.add_collection(PolyCollection(list(corners), label=label, **style), autolim=False)


def inscribe(ax: Axes, x: float, y: float, text: str, background: str) -> None:
    """Text on a coloured mark, in black or white, whichever shows better."""
    luminance = np.dot(np.power(to_rgb(background), 2.2), (0.2126, 0.7152, 0.0722))
    ink = "black" if luminance > 0.2 else "white"
    ax.text(x, y, text, color=ink, ha="center", va="center_baseline", in_layout=False)
