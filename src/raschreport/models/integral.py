"""The likelihood with the persons integrated out, in compiled code.

People with the same population, counted items and totals form a group. At trait value t, a group's
log-likelihood is total * t - the sum of its items' log normalisers, apart from a term in the thresholds
alone. So the table of nodes x groups is one matrix product, `features`.T @ `design`.T:

    columns         features (at each node)          design (a row per group)
    TOTAL           the trait t                      the total score
    WEIGHT          the log weight, with one part    1
    TILT, ...       node * tilt[part, covariate]     the covariate
    one per bundle  its items' log normalisers       -1 if they count, else 0

A bundle holds items that always count together, so complete data have one. On a sparse bank, the design lists
each group's bundles instead, so that the work follows the answers.

Covariates shift a normal population by d standard units, which multiplies its density by
exp(a . u - a . d / 2), with a = inverse(correlations) @ d. So people of any age share their nodes, and differ
only by that tilt.

With two parts, groups share rows of the first part's design, and `link` says which. Groups come in blocks
that belong to one stratum and fit the processor's cache.
"""

import math
from typing import NamedTuple

import numpy as np

from raschreport.kernels import Floats, Ints, below_peak, compiled, inner, normalise, partial_credit
from raschreport.models import quadrature
from raschreport.models.parameters import Layout, unpack
from raschreport.models.quadrature import IMPOSSIBLE, Axis, Rule

TOTAL, WEIGHT, TILT = 0, 1, 2


class Part(NamedTuple):
    top: Ints  # each item's highest score
    bundle: Ints  # each item's column of the features
    columns: int
    thresholds: int  # where the part's thresholds start among all
    design: Floats
    start: Ints  # each block's first row of `design`, with the end appended
    # On a sparse bank, `design` lacks the bundles, and each row of this holds its bundles' columns, then 0.
    listed: Ints


class Data(NamedTuple):
    """With one part, `second` and `second_axis` repeat the first."""

    layout: Layout
    first: Part
    second: Part  # has a row of `design` for each group
    first_axis: Axis
    second_axis: Axis
    link: Ints  # each group's row of the first design, counted from its block's start
    size: Floats  # people per group
    passed: Floats  # people at or above each threshold
    stratum: Ints  # each block's, in rising order


class Curves(NamedTuple):
    nodes: Floats
    traits: Floats
    probabilities: Floats  # scores x items x nodes
    features: Floats  # columns x nodes


class Tables(NamedTuple):
    """All that depends on the parameters and the stratum, but not on the responses."""

    first: Curves
    second: Curves
    rule: Rule
    shift: Floats  # parts x covariates: the slopes in standard units
    tilt: Floats  # inverse(correlations) @ shift


class Posterior(NamedTuple):
    """Of a block's groups. The tables are nodes x groups; with one part, all three are the same."""

    log_integral: Floats
    first: Floats
    second: Floats
    # The second, weighted by exp(-first trait). Leave-one-out needs it.
    discounted: Floats
    tables: Tables


@inner
def decorrelated(values: Floats, fisher_z: Floats) -> Floats:
    """inverse(correlations) @ values, for parts x covariates."""
    result = values.copy()
    if fisher_z.size:
        rho, precision = math.tanh(fisher_z[0]), math.cosh(fisher_z[0]) ** 2
        for j in range(2):
            for c in range(values.shape[1]):
                result[j, c] = precision * (values[j, c] - rho * values[1 - j, c])
    return result


@inner
def _curves(thresholds: Floats, part: Part, mean: float, sd: float, nodes: Floats, tilt: Floats) -> Curves:
    traits = np.empty((part.top.size, nodes.size))
    for i in range(part.top.size):
        for q in range(nodes.size):
            traits[i, q] = mean + sd * nodes[q]
    probabilities, log_normaliser = partial_credit(traits, thresholds[part.thresholds :], part.top)
    features = np.zeros((part.columns, nodes.size))
    for i in range(part.top.size):
        for q in range(nodes.size):
            features[part.bundle[i], q] += log_normaliser[i, q]
    for q in range(nodes.size):
        features[TOTAL, q] = traits[0, q]
        for c in range(tilt.size):
            features[TILT + c, q] = nodes[q] * tilt[c]
    return Curves(nodes, traits[0], probabilities, features)


