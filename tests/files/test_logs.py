"""Made-up logs, shaped as lm-evaluation-harness 0.4.13, Inspect 0.3.299 and promptfoo 0.121 write them."""

import gzip
import json
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pytest
from commands import refusal, result_of, run

import tiebreak
from tiebreak.data.logs import read_log

GRADES = ("--grades", "fail,pass")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_lines(path, records):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def rows_of(path):
    return read_log(Path(path)).table(by_task=False).to_arrow().to_pylist()


def all_shown(path="outputs.tiebreak"):
    study = tiebreak.load(path)
    return study.shown(range(len(study.ids)))


def generation(document, text, name, score, question="What is {}+1?"):
    return {
        "doc_id": document,
        "doc": {"question": question.format(document), "id": f"d{document}"},
        "target": str(document + 1),
        "arguments": {"gen_args_0": {"arg_0": "Q: ...\nA:", "arg_1": {"until": ["\n"]}}},
        "resps": [[text]],
        "filtered_resps": [text[-1] if score else "[invalid]"],
        "filter": name,
        "metrics": ["exact_match"],
        "exact_match": score,
    }


def harness(model, task="sums", **changes):
    right = model == "good"
    lines = [
        generation(document, f"It is {document + right}", name, float(right and name == "loose"), **changes)
        for name in ("strict", "loose")
        for document in range(3)
    ]
    return write_lines(f"{model}/samples_{task}_2025-01-02T03-04-05.678901.jsonl", lines)


def choices(pairs, likelihoods, target, document=0, **scores):
    responses = [[str(likelihood), str(likelihood > -2)] for likelihood in likelihoods]
    scores = scores or {"acc": 0.0}
    return {
        "doc_id": document,
        "doc": {"question": f"Q{document}"},
        "target": target,
        "arguments": {f"gen_args_{at}": {"arg_0": a, "arg_1": b} for at, (a, b) in enumerate(pairs)},
        "resps": [[response] for response in responses],
        "filtered_resps": responses,
        "filter": "none",
        "metrics": list(scores),
    } | scores


def harness_rows(*samples):
    return rows_of(write_lines("model/samples.jsonl", samples))


def test_the_harness_has_an_item_for_each_document_whatever_the_filters():
    assert rows_of(harness("good"))[1:] == [
        {
            "id": str(document),
            "question": f"What is {document}+1?",
            "item id": f"d{document}",
            "target": str(document + 1),
            "exact_match.strict": 0,
            "filtered.strict": "[invalid]",
            "exact_match.loose": 1,
            "filtered.loose": str(document + 1),
            "model": "good",
            "output": f"assistant: It is {document + 1}\n\nanswer: [invalid]",
            "score": 0,
        }
        for document in (1, 2)
    ]


# The four metrics pick the four choices in turn.
OPTIONS = ("no", "a longer one", "ééééé", "rare")
LIKELIHOODS, ALONE = [-3, -6, -4, -8], [-3, -6, -4, -20]
METRICS = dict(zip(("acc", "acc_norm", "acc_bytes", "acc_mutual_info"), OPTIONS, strict=True))


@pytest.mark.parametrize("metric", METRICS)
def test_a_multiple_choice_gives_the_choice_that_its_first_metric_scored(metric):
    pairs = [(asked, f" {text}") for asked in ("Q", "") for text in OPTIONS]
    scores = {name: float(name == "acc_norm") for name in (metric, *METRICS)}
    (row,) = harness_rows(choices(pairs, LIKELIHOODS + ALONE, "1", **scores))
    assert (row["output"], row["target"], row["score"]) == (METRICS[metric], OPTIONS[1], scores[metric])
    assert {name: row[f"choice.{name}"] for name in METRICS} == METRICS


def test_metrics_are_found_where_the_log_does_not_list_them():
    sample = choices([("Q", f" {text}") for text in OPTIONS], LIKELIHOODS, "1", acc_norm=1.0)
    del sample["metrics"]
    assert harness_rows(sample | {"doc_hash": "abc"})[0]["output"] == OPTIONS[1]


@pytest.mark.parametrize("delimiter", ["", " ", ":", "\n\n"])
def test_the_delimiter_is_no_part_of_a_choices_length(delimiter):
    pairs = [("Q", f"{delimiter}{text}") for text in ("a", "long")]
    (row,) = harness_rows(choices(pairs, [-2, -7], "1", acc_norm=1.0))
    assert row["output"] == row["target"] == "long"


