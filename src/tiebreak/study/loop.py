"""Asking for labels and taking them in."""

import dataclasses
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from tiebreak.columns import Ids
from tiebreak.errors import StudyFileError, TiebreakError
from tiebreak.labels import Classes, Label, Name, Numbers, Skip
from tiebreak.limits import whole_number
from tiebreak.study import doubles
from tiebreak.study.answers import as_answers, as_list, dated, labeller, matched, new_labels, positions
from tiebreak.study.claim import Claim
from tiebreak.study.holds import Holds
from tiebreak.study.ledger import Allowance
from tiebreak.study.lookahead import Lookahead
from tiebreak.study.needs import labels_itself, lacks_guess
from tiebreak.study.opinions import Clash, Origin, hear
from tiebreak.study.programs import note_programs, programs_by_row
from tiebreak.study.refill import refill
from tiebreak.study.result import Result
from tiebreak.study.settings import Settings
from tiebreak.study.state import State
from tiebreak.study.store import Answer
from tiebreak.study.supply import Supply

ResultType = TypeVar("ResultType", bound=Result)


class Loop(Generic[ResultType]):
    """The part of a study that asks, tells and gives results. Threads may share it."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._holds, self._lookahead = Holds(state), Lookahead(state)
        self._lock, self._scanning = threading.RLock(), threading.Lock()
        self._supply = Supply(self._current)
        self._last_run: tuple[int, int | None] | None = None
        self.resumed = False
        """Whether its job found an earlier study of the same question, and this is that one."""

    def __repr__(self) -> str:
        place = "in memory" if self.path is None else f"at {self.path}"
        rows = self._state.settings.rows
        return f"<Study of {self.job} on {rows:,} rows, {self.labels_used:,} labels used, {place}>"

    @property
    def job(self) -> str:
        return self._state.settings.job

    @property
    def path(self) -> Path | None:
        return self._state.store.path

    @property
    def ids(self) -> Ids:
        """Each row's id, as text."""
        with self._current() as state:
            return state.claim.units.ids

    @property
    def classes(self) -> list[Name] | None:
        """None where the labels are real numbers."""
        with self._current() as state:
            return None if state.settings.classes is None else list(state.settings.classes)

    @property
    def labels(self) -> dict[int, Label]:
        """The current label of each labelled row, known ones included. Fit to pass as `known`."""
        with self._current() as state:
            return dict(state.labels)

    @property
    def labels_used(self) -> int:
        with self._current() as state:
            return state.labels_used

    def history(self) -> list[Answer]:
        """Every answer, correction and withdrawal in turn, with who gave it and when."""
        with self._current() as state:
            return list(state.history)

    def second_opinions(self) -> list[Answer]:
        """The further answers for labelled rows, in turn, whether they agree or not. None changed a label."""
        with self._current() as state:
            return [opinion.answer for opinion in state.opinions()]

    def shown(self, rows: Any) -> list[dict[str, Any]]:
        """What a labeller sees of each row, by column."""
        with self._current() as state:
            return state.claim.units.shown(positions(rows, state.claim.units.count))

    def ask(self, n: int = 1, exclude: Any = (), *, by: str | None = None) -> list[int]:
        """The positions of up to `n` rows to label next; none once the study is done.

        Asking changes nothing. To serve a second labeller, `exclude` the rows that the first one holds.
        Only where models generate on demand, or a judge gives the guess, does it make the calls that are due.
        With `by`, the rows that wait for a second labeller come first, unless that one was their first.
        """
        second = doubles_for(self, by, exclude)[: whole_number("n", n)]
        return second + self._ready(lambda passed: {"": self._next(n - len(second), exclude, passed)})[""]

    def _next(self, n: int, exclude: Any, passed: list[int]) -> list[int]:
        with self._asking() as (state, budget):
            count = min(whole_number("n", n), state.settings.rows)
            excluded = positions(() if exclude is None else exclude, state.claim.units.count)
            held = {row for row in (*excluded, *passed) if row not in state.labels}
            if budget is not None:
                count = min(count, budget - state.labels_used - len(held))
            return state.learner().ask(count, held).tolist() if count > 0 else []

    def tell(
        self,
        rows: Any,
        labels: Any,
        *,
        replace: bool | Skip = False,
        by: str | Mapping[int, str] | None = None,
        new_classes: Any = (),
    ) -> None:
        """Keep labels for any rows, in any order: all of them, or none if one is refused.

        Changing a row's label needs `replace`; with `replace=SKIP`, only "can't tell" may change.
        A label outside the classes must be among `new_classes`. The same label `by` someone else is kept
        as a second opinion.
        """
        rows, labels = self._positions(rows), as_list(labels, "labels")
        with self._telling(new_classes, labels) as (state, space):
            names = [by.get(row) if isinstance(by, Mapping) else by for row in rows]
            seconds = doubles.seconds(state, rows, names, corrects=replace is True)
            standing = _without(state.labels, seconds)
            new_labels(rows, labels, space, standing, replace=replace, ids=lambda: state.claim.units.ids)
            answers = as_answers(dict(zip(rows, map(space.match, labels), strict=True)), by)
            self._adopt(space)
            # With no name, a repeated label may as well be its first labeller's.
            news = [each for each in answers if by or each.label != state.labels.get(each.row)]
            hear(state, news, replace, standing=seconds)

    def withdraw(self, rows: Any, *, by: str | None = None) -> None:
        """Take back these rows' labels, as if they had not been told. The history keeps both steps."""
        with self._lock:
            state = self._state
            with state.changing():
                rows = positions(rows, state.claim.units.count)
                for index, row in enumerate(rows):
                    if row in state.known or row in state.claim.facts:
                        message = "its label is taken as given, so it can be corrected but not withdrawn."
                        raise state.claim.units.ids.refusal(row, index, message)
                state.record(as_answers({row: None for row in rows if row in state.labels}, by))
            state.save()

    def retarget(
        self,
        target: float | str | None = None,
        *,
        budget: int | None = None,
        scope: str | None = None,
        untuned: bool = False,
        max_calls: int | None = None,
        max_cost: float | None = None,
        token_prices: Any = None,
    ) -> None:
        """Go on, with all the labels, to another target, such as a smaller `epsilon`, budget or scope.

        `untuned` declares, as at the start, that no model was made with a look at the earlier labels.
        """
        with self._lock:
            state = self._state
            with state.changing():
                settings = state.settings
                if scope is not None or untuned:
                    settings = state.claim.changed(settings, scope, untuned)
                if target is not None:
                    target = state.claim.checked_target(state.claim.target_field, target)
                    settings = dataclasses.replace(settings, target=target)
                if budget is not None:
                    settings = dataclasses.replace(settings, budget=whole_number("budget", budget))
                if (max_calls, max_cost, token_prices) != (None, None, None):
                    state.allow(state.ledger.allowance.changed(token_prices, max_calls, max_cost))
                state.update(settings)
            self._last_run = None
            state.save()

    def result(self) -> ResultType:
        """What is proved so far. Valid at any moment."""
        with self._current() as state:
            if not state.store.is_older:  # a look is no reason to migrate a file
                self._catch_up()
            budget = state.settings.budget
            if self._last_run is not None and self._last_run[0] == len(state.history):
                budget = self._last_run[1]
            return cast(ResultType, state.result(budget))

    def waiting_on(self) -> list[int]:
        """The unanswered rows that keep later labels from counting."""
        with self._current() as state:
            return list(state.learner().verdict().waiting_on)

    @contextmanager
    def _current(self) -> Iterator[State]:
        with self._lock:
            self._state.recover()
            self._state.refresh()
            yield self._state

    @contextmanager
    def _asking(self, budget: int | None = None) -> Iterator[tuple[State, int | None]]:
        """With the rows that the learner needs at hand. The budget is by default the study's."""
        with self._current() as state:
            budget = state.settings.budget if budget is None else budget
        self._supply.prepare_guess()
        refill(self._current, self._scanning, budget)
        with self._current():
            state.aim_at(budget)
            self._catch_up()
            yield state, state.labels_used if lacks_guess(state) else budget

    def _ready(self, choose: Callable[[list[int]], dict[str, list[int]]]) -> dict[str, list[int]]:
        """Hands of rows that have their outputs. `choose` is told of those that need no grader."""
        passed: list[int] = []
        while True:
            hands = choose(passed)
            if not (settled := self._supply.prepare([row for hand in hands.values() for row in hand])):
                return {key: self._supply.shown_of(hand) for key, hand in hands.items()}
            passed += settled

    @contextmanager
    def _telling(self, new_classes: Any, labels: list[Any]) -> Iterator[tuple[State, Classes | Numbers]]:
        """Under the write lock, with the classes that there will be."""
        with self._lock:
            state = self._state
            with state.changing():
                yield state, self._widened(as_list(new_classes, "new_classes"), labels)
            state.save()

    def _adopt(self, space: Classes | Numbers) -> None:
        if isinstance(space, Classes) and space is not self._state.space:
            store, new = self._state.store, space.names[len(self._state.settings.classes or ()) :]
            store.set_fact("added_classes", [*(store.fact("added_classes") or ()), *new])
            self._state.update(dataclasses.replace(self._state.settings, classes=space.names))

    def _positions(self, rows: Any) -> list[int]:
        """Another program may have fetched more rows."""
        with self._current() as state:
            return positions(rows, state.claim.units.count)

    def _catch_up(self) -> None:
        # This finishes a tell that was cut short; a file that is only readable can do without.
        with suppress(StudyFileError):
            self._state.save()
        self._state.recover()
        self._state.refresh()

    def _widened(self, new_classes: list[Any], labels: list[Any]) -> Any:
        space, settings = self._state.space, self._state.settings
        if not isinstance(space, Classes) or not space.may_grow:
            if new_classes:
                raise TiebreakError("This study cannot take a new class: its labels are fixed by its kind.")
            return space
        return space.extended([*new_classes, *labels] if settings.open_classes else new_classes)


