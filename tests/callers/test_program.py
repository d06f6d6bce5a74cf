import fcntl
import json
import shlex
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tiebreak.callers.program import Program
from tiebreak.labels import SKIP
from tiebreak.study.calling import Call, CallError, Reply, reply_from

OPENING = """
import fcntl, json, os, sys, time
rows = [json.loads(line) for line in sys.stdin]
def answer(at, **more):
    print(json.dumps({"id": rows[at]["id"], "label": at, **more}))
def start_child():
    fcntl.flock(globals().setdefault("lock", open("lock", "w")), fcntl.LOCK_EX)
    if not os.fork():
        time.sleep(600)
"""
COMMAND = shlex.join([sys.executable, "-S", "eval.py", "--key", "hunter2"])
CALLS = [Call(f"c{at}", "m", "item", {"question": "Why?"}) for at in range(3)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def program(code, command=COMMAND, **settings):
    Path("eval.py").write_text(OPENING + code)
    return Program(command, **{"gives_labels": True, "timeout": 60, "relay": print, "batch": 8} | settings)


def run(caller, calls=CALLS):
    kept = {}
    try:
        caller(calls, lambda call, reply: kept.update({call.id: reply}))
    except CallError as error:
        return kept, error
    return kept, None


def child_has_ended():
    """Waits for the lock that the child holds."""
    with Path("lock").open() as lock:
        return fcntl.flock(lock, fcntl.LOCK_EX) is None


def test_answers_come_in_any_order_with_their_extras():
    said = []
    code = (
        "answer(2, reason='So.', input_tokens=5); answer(0, label='?'); answer(1); sys.stderr.write('Done')"
    )
    kept, error = run(program(code, relay=said.append))
    assert kept == {
        "c0": Reply(label=SKIP),
        "c1": Reply(label=1),
        "c2": Reply(None, 2, "So.", input_tokens=5),
    }
    assert (error, said) == (None, ["program: Done"])


@pytest.mark.parametrize(
    ("model", "own"),
    [("m", {"model": "m", "item_model": "T"}), (None, {"model": "T"})],
    ids=["model", "judge"],
)
def test_clashing_fields_are_renamed(model, own):
    call = Call("c", model, "item", {"id": 7, "item_id": 8, "model": "T"})
    kept, _ = run(program("answer(0, output=rows[0])", gives_labels=False), [call])
    assert json.loads(kept["c"].output) == {"id": "c", "item_item_id": 7, "item_id": 8, **own}


def test_the_command_is_in_neither_name_nor_recipe():
    caller = program("")
    assert caller.name.endswith(" eval.py")
    assert "hunter2" not in json.dumps([caller.name, caller.recipe])


@pytest.mark.parametrize(
    ("code", "message", "may_pass", "ids"),
    [
        ("print('{\"id', end=''); sys.exit(3)", "exit status 3", True, ["c0"]),
        ("print(json.dumps({'id': 'c1', 'label': 1}), end=''); sys.exit(3)", "status 3", True, ["c0", "c1"]),
        ("pass", "left 2 ids unanswered", True, ["c0"]),
        ("print('Sure!'); answer(1)", "Line 2 of the program's output: 'Sure!' is not", False, ["c0", "c1"]),
        ("answer(1, id='x')", "'x' was not asked", False, ["c0"]),
        ("answer(1, label=None); answer(2)", 'no "label"', False, ["c0", "c2"]),
        ("answer(0, label=1)", "second answer", False, ["c0"]),
    ],
)
def test_a_failure_keeps_the_good_lines(code, message, may_pass, ids):
    kept, error = run(program(f"answer(0); {code}"))
    assert message in str(error)
    assert (error.may_pass, list(kept)) == (may_pass, ids)


def test_a_crash_after_the_last_answer_is_no_failure():
    kept, error = run(program("answer(0); answer(1); answer(2); sys.exit(1)"))
    assert (len(kept), error) == (3, None)


def test_a_command_that_is_not_there_will_not_pass():
    assert run(program("", "./missing"))[1].may_pass is False


def test_a_timeout_may_pass():
    kept, error = run(program("", """echo '{"id": "c1", "label": 1}'; sleep 600""", timeout=1))
    assert "timed out" in str(error)
    assert (error.may_pass, list(kept)) == (True, ["c1"])


def test_a_crash_leaves_no_child():
    assert run(program("start_child(); sys.exit(1)"))[1].may_pass
    assert child_has_ended()


def test_answers_are_kept_at_once_and_a_stop_leaves_no_child():
    caller, answered = program("start_child(); answer(0); time.sleep(600)"), threading.Event()
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(caller, CALLS, lambda *_: answered.set())
        assert answered.wait(30)
        caller.stop()
        assert isinstance(running.exception(30), CallError)
    assert child_has_ended()
    program("answer(0)")
    assert run(caller, CALLS[:1]) == ({"c0": Reply(label=0)}, None)


@pytest.mark.parametrize(
    ("answer", "gives_labels", "reply"),
    [
        ({"label": np.False_, "output": 4}, True, Reply("4", False)),
        ({"label": SKIP, "confidence": 0.5}, True, Reply(label=SKIP, confidence=0.5)),
        ({"output": "", "label": 1, "output_tokens": 2.0}, False, Reply("", output_tokens=2)),
        ({"label": "?", "reason": "Too long."}, False, Reply(label=SKIP, reason="Too long.")),
    ],
)
def test_an_answer_becomes_a_reply(answer, gives_labels, reply):
    assert reply_from(answer, gives_labels=gives_labels) == reply


@pytest.mark.parametrize(
    ("answer", "gives_labels", "message"),
    [
        ({"label": [1]}, True, "no single"),
        ({"label": float("nan")}, True, 'no "label"'),
        ({"label": 1}, False, 'no "output"'),
        ({"label": 1, "input_tokens": -1}, True, "not a count"),
        ({"label": 1, "output_tokens": "many"}, True, "not a count"),
    ],
)
def test_a_bad_answer_is_refused(answer, gives_labels, message):
    with pytest.raises(CallError, match=message):
        reply_from(answer, gives_labels=gives_labels)
