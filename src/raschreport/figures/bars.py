"""The distribution of responses to each item."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from raschreport.figures import labels, marks, tables, ticks
from raschreport.figures.page import Key
from raschreport.figures.rows import Rows
from raschreport.figures.theme import theme

_TEXT_PITCH = 0.16


@theme()
def responses(table: pd.DataFrame) -> Figure:
    """One bar per item, split by `share`, from the lowest code (left, lightest) to the highest (darkest).

    The key gives each code, with its label if all items with that code label it alike. Segments with
    room show their percentage, after their label if the key could not give it.

    Columns: item, code, label, share (0 to 1).
    """
    row, names = tables.positions(table, "item")
    codes, category = np.unique(tables.numbers(table, "code"), return_inverse=True)
    wording = np.array(["" if pd.isna(label) else str(label) for label in table["label"]], dtype=object)
    percent = 100 * np.nan_to_num(tables.numbers(table, "share"))
    order = np.argsort(category, kind="stable")
    end = pd.Series(percent[order], index=order).groupby(row[order]).cumsum().sort_index().to_numpy()

    colours = marks.ordered_colours(len(codes))
    entries = []
    for index, code in enumerate(map(labels.number, codes)):
        label, *others = set(wording[category == index])
        if not others:
            wording[category == index] = ""
        text = code if others or label in ("", code) else f"{code}: {label}"
        entries.append((text, {"fc": colours[index]}))
    layout = Rows(
        Key(entries),
        names,
        "Share of responses (%)",
        pitch=(labels.LINE, 0.24),
        compact=_TEXT_PITCH,
        right=0.06,
    )

    span = (0.0, 100.0)
    for block in layout.blocks:
        x = span, ticks.across(span, block.box.width, overhang=0.12)
        ax = block.axes(layout.page, block.box, "responses", x, stripes=False)
        half = 0.4 if layout.pitch > 0.06 else 0.5
        for index, colour in enumerate(colours):
            here = block.holds(row) & (category == index)
            extent = (end[here] - percent[here], end[here])
            style = {"fc": colour, "ec": "white", "lw": 0.4 if half < 0.5 else 0}
            marks.boxes(ax, f"code {codes[index]:g}", extent, (row[here] - half, row[here] + half), style)
        for at in np.flatnonzero(block.holds(row)) if layout.pitch >= _TEXT_PITCH else ():
            if text := _inscription(wording[at], percent[at], percent[at] / 100 * block.box.width - 0.04):
                ink = marks.ink_on(colours[category[at]])
                ax.text(
                    end[at] - percent[at] / 2, row[at], text, color=ink, ha="center", va="center_baseline"
                )
    return layout.page.figure


def _inscription(label: str, percent: float, room: float) -> str:
    # Only a whole bar may read 100.
    text = ">99" if 99.5 <= percent < 100 - 1e-9 else f"{percent:.0f}"
    if label and (spare := room - labels.width(f" ({text})")) >= min(0.5, labels.width(label)):
        return f"{labels.shorten([label], spare)[0]} ({text})"
    return text if labels.width(text) <= room else ""
