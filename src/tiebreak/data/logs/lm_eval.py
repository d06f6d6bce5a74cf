"""lm-evaluation-harness's `--log_samples`: a folder for each model, a line for each document and filter."""

import re
from typing import Any

from tiebreak.data.logs.lm_eval_choices import CHOOSING, MultipleChoice, settle
from tiebreak.data.logs.log import Log, LoggedOutput, as_score
from tiebreak.data.logs.log_file import LogFile
from tiebreak.data.logs.turns import ASSISTANT, transcript
from tiebreak.phrases import listed, quoted

TOOL = "lm-evaluation-harness"
_FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT")
_NO_METRICS = re.compile(r"doc|doc_id|target|arguments|resps|filtered_resps|filter|\w+_hash")


def recognises(file: LogFile) -> bool:
    return file.has("doc_id", "doc", "resps", "filtered_resps")


def read(file: LogFile) -> Log:
    """The output and the score are those of the first filter and metric. The others have columns."""
    model = file.path.parent.resolve().name
    outputs: dict[Any, LoggedOutput] = {}
    choices: dict[Any, MultipleChoice] = {}
    seen = set()
    for line, sample in file.records():
        document, name = sample["doc_id"], sample.get("filter", "none")
        if (document, name) in seen:
            raise file.error(f"document {document} is logged twice. Keep one run.")
        seen.add((document, name))
        if not (sample["resps"] and all(sample["resps"]) and sample["filtered_resps"]):
            raise file.error(f"document {document} has no response. Run it again, or remove the line.")
        # Earlier releases do not list their metrics.
        metrics = sample.get("metrics", [key for key in sample if not _NO_METRICS.fullmatch(key)])
        scores = {metric: as_score(sample[metric]) for metric in metrics}
        item = {**sample["doc"], "target": sample["target"]}
        output = outputs.setdefault(document, LoggedOutput(line, str(document), model, None, item))
        suffix = "" if name == "none" else f".{name}"
        output.details |= {f"{metric}{suffix}": score for metric, score in scores.items()}
        requests = list(sample["arguments"].values())
        generates = [at for at, request in enumerate(requests) if isinstance(request.get("arg_1"), dict)]
        if generates:
            text, answer = _generated(sample, generates)
            output.details[f"filtered{suffix}"] = answer
        elif len(requests) < 2:
            raise file.error("this task logs likelihoods and no outputs to grade. Leave its file out.")
        if output.place == line:
            # Some metrics, such as F1, log only their ingredients.
            main = next((metric for metric in metrics if not isinstance(sample[metric], list | dict)), "acc")
            output.score = scores.get(main)
            if generates:
                output.output, output.answer = text, answer
            else:
                choices[document] = MultipleChoice(sample, scores, main)
    settle(list(choices.values()))
    for document, choice in choices.items():
        output = outputs[document]
        output.output, output.item["target"] = choice.answer(choice.metric), choice.target
        output.details |= {
            f"choice.{name}": choice.answer(name) for name in CHOOSING if name in choice.scores
        }
    task = found[1] if (found := _FILE_NAME.match(file.path.name)) else file.path.stem
    notes = [f"Read as samples of {TOOL}: a model is a folder, and an item is a document."]
    return Log(file.path, list(outputs.values()), file.unit, notes + _other_answers(outputs, choices), task)


def _generated(sample: dict[str, Any], requests: list[int]) -> tuple[str | None, str]:
    """The output, and the filter's answer alone."""
    generations = [text for at in requests for text in sample["resps"][at]]
    answers = _flat([sample["filtered_resps"][at] for at in requests])
    answer = "\n".join(answers)
    if not "".join(generations).strip():
        return None, answer
    # Of several generations, the log does not say which the filter used.
    work = [(ASSISTANT, generations[0])] if len(generations) == 1 else []
    if answers[1:]:
        return transcript(work + [(f"answer {at}", each) for at, each in enumerate(answers, 1)]), answer
    if not work or generations[0].strip() == answer.strip():
        return answer, answer
    return transcript([*work, ("answer", answer)]), answer


def _flat(value: Any) -> list[str]:
    return [text for each in value for text in _flat(each)] if isinstance(value, list) else [str(value)]


def _other_answers(outputs: dict[Any, LoggedOutput], choices: dict[Any, MultipleChoice]) -> list[str]:
    details = next((output.details for output in outputs.values()), {})
    names = [name for name in details if name.startswith(("filtered", "choice."))]
    main = next((f"choice.{choice.metric}" for choice in choices.values()), "".join(names[:1]))
    if not (others := [quoted(name) for name in names if name != main]):
        return []
    return [f"The answer is the one in {quoted(main)}. For another, give --output-column: {listed(others)}."]
