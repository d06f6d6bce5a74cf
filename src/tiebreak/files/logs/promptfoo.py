"""promptfoo's results, as JSON or JSON Lines: a record for each test, provider and prompt."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from tiebreak.files.logs.log import Log, LoggedOutput, as_score, first_keys, json_lines, text_of
from tiebreak.files.text import parse_json

TOOL = "promptfoo"
_START = re.compile(r'\{\s*"evalId":[^{]*"results":\s*\{')
_SHORT_LABEL = re.compile(r"[^\n,{]{1,40}")
_ERROR = 2
"""The `failureReason` of a call that failed. A failed assertion fills in `error` too."""


def recognises(path: Path, opening: str) -> bool:
    return bool(_START.match(opening)) or {"testIdx", "promptIdx", "provider"} <= first_keys(opening)


def read(path: Path) -> Log:
    text = text_of(path)
    if _START.match(text.lstrip()):
        unit, results = "result", list(enumerate(parse_json(path, text)["results"]["results"], 1))
    else:
        unit, results = "line", list(json_lines(path))
    results.sort(key=lambda each: (each[1]["testIdx"], each[1]["promptIdx"]))
    models = _models({result["promptIdx"]: result for _, result in results})
    outputs = [_output(place, result, models[result["promptIdx"]]) for place, result in results]
    tests = {result["testIdx"]: result["testCase"] for _, result in results}
    runs = min(Counter(json.dumps(test, sort_keys=True) for test in tests.values()).values(), default=1)
    item = "a test" if runs == 1 else f"one of a test's {runs} repeats"
    note = f"Read as results of {TOOL}: a model is a provider with a prompt, and an item is {item}."
    return Log(path, outputs, unit, [note], runs=runs)


def _models(examples: dict[int, Any]) -> dict[int, str]:
    """A name for each column of promptfoo's own table."""
    labels = list(dict.fromkeys(examples[column]["prompt"]["label"] for column in sorted(examples)))

    def name(result: dict[str, Any]) -> str:
        provider, label = (
            result["provider"].get("label") or result["provider"]["id"],
            result["prompt"]["label"],
        )
        prompt = label if _SHORT_LABEL.fullmatch(label) else f"prompt {labels.index(label) + 1}"
        return f"{provider} / {prompt}" if labels[1:] else provider

    names = {column: name(result) for column, result in examples.items()}
    uses = Counter(names.values())
    return {column: f"{text} #{column + 1}" if uses[text] > 1 else text for column, text in names.items()}


def _output(place: int, result: dict[str, Any], model: str) -> LoggedOutput:
    failed = result.get("failureReason") == _ERROR
    output = None if failed else (result.get("response") or {}).get("output")
    # A test with no assertion passes whatever the output.
    score = as_score(result["score"]) if result["testCase"].get("assert") and not failed else None
    item = result["testCase"].get("vars") or {}
    return LoggedOutput(
        place, str(result["testIdx"]), model, output, item, score, result["namedScores"] or {}
    )