def offer(
    study: Loop[Any],
    rows: list[int],
    labels: list[Any],
    names: Sequence[str | None],
    *,
    replace: bool | Skip = False,
    new_classes: Any = (),
    may_clash: Collection[int] | None = None,
    origins: Sequence[Origin] = (),
    program: str | None = None,
    settle: Callable[[State, list[Label]], bool] | None = None,
) -> dict[int, Clash]:
    """As `tell`, but a label that differs from its row's is kept as a second opinion, and given back.

    If rows that `may_clash` are given, a clash on any other refuses the lot. `settle` sees the labels
    first, under the same lock, and says whether it has dealt with them.
    """
    with study._telling(new_classes, labels) as (state, space):

        def ids() -> Ids:
            return state.claim.units.ids

        seconds = doubles.seconds(state, rows, list(map(labeller, names)), corrects=replace is True)
        if may_clash is not None:
            standing = _without(state.labels, seconds.union(may_clash))
            new_labels(rows, labels, space, standing, replace=replace, ids=ids)
        told = list(matched(rows, labels, space, ids))
        if settle is not None and settle(state, told):
            return {}
        answers = dated(rows, told, names)
        study._adopt(space)
        if program is not None:
            note_programs(state.store, answers[0].by, [program])
        clashes = hear(state, answers, replace, origins, standing=seconds)
        return {place: clash for place, clash in clashes.items() if rows[place] not in seconds}


