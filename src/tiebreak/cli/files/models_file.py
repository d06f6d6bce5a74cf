"""A command's models, with the columns that its options name and those that it guesses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow.compute as pc

from tiebreak.api.study import Study
from tiebreak.cli.files.job_file import JobFile
from tiebreak.cli.files.joining import THREE_COLUMNS, GivenFiles
from tiebreak.cli.options import JobOptions
from tiebreak.data.files.table import Table, heading_key
from tiebreak.data.logs.log import Log
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import wanted_models
from tiebreak.inputs.clusters import ClusterColumn
from tiebreak.inputs.long import LongTable
from tiebreak.phrases import counted, listed, quoted

if TYPE_CHECKING:
    from tiebreak.engines.engine import Engine
    from tiebreak.engines.long import LongSample

_OF_THE_SCALE = ("grades", "grade_range", "best", "real_answers", "loss", "loss_range", "class_margin")


class Incumbents(NamedTuple):
    """The models and the shown columns of a study that the file's models are to join."""

    models: Sequence[Any]
    shown: Sequence[str]


class ModelsFile(JobFile, ABC):
    """`table` has a row for each item, and of a long table only the columns that are the item's.

    `data` has a column for each model, in the order in which they were named.
    """

    def __init__(self, options: JobOptions, named: ModelArguments, *, joins: Incumbents | None) -> None:
        self.named, self._joins = named, joins
        self.wanted = wanted_models(named)
        self.least = 1 if named.measures_one or named.one_will_do or joins else 2
        self.named_by = "--baseline or --candidate" if named.has_baseline else "--models"
        self.long: LongTable | None = None
        self._sample: LongSample | None = None
        self.logs: list[Log] = []
        self._repeats: dict[str, str] = {}
        self.guess = named.guess or None
        expected = [named.guess, named.model_column, named.output_column, *(self.wanted or ())]
        super().__init__(options, filter(None, [*expected, named.model, named.segments]))
        self.guess = self._labels_column(self.guess, "--guess")
        if self.long is None:
            for name in filter(None, map(self.table.find, joins.shown if joins else ())):
                self.roles.taken.setdefault(name, "a column that labellers see")
            if named.model is not None:
                self.table.require(named.model, "--model")
        self.data = self._wide_models() if self.long is None else self._long_models(self.long)
        self.arguments = {
            "models": list(self.data),
            **named.given(*_OF_THE_SCALE, "side_by_side", "judge", "rubric"),
        }
        if named.trust_judge:
            self.arguments["trust_judge"] = self.guess or True
        if self._sample:
            self.arguments |= {"model_column": self.layout.model, "output_column": self.layout.output}
        self.announced = {"models": list(self.data)}
        if named.measures_one:
            self.arguments["model"] = model = self._measured()
            self.announced = {"model": [model], "other models": [n for n in self.data if n != model]}
        if self.guess is not None:
            self.arguments["guess"], self.announced["trusted verdicts" if named.trust_judge else "guess"] = (
                self.argument(self.guess),
                [self.guess],
            )
        if named.segments is not None:
            self.announced["segments"] = [column := self._segments_column(named.segments)]
            self.arguments["segments"] = JobFile.argument(self, column)

    @abstractmethod
    def _wide_models(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def true_means(self, study: Study[Any]) -> dict[str, float]:
        """In a rehearsal, each model's error or mean grade by the whole truth."""

    @property
    def sources(self) -> list[str]:
        return [*super().sources, *(self.long.models if self.long else self.data)]

    @cached_property
    def shown(self) -> list[str]:
        if self.long:
            for name in self.options.show or ():
                self.long.check_shown(self.long.table.find(name), "Take it off --show.")
        names = self.showable()
        if self.guess in names:
            raise TiebreakError(
                f"Nobody may see the --guess column {quoted(self.guess)}. Take it off --show."
            )
        return names

    def _read(self, expected: Sequence[str]) -> Table:
        if (engine := self.options.engine) is not None:
            if not self._is_long(table := super()._read(expected)):
                return table
            files = GivenFiles(self.options, self.named, expected, self._sampled(engine, table))
        else:
            files = GivenFiles(self.options, self.named, expected)
            if not (files.logs or files.tables[1:] or self._is_long(files.tables[0])):
                return files.tables[0]
        self.logs, self._repeats = files.logs, files.repeats
        self.long, items, self.guess = files.joined()
        return items

    def _sampled(self, engine: "Engine", first: Table) -> Table:
        from tiebreak.engines.long import LongLayout, LongSample

        self.layout = LongLayout(
            first.require(self.options.id or "id", "--id"),
            first.require(self.named.model_column or "model", "--model-column"),
            first.require(self.named.output_column or "output", "--output-column"),
        )
        if len(set(self.layout[:3])) < 3:
            raise TiebreakError(THREE_COLUMNS)
        self._sample = LongSample(engine, self.layout, first)
        return self._sample.table

    def _is_long(self, table: Table) -> bool:
        named = self.named
        if named.model_column or named.output_column:
            return True
        if (named.model and table.find(named.model)) or (self.wanted and all(map(table.find, self.wanted))):
            return False
        if self._joins and "output" not in self._joins.models and table.find("output"):
            return True  # one newcomer's own file
        if not {"model", "output"} <= set(map(heading_key, table)):
            return False
        if named.graded:
            return True
        # Two classifiers could have these names.
        ids = table.find(self.options.id) if self.options.id else table.id_name()
        repeats = ids is not None and pc.count_distinct(table.ids(ids)).as_py() < table.rows
        return repeats or pc.count_distinct(table.ids(str(table.find("model")))).as_py() == 1

    def _long_models(self, long: LongTable) -> Mapping[str, Any]:
        models = long.chosen(self.wanted)
        if self.wanted is None and len(models) < self.least:
            raise TiebreakError(
                f"{self.table.path} has only the model {quoted(models[0])}, so there is nothing to compare. "
                "Give a file for each model, or name the models' column with --model-column."
            )
        used = [
            long.table.find(name) for name in (self.options.truth, self.options.known, self.guess) if name
        ]
        if hidden := [quoted(name) for name in long.differing if name not in used]:
            self.notes.append(f"Never shown, as they differ between an item's outputs: {listed(hidden)}.")
        if lacking := (self._sample or long).lacking(models):
            self.warn(lacking)
        data = long.by_model(long.output, models)
        long.column.cache_clear()
        return data

    def _measured(self) -> str:
        if (model := self.named.model) is not None:
            return self.long.model(model) if self.long else self.table.require(model, "--model")
        if len(self.data) > 1:
            names = listed([quoted(name) for name in self.data], 30)
            raise TiebreakError(f"Say which model to measure, with --model. The models are {names}.")
        return next(iter(self.data))

    def _segments_column(self, name: str) -> str:
        if self.long:
            self.long.check_per_item(
                found := self.long.table.find(name),
                f"the --segment column {quoted(found)} belongs to the outputs, and an item has one segment. "
                "Repeat the item's value on each of its rows.",
            )
        column = self.table.require(name, "--segment")
        # With a role it could not be shown to graders.
        is_shown = column in map(self.table.find, self.options.show or ())
        return column if is_shown and column in self.roles.free else self.take(column, "--segment")

    def sample_arguments(self) -> dict[str, Any]:
        found = super().sample_arguments()
        if self._repeats and self.options.cluster is None and not self.clusters:
            questions = [self._repeats.get(each) for each in self.table.ids(str(self.id)).to_pylist()]
            found["cluster"] = ClusterColumn("question, with its repeats", questions, found=True)
        return found

    def candidates(self) -> list[str]:
        """The columns that could be models'."""
        to_show = {self.table.require(name, "--show") for name in self.options.show or ()}
        return [name for name in self.roles.free if name not in (*to_show, *self.clusters)]

    @property
    def _size(self) -> str:
        return super()._size if self.long is None or self._sample else counted(self.table.rows, "item")
