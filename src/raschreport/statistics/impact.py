"""How the trait differs between groups, and along covariates."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from raschreport.kernels import Bools, Floats, Ints
from raschreport.models import gradient
from raschreport.models.design import INCOMPLETE
from raschreport.models.grid import coarse_grid, refine
from raschreport.models.laplace import laplace
from raschreport.models.likelihood import Likelihood
from raschreport.models.parameters import shape_moments
from raschreport.statistics.dif import FEWEST_PEOPLE, SHIFT_SD, Grouping, Z
from raschreport.statistics.scale import Scale
from raschreport.statistics.summaries import describe

# The SDs of weak normal priors on how far a group's mean and log SD are from everyone's.
_MEAN_SD, _LOG_SD_SD = 10.0, 1.0


class _Population(NamedTuple):
    """One group's, with a value per scale."""

    mean: Floats
    mean_se: Floats
    sd: Floats
    log_sd_se: Floats


def group_mode(
    scales: Sequence[Scale], count: Ints, freed: Sequence[Bools], shaped: bool = False
) -> tuple[Floats, Floats]:
    """A normal population for the people in `count`: the packed mode, and a root of its covariance.

    The group has its own means, SDs and shifts of the `freed` items; all else is at the posterior mean.
    With `shaped`, a population that is not normal keeps its shape, on the fit's grid.
    """
    likelihood, pooled = Likelihood([scale.scores.counted(count) for scale in scales]), scales[0].fit.pooled
    everyone = pooled.layout.unpack(pooled.vectors.mean(axis=0))._replace(
        mean=np.array([scale.population["mean"].mean() for scale in scales]),
        log_sd=np.log([scale.population["sd"].mean() for scale in scales]),
        log_density=np.zeros(0),
    )
    if shaped := shaped and bool(pooled.parameters.log_density.size):
        everyone = pooled.layout.unpack(scales[0].fit.summary.points.vectors.mean(axis=0))
    centre, parts = everyone.packed(), len(scales)
    unit = pooled.layout.unpack(np.eye(len(centre)))
    shifts = [
        unit.thresholds[:, likelihood.thresholds_of(scale.part)] @ (scale.scores.item_of == item)
        for scale, free in zip(scales, freed, strict=True)
        for item in np.flatnonzero(free)
    ]
    basis = np.column_stack([unit.mean[..., 0], unit.log_sd[..., 0], *shifts])
    sd = np.repeat([_MEAN_SD, _LOG_SD_SD, SHIFT_SD], [parts, parts, len(shifts)])

    def density(z: Floats) -> tuple[float, Floats]:
        value, slope = gradient.log_likelihood(centre + basis @ z, data)
        return value - np.sum((z / sd) ** 2) / 2, slope @ basis - z / sd**2

    def points(_: object) -> Floats:
        return (centre + basis @ mode)[None]

    mode: Floats = np.zeros(len(sd))
    if shaped:
        data = likelihood.on(pooled.grid)
        mode, root = laplace(density, mode)
        return centre + basis @ mode, basis @ root
    grid = refine(likelihood, points, coarse_grid(likelihood, pooled.layout.unpack(centre)), 1e-4)
    for _ in range(3):
        data = likelihood.on(grid)
        mode, root = laplace(density, mode)
        used, grid = grid, refine(likelihood, points, grid, 1e-3)
        if grid == used:
            break
    return centre + basis @ mode, basis @ root


def _population(scales: Sequence[Scale], count: Ints, freed: Sequence[Bools]) -> _Population:
    (mode, root), layout = group_mode(scales, count, freed), scales[0].fit.pooled.layout
    found, errors = layout.unpack(mode), layout.unpack(root.T)
    mean_se, log_sd_se = (np.linalg.norm(field[..., 0], axis=0) for field in (errors.mean, errors.log_sd))
    return _Population(found.mean[:, 0], mean_se, np.exp(found.log_sd[:, 0]), log_sd_se)


