"""Small synthetic questionnaires for the tests of input."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from raschreport import DataError
from raschreport.responses import prepare

LABELS = ["Never", "Sometimes", "Often", "Always"]


def survey(people=200, items=5, top=3, seed=0):
    """Items q1.. that measure one trait, coded 0..top."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(people, 1)) + 0.8 * rng.normal(size=(people, items))
    codes = np.digitize(latent, np.linspace(-0.6, 1.2, top))
    return pd.DataFrame(codes, columns=[f"q{i + 1}" for i in range(items)])


def as_text(frame, labels=LABELS):
    return frame.map(lambda code: labels[code])


def same(responses, frame):
    """Assert that the coded values are the frame's, with -1 for its gaps."""
    np.testing.assert_array_equal(responses.values, frame.astype(float).fillna(-1).to_numpy())


def refusal(data, **options):
    with pytest.raises(DataError) as caught:
        prepare(data, **options)
    return str(caught.value)


def advice(message, name):
    """The value that a message proposes for an argument, as Python would read it."""
    return eval(re.search(rf'\b{name}=(\[.*?\](?=[.,]? |\.?$)|"[^"]*"|\{{.*?\}}|-?\d+)', message)[1])


def remedies(message):
    """Every argument that a message spells out, in order, each as keyword arguments."""
    found = re.finditer(r'\b(missing|categories|lowest|items|encoding)=(?=[\[{"\d-])', message)
    return [{match[1]: json.JSONDecoder().raw_decode(message[match.end() :])[0]} for match in found]


def labelled(frame, labels, **own):
    """The frame with value labels: `labels` for every item but those named."""
    frame = frame.copy()
    frame.attrs["value_labels"] = {name: own.get(name, labels) for name in frame if name.startswith("q")}
    return frame
