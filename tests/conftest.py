import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tiebreak.report import figures
from tiebreak.study import connection, record

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the tests import stays to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """Only a power cut would show the difference. A command in a process of its own still waits."""

    def execute(self, sql, *values, real=connection._Patient.execute):
        return real(self, sql.replace("synchronous = EXTRA", "synchronous = OFF"), *values)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connection._Patient, "execute", execute)
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(autouse=True)
def rough_charts(request):
    """Away from the tests of how a report looks, a chart is drawn at one width, loosely, with few points."""

    def drawing(draw, description, kind, height, real=figures._drawing):
        return real(draw, description, kind, height) if kind == "wide" else ""

    with pytest.MonkeyPatch.context() as patch:
        if not {"report", "web", "test_reproduce.py"} & {request.path.parent.name, request.path.name}:
            patch.setitem(figures._STYLE, "figure.constrained_layout.use", False)
            patch.setattr(figures, "_drawing", drawing)
            patch.setattr(record, "_REPLAY_POINTS", 4)
        yield


@pytest.fixture
def coarse_grids(monkeypatch):
    """Fewer limits are tried. The proofs hold on any grid, and a bound only widens in its last digits."""
    for name, value in {
        "stats.mean._STEPS_PER_WIDTH": 25,
        "stats.ranked._GRID_RATIO": 1.05,
        "stats.curve._GRID_RATIO": 1.15,
        "stats.proof._SEARCH_ROUNDS": 3,
        "stats.draws._HALVINGS": 16,
        "stats.ratios._STEPS": 100,
        "claims.scores._STEPS": 100,
        "claims.metrics.estimate._FEWEST_POINTS": 100,
        "claims.metrics.floor._STEPS": 200,
        "claims.metrics.gate._STEPS": 200,
    }.items():
        monkeypatch.setattr(f"tiebreak.{name}", value)
