"""The likelihood with the persons integrated out, and its gradient, in compiled code.

People with the same counted items and total form a group. At trait value t a group's log-likelihood is
total * t - sum of its items' log normalisers, apart from a term in the thresholds alone. So a table of
nodes x groups is one matrix product: `features` (log normalisers and t) times `design` (-mask and total).

Nodes are in standard units, u = trait / SD. The hurdle model has a presence axis u and a severity axis v.
Its groups share presence groups, and `link` gives each one's column among them. Groups come in blocks that
fit the processor's cache. The partial credit model is the case with no second part.
"""

import math

import numpy as np

from raschreport.kernels import Floats, Ints, below_peak, compiled, normalise, partial_credit
from raschreport.models.axis import rule
from raschreport.models.priors import log_prior

# top and design of each part, link, group sizes, people past each threshold, each part's `Axis` as a row
type Arrays = tuple[Ints, Floats, Ints, Floats, Ints, Floats, Floats, Floats]
# category probabilities (categories x items x nodes) and features (nodes x items + 1)
type Curves = tuple[Floats, Floats]


@compiled
def _curves(thresholds: Floats, top: Ints, log_sd: float, nodes: Floats) -> Curves:
    traits = np.empty((top.size, nodes.size))
    features = np.empty((nodes.size, top.size + 1))
    sd = math.exp(log_sd)
    for i in range(top.size):
        for q in range(nodes.size):
            traits[i, q] = sd * nodes[q]
    probabilities, log_normaliser = partial_credit(traits, thresholds, top)
    for q in range(nodes.size):
        for i in range(top.size):
            features[q, i] = log_normaliser[i, q]
        features[q, top.size] = sd * nodes[q]
    return probabilities, features


@compiled
def _population(x: Floats, rule1: Floats, rule2: Floats, two: bool) -> Floats:
    """Quadrature weights of the standard (bivariate) normal: u x v, or u x 1 if there is no v.

    The weights of u given v are made to sum to 1. Otherwise, at correlations too strong for the grid, they
    would grow without bound wherever two nodes meet, and make false peaks that trap the sampler.
    """
    rho, precision = (math.tanh(x[-1]), math.cosh(x[-1]) ** 2) if two else (0.0, 1.0)
    u, v = rule1[0], rule2[0] if two else np.zeros(1)
    weights = np.empty((u.size, v.size))
    for a in range(u.size):
        level = math.log(rule1[1, a])
        for b in range(v.size):
            weights[a, b] = level - precision * (u[a] - rho * v[b]) ** 2 / 2
    normalise(weights)
    if two:
        _scale(weights, np.exp(-(v**2) / 2) * rule2[1] / math.sqrt(2 * math.pi))
    return weights


@compiled
def _by_correlation(x: Floats, features: Floats, features2: Floats, prior: Floats, by_prior: Floats) -> float:
    """The derivative by the correlation's parameter, from that by the weights of `_population`."""
    rho, precision = math.tanh(x[-1]), math.cosh(x[-1]) ** 2
    u, v = features[:, -1] / math.exp(x[-3]), features2[:, -1] / math.exp(x[-2])
    result = 0.0
    for b in range(v.size):
        mass = mean = people = 0.0
        for a in range(u.size):
            gap = u[a] - rho * v[b]
            score = prior[a, b] * (gap * v[b] - rho * precision * gap**2)
            mass += prior[a, b]
            mean += score
            people += by_prior[a, b] * prior[a, b]
            result += by_prior[a, b] * score
        result -= people * mean / mass if mass > 0 else 0.0
    return result


@compiled
def tables(x: Floats, data: Arrays) -> tuple[Curves, Curves, Floats]:
    """All that depends on the parameters but not on the people."""
    top, _, top2, _, _, _, passed, axes = data
    two = len(axes) == 2
    rule1, rule2 = rule(axes[0], 1 / math.cosh(x[-1]) if two else math.inf), rule(axes[-1], math.inf)
    split = 0
    for i in range(top.size):
        split += top[i]
    first = _curves(x[:split], top, x[passed.size], rule1[0])
    second = _curves(x[split : passed.size], top2, x[-2], rule2[0]) if two else first
    return first, second, _population(x, rule1, rule2, two)


