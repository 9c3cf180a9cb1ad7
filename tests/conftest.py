from pathlib import Path

import pytest
from hypothesis import settings

from raschreport import RaschReport

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The reference data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) are not present")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    """The report of the 1,000-person PHQ-9 sample that has published results."""
    return RaschReport(shared / "phq9" / "phq9_nhanes.csv", items="q*", groups="gender", progress=False)
