"""Labelling in a terminal, with the page's keys."""

import secrets
import shutil
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import click

from tiebreak.cli.keyboard import DOWN, ENTER, ESCAPE, LEFT
from tiebreak.cli.output import printable
from tiebreak.cli.prompt import Choice, Prompt
from tiebreak.errors import StudyFileError, TiebreakError
from tiebreak.labelling import cards
from tiebreak.labelling.keys import HISTORY, LATER, NOTE, QUIT, UNDO
from tiebreak.labelling.progress import current_reading
from tiebreak.labelling.session import Overtaken, Session, Taken, UndoStep
from tiebreak.labelling.waiting import KEPT, hold_text
from tiebreak.phrases import quoted
from tiebreak.study.answers import labeller
from tiebreak.study.handing import holds_of
from tiebreak.study.history import answer_text
from tiebreak.study.loop import settings_of
from tiebreak.study.review import Moment, Review
from tiebreak.study.reviewing import review_of, write_note

_HISTORY_PAGE = 9
_INDENT = "    "
_LATER = "Later"


class _Given(NamedTuple):
    row: int
    text: str
    step: UndoStep | None
    """By which to undo it. None if it changed nothing, or put the row off."""


class Terminal:
    def __init__(self, session: Session, keys: Iterator[str], by: str | None) -> None:
        self._session, self._study, self._keys, self._by = session, session.study, keys, by
        self._words = cards.words(session.study)
        self._seat = secrets.token_hex(8)
        session.names[self._seat] = labeller(by)
        self._hand: list[int] = []
        self._shown: int | None = None
        self._ahead: list[int] = []
        self._next_reading = 0.0
        self._prompt = Prompt(session, self._key)
        self._given: list[_Given] = []

    def run(self) -> None:
        """Label until the study has finished, or the labeller has. One that already had can be corrected."""
        reviewing = self._session.finished
        if rubric := settings_of(self._study).rubric:
            _say_block(f"How to {self._words.label}", rubric, bold=True)
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                self._deal()
                if self._hand:
                    self._label(self._hand[0])
                elif self._session.finished:
                    if not reviewing:
                        return
                    self._shown = None
                    _say("\nThe study has finished. [h] history, to correct it  [u] undo  [q] quit")
                    self._act(self._one_of(HISTORY, UNDO, LEFT, QUIT))
                else:
                    self._wait()

    def _wait(self) -> None:
        self._shown = None
        holds = dict(zip("123456789", holds_of(self._study).items(), strict=False))
        _say(f"\nThe study has no other {self._words.unit} to give out for now, so it must wait.")
        for number, (_, hold) in holds.items():
            _say(f"[{number}] {hold_text(self._study, hold)}")
        _say("A number releases those; any other key looks again; q quits.", dim=True)
        if (pressed := self._key()) not in holds:
            self._act(pressed)
        elif self._try(lambda: self._session.release(holds[pressed][0])):
            _say(f"Released. {KEPT}", fg="green")

    def _deal(self) -> None:
        """The row shown during a save stays first, whoever has it now: keys may be waiting for it."""
        ahead, self._ahead = self._ahead, []
        hand = self._session.deal(self._seat, ahead)
        self._hand = list(dict.fromkeys([*ahead, *hand])) if hand else []

    def _label(self, row: int) -> None:
        self._show(row)
        self._show_progress()
        choice = self._prompt.choice()
        if isinstance(choice, str):
            if choice == LATER:
                self._session.put_off(self._seat, row)
                self._given.append(_Given(row, _LATER, None))
                self._shown = None
                _say(f"It will come back, as it still needs a {self._words.label}.", fg="yellow")
            elif choice == NOTE:
                self._note(row)
                self._ahead = [row]
            self._act(choice)
            return
        if len(self._hand) > 1 and not choice.new:
            self._ahead = [self._hand[1]]
            self._show(self._hand[1])
        self._save(row, choice)

    def _act(self, pressed: str) -> None:
        if pressed.lower() == QUIT:
            raise EOFError
        if pressed.lower() in (UNDO, LEFT):
            self._undo()
        elif pressed.lower() == HISTORY:
            self._history()

    def _save(self, row: int, choice: Choice, seen: Moment | None = None) -> None:
        """With the moment at which its label was `seen`, it is a correction."""
        label, new = choice
        text, taken = cards.label_text(label), Taken(None)

        def save() -> None:
            nonlocal taken
            taken = self._session.answer(
                self._seat, row, label, by=self._by, seen=seen, correct=seen is not None, new=new
            )

        if self._try(save):
            said = f"Saved {self._named(row)}: {text}"
            _say(taken.notice or said, fg="yellow" if taken.notice else "green")
        self._given.append(_Given(row, text, taken.step))

    def _note(self, row: int) -> None:
        earlier = review_of(self._study).notes.get(row, {}).get(labeller(self._by), "")
        text = self._prompt.line("Note", earlier)
        if text is not None and self._try(lambda: write_note(self._study, row, text, self._by)):
            _say(f"Saved your note on {self._named(row)}.", fg="green")

    def _undo(self) -> None:
        """Always of the last answer, so that it never reaches past one that changed nothing."""
        if not self._given:
            _say("There is nothing to undo here. To change an earlier answer, use the history.")
            return
        row, text, step = given = self._given.pop()
        answer = f"{quoted(text)} for {self._named(row)}"
        if step is None and text is _LATER:
            self._session.bring_back(self._seat, row)
        elif step is None:
            _say(f"Your answer {answer} changed no {self._words.label}, so nothing was undone.", fg="yellow")
        elif self._try(lambda: self._session.undo(self._seat, step, by=self._by)):
            _say(f"Undid {answer}.", fg="green")
        elif self._session.last_step(self._seat) == step:
            self._given.append(given)  # it still stands, so it is still the one to undo

    def _try(self, change: Callable[[], None]) -> bool:
        while True:
            try:
                change()
            except Overtaken as error:
                _say(str(error), fg="yellow")
                return False
            except TiebreakError as error:
                _say(f"Not saved. {error}", fg="red", bold=True)
                self._ahead = []
                if not isinstance(error, StudyFileError):
                    return False
                _say("Enter tries again; Esc discards it; q quits.")
                if (pressed := self._one_of(ENTER, ESCAPE, QUIT)) != ENTER:
                    self._act(pressed)
                    return False
            else:
                return True

    def _history(self) -> None:
        """Open disagreements come first."""
        review, self._shown = review_of(self._study), None
        disputed = set(review.open_rows)
        answers = sorted(
            self._session.labelled(labeller(self._by)), key=lambda each: each.row not in disputed
        )
        if not answers:
            _say(f"No {self._words.unit} has a {self._words.label} yet.")
        for start in range(0, len(answers), _HISTORY_PAGE):
            page = {str(n): answer for n, answer in enumerate(answers[start : start + _HISTORY_PAGE], 1)}
            _say("\nHistory", bold=True)
            for number, (row, label, by, _) in page.items():
                fields, own = cards.fields(self._study, row)
                summary = cards.summary(list(fields.values()), list(own.values()))[:60]
                _say(f"[{number}] {cards.label_text(label)} · {self._named(row)} · {by} · {summary}")
                _say_remarks(review, row)
            self._session.reveal(self._seat, [answer.row for answer in page.values()])
            _say(f"A number corrects that {self._words.unit}; ↓ shows older ones; Esc goes back.", dim=True)
            if (pressed := self._one_of(*page, DOWN, ESCAPE, HISTORY, QUIT)) in page:
                row, label, _, _ = page[pressed]
                self._show(row, f" · correcting {cards.label_text(label)}; Esc keeps it")
                if row in disputed:
                    _say(f"Giving the same {self._words.label} again upholds it.", fg="yellow")
                if isinstance(choice := self._prompt.choice(correcting=True), Choice):
                    self._save(row, choice, review.moment)
                elif choice == NOTE:
                    self._note(row)
            if pressed == QUIT:
                raise EOFError
            if pressed != DOWN:
                return

    def _key(self) -> str:
        if (pressed := next(self._keys, None)) is None:
            raise EOFError
        # Between a left and a right output, the arrow would be meant as an answer, and not as an undo.
        return self._key() if pressed == LEFT and self._session.claim.units.sides else pressed

    def _one_of(self, *keys: str) -> str:
        while (pressed := self._key().lower()) not in keys:
            pass
        return pressed

    def _show(self, row: int, remark: str = "") -> None:
        if row == self._shown:
            return
        self._shown = row
        _say(f"\n{self._words.unit.capitalize()} {self._study.ids[row]}{remark}", bold=True)
        fields, own = cards.fields(self._study, row)
        for name, text in fields.items():
            if len(brief := f"  {name}: {text}") <= _width() and "\n" not in brief:
                _say(brief)
            else:
                _say_block(name, text, dim=True)
        for name, text in own.items():
            _say_block(name, text, bold=True)
        if scale := cards.scale(self._study):
            _say(f"{self._words.choices.capitalize()} run {scale}.", fg="cyan")
        classes, others = self._prompt.legend()
        if classes:
            _say(classes, fg="cyan")
        _say(others, dim=True)

    def _named(self, row: int) -> str:
        return f"{self._words.unit} {self._study.ids[row]}"

    def _show_progress(self) -> None:
        if (start := time.monotonic()) < self._next_reading:
            return
        _say(str(current_reading(self._study)), dim=True)
        # Where the bound is slow to work out, it is shown less often.
        self._next_reading = start + 10 * (time.monotonic() - start)


def _say(text: str, **style: Any) -> None:
    click.secho(printable(text), **style)


def _say_remarks(review: Review, row: int) -> None:
    if dispute := review.disputes.get(row):
        against = ", ".join(map(answer_text, dispute.others))
        _say(f"{_INDENT}Disagreement, {dispute.state}: against {against}", fg="yellow")
    for by, text in review.notes.get(row, {}).items():
        _say(f"{_INDENT}Note by {by}: {text}", dim=True)


def _width() -> int:
    return max(shutil.get_terminal_size().columns, 20)


def _say_block(name: str, text: str, **style: Any) -> None:
    _say(f"  {name}", **style)
    for line in text.expandtabs(4).splitlines():
        # The rest of a long line of code stays under its start.
        indent = _INDENT + " " * min(len(line) - len(line.lstrip(" ")), _width() // 2)
        _say(textwrap.fill(printable(line), _width(), initial_indent=_INDENT, subsequent_indent=indent))
