"""Which columns look as if a model or a judge wrote them. By default no labeller sees those."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from tiebreak import columns
from tiebreak.cell_types import everyday
from tiebreak.data.conversations import readable
from tiebreak.data.files.table import Table
from tiebreak.labels import key, number

Words = tuple[str, ...]

_SAMPLE_ROWS, _FEWEST_CHANCES = 200, 5
_OF_A_MODEL = {
    *("pred", "prediction", "predicted", "guess", "guessed", "conf", "confidence", "uncertainty", "entropy"),
    *("prob", "proba", "probability", "probabilities", "logit", "logprob", "logp", "likelihood"),
    *("llm", "gpt", "judge", "judgement", "judgment", "judged", "verdict", "reasoning", "rationale", "cot"),
    *("correct", "incorrect", "correctness", "em", "f1", "bleu", "rouge", "chrf", "acc", "accuracy"),
    "perplexity",
}
# In a table of plain records, these are as likely to be facts about the row.
_PERHAPS_OF_A_MODEL = {
    *("model", "provider", "checkpoint", "output", "completion", "latency", "token", "thinking", "thought"),
    *("reason", "explanation", "justification", "why", "critique", "feedback", "eval", "metric", "reward"),
    *("score", "grade", "rating", "rank", "match", "hit", "pass", "passed", "wrong", "winner"),
    *("success", "agree"),
}
_PHRASES = {("is", "right"), ("raw", "response"), ("raw", "answer")}
# A model may be called text-davinci or prompt_2.
_OF_ANY_TABLE = {"text", "prompt", "question", "input", "context", "source", "title", "message", "image"}
_SHORTEST_PART = 4


def words(name: str) -> Words:
    return tuple(filter(None, re.split(r"[\s_.:/()@-]+", name.casefold())))


def from_models(table: Table, sources: Iterable[str], labels: Iterable[Any], *, is_data: bool) -> list[str]:
    """`sources` name the models, scores and guesses. With `is_data`, only the plainest signs count."""
    named = {words(name) for name in sources} - {()}
    parts = {word for name in named for word in (*filter(str.isalpha, name), "".join(name))} - _OF_ANY_TABLE
    parts = {word for word in parts if len(word) >= _SHORTEST_PART}
    signs = _OF_A_MODEL if is_data else _OF_A_MODEL | _PERHAPS_OF_A_MODEL
    answers = {text for text in map(key, labels) if not is_data or math.isnan(number(text))}

    def by_name(name: str) -> bool:
        spellings = words(name), words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
        stems = {stem for own in spellings for word in own for stem in (word, word.rstrip("s0123456789"))}
        if not signs.isdisjoint(stems) or (len(spellings[1]) > 1 and not parts.isdisjoint(stems)):
            return True
        return any(_holds(own, part) for own in spellings for part in named | _PHRASES)

    def by_cells(cells: Sequence[str]) -> bool:
        holds_labels = 2 * sum(cell in answers for cell in cells) > len(cells)
        return holds_labels or (not is_data and _are_chances(cells))

    others = (name for name in table if words(name) != ("model", "input"))
    return [
        name for name in others if by_name(name) or by_cells(first_texts(columns.column(table[name], name)))
    ]


def is_readable(table: Table, name: str) -> bool:
    """Whether a column has something of its own for most rows, besides numbers and dates."""
    cells = first_texts(columns.column(table[name], name))
    return 2 * len({cell for cell in cells if re.search(r"[^\W\d_]{2}", cell)}) > len(cells)


def first_texts(values: pa.ChunkedArray, rows: int = _SAMPLE_ROWS) -> list[str]:
    """The keys of a column's first cells, without the empty ones."""
    first = values.slice(0, rows)
    if pa.types.is_nested(first.type):  # only a conversation is text
        return [key(text) for text in map(readable, everyday(first).to_pylist()) if isinstance(text, str)]
    return list(filter(None, map(key, everyday(first))))


def _holds(name: Words, part: Words) -> bool:
    return any(name[start : start + len(part)] == part for start in range(len(name)))


def _are_chances(cells: Sequence[str]) -> bool:
    """Fractions from 0 to 1 are a model's confidence, whatever they are called."""
    numbers = set(map(number, cells))
    return len(numbers) >= _FEWEST_CHANCES and all(0 <= each <= 1 for each in numbers)
