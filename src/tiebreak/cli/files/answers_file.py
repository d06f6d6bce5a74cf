"""Models' answers as a wide table, a long table or a file for each model, with the roles of the columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
import pyarrow.compute as pc

from tiebreak.api.study import Study
from tiebreak.cli.files.job_file import JobFile
from tiebreak.cli.files.options import AnswerOptions
from tiebreak.cli.flow import run_job
from tiebreak.cli.options import JobOptions
from tiebreak.data.files.nested import with_paths
from tiebreak.data.files.pivot import Pivot
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.stacking import file_names, stacked, with_constant
from tiebreak.data.files.table import Table, heading_key
from tiebreak.data.logs import read_log, read_questions
from tiebreak.data.logs.completeness import check_complete
from tiebreak.data.logs.log import QUESTIONS, SCORE, Log, check_runs, has_several_tasks
from tiebreak.errors import TiebreakError
from tiebreak.inputs.item_columns import disagreement, not_to_be_shown, of_outputs
from tiebreak.inputs.questions import as_questions, check_asked, no_outputs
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
        self._questions: list[Table] = []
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

    @property
    def sources(self) -> list[str]:
        return [*super().sources, *(self.pivot.models if self.pivot else self.data)]

    @cached_property
    def shown_names(self) -> list[str]:
        for name in self.options.show or ():
            if self.pivot and (found := self.pivot.table.find(name)) in self.of_outputs:
                raise not_to_be_shown(self.pivot, found, "Take it off --show.", differs=found in self._hidden)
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
        options, graded = self.options, self.answers.graded
        expected = [*expected, *(["output"] if options.more_files else [])]
        logs = {path: log for path in options.files if (log := read_log(path, options.encoding, options.id))}
        self._logs = list(logs.values())
        check_runs(self._logs)
        by_task = self.answers.model_column != _BY_FILE and has_several_tasks(self._logs)

        def table(path: Path) -> Table:
            if path in logs:
                return with_paths(logs[path].table(by_task=by_task, graded=graded), expected)
            questions = read_questions(path, options.encoding, options.id) if options.more_files else None
            return questions or read_table(path, expected, encoding=options.encoding)

        tables = list(map(table, options.files))
        if not (logs or tables[1:] or self._is_long(tables[0])):
            return tables[0]
        items = self._items(tables, expected)
        if self.pivot and len(logs) == len(tables) - len(self._questions):
            self._check_logs()
            items.notes.extend(self._guess_by_scores(self.pivot.table))
        if self.pivot and logs and self.answers.output_column is None:
            used = (self.pivot.table.find(name) for name in (options.truth, options.known) if name)
            for column in dict.fromkeys([SCORE, *filter(None, used)]):
                check_complete(self._logs, column, by_task=by_task)
        return items

    def _check_logs(self) -> None:
        if not self.answers.graded and self.options.classes is None:
            raise TiebreakError(
                f"{self._logs[0].path} is a log of outputs. Say how to grade them, as with "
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

    def _items(self, tables: list[Table], expected: Sequence[str]) -> Table:
        model, output = self.answers.model_column or "model", self.answers.output_column or "output"
        file_names([table.path for table in tables])  # refuses a file that is given twice
        answered = [table for table in tables if table.find(output)]
        if not answered:
            raise no_outputs(tables[0], output)
        ids = self.options.id or answered[0].id_name() or "id"
        self._questions = [
            as_questions(t, answered, ids, output, expected) for t in tables if not t.find(output)
        ]
        for table in answered:
            table.require(ids, "the items' ids (--id), by which the models' outputs are matched")
            if self.answers.model_column not in (None, _BY_FILE):
                table.require(model, "--model-column")
        named = zip(answered, file_names([table.path for table in answered]), strict=True)
        long = stacked(
            [*(t if t.find(model) else with_constant(t, model, n) for t, n in named), *self._questions]
        )
        ids, model, self._output = (str(long.find(name)) for name in (ids, model, output))
        if len({ids, model, self._output}) < 3:
            raise TiebreakError("--id, --model-column and --output-column must name three different columns.")
        advice = "Keep one, or give repeated runs different ids or model names."
        advice += f" To take each file for a model, give --model-column {_BY_FILE}." if answered[1:] else ""
        sizes = [table.rows for table in self._questions]
        self.pivot = pivot = Pivot(long, ids, model, advice=advice, questions=sizes)
        own = {model, self._output, *(name for log in self._logs for name in log.own_columns)}
        self._hidden = self._differing(pivot, answered, [n for n in long if n not in own and n != ids])
        self.of_outputs = [name for name in long if name in own or name in self._hidden]
        items = pivot.of_items(name for name in long if name not in self.of_outputs)
        show = self.options.show
        # What --show names is the question, but a file of questions may still lack some.
        if self.options.study_path and show != [] and (self._questions or (self._logs and show is None)):
            wanted = self._logs[0].questions if self._logs else QUESTIONS
            check_asked(pivot, items.only(name for name in items if name != ids), show, wanted)
        return items

    def _differing(self, pivot: Pivot, answered: list[Table], names: list[str]) -> list[str]:
        """The columns among `names` that turn out to be the outputs'."""

        def found(given: Iterable[str | None]) -> list[str]:
            return [name for each in given if each and (name := pivot.table.find(each)) in names]

        options, paths = self.options, {log.path for log in self._logs}
        logged = found(name for table in answered if table.path in paths for name in table)
        # A log's ids are often mere positions, which match whatever the questions are.
        if options.show is None and (name := next((n for n in logged if pivot.agreement(n).clash), None)):
            raise disagreement(pivot, name)
        labels = found([options.truth, options.known, self.guess])
        hidden = of_outputs(
            pivot,
            [name for name in names if name not in labels],
            shown=None if options.show is None else found(options.show),
            of_items=logged + found(name for table in self._questions for name in table),
        )
        return hidden + [name for name in labels if pivot.first_difference(name) is not None]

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
