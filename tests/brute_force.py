"""Slow, plain versions of the package's mathematics, which share no code with it."""

from itertools import product

import numpy as np
from scipy.special import log_softmax, logsumexp

from raschreport.models.design import Design
from raschreport.models.model import FAMILIES, Model, Priors
from raschreport.models.scores import Patterns


def model_of(values, name, groups=None, covariates=None, **priors):
    values = np.asarray(values, dtype=np.int8)
    design = Design.of((values >= 0).any(axis=1), groups or {}, covariates or {})
    items = tuple(map(str, range(values.shape[1])))
    return Model(FAMILIES[name], Patterns.of(values, design.setting), items, design, Priors(**priors))


def log_probabilities(trait, thresholds):
    """trait values x scores for one item."""
    steps = np.subtract.outer(np.asarray(trait), np.asarray(thresholds))
    return log_softmax(np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(-1)], -1), -1)


def log_pattern(row, thresholds, trait):
    terms = [log_probabilities(trait, own)[..., x] for x, own in zip(row, thresholds, strict=True) if x >= 0]
    return sum(terms, np.zeros(np.shape(trait)))


def log_marginal(model, vector, patterns=None, points=1201, log_density=lambda u: -(u**2) / 2):
    """Each pattern's log-likelihood on a fine, even grid over +-10 SDs of its own population."""
    patterns, likelihood = patterns or model.patterns, model.likelihood
    u, p, members = np.linspace(-10, 10, points), likelihood.layout.unpack(vector), likelihood.members
    parts = []
    for j, part in enumerate(model.parts):
        thresholds, table = part.by_item(p.thresholds[likelihood.thresholds_of(j)]), []
        for row, setting in zip(part.on(patterns).values, patterns.setting, strict=True):
            stratum = members.stratum[setting]
            mean = p.mean[j, stratum] + p.slopes[j] @ members.covariates[setting]
            table.append(log_pattern(row, thresholds, mean + u * np.exp(p.log_sd[j, stratum])))
        parts.append(np.array(table))
    if len(parts) == 1:
        return logsumexp(parts[0] + log_density(u), axis=1) - logsumexp(log_density(u))
    rho = np.tanh(p.fisher_z[0])
    weights = np.exp(-(u[:, None] ** 2 - 2 * rho * np.outer(u, u) + u**2) / (2 * (1 - rho**2)))
    peaks = [part.max(axis=1, keepdims=True) for part in parts]
    first, second = (np.exp(part - peak) for part, peak in zip(parts, peaks, strict=True))
    return np.log(np.sum(first @ weights * second, axis=1) / weights.sum()) + sum(peaks)[:, 0]


def patterns_with_total(mask, total, thresholds):
    """Every pattern of the masked items with this total, and its probability given the total."""
    options = [
        range(len(own) + 1) if counted else [-1] for counted, own in zip(mask, thresholds, strict=True)
    ]
    rows = np.array([row for row in product(*options) if sum(x for x in row if x > 0) == total])
    weights = np.exp([log_pattern(row, thresholds, 0.3) for row in rows])
    return rows, weights / weights.sum()


def gamma(x, y):
    signs = np.sign(np.subtract.outer(x, x)) * np.sign(np.subtract.outer(y, y))
    return signs.sum() / np.abs(signs).sum()
