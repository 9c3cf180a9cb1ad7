"""The mode and curvature of a log density whose gradient is known."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from raschreport.kernels import Floats

type LogDensity = Callable[[Floats], tuple[float, Floats]]


def covariance_root(density: LogDensity, x: Floats) -> Floats:
    """The symmetric square root of the inverse of minus the Hessian.

    Away from a mode the curvature can vanish or change sign, so SDs are held to 10 at most.
    """
    step = 1e-5
    gradient = density(x)[1]
    hessian = np.array([gradient - density(x + step * unit)[1] for unit in np.eye(len(x))]) / step
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
    return vectors / np.sqrt(np.maximum(np.abs(values), 0.01)) @ vectors.T


def laplace(density: LogDensity, start: Floats) -> tuple[Floats, Floats]:
    """The mode, and `covariance_root` there."""
    root = covariance_root(density, start)
    level = density(start)[0]

    def loss(z: Floats) -> tuple[float, Floats]:
        value, gradient = density(start + root @ z)
        # A finite wall makes the line search step back from values that cannot be evaluated.
        return (level - value, -root @ gradient) if np.isfinite(value) else (1e6, np.zeros_like(z))

    options = {"gtol": 1e-5, "ftol": 1e-13, "maxcor": 30}
    mode = start + root @ minimize(loss, np.zeros_like(start), jac=True, method="L-BFGS-B", options=options).x
    return mode, covariance_root(density, mode)
