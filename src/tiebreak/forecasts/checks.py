"""What a floor, or a check of a judge, is likely to cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tiebreak.claims.estimate.floor import FloorClaim
from tiebreak.claims.estimate.judge_check import JudgeClaim
from tiebreak.forecasts.plan import Plan, plan_fields, rough_count, rough_percent
from tiebreak.phrases import counted, percent
from tiebreak.study.settings import Settings

_DISTANCES = (0.1, 0.05, 0.03, 0.01, -0.03, -0.1)
_RARER_GRADES, _USUAL_RATE = (0.4, 0.2, 0.1, 0.05), 0.25
# What bets lose, in logarithms, by not knowing the best stake beforehand.
_REGRET = 1.0


class Scenario(NamedTuple):
    case: str
    labels: int
    may_run_out: bool


@dataclass(frozen=True, kw_only=True)
class ScenarioPlan(Plan):
    aim: str
    heading: str
    forecasts: tuple[Scenario, ...]

    def lines(self) -> Iterator[str]:
        row, label = self.nouns
        rows = [(each.case, f"{each.labels:,}", self.remark(each.may_run_out)) for each in self.forecasts]
        title = f"{label.title()}s to expect {self.aim}, on {counted(self.rows, row)}"
        yield from self.table(title, (self.heading, f"{label}s"), rows)


def plan(claim: FloorClaim | JudgeClaim, settings: Settings) -> ScenarioPlan:
    items = claim.scale.item_count

    def scenario(case: str, draws: float) -> Scenario:
        read = draws * claim.rows_per_draw if claim.population else 1 / (1 / draws + 1 / items)
        return Scenario(case, rough_count(read * claim.rows / items, claim.rows), read > items)

    if isinstance(claim, JudgeClaim):
        evidence = 2 * (math.log(7 / settings.delta) + 2 * _REGRET) * _USUAL_RATE * (1 - _USUAL_RATE)
        per_item = math.sqrt(claim.rows / items)  # an item's outputs are often graded alike
        cases = [
            scenario(percent(rare), evidence / settings.target**2 / rare / per_item) for rare in _RARER_GRADES
        ]
        aim, heading = (
            f"to check, within {percent(settings.target)}, a judge that errs on {percent(_USUAL_RATE)}",
            "if the rarer grade has",
        )
    else:
        (worst, best), goal = claim.ends, _REGRET - math.log(settings.delta)
        floor = (settings.target - worst) / (best - worst)
        cases = [
            scenario(
                f"{rough_percent(abs(distance))} {'above' if distance > 0 else 'below'}",
                goal / _divergence(floor + distance, floor),
            )
            for distance in _DISTANCES
            if 0 < floor + distance < 1
        ]
        aim, heading = f"for a floor of {claim.scale.score_text(settings.target)}", "if the model is"
    return ScenarioPlan(**plan_fields(settings, items), aim=aim, heading=heading, forecasts=tuple(cases))


def _divergence(true: float, tested: float) -> float:
    """The evidence that one row gives, if every grade is the worst or the best."""
    return true * math.log(true / tested) + (1 - true) * math.log((1 - true) / (1 - tested))
