"""Figures of posteriors, likelihoods and information, in the report's theme."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from raschreport.figures.labels import shorten
from raschreport.figures.marks import DASHES, Style, Trace, draw, sample
from raschreport.figures.theme import INK, MAIN, MAX_WIDTH, MUTED, SERIES, new_figure, themed
from raschreport.kernels import Floats

if TYPE_CHECKING:
    from raschreport.traits.posterior import Posterior

_CURVES = {
    "density": "Posterior density",
    "log_density": "Log posterior density",
    "cdf": "Cumulative probability",
}
KINDS = (*_CURVES, "violin")

# Viridis without its yellow end, which is faint on white.
_SHADES = ListedColormap(colormaps["viridis"](np.linspace(0, 0.8, 256)))


def _traces(z: Floats, curve: Floats, style: Style) -> list[Trace]:
    """One for each finite stretch, so that no line crosses a gap."""
    gaps = np.flatnonzero(~np.isfinite(curve))
    return [Trace("curve", *run, style) for run in zip(np.split(z, gaps), np.split(curve, gaps), strict=True)]


def _draw_curves(figure: Figure, axes: Axes, z: Floats, curves: Floats, labels: Sequence[str]) -> list[Style]:
    """A few curves get a legend. Many are shaded in order and get a colour bar. Returns the styles."""
    last = len(curves) - 1
    few = last < len(SERIES)
    styles: list[Style] = [
        {"color": SERIES[i], "ls": DASHES[i % len(DASHES)]}
        if few
        else {"color": _SHADES(i / last), "lw": 0.7}
        for i in range(last + 1)
    ]
    draw(axes, *(run for pair in zip(curves, styles, strict=True) for run in _traces(z, *pair)))
    axes.set_xlabel("Trait")
    axes.margins(x=0)
    if few:
        figure.legend(list(map(sample, styles)), shorten(labels, 2), loc="outside right upper")
        return styles
    bar = figure.colorbar(ScalarMappable(Normalize(0, last), _SHADES), ax=axes)
    ticks = np.linspace(0, last, 6).round().astype(int).tolist()
    bar.set_ticks(ticks, labels=shorten((labels[i] for i in ticks), 2))
    return styles


def _violins(post: "Posterior", z: Floats, labels: list[str]) -> Figure:
    figure = new_figure(MAX_WIDTH, 1 + max(0.22 * len(labels), 1.2))
    axes, rows = figure.subplots(), np.arange(len(labels))
    for row, density in enumerate(post.density(z)):
        half = 0.42 * density / (density.max() or 1)
        axes.fill_between(z, row - half, row + half, where=half > 0.002, color=MAIN, alpha=0.25, lw=0)
    summary = post.summary()
    axes.hlines(rows, summary["lower"], summary["upper"], color=MAIN, lw=1)
    axes.plot(summary["mean"], rows, "o", color=MAIN, ms=3.5)
    axes.set_yticks(rows, shorten(labels, 2.2))
    axes.set(xlim=(z.min(), z.max()), ylim=(len(labels) - 0.4, -0.6))
    axes.set_xlabel("Trait: posterior with its mean and 95% interval")
    return figure


def posteriors(post: "Posterior", kind: str, z: Floats | None, labels: list[str]) -> Figure:
    if z is None:
        # Quantiles give a narrow posterior its share of points; a heavy tail is not followed to its end.
        marks = post.quantile(np.linspace(0.025, 0.975, max(2, 200 // len(post))))
        margin = (marks.max() - marks.min()) / 2
        ends = post.quantile([0.0005, 0.9995])
        low, high = max(ends.min(), marks.min() - margin), min(ends.max(), marks.max() + margin)
        z = np.union1d(np.linspace(low, high, 401), marks)
    with themed():
        if kind == "violin":
            return _violins(post, z, labels)
        figure = new_figure(MAX_WIDTH, 3)
        axes = figure.subplots()
        _draw_curves(figure, axes, z, getattr(post, kind)(z), labels)
        axes.set_ylabel(_CURVES[kind])
        if kind != "log_density":
            axes.set_ylim(bottom=0)
        return figure


def around(marks: Floats) -> Floats:
    """Trait values that take in every finite mark, with room on each side."""
    found = marks[np.isfinite(marks)]
    low, high = (found.min(), found.max()) if found.size else (0, 0)
    margin = (high - low) / 3 or 4
    return np.linspace(low - margin, high + margin, 401)


def likelihoods(
    z: Floats, curves: Floats, marks: Floats, depth: float, level: float, labels: list[str]
) -> Figure:
    """Curves relative to their maxima, and beneath them each one's lower bound, estimate and upper bound."""
    with themed():
        strip = min(0.15 + 0.12 * len(labels), 2.5)
        figure = new_figure(MAX_WIDTH, 3 + strip)
        axes, below = figure.subplots(2, sharex=True, height_ratios=[2.5, strip])
        styles = _draw_curves(figure, axes, z, curves, labels)
        axes.axhline(-depth, color=MUTED, lw=0.6)
        axes.set(xlabel="", ylabel="Log-likelihood minus its maximum", ylim=(-3 * depth, 0.1 * depth))
        shown = np.clip(marks, z.min(), z.max())
        for row, own in enumerate(styles):
            style = own | {"clip_on": False, "ms": 4}
            below.plot(shown[row, ::2], [row, row], **style)
            for point, mark, inside in zip(shown[row], marks[row], "|o|", strict=True):
                below.plot(
                    point, row, marker="<" if mark < point else ">" if mark > point else inside, **style
                )
        below.set(xlim=(z.min(), z.max()), ylim=(len(labels) - 0.3, -0.7), yticks=[])
        below.spines["left"].set_visible(False)
        arrows = "; an arrow continues off the axis" if ((marks < shown) | (marks > shown)).any() else ""
        below.set_xlabel(f"Trait: estimate and {100 * level:g}% profile interval{arrows}")
        return figure


def information(z: Floats, by_item: Floats, names: Sequence[str], test: bool) -> Figure:
    with themed():
        figure = new_figure(MAX_WIDTH, 3)
        row = figure.subplots(1, 1 + test, squeeze=False)[0]
        if test:
            draw(row[0], *_traces(z, by_item.sum(axis=1), {"color": INK}))
            row[0].set(xlabel="Trait", ylabel="Test information", xlim=(z.min(), z.max()), ylim=(0, None))
        _draw_curves(figure, row[-1], z, by_item.T, [str(name) for name in names])
        row[-1].set(ylabel="Item information", ylim=(0, None))
        return figure
