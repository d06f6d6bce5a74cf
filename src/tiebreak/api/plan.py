"""Forecasting a study of whichever job the arguments describe."""

import inspect
from typing import Any

from tiebreak import registry
from tiebreak.engines.opening import engine_of
from tiebreak.errors import TiebreakError

_IRRELEVANT = ("budget", "path", "seed")


def plan(data: Any, epsilon: float | str = 0.01, **arguments: Any) -> Any:
    """Forecast how many labels a study will need. It uses no labels, and proves nothing.

    Give the data and the arguments that would start the study, such as `models=` or `score=`. Print the
    answer, or read its `forecasts`.
    """
    if (engine := engine_of(data)) is not None:
        raise TiebreakError(
            f"A plan needs the rows in memory. Give a sample of {engine.name} as a data frame."
        )
    # As on the command line, the first job is meant unless a later one's input is given.
    (first, _), *later = (planners := registry.parts("forecasts")).items()
    job = next((name for name, module in later if module.is_meant(data, arguments)), first)
    taken = list(inspect.signature(planners[job].plan).parameters)[2:]
    arguments = {name: value for name, value in arguments.items() if name in taken or name not in _IRRELEVANT}
    if unknown := [name for name in arguments if name not in taken]:
        raise TiebreakError(f"A plan for {job} takes {', '.join(taken)}, and not {unknown[0]}. Leave it out.")
    return planners[job].plan(data, epsilon, **arguments)
