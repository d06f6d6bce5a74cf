"""Getting from a study's models and its judge what it needs: outputs, labels, or a guess at every label.

Each reply is saved before anything is made of it, and a row that has one is never paid for again.
"""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from tiebreak import registry
from tiebreak.errors import AnswerError, StudyFileError, TiebreakError
from tiebreak.labels import SKIP, Label
from tiebreak.phrases import counted, quoted
from tiebreak.study.answers import dated
from tiebreak.study.calling import Call, Caller, CallError, Reply
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.dispatch import Dispatcher, dispatching
from tiebreak.study.keys import without_keys
from tiebreak.study.ledger import Purpose
from tiebreak.study.meter import Reading, metering, tell_user
from tiebreak.study.needs import calls_for, labeller, lacks_guess, lacks_run, settled_by_run
from tiebreak.study.opinions import hear
from tiebreak.study.programs import AUTOMATIC, ORACLE, note_programs
from tiebreak.study.settings import Settings
from tiebreak.study.state import State

_AT_ONCE = 8
_GLANCE_SECONDS = 0.5
# Rows that are chosen before the replies for earlier ones are in may prove needless. So they are at most this
# share of the labels so far, within these multiples of the calls at once.
_AHEAD_SHARE, _LEAST_AHEAD, _MOST_AHEAD = 0.1, 1.5, 8

NextRows = Callable[[int, list[int]], list[int]]
"""Gives up to so many rows, other than those that are under way."""


