"""`train`'s learner, model and checks."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Notes, Rows
from tiebreak.errors import StudyFileError, TiebreakError, VerificationError
from tiebreak.labels import SKIP, Classes, Label, Name
from tiebreak.learner import Learner, Verdict
from tiebreak.phrases import counted
from tiebreak.stats.audits import Audits
from tiebreak.study.claim import Claim, Export
from tiebreak.study.record import Record
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.source import Source
from tiebreak.training.checks import audit_fault
from tiebreak.training.features.items import Items, Layout
from tiebreak.training.guess import stored_guess
from tiebreak.training.learner import Predictions, Training
from tiebreak.training.model import Model
from tiebreak.training.result import TrainResult, UsersColumns, train_result
from tiebreak.training.rounds.doubt import levels

if TYPE_CHECKING:
    from tiebreak.training.estimators.guesses import Guesses
    from tiebreak.training.fitter import Fitter
    from tiebreak.training.model import Fitted


_HARD_HUMAN_ROWS = (
    "Most rows marked human were chosen because they are hard, so an accuracy computed from them misleads: "
    "it is not the accuracy on the whole pool."
)


class TrainClaim(Claim):
    """Also the learner's student. scikit-learn and the features load only when a fit is due."""

    audits = Audits
    target_field, bound_field = "max_error", "error_bound"
    certificate_fields = ("human_counts", "audits")
    evidence_notes = ("predicted", "trained_rows", "audits", "odds", "look")
    takes_guess = True
    # It pauses to refit, so a labeller needs more rows in hand.
    hand = 6
    hidden = "The model's guesses"
    gauge_note = "It stays high while the model learns, and falls once your answers start to check it."

    def __init__(self, settings: Settings, data: Data, source: Source) -> None:
        super().__init__(settings, data, source)
        self._estimator: Any = None
        self._classes = Classes(settings.classes or ())

    def supply(self, estimator: Any) -> None:
        """Take the user's estimator. A study that could not keep it asks for it when a fit is due."""
        if self.options["estimator"] is None:
            raise TiebreakError("This study uses Tiebreak's own estimators. Leave estimator out.")
        from tiebreak.training.estimators import custom

        self._estimator = custom.checked(estimator)

    def guess_data(
        self, labels: Sequence[Label | None], confidences: Sequence[float | None]
    ) -> dict[str, Any]:
        """The entries that give the study a guess and a confidence. Either is left out if all empty."""
        if not len(labels) == len(confidences) == self.rows:
            raise TiebreakError(f"Give a guess and a confidence for each of {counted(self.rows, 'row')}.")
        texts = [None if label is None or label is SKIP else str(label) for label in labels]
        if not any(texts):
            return {}
        data = {"guess": stored_guess(pa.chunked_array([texts], pa.string()), [], self.rows)}
        sure = np.array(confidences, dtype=float)
        return data if np.isnan(sure).all() else data | {"confidence": sure}

    def learner(self, settings: Settings, notes: Notes) -> Learner:
        self._classes = Classes(settings.classes or ())
        return Training(self._audits(settings, notes), student=self, confidences=self._confidences)

    def reader(self, settings: Settings, notes: Notes) -> Learner:
        return Training(self._audits(settings, notes), student=None)

    def check(self, record: Record) -> None:
        if (rows := len(Items.restored(self.data, self.layout))) != record.settings.rows:
            raise VerificationError(
                f"The settings call for {counted(record.settings.rows, 'row')}, not {rows:,}."
            )
        if fault := audit_fault(record):
            raise VerificationError(fault)

    def classes_at(self, certificate: Mapping[str, Any], classes: Sequence[Name]) -> int:
        """The classes after the last that the claim counts were added later, or undone."""
        return max(
            (n for n, name in enumerate(classes, 1) if str(name) in certificate["human_counts"]), default=0
        )

    def export(self, result: Callable[[], TrainResult]) -> Export:
        now = result()
        return Export(now.to_table(), [now.statement, *now.warnings, _HARD_HUMAN_ROWS])

    def guess(self, rows: Rows, codes: NDArray[np.int32]) -> tuple[NDArray[np.int32], NDArray[Any]]:
        if self._guess_is_alone:
            return self._guesses.decide_alone(rows, codes, self._classes)
        return self._fitter.guess(rows, codes, self._classes)

    def varied(self, ranked: Rows, count: int, *, among: int) -> Rows:
        return ranked if self._guess_is_alone else self._fitter.varied(ranked, count, among=among)

    def result(self, verdict: Verdict, progress: Progress) -> TrainResult:
        guesses: Predictions = verdict.choice
        assert progress.classes is not None
        rows = np.array(sorted(progress.labels), dtype=np.int64)
        codes = progress.classes.codes([progress.labels[row] for row in rows.tolist()])
        predicted, sureness = guesses.predicted, guesses.sureness
        # An audit vouches for its frozen predictions only. Without one, a stopped run uses every label.
        stale = len(rows) > len(guesses.trained_rows) and not guesses.auditing
        if progress.status == "budget" and stale and guesses.student and not self._lacks_estimator:
            predicted, margins = self.guess(rows, codes)
            sureness = levels(margins)
        lessons = (guesses.trained_rows, guesses.trained_codes) if verdict.certified else (rows, codes)
        fit = None if self._guess_is_alone else partial(self._fit, *lessons)
        model = Model(fit, progress.classes.names, guesses.doubts, self.layout)
        all_codes, confidence = predicted.copy(), 1 - guesses.doubts[sureness]
        all_codes[rows], confidence[rows] = codes, np.nan
        return train_result(verdict, progress, all_codes, confidence, model, self._users_columns)

    @cached_property
    def layout(self) -> Layout:
        return Layout(**self.options["layout"])

    @property
    def _guess_is_alone(self) -> bool:
        return "guess" in self.data and not self.layout.has_features

    @cached_property
    def _guesses(self) -> "Guesses":
        from tiebreak.training.estimators.guesses import Guesses

        return Guesses(self.data["guess"]["guess"], self.data.get("confidence"))

    @cached_property
    def _confidences(self) -> Floats | None:
        """Lowest on the rows that lack one, or lack a guess."""
        if "confidence" not in self.data:
            return None
        confidences = self.data["confidence"]
        lacking = np.isnan(confidences) | self.data["guess"]["guess"].is_null().to_numpy()
        return np.where(lacking, -np.inf, confidences)

    @property
    def _lacks_estimator(self) -> bool:
        return (
            self.options["estimator"] is not None and self._estimator is None and "estimator" not in self.data
        )

    def _estimator_needed(self) -> StudyFileError:
        return StudyFileError(
            "This study's estimator holds code from outside scikit-learn, which a study file never keeps. "
            "Open it in Python with tiebreak.load(path, estimator=...), giving the same one: "
            + self.options["estimator"]
        )

    @cached_property
    def _fitter(self) -> "Fitter":
        from tiebreak.training.estimators import custom
        from tiebreak.training.fitter import Fitter

        if self._lacks_estimator:
            raise self._estimator_needed()
        estimator = self._estimator
        if estimator is None and self.options["estimator"] is not None:
            estimator = custom.restore(self.data["estimator"], self.options["estimator"])
        items = Items.restored(self.data, self.layout)
        guesses = self._guesses if "guess" in self.data else None
        embeddings = self.data.get("embeddings")
        return Fitter(items, estimator, self.options["embed"], embeddings, self.cache, guesses)

    def _fit(self, rows: Rows, codes: NDArray[np.int32]) -> "Fitted":
        if len(rows) == 0:
            raise TiebreakError("The study has no labels yet, so there is no model. Label some rows first.")
        return self._fitter.feeder, self._fitter.fit(rows, codes, self._classes)

    def _audits(self, settings: Settings, notes: Notes) -> Audits:
        return self.audits(
            notes, rows=settings.rows, key=self.key, max_error=settings.target, delta=settings.delta
        )

    def _users_columns(self) -> UsersColumns:
        tables = [self.data.get("items") if self.layout.kinds else None, self.data.get("shown")]
        cells = {name: table[name] for table in tables if table is not None for name in table.column_names}
        return UsersColumns(
            self.data["ids"]["id"] if "ids" in self.data else None, cells, self.data.get("index")
        )