@compiled
def tables(vector: Floats, data: Data, stratum: int) -> Tables:
    p = unpack(vector, data.layout)
    mean, shift, sd = p.mean[:, stratum], p.slopes.copy(), np.empty(data.layout.parts)
    for j in range(sd.size):
        sd[j] = math.exp(p.log_sd[j, stratum])
        for c in range(shift.shape[1]):
            shift[j, c] /= sd[j]
    tilt = decorrelated(shift, p.fisher_z)
    if data.layout.parts == 1:
        rule = quadrature.one_trait(data.first_axis, p.log_density)
    else:
        rule = quadrature.two_traits(data.first_axis, data.second_axis, p.fisher_z[0])
    first = second = _curves(p.thresholds, data.first, mean[0], sd[0], rule.u, tilt[0])
    if data.layout.parts == 1:
        for q in range(rule.u.size):
            first.features[WEIGHT, q] = max(math.log(rule.weights[q, 0]), IMPOSSIBLE)
    else:
        second = _curves(p.thresholds, data.second, mean[1], sd[1], rule.v, tilt[1])
    return Tables(first, second, rule, shift, tilt)


@inner
def rows_of(part: Part, block: int) -> Floats:
    return part.design[part.start[block] : part.start[block + 1]]


@inner
def _log_weights(features: Floats, part: Part, block: int) -> Floats:
    """nodes x the block's rows of the design."""
    table = features[: part.design.shape[1]].T @ rows_of(part, block).T
    summed = np.empty(len(table))
    for row in range(table.shape[1] if part.listed.size else 0):
        for q in range(summed.size):
            summed[q] = 0.0
        for column in part.listed[part.start[block] + row]:
            for q in range(summed.size if column else 0):
                summed[q] += features[column, q]
        for q in range(summed.size):
            table[q, row] -= summed[q]
    return table


class Factors(NamedTuple):
    """A group's posterior is first[u, link] * weights[u, v] * second[v, group] / total[group].

    `inner` is the sum of the first two factors over u. With one part, `first` is the posterior itself.
    """

    log_integral: Floats
    first: Floats
    second: Floats
    inner: Floats
    total: Floats
    link: Ints


@inner
def factors(shared: Tables, data: Data, block: int) -> Factors:
    rows = rows_of(data.second, block)
    link = data.link[data.second.start[block] : data.second.start[block + 1]]
    first = second = inner = _log_weights(shared.first.features, data.first, block)
    total = np.zeros(link.size)
    if data.layout.parts == 1:
        log_integral = normalise(first)
    else:
        second = _log_weights(shared.second.features, data.second, block)
        log_first, log_integral = below_peak(first), below_peak(second)
        inner = quadrature.over_first(shared.rule, first)
        for b in range(inner.shape[0]):
            for g in range(link.size):
                total[g] += second[b, g] * inner[b, link[g]]
        for g in range(link.size):
            log_integral[g] += log_first[link[g]] + math.log(total[g])
    for j in range(data.layout.parts if data.layout.covariates else 0):
        for g in range(link.size):
            shift = tilt = 0.0
            for c in range(data.layout.covariates):
                shift += shared.shift[j, c] * rows[g, TILT + c]
                tilt += shared.tilt[j, c] * rows[g, TILT + c]
            log_integral[g] -= shift * tilt / 2
    return Factors(log_integral, first, second, inner, total, link)


@inner
def scale_columns(table: Floats, by: Floats) -> None:
    for q in range(table.shape[0]):
        for g in range(by.size):
            table[q, g] *= by[g]


@inner
def linked(table: Floats, shared: Floats, link: Ints) -> Floats:
    """table[q, g] * shared[q, link[g]]."""
    product = np.empty(table.shape)
    for q in range(table.shape[0]):
        for g in range(link.size):
            product[q, g] = table[q, g] * shared[q, link[g]]
    return product


@compiled
def block_posterior(vector: Floats, data: Data, block: int, discount: bool) -> Posterior:
    """`Posterior.discounted` is computed only with `discount`."""
    shared = tables(vector, data, data.stratum[block])
    found = factors(shared, data, block)
    first = second = discounted = found.first
    if data.layout.parts == 2:
        for g in range(found.total.size):
            found.total[g] = 1 / found.total[g]
        scale_columns(found.second, found.total)
        first = linked(quadrature.over_second(shared.rule, found.second), found.first, found.link)
        second = discounted = linked(found.second, found.inner, found.link)
        if discount:
            for a in range(found.first.shape[0]):
                factor = math.exp(-shared.first.traits[a])
                for row in range(found.first.shape[1]):
                    found.first[a, row] *= factor
            discounted = linked(found.second, quadrature.over_first(shared.rule, found.first), found.link)
    return Posterior(found.log_integral, first, second, discounted, shared)
