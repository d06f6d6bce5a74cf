"""Handing a study's rows to their holders, and taking them back."""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tiebreak.errors import StudyFileError
from tiebreak.study import dealing, doubles
from tiebreak.study.holds import Hold, Kind
from tiebreak.study.lookahead import lagging
from tiebreak.study.loop import Loop, settings_of


def hand_out(
    study: Loop[Any],
    kind: Kind,
    names: Mapping[str, str],
    count: int,
    *,
    budget: int | None = None,
    keep: Sequence[int] = (),
    exclude: Sequence[int] = (),
) -> dict[str, list[int]]:
    """Choose rows for these holders and hold them, in one step. `budget` is by default the study's."""
    return study._ready(lambda passed: dealt(study, kind, names, count, budget, keep, [*exclude, *passed]))


def dealt(
    study: Loop[Any],
    kind: Kind,
    names: Mapping[str, str],
    count: int,
    budget: int | None,
    keep: Sequence[int],
    exclude: Sequence[int],
) -> dict[str, list[int]]:
    with study._asking(budget) as (state, budget), study._holds.changing() as holds:
        return dealing.deal(
            state, study._lookahead, holds, kind, names, count, budget, keep=keep, exclude=exclude
        )


def hand_out_seconds(
    study: Loop[Any],
    kind: Kind,
    holder: tuple[str, str],
    by: str | None,
    count: int,
    *,
    keep: Sequence[int] = (),
    exclude: Sequence[int] = (),
) -> list[int]:
    """Hold rows that wait for a second labeller: those in `keep`, or else up to `count` others.

    `holder` is a key and a name.
    """
    if "double" not in settings_of(study).options:
        return []
    key, name = holder
    with holding(study) as holds:
        state = study._state
        hold = holds.setdefault(key, Hold.starting(kind, name, [], len(state.history)))
        taken = {*exclude, *(row for other in holds.values() if other is not hold for row in other.seconds)}
        free = dict.fromkeys(row for row in doubles.owed(state, by) if row not in taken)
        kept = [row for row in keep if row in free]
        hold.seconds = kept or [row for row in dict.fromkeys([*hold.seconds, *free]) if row in free][:count]
        return hold.seconds


def next_free(study: Loop[Any], count: int, exclude: Sequence[int]) -> list[int]:
    """The rows that a sheet would get if no other sheet were out. Nothing comes to hold them."""

    def choose(passed: list[int]) -> dict[str, list[int]]:
        with study._asking() as (state, budget):
            holds = {
                key: copy.copy(hold) for key, hold in study._holds.read().items() if hold.kind != "sheet"
            }
            barred = [*exclude, *passed]
            return dealing.deal(
                state, study._lookahead, holds, "sheet", {"": ""}, count, budget, exclude=barred
            )

    return study._ready(choose)[""]


@contextmanager
def holding(study: Loop[Any]) -> Iterator[dict[str, Hold]]:
    """The holds, to edit. Any other use of the study meanwhile would let go of its lock."""
    with study._current(), study._holds.changing() as holds:
        yield holds


def overdue_rows(study: Loop[Any]) -> set[int]:
    with study._current():
        return study._holds.overdue_rows()


def take_back(study: Loop[Any], rows: Collection[int]) -> None:
    """Clear the rows that a sheet has answered from the record."""
    with suppress(StudyFileError), study._current(), study._holds.changing(set(rows)):
        pass


def holds_of(study: Loop[Any]) -> dict[str, Hold]:
    with study._current():
        return study._holds.read()


def holding_up(study: Loop[Any]) -> dict[str, Hold]:
    """The holds that keep later labels from counting."""
    with study._current() as state:
        holds = study._holds.read()
        rows = lagging(state, holds.values())
        rows &= {*state.learner().verdict().waiting_on} if rows else set()
        return {key: hold for key, hold in holds.items() if not rows.isdisjoint(hold.rows)}


def must_wait(study: Loop[Any], budget: int | None = None) -> bool:
    """Whether a newcomer would get no rows, though the study needs some. By default, on its own budget."""
    with study._current() as state:
        holds, budget = study._holds.read(), state.settings.budget if budget is None else budget
        return dealing.is_all_held(state, study._lookahead, holds.values(), budget)
