"""Example data."""

import json

import pandas as pd

from raschreport.resources import bundled


def phq9() -> pd.DataFrame:
    """PHQ-9 responses of US adults in NHANES 2017-2018 (CDC/NCHS, public domain).

    The columns are `q1` to `q9` (0 to 3, a few missing), `gender` and `age` (80 stands for 80 and over).
    Item wording and response labels travel in `attrs`, where `RaschReport` finds them.
    """
    folder = bundled("data")
    codebook = json.loads((folder / "phq9.json").read_text(encoding="utf-8"))
    frame = pd.read_csv(folder / "phq9.csv", dtype=dict.fromkeys(codebook["wording"], "float64"))
    frame.attrs = {
        "wording": codebook["wording"],
        "value_labels": {item: dict(enumerate(codebook["categories"])) for item in codebook["wording"]},
    }
    return frame
