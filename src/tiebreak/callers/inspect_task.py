"""A task of Inspect, run by Inspect on only the samples that are asked for, with its own scorer and logs."""

import asyncio
import glob
import hashlib
import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tiebreak.callers.server import check_installed, safe_error
from tiebreak.data.logs.inspect_turns import InspectSample
from tiebreak.labels import SKIP, key
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.calling import Call, Caller, CallError, Keep, Reply, as_reason, as_text

if TYPE_CHECKING:
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.log import EvalLog, EvalSample
    from inspect_ai.scorer import Score

_RETRIES = 5  # by itself, Inspect would wait out an outage for ever
_GLANCE_SECONDS = 0.05
_SECONDS_TO_CLEAN_UP = 30
_ZEROS = ("i", "n", "no", "0")
_HEADLINE = 'Say which counts in the task, as in Task(..., headline_metric="{}").'


class InspectTask(Caller):
    kind = "inspect"
    gives_labels = True
    batch = 64

    def __init__(self, task: str, log_dir: Path) -> None:
        """`task` is "task.py", "task.py@name" or a registered name. Each study gets a folder in `log_dir`."""
        self.name = f"the Inspect task {Path(task).name if '.py' in task else task}"
        # Inspect changes the working directory while it loads a task.
        self._spec, self._all_logs = task, log_dir.absolute()
        self._log_dir = self._all_logs
        self._held: dict[Path, set[tuple[str, str]]] = {}
        self._stopping, self._evaluating = threading.Event(), threading.Lock()

    def check(self) -> None:
        self.items()

    @property
    def recipe(self) -> dict[str, Any]:
        file = Path(self._spec.partition("@")[0])
        # So that a changed prompt or scorer is not mixed with the old one.
        source = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
        return {"task": self._spec, "version": self._task.version, "source": source}

    def items(self) -> pa.Table:
        """The samples, in the order of their ids."""
        rows = [row for _, row in sorted(self._rows.items(), key=lambda each: (len(each[0]), each[0]))]
        names = dict.fromkeys(name for row in rows for name in row)
        return pa.table({name: _column([row.get(name) for row in rows]) for name in names})

    @cached_property
    def _task(self) -> "Task":
        task = _load(self._spec)
        scorers, headline = len(task.scorer or ()), task.headline_metric
        if task.model is not None:
            fault = "sets its own model, which every candidate would run as. Take model= out of it."
        elif not len(task.dataset) or task.sample_source is not None:
            fault = "has no fixed samples. Give it a dataset."
        elif not scorers:
            fault = "has no scorer. Give it one."
        elif scorers > 1 and not (headline and headline.scorer):
            fault = f"has {scorers} scorers. {_HEADLINE.format('SCORER')}"
        elif len(task.epochs_reducer or ()) > 1:
            fault = "has several reducers for its epochs. Keep the one that counts."
        else:
            return task
        raise CallError(f"The task {quoted(self._spec)} {fault}")

    @cached_property
    def _rows(self) -> dict[str, dict[str, Any]]:
        rows, again = _rows_by_id(self._task), _rows_by_id(_load(self._spec))
        if any(sample.id is None for sample in self._task.dataset):
            is_stable = rows == again
        else:  # shuffled choices are still the same question
            is_stable = len(rows) == len(again) and all(
                row["input"] == again.get(name, {}).get("input") for name, row in rows.items()
            )
        if not is_stable:
            raise CallError(
                f"The ids of the task {quoted(self._spec)} mean other samples each time that it is loaded. "
                "Give each sample an id of its own, and any shuffle a seed."
            )
        return rows

    def __call__(self, calls: Sequence[Call], keep: Keep) -> None:
        self._stopping.clear()
        self._log_dir = self._all_logs / calls[0].study
        if unknown := [quoted(call.item_id) for call in calls if call.item_id not in self._rows]:
            raise CallError(f"The task no longer has the samples {listed(unknown, 5)}. Restore its dataset.")
        left, cause = self._keep_logged(calls, keep), ""
        for ids, models in _lots(left).items():
            try:
                with self._evaluating:
                    logs = asyncio.run(self._evaluate(models, ids))
            finally:
                left = self._keep_logged(left, keep)
            cause = next(filter(None, map(_first_error, logs)), cause)
            if renamed := [quoted(log.eval.model) for log in logs if log.eval.model not in models]:
                raise CallError(f"Inspect knows one of the models as {renamed[0]}. Use that name.")
        if left:
            message = (
                f"Inspect left {counted(len(left), 'sample')} unscored. Its logs are in {self._log_dir}."
            )
            raise CallError(f"{message} {safe_error(cause)}".strip(), may_pass=True)

    def stop(self) -> None:
        """Waits while Inspect writes its log and takes down its sandboxes."""
        self._stopping.set()
        if self._evaluating.acquire(timeout=_SECONDS_TO_CLEAN_UP):
            self._evaluating.release()

    async def _evaluate(self, models: list[str], ids: Sequence[str]) -> "list[EvalLog]":
        """Not by `eval`, which nothing but a signal to the main thread can cancel."""
        from inspect_ai import eval_async

        if self._stopping.is_set():
            return []
        retries = self._task.config.max_retries
        running = asyncio.ensure_future(
            eval_async(
                self._spec,
                model=models,
                # Inspect reads an id as a pattern, and what precedes a colon as a task's name.
                sample_id=[f"{self._task.name}:{glob.escape(name)}" for name in ids],
                log_dir=str(self._log_dir),
                log_format="eval",
                log_samples=True,
                log_buffer=1,  # so that a killed run has every finished sample on disk
                log_realtime=False,
                ctl_server=False,
                fail_on_error=False,
                max_retries=_RETRIES if retries is None else retries,
            )
        )
        while not running.done() and not self._stopping.is_set():
            await asyncio.wait([running], timeout=_GLANCE_SECONDS)
        running.cancel()
        try:
            return await running
        except asyncio.CancelledError:
            return []
        except Exception as error:
            cause = _said(error)
        raise CallError(f"Inspect could not run the task {quoted(self._spec)}: {cause}")

    def _keep_logged(self, calls: Sequence[Call], keep: Keep) -> list[Call]:
        """Answer what the logs can, and give back the other calls."""
        wanted = {(str(call.model), call.item_id) for call in calls}
        epochs: dict[tuple[str, str], dict[int, EvalSample]] = defaultdict(dict)
        for path in sorted(self._log_dir.glob("*.eval")):
            if (path not in self._held or wanted & self._held[path]) and (log := _read(path)):
                done = [
                    ((log.eval.model, str(each.id)), each) for each in log.samples or () if not each.error
                ]
                self._held[path] = {pair for pair, _ in done}
                for pair, sample in done:
                    if pair in wanted:
                        epochs[pair].setdefault(sample.epoch, sample)
        left = []
        for call in calls:
            samples = epochs[str(call.model), call.item_id]
            if len(samples) < (self._task.epochs or 1):
                left.append(call)
            else:
                keep(call, _reply(self._task, str(call.model), [samples[at] for at in sorted(samples)]))
        return left


