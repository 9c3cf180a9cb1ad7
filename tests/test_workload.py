import warnings

import numpy as np
import pandas as pd
import pytest
from simulate import answers, simulate

from raschreport import DataError, RaschReport, workload


def built(values, **options):
    frame = pd.DataFrame(values).mask(values < 0)
    return RaschReport(frame, items=list(frame), lowest=0, progress=False, **options)


def bank(people, items, answered):
    rng = np.random.default_rng(0)
    values = answers(rng.normal(0, 1.3, people), rng, items, steps=1)[0]
    return np.where(rng.random(values.shape) < answered / items, values, -1)


def test_a_sparse_bank_is_taken_without_a_word_about_time():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        report = built(bank(1500, 600, 60))
    assert "600 items" in repr(report)
    assert not [own for own in caught if "minutes" in str(own.message)]


def test_too_many_answers_from_one_person_are_refused():
    with pytest.raises(DataError, match="510 answers from one person; the limit is 500"):
        built(bank(200, 510, 510))


def test_a_long_job_says_so_and_a_longer_one_is_refused_with_a_remedy_that_works(monkeypatch):
    values = simulate("hurdle", 3000, 1, items=14, missing=0.1).values
    monkeypatch.setattr(workload, "cores", lambda: 1)
    monkeypatch.setattr(workload, "_SECONDS_FOR_NOTICE", 30)
    with pytest.warns(UserWarning, match=r'will take about \d+ minutes. model="pcm" is quicker'):
        built(values, model="hurdle")
    monkeypatch.setattr(workload, "MOST_CPU_SECONDS", 30)
    with pytest.raises(DataError, match='or use model="pcm"'):
        built(values, model="hurdle")
    assert built(values, model="pcm").model == "pcm"
