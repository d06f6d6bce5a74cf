"""What may be repeated of a program's command line. It can hold a key, so only harmless words are kept."""

import os
import re
import shlex
import shutil
from itertools import groupby, pairwise
from pathlib import PurePath

_SCRIPT = re.compile(r"[\w./~ -]+\.(py|js|mjs|cjs|ts|sh|rb|pl|php|R|jl|jar)")
_LOCAL = re.compile(r"\./[\w./-]+")
_MODULE = re.compile(r"[A-Za-z_][\w.]*")
_OPTION = re.compile(r"-\w|--[a-z-]+")
_ASSIGNMENT = re.compile(r"\w+=")
_SEPARATORS = "();|&\n"
_HELPERS = {"cd", "env", "export", "set", "source", ".", "cat", "echo", "printf", "sleep", "tee"}


def program_name(command: str) -> str:
    """Such as "python judge.py": each program that it runs, with its script and no other argument."""
    steps = groupby(_words(command), lambda word: not word.strip(_SEPARATORS))
    names = (_step_name(list(words)) for is_separator, words in steps if not is_separator)
    return ", ".join(dict.fromkeys(filter(None, names)))


def repeatable(command: str) -> str:
    """The command if it is only programs, files and options without values, and otherwise a stand-in."""
    words = _words(command)
    harmless = all(
        shutil.which(word) or os.access(word, os.F_OK) or _OPTION.fullmatch(word) for word in words
    )
    return command if words and harmless else "COMMAND"


def _step_name(words: list[str]) -> str:
    while words and (_ASSIGNMENT.match(words[0]) or words[0] == "env"):
        del words[0]
    if not words or words[0] in _HELPERS:
        return ""
    program = PurePath(words[0]).name if shutil.which(words[0]) or _LOCAL.fullmatch(words[0]) else ""
    for before, word in pairwise(words):
        if before == "-m" and program.startswith("python") and _MODULE.fullmatch(word):
            return f"{program} -m {word}"
        if _SCRIPT.fullmatch(word):
            return f"{program} {PurePath(word).name}".strip()
    return program


def _words(command: str) -> list[str]:
    words = shlex.shlex(command.replace("\\\n", ""), posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace, words.whitespace_split, words.commenters = " \t\r", True, ""
    try:
        return list(words)
    except ValueError:  # quotes that only the shell understands
        return []
