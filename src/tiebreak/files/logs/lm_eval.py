"""lm-evaluation-harness's `--log_samples`: a folder for each model, a line for each document and filter."""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

from tiebreak.errors import TiebreakError
from tiebreak.files.logs.log import Log, LoggedOutput, as_score, first_keys, json_lines

TOOL = "lm-evaluation-harness"
_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")


def recognises(path: Path, opening: str) -> bool:
    return {"doc_id", "doc", "resps", "filtered_resps"} <= first_keys(opening)


def read(path: Path) -> Log:
    model = path.parent.resolve().name
    outputs: dict[Any, LoggedOutput] = {}
    by_filter: dict[Any, dict[str, float | None]] = {}
    for line, sample in json_lines(path):
        document, name = sample["doc_id"], sample.get("filter", "none")
        if document not in outputs:
            answer, target = _output_and_target(path, sample)
            item = {**sample["doc"], "target": target}
            outputs[document] = LoggedOutput(line, str(document), model, answer, item, None)
        if name in by_filter.setdefault(document, {}):
            raise TiebreakError(f"{path}, line {line}: document {document} is logged twice. Keep one run.")
        scores = {metric: as_score(sample[metric]) for metric in sample.get("metrics", ())}
        by_filter[document][name] = next((score for score in scores.values() if score is not None), None)
        details: dict[str, Any] = dict(scores)
        if isinstance(filtered := sample["filtered_resps"][0], str):
            details["filtered"] = filtered
        suffix = "" if name == "none" else f".{name}"
        outputs[document].details |= {f"{column}{suffix}": value for column, value in details.items()}
    for document, output in outputs.items():
        given = [score for score in by_filter[document].values() if score is not None]
        output.score = fmean(given) if given else None
    task = found[1] if (found := _FILE_NAME.match(path.name)) else path.stem
    note = f"Read as samples of {TOOL}: a model is a folder, and an item is a document."
    return Log(path, list(outputs.values()), "line", [note], task)


def _output_and_target(path: Path, sample: dict[str, Any]) -> tuple[str | None, Any]:
    """The output is the first generation, before any filter; in a multiple choice, the likeliest choice."""
    responses, target = [each[0] for each in sample["resps"]], sample["target"]
    requests = list(sample["arguments"].values())
    if isinstance(requests[0].get("arg_1"), dict):  # the settings of a generation
        return responses[0], target
    if len(requests) < 2:
        raise TiebreakError(f"{path} holds likelihoods and no outputs to grade. Leave it out.")
    # Some metrics ask about each choice again, without the question.
    requests = [request for request in requests if request["arg_0"]] or requests
    choices = [request["arg_1"].strip() for request in requests]
    if len(set(choices)) == 1:  # the choices are different beginnings for one ending
        choices = [request["arg_0"].rpartition("\n")[2] + request["arg_1"] for request in requests]
    # The log has the target as text, even if it is the right choice's position.
    positions = {str(at): at for at in range(len(choices))}
    at = positions.get(str(target))
    if at is not None and (target not in choices or at in sample["doc"].values()):
        target = choices[at]
    return choices[max(range(len(choices)), key=lambda at: float(responses[at][0]))], target
