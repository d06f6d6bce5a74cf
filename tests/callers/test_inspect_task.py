import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from commands import result_of
from inspect_ai.log import read_eval_log

from tiebreak.callers.inspect_task import InspectTask
from tiebreak.labels import SKIP
from tiebreak.study.calling import Call, CallError

TASK = """
import random
from pathlib import Path
from inspect_ai import Epochs, Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, get_model
from inspect_ai.model._providers.mockllm import MockLLM
from inspect_ai.scorer import Score, includes, match, mean, scorer
from inspect_ai.solver import solver
from inspect_ai.util import subprocess

async def count_tokens(*_):  # the real count downloads a vocabulary
    return 7
MockLLM.count_tokens = MockLLM.count_text_tokens = count_tokens

@solver
def noting():
    async def solve(state, generate):
        if Path(f"fail {state.sample_id}").exists():
            raise RuntimeError("Out of order")
        if Path(f"hang {state.sample_id}").exists():
            await subprocess(["sh", "-c", "echo $$ > starting; mv starting child; exec sleep 600"])
        with open("paid", "a") as paid:
            print(state.model.name, state.sample_id, file=paid)
        return await generate(state)
    return solve

@scorer(metrics=[mean()])
def giving(*values):
    async def score(state, target):
        return Score(value=values[state.epoch - 1], explanation="So.")
    return score

def samples(count=4):
    return [Sample(f"Q{at}", target="Default" if at % 2 else "no") for at in range(1, count + 1)]

def shuffled(samples):
    return random.SystemRandom().sample(samples, len(samples))

@task
def quiz():
    get_model()
    return Task(**dict(dataset=samples(), solver=noting(), scorer=includes()) | dict(SETTINGS))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def task(settings="", spec="task.py"):
    Path("task.py").write_text(TASK.replace("SETTINGS", settings))
    return InspectTask(spec, Path("logs"))


def calls(*names):
    """Such as "a 1", for the model a on sample 1."""
    return [Call(name, f"mockllm/{name[0]}", name[2:], {}) for name in names]


def run(caller, *names, kept=None):
    kept = {} if kept is None else kept
    with ThreadPoolExecutor(1) as thread:
        thread.submit(caller, calls(*names), lambda call, reply: kept.update({call.id: reply})).result()
    return kept


def paid():
    return sorted(Path("paid").read_text().splitlines())


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_logged_a_sample():
    try:
        return any(read_eval_log(path).samples for path in Path("logs").glob("*.eval"))
    except Exception:  # it is being written
        return False


def test_items_have_ids_inputs_targets_and_plain_metadata():
    first = "Sample('Q', id=10, target=['a', 'b'], metadata={'level': 1, 'id': 'x', 'deep': {}})"
    second = "Sample([ChatMessageUser(content='R')], id=9, metadata={'level': 'hard'})"
    assert task(f"dataset=shuffled([{first}, {second}])").items().to_pylist() == [
        {"id": "9", "input": "user: R", "target": "", "level": "hard", "metadata_id": None},
        {"id": "10", "input": "Q", "target": "a\nb", "level": "1", "metadata_id": "x"},
    ]


def test_only_what_is_asked_is_run_and_only_once(capfd):
    kept = run(task(spec="task.py@quiz"), "a 1", "a 2", "b 1", "b 2", "c 3")
    assert {name: reply.label for name, reply in kept.items()} == {
        "a 1": 1,
        "a 2": 0,
        "b 1": 1,
        "b 2": 0,
        "c 3": 1,
    }
    assert kept["a 1"].output.startswith("Default output")
    assert (kept["a 1"].input_tokens, kept["a 1"].output_tokens > 0) == (7, True)
    assert run(task(), "a 1", "a 4")["a 1"] == kept["a 1"]
    assert paid() == ["a 1", "a 2", "a 4", "b 1", "b 2", "c 3"]
    assert capfd.readouterr() == ("", "")


def test_ids_are_not_read_as_patterns():
    caller = task("dataset=[Sample('Q', id=name) for name in ('x*', 'xy', 'quiz:z', 'z', '[q]', 'q')]")
    assert list(run(caller, "a x*", "a quiz:z", "a [q]")) == ["a x*", "a quiz:z", "a [q]"]
    assert paid() == ["a [q]", "a quiz:z", "a x*"]


def test_a_registered_task_goes_by_its_name():
    task().check()
    assert run(InspectTask("quiz", Path("logs")), "a 1")["a 1"].label == 1


@pytest.mark.parametrize(
    ("settings", "label", "count"),
    [
        ("scorer=giving('P')", 0.5, 1),
        ("scorer=giving(False)", 0, 1),
        ("scorer=giving(float('nan'))", SKIP, 1),
        ("scorer=giving({'a': 1, 'b': 3}), headline_metric='giving.b'", 3, 1),
        ("scorer=[includes(), giving(4)], headline_metric='giving'", 4, 1),
        ("scorer=giving('C', 'I'), epochs=2", 0.5, 2),
        ("scorer=giving('I', 'C'), epochs=Epochs(2, 'max')", 1, 2),
    ],
)
def test_the_label_is_the_tasks_own_score(settings, label, count):
    reply = run(task(settings), "a 1")["a 1"]
    assert (reply.label, reply.reason, reply.calls, reply.input_tokens) == (label, "So.", count, 7 * count)


@pytest.mark.parametrize(
    ("settings", "spec", "message"),
    [
        ("dataset=shuffled(samples(30))", "task.py", "any shuffle a seed"),
        ("dataset=[Sample('Q', id=1), Sample('R', id='1')]", "task.py", "two samples with the id '1'"),
        ("model='mockllm/own'", "task.py", "sets its own model"),
        ("scorer=None", "task.py", "no scorer"),
        ("scorer=[includes(), match()]", "task.py", "has 2 scorers"),
        ("epochs=Epochs(2, ['max', 'mean'])", "task.py", "several reducers"),
        ("1 / 0", "task.py", "could not load .* ZeroDivisionError"),
        ("", "missing.py", "found no task"),
    ],
)
def test_an_unfit_task_is_refused_before_any_call(settings, spec, message):
    with pytest.raises(CallError, match=message):
        task(settings, spec).check()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("scorer=giving({'a': 1, 'b': 0})", 'headline_metric="giving.a"'),
        ("scorer=giving('good')", "gave 'good'"),
        ("headline_metric='other'", "no scorer 'other'"),
    ],
)
def test_an_unclear_score_is_no_grade(settings, message):
    with pytest.raises(CallError, match=message) as raised:
        run(task(settings), "a 1")
    assert not raised.value.may_pass


def test_an_unknown_provider_will_not_pass():
    with pytest.raises(CallError, match="could not run") as raised:
        task()([Call("1", "nobody/a", "1", {})], print)
    assert not raised.value.may_pass


def test_a_changed_task_has_another_recipe():
    assert task().recipe == task().recipe != task("scorer=match()").recipe


def test_a_sample_that_errs_is_no_reply_and_is_run_again():
    caller, kept = task(), {}
    Path("fail 2").touch()
    with pytest.raises(CallError, match=r"1 sample unscored.*Out of order") as raised:
        run(caller, "a 1", "a 2", "a 3", kept=kept)
    assert (raised.value.may_pass, list(kept)) == (True, ["a 1", "a 3"])
    Path("fail 2").unlink()
    assert run(caller, "a 2")["a 2"].label == 0


def test_a_stop_keeps_what_is_done_and_leaves_no_child():
    caller, kept = task(), {}
    Path("hang 2").touch()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, caller, "a 1", "a 2", "b 3", kept=kept)
        wait_until(lambda: Path("child").exists() and has_logged_a_sample())
        caller.stop()
        with pytest.raises(ProcessLookupError):
            os.kill(int(Path("child").read_text()), 0)
        assert isinstance(running.exception(30), CallError)
    assert (list(kept), paid()) == (["a 1"], ["a 1"])
    Path("hang 2").unlink()
    assert list(run(caller, "a 2")) == ["a 2"]


def test_a_killed_run_does_not_pay_again():
    caller = task()
    Path("hang 2").touch()
    code = (
        "from pathlib import Path; from tiebreak.callers.inspect_task import Call, InspectTask;"
        f"InspectTask('task.py', Path('logs'))({calls('a 1', 'a 2')}, print)"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        try:
            wait_until(lambda: Path("child").exists() and has_logged_a_sample())
        finally:
            process.kill()
    os.kill(int(Path("child").read_text()), 9)
    Path("hang 2").unlink()
    Path("logs/cut off.eval").write_bytes(b"PK")
    assert list(run(caller, "a 1", "a 2")) == ["a 1", "a 2"]
    assert paid() == ["a 1", "a 2"]


def test_a_command_races_models_on_a_task_and_a_new_study_takes_no_old_log():
    Path("task.py").write_text(TASK.replace("SETTINGS", "dataset=samples(12)"))
    start = ("select", "task.py", "--inspect", "--models", "mockllm/a,mockllm/b", "--batch", 12)
    assert result_of(*start, "--budget", 6, code=4)["usage"]["calls"] == 6
    result = result_of("continue", "task.tiebreak", "--budget", 99, "--source", "task.py")
    paid = Path("paid").read_text().splitlines()
    assert result["certified"] and len(paid) == len(set(paid)) == 24 and "Inspect task" in result["statement"]
    Path("task.tiebreak").unlink()
    result_of(*start, "--budget", 2, code=4)
    assert len(Path("paid").read_text().splitlines()) == 26
