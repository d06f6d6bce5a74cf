"""What a job adds to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tiebreak.arrays import Floats


@dataclass(frozen=True)
class ReportPart:
    template: Path | None = None
    """Extends the report's "study.html", and may fill any of its blocks."""
    values: Mapping[str, Any] = field(default_factory=dict)
    moments: Floats | None = None
    """The numbers of labels at which to replay the bound, if not the usual ones."""
    phase: str = ""
    phases: Sequence[tuple[int, int]] = ()
    """Stretches of labels to shade in the chart of the bound, each called `phase` and a number."""
