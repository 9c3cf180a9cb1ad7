"""What must hold for any data."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from diagnosis_simulate import CAUSES, Design, questionnaire
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from raschreport.diagnosis import Diagnosis, sample
from raschreport.diagnosis.evidence import COLUMNS
from raschreport.diagnosis.trial import Trial, part_of
from raschreport.models.scores import Patterns, scores_of
from raschreport.responses import prepare, prepare_study, revise


def check(responses, model="auto"):
    diagnosis = Diagnosis(responses, model)
    assert list(diagnosis.table["rank"]) == list(range(1, len(diagnosis.table) + 1))
    assert all(own.items and np.isfinite(own.consequence) for own in diagnosis.findings)
    assert 0 < diagnosis.population.p <= 1
    for name, columns in COLUMNS.items():
        assert list(diagnosis.evidence(name, ["pcm", "presence", "severity"])) == columns
    step = diagnosis.next_step
    if step and "subscales" in step:
        listed = [name for names in step["subscales"].values() for name in names]
        assert sorted(listed) == sorted(item.name for item in responses.items)
    elif step:
        assert len(revise(responses, **step)[0].items) >= 2


@given(st.integers(0, 10**6), st.lists(st.sampled_from(CAUSES), max_size=3, unique=True))
def test_every_step_is_one_that_revise_accepts(seed, causes):
    rng = np.random.default_rng(seed)
    design = Design.drawn(rng, people=400, items=10, categories=int(rng.choice([3, 5])))
    data = questionnaire(design, causes, rng)
    arguments = {"reverse": data.reverse, "categories": list(range(design.categories))}
    check(prepare(data.frame, items="i*", groups="group", covariates="age", **arguments))


@given(st.integers(0, 10**6), st.integers(12, 80), st.integers(2, 6), st.integers(2, 5))
def test_tiny_and_degenerate_data_get_a_diagnosis(seed, people, items, categories):
    rng = np.random.default_rng(seed)
    values = rng.integers(categories, size=(people, items)).astype(float)
    values[:, 1] = rng.choice([values[:, 1], values[:, 0], categories - 1 - values[:, 0]])
    values[rng.random(values.shape) < rng.choice([0, 0.4])] = np.nan
    values[:2] = [[0], [categories - 1]]
    frame = (
        pd.DataFrame(values).add_prefix("q").assign(sex=np.arange(people) % 2, age=rng.normal(size=people))
    )
    responses = prepare(frame, items="q*", groups="sex", covariates="age", categories=list(range(categories)))
    check(responses, rng.choice(["auto", "hurdle"]))


@pytest.mark.parametrize("options", [{}, {"slopes": True}, {"flexible": True}, {"non_cases": True}])
@pytest.mark.parametrize("parts", [[range(6)], [range(3), range(3, 6)]])
def test_the_gradient_of_a_trial_is_that_of_its_density(survey, parts, options):
    data = survey(people=200, items=6, categories=3, offset=1)
    scores = scores_of("pcm", Patterns.of(np.where(data.rng.random((200, 6)) < 0.1, -1, data.values())))
    trial = Trial(*(part_of(scores, list(own)) for own in parts), **options)
    x = trial._x + data.rng.normal(0, 0.2, len(trial._x))
    numeric = approx_fprime(x, lambda at: trial._density(at)[0], 1e-6)
    assert trial._density(x)[1] == pytest.approx(numeric, abs=2e-3)


def test_the_order_of_the_rows_changes_nothing(survey):
    data = survey()
    data.traits[:, 4] += data.focal
    values = data.values()
    first = Diagnosis(data.responses(values))
    data.focal = data.focal[::-1]
    pd.testing.assert_frame_equal(Diagnosis(data.responses(values[::-1])).table, first.table)


def test_very_many_people_are_sampled(survey, monkeypatch):
    monkeypatch.setattr(sample, "MOST_PEOPLE", 2000)
    data = survey(people=8000)
    data.traits[:, 4] += data.focal
    diagnosis = Diagnosis(data.responses(covariates="age"))
    assert (diagnosis.people, diagnosis.next_step) == (2000, {"split": {"q4": "sex"}})


def test_a_person_counts_once_however_many_occasions_there_are(survey):
    data = survey(people=300)
    once = pd.DataFrame(data.values()).add_prefix("q").assign(who=range(300), sex=data.focal > 0)
    long = pd.concat([once.assign(visit=n) for n in range(4)], ignore_index=True)
    repeated = Diagnosis(prepare_study(long, items="q*", id="who", time="visit", groups="sex"))
    single = Diagnosis(prepare(once, items="q*", groups="sex"))
    assert repeated.people == 300
    assert repeated.table.empty
    pd.testing.assert_frame_equal(repeated.evidence("slopes"), single.evidence("slopes"), atol=1e-3)


@pytest.mark.filterwarnings("error")
def test_a_group_that_answered_none_of_the_items_is_not_compared(survey):
    data = survey(people=300)
    check(data.responses(np.where(data.focal[:, None] > 0, data.values(), np.nan)))


def test_neither_pymc_nor_matplotlib_is_imported():
    code = "import sys, raschreport.diagnosis; sys.exit(bool({'pymc', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
