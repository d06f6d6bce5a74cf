import multiprocessing

import pytest


@pytest.fixture
def processes():
    if "forkserver" not in multiprocessing.get_all_start_methods():
        pytest.skip("needs a system that can fork")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tiebreak.api.study", "tiebreak.api.select", "pandas", "pytest"])
    return context
