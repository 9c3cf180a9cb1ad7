"""Impact: how the groups' trait distributions differ, apart from any DIF."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models import integral
from raschreport.models.grid import refine
from raschreport.models.laplace import laplace
from raschreport.models.likelihood import Likelihood
from raschreport.statistics.dif import FEWEST_PEOPLE, SHIFT_SD, Grouping, Z
from raschreport.statistics.scale import Scale


def _group_means(scales: Sequence[Scale], count: Ints, freed: Sequence[Bools]) -> Floats:
    """A group's trait means and their variances (2 x parts), by a normal approximation.

    The group has its own means, SDs and shifts of the `freed` items; all else is at the posterior mean.
    """
    fit = scales[0].fit
    likelihood = Likelihood([scale.scores.counted(count) for scale in scales])
    centre, parts = fit.draws.mean(axis=0), len(scales)
    position = np.eye(len(centre))
    rows = [likelihood.thresholds_of(position, j).T for j in range(parts)]
    means = [-own.sum(axis=0) for own in rows]  # raising the mean is lowering every threshold
    shifts = [
        own[scale.scores.item_of == item].sum(axis=0)
        for scale, own, free in zip(scales, rows, freed, strict=True)
        for item in np.flatnonzero(free)
    ]
    basis = np.array([*means, *position[likelihood.thresholds :][:parts], *shifts]).T
    sd = np.repeat([10.0, 1.0, SHIFT_SD], [parts, parts, len(shifts)])
    mode: Floats = np.zeros(len(sd))
    grid = fit.grid

    def density(z: Floats) -> tuple[float, Floats]:
        value, gradient = integral.log_likelihood(centre + basis @ z, data)
        return value - np.sum((z / sd) ** 2) / 2, gradient @ basis - z / sd**2

    for _ in range(3):
        data = likelihood.arrays(grid)
        mode, root = laplace(density, mode)
        used, grid = grid, refine(likelihood, (centre + basis @ mode)[None], grid, 1e-4)
        if grid == used:
            break
    return np.array([mode[:parts], np.sum(root[:parts] ** 2, axis=1)])


def impact(scales: Sequence[Scale], grouping: Grouping, dif: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each group's mean minus the reference group's, measured by the items that showed no DIF."""
    people = np.array([grouping.counts @ scale.scores.mask.any(axis=1) for scale in scales]).T
    shape = len(grouping.names) - 1, -1
    dropped = [(table["flag"] & ~table["anchor"]).to_numpy().reshape(shape) for table in dif]
    references: dict[bytes, Floats] = {}
    tables = []
    for g, name in enumerate(grouping.names[1:], 1):
        enough = np.minimum(people[g], people[0]) >= FEWEST_PEOPLE
        estimate, sd = np.full((2, len(scales)), np.nan)
        if enough.any():
            freed = [own[g - 1] for own in dropped]
            key = np.concatenate(freed).tobytes()
            if key not in references:
                references[key] = _group_means(scales, grouping.counts[0], freed)
            own, reference = _group_means(scales, grouping.counts[g], freed), references[key]
            estimate, sd = np.where(enough, [own[0] - reference[0], np.sqrt(own[1] + reference[1])], np.nan)
        columns = {"variable": grouping.variable, "group": name, "estimate": estimate}
        limits = {"lower": estimate - Z * sd, "upper": estimate + Z * sd}
        sizes = {"reference": grouping.names[0], "n": people[g], "n_reference": people[0]}
        tables.append(pd.DataFrame({"scale": [scale.name for scale in scales], **columns, **limits, **sizes}))
    return pd.concat(tables, ignore_index=True)
