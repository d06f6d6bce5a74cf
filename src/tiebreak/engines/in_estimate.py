"""`estimate` on a table that stays in an engine. Every row can matter, so all are one stratum."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.api.one_model import place_of
from tiebreak.api.opening import Opening
from tiebreak.api.study import Study
from tiebreak.arrays import Notes
from tiebreak.claims.estimate.claim import EstimateClaim
from tiebreak.engines.answers import AnswersCensus, AnswersInEngine, one_if, read_classes
from tiebreak.engines.census import Counts, Part
from tiebreak.learner import Learner
from tiebreak.policies.measuring import Measuring
from tiebreak.stats.accuracy import Accuracy, Groups, Signs
from tiebreak.study.settings import Settings

_ROWS = 30_000


class DissentCensus(AnswersCensus):
    """m0 is the model to measure. A cell is twice the others that differ, plus 1 if the guess does."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(options)
        others = [f"2 * {one_if(f'm0 <> {other}')}" for other in self.models[1:]]
        self.cell = " + ".join(
            [self.cell, *others, *(one_if("m0 <> guess OR guess < 0") for _ in self.guesses)]
        )
        self.pairs, self.among = [], "TRUE"

    def parts(self, counts: Counts) -> list[Part]:
        return [Part("TRUE", int(counts["sizes"].sum()), _ROWS)]

    def arrays(self, rows: pa.Table) -> dict[str, NDArray[Any]]:
        data = super().arrays(rows)
        own, others = np.split(data["predictions"], [1])
        dissent = {"dissent": self._dissent((others != own).sum(axis=0))} if len(others) else {}
        return data | {"predictions": own} | dissent

    def signs(self, cells: NDArray[Any]) -> Signs:
        return Signs(
            self._dissent(cells // 2) if self.models[1:] else None, cells % 2.0 if self.guesses else None
        )

    def _dissent(self, differing: NDArray[Any]) -> NDArray[Any]:
        return (differing / len(self.models[1:])).astype(np.float32)


class EstimateInEngine(AnswersInEngine, EstimateClaim):
    tests = ("estimate-table-1",)
    census_kind, steered_by = DissentCensus, ("design_within",)
    census: DissentCensus

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        marks, data = self.scale.marks(), self.data
        groups = Groups(self.sample, self.census.signs(self.counts["cells"]), self.counts["sizes"])
        begin = partial(
            Accuracy, marks, self.sample.order, data.get("dissent"), data["known_rows"], groups=groups
        )
        within = self.options["design_within"]
        return Measuring(
            marks, partial(begin, key=self.key, within=within, delta=settings.delta), settings.target
        )


def begin(opening: Opening, within: float, model: Any, models: Any, **reading: Any) -> Study[Any]:
    options, values = read_classes(opening, models, **reading)
    names = options["source"]["models"]
    place = place_of(model, names)
    options["source"]["models"] = [names[place], *names[:place], *names[place + 1 :]]
    own = {name: [options[name][place]] for name in ("models", "invalid")}
    census = DissentCensus(options | own | {"design_within": within})
    survey = census.survey(opening.engine, values)
    return opening.start("estimate", within, options["source"]["classes"], census, survey)
