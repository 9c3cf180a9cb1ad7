"""`Calibration`, which scores new people without the report or its data."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from raschreport.calibration import file
from raschreport.calibration.instrument import Instrument, coding_of
from raschreport.errors import DataError
from raschreport.kernels import Ints
from raschreport.progress import brief_interrupt
from raschreport.read import Data
from raschreport.responses import encode
from raschreport.responses.phrases import counted, listed

if TYPE_CHECKING:
    from raschreport.traits import PartialCredit

# No calibration within the limits on items and categories comes near this.
_MOST_BYTES = 100_000_000


class Calibration:
    """A scale's items, coding, thresholds and population. It holds no person's data.

    Get one from `RaschReport.calibration`, or from `Calibration.load`.
    """

    def __init__(self, title: str, instruments: Mapping[str, Instrument]) -> None:
        """`instruments` are by subscale; a scale without subscales is under ""."""
        self.title, self.instruments = title, dict(instruments)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a file written by `save` or by `RaschReport.export`."""
        source = Path(path).expanduser()
        if not source.is_file():
            raise DataError(f"There is no file {source}.")
        if source.suffix.lower() == ".nc":
            raise DataError(
                f"{source.name} is a saved report, not a calibration. Its export holds one, calibration.json."
            )
        with source.open("rb") as opened:
            return cls(*file.from_text(opened.read(_MOST_BYTES), source.name))

    def save(self, path: str | PathLike[str]) -> Path:
        """Write one JSON file."""
        from raschreport.render.files import atomic, check_writable_file

        target = Path(path).expanduser()
        if target.suffix.lower() != ".json":
            raise DataError(f"A calibration needs a file name that ends in .json, not {target.name}.")
        check_writable_file(target)
        with atomic(target) as draft:
            draft.write_bytes(self.to_json().encode())
        return target

    def to_json(self) -> str:
        """The text that `save` writes."""
        return file.to_text(self.title, self.instruments)

    @brief_interrupt()
    def score(
        self, data: Data, *, id: Hashable = None, sheet: str | int | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """The columns of `RaschReport.persons` for new people, from their original codes.

        The rows have the index of `data`, or its column `id` as their index.
        """
        index, coded = self._read(data, id, sheet, encoding)
        tables = [
            own.score(coded[name], index).add_prefix(name and f"{name}_")
            for name, own in self.instruments.items()
        ]
        return pd.concat(tables, axis=1)

    @brief_interrupt()
    def change(
        self,
        before: Data,
        after: Data,
        *,
        id: Hashable = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """The columns of `RaschReport.changes`, for the people in both, matched on the index or on `id`."""
        if id is None and not (isinstance(before, pd.DataFrame) and isinstance(after, pd.DataFrame)):
            raise DataError("A file has no index to match people on. Name their identifier column in id=.")
        (first, early), (second, late) = (self._read(data, id, sheet, encoding) for data in (before, after))
        rows, later = _matched(first, second)
        index = first[rows].to_flat_index().rename(None)
        tables = []
        for name, own in self.instruments.items():
            table = own.change(early[name][rows], late[name][later]).set_axis(index)
            labels = ({"subscale": name} if name else {}) | {"id": index, "time": "after"}
            tables.append(table.assign(**labels)[[*labels, *table]])
        return pd.concat(tables)

    @property
    def thresholds(self) -> pd.DataFrame:
        """scale, item, threshold, estimate and sd, after `subscale` if there are subscales."""
        tables = []
        for name, own in self.instruments.items():
            for scale, (scores, model) in own.scales.items():
                span = model.summary.thresholds_of(scale)
                columns: dict[str, Any] = ({"subscale": name} if name else {}) | {
                    "scale": scale,
                    "item": [own.items[j].column for j in scores.columns[scores.item_of]],
                    "threshold": scores.step_of,
                    "estimate": model.summary.estimate[span],
                    "sd": model.summary.se[span],
                }
                tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def item_model(self, scale: str = "pcm", subscale: str | None = None) -> "PartialCredit":
        """A scale's items at their estimated thresholds, as a `traits` model.

        Its responses are scores: each item counts from 0 for its lowest used category.
        """
        from raschreport.traits import PartialCredit

        own = _one_of(self.instruments, subscale or "", "subscale")
        scores, model = _one_of(own.scales, scale, "scale")
        thresholds = scores.by_item(model.summary.thresholds(scale))
        return PartialCredit(thresholds, items=[own.items[j].column for j in scores.columns])

    def _read(self, data: Data, id: Hashable, *options: Any) -> tuple[pd.Index, dict[str, Ints]]:
        """The people, and each instrument's coded responses. `options` are the sheet and the encoding."""
        coding = coding_of(list(self.instruments.values()))
        if id is not None:
            coding = replace(coding, ids=pd.Series([], name=id))
        new = encode(coding, data, sheet=options[0], encoding=options[1])
        if id is not None and new.ids is None:
            raise DataError(f'The data have no column "{id}", which was named in id=.')
        ends = np.cumsum([len(own.items) for own in self.instruments.values()])
        coded: dict[str, Ints] = dict(zip(self.instruments, np.hsplit(new.values, ends[:-1]), strict=True))
        return new.index if new.ids is None else pd.Index(new.ids), coded

    def __repr__(self) -> str:
        owns = self.instruments.values()
        subscales = "" if "" in self.instruments else f" in {counted(len(owns), 'subscale')}"
        return (
            f"Calibration({counted(sum(len(own.items) for own in owns), 'item')}{subscales}, from "
            f"{counted(max(own.people for own in owns), 'person', 'people')})\n"
            'Next: .score(data), .change(before, after), .thresholds, .save("scale.json")'
        )


def _one_of[T](known: Mapping[str, T], name: str, argument: str) -> T:
    if name not in known:
        names: Sequence[str] = [own for own in known if own]
        raise DataError(f"{argument}= must be {f'one of {listed(names, 12)}' if names else 'left out'}.")
    return known[name]


def _matched(first: pd.Index, second: pd.Index) -> tuple[Ints, Ints]:
    """The rows of the people who are in both, in the order of the first. Nobody matches on an empty label."""
    rows, keys = [], []
    for index, name in ((first, "before"), (second, "after")):
        flat = index.to_flat_index()
        rows.append(np.flatnonzero(flat.notna()))
        keys.append(flat[rows[-1]])
        if repeats := int(keys[-1].duplicated().sum()):
            raise DataError(
                f"The data from {name} repeat a person, in {counted(repeats, 'row')}. Keep one row per "
                "person."
            )
    if {key.inferred_type for key in keys} == {"integer", "string"}:
        # One identifier such as "17b" makes text of a file's whole column.
        keys = [key.astype(str) for key in keys]
    position = keys[1].get_indexer(keys[0])
    if not (position >= 0).any():
        raise DataError("Nobody is in both data sets. People are matched on the index, or on the column id=.")
    return rows[0][position >= 0], rows[1][position[position >= 0]]
