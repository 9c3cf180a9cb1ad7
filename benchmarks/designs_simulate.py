"""Subscales and repeated measures with known parameters, written without any of the package's own code."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, softmax

SD = 1.3
# By this much the treated arm's mean falls at each occasion, beyond the control arm's.
CONTROL, TREATMENT = -0.2, -0.4


def answers(traits, thresholds, noise):
    """Scores of the partial credit model, by its quantiles at standard normal `noise` (people x items).

    Noise that is correlated over occasions gives carry-over, and leaves each occasion's model exact.
    """
    logits = np.cumsum(np.pad(traits[..., None] - thresholds, ((0, 0), (0, 0), (1, 0))), axis=-1)
    return (softmax(logits, axis=-1).cumsum(axis=-1)[..., :-1] < ndtr(noise)[..., None]).sum(axis=-1)


def thresholds_of(items, top=3, floor=0.0):
    return floor + np.linspace(-0.8, 0.8, items)[:, None] + np.linspace(-0.8, 0.8, top) * (top > 1)


def trial(
    people, seed, occasions=2, items=8, top=3, floor=0.0, correlation=0.7, moves=1.0, dropout=False,
    carry_over=0.0, skewed=False, drift=0.0,
):  # fmt: skip
    """A row per person and occasion, in two arms. `moves` scales the mean changes.

    With `dropout`, people stay away more often the higher their first score. `drift` makes the first item
    easier after the first occasion. `skewed` makes what lasts of the trait a gamma variable of skewness 1.
    """
    rng = np.random.default_rng(seed)
    treated, thresholds = np.arange(people) % 2, thresholds_of(items, top, floor)
    lasting = rng.gamma(4, 0.5, people) - 2 if skewed else rng.normal(size=people)
    habit, frames, stays = rng.normal(size=(people, items)), [], 1.0
    for t in range(occasions):
        own = np.sqrt(correlation) * lasting + np.sqrt(1 - correlation) * rng.normal(size=people)
        trait = SD * own + moves * t * (CONTROL + TREATMENT * treated)
        noise = np.sqrt(carry_over) * habit + np.sqrt(1 - carry_over) * rng.normal(size=habit.shape)
        scores = answers(trait[:, None] + drift * (t > 0) * (np.arange(items) == 0), thresholds, noise)
        frame = pd.DataFrame(scores, columns=[f"q{i + 1}" for i in range(items)])
        frame = frame.assign(id=np.arange(people), visit=t + 1, arm=np.array(["control", "treated"])[treated])
        frames.append(frame[rng.random(people) < stays])
        if dropout and t == 0:
            total = scores.sum(axis=1)
            stays = ndtr(0.6 - (total - total.mean()) / total.std())
    return pd.concat(frames, ignore_index=True)


def battery(people, seed, correlations, items=5, top=3):
    """Subscales a, b, .. with items a1, a2, .., whose traits have this matrix of correlations."""
    rng = np.random.default_rng(seed)
    traits = SD * rng.multivariate_normal(np.zeros(len(correlations)), correlations, people)
    columns = {}
    for name, trait in zip("abcdefghijkl", traits.T, strict=False):
        scores = answers(trait[:, None], thresholds_of(items, top), rng.normal(size=(people, items)))
        columns |= {f"{name}{i + 1}": own for i, own in enumerate(scores.T)}
    return pd.DataFrame(columns)
