"""The list of claims. A job is a function and a command; its options say which of its claims is meant."""

from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple

from tiebreak.errors import StudyFileError


class Entry(NamedTuple):
    job: str
    home: str
    """The claim's class, as "module:name". It is imported only when a study needs it."""
    option: str | None = None
    """The option that asks for this claim in place of the job's usual one, which is listed before it."""


CLAIMS = [
    Entry("select", "tiebreak.claims.select.claim:SelectClaim"),
    Entry("select", "tiebreak.claims.select.race:RaceClaim", "runs"),
    Entry("select", "tiebreak.claims.select.cheapest:CheapestClaim", "prices"),
    Entry("select", "tiebreak.claims.select.side_by_side:PreferenceClaim", "side_by_side"),
    Entry("gate", "tiebreak.claims.gate.claim:GateClaim"),
    Entry("gate", "tiebreak.claims.gate.side_by_side:PreferenceGateClaim", "side_by_side"),
    Entry("gate", "tiebreak.claims.metrics.gate:MetricGateClaim", "metric"),
    Entry("estimate", "tiebreak.claims.estimate.claim:EstimateClaim"),
    Entry("estimate", "tiebreak.claims.estimate.floor:FloorClaim", "floor"),
    Entry("estimate", "tiebreak.claims.estimate.judge_check:JudgeClaim", "checks_judge"),
    Entry("estimate", "tiebreak.claims.metrics.estimate:MetricEstimateClaim", "metric"),
    Entry("estimate", "tiebreak.claims.metrics.floor:MetricFloorClaim", "metric_floor"),
    Entry("threshold", "tiebreak.claims.threshold.claim:ThresholdClaim"),
    Entry("threshold", "tiebreak.claims.threshold.promise:PromiseClaim", "promise"),
    Entry("train", "tiebreak.training.claim:TrainClaim"),
]

# These depend on the claims, and are imported only for a study that needs them.
ENGINE_SOURCE = "tiebreak.engines.source:EngineSource"
CHAT, JUDGE = "tiebreak.callers.chat:Chat", "tiebreak.callers.judge:Judge"
BOTH_WAYS_JUDGE = "tiebreak.callers.judge:BothWaysJudge"
MIGRATE, ADAPTED = "tiebreak.migrations.formats:migrate", "tiebreak.migrations.claims:adapted"


def load(home: str) -> Any:
    module, name = home.split(":")
    return getattr(import_module(module), name)


def find(job: str, options: Mapping[str, Any]) -> Any:
    """The class of the claim that a study with these options makes."""
    for entry in reversed(CLAIMS):
        if entry.job == job and entry.option in (None, *options):
            return load(entry.home)
    raise StudyFileError(f"This release of Tiebreak has no job {job!r}. Upgrade it to open the study.")


def part(package: str, job: str) -> ModuleType | None:
    """The module that is named after the job in this package of Tiebreak's, if there is one."""
    name = f"tiebreak.{package}.{job}"
    return import_module(name) if any(entry.job == job for entry in CLAIMS) and find_spec(name) else None


def parts(package: str) -> dict[str, ModuleType]:
    return {entry.job: module for entry in CLAIMS if (module := part(package, entry.job))}
