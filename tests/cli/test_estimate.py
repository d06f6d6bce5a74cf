import re
import shlex
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from commands import read_csv, refusal, result_of, run, spam_rows, write_csv
from graded import graded_outputs

import tiebreak

ROWS = spam_rows(1500)
TRUTH = {row["id"]: row["truth"] for row in ROWS}
ACCURACY = sum(row["fair"] == row["truth"] for row in ROWS) / len(ROWS)
OUTPUTS, GRADES = graded_outputs()
GRADER = shlex.join([sys.executable, "grader.py"])
USUAL = "--within", "5%", "--seed", 0


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("wide.csv", ROWS)
    long = [
        {"id": item, "question": f"q{item}", "model": name, "output": text, "human": GRADES[name][item]}
        for name, texts in OUTPUTS.items()
        for item, text in enumerate(texts)
    ]
    write_csv("graded.csv", [row | {"judge": row["human"] if row["id"] % 7 else 0} for row in long])
    Path("grader.py").write_text(
        "import json, sys\n"
        "for row in map(json.loads, sys.stdin):\n"
        "    print(json.dumps({'id': row['id'], 'label': int('right answer' in json.dumps(row))}))\n"
    )


def by_sheets(study):
    result = result_of("status", study)
    while result["status"] == "running":
        run("ask", study, "-n", 120, "-o", "todo.csv", "--force")
        write_csv("todo.csv", [row | {"label": TRUTH[row["id"]]} for row in read_csv("todo.csv")])
        result = result_of("tell", study, "todo.csv")
    return result


def test_a_rehearsal_gives_the_interval_and_the_truth_and_no_command():
    done = run("estimate", "wide.csv", "--model", "FAIR", "--truth", "truth", *USUAL)
    assert "model: 'fair'; other models: 'good', 'poor'" in done.stderr
    assert f"the accuracy of 'fair' is {ACCURACY:.2%}: inside the interval" in done.stdout
    low, high = map(Decimal, re.search(r"^Certified.*between (.*)% and (.*?)%", done.stdout).groups())
    assert 0 < high - low <= 10
    assert "tiebreak " not in done.stdout + run("select", "wide.csv", "--truth", "truth").stdout
    assert not list(Path().glob("*.tiebreak"))


def test_every_shape_of_table_gives_the_same_study():
    long = [
        {"id": row["id"], "model": name, "output": row[name], "truth": row["truth"]}
        for name in ("good", "fair", "poor")
        for row in ROWS
    ]
    write_csv("long.csv", long)
    for name in ("good", "fair", "poor"):
        write_csv(f"{name}.csv", [{"id": r["id"], "output": r[name], "truth": r["truth"]} for r in ROWS])
    shapes = ["wide.csv"], ["long.csv"], ["good.csv", "fair.csv", "poor.csv"]
    given = "--truth", "truth", "--within", "10%", "--seed", 0
    found = [result_of("estimate", *each, "--model", "fair", *given) for each in shapes]
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("named", [[], ["--model", "fair"]])
def test_a_table_may_have_just_the_one_model(named):
    write_csv("one.csv", [{name: row[name] for name in ("id", "text", "fair")} for row in ROWS])
    run("estimate", "one.csv", *named, "--within", "15%", "--seed", 0, "--delta", 0.001)
    result = by_sheets("one.tiebreak")
    assert result["certified"]
    assert result["low"] <= ACCURACY <= result["high"]


def test_a_certified_select_offers_a_command_that_measures_its_winner():
    write_csv("wide.csv", ROWS[:400])
    offer = run("select", "wide.csv", "--truth", "truth", "--study", "s.tiebreak", "--seed", 0).stdout
    before, labels = Path("s.tiebreak").read_bytes(), tiebreak.load("s.tiebreak").labels
    made = run(*re.search(r"  tiebreak (estimate .*)", offer)[1].split(), "--scope", "pool", *USUAL)
    assert f"s-estimate.tiebreak, to measure 'good'. It reuses {len(labels)} labels" in made.stderr
    assert tiebreak.load("s-estimate.tiebreak").labels == labels
    first = by_sheets("s-estimate.tiebreak")
    assert result_of("continue", "s-estimate.tiebreak", "--within", "2%", code=4)["status"] == "running"
    second = by_sheets("s-estimate.tiebreak")
    assert first["low"] <= second["low"] < second["high"] <= min(first["high"], second["low"] + 0.04)
    run("verify", "s-estimate.tiebreak")
    assert Path("s.tiebreak").read_bytes() == before
    assert "already exists" in refusal("estimate", "s.tiebreak")


@pytest.mark.parametrize("scope", ["pool", "population"])
def test_grades_from_an_oracle_for_a_table_and_for_a_study(scope):
    given = "graded.csv", "--grades", "0,1", "--guess", "judge", "--scope", scope, "--seed", 0
    run("select", *given, "--epsilon", "10%", "--oracle", GRADER, "--batch", 40)
    for start in (
        ["graded.tiebreak", "--scope", scope, "--seed", 1],
        [*given, "--model", "m1", "--study", "e"],
    ):
        result = result_of("estimate", *start, "--within", "10%", "--oracle", GRADER, "--batch", 50)
        assert (result["certified"], result["model"], result["scope"]) == (True, "m1", scope)
        assert result["low"] <= GRADES["m1"].mean() <= result["high"]


def test_hindsight_is_on_the_scale_of_the_grades():
    given = "--model", "m1", "--grade-range", 0, 4, "--truth", "human"
    said = run("estimate", "graded.csv", *given, *USUAL).stdout
    assert f"the mean grade of 'm1' is {GRADES['m1'].mean():.4g}: inside" in said


@pytest.mark.parametrize("name", ["select", "select-a2", "select-population"])
def test_a_released_study_can_be_measured(name):
    shutil.copy(Path(__file__).parents[1] / f"study/saved/1-{name}.tiebreak", "old")
    assert result_of("estimate", "old")["model"] == tiebreak.load("old").result().best


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("wide.csv", "with --model. The models are 'good', 'fair', 'poor'"),
        ("wide.csv --model fine", "no column 'fine'"),
        ("graded.csv --grades 0,1 --model m9", "'m9'"),
        ("wide.csv --model fair --within 2", "within"),
        ("s.tiebreak --model fine", "one of 'good', 'fair', 'poor'"),
        ("s.tiebreak --cluster text", "Leave out --cluster"),
        ("s.tiebreak --truth truth", "estimate s.tiebreak FILE --truth truth"),
        ("s.tiebreak --grades a,b --models x", "Leave out --grades, --models"),
        ("s.tiebreak wide.csv", "one STUDY"),
        ("lost.tiebreak", "lost.tiebreak"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_study(words, cause):
    run("select", "wide.csv", "--study", "s.tiebreak")
    assert cause in refusal("estimate", *words.split())
    assert [path.name for path in Path().glob("*.tiebreak")] == ["s.tiebreak"]


def test_plan_forecasts_without_a_study():
    assert re.search(r"5% .*<- yours", run("plan", "wide.csv", "--model", "fair", "--within", "5%").stdout)
    plan = result_of("plan", "graded.csv", "--model", "m1", "--grades", "0,1", "--guess", "judge")
    assert (plan["job"], plan["heuristic"], plan["rows"], plan["within"]) == ("estimate", True, 400, 0.02)
    assert "Give --model too" in refusal("plan", "wide.csv", "--within", "5%")
    assert not list(Path().glob("*.tiebreak"))
