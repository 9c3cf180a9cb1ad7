"""Derivatives of log probabilities, for any response function on any scale."""

from collections.abc import Callable

import numpy as np

from raschreport.kernels import Floats

# Central differences of sixth order, for the first and the second derivative.
_OFFSETS = np.arange(-3, 4)
_STENCILS = {
    1: np.array([-1, 9, -45, 0, 45, -9, 1]) / 60,
    2: np.array([2, -27, 270, -490, 270, -27, 2]) / 180,
}
_STEPS = 4.0 ** np.arange(1, -9, -1)


def derivative(function: Callable[[Floats], Floats], z: Floats, order: int) -> Floats:
    """Differentiate every element of `function(z)`, each with the step at which its estimate is steadiest.

    The result is NaN where the function is infinite.
    """
    centre = function(z)
    best, previous = np.full_like(centre, np.nan), np.full_like(centre, np.nan)
    least = np.full_like(centre, np.inf)
    for step in _STEPS:
        with np.errstate(invalid="ignore"):
            terms = zip(_OFFSETS, _STENCILS[order], strict=True)
            estimate = sum(w * (function(z + k * step) - centre) for k, w in terms if k) / step**order
            # Rounding error is counted in, so that tiny steps cannot win by agreeing through chance.
            error = np.abs(estimate - previous) + 1e-14 * (1 + np.abs(centre)) / step**order
        better = error < least
        best, least, previous = np.where(better, estimate, best), np.where(better, error, least), estimate
    return best