def test_a_choices_own_space_is_part_of_its_length():
    (row,) = harness_rows(choices([("Q", " a"), ("Q", " long")], [-2, -7], "1", acc_norm=0.0))
    assert row["output"] == "a"


@pytest.mark.parametrize(("target", "score", "meant"), [("1", 1, "1"), ("1", 0, "2"), ("[0, 2]", 1, "1\n3")])
def test_the_scores_say_whether_a_target_is_a_position(target, score, meant):
    (row,) = harness_rows(choices([("Q", f" {n}") for n in (1, 2, 3)], [-3, -4, -5], target, acc=score))
    assert (row["output"], row["target"]) == ("1", meant)


def test_other_kinds_of_multiple_choice():
    (row,) = harness_rows(choices([("Shot\nAnn", " won."), ("Shot\nBo", " won.")], [-1, -2], "won."))
    assert row["output"] == "Ann won."
    pairs = [("Q", " A"), ("Q", " B")]
    greedy = (choices(pairs, [-3, worth], "1", at, exact_match=1 - at) for at, worth in enumerate((-1, -2.5)))
    assert [row["output"] for row in harness_rows(*greedy)] == ["B", "[none of the choices]"]
    write_lines("model/samples.jsonl", [choices(pairs[:1], [-1], "A")])
    assert "no outputs" in refusal("select", "model/samples.jsonl", *GRADES)


@pytest.mark.parametrize(
    ("generations", "filtered", "output"),
    [
        (["So 7"], "So 7", "So 7"),
        (["So 7"], ["7"], "assistant: So 7\n\nanswer: 7"),
        (["So 8", "So 7", "Thus 7"], "7", "7"),
        (["So 8", "So 7"], ["8", "7"], "answer 1: 8\n\nanswer 2: 7"),
        ([""], "[invalid]", None),
    ],
)
def test_a_generation_gives_the_answer_that_its_filter_scored(generations, filtered, output):
    sample = generation(0, "-", "none", 1) | {"resps": [generations], "filtered_resps": [filtered]}
    assert harness_rows(sample)[0]["output"] == output


def test_a_class_is_the_filters_answer_alone():
    log = read_log(Path(write_lines("model/samples.jsonl", [generation(0, "So 7", "number", 1)])))
    assert log.table(by_task=False, graded=False)["output"].to_pylist() == ["7"]


@pytest.mark.parametrize("responses", [[], [[]]])
def test_a_line_with_no_response_is_named(responses):
    write_lines(
        "a.jsonl", [generation(0, "1", "none", 1), generation(1, "2", "none", 1) | {"resps": responses}]
    )
    assert "a.jsonl, line 2: document 1 has no response" in refusal("select", "a.jsonl", *GRADES)


def test_another_metrics_truth_needs_that_metrics_choice():
    pairs = [("Q", " no"), ("Q", " a longer one")]
    for model, right in (("good", 1), ("weak", 0)):
        lines = [choices(pairs, [-3, -6 if right else -30], "1", n, acc=0, acc_norm=right) for n in range(30)]
        write_lines(f"{model}/samples.jsonl", lines)
    rehearsal = (
        "select",
        "weak/samples.jsonl",
        "good/samples.jsonl",
        "--grades",
        "0,1",
        "--truth",
        "acc_norm",
    )
    assert "give --output-column: 'choice.acc_norm'" in refusal(*rehearsal)
    assert result_of(*rehearsal, "--output-column", "choice.acc_norm")["best"] == "good"


def test_the_scores_are_the_guess_and_are_never_shown():
    files = harness("weak"), harness("good")
    assert "models: 'weak', 'good'; guess: 'score'" in run("select", *files, *GRADES).stderr
    assert list(all_shown()[0]) == ["question", "item id", "target", "output"]
    assert "guess:" not in run("select", *files, *GRADES, "--guess", "", "--study", "a").stderr
    assert "guess:" not in run("select", *files, "--grade-range", 0, 1, "--truth", "score").stderr
    assert result_of("select", *files, "--grades", "0,1", "--truth", "exact_match.loose")["best"] == "good"
    alone = ("select", files[0], "--models", "weak", *GRADES, "--study", "b")
    assert "belongs to the outputs" in refusal(*alone, "--show", "filtered.loose")
    assert "--grades" in refusal("select", *files, "--study", "c")


