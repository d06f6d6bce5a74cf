"""Everything that reaches the terminal. Users' text is never markup or a control code."""

import json
import re
import shlex
import shutil
import sys
import textwrap
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from tiebreak.errors import TiebreakWarning
from tiebreak.phrases import without_passwords

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SECONDS_BETWEEN_LOG_LINES = 10
_WIDEST = 110


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(*lines: str, err: bool = False) -> None:
    """Print lines, wrapped if a person is watching. Indented lines, such as commands, stay whole."""
    stream = sys.stderr if err else sys.stdout
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    for line in "\n".join(map(printable, lines)).split("\n") if lines else ():
        if stream.isatty() and not line.startswith(" "):
            line = textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        encoding = stream.encoding or "utf-8"
        print(line.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def note(*lines: str) -> None:
    """Print on standard error, which often ends up in a log."""
    say(*map(without_passwords, lines), err=True)


def say_verbatim(text: str) -> None:
    """Unwrapped and in UTF-8, for a file or a page."""
    click.echo(printable(text).encode())


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def command(*words: object) -> str:
    """An indented `tiebreak` command that can be pasted into a shell."""
    texts = (f"./{w}" if isinstance(w, Path) and str(w).startswith("-") else str(w) for w in words)
    return f"  tiebreak {shlex.join(map(without_passwords, texts))}"


@contextmanager
def printing_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="always", category=TiebreakWarning) as caught:
        yield
    note(*(f"Warning: {each.message}" for each in caught or ()))


@contextmanager
def working(doing: str) -> Iterator[Callable[[str], None]]:
    """A spinner in a terminal, a rare line in a log. Yields a function that updates the text."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(printable(doing))) as status:
            yield lambda text: status.update(Text(printable(text)))
        return
    last = time.monotonic()

    def update(text: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            note(text)
            last = time.monotonic()

    yield update
