"""Fit statistics of one data set, observed or replicated, in compiled code.

A data set is `rows` (patterns x slots, -1 in an empty slot), the `count` of people with each row, and its
`group`, which indexes the expectations. `items` (groups x slots) says which item each slot holds.
"""

import math
from typing import NamedTuple

import numpy as np

from raschreport.kernels import Floats, Ints, outer

# Rows are multiplied in batches of this many, which fit the processor's cache.
_BATCH = 256
# Of residuals a and b of a pair of items, these sums are kept: ab, a, a^2, b, b^2.
_PRODUCT, _FIRST, _FIRST_SQUARED, _SECOND, _SECOND_SQUARED = range(5)


class Levels(NamedTuple):
    """The rows of a table of levels x items x categories. A group at level -1 is left out."""

    of_group: Ints
    levels: int
    items: int
    categories: int


class Pairing(NamedTuple):
    """Who and what the residual sums are over."""

    items: Ints  # groups x slots
    mask_of: Ints  # each group's row of `masks`, or -1 to leave the group out
    masks: Floats  # distinct sets of counted items x items
    first: Ints  # the items of each pair, with first < second
    second: Ints
    number: Ints  # items x items: the pair, or -1


@outer
def expectations(probabilities: Floats) -> tuple[Floats, Floats, Floats]:
    """E, V and 1 / sqrt(V) of each group and item, or slot."""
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


@outer
def sums_by_product(
    rows: Ints, count: Ints, group: Ints, mean: Floats, scaling: Floats, pairing: Pairing
) -> tuple[Floats, Floats]:
    """Sums over people of raw ([0]) and standardised ([1]) residuals, for people who answer most items.

    Returns the items' sums of squares (2 x items), and each pair's sums among those who have both
    (pairs x 2 x 5).
    """
    masks, items = pairing.masks, pairing.masks.shape[1]
    products, by_mask = np.zeros((2, items, items)), np.zeros((len(masks), 4 * items))
    batch, filled = np.empty((2, _BATCH, items)), 0
    for row in range(count.size):
        g, m = group[row], pairing.mask_of[group[row]]
        if m >= 0:
            root, raw, standard, own = math.sqrt(count[row]), batch[0, filled], batch[1, filled], by_mask[m]
            for i in range(items):
                raw[i] = standard[i] = 0.0
            for slot in range(rows.shape[1]):
                if rows[row, slot] >= 0:
                    at, residual = np.uint32(pairing.items[g, slot]), root * (rows[row, slot] - mean[g, slot])
                    raw[at], standard[at] = residual, residual * scaling[g, slot]
            for kind in range(2):
                values, sums, squares = (
                    batch[kind, filled],
                    own[2 * kind * items :],
                    own[(2 * kind + 1) * items :],
                )
                for i in range(items):
                    sums[i] += root * values[i]
                    squares[i] += values[i] ** 2
            filled += 1
        if filled == _BATCH or (filled > 0 and row == count.size - 1):
            for kind in range(2):
                product = batch[kind][:filled].T @ batch[kind][:filled]
                for i in range(items):
                    for j in range(i, items):
                        products[kind, i, j] += product[i, j]
            filled = 0
    among = by_mask.T @ masks
    diagonal, found = np.empty((2, items)), np.empty((pairing.first.size, 2, 5))
    for kind in range(2):
        for i in range(items):
            diagonal[kind, i] = products[kind, i, i]
        for pair in range(len(found)):
            i, j, start = pairing.first[pair], pairing.second[pair], 2 * kind * items
            found[pair, kind, _PRODUCT] = products[kind, i, j]
            found[pair, kind, _FIRST] = among[start + i, j]
            found[pair, kind, _SECOND] = among[start + j, i]
            found[pair, kind, _FIRST_SQUARED] = among[start + items + i, j]
            found[pair, kind, _SECOND_SQUARED] = among[start + items + j, i]
    return diagonal, found


@outer
def sums_by_person(
    rows: Ints, count: Ints, group: Ints, mean: Floats, scaling: Floats, pairing: Pairing
) -> tuple[Floats, Floats]:
    """As `sums_by_product`, for a bank of which each person answers a few items."""
    diagonal, found = np.zeros((2, pairing.masks.shape[1])), np.zeros((pairing.first.size, 2, 5))
    residuals = np.empty((rows.shape[1], 2))
    for row in range(count.size):
        g, people = group[row], count[row]
        for slot in range(rows.shape[1] if pairing.mask_of[g] >= 0 else 0):
            if rows[row, slot] < 0:
                break
            item = pairing.items[g, slot]
            residuals[slot, 0] = rows[row, slot] - mean[g, slot]
            residuals[slot, 1] = residuals[slot, 0] * scaling[g, slot]
            for kind in range(2):
                diagonal[kind, item] += people * residuals[slot, kind] ** 2
            for earlier in range(slot):
                pair = pairing.number[item, pairing.items[g, earlier]]
                if pair >= 0:
                    for kind in range(2):
                        a, b = residuals[earlier, kind], residuals[slot, kind]
                        found[pair, kind, _PRODUCT] += people * a * b
                        found[pair, kind, _FIRST] += people * a
                        found[pair, kind, _FIRST_SQUARED] += people * a * a
                        found[pair, kind, _SECOND] += people * b
                        found[pair, kind, _SECOND_SQUARED] += people * b * b
    return diagonal, found


@outer
def correlations(sums: Floats, people: Floats) -> Floats:
    """From the pairs' sums and numbers of people: 2 x pairs, with 0 where a residual does not vary."""
    result = np.zeros((2, people.size), np.float32)
    for pair in range(people.size):
        for kind in range(2):
            a, b = sums[pair, kind, _FIRST], sums[pair, kind, _SECOND]
            left = sums[pair, kind, _FIRST_SQUARED] - a * a / people[pair]
            right = sums[pair, kind, _SECOND_SQUARED] - b * b / people[pair]
            if left > 1e-12 and right > 1e-12:
                covariance = sums[pair, kind, _PRODUCT] - a * b / people[pair]
                result[kind, pair] = covariance / math.sqrt(left * right)
    return result


@outer
def cross_table(rows: Ints, count: Ints, group: Ints, items: Ints, by: Levels) -> Floats:
    """People per level of their group, item and score."""
    table = np.zeros((by.levels, by.items, by.categories))
    for row in range(count.size):
        at, own = by.of_group[group[row]], items[group[row]]
        for slot in range(own.size if at >= 0 else 0):
            if own[slot] >= 0:
                table[at, np.uint32(own[slot]), np.uint8(rows[row, slot])] += count[row]
    return table


@outer
def expected_table(probabilities: Floats, size: Ints, items: Ints, by: Levels) -> Floats:
    """The expectation of `cross_table`."""
    table = np.zeros((by.levels, by.items, by.categories))
    for g in range(size.size):
        for slot in range(items.shape[1] if by.of_group[g] >= 0 else 0):
            if items[g, slot] >= 0:
                at, item = np.uint32(by.of_group[g]), np.uint32(items[g, slot])
                for k in range(by.categories):
                    table[at, item, k] += size[g] * probabilities[g, k, slot]
    return table


@outer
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
