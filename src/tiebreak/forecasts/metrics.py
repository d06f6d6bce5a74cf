"""What a study of a metric is likely to cost: it is rehearsed on made-up labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.forecasts.plan import Plan, plan_fields, rough_count, rough_gap, rough_percent
from tiebreak.phrases import counted, percent
from tiebreak.study.settings import Settings

# The share of the rows whose label is that of a random row.
_SHUFFLED = {"very good": 0.05, "good": 0.15, "fair": 0.4}
# Of the rows where the two differ, the share on which the candidate is the one to be right.
_WINS = {"much better": 0.75, "a little better": 0.58, "as good": 0.5, "much worse": 0.25}
_FIRST_BATCH, _GROWTH = 10, 0.05


@dataclass(frozen=True)
class MetricForecast:
    case: str
    value: float
    """What the metric then is or, in a gate, how much worse the candidate's is."""
    outcome: str
    labels: int
    may_run_out: bool


@dataclass(frozen=True, kw_only=True)
class MetricPlan(Plan):
    metric: str
    name: str
    target: float
    target_name: str
    forecasts: tuple[MetricForecast, ...]
    warnings: tuple[str, ...]

    def lines(self) -> Iterator[str]:
        is_gate = self.job == "gate"
        yield from self.table(
            f"Labels to expect for the {self.name} on {counted(self.rows, 'row')}, with "
            f"--{self.target_name.replace('_', '-')} {percent(self.target)}",
            (
                *(("If the candidate is", "difference") if is_gate else ("If the model is", self.name)),
                "outcome",
                "labels",
            ),
            [
                (
                    each.case,
                    (rough_gap if is_gate else rough_percent)(each.value),
                    each.outcome,
                    f"{each.labels:,}",
                    self.remark(each.may_run_out),
                )
                for each in self.forecasts
            ],
        )
        if any(each.may_run_out for each in self.forecasts):
            yield "Where the rows run out, the labels settle it only for these. For new rows, bring more."
        yield from self.warnings
        yield (
            "Each line is one rehearsal, on made-up labels whose mistakes fall on the classes as the "
            "predictions do. A guess is not counted."
        )


def plan(claim: MetricClaim, settings: Settings) -> MetricPlan:
    answers, random = np.maximum(claim.scale.answers, 0), np.random.default_rng(0)
    rows = answers.shape[1]

    def made_up(share: float) -> NDArray[Any]:
        """Rows trade classes, so each class stays about as common as it is predicted."""
        return np.where(random.random(rows) < share, random.permutation(answers[0]), answers[0])

    if len(answers) == 1:
        cases = {case: made_up(share) for case, share in _SHUFFLED.items()}
    else:
        (old, new), alike = answers, made_up(_SHUFFLED["good"])
        turns = random.permutation(rows)
        shares = (np.cumsum((old != new)[turns]) / max((old != new).sum(), 1))[turns.argsort()]
        cases = {
            case: np.where(old == new, alike, np.where(shares <= wins, new, old))
            for case, wins in _WINS.items()
        }
    unaided = type(claim)(
        settings, {name: claim.data[name] for name in claim.data if name != "guess"}, claim.source
    )
    return MetricPlan(
        **plan_fields(settings, rows),
        metric=claim.options["metric"],
        name=claim.metric.name,
        target=settings.target,
        target_name=claim.target_field,
        forecasts=tuple(_rehearsed(unaided, settings, case, truth) for case, truth in cases.items()),
        warnings=tuple(claim.rare_class()),
    )


def _rehearsed(claim: MetricClaim, settings: Settings, case: str, truth: NDArray[Any]) -> MetricForecast:
    learner, rows, labels = claim.learner(settings, {}), claim.data["known_rows"], 0
    learner.tell(rows, truth[rows])
    while len(rows := learner.ask(max(_FIRST_BATCH, int(_GROWTH * labels)))):
        learner.tell(rows, truth[rows])
        labels += len(rows)
    passed = "certified" if claim.target_field == "within" else "pass"
    outcome = passed if learner.certified else "fail" if learner.verdict().ending == "failed" else "undecided"
    return MetricForecast(
        case, claim.by_truth(truth)[0], outcome, rough_count(labels, len(truth)), outcome == "undecided"
    )
