import os
import tempfile

import pytest


@pytest.fixture(scope="session", autouse=True)
def _fresh_cache():
    """The tests neither read nor fill the user's build cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KERNELSCOPE_CACHE_DIR"] = folder
        yield
