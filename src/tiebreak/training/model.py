"""The trained model that a result hands to its user."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import CANT_TELL, Floats
from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP, Name
from tiebreak.training.features.items import Layout
from tiebreak.training.rounds.doubt import levels

if TYPE_CHECKING:
    from tiebreak.training.estimators.classifier import Classifier
    from tiebreak.training.fitter import Feeder

    Fitted = tuple[Feeder, Classifier]


def named(codes: NDArray[Any], names: Sequence[Name]) -> NDArray[Any]:
    """Codes as the user's labels: SKIP for "can't tell", and None for no label at all."""
    lookup = np.array([*names, None, SKIP], dtype=object)
    numeric = {type(name) for name in names} in ({int}, {float}, {bool})
    return np.array(names)[codes] if numeric and (codes > CANT_TELL).all() else lookup[codes]


class Model:
    """Predicts from raw items of the kind that the study was given. Its predictions are not certified.

    It is fitted when first used. From then on it holds none of the study's rows.
    """

    def __init__(
        self, fit: "Callable[[], Fitted] | None", names: Sequence[Name], doubts: Floats, layout: Layout
    ) -> None:
        self._fit: Callable[[], Fitted] | Fitted | None = fit
        self._names, self._doubts = list(names), doubts
        self.columns = layout.used
        """The names of the columns that it reads; none for an array or matrix."""

    def __repr__(self) -> str:
        return f"<Model of {len(self._names):,} classes>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_fit": self._fit and self._fitted()}

    def check_usable(self) -> None:
        if self._fit is None:
            raise TiebreakError(
                "This study has a guess and no columns to learn from, so it has no model for new rows. "
                "Its own rows' labels are in its export. To get a model, start a study with features."
            )

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes that it can predict, sorted, as are the columns of `predict_proba`."""
        return named(self._fitted()[1].codes[self._sorted()], self._names)

    @property
    def estimator_(self) -> Any:
        """The fitted estimator, which may know the classes by numbers. None if there is one class."""
        return self._fitted()[1].estimator

    def predict(self, items: Any) -> NDArray[Any]:
        return self.predict_with_confidence(items)[0]

    def predict_with_confidence(self, items: Any) -> tuple[NDArray[Any], Floats]:
        """Each item's label, and a rough estimate of the chance that it is right."""
        return self._predict(items, checked=False)

    def predict_proba(self, items: Any) -> NDArray[Any]:
        """The estimator's own scores. Trained on the hard rows, it tends to understate how sure it can be."""
        feeder, classifier = self._fitted()
        return classifier.probabilities(feeder.read(items))[:, self._sorted()]

    def _predict(self, items: Any, *, checked: bool) -> tuple[NDArray[Any], Floats]:
        feeder, classifier = self._fitted()
        codes, margins = classifier.guess(feeder.read(items, checked=checked))
        return named(codes, self._names), 1 - self._doubts[levels(margins)]

    def _sorted(self) -> list[int]:
        labels = named(self._fitted()[1].codes, self._names).tolist()
        return sorted(range(len(labels)), key=lambda place: (str(type(labels[place])), labels[place]))

    def _fitted(self) -> "Fitted":
        self.check_usable()
        assert self._fit is not None
        if callable(self._fit):
            self._fit = self._fit()
        return self._fit
