"""The prior as a log density, with the places that a grid must not overlook."""

from typing import Any

import numpy as np

from raschreport.errors import DataError
from raschreport.kernels import Floats
from raschreport.traits import inputs, panels


def _standard_normal(z: Floats) -> Floats:
    return -(z**2 + np.log(2 * np.pi)) / 2


class Prior:
    """A continuous scipy distribution, a log density function, or None for the standard normal."""

    def __init__(self, prior: Any) -> None:
        self._given = prior
        self._function = _standard_normal if prior is None else getattr(prior, "logpdf", prior)
        if not callable(self._function):
            raise DataError("`prior` must be a continuous scipy distribution or a log density function.")
        if getattr(prior, "__name__", "") == "pdf":
            raise DataError("`prior` needs the log density: pass the distribution itself, not its `pdf`.")

    def __call__(self, z: Floats) -> Floats:
        try:
            with np.errstate(all="ignore"):
                values = np.broadcast_to(inputs.numbers(self._function(z.flatten()), "prior(z)"), z.size)
        except (TypeError, ValueError, OverflowError) as error:
            raise DataError(
                f"The prior must turn an array of trait values into one log density for each ({error})."
            ) from error
        if np.isnan(values).any():
            raise DataError(
                f"The prior's log density is NaN at {min(z.ravel()[np.isnan(values)], key=abs):.6g}. "
                "Check its parameters, and return -inf where the density is zero."
            )
        return values.reshape(z.shape)

    def added_to(self, edges: Floats) -> Floats:
        """The grid cut to the prior's support, with a further edge at each of the prior's peaks."""
        z = panels.scan(25_000)
        values = self(z)
        marks = z[1:-1][(values[1:-1] > values[:-2] + 1e-10) & (values[1:-1] >= values[2:])]
        low, high = -panels.REACH, panels.REACH
        if hasattr(self._given, "support") and hasattr(self._given, "median"):
            low, high = np.clip(self._given.support(), low, high)
            marks = np.append(marks, self._given.median())
        return np.unique(np.clip(np.concatenate([edges, marks]), low, high))
