"""Every call that a study has paid for, and how many more its budget allows."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP
from tiebreak.limits import between, whole_number
from tiebreak.phrases import counted, quoted
from tiebreak.study.calling import Reply

Purpose = Literal["run", "verdict", "refused"]
"""A refused reply had no usable label. It only counts towards the cost."""
ALLOWANCE = "allowance"
"""The fact that keeps one."""

_TOKENS_PER_PRICE = 1_000_000
_CALLS_TO_LEARN_THE_COST = 2  # a run and its verdict


class Allowance(NamedTuple):
    token_prices: Mapping[str, Any] | None = None
    """For each model, that of a million tokens in and out."""
    max_calls: int | None = None
    max_cost: float | None = None

    def changed(self, token_prices: Any, max_calls: Any, max_cost: Any) -> "Allowance":
        """With those that are given."""
        return Allowance(
            self.token_prices
            if token_prices is None
            else {**(self.token_prices or {}), **_prices(token_prices)},
            self.max_calls if max_calls is None else whole_number("max_calls", max_calls),
            self.max_cost if max_cost is None else between("max_cost", max_cost, 0),
        )

    def check(self, billed: Iterable[str]) -> None:
        """A cost that left a model out would mislead."""
        names = list(dict.fromkeys(billed))
        if not names and any(each is not None for each in self):
            raise TiebreakError(
                "This study calls no model and no judge, so it has no prices and no budget in calls or money."
            )
        if self.token_prices is None and self.max_cost is None:
            return
        if missing := [name for name in names if name not in (self.token_prices or ())]:
            raise TiebreakError(
                f"{quoted(missing[0])} has no price. Give that of a million tokens in and out, as in "
                f"--token-prices {missing[0]}=0.15/0.6 (in Python, "
                f"token_prices={{{missing[0]!r}: (0.15, 0.6)}})."
            )


def _prices(given: Any) -> dict[str, list[float]]:
    try:
        prices = {str(name): [float(each) for each in pair] for name, pair in given.items()}
    except (AttributeError, TypeError, ValueError):
        prices = {"": []}
    if not all(len(pair) == 2 and all(0 <= each < math.inf for each in pair) for pair in prices.values()):
        raise TiebreakError(
            "token_prices must give each model two numbers from 0 up, the prices of a million tokens in and "
            'out, as in {"small": (0.15, 0.6)}.'
        )
    return prices


def billed(options: Mapping[str, Any]) -> list[str]:
    """The names of all that a study with these options may call."""
    judge = options.get("judge", {})
    return [*options.get("runs", {}).get("billed", ()), *([judge["model"]] if "model" in judge else [])]


class Usage(TypedDict):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """At the prices that were given, if any were."""


def entry(purpose: Purpose, reply: Reply) -> dict[str, Any]:
    """As a study file keeps it."""
    is_skip = reply.label is SKIP
    return reply._replace(label=None if is_skip else reply.label)._asdict() | {
        "for": purpose,
        "skip": is_skip,
    }


def _money(cost: float) -> str:
    return f"{cost:,.{2 if cost >= 0.1 else 4}f}"


class Ledger:
    """Replies go by the row that they are for. The first for a row stands."""

    def __init__(self) -> None:
        self.lines: list[tuple[int, dict[str, Any]]] = []
        self.runs: dict[int, Reply] = {}
        self.verdicts: dict[int, Reply] = {}
        self.allowance = Allowance()
        self._totals: dict[str, Any] = defaultdict(lambda: np.zeros(3, dtype=np.int64))

    def extend(self, lines: Iterable[tuple[int, dict[str, Any]]]) -> None:
        for row, fields in lines:
            reply = Reply(**{name: fields[name] for name in Reply._fields})
            if fields["for"] != "refused":
                kept = self.runs if fields["for"] == "run" else self.verdicts
                kept.setdefault(row, reply._replace(label=SKIP) if fields["skip"] else reply)
            self._totals[reply.billed] += reply.calls, reply.input_tokens, reply.output_tokens
            self.lines.append((row, fields))

    @property
    def names(self) -> Iterable[str]:
        return self._totals.keys()

    def tokens(self, billed: str) -> int:
        return int(self._totals[billed][1:].sum())

    @property
    def usage(self) -> Usage:
        calls, tokens_in, tokens_out = sum(self._totals.values(), np.zeros(3, dtype=np.int64)).tolist()
        cost, prices = None, self.allowance.token_prices
        if prices is not None and self._totals.keys() <= prices.keys():
            cost = (
                sum(float(own[1:] @ prices[name]) for name, own in self._totals.items()) / _TOKENS_PER_PRICE
            )
        return Usage(calls=calls, input_tokens=tokens_in, output_tokens=tokens_out, cost=cost)

    @property
    def calls_left(self) -> float:
        """For a budget in money, if further calls cost what these did on average."""
        used, (_, max_calls, max_cost) = self.usage, self.allowance
        left = math.inf if max_calls is None else max_calls - used["calls"]
        if max_cost is not None and (cost := used["cost"]):
            left = min(left, math.floor((max_cost - cost) * used["calls"] / cost))
        elif max_cost is not None and not used["input_tokens"] + used["output_tokens"]:
            left = min(left, _CALLS_TO_LEARN_THE_COST)
        return left

    @property
    def brief(self) -> str:
        """To fit beside a progress bar."""
        used = self.usage
        tokens, cost = used["input_tokens"] + used["output_tokens"], used["cost"]
        parts = [
            counted(used["calls"], "call"),
            counted(tokens, "token") * bool(tokens),
            cost and f"cost {_money(cost)}",
        ]
        return ", ".join(map(str, filter(None, parts)))

    def __str__(self) -> str:
        used = self.usage
        text = counted(used["calls"], "call")
        if used["input_tokens"] or used["output_tokens"]:
            text += f", with {used['input_tokens']:,} tokens in and {used['output_tokens']:,} out"
            if (cost := used["cost"]) is not None:
                text += f", costing {_money(cost)} at your prices"
        return text
