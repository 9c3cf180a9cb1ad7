"""Drawing trait values, from a population or from grid posteriors, and responses given the trait."""

import math

import numpy as np

from raschreport.kernels import Bools, Floats, Ints, outer
from raschreport.models.model import Model
from raschreport.models.quadrature import Grid, one_trait
from raschreport.models.scores import composed


@outer
def draw_traits(weights: Floats, nodes: Floats, people: Ints, rng: np.random.Generator) -> Floats:
    """Continuous draws for `people[g]` people from each column g of grid probabilities, group after group.

    Each node's mass is spread over a cell around it, and the draws are then rescaled so that their mean
    and variance are exactly the posterior's. Nodes may come in several rising runs, whose ends hold no mass.
    """
    size = nodes.size
    width = np.empty(size)
    for q in range(size):
        low, high = max(q - 1, 0), min(q + 1, size - 1)
        width[q] = max(nodes[high] - nodes[low], 0.0) / (high - low)
    everyone = 0
    for g in range(people.size):
        everyone += people[g]
    draws, cumulative = np.empty(everyone), np.empty(size)
    filled = 0
    for g in range(people.size):
        mass = mean = square = added = 0.0
        for q in range(size):
            mass += weights[q, g]
            cumulative[q] = mass
            mean += weights[q, g] * nodes[q]
            square += weights[q, g] * nodes[q] ** 2
            added += weights[q, g] * width[q] ** 2 / 12
        variance = max(square - mean**2, 0.0)
        shrink = math.sqrt(variance / (variance + added))
        for _ in range(people[g]):
            target, node = rng.random() * mass, 0
            for q in range(size - 1):
                node += cumulative[q] <= target
            draws[filled] = mean + shrink * (nodes[node] + (rng.random() - 0.5) * width[node] - mean)
            filled += 1
    return draws


@outer
def draw_scores(traits: Floats, thresholds: Floats, top: Ints, mask: Bools, rng: np.random.Generator) -> Ints:
    """A partial credit score in each masked cell (people x items), and -1 elsewhere."""
    scores, ease, reached = (
        np.empty(mask.shape, np.int8),
        np.empty(thresholds.size),
        np.empty(thresholds.size),
    )
    for t in range(thresholds.size):
        ease[t] = math.exp(-thresholds[t])
    for person in range(traits.size):
        odds, first = math.exp(traits[person]), 0
        for i in range(top.size):
            score = -1
            if mask[person, i]:
                weight = whole = 1.0
                for k in range(top[i]):
                    if whole > 1e100:  # only far out in the prior
                        for lower in range(k):
                            reached[lower] /= whole
                        weight, whole = weight / whole, 1.0
                    reached[k] = whole
                    weight *= odds * ease[first + k]
                    whole += weight
                target, score = rng.random() * whole, 0
                for k in range(top[i]):
                    score += reached[k] < target
            scores[person, i] = score
            first += top[i]
    return scores


def draw_responses(
    model: Model, vector: Floats, grid: Grid, patterns: Ints, rng: np.random.Generator
) -> Ints:
    """New people (people x items), each with the population and missing cells of one of the patterns."""
    likelihood = model.likelihood
    p, members = likelihood.layout.unpack(vector), likelihood.members
    if p.log_density.size:
        rule = one_trait(grid[0], p.log_density.copy())
        standard = rng.choice(rule.u, (1, len(patterns)), p=rule.weights[:, 0])
    else:
        standard = rng.normal(size=(len(model.parts), len(patterns)))
    if p.fisher_z.size:
        standard[1] = np.tanh(p.fisher_z) * standard[0] + standard[1] / np.cosh(p.fisher_z)
    mean = p.mean[:, members.stratum] + p.slopes @ members.covariates.T
    setting = members.setting[patterns]
    traits = mean[:, setting] + np.exp(p.log_sd[:, members.stratum])[:, setting] * standard

    def draw(part: int, mask: Bools) -> Ints:
        thresholds = p.thresholds[likelihood.thresholds_of(part)].copy()
        return draw_scores(traits[part].copy(), thresholds, model.parts[part].top, mask, rng)

    return composed(model.parts, model.patterns, model.patterns.values[patterns] >= 0, draw)
