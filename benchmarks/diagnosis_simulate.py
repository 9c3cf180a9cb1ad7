"""Questionnaires of many designs with planted causes, written without any of the package's own code."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from simulate import partial_credit

CAUSES = [
    "miskeyed",
    "wording",
    "dimensions",
    "dependence",
    "dif",
    "nonuniform_dif",
    "discrimination",
    "disorder",
]
# The ways in which a cause is planted. One is drawn for each data set.
KINDS = {
    "dependence": ["shared trait", "copied answer", "cluster of three", "two pairs"],
    "dif": ["one item", "several items", "covariate"],
    "discrimination": ["flat", "steep"],
}
SHAPES = ["normal", "skewed", "bimodal", "heavy tails", "non-cases"]


@dataclass(frozen=True)
class Design:
    people: int = 1000
    items: int = 10
    categories: int = 4
    shape: str = "normal"
    gaps: float = 0.0
    trait_sd: float = 1.5
    # By how many logits the items lie above the people, and the second group above the first.
    offset: float = 0.0
    impact: float = 0.5

    @classmethod
    def drawn(cls, rng: np.random.Generator, **fixed: object) -> "Design":
        own = {
            "people": int(rng.choice([200, 400, 800, 2000, 5000], p=[0.15, 0.15, 0.35, 0.23, 0.12])),
            "items": int(rng.choice([6, 7, 8, 10, 12, 15, 20, 25])),
            "categories": int(rng.choice([2, 3, 4, 5, 7, 11])),
            "shape": str(rng.choice(SHAPES, p=[0.4, 0.15, 0.15, 0.1, 0.2])),
            "gaps": float(rng.choice([0, 0.05, 0.2], p=[0.5, 0.3, 0.2])),
            "trait_sd": rng.uniform(1.1, 1.9),
            "offset": float(rng.choice([-0.7, 0, 0.7, 1.6])),
            "impact": float(rng.choice([0, 0.5, 1])),
        }
        return cls(**own | fixed)


@dataclass
class Questionnaire:
    # The columns i1, i2, .., group and age.
    frame: pd.DataFrame
    reverse: list[str]
    planted: dict[str, list[str]] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)


def _standard(shape: str, people: int, rng: np.random.Generator) -> np.ndarray:
    if shape == "skewed":
        return (rng.gamma(2.5, size=people) - 2.5) / np.sqrt(2.5)
    if shape == "bimodal":
        return 0.87 * rng.choice([-1, 1], people) + 0.5 * rng.normal(size=people)
    return rng.standard_t(5, people) * np.sqrt(0.6) if shape == "heavy tails" else rng.normal(size=people)


def _framed(values: np.ndarray, group: np.ndarray, age: np.ndarray, gaps: float, rng) -> pd.DataFrame:
    frame = pd.DataFrame(values, columns=[f"i{n + 1}" for n in range(values.shape[1])])
    return frame.mask(rng.random(values.shape) < gaps).assign(
        group=np.array(["a", "b"])[group], age=45 + 15 * age
    )


def questionnaire(
    design: Design, causes: list[str], rng: np.random.Generator, kind: str = ""
) -> Questionnaire:
    """Partial credit data. The causes of single items never fall on the same item."""
    n, k, top = design.people, design.items, design.categories - 1
    group, age = (rng.random(n) < rng.uniform(0.35, 0.5)).astype(int), rng.normal(size=n)
    explained = design.impact * (group - 0.5 + 0.3 * age)
    own = design.trait_sd * _standard(design.shape, n, rng)
    traits = np.tile((own + explained)[:, None], k)
    centre = design.offset + rng.permutation(np.linspace(-1, 1, k)) * rng.uniform(0.6, 1.4)
    spacing = rng.uniform(0.7, 1.3) * min(1.2, 4 / top)
    steps = spacing * (np.arange(top) - (top - 1) / 2 + rng.uniform(-0.3, 0.3, (k, top)))
    kinds = {cause: kind or str(rng.choice(KINDS[cause])) for cause in causes if cause in KINDS}
    free, planted = list(rng.permutation(k)), {}

    def take(cause: str, count: int) -> list[int]:
        planted[cause] = sorted(free.pop() for _ in range(count))
        return planted[cause]

    # Reversed items also occur where they do no harm.
    turned = rng.choice(k, rng.integers(max(3, k // 4), k // 2 + 1), replace=False)
    turned = turned if "wording" in causes or rng.random() < 0.3 else turned[:0]
    if "wording" in causes:
        planted["wording"] = sorted(turned)
        traits[:, turned] += rng.uniform(0.7, 1.1) * design.trait_sd * rng.normal(size=(n, 1))
    if "dimensions" in causes:
        second = rng.choice(k, rng.integers(max(3, k // 4), k // 2 + 1), replace=False)
        rho, planted["dimensions"] = rng.uniform(0.3, 0.7), sorted(second)
        other = design.trait_sd * _standard(design.shape, n, rng)
        traits[:, second] += ((rho - 1) * own + np.sqrt(1 - rho**2) * other)[:, None]
    if "dependence" in causes:
        if k < 10 and kinds["dependence"] in ("cluster of three", "two pairs"):
            kinds["dependence"] = "shared trait"
        count = {"cluster of three": 3, "two pairs": 4}.get(kinds["dependence"], 2)
        linked = rng.permutation(take("dependence", count))
        for cluster in np.split(linked, 1 + (count == 4)) if kinds["dependence"] != "copied answer" else []:
            traits[:, cluster] += rng.uniform(1.1, 1.6) * rng.normal(size=(n, 1))
    if "dif" in causes:
        count = max(2, k // 5) if kinds["dif"] == "several items" else 1
        feature = age / 2 if kinds["dif"] == "covariate" else group - 0.5
        shifts = rng.uniform(0.6, 1.1, count) * rng.choice([-1, 1], count)
        traits[:, take("dif", count)] += np.outer(feature, shifts)
    if "nonuniform_dif" in causes:
        slopes = rng.permutation([rng.uniform(0.35, 0.6), rng.uniform(1.3, 1.9)])[group]
        (i,) = take("nonuniform_dif", 1)
        traits[:, i] = centre[i] + slopes * (traits[:, i] - centre[i])
    if "discrimination" in causes:
        slope = rng.uniform(0.2, 0.55) if kinds["discrimination"] == "flat" else rng.uniform(1.9, 2.6)
        (i,) = take("discrimination", 1)
        traits[:, i], steps[i] = centre[i] + slope * (traits[:, i] - centre[i]), slope * steps[i]
    if "disorder" in causes:
        for i in take("disorder", rng.integers(1, 3)):
            at = rng.integers(max(top // 2 - 1, 0), max(top // 2, 1))
            steps[i, at : at + 2] = steps[i, at : at + 2].mean() + rng.uniform(1, 2) * np.array([0.5, -0.5])
    values = partial_credit(traits, centre[:, None] + steps, rng)
    if kinds.get("dependence") == "copied answer":
        copied = rng.random(n) < rng.uniform(0.3, 0.5)
        values[copied, linked[1]] = values[copied, linked[0]]
    if design.shape == "non-cases":
        values[rng.random(n) < rng.uniform(0.15, 0.35)] = 0
    backwards = list(turned)
    if "miskeyed" in causes:
        backwards += take("miskeyed", 1 + (k >= 10 and rng.random() < 0.3))
    for i in backwards:
        values[:, i] = top - values[:, i]

    def named(items: list[int]) -> list[str]:
        return [f"i{i + 1}" for i in items]

    frame = _framed(values, group, age, design.gaps, rng)
    return Questionnaire(
        frame, named(sorted(turned)), {key: named(own) for key, own in planted.items()}, kinds
    )


def symptoms(design: Design, rng: np.random.Generator) -> Questionnaire:
    """Data from a hurdle model, with traits and thresholds in the region of the PHQ-9's."""
    n, k, steps = design.people, design.items, design.categories - 2
    group, age, rho = rng.integers(2, size=n), rng.normal(size=n), rng.uniform(0.55, 0.78)
    first = _standard(design.shape, n, rng)
    second = rho * first + np.sqrt(1 - rho**2) * rng.normal(size=n)
    shift, place = design.impact * (group - 0.5), rng.permutation(np.linspace(-1, 1, k))[:, None]
    presence = np.tile((rng.uniform(1.7, 2.3) * first + shift)[:, None], k)
    severity = np.tile((rng.uniform(1.1, 1.6) * second + shift)[:, None], k)
    present = partial_credit(presence, rng.uniform(0.8, 1.6) + 1.8 * place, rng)
    thresholds = rng.uniform(0.8, 1.5) + 0.4 * place + 0.4 * (np.arange(steps) - (steps - 1) / 2)
    values = present * (1 + partial_credit(severity, thresholds, rng))
    return Questionnaire(_framed(values, group, age, design.gaps, rng), [])
