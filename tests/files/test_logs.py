"""Made-up logs, shaped as lm-evaluation-harness 0.4.13, Inspect 0.3.298 and promptfoo 0.121 write them."""

import gzip
import json
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pytest
from commands import refusal, result_of, run

import tiebreak
from tiebreak.files.logs import read_log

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


def choice(pairs, likelihoods, target):
    responses = [[str(likelihood), "False"] for likelihood in likelihoods]
    sample = generation(0, "-", "none", 0.0) | {
        "target": target,
        "arguments": {f"gen_args_{at}": {"arg_0": a, "arg_1": b} for at, (a, b) in enumerate(pairs)},
        "resps": [[response] for response in responses],
        "filtered_resps": responses,
    }
    return write_lines("model/samples.jsonl", [sample])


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
            "output": f"It is {document + 1}",
            "score": 0.5,
        }
        for document in (1, 2)
    ]


def test_a_multiple_choice_gives_its_likeliest_choice():
    (row,) = rows_of(choice([("Q", " A"), ("Q", " B"), ("", " A"), ("", " B")], [-10, -9, -1, -2], "0"))
    assert (row["output"], row["target"]) == ("B", "A")
    (row,) = rows_of(choice([("Shot\nAnn", " won."), ("Shot\nBo", " won.")], [-1, -2], "won."))
    assert row["output"] == "Ann won."
    assert "no outputs" in refusal("select", choice([("Q", " A")], [-1], "A"), *GRADES)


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
    assert "line 1: the 'question' is not what another model was given" in said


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
    assert (rows[1]["input"], rows[1]["target"]) == ("user: [image]", "2\ntwo")


def test_each_epoch_is_an_item_but_no_independent_draw():
    files = inspect("a.eval", "a"), inspect("b.json", "b")
    assert "not independent" in refusal("select", *files, *GRADES, "--scope", "population")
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
    assert "looks like a log of lm-evaluation-harness" in refusal("select", "new.jsonl", *GRADES)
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
    assert "not independent" in refusal("select", "twice.jsonl", *GRADES, "--scope", "population")
