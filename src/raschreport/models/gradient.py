"""The marginal log-likelihood with its gradient: the only derivatives that are written by hand.

It runs `integral` backwards. An adjoint is the derivative by a part's features, as columns x nodes.
"""

import math
from typing import NamedTuple

import numpy as np

from raschreport.kernels import Floats, Ints, inner, outer
from raschreport.models import quadrature
from raschreport.models.integral import (
    TILT,
    TOTAL,
    WEIGHT,
    Curves,
    Data,
    Part,
    Tables,
    decorrelated,
    factors,
    linked,
    rows_of,
    scale_columns,
    tables,
)
from raschreport.models.parameters import Parameters, unpack


@inner
def _add(total: Floats, part: Floats) -> None:
    for a in range(part.shape[0]):
        for b in range(part.shape[1]):
            total[a, b] += part[a, b]


@inner
def _add_by_features(adjoint: Floats, people: Floats, part: Part, block: int) -> None:
    """`people` (nodes x the block's rows of the design) is the derivative by the log weights."""
    _add(adjoint, rows_of(part, block).T @ people.T)
    own = np.empty(len(people))
    for row in range(people.shape[1] if part.listed.size else 0):
        for q in range(own.size):
            own[q] = people[q, row]
        for column in part.listed[part.start[block] + row]:
            for q in range(own.size if column else 0):
                adjoint[column, q] -= own[q]


@inner
def _pooled(table: Floats, link: Ints, width: int) -> Floats:
    """The sums of the columns that share a link."""
    sums, pooled = np.zeros((width, table.shape[0])), np.empty((table.shape[0], width))
    for g in range(link.size):
        row = sums[link[g]]
        for q in range(row.size):
            row[q] += table[q, g]
    for q in range(table.shape[0]):
        for p in range(width):
            pooled[q, p] = sums[p, q]
    return pooled


class _Adjoints(NamedTuple):
    """Sums over the blocks of a stratum."""

    first: Floats
    second: Floats
    weights: Floats  # the derivative by the rule's weights
    squares: Floats  # covariates x covariates: the people's sums of products


@inner
def _accumulate(shared: Tables, data: Data, block: int, sums: _Adjoints) -> float:
    """Add a block's derivatives to `sums`, and return its log-likelihood."""
    found, rows = factors(shared, data, block), rows_of(data.second, block)
    size, people = data.size[data.second.start[block] : data.second.start[block + 1]], found.first
    if data.layout.parts == 1:
        scale_columns(people, size)
    else:
        for g in range(size.size):
            found.total[g] = size[g] / found.total[g]
        scale_columns(found.second, found.total)
        pooled = _pooled(found.second, found.link, people.shape[1])
        _add_by_features(sums.second, linked(found.second, found.inner, found.link), data.second, block)
        if not shared.rule.crossed:
            _add(sums.weights, people @ pooled.T)
        outer = quadrature.over_second(shared.rule, pooled)
        for a in range(people.shape[0]):
            for row in range(people.shape[1]):
                people[a, row] *= outer[a, row]
    _add_by_features(sums.first, people, data.first, block)
    value = 0.0
    for g in range(size.size):
        value += size[g] * found.log_integral[g]
        for c in range(data.layout.covariates):
            for d in range(data.layout.covariates):
                sums.squares[c, d] += size[g] * rows[g, TILT + c] * rows[g, TILT + d]
    return value


@inner
def _through_curves(curves: Curves, part: Part, adjoint: Floats, by_thresholds: Floats) -> Floats:
    """Add a part's derivatives to `by_thresholds`, and return those by each node's trait."""
    by_trait, above = adjoint[TOTAL].copy(), np.empty(curves.nodes.size)
    end = part.thresholds
    for i in range(part.top.size):
        own, people = adjoint[part.bundle[i]], 0.0
        for k in range(part.top[i], 0, -1):
            for q in range(above.size):
                above[q] = own[q] * curves.probabilities[k, i, q]
                by_trait[q] += k * above[q]
            for q in range(above.size):
                people += above[q]
            by_thresholds[end + k - 1] -= people
        end += part.top[i]
    return by_trait


