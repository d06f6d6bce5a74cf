import joblib
import numpy as np
import pytest

from tiebreak import theory
from tiebreak.bounds.uniform import Margin, NormalisedVC, Occam
from tiebreak.hypotheses import Thresholds
from tiebreak.reproduce import dhm, findings, legality
from tiebreak.reproduce.lab import Lab
from tiebreak.reproduce.problems import Noise, NoisyCut, on_cut, spikes


@pytest.mark.parametrize("noise", [Noise(0.1), Noise.coin_flips(0.1), Noise(0.05, (0, 0.15), 0.4)])
def test_a_problems_stated_errors_are_those_of_its_oracle(noise):
    problem, points = NoisyCut(np.random.default_rng(0), noise), np.linspace(0, 1, 100_000)
    labels = problem.oracle(points)
    for cut in problem.cut + np.array([-0.25, -0.05, 0, 0.05, 0.25]):
        error = np.mean((points >= cut) != (labels > 0))
        assert error == pytest.approx(problem.least_error + problem.excess(cut), abs=0.004)


def test_the_spikes_have_the_coefficient_that_is_claimed():
    points = (np.arange(10_000) + 0.5) / 10_000
    assert theory.estimate_coefficient(spikes(8, 0.01), points, floor=0.005) == pytest.approx(8)


def test_runs_depend_on_the_seed_and_not_on_the_jobs():
    def outcomes(seed, jobs):
        with joblib.parallel_config("threading"):
            return Lab(seed, True, jobs).repeat(on_cut, [(Noise(0.1), "cal", None, 0.01)], 6)

    assert outcomes(0, 1) == outcomes(0, 2) != outcomes(1, 1)


def test_each_rule_can_say_no():
    assert findings.rarely("", "", [True] * 8 + [False] * 92).holds
    assert not findings.rarely("", "", [True] * 20 + [False] * 80).holds
    assert not findings.always("", "", [True, False]).holds
    assert findings.grows("", "", [1, 100], [5, 10]).holds
    assert not findings.grows("", "", [1, 100], [5, 10], tight=True).holds
    assert not findings.grows("", "", [1, 2], [5, 500]).holds
    assert findings.steady("", "", [100, 1100, 2300]).holds
    assert not findings.steady("", "", [100, 1000, 10_000]).holds


def test_a_bound_without_its_union_is_caught(monkeypatch):
    at_level = Occam.at_level
    monkeypatch.setattr(Occam, "at_level", lambda self, size, *_: at_level(self, size, 0.025))
    assert not legality.legal_bounds(Lab(0, True, 1)).checks[0].holds


def test_a_dhm_that_infers_too_readily_is_caught(monkeypatch):
    monkeypatch.setattr(NormalisedVC, "margin", lambda self, trial: Margin(1e-6, 1e-3))
    assert theory.guarantees.dhm_beta(Thresholds(), points=10, delta=0.05) == 1e-3
    audits = Lab(0, True, 1).repeat(dhm.audited, [(0.3, 300)], 10)[0.3, 300]
    assert findings.too_many([audit.misinferred for audit in audits])
    assert findings.too_many([audit.pair_broken for audit in audits])
