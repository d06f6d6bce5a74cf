"""Fetching more rows for a study whose table stays in a database."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from tiebreak.errors import SourceError
from tiebreak.study.state import State

_ADVICE = (
    "The study needs more rows than it has fetched. Every label is kept. Try again, or say where the table "
    "is with `tiebreak continue --source` (in Python, tiebreak.load(path, source=table))."
)


def refill(
    current: Callable[[], AbstractContextManager[State]], scanning: threading.Lock, budget: int | None
) -> None:
    """Until the learner waits for no row. A scan may be long, so the study is free for others meanwhile."""
    while True:
        with current() as state:
            state.aim_at(budget)
            if (budget is not None and state.labels_used >= budget) or not state.waits_for_rows():
                return
            claim = state.claim
            list(claim.data.values())  # read now, since the file is for one thread at a time
        with scanning:
            if state.claim is claim:
                try:
                    data = claim.source.more_rows(claim.keys, state.source)
                except SourceError as error:
                    raise type(error)(f"{error} {_ADVICE}") from None
                with current():
                    state.add_rows(claim, data)
