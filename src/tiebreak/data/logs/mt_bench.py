"""MT-Bench: a file of answers for each model, with a line for each question, and one file of questions."""

from typing import Any

from tiebreak.data.logs.log import Log, LoggedOutput
from tiebreak.data.logs.log_file import LogFile

TOOL = "MT-Bench"
_FAILED_CALL = "$ERROR$"


def recognises(file: LogFile) -> bool:
    return file.has("question_id", "model_id", "choices")


def read(file: LogFile) -> Log:
    outputs = []
    for line, record in file.records():
        turns = _texts(record["choices"][0]["turns"])  # as MT-Bench's own judge does, take the first run
        failed = _FAILED_CALL in turns or not "".join(turns).strip()
        output = None if failed else _numbered(turns)
        outputs.append(LoggedOutput(line, str(record["question_id"]), record["model_id"], output, {}))
    note = f"Read as answers to {TOOL}: an item is a question, with all its turns."
    return Log(file.path, outputs, file.unit, [note], questions="its question.jsonl")


def has_questions(file: LogFile) -> bool:
    return file.has("question_id", "turns") and not file.has("output")


def question(record: dict[str, Any]) -> dict[str, Any]:
    row = {"id": str(record["question_id"]), "category": record.get("category")}
    row["question"] = _numbered(_texts(record["turns"]))
    if any(references := _texts(record.get("reference") or [])):
        row["reference"] = _numbered(references)
    return row


def _texts(turns: list[Any]) -> list[str]:
    """Benchmarks that build on MT-Bench have a record for each turn."""
    return [turn["content"] if isinstance(turn, dict) else turn or "" for turn in turns]


def _numbered(turns: list[str]) -> str:
    return (
        turns[0] if len(turns) == 1 else "\n\n".join(f"turn {at}: {text}" for at, text in enumerate(turns, 1))
    )