def test_several_tasks_make_one_pool():
    run("select", *(harness(model, task) for model in ("weak", "good") for task in ("a_b", "c")), *GRADES)
    ids = {name.partition("#")[0] for name in tiebreak.load("outputs.tiebreak").ids}
    assert ids == {f"{task}/{document}" for task in ("a_b", "c") for document in range(3)}


def test_logs_of_different_questions_are_not_joined():
    said = refusal("select", harness("weak"), harness("good", question="Spell {}"), *GRADES)
    assert "line 1: the id '0' has the 'question' 'Spell 0', but 'What is 0+1?' at weak" in said


def sample(number, epoch, model):
    text = f"{model} says {number}, try {epoch}"
    parts = [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "attachment://abc"}]
    return {
        "id": number,
        "epoch": epoch,
        "input": "One?" if number == 1 else [{"role": "user", "content": [{"type": "image", "image": ""}]}],
        "target": "1" if number == 1 else ["2", "two"],
        "output": {"model": model, "choices": [{"message": {"content": parts}}]}
        | ({"completion": text} if number == 1 else {}),
        "scores": {"includes": {"value": "CI"[number > 1]}, "rubric": {"value": {"tone": 0.25}}},
        "attachments": {"abc": text},
    } | ({"error": {"message": "RuntimeError()"}, "scores": {}} if number == 3 else {})


def inspect(path, model, epochs=2, *, zstandard=True, finished=True):
    run = {"task": "count", "model": model, "config": {"epochs": epochs}}
    header = {"version": 2, **({"status": "success"} if finished else {}), "eval": run}
    samples = [sample(number, epoch + 1, model) for number in (3, 1, 2) for epoch in range(epochs)]
    if path.endswith(".json"):
        Path(path).write_text(json.dumps(header | {"samples": samples}, indent=2))
        return path
    members = {f"samples/{each['id']}_epoch_{each['epoch']}.json": each for each in samples}
    members["header.json" if finished else "_journal/start.json"] = header
    with ZipFile(path, "w") as archive:
        for name, record in members.items():
            content = json.dumps(record).encode()
            if zstandard:
                archive.writestr(name, pa.compress(content, "zstd", asbytes=True))
                member = archive.getinfo(name)
                member.compress_type, member.file_size, member.CRC = 93, len(content), zlib.crc32(content)
            else:
                archive.writestr(name, content, ZIP_DEFLATED)
    return path


def test_inspects_formats_give_the_same_rows():
    rows = rows_of(inspect("a.json", "m"))
    assert rows == rows_of(inspect("a.eval", "m")) == rows_of(inspect("b.eval", "m", zstandard=False))
    assert [(row["id"], row["output"], row["score"], row["rubric.tone"]) for row in rows[:4]] == [
        ("1", "m says 1, try 1", 1, 0.25),
        ("2", "m says 2, try 1", 0, 0.25),
        ("3", None, None, None),
        ("1 epoch 2", "m says 1, try 2", 1, 0.25),
    ]
    Path("sorted.json").write_text(json.dumps(json.loads(Path("a.json").read_text()), sort_keys=True))
    assert rows_of("sorted.json") == rows
    assert (rows[1]["input"], rows[1]["target"]) == ("user: [image]", "2\ntwo")


def said_of_new_items(*files):
    run("select", *files, *GRADES, "--scope", "population", "--study", "new")
    study = tiebreak.load("new")
    study.tell([0], ["pass"])
    return study.result().statement


def test_each_epoch_is_an_item_but_no_independent_draw():
    files = inspect("a.eval", "a"), inspect("b.json", "b")
    assert "there are 3, and the claim is about those with up to 2 " in said_of_new_items(*files)
    assert "same number of epochs" in refusal("select", files[0], inspect("c.eval", "c", 1), *GRADES)
    result = result_of("select", *files, *GRADES)
    assert (result["items"], result["invalid"]) == (6, {"a": 2, "b": 2})
    once = inspect("d.eval", "d", 1, finished=False)
    said = run("select", "c.eval", once, *GRADES, "--scope", "population", "--study", "once").stderr
    assert "d.eval has the status 'started'" in said


def test_a_damaged_or_unknown_log_is_refused():
    content = Path(inspect("a.eval", "a")).read_bytes()
    Path("a.eval").write_bytes(content[:-40])
    assert "a.eval is damaged" in refusal("select", "a.eval", *GRADES)
    write_lines("new.jsonl", [generation(0, "1", "none", 1) | {"arguments": None}])
    assert "line 1: this looks like a log of lm-evaluation-harness" in refusal("select", "new.jsonl", *GRADES)
    Path("none.json").write_text(Path(inspect("b.json", "b")).read_text().replace('"samples"', '"other"'))
    assert "holds no outputs" in refusal("select", "none.json", *GRADES)


