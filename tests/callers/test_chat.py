import json
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from mock_llm import MockLLM, Raw, completion, error

from tiebreak.callers.chat import Chat
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.labels import SKIP
from tiebreak.study.calling import Call, CallError

KEY = "made-up-0123456789abcdefWXYZ"


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with MockLLM() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        yield server


def ask(chat=None, **fields):
    chat, kept = chat or Chat(["m"], {}, ["question"]), []
    chat([Call("1", chat.candidates[0], "item", fields or {"question": "Why?"})], lambda _, r: kept.append(r))
    [reply] = kept
    return reply


def failure():
    with pytest.raises(CallError) as raised:
        ask()
    return raised.value


def sent(server):
    return [(message["role"], message["content"]) for message in server.requests[-1]["messages"]]


@pytest.mark.parametrize(
    ("models", "prompts", "candidates"),
    [
        ("ab", "", ["a", "b"]),
        ("ab", "p", ["a", "b"]),
        ("a", "pq", ["p", "q"]),
        ("ab", "pq", ["a + p", "a + q", "b + p", "b + q"]),
    ],
)
def test_candidates_are_named_by_what_differs(models, prompts, candidates):
    chat = Chat(list(models), {name: f"Mind your {name}." for name in prompts}, ["question"])
    assert chat.candidates == Chat(**json.loads(json.dumps(chat.recipe))).candidates == candidates
    assert chat.billed(candidates) == list(models)


@pytest.mark.parametrize("models", [[], "gpt", [""], ["a", "a"]])
def test_bad_lists_of_models_are_refused(models):
    with pytest.raises(TiebreakError, match="Name each model"):
        Chat(models, {}, ["question"])


def test_a_plain_prompt_is_the_system_message_and_the_reference_stays_behind(server):
    chat = Chat(["m"], {"brief": "Be brief.", "long": "Go on."}, ["id", "question", "answer"])
    reply = ask(chat, id="7", question="Why?", answer="Because.")
    assert sent(server) == [("system", "Be brief."), ("user", "Why?")]
    assert chat.used == ["question"]
    assert (reply.output, reply.billed, reply.input_tokens, reply.output_tokens) == (
        "m says: Why?",
        "m",
        3,
        3,
    )


def test_placeholders_are_filled_once_and_other_braces_stay(server):
    prompt = r'{a b} {{ n }} {none} as {"x": {"y": {n}}} in \boxed{answer} {}'
    chat = Chat(["m"], {"p": prompt}, ["a b", "n", "none", "answer"])
    ask(chat, **{"a b": "{answer}", "n": 2, "none": None, "answer": "secret"})
    assert sent(server) == [("user", r'{answer} 2  as {"x": {"y": 2}} in \boxed{answer} {}')]
    assert chat.used == ["a b", "n", "none"]


def test_a_placeholder_that_is_no_column_is_refused():
    with pytest.raises(TiebreakError, match=r"has \{qestion\}, but .* They have 'question'"):
        Chat(["m"], {"p": "{qestion}"}, ["question"])


@pytest.mark.parametrize("columns", [["answer"], ["instruction", "input"], ["a", "b"], ["title", "body"], []])
def test_an_unclear_question_is_refused(columns):
    with pytest.raises(TiebreakError, match="placeholders"):
        Chat(["m"], {}, columns)


@pytest.mark.parametrize("form", [list, json.dumps])
def test_a_conversation_is_sent_as_turns_without_its_final_answer(server, form):
    turns = [
        ("system", "Own."),
        ("user", "Hi"),
        ("assistant", "Yes?"),
        ("user", "Why?"),
        ("assistant", "So."),
    ]
    cell = form([{"role": role, "content": text} for role, text in turns])
    ask(Chat(["m"], {"p": "Be brief."}, ["talk"]), talk=cell)
    assert sent(server) == [("system", "Be brief.\n\nOwn."), *turns[1:4]]


def test_one_model_under_two_names_is_noticed(server):
    server.answer = lambda *_: Raw(200, completion("Hi.").body | {"model": "only"})
    calls = [Call(name, name, "item", {"question": "Why?"}) for name in "ab"]
    with pytest.warns(TiebreakWarning, match="both 'a' and 'b' with the model 'only'"):
        Chat(["a", "b"], {}, ["question"])(calls, lambda *_: None)


