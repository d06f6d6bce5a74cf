import pytest

from tiebreak.study import dispatch


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_WAIT", 1e-6)
