"""Forecasting a study of whichever job the arguments describe, from the claim that it would make."""

import inspect
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import pyarrow as pa

from tiebreak import registry
from tiebreak.claims.estimate.floor import FloorClaim
from tiebreak.claims.estimate.judge_check import JudgeClaim
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.errors import TiebreakError
from tiebreak.forecasts import checks, metrics
from tiebreak.study.loop import claim_of, settings_of

_USUAL_EPSILON = 0.01
_NOT_FORECAST = ("prices", "favourite", "method", "bound", "loss", "loss_range", "keep")


def plan(data: Any, epsilon: float | str = _USUAL_EPSILON, **arguments: Any) -> Any:
    """Forecast how many labels a study will need. It uses no labels, proves nothing and writes no file.

    Give the data and the arguments that would start the study, such as `models=` or `score=`. Print the
    answer, or read its `forecasts`. For `select`, `forecast.low` is the likely cost if the best model is
    `clear_lead` ahead of the next, and `forecast.high` if they are level.
    """
    forecasts = registry.parts("forecasts")
    starts = {job: registry.load(f"tiebreak.api.{job}:{job}") for job in forecasts}
    # The job that takes the most of the arguments is meant, and of several the first.
    job = max(starts, key=lambda each: len(arguments.keys() & _parameters(starts[each])))
    job = "threshold" if _is_one_column(data) and job == "select" else job
    arguments |= {} if epsilon == _USUAL_EPSILON else {"epsilon": epsilon}
    _check_names(job, _parameters(starts[job]), arguments)
    # The seed picks the rows that are examined. It is fixed so that a table always gets the same plan.
    study = starts[job](data, **arguments | {"path": None, "seed": 0})
    claim = claim_of(study)
    if isinstance(claim, MetricClaim):
        return metrics.plan(claim, settings_of(study))
    return (checks if isinstance(claim, FloorClaim | JudgeClaim) else forecasts[job]).plan(
        claim, settings_of(study)
    )


def _parameters(start: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Those after the data."""
    return dict(list(inspect.signature(start).parameters.items())[1:])


def _is_one_column(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Real)
    return isinstance(data, pa.Array | pa.ChunkedArray) or (
        len(getattr(data, "shape", ())) == 1 and not getattr(data.dtype, "names", None)
    )


def _check_names(job: str, parameters: Mapping[str, inspect.Parameter], given: Mapping[str, Any]) -> None:
    """The job's own function checks the values."""
    if "epsilon" in given and "epsilon" not in parameters:
        target = registry.find(job, {}).target_field
        raise TiebreakError(f"A plan for {job} has no epsilon. Give --{target} (in Python, {target}=).")
    if given.get("prices") is not None:
        raise TiebreakError(
            "A plan cannot forecast a study with prices, whose cost depends on how far behind the cheap "
            "models are. Leave the prices out for a plan that only finds a model near the best."
        )
    taken = [name for name in parameters if name not in _NOT_FORECAST]
    if unknown := [name for name in given if name not in taken]:
        raise TiebreakError(f"A plan for {job} takes {', '.join(taken)}, and not {unknown[0]}. Leave it out.")
    needed = [name for name, each in parameters.items() if each.default is each.empty]
    if any(given.get(name) is None for name in needed):
        raise TiebreakError(f"A plan for {job} needs {' and '.join(needed)}.")
