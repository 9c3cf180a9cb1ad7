"""One round of revision: drop and reverse items, merge categories, sum items, split items by group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError
from raschreport.read import limits
from raschreport.responses.cautions import find_cautions
from raschreport.responses.cells import as_list, key_of
from raschreport.responses.coding import MISSING, Column, Derived, Split
from raschreport.responses.groups import SMALLEST_GROUP
from raschreport.responses.model import Item, Responses
from raschreport.responses.names import Names
from raschreport.responses.notes import left_out_notes, reversal_notes
from raschreport.responses.occasions import require_pairs
from raschreport.responses.phrases import agree, counted, listed, quoted
from raschreport.responses.scale import may_be_shorter
from raschreport.responses.scoring import mirrored

type Entry = tuple[Item, NDArray[np.int8]]

# A sum is named for its parts while that fits a table's column or a figure's axis.
LONGEST_NAME = 14


def revise(
    responses: Responses,
    *,
    drop: Any = None,
    reverse: Any = None,
    recode: Any = None,
    combine: Any = None,
    split: Any = None,
    taken: Sequence[str] = (),
) -> tuple[Responses, str]:
    """The revised responses and a description. Steps run in the order of the arguments.

    No new item gets a name that is `taken`, as those of other subscales are.
    """
    for name, value in (("recode", recode), ("split", split)):
        if value is not None and not isinstance(value, Mapping):
            example = "{3: 2}" if name == "recode" else '{"q3": "gender"}'
            raise DataError(f"{name}= must be a mapping, such as {example}.")
    work = _Round(responses, taken)
    work.drop(drop)
    work.reverse(reverse)
    work.recode(recode or {})
    work.combine(combine)
    work.split(split or {})
    if not work.done:
        raise DataError("Nothing to revise. Give drop=, reverse=, recode=, combine=, split= or subscales=.")
    work.drop_uninformative()
    limits.check_design(len(responses.values), len(work.entries))
    items = tuple(item for item, _ in work.entries.values())
    values = np.column_stack([column for _, column in work.entries.values()])
    emptied = int(((responses.values != MISSING).any(axis=1) & (values == MISSING).all(axis=1)).sum())
    if emptied:
        work.done.append(f"This left {counted(emptied, 'more row')} with no response.")
    kept = {part for item in items for part in item.parts}
    gone = {part: MISSING for item in responses.items for part in item.parts if part not in kept}
    revised = replace(
        responses,
        left_out=responses.left_out | gone,
        values=values,
        items=items,
        notes=(*responses.notes, *work.done),
        cautions=find_cautions(values, items, responses.lowest, responses.person),
    )
    return require_pairs(revised), " ".join(work.done)


def sets_of(combine: Any) -> list[tuple[Any, Any]]:
    """Each sum's title, or None, and its items."""
    if isinstance(combine, Mapping):
        return list(combine.items())
    if (parts := as_list(combine)) and all(map(pd.api.types.is_scalar, parts)):
        return [(None, parts)]
    return [(None, part) for part in parts]


