import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from markupsafe import Markup
from matplotlib.figure import Figure

from tiebreak.report import figures
from tiebreak.study import connection, record
from tiebreak.training.estimators.defaults import Blend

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
        gc.set_threshold(20_000)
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
    """Away from the tests of how a report looks, a chart has few points, and is drawn but not laid out."""

    def drawing(draw, description, kind, _):
        if kind == "wide":
            draw(Figure().add_subplot())
        return Markup('<svg aria-label="{}"></svg>').format(description)

    with pytest.MonkeyPatch.context() as patch:
        if not {"report", "web", "test_reproduce.py"} & {request.path.parent.name, request.path.name}:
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
        "stats.draws._SEARCH_ROUNDS": 4,
        "stats.draws._HALVINGS": 16,
        "stats.ratios._STEPS": 100,
        "claims.scores._STEPS": 100,
        "claims.metrics.estimate._FEWEST_POINTS": 100,
        "claims.metrics.floor._STEPS": 200,
        "claims.metrics.gate._STEPS": 200,
    }.items():
        monkeypatch.setattr(f"tiebreak.{name}", value)


@pytest.fixture
def few_trees(monkeypatch):
    """The default estimator with a tenth of its trees, for tests that are not about how well it learns."""

    def members(blend, matrix, real=Blend._members):
        trees, linear, *boosted = real(blend, matrix)
        return [trees.set_params(n_estimators=6), linear, *(each.set_params(max_iter=6) for each in boosted)]

    monkeypatch.setattr(Blend, "_members", members)
