import os
import tempfile

import pytest
from harness import TIERS


def pytest_configure(config):
    # One fresh cache for the run. Workers inherit it, and so share the compiled library.
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="newel-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["NEWEL_CACHE_DIR"] = folder.name


@pytest.fixture(params=TIERS)
def tier(request):
    return request.param
