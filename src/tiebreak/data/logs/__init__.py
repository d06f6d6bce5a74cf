"""The logs of evaluation tools, one reader to a file. Each has a `TOOL`, `recognises` and `read`."""

from pathlib import Path

from tiebreak.data.files.table import Table, explained
from tiebreak.data.files.text import object_table
from tiebreak.data.logs import (
    alpaca_eval,
    inspect_ai,
    lm_eval,
    mt_bench,
    openai_batch,
    promptfoo,
    promptfoo_csv,
)
from tiebreak.data.logs.log import Log
from tiebreak.data.logs.log_file import LogFile
from tiebreak.errors import TiebreakError

_READERS = (inspect_ai, lm_eval, promptfoo, promptfoo_csv, openai_batch, mt_bench, alpaca_eval)
TOOLS = list(dict.fromkeys(reader.TOOL for reader in _READERS))


def read_log(path: Path, encoding: str | None = None, id_name: str | None = None) -> Log | None:
    """None for a file that no tool here wrote, or that a user takes as a table by naming its ids."""
    with explained(path):
        file = LogFile(path, encoding)
        reader = next((reader for reader in _READERS if reader.recognises(file)), None)
        if reader is None or file.is_table(id_name):
            return None
        with file.read_as(reader.TOOL):
            log = reader.read(file)
    if not log.outputs:
        raise TiebreakError(f"{path} holds no outputs. Run {reader.TOOL} again, and log them.")
    log.notes[:0] = file.notes
    return log


def read_questions(path: Path, encoding: str | None = None, id_name: str | None = None) -> Table | None:
    """The questions of a tool that keeps them apart from its outputs. None for any other file."""
    with explained(path):
        file = LogFile(path, encoding)
        for reader in (openai_batch, mt_bench):
            if reader.has_questions(file) and not file.is_table(id_name):
                with file.read_as(reader.TOOL):
                    rows = [(place, reader.question(record)) for place, record in file.records()]
                return object_table(path, rows, file.unit)
    return None