def test_an_empty_question_costs_nothing(server):
    reply = ask(question=None)
    assert (reply.label, reply.calls, server.requests) == (SKIP, 0, [])


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(400, "Too much.", "context_length_exceeded"), "Too much."),
        (error(400, "request (9000 tokens) exceeds the available context size (2048 tokens)"), "9000"),
        (error(413, "Too big."), "Too big."),
        (completion(None, "content_filter"), "content filter"),
    ],
)
def test_trouble_with_one_item_is_cant_tell(server, response, cause):
    server.answer = lambda *_: response
    reply = ask()
    assert (reply.label, reply.output) == (SKIP, None)
    assert cause in reply.reason


@pytest.mark.parametrize(
    ("response", "output"),
    [
        (completion(None, refusal="No."), "No."),
        (completion("It is", "length"), "It is"),
        (completion(None), ""),
    ],
)
def test_what_the_model_itself_did_is_an_output(server, response, output):
    server.answer = lambda *_: response
    assert ask()[:2] == (output, None)


@pytest.mark.parametrize(
    ("response", "may_pass", "advice"),
    [
        *((error(status, "Later."), True, "Later.") for status in (408, 409, 429, 500, 503)),
        (Raw(200, {"error": {"message": "Upstream.", "code": 502}}), True, "Upstream."),
        (Raw(200, b'{"choi'), True, "broken JSON"),
        (error(429, "Pay.", "insufficient_quota"), False, "out of credit"),
        (error(401, "Who?"), False, "needs a key. Set OPENAI_API_KEY"),
        (error(404, "No such model."), False, "Check the model's name"),
        (Raw(200, {"hello": 1}), False, "not a chat completion"),
    ],
)
def test_errors_say_whether_they_may_pass(server, response, may_pass, advice):
    server.answer = lambda *_: response
    found = failure()
    assert (found.may_pass, advice in str(found)) == (may_pass, True)


def test_a_dropped_connection_is_tried_again_and_may_pass(server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    server.drop = 1
    assert failure().may_pass
    assert server.fates == {"drop": 4}


@pytest.mark.parametrize("status", [400, 401, 403, 413, 500])
def test_no_key_reaches_a_message(server, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("//", "//me:hunter2@"))
    server.answer = lambda *_: error(status, f"Not {KEY}, made-up-0***, ...WXYZ, hunter2 or Basic bWU6aHVu")
    try:
        said = ask().reason
    except CallError as raised:
        assert raised.__context__ is None
        said = "".join(traceback.format_exception_only(raised))
    assert "server" in said
    assert not [part for part in ("made-up", "WXYZ", "hunter2", "bWU6") if part in said]


def test_the_key_is_sent_but_reaches_no_output(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    server.key, server.answer = KEY, lambda *_: f"You sent {KEY}."
    assert ask().output == "You sent ***."


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("OPENAI_BASE_URL", "", "no server to call"),
        ("OPENAI_BASE_URL", "localhost:8080", "not an address"),
        ("OPENAI_API_KEY", "“key”", "Copy the key again"),
    ],
)
def test_a_check_needs_no_network(monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    chat = Chat(["m"], {}, ["question"])
    with pytest.raises(CallError, match=message):
        chat.check()


def test_an_empty_address_does_not_send_the_key_to_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-another-server")
    with pytest.raises(CallError, match="OPENAI_BASE_URL is empty"):
        Chat(["m"], {}, ["question"]).check()


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    assert "pip install '.[llm]'" in str(failure())


def test_threads_share_a_chat_through_throttling(server):
    together = threading.Barrier(16, timeout=30)
    server.answer = lambda _, messages: (together.wait(), messages[-1]["content"])[1]
    server.throttle = server.fail = 0.1
    chat, questions = Chat(["m"], {}, ["question"]), list(map(str, range(32)))
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(lambda each: ask(chat, question=each).output, questions)) == questions
    assert server.most_at_once == 16
    assert server.fates.keys() == {"served", "throttle", "fail"}
