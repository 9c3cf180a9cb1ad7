"""The likelihood with the persons integrated out, and its gradient, in compiled code.

People with the same counted items and total form a group. At trait value t a group's log-likelihood is
total * t - sum of its items' log normalisers, apart from a term in the thresholds alone. So a table of
nodes x groups is one matrix product: `features` (log normalisers and t) times `design` (-mask and total).
Items that always count together form a bundle with one summed feature, so complete data have only two.

Nodes are in standard units, u = trait / SD. The hurdle model has a presence axis u and a severity axis v.
Its groups share presence groups, and `link` gives each one's column among them. Groups come in blocks that
fit the processor's cache. The partial credit model is the case with no second part.
"""

import math

import numpy as np

from raschreport.kernels import Floats, Ints, below_peak, compiled, normalise, partial_credit
from raschreport.models import population
from raschreport.models.priors import log_prior

# items (top and bundle) and design of each part, link, group sizes, people past each threshold, `Axis` rows
type Arrays = tuple[Ints, Floats, Ints, Floats, Ints, Floats, Floats, Floats]
# category probabilities (categories x items x nodes) and features (nodes x bundles + 1)
type Curves = tuple[Floats, Floats]
# each part's curves, then the weights and the flag of `population.quadrature`
type Tables = tuple[Curves, Curves, Floats, bool]


@compiled
def _curves(thresholds: Floats, items: Ints, bundles: int, log_sd: float, nodes: Floats) -> Curves:
    top, bundle = items[0], items[1]
    traits = np.empty((top.size, nodes.size))
    features = np.zeros((nodes.size, bundles + 1))
    sd = math.exp(log_sd)
    for i in range(top.size):
        for q in range(nodes.size):
            traits[i, q] = sd * nodes[q]
    probabilities, log_normaliser = partial_credit(traits, thresholds, top)
    for i in range(top.size):
        for q in range(nodes.size):
            features[q, bundle[i]] += log_normaliser[i, q]
    for q in range(nodes.size):
        features[q, bundles] = sd * nodes[q]
    return probabilities, features


