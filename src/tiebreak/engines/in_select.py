"""`select` on a table that stays in an engine. Each two models' disagreements are a stratum."""

from typing import Any

from tiebreak.api.opening import Opening
from tiebreak.api.study import Study
from tiebreak.arrays import Rows
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.claims.select.favourite import favourite_option
from tiebreak.engines.answers import (
    AnswersCensus,
    AnswersInEngine,
    between_models,
    read_classes,
)
from tiebreak.engines.census import Counts, Part
from tiebreak.stats.order import WHOLE
from tiebreak.stats.sample import SampledRows

_ROWS_PER_PAIR = 5_000


class PairsCensus(AnswersCensus):
    def parts(self, counts: Counts) -> list[Part]:
        sizes = counts["differing"].sum(axis=0).tolist()
        return [Part(pair, size, _ROWS_PER_PAIR) for pair, size in zip(self.pairs, sizes, strict=True)]


class SelectInEngine(AnswersInEngine, SelectClaim):
    tests = ("select-table-1", "select-table-2")
    census_kind, steered_by = PairsCensus, ("design_epsilon", "favourite")

    def shuffled_rows(self, rows: int) -> SampledRows:
        return self._sampled(self.data["known_rows"])

    def shuffled_items(self) -> SampledRows:
        return self._sampled(self.data["known_rows"][:0])

    def _sampled(self, outside: Rows) -> SampledRows:
        depths = between_models(self.sample.depths, len(self.scale.models), WHOLE)
        return SampledRows(self.sample, outside, lambda model, others: depths[model, others])


def begin(
    opening: Opening, options: dict[str, Any], *, models: Any, classes: Any, guess: Any, favourite: Any
) -> Study[Any]:
    described, values = read_classes(opening, models, classes=classes, guess=guess)
    options = options | described
    census = PairsCensus(options | favourite_option(favourite, options, known=False))
    survey = census.survey(opening.engine, values)
    return opening.start("select", options["design_epsilon"], options["source"]["classes"], census, survey)
