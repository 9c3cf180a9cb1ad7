"""A response function written by the user."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from raschreport.errors import DataError
from raschreport.kernels import Bools, Floats
from raschreport.traits import inputs, panels
from raschreport.traits.model import Model

_ROUNDING = 1e-9


def _overflowed(table: Floats) -> Bools:
    """Trait values x items: where exp(x) / sum(exp(x)) has become inf / inf or x / inf."""
    return ~np.isfinite(table).all(axis=-1) | ~table.any(axis=-1)


class Custom(Model):
    """Any model, given as a function from trait values to category probabilities.

    `function` takes a flat array of trait values from anywhere on the real line, and returns an array of
    trait values x items x categories. An item with fewer categories has zeros for the rest. The function
    may overflow far out, once an item's probabilities have stopped changing: their limits are used there.
    """

    def __init__(
        self, function: Callable[[Floats], ArrayLike], *, items: Sequence[str] | None = None
    ) -> None:
        if not callable(function):
            raise DataError("`Custom` needs a function from trait values to category probabilities.")
        self.function = function
        z = panels.scan(400)
        table = self._call(z)
        self._shape = table.shape[1:]
        self._limits = [self._limit(-z, table), self._limit(z[::-1], table[::-1])]
        used = self._checked(z, table).any(axis=0)
        super().__init__(used.cumsum(axis=1).argmax(axis=1), items)

    def _call(self, z: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                result = self.function(z.copy())
        except (TypeError, ValueError, OverflowError) as error:
            raise DataError(
                f"The function failed on an array of {z.size} trait values ({error}). Write it with numpy, "
                "so that it takes a flat array and returns trait values x items x categories."
            ) from error
        table = inputs.numbers(result, "function(z)")
        if table.ndim != 3 or len(table) != z.size or table.shape[1] < 1 or table.shape[2] < 2:
            raise DataError(
                f"The function returned shape {table.shape} for {z.size} trait values. It must return "
                f"({z.size}, items, categories), with two or more categories: both of a binary item's."
            )
        return table

    @staticmethod
    def _limit(distance: Floats, table: Floats) -> tuple[Floats, Floats]:
        """How far out each item was last computed, and its limit there, from a scan that runs inwards."""
        outermost = np.minimum(np.argmin(_overflowed(table), axis=0), distance.size - 2)
        item = np.arange(table.shape[1])
        limit = table[outermost, item]
        with np.errstate(invalid="ignore"):
            settled = np.abs(limit - table[outermost + 1, item]).max(axis=-1) < _ROUNDING
        reach = np.where(settled & (distance[outermost] > 0), distance[outermost], np.inf)
        return reach, np.where(np.abs(limit) < _ROUNDING, 0, limit)

    def _checked(self, z: Floats, table: Floats) -> Floats:
        if table.shape[1:] != self._shape:
            raise DataError(f"The function's shape changed from {self._shape} to {table.shape[1:]}.")
        overflowed = _overflowed(table)
        for distance, (reach, limit) in zip((-z, z), self._limits, strict=True):
            table = np.where((overflowed & (distance[:, None] > reach))[..., None], limit, table)
        with np.errstate(invalid="ignore"):
            valid = (np.abs(table.sum(axis=-1) - 1) < _ROUNDING) & (table > -_ROUNDING).all(axis=-1)
        if not valid.all():
            at, item = min(np.argwhere(~valid), key=lambda place: abs(z[place[0]]))
            raise DataError(
                "An item's probabilities must lie between 0 and 1 and sum to 1, to nine decimals. At trait "
                f"value {z[at]:.6g} the function gave {table[at, item].tolist()} for the item in position "
                f"{item}."
            )
        return np.clip(table, 0, 1)

    def _log_probabilities(self, z: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._checked(z, self._call(z)))
