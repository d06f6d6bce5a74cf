"""The kinds of label by which models' outputs are judged, one to a file."""

from collections.abc import Mapping
from typing import Any

from tiebreak.scales.base import Scale
from tiebreak.scales.classes import ClassScale
from tiebreak.scales.grades import GradeScale
from tiebreak.scales.numbers import NumberScale
from tiebreak.scales.preferences import PreferenceScale
from tiebreak.scales.runs import RunScale
from tiebreak.study.settings import Data
from tiebreak.study.source import Source


def scale_of(options: Mapping[str, Any], data: Data, source: Source) -> Scale:
    kind: type[Scale] = NumberScale if "loss" in options else ClassScale
    kind = GradeScale if "grades" in options else kind
    kind = RunScale if "runs" in options else PreferenceScale if "side_by_side" in options else kind
    return kind(options, data, source, source.units)
