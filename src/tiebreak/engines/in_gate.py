"""`gate` on a table that stays in an engine. Each segment's disagreements are a stratum."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.api.opening import Opening, column_name
from tiebreak.api.study import Study
from tiebreak.claims.gate.claim import GateClaim
from tiebreak.engines.answers import AnswersCensus, AnswersInEngine, read_classes
from tiebreak.engines.census import Counts, Part
from tiebreak.inputs.segments import numbering, segment_names
from tiebreak.labels import Name, key
from tiebreak.scales.unanswered import unanswered_keys
from tiebreak.stats.marks import UNANSWERED
from tiebreak.stats.sample import Counted

_ROWS_IN_ALL, _ROWS_PER_SEGMENT = 50_000, (300, 10_000)


class SegmentsCensus(AnswersCensus):
    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        self.cell = "segment" if options["segments"] else self.cell

    def codes(self) -> dict[str, tuple[str, Callable[[Name | None], int]]]:
        codes, names = super().codes(), self.options["segments"]
        (baseline, code), failures = codes["m0"], set(self.source.get("failures", ()))
        codes["m0"] = baseline, lambda value: UNANSWERED if key(value) in failures else code(value)
        return codes | ({"segment": (self.source["segments"], numbering(names))} if names else {})

    def parts(self, counts: Counts) -> list[Part]:
        wanted = int(np.clip(_ROWS_IN_ALL // len(counts["cells"]), *_ROWS_PER_SEGMENT))
        cells = zip(counts["cells"].tolist(), counts["differing"][:, 0].tolist(), strict=True)
        return [Part(f"{self.cell} = {cell}", size, wanted) for cell, size in cells]

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        own = (
            {"segments": np.array(rows["segment"].to_pylist(), np.int16)} if self.options["segments"] else {}
        )
        return super().arrays(rows) | own


class GateInEngine(AnswersInEngine, GateClaim):
    tests = ("gate-table-1", "gate-table-2")
    census_kind, steered_by = SegmentsCensus, ("design_margin", "segment_margin")

    @property
    def order(self) -> NDArray[Any]:
        return self.sample.order

    @property
    def segment_sizes(self) -> NDArray[Any]:
        return self.counts["sizes"][: len(self.options["segments"])]

    @property
    def counted(self) -> Sequence[Counted]:
        counts, depths = self.counts, self.sample.depths
        guessed = np.diff(counts["guessed wrong"]).sum(axis=1)
        cells = np.column_stack((counts["sizes"], counts["differing"][:, 0], guessed))
        each = [
            Counted(self.sample, *map(int, (depth, *cell))) for depth, cell in zip(depths, cells, strict=True)
        ]
        whole = Counted(self.sample, *map(int, (depths.min(), *cells.sum(axis=0))))
        return [whole, *each[: len(self.options["segments"])]]


def begin(
    opening: Opening, options: dict[str, Any], models: list[Any], *, segments: Any, **reading: Any
) -> Study[Any]:

    also = [] if segments is None else [column_name(segments, "segments")]
    for name in also:
        opening.roles.take(name, "segments")
    described, values = read_classes(opening, models, also=also, **reading)
    described["source"]["segments"] = segments
    own, others = ([(value.meaning, value.rows) for value in values[name]] for name in described["models"])
    declared = None if reading["classes"] is None else described["source"]["classes"]
    if failed := unanswered_keys(own, others, declared):
        described["unanswered"] = sum(count for value, count in own if key(value) in failed)
        described["source"]["failures"] = sorted(failed)
    names = segment_names([value.meaning for name in also for value in values[name]])
    census = SegmentsCensus(options | described | {"segments": names})
    survey = census.survey(opening.engine, values)
    return opening.start("gate", options["design_margin"], described["source"]["classes"], census, survey)
