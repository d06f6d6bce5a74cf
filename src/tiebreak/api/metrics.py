"""The option that makes an estimate or a gate about a metric."""

from collections.abc import Mapping
from typing import Any

from tiebreak.claims.metrics.claim import NEEDS_CLASSES, NEEDS_ROWS
from tiebreak.claims.metrics.definition import MACRO, checked_metric
from tiebreak.engines.opening import engine_of
from tiebreak.errors import TiebreakError
from tiebreak.study.on_demand import OnDemand

_OTHER_SCALES = ("grades", "grade_range", "side_by_side")


def metric_option(given: Mapping[str, Any]) -> dict[str, Any]:
    """From the job's arguments. What cannot go with it is refused before a row is read or a call paid for."""
    if (metric := given["metric"]) is None:
        return {}
    if any(given.get(name) is not None and given[name] is not False for name in _OTHER_SCALES):
        raise TiebreakError(NEEDS_CLASSES)
    if isinstance(given["predictions"], OnDemand) or engine_of(given["predictions"]) is not None:
        raise TiebreakError(NEEDS_ROWS)
    if given.get("check_judge"):
        raise TiebreakError("A check of a judge has rates of its own. Leave out the metric.")
    options: dict[str, Any] = {"metric": checked_metric(metric)}
    if options["metric"] == MACRO and given["classes"] is None:
        options["guesses_classes"] = True
    return options | ({} if given.get("at_least") is None else {"metric_floor": True})
