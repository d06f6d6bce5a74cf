"""A file of free-text outputs to put side by side. Its truth and its guess are a score for each output."""

from functools import cached_property
from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import Floats
from tiebreak.cli.files.grades import GradeFile
from tiebreak.cli.files.truth import Oracle
from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP, Label, Numbers
from tiebreak.scales.preferences import ANSWERS, NO_KNOWN_GRADES
from tiebreak.stats.preferences import TIE, PairNumbers


class PreferenceFile(GradeFile):
    labels_are, alone = "answers", "the two outputs alone"

    @cached_property
    def scale(self) -> Numbers:
        return Numbers()

    def _allowed(self) -> str:
        return "a number, of which the higher is preferred"

    def known_labels(self) -> None:
        if self.known is not None:
            raise TiebreakError(NO_KNOWN_GRADES)

    def oracle(self) -> Oracle:
        scores, pairs = self.true_grades, PairNumbers(self._numbers)

        def answer(study: Study[Any], rows: list[int]) -> list[Label]:
            _, left, right = pairs.parts(np.array(rows, dtype=np.int64))
            signs = np.sign(scores[right] - scores[left]).tolist()
            return [SKIP if np.isnan(sign) else ANSWERS[TIE + int(sign)] for sign in signs]

        return answer

    def true_outcomes(self, model: str) -> dict[str, Floats]:
        """By rival and item: 1 where the model wins, and -1 where it loses. With no truth, it is a tie."""
        lowest = np.nanmin(self.true_grades) - 1  # for an empty output
        scores = dict(zip(self.data, np.append(self.true_grades, lowest)[self._numbers], strict=True))
        return {
            name: np.nan_to_num(np.sign(scores[model] - own)) for name, own in scores.items() if name != model
        }