def promptfoo_results(repeats=1):
    def result(test, column):
        question = test // repeats
        failed, passed = (question, column) == (1, 2), column % 2
        return {
            **({} if passed else {"error": "boom" if failed else "Expected output to contain 2"}),
            "namedScores": {},
            "prompt": {"raw": "...", "label": ["Answer: {{question}}", "brief"][column % 2]},
            "promptIdx": column,
            "provider": {"id": "echo", "label": ["", "other"][column // 2]},
            "response": {"error": "boom"} if failed else {"output": {"n": column} if question else "Two"},
            "score": passed,
            "testCase": {"vars": {"question": f"Q{question}"}, "assert": [{"type": "is-json"}] * question},
            "testIdx": test,
            "failureReason": 2 if failed else 1 - passed,
        }

    return [result(test, column) for test in range(2 * repeats) for column in (2, 3, 0, 1)]


def test_promptfoo_has_a_model_for_each_provider_and_prompt():
    whole = {"evalId": "eval-abc", "results": {"version": 3, "results": promptfoo_results()}}
    Path("out.json").write_text(json.dumps(whole, indent=2))
    Path("out.json.gz").write_bytes(gzip.compress(Path("out.json").read_bytes()))
    rows = rows_of("out.json")
    assert rows == rows_of("out.json.gz") == rows_of(write_lines("out.jsonl", promptfoo_results()))
    assert {row["score"] for row in rows[:4]} == {None}  # no assertion
    assert [(row["model"], row["output"], row["score"]) for row in rows[4:]] == [
        ("echo / prompt 1", '{"n": 0}', 0),
        ("echo / brief", '{"n": 1}', 1),
        ("other / prompt 1", None, None),
        ("other / brief", '{"n": 3}', 1),
    ]
    assert result_of("select", "out.json", *GRADES)["invalid"] == {"other / prompt 1": 1}
    assert all_shown("out.tiebreak")[0] == {"question": "Q0", "output": "Two"}


def test_promptfoos_repeats_are_no_independent_draws():
    write_lines("twice.jsonl", promptfoo_results(2))
    assert "there are 2, and the claim is about those with up to 2 " in said_of_new_items("twice.jsonl")


def promptfoo_result(test=0, column=0, **changes):
    return {
        "namedScores": {},
        "prompt": {"label": "ask"},
        "promptIdx": column,
        "provider": {"id": f"p{column}"},
        "response": {"output": "Two"},
        "score": 0,
        "testCase": {"vars": {"question": f"Q{test}"}, "assert": [{"type": "javascript"}]},
        "testIdx": test,
        "failureReason": 1,
    } | changes


@pytest.mark.parametrize(
    "changes",
    [
        {"failureReason": 2, "error": "Error: no grader"},
        {"gradingResult": {"componentResults": [{"reason": "Custom function threw error: oops"}]}},
        {"gradingResult": {"componentResults": [{"reason": "quota", "metadata": {"graderError": True}}]}},
    ],
)
def test_an_assertion_that_throws_leaves_the_output_and_gives_no_score(changes):
    (row,) = rows_of(write_lines("out.jsonl", [promptfoo_result(**changes)]))
    assert (row["output"], row["score"]) == ("Two", None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {
                "response": None,
                "failureReason": 2,
                "error": "Error: oops\n    at runAssertion (file:///a.js:1)",
            },
            "line 2: an assertion threw (Error: oops)",
        ),
        ({"response": {"output": "[output stripped]"}}, "line 2: the output was left out"),
        ({"testCase": {"vars": {"question": "file://q.txt"}}}, "no question for 1 item, such as the id '1'"),
        ({"testCase": {}}, "no question for 1 item, such as the id '1'"),
    ],
)
def test_what_promptfoo_did_not_log_is_missed(changes, message):
    write_lines("out.jsonl", [promptfoo_result(), promptfoo_result(1, **changes)])
    assert message in refusal("select", "out.jsonl", *GRADES)


