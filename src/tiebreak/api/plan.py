"""Forecasting a study of whichever job the arguments describe."""

from typing import Any

from tiebreak import jobs


def plan(data: Any, epsilon: float | str = 0.01, **arguments: Any) -> Any:
    """Forecast how many labels a study will need. It uses no labels, and proves nothing.

    Give the data and the arguments that would start the study, such as `models=` or `score=`. Print the
    answer, or read its `forecasts`.
    """
    # The first job takes whatever no later one claims.
    first, *later = jobs.parts("plan").values()
    planner = next((module for module in later if module.is_meant(data, arguments)), first)
    return planner.plan(data, epsilon, **arguments)
