"""A table of raw cells, with what its source says about them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from raschreport.errors import DataError

# From a table's column names, those that will be used; None if it lacks some that are asked for.
type Selector = Callable[[list[Hashable]], list[Hashable] | None]


@dataclass(frozen=True)
class Request:
    """What the caller says about a file."""

    max_rows: int
    # A name, or a number from 1.
    sheet: str | int | None
    encoding: str | None
    select: Selector


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    wording: dict[Hashable, str] = field(default_factory=dict)
    value_labels: dict[Hashable, dict[Any, str]] = field(default_factory=dict)
    # The closed ranges of codes that the file itself declares missing.
    declared_missing: dict[Hashable, list[tuple[Any, Any]]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # Text is held as categoricals to save memory. The order of their categories means nothing.
    from_text: bool = False
    # Where rows were left out, the positions of those that remain.
    kept: NDArray[np.intp] | None = None
    # What to tell a user who meets garbled letters, or who cannot find their columns.
    encoding_doubt: str = ""
    other_tables: str = ""

    def row_number(self, among: NDArray[np.bool_]) -> int:
        """The first such row, counted from 1 below the column names."""
        position = int(among.argmax())
        return (position if self.kept is None else int(self.kept[position])) + 1

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Add to an error what the reading of the file may have to do with it."""
        try:
            yield
        except DataError as error:
            hints = [self.other_tables, "" if str(error).replace("…", "").isascii() else self.encoding_doubt]
            error.args = (" ".join(filter(None, [str(error), *hints])),)
            raise


def from_frame(frame: pd.DataFrame) -> Table:
    """Take `attrs["wording"]` and `attrs["value_labels"]` from a frame, leaving the frame as it was."""
    bare = frame.copy(deep=False)
    bare.attrs = {}  # pandas would copy them again with every column taken
    return Table(bare, dict(frame.attrs.get("wording", {})), dict(frame.attrs.get("value_labels", {})))