class _Round:
    def __init__(self, responses: Responses, taken: Sequence[str]) -> None:
        self.entries: dict[str, Entry] = {
            item.name: (item, responses.values[:, j]) for j, item in enumerate(responses.items)
        }
        self.lowest = responses.lowest
        self.groups, self.person, self.taken = responses.groups, responses.person, taken
        self.done: list[str] = []

    def find(self, wanted: Any, argument: str) -> list[str]:
        """A sum also answers to its parts joined by "+"."""
        sums = {"+".join(item.parts): name for name, (item, _) in self.entries.items() if not item.split}
        if not (isinstance(wanted, tuple) and str(wanted) in self.entries):
            wanted = [n if str(n) in self.entries else sums.get(str(n), n) for n in as_list(wanted)]
        return [str(name) for name in Names(self.entries, "item").find(wanted, argument)]

    def drop(self, wanted: Any) -> None:
        if names := self.find(wanted, "drop"):
            self._replace(names, [])
            self._require_two()
            self.done.append(f"Dropped {listed(names, 12)}.")

    def reverse(self, wanted: Any) -> None:
        """An item that was reversed already turns back. The parts of a split item are named one by one."""
        turned = []
        for name in self.find(wanted, "reverse"):
            item, values = self.entries[name]
            coding, top = item.coding, item.top
            assert coding is not None
            unsettled = not (item.stated or item.reversed)
            if isinstance(coding, Column) and unsettled and may_be_shorter(int(values.max()), top):
                top = int(values.max())
                coding = coding.shortened(top)
            item = mirrored(replace(item, top=top, coding=coding))
            self.entries[name] = item, np.where(values == MISSING, MISSING, top - values).astype(np.int8)
            turned.append(item)
        self.done.extend(reversal_notes(turned, self.lowest))

    def recode(self, recode: Mapping[Any, Any]) -> None:
        per_item = [isinstance(value, Mapping) for value in recode.values()]
        if any(per_item) and not all(per_item):
            raise DataError('recode= is either {3: 2}, for all items, or {"q1": {3: 2}}, item by item.')
        for wanted, mapping in recode.items() if all(per_item) else [(list(self.entries), recode)]:
            names = self.find(wanted, "recode")
            top = max(self.entries[name][0].top for name in names)
            table = _merging(mapping, self.lowest, top)
            changed = [name for name in names if table[self.entries[name][0].top] < self.entries[name][0].top]
            for name in changed:
                item = self.entries[name][0]
                own = table[: item.top + 1]
                merged = [[v for v, new in enumerate(own) if new == value] for value in range(own[-1] + 1)]
                labels = (
                    tuple(" / ".join(item.labels[v] for v in old) for old in merged) if item.labels else ()
                )
                self.entries[name] = self._derive([name], replace(item, labels=labels, top=own[-1]), own)
            sets = [[self.lowest + v for v, new in enumerate(table) if new == value] for value in range(top)]
            codes = ", and ".join(f"codes {listed(old, 30)}" for old in sets if len(old) > 1)
            where = "all items" if len(changed) == len(self.entries) else listed(changed, 12)
            self.done.append(
                f"Merged {codes} in {where}, leaving codes {self.lowest} to {self.lowest + table[-1]}."
            )

    def combine(self, combine: Any) -> None:
        for title, wanted in sets_of(combine):
            names = self.find(wanted, "combine")
            if len(names) < 2:
                raise DataError(
                    f"Each set in combine= needs two or more items, not {quoted(names) or 'none'}."
                )
            name = self._sum_name(names) if title is None else str(title)
            top = sum(self.entries[part][0].top for part in names)
            if top >= limits.CATEGORIES:
                raise DataError(
                    f"The sum of {listed(names)} would have {top + 1} categories; the limit is "
                    f"{limits.CATEGORIES}. Put fewer items in combine=, or merge categories with recode=."
                )
            wording = _sum_wording([self.entries[part][0] for part in names], name)
            entry = self._derive(names, Item(name, wording, (), name, top))
            answered = np.any([self.entries[part][1] != MISSING for part in names], axis=0)
            lost = int((answered & (entry[1] == MISSING)).sum())
            self._replace(names, [entry])
            gaps = f", which is missing for {counted(lost, 'person', 'people')} who answered only part of it"
            self.done.append(f"Summed {listed(names, 12)} into one item, {name}{gaps if lost else ''}.")

    def _sum_name(self, names: list[str]) -> str:
        if len(joined := "+".join(names)) <= LONGEST_NAME:
            return joined
        return next(
            name for number in count(1) if (name := f"Sum {number}") not in [*self.entries, *self.taken]
        )

    def split(self, split: Mapping[Any, Any]) -> None:
        for wanted, variable in split.items():
            if (variable := str(variable)) not in self.groups:
                known = f"The report has {quoted(self.groups)}." if self.groups else "The report has none."
                raise DataError(f'split= needs a column that was given in groups=, not "{variable}". {known}')
            membership = self.groups[variable]
            for name in self.find(wanted, "split"):
                item, values = self.entries[name]
                present = membership[values != MISSING]
                rows = pd.DataFrame({"person": self.person[values != MISSING], "group": present})
                sizes = rows.drop_duplicates()["group"].value_counts()
                large = [str(level) for level in present.categories if sizes[level] >= SMALLEST_GROUP]
                small = [str(level) for level in present.categories if 0 < sizes[level] < SMALLEST_GROUP]
                if len(large) < 2:
                    raise DataError(
                        f'Item "{name}" cannot be split: that needs two groups of {variable} with '
                        f"{SMALLEST_GROUP} or more responses to it."
                    )
                parts = []
                for level in large:
                    title = f"{name} ({level})"
                    within = Split(variable, (level, *small) if level == large[0] else (level,), name)
                    parts.append(self._derive([name], replace(item, name=title, column=title), within=within))
                self._replace([name], parts)
                lost = int(present.isna().sum())
                gaps = f", leaving out {counted(lost, 'response')} with no value for {variable}"
                self.done.append(f"Split {name} by {variable} into {len(parts)} items{gaps if lost else ''}.")
                if small:
                    self.done.append(
                        f"{parts[0][0].name} also holds the {agree(len(small), 'group', 'groups')} "
                        f"{listed(small)}, with fewer than {SMALLEST_GROUP} responses"
                        f"{agree(len(small), '', ' each')}."
                    )

    def drop_uninformative(self) -> None:
        used = {name: np.count_nonzero(np.bincount(v[v != MISSING])) for name, (_, v) in self.entries.items()}
        empty, constant = ([name for name in used if used[name] == size] for size in (0, 1))
        self._replace([*empty, *constant], [])
        self._require_two()
        self.done.extend(left_out_notes(empty, constant))

    def _require_two(self) -> None:
        if len(self.entries) < 2:
            raise DataError("This revision would leave fewer than two items with responses that vary.")

    def _derive(
        self,
        names: list[str],
        item: Item,
        renumbered: tuple[int, ...] = (),
        within: Split | None = None,
    ) -> Entry:
        parts = [self.entries[name] for name in names]
        coding = Derived(tuple(part.coding for part, _ in parts if part.coding), renumbered, within)
        return replace(item, coding=coding), coding.apply([values for _, values in parts], self.groups)

    def _replace(self, names: list[str], new: list[Entry]) -> None:
        """Put `new` where the first of `names` stood."""
        if taken := [
            item.name
            for item, _ in new
            if item.name in [*self.entries, *self.taken] and item.name not in names
        ]:
            raise DataError(f"There is already an item named {quoted(taken)}.")
        entries: dict[str, Entry] = {}
        for name, entry in self.entries.items():
            entries |= {made[0].name: made for made in new} if name in names else {name: entry}
        self.entries = entries


