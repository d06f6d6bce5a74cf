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
from tiebreak.labelling.keys import HISTORY, QUIT, UNDO
from tiebreak.labelling.progress import current_reading
from tiebreak.labelling.session import Overtaken, Session
from tiebreak.phrases import quoted
from tiebreak.study.answers import labeller
from tiebreak.study.loop import settings_of

_HISTORY_PAGE = 9
_INDENT = "    "


class _Given(NamedTuple):
    row: int
    text: str
    line: int | None
    """By which to undo it. None if it changed nothing."""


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
                    self._shown = None
                    held = f"Other {self._words.labeller}s hold every {self._words.unit} that is needed now."
                    _say(f"{held} Any key looks again; q quits.")
                    self._act(self._key())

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

    def _save(self, row: int, choice: Choice, correct: bool = False) -> None:
        label, new = choice
        text, line = cards.label_text(label), None

        def save() -> None:
            nonlocal line
            line = self._session.answer(self._seat, row, label, by=self._by, correct=correct, new=new)

        if self._try(save):
            _say(f"Saved {self._named(row)}: {text}", fg="green")
        repeated = any(line == earlier.line for earlier in self._given)
        self._given.append(_Given(row, text, None if repeated else line))

    def _undo(self) -> None:
        """Always of the last answer, so that it never reaches past one that changed nothing."""
        if not self._given:
            _say("There is nothing to undo here. To change an earlier answer, use the history.")
            return
        row, text, line = given = self._given.pop()
        answer = f"{quoted(text)} for {self._named(row)}"
        if line is None:
            _say(f"Your answer {answer} changed no {self._words.label}, so nothing was undone.", fg="yellow")
        elif self._try(lambda: self._session.undo(self._seat, line, by=self._by)):
            _say(f"Undid {answer}.", fg="green")
        elif (step := self._session.last_step(self._seat)) and step.line == line:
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
        answers, self._shown = self._session.labelled(labeller(self._by)), None
        if not answers:
            _say(f"No {self._words.unit} has a {self._words.label} yet.")
        for start in range(0, len(answers), _HISTORY_PAGE):
            page = {str(n): answer for n, answer in enumerate(answers[start : start + _HISTORY_PAGE], 1)}
            _say("\nHistory", bold=True)
            for number, (row, label, by, _) in page.items():
                fields, own = cards.fields(self._study, row)
                summary = cards.summary(list(fields.values()), list(own.values()))[:60]
                _say(f"[{number}] {cards.label_text(label)} · {self._named(row)} · {by} · {summary}")
            _say(f"A number corrects that {self._words.unit}; ↓ shows older ones; Esc goes back.", dim=True)
            if (pressed := self._one_of(*page, DOWN, ESCAPE, HISTORY, QUIT)) in page:
                row, label, _, _ = page[pressed]
                self._show(row, f" · correcting {cards.label_text(label)}; Esc keeps it")
                if isinstance(choice := self._prompt.choice(correcting=True), Choice):
                    self._save(row, choice, correct=True)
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


def _width() -> int:
    return max(shutil.get_terminal_size().columns, 20)


def _say_block(name: str, text: str, **style: Any) -> None:
    _say(f"  {name}", **style)
    for line in text.expandtabs(4).splitlines():
        # The rest of a long line of code stays under its start.
        indent = _INDENT + " " * min(len(line) - len(line.lstrip(" ")), _width() // 2)
        _say(textwrap.fill(printable(line), _width(), initial_indent=_INDENT, subsequent_indent=indent))
