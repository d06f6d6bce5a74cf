"""Models' answers as a wide table, a long table or a file for each model, with the roles of the columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import click
import pyarrow.compute as pc

from tiebreak.api.study import Study
from tiebreak.cli.flow import run_job
from tiebreak.cli.job_file import JobFile
from tiebreak.cli.options import JobOptions
from tiebreak.errors import TiebreakError
from tiebreak.files.logs import read_log
from tiebreak.files.logs.log import SCORE, Log, log_tables
from tiebreak.files.nested import with_paths
from tiebreak.files.pivot import Pivot
from tiebreak.files.reading import read_table
from tiebreak.files.stacking import file_names, stacked, with_constant
from tiebreak.files.table import Table, heading_key
from tiebreak.jobs.shared.inputs.options import AnswerOptions
from tiebreak.phrases import counted, listed, quoted

_BY_FILE = "file"


class AnswersFile(JobFile, ABC):
    """`table` has a row for each item, and of a long table only the columns that are the item's.

    `read_answers(source.data, **source.arguments, **source.common(source.shown_names, source.classes))`
    reads it, and `run` does the same through a job's function.
    """

    data: Mapping[str, Any]
    """A column for each model, in the order in which they were named."""
    arguments: dict[str, Any]
    """`models`, and those of `grades`, `grade_range` and `guess` that apply."""

    def __init__(
        self,
        options: JobOptions,
        answers: AnswerOptions,
        models: list[str] | None,
        least: int = 2,
        named_by: str = "--models",
        also: Sequence[str] = (),
    ) -> None:
        self.answers, self.named, self.least, self.named_by = answers, models, least, named_by
        self.pivot: Pivot | None = None
        self.of_outputs: list[str] = []
        """The columns of a long table that belong to its outputs."""
        self.guess = answers.guess or None
        self._logs: list[Log] = []
        named = [answers.guess, answers.model_column, answers.output_column, *(models or ()), *also]
        super().__init__(options, filter(None, named))
        self.guess = self._labels_column(self.guess, "--guess")
        self.data = self._wide_models() if self.pivot is None else self._long_models(self.pivot)
        self.arguments = {"models": list(self.data), **self._own_arguments()}

    @abstractmethod
    def _wide_models(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def _own_arguments(self) -> dict[str, Any]: ...

    @abstractmethod
    def true_means(self, study: Study[Any]) -> dict[str, float]:
        """In a rehearsal, each model's error or mean grade by the whole truth."""

    @property
    def roles(self) -> dict[str, list[str]]:
        return {"models": list(self.data), "guess": [self.guess] if self.guess else []}

    @cached_property
    def shown_names(self) -> list[str]:
        for name in self.options.show or ():
            if self.pivot and self.pivot.table.find(name) in self.of_outputs:
                raise TiebreakError(
                    f"The column {quoted(name)} belongs to the outputs and not to the item, so it could give "
                    "a model away. Take it off --show."
                )
        names = self.shown()
        if self.guess in names:
            raise TiebreakError(
                f"Nobody may see the --guess column {quoted(self.guess)}. Take it off --show."
            )
        return names

    def run(self, job: Callable[..., Study[Any]], hindsight: Callable[[Study[Any], Any], str] | None) -> None:
        """Start `job`, which takes the data and the keywords of `read_answers`, and see it through."""
        start = partial(job, self.given(self.data), **self.arguments)
        run_job(
            self, start, roles=self.roles, shown=self.shown_names, classes=self.classes, hindsight=hindsight
        )

    def _read(self, expected: Sequence[str]) -> Table:
        expected = [*expected, *(["output"] if self.options.more_files else [])]
        self._logs = [log for path in self.options.files if (log := read_log(path))]
        logged = log_tables(self._logs, file_is_model=self.answers.model_column == _BY_FILE)
        tables = [
            with_paths(logged[path], expected)
            if path in logged
            else read_table(path, expected, encoding=self.options.encoding)
            for path in self.options.files
        ]
        if not (logged or tables[1:] or self._is_long(tables[0])):
            return tables[0]
        items = self._items(tables)
        if self.pivot and len(self._logs) == len(tables):
            self._check_logs(self.pivot)
            items.notes.extend(self._guess_by_scores(self.pivot.table))
        return items

    def _check_logs(self, pivot: Pivot) -> None:
        if not self.answers.graded and self.options.classes is None:
            raise TiebreakError(
                f"{self.options.file} is a log of outputs. Say how to grade them, as with "
                "--grades fail,pass. If each output is a class, give --classes."
            )
        # The scope is the job's own option, and every job that has one needs this guard.
        context = click.get_current_context(silent=True)
        repeated = next((log for log in self._logs if log.runs > 1), None)
        if repeated and context and context.params.get("scope") == "population":
            raise TiebreakError(
                f"{repeated.path} puts each question {repeated.runs} times, so its items are not independent "
                "draws from a population. Use --scope pool, or a log with one run of each question."
            )
        # A log's ids are often mere positions, which match whatever the questions are.
        if self._hidden and self.options.show is None:
            raise pivot.table.error(
                pivot.first_difference(self._hidden[0]) or 0,
                f"the {quoted(self._hidden[0])} is not what another model was given under this id. Give logs "
                "of the same questions in the same order or, if they are, choose the columns with --show.",
            )

    def _guess_by_scores(self, table: Table) -> list[str]:
        """Take the logs' own scores for the guess unless the options say otherwise. Returns what to say."""
        labels = [table.find(name) for name in (self.options.truth, self.options.known) if name]
        wanted = self.answers.graded and self.answers.guess is None and SCORE not in labels
        if not wanted or table[SCORE].null_count == table.rows:
            return []
        self.guess = SCORE
        return ['Took the logged scores for the guess, which is never trusted. For none, give --guess "".']

    def _is_long(self, table: Table) -> bool:
        if self.answers.model_column or self.answers.output_column:
            return True
        if not {"model", "output"} <= set(map(heading_key, table)):
            return False
        if self.named and all(map(table.find, self.named)):
            return False
        if self.answers.graded:
            return True
        # Two classifiers could have these names.
        ids = table.find(self.options.id) if self.options.id else table.id_name()
        repeats = ids is not None and pc.count_distinct(table.ids(ids)).as_py() < table.rows
        return repeats or pc.count_distinct(table.ids(str(table.find("model")))).as_py() == 1

    def _items(self, tables: list[Table]) -> Table:
        model, output = self.answers.model_column or "model", self.answers.output_column or "output"
        ids = self.options.id or tables[0].id_name() or "id"
        for table in tables:
            table.require(ids, "the items' ids (--id), by which the models' outputs are matched")
            table.require(output, "the outputs (--output-column)")
            if self.answers.model_column not in (None, _BY_FILE):
                table.require(model, "--model-column")
        named = zip(tables, file_names(self.options.files), strict=True)
        long = stacked([t if t.find(model) else with_constant(t, model, name) for t, name in named])
        ids, model, self._output = (str(long.find(name)) for name in (ids, model, output))
        if len({ids, model, self._output}) < 3:
            raise TiebreakError("--id, --model-column and --output-column must name three different columns.")
        advice = "Keep one, or give repeated runs different ids or model names."
        advice += f" To take each file for a model, give --model-column {_BY_FILE}." if tables[1:] else ""
        self.pivot = pivot = Pivot(long, ids, model, advice=advice)
        own = {model, self._output, *(name for log in self._logs for name in log.own_columns)}
        others = (name for name in long if name not in own and name != ids)
        self._hidden = [name for name in others if pivot.first_difference(name) is not None]
        self.of_outputs = [name for name in long if name in own or name in self._hidden]
        return pivot.of_items(name for name in long if name not in self.of_outputs)

    def _long_models(self, pivot: Pivot) -> Mapping[str, Any]:
        models = pivot.models if self.named is None else [pivot.model(name) for name in self.named]
        if self.named is None and len(models) < self.least:
            raise TiebreakError(
                f"{self.table.path} has only the model {quoted(models[0])}, so there is nothing to compare. "
                "Give a file for each model, or name the models' column with --model-column."
            )
        used = [
            pivot.table.find(name) for name in (self.options.truth, self.options.known, self.guess) if name
        ]
        if hidden := [quoted(name) for name in self._hidden if name not in used]:
            self.notes.append(f"Never shown, as they differ between an item's outputs: {listed(hidden)}.")
        if lacking := pivot.lacking(models):
            self.notes.append(f"Warning: {lacking[0].lower()}{lacking[1:]}")
        data = {model: pivot.of_model(model)[self._output] for model in models}
        pivot.column.cache_clear()
        return data

    @property
    def _size(self) -> str:
        return super()._size if self.pivot is None else counted(self.table.rows, "item")
