"""The look that all figures share, applied without touching the user's own settings."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import matplotlib
import matplotlib.style
import seaborn as sns
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

from raschreport.errors import DataError

type Theme = Mapping[str, Any]

# The printed page's room, in inches.
MAX_WIDTH = 6.3
MAX_HEIGHT = 7.5

# MAIN and FLAG are the first two colours of the theme's cycle.
MAIN, FLAG, INK, MUTED = "C0", "C1", "#222222", "#707070"
# The palette's grey and yellow are too faint for lines.
SERIES = [sns.color_palette("colorblind").as_hex()[index] for index in (0, 3, 2, 4, 1, 5, 9)] + [INK]

# DejaVu Sans comes with matplotlib. The fonts after it supply the scripts that it lacks.
_FONTS = (
    *("Arial", "Liberation Sans", "DejaVu Sans"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
    *("Arial Unicode MS", "Droid Sans Fallback"),
)
# No theme may turn a "$" in a label into mathematics.
_LITERAL = {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
_NOTEBOOK_DPI = 200
_active: ContextVar[Theme | None] = ContextVar("theme", default=None)


@cache
def _own() -> dict[str, Any]:
    installed = set(fontManager.get_font_names())
    style = dict(sns.axes_style("ticks"))
    for axis in ("xtick", "ytick"):
        style |= {f"{axis}.color": INK, f"{axis}.major.size": 2.5}
        style |= {f"{axis}.major.width": 0.6, f"{axis}.major.pad": 3 if axis == "xtick" else 2}
    return style | {
        "font.family": [font for font in _FONTS if font in installed],
        "font.size": 8,
        "text.color": INK,
        # Unhinted text is as wide in every file type as it was when laid out.
        "text.hinting": "no_hinting",
        # A tick's label is its value, with no offset or power of ten to look for.
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-15, 15),
        "axes.edgecolor": INK,
        "axes.labelcolor": INK,
        "axes.labelpad": 3,
        "axes.linewidth": 0.6,
        "axes.prop_cycle": cycler(color=SERIES),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        "axes.titlepad": 4,
        # A fixed height spares matplotlib a search for one at every draw.
        "axes.titley": 1.0,
        "figure.labelsize": "medium",
        "figure.constrained_layout.hspace": 0,
        "figure.constrained_layout.wspace": 0,
        "figure.constrained_layout.w_pad": 0.05,
        "grid.linewidth": 0.5,
        "legend.frameon": False,
        "legend.borderpad": 0.1,
        "legend.borderaxespad": 0.3,
        "legend.columnspacing": 1.2,
        "legend.handletextpad": 0.5,
        "legend.labelspacing": 0.3,
        "lines.linewidth": 1.1,
        "lines.markersize": 4,
        "lines.solid_capstyle": "butt",
        "patch.force_edgecolor": False,
        # Journals refuse the Type 3 fonts that matplotlib embeds by default.
        "pdf.fonttype": 42,
        "ps.fonttype": 42,
    }


def checked(theme: Theme) -> dict[str, Any]:
    """A copy of a user's rcParams. The backend is the process's, and no part of a look."""
    if not isinstance(theme, Mapping):
        raise DataError('theme= takes matplotlib rcParams, such as seaborn.axes_style("whitegrid").')
    try:
        valid = matplotlib.RcParams({key: theme[key] for key in theme if key != "backend"})
    except (KeyError, ValueError) as error:
        raise DataError(f"matplotlib cannot use this theme: {error.args[0]}") from error
    return {key: value for key, value in valid.items()}


def _settings() -> dict[Any, Any]:
    return _own() | dict(_active.get() or {}) | _LITERAL


@contextmanager
def themed(theme: Theme | None = None) -> Iterator[None]:
    """Apply the report's settings, and `theme` over them. Without one, an enclosing block's theme holds."""
    token = _active.set(_active.get() if theme is None else checked(theme))
    try:
        with matplotlib.style.context("default"), matplotlib.rc_context(_settings()):
            yield
    finally:
        _active.reset(token)


class ThemedFigure(Figure):
    """A figure that keeps its theme when it is saved later, and that a notebook shows without pyplot."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._theme = _settings()

    def draw(self, renderer: RendererBase) -> None:
        # matplotlib makes ticks and looks up colours as it draws, from the settings of that moment.
        with matplotlib.rc_context(self._theme):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(self._theme):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=_NOTEBOOK_DPI)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * _NOTEBOOK_DPI / 2)}


def settle(figure: Figure) -> None:
    """Lay a finished figure out once and for all. While it has a layout engine, each save draws it twice."""
    engine = figure.get_layout_engine()
    if engine is None:
        return
    # Most of the layout's time goes into measuring ticks, again for each spine and each empty label.
    for ax in figure.axes:
        for spine in ax.spines.values():
            spine.set_in_layout(False)
        for axis in (ax.xaxis, ax.yaxis):
            if not axis.get_label_text():
                axis.set_label_coords(0.5, 0.5)
    FigureCanvasAgg(figure)
    engine.execute(figure)
    with matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches, unknown to pyplot. Make and fill it within `themed()`."""
    return ThemedFigure(figsize=(width, height), layout="constrained")
