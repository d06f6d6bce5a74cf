"""Running a study to its end with no person: by an oracle, or by its own models and judge."""

import itertools
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tiebreak.errors import StudyFileError, TiebreakError
from tiebreak.limits import whole_number
from tiebreak.study.answers import as_list, labeller
from tiebreak.study.handing import dealt, hand_out, holding
from tiebreak.study.loop import Loop, offer
from tiebreak.study.needs import labels_itself, logged_verdicts
from tiebreak.study.programs import ORACLE, REHEARSAL, UNNAMED

# Rows at a time, where their labels are in the table.
_FREE_BATCH = 500


def run(
    study: Loop[Any],
    oracle: Callable[[list[int]], Any] | None,
    batch: int | None,
    budget: int | None,
    by: str,
) -> None:
    batch = study._supply.pipeline.batch = None if batch is None else whole_number("batch", batch, 1)
    with study._current() as state:
        budget = state.settings.budget if budget is None else whole_number("budget", budget)
        if not (callable(oracle) or (oracle is None and labels_itself(state))):
            raise TiebreakError(
                f"oracle must be a function from rows to labels; got {type(oracle).__name__}."
                + " Or trust the judge, with trust_judge=True." * ("judge" in state.settings.options)
            )
        if oracle is None and "verdicts" in state.claim.data:
            oracle, batch = logged_verdicts(state), batch or _FREE_BATCH
    key = f"oracle {secrets.token_hex(8)}"
    try:
        if oracle is None:
            _label_by_calls(study, key, budget)
        else:
            _consult(study, oracle, {key: labeller(by)}, batch or 1, budget)
    finally:
        with suppress(StudyFileError), holding(study) as holds:
            for own in [each for each in holds if each.startswith(key)]:
                del holds[own]
    study._last_run = len(study._state.history), budget


def _consult(
    study: Loop[Any], oracle: Callable[[list[int]], Any], name: dict[str, str], batch: int, budget: int | None
) -> None:
    ((key, by),) = name.items()
    program = getattr(oracle, "__name__", UNNAMED).replace("<lambda>", UNNAMED) if by == ORACLE else by
    unnoted = None if by == REHEARSAL else program
    while rows := hand_out(study, "oracle", name, batch, budget=budget)[key]:
        labels = as_list(oracle(list(rows)), "labels")
        offer(study, rows, labels, [by] * len(rows), program=unnoted)
        unnoted = None


def _label_by_calls(study: Loop[Any], key: str, budget: int | None) -> None:
    turns = itertools.count()

    def next_rows(count: int, under_way: list[int]) -> list[int]:
        own = f"{key} {next(turns)}"
        return dealt(study, "oracle", {own: ORACLE}, count, budget, (), under_way)[own]

    study._supply.label(next_rows)
