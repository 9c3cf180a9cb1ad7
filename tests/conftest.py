from pathlib import Path

import pytest
from hypothesis import settings

from raschreport import RaschReport

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
# For a longer search: pytest -m hypothesis --hypothesis-profile thorough
settings.register_profile("thorough", deadline=None, max_examples=2000, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The reference data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) are not present")
    return folder


@pytest.fixture(scope="session")
def reference():
    """The report of the 1,000-person PHQ-9 sample that has published results."""
    path = Path(__file__).parent / "published" / "phq9_nhanes.csv"
    return RaschReport(path, items="q*", groups="gender", progress=False)
