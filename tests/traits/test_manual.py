"""Run the examples of docs/traits.md, and check what its text says of them."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from raschreport import traits


@pytest.fixture(scope="module")
def names():
    page = (Path(__file__).parents[2] / "docs" / "traits.md").read_text(encoding="utf-8")
    found = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), found)
    return found


def test_the_worked_models_equal_the_built_in_ones(names):
    z = np.linspace(-6, 6, 13)
    gpcm = traits.PartialCredit(names["thresholds"], names["slopes"])
    for own, built_in in ((names["own_3pl"], names["model"]), (names["own_gpcm"], gpcm)):
        scores = np.arange(built_in.max_scores.sum() + 1)
        assert_allclose(own.probabilities(z), built_in.probabilities(z), atol=1e-11)
        assert_allclose(own.information(z), built_in.information(z), atol=1e-8)
        for method in ("posterior", "mle"):
            ours, theirs = (getattr(m, method)(sum_score=scores).summary() for m in (own, built_in))
            assert_allclose(ours.astype(float), theirs.astype(float), atol=1e-7)


def test_the_tables_are_laid_out_as_described(names):
    assert names["bands"].shape == (6, 4)
    assert_allclose(names["bands"].sum(axis=1), 1)
    assert names["exceeds"].loc[5, 0] > 0.9
