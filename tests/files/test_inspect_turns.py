"""What counts as a model's output in made-up samples, shaped as Inspect 0.3.299 writes them."""

import itertools
import json
from pathlib import Path

import pytest
from commands import refusal, result_of

from tiebreak.data.logs import read_log

ASKED = {"role": "user", "content": "Twice 2?", "source": "input"}
THANKS = {"role": "user", "content": "Thanks."}
SCORING, ERROR = {"event": "span_begin", "type": "scorers"}, {"event": "error"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reply(content, **more):
    return {"id": str(content), "role": "assistant", "content": content, "source": "generate"} | more


def generated(message, model="m"):
    return {"event": "model", "model": model, "output": {"choices": [{"message": message}]}}


def sample(*messages, **changes):
    last = next(message for message in reversed(messages) if message["role"] == "assistant")
    output = {"choices": [{"message": last}]}
    return {
        "id": 1,
        "epoch": 1,
        "input": "Twice 2?",
        "target": "4",
        "messages": messages,
        "output": output,
    } | changes


def log(samples, model="m", **header):
    run = {"task": "twice", "model": model, "config": {}}
    path = Path(f"{model}.json")
    path.write_text(
        json.dumps({"version": 2, "status": "success", "eval": run, **header, "samples": samples})
    )
    return path


def output_of(*messages, **changes):
    return read_log(log([sample(*messages, **changes)])).outputs[0].output


def test_every_turn_is_in_the_output():
    reminder = {"role": "system", "content": "You are prompt B."}
    output = output_of(ASKED, reply("4"), reminder, THANKS, reply("Welcome."))
    assert output == "assistant: 4\n\nuser: Thanks.\n\nassistant: Welcome."


def test_tool_calls_and_results_are_in_the_output_without_their_ids():
    calls = [
        {"id": "call_1", "function": "run", "arguments": {"code": "attachment://abc"}},
        {"id": "call_2", "function": "save", "arguments": {"n": 4}},
    ]
    results = [
        {"role": "tool", "tool_call_id": "call_1", "function": "run", "content": "4"},
        {
            "role": "tool",
            "tool_call_id": "call_2",
            "function": "save",
            "content": "",
            "error": {"message": "Full"},
        },
    ]
    messages = ASKED, reply("", tool_calls=calls, model="m"), *results, reply("Done.")
    assert output_of(*messages, attachments={"abc": "n = 2\nprint(2 * n)"}).split("\n\n") == [
        'call run: code = """\nn = 2\nprint(2 * n)\n"""',
        "call save: n = 4",
        "result of run: 4",
        "error of save: Full",
        "assistant: Done.",
    ]


def test_a_providers_own_tool_is_in_the_output_and_its_reasoning_is_not():
    search = {"type": "tool_use", "id": "s1", "name": "search", "arguments": '{"q": "2*2"}', "result": "Four"}
    content = [{"type": "reasoning", "reasoning": "Hm"}, search, {"type": "text", "text": "4"}]
    assert (
        output_of(ASKED, reply(content)) == 'call search: q = "2*2"\n\nresult of search: Four\n\nassistant: 4'
    )


def test_different_pictures_are_different_outputs():
    one, same, other = (output_of(ASKED, reply([{"type": "image", "image": each}])) for each in "aab")
    assert one == same != other and one.startswith("[image ")


@pytest.mark.parametrize("events", [[], [generated(reply("4"))]])
def test_what_solvers_put_before_the_first_turn_is_left_out(events):
    system, example = (
        {"role": "system", "content": "You are prompt B."},
        {"role": "assistant", "content": "2"},
    )
    templated = ASKED | {"content": "Think hard. Twice 2?"}
    assert output_of(system, example, templated, reply("4"), events=events) == "4"


def test_turns_of_the_input_are_the_questions():
    asked = [
        {"role": role, "content": text} for role, text in (("user", "1?"), ("assistant", "2"), ("user", "2?"))
    ]
    assert output_of(*asked, {"role": "assistant", "content": "4"}, input=asked) == "4"
    assert output_of(*(each | {"source": "input"} for each in asked), reply("4"), input=asked) == "4"


def test_turns_of_a_bridged_agent_have_no_source():
    events = [generated(reply("4")), generated(reply("Welcome."))]
    output = output_of(ASKED, {"role": "assistant", "content": "4"}, THANKS, reply("Welcome."), events=events)
    assert output.startswith("assistant: 4\n")


def test_turns_that_a_solver_dropped_come_from_the_events():
    tool = {"event": "tool", "function": "save", "result": 1}
    events = [generated(reply("4")), tool, generated(reply("Bad"), "critic"), generated(reply("Welcome."))]
    output = output_of(THANKS, reply("Welcome."), events=events)
    assert output == "assistant: 4\n\nresult of save: 1\n\nuser: Thanks.\n\nassistant: Welcome."


@pytest.mark.parametrize("start", [[SCORING], []])
def test_a_model_that_judges_itself_adds_no_turn(start):
    events = [generated(reply("4")), *start, generated(reply("GRADE: C")), {"event": "score"}]
    assert output_of(ASKED, reply("4"), events=events) == "4"


def test_a_completion_that_a_solver_set_is_the_answer():
    found = read_log(log([sample(ASKED, reply("So 4"), output={"choices": [], "completion": "4"})]))
    assert found.outputs[0].output == "assistant: So 4\n\nanswer: 4"
    assert found.table(by_task=False, graded=False)["output"].to_pylist() == ["4"]


@pytest.mark.parametrize(
    ("events", "output"), [([SCORING, ERROR], "4"), ([ERROR], None), ([ERROR, SCORING], None)]
)
def test_only_an_error_before_the_scoring_is_the_models(events, output):
    assert output_of(ASKED, reply("4"), error={"message": "Oops"}, events=events) == output


def test_the_score_is_one_scorers_throughout():
    scores = [
        {"b": {"value": "0.25"}},
        {"a": {"value": "C"}, "b": {"value": 0}},
        {"a": {"value": float("nan")}},
    ]
    samples = [sample(ASKED, reply("4"), id=at, scores=each) for at, each in enumerate(scores)]
    assert [each.score for each in read_log(log(samples)).outputs] == [None, 1, None]
    headline = log(samples, results={"headline": {"scorer": "b", "score": "b"}})
    assert [each.score for each in read_log(headline).outputs] == [0.25, 0, None]


def rivals(messages, verdict, **changes):
    def samples(right):
        scores = ({"check": {"value": verdict(right, item)}} for item in range(40))
        return [sample(*messages(right), id=at, scores=each, **changes) for at, each in enumerate(scores)]

    return (
        "select",
        log(samples(False), "poor"),
        log(samples(True), "good"),
        "--grades",
        "0,1",
        "--truth",
        "score",
    )


def test_the_model_whose_earlier_turn_is_right_wins():
    turns = itertools.count()

    def messages(right):
        return ASKED, reply(f"{'Right' if right else 'Wrong'} {next(turns)}"), THANKS, reply("Welcome.")

    result = result_of(*rivals(messages, lambda right, item: "IC"[right]))
    assert (result["best"], result["certified"]) == ("good", True)


def test_only_a_judge_may_score_the_same_output_both_ways():
    arguments = lambda right: (ASKED, reply("Done.")), lambda right, item: "IC"[(right + item) % 2]
    assert "graders would not see what was scored" in refusal(*rivals(*arguments))
    judged = rivals(*arguments, events=[SCORING, generated(reply("GRADE: C"), "judge")])
    assert result_of(*judged)["items"] == 40
