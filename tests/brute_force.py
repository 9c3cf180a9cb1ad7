"""Slow, plain versions of the package's mathematics, which share no code with it."""

from itertools import product

import numpy as np
from scipy.special import log_softmax, logsumexp

from raschreport.models.likelihood import Likelihood
from raschreport.models.model import SCALES, Model
from raschreport.models.priors import Priors
from raschreport.models.scores import Patterns, scores_of


def model_of(values, name, **priors):
    patterns = Patterns.of(np.asarray(values, dtype=np.int8))
    likelihood = Likelihood([scores_of(scale, patterns) for scale in SCALES[name]])
    return Model(name, likelihood, Priors(**priors), tuple(map(str, range(values.shape[1])))), patterns


def log_probabilities(trait, thresholds):
    """trait values x scores for one item."""
    steps = np.subtract.outer(np.asarray(trait), np.asarray(thresholds))
    return log_softmax(np.concatenate([np.zeros((*steps.shape[:-1], 1)), steps.cumsum(-1)], -1), -1)


def log_pattern(row, thresholds, trait):
    terms = [log_probabilities(trait, own)[..., x] for x, own in zip(row, thresholds, strict=True) if x >= 0]
    return sum(terms, np.zeros(np.shape(trait)))


def log_marginal(likelihood, x, rows, points=1201):
    """Each row's log-likelihood on a fine, even grid over +-10 SDs. `rows` has one array a part."""
    u = np.linspace(-10, 10, points)
    parts = [
        np.array(
            [
                log_pattern(row, part.by_item(likelihood.thresholds_of(x, j)), u * likelihood.sd_of(x, j))
                for row in own
            ]
        )
        for j, (part, own) in enumerate(zip(likelihood.parts, rows, strict=True))
    ]
    if len(parts) == 1:
        return logsumexp(parts[0] - u**2 / 2, axis=1) - logsumexp(-(u**2) / 2)
    rho = np.tanh(x[-1])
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
