"""What the demos of digits and of grades have in common."""

from collections.abc import Callable, Mapping
from typing import Any

from tiebreak.api.study import Study
from tiebreak.claims.select.result import SelectResult
from tiebreak.cli.label import serve, unfinished
from tiebreak.cli.output import say

SHUFFLES = 5


def typical(run: Callable[[int], SelectResult]) -> SelectResult:
    """The result of median cost, where `run` takes a seed."""
    return sorted(map(run, range(SHUFFLES)), key=lambda result: result.labels_used)[SHUFFLES // 2]


def bars(costs: Mapping[str, int]) -> list[str]:
    most = max(costs.values())
    return [
        f"  {name:<20} {cost:>6,}  {'#' * max(1, round(40 * cost / most))}" for name, cost in costs.items()
    ]


def ranking(shares: Mapping[str, float], chosen: object, *, reverse: bool = False) -> list[str]:
    names = sorted(shares, key=shares.__getitem__, reverse=reverse)
    return [f"  {name:<20} {shares[name]:>6.1%}{'  <- chosen' if name == chosen else ''}" for name in names]


def in_browser(study: Study[Any], next_steps: list[str], **page: Any) -> None:
    serve(study, lambda result: next_steps, **page)
    result = study.result()
    say("", unfinished(study) if result.status == "running" else str(result), *next_steps)
