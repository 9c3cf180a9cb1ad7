import numpy as np
import pandas as pd
import pytest
from simulate import partial_credit, simulate

from raschreport import RaschReport


@pytest.fixture(scope="module")
def data():
    """Enough complete rows for the exact distribution, and forms too rare for it."""
    values = simulate("hurdle", 40_000, 1, items=4).values
    values[:, 0] = np.maximum(values[:, 0], 1)
    values[:, 1] = np.minimum(values[:, 1], 1)
    values[:5000, 2] = values[4000:9000, 3] = -1
    return values


@pytest.fixture(scope="module")
def report(data):
    frame = pd.DataFrame(data).where(data >= 0)
    return RaschReport(frame, items=list(frame), lowest=0, draws=300, population="normal", progress=False)


def new_responses(fit, people, rng):
    """Plain simulation at the posterior mean, for the items of `data`."""
    mean = {name: draws.mean(["chain", "draw"]).values for name, draws in fit.trace.posterior.items()}
    u, noise = rng.normal(size=(2, people))

    def scores(scale, trait, steps):
        thresholds = np.split(mean[f"{scale}_thresholds"], np.cumsum(steps)[:-1])
        return [partial_credit(mean[f"{scale}_sd"] * trait[:, None], t[None], rng)[:, 0] for t in thresholds]

    if "correlation" not in mean:
        return np.column_stack(scores("pcm", u, [2, 1, 3, 3])) + np.array([1, 0, 0, 0])
    rho = mean["correlation"]
    present = scores("presence", u, [1, 1, 1])
    first, third, fourth = scores("severity", rho * u + np.sqrt(1 - rho**2) * noise, [2, 2, 2])
    return np.column_stack([1 + first, present[0], present[1] * (1 + third), present[2] * (1 + fourth)])


@pytest.mark.parametrize("model", ["pcm", "hurdle"])
def test_sum_scores_equal_a_plain_simulation(report, data, model):
    table = report.tables["sum_scores"].query("model == @model")
    assert list(table["observed"]) == list(np.bincount(np.maximum(data, 0).sum(axis=1)))
    answered = np.tile(data >= 0, (20, 1))
    sums = (new_responses(report.fits[model], len(answered), np.random.default_rng(0)) * answered).sum(axis=1)
    assert table["expected"].sum() == pytest.approx(len(data))
    assert table["expected"].to_numpy() / len(data) == pytest.approx(np.bincount(sums) / len(sums), abs=0.002)


def test_misfitting_people_are_those_of_the_person_table(report):
    for row in report.tables["person_fit"].itertuples():
        p = report.persons[f"{row.scale}_fit_p"]
        assert (row.n, row.observed) == (p.notna().sum(), (p < 0.05).sum())
