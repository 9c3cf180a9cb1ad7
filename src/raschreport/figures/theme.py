"""The look that all figures share, applied without touching the user's own settings."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import matplotlib.style
import seaborn
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

MAX_WIDTH = 6.3
MAX_HEIGHT = 7.5
# Two figures of this height share a page with their captions.
HALF_PAGE = 3.95
FONT_SIZE = 8
LABEL_SIZE = 9

_PALETTE = seaborn.color_palette("colorblind").as_hex()
COLOURS = {
    "main": _PALETTE[0],
    "second": _PALETTE[1],
    "third": _PALETTE[2],
    "flag": _PALETTE[3],
    "band": "#b9d5e6",
    "bars": "#6fa8cc",
    "ink": "#222222",
    "muted": "#707070",
    "faint": "#dddddd",
    "stripe": "#f4f4f4",
}
# For series without an order. The palette's grey and yellow are too faint for lines.
SERIES = [_PALETTE[index] for index in (0, 3, 2, 4, 1, 5, 9)] + [COLOURS["ink"]]

# DejaVu Sans comes with matplotlib. The fonts after it supply the scripts that it lacks.
_FONTS = (
    *("Arial", "Liberation Sans", "DejaVu Sans"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
    *("Arial Unicode MS", "Droid Sans Fallback"),
)
_NOTEBOOK_DPI = 200


@cache
def _settings() -> dict[Any, Any]:
    installed = set(fontManager.get_font_names())
    ink = COLOURS["ink"]
    style = {key: value for key, value in seaborn.axes_style("ticks").items() if key != "image.cmap"}
    for axis in ("xtick", "ytick"):
        style |= {f"{axis}.color": ink, f"{axis}.labelsize": FONT_SIZE}
        style |= {f"{axis}.major.size": 2.5, f"{axis}.major.width": 0.6, f"{axis}.major.pad": 2}
    return style | {
        "font.family": [font for font in _FONTS if font in installed],
        "font.size": FONT_SIZE,
        "text.color": ink,
        "text.parse_math": False,
        "text.usetex": False,
        # Unhinted text is as wide at every resolution as it was when measured.
        "text.hinting": "no_hinting",
        "axes.formatter.use_mathtext": False,
        "axes.formatter.useoffset": False,
        "axes.unicode_minus": True,
        "axes.edgecolor": ink,
        "axes.labelcolor": ink,
        "axes.labelsize": LABEL_SIZE,
        "axes.titlesize": LABEL_SIZE,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=SERIES),
        "legend.fontsize": FONT_SIZE,
        "legend.frameon": False,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "lines.solid_capstyle": "butt",
        "patch.force_edgecolor": False,
    }


@contextmanager
def theme() -> Iterator[None]:
    """Apply the report's settings within a `with` block or a decorated function."""
    # Journals refuse the Type 3 fonts that matplotlib embeds by default.
    with matplotlib.style.context(["default", _settings(), {"pdf.fonttype": 42, "ps.fonttype": 42}]):
        yield


class ThemedFigure(Figure):
    """A figure that keeps the theme when it is saved later, and that a notebook shows without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        # matplotlib makes ticks as it draws, from the settings of that moment.
        with matplotlib.rc_context(_settings()):
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        with theme():
            self.savefig(buffer, format="png", dpi=_NOTEBOOK_DPI)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * _NOTEBOOK_DPI / 2)}


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches, unknown to pyplot. Fill it within `theme()`."""
    with theme():
        return ThemedFigure(figsize=(width, height))
