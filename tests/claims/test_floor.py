"""`estimate --at-least`."""

import numpy as np
import pytest
from commands import refusal, result_of, run, write_csv
from error_rates import fails_too_often

import tiebreak
from tiebreak import SKIP, TiebreakError
from tiebreak.claims.estimate import floor


def study(accuracy, at_least="89%", rows=3000, seed=1, **more):
    """On a table that has exactly that accuracy. The model always says 1."""
    truth = (np.random.default_rng(seed).permutation(rows) < round(accuracy * rows)).astype(int)
    return tiebreak.estimate({"m": [1] * rows}, at_least=at_least, classes=[0, 1], seed=seed, **more), truth


def finished(*given, **more):
    started, truth = study(*given, **more)
    return started.run(truth.take, 20)


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_it_passes_or_fails_as_soon_as_it_knows(scope):
    good, poor = finished(0.96, scope=scope), finished(0.78, scope=scope)
    assert (good.status, good.decision, poor.status, poor.decision) == ("certified", "pass", "failed", "fail")
    assert 0.89 <= good.low <= 0.96 and 0.78 <= poor.high < 0.89
    assert np.median([finished(0.98, scope=scope, seed=seed).labels_used for seed in range(5)]) <= 100
    assert "A pass needs 89%." in good.statement and "is below 89%" in poor.statement
    assert good.headline == "m is at least 89%" and {good.pool_decision, good.new_rows_decision} <= {
        "pass",
        "undecided",
    }


def test_a_model_at_the_floor_is_undecided_for_new_rows_and_counted_on_the_table():
    result = finished(0.89, rows=300)
    assert (result.status, result.decision, result.pool_decision) == ("exhausted", "undecided", "pass")
    assert result.rows_needed > 300 and "On these 300 rows it passes" in result.statement


def test_cant_tell_helps_neither_way():
    started, truth = study(0.96)
    result = started.run(lambda rows: [SKIP if row % 3 == 0 else truth[row] for row in rows], 20)
    assert result.status == "conditional" and result.labels_used < 1000


def test_a_floor_on_a_range_is_in_its_units_or_a_share_of_it():
    outputs = {"m": [f"text {n}" for n in range(500)]}
    for at_least in (7, "60%"):
        started = tiebreak.estimate(outputs, grade_range=(2.5, 10), at_least=at_least, seed=0)
        assert started.run(lambda rows: [9] * len(rows), 10).at_least == 7
    started.retarget("80%")
    assert started.run(lambda rows: [9] * len(rows), 10).at_least == 8.5 and started.verify()
    for bad in ({"at_least": 89}, {"at_least": "high"}, {"at_least": 5, "within": 0.1}):
        with pytest.raises(TiebreakError, match="at_least"):
            tiebreak.estimate(outputs, grade_range=(2.5, 10), **bad)


def test_the_command_has_a_gates_exit_statuses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(
        "week.csv",
        [{"text": f"Row {n}", "m": "ab"[n % 2], "gold": "ab"[n % 2 + (n % 20 == 0)]} for n in range(900)],
    )
    given = ("estimate", "week.csv", "--model", "m", "--truth", "gold", "--batch", 25, "--at-least")
    # The model is right at the next floor, where any decision is an error that delta allows.
    assert result_of(*given, "85%", "--delta", "1e-5", "--study", "kept.tiebreak")["decision"] == "pass"
    assert result_of("continue", "kept.tiebreak", "--at-least", "0.95", code=4)["decision"] == "undecided"
    assert result_of(*given, "99.5%", code=3)["decision"] == "fail"
    run("estimate", "week.csv", "--model", "m", "--at-least", "85%", code=4)
    assert "below 1" in refusal(*given, "89")
    assert "5% above" in run("plan", "week.csv", "--model", "m", "--at-least", "85%").stdout


@pytest.mark.parametrize(("accuracy", "wrong"), [(0.7975, "pass"), (0.8, "fail")])
@pytest.mark.parametrize("is_broken", [False, True])
@pytest.mark.usefixtures("coarse_grids")
def test_wrong_decisions_are_rare_unless_it_goes_by_the_middle(monkeypatch, accuracy, wrong, is_broken):
    def case(seed):
        started, truth = study(accuracy, 0.8, 400, seed, delta=0.1, scope="pool")
        return started.run(truth.take, 100, budget=200).decision == wrong

    if is_broken:
        monkeypatch.setattr(floor._Deciding, "tell", by_the_middle)
    assert fails_too_often(case, 60, 0.1) == is_broken


def by_the_middle(self, rows, labels):
    floor.Measuring.tell(self, rows, labels)
    self._limits = (sum(self._limits) / 2,) * 2 if len(rows) else self._limits


def test_a_limit_is_not_rounded_past_the_floor_that_it_meets():
    started, truth = study(2 / 3, at_least=0.66666, rows=30, scope="pool")
    started.tell(range(30), truth)
    assert "is at least 66.666%" in started.result().statement
