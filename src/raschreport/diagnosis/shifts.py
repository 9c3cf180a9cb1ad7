"""Regressions of an item on what is known of the person, given the total.

If only item i departs from the model, P(k | total, f) is proportional to its probability under the model
times exp(k * f'b). A group as f gives uniform DIF, the person's location a slope, and their product
non-uniform DIF. The item's own thresholds are estimated again along with b.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from raschreport.diagnosis.rasch import Rasch
from raschreport.kernels import Bools, Floats, Ints
from raschreport.models.scores import distinct
from raschreport.statistics.dif import FEWEST_PEOPLE, SHIFT_SD
from raschreport.statistics.summaries import ALPHA


def adjusted(z: Floats, tests: float, sides: int = 2) -> Floats:
    """Šidák's p-value of standard normal statistics, of which one side means the upper."""
    single = np.minimum(sides * ndtr(-(np.abs(z) if sides == 2 else z)), 1 - 1e-16)
    return np.maximum(-np.expm1(max(tests, 1) * np.log1p(-single)), np.finfo(float).eps)


def _fit(chance: Floats, count: Floats, features: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """Newton's method for one item: `chance` is cells x scores, and `seen` the sufficient statistics."""
    score, own = np.arange(chance.shape[1]), chance.shape[1]
    x, ridge = np.zeros(len(seen)), np.eye(len(seen)) / SHIFT_SD**2
    for _ in range(30):
        tilted = chance * np.exp(x[:own] + np.outer(np.clip(features @ x[own:], -20, 20), score))
        tilted /= tilted.sum(axis=1, keepdims=True)
        people, mean = tilted * count[:, None], tilted @ score
        gaps = score - mean[:, None]
        information = ridge.copy()
        information[:own, :own] += np.diag(people.sum(axis=0)) - people.T @ tilted
        information[:own, own:] = (people * gaps).T @ features
        information[own:, :own] = information[:own, own:].T
        information[own:, own:] += (features.T * ((people * gaps) @ score)) @ features
        covariance = np.linalg.inv(information)
        gradient = seen - np.append(people.sum(axis=0), (count * mean) @ features) - ridge @ x
        step = covariance @ gradient
        x += step / max(1, np.abs(features @ step[own:]).max() * np.sqrt(own) / 4)
        if step @ gradient < 0.05:
            break
    return x[own:], np.sqrt(np.diag(covariance)[own:])


@dataclass(frozen=True, eq=False)
class Shifts:
    """Coefficients per item, NaN where it could not be tested."""

    estimate: Floats
    sd: Floats
    # The items against which the others were measured.
    anchor: Bools

    @property
    def z(self) -> Floats:
        return self.estimate / self.sd


class Regression:
    def __init__(self, rasch: Rasch, pattern: Ints, trait: bool, feature: Floats | None = None) -> None:
        """People, by their `pattern`, on `feature`, on their location if `trait`, and on the product.

        Both are centred, item by item, among the people who carry its information.
        """
        scores, group = rasch.scores, rasch.given.group_of[pattern]
        level = np.zeros(len(group), int) if feature is None else np.unique(feature, return_inverse=True)[1]
        first, cell_of = distinct(group, level)
        count, cell_group = np.bincount(cell_of).astype(float), group[first]
        given = [*([] if feature is None else [feature[first]]), *[rasch.location[cell_group]] * trait]
        values, mask = scores.values[pattern].T, rasch.mask[cell_group].T
        self.estimate, self.sd = np.full((2, 2 * len(given) - 1, len(scores.top)), np.nan)
        for i, top in enumerate(scores.top):
            cells = np.flatnonzero(mask[i])
            unlike = count[cells].sum()
            if feature is not None:
                # A feature that sets only a few people apart would describe their answers.
                unlike -= np.bincount(level[first[cells]], count[cells]).max(initial=0)
            if unlike < FEWEST_PEOPLE:
                continue
            weights = count[cells] * rasch.variance[cell_group[cells], i] + 1e-12
            columns = [own[cells] - weights @ own[cells] / weights.sum() for own in given]
            features = np.column_stack([*columns, columns[0] * columns[-1]][: len(self.estimate)])
            counted = mask[i, cell_of]
            sums = np.bincount(cell_of[counted], values[i, counted], len(count))[cells]
            seen = np.append(np.bincount(values[i, counted], minlength=top + 1), sums @ features)
            chance = rasch.chance[cell_group[cells], : top + 1, i]
            self.estimate[:, i], self.sd[:, i] = _fit(chance, count[cells], features, seen)
        people = np.bincount(group, minlength=len(rasch.links))
        self._links = rasch.links * np.sqrt(people)[:, None]
        self.tested = np.isfinite(self.estimate[0])

    @property
    def z(self) -> Floats:
        """terms x items"""
        return self.estimate / self.sd

    def purified(self, tests: float) -> Shifts:
        """The last term. The most significant item leaves the anchor in turn, while more than half remain.

        One item's departure shows in the others with the opposite sign, by as much as their residuals are
        linked. That part is swept out of them.
        """
        tested = np.flatnonzero(self.tested)
        links, z, anchor = self._links[:, tested], self.z[-1, tested], np.ones(len(tested), bool)
        scale = np.sqrt(((self._links.sum(axis=1, keepdims=True) - links) * links).sum(axis=0)) + 1e-150
        estimate, variance = z.copy(), np.ones(len(z))
        freed: list[int] = []
        rows = np.empty((0, len(z)))
        while anchor.sum() - 1 > len(z) / 2:
            worst = int(np.argmax(anchor * estimate**2 / variance))
            if adjusted(estimate[worst] / np.sqrt(variance[worst]), tests) >= ALPHA:
                break
            row = -(links[:, worst] @ links) / (scale[worst] * scale)
            row[worst], anchor[worst] = 1, False
            freed, rows = [*freed, worst], np.vstack([rows, row])
            covariance = np.linalg.pinv(rows[:, freed], hermitian=True)
            swept = covariance @ rows
            variance = 1 / np.maximum(1 - (rows * swept).sum(axis=0), 1e-6)
            estimate = (z - z[freed] @ swept) * variance
            estimate[freed], variance[freed] = covariance @ z[freed], np.diag(covariance)
        found, kept = np.full((2, len(self.tested)), np.nan), self.tested.copy()
        found[:, tested], kept[tested] = np.array([estimate, np.sqrt(variance)]) * self.sd[-1, tested], anchor
        return Shifts(found[0], found[1], kept)