@inner
def _pull_back(
    p: Parameters, shared: Tables, data: Data, stratum: int, sums: _Adjoints, by: Parameters
) -> None:
    """Add a stratum's derivatives to `by`.

    With D the shift, M the people's sums of E[node] * covariate, S their sums of products of covariates and
    R the correlations, the tilt adds tr(inverse(R) (D M' - D S D' / 2)) to the log-likelihood.
    """
    parts, covariates = data.layout.parts, data.layout.covariates
    surplus, halfway = np.zeros((parts, covariates)), np.zeros((parts, covariates))  # M - D S, M - D S / 2
    by_u = np.zeros(shared.rule.u.size)
    for j in range(parts):
        curves, part = (shared.second, data.second) if j else (shared.first, data.first)
        adjoint, sd = sums.second if j else sums.first, math.exp(p.log_sd[j, stratum])
        by_trait = _through_curves(curves, part, adjoint, by.thresholds)
        for q in range(by_trait.size):
            by.mean[j, stratum] += by_trait[q]
            by.log_sd[j, stratum] += by_trait[q] * sd * curves.nodes[q]
            by_node = by_trait[q] * sd
            for c in range(covariates):
                surplus[j, c] += adjoint[TILT + c, q] * curves.nodes[q]
                by_node += adjoint[TILT + c, q] * shared.tilt[j, c]
            if j == 0:
                by_u[q] = by_node
        for c in range(covariates):
            expected = 0.0
            for d in range(covariates):
                expected += shared.shift[j, d] * sums.squares[d, c]
            halfway[j, c] = surplus[j, c] - expected / 2
            surplus[j, c] -= expected
    by_shift, by_tilt = decorrelated(surplus, p.fisher_z), decorrelated(halfway, p.fisher_z)
    for j in range(parts):
        for c in range(covariates):
            by.slopes[j, c] += by_shift[j, c] / math.exp(p.log_sd[j, stratum])
            by.log_sd[j, stratum] -= by_shift[j, c] * shared.shift[j, c]
            if parts == 2:
                by.fisher_z[0] -= shared.tilt[j, c] * by_tilt[1 - j, c] / math.cosh(p.fisher_z[0]) ** 2
    if parts == 2:
        by.fisher_z[0] += quadrature.by_fisher_z(shared.rule, p.fisher_z[0], sums.weights, by_u)
    at_node, everyone = sums.first[WEIGHT], 0.0
    for q in range(by.log_density.size):
        everyone += at_node[q]
    for q in range(by.log_density.size):
        by.log_density[q] += at_node[q] - everyone * shared.rule.weights[q, 0]


@outer
def log_likelihood(vector: Floats, data: Data) -> tuple[float, Floats]:
    """The marginal log-likelihood of packed `Parameters`, and its gradient."""
    value, gradient, block = 0.0, np.zeros(vector.size), int(np.int64(0))
    p, by = unpack(vector, data.layout), unpack(gradient, data.layout)
    for t in range(data.passed.size):
        value -= data.passed[t] * p.thresholds[t]
        by.thresholds[t] = -data.passed[t]
    while block < data.stratum.size:
        stratum = data.stratum[block]
        shared = tables(vector, data, stratum)
        sums = _Adjoints(
            np.zeros(shared.first.features.shape),
            np.zeros(shared.second.features.shape),
            np.zeros(shared.rule.weights.shape),
            np.zeros((data.layout.covariates, data.layout.covariates)),
        )
        while block < data.stratum.size and data.stratum[block] == stratum:
            value += _accumulate(shared, data, block, sums)
            block += 1
        _pull_back(p, shared, data, stratum, sums, by)
    return value, gradient
