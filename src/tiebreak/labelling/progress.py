"""How far a study has come, in terms that give nothing away about which candidate leads."""

from dataclasses import dataclass

from tiebreak.phrases import counted
from tiebreak.study.result import Result


@dataclass(frozen=True)
class Reading:
    measure: str
    bound: float
    target: float
    certified: bool
    bound_text: str
    target_text: str
    labels_used: int
    labels_left: int | None
    """A rough estimate with no guarantee. None while there is nothing to base one on."""
    label_noun: str

    def __str__(self) -> str:
        left = f", and an estimated {self.labels_left:,} to go" if self.labels_left else ""
        used = counted(self.labels_used, self.label_noun)
        target = f", target {self.target_text}" if self.target_text else ""
        return f"{self.measure} {self.bound_text}{target}; {used} so far{left}"


def reading(result: Result) -> Reading:
    measured = result.gauge
    return Reading(
        measure=measured.gauge,
        bound=measured.bound,
        target=measured.target,
        certified=result.certified,
        bound_text=measured.bound_text,
        target_text=measured.text(measured.target) if measured.target else "",
        labels_used=result.labels_used,
        labels_left=_labels_left(result),
        label_noun=result.label_noun,
    )


def _labels_left(result: Result) -> int | None:
    if result.status != "running":
        return 0
    guess, unlabelled = result.labels_to_go, result.rows - result.labels_used
    return None if guess is None else min(max(1, round(float(f"{guess:.2g}"))), unlabelled)
