"""Drawing trait values from grid posteriors, and responses given the trait."""

import math

import numpy as np

from raschreport.kernels import Bools, Floats, Ints, compiled


@compiled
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


@compiled
def draw_scores(probabilities: Floats, node: Ints, mask: Bools, rng: np.random.Generator) -> Ints:
    """A score in each masked cell (people x items), from the probabilities at each person's node."""
    categories, items, _ = probabilities.shape
    scores = np.empty(mask.shape, np.int8)
    for person in range(node.size):
        for i in range(items):
            score = -1
            if mask[person, i]:
                target, reached, score = rng.random() * (1 - 1e-9), 0.0, 0
                for k in range(categories - 1):
                    reached += probabilities[k, i, node[person]]
                    score += reached < target
            scores[person, i] = score
    return scores
