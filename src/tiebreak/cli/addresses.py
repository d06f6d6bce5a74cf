"""Stopping a misplaced address, before its password can reach a message, a study or a file's name."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

import click

from tiebreak.engines.opening import URL
from tiebreak.errors import TiebreakError
from tiebreak.phrases import without_passwords

# As a URL does, or PostgreSQL's host=... port=..., or ODBC's Server=...;Port=...
_STARTS_AS_AN_ADDRESS = re.compile(r"\s*([^\s=]{2,}:|(host|port|dbname|user|password) *=|\w+=[^\s;]*;\w)")


def refuse_misplaced(command: click.Command, words: Sequence[str]) -> None:
    """Works on the words as typed, since click would repeat a value, or split it at its commas."""
    options = [each for each in command.params if isinstance(each, click.Option) and not each.is_flag]
    flags = {flag for each in options for flag in each.opts}
    for before, word in pairwise(["", *words]):
        flag, _, value = word.partition("=")
        if flag not in flags:
            flag, value = before if before in flags else "", word
        if without_passwords(value) != value and not _belongs(flag, value):
            raise TiebreakError(
                f"{f'The value of {flag}' if flag else 'An argument'} seems to hold a password, so it is not "
                "repeated here. Give a database as postgresql://user@host/database, in place of FILE or "
                "after --source, and put its password in the variable PGPASSWORD."
            )


def _belongs(flag: str, value: str) -> bool:
    if flag == "--oracle":  # a program may be given an address
        return not _STARTS_AS_AN_ADDRESS.match(value)
    # Where a URL is not wanted, or is of another kind, that is said without repeating it.
    return bool(flag in ("", "--source", "--add") and URL.match(value)) or os.path.exists(value)  # noqa: PTH110
