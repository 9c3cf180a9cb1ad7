import numpy as np
import pandas as pd
import pytest
from simulate import partial_credit

from raschreport.responses import prepare


class Survey:
    """Partial credit responses from two groups. A test plants its cause in `traits` or `thresholds`."""

    def __init__(self, people=1000, items=10, categories=4, gap=0.0, offset=0.0, seed=0):
        self.rng, self.top = np.random.default_rng(seed), categories - 1
        self.focal, self.age = np.arange(people) % 2 - 0.5, self.rng.normal(size=people)
        self.traits = np.tile((self.noise(1.4) + gap * self.focal[:, None]), items)
        steps = np.linspace(-1, 1, self.top) * min(self.top - 1, 2) * (1 if categories > 5 else 0.45)
        self.thresholds = offset + np.linspace(-0.8, 0.8, items)[:, None] + steps

    def noise(self, sd):
        return self.rng.normal(0, sd, (len(self.age), 1))

    def values(self):
        return partial_credit(self.traits, self.thresholds, self.rng)

    def responses(self, values=None, **arguments):
        """The items are q0, q1, ..."""
        frame = pd.DataFrame(self.values() if values is None else values).add_prefix("q")
        frame = frame.assign(sex=np.where(self.focal > 0, "m", "f"), age=self.age)
        return prepare(frame, items="q*", groups="sex", categories=list(range(self.top + 1)), **arguments)


@pytest.fixture(scope="session")
def survey():
    return Survey
