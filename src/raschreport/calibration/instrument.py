"""One calibrated scale: how its answers are coded, and the models that turn them into measures."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from raschreport.kernels import Ints
from raschreport.models.scores import Patterns, Scores
from raschreport.responses.coding import MISSING, Column, Derived
from raschreport.responses.groups import SMALLEST_GROUP
from raschreport.responses.model import Item, Responses
from raschreport.responses.phrases import counted, listed
from raschreport.statistics import persons
from raschreport.statistics.change import person_change
from raschreport.statistics.persons import Calibrated

# Stands for the groups that are too small to be named.
OTHERS = "(any other)"


@dataclass(frozen=True, eq=False)
class Instrument:
    items: tuple[Item, ...]
    lowest: int
    # For each variable that splits an item: its groups, and how they follow from its column.
    groups: dict[str, tuple[str, ...]]
    group_coding: dict[str, Column]
    # By name, with "pcm" first, and the one that the report was about.
    models: Mapping[str, Calibrated]
    reported: str
    people: int
    # The questionnaire's items that were dropped, or that did not vary.
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, responses: Responses, models: Mapping[str, Calibrated], reported: str) -> "Instrument":
        """Takes the coding alone from `responses`, and no name of a small group."""
        groups, group_coding, small = {}, {}, {}
        for variable in dict.fromkeys(split.variable for item in responses.items for split in item.splits):
            sizes = responses.sizes(variable)
            small[variable] = {str(name) for name, size in sizes.items() if size < SMALLEST_GROUP}
            names, coding = tuple(responses.groups[variable].categories), responses.group_coding[variable]
            groups[variable], group_coding[variable] = _pooled(names, coding, small[variable])
        items = tuple(replace(item, coding=_unnamed(item.coding, small)) for item in responses.items)
        people, left_out = int(responses.independent.sum()), tuple(responses.left_out)
        return cls(items, responses.lowest, groups, group_coding, dict(models), reported, people, left_out)

    @property
    def scales(self) -> dict[str, tuple[Scores, Calibrated]]:
        """Each scale, with its model."""
        return {part.name: (part, model) for model in self.models.values() for part in model.parts}

    @property
    def revisions(self) -> list[str]:
        """Sentences on how the items differ from the questionnaire's columns."""
        said = [f"Left out: {listed(self.left_out, len(self.left_out))}."] * bool(self.left_out)
        return said + list(dict.fromkeys(line for item in self.items for line in _revisions(item.coding)))

    def score(self, values: Ints, index: pd.Index) -> pd.DataFrame:
        """The columns of `persons`, from coded responses (people x items)."""
        patterns = Patterns.of(self._calibrated(values))
        return persons.by_row((model.located(patterns) for model in self.models.values()), patterns, index)

    def change(self, before: Ints, after: Ints) -> pd.DataFrame:
        """On the partial credit scale, from the coded responses of the same people in the same order."""
        scores, model = self.scales["pcm"]
        early, late = (
            np.where(values == MISSING, MISSING, values - scores.offset)
            for values in np.split(self._calibrated(np.vstack([before, after])), 2)
        )
        summary = model.summary
        return person_change(early, late, scores.top, summary.thresholds("pcm"), summary.covariance("pcm"))

    def _calibrated(self, values: Ints) -> Ints:
        known = self.scales["pcm"][0]
        nearest = np.clip(values, known.offset, (known.offset + known.top).astype(np.int8))
        beyond = (values != MISSING) & (values != nearest)
        if beyond.any():
            items = listed(self.items[j].name for j in np.flatnonzero(beyond.any(axis=0)))
            warnings.warn(
                f"{counted(int(beyond.sum()), 'response')} to {items} used a category that nobody in "
                "the report's data chose. The nearest calibrated category was scored instead.",
                stacklevel=5,
            )
        return np.where(beyond, nearest, values)


def coding_of(instruments: Sequence[Instrument]) -> Responses:
    """Responses of nobody, with the items of all instruments side by side: all that `encode` needs."""
    items = tuple(item for own in instruments for item in own.items)
    groups = {name: pd.Categorical([], levels) for own in instruments for name, levels in own.groups.items()}
    group_coding = {name: coding for own in instruments for name, coding in own.group_coding.items()}
    nobody = np.zeros((0, len(items)), dtype=np.int8)
    return Responses(
        nobody, items, instruments[0].lowest, pd.RangeIndex(0), groups, group_coding=group_coding
    )


def _pooled(names: tuple[str, ...], coding: Column, small: set[str]) -> tuple[tuple[str, ...], Column]:
    """The groups and their coding, with `OTHERS` in place of the small ones."""
    if not small:
        return names, coding
    kept = [name for name in names if name not in small]
    values = tuple(
        (key, value if value == MISSING else kept.index(names[value]))
        for key, value in coding.values
        if value == MISSING or names[value] in kept
    )
    return (*kept, OTHERS), replace(coding, values=values, otherwise=len(kept))


def _unnamed(coding: Column | Derived | None, small: Mapping[str, set[str]]) -> Column | Derived:
    assert coding is not None
    if isinstance(coding, Column):
        return coding
    if split := coding.within:
        names = (OTHERS if name in small[split.variable] else name for name in split.groups)
        split = replace(split, groups=tuple(dict.fromkeys(names)))
    return replace(coding, parts=tuple(_unnamed(part, small) for part in coding.parts), within=split)


def _revisions(coding: Column | Derived | None) -> Iterator[str]:
    assert coding is not None
    if isinstance(coding, Column):
        yield from [f"Reversed {coding.name}."] * coding.reversed
        return
    for part in coding.parts:
        yield from _revisions(part)
    name = " + ".join(column.name for column in coding.columns)
    if len(coding.parts) > 1:
        yield f"Summed {name}."
    if coding.renumbered:
        yield f"Merged the {len(coding.renumbered)} categories of {name} into {coding.renumbered[-1] + 1}."
    if coding.within:
        yield f"Split {name} by {coding.within.variable}."
