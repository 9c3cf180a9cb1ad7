"""Integrate posteriors on a grid that is refined until every case passes its error checks."""

from dataclasses import dataclass

import numpy as np

from raschreport.errors import DataError
from raschreport.kernels import Floats, Ints, moments, normalise
from raschreport.traits import panels
from raschreport.traits.evidence import People
from raschreport.traits.likelihood import Likelihood, batches
from raschreport.traits.prior import Prior

# The error allowed in a panel, as a share of the posterior's mass or variance.
_TOLERANCE = 1e-9
# The same for a panel too narrow to halve, which only an infinite density produces.
_LAST_RESORT = 1e-6
# A panel is dismissed when it cannot hold more than exp(-30) of any posterior.
_DISMISSED = 30
_LAST_TERMS = panels.TO_SERIES[-2:] / panels.WEIGHTS


def require_possible(best: Floats, cases: Ints, people: People, where: str = "") -> None:
    if np.isneginf(best).any():
        raise DataError(
            f"The responses of {people.describe(cases[np.isneginf(best)])} are impossible: the model gives "
            f"them probability zero at every trait value{where}."
        )


def _weigh(table: Floats, edges: Floats) -> Floats:
    """Turn log densities into the nodes' probabilities, in place, and return the log integrals."""
    table += np.log(np.diff(edges)[:, None] / 2 * panels.WEIGHTS)[..., None]
    return normalise(table.reshape(-1, table.shape[2]))


@dataclass(frozen=True)
class Integrand:
    """Likelihood times prior."""

    likelihood: Likelihood
    prior: Prior

    def table(self, edges: Floats, cases: Ints) -> Floats:
        """Its log, panels x nodes x cases."""
        table = self.likelihood.table(edges, cases)
        table += self.prior(panels.nodes_of(edges))[..., None]
        return table

    def weights(self, edges: Floats, cases: Ints) -> Floats:
        """The posterior probability of each node, panels x nodes x cases."""
        table = self.table(edges, cases)
        _weigh(table, edges)
        return table


def _beyond(table: Floats, edges: Floats) -> Floats:
    """Logs of the integrals of 1, |z| and z^2 past each end of the axis: powers x ends x cases.

    So far out a tail is a power law, and its integrals over successive doublings form a geometric series.
    A series that does not shrink makes the integral infinite, however small its terms.
    """
    result = np.full((3, 2, table.shape[2]), -np.inf)
    nodes = panels.nodes_of(edges)
    log_weights = np.log(np.diff(edges)[:, None] / 2 * panels.WEIGHTS)
    for end, distance in enumerate((-nodes, nodes)):
        outer = distance > panels.REACH / 2
        inner = (distance > panels.REACH / 4) & ~outer
        if not (outer.any() and inner.any()):
            continue
        for power in range(3):
            before, last = (
                normalise(table[part] + (log_weights[part] + power * np.log(distance[part]))[:, None])
                for part in (inner, outer)
            )
            with np.errstate(all="ignore"):
                rest = np.where(before - last > 1e-6, last - np.log(np.expm1(before - last)), np.inf)
            result[power, end] = np.where(np.isneginf(last), -np.inf, rest)
    return result


class Quadrature:
    """Every case's mean, SD and log marginal, and `edges`: a grid on which all of them are accurate."""

    def __init__(self, integrand: Integrand, people: People, edges: Floats) -> None:
        self.integrand, self._people = integrand, people
        self._set_grid(integrand.prior.added_to(edges))
        self._floor = np.inf
        count = integrand.likelihood.count
        self.mean, self.sd, self.log_marginal = np.empty((3, count))
        for cases in batches(count):
            while not self._integrate(cases):
                pass

    def _set_grid(self, edges: Floats) -> None:
        """A likelihood is at most 1, so the prior alone bounds a panel's share of mass and variance."""
        nodes = panels.nodes_of(edges)
        top, ceiling = panels.heights(self.integrand.prior(nodes)[..., None].copy())
        if not np.isfinite(top.max(initial=-np.inf)):
            raise DataError("The prior's density must be positive somewhere and finite almost everywhere.")
        self._whole = edges
        self._prior_mass = float(np.max(top[:, 0] + np.log(np.diff(edges))))
        self._bound = ceiling[:, 0] + np.log(np.diff(edges) * (1 + np.max(nodes**2, axis=1)))

    def _live(self, log_marginal: float) -> Floats:
        """The stretch of the grid that could matter to a case with this marginal, or to an earlier one."""
        self._floor = min(self._floor, log_marginal - _DISMISSED)
        live = np.flatnonzero(self._bound > self._floor)
        return self._whole[live[0] : live[-1] + 2]

    def _require_proper(self, cases: Ints) -> None:
        if cases.size:
            raise DataError(
                f"The posterior of {self._people.describe(cases)} is improper, or too heavy-tailed to "
                "integrate: neither the likelihood nor the prior falls away fast enough. Under a flat prior "
                "this happens with extreme scores and with asymptotes. Use a proper prior, or `mle`."
            )

    def _integrate(self, cases: Ints) -> bool:
        """Record the results if the grid passes. Otherwise improve the grid and return False."""
        self.edges = edges = self._live(self._prior_mass)
        table = self.integrand.table(edges, cases)
        top, ceiling = panels.heights(table)
        beyond = _beyond(table, edges)
        self._require_proper(cases[np.isposinf(beyond[0]).any(axis=0)])
        log_marginal = _weigh(table, edges)
        if self._live(float(log_marginal.min())).size > edges.size:
            return False
        require_possible(log_marginal, cases, self._people, " that the prior allows")

        nodes, weights = panels.nodes_of(edges).ravel(), table.reshape(-1, cases.size)
        centre = nodes[weights[:, 0].argmax()]  # Far from zero, uncentred moments would cancel.
        shift, variance = moments(weights, nodes - centre)
        mean = centre + shift
        error = np.abs(_LAST_TERMS @ table).max(axis=1)
        leverage = np.abs(edges[:-1, None] - mean) ** 2 / np.maximum(variance, 1e-200)
        rough = error * np.maximum(leverage, 1) > _TOLERANCE
        hidden = (ceiling > top + 2) & (ceiling + np.log(np.diff(edges))[:, None] > log_marginal - _DISMISSED)
        failed = (rough | hidden).any(axis=1) & panels.divisible(edges, 1e-250)
        if failed.any():
            self._set_grid(np.union1d(self._whole, panels.halve(edges, failed)))
            return False
        if error.max() > _LAST_RESORT:
            raise panels.unresolved(edges, error.max(axis=1) > _LAST_RESORT)

        mass, first, second = np.exp(beyond - log_marginal)
        self._require_proper(cases[mass.sum(axis=0) > _TOLERANCE])
        with np.errstate(invalid="ignore"):  # With both tails too heavy there is no mean.
            self.mean[cases] = mean + first[1] - first[0]
        self.sd[cases] = np.sqrt(variance + second.sum(axis=0))
        self.log_marginal[cases] = log_marginal
        return True
