"""Labelling in a terminal, with the page's keys."""

import secrets
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import click

from tiebreak.cli.keyboard import BACKSPACE, DOWN, ENTER, ESCAPE, LEFT, UP
from tiebreak.cli.output import printable
from tiebreak.errors import StudyFileError, TiebreakError
from tiebreak.labelling import cards
from tiebreak.labelling.keys import CANT_TELL, HISTORY, NEW_CLASS, QUIT, UNDO, class_keys
from tiebreak.labelling.leases import LEASE_SECONDS
from tiebreak.labelling.progress import reading
from tiebreak.labelling.session import Session
from tiebreak.labels import SKIP, key
from tiebreak.phrases import quoted

_HISTORY_PAGE = 9
_MOST_OPTIONS = 8
_INDENT = "    "


class Choice(NamedTuple):
    label: Any
    new: bool = False


class Terminal:
    def __init__(self, session: Session, keys: Iterator[str], by: str | None) -> None:
        self._session, self._study, self._keys, self._by = session, session.study, keys, by
        self._words = cards.words(session.study)
        self._seat = secrets.token_hex(8)
        self._hand: list[int] = []
        self._shown: int | None = None
        self._next_reading = 0.0
        # Whoever began by typing names will go on, and their letters must not turn into keys such as undo.
        self._naming = self._study.classes == []

    def run(self) -> None:
        """Label until the study has finished, or the labeller has."""
        with suppress(EOFError, KeyboardInterrupt):
            while True:
                self._hand = self._session.deal(self._seat)
                if self._hand:
                    self._label(self._hand[0])
                elif self._session.finished:
                    return
                else:
                    self._shown = None
                    held = f"Other {self._words.labeller}s hold every {self._words.unit} that is needed now."
                    _say(f"{held} Any key looks again; q quits.")
                    self._act(self._key())

    def _label(self, row: int) -> None:
        self._show(row)
        self._show_progress()
        asked = time.time()
        choice = self._choice()
        if isinstance(choice, str):
            self._act(choice)
            return
        if time.time() - asked > LEASE_SECONDS:
            self._hand = self._session.deal(self._seat)
        if row not in self._hand:
            gone = f"That {self._words.unit} went to another {self._words.labeller} while you were away."
            _say(f"Not saved. {gone}", fg="yellow")
        else:
            if len(self._hand) > 1 and not choice.new:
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
        if self._try(
            lambda: self._session.answer(self._seat, row, label, by=self._by, correct=correct, new=new)
        ):
            _say(f"Saved {self._named(row)}: {cards.label_text(label)}", fg="green")

    def _undo(self) -> None:
        step = self._session.last_step(self._seat)
        if step is None:
            _say("There is nothing to undo.")
        elif self._try(lambda: self._session.undo(self._seat, step.line, by=self._by)):
            _say(f"Undid your answer for {self._named(step.row)}.", fg="green")

    def _try(self, change: Callable[[], None]) -> bool:
        while True:
            try:
                change()
            except TiebreakError as error:
                _say(f"Not saved. {error}", fg="red", bold=True)
                if not isinstance(error, StudyFileError):
                    return False
                _say("Enter tries again; Esc discards it; q quits.")
                if (pressed := self._one_of(ENTER, ESCAPE, QUIT)) != ENTER:
                    self._act(pressed)
                    return False
            else:
                return True

    def _history(self) -> None:
        answers, self._shown = self._session.labelled(), None
        if not answers:
            _say(f"No {self._words.unit} has a {self._words.label} yet.")
        for start in range(0, len(answers), _HISTORY_PAGE):
            page = {str(n): answer for n, answer in enumerate(answers[start : start + _HISTORY_PAGE], 1)}
            _say("\nHistory", bold=True)
            for number, (row, label, by, _) in page.items():
                fields, own = cards.fields(self._study, row)
                summary = cards.summary(list(fields.values()), own)[:60]
                _say(f"[{number}] {cards.label_text(label)} · {self._named(row)} · {by} · {summary}")
            _say(f"A number corrects that {self._words.unit}; ↓ shows older ones; Esc goes back.", dim=True)
            if (pressed := self._one_of(*page, DOWN, ESCAPE, HISTORY, QUIT)) in page:
                row, label, _, _ = page[pressed]
                self._show(row, f" · correcting {cards.label_text(label)}; Esc keeps it")
                if isinstance(choice := self._choice(correcting=True), Choice):
                    self._save(row, choice, correct=True)
            if pressed == QUIT:
                raise EOFError
            if pressed != DOWN:
                return

    def _choice(self, correcting: bool = False) -> Choice | str:
        """A label, or else the key that was pressed for something other than a label."""
        classes = self._study.classes
        keys = class_keys(classes)
        self._naming = classes == [] or (self._naming and keys is not None)
        if keys is None or self._naming:
            pressed = self._typed(self._naming, [each for each in keys or () if each.isdigit()])
        else:
            pressed = self._key().lower()
        if pressed == ESCAPE or pressed in (keys or ()):
            self._naming = False
        while isinstance(pressed, str):
            if keys and classes and pressed in keys:
                return Choice(classes[keys.index(pressed)])
            if pressed == CANT_TELL:
                return Choice(SKIP)
            if pressed in (UNDO, LEFT, HISTORY, QUIT) or (correcting and pressed == ESCAPE):
                break
            if pressed == NEW_CLASS and self._session.takes_new_classes:
                pressed = self._typed(adding=True)
            elif keys is None and pressed != ESCAPE:
                pressed = self._typed(adding=classes == [])
            else:
                pressed = self._key().lower()
        return pressed

    def _typed(self, adding: bool, keys: Sequence[str] = ()) -> Choice | str:
        """What was typed. Until there is some text, `keys` stay keys."""
        text, turn = "", 0
        prompt = "New class" if adding and not keys else self._words.choice.capitalize()
        if self._study.classes is None:
            prompt = "Number"
        while True:
            options = self._options(text.strip(), adding)
            chosen = options[turn % len(options)] if options else None
            hint = "" if chosen is None or chosen.label == text else f"   → {chosen.label}"
            more = f"  (↓ for {len(options) - 1} more)" if len(options) > 1 else ""
            _redraw(f"{prompt}: {text}", f"{hint}{more}")
            pressed = self._key()
            leaves = pressed == ESCAPE or (not text and pressed in (CANT_TELL, LEFT, *keys))
            if leaves or (not text and pressed == NEW_CLASS and self._session.takes_new_classes):
                _redraw("")
                return pressed
            if pressed == ENTER and chosen is not None:
                _redraw("")
                return chosen
            if pressed == ENTER and text:
                _redraw("")
                _say(f"Not saved. No {self._words.choice} matches {quoted(text)}.", fg="red", bold=True)
            elif pressed in (UP, DOWN):
                turn += 1 if pressed == DOWN else -1
            elif pressed == BACKSPACE or len(pressed) == 1:
                text, turn = text[:-1] if pressed == BACKSPACE else text + pressed, 0

    def _options(self, text: str, adding: bool) -> list[Choice]:
        classes, query = self._study.classes, text.lower()
        if not text:
            return []
        if classes is None:
            return [Choice(text)]
        names = {name: str(name).lower() for name in classes if query in str(name).lower()}
        ranked = sorted(names, key=lambda name: (names[name] != query, not names[name].startswith(query)))
        new = [Choice(text, new=True)] if adding and key(text) not in map(key, classes) else []
        return new + [Choice(name) for name in ranked[:_MOST_OPTIONS]]

    def _key(self) -> str:
        if (pressed := next(self._keys, None)) is None:
            raise EOFError
        return pressed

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
        if own is not None:
            _say_block(self._words.unit, own, bold=True)
        if scale := cards.scale(self._study):
            _say(f"{self._words.choices.capitalize()} run {scale}.", fg="cyan")
        classes = self._study.classes
        if keys := class_keys(classes):
            _say(
                "  ".join(f"[{each}] {name}" for each, name in zip(keys, classes or (), strict=True)),
                fg="cyan",
            )
        new = f"  [{NEW_CLASS}] new class" if self._session.takes_new_classes else ""
        undo, first = (UNDO, "") if keys and not self._naming else ("←", "Esc ")
        _say(f"[?] can't tell  [{undo}] undo  [{first}h] history{new}  [{first}q] quit", dim=True)

    def _named(self, row: int) -> str:
        return f"{self._words.unit} {self._study.ids[row]}"

    def _show_progress(self) -> None:
        if (start := time.monotonic()) < self._next_reading:
            return
        _say(str(reading(self._study.result())), dim=True)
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


def _redraw(line: str, hint: str = "") -> None:
    if sys.stdout.isatty():
        # Wrapping is off meanwhile, so that a long line is still one line to erase.
        click.echo(
            f"\r\x1b[K\x1b[?7l{printable(line)}{click.style(printable(hint), dim=True)}\x1b[?7h", nl=False
        )