@compiled
def _one_part(features: Floats, design: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """Each group's log integral and its posterior over the nodes."""
    table = features @ design
    for q in range(table.shape[0]):
        log_weight = math.log(prior[q, 0])
        for g in range(table.shape[1]):
            table[q, g] += log_weight
    return normalise(table), table


@compiled
def _two_parts(
    features: Floats, design: Floats, features2: Floats, design2: Floats, link: Ints, prior: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Each group's log integral, and the factors of its posterior.

    The posterior is presence[u, link] * prior[u, v] * severity[v, group] / total[group]. `inner` is the
    sum of the first two over u (v x presence groups).
    """
    presence = features @ design
    severity = features2 @ design2
    log_presence = below_peak(presence)
    log_integral = below_peak(severity)
    inner = prior.T @ presence
    total = np.zeros(link.size)
    for b in range(inner.shape[0]):
        for g in range(link.size):
            total[g] += severity[b, g] * inner[b, link[g]]
    for g in range(link.size):
        log_integral[g] += log_presence[link[g]] + math.log(total[g])
    return log_integral, presence, severity, inner, total


@compiled
def _scale(table: Floats, factors: Floats) -> None:
    for q in range(table.shape[0]):
        for g in range(factors.size):
            table[q, g] *= factors[g]


@compiled
def _linked(table: Floats, shared: Floats, link: Ints) -> Floats:
    """table[q, g] * shared[q, link[g]]."""
    product = np.empty(table.shape)
    for q in range(table.shape[0]):
        for g in range(link.size):
            product[q, g] = table[q, g] * shared[q, link[g]]
    return product


@compiled
def _pooled(table: Floats, link: Ints, width: int) -> Floats:
    """The sums of the columns that share a link."""
    pooled = np.zeros((width, table.shape[0]))
    for g in range(link.size):
        row = pooled[link[g]]
        for q in range(row.size):
            row[q] += table[q, g]
    return pooled


@compiled
def block_posterior(
    shared: tuple[Curves, Curves, Floats], data: Arrays, block: int, tilt: bool
) -> tuple[Floats, Floats, Floats, Floats]:
    """A block's log integrals and marginal posteriors (nodes x groups) of the first and second part.

    With `tilt`, the last table is the second posterior weighted by exp(-presence trait), which
    leave-one-out needs. Tables that do not apply repeat an earlier one.
    """
    (_, features), (_, features2), prior = shared
    _, design, _, design2, links, _, _, axes = data
    if len(axes) == 1:
        log_integral, first = _one_part(features, design[block], prior)
        return log_integral, first, first, first
    link = links[block]
    log_integral, presence, severity, inner, total = _two_parts(
        features, design[block], features2, design2[block], link, prior
    )
    _scale(severity, 1 / total)
    first, second = _linked(prior @ severity, presence, link), _linked(severity, inner, link)
    if not tilt:
        return log_integral, first, second, second
    for a in range(presence.shape[0]):
        factor = math.exp(-features[a, -1])
        for p in range(presence.shape[1]):
            presence[a, p] *= factor
    return log_integral, first, second, _linked(severity, prior.T @ presence, link)


@compiled
def _pull_back(curves: Curves, top: Ints, adjoint: Floats, gradient: Floats) -> float:
    """Add a part's threshold derivatives to `gradient`, and return the derivative by its log SD.

    `adjoint` is the derivative by the features, transposed.
    """
    probabilities, features = curves
    nodes = features.shape[0]
    by_log_sd = 0.0
    for q in range(nodes):
        by_log_sd += adjoint[top.size, q] * features[q, top.size]
    end = 0
    for i in range(top.size):
        above = 0.0
        for k in range(top[i], 0, -1):
            for q in range(nodes):
                weight = adjoint[i, q] * probabilities[k, i, q]
                above += weight
                by_log_sd += k * weight * features[q, top.size]
            gradient[end + k - 1] -= above
        end += top[i]
    return by_log_sd


@compiled
def _add(total: Floats, part: Floats) -> None:
    for a in range(total.shape[0]):
        for b in range(total.shape[1]):
            total[a, b] += part[a, b]


@compiled
def log_likelihood(x: Floats, data: Arrays) -> tuple[float, Floats]:
    """The marginal log-likelihood and its gradient."""
    top, design, top2, design2, links, sizes, passed, axes = data
    first, second, prior = tables(x, data)
    value = 0.0
    gradient = np.zeros(x.size)
    for j in range(passed.size):
        value -= passed[j] * x[j]
        gradient[j] = -passed[j]
    adjoint = np.zeros((top.size + 1, prior.shape[0]))
    adjoint2 = np.zeros((top2.size + 1, prior.shape[1]))
    by_prior = np.zeros(prior.shape)
    for block in range(sizes.shape[0]):
        size, link = sizes[block], links[block]
        if len(axes) == 1:
            log_integral, people = _one_part(first[1], design[block], prior)
            _scale(people, size)
        else:
            log_integral, people, severity, inner, total = _two_parts(
                first[1], design[block], second[1], design2[block], link, prior
            )
            _scale(severity, size / total)
            pooled = _pooled(severity, link, people.shape[1])
            _add(adjoint2, design2[block] @ _linked(severity, inner, link).T)
            _add(by_prior, people @ pooled)
            outer = prior @ pooled.T
            for a in range(people.shape[0]):
                for p in range(people.shape[1]):
                    people[a, p] *= outer[a, p]
        _add(adjoint, design[block] @ people.T)
        for g in range(size.size):
            value += size[g] * log_integral[g]
    gradient[passed.size] = _pull_back(first, top, adjoint, gradient)
    if len(axes) == 2:
        # Every presence item has one threshold, so the severity thresholds start at top.size.
        gradient[-2] = _pull_back(second, top2, adjoint2, gradient[top.size :])
        gradient[-1] = _by_correlation(x, first[1], second[1], prior, by_prior)
    return value, gradient


@compiled
def log_posterior(
    z: Floats, centre: Floats, basis: Floats, priors: Floats, data: Arrays
) -> tuple[float, Floats]:
    """The log posterior at x = centre + basis @ z, and its gradient by z. It is -inf far from the data."""
    x = centre.copy()
    for j in range(x.size):
        shift = 0.0
        for k in range(z.size):
            shift += basis[j, k] * z[k]
        x[j] += shift
    value, gradient = log_likelihood(x, data)
    prior, jacobian, by_prior = log_prior(x, priors, len(data[-1]))
    by_z = np.zeros(z.size)
    for j in range(x.size):
        for k in range(z.size):
            by_z[k] += (gradient[j] + by_prior[j]) * basis[j, k]
    value += prior + jacobian
    # Under fast-math, isfinite is folded to True.
    return (value, by_z) if abs(value) < math.inf else (-math.inf, np.zeros(z.size))
