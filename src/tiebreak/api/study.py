"""The study as users see it, and the two ways to get one."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tiebreak.labelling.waiting import waiting
from tiebreak.limits import file_path, whole_number
from tiebreak.study.answers import as_list, positions
from tiebreak.study.claim import Export
from tiebreak.study.creation import Common, PathLike, create, reopen
from tiebreak.study.handing import must_wait
from tiebreak.study.loop import Loop, ResultType, claim_of
from tiebreak.study.programs import ORACLE
from tiebreak.study.review import Dispute
from tiebreak.study.reviewing import review_of, reviewing, uphold
from tiebreak.study.running import run
from tiebreak.study.settings import Draft
from tiebreak.study.verification import Verification, verify

if TYPE_CHECKING:
    from tiebreak.labelling.exchange import Receipt


class Study(Loop[ResultType]):
    """One job on one pool of rows, with its labels so far. Each job's function returns one, as does `load`.

    Threads may share a study, and programs may share its file.
    """

    def run(
        self,
        oracle: Callable[[list[int]], Any] | None = None,
        batch: int | None = None,
        budget: int | None = None,
        *,
        by: str = ORACLE,
    ) -> ResultType:
        """Ask and tell until the study is done, or has used `budget` labels in all.

        `oracle(rows)` returns the labels of `batch` rows, by default one. If it raises, every earlier label
        is kept. It passes over the rows that people and sheets hold, and stops with a warning if it must
        wait for them. The result says that a program gave the labels, and calls it by the function's name,
        or else by `by`.

        A study whose models score themselves, or that trusts a judge, needs no oracle. It makes `batch` calls
        at a time, by default 8.
        """
        run(self, oracle, batch, budget, by)
        result = self.result()
        if result.status == "running" and must_wait(self, budget):
            return result.changed(warnings=(*result.warnings, waiting(self)))
        return result

    def add_models(
        self,
        predictions: Any,
        *,
        models: Any = None,
        ids: Any = None,
        guess: Any = None,
        untuned: bool = False,
    ) -> None:
        """Let further models compete, keeping every label. They may have been tuned on those labels.

        Args:
            predictions: A table with a column for each newcomer, and a row for each of the study's. For
                a study of a table in a database: that table with the new columns, or None if it is still
                at its address. `models` must then name them.
            models: The newcomers' columns. By default, those that the study does not have yet.
            ids: The rows' ids, or their column's name; by default the column id. Without any, rows go by
                position.
            guess: With grades, a table with a guess for each new output.
            untuned: Declares that the newcomers were made without a look at the labels, which then count
                for them in full.
        """
        given = {"predictions": predictions, "models": models, "ids": ids, "guess": guess, "untuned": untuned}
        with self._lock:
            state = self._state
            with state.changing():
                answered = [answer.row for answer in state.history]
                extension = state.claim.extended(
                    state.settings, state.labels, answered, state.result(), given
                )
                for warning in extension.warnings:
                    warnings.warn(warning, stacklevel=2)
                state.extend(extension)
            self._last_run = None
            state.save()

    def disagreements(self) -> list[Dispute]:
        """The rows that have had different answers, the open ones first, each with the label that stands."""
        return list(review_of(self).disputes.values())

    def uphold(self, rows: Any, *, by: str | None = None) -> None:
        """Settle these rows' open disagreements for their labels. To change one, `tell` with `replace`."""
        with reviewing(self) as state:
            uphold(state, positions(rows, state.claim.units.count), by)

    def verify(self, source: Any = None) -> Verification:
        """Recompute the certificate from the data, seed and labels. Writes nothing.

        Raises VerificationError if the stored claim does not follow. The answer is false if there is no
        certificate yet. A study of a table in a database takes its counts on trust, unless you give that
        table as `source`.
        """
        with self._lock:
            return verify(self._state.store.afresh(), source)

    def report(self, path: PathLike, *, force: bool = False) -> None:
        """Verify the study, and write one HTML page with the claim and its evidence.

        Only another report is replaced, unless you `force` it.
        """
        from tiebreak.report.study import write_report

        with self._lock:
            write_report(file_path("path", path), self.verify, force=force)

    def export(self, path: PathLike | None = None, *, force: bool = False) -> pa.Table:
        """The labels as a table, which is also written if you give a file: .csv, .xlsx, .parquet and so on.

        The labelled rows were chosen because they are hard, so an accuracy computed from them misleads.
        """
        return exported(self, path, force=force).table

    def ask_sheet(
        self,
        path: PathLike,
        n: int = 50,
        *,
        split: int = 1,
        exclude: Any = (),
        force: bool = False,
        by: str | None = None,
    ) -> list[Path]:
        """Write up to `n` rows to label to a sheet, or deal them onto `split` sheets.

        Each sheet holds its rows until they are answered, so others get different ones. The rows of the
        sheets in `exclude` are passed over too. Returns the files written: none once the study is done.
        If it must wait for the rows that others hold, it raises an error that names them.
        A sheet that is for the labeller `by` also has rows that wait for a second one.
        """
        from tiebreak.labelling.exchange import deal, rows_on

        out = rows_on(self, [file_path("Each of exclude", each) for each in as_list(exclude, "exclude")])
        count, split = whole_number("n", n), whole_number("split", split, 1)
        return list(deal(self, count, file_path("path", path), split, out, force=force, by=by))

    def recall_sheet(self, path: PathLike) -> list[int]:
        """Call a sheet back, so that others get its rows, and return those. It can still be told.

        A labeller's name releases the rows of their tabs and terminals.
        """
        from tiebreak.labelling.exchange import recall

        return recall(self, [file_path("path", path)])[0]

    def tell_sheet(
        self,
        path: PathLike,
        *,
        replace: bool = False,
        by: str | None = None,
        new_classes: Any = (),
        encoding: str | None = None,
        keep_clashes: bool = False,
    ) -> "Receipt":
        """Keep the labels of a sheet or a Label Studio export: all of them, or none if one is refused.

        With `keep_clashes`, a label that differs from its row's is kept as a second opinion, and not refused.
        """
        from tiebreak.labelling.exchange import take

        return take(
            self,
            file_path("path", path),
            by=by,
            replace=replace,
            keep_clashes=keep_clashes,
            new_classes=as_list(new_classes, "new_classes"),
            encoding=encoding,
        )


def exported(study: Study[Any], path: PathLike | None, *, force: bool) -> Export:
    """As `Study.export`, with the remarks that the command prints."""
    from tiebreak.data.files.writing import write_table
    from tiebreak.labelling.exporting import with_review
    from tiebreak.labelling.sheets import check_replaceable, labels_export

    with study._lock:
        export = with_review(study, claim_of(study).export(study.result) or labels_export(study))
    if path is not None:
        check_replaceable(study, file_path("path", path), force=force)
        write_table(export.table, Path(path))
    return export


def start(draft: Draft, common: Common, estimator: Any = None) -> Study[Any]:
    """What each job's function ends with. Warnings point at whoever called that."""
    for warning in draft.warnings:
        warnings.warn(warning, stacklevel=3)
    return Study(create(draft, common, estimator))


def load(path: PathLike, *, estimator: Any = None, source: Any = None) -> Study[Any]:
    """Open a saved study. It goes on as if it had never been closed.

    A study needs its `estimator` again only if that holds code from outside scikit-learn. A study of
    a table in a database needs that table again, as `source`, only once its fetched rows run out. One
    whose models run on demand needs those as `source`, to make more runs.
    """
    state = reopen(path, estimator)
    if source is not None:
        state.source = state.claim.source.opened(source)
    return Study(state)
