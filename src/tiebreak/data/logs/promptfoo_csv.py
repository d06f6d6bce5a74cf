"""promptfoo's results as CSV: the test's variables, then a run of columns for each provider and prompt."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tiebreak.data.files.grid import is_blank
from tiebreak.data.logs.log import Log, LoggedOutput, as_score
from tiebreak.data.logs.log_file import LogFile
from tiebreak.data.logs.promptfoo import THREW, TOOL, as_log, model_names, without_call_ids
from tiebreak.labels import number
from tiebreak.limits import MAX_CELL_CHARACTERS
from tiebreak.phrases import counted

__all__ = ["TOOL", "read", "recognises"]
_HEADER = re.compile(r'([,;\t])"?Status"?\1"?Score"?\1"?Named Scores"?\1')
_EARLIER = re.compile(r',"?\[(PASS|FAIL|ERROR)\] \(\d\.\d\d[,)]')
_HEADING = re.compile(r"\[(.*?)\] (.*)", re.DOTALL)
_AGAINST_FORMULAS = re.compile(r"^'(?=\s*[-+=@])")
_METERED = re.compile(r"(Cost|Latency|Perplexity) ")
_HEADER_CHARACTERS = 100_000


def recognises(file: LogFile) -> bool:
    start = file.opening[:_HEADER_CHARACTERS]
    return not file.first and bool(_HEADER.search(start) or _EARLIER.search(start))


def read(file: LogFile) -> Log:
    if not (found := _HEADER.search(file.opening)):
        raise file.error("this CSV of promptfoo has its verdicts inside the outputs. Give its JSON instead.")
    rows = _rows(file, found[1])
    header = next((cells for _, cells in rows if "Named Scores" in cells), [])
    starts = [
        at - 1 for at in range(1, len(header)) if header[at : at + 3] == ["Status", "Score", "Named Scores"]
    ]
    headings = {at: _HEADING.fullmatch(header[at]) for at in starts}
    models = model_names(
        {
            column: (each[1], each[2]) if each else ("", header[at])
            for column, (at, each) in enumerate(headings.items())
        }
    )
    outputs: list[LoggedOutput] = []
    tests: list[tuple[str, ...]] = []
    for line, cells in rows:
        if len(cells) != len(header):
            raise file.error(
                f"the row has {len(cells)} cells, and the header {len(header)}. Export it again."
            )
        cells = [_AGAINST_FORMULAS.sub("", cell) for cell in cells]
        item = {name: cell for name, cell in zip(header[: starts[0]], cells, strict=False) if name}
        item.pop("Description", None)
        if "[object Object]" in "".join(item.values()):
            raise file.error("promptfoo's CSV has lost a variable that is a record. Give its JSON instead.")
        for column, at in enumerate(starts):
            if cells[at + 1]:  # or this provider was not given this test
                output = LoggedOutput(line, str(len(tests)), models[column], _output(cells[at]), item)
                outputs.append(_scored(output, cells[at + 1 : header.index("Grader Reason", at) + 1]))
        tests.append(tuple(cells[: starts[0]]))
    log = as_log(file, outputs, tests)
    if failed := sum(output.output is None for output in outputs):
        log.notes.append(
            f"Warning: took {counted(failed, 'empty output')} for the model's failure. The CSV does not say "
            "if an assertion was at fault; promptfoo's JSON does."
        )
    return log


def _rows(file: LogFile, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Not as a table, in which no two columns may have one name."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    reader, file.place = csv.reader(file.text(), delimiter=separator, strict=True), 1
    try:
        for cells in reader:
            if not is_blank(cells):
                yield file.place, cells
            file.place = reader.line_num + 1
    except csv.Error as error:
        raise file.error(f"this is not valid CSV ({error}). Export it again.") from None


def _output(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(turns := without_call_ids(json.loads(text)), str) and text[0] in "[{":
            return turns
    return without_call_ids(text) or None


def _scored(output: LoggedOutput, cells: list[str]) -> LoggedOutput:
    status, score, named, *_, reason = cells
    if status != "ERROR" and reason != "No assertions" and not THREW.match(reason):
        output.score, output.details = as_score(number(score)), json.loads(named or "{}")
        # The file does not say what kind the assertions were.
        output.scorer = "meter" if _METERED.match(reason) else "judge"
    return output
