import pytest

from tiebreak.training.estimators.defaults import Blend


@pytest.fixture
def few_trees(monkeypatch):
    """The default estimator with a tenth of its trees, for tests that are not about how well it learns."""

    def members(blend, matrix, real=Blend._members):
        trees, linear, *boosted = real(blend, matrix)
        return [trees.set_params(n_estimators=6), linear, *(each.set_params(max_iter=6) for each in boosted)]

    monkeypatch.setattr(Blend, "_members", members)
