"""Making the calls that rows need, many at a time, and turning their replies into labels.

Each reply is saved before anything is made of it, and a row that has one is never paid for again.
"""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from typing import Any

from tiebreak import registry
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.labels import SKIP, Label
from tiebreak.phrases import quoted
from tiebreak.study.answers import dated
from tiebreak.study.calling import Call, Caller, CallError, Reply
from tiebreak.study.claim import Claim
from tiebreak.study.dispatch import Dispatcher, dispatching
from tiebreak.study.keys import without_keys
from tiebreak.study.ledger import Purpose
from tiebreak.study.meter import Reading, metering
from tiebreak.study.needs import calls_for, labeller, lacks_run, settled_by_run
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


class Pipeline:
    def __init__(self, current: Callable[[], AbstractContextManager[State]]) -> None:
        self._current = current
        self._judging: dict[tuple[int, int], threading.Lock] = defaultdict(threading.Lock)
        self.batch: int | None = None
        """How many calls to make at a time, if the user has said."""

    def through(self, next_rows: NextRows, judged: bool, reading: Reading, *, tells: bool = False) -> bool:
        """Replies are taken in the order of asking, so which rows come next never depends on what is slow.

        Says whether the study had given up, and the replies that were still under way have reopened it.
        """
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
                        if tells and not self.tell(rows, judged=True):
                            break
                        refill(dispatcher)
                        update()
            finally:
                wants_more = tells and self.tell([row for rows, _ in under_way for row in rows], judged=True)
        return wants_more and bool(under_way)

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

    def tell(self, rows: Sequence[int], *, judged: bool) -> bool:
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
