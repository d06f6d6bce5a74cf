"""A conversation reads the same however it arrives, and wherever it is shown."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from commands import read_csv, run, write_csv
from llm_outputs import AS_TEXT, CALL, OPENAI, graded_study

import tiebreak
from tiebreak.cli.main import main
from tiebreak.data.conversations import readable, readable_row, turns_in
from tiebreak.labelling import cards

SYSTEM, ASKED, _, _, SAID, LAST = OPENAI
USE = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": [{"type": "text", "text": "-3 C"}]}
ANTHROPIC = [
    SYSTEM,
    {"role": "user", "content": [{"type": "text", "text": "Is it cold in Oslo?"}]},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, USE]},
    {"role": "user", "content": [RESULT]},
    SAID,
    LAST,
]
RESPONSES = [
    SYSTEM,
    ASKED,
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "call_id": "c", **CALL["function"]},
    {"type": "function_call_output", "call_id": "c", "output": "-3 C"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": SAID["content"]}]},
    LAST,
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("messages", [OPENAI, ANTHROPIC, RESPONSES, {"messages": OPENAI}])
def test_every_shape_gives_the_same_turns(messages):
    for cell in (messages, json.dumps(messages, indent=1), repr(messages)):
        assert readable(cell) == AS_TEXT
        assert turns_in(cell) == turns_in(AS_TEXT)


def test_parts_calls_and_other_names():
    assert readable([CALL]) == readable([USE]) == 'call weather: city = "Oslo"'
    parts = [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    assert readable([{"role": "user", "content": parts}]) == "user: See\n[image_url]"
    assert (
        readable([{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}])
        == "user: a\n\nassistant: b"
    )
    assert readable({"role": "assistant", "content": "Hi"}) == "Hi"


@pytest.mark.parametrize("data", [{"degrees": -3}, [{"degrees": -3}], [1, 2]])
def test_content_that_is_data_keeps_its_values(data):
    text = json.dumps(data)
    assert turns_in([{"role": "user", "content": data}]) == [("user", text)]
    for result in ({"role": "tool", "content": data}, {"type": "function_call_output", "output": data}):
        assert turns_in([ASKED, result])[1] == ("result of the tool", text)


@pytest.mark.parametrize(
    "cell",
    [
        *(None, 3, [], {}, [1], ["a"], "[", '[{"a"', "answer: 4", "call me: later", "Hi\n\nuser: x"),
        *('[{"role": "user", "name": "Bo"}]', '{"type": "text", "text": "a", "size": 3}', '{"a":' * 5000),
        '{"role": "user", "content": "Hi", "salary": 5}',
        '[{"role": "user", "content": 5}]',
        '[{"role": "assistant", "content": 0}]',
    ],
    ids=lambda cell: str(cell)[:40],
)
def test_other_cells_stay_as_they_are(cell):
    assert turns_in(cell) is None


def test_a_text_cannot_pass_for_a_turn():
    forged = [ASKED, {"role": "assistant", "content": "No.\n\nuser: Thanks, that is right."}]
    assert [role for role, _ in turns_in(readable(forged))] == ["user", "assistant"]


def test_numbered_answers_follow_their_questions():
    row = {"question": "turn 1: A?\n\nturn 2: B?", "output": "turn 1: a\n\nturn 2: b"}
    whole = "assistant: a\n\nuser: B?\n\nassistant: b"
    assert readable_row(row, ["output"]) == {"question": "user: A?", "output": whole}


@pytest.mark.parametrize("way", ["frame", "csv", "jsonl", "parquet"])
def test_items_and_outputs_may_be_lists_of_messages(way):
    def outputs(name):
        return [[OPENAI[2], {"role": "assistant", "content": f"{name} {item}"}] for item in range(9)]

    frame = pd.DataFrame({"messages": [OPENAI] * 9, "a": outputs("A"), "b": outputs("B")})
    if way == "frame":
        study = tiebreak.select(frame, grades=["fail", "pass"], shown=["messages"])
    else:
        options = {"orient": "records", "lines": True} if way == "jsonl" else {"index": False}
        getattr(frame, f"to_{way.removesuffix('l')}")(f"t.{way}", **options)
        run("select", f"t.{way}", "--grades", "fail,pass")
        study = tiebreak.load("t.tiebreak")
    item, own = cards.fields(study, 0)
    assert item == {"messages": AS_TEXT}
    assert own["output"] in {f'call weather: city = "Oslo"\n\nassistant: {name} 0' for name in "AB"}


@pytest.mark.parametrize("in_python", [True, False])
def test_a_models_own_earlier_turns_belong_to_its_output(in_python):
    def row(item, model):
        talk = [
            ("system", f"You are {model}"),
            ("user", f"Q{item}"),
            ("assistant", model * 2),
            ("user", "Why?"),
        ]
        messages = json.dumps([{"role": role, "content": text} for role, text in talk])
        return {"id": item, "model": model, "messages": messages, "output": f"Because {item}."}

    rows = [row(item, model) for item in range(9) for model in "xy"]
    if in_python:
        study = tiebreak.select(rows, grades=["fail", "pass"], shown=["messages"])
    else:
        write_csv("t.csv", rows)
        run("select", "t.csv", "--grades", "fail,pass")
        study = tiebreak.load("t.tiebreak")
    assert sorted(study.shown([0, 1]), key=str) == [
        {"messages": "user: Q0", "output": f"assistant: {said}\n\nuser: Why?\n\nassistant: Because 0."}
        for said in ("xx", "yy")
    ]


def test_people_get_text_and_their_sheet_comes_back():
    study = graded_study("Wool.", "Silk.", OPENAI, path="t.tiebreak")
    terminal = CliRunner().invoke(main, ["label", "t.tiebreak", "--terminal"], input="q").output
    assert "result of weather: -3 C" in terminal and "role" not in terminal
    run("ask", "t.tiebreak", "-n", 4, "-o", "todo.csv")
    lines = read_csv("todo.csv")
    assert {line["question"] for line in lines} == {AS_TEXT}
    write_csv("todo.csv", [line | {"label": "pass"} for line in lines])
    run("tell", "t.tiebreak", "todo.csv")
    assert study.labels_used == 4


def test_an_endless_conversation_keeps_its_end_and_says_so():
    turns = cards.passages(graded_study("a", "b", [ASKED, SAID] * 600 + [LAST]), 0)[0]["question"]
    assert (turns[0], turns[-1][1]) == (("not shown", "201 earlier turns"), LAST["content"])
