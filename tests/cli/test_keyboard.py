import os
import select
import sys
from itertools import islice

import pytest

from tiebreak.cli.keyboard import BACKSPACE, ENTER, ESCAPE, LEFT, UP, keyboard

termios = pytest.importorskip("termios")


@pytest.fixture
def press(monkeypatch):
    """A function that types into a pseudo-terminal, which stands in for standard input."""
    ours, theirs = os.openpty()

    def press(text):
        os.write(ours, text.encode())
        assert select.select([theirs], [], [], 60)[0]

    with os.fdopen(theirs, encoding="utf-8") as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        yield press
    os.close(ours)


@pytest.mark.parametrize(
    ("typed", "pressed"),
    [
        ("12é\r\x7f", ["1", "2", "é", ENTER, BACKSPACE]),
        ("\x1b[D\x1bOA", [LEFT, UP]),
        ("\x1b[32~\x1b[1;10D\x1b[I", []),
        ("\x1bq", [ESCAPE, "q"]),
    ],
    ids=["burst", "arrows", "unknown sequences", "escape then a letter"],
)
def test_each_key_counts_once_until_ctrl_d(press, typed, pressed):
    with keyboard() as keys:
        press(typed + "\x04")
        assert list(keys) == pressed


def test_a_lone_escape_and_keys_pressed_between_reads_arrive(press):
    with keyboard() as keys:
        press("\x1b")
        assert next(keys) == ESCAPE
        press("12")
        assert list(islice(keys, 2)) == ["1", "2"]


def test_an_interrupt_restores_the_terminal_and_leaves_no_keys_for_the_shell(press):
    settings = termios.tcgetattr(sys.stdin)
    with pytest.raises(KeyboardInterrupt), keyboard():
        press("12\n")
        raise KeyboardInterrupt
    assert termios.tcgetattr(sys.stdin) == settings
    assert not select.select([sys.stdin], [], [], 0)[0]
