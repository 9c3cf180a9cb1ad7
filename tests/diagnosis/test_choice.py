import numpy as np
import pytest
from diagnosis_simulate import Design, questionnaire

from raschreport.diagnosis import Diagnosis
from raschreport.errors import DataError
from raschreport.responses import prepare, revise


def symptoms(*causes):
    design = Design(people=1500, items=9, model="hurdle")
    return questionnaire(design, list(causes), np.random.default_rng(3))


def test_hurdle_data_choose_the_hurdle_model():
    diagnosis = Diagnosis(prepare(symptoms().frame, items="i*", groups="group"))
    assert (diagnosis.choice.model, diagnosis.choice.reason) == ("hurdle", "gain")
    assert diagnosis.table.empty
    assert (diagnosis.population.scale, diagnosis.population.rejected) == ("presence", False)
    assert Diagnosis(diagnosis.responses, "pcm").choice.model == "pcm"


def test_the_hurdle_model_returns_once_a_wrong_key_is_mended():
    diagnosis = Diagnosis(prepare(symptoms("miskeyed").frame, items="i*"))
    assert diagnosis.choice.model == "pcm"
    assert Diagnosis(revise(diagnosis.responses, **diagnosis.next_step)[0]).choice.model == "hurdle"


def test_non_cases_are_a_population_and_not_a_hurdle(survey):
    data = survey(people=2000, offset=0.8)
    responses = data.responses(data.values() * (data.rng.random((2000, 1)) > 0.28))
    diagnosis = Diagnosis(responses)
    assert (diagnosis.choice.model, diagnosis.choice.reason) == ("pcm", "population")
    assert diagnosis.choice.gain_population > diagnosis.choice.gain_hurdle > 20
    assert diagnosis.population.rejected
    assert diagnosis.population.non_cases == pytest.approx(0.28, abs=0.03)
    assert diagnosis.table.empty
    assert Diagnosis(responses, "hurdle").choice.model == "hurdle"


def test_two_peaks_are_rejected_without_being_called_non_cases(survey):
    data = survey()
    data.traits = 0.3 * data.traits + 1.3 * np.sign(data.age)[:, None]
    population = Diagnosis(data.responses()).population
    assert (population.rejected, population.non_cases) == (True, 0)


def test_binary_items_have_no_hurdle_model(survey):
    assert Diagnosis(survey(categories=2).responses(), "hurdle").choice.reason == "inapplicable"


def test_an_unknown_model_is_refused(survey):
    with pytest.raises(DataError, match="model="):
        Diagnosis(survey().responses(), "rasch")
