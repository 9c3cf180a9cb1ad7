"""Does anchoring recover a shift of the population, and does its test of drift hold its error rate?

    python benchmarks/anchoring.py [--tests 400] [--reports 40]

Each data set has a new calibration sample of 1,000, and a new sample that lies 0.8 logits higher. The first
table runs the test of drift alone, against conditional maximum likelihood estimates. The second runs both
reports as a user would.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from simulate import partial_credit

from raschreport import RaschReport
from raschreport.models.laplace import laplace
from raschreport.models.scores import Patterns, scores_of
from raschreport.parallel import one_blas_thread
from raschreport.statistics.conditional import Conditional
from raschreport.statistics.drift import Known, link

ITEMS, CALIBRATION, SHIFT, SD = 10, 1000, 0.8, 1.3
# Categories, people in the new sample, and how much harder two of the anchors have become.
DESIGNS = [
    (4, 100, 0),
    (4, 500, 0),
    (4, 3000, 0),
    (2, 500, 0),
    (4, 100, 0.6),
    (4, 500, 0.6),
    (2, 500, 0.6),
    (2, 500, 1),
]


def samples(
    categories: int, people: int, drift: float, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The calibration's responses, the new ones, and which items drift."""
    rng = np.random.default_rng([seed, categories, people])
    steps = np.linspace(-0.8, 0.8, categories - 1) * (categories > 2)
    thresholds = np.linspace(-1.2, 1.2, ITEMS)[:, None] + steps + rng.normal(0, 0.2, (ITEMS, categories - 1))
    drifting = np.isin(np.arange(ITEMS), rng.choice(ITEMS, 2 * (drift > 0), replace=False))
    old, new = (
        np.tile(rng.normal(mean, SD, (n, 1)), ITEMS) for mean, n in ((0, CALIBRATION), (SHIFT, people))
    )
    moved = thresholds + drift * drifting[:, None]
    return partial_credit(old, thresholds, rng), partial_credit(new, moved, rng), drifting


def tested(categories: int, people: int, drift: float, seed: int) -> dict[str, float]:
    *values, drifting = samples(categories, people, drift, seed)
    old, new = (scores_of("pcm", Patterns.of(own)) for own in values)
    given = Conditional(old, old.rough_thresholds())

    def density(thresholds: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = given.log_likelihood(thresholds)
        return value - thresholds @ thresholds / 18, slope - thresholds / 9

    estimate, root = (own - own.mean(axis=0) for own in laplace(density, old.rough_thresholds()))
    # The new sample has no threshold for a category that nobody chose.
    theirs = new.item_of * (categories - 1) + new.offset[new.item_of] + new.step_of - 1
    found = link(new, Known(np.arange(len(theirs)), estimate[theirs], root[theirs] @ root[theirs].T))
    flag, kept = found.drift["flag"].to_numpy(), ~found.drift["freed"].to_numpy()
    return {
        "data sets with a false flag": flag[~drifting].any(),
        "drift found": flag[drifting].mean() if drift else np.nan,
        "drift left in the link": drift * drifting[kept].mean(),
        "link error": found.error,
    }


def reported(seed: int) -> dict[str, float]:
    old, new, drifting = samples(4, 500, 0.6, seed)
    options = {"model": "pcm", "draws": 300, "seed": seed, "progress": False}
    calibration = RaschReport(pd.DataFrame(old).add_prefix("q"), **options).calibration
    tables = RaschReport(pd.DataFrame(new).add_prefix("q"), anchor=calibration, **options).tables
    row = tables["link"].iloc[0]
    return {
        "error of the shift": row["difference"] - SHIFT,
        "interval covers": row["lower"] < SHIFT < row["upper"],
        "drift found": tables["drift"]["flag"][drifting].mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=400, help="data sets for each row of the first table")
    parser.add_argument("--reports", type=int, default=40, help="data sets for the second table")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if options.tests:
        with one_blas_thread():
            rows = {
                d: pd.DataFrame(tested(*d, seed) for seed in range(options.tests)).mean() for d in DESIGNS
            }
        print(pd.DataFrame(rows).T.rename_axis(["categories", "people", "drift"]).round(3).to_string())
    if options.reports:
        print(pd.DataFrame(map(reported, range(options.reports))).astype(float).agg(["mean", "sem"]).round(3))


if __name__ == "__main__":
    main()
