"""What a study keeps of the arguments that name a judge or a rubric."""

import os
from pathlib import Path
from typing import Any

from tiebreak.data.files.decoding import open_text
from tiebreak.data.files.shelf import IN_MEMORY
from tiebreak.errors import TiebreakError
from tiebreak.limits import MAX_PROMPT_BYTES
from tiebreak.study.loop import Loop, settings_of


def judge_option(judge: Any, rubric: Any, *, trusted: Any, has_guess: bool) -> dict[str, Any]:
    """For a judge that is to be called. A trusted column is read with the models' outputs."""
    if judge is None:
        if trusted and not has_guess:
            raise TiebreakError(
                "There is no judge to trust. Name a model with --judge, or a column of its verdicts with "
                "--guess (in Python, judge= or guess=)."
            )
        return rubric_option(rubric)
    if not isinstance(judge, str) or not judge.strip():
        raise TiebreakError(f"judge must be a model's name; got {type(judge).__name__}.")
    if has_guess:
        raise TiebreakError("The judge takes the place of the guess. Give one of the two.")
    if rubric is None:
        raise TiebreakError(
            "The judge needs a file that says how to judge: give --rubric (in Python, rubric=)."
        )
    named = {"name": f"the judge {judge}", "model": judge}
    return {"judge": named | rubric_option(rubric) | {"trusted": bool(trusted)}}


def rubric_option(rubric: Any) -> dict[str, str]:
    if rubric is None:
        return {}
    if not isinstance(rubric, str | os.PathLike):
        raise TiebreakError(f"rubric must be a file or a text; got {type(rubric).__name__}.")
    # One word is a file's name that may be misspelt, and no rubric.
    is_file = isinstance(rubric, os.PathLike) or len(rubric.split()) < 2 or os.path.isfile(rubric)  # noqa: PTH113
    if not is_file and len(str(rubric).encode()) > MAX_PROMPT_BYTES:
        raise TiebreakError(f"The rubric is over the limit of {MAX_PROMPT_BYTES:,} bytes for instructions.")
    return {"rubric": instructions(Path(rubric)) if is_file else str(rubric)}


def rubric_of(earlier: Loop[Any]) -> dict[str, str]:
    """As an option, for a study that goes on with its labels."""
    return {"rubric": rubric} if (rubric := settings_of(earlier).rubric) else {}


def instructions(path: Path) -> str:
    """A rubric or a prompt."""
    try:
        if path.stat().st_size > MAX_PROMPT_BYTES:
            raise TiebreakError(f"{path} is over the limit of {MAX_PROMPT_BYTES:,} bytes for instructions.")
        text = open_text(path, None, IN_MEMORY)[0].read()
    except OSError as error:
        raise TiebreakError(f"Cannot read {path}: {error.strerror}.") from None
    if not text.strip():
        raise TiebreakError(f"{path} is empty. Write the instructions in it.")
    return "\n".join(text.strip().splitlines())
