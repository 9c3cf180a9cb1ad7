"""The analysis as the sections read it, and its scales and models by name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from raschreport.analysis import Analysis
from raschreport.document.blocks import Figure, Text, md
from raschreport.figures import plot
from raschreport.models.model import FAMILIES
from raschreport.responses.coding import Column, Derived
from raschreport.responses.phrases import listed
from raschreport.sections.wording import SCALE_NAMES, capital, series

# With more items, tables and figures that have a row or panel per item go to the supplement.
_MOST_IN_MAIN_TEXT = 15
_MOST_PANELS = 24

type Rows = Sequence[Sequence[Text]]


def records(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


class Results:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.responses, self.settings = analysis, analysis.responses, analysis.settings
        self.scales = list(analysis.scales)
        self.hurdle = "hurdle" in analysis.models
        self.items = len(self.responses.items)
        self.people = int(analysis.patterns.count.sum())
        self.long = self.items > _MOST_IN_MAIN_TEXT
        self.binary = bool(analysis.scores["pcm"].top.max() == 1) and not self.hurdle
        self.complete = bool((analysis.patterns.values >= 0).all())
        self.names = {item.column: item.name for item in self.responses.items}
        self._tables: dict[str, pd.DataFrame] = {}

    def __call__(self, name: str, scale: str | None = None) -> pd.DataFrame:
        """A table, or one scale's rows of it, with items by their display names."""
        if name not in self._tables:
            table = self.analysis.tables[name]
            columns = table.columns.intersection(["item", "item_1", "item_2"])
            self._tables[name] = table.assign(**{c: [self.names.get(v) for v in table[c]] for c in columns})
        table = self._tables[name]
        return table if scale is None else table[table["scale"] == scale]

    def row(self, name: str, scale: str, **where: Any) -> Any:
        rows = self.rows(name, scale)
        return next(row for row in rows if all(getattr(row, key) == value for key, value in where.items()))

    def rows(self, name: str, scale: str | None = None) -> list[Any]:
        return records(self(name, scale))

    def informative(self, scale: str) -> int:
        """The people with two or more responses on the scale, and a total that is not extreme."""
        given = self.analysis.scales[scale].conditional
        return int(given.size[given.informative].sum())

    def derived(self, by: Callable[[Derived], bool]) -> list[str]:
        """The items that went through such a step in any round of revision."""

        def did(coding: Column | Derived | None) -> bool:
            return isinstance(coding, Derived) and (by(coding) or any(map(did, coding.parts)))

        return [item.name for item in self.responses.items if did(item.coding)]

    def model(self, name: str = "pcm") -> str:
        return "Rasch model" if self.binary else FAMILIES[name].title

    def where(self, scale: str) -> str:
        return f"on the {SCALE_NAMES[scale]} scale" if self.hurdle else f"under the {self.model()}"

    def on(self, scale: str) -> str:
        """The start of a sentence about one scale."""
        return capital(self.where(scale))

    def each(self, parts: Mapping[str, Text]) -> Text:
        """`a for the partial credit scale, b for presence and c for severity`."""
        if not self.hurdle:
            return parts["pcm"]
        names = SCALE_NAMES | {"pcm": "the partial credit scale"}
        return series([md("{} for {}", part, names[scale]) for scale, part in parts.items()])

    def of(self, scale: str) -> str:
        """The end of a caption."""
        return f", {SCALE_NAMES[scale]} scale" if self.hurdle else ""

    def label(self, scale: str) -> str:
        return "Rasch" if self.binary else capital(SCALE_NAMES.get(scale, scale))

    def by_scale(self, header: Sequence[Text], rows: Rows, align: str) -> tuple[Sequence[Text], Rows, str]:
        """Header, rows and alignment, given rows that start with their scale's key."""
        if not self.hurdle:
            return header, [row[1:] for row in rows], align
        return ["Scale", *header], [[self.label(str(row[0])), *row[1:]] for row in rows], "l" + align

    def drawing(self, name: str, table: Any, *args: Any, **kwargs: Any) -> Callable[[], Any]:
        if self.binary and isinstance(table, pd.DataFrame):
            table = table.replace({"scale": {"pcm": "rasch"}, "model": {"pcm": "rasch"}})
        return partial(plot, name, table, *args, **kwargs)

    def panels(self, key: str, name: str, table: pd.DataFrame, title: str, **rest: Any) -> list[Figure]:
        """Small multiples, in as many figures of about equal size as the items need."""
        items = table["item"].unique()
        pages = -(-len(items) // _MOST_PANELS)
        figures = []
        for page in range(pages):
            own = items[page * len(items) // pages : (page + 1) * len(items) // pages]
            draw = self.drawing(name, table[table["item"].isin(own)])
            heading = f"{title} ({listed(own[:1])} to {listed(own[-1:])})" if pages > 1 else title
            figures.append(Figure(f"{key}_{page + 1}" if page else key, heading, draw, **rest))
        return figures
