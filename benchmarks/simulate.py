"""Questionnaire data with known parameters, written without any of the package's own code."""

from dataclasses import dataclass

import numpy as np

GROUP_DIFFERENCE = 0.8
FLAT_SLOPE = {"pcm": 0.55, "presence": 0.75, "severity": 0.55}
SHARED_SD = 1.0
DIF = 0.8


@dataclass
class Simulated:
    values: np.ndarray
    group: np.ndarray
    # Each scale's thresholds (items x steps), and the correlation of the traits over both groups.
    thresholds: dict[str, np.ndarray]
    correlation: float
    # The items that a fault was planted in.
    faulty: tuple[int, ...]


def partial_credit(traits: np.ndarray, thresholds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Scores for people x items trait values, by the Gumbel trick."""
    logits = np.cumsum(np.pad(traits[..., None] - thresholds, ((0, 0), (0, 0), (1, 0))), axis=-1)
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=-1).astype(np.int8)


# Trait values of populations that are not normal. Non-cases score 0 on every item.
POPULATIONS = {
    "skewed": lambda rng, n: 1.1 * (rng.gamma(2, size=n) - 2) - 0.5,
    "bimodal": lambda rng, n: rng.choice([-1.7, 1.7], n) + rng.normal(0, 0.6, n),
    "non-cases": lambda rng, n: np.where(rng.random(n) < 0.3, -30, rng.normal(0, 1.2, n)),
}


def answers(
    traits: np.ndarray, rng: np.random.Generator, items: int = 9, steps: int = 3, easier: object = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Partial credit scores of these people, and the thresholds (items x steps), whose mean is 0.

    `easier` is added to each person's trait on the first item.
    """
    thresholds = np.linspace(-1, 1, items)[:, None] + np.linspace(-0.8, 0.8, steps)
    thresholds += rng.normal(0, 0.2, thresholds.shape)
    thresholds -= thresholds.mean()
    by_item = np.tile(traits[:, None], items)
    by_item[:, 0] += easier
    return partial_credit(by_item, thresholds, rng), thresholds


def simulate(
    model: str,
    people: int,
    seed: object,
    items: int = 9,
    missing: float = 0,
    fault: str = "",
    scale: str = "",
) -> Simulated:
    """A zero-heavy four-category scale in two equal groups. `fault` is flat, dependent or dif."""
    rng = np.random.default_rng(seed)
    group = np.arange(people) % 2
    shift = GROUP_DIFFERENCE * (group - 0.5)
    first, second = rng.normal(size=(2, people))
    position = np.linspace(-1, 1, items)[:, None]
    if model == "pcm":
        traits = {"pcm": 1.4 * first + shift}
        thresholds = {"pcm": 1.0 + position + np.array([-0.8, 0.2, 0.6])}
    else:
        traits = {"presence": 2 * first + shift, "severity": 1.5 * (0.65 * first + 0.76 * second) + shift}
        thresholds = {
            "presence": 0.5 + 1.5 * position,
            "severity": 1.0 + 0.5 * position + np.array([-0.3, 0.3]),
        }
    thresholds = {name: own + rng.normal(0, 0.2, own.shape) for name, own in thresholds.items()}
    faulty = tuple(sorted(rng.choice(items, {"": 0, "dependent": 2}.get(fault, 1), replace=False)))
    scores = {}
    for name, trait in traits.items():
        by_item = np.tile(trait[:, None], items)
        if name == scale and fault == "flat":
            middle = thresholds[name][faulty[0]].mean()
            by_item[:, faulty[0]] = middle + FLAT_SLOPE[name] * (trait - middle)
        elif name == scale and fault == "dependent":
            by_item[:, faulty] += rng.normal(0, SHARED_SD, (people, 1))
        elif name == scale and fault == "dif":
            by_item[:, faulty[0]] += DIF * (group - 0.5) * rng.choice([-1, 1])
        scores[name] = partial_credit(by_item, thresholds[name], rng)
    values = scores["pcm"] if model == "pcm" else scores["presence"] * (1 + scores["severity"])
    values[rng.random(values.shape) < missing] = -1
    between = GROUP_DIFFERENCE**2 / 4
    correlation = (2 * 1.5 * 0.65 + between) / np.sqrt((4 + between) * (2.25 * (0.65**2 + 0.76**2) + between))
    return Simulated(values, group, thresholds, correlation, faulty)
