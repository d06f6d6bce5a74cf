"""promptfoo's results, as JSON or JSON Lines: a record for each test, provider and prompt."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tiebreak.data.logs.log import FILE_LINK, QUESTIONS, Log, LoggedOutput, Scorer, as_score
from tiebreak.data.logs.log_file import LogFile
from tiebreak.data.logs.messages import chat_turns
from tiebreak.data.logs.turns import ASSISTANT, Turn, call, transcript
from tiebreak.phrases import listed, quoted

TOOL = "promptfoo"
_START = re.compile(r'\{\s*"evalId":[^{]*"results":\s*\{')
_SHORT_LABEL = re.compile(r"[^\n,{]{1,40}")
_ERROR = 2
"""The `failureReason` of a call or an assertion that threw. A failed assertion fills in `error` too."""
_IN_ASSERTION = re.compile(r"^\s+at (async )?runAssertions? ", re.MULTILINE)
THREW = re.compile(r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error")
"""promptfoo catches these errors, and gives the output a score of 0 for them."""
_JUDGES = re.compile(
    r"rubric|model-graded|factuality|relevance|context-|g-eval|goal-success|select-best|max-score|human|"
    r"moderation|classifier|similar|webhook|redteam|\bpi$"
)
_METERS = re.compile(r"cost|latency|perplexity|finish-reason|trace-span-duration")


def recognises(file: LogFile) -> bool:
    return _is_document(file) or file.has("testIdx", "promptIdx", "provider")


def _is_document(file: LogFile) -> bool:
    return bool(_START.match(file.opening)) or file.has("evalId", "results")


def read(file: LogFile) -> Log:
    if _is_document(file):
        file.unit, results = "result", list(enumerate(file.document()["results"]["results"], 1))
    else:
        results = list(file.records())
    results.sort(key=lambda each: (each[1]["testIdx"], each[1]["promptIdx"]))
    columns = {result["promptIdx"]: result for _, result in results}
    models = model_names(
        {
            column: (result["provider"].get("label") or result["provider"]["id"], result["prompt"]["label"])
            for column, result in columns.items()
        }
    )
    outputs = []
    for file.place, result in results:
        outputs.append(_output(file, file.place, result, models[result["promptIdx"]]))
    tests = {result["testIdx"]: result["testCase"] for _, result in results}
    return as_log(file, outputs, [json.dumps(test, sort_keys=True) for test in tests.values()])


def as_log(file: LogFile, outputs: list[LoggedOutput], tests: Sequence[object]) -> Log:
    """Equal `tests` are repeats."""
    if stripped := next((each for each in outputs if each.output == "[output stripped]"), None):
        file.place = stripped.place
        raise file.error("the output was left out. Run again without PROMPTFOO_STRIP_RESPONSE_OUTPUT.")
    runs = min(Counter(tests).values(), default=1)
    ids, firsts = dict.fromkeys(each.id for each in outputs), dict[object, str]()
    questions = {own: firsts.setdefault(test, own) for own, test in zip(ids, tests, strict=False)}
    for each in outputs:
        each.question = questions[each.id]
    item = "a test" if runs == 1 else f"one of a test's {runs} repeats"
    notes = [f"Read as results of {TOOL}: a model is a provider with a prompt, and an item is {item}."]
    files = {
        name for each in outputs for name, value in each.item.items() if str(value).startswith(FILE_LINK)
    }
    if files:
        notes.append(
            f"Warning: the results have only a file's name for {listed(sorted(map(quoted, files)))}. To show "
            f"graders its text, give {QUESTIONS} as one more FILE."
        )
    return Log(file.path, outputs, file.unit, notes, runs=runs)


def model_names(columns: dict[int, tuple[str, str]]) -> dict[int, str]:
    """For each column of promptfoo's own table, from its provider and its prompt's label."""
    labels = list(dict.fromkeys(columns[column][1] for column in sorted(columns)))

    def name(provider: str, label: str) -> str:
        prompt = label if _SHORT_LABEL.fullmatch(label) else f"prompt {labels.index(label) + 1}"
        return f"{provider} / {prompt}" if labels[1:] else provider

    names = {column: name(*parts) for column, parts in columns.items()}
    uses = Counter(names.values())
    return {column: f"{text} #{column + 1}" if uses[text] > 1 else text for column, text in names.items()}


def _output(file: LogFile, place: int, result: dict[str, Any], model: str) -> LoggedOutput:
    response, test = result.get("response") or {}, result["testCase"]
    if not response and _IN_ASSERTION.search(result.get("error") or ""):
        raise file.error(
            f"an assertion threw ({result['error'].splitlines()[0]}), and promptfoo then dropped the model's "
            "output. Mend the assertion, and run again."
        )
    output = None if response.get("error") else without_call_ids(response.get("output"))
    found = LoggedOutput(place, str(result["testIdx"]), model, output, test.get("vars") or {})
    # A test with no assertion passes whatever the output.
    if (
        test.get("assert")
        and result.get("failureReason") != _ERROR
        and not _threw(result.get("gradingResult"))
    ):
        found.score, found.details = as_score(result["score"]), result["namedScores"] or {}
        found.reason = str((result.get("gradingResult") or {}).get("reason") or "")
        found.scorer = _scorer(list(_kinds(test["assert"])))
    return found


def _threw(grading: dict[str, Any] | None) -> bool:
    if not grading:
        return False
    failed = (grading.get("metadata") or {}).get("graderError") or THREW.match(grading.get("reason") or "")
    return bool(failed) or any(map(_threw, grading.get("componentResults") or ()))


def _kinds(assertions: list[dict[str, Any]]) -> Iterator[str]:
    for assertion in assertions:
        yield assertion.get("type", "")
        yield from _kinds(assertion.get("assert") or [])


def _scorer(kinds: list[str]) -> Scorer:
    return (
        "meter" if any(map(_METERS.search, kinds)) else "judge" if any(map(_JUDGES.search, kinds)) else "rule"
    )


def without_call_ids(output: Any) -> Any:
    """Tool calls in OpenAI's or Anthropic's shape become turns. Any other output stays as it is."""
    with suppress(LookupError, TypeError, AttributeError, ValueError):
        if isinstance(output, str) and '{"type":"tool_use"' in output:
            return transcript(map(_block, output.split("\n\n")))
        message = {"tool_calls": output} if isinstance(output, list) else output
        if isinstance(message, dict) and message.get("tool_calls"):
            return transcript(chat_turns([message]))
    return output


def _block(text: str) -> Turn:
    if not text.startswith('{"type":"tool_use"'):
        return ASSISTANT, text
    block = json.loads(text)
    return call(block["name"], block["input"])
