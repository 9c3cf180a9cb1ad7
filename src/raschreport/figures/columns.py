"""A row of panels that share both axes."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from raschreport.figures import ticks
from raschreport.figures.page import MARGIN, Box, Page, unlabelled

_GAP = 0.16


def side_by_side(page: Page, left: float, top: float, height: float, count: int) -> list[Box]:
    width = (page.width - left - MARGIN - (count - 1) * _GAP) / count
    return [Box(left + index * (width + _GAP), top, width, height) for index in range(count)]


def shared_axes(
    page: Page,
    boxes: Sequence[Box],
    names: Sequence[str],
    x: ticks.Axis,
    y: ticks.Axis,
) -> list[Axes]:
    """Only the first panel labels its vertical ticks."""
    return [
        page.axes(box, name, x, (y[0], unlabelled(y[1])) if index else y)
        for index, (box, name) in enumerate(zip(boxes, names, strict=True))
    ]


def around(boxes: Sequence[Box]) -> Box:
    return boxes[0]._replace(width=boxes[-1].right - boxes[0].left)
