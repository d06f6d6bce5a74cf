"""Made-up files, shaped as those of OpenAI's Batch API, MT-Bench and AlpacaEval."""

import json
from pathlib import Path

import pytest
from commands import refusal, result_of, run, write_csv

import tiebreak
from tiebreak.data.logs import read_log, read_questions

GRADES = ("--grades", "fail,pass")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_lines(name, records):
    Path(name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return Path(name)


def shown_by_output(*files):
    run("select", *files, *GRADES)
    study = tiebreak.load("outputs.tiebreak")
    return {each.pop("output"): each for each in study.shown(range(len(study.ids)))}


def response(item, body, status=200):
    reply = {"status_code": status, "request_id": "req_1", "body": body}
    return {"id": f"batch_req_{item}", "custom_id": f"r{item}", "response": reply, "error": None}


def batch(model, *more):
    def body(item):
        return {"model": model, "choices": [{"message": {"role": "assistant", "content": f"{model} {item}"}}]}

    return write_lines(f"{model}_output.jsonl", [*more, *(response(item, body(item)) for item in (1, 0))])


def requests(name, system="Be brief.", template="Q{}"):
    def body(item):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": template.format(item)}]
        return {"model": name, "messages": messages}

    lines = (
        {"custom_id": f"r{n}", "method": "POST", "url": "/v1/chat/completions", "body": body(n)}
        for n in range(3)
    )
    return write_lines(f"{name}_input.jsonl", lines)


def test_a_batch_is_joined_to_its_requests():
    expired = {"id": "batch_req_2", "custom_id": "r2", "response": None, "error": {"code": "batch_expired"}}
    files = batch("a", expired), batch("b", response(2, {"error": {"message": "Bad"}}, 400)), requests("a")
    assert shown_by_output(*files) == {
        f"{model} {item}": {"system prompt": "Be brief.", "prompt": f"Q{item}"}
        for model in "ab"
        for item in (0, 1)
    }
    assert result_of("select", *files, *GRADES, "--study", "again")["invalid"] == {"a": 1, "b": 1}
    assert "every request failed" in refusal(
        "select", write_lines("errors.jsonl", [expired]), *GRADES, "--study", "e"
    )


def test_a_batch_without_its_requests_is_refused():
    files = batch("a"), batch("b")
    assert "Give the batch's input file as one more FILE" in refusal("select", *files, *GRADES)
    assert "each output alone" in run("select", *files, *GRADES, "--show", "").stderr


def test_batches_may_differ_in_their_system_prompts_but_not_in_their_questions():
    files = batch("a"), batch("b"), requests("a")
    assert "the id 'r0' has the 'prompt' 'Say Q0'" in refusal(
        "select", *files, requests("b", template="Say Q{}"), *GRADES
    )
    assert shown_by_output(*files, requests("b", "Be kind."))["a 1"] == {"prompt": "Q1"}


def test_any_table_may_give_a_batchs_questions():
    write_csv("asked.csv", [{"custom_id": f"r{item}", "question": f"Why {item}?"} for item in (0, 1)])
    assert shown_by_output(batch("a"), batch("b"), "asked.csv")["b 1"] == {"question": "Why 1?"}


def test_a_batch_is_a_plain_table_to_whoever_names_its_ids():
    options = ("--id", "custom_id", "--output-column", "response.body.choices.0.message.content")
    assert set(shown_by_output(batch("a"), batch("b"), *options, "--show", "")) == {
        "a 0",
        "a 1",
        "b 0",
        "b 1",
    }


CALL = {"name": "add", "arguments": '{"n": 2}'}
SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Two"}]}


@pytest.mark.parametrize(
    ("body", "output"),
    [
        ({"choices": [{"text": "Two"}]}, "Two"),
        ({"choices": [{"message": {"content": None, "refusal": "No."}}]}, "No."),
        (
            {"choices": [{"message": {"content": None, "tool_calls": [{"id": "c", "function": CALL}]}}]},
            "call add: n = 2",
        ),
        ({"output": [{"type": "reasoning", "id": "rs_1"}, SAID]}, "Two"),
        (
            {"output": [SAID, {"type": "function_call", "call_id": "c"} | CALL]},
            "assistant: Two\n\ncall add: n = 2",
        ),
        (
            {"output": [{"type": "web_search_call", "id": "ws_1", "action": "x"}]},
            'call web_search: action = "x"',
        ),
    ],
)
def test_the_responses_of_each_endpoint(body, output):
    assert read_log(write_lines("a.jsonl", [response(0, body | {"model": "a"})])).outputs[0].output == output


@pytest.mark.parametrize(
    ("body", "prompt"),
    [
        ({"prompt": "Q"}, "Q"),
        ({"input": "Q"}, "Q"),
        (
            {
                "input": [
                    {
                        "role": "user",
                        "content": [{"type": "input_text", "text": "Q"}, {"type": "input_image"}],
                    }
                ]
            },
            "Q\n[input_image]",
        ),
        (
            {"messages": [{"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}]},
            "user: Q\n\nassistant: A",
        ),
    ],
)
def test_the_requests_of_each_endpoint(body, prompt):
    table = read_questions(write_lines("a.jsonl", [{"custom_id": "r", "body": body}]))
    assert table.to_arrow().to_pylist() == [{"id": "r", "prompt": prompt}]


def test_embeddings_and_other_vendors_batches_are_refused():
    write_lines("a.jsonl", [response(0, {"model": "a", "data": []})])
    assert "line 1: the response is no chat or text" in refusal("select", "a.jsonl", *GRADES)
    others = [
        write_lines(name, [{"custom_id": "r0", "result": {"type": "succeeded"}}])
        for name in ("b.jsonl", "c.jsonl")
    ]
    assert "is no log that Tiebreak knows" in refusal("select", *others, *GRADES)


def test_mt_benchs_answers_are_joined_to_its_questions():
    def answers(model, second):
        turns = {81: [f"{model}1", f"{model}2"], 82: ["Fine", second]}
        lines = (
            {
                "question_id": item,
                "answer_id": "x",
                "model_id": model,
                "choices": [{"index": 0, "turns": said}],
            }
            for item, said in turns.items()
        )
        return write_lines(f"{model}.jsonl", lines)

    files = answers("a", "$ERROR$"), answers("b", "Too")
    assert "Give its question.jsonl" in refusal("select", *files, *GRADES)
    questions = [
        {"question_id": 82, "category": "math", "turns": ["C?", "D?"], "reference": ["3", "4"]},
        {"question_id": 81, "category": "writing", "turns": ["A?", "B?"]},
    ]
    shown = shown_by_output(write_lines("question.jsonl", questions), *files)
    assert len(shown) == 3 and shown["turn 1: a1\n\nturn 2: a2"]["question"] == "turn 1: A?\n\nturn 2: B?"
    assert shown["turn 1: Fine\n\nturn 2: Too"] == {
        "category": "math",
        "question": "turn 1: C?\n\nturn 2: D?",
        "reference": "turn 1: 3\n\nturn 2: 4",
    }


@pytest.mark.parametrize("named", [True, False])
def test_alpaca_evals_outputs_are_matched_by_their_instructions(named):
    for model, items in (("a", (0, 1)), ("b", (1, 0))):
        own = {"generator": model, "price_per_example": 1} if named else {}
        records = [
            {"instruction": f"Q{n}", "output": f"{model} {n}", "dataset": "koala"} | own for n in items
        ]
        Path(model).mkdir()
        Path(model, "model_outputs.json").write_text(json.dumps(records, indent=2))
    files = "a/model_outputs.json", "b/model_outputs.json"
    assert shown_by_output(*files) == {
        f"{model} {item}": {"instruction": f"Q{item}", "dataset": "koala"}
        for model in "ab"
        for item in (0, 1)
    }
    assert "models: 'a', 'b'" in run("select", *files, *GRADES, "--study", "again").stderr
