"""A rehearsal's column of true labels, in a file or in an engine."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.api.study import Study
from tiebreak.errors import SourceError, TiebreakError
from tiebreak.inputs.known import Factors
from tiebreak.labels import SKIP, Classes, Label, Name, Numbers, key
from tiebreak.phrases import listed, quoted

if TYPE_CHECKING:
    from tiebreak.engines.engine import Engine

Oracle = Callable[[Study[Any], list[int]], list[Label]]


class Truth(Factors):
    def __init__(self, values: Any, name: str, refusal: Callable[[int, str], TiebreakError]) -> None:
        """`refusal` words a fault in a row."""
        super().__init__(values, name)
        self._refusal = refusal

    def matched(self, classes: Sequence[Any] | None) -> list[Label]:
        """What each distinct value means. An empty cell is "can't tell"."""
        space = Numbers() if classes is None else Classes(classes)
        labels = []
        for place, value in enumerate(self.values):
            try:
                labels.append(space.match(value) if key(value) else SKIP)
            except TiebreakError:
                allowed = "a number" if classes is None else f"one of {listed([quoted(c) for c in classes])}"
                fault = f"the truth {quoted(value)} is not {allowed}. Correct it, or check --classes."
                raise self._refusal(int((self.places == place).argmax()), fault) from None
        return labels

    def codes(self, classes: Sequence[Name]) -> NDArray[Any]:
        """Every row's, in few bytes."""
        codes = Classes(classes).codes(self.matched(classes))
        return codes.astype(np.min_scalar_type(-len(classes) - 1))[self.places]

    def oracle(self, classes: Sequence[Any] | None) -> Oracle:
        labels = self.matched(classes)
        return lambda study, rows: [labels[place] for place in self.places[rows]]


class EngineTruth(Truth):
    """Holds each distinct value once, and looks up the rows that a study asks about."""

    def __init__(self, engine: "Engine", name: str, ids: str) -> None:
        from tiebreak.engines.values import distinct_values

        values = [each.meaning for each in distinct_values(engine, [name])[name]]
        super().__init__(values, name, lambda _, fault: TiebreakError(f"{engine.name}: {fault}"))
        self._engine, self._name, self._ids = engine, name, ids

    def oracle(self, classes: Sequence[Any] | None) -> Oracle:
        self.matched(classes)
        space, truth = Classes(classes or ()), list[Any]()

        def answer(study: Study[Any], rows: list[int]) -> list[Label]:
            if max(rows) >= len(truth):  # one scan for all that the study has fetched
                found = looked_up(self._engine, self._ids, {self._name: False}, list(study.ids)[len(truth) :])
                truth.extend(found[self._name].to_pylist())
            return [space.match(truth[row]) if key(truth[row]) else SKIP for row in rows]

        return answer


def looked_up(engine: "Engine", id_name: str, names: Mapping[str, bool], ids: list[str]) -> pa.Table:
    """These columns for these ids, in their order. `names` says of each whether it is wanted as text."""
    from tiebreak.engines.view import View

    found = View(engine, id_name, names, {}).with_ids(ids)
    places = pc.index_in(pa.array(ids, pa.large_string()), value_set=found["id"].cast(pa.large_string()))
    if places.null_count:
        raise SourceError(
            f"The id {quoted(ids[places.to_pylist().index(None)])} is no longer in {engine.name}."
        )
    return found.drop_columns("id").take(places).rename_columns(list(names))
