"""Getting one label from the keys pressed in a terminal."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from tiebreak.cli.keyboard import BACKSPACE, DOWN, ENTER, ESCAPE, LEFT, UP
from tiebreak.cli.output import printable
from tiebreak.labelling import cards
from tiebreak.labelling.keys import CANT_TELL, HISTORY, LATER, NEW_CLASS, NOTE, QUIT, UNDO, ClassKeys
from tiebreak.labelling.matching import matches
from tiebreak.labelling.session import Session
from tiebreak.labels import SKIP
from tiebreak.phrases import quoted

_MOST_OPTIONS = 8


class Choice(NamedTuple):
    label: Any
    new: bool = False


class Prompt:
    """Where labels are typed, letters and digits are text until Esc turns them into keys, as on the page."""

    def __init__(self, session: Session, key: Callable[[], str]) -> None:
        self._session, self._study, self._key = session, session.study, key
        self._words = cards.words(session.study)
        self._escaped, self._keys = False, ClassKeys()

    def legend(self) -> tuple[str, str]:
        """The classes' keys, and the others."""
        typing, classes = self._typing(), self._class_keys()
        undo, first = ("←", "Esc ") if typing else (UNDO, "")
        new = f"  [{NEW_CLASS}] new class" if self._plus_is_a_key() else ""
        free = {key: name for key, name in ((LATER, "later"), (NOTE, "note")) if key not in classes}
        more = "".join(f"  [{first}{key}] {name}" for key, name in free.items())
        return (
            "  ".join(f"[{each}] {name}" for each, name in classes.items()),
            f"[?] can't tell  [{undo}] undo  [{first}h] history{more}{new}  [{first}q] quit",
        )

    def choice(self, correcting: bool = False) -> Choice | str:
        """A label, or else the key that was pressed for something other than a label."""
        keys = self._class_keys()
        pressed = self._typed() if self._typing() else self._key()
        while isinstance(pressed, str):
            lowered = pressed.lower()
            if lowered in keys:
                return Choice(keys[lowered])
            if pressed == CANT_TELL:
                self._escaped &= bool(keys)
                return Choice(SKIP)
            if lowered in (UNDO, LEFT, HISTORY, LATER, NOTE, QUIT) or (correcting and pressed == ESCAPE):
                self._escaped &= bool(keys) and lowered not in (HISTORY, NOTE)
                return lowered
            if pressed == NEW_CLASS and self._plus_is_a_key():
                pressed = self._typed(adding=True)
            elif self._has_box() and len(pressed) == 1:
                self._escaped = False
                pressed = self._typed(pressed.strip("/ "))
            else:
                self._escaped |= pressed == ESCAPE and self._has_box()
                pressed = self._key()
        return pressed

    def line(self, title: str, text: str) -> str | None:
        """Free text, starting from this one. None if Esc is pressed."""
        while True:
            _redraw(f"{title}: {text}")
            if (pressed := self._key()) in (ENTER, ESCAPE):
                _redraw("")
                return text if pressed == ENTER else None
            text = text[:-1] if pressed == BACKSPACE else text + pressed if len(pressed) == 1 else text

    def _class_keys(self) -> dict[str, Any]:
        classes = self._study.classes or []
        rows = zip(self._keys.of(self._session.offered()) or (), classes, strict=False)
        return {each: name for each, name in rows if each is not None}

    def _has_box(self) -> bool:
        return self._session.names_classes or not self._class_keys()

    def _plus_is_a_key(self) -> bool:
        """Otherwise it is the start of a name, such as +ve."""
        session = self._session
        starts_one = self._has_box() and any(name and name[0] == NEW_CLASS for name in session.offered())
        return session.takes_new_classes and not session.names_classes and not starts_one

    def _typing(self) -> bool:
        return self._has_box() and not self._escaped

    def _typed(self, text: str = "", adding: bool = False) -> Choice | str:
        """What was typed, or a key that an empty line passes on."""
        prompt = "New class" if adding else self._words.choice.capitalize()
        if self._study.classes is None:
            prompt = "Number"
        passed_on = [ESCAPE, CANT_TELL, LEFT, *[NEW_CLASS] * (self._plus_is_a_key() and not adding)]
        options, active = self._options(text, adding)
        while True:
            _redraw(f"{prompt}: {text}", _hint(text, options, active))
            pressed = self._key()
            if not text and pressed in passed_on:
                _redraw("")
                return pressed
            if pressed == ENTER and text:
                _redraw("")
                if active is not None:
                    return options[active]
                fault = f"No {self._words.choice} matches {quoted(text)}."
                if options and options[0].new:
                    fault = f"No class has the key {text}. To add it as a new class, press ↓ first."
                elif options:
                    fault = f"{quoted(text)} may be {quoted(options[0].label)} or a new class. Choose with ↓."
                click.secho(printable(f"Not saved. {fault}"), fg="red", bold=True)
            elif pressed == DOWN and options:
                active = 0 if active is None else (active + 1) % len(options)
            elif pressed == UP and options:
                active = ((active or 0) - 1) % len(options)
            elif pressed in (BACKSPACE, ESCAPE) or len(pressed) == 1:
                text = {BACKSPACE: text[:-1], ESCAPE: ""}.get(pressed, text + pressed)
                options, active = self._options(text.strip(), adding)

    def _options(self, text: str, adding: bool) -> tuple[list[Choice], int | None]:
        """What the text may mean, and the place of the one that Enter takes."""
        classes, naming = self._study.classes, self._session.names_classes
        if not text:
            return [], None
        if classes is None:
            return [Choice(text)], 0
        offered = self._session.offered()
        places, exact, sure, stray = matches(text, offered, self._keys.of(offered))
        options = [Choice(classes[place]) for place in places[:_MOST_OPTIONS]]
        if exact or not (adding or naming):
            return options, 0 if options else None
        active = len(options) if adding or not (options or stray) else 0 if sure else None
        return [*options, Choice(text, new=True)], active


def _hint(text: str, options: list[Choice], active: int | None) -> str:
    if active is None:
        return f"   (↓ to choose among {len(options)})" if options else ""
    label, new = options[active]
    meaning = "   → a new class" if new else "" if label == text else f"   → {label}"
    return meaning + (f"  (↓ for {len(options) - 1} more)" if len(options) > 1 else "")


def _redraw(line: str, hint: str = "") -> None:
    if sys.stdout.isatty():
        # Wrapping is off meanwhile, so that a long line is still one line to erase.
        click.echo(
            f"\r\x1b[K\x1b[?7l{printable(line)}{click.style(printable(hint), dim=True)}\x1b[?7h", nl=False
        )
