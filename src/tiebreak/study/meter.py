"""Showing calls as they add up: a bar in a terminal or a notebook, and a rare line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Reading = Callable[[], tuple[str, float | None]]
"""Gives what has been spent, and the share of the work that is done if that can be guessed."""

_SECONDS_ON_SCREEN, _SECONDS_IN_A_LOG = 0.5, 10
# A reading may take a search for the bound, which must leave time for the calls.
_PATIENCE = 20


def tell_user(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def metering(reading: Reading, retries: Callable[[], int]) -> Iterator[Callable[[], None]]:
    """Yields a function to call often. A short job shows nothing."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    on_screen = console.is_terminal or console.is_jupyter
    columns = BarColumn(16), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True)
    task = bar.add_task("", total=None)
    pause = _SECONDS_ON_SCREEN if on_screen else _SECONDS_IN_A_LOG
    due = time.monotonic() + pause

    def update() -> None:
        nonlocal due
        if (began := time.monotonic()) < due:
            return
        text, share = reading()
        text += f"; {retries():,} retried" * bool(retries())
        if on_screen:
            bar.update(task, description=text, completed=share or 0, total=None if share is None else 1)
            bar.start()
        else:
            tell_user(text)
        due = time.monotonic() + max(pause, _PATIENCE * (time.monotonic() - began))

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