def _load(spec: str) -> "Task":
    check_installed("inspect_ai", "inspect", "Running a task of Inspect")
    # Inspect has no public way to load a task without running it, nor to silence `eval_async`.
    from inspect_ai._eval.loader import load_tasks
    from inspect_ai._util.dotenv import init_dotenv
    from inspect_ai.model import GenerateConfig, get_model
    from inspect_ai.model._model import init_active_model
    from inspect_ai.util._display import init_display_type

    def load() -> "list[Task]":
        init_display_type("none")
        init_dotenv()
        init_active_model(get_model("none/none"), GenerateConfig())  # a task may ask for its model
        return load_tasks([spec])

    # In a thread, so that the stand-in model is not left as the user's active one.
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(load)
    if error := loading.exception():
        raise CallError(f"Inspect could not load the task {quoted(spec)}: {_said(error)}")
    if len(tasks := loading.result()) > 1:
        names = listed([task.name for task in tasks])
        raise CallError(f"{quoted(spec)} has several tasks: {names}. Name one, as in {spec}@{tasks[0].name}.")
    if not tasks:
        raise CallError(
            f"Inspect found no task at {quoted(spec)}. Give a file with a @task, or a task's name."
        )
    return tasks[0]


def _said(error: BaseException) -> str:
    from rich.markup import RE_TAGS

    is_marked_up = type(error).__name__ == "PrerequisiteError"
    return safe_error(RE_TAGS.sub("", str(error)) if is_marked_up else f"{type(error).__name__}: {error}")


