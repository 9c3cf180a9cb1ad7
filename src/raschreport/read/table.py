"""A table of raw cells, with what its source says about them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Request:
    """What the caller says about a file."""

    max_rows: int
    # A name, or a number from 1.
    sheet: str | int | None
    encoding: str | None
    # Whether a table with these column names has what is asked for.
    holds: Callable[[list[Hashable]], bool]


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


def from_frame(frame: pd.DataFrame) -> Table:
    """Take `attrs["wording"]` and `attrs["value_labels"]` from a frame, leaving the frame as it was."""
    bare = frame.copy(deep=False)
    bare.attrs = {}  # pandas would copy them again with every column taken
    return Table(bare, dict(frame.attrs.get("wording", {})), dict(frame.attrs.get("value_labels", {})))
