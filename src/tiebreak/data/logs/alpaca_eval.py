"""AlpacaEval's outputs: a list of records with no ids, which are matched by their instructions."""

import hashlib
from unicodedata import normalize

from tiebreak.data.logs.log import SCORE, Log, LoggedOutput, as_score
from tiebreak.data.logs.log_file import LogFile

TOOL = "AlpacaEval"
_ASKED = ("instruction", "input")
_OF_THE_ITEM = (*_ASKED, "dataset")
_USUAL = {*_OF_THE_ITEM, "output", "generator", "datasplit"}


def recognises(file: LogFile) -> bool:
    is_table = any(name.casefold() in ("id", "model") for name in file.first)
    is_usual = file.has("generator") or file.first.keys() <= _USUAL
    return file.has("instruction", "output") and is_usual and not is_table


def read(file: LogFile) -> Log:
    outputs = []
    for place, record in file.records():
        words = normalize("NFC", " ".join([record["instruction"], str(record.get("input") or "")])).split()
        name = hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=6).hexdigest()
        item = {key: record[key] for key in _OF_THE_ITEM if record.get(key)}
        details = {key: value for key, value in record.items() if key not in _USUAL}
        model, score = record.get("generator") or "", as_score(details.pop(SCORE, None))
        outputs.append(
            LoggedOutput(place, name, model, record["output"], item, score, details, scorer="judge")
        )
    return Log(file.path, outputs, file.unit, [f"Read as outputs for {TOOL}: an item is an instruction."])
