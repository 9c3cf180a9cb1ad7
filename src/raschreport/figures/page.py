"""A figure laid out in inches from its top left corner, from the measured widths of its text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Affine2D

from raschreport.figures import labels, marks
from raschreport.figures.theme import FONT_SIZE, LABEL_SIZE, MAX_WIDTH, new_figure
from raschreport.figures.ticks import Axis, Ticks

# Room, in inches, for the parts round a panel.
MARGIN = 0.06
TITLE = 0.2
X_TICKS = 0.2
X_AXIS = 0.42
Y_LABEL = 0.2

type Entry = tuple[str, *tuple[marks.Style, ...]]

_KEY_LINE = 0.17
_KEY_GAP = 0.16


def y_axis(*ticks: Ticks) -> float:
    """The room for a vertical axis's label and ticks."""
    return Y_LABEL + 0.1 + labels.widest(text for each in ticks for text in each.values())


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> float:
        return self.left + self.width / 2

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


class Key:
    """A legend above the panels. An entry is its text and the styles that make up its sample.

    A group of entries starts a new line unless it fits on the current one.
    """

    def __init__(self, *groups: Sequence[Entry], width: float = MAX_WIDTH):
        self.width = width
        self.lines: list[list[tuple[float, float, str, list[marks.Style]]]] = []
        room = width - 2 * MARGIN
        used = room
        for group in groups:
            # A long list gets shorter entries, so that it leaves the page to the panels.
            columns = 1 if len(group) <= 3 else 2 if len(group) <= 8 else 3
            texts = labels.shorten((entry[0] for entry in group), (room + _KEY_GAP) / columns - 0.46)
            samples = [self._sample_width(entry[1:]) for entry in group]
            sizes = [sample + 0.05 + labels.width(text) for sample, text in zip(samples, texts, strict=True)]
            if used + sum(sizes) + _KEY_GAP * (len(sizes) - 1) > room:
                used = room
            for (_, *styles), text, sample, size in zip(group, texts, samples, sizes, strict=True):
                if used + size > room:
                    self.lines.append([])
                    used = 0.0
                self.lines[-1].append((used, sample, text, styles))
                used += size + _KEY_GAP
        self.height = MARGIN + (_KEY_LINE * len(self.lines) + 0.05 if self.lines else 0)

    @staticmethod
    def _sample_width(styles: Sequence[marks.Style]) -> float:
        if not styles:
            return 0
        return 0.24 if any("fc" not in style and style.get("ls") != "none" for style in styles) else 0.14

    def draw(self, page: "Page") -> None:
        for row, entries in enumerate(self.lines):
            start, sample, text, _ = entries[-1]
            indent = (self.width - start - sample - 0.05 - labels.width(text)) / 2
            y = MARGIN + (row + 0.5) * _KEY_LINE
            for start, sample, text, styles in entries:
                x = indent + start
                for style in styles:
                    if "fc" in style:
                        marks.boxes(page, "key", (x, x + sample), (y - 0.05, y + 0.05), style)
                    else:
                        marks.line(
                            page, "key", [x, x + sample / 2, x + sample], y, style | {"markevery": [1]}
                        )
                page.text(x + sample + 0.05, y, text, ha="left", label="key")


class Page:
    """The figure, with its key drawn. It is as wide as the key was allowed to be."""

    def __init__(self, key: Key, height: float) -> None:
        self.width, self.height = key.width, height
        self.figure = new_figure(self.width, height)
        to_fraction = Affine2D().scale(1 / self.width, -1 / height).translate(0, 1)
        self.inches = to_fraction + self.figure.transFigure
        key.draw(self)

    def add_artist(self, artist: Artist, /) -> Artist:
        artist.set_transform(self.inches)
        return self.figure.add_artist(artist)

    def text(
        self, x: float, y: float, text: str, *, size: float = FONT_SIZE, ha: str = "center", **style: Any
    ) -> None:
        """Text centred on a point, unless `ha` says otherwise."""
        # matplotlib centres by the glyphs at hand, so an accent would push a label into its neighbour.
        drop = 0.33 * size / 72
        x, y = (x + drop, y) if style.get("rotation") else (x, y + drop)
        self.figure.text(x, y, text, transform=self.inches, size=size, ha=ha, rotation_mode="anchor", **style)

    def title(self, box: Box, text: str) -> None:
        size = LABEL_SIZE if box.width >= 1 else FONT_SIZE
        self.text(box.centre, box.top - 0.1, text, size=size, label="title")

    def x_label(self, box: Box, text: str) -> None:
        """Below the box's ticks, moved or shortened as the page's edges demand."""
        [text] = labels.shorten([text], self.width - 2 * MARGIN, LABEL_SIZE)
        half = labels.width(text, LABEL_SIZE) / 2 + MARGIN
        x = min(max(box.centre, half), self.width - half)
        self.text(x, box.bottom + X_TICKS + 0.1, text, size=LABEL_SIZE, label="x label")

    def y_label(self, box: Box, text: str, x: float = 0) -> None:
        """Beside the box, in the strip that starts at `x`."""
        [text] = labels.shorten([text], 2 * min(box.middle, self.height - box.middle) - MARGIN, LABEL_SIZE)
        self.text(x + Y_LABEL / 2, box.middle, text, size=LABEL_SIZE, rotation=90, label="y label")

    def axes(self, box: Box, name: str, x: Axis, y: Axis) -> Axes:
        """Axes with these ranges and ticks."""
        place = (box.left / self.width, 1 - box.bottom / self.height)
        ax = self.figure.add_axes((*place, box.width / self.width, box.height / self.height), label=name)
        ax.set(xlim=x[0], ylim=y[0], facecolor="none")
        for axis, (_, ticks) in ((ax.xaxis, x), (ax.yaxis, y)):
            axis.set_ticks(list(ticks), list(ticks.values()))
        # Fixed positions spare matplotlib from measuring every tick to place labels that are empty.
        ax.xaxis.set_label_coords(0.5, -X_TICKS / box.height)
        ax.yaxis.set_label_coords(-y_axis(y[1]) / box.width, 0.5)
        ax.set_title("", y=1)
        return ax


def unlabelled(ticks: Ticks) -> Ticks:
    return dict.fromkeys(ticks, "")
