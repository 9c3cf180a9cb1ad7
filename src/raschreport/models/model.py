"""What a model is, apart from fitting it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg

from raschreport.kernels import Floats
from raschreport.models import integral
from raschreport.models.axis import Grid
from raschreport.models.laplace import LogDensity
from raschreport.models.likelihood import Likelihood
from raschreport.models.priors import Priors

# Each model's scales. The order of the keys also numbers the models' random streams.
SCALES = {"pcm": ("pcm",), "hurdle": ("presence", "severity"), "rsm": ("pcm",)}


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    likelihood: Likelihood
    priors: Priors
    # The name of each column of the responses, for labelling only.
    items: tuple[str, ...]

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal columns that span the parameter vectors the model allows.

        The rating scale model is the partial credit model, and its prior, confined to thresholds that
        are an item's location plus a step shared by all items.
        """
        likelihood = self.likelihood
        if self.name != "rsm":
            return np.eye(len(likelihood.start()))
        part = likelihood.parts[0]
        code = part.offset[part.item_of] + part.step_of
        design = np.hstack([np.eye(len(part.top))[part.item_of], np.eye(code.max() + 1)[code]])
        return np.ascontiguousarray(scipy.linalg.block_diag(scipy.linalg.orth(design), 1.0))

    def density(self, grid: Grid, centre: Floats, basis: Floats) -> LogDensity:
        """The log posterior as a function of z, where the parameters are centre + basis @ z."""
        fixed = centre, np.ascontiguousarray(basis), self.priors.vector(), self.likelihood.arrays(grid)
        return lambda z: integral.log_posterior(z, *fixed)
