"""The logs of evaluation tools, one reader to a file. Each has a `TOOL`, `recognises` and `read`."""

from pathlib import Path

from tiebreak.errors import TiebreakError
from tiebreak.files.logs import inspect_ai, lm_eval, promptfoo
from tiebreak.files.logs.log import Log, opened
from tiebreak.files.table import explained

_OPENING_BYTES = 256
_LONGEST_FIRST_LINE = 10_000_000


def read_log(path: Path) -> Log | None:
    """None for a file that no tool here wrote."""
    if not path.is_file():  # a pipe can be read only once
        return None
    with explained(path):
        with opened(path) as file:
            start = file.read(_OPENING_BYTES) + file.readline(_LONGEST_FIRST_LINE)
        opening = start.decode("utf-8-sig", "replace").lstrip()
        for reader in (inspect_ai, lm_eval, promptfoo):
            if reader.recognises(path, opening):
                try:
                    log = reader.read(path)
                except TiebreakError:
                    raise
                except (LookupError, TypeError, AttributeError, ValueError) as error:
                    raise TiebreakError(
                        f"{path} looks like a log of {reader.TOOL}, but not as Tiebreak knows them "
                        f"({error!r}). Write its outputs as a table with the columns id, model and output."
                    ) from None
                if not log.outputs:
                    raise TiebreakError(f"{path} holds no outputs. Run {reader.TOOL} again, and log them.")
                return log
    return None
