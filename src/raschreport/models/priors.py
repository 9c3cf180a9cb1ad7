"""The priors, on the vector that is sampled: thresholds, then log SDs, then atanh of the correlation."""

import math
from dataclasses import dataclass

import numpy as np

from raschreport.kernels import Floats, compiled


@dataclass(frozen=True)
class Priors:
    """Thresholds Normal(0, threshold_sd), trait SDs HalfNormal(trait_sd), correlation LKJ(lkj_eta)."""

    threshold_sd: float = 3.0
    trait_sd: float = 3.0
    lkj_eta: float = 2.0

    def vector(self) -> Floats:
        return np.array([self.threshold_sd, self.trait_sd, self.lkj_eta], dtype=float)

    def draw(self, thresholds: int, parts: int, rng: np.random.Generator) -> Floats:
        correlation = 2 * rng.beta(self.lkj_eta, self.lkj_eta, parts - 1) - 1
        return np.concatenate(
            [
                rng.normal(0, self.threshold_sd, thresholds),
                np.log(np.abs(rng.normal(0, self.trait_sd, parts))),
                np.arctanh(np.clip(correlation, -1 + 1e-12, 1 - 1e-12)),
            ]
        )


@compiled
def log_prior(x: Floats, settings: Floats, parts: int) -> tuple[float, float, Floats]:
    """The log prior up to a constant, the log Jacobian of the transforms, and the gradient of their sum."""
    thresholds = x.size - (2 * parts - 1)
    prior = jacobian = 0.0
    gradient = np.empty(x.size)
    for j in range(thresholds):
        prior -= (x[j] / settings[0]) ** 2 / 2
        gradient[j] = -x[j] / settings[0] ** 2
    for j in range(thresholds, thresholds + parts):
        square = (math.exp(x[j]) / settings[1]) ** 2
        prior -= square / 2
        jacobian += x[j]
        gradient[j] = 1 - square
    if parts == 2:
        log_residual = -2 * math.log(math.cosh(x[-1]))  # log(1 - rho^2)
        prior += (settings[2] - 1) * log_residual
        jacobian += log_residual
        gradient[-1] = -2 * settings[2] * math.tanh(x[-1])
    return prior, jacobian, gradient
