"""What the jobs share for a table that stays in a database engine."""

from collections.abc import Mapping
from typing import Any


def is_in_engine(options: Mapping[str, Any]) -> bool:
    return "source" in options