def _rows_by_id(task: "Task") -> dict[str, dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    for place, sample in enumerate(task.dataset, 1):
        name = str(place if sample.id is None else sample.id)  # as Inspect numbers them
        if name in rows:
            raise CallError(f"The task has two samples with the id {quoted(name)}. Give each its own.")
        rows[name] = _row(name, sample)
    return rows


def _row(name: str, sample: "Sample") -> dict[str, Any]:
    asked = InspectSample(sample.model_dump(include={"input"}), "").question
    target = sample.target if isinstance(sample.target, str) else "\n".join(sample.target)
    row: dict[str, Any] = {"id": name, "input": asked, "target": target}
    for field, value in (sample.metadata or {}).items():
        if isinstance(value, str | int | float):
            row[f"metadata_{field}" if field in row else field] = None if value != value else value
    return row


def _column(cells: list[Any]) -> pa.Array:
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(cells)
    return pa.array([None if cell is None else str(cell) for cell in cells])


def _lots(calls: Sequence[Call]) -> dict[tuple[str, ...], list[str]]:
    """An eval runs each of its models on each of its samples, so only those with the same ones share it."""
    ids, lots = defaultdict(set), defaultdict(list)
    for call in calls:
        ids[str(call.model)].add(call.item_id)
    for model, own in ids.items():
        lots[tuple(sorted(own))].append(model)
    return lots


def _read(path: Path) -> "EvalLog | None":
    from inspect_ai.log import read_eval_log

    try:
        return read_eval_log(path)
    except Exception:  # one that was cut off can fail in any of many parsers, and holds nothing of use
        return None


def _first_error(log: "EvalLog") -> str:
    errors = [log.error, *(sample.error for sample in log.samples or ())]
    return next((f"The first error was {error.message}" for error in errors if error), "")


def _reply(task: "Task", model: str, epochs: "list[EvalSample]") -> Reply:
    from inspect_ai.scorer import mean_score, value_to_float

    scores = [score for sample in epochs if (score := _score(task, sample))]
    reduce = (task.epochs_reducer or [mean_score()])[0]
    label = value_to_float()(reduce(scores).value) if scores else math.nan
    usage = [each for sample in epochs for each in sample.model_usage.values()]
    return Reply(
        output=as_text(InspectSample(epochs[0].model_dump(mode="json"), model).output),
        label=label if math.isfinite(label) else SKIP,
        reason=as_reason(scores[0].explanation if scores else "The scorer gave no score."),
        calls=len(epochs),
        input_tokens=sum(
            each.input_tokens + (each.input_tokens_cache_read or 0) + (each.input_tokens_cache_write or 0)
            for each in usage
        ),
        output_tokens=sum(each.output_tokens for each in usage),
    )


def _score(task: "Task", sample: "EvalSample") -> "Score | None":
    """The one that counts, with a value that Inspect can read as a number."""
    from inspect_ai.scorer import value_to_float

    scores, headline = sample.scores or {}, task.headline_metric
    scorer = (headline and headline.scorer) or next(iter(scores), "")
    if scorer not in scores:
        if len(scores) >= len(task.scorer or ()):
            names = listed(list(scores))
            raise CallError(
                f"The task has no scorer {quoted(scorer)}, only {names}. Mend its headline_metric."
            )
        return None
    value: Any = scores[scorer].value
    if isinstance(value, dict):
        part = (headline and headline.score) or (next(iter(value)) if len(value) == 1 else "")
        if part not in value:
            advice = _HEADLINE.format(f"{scorer}.{next(iter(value), 'NAME')}")
            raise CallError(f"The scorer {quoted(scorer)} gives the scores {listed(list(value))}. {advice}")
        if (value := value[part]) is None:
            return None
    # Inspect takes whatever it cannot read for 0, which would count against the model.
    if value_to_float()(value) == 0 and key(value) not in _ZEROS:
        raise CallError(
            f"The scorer {quoted(scorer)} gave {quoted(value)}. Make it give a number, or C, P or I."
        )
    return scores[scorer].model_copy(update={"value": value})
