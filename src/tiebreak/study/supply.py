"""Getting from a study's models and its judge what it needs: outputs, labels, or a guess at every label."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from tiebreak.errors import StudyFileError
from tiebreak.labels import SKIP
from tiebreak.phrases import counted, quoted
from tiebreak.study.answers import dated
from tiebreak.study.calling import Reply
from tiebreak.study.claim import Extension
from tiebreak.study.meter import tell_user
from tiebreak.study.needs import calls_for, lacks_guess, lacks_run
from tiebreak.study.pipeline import NextRows, Pipeline
from tiebreak.study.programs import AUTOMATIC
from tiebreak.study.state import State


class Supply:
    def __init__(self, current: Callable[[], AbstractContextManager[State]]) -> None:
        self._current, self._working = current, threading.RLock()
        self.pipeline = Pipeline(current)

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
                self.pipeline.through(
                    self._lacking(lacking, False), judged=False, reading=lambda: (state.ledger.brief, None)
                )
        self.pipeline.tell(rows, judged=False)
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
            while self.pipeline.through(next_rows, judged=True, reading=self._standing, tells=True):
                pass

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
        self.pipeline.through(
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


def _has_outputs(state: State) -> bool:
    """Whether its rows can be labelled as they are."""
    return state.settings.options.get("runs", {}).get("gives_labels", True)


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
