"""What the model did in one of Inspect's samples, and where that ends and the scoring begins."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

from tiebreak.data.logs.turns import ASSISTANT, Turn, call, conversation, result, transcript

Record = dict[str, Any]


class InspectSample:
    def __init__(self, sample: Record, model: str) -> None:
        self._sample, self._model = sample, model
        events = sample.get("events") or []
        start = next((at for at, event in enumerate(events) if _starts_scoring(event)), len(events))
        self._solving = _without_judging(events[:start], sample.get("messages") or [])
        self._scoring = events[start:]

    @property
    def has_failed(self) -> bool:
        """An error that came only in the scoring is not the model's."""
        was_scored = self._scoring and not any(event["event"] == "error" for event in self._solving)
        return bool(self._sample.get("error")) and not was_scored

    @property
    def is_judged(self) -> bool:
        named = any("graded" in name for name in self._sample.get("scores") or ())
        return named or any(event["event"] == "model" for event in self._scoring)

    @property
    def question(self) -> str:
        asked = self._resolved(self._sample["input"])
        return asked if isinstance(asked, str) else conversation(t for each in asked for t in _asked(each))

    @cached_property
    def completion(self) -> str:
        output = self._resolved(self._sample["output"])
        first = output.get("choices") and output["choices"][0]["message"]["content"]
        return output.get("completion") or _words(first or "")

    @property
    def output(self) -> str:
        messages = self._resolved(self._messages())
        turns = [turn for message in messages for turn in _turns(message)]
        last = next((_words(each["content"]) for each in reversed(messages) if each["role"] == ASSISTANT), "")
        # A solver may set the completion by itself, and scorers read that.
        if self.completion.split() not in ([], last.split()):
            turns.append(("answer" if turns else ASSISTANT, self.completion))
        return transcript(turns)

    def _messages(self) -> list[Record]:
        """From the model's first turn on. What comes before is the prompt, which may be what is compared."""
        messages, asked = self._sample.get("messages") or [], self._sample["input"]
        given = 0 if isinstance(asked, str) else sum(message["role"] == ASSISTANT for message in asked)
        replies = [at for at, message in enumerate(messages) if message["role"] == ASSISTANT]
        if any(message.get("source") == "input" for message in messages):
            replies = [at for at in replies if messages[at].get("source") != "input"]
        elif not any(messages[at].get("source") == "generate" for at in replies[:given]):
            replies = replies[given:]
        made = sum(map(self._is_generation, self._solving))
        if made > len(replies):
            return list(self._from_events(messages))
        if not replies:
            return [
                choice["message"] | {"role": ASSISTANT} for choice in self._sample["output"]["choices"][:1]
            ]
        # A solver may put words in the model's mouth, as examples or to start it off.
        marked = [at for at in replies if messages[at].get("source") == "generate"]
        return messages[min([*marked[:1], *(replies[-made:] if made else ())], default=replies[0]) :]

    def _is_generation(self, event: Record) -> bool:
        is_own = event["event"] == "model" and event["model"] == self._model and not event.get("role")
        return is_own and not event.get("error") and bool(event["output"].get("choices"))

    def _from_events(self, messages: list[Record]) -> Iterator[Record]:
        """For a solver that dropped turns from its messages, or had the model work on the side."""
        before = {message.get("id"): earlier for earlier, message in pairwise(messages)}
        has_begun = False
        for event in self._solving:
            if self._is_generation(event):
                reply = event["output"]["choices"][0]["message"]
                if has_begun and reply.get("id") and before.get(reply["id"], reply)["role"] == "user":
                    yield before[reply["id"]]
                has_begun = True
                yield reply
            elif event["event"] == "tool":
                given = event.get("result", "")
                content = [given] if isinstance(given, dict) else given
                yield event | {
                    "role": "tool",
                    "content": content if isinstance(content, list) else str(content),
                }

    def _resolved(self, value: Any) -> Any:
        """Long texts and media are kept once, as attachments."""
        if isinstance(value, str):
            return (self._sample.get("attachments") or {}).get(value.removeprefix("attachment://"), value)
        if isinstance(value, dict):
            return {name: self._resolved(each) for name, each in value.items()}
        return list(map(self._resolved, value)) if isinstance(value, list) else value


def _starts_scoring(event: Record) -> bool:
    return event["event"] in ("span_begin", "step") and event.get("type") in ("scorers", "scorer")


def _without_judging(events: list[Record], messages: list[Record]) -> list[Record]:
    """A solver may ask for a score midway. The judge's calls come just before it, and are in no message."""
    ids, kept, is_scoring = {message.get("id") for message in messages}, [], False
    for event in reversed(events):
        choices = event["output"].get("choices") if event["event"] == "model" else None
        if not (is_scoring and choices and choices[0]["message"].get("id") not in ids):
            is_scoring = event["event"] == "score"
            kept.append(event)
    return kept[::-1]


def _asked(message: Record) -> list[Turn]:
    if message["role"] == "tool" or message.get("tool_calls"):
        return [(role, text) for role, text in _turns(message) if text or role != ASSISTANT]
    return [(message["role"], _text(message["content"]))]


def _turns(message: Record) -> Iterator[Turn]:
    role, content = message["role"], message["content"]
    if role == "system":
        return
    if role == "tool":
        error = message.get("error")
        text = error["message"] if error else _text(content, tell_apart=True)
        yield result(message.get("function"), text, failed=error)
        return
    # A provider's own tools, such as a web search, are logged among the text.
    for part in content if isinstance(content, list) else ():
        if part["type"] == "tool_use":
            yield call(part["name"], part["arguments"])
            yield result(part["name"], part.get("error") or part["result"], failed=part.get("error"))
    yield role, _text(content, tell_apart=True)
    for each in message.get("tool_calls") or ():
        yield call(each["function"], each["arguments"])


def _words(content: Any) -> str:
    return _text(
        content if isinstance(content, str) else [part for part in content if part["type"] == "text"]
    )


def _text(content: Any, *, tell_apart: bool = False) -> str:
    """Reasoning is left out: only some models log it. With `tell_apart`, different media read differently."""

    def shown(part: Record) -> str:
        if (kind := part["type"]) == "text":
            return part["text"]
        digest = hashlib.blake2b(json.dumps(part.get(kind)).encode(), digest_size=4).hexdigest()
        return f"[{kind} {digest}]" if tell_apart else f"[{kind}]"

    if isinstance(content, str):
        return content
    return "\n".join(shown(part) for part in content if part["type"] not in ("reasoning", "data", "tool_use"))
