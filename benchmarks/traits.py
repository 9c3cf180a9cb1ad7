"""Time `raschreport.traits` on 100 five-category items, beside plain numpy on the same task.

Run with `python benchmarks/traits.py`. The plain versions use a fixed grid of 241 points on [-6, 6] and check
nothing; the last column shows how far their means and SDs are from ours.
"""

import os
import platform
import time
from functools import partial

import numpy as np
from scipy import special

from raschreport import traits

ITEMS, CATEGORIES, PEOPLE = 100, 5, 100_000
GRID = np.linspace(-6, 6, 241)


def plain_log_probabilities(z, thresholds):
    steps = np.pad(z[:, None, None] - thresholds, ((0, 0), (0, 0), (1, 0)))
    return special.log_softmax(steps.cumsum(axis=-1), axis=-1)


def plain_moments(log_likelihood):
    weights = special.softmax(log_likelihood - GRID**2 / 2, axis=1)
    mean = weights @ GRID
    return mean, np.sqrt(weights @ GRID**2 - mean**2)


def plain_scores(thresholds):
    """Add one item at a time to the log distribution of the sum score."""
    total = np.zeros((1, GRID.size))
    for item in plain_log_probabilities(GRID, thresholds).transpose(1, 2, 0):
        grown = np.full((len(total) + CATEGORIES - 1, GRID.size), -np.inf)
        for k, row in enumerate(item):
            grown[k : k + len(total)] = np.logaddexp(grown[k : k + len(total)], total + row)
        total = grown
    return plain_moments(total)


def plain_people(thresholds, responses):
    """Look up and add each item's log probabilities."""
    total = np.zeros((len(responses), GRID.size))
    table = plain_log_probabilities(GRID, thresholds).transpose(1, 2, 0).copy()
    for item, column in zip(table, responses.T, strict=True):
        total += item[column]
    return plain_moments(total)


def ours(thresholds, **evidence):
    post = traits.PartialCredit(thresholds).posterior(**evidence)
    return post.mean, post.sd


def best_of_three(task):
    """The first run also loads or compiles the kernels."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = task()
        seconds.append(time.perf_counter() - start)
    return min(seconds), np.array(result)


def main():
    rng = np.random.default_rng(1)
    thresholds = rng.normal(size=(ITEMS, 1)) + np.sort(rng.normal(size=(ITEMS, CATEGORIES - 1)))
    cumulative = np.exp(plain_log_probabilities(rng.normal(size=PEOPLE), thresholds)).cumsum(axis=-1)
    responses = (rng.random((PEOPLE, ITEMS, 1)) > cumulative[..., :-1]).sum(axis=-1)
    scores = np.arange(ITEMS * (CATEGORIES - 1) + 1)
    tasks = {
        f"all {scores.size} sum scores": (partial(ours, sum_score=scores), plain_scores),
        f"{PEOPLE:,} people": (
            partial(ours, responses=responses),
            partial(plain_people, responses=responses),
        ),
    }
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{'posterior means and SDs':26}{'traits':>9}{'plain':>9}{'plain/traits':>14}{'difference':>12}")
    for name, pair in tasks.items():
        (fast, result), (slow, plain) = (best_of_three(partial(task, thresholds)) for task in pair)
        print(f"{name:26}{fast:8.2f}s{slow:8.2f}s{slow / fast:14.1f}{np.abs(result - plain).max():12.0e}")


if __name__ == "__main__":
    main()
