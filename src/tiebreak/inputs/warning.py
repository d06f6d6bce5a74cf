"""Warnings that point at the user's own line, however deep in the package they arise."""

import inspect
import warnings

from tiebreak.errors import TiebreakWarning


def warn_caller(warning: TiebreakWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("tiebreak."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
