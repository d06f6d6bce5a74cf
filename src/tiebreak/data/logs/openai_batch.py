"""OpenAI's Batch API: a line for each response, in any order. The requests are in a file of their own."""

from typing import Any

from tiebreak.data.logs.log import Log, LoggedOutput
from tiebreak.data.logs.log_file import LogFile
from tiebreak.data.logs.messages import chat_turns, plain_text
from tiebreak.data.logs.turns import ASSISTANT, INSTRUCTING, Turn, conversation, transcript

TOOL = "OpenAI's Batch API"
SYSTEM_PROMPT = "system prompt"


def recognises(file: LogFile) -> bool:
    response = file.first.get("response")
    is_reply = isinstance(response, dict) and "body" in response
    return file.has("custom_id") and (is_reply or (response is None and bool(file.first.get("error"))))


def read(file: LogFile) -> Log:
    outputs = []
    for line, record in file.records():
        response = record.get("response") or {}
        body = response.get("body") or {}
        output = LoggedOutput(line, str(record["custom_id"]), body.get("model") or "", None, {})
        if not (record.get("error") or body.get("error")) and int(response.get("status_code", 200)) == 200:
            if "choices" not in body and "output" not in body:
                raise file.error(
                    "the response is no chat or text, so there is nothing to grade. Leave it out."
                )
            output.output = transcript(_reply(body))
        outputs.append(output)
    file.place = None
    if not (model := next((output.model for output in outputs if output.model), "")):
        raise file.error("every request failed, so no model is named. Leave out a batch's file of errors.")
    for output in outputs:
        output.model = output.model or model
    # Responses are written as they finish.
    outputs.sort(key=lambda output: (len(output.id), output.id))
    note = f"Read as output of {TOOL}: an item is a custom_id."
    return Log(file.path, outputs, file.unit, [note], questions="the batch's input file")


def _reply(body: dict[str, Any]) -> list[Turn]:
    if "choices" not in body:
        return chat_turns(body["output"])
    choice = body["choices"][0]
    return chat_turns([choice["message"]]) if "message" in choice else [(ASSISTANT, choice["text"])]


def has_questions(file: LogFile) -> bool:
    return file.has("custom_id", "body")


def question(request: dict[str, Any]) -> dict[str, Any]:
    body = request["body"]
    asked = body.get("messages") or body.get("input") or body["prompt"]
    turns = [("user", asked)] if isinstance(asked, str) else chat_turns(asked)
    rules = [plain_text(body.get("instructions")), *(text for role, text in turns if role in INSTRUCTING)]
    turns = [(role, text) for role, text in turns if role not in INSTRUCTING]
    system = "\n\n".join(filter(None, rules))
    prompt = turns[0][1] if len(turns) == 1 else conversation(turns)
    return {
        "id": str(request["custom_id"]),
        **({SYSTEM_PROMPT: system} if system else {}),
        "prompt": prompt,
    }
