"""Adding to what is said of a study's rows: notes, rulings, and the undoing of either kind of word."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tiebreak.errors import AnswerError
from tiebreak.study.answers import labeller, now, positions
from tiebreak.study.history import Remark, RemarkKind
from tiebreak.study.loop import Loop
from tiebreak.study.review import Review
from tiebreak.study.state import State

MOST_NOTE_CHARACTERS = 2000


def review_of(study: Loop[Any]) -> Review:
    with study._current() as state:
        return state.review()


@contextmanager
def reviewing(study: Loop[Any]) -> Iterator[State]:
    """Under the write lock, so that what is read is still so when a remark is added."""
    with study._current() as state, state.changing():
        yield state


def remark(state: State, row: int, kind: RemarkKind, value: Any, by: str | None) -> None:
    state.store.add_remarks([Remark(row, kind, value, labeller(by), now())])


def write_note(study: Loop[Any], row: int, text: str, by: str | None) -> None:
    """It takes the place of this labeller's earlier note on the row. No text removes that."""
    if len(text := text.strip()) > MOST_NOTE_CHARACTERS:
        raise AnswerError(f"A note can have up to {MOST_NOTE_CHARACTERS:,} characters. Shorten it.")
    with reviewing(study) as state:
        (row,) = positions(row, state.claim.units.count)
        if state.review().notes.get(row, {}).get(labeller(by), "") != text:
            remark(state, row, "note", text, by)


def uphold(state: State, rows: Sequence[int], by: str | None) -> None:
    """Settle the open disagreements among these rows for their labels."""
    review = state.review()
    for row in sorted({*rows} & {*review.open_rows}):
        remark(state, row, "upheld", {"line": review.lines[row][-1], "opinions": review.moment.opinions}, by)
