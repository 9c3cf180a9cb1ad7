"""Two fitted questionnaires, shared by the tests of putting a scale to use."""

import numpy as np
import pandas as pd
import pytest
from known_truth import STEPS, answers, hurdle_answers

from raschreport import RaschReport

QUICK = {"draws": 300, "progress": False}


@pytest.fixture(scope="session")
def ten():
    """Ten sound items with codes 0 to 3, in a normal population."""
    frame = answers(1500, STEPS, seed=1)
    return RaschReport(frame, items="q*", model="pcm", population="normal", **QUICK)


@pytest.fixture(scope="session")
def clinic():
    """Eight items with codes 1 to 4, of which q2 is worded backwards and q7 never gets a 4.

    q4 is easier at the site "north". Four people are from "Tinyville".
    """
    rng = np.random.default_rng(2)
    site = np.array(["north", "south"] * 598 + ["Tinyville"] * 4)
    frame = hurdle_answers(rng, easier=np.outer(site == "north", np.arange(8) == 4) * 1.5) + 1.0
    frame = frame.assign(q2=5 - frame["q2"], q7=frame["q7"].clip(upper=3))
    frame = frame.mask(rng.random(frame.shape) < 0.01, 9)
    patient = [f"ZX{number:05}" for number in range(len(frame))]
    return frame.assign(site=site, patient=patient).set_axis(pd.RangeIndex(5, 5 + len(frame)))


@pytest.fixture(scope="session")
def original(clinic):
    coding = {"items": "q*", "id": "patient", "groups": "site", "missing": [9], "reverse": ["q2"]}
    return RaschReport(clinic, **coding, cutoffs=[16], model="hurdle", population="normal", **QUICK)


@pytest.fixture(scope="session")
def revised(original):
    """After every kind of revision, with categories merged both before and after a sum."""
    with pytest.warns(UserWarning, match="q3 runs against the rest"):
        miskeyed = original.revise(reverse=["q3"])
    second = miskeyed.revise(
        drop=["q0"], reverse=["q3"], recode={"q5": {4: 3}}, combine=[["q5", "q6"]], split={"q4": "site"}
    )
    return second.revise(recode={"q5+q6": {6: 5}, "q4 (north)": {4: 3}})
