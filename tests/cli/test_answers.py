"""Outputs to grade, long tables and a file for each model, on the command line."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import refusal, result_of, run, spam_rows, write_csv

import tiebreak

SKILL = {"owl": 0.9, "cat": 0.5, "eel": 0.2}
GRADES = ("--grades", "fail,pass")
SETTINGS = (*GRADES, "--guess", "judge", "--seed", 1, "--epsilon", "5%")
REHEARSAL = (*SETTINGS, "--truth", "grade")


@pytest.fixture
def long(tmp_path, monkeypatch):
    """The rows of long.csv, beside wide.csv and a file for each model, all with the same outputs."""
    monkeypatch.chdir(tmp_path)
    random, rows, wide = np.random.default_rng(0), [], []
    for item in range(80):
        wide.append({"id": f"q{item}", "question": f"What is {item} squared?"})
        for number, (model, skill) in enumerate(SKILL.items()):
            right = random.random() < skill
            output = f"It is {item**2}." if right else f"Perhaps\n{item**2 + number + 1}"
            marks = {"grade": ["fail", "pass"][right], "judge": round(right + random.normal(0, 0.3), 2)}
            own = {"model": model, "output": output, **marks, "seconds": number}
            rows.append({"id": f"q{item}", "question": wide[-1]["question"], **own})
            wide[-1] |= {model: output, f"grade_{model}": marks["grade"], f"{model} Judge": marks["judge"]}
    write_csv("long.csv", rows)
    write_csv("wide.csv", wide)
    for model in SKILL:
        own = [without(row, "model") for row in rows if row["model"] == model]
        write_csv(f"{model}.csv", own if model == "owl" else own[::-1])
    return rows


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def first_shown(path):
    study = tiebreak.load(path)
    return study.shown(study.ask(1))[0]


def test_every_layout_gives_the_same_study(long):
    expected = result_of("select", "wide.csv", *REHEARSAL)
    assert expected["certified"] and expected["best"] == "owl" and expected["items"] == 80
    pq.write_table(pa.Table.from_pylist(long), "long.parquet", row_group_size=50)
    names = {"model": "system", "output": "reply", "id": "key"}
    write_csv("other.csv", [{names.get(name, name): value for name, value in row.items()} for row in long])
    for source in (
        ["long.csv"],
        ["long.parquet"],
        ["owl.csv", "cat.csv", "eel.csv"],
        ["other.csv", "--id", "key", "--model-column", "system", "--output-column", "reply"],
    ):
        assert result_of("select", *source, *REHEARSAL) == expected


def test_a_rehearsal_ends_with_the_true_mean_grades(long):
    means = {m: np.mean([row["grade"] == "pass" for row in long if row["model"] == m]) for m in SKILL}
    said = run("select", "long.csv", *REHEARSAL).stdout
    assert f"the pass rate of 'owl' is {means['owl']:.2%}: the highest of all" in said
    assert f"'cat' {means['cat']:.2%}, 'eel' {means['eel']:.2%}." in said
    write_csv("points.csv", [row | {"grade": -25 * (row["grade"] == "fail")} for row in long])
    said = run("select", "points.csv", "--grade-range", -25, 0, "--truth", "grade").stdout
    assert f"'eel' {-25 * (1 - means['eel']):.4g}." in said


@pytest.mark.parametrize(
    "source",
    [
        ["long.csv"],
        ["wide.csv"],
        ["wide.csv", "--guess", "judge"],
        ["wide.csv", "--models", "owl,cat"],
        ["owl.csv", "cat.csv"],
        ["long.csv", "--models", "OWL,eel"],
    ],
)
def test_a_grader_sees_only_the_item_and_one_output(long, source):
    run("select", *source, *GRADES, "--study", "s.tiebreak")
    assert list(first_shown("s.tiebreak")) == ["question", "output"]


@pytest.mark.parametrize("column", ["model", "seconds", "judge", "output"])
def test_what_belongs_to_an_output_cannot_be_shown(long, column):
    assert "belongs to the outputs" in refusal("select", "long.csv", *GRADES, "--show", column)


def test_a_wide_tables_guess_cannot_be_shown(long):
    assert "blind" in refusal("select", "wide.csv", *GRADES, "--guess", "judge", "--show", "owl judge")


def test_items_that_a_model_lacks_are_named_and_fail(long):
    write_csv("cat.csv", [without(row, "model") for row in long[6:] if row["model"] == "cat"])
    files = ("cat.csv", "owl.csv")
    assert "'cat' lacks 2 items ('q0', 'q1')" in run("select", *files, *GRADES).stderr
    assert Path("outputs.tiebreak").exists()
    result = result_of("select", *files, *REHEARSAL)
    assert (result["items"], result["invalid"]) == (80, {"cat": 2})


def test_files_of_one_name_go_by_their_folders(long):
    for model in ("owl", "cat"):
        Path(model).mkdir()
        Path(f"{model}.csv").rename(f"{model}/out.csv")
    assert result_of("select", "cat/out.csv", "owl/out.csv", *REHEARSAL)["best"] == "owl"


def test_files_that_name_the_same_model_can_go_by_their_own_names(long):
    for model in ("owl", "cat"):
        write_csv(f"{model}.csv", [row | {"model": "same"} for row in long if row["model"] == model])
    said = refusal("select", "cat.csv", "owl.csv", *GRADES)
    assert "cat.csv, line 2" in said and "owl.csv, line 2" in said and "--model-column file" in said
    assert result_of("select", "cat.csv", "owl.csv", "--model-column", "file", *REHEARSAL)["best"] == "owl"


def test_known_grades_are_not_asked_for_again(long):
    write_csv("some.csv", [row | {"mine": row["grade"] if at < 30 else "NA"} for at, row in enumerate(long)])
    run("select", "some.csv", *GRADES, "--known", "mine")
    study = tiebreak.load("some.tiebreak")
    told = {study.shown([row])[0]["output"]: grade for row, grade in study.labels.items()}
    assert told == {row["output"]: row["grade"] for row in long[:30]}


def test_two_grades_for_one_output(long):
    rows = [row | {"output": "Same", "grade": "pass"} for row in long[:2]]
    write_csv("clash.csv", [rows[0], rows[1] | {"grade": "fail"}, *long[2:]])
    said = refusal("select", "clash.csv", *GRADES, "--known", "grade")
    assert "line 2: another model wrote the same output" in said
    assert "For 1 output that several models wrote" in run("select", "clash.csv", *REHEARSAL).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grade": "good"}, "line 3: the truth 'good' is not one of 'fail', 'pass'"),
        ({"model": " "}, "line 3: the 'model' is empty"),
        ({"id": ""}, "line 3: the 'id' is empty"),
        ({"model": "owl"}, "line 2: 'owl' has another output for the id 'q0', at line 3"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(long, change, message):
    write_csv("bad.csv", [long[0] | {"output": "One line"}, long[1] | change, *long[2:]])
    assert message in refusal("select", "bad.csv", *REHEARSAL, "--study", "bad.tiebreak")
    assert not Path("bad.tiebreak").exists()


def test_files_that_cannot_be_joined(long):
    write_csv("bare.csv", [without(row, "id") for row in long])
    assert "bare.csv has no column 'id'" in refusal("select", "owl.csv", "bare.csv", *GRADES)
    assert "given twice" in refusal("select", "owl.csv", "./owl.csv", *GRADES)
    write_csv("rows.csv", [row | {"id": at} for at, row in enumerate(long)])
    assert "'owl' shares no id" in refusal("select", "rows.csv", *GRADES)
    write_csv("dog.csv", [{"id": f"q{item}.0", "output": "Woof"} for item in range(80)])
    assert "such as 'q0.0', and others have 'q0'" in refusal(
        "select", "owl.csv", "cat.csv", "dog.csv", *GRADES
    )
    assert "has no model 'dog'" in refusal("select", "long.csv", *GRADES, "--models", "owl,dog")


def test_unclear_models_are_refused(long):
    rows = [{"asked": f"Q{n}", "one": f"A{n}", "two": f"B{n}"} for n in range(20)]
    write_csv("unclear.csv", rows)
    assert "Name them with --models" in refusal("select", "unclear.csv", *GRADES)
    run("select", "unclear.csv", *GRADES, "--models", "one,two")
    assert list(first_shown("unclear.tiebreak")) == ["asked", "output"]
    write_csv("split.csv", [row | {"split": "test"} for row in rows])
    assert "'split' may or may not" in refusal("select", "split.csv", *GRADES, "--show", "asked")
    assert "with --show" in refusal("select", "split.csv", *GRADES, "--models", "one,two")


def test_a_wide_guess_needs_a_column_for_each_model(long):
    rows = [{"input": n, "output_a": f"A{n}", "output_b": f"B{n}", "judge_a": n % 2} for n in range(20)]
    write_csv("half.csv", rows)
    assert "no column 'judge_output_b'" in refusal("select", "half.csv", *GRADES, "--guess", "judge")
    write_csv("both.csv", [row | {"judge_b": 1} for row in rows])
    said = run("select", "both.csv", *GRADES, "--guess", "judge").stderr
    assert "models: 'output_a', 'output_b'; guess: 'judge'; shown: 'input';" in said


def test_a_long_table_serves_classes(pool):
    models = ("good", "fair", "poor")
    rows = [without(row, *models) | {"model": m, "output": row[m]} for m in models for row in spam_rows()]
    write_csv("long.csv", rows)
    rehearsal = ("--truth", "truth", "--seed", 1)
    assert result_of("select", "long.csv", *rehearsal) == result_of("select", "pool.csv", *rehearsal)
    assert result_of("plan", "long.csv", *rehearsal[:2]) == result_of("plan", "pool.csv", *rehearsal[:2])
    write_csv("long.csv", [*rows[:-1], rows[-1] | {"truth": "eggs"}])
    assert "line 601: the --truth column 'truth' differs" in refusal("select", "long.csv", *rehearsal)


def test_two_classifiers_may_be_called_model_and_output(pool):
    write_csv("two.csv", [{"id": row["id"], "model": row["good"], "output": row["fair"]} for row in pool])
    assert "models: 'model', 'output'" in run("select", "two.csv").stderr


def test_a_guess_at_the_classes_is_no_model_and_is_hidden(pool):
    write_csv("guessed.csv", [row | {"llm": row["truth"]} for row in pool])
    said = run("select", "guessed.csv", "--guess", "llm").stderr
    assert "models: 'good', 'fair', 'poor'; guess: 'llm'" in said
    assert "llm" not in first_shown("guessed.tiebreak")
    assert "Nobody may see" in refusal(
        "select", "guessed.csv", "--guess", "llm", "--show", "llm", "--study", "b"
    )


@pytest.mark.parametrize("name", ["nested.jsonl", "nested.parquet"])
def test_nested_fields_go_by_a_dotted_path(long, name):
    rows = [
        without(row, "output", "grade", "question")
        | {"doc": {"question": row["question"], "grade": row["grade"]}, "choices": [{"text": row["output"]}]}
        for row in long
    ]
    Path("nested.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pq.write_table(pa.Table.from_pylist(rows), "nested.parquet")
    source = (name, "--output-column", "choices.0.text", "--show", "doc.question")
    expected = result_of("select", "long.csv", *REHEARSAL)
    assert result_of("select", *source, *SETTINGS, "--truth", "doc.grade") == expected
    assert "no column 'doc.mark'" in refusal("select", *source, *SETTINGS, "--truth", "doc.mark")
    run("select", *source, *GRADES)
    assert list(first_shown("nested.tiebreak")) == ["doc.question", "output"]


def test_a_record_that_holds_the_guess_is_not_shown(pool):
    rows = [without(row, "truth") | {"llm": {"label": row["truth"], "cost": 1}} for row in pool]
    Path("nested.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("select", "nested.jsonl", "--guess", "llm.label")
    assert list(first_shown("nested.tiebreak")) == ["text"]


def test_a_plan_takes_the_same_input(long):
    expected = result_of("plan", "wide.csv", *GRADES, "--guess", "judge", "--truth", "grade")
    assert result_of("plan", "owl.csv", "cat.csv", "eel.csv", *GRADES, "--guess", "judge") == expected
    rows = [without(row, "model") | {"by": row["model"]} for row in long]
    plan = tiebreak.plan(rows, grades=["fail", "pass"], guess="judge", model_column="by")
    assert json.loads(json.dumps(plan.to_dict())) == expected
    assert "give one FILE" in refusal("plan", "owl.csv", "cat.csv", "--score", "judge")


def all_questions(*source, name="question"):
    """What graders see of each item, by its id."""
    run("select", *source, *GRADES, "--study", "s.tiebreak")
    study = tiebreak.load("s.tiebreak")
    rows = range(len(study.ids))
    shown = dict(zip((study.ids[row].partition("#")[0] for row in rows), study.shown(rows), strict=True))
    assert {tuple(each) for each in shown.values()} == {(name, "output")}
    return {item: each[name] for item, each in shown.items()}


QUESTIONS = {f"q{item}": f"What is {item} squared?" for item in range(80)}


def own_rows(long, model, *names):
    return [without(row, "model", *names) for row in long if row["model"] == model]


@pytest.mark.parametrize("name", ["question", "prompt", "User Input", "frage"])
@pytest.mark.parametrize("wrong", [1, 80])
def test_an_id_with_two_questions_is_refused(long, name, wrong):
    rows = [without(row, "question") | {name: row["question"], "topic": "sums"} for row in long]
    for item, row in enumerate(rows[1::3][:wrong]):
        row[name] = QUESTIONS[f"q{(item + 1) % 80}"]
    write_csv("mixed.csv", rows)
    for model in ("owl", "cat"):
        write_csv(f"{model}.csv", own_rows(rows, model))
    for source in (["mixed.csv"], ["owl.csv", "cat.csv"], ["mixed.csv", "--show", name]):
        assert "id 'q0'" in refusal("select", *source, *GRADES)
    assert not list(Path().glob("*.tiebreak"))


def test_a_shared_instruction_or_a_reference_does_not_stand_in_for_the_question(long):
    rows = [without(row, "question") | {"instruction": "Do it.", "reference": row["id"]} for row in long]
    write_csv("own.csv", [row | {"input": f"{row['model']} {row['id']}"} for row in rows])
    assert "the id 'q0' has the 'input' 'cat q0', but 'owl q0'" in refusal("select", "own.csv", *GRADES)


def test_stray_space_does_not_hide_the_question(long):
    long[1]["question"] = " What is  0\r\nsquared?\u00a0"
    write_csv("long.csv", long)
    assert all_questions("long.csv") == QUESTIONS


@pytest.mark.parametrize("name", ["question", "prompt"])
def test_a_question_on_one_of_an_items_rows_is_shown(long, name):
    rows = [
        without(row, "question") | {name: row["question"] if at % 3 == at // 3 % 3 else " " * (at % 2)}
        for at, row in enumerate(long)
    ]
    write_csv("long.csv", rows)
    assert all_questions("long.csv", name=name) == QUESTIONS


def test_a_question_in_one_file_is_shown_and_its_other_columns_are_not(long):
    write_csv("owl.csv", own_rows(long, "owl", "question", "grade"))
    own = [row | {"reasoning": f"I tried {row['id']}", "prompt": row["id"]} for row in own_rows(long, "cat")]
    write_csv("cat.csv", [without(row, "prompt") for row in own])
    assert all_questions("owl.csv", "cat.csv") == QUESTIONS
    Path("s.tiebreak").unlink()
    write_csv("cat.csv", own)
    assert all_questions("eel.csv", "cat.csv") == QUESTIONS


def test_a_column_of_one_file_that_may_be_the_question_has_to_be_named(long):
    write_csv("owl.csv", own_rows(long, "owl", "question"))
    write_csv(
        "cat.csv", [without(row, "question") | {"frage": row["question"]} for row in own_rows(long, "cat")]
    )
    assert "If it is the question, name it in --show" in refusal("select", "owl.csv", "cat.csv", *GRADES)
    assert all_questions("owl.csv", "cat.csv", "--show", "frage", name="frage") == QUESTIONS


def test_a_models_own_prompt_or_context_beside_the_question_is_hidden(long):
    own = ("prompt", "context", "query", "why")
    write_csv("long.csv", [row | dict.fromkeys(own, f"{row['model']}: {row['question']}") for row in long])
    assert all_questions("long.csv") == QUESTIONS


def test_outputs_with_no_question_may_have_a_prompts_name_and_a_judges_reasons(long):
    rows = [row | {"prompt": row["model"], "why": f"{row['model']} on {row['id']}"} for row in long]
    write_csv("long.csv", [without(row, "question") for row in rows])
    assert "labellers will see each output alone" in run("select", "long.csv", *GRADES).stderr


@pytest.fixture
def bare(long):
    """Files with no questions, and rows for a file of them."""
    for model in ("owl", "cat"):
        write_csv(f"{model}.csv", own_rows(long, model, "question"))
    return [
        {"id": item, "question": text} for item, text in [("spare", "Unasked?"), *QUESTIONS.items()][::-1]
    ]


def test_a_file_of_questions_is_joined_by_id(bare):
    write_csv("asked.csv", [row | {"old": "An output"} for row in bare])
    assert all_questions("asked.csv", "owl.csv", "cat.csv") == QUESTIONS
    assert result_of("select", "owl.csv", "asked.csv", "cat.csv", *REHEARSAL)["items"] == 80


def test_a_file_of_questions_that_does_not_fit_is_refused(bare, long):
    def said(rows, *more):
        write_csv("asked.csv", rows)
        return refusal("select", "owl.csv", "cat.csv", "asked.csv", *more, *GRADES)

    assert "no question for 1 item, such as the id 'q79'" in said(bare[1:])
    assert "no question for 1 item" in said(bare[1:], "--show", "question")
    assert "another question for the id 'q79'" in said([*bare, bare[0]])
    assert "the id 'q79' has the 'question' 'Why?'" in said(
        [bare[0] | {"question": "Why?"}, *bare[1:]], "eel.csv"
    )
    assert "asked.csv has no column 'output'" in said([row | {"response": "Woof"} for row in bare])
    write_csv("dog.csv", [row | {"said": "Woof"} for row in bare])
    assert "dog.csv has no column 'output'" in refusal("select", "eel.csv", "dog.csv", *GRADES)
