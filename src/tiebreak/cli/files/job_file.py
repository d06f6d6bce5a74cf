"""A job's file, folder or database, with the columns that all jobs treat alike: id, known, truth, shown."""

import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.cli.files.truth import EngineTruth, Oracle, Truth
from tiebreak.cli.options import JobOptions, names_text
from tiebreak.cli.output import command, note, working
from tiebreak.cli.wiring import flag
from tiebreak.data.files.missing import missing_words, predicted_shares
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.table import Table, heading_key
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.blindness import from_models, is_readable
from tiebreak.inputs.clusters import is_off, named_like_clusters, of_column, plain_cluster
from tiebreak.inputs.known import filled, looks_like_truth, without_guesses
from tiebreak.inputs.roles import Roles
from tiebreak.labels import MISSING_WORDS, key
from tiebreak.phrases import counted, listed, quoted

# A class is not this much commoner among the labels than among any model's predictions.
_FAR_COMMONER = 0.25


def check_unused(path: Path | None) -> None:
    if path is not None and path.exists():
        raise TiebreakError(
            f"{path} already exists, and a study is never overwritten. To start afresh, delete it or name "
            f"another with --study. To go on:\n{command('status', path)}"
        )


class JobFile:
    """`expected` are the names of the columns that the job's own options mention.

    Of a folder or a database, `table` has only the first rows, and the job's function gets columns' names.
    """

    labels_are, alone = "classes", "each row's id alone"
    is_data = False
    """Whether no model is under test, so that a column such as score or rating is a fact about its row."""

    def __init__(self, options: JobOptions, expected: Iterable[str] = ()) -> None:
        expected = list(expected)
        if not options.may_resume:
            check_unused(options.study_path)
        self.options = options
        named = [options.id or "id", options.known, options.truth, *(options.show or ()), *expected]
        named += [] if is_off(options.cluster) else [options.cluster]
        with working(f"Reading {options.engine.name if options.engine else options.file}"):
            self.table = self._read([name for name in named if name])
        self.roles = Roles(self.table, str(self.table.path))
        self.data: Any = self.table
        self.arguments: dict[str, Any] = {}
        """What the job's function takes besides `data` and the `common` arguments."""
        self.announced: dict[str, list[str]] = {}
        """The job's own columns by what they were taken for, such as {"models": [...]}."""
        self._hidden_texts: list[str] = []
        self.notes = list(self.table.notes)
        self.truth = self._labels_column(options.truth, "--truth")
        self.known = self._labels_column(options.known, "--known")
        if not options.starts_study:
            self.truth = self.known = None
        self.id = self.table.id_name() if options.id is None else self.take(options.id, "--id")
        if self.id is not None:
            self.roles.taken.setdefault(self.id, "--id")
        self.clusters = self._clusters(list(map(self.table.find, expected)))
        """The column that says which rows were sampled together. In an engine, each that may."""

    def _clusters(self, others: list[str | None]) -> list[str]:
        if (given := self.options.cluster) is not None:
            return [] if is_off(given) else [self.table.require(given, "--cluster")]
        names = named_like_clusters(name for name in self.roles.free if name not in others)
        return names if self.options.engine else list(filter(None, [plain_cluster(self.table, names)]))

    def sample_arguments(self) -> dict[str, Any]:
        """For the jobs that can be about new rows."""
        found: dict[str, Any] = {"untuned": True} if self.options.untuned else {}
        if self.options.engine is not None:
            return found | {"cluster": self.options.cluster and (self.clusters or ["none"])[0]}
        for name in self.clusters:
            found["cluster"] = of_column(name, self.table[name], found=self.options.cluster is None)
        return found

    def _read(self, expected: Sequence[str]) -> Table:
        if (engine := self.options.engine) is not None:
            from tiebreak.engines.long import first_rows

            return first_rows(engine)
        if self.options.more_files:
            raise TiebreakError("With these options, give one FILE.")
        return read_table(self.options.file, expected, encoding=self.options.encoding)

    def take(self, name: str, option: str) -> str:
        """The column that an option names. It is then no longer free."""
        self.roles.assign(found := self.table.require(name, option), option)
        return found

    def warn(self, text: str) -> None:
        self.notes.append(f"Warning: {text[0].lower()}{text[1:]}")

    def set_aside_truths(self, names: Iterable[str], role: str) -> list[str]:
        """`names` without those that are called as true labels usually are."""
        kept = []
        for name in names:
            if looks_like_truth(name):
                self.roles.taken[name] = "the truth"
                self.notes.append(
                    f"Warning: the column {quoted(name)} looks like the true labels, so it is left out. "
                    f"Rehearse with it (--truth), use its labels (--known), or name it in {role}."
                )
            else:
                kept.append(name)
        return kept

    @property
    def sources(self) -> list[str]:
        """The names of the models, scores and guesses."""
        return [name for name, role in self.roles.taken.items() if role in ("--score", "--guess")]

    @property
    def label_names(self) -> Sequence[Any]:
        return self.classes or ()

    def blind(self, names: Sequence[str], more_sources: Sequence[str] = ()) -> list[str]:
        """`names` without the columns that seem to come from a model or a judge."""
        sources = [*self.sources, *more_sources]
        hidden = from_models(self.table.only(names), sources, self.label_names, is_data=self.is_data)
        kept = [name for name in names if name not in hidden]
        if hidden:
            self.notes.append(
                "Hidden from labellers, as they may come from a model or a judge: "
                f"{listed([quoted(name) for name in hidden])}. To choose for yourself, use --show."
            )
        self._hidden_texts += [name for name in hidden if is_readable(self.table, name)]
        return kept

    def check_readable(self) -> None:
        """A study whose only text is hidden would be of no use."""
        shown = self.shown  # choosing them finds the hidden ones
        if self._hidden_texts and self.truth is None and not any(is_readable(self.table, n) for n in shown):
            names = listed([quoted(name) for name in self._hidden_texts])
            raise TiebreakError(
                f"Labellers would have no text to read, since {names} may come from a model or a judge. "
                "Name the columns that they should see with --show."
            )

    @cached_property
    def shown(self) -> list[str]:
        return self.showable()

    def showable(self) -> list[str]:
        """The columns for labellers to see: those of --show, or those left over that are the rows' own."""
        if self.options.show is None:
            return self._filled(self.own_columns())
        names = list(dict.fromkeys(self.table.require(name, "--show") for name in self.options.show))
        if self.truth in names:
            raise TiebreakError(
                f"Nobody may see the --truth column {quoted(self.truth)}. Take it off --show."
            )
        return names

    def own_columns(self) -> list[str]:
        return self.blind(self.set_aside_truths(self.roles.free, "--show"))

    def _filled(self, names: list[str]) -> list[str]:
        """A column that is empty in an engine's first rows could be a model's further on."""
        if self.options.engine is None:
            return names
        empty = [name for name in names if self.table.fetch(name).null_count == self.table.rows]
        if empty:
            self.warn(
                f"Not shown, as empty in the first rows: {listed([quoted(name) for name in empty])}. "
                "To use one, name it in an option such as --models or --show."
            )
        return [name for name in names if name not in empty]

    @cached_property
    def true_labels(self) -> Truth:
        assert self.truth is not None
        if self.options.engine is not None:
            return EngineTruth(self.options.engine, self.truth, str(self.id))
        return Truth(self._labels(self.truth), self.truth, self.table.error)

    @cached_property
    def classes(self) -> list[Any] | None:
        """Those of --classes, or in a rehearsal the truth's distinct values."""
        if self.options.classes is not None or self.truth is None:
            return self.options.classes
        if not (found := self.true_labels.classes()):
            raise TiebreakError(f"{self.table.path}: the --truth column {quoted(self.truth)} has no labels.")
        return found

    def oracle(self) -> Oracle:
        """What answers in a rehearsal. A bad truth is refused at once."""
        return self.true_labels.oracle(self.classes)

    def rows_by_id(self) -> dict[str, int]:
        """The number by which `oracle` knows each of a study's ids."""
        if self.id is None:
            return {str(row): row for row in range(self.table.rows)}
        self.table.check_ids(self.id)
        return {str(each): row for row, each in enumerate(self.table.ids(self.id).to_pylist())}

    def argument(self, name: str) -> Any:
        """What the job's function gets for one more column."""
        return self.table[name] if self.options.engine is None else name

    def common(self) -> dict[str, Any]:
        """The keyword arguments that every job takes from its file."""
        if self.options.engine is None:
            ids = None if self.id is None else self.table.ids(self.id)
            return {"known": self.known_labels(), "ids": ids, "shown": self.table.only(self.shown).to_arrow()}
        if self.known is not None and (self.options.reuse or self.options.keep):
            raise TiebreakError("For a folder or a database, give --known without --reuse or --keep.")
        return {"known": self.known and self.argument(self.known), "ids": self.id, "shown": self.shown}

    def known_labels(self) -> dict[int, Any] | None:
        if self.known is None:
            return None
        known, remark = without_guesses(filled(self._labels(self.known), self.known), self.known, self.table)
        self.notes += [remark] if remark else []
        return known

    @contextmanager
    def noting_warnings(self) -> Iterator[None]:
        """Keep Python's warnings for `announce`, with their remedies as options."""
        with warnings.catch_warnings(record=True, action="always", category=TiebreakWarning) as caught:
            yield
        for warning in (each.message for each in caught or ()):
            if not isinstance(warning, TiebreakWarning):
                self.notes.append(f"Warning: {warning}")
            elif self.truth is None:  # a rehearsal takes its classes from the truth
                self.warn(warning.text)
                self.notes += [
                    f"  {flag(name)} {shlex.quote(names_text(values))}"
                    for name, values in warning.remedy.items()
                ]

    def announce(self, shown: Sequence[str]) -> None:
        """Say on standard error what was read, and what each column was taken for."""
        single = {"id": self.id, "known labels": self.known, "truth": self.truth}
        single["cluster"] = self.clusters[0] if self.clusters and self.options.engine is None else None
        every = {**self.announced, **{role: [name] for role, name in single.items() if name}, "shown": shown}
        used = {name for names in every.values() for name in names}
        every["not used"] = [name for name in self.unused if name not in used]
        parts = [f"{role}: {listed([quoted(n) for n in names])}" for role, names in every.items() if names]
        if self.id is None:
            likely = [name for name in self.roles.free if "id" in heading_key(name).split()]
            hint = f" (to use {quoted(likely[0])}, name it in --id)" if likely else ""
            parts.append(f"no id column, so rows are numbered from 0{hint}")
        note(f"Read {self._size} from {self.table.path}; {'; '.join(parts)}.", *dict.fromkeys(self.notes))

    @property
    def unused(self) -> list[str]:
        """The columns to report as not used, unless they are announced with a role."""
        return list(self.table)

    @property
    def _size(self) -> str:
        return counted(self.table.rows, "row") if self.options.engine is None else "the columns"

    def _labels(self, name: str) -> pa.ChunkedArray:
        return self.label_cells(self.table, name, self.options.classes)

    def label_cells(self, table: Table, name: str, classes: Sequence[Any] | None) -> pa.ChunkedArray:
        """A column of labels, in which a word for "missing" is an empty cell unless it is a class."""
        table.refuse_errors(name, [*(classes or ()), *MISSING_WORDS])
        values = columns.column(table[name], f"Column {quoted(name)}")
        declared = set(map(key, classes or ()))
        for word, count in missing_words(values).items():
            if key(word) not in declared and self._means_missing(word, name, count / len(values), classes):
                self.notes.append(
                    f"Took {quoted(word)} in the column {quoted(name)} for no label, on "
                    f"{counted(count, 'row')}. If it is one of the {self.labels_are}, list it in "
                    f"--{self.labels_are}."
                )
                values = pc.if_else(pc.equal(pc.utf8_trim_whitespace(values), word), None, values)
        return values

    def _means_missing(self, word: str, name: str, share: float, classes: Sequence[Any] | None) -> bool:
        """A word that is predicted is a class. Where the counts speak against that, --classes decides."""
        if not (predicted := self._predicted_shares.get(key(word))):
            return True
        if share <= predicted + _FAR_COMMONER:
            return False
        if classes is None:
            raise TiebreakError(
                f"{self.table.path}: {quoted(word)} is on {share:.0%} of the rows in the column "
                f"{quoted(name)}, and no model predicts it on more than {predicted:.1%}. It could be a "
                "class, or mean no label. List the classes in --classes, with it or without it."
            )
        return True

    @cached_property
    def _predicted_shares(self) -> dict[str, float]:
        return predicted_shares(self.predictions())

    def predictions(self) -> Iterable[Any]:
        """The columns that predict the labels."""
        return (self.table[name] for name, role in self.roles.taken.items() if role == "--guess")

    def _labels_column(self, name: str | None, option: str) -> str | None:
        return None if name is None else self.take(name, option)