def test_promptfoos_tool_calls_read_the_same_for_every_provider():
    calls = [{"id": "call_1", "type": "function", "function": {"name": "add", "arguments": '{"b":2, "a":1}'}}]
    block = '{"type":"tool_use","id":"toolu_1","name":"add","input":{"a":1,"b":2}}'
    outputs = (calls, {"role": "assistant", "content": None, "tool_calls": calls}, block)
    results = [promptfoo_result(column=at, response={"output": each}) for at, each in enumerate(outputs)]
    assert {row["output"] for row in rows_of(write_lines("out.jsonl", results))} == {
        "call add: \na = 1\nb = 2"
    }


def scored_alike(kind, scores):
    """Two providers with the same outputs. `scores` has a pair for each test."""
    results = [
        promptfoo_result(test, column, score=score, response={"output": f"A{test}"})
        for test, pair in enumerate(scores)
        for column, score in enumerate(pair)
    ]
    for result in results:
        result["testCase"]["assert"] = [{"type": "assert-set", "assert": [{"type": kind}]}]
    return "select", write_lines("out.jsonl", results), *GRADES


EVEN, ONE_SIDED = [(0, 1), (1, 0)] * 20, [(1, 0)] * 40


@pytest.mark.parametrize(
    ("kind", "scores"), [("equals", EVEN), ("equals", ONE_SIDED), ("llm-rubric", ONE_SIDED)]
)
def test_scores_that_tell_identical_outputs_apart_are_refused(kind, scores):
    said = refusal(*scored_alike(kind, scores))
    assert "different scores to the same output in 40 cases. The id '0' has the output 'A0'" in said
    assert "(out.jsonl, line 1)" in said and "(out.jsonl, line 2)" in said
    assert not Path("out.tiebreak").exists()
    assert result_of(*scored_alike(kind, scores), "--output-column", "output")["items"] == 40


@pytest.mark.parametrize(
    ("kind", "scores"),
    [("llm-rubric", EVEN), ("latency", ONE_SIDED), ("equals", [(0, 1)] * 2 + [(1, 1)] * 38)],
)
def test_a_random_judge_a_clock_or_a_rare_slip_explains_different_scores(kind, scores):
    assert result_of(*scored_alike(kind, scores))["items"] == 40


PROMPTFOO_CSV = """\
Description,question,[a] brief,Status,Score,Named Scores,Metric: tone,Grader Reason,Comment,"[b] Say:
{{question}}",Status,Score,Named Scores,Grader Reason,Comment
one,Q0,'- Two,PASS,1.00,"{""tone"":0.5}",0.50,All assertions passed,,,ERROR,0.00,,,
two,Q1,"So,
three",FAIL,0.00,,,Expected 2,,Two,FAIL,0.00,,Custom function threw error: oops,
"""


def test_promptfoos_csv():
    Path("out.csv").write_text(f"{PROMPTFOO_CSV} \n")
    assert [
        (row["id"], row["model"], row["output"], row["score"], row["tone"]) for row in rows_of("out.csv")
    ] == [
        ("0", "a / brief", "- Two", 1, 0.5),
        ("0", "b / prompt 2", None, None, None),
        ("1", "a / brief", "So,\nthree", 0, None),
        ("1", "b / prompt 2", "Two", None, None),
    ]
    assert "took 1 empty output for the model's failure" in run("select", "out.csv", *GRADES).stderr
    assert all_shown("out.tiebreak")[0] == {"question": "Q0", "output": "- Two"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PROMPTFOO_CSV.replace("Q1", "[object Object]"), "line 4: promptfoo's CSV has lost a variable"),
        (PROMPTFOO_CSV + "three,Q2\n", "line 6: the row has 2 cells"),
        ("question,[a] ask,[b] ask\nQ0,[PASS] (1.00) Two,[FAIL] (0.00) Six\n", "verdicts inside the outputs"),
    ],
)
def test_a_csv_that_promptfoo_wrote_with_losses_is_refused(content, message):
    Path("out.csv").write_text(content)
    assert message in refusal("select", "out.csv", *GRADES)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.json",
            json.dumps({"results": [{"id": 1}]}, indent=2),
            "JSON in a layout that Tiebreak does not know",
        ),
        ("a.json", json.dumps({"results": [{"id": 1}]}), "JSON in a layout that Tiebreak does not know"),
        ("a.yaml", 'results:\n  - text: "One, two\n', "YAML in a layout that Tiebreak does not know"),
        ("a.json", '{\n"a": 1,\n"b": oops\n}', "line 3: this is not valid JSON"),
    ],
)
def test_an_unknown_file_is_told_from_a_broken_one(name, content, message):
    Path(name).write_text(content)
    assert message in refusal("select", name, *GRADES)
