"""Inspect's logs: one task and one model, as a JSON object or as a zip file with a member for each sample."""

import copy
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from tiebreak.files.logs.log import Log, LoggedOutput, as_score, text_of
from tiebreak.files.text import parse_json
from tiebreak.limits import check_unpacked
from tiebreak.phrases import quoted

TOOL = "Inspect"
_START = re.compile(r'\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":\s*\{')
_ZIP_ZSTANDARD = 93
_VERDICTS = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def recognises(path: Path, opening: str) -> bool:
    return (path.suffix == ".eval" and opening.startswith("PK")) or bool(_START.match(opening))


def read(path: Path) -> Log:
    if path.suffix != ".eval":
        log = parse_json(path, text_of(path))
        return _log(path, log, log.get("samples") or ())
    with ZipFile(path) as archive:
        # A sample that was run again is written again under the same name.
        members = {member.filename: member for member in archive.infolist()}
        samples = [member for name, member in members.items() if name.startswith("samples/")]
        header = members.get("header.json") or members["_journal/start.json"]
        check_unpacked(path, sum(member.file_size for member in (header, *samples)))

        def parsed(member: ZipInfo) -> Any:
            return parse_json(path / member.filename, _unpacked(archive, member).decode())

        return _log(path, parsed(header), map(parsed, samples))


def _unpacked(archive: ZipFile, member: ZipInfo) -> bytes:
    if member.compress_type != _ZIP_ZSTANDARD:
        return archive.read(member)
    # zipfile knows Zstandard only from Python 3.14, so it hands the member over as it is stored.
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = ZIP_STORED, member.compress_size
    del stored.CRC
    content = pa.decompress(archive.read(stored), member.file_size, "zstd", asbytes=True)
    if zlib.crc32(content) != member.CRC:
        raise BadZipFile(f"{member.filename} fails its checksum")
    return content


def _log(path: Path, header: dict[str, Any], samples: Iterable[dict[str, Any]]) -> Log:
    run = header["eval"]
    found = [(s["epoch"], str(s["id"]), _output(at, s, run["model"])) for at, s in enumerate(samples, 1)]
    # Samples are written as they finish, which differs from run to run.
    found.sort(key=lambda each: (each[0], len(each[1]), each[1]))
    epochs = run["config"].get("epochs") or 1
    item = "a sample" if epochs == 1 else f"one of a sample's {epochs} epochs"
    notes = [f"Read as a log of {TOOL}: an item is {item}."]
    if (status := header.get("status", "started")) != "success":
        notes.append(f"Warning: the run in {path} has the status {quoted(status)}, so it may lack samples.")
    return Log(path, [output for *_, output in found], "sample", notes, run["task"], epochs)


def _output(place: int, sample: dict[str, Any], model: str) -> LoggedOutput:
    def text(content: Any) -> str:
        if isinstance(content, str):
            return sample.get("attachments", {}).get(content.removeprefix("attachment://"), content)
        parts = (part for part in content if part["type"] != "reasoning")
        return "\n".join(
            text(part["text"]) if part["type"] == "text" else f"[{part['type']}]" for part in parts
        )

    asked, target = sample["input"], sample["target"]
    if not isinstance(asked, str):
        asked = "\n\n".join(f"{message['role']}: {text(message['content'])}" for message in asked)
    item = {"input": text(asked), "target": target if isinstance(target, str) else "\n".join(target)}
    if choices := sample.get("choices"):
        item["choices"] = "\n".join(f"{chr(ord('A') + at)}) {choice}" for at, choice in enumerate(choices))
    answers = [] if sample.get("error") else sample["output"]["choices"]
    output = text(answers[0]["message"]["content"]) if answers else None
    if not sample.get("error") and sample["output"].get("completion"):  # a solver may set this alone
        output = text(sample["output"]["completion"])

    scores: dict[str, float | None] = {}
    for name, score in (sample.get("scores") or {}).items():
        parts = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
        scores |= {f"{name}.{part}" if part else name: _score(value) for part, value in parts.items()}
    first = next((score for score in scores.values() if score is not None), None)
    epoch = "" if sample["epoch"] == 1 else f" epoch {sample['epoch']}"
    return LoggedOutput(place, f"{sample['id']}{epoch}", model, output, item, first, scores)


def _score(value: Any) -> float | None:
    return _VERDICTS.get(value.lower()) if isinstance(value, str) else as_score(value)
