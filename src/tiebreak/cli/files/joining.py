"""A command's files of models' outputs: one wide table, or logs, long tables and questions joined by id."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tiebreak.cli.options import JobOptions
from tiebreak.data.files.nested import with_paths
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.stacking import file_names, stacked, with_constant
from tiebreak.data.files.table import Table
from tiebreak.data.logs import read_log, read_questions
from tiebreak.data.logs.completeness import check_complete
from tiebreak.data.logs.log import QUESTIONS, SCORE, check_runs, has_several_tasks
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.item_columns import disagreement
from tiebreak.inputs.long import LongTable
from tiebreak.inputs.own_turns import with_own_turns
from tiebreak.inputs.questions import as_questions, check_asked, no_outputs

_BY_FILE = "file"
_AS_A_GUESS = (
    'Took the logged scores for the guess, which is never trusted. For none, give --guess "". To take them '
    "as the grades, give --trust-judge."
)
THREE_COLUMNS = "--id, --model-column and --output-column must name three different columns."


class GivenFiles:
    def __init__(
        self, options: JobOptions, named: ModelArguments, expected: Sequence[str], sample: Table | None = None
    ) -> None:
        """`sample` has some items of a long table in an engine, and stands in for the files."""
        self._options, self._named = options, named
        self._expected = expected = [*expected, *(["output"] if options.more_files else [])]
        files = options.files if sample is None else ()
        logs = {path: log for path in files if (log := read_log(path, options.encoding, options.id))}
        self.logs = list(logs.values())
        check_runs(self.logs)
        self._by_task = named.model_column != _BY_FILE and has_several_tasks(self.logs)

        def table(path: Path) -> Table:
            if path in logs:
                return with_paths(logs[path].table(by_task=self._by_task, graded=named.graded), expected)
            questions = read_questions(path, options.encoding, options.id) if options.more_files else None
            return questions or read_table(path, expected, encoding=options.encoding)

        self.tables = list(map(table, files)) if sample is None else [sample]

    def joined(self) -> tuple[LongTable, Table, str | None]:
        """All as one long table, the items' own columns, and the guess's column."""
        options, guess = self._options, self._named.guess or None
        long, items, answered = self._pivoted()
        labels = _found(long.table, [options.truth, options.known])
        if len(self.logs) == len(answered):
            self._check_logs()
            wanted = self._named.graded and not self._named.given("guess", "judge") and SCORE not in labels
            if wanted and long.table[SCORE].null_count < long.table.rows:
                guess = SCORE
                items.notes.extend([] if self._named.trust_judge else [_AS_A_GUESS])
        # Scores that are trusted stand as they are, whatever the scorer saw.
        if self.logs and self._named.output_column is None and not (guess and self._named.trust_judge):
            for column in dict.fromkeys([SCORE, *labels]):
                check_complete(self.logs, column, by_task=self._by_task)
        return long, items, guess

    def _check_logs(self) -> None:
        if not self._named.graded and self._options.classes is None:
            raise TiebreakError(
                f"{self.logs[0].path} is a log of outputs. Say how to grade them, as with "
                "--grades fail,pass. If each output is a class, give --classes. To go by its own scores, "
                "give --trust-judge."
            )

    @property
    def repeats(self) -> dict[str, str]:
        """By id, the question that an item repeats, in the logs that put each several times."""
        return {
            log.id_of(each, by_task=self._by_task): f"{log.task * self._by_task}/{each.question}"
            for log in self.logs
            for each in (log.outputs if log.runs > 1 else ())
        }

    def _pivoted(self) -> tuple[LongTable, Table, list[Table]]:
        """Also gives the items' own columns, and the tables that have outputs."""
        options, tables = self._options, self.tables
        model, output = self._named.model_column or "model", self._named.output_column or "output"
        file_names([table.path for table in tables])  # refuses a file that is given twice
        answered = [table for table in tables if table.find(output)]
        if not answered:
            raise no_outputs(tables[0], output)
        ids = options.id or answered[0].id_name() or "id"
        questions = [
            as_questions(t, answered, ids, output, self._expected) for t in tables if not t.find(output)
        ]
        for table in answered:
            table.require(ids, "the items' ids (--id), by which the models' outputs are matched")
            if self._named.model_column not in (None, _BY_FILE):
                table.require(model, "--model-column")
        named = zip(answered, file_names([table.path for table in answered]), strict=True)
        whole = stacked([*(t if t.find(model) else with_constant(t, model, n) for t, n in named), *questions])
        ids, model, output = (str(whole.find(name)) for name in (ids, model, output))
        if len({ids, model, output}) < 3:
            raise TiebreakError(THREE_COLUMNS)
        advice = "Keep one, or give repeated runs different ids or model names."
        advice += f" To take each file for a model, give --model-column {_BY_FILE}." if answered[1:] else ""
        if self._named.graded and options.engine is None:
            whole = with_own_turns(whole, ids, output)
        long = LongTable(whole, ids, model, output, advice=advice, questions=[t.rows for t in questions])
        long.of_outputs.update(name for log in self.logs for name in log.own_columns if name in whole)
        self._separate(long, [n for n in whole if n not in long.of_outputs and n != ids], answered, questions)
        items = long.of_items(name for name in whole if name not in long.of_outputs)
        # What --show names is the question, but a file of questions may still lack some.
        if options.study_path and options.show != [] and (questions or (self.logs and options.show is None)):
            wanted = self.logs[0].questions if self.logs else QUESTIONS
            check_asked(long, items.only(name for name in items if name != ids), options.show, wanted)
        return long, items, answered

    def _separate(
        self, long: LongTable, names: list[str], answered: list[Table], questions: list[Table]
    ) -> None:
        def found(given: Iterable[str | None]) -> list[str]:
            return [name for name in _found(long.table, given) if name in names]

        options, paths = self._options, {log.path for log in self.logs}
        logged = found(name for table in answered if table.path in paths for name in table)
        # A log's ids are often mere positions, which match whatever the questions are.
        if options.show is None and (name := next((n for n in logged if long.agreement(n).clash), None)):
            raise disagreement(long, name)
        labels = found([options.truth, options.known, self._named.guess])
        long.separate(
            [name for name in names if name not in labels],
            labels,
            shown=None if options.show is None else found(options.show),
            of_items=logged + found(name for table in questions for name in table),
        )


def _found(table: Table, names: Iterable[str | None]) -> list[str]:
    return [found for name in names if name and (found := table.find(name)) is not None]
