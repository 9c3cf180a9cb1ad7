"""Draws on the report's metric, with one population over everyone.

People are measured against this population, so the same answers get the same measure in any group.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from raschreport.kernels import Floats, Ints
from raschreport.models.grid import SHAPE_TOLERANCE, TOLERANCE, grid_error, refine, telling_draws
from raschreport.models.likelihood import Likelihood
from raschreport.models.model import Model
from raschreport.models.parameters import Layout, Parameters, regridded, shape_moments
from raschreport.models.quadrature import Grid, one_trait, trapezoid


@dataclass(frozen=True, eq=False)
class Pooled:
    """It holds nothing of any person."""

    # Each scale's number of thresholds.
    scales: dict[str, int]
    # draws x packed `Parameters`, with one stratum and no covariates.
    vectors: Floats
    grid: Grid

    @classmethod
    def of(cls, model: Model, vectors: Floats, grid: Grid, count: Ints | None = None) -> "Pooled":
        """The population keeps its shape, and takes the mean and covariance of the people of all strata.

        `count` gives the people with each of the model's patterns, if not all of them are meant.
        """
        likelihood, members = model.likelihood, model.likelihood.members
        p = likelihood.layout.unpack(vectors)
        shape_mean, shape_variance = (moment[:, None] for moment in shape_moments(p.log_density, grid))
        count = model.patterns.count if count is None else count
        share = np.bincount(members.setting, count, len(members.stratum))
        share /= share.sum()
        predictors = np.hstack([np.eye(likelihood.layout.strata)[members.stratum], members.covariates])
        sd, average = np.exp(p.log_sd), share @ predictors
        # draws x parts x predictors
        weights = np.concatenate([p.mean + sd * shape_mean[..., None], p.slopes], axis=-1)
        between = weights @ ((predictors - average).T * share @ (predictors - average)) @ weights.mT
        within = sd * average[: likelihood.layout.strata] @ sd.mT * shape_variance[..., None]
        total_sd = np.sqrt((between + within).diagonal(axis1=1, axis2=2))
        fisher_z = p.fisher_z
        if model.design.terms and len(model.parts) == 2:
            covariance = between[:, 0, 1:] + within[:, 0, 1:] * np.tanh(p.fisher_z)
            fisher_z = np.arctanh(covariance / total_sd.prod(axis=1, keepdims=True))
        origin = origins(model, vectors)
        spread = total_sd / np.sqrt(shape_variance)
        sizes = {part.name: len(part.item_of) for part in model.parts}
        pooled = p._replace(
            thresholds=p.thresholds - np.repeat(origin, list(sizes.values()), axis=1),
            mean=weights @ average - spread * shape_mean - origin,
            log_sd=np.log(spread),
            slopes=p.slopes[..., :0],
            fisher_z=fisher_z,
        )
        return cls(sizes, pooled.packed(), grid)

    @property
    def layout(self) -> Layout:
        return Layout(sum(self.scales.values()), len(self.scales))

    @property
    def parameters(self) -> Parameters:
        return self.layout.unpack(self.vectors)

    def thresholds(self, scale: str) -> Floats:
        """draws x thresholds."""
        edges = np.cumsum([0, *self.scales.values()])[self._part(scale) :]
        return self.parameters.thresholds[:, edges[0] : edges[1]]

    def mean(self, scale: str) -> Floats:
        p, j = self.parameters, self._part(scale)
        return p.mean[:, j, 0] + np.exp(p.log_sd[:, j, 0]) * self._shape_moments[0]

    def sd(self, scale: str) -> Floats:
        return np.exp(self.parameters.log_sd[:, self._part(scale), 0]) * np.sqrt(self._shape_moments[1])

    @property
    def correlation(self) -> Floats:
        """Of two scales' traits."""
        return np.tanh(self.parameters.fisher_z[:, 0])

    def density(self, scale: str, locations: Floats) -> Floats:
        """The population's density, averaged over some of the draws."""
        p, j = (
            self.thinned(np.linspace(0, len(self.vectors) - 1, 200).astype(int)).parameters,
            self._part(scale),
        )
        sd = np.exp(p.log_sd[:, j])
        standard = (locations - p.mean[:, j]) / sd
        if not p.log_density.size:
            return np.mean(np.exp(-(standard**2) / 2) / sd, axis=0) / np.sqrt(2 * np.pi)
        nodes, widths = trapezoid(self.grid[0], np.inf)
        heights = [one_trait(self.grid[0], row.copy()).weights[:, 0] / widths for row in p.log_density]
        return np.mean(
            [np.interp(u, nodes, h, 0, 0) for u, h in zip(standard, heights, strict=True)] / sd, axis=0
        )

    def thinned(self, draws: Ints | Sequence[int]) -> "Pooled":
        return replace(self, vectors=self.vectors[draws])

    def serving(self, likelihood: Likelihood) -> "Pooled":
        """On a grid that is good for these people, who may be more extreme than the fitted ones."""
        trying, grid = self.vectors[telling_draws(self.parameters)], self.grid
        tolerance = 10 * SHAPE_TOLERANCE if self.parameters.log_density.size else TOLERANCE

        def points(other: Grid) -> Floats:
            return regridded(trying, self.layout, self.grid, other)

        if grid_error(likelihood, points, grid) > tolerance:
            grid = refine(likelihood, points, grid, tolerance / 6)
        return replace(self, vectors=regridded(self.vectors, self.layout, self.grid, grid), grid=grid)

    @cached_property
    def _shape_moments(self) -> tuple[Floats, Floats]:
        return shape_moments(self.parameters.log_density, self.grid)

    def _part(self, scale: str) -> int:
        return list(self.scales).index(scale)


def origins(model: Model, vectors: Floats) -> Floats:
    """draws x parts: each scale's mean estimable threshold, or 0 where the metric is fixed."""
    thresholds = model.likelihood.layout.unpack(vectors).thresholds
    return np.column_stack(
        [
            thresholds[:, model.likelihood.thresholds_of(j)]
            @ part.origin
            * (not model.centred and not model.fixes_metric(part))
            for j, part in enumerate(model.parts)
        ]
    )
