"""Fit statistics of one data set, observed or replicated, in compiled code.

A data set is `rows` (patterns x items, -1 where a cell does not count), the `count` of people with each
row, and its `group`, which indexes the expectations. Rows of a group are adjacent.
"""

import math

import numpy as np

from raschreport.kernels import Bools, Floats, Ints, compiled

# Rows are multiplied in batches of this many, which fit the processor's cache.
_BATCH = 256


@compiled
def expectations(probabilities: Floats) -> tuple[Floats, Floats, Floats]:
    """E, V and 1 / sqrt(V) of each group and item."""
    groups, categories, items = probabilities.shape
    mean, variance = np.zeros((groups, items)), np.zeros((groups, items))
    scaling = np.empty((groups, items))
    for g in range(groups):
        for k in range(categories):
            for i in range(items):
                mean[g, i] += k * probabilities[g, k, i]
        for k in range(categories):
            for i in range(items):
                variance[g, i] += (k - mean[g, i]) ** 2 * probabilities[g, k, i]
        for i in range(items):
            scaling[g, i] = 1 / math.sqrt(variance[g, i]) if variance[g, i] > 1e-20 else 0.0
    return mean, variance, scaling


@compiled
def residual_sums(
    rows: Ints, count: Ints, group: Ints, mean: Floats, scaling: Floats, mask_of: Ints, masks: Floats
) -> Floats:
    """Sums over people of raw ([0]) and standardised ([1]) residuals r, each 3 x items x items.

    The three are the sums of r_i r_j, and of r_i and r_i^2 among people for whom item j counts. `mask_of`
    gives each group's row of `masks`, or -1 to leave the group out.
    """
    items = rows.shape[1]
    sums = np.zeros((2, 3, items, items))
    by_mask = np.zeros((4, masks.shape[0], items))
    raw, standard = np.empty((_BATCH, items)), np.empty((_BATCH, items))
    filled = 0
    for row in range(count.size):
        g = group[row]
        m = mask_of[g]
        if m >= 0:
            root = math.sqrt(count[row])
            for i in range(items):
                raw[filled, i] = root * (rows[row, i] - mean[g, i]) * masks[m, i]
            for i in range(items):
                standard[filled, i] = raw[filled, i] * scaling[g, i]
            for i in range(items):
                by_mask[0, m, i] += root * raw[filled, i]
                by_mask[1, m, i] += raw[filled, i] ** 2
            for i in range(items):
                by_mask[2, m, i] += root * standard[filled, i]
                by_mask[3, m, i] += standard[filled, i] ** 2
            filled += 1
        if filled == _BATCH or (filled > 0 and row == count.size - 1):
            for kind in range(2):
                batch = (standard if kind else raw)[:filled]
                product = batch.T @ batch
                for i in range(items):
                    for j in range(items):
                        sums[kind, 0, i, j] += product[i, j]
            filled = 0
    for s in range(4):
        np.dot(by_mask[s].T, masks, sums[s // 2, 1 + s % 2])
    return sums


@compiled
def correlations(sums: Floats, people: Floats, usable: Bools) -> Floats:
    """Pairwise correlations from `residual_sums`: 2 x items x items, 0 where not usable or not varying."""
    items = people.shape[0]
    result = np.zeros((2, items, items))
    for kind in range(2):
        cross, first, second = sums[kind, 0], sums[kind, 1], sums[kind, 2]
        for i in range(items):
            result[kind, i, i] = 1.0
            for j in range(i):
                if usable[i, j]:
                    n = people[i, j]
                    left, right = second[i, j] - first[i, j] ** 2 / n, second[j, i] - first[j, i] ** 2 / n
                    if left > 1e-12 and right > 1e-12:
                        covariance = cross[i, j] - first[i, j] * first[j, i] / n
                        result[kind, i, j] = result[kind, j, i] = covariance / math.sqrt(left * right)
    return result


@compiled
def cross_table(rows: Ints, count: Ints, group: Ints, level: Ints, levels: int, categories: int) -> Floats:
    """People per level of their group, item and score. Groups at level -1 are left out."""
    table = np.zeros((levels, rows.shape[1], categories))
    for row in range(count.size):
        at = level[group[row]]
        if at >= 0:
            for i in range(rows.shape[1]):
                if rows[row, i] >= 0:
                    table[at, i, rows[row, i]] += count[row]
    return table


@compiled
def expected_table(probabilities: Floats, size: Ints, level: Ints, levels: int) -> Floats:
    """The expectation of `cross_table`."""
    groups, categories, items = probabilities.shape
    table = np.zeros((levels, categories, items))
    for g in range(groups):
        if level[g] >= 0:
            for k in range(categories):
                for i in range(items):
                    table[level[g], k, i] += size[g] * probabilities[g, k, i]
    return table.transpose(0, 2, 1).copy()


@compiled
def gamma(table: Floats) -> Floats:
    """Goodman and Kruskal's gamma of each item with its rest score, from a `cross_table` by total."""
    totals, items, categories = table.shape
    result = np.empty(items)
    for i in range(items):
        below = np.zeros(categories)  # people with a lower rest score, by their item score
        agreement = pairs = 0.0
        for rest in range(totals):
            everyone = 0.0
            for k in range(categories):
                everyone += below[k]
            lower = 0.0
            for k in range(categories):
                here = table[rest + k, i, k] if rest + k < totals else 0.0
                higher = everyone - lower - below[k]
                agreement += here * (lower - higher)
                pairs += here * (lower + higher)
                lower += below[k]
                below[k] += here
        result[i] = agreement / pairs if pairs > 1e-9 else 0.0
    return result
