"""An earlier metric for a new sample: from a calibration, or from thresholds that were typed in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from raschreport.calibration import file
from raschreport.calibration.calibration import Calibration
from raschreport.calibration.typed import typed_thresholds
from raschreport.errors import DataError
from raschreport.kernels import Floats
from raschreport.models.scores import Patterns, Scores, scores_of
from raschreport.responses.coding import Derived
from raschreport.responses.model import Item, Responses
from raschreport.responses.phrases import argument, quoted
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.drift import Known
from raschreport.statistics.wle import curves

# A category that the anchor expects this many people to choose, and that nobody chose, was not on offer.
_SURELY_CHOSEN = 25


@dataclass(frozen=True, eq=False)
class Anchor:
    # A row for each threshold: metric (its subscale, or ""), scale, item, value (the one that it leads to,
    # counted from 0 for the lowest code) and estimate.
    thresholds: pd.DataFrame
    covariance: Floats
    # What it was made from, as a file's name and text.
    file_name: str
    text: str
    # From a calibration alone: its items, and by metric its people and each scale's population mean and SE.
    items: dict[str, Item] = field(default_factory=dict)
    people: dict[str, int] = field(default_factory=dict)
    means: dict[tuple[str, str], tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any) -> "Anchor":
        """From `anchor=`, or from what `stored` gives."""
        if isinstance(given, Anchor):
            return given
        if isinstance(given, Mapping) and list(given) == ["anchor.json"]:
            given = Calibration(*file.from_text(given["anchor.json"], "The anchor"))
        elif isinstance(given, Mapping) and list(given) == ["anchor.csv"]:
            return cls(
                *typed_thresholds(pd.read_csv(StringIO(given["anchor.csv"]), dtype=str, na_filter=False))
            )
        elif isinstance(given, str | PathLike) and Path(given).suffix.lower() in (".json", ".nc", ""):
            given = Calibration.load(given)
        if isinstance(given, Calibration):
            return cls._of_calibration(given)
        if not isinstance(given, pd.DataFrame | str | PathLike):
            hint = " For a report, use its .calibration." * hasattr(type(given), "calibration")
            raise DataError(
                "anchor= must be a Calibration, its path, or a table with the columns item, threshold and "
                f"estimate, not {type(given).__name__}.{hint}"
            )
        return cls(*typed_thresholds(given))

    @classmethod
    def _of_calibration(cls, calibration: Calibration) -> "Anchor":
        tables, blocks, means = [], [], {}
        for metric, own in calibration.instruments.items():
            for scale, (scores, model) in own.scales.items():
                summary, mean = model.summary, model.summary.population(scale)[0]
                names = [own.items[j].name for j in scores.columns[scores.item_of]]
                columns = {"item": names, "value": _values(scores), "estimate": summary.thresholds(scale)}
                tables.append(pd.DataFrame({"metric": metric, "scale": scale, **columns}))
                blocks.append(summary.covariance(scale))
                means[metric, scale] = float(summary.estimate[mean]), float(summary.se[mean])
        items = {item.name: item for own in calibration.instruments.values() for item in own.items}
        people = {metric: own.people for metric, own in calibration.instruments.items()}
        table = pd.concat(tables, ignore_index=True)
        return cls(table, block_diag(*blocks), "anchor.json", calibration.to_json(), items, people, means)

    @property
    def names(self) -> set[str]:
        return set(self.thresholds.loc[self.thresholds["scale"] == "pcm", "item"])

    @property
    def stored(self) -> dict[str, str]:
        return {self.file_name: self.text}

    def metric(self, items: tuple[Item, ...]) -> str:
        """The subscale that these items belong to, of which some must be in the anchor."""
        table, names = self.thresholds, [item.name for item in items]
        found = table.loc[table["item"].isin(names) & (table["scale"] == "pcm"), "metric"].unique()
        if len(found) > 1:
            raise DataError(
                f"The items belong to the anchor's subscales {quoted(found)}, each on a metric of its own. "
                "Choose one subscale's items, or give the subscales in items=."
            )
        return str(found[0])

    def objections(self, responses: Responses, patterns: Patterns) -> dict[str, str]:
        """By item in common: why its categories cannot be the anchor's."""
        table = self.thresholds[self.thresholds["scale"] == "pcm"]
        names = self.names
        common = {j: item for j, item in enumerate(responses.items) if item.name in names}
        highest, found = table.groupby("item")["value"].max(), {}
        for j, item in common.items():
            old = self.items.get(item.name)
            top, reached = old.top if old else int(highest[item.name]), int(patterns.values[:, j].max())
            settled = item.stated or isinstance(item.coding, Derived)
            if reached > top or item.top < top or (settled and old and old.stated and item.top != top):
                found[item.name] = _other_categories(item, top, max(item.top * settled, reached), old)
            elif old and _merges(old) and _merges(item) and _merges(old) != _merges(item):
                found[item.name] = f'Item "{item.name}" has other categories merged than the anchor has.'
        found = self._turned(responses, patterns, common) | found
        return found | self._unused(responses, patterns, found)

    def _turned(self, responses: Responses, patterns: Patterns, common: dict[int, Item]) -> dict[str, str]:
        """Items that are reversed on one side only, and that run against the rest. Others came reversed."""
        unlike = [j for j, own in common.items() if self.items.get(own.name, own).reversed != own.reversed]
        values = np.where(patterns.values < 0, np.nan, patterns.values)
        centred = np.nan_to_num(
            values - patterns.count @ np.nan_to_num(values) / (patterns.count @ (values >= 0))
        )
        rest = patterns.count * np.delete(centred, unlike, axis=1).sum(axis=1)
        wanted = [own.name for j, own in enumerate(responses.items) if own.reversed != (j in unlike)]
        found = {}
        for j in unlike:
            if rest @ centred[:, j] < 0:
                name, side = common[j].name, "data" if common[j].reversed else "anchor"
                found[name] = (
                    f'Item "{name}" is reversed in the {side} alone, and runs against the other items. '
                    f"Use {argument('reverse', wanted)}."
                )
        return found

    def _unused(self, responses: Responses, patterns: Patterns, barred: Mapping[str, str]) -> dict[str, str]:
        """Items with an end category that nobody chose, though the anchor expects many to."""
        scores, table = scores_of("pcm", patterns), self.thresholds[self.thresholds["scale"] == "pcm"]
        known, found, given = self.known(scores, responses.items, barred), {}, None
        for j, item in enumerate(responses.items):
            own = table[table["item"] == item.name].sort_values("value")
            if not len(own) or not known or item.name in barred:
                continue
            used = np.append(own["value"].min() - 1, own["value"]) - int(scores.offset[j])
            if not (unused := (used < 0) | (used > scores.top[j])).any():
                continue
            everything = np.ones(len(known.rows), dtype=bool)
            given = given or Conditional(scores, known.constraint(len(scores.item_of), everything).offset)
            # People at an extreme total have no finite measure to expect anything from.
            people = given.size * given.mask[:, j] * given.informative
            chances = curves(
                np.nan_to_num(given.wle), own["estimate"].to_numpy(copy=True), np.array([len(own)])
            )
            if chances[0][unused, 0].sum(axis=0) @ people > _SURELY_CHOSEN:
                found[item.name] = (
                    f'Item "{item.name}" uses {scores.top[j] + 1} categories, but has {len(used)} in the '
                    "anchor, which expects many people in the others. Code it as the anchor does, or rename "
                    "it to have it estimated as a new item."
                )
        return found

    def known(self, scores: Scores, items: tuple[Item, ...], barred: Mapping[str, str]) -> Known | None:
        """The thresholds of a scale that the anchor has, but for those of the `barred` items."""
        table = self.thresholds[self.thresholds["scale"] == scores.name]
        place = dict(zip(zip(table["item"], table["value"], strict=True), table.index, strict=True))
        ours = zip((items[j].name for j in scores.columns[scores.item_of]), _values(scores), strict=True)
        pairs = [(row, place[key]) for row, key in enumerate(ours) if key in place and key[0] not in barred]
        if not pairs:
            return None
        rows, theirs = np.array(pairs).T
        return Known(rows, table.loc[theirs, "estimate"].to_numpy(), self.covariance[np.ix_(theirs, theirs)])


def _values(scores: Scores) -> np.ndarray:
    """The value that each threshold leads to."""
    return scores.offset[scores.item_of].astype(int) + scores.step_of


def _merges(item: Item) -> tuple[int, ...]:
    return item.coding.renumbered if isinstance(item.coding, Derived) else ()


def _other_categories(item: Item, top: int, own_top: int, old: Item | None) -> str:
    if old and _merges(old) and own_top > top:
        remedy = (
            "The anchor's were merged. Merge them alike, and anchor there: revise(recode=..., anchor=...)."
        )
    elif own_top < top:
        remedy = "If some were offered but never chosen, list them all in categories=."
    else:
        remedy = "Code it as the anchor does, or rename it to have it estimated as a new item."
    return f'Item "{item.name}" has {own_top + 1} categories, but {top + 1} in the anchor. {remedy}'
