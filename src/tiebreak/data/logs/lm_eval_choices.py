"""The harness logs a likelihood for each choice, and each of its metrics picks from them in its own way."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import Any

CHOOSING = ("acc", "acc_norm", "acc_bytes", "acc_mutual_info", "exact_match")
_LONGEST_DELIMITER = 2


class MultipleChoice:
    def __init__(self, sample: dict[str, Any], scores: dict[str, float | None], metric: str) -> None:
        self.scores, self.metric, self._target = scores, metric, str(sample["target"])
        requests, responses = list(sample["arguments"].values()), sample["filtered_resps"]
        # For mutual information, each choice is put again without the question.
        count = len(requests) // 2 if "acc_mutual_info" in scores else len(requests)
        self._likelihoods = [float(response[0]) for response in responses]
        self._is_greedy = [str(response[1]) == "True" for response in responses[:count]]
        self._endings = [request["arg_1"] for request in requests[:count]]
        self._choices = self._endings
        if len(set(self._endings)) == 1:  # the choices are different beginnings for one ending
            self._choices = [request["arg_0"].rpartition("\n")[2] for request in requests[:count]]
        self.delimiter = 0
        """How many characters before each choice are not part of it."""
        self.is_position = True
        """Whether a target such as "1" is the second choice, and not the choice "1"."""

    def starts(self, length: int) -> set[str]:
        """Of the choices, with any delimiter."""
        return {ending[:length] for ending in self._endings} if self._choices is self._endings else {""}

    def _text(self, at: int) -> str:
        ending = "" if self._choices is self._endings else self._endings[at]
        return (self._choices[at][self.delimiter :] + ending).strip()

    def _picked(self, metric: str) -> list[int]:
        if metric == "exact_match":
            return [at for at, is_greedy in enumerate(self._is_greedy) if is_greedy]

        def worth(at: int) -> float:
            likelihood, text = self._likelihoods[at], self._choices[at][self.delimiter :]
            if metric == "acc_mutual_info":
                return likelihood - self._likelihoods[at + len(self._choices)]
            if "acc_norm" in metric or metric == "acc_bytes":
                length = len(text.encode() if metric == "acc_bytes" else text)
                return likelihood / length if length else float("-inf")
            return likelihood

        return [max(range(len(self._choices)), key=worth)]

    def answer(self, metric: str) -> str:
        return "\n".join(map(self._text, self._picked(metric))) or "[none of the choices]"

    @property
    def target(self) -> str:
        return "\n".join(self._right)

    @property
    def _right(self) -> list[str]:
        """The log has the target as text, even if it is the right choice's position, or a list of those."""
        if self.is_position or self._target not in map(self._text, range(len(self._choices))):
            with suppress(ValueError):
                value = json.loads(self._target)
                places: list[Any] = value if isinstance(value, list) else [value]
                if places and all(type(at) is int and 0 <= at < len(self._choices) for at in places):
                    return list(map(self._text, places))
        return [self._target.strip()]

    @property
    def fit(self) -> int:
        """How many of the logged scores the present settings explain."""
        right = self._right
        return sum(
            any(self._text(at) in right for at in self._picked(metric)) == self.scores[metric]
            for metric in CHOOSING
            if metric in self.scores
        )


def settle(documents: Sequence[MultipleChoice]) -> None:
    """The log omits the task's delimiter and its kind of target, so take those that explain its scores."""
    start = ""
    for length in range(1, _LONGEST_DELIMITER + 1):
        if len(starts := {each for document in documents for each in document.starts(length)}) == 1:
            start = starts.pop()
    usual = len(start) - len(start.lstrip())

    def fit(delimiter: int, is_position: bool) -> int:
        for document in documents:
            document.delimiter, document.is_position = delimiter, is_position
        return sum(document.fit for document in documents)

    settings = product(dict.fromkeys([usual, *range(len(start) + 1)]), (True, False))
    fit(*max(settings, key=lambda each: fit(*each)))
