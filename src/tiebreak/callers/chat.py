"""Chat models and prompts as the candidates: each model with each prompt."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from tiebreak.callers.server import ChatServer, Message
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.blindness import words
from tiebreak.inputs.item_columns import question_rank
from tiebreak.inputs.known import looks_like_truth
from tiebreak.labels import SKIP
from tiebreak.phrases import listed, quoted
from tiebreak.study.calling import Call, Caller, Keep, Reply, as_text

# LaTeX comes first, so that \boxed{answer} does not give away a column of that name.
_BRACES = re.compile(
    r"\\(?:boxed|d?frac|sqrt|text\w*|math\w+|begin|end)(?:\{[^{}]*\})+|\{\{([^{}]+)\}\}|\{([^{}]+)\}"
)
_LIKE_A_NAME = re.compile(r"[^\W\d][\w .-]*")
_LEAST_SURE_QUESTION = 2
_OF_A_REFERENCE = {"answer", "answers", "solution", "reference", "references", "expected", "output"}


class Chat(Caller):
    kind = "chat"
    gives_labels = False

    def __init__(self, models: Sequence[str], prompts: Mapping[str, str], columns: Sequence[str]) -> None:
        """`prompts` are texts by name, and `columns` are those of the items."""
        if isinstance(models, str) or not models or not all(model.strip() for model in models):
            raise TiebreakError(f"Name each model to call, in a list; got {quoted(models)}.")
        self._models, self._prompts, self._columns = list(models), dict(prompts), list(columns)
        self._server = ChatServer()
        self._asked_for: dict[str, str] = {}
        self.name = listed(self._models)

        texts = self._prompts or {"": ""}
        pairs = [(model, prompt) for model in models for prompt in texts]
        self.candidates = [
            model if len(texts) == 1 else prompt if len(models) == 1 else f"{model} + {prompt}"
            for model, prompt in pairs
        ]
        if twice := [name for name, count in Counter(self.candidates).items() if count > 1]:
            raise TiebreakError(f"The candidate {quoted(twice[0])} is named twice. Name each model once.")
        self._pairs = dict(zip(self.candidates, pairs, strict=True))

        self._named = {prompt: self._placeholders(prompt, text) for prompt, text in texts.items()}
        self._question = None if all(self._named.values()) else _question_column(self._columns)
        sent = {self._question}.union(*self._named.values())
        self.used = [column for column in self._columns if column in sent]
        """The columns that are sent to a model."""

    def check(self) -> None:
        self._server.check()

    @property
    def recipe(self) -> Mapping[str, Any]:
        return {"models": self._models, "prompts": self._prompts, "columns": self._columns}

    def billed(self, models: Sequence[Any]) -> Sequence[str]:
        return list(dict.fromkeys(self._pairs[candidate][0] for candidate in models))

    def __call__(self, calls: Sequence[Call], keep: Keep) -> None:
        for call in calls:
            keep(call, self._reply(*self._pairs[call.model], call.fields))

    def _reply(self, model: str, prompt: str, fields: Mapping[str, Any]) -> Reply:
        if not (messages := self._messages(prompt, fields)):
            return Reply(label=SKIP, reason="The item has no question.", billed=model, calls=0)
        done = self._server.complete(model, messages)
        self._notice(model, done.model)
        cost = Reply(billed=model, input_tokens=done.input_tokens, output_tokens=done.output_tokens)
        if done.obstacle:
            return cost._replace(label=SKIP, reason=done.obstacle)
        reason = "The output was cut off at the server's limit." if done.is_cut_off else ""
        return cost._replace(output=done.text, reason=reason)

    def _notice(self, asked: str, served: str) -> None:
        """A server with one model, such as llama.cpp's, answers to any name."""
        if served and (other := self._asked_for.setdefault(served, asked)) != asked:
            both = " and ".join(map(quoted, sorted([asked, other])))
            text = f"The server answers for both {both} with the model {quoted(served)}. Check their names."
            warnings.warn(TiebreakWarning(text), stacklevel=1)

    def _messages(self, prompt: str, fields: Mapping[str, Any]) -> list[Message]:
        def filled(braces: re.Match[str]) -> str:
            return as_text(fields[name]) if (name := _inside(braces)) in self._named[prompt] else braces[0]

        text = self._prompts.get(prompt, "")
        if self._question is None or self._named[prompt]:
            return _user(_BRACES.sub(filled, text))
        turns = _turns(fields[self._question])
        if not turns or not text.strip():
            return turns
        # Many models take only one system message.
        own = [as_text(turns.pop(0).get("content"))] if turns[0]["role"] == "system" else []
        return [{"role": "system", "content": "\n\n".join([text, *own])}, *turns]

    def _placeholders(self, prompt: str, text: str) -> set[str]:
        names = [name for braces in _BRACES.finditer(text) if (name := _inside(braces))]
        for name in names:
            if name not in self._columns and _LIKE_A_NAME.fullmatch(name):
                raise TiebreakError(
                    f"The prompt {quoted(prompt)} has {{{name}}}, but the items have no such column. They "
                    f"have {listed(list(map(quoted, self._columns)))}. Correct it, or write <{name}> if it "
                    "is meant as text."
                )
        return set(names) & set(self._columns)


def _inside(braces: re.Match[str]) -> str:
    return (braces[1] or braces[2] or "").strip()


def _question_column(columns: Sequence[str]) -> str:
    ranks = {name: question_rank(name) for name in columns if name.casefold() != "id"}
    for rank in range(_LEAST_SURE_QUESTION + 1):
        if found := [name for name in ranks if ranks[name] == rank]:
            break
    else:
        found = list(ranks)
    if len(found) == 1 and not looks_like_truth(found[0]) and _OF_A_REFERENCE.isdisjoint(words(found[0])):
        return found[0]
    raise TiebreakError(
        f"Cannot tell which column is the question: the items have {listed(list(map(quoted, columns)))}. "
        "Give prompts that name the columns to send as placeholders, such as {COLUMN}."
    )


def _user(text: str) -> list[Message]:
    return [{"role": "user", "content": text}] if text.strip() else []


def _turns(cell: Any) -> list[Message]:
    """A cell is one message from the user, unless it holds a list of messages, perhaps as JSON."""
    turns = cell
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            turns = json.loads(cell)
    if not (isinstance(turns, list) and turns and all(isinstance(t, dict) and "role" in t for t in turns)):
        return _user(as_text(cell))
    # A table gives every message the fields of all, and a final turn of the assistant is the reference.
    last = max((at for at, turn in enumerate(turns) if turn["role"] in ("user", "tool")), default=-1)
    return [{name: part for name, part in turn.items() if part is not None} for turn in turns[: last + 1]]
