"""The registry of jobs. Each folder here but `shared` is one, and is imported only when it is needed.

A folder's `job.py` registers its `Job`. It may also have a `command.py` and a `plan.py`.
"""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

from tiebreak.errors import StudyFileError

if TYPE_CHECKING:
    from tiebreak.study.job import Job

FOLDERS = ("select", "gate", "estimate", "threshold", "train")

_Kind = TypeVar("_Kind", bound="type[Job]")
_registered: "dict[str, type[Job]]" = {}


def register(kind: _Kind) -> _Kind:
    """A class decorator, after which studies of this job can be started and opened."""
    _registered[kind.name] = kind
    return kind


def find(name: str) -> "type[Job]":
    if name in FOLDERS:
        import_module(f"{__name__}.{name}.job")
    if name not in _registered:
        raise StudyFileError(f"This release of Tiebreak has no job {name!r}. Upgrade it to open the study.")
    return _registered[name]


def parts(file: str) -> dict[str, ModuleType]:
    """The module of this name in each job's folder that has one."""
    modules = {name: f"{__name__}.{name}.{file}" for name in FOLDERS}
    return {name: import_module(module) for name, module in modules.items() if find_spec(module)}
