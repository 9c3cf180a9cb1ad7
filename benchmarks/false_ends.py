"""How often the rule for end codes stops sound data, and how often it finds a planted code for no answer.

    python benchmarks/false_ends.py [SAMPLES]      # 100 samples of each size by default

The rows of real data need ../shared/data.
"""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from simulate import partial_credit, simulate

from raschreport import DataError
from raschreport.responses import prepare

SHARED = Path(__file__).parents[2] / "shared" / "data"
SIZES = (30, 60, 120, 400, 2000)
SOUND = (
    "plain", "rare ends", "weak item", "weak scale", "miskeyed item", "two dimensions", "wording factor",
    "hurdle", "non-cases", "careless people", "mixed formats",
)  # fmt: skip

# From a number of people and a generator to their codes, with NaN for an empty cell.
type Source = Callable[[int, np.random.Generator], np.ndarray]


def sound(kind: str, people: int, rng: np.random.Generator) -> np.ndarray:
    """From 4 to 12 items with 3 to 7 categories, coded from 0. Every code is a real answer."""
    items, steps = rng.integers(4, 13), rng.integers(2, 7)
    if kind == "hurdle":
        return simulate("hurdle", people, rng, items).values.astype(float)
    traits = np.tile(rng.normal(0, 0.5 if kind == "weak scale" else 1.3, (people, 1)), items)
    thresholds = rng.normal(0, 0.5, (items, 1)) + np.linspace(-1.2, 1.2, steps)
    half = slice(items // 2, None)
    if kind == "rare ends":
        thresholds[:, [0, -1]] += [-2.5, 2.5]
    elif kind == "weak item":
        traits[:, 0] *= rng.choice([0, 0.3])
        thresholds[:, 0] -= rng.choice([0, 3])
    elif kind == "two dimensions":
        traits[:, half] = rng.choice([0, 0.5]) * traits[:, half] + rng.normal(0, 1.2, (people, 1))
    elif kind == "wording factor":
        traits[:, half] += rng.normal(0, 1, (people, 1))
    values = partial_credit(traits, thresholds, rng).astype(float)
    if kind == "miskeyed item":
        values[:, 0] = steps - values[:, 0]
    elif kind == "wording factor" and rng.random() < 0.5:
        values[:, half] = steps - values[:, half]
    elif kind == "non-cases":
        values[rng.random(people) < 0.3] = 0
    elif kind == "careless people":
        careless = rng.random(people) < 0.05
        values[careless] = rng.integers(0, steps + 1, (careless.sum(), items))
    elif kind == "mixed formats":
        values = np.minimum(values, rng.integers(1, steps + 1, items))
    return values


def real(shared: Path) -> Iterator[tuple[str, np.ndarray]]:
    for path in sorted(shared.glob("real/*.json")):
        items = json.loads(path.read_text(encoding="utf-8"))["item_columns"]
        yield path.stem, pd.read_csv(path.with_suffix(".csv"))[items].to_numpy(float)
    if shared.is_dir():
        yield "phq9", pd.read_csv(shared / "phq9/phq9_nhanes_full.csv").filter(regex=r"q\d").to_numpy(float)
        yield "repeated", pd.read_csv(shared / "designs/repeated.csv").iloc[:, 3:].to_numpy(float)
        bfi = pd.read_csv(shared / "designs/bfi25.csv")
        for letters in ("C", "E", "N", "O", "ACENO"):
            yield f"bfi {letters}", bfi.filter(regex=rf"[{letters}]\d").to_numpy(float)


def sample(values: np.ndarray, people: int, rng: np.random.Generator) -> np.ndarray:
    return values[rng.permutation(len(values))[:people]]


def planted(
    source: Source, side: str, share: float, people: int, rng: np.random.Generator, *, how: str = ""
) -> np.ndarray:
    """Codes from 1, with some answers replaced by 0 or by the code above the highest."""
    values = source(people, rng)
    values = values - np.nanmin(values) + 1
    chance = np.full(values.shape, share)
    if how == "in one item":
        chance[:, 1:] = 0
    elif how == "by a few people":
        chance = rng.beta(0.1, 0.1 / share - 0.1, (len(values), 1))
    elif how == "unevenly":
        chance *= rng.exponential(size=values.shape[1])
    return np.where(
        rng.random(values.shape) < chance, 0 if side == "below" else np.nanmax(values) + 1, values
    )


def stops(values: np.ndarray) -> bool:
    frame = pd.DataFrame(values).add_prefix("q")
    try:
        prepare(frame, items=list(frame))
    except DataError as error:
        return "at that end" in str(error)
    return False


def rates(name: str, source: Source, samples: int) -> None:
    rng = np.random.default_rng(list(name.encode()))
    counts = [sum(stops(source(size, rng)) for _ in range(samples)) for size in SIZES]
    print(f"| {name} | " + " | ".join(f"{count / samples:.1%}" for count in counts) + " |", flush=True)


def main(samples: int = 100) -> None:
    print("| stopped, of samples with this many people | " + " | ".join(map(str, SIZES)) + " |")
    print("| --- " * (len(SIZES) + 1) + "|")
    for kind in SOUND:
        rates(kind, partial(sound, kind), samples)
    scales = dict(real(SHARED))
    for name, values in scales.items():
        rates(f"{name} (whole: {'stops' if stops(values) else 'passes'})", partial(sample, values), samples)
    plain = partial(sound, "plain")
    for side in ("below", "above"):
        for share in (0.01, 0.05, 0.2):
            rates(f"planted {side}, {share:.0%}", partial(planted, plain, side, share), samples)
        for how in ("in one item", "by a few people", "unevenly"):
            rates(f"planted {side}, 5% {how}", partial(planted, plain, side, 0.05, how=how), samples)
        for name in sorted(scales.keys() & {"phq9", "conspiracist_beliefs", "bfi_agreeableness"}):
            rates(
                f"planted {side}, 3% of {name}",
                partial(planted, partial(sample, scales[name]), side, 0.03),
                samples,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
