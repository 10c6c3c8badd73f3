import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of public corpora and published scores."""
    if not os.environ.get("TETHER_TEST_DATA"):
        pytest.skip("TETHER_TEST_DATA is not set")
    return Path(os.environ["TETHER_TEST_DATA"])
