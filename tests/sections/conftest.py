import re
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from simulate import partial_credit, simulate

from raschreport import RaschReport

STEPS = np.array([-1.2, 0.0, 1.2])


def frame_of(values, names=None):
    frame = pd.DataFrame(values, columns=names or [f"q{i + 1}" for i in range(values.shape[1])])
    return frame.where(frame >= 0)


def fitted(frame, items="q*", **options):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return RaschReport(frame, items=items, draws=400, progress=False, **options)


def planted(change=None, people=1000, items=6, names=None, third=0, **options):
    """Partial credit data after `change(traits, thresholds, group, rng)`.

    Nobody is in the lowest category, so that only the one model is fitted. `third` people form group c.
    """
    rng = np.random.default_rng(1)
    group = np.arange(people) % 2
    traits = np.tile(rng.normal(0, 1.5, (people, 1)), items)
    thresholds = np.linspace(-0.8, 0.8, items)[:, None] + STEPS
    if change:
        change(traits, thresholds, group, rng)
    frame = frame_of(partial_credit(traits, thresholds, rng) + 1, names)
    arm = np.where(np.arange(people) < third, "c", np.array(["a", "b"])[group])
    data = frame.assign(arm=arm, age=50 + 10 * age(people))
    return fitted(data, list(frame), groups="arm", lowest=0, **options)


def age(people):
    return np.random.default_rng(2).normal(size=people).round(1)


def ageing(traits, thresholds, group, rng):
    traits += 0.5 * age(len(traits))[:, None]
    traits[:, 1] += 0.6 * age(len(traits))


def crossing(traits, thresholds, group, rng):
    traits[:, 3] *= np.where(group, 1.9, 0.45)


def miskeyed(traits, thresholds, group, rng):
    traits[:, 2] *= -1


def bimodal(traits, thresholds, group, rng):
    traits[:] = 0.3 * traits + rng.choice([-1.2, 3], (len(traits), 1), p=[0.7, 0.3])


def own_model():
    def skewed():
        return pm.SkewNormal.dist(sigma=pm.HalfNormal("spread", 3), alpha=1)

    return planted(
        people=200, items=4, population=skewed, priors={"threshold": pm.StudentT.dist(nu=4, sigma=2)}
    )


def bank():
    rng = np.random.default_rng(1)
    traits = np.tile(rng.normal(0, 1.5, (300, 1)), 130)
    traits[:, 119] = 0
    return fitted(frame_of(partial_credit(traits, np.linspace(-1, 1, 130)[:, None], rng)))


def flat(traits, thresholds, group, rng):
    traits[:, 2] *= 0.4


def dependent(traits, thresholds, group, rng):
    traits[:, [1, 4]] += rng.normal(0, 1.5, (len(traits), 1))


def dif(traits, thresholds, group, rng):
    traits[:, 3] += 0.9 * group


def disordered(traits, thresholds, group, rng):
    thresholds[1] = [-1.0, 1.0, -0.5]


def second_dimension(traits, thresholds, group, rng):
    traits[:, 3:] = 0.5 * traits[:, 3:] + rng.normal(0, 1.3, (len(traits), 1))


def impact(traits, thresholds, group, rng):
    traits += 2 + group[:, None]


def zero_heavy(people, items=5, change=lambda frame: frame, **options):
    data = simulate("hurdle", people, 1, items=items)
    return fitted(change(frame_of(data.values)).assign(arm=np.array(["a", "b"])[data.group]), **options)


def booklets(frame):
    frame = frame.clip(upper=1).astype(float)
    frame.iloc[::2, :3] = frame.iloc[1::2, 4:] = np.nan
    return frame


def unused(frame):
    return frame.assign(q1=frame["q1"].replace(2, 1), q2=frame["q2"].replace(3, 2)) - 2


def severity_pair():
    return fitted(frame_of(simulate("hurdle", 600, 3, items=5, fault="dependent", scale="severity").values))


CASES = {
    **{
        c.__name__: lambda c=c: planted(c)
        for c in (flat, dependent, dif, disordered, second_dimension, impact, crossing, miskeyed, bimodal)
    },
    "clean": planted,
    "few": lambda: planted(third=3),
    "covariates": lambda: planted(ageing, third=3, covariates="age"),
    "forced_normal": lambda: planted(bimodal, population="normal"),
    "bank": bank,
    "own": own_model,
    "small": lambda: planted(people=60),
    "numbered": lambda: planted(flat, names=[1, 2, 3, 4, 5, 6]),
    "hostile": lambda: planted(dependent, names=["a", '*b* {} "$x$"', "c", "d", "[@rasch1960] `e`", "f"]),
    "two_items": lambda: zero_heavy(150, items=2, groups="arm"),
    "eight_people": lambda: zero_heavy(8, groups="arm"),
    "booklets": lambda: zero_heavy(400, 7, booklets, rating_scale=True),
    "long": lambda: zero_heavy(200, 50, lambda frame: frame.clip(upper=1), groups="arm"),
    "centred": lambda: zero_heavy(500, change=unused, lowest=-2),
    "severity_pair": severity_pair,
    "theta": lambda: zero_heavy(300, residuals="theta", rating_scale=True),
    "revised": lambda: case("dif").revise(drop=["q1"], combine=[["q2", "q3"]]).revise(split={"q4": "arm"}),
}


@cache
def case(name):
    return CASES[name]()


@pytest.fixture(scope="session")
def reports():
    """A report by its name in `CASES`, fitted once."""
    return case


@pytest.fixture(params=CASES)
def any_report(request):
    return case(request.param)


@pytest.fixture(scope="session")
def text():
    """A section as plain text, with ordinary single spaces."""
    return lambda report, key: re.sub(r"[^\S\n]+", " ", repr(report.sections[key]))
