"""Inspect's logs: one task and one model, as a JSON object or as a zip file with a member for each sample."""

import copy
import re
import zlib
from collections.abc import Iterable
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from tiebreak.data.files.text import parse_json
from tiebreak.data.logs.inspect_turns import InspectSample, Record
from tiebreak.data.logs.log import Log, LoggedOutput, as_score
from tiebreak.data.logs.log_file import LogFile
from tiebreak.labels import number
from tiebreak.limits import check_unpacked
from tiebreak.phrases import quoted

TOOL = "Inspect"
_START = re.compile(r'\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":\s*\{')
_ZIP_ZSTANDARD = 93
_VERDICTS = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def recognises(file: LogFile) -> bool:
    is_zip = file.path.suffix == ".eval" and file.opening.startswith("PK")
    return is_zip or bool(_START.match(file.opening)) or file.has("version", "status", "eval", "samples")


def read(file: LogFile) -> Log:
    path, file.unit = file.path, "sample"
    if path.suffix != ".eval":
        log = file.document()
        return _log(file, log, log.get("samples") or ())
    with ZipFile(path) as archive:
        # A sample that was run again is written again under the same name.
        members = {member.filename: member for member in archive.infolist()}
        samples = [member for name, member in members.items() if name.startswith("samples/")]
        header = members.get("header.json") or members["_journal/start.json"]
        check_unpacked(path, sum(member.file_size for member in (header, *samples)))

        def parsed(member: ZipInfo) -> Any:
            return parse_json(path / member.filename, _unpacked(archive, member).decode())

        return _log(file, parsed(header), map(parsed, samples))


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


def _log(file: LogFile, header: Record, samples: Iterable[Record]) -> Log:
    run, found = header["eval"], []
    for file.place, sample in enumerate(samples, 1):
        found.append((sample["epoch"], str(sample["id"]), _output(file.place, sample, run["model"])))
    # Samples are written as they finish, which differs from run to run.
    found.sort(key=lambda each: (each[0], len(each[1]), each[1]))
    outputs = [output for *_, output in found]
    main = _main_score(header, outputs)
    for output in outputs:
        output.score = output.details.get(main)
    epochs = run["config"].get("epochs") or 1
    item = "a sample" if epochs == 1 else f"one of a sample's {epochs} epochs"
    notes = [f"Read as a log of {TOOL}: an item is {item}."]
    if (status := header.get("status", "started")) != "success":
        notes.append(
            f"Warning: the run in {file.path} has the status {quoted(status)}, so it may lack samples."
        )
    return Log(file.path, outputs, file.unit, notes, run["task"], epochs)


def _main_score(header: Record, outputs: list[LoggedOutput]) -> str:
    """One for the whole log: where it is missing, another scorer's is no substitute."""
    headline = (header.get("results") or {}).get("headline") or {}
    scorer = headline.get("scorer")
    fullest = sorted(outputs, key=lambda output: -len(output.details))
    given = {name: None for output in fullest for name, score in output.details.items() if score is not None}
    return next((name for name in (f"{scorer}.{headline.get('score')}", scorer, *given) if name in given), "")


def _output(place: int, sample: Record, model: str) -> LoggedOutput:
    done, target = InspectSample(sample, model), sample["target"]
    item = {"input": done.question, "target": target if isinstance(target, str) else "\n".join(target)}
    if choices := sample.get("choices"):
        item["choices"] = "\n".join(f"{chr(ord('A') + at)}) {choice}" for at, choice in enumerate(choices))
    scores: dict[str, float | None] = {}
    for name, score in (sample.get("scores") or {}).items():
        parts = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
        scores |= {f"{name}.{part}" if part else name: _score(value) for part, value in parts.items()}
    epoch = "" if sample["epoch"] == 1 else f" epoch {sample['epoch']}"
    output = LoggedOutput(
        place, f"{sample['id']}{epoch}", model, None, item, details=scores, question=str(sample["id"])
    )
    if not done.has_failed:
        output.output, output.answer = done.output, done.completion
        output.reason = "\n".join(
            filter(None, (each.get("explanation") for each in (sample.get("scores") or {}).values()))
        )
        output.scorer = "judge" if done.is_judged else "rule"
    return output


def _score(value: Any) -> float | None:
    return as_score(_VERDICTS.get(value.lower(), number(value)) if isinstance(value, str) else value)
