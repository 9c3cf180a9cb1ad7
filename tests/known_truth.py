"""Responses from known parameters, made without any of the package's code."""

import numpy as np
import pandas as pd

STEPS = np.linspace(-1.5, 1.5, 10)[:, None] + np.array([-0.8, 0.1, 0.7])


def scores(traits, thresholds, rng):
    """people x items, from traits (people, or people x items) and each item's thresholds."""
    traits = np.broadcast_to(np.reshape(traits, (len(traits), -1)), (len(traits), len(thresholds)))
    pairs = zip(traits.T, thresholds, strict=True)
    logits = (np.cumsum(np.pad(own[:, None] - steps, ((0, 0), (1, 0))), axis=1) for own, steps in pairs)
    return np.column_stack([(own + rng.gumbel(size=own.shape)).argmax(axis=1) for own in logits])


def chances(traits, thresholds):
    """traits x categories, for one item."""
    weights = np.exp(np.cumsum(np.pad(np.subtract.outer(traits, thresholds), ((0, 0), (1, 0))), axis=1))
    return weights / weights.sum(axis=1, keepdims=True)


def named(values):
    return pd.DataFrame(values).add_prefix("q")


def answers(people, thresholds, seed, mean=0.0, sd=1.3):
    rng = np.random.default_rng(seed)
    return named(scores(rng.normal(mean, sd, people), thresholds, rng))


def hurdle_answers(rng, easier):
    first, second = rng.normal(size=(2, len(easier)))
    spread = np.linspace(-1, 1, easier.shape[1])[:, None]
    present = scores(1.6 * first[:, None] + easier, spread, rng)
    severity = scores((0.7 * first + second)[:, None] + easier, spread / 2 + [0, 0.6], rng)
    return named(present * (1 + severity))


def estimates(report, scale="pcm"):
    """A report's thresholds by item, and its population's mean and SD."""
    table, population = (
        report.tables[name].query(f"scale == '{scale}'") for name in ("thresholds", "population")
    )
    by_item = {item: own.to_numpy() for item, own in table.groupby("item", sort=False)["estimate"]}
    return by_item, *population["estimate"]


def hurdle_traits(report, people, rng):
    """New people's presence and severity traits under a report's hurdle model."""
    (_, *first), (_, *second) = (estimates(report, scale) for scale in ("presence", "severity"))
    rho = report.tables["population"].query("parameter == 'correlation'")["estimate"].item()
    standard = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], people)
    return (standard * [first[1], second[1]] + [first[0], second[0]]).T


def hurdle_values(report, traits, rng):
    presence, severity = (list(estimates(report, scale)[0].values()) for scale in ("presence", "severity"))
    return scores(traits[0], presence, rng) * (1 + scores(traits[1], severity, rng))
