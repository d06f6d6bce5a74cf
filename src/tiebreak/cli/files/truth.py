"""A rehearsal's column of true labels, in a file or in an engine."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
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
        from tiebreak.engines.view import View

        self.matched(classes)
        space, truth = Classes(classes or ()), dict[str, Any]()

        def answer(study: Study[Any], rows: list[int]) -> list[Label]:
            ids = study.ids[rows]
            if not truth.keys() >= set(ids):  # one scan for all that the study has fetched
                wanted = [name for name in study.ids if name not in truth]
                found = View(self._engine, self._ids, {}, {}).with_ids(wanted, self._name)
                truth.update(zip(found["id"].to_pylist(), found["extra"].to_pylist(), strict=True))
            if missing := [name for name in ids if name not in truth]:
                raise SourceError(f"The id {quoted(missing[0])} is no longer in {self._engine.name}.")
            return [space.match(truth[name]) if key(truth[name]) else SKIP for name in ids]

        return answer
