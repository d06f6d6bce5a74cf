"""Bad input is named with its place, and good input that looks like it is taken."""

import sys
from pathlib import Path

import ibis
import pandas as pd
import pytest
from commands import refusal, result_of, run, spam_rows, write_csv

import tiebreak

pytestmark = pytest.mark.usefixtures("pool")

GRADES = ("--grades", "fail,pass")


def outputs(guess=lambda item, model: "pass", models=("large", "small"), items=40):
    return [
        {
            "id": item,
            "question": f"What is {item} and {item}?",
            "model": model,
            "output": f"It is {2 * item}, says {place}.",
            "judge": guess(item, model),
        }
        for item in range(items)
        for place, model in enumerate(models)
    ]


def test_a_guess_that_is_no_grade_is_named_by_its_line():
    write_csv("all.csv", outputs(lambda item, _: "yes" if item else ""))
    message = refusal("select", "all.csv", *GRADES, "--guess", "judge")
    assert "all.csv, line 4: the guess 'yes' in 'judge' is not a number or one of 'fail', 'pass'" in message
    write_csv("one.csv", outputs(lambda item, _: "yes" if item == 3 else "NA" if item == 1 else "pass"))
    said = run("select", "one.csv", *GRADES, "--guess", "judge").stderr
    assert "Warning: one.csv, line 8: the guess 'yes'" in said
    assert "Took 2 such cells for no guess" in said
    assert "line 4: the guess 'yes'" in refusal("select", "all.csv", "--side-by-side", "--guess", "judge")
    with pytest.raises(tiebreak.TiebreakError, match="the first is 'yes'"):
        tiebreak.select(pd.read_csv("all.csv"), grades=["fail", "pass"], guess="judge")


def test_a_guess_may_be_a_percentage():
    def asked(spelling):
        frame = pd.DataFrame(outputs(lambda item, model: spelling((item * 7 + len(model[1:]) * item) % 100)))
        frame.loc[frame.model == "small", "judge"] = spelling(20)
        return tiebreak.select(frame, grade_range=(0, 1), guess="judge", seed=0).verify().input_digest

    assert asked("{}%".format) == asked(lambda percent: str(percent / 100)) != asked(lambda _: "1")


def test_a_model_in_two_spellings_is_refused():
    rows = outputs()
    rows[10]["model"] = "Large"
    write_csv("long.csv", rows)
    assert "line 12: the model 'Large' is spelt 'large' at line 2" in refusal("select", "long.csv", *GRADES)


def test_two_models_whose_names_differ_in_case_are_not_mixed_up():
    write_csv("long.csv", outputs(models=("large", "Large")))
    gate = ("gate", "long.csv", *GRADES, "--candidate", "large", "--baseline")
    assert "'LARGE' could be 'large' or 'Large'" in refusal(*gate, "LARGE")
    assert result_of(*gate, "Large", code=4)["baseline"] == "Large"
    wide = pd.DataFrame(outputs(models=("large", "Large"))).pivot(
        index="id", columns="model", values="output"
    )
    wide.assign(judge_large="pass", judge_Large="fail").to_csv("wide.csv")
    message = refusal("select", "wide.csv", *GRADES, "--models", "large,Large", "--guess", "judge")
    assert "could go with the model 'large' or with 'Large'" in message


def test_two_of_more_models_than_the_limit_may_be_compared():
    write_csv("long.csv", outputs(models=[f"m{number}" for number in range(2001)], items=3))
    assert "2,001 models are over the limit" in refusal("select", "long.csv", *GRADES)
    assert "models: 'm1', 'm2';" in run("select", "long.csv", *GRADES, "--models", "m1,m2").stderr


@pytest.mark.parametrize(
    "columns",
    [
        {"id": [1, 2], "text": ["Dear all\nplease, come", "Fine"]},
        {"id": [1, 2], "text": ["name\nsmall,large", "Fine"]},
        {"text": ["Hello, there\nworld", "Fine"], "id": ["a", "b"]},
    ],
)
def test_cells_of_several_lines_from_pandas_draw_no_warning(columns):
    pd.DataFrame(columns).to_csv("rows.csv", index=False)
    assert "quote" not in run("train", "rows.csv", "--text", "text").stderr


def test_an_oracles_nan_is_no_label():
    Path("nan.py").write_text(
        "import json, sys\n"
        "for line in sys.stdin: print(json.dumps({'id': json.loads(line)['id'], 'label': float('nan')}))"
    )
    message = refusal("select", "pool.csv", "--oracle", f"{sys.executable} nan.py")
    assert "Line 1 of the oracle's output has no single label" in message
    assert "NaN" in message


def test_an_unbound_ibis_table_is_named():
    with pytest.raises(tiebreak.TiebreakError, match="'answers' is unbound"):
        tiebreak.select(ibis.table({"id": "int", "a": "int", "b": "int"}, name="answers"), ids="id")


def test_an_estimate_from_a_study_can_be_rehearsed():
    run("select", "pool.csv", "--truth", "truth", "--study", "s.tiebreak", "--seed", 0)
    again = ("--truth", "truth", "--scope", "pool", "--within", "0.1%", "--batch", 100)
    write_csv("backwards.csv", spam_rows()[::-1])
    result = result_of("estimate", "s.tiebreak", "backwards.csv", *again)
    accuracy = sum(row["good"] == row["truth"] for row in spam_rows()) / 200
    assert result["low"] == pytest.approx(accuracy) == result["high"]
    assert list(map(str, Path().glob("*.tiebreak"))) == ["s.tiebreak"]
    write_csv("short.csv", spam_rows()[1:])
    message = refusal("estimate", "s.tiebreak", "short.csv", *again, "--study", "kept.tiebreak")
    assert "short.csv lacks the study's id '0000'" in message
    assert not Path("kept.tiebreak").exists()


def test_so_can_one_of_grades():
    rows = outputs(lambda item, model: "pass" if item % (4 if model == "large" else 2) else "fail")
    write_csv("long.csv", rows)
    write_csv("backwards.csv", rows[::-1])
    run("select", "long.csv", *GRADES, "--truth", "judge", "--study", "s.tiebreak", "--seed", 0)
    again = ("--truth", "judge", "--scope", "pool", "--within", "0.1%", "--study", "kept.tiebreak")
    said = run("estimate", "s.tiebreak", "backwards.csv", *again).stdout
    assert "'large' is 75.00%: inside the interval" in said
    assert tiebreak.load("kept.tiebreak").result().low == pytest.approx(0.75)
