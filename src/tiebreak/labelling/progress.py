"""How far a study has come, in terms that give nothing away about which candidate leads."""

from dataclasses import dataclass
from typing import Any

from tiebreak.forecasts.under_way import labels_to_go, planned_labels
from tiebreak.phrases import counted
from tiebreak.study.loop import Loop, claim_of, settings_of
from tiebreak.study.result import Result

_NOTHING_YET = "–"


@dataclass(frozen=True)
class Reading:
    measure: str
    bound: float
    target: float
    certified: bool
    bound_text: str
    """A dash until the bound rules anything out."""
    target_text: str
    labels_used: int
    labels_left: int | None
    """A rough estimate with no guarantee, within the budget. None while there is nothing to base one on."""
    label_noun: str
    unit: str
    """Of the bound and the target, unless they are percentages."""
    budget: int | None
    ends_on_budget: bool
    """Whether `labels_left` is the rest of the budget, as no estimate says that fewer will do."""

    def __str__(self) -> str:
        target = f", target {self.target_text}" if self.target_text else ""
        unit = f", in {self.unit}" if self.unit else ""
        used = f"{counted(self.labels_used, self.label_noun)} so far"
        if self.budget is not None:
            used += f" of a budget of {self.budget:,}"
        if self.labels_left:
            used += f", and {'at most' if self.ends_on_budget else 'an estimated'} {self.labels_left:,} to go"
        if self.bound_text == _NOTHING_YET:
            return used
        return f"{self.measure} {self.bound_text}{target}{unit}; {used}"


def current_reading(study: Loop[Any]) -> Reading:
    result, settings = study.result(), settings_of(study)
    return reading(result, settings.budget, planned_labels(claim_of(study), settings.target, settings.delta))


def reading(result: Result, budget: int | None = None, planned: float | None = None) -> Reading:
    measured, left = result.gauge, _labels_left(result, planned)
    allowed = None if budget is None else max(0, min(budget, result.rows) - result.labels_used)
    ends_on_budget = allowed is not None and (left is None or allowed <= left)
    return Reading(
        measure=measured.gauge,
        bound=measured.bound,
        target=measured.target,
        certified=result.certified,
        bound_text=_NOTHING_YET if measured.says_nothing else measured.bound_text,
        target_text=measured.text(measured.target) if measured.target else "",
        labels_used=result.labels_used,
        labels_left=allowed if ends_on_budget else left,
        label_noun=result.label_noun,
        unit=measured.unit,
        budget=budget,
        ends_on_budget=ends_on_budget,
    )


def _labels_left(result: Result, planned: float | None) -> int | None:
    if result.status != "running":
        return 0
    guess = labels_to_go(planned, result.labels_used, result.labels_to_go)
    unlabelled = result.rows - result.labels_used
    return None if guess is None else min(max(1, round(float(f"{guess:.2g}"))), unlabelled)
