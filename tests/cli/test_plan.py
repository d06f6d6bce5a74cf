import json
import subprocess
import sys
from pathlib import Path

import pytest
from commands import refusal, run, write_csv


def planned(*words):
    return json.loads(run("plan", *words, "--json").stdout)


def test_labels_change_nothing(pool):
    write_csv("blind.csv", [{name: row[name] for name in row if name != "truth"} for row in pool])
    write_csv("gilded.csv", [{name.replace("truth", "mine"): row[name] for name in row} for row in pool])
    expected = run("plan", "blind.csv").stdout
    assert "heuristic" in expected
    assert run("plan", "pool.csv").stdout == expected
    for option in ("--truth", "--known"):
        assert run("plan", "gilded.csv", option, "mine").stdout == expected
    assert planned("pool.csv") == planned("blind.csv")


def test_it_needs_no_study_and_writes_none(truth):
    before = sorted(Path().iterdir())
    assert planned("pool.csv")["rows"] == len(truth)
    assert sorted(Path().iterdir()) == before


def test_the_disagreement_is_counted_by_the_rule_for_labels(pool):
    columns = {"a": "yes yes yes no", "b": "YES no yes no.", "c": "yes yes no no", "twin": "Yes yes yes no"}
    write_csv("few.csv", [{name: said.split()[row] for name, said in columns.items()} for row in range(4)])
    plan = planned("few.csv", "--epsilon", "10%")
    assert (plan["candidates"], plan["disagreement"], plan["coefficient"], plan["central"]) == (
        3,
        0.5,
        2,
        "a",
    )
    assert plan["pair_disagreement"] == {"least": 0.25, "median": 0.25, "most": 0.5}
    assert [row["epsilon"] for row in plan["forecasts"]] == [0.5, 0.2, 0.1, 0.05, 0.02]
    assert max(row["high"] for row in plan["forecasts"]) <= 2
    assert "No two models differ" in run("plan", "few.csv", "--models", "a,twin").stdout


def test_a_threshold_is_planned_with_its_costs(pool):
    write_csv("scores.csv", [{"score": row / 2000, "truth": row % 2} for row in range(2000)])
    even, dear = (planned("scores.csv", "--score", "score", "--fn-cost", cost) for cost in (1, 10))
    assert (even["job"], even["candidates"]) == ("threshold", 2001)
    assert even["coefficient"] == pytest.approx(2)
    assert dear["forecasts"][2]["low"] > even["forecasts"][2]["low"]
    assert "may run out" in run("plan", "scores.csv", "--score", "score", "--scope", "population").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--fp-cost", 2], "--score"),
        (["--score", "text", "--models", "a"], "one of them"),
        (["--score", "text"], "not a finite number"),
        (["--models", "nobody"], "nobody"),
        (["--epsilon", 1], "epsilon"),
        (["--delta", 0], "delta"),
        (["--prices", "good=2,fair=1"], "cannot forecast a study with prices"),
    ],
)
def test_bad_input_names_its_cause(pool, words, cause):
    assert cause in refusal("plan", "pool.csv", *words)


def test_planning_does_not_load_scipy():
    code = "import sys, tiebreak; tiebreak.plan([0.1, 0.9]); sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
