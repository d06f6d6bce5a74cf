"""A folder or a database in place of a job's file. The columns are told by its first rows, and go by name."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tiebreak.api.study import Study
from tiebreak.cli.files.job_file import JobFile
from tiebreak.cli.options import JobOptions
from tiebreak.data.files.table import Table
from tiebreak.errors import SourceError, TiebreakError
from tiebreak.inputs.known import Factors
from tiebreak.labels import SKIP, Classes, Label, key
from tiebreak.phrases import listed, quoted

if TYPE_CHECKING:
    from tiebreak.engines.engine import Engine

_File = TypeVar("_File", bound=JobFile)


def placed(kind: type[_File], options: JobOptions) -> type[_File]:
    """This kind of file, for wherever the options say that the rows are."""
    return kind if options.engine is None else type(kind.__name__, (EngineFile, kind), {})


class EngineFile(JobFile):
    has_whole_truth = False

    @property
    def _engine(self) -> "Engine":
        assert self.options.engine is not None
        return self.options.engine

    def _read(self, expected: Sequence[str]) -> Table:
        rows = self._engine.preview
        return Table(Path(self._engine.name), rows.column_names, len(rows), rows.column)

    def shown(self) -> list[str]:
        names, rows = super().shown(), self._engine.preview
        empty = [name for name in names if self.options.show is None and rows[name].null_count == len(rows)]
        if empty:
            self.notes.append(
                f"Warning: not shown, as empty in the first rows: {listed([quoted(n) for n in empty])}. "
                "To use one, name it in an option such as --models or --show."
            )
        return [name for name in names if name not in empty]

    def given(self, data: Any) -> Any:
        return self._engine

    def argument(self, name: str) -> Any:
        return name

    def common(self, shown: Sequence[str], classes: Sequence[Any] | None) -> dict[str, Any]:
        if self.known is not None and self.options.reuse is not None:
            raise TiebreakError("For a folder or a database, give either --known or --reuse.")
        return {"classes": classes, "known": self.known, "ids": self.id, "shown": list(shown)}

    @cached_property
    def true_labels(self) -> Factors | None:
        """Only each distinct value, once."""
        from tiebreak.engines.values import distinct_values

        if self.truth is None:
            return None
        return Factors(
            [each.meaning for each in distinct_values(self._engine, [self.truth])[self.truth]], self.truth
        )

    def _refusal(self, row: int, fault: str) -> TiebreakError:
        return TiebreakError(f"{self._engine.name}: {fault}")

    def oracle(self, classes: Sequence[Any] | None) -> Callable[[Study[Any], list[int]], list[Label]]:
        self.matched_truth(classes)
        space, truth = Classes(classes or ()), dict[str, Any]()

        def answer(study: Study[Any], rows: list[int]) -> list[Label]:
            ids = study.ids[rows]
            if not truth.keys() >= set(ids):  # one scan for all that the study has fetched
                truth.update(self._truth_of([name for name in study.ids if name not in truth]))
            if missing := [name for name in ids if name not in truth]:
                raise SourceError(f"The id {quoted(missing[0])} is no longer in {self._engine.name}.")
            return [space.match(truth[name]) if key(truth[name]) else SKIP for name in ids]

        return answer

    def _truth_of(self, ids: list[str]) -> Iterator[tuple[str, Any]]:
        from tiebreak.engines.view import View

        rows = View(self._engine, str(self.id), {}, {}).with_ids(ids, self.truth)
        return zip(rows["id"].to_pylist(), rows["extra"].to_pylist(), strict=True)

    @property
    def _size(self) -> str:
        return "the columns"