class Supply:
    def __init__(self, current: Callable[[], AbstractContextManager[State]]) -> None:
        self._current, self._working = current, threading.RLock()
        self._judging: dict[tuple[int, int], threading.Lock] = defaultdict(threading.Lock)
        self.batch: int | None = None
        """How many calls to make at a time, if the user has said."""

    def prepare_guess(self) -> None:
        """If a judge is to give the guess, have it read every row, as far as the budget allows."""
        with self._current() as state:
            if not lacks_guess(state):
                return
        with self._alone():
            if "runs" in state.settings.options:
                if not self._whole(
                    range(state.claim.units.count), "A guess needs every output", judged=False
                ):
                    return
                self._extend(lambda: state.claim.with_outputs(state.settings))
            with self._current():
                rows = state.claim.worth_guessing() if lacks_guess(state) else None
                rows = None if rows is None else np.setdiff1d(rows, _unrun(state)).tolist()
            what = f"As a guess, the judge reads every {state.claim.units.words.unit} that could matter"
            if rows is not None and self._whole(rows, what, judged=True):
                self._extend(partial(_guessed, state))

    def prepare(self, rows: Sequence[int]) -> list[int]:
        """Get the outputs that these rows lack. Gives the rows that nobody need label now, or can."""
        with self._current() as state:
            if _has_outputs(state):
                return []
            lacking = [row for row in rows if lacks_run(state, row)]
        if lacking:
            with self._alone():
                self._through(
                    self._lacking(lacking, False), judged=False, reading=lambda: (state.ledger.brief, None)
                )
        self._tell(rows, judged=False)
        units = state.claim.units
        with self._current():
            return [
                row
                for place, row in enumerate(rows)
                if row in state.labels or not set(units.copies(row)).isdisjoint(rows[:place])
            ]

    def shown_of(self, rows: list[int]) -> list[int]:
        """Without those whose output the budget did not allow."""
        with self._current() as state:
            return rows if _has_outputs(state) else [row for row in rows if not lacks_run(state, row)]

    def label(self, next_rows: NextRows) -> None:
        """Have the models and the trusted judge label rows, until there are none or the budget is spent."""
        with self._alone():
            self._through(next_rows, judged=True, reading=self._standing, tells=True)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two programs that made a study's calls at once would pay twice for some."""
        from filelock import FileLock, Timeout

        with self._working, ExitStack() as stack:
            with self._current() as state:
                path = state.store.calls_lock_path
            if path is not None:
                if not state.store.writable:
                    raise StudyFileError(
                        f"{state.store.path} cannot be written to, so no reply could be kept."
                    )
                lock = FileLock(path)
                try:
                    stack.enter_context(lock.acquire(timeout=0))
                except Timeout:
                    tell_user("Another program is making this study's calls. Waiting for it to finish.")
                    stack.enter_context(lock)
            with self._current():  # with whatever that program has done
                pass
            yield

    def _standing(self) -> tuple[str, float | None]:
        with self._current() as state:
            result, ledger = state.result(), state.ledger
        measure, left = result.gauge, result.labels_to_go
        share = None if left is None else result.labels_used / (result.labels_used + max(left, 1))
        return f"{ledger.brief}; {measure.name} {measure.bound_text}", share

    def _whole(self, rows: Sequence[int], what: str, *, judged: bool) -> bool:
        """Says whether the budget let it finish."""
        with self._current() as state:
            kept = state.ledger.verdicts if judged else state.ledger.runs
            left = [row for row in rows if row not in kept]
            if left and state.ledger.calls_left > 0:
                calls = len(left) * (state.claim.units.calls_per_verdict if judged else 1)
                tell_user(f"{what}. That takes {counted(calls, 'call')}.")
        self._through(
            self._lacking(left, judged), judged, lambda: (state.ledger.brief, len(kept) / len(rows))
        )
        return all(row in kept for row in left)

    def _lacking(self, rows: Sequence[int], judged: bool) -> NextRows:
        """A row stays in line until it has its reply, as the budget may allow it only later."""
        line = deque(rows)

        def next_rows(count: int, under_way: list[int]) -> list[int]:
            with self._current() as state:
                while line and not calls_for(state, line[0], judged):
                    line.popleft()
                out = set(under_way)
                return list(
                    islice((row for row in line if row not in out and calls_for(state, row, judged)), count)
                )

        return next_rows

    def _extend(self, extension: Callable[[], Extension]) -> None:
        with self._current() as state:
            claim = state.claim
            with state.changing():
                if state.claim is claim and lacks_guess(state):  # or another program came first
                    state.extend(extension())
                    if "guessed" in state.settings.options and len(unrun := _unrun(state)):
                        state.record(dated(unrun, [SKIP] * len(unrun), [AUTOMATIC] * len(unrun)))
            state.save()

    def _through(self, next_rows: NextRows, judged: bool, reading: Reading, *, tells: bool = False) -> None:
        """Replies are taken in the order of asking, so which rows come next never depends on what is slow."""
        under_way: deque[tuple[list[int], list[Future[Any]]]] = deque()
        with self._current() as state:
            lot = "runs" in state.settings.options and state.source is not None and state.source.batch
        at_once = self.batch or _AT_ONCE
        step = (self.batch or lot) if lot else (at_once + 1) // 2

        def refill(dispatcher: Dispatcher) -> None:
            ahead = min(max(_AHEAD_SHARE * state.labels_used, _LEAST_AHEAD * at_once), _MOST_AHEAD * at_once)
            ahead = step if lot or at_once == 1 else ahead if tells else _MOST_AHEAD * at_once
            while len(out := [row for rows, _ in under_way for row in rows]) < ahead:
                if not (rows := self._affordable(next_rows(step, out), out, judged)):
                    return
                under_way.append((rows, self._start(dispatcher, rows, judged)))

        with self._saying_what_is_kept():
            try:
                with (
                    dispatching(at_once) as dispatcher,
                    metering(reading, lambda: dispatcher.retries) as update,
                ):
                    refill(dispatcher)
                    while under_way:
                        rows, futures = under_way[0]
                        while wait(futures, _GLANCE_SECONDS).not_done:
                            update()
                        for future in futures:
                            future.result()
                        under_way.popleft()
                        if tells and not self._tell(rows, judged=True):
                            break
                        refill(dispatcher)
                        update()
            finally:
                if tells:
                    self._tell([row for rows, _ in under_way for row in rows], judged=True)

    def _affordable(self, rows: list[int], under_way: list[int], judged: bool) -> list[int]:
        with self._current() as state:
            left = state.ledger.calls_left - sum(calls_for(state, row, judged) for row in under_way)
            for place, row in enumerate(rows):
                if (calls := calls_for(state, row, judged)) and (left := left - calls) < 0:
                    return rows[:place]
        return rows

    def _start(self, dispatcher: Dispatcher, rows: list[int], judged: bool) -> list[Future[Any]]:
        with self._current() as state:
            runs = {row: state.claim.units.call(row) for row in rows if lacks_run(state, row)}
            runner = state.claim.source.runner(state.source) if runs else None
            judge = self._judge if judged and "judge" in state.settings.options else None

        def call(caller: Caller, purpose: Purpose, calls: dict[int, Call]) -> None:
            keep = partial(self._keep, purpose, {each.id: row for row, each in calls.items()})
            dispatcher.call(caller, list(calls.values()), keep)

        lot = (
            dispatcher.submit(partial(call, runner, "run", runs), is_lot=True)
            if runner and runner.batch
            else None
        )

        def work(row: int) -> None:
            if lot is not None:
                lot.result()
            elif runner is not None and row in runs:
                call(runner, "run", {row: runs[row]})
            if judge is None:
                return
            with self._current() as state:
                (fields,), units = state.claim.units.shown([row]), state.claim.units
                turn = self._judging[units.item(row), hash(str(fields.get("output")))]
            with turn:  # equal outputs of an item share the first one's verdict
                with self._current() as state:
                    is_due = calls_for(state, row, True)
                if is_due:
                    call(judge, "verdict", {row: Call(str(row), None, "", fields)})

        return [dispatcher.submit(partial(work, row)) for row in rows]

    @cached_property
    def _judge(self) -> Caller:
        with self._current() as state:
            return judge_of(state.claim, state.settings)

    def _keep(self, purpose: Purpose, rows: dict[str, int], call: Call, reply: Reply) -> None:
        reply = reply._replace(
            billed=reply.billed or str(call.model), output=reply.output and without_keys(reply.output)
        )
        with self._current() as state:
            try:
                label = reply.label if reply.label is None else _matched(state, reply.label)
            except AnswerError as error:
                state.keep_call(
                    rows[call.id], "refused", reply._replace(label=without_keys(str(reply.label)))
                )
                raise CallError(
                    f"The grade of {quoted(call.model)} on item {quoted(call.item_id)} is refused: "
                    f"{without_keys(error.fault)}"
                ) from None
            state.keep_call(rows[call.id], purpose, reply._replace(label=label))
            if (
                state.ledger.allowance.max_cost
                and label is not SKIP
                and not state.ledger.tokens(reply.billed)
            ):
                raise CallError(
                    f"{quoted(reply.billed)} reports no tokens, so its cost cannot be counted. Have it give "
                    "input_tokens and output_tokens, or start again with a budget in calls."
                )

    def _tell(self, rows: Sequence[int], *, judged: bool) -> bool:
        """Give these rows the labels that their replies amount to. Says whether the study wants more."""
        with self._current() as state:
            found = {
                row: each for row in rows if row not in state.labels and (each := _label(state, row, judged))
            }
            if found:
                labels, names = zip(*found.values(), strict=True)
                with state.changing():
                    if ORACLE in names:
                        note_programs(state.store, ORACLE, [labeller(state)])
                    hear(state, dated(found, labels, names), False)
                state.save()
            return len(state.learner().ask(1)) > 0 or state.waits_for_rows()

    @contextmanager
    def _saying_what_is_kept(self) -> Iterator[None]:
        try:
            yield
        except CallError as error:
            with self._current() as state:
                place = state.store.path or "The study"
                error.add_note(
                    f"That counts against no model. {place} keeps every reply, from {state.ledger}."
                )
            raise


