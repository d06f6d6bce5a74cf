"""Reading single keys, from a terminal or from a pipe.

A stray key here is a saved label. prompt_toolkit and blessed turn an escape sequence that they do not know
into letters and digits; readchar and click's getchar drop what is typed between two reads.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tiebreak.errors import TiebreakError

ENTER, ESCAPE, BACKSPACE, LEFT, UP, DOWN = "enter", "escape", "backspace", "left", "up", "down"

_ARROWS = {"D": LEFT, "A": UP, "B": DOWN}
_NAMES = {
    **{f"\x1b{lead}{letter}": name for lead in "[O" for letter, name in _ARROWS.items()},
    **dict(
        zip(("\xe0K", "\xe0H", "\xe0P") if sys.platform == "win32" else (), (LEFT, UP, DOWN), strict=False)
    ),
    **{"\r": ENTER, "\n": ENTER, "\x1b": ESCAPE, "\x7f": BACKSPACE, "\b": BACKSPACE, "\t": DOWN},
}
# An escape sequence is one key; read letter by letter, it would press several.
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|.", re.DOTALL)
_END_OF_INPUT = "\x04"


@contextmanager
def keyboard() -> Iterator[Iterator[str]]:
    """The keys pressed: a printable character, or one of the names above."""
    if not sys.stdin.isatty():
        try:
            yield _keys(iter(sys.stdin))
        except UnicodeDecodeError:
            raise TiebreakError(
                f"The piped keys are not {sys.stdin.encoding} text. Save them in that encoding."
            ) from None
    elif sys.platform == "win32":
        yield (_NAMES.get(key, key) for key in iter(click.getchar, ""))
    else:
        import termios
        import tty

        # Set once for the whole sitting, so that a key pressed during a save is kept.
        terminal = sys.stdin.fileno()
        settings = termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        try:
            yield _keys(iter(lambda: os.read(terminal, 4096).decode(sys.stdin.encoding, "ignore"), ""))
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, settings)


def _keys(chunks: Iterator[str]) -> Iterator[str]:
    for chunk in chunks:
        for key in _KEY.findall(chunk):
            if key == _END_OF_INPUT:
                return
            if key in _NAMES or key.isprintable():
                yield _NAMES.get(key, key)
