"""The mode and curvature of a log density whose gradient is known."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from raschreport.kernels import Floats

type LogDensity = Callable[[Floats], tuple[float, Floats]]

_MOST_FOR_EIGENVALUES = 300


def by_differences(density: LogDensity, x: Floats, known: Floats | None = None) -> Floats:
    """Minus the Hessian. Variables with a number on the diagonal of `known` are taken from it."""
    step, gradient = 1e-5, density(x)[1]
    table = np.full((len(x), len(x)), np.nan) if known is None else known.copy()
    new = np.isnan(table.diagonal())
    for j in np.flatnonzero(new):
        table[j] = (gradient - density(x + step * (np.arange(len(x)) == j))[1]) / step
    table[np.ix_(~new, new)] = table[np.ix_(new, ~new)].T
    return (table + table.T) / 2


def covariance_root(information: Floats) -> Floats:
    """A matrix R with R R' = the inverse of `information`, which is symmetric unless it is large.

    Away from a mode the curvature can vanish or change sign, so SDs are held to 10 at most.
    """
    if len(information) > _MOST_FOR_EIGENVALUES:
        factor, failed = lapack.dpotrf(information)
        if not failed:
            return lapack.dtrtri(factor, overwrite_c=True)[0]
    values, vectors = np.linalg.eigh(information)
    return vectors / np.sqrt(np.maximum(np.abs(values), 0.01)) @ vectors.T


def laplace(
    density: LogDensity, start: Floats, information: Callable[[Floats], Floats] | None = None
) -> tuple[Floats, Floats]:
    """The mode, and `covariance_root` there. `information` gives minus the Hessian, if that is known."""
    information = information or partial(by_differences, density)
    mode = climb(density, start, covariance_root(information(start)))
    return mode, covariance_root(information(mode))


def climb(density: LogDensity, start: Floats, root: Any, rough: bool = False) -> Floats:
    """The mode. The closer `root` (dense or sparse) is to `covariance_root`, the fewer steps it takes.

    A `rough` mode is within about a hundredth of a standard error.
    """
    level, transposed = density(start)[0], root.T

    def loss(z: Floats) -> tuple[float, Floats]:
        value, gradient = density(start + root @ z)
        # A finite wall makes the line search step back from values that cannot be evaluated.
        return (level - value, -(transposed @ gradient)) if np.isfinite(value) else (1e9, np.zeros_like(z))

    options = {"maxcor": 30} | (
        {"gtol": 5e-3, "ftol": 1e-8, "maxiter": 300} if rough else {"gtol": 1e-5, "ftol": 1e-13}
    )
    return start + root @ minimize(loss, np.zeros_like(start), jac=True, method="L-BFGS-B", options=options).x