def judge_of(claim: Claim, settings: Settings) -> Caller:
    judge, is_graded = settings.options["judge"], claim.units.own_column is not None
    if not (is_graded or claim.units.sides or "shown" in claim.data):
        raise TiebreakError(
            "The judge would have nothing to read. Name its columns in --show (in Python, shown=)."
        )
    return registry.load(registry.BOTH_WAYS_JUDGE if claim.units.sides else registry.JUDGE)(
        judge["model"], judge["rubric"], claim.label_space(settings), is_graded
    )


def _has_outputs(state: State) -> bool:
    """Whether its rows can be labelled as they are."""
    return state.settings.options.get("runs", {}).get("gives_labels", True)


def _matched(state: State, label: Any) -> Label:
    """With two grades, a check's True is the better one."""
    grades = state.settings.classes or []
    is_a_check = isinstance(label, bool) and len(grades) == 2 and state.claim.units.words.ends
    return state.space.match(grades[label] if is_a_check else label)


def _label(state: State, row: int, judged: bool) -> tuple[Label, str] | None:
    """With the name under which it goes into the history."""
    if judged and row in state.ledger.verdicts:
        return state.ledger.verdicts[row].label, ORACLE
    if (label := settled_by_run(state, row)) is None:
        return None
    return label, ORACLE if state.settings.options["runs"]["gives_labels"] else AUTOMATIC


def _unrun(state: State) -> list[int]:
    """The outputs that stand for runs which could not be made."""
    return state.claim.data["unrun"].tolist() if "unrun" in state.claim.data else []


def _guessed(state: State) -> Extension:
    verdicts = [state.ledger.verdicts.get(row, Reply()) for row in range(state.claim.units.count)]
    labels, data = [None if each.label is SKIP else each.label for each in verdicts], {}
    if any(label is not None for label in labels):
        data = state.claim.guess_data(labels, [each.confidence for each in verdicts])
    else:
        reason = next((each.reason for each in verdicts if each.reason), "")
        tell_user(f"The judge gave no usable answer, so there is no guess. One says: {quoted(reason, 200)}")
    # A change of options is how other programs notice.
    return Extension(replace(state.settings, options=state.settings.options | {"guessed": True}), data, ())
