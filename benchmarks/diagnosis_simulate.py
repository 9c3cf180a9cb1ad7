"""Questionnaires of many designs with planted causes, written without any of the package's own code."""

from collections.abc import Iterable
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
    "miskeyed": ["one item", "one item", "several items"],
    "wording": ["method factor", "acquiescence"],
    "dimensions": ["two", "two", "three"],
    "dependence": ["shared trait", "copied answer", "cluster of three", "two pairs"],
    "dif": ["one item", "several items", "covariate"],
    "nonuniform_dif": ["both groups", "one group"],
    "discrimination": ["flat", "steep"],
    "disorder": ["reversed thresholds", "avoided category"],
}
# Kinds that need this many items. Shorter scales get the first kind.
ROOM = {"three": 12, "cluster of three": 10, "two pairs": 10, "several items": 8}
SHAPES = ["normal", "skewed", "bimodal", "heavy tails", "non-cases"]
GROUPS = [(0.5, 0.5), (0.7, 0.3), (0.4, 0.3, 0.3)]


@dataclass(frozen=True)
class Design:
    people: int = 1000
    items: int = 10
    categories: int = 4
    # "partial credit", "graded" (Samejima's, with one slope) or "hurdle"
    model: str = "partial credit"
    shape: str = "normal"
    # The share of cells that are missing at random, and whether each person skips a third of the items.
    gaps: float = 0.0
    booklets: bool = False
    trait_sd: float = 1.5
    # By how many logits the items lie above the people, and the second group above the first.
    offset: float = 0.0
    impact: float = 0.5
    groups: tuple[float, ...] = (0.5, 0.5)
    # A factor on the distances between an item's thresholds. At 0 they are on the edge of disorder.
    spacing: float = 1.0

    @classmethod
    def drawn(cls, rng: np.random.Generator, **fixed: object) -> "Design":
        items, gaps = int(rng.choice([6, 7, 8, 10, 12, 15, 20, 25])), rng.choice([0, 0, 0.05, 0.2])
        own = {
            "people": int(rng.choice([200, 400, 800, 2000, 5000], p=[0.12, 0.13, 0.4, 0.23, 0.12])),
            "items": items,
            "categories": int(rng.choice([2, 3, 4, 5, 7, 11])),
            "model": "graded" if rng.random() < 0.3 else "partial credit",
            "shape": str(rng.choice(SHAPES, p=[0.4, 0.15, 0.15, 0.1, 0.2])),
            "gaps": float(gaps),
            "booklets": bool(items >= 12 and not gaps and rng.random() < 0.35),
            "trait_sd": rng.uniform(1.1, 1.9),
            "offset": float(rng.choice([-0.7, 0, 0.7, 1.6])),
            "impact": float(rng.choice([0, 0.5, 1])),
            "groups": GROUPS[rng.integers(len(GROUPS))],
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


class _Study:
    """People and items. A method named for a cause plants it; single items never get two causes."""

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self.design, self.rng = design, rng
        n, k, top = self.n, self.k, self.top = design.people, design.items, design.categories - 1
        self.group, self.age = rng.choice(len(design.groups), n, p=design.groups), rng.normal(size=n)
        self.focal = (self.group == 1) - 0.5
        self.own = _standard(design.shape, n, rng)
        self.explained = design.impact * (self.focal + 0.3 * self.age)
        place, order = rng.permutation(np.linspace(-1, 1, k)), np.arange(top) - (top - 1) / 2
        if design.model == "hurdle":  # presence, in the region of the PHQ-9's
            self.sd, self.centre = rng.uniform(1.7, 2.3), rng.uniform(0.8, 1.6) + 1.8 * place
            self.steps = np.zeros((k, 1))
        else:
            self.sd, self.centre = design.trait_sd, design.offset + place * rng.uniform(0.6, 1.4)
            spacing = design.spacing * (min(1.8, 7 / top) if design.model == "graded" else min(1.2, 4 / top))
            # Uneven graded thresholds would plant a narrow category, which is a cause.
            uneven = rng.uniform(-1, 1, (k, top)) * (0.1 if design.model == "graded" else 0.3)
            self.steps = spacing * rng.uniform(0.8, 1.3) * (order + uneven)
        self.place, self.traits = place, np.tile((self.sd * self.own + self.explained)[:, None], k)
        self.free, self.copied, self.avoided, self.backwards = list(rng.permutation(k)), [], {}, []
        self.turned = self._some()

    def _take(self, count: int) -> list[int]:
        return [self.free.pop() for _ in range(count)]

    def _some(self) -> list[int]:
        count = self.rng.integers(max(3, self.k // 4), self.k // 2 + 1)
        return list(self.rng.choice(self.k, count, replace=False))

    def _tilt(self, item: int, slope: np.ndarray | float) -> None:
        self.traits[:, item] = self.centre[item] + slope * (self.traits[:, item] - self.centre[item])

    def miskeyed(self, kind: str) -> list[int]:
        self.backwards = self._take(1 if kind == "one item" else max(2, self.k // 4))
        return self.backwards

    def wording(self, kind: str) -> list[int]:
        factor, turned = self.sd * self.rng.normal(size=(self.n, 1)), np.isin(range(self.k), self.turned)
        if kind == "acquiescence":
            self.traits += self.rng.uniform(0.35, 0.55) * factor * (1 - 2 * turned)
        else:
            self.traits += self.rng.uniform(0.7, 1.1) * factor * turned
        return self.turned

    def dimensions(self, kind: str) -> list[int]:
        """Every two traits correlate from .3 to .7."""
        rng, rho = self.rng, self.rng.uniform(0.3, 0.7)
        sets = [self._some()] if kind == "two" else np.array_split(rng.permutation(self.k), 3)[1:]
        common = rho * self.own + np.sqrt(rho - rho**2) * rng.normal(size=self.n)
        for items in sets:
            other = common + np.sqrt(1 - rho) * _standard(self.design.shape, self.n, rng)
            self.traits[:, items] += self.sd * (other - self.own)[:, None]
        return list(np.concatenate(sets))

    def dependence(self, kind: str) -> list[int]:
        items = self._take({"cluster of three": 3, "two pairs": 4}.get(kind, 2))
        if kind == "copied answer":
            self.copied = items
        else:
            for cluster in np.split(np.array(items), 1 + (kind == "two pairs")):
                self.traits[:, cluster] += self.rng.uniform(1.2, 1.8) * self.rng.normal(size=(self.n, 1))
        return items

    def dif(self, kind: str) -> list[int]:
        count = max(2, self.k // 5) if kind == "several items" else 1
        shifts, items = (
            self.rng.uniform(0.65, 1.1, count) * self.rng.choice([-1, 1], count),
            self._take(count),
        )
        self.traits[:, items] += np.outer(self.age / 2 if kind == "covariate" else self.focal, shifts)
        return items

    def nonuniform_dif(self, kind: str) -> list[int]:
        (item,) = self._take(1)
        slopes = [self.rng.uniform(0.35, 0.6), self.rng.uniform(1.4, 1.9)]
        slopes = self.rng.permutation(slopes if kind == "both groups" else [self.rng.uniform(0.2, 0.4), 1])
        self._tilt(item, np.where(self.focal > 0, *slopes))
        return [item]

    def discrimination(self, kind: str) -> list[int]:
        (item,) = self._take(1)
        slope = self.rng.uniform(0.2, 0.55) if kind == "flat" else self.rng.uniform(1.9, 2.6)
        self._tilt(item, slope)
        self.steps[item] *= slope
        return [item]

    def disorder(self, kind: str) -> list[int]:
        """Graded responses have no thresholds to reverse, so there the category is always avoided."""
        items, at = self._take(self.rng.integers(1, 3)), max(self.top // 2, 1)
        if kind == "avoided category" or self.design.model != "partial credit":
            items = items if self.rng.random() < 0.6 else list(range(self.k))
            self.avoided = dict.fromkeys(items, at)
        else:
            for pair in (self.steps[item, at - 1 : at + 1] for item in items):
                pair[:] = pair.mean() + self.rng.uniform(1, 2) * np.array([0.5, -0.5])
        return items

    def _scores(self) -> np.ndarray:
        rng, thresholds = self.rng, self.centre[:, None] + self.steps
        if self.design.model == "graded":
            return ((self.traits + rng.logistic(size=self.traits.shape))[..., None] > thresholds).sum(axis=2)
        scores = partial_credit(self.traits, thresholds, rng)
        if self.design.model != "hurdle":
            return scores
        rho, order = rng.uniform(0.55, 0.78), np.arange(self.top - 1) - self.top / 2 + 1
        second = rng.uniform(1.1, 1.6) * (rho * self.own + np.sqrt(1 - rho**2) * rng.normal(size=self.n))
        thresholds = rng.uniform(0.8, 1.5) + 0.4 * (self.place[:, None] + order)
        severity = partial_credit(np.tile((second + self.explained)[:, None], self.k), thresholds, rng)
        return scores * (1 + severity)

    def answers(self) -> pd.DataFrame:
        design, rng, n, values = self.design, self.rng, self.n, self._scores()
        if self.copied:
            copies = rng.random(n) < rng.uniform(0.3, 0.5)
            values[copies, self.copied[1]] = values[copies, self.copied[0]]
        for item, category in self.avoided.items():
            moved = (values[:, item] == category) & (rng.random(n) < rng.uniform(0.7, 0.85))
            values[moved, item] += rng.choice([-1, 1], moved.sum()).astype(values.dtype)
        if design.shape == "non-cases":
            values[rng.random(n) < rng.uniform(0.15, 0.35)] = 0
        for item in [*self.turned, *self.backwards]:
            values[:, item] = self.top - values[:, item]
        missing = rng.random(values.shape) < design.gaps
        if design.booklets:
            missing |= rng.integers(3, size=(n, 1)) == np.arange(self.k) % 3
        frame = pd.DataFrame(values, columns=_named(range(self.k))).mask(missing)
        return frame.assign(group=np.array(list("abc"))[self.group], age=45 + 15 * self.age)


def _named(items: Iterable[int]) -> list[str]:
    return [f"i{i + 1}" for i in sorted(items)]


def questionnaire(
    design: Design, causes: list[str], rng: np.random.Generator, kind: str = ""
) -> Questionnaire:
    """Responses with those causes. Reversed items also occur where they do no harm."""
    study, planted, kinds = _Study(design, rng), {}, {}
    if "wording" not in causes and (design.model == "hurdle" or rng.random() < 0.7):
        study.turned = []
    for cause in causes:
        drawn = kind or str(rng.choice(KINDS[cause]))
        kinds[cause] = drawn if design.items >= ROOM.get(drawn, 0) else KINDS[cause][0]
        planted[cause] = _named(getattr(study, cause)(kinds[cause]))
    return Questionnaire(study.answers(), _named(study.turned), planted, kinds)