def _without(labels: Mapping[int, Label], rows: Collection[int]) -> Mapping[int, Label]:
    return {row: label for row, label in labels.items() if row not in rows} if rows else labels


def doubles_for(study: Loop[Any], by: str | None, exclude: Any = ()) -> list[int]:
    with study._current() as state:
        barred = set(positions(() if exclude is None else exclude, state.claim.units.count)) if by else ()
        return [row for row in doubles.owed(state, by) if row not in barred]


def prepare(study: Loop[Any], batch: int | None) -> None:
    """Get what has to come before the next label: a judge's guess, or more rows of a table."""
    study._supply.pipeline.batch = batch
    study.ask(0)


def runs_alone(study: Loop[Any]) -> bool:
    with study._current() as state:
        return labels_itself(state)


def allowance_of(study: Loop[Any]) -> Allowance:
    with study._current() as state:
        return state.ledger.allowance


def claim_of(study: Loop[Any]) -> Claim:
    """For the package's own use."""
    return study._state.claim


def restore(study: Loop[Any], earlier: Answer) -> None:
    """Undo a correction. The answer before it is written again as it was, with its name and time."""
    with study._telling((), []) as (state, _):
        state.record([earlier])


def programs_of(study: Loop[Any]) -> dict[int, Sequence[str]]:
    with study._current() as state:
        return programs_by_row(state.store, state.history)


def settings_of(study: Loop[Any]) -> Settings:
    with study._current() as state:
        return state.settings


def undone_classes(study: Loop[Any]) -> set[Label]:
    with study._current() as state:
        return state.undone_classes()


def space_of(study: Loop[Any]) -> Classes | Numbers:
    return study._state.space


def takes_new_classes(study: Loop[Any]) -> bool:
    return isinstance(space := study._state.space, Classes) and space.may_grow