class Impact:
    """The groups of one variable under one model. A group of too few people gets no estimate."""

    def __init__(self, scales: Sequence[Scale], grouping: Grouping) -> None:
        self.scales, self.grouping = scales, grouping
        # groups x items, for each scale
        seen = [grouping.counts @ scale.scores.mask > 0 for scale in scales]
        # An item that only one group has, as after a split, says nothing of where that group lies.
        self._own_items = [own & (own.sum(axis=0) == 1) for own in seen]
        self.people = np.array([grouping.counts @ scale.scores.mask.any(axis=1) for scale in scales]).T
        self._population = cache(self._fit)

    def _fit(self, group: int, dropped: tuple[tuple[bool, ...], ...] = ()) -> _Population:
        enough = self.people[group] >= FEWEST_PEOPLE
        if not enough.any():
            return _Population(*np.full((4, len(self.scales)), np.nan))
        freed = [own[group] | (dropped[j] if dropped else False) for j, own in enumerate(self._own_items)]
        return _Population(
            *np.where(enough, _population(self.scales, self.grouping.counts[group], freed), np.nan)
        )

    def _table(self, group: int, **columns: object) -> pd.DataFrame:
        labels = {"variable": self.grouping.variable, "group": self.grouping.names[group]}
        return pd.DataFrame({"scale": [scale.name for scale in self.scales], **labels, **columns})

    def _shown(self, group: int) -> Floats:
        """How many people a scale counts can depend on their answers, so a small number is not given."""
        return np.where(self.people[group] >= FEWEST_PEOPLE, self.people[group], np.nan)

    def populations(self) -> pd.DataFrame:
        """Each group's mean and SD, with all items held equal."""
        tables = []
        for group in range(len(self.grouping.names)):
            own = self._population(group)
            mean = {"mean": own.mean, "mean_se": own.mean_se}
            tables.append(
                self._table(group, n=self._shown(group), **mean, sd=own.sd, sd_se=own.sd * own.log_sd_se)
            )
        return pd.concat(tables, ignore_index=True)

    def differences(self, dif: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Each group's mean minus the reference group's, measured by the items that showed no DIF.

        `unadjusted` holds all items equal, and `d` is the estimate in pooled SDs of the two groups.
        """
        tables = []
        for group, name in enumerate(self.grouping.names[1:], 1):
            rows = [table[table["group"] == name] for table in dif]
            dropped = tuple(tuple(own["flag"] & ~own["anchor"].astype(bool)) for own in rows)
            apart = (dropped,) if any(map(any, dropped)) else ()
            own, reference = self._population(group, *apart), self._population(0, *apart)
            estimate, sd = own.mean - reference.mean, np.hypot(own.mean_se, reference.mean_se)
            variance = np.average([own.sd**2, reference.sd**2], 0, np.maximum(self.people[[group, 0]], 1))
            tables.append(
                self._table(
                    group,
                    estimate=estimate,
                    sd=sd,
                    lower=estimate - Z * sd,
                    upper=estimate + Z * sd,
                    unadjusted=self._population(group).mean - self._population(0).mean,
                    d=estimate / np.sqrt(variance),
                    reference=self.grouping.names[0],
                    n=self._shown(group),
                    n_reference=self._shown(0),
                )
            )
        return pd.concat(tables, ignore_index=True)


def regression(scale: Scale) -> pd.DataFrame:
    """Each term's effect on the trait, per unit or against the reference, and the SD that is left.

    Groups that have their own mean in the model are terms too, since the others are adjusted for them.
    """
    fit, model = scale.fit, scale.fit.specification
    terms = model.design.terms
    effects = fit.posterior[f"{scale.name}_effects"].to_numpy().reshape(len(fit.vectors), -1)
    shown = [j for j, term in enumerate(terms) if term.variable != INCOMPLETE and term.level != ""]
    # The root mean variance of the strata, among the people who have every covariate.
    counted = np.bincount(model.patterns.setting, model.patterns.count)
    for j, term in enumerate(terms):
        counted *= model.design.values[:, j] <= 0 if term.variable == INCOMPLETE else 1
    share = np.bincount(fit.likelihood.members.stratum, counted) / counted.sum()
    variance = np.exp(2 * fit.parameters.log_sd[:, scale.part]) @ share
    residual = np.sqrt(variance * shape_moments(fit.parameters.log_density, fit.grid)[1])
    draws = np.column_stack([*(effects[:, j] / terms[j].unit for j in shown), residual])
    private = np.array([*(terms[j].people < FEWEST_PEOPLE for j in shown), False])
    return scale.table(
        term=[*(terms[j].name for j in shown), "residual_sd"],
        **{name: np.where(private, np.nan, values) for name, values in describe(draws).items()},
        variable=[*(terms[j].variable for j in shown), ""],
        reference=[*(terms[j].reference for j in shown), ""],
        # The SD of a number, in its own units.
        unit_sd=[*(terms[j].unit if terms[j].level is None else np.nan for j in shown), np.nan],
        n=int(counted.sum()),
    )
