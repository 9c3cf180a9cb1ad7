"""Read responses or sum scores into distinct cases, and remember who is which."""

from collections.abc import Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from raschreport.errors import DataError
from raschreport.kernels import Floats, Ints
from raschreport.traits import inputs
from raschreport.traits.likelihood import Likelihood, Patterns, SumScores

if TYPE_CHECKING:
    from raschreport.traits.model import Model


@dataclass(frozen=True)
class People:
    """Each person's case (with no axis for a single person), and the input's index if it had one."""

    cases: Ints
    index: pd.Index | None

    def __getitem__(self, key: Any) -> "People":
        chosen = np.asarray(np.arange(self.cases.size)[key])
        index = None if self.index is None else self.index[chosen.ravel()]
        return People(np.asarray(self.cases.ravel()[chosen]), index)

    def labels(self, likelihood: Likelihood) -> list[str]:
        if self.index is not None:
            return [str(label) for label in self.index]
        return [likelihood.name(case) for case in self.cases.ravel().tolist()]

    def describe(self, cases: Ints) -> str:
        """Who has these cases, for an error message."""
        if not self.cases.ndim:
            return "this person"
        found = np.flatnonzero(np.isin(self.cases, cases))
        shown = ", ".join(map(str, found[:5] if self.index is None else self.index[found[:5]]))
        return f"row {shown}" if found.size == 1 else f"rows {shown}{' and others' * (found.size > 5)}"


def _codes(values: Floats, top: Any) -> tuple[Ints, Ints]:
    """Whole numbers with -1 for missing, and the positions of any value that is not one from 0 to `top`."""
    missing = np.isnan(values)
    valid = (values >= 0) & (values <= top) & (values == np.floor(values))
    codes = np.where(valid, values, -1).astype(np.min_scalar_type(-int(np.max(top)) - 1))
    return codes, np.argwhere(~(valid | missing))


def read_patterns(responses: Any, top: Ints, items: list[str] | None) -> Ints:
    """One pattern, or people x items."""
    if isinstance(responses, pd.DataFrame | pd.Series) and items is not None:
        absent = [item for item in items if item not in responses]
        if absent:
            raise DataError(f"`responses` lacks the items {absent}. Pass an array to match by position.")
        responses = responses[items]
    values = np.atleast_1d(inputs.numbers(responses, "responses"))
    if values.ndim > 2 or values.shape[-1] != top.size or not values.size:
        raise DataError(
            f"`responses` has shape {values.shape}, but the model has {top.size} item(s). Give one response "
            "for each item, NaN where it is missing, and a row for each person."
        )
    codes, wrong = _codes(values, top)
    if wrong.size:
        *row, item = wrong[0]
        name = f"the item in position {item}" if items is None else f"item {items[item]!r}"
        raise DataError(
            f"The response {values[tuple(wrong[0])]:g} to {name}{f' in row {row[0]}' if row else ''} is not "
            f"a whole number from 0 to {top[item]}. Count responses from 0, and use NaN for a missing one."
        )
    return codes


def _read_scores(sum_score: Any, highest: int) -> Ints:
    values = inputs.numbers(sum_score, "sum_score")
    if values.ndim > 1 or not values.size:
        raise DataError("`sum_score` must be a score, a range or set of scores, or a flat list of those.")
    codes, wrong = _codes(values.ravel(), highest)
    if wrong.size:
        raise DataError(
            f"The sum score {values.flat[wrong[0, 0]]:g} is not a whole number from 0 to {highest}."
        )
    return codes.reshape(values.shape)


def _distinct(outcomes: Ints) -> tuple[Ints, Ints]:
    """The distinct scores or rows, and which of them each one is."""
    keys = outcomes
    if outcomes.ndim == 2:  # Rows sort much faster as strings of bytes.
        keys = np.ascontiguousarray(outcomes).view(f"V{outcomes[0].nbytes}").ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return outcomes[first], inverse


def _union(members: Ints, axes: int) -> Ints:
    if members.ndim != axes + 1:
        raise DataError("A set of patterns holds tuples, such as {(0, 1, 1), (1, 0, 1)}.")
    if ((members < 0) != (members[0] < 0)).any():
        raise DataError("The members of a set overlap unless they all have the same responses missing.")
    return _distinct(members)[0]


def read_evidence(model: "Model", responses: Any, sum_score: Any) -> tuple[Likelihood, People]:
    if (responses is None) == (sum_score is None):
        raise DataError("Give either `responses` or `sum_score`.")
    top = model.max_scores
    given, axes = (sum_score, 0) if responses is None else (responses, 1)
    kind = Patterns if axes else SumScores

    def read(values: Any) -> Ints:
        return read_patterns(values, top, model.items) if axes else _read_scores(values, int(top.sum()))

    def is_union(value: Any) -> bool:
        return isinstance(value, Set) or (isinstance(value, range) and not axes)

    unions: list[Any] | None = None
    if is_union(given) or (isinstance(given, list | tuple | pd.Series) and any(map(is_union, given))):
        each = [given] if is_union(given) else given
        members = [_union(read(list(one) if is_union(one) else [one]), axes) for one in each]
        outcomes = np.concatenate(members)
        unions = np.split(np.arange(len(outcomes)), np.cumsum([len(one) for one in members])[:-1])
        cases = np.array(0) if is_union(given) else np.arange(len(members))
    else:
        codes = read(given)
        shape = codes.shape[: codes.ndim - axes]
        outcomes, inverse = _distinct(codes if shape else codes[None])
        cases = inverse.reshape(shape)
    index = given.index if cases.ndim and isinstance(given, pd.DataFrame | pd.Series) else None
    return kind(model._log_probabilities, top, outcomes, unions), People(cases, index)
