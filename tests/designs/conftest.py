import numpy as np
import pytest
from designs_simulate import answers, battery, thresholds_of, trial

from raschreport import RaschReport

QUICK = {"model": "pcm", "population": "normal", "draws": 500, "chains": 2, "progress": False}


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def traits():
    """Subscales a and b are nearly one trait, and c is another."""
    return battery(700, 1, [[1, 0.95, 0.3], [0.95, 1, 0.3], [0.3, 0.3, 1]])


@pytest.fixture(scope="session")
def divided(traits):
    return RaschReport(traits, items={"mood": "a*", "worry": "b*", "sleep": "c*"}, **QUICK)


@pytest.fixture(scope="session")
def visits():
    """Three occasions with dropout and carry-over."""
    frame = trial(800, 2, occasions=3, dropout=True, carry_over=0.4)
    return frame.assign(id="P-" + frame["id"].astype(str).str.zfill(4))


@pytest.fixture(scope="session")
def followed(visits):
    return RaschReport(visits, items="q*", id="id", time="visit", groups="arm", **QUICK)


@pytest.fixture(scope="session")
def both():
    """The trial's subscale beside one that does not change, with a group of four people."""
    frame, rng = trial(240, 3, items=5), np.random.default_rng(3)
    trait = rng.normal(0, 1.3, 240)[frame["id"], None]
    frame[["s1", "s2", "s3", "s4"]] = answers(trait, thresholds_of(4), rng.normal(size=(len(frame), 4)))
    frame["arm"] = frame["arm"].mask(frame["id"] < 4, "rare")
    frame["visit"] = frame["visit"].map({1: "pre", 2: "post"})
    items = {"mood": "q*", "sleep": "s*"}
    return RaschReport(frame, items=items, id="id", time="visit", groups="arm", **QUICK)