def _sum_wording(parts: list[Item], name: str) -> str:
    """What the name leaves unsaid about the parts."""
    if name == "+".join(part.name for part in parts):
        return " + ".join(part.wording for part in parts) if all(part.wording for part in parts) else ""
    return " + ".join(
        f"{part.name} ({part.wording})"
        if part.wording and len(part.parts) == 1
        else part.wording or part.name
        for part in parts
    )


def _merging(mapping: Mapping[Any, Any], lowest: int, top: int) -> tuple[int, ...]:
    """The new value of each old value 0..top."""
    codes = range(lowest, lowest + top + 1)
    targets = {float(code): float(code) for code in codes}
    for pair in mapping.items():
        old, new = map(key_of, pair)
        if isinstance(old, str) or isinstance(new, str) or old not in targets or new not in targets:
            raise DataError(
                f"recode= has {pair[0]!r}: {pair[1]!r}, but the codes are {codes[0]} to {codes[-1]}."
            )
        targets[old] = new
    steps = [after - before for before, after in pairwise(targets.values())]
    if min(steps) < 0:
        raise DataError(
            f"recode= would change the order of the codes, to {listed(targets.values(), 30)}. "
            "Only neighbouring categories can be merged; to reverse an item, use reverse=."
        )
    if min(steps) > 0:
        raise DataError("recode= merges no categories. To merge 3 into 2, for example, use {3: 2}.")
    return (0, *np.cumsum(np.array(steps) > 0).tolist())
