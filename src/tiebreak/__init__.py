"""Active learning with guarantees: label only where classifiers disagree, and stop with a proof."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tiebreak.registry import part as _part

if TYPE_CHECKING:
    from tiebreak.api.estimate import estimate
    from tiebreak.api.gate import gate
    from tiebreak.api.on_demand import on_demand
    from tiebreak.api.plan import plan
    from tiebreak.api.select import select
    from tiebreak.api.study import Study, load
    from tiebreak.api.threshold import threshold
    from tiebreak.api.train import train
    from tiebreak.errors import StudyFileError, TiebreakError, TiebreakWarning, VerificationError
    from tiebreak.labels import SKIP
    from tiebreak.papers.learn import learn

__all__ = [
    "SKIP",
    "Study",
    "StudyFileError",
    "TiebreakError",
    "TiebreakWarning",
    "VerificationError",
    "estimate",
    "gate",
    "learn",
    "load",
    "on_demand",
    "plan",
    "select",
    "threshold",
    "train",
]

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "SKIP": "labels",
    "Study": "api.study",
    "StudyFileError": "errors",
    "TiebreakError": "errors",
    "TiebreakWarning": "errors",
    "VerificationError": "errors",
    "learn": "papers.learn",
    "load": "api.study",
    "on_demand": "api.on_demand",
    "plan": "api.plan",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in ("bounds", "hypotheses", "theory"):
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if (job := _part("api", name)) is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(job, name)


def __dir__() -> list[str]:
    return __all__
