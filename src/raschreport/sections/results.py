"""The analysis as the sections read it: one model's tables, with items and scales by their names."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import pandas as pd

from raschreport.analysis import Analysis
from raschreport.document.blocks import Figure, Text, md
from raschreport.figures import plot
from raschreport.history import History, Round
from raschreport.models.model import FAMILIES
from raschreport.responses.phrases import listed
from raschreport.sections.causes import Cause, sums_on_the_way
from raschreport.sections.wording import SCALE_NAMES, capital, people, series
from raschreport.sections.wording import count as counted

# With more items, tables and figures that have a row or panel per item go to the supplement.
_MOST_IN_MAIN_TEXT = 15
# No table or figure has rows for more items than this, and no figure more panels.
MOST_ITEMS, _MOST_PANELS = 100, 24

type Rows = Sequence[Sequence[Text]]


def records(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


class Results:
    """It speaks of the reported model; `about` gives the same for another."""

    def __init__(self, analysis: Analysis, history: History | None = None) -> None:
        self.analysis, self.responses, self.settings = analysis, analysis.responses, analysis.settings
        self.history, self.diagnosis = history, analysis.diagnosis
        self.family = FAMILIES[analysis.reported]
        self.items = len(self.responses.items)
        # With occasions, a person fills in several questionnaires.
        self.people, self.questionnaires = analysis.people, int(analysis.patterns.count.sum())
        self.long = self.items > _MOST_IN_MAIN_TEXT
        self.binary = bool(analysis.scores["pcm"].top.max() == 1) and not analysis.hurdle_applies
        self.complete = bool((analysis.patterns.values >= 0).all())
        self.names = {item.column: item.name for item in self.responses.items}
        self.wording = {item.name: item.wording for item in self.responses.items if item.wording}
        # Whether the same people answered on several occasions.
        self.repeated = bool(self.responses.occasions)
        self.numeric = [
            name for name, own in self.responses.covariates.items() if isinstance(own, np.ndarray)
        ]
        self.summed = [item.name for item in self.responses.items if len(item.parts) > 1]
        self._made: dict[Hashable, Any] = {}

    def about(self, model: str) -> "Results":
        other = copy(self)
        other.family = FAMILIES[model]
        return other

    @property
    def others(self) -> list["Results"]:
        """The other models that have results of their own."""
        return [self.about(name) for name in self.analysis.described if name != self.family.name]

    @property
    def reported(self) -> bool:
        return self.family.name == self.analysis.reported

    @property
    def converged(self) -> bool:
        return self.analysis.fits[self.family.name].converged

    @property
    def scales(self) -> tuple[str, ...]:
        return self.family.scales

    @property
    def several(self) -> bool:
        """Whether the model has several scales, which the text must then tell apart."""
        return len(self.scales) > 1

    @cached_property
    def _diagnosed(self) -> list[Cause]:
        with self.analysis.progress.stage("Looking for causes"):
            sums = sums_on_the_way(self.responses, self.diagnosis.outlook)
        return [Cause(own, sums) for own in self.diagnosis.findings]

    @property
    def causes(self) -> list[Cause]:
        """The diagnosed causes that matter, in order."""
        return [own for own in self._diagnosed if own.finding.matters]

    @property
    def minor(self) -> list[Cause]:
        """Those that are beyond chance, and too small to matter."""
        return [own for own in self._diagnosed if not own.finding.matters]

    @property
    def crowded(self) -> bool:
        """Whether the main text has so many further sections that some figures must make room."""
        further = [self.rounds, self.responses.covariates, self.repeated, self.analysis.groupings[1:]]
        return sum(map(bool, [*further, self.several])) > 1

    @property
    def unmendable(self) -> bool:
        """Whether causes matter that no revision answers. Steep items that are better kept do not count."""
        return not self.diagnosis.outlook.worthwhile and not all(own.finding.kept for own in self.causes)

    @cached_property
    def rounds(self) -> list[Round | None]:
        """The rounds before this one."""
        return self.history.rounds(self.analysis) if self.history else []

    def once[T](self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(self, *arguments)`, remembered. It must not depend on which model is in view."""
        if (make, arguments) not in self._made:
            self._made[make, arguments] = make(self, *arguments)
        return cast(T, self._made[make, arguments])

    def _table(self, name: str, scale: str | None) -> pd.DataFrame:
        if scale is not None:
            return self(name)[self(name)["scale"] == scale]
        table = self.analysis.tables[name]
        columns = table.columns.intersection(["item", "item_1", "item_2"])
        return table.assign(**{c: [self.names.get(v) for v in table[c].tolist()] for c in columns})

    def __call__(self, name: str, scale: str | None = None) -> pd.DataFrame:
        """A table of all models, or one scale's rows of it."""
        return self.once(Results._table, name, scale)

    def own(self, name: str) -> pd.DataFrame:
        """This model's rows of a table."""
        table = self(name)
        by_scale = "scale" in table
        return table[table["scale"].isin(self.scales) if by_scale else table["model"] == self.family.name]

    def row(self, name: str, scale: str, **where: Any) -> Any:
        rows = self.rows(name, scale)
        return next(row for row in rows if all(getattr(row, key) == value for key, value in where.items()))

    def rows(self, name: str, scale: str | None = None) -> list[Any]:
        return self.once(Results._rows, name, scale)

    def _rows(self, name: str, scale: str | None) -> list[Any]:
        return records(self(name, scale))

    def informative(self, scale: str) -> int:
        """The people with two or more responses on the scale, and a total that is not extreme."""
        given = self.analysis.one_each(scale).conditional
        return int(given.size[given.informative].sum())

    @cached_property
    def suspects(self) -> list[str]:
        """All items: those that the diagnosis names first, and then by the evidence of misfit."""
        narrow = (c.finding.items for c in self.causes if c.finding.cause not in ("wording", "dimensions"))
        fit = self.own("infit").sort_values(["p_adj", "p_single"], kind="stable")["item"]
        ranked = dict.fromkeys([*(name for own in narrow for name in own), *fit, *self.names.values()])
        known = set(self.names.values())
        return [name for name in ranked if name in known]

    def foremost(
        self, table: pd.DataFrame, most: int = MOST_ITEMS, first: Iterable[str] = ()
    ) -> pd.DataFrame:
        """The rows of at most so many items, chosen from `first` and then from the suspects."""
        present = set(table["item"])
        if len(present) <= most:
            return table
        ranked = [name for name in dict.fromkeys([*first, *self.suspects]) if name in present]
        return table[table["item"].isin(ranked[:most])]

    def left_out(self, shown: pd.DataFrame, whole: pd.DataFrame) -> str | None:
        """What a note says of the items that `foremost` left out."""
        some, every = shown["item"].nunique(), whole["item"].nunique()
        text = f"Only {some:,} of the {every:,} items are shown, flagged ones among them first"
        return f"{text}; the exported tables hold them all." if some < every else None

    def cases(self, count: int) -> str:
        """So many rows of responses: people or, with occasions, questionnaires."""
        return counted(count, "questionnaire") if self.repeated else people(count)

    def model(self, name: str | None = None) -> str:
        return "Rasch model" if self.binary else FAMILIES[name or self.family.name].title

    def on(self, scale: str, sentence: str) -> str:
        """A sentence about one scale, given with a first letter that may be made a capital."""
        return (
            f"For {SCALE_NAMES[scale]}, {sentence}"
            if self.several
            else capital("in all, " * sentence[0].isdigit() + sentence)
        )

    def each(self, parts: Mapping[str, Text]) -> Text:
        """`a for presence and b for severity`."""
        named = [md("{} for {}", part, SCALE_NAMES[scale]) for scale, part in parts.items()]
        return series(named if self.several else list(parts.values()))

    def of(self, scale: str) -> str:
        """The end of a caption."""
        return f", {SCALE_NAMES[scale]} scale" if self.several or not self.reported else ""

    def origin(self, scale: str, own: str) -> str:
        """What follows "logits": `own` if the scale counts from its own thresholds."""
        words = {"anchor": "on the anchor’s metric", "full": "on the full scale’s metric"}
        return words.get(self.analysis.origin(scale), own)

    def label(self, scale: str) -> str:
        return "Rasch" if self.binary else capital(SCALE_NAMES.get(scale, scale))

    def by_scale(self, header: Sequence[Text], rows: Rows, align: str) -> tuple[Sequence[Text], Rows, str]:
        """Header, rows and alignment, given rows that start with their scale's key."""
        if not self.several:
            return header, [row[1:] for row in rows], align
        return ["Scale", *header], [[self.label(str(row[0])), *row[1:]] for row in rows], "l" + align

    def drawing(self, name: str, table: Any, *args: Any, **kwargs: Any) -> Callable[[], Any]:
        if self.binary and isinstance(table, pd.DataFrame):
            table = table.replace({"scale": {"pcm": "rasch"}, "model": {"pcm": "rasch"}})
        return partial(plot, name, table, *args, **kwargs)

    def panels(
        self, key: str, name: str, table: pd.DataFrame, title: str, *, note: str, spare: bool, **rest: Any
    ) -> list[Figure]:
        """Small multiples. The first figure holds the suspects, and further ones are spare."""
        figures: list[Figure] = []
        left = table
        while len(left) and len(figures) * _MOST_PANELS < MOST_ITEMS:
            own = self.foremost(left, _MOST_PANELS)
            left, items = left.drop(own.index), own["item"].unique()
            figures.append(
                Figure(
                    f"{key}_{len(figures) + 1}" if figures else key,
                    f"{title} ({listed(items[:1])} to {listed(items[-1:])})" if figures else title,
                    self.drawing(name, own, wording=self.wording),
                    note=note if figures else f"{note} {self.left_out(own, table) or ''}".strip(),
                    spare=spare or bool(figures),
                    **rest,
                )
            )
        return figures