@compiled
def tables(x: Floats, data: Arrays) -> Tables:
    """All that depends on the parameters but not on the people."""
    items, design, items2, design2, _, _, passed, axes = data
    u, v, prior, crossed = population.quadrature(x, axes)
    split = 0
    for top in items[0]:
        split += top
    first = _curves(x[:split], items, design.shape[1] - 1, x[passed.size], u)
    second = (
        _curves(x[split : passed.size], items2, design2.shape[1] - 1, x[-2], v) if len(axes) == 2 else first
    )
    return first, second, prior, crossed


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
    shared: Tables, design: Floats, design2: Floats, link: Ints
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Each group's log integral, and the factors of its posterior.

    The posterior is presence[u, link] * prior[u, v] * severity[v, group] / total[group]. `inner` is the
    sum of the first two over u (v x presence groups).
    """
    (_, features), (_, features2), prior, crossed = shared
    presence = features @ design
    severity = features2 @ design2
    log_presence = below_peak(presence)
    log_integral = below_peak(severity)
    inner = population.over_first(prior, crossed, presence)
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
    sums, pooled = np.zeros((width, table.shape[0])), np.empty((table.shape[0], width))
    for g in range(link.size):
        row = sums[link[g]]
        for q in range(row.size):
            row[q] += table[q, g]
    for q in range(table.shape[0]):
        for p in range(width):
            pooled[q, p] = sums[p, q]
    return pooled


@compiled
def block_posterior(
    shared: Tables, data: Arrays, block: int, tilt: bool
) -> tuple[Floats, Floats, Floats, Floats]:
    """A block's log integrals and marginal posteriors (nodes x groups) of the first and second part.

    With `tilt`, the last table is the second posterior weighted by exp(-presence trait), which
    leave-one-out needs. Tables that do not apply repeat an earlier one.
    """
    (_, features), _, prior, crossed = shared
    _, design, _, design2, links, _, _, axes = data
    if len(axes) == 1:
        log_integral, first = _one_part(features, design[block], prior)
        return log_integral, first, first, first
    link = links[block]
    log_integral, presence, severity, inner, total = _two_parts(shared, design[block], design2[block], link)
    _scale(severity, 1 / total)
    first = _linked(population.over_second(prior, crossed, severity), presence, link)
    second = _linked(severity, inner, link)
    if not tilt:
        return log_integral, first, second, second
    for a in range(presence.shape[0]):
        factor = math.exp(-features[a, -1])
        for p in range(presence.shape[1]):
            presence[a, p] *= factor
    return (
        log_integral,
        first,
        second,
        _linked(severity, population.over_first(prior, crossed, presence), link),
    )


@compiled
def _pull_back(curves: Curves, items: Ints, adjoint: Floats, gradient: Floats) -> tuple[float, Floats]:
    """Add a part's threshold derivatives to `gradient`. Returns those by its log SD and by each node's trait.

    `adjoint` is the derivative by the features, transposed.
    """
    probabilities, features = curves
    top, bundle, nodes = items[0], items[1], features.shape[0]
    by_trait = adjoint[-1].copy()
    end = 0
    for i in range(top.size):
        above, own = 0.0, adjoint[bundle[i]]
        for k in range(top[i], 0, -1):
            for q in range(nodes):
                weight = own[q] * probabilities[k, i, q]
                above += weight
                by_trait[q] += k * weight
            gradient[end + k - 1] -= above
        end += top[i]
    by_log_sd = 0.0
    for q in range(nodes):
        by_log_sd += by_trait[q] * features[q, -1]
    return by_log_sd, by_trait


@compiled
def _add(total: Floats, part: Floats) -> None:
    for a in range(total.shape[0]):
        for b in range(total.shape[1]):
            total[a, b] += part[a, b]


@compiled
def log_likelihood(x: Floats, data: Arrays) -> tuple[float, Floats]:
    """The marginal log-likelihood and its gradient."""
    items, design, items2, design2, links, sizes, passed, axes = data
    shared = tables(x, data)
    first, second, prior, crossed = shared
    value = 0.0
    gradient = np.zeros(x.size)
    for j in range(passed.size):
        value -= passed[j] * x[j]
        gradient[j] = -passed[j]
    adjoint = np.zeros((design.shape[1], prior.shape[0]))
    adjoint2 = np.zeros((design2.shape[1], prior.shape[1]))
    by_prior = np.zeros(prior.shape)
    for block in range(sizes.shape[0]):
        size, link = sizes[block], links[block]
        if len(axes) == 1:
            log_integral, people = _one_part(first[1], design[block], prior)
            _scale(people, size)
        else:
            log_integral, people, severity, inner, total = _two_parts(
                shared, design[block], design2[block], link
            )
            _scale(severity, size / total)
            pooled = _pooled(severity, link, people.shape[1])
            _add(adjoint2, design2[block] @ _linked(severity, inner, link).T)
            if not crossed:
                _add(by_prior, people @ pooled.T)
            outer = population.over_second(prior, crossed, pooled)
            for a in range(people.shape[0]):
                for p in range(people.shape[1]):
                    people[a, p] *= outer[a, p]
        _add(adjoint, design[block] @ people.T)
        for g in range(size.size):
            value += size[g] * log_integral[g]
    gradient[passed.size], by_trait = _pull_back(first, items, adjoint, gradient)
    if len(axes) == 2:
        # Every presence item has one threshold, so the severity thresholds start after as many.
        gradient[-2] = _pull_back(second, items2, adjoint2, gradient[items.shape[1] :])[0]
        u, v = first[1][:, -1] / math.exp(x[-3]), second[1][:, -1] / math.exp(x[-2])
        if crossed:
            gradient[-1] = math.exp(x[-3]) * population.through_nodes(x[-1], u, v, by_trait)
        else:
            gradient[-1] = population.through_weights(x[-1], u, v, prior, by_prior)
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
