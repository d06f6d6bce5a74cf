"""Grades for outputs that do not exist yet. A run is one model on one item, and each has its own grade."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak.cell_types import everyday_table
from tiebreak.errors import TiebreakError, VerificationError
from tiebreak.inputs.roles import Roles
from tiebreak.labels import SKIP, Classes, Label, Name, Numbers
from tiebreak.phrases import counted
from tiebreak.scales.base import EncodedOutputs
from tiebreak.scales.grades import GradeScale, read_grades
from tiebreak.scales.outputs import Outputs, output_id
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.stats.shuffle import random_words
from tiebreak.study.calling import Call
from tiebreak.study.settings import Data, Progress, Settings
from tiebreak.study.source import Source

_NOT_RUN = "[This run could not be made.]"


def run_numbers(models: int, items: int, key: str) -> NDArray[np.int32]:
    """Models by items. An item's runs are numbered in a random order, so a number gives no model away."""
    places = random_words(key, models * items).reshape(models, items).argsort(axis=0)
    return (places + models * np.arange(items)).astype(np.int32)


class Runs(Outputs):
    """`data["items"]` has the columns that models get and labellers do not see."""

    def __init__(self, data: Data, count: int, models: Sequence[Name], source: Source) -> None:
        super().__init__(data, count, models)
        self._source, self._is_scored = source, source.options["runs"]["gives_labels"]

    @property
    def reusable(self) -> bool:
        return False

    def model(self, row: int) -> int:
        return int(self._cells[row]) // self.of_items.count

    def call(self, row: int) -> Call:
        item, hidden = self.item(row), self._data.get("items")
        fields = {} if hidden is None else everyday_table(hidden.slice(item, 1)).to_pylist()[0]
        fields |= self.of_items.shown([item])[0]
        return Call(
            self.ids[row],
            self._models[self.model(row)],
            self.item_ids[item],
            fields,
            self._data["salt"].hex()[:12],
        )

    def name(self, row: int) -> str:
        """Another study's run of the same model may have had another output, so each study has its own."""
        return output_id(self.item_ids[self.item(row)], f"{self._data['salt'].hex()}/{row}")

    def text(self, row: int) -> str:
        reply = self._source.ledger.runs.get(row)
        return (reply and reply.output) or ""

    def texts(self) -> list[pa.ChunkedArray]:
        return [
            pa.chunked_array([list(map(self.text, own))], pa.large_string()) for own in self._numbers.tolist()
        ]

    def copies(self, row: int) -> list[int]:
        if self._is_scored or not (text := self.text(row)).strip():
            return []
        return [other for other in self.of_item(self.item(row)) if other != row and self.text(other) == text]

    def shown(self, rows: Sequence[int]) -> list[dict[str, Any]]:
        """Whoever scores a run in the function's place has to know the model."""
        found = super().shown(rows)
        if self._is_scored:
            for row, fields in zip(rows, found, strict=True):
                fields["model (run)" if "model" in fields else "model"] = self._models[self.model(row)]
        return found


class RunScale(GradeScale):
    @cached_property
    def units(self) -> Runs:
        return Runs(self.data, self._units, self.models, self.source)

    def fingerprint(self) -> str:
        return fingerprint(self.options["runs"], list(map(str, self.models)), self.options["grades"])

    def empty_grade(self, settings: Settings, row: int) -> Label:
        """A baseline's missing answer is no win for a candidate."""
        if self.options["runs"]["has_baseline"] and self.units.model(row) == 0:
            return SKIP
        return settings.classes[0] if settings.classes else self.options["grades"][0]

    def as_table(self, space: Classes | Numbers) -> EncodedOutputs:
        """Once every run has been made. Equal outputs then share a grade."""
        runs = self.source.ledger.runs
        is_unrun = np.isin(self.answers, [row for row, run in runs.items() if run.label is SKIP])
        texts = [
            pc.if_else(own, _NOT_RUN, text) for own, text in zip(is_unrun, self.units.texts(), strict=True)
        ]
        found = read_grades(
            Roles(None, "predictions"), dict(zip(self.models, texts, strict=True)), space, None
        )
        if self.options["runs"]["has_baseline"] and len(
            empty := np.flatnonzero(found.data["predictions"][0] < 0)
        ):
            found.options["unanswered"], found.data["unanswered"] = len(empty), empty
        found.data["unrun"] = np.unique(found.data["predictions"][is_unrun])
        return found

    def again(self, *_: Any) -> Any:
        raise TiebreakError(
            "This study ran its models on demand, and its result already has each one's score. For a "
            "narrower interval, start an estimate of that model in the same way."
        )

    def joined(self, models: Mapping[Any, Any], settings: Settings, guess: Any) -> Any:
        raise TiebreakError(
            "A study that runs its models on demand cannot take more. Start another with all."
        )

    def check(self) -> None:
        expected = run_numbers(len(self.models), self.item_count, self.options["runs"]["items"])
        if not np.array_equal(self.answers, expected) or expected.size != self._units:
            raise VerificationError("The stored runs are not one for each model and item.")

    def made(self, progress: Progress) -> NDArray[np.int64]:
        """For each model, the runs that were paid for, whether or not the proof has used them."""
        rows = progress.labels.keys() | self.source.ledger.runs.keys()
        return np.bincount(np.array(list(map(self.units.model, rows)), dtype=int), minlength=len(self.models))

    def cost(self, progress: Progress) -> str:
        made, whole = int(self.made(progress).sum()), self._units
        is_over = progress.status in ("certified", "failed")
        saved = f", which saved {100 * (whole - made) // whole}%" * is_over
        return (
            f"Made {made:,} of the {whole:,} runs of {counted(len(self.models), 'model')} on "
            f"{counted(self.item_count, 'item')}{saved}."
        )

    def warnings(self, progress: Progress) -> list[str]:
        runs = self.source.ledger.runs.values()
        empty = sum(each.label is None and not (each.output or "").strip() for each in runs)
        failed = [each.reason for each in runs if each.label is SKIP and each.reason]
        return [f"{counted(empty, 'output was', 'outputs were')} empty."] * bool(empty) + [
            f'{counted(len(failed), "run")} could not be made, and so "can\'t tell". One says: {first}'
            for first in failed[:1]
        ]
