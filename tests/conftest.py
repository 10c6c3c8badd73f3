import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and threads that outnumber the cores wait on each other for minutes.
# Snakemake overrides the first limit, but `prepare_device` then applies the second.
os.environ.update(OMP_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")
# A shell's background job ignores Ctrl-C, and so would the stages that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch  # Not before the limits on threads are set.

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def test_data():
    """The folder of public corpora and published scores."""
    if not os.environ.get("TETHER_TEST_DATA"):
        pytest.skip("TETHER_TEST_DATA is not set")
    return Path(os.environ["TETHER_TEST_DATA"])
