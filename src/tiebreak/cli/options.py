"""The arguments and options that several commands share."""

import csv
import functools
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.engines.opening import URL, engine_at
from tiebreak.errors import TiebreakError
from tiebreak.limits import between, read_share

if TYPE_CHECKING:
    from tiebreak.engines.engine import Engine

Command = Callable[..., Any]

ORACLE_TIMEOUT = 600
_LONGEST_TIMEOUT = 1_000_000


class _Share(click.ParamType):
    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        try:
            return read_share(str(value))
        except ValueError:
            self.fail(f"{str(value).strip()!r} is not a number. Write it like 0.01 or 1%.", param, ctx)


class _Names(click.ParamType):
    name = "a,b,..."

    def convert(self, value: Any, param: Any, ctx: Any) -> list[str]:
        lines = csv.reader(str(value).splitlines(), skipinitialspace=True)
        return [name.strip() for line in lines for name in line if name.strip()]


class _Path(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        # Not repeated, as it may hold a password.
        if URL.match(str(value)):
            self.fail("this takes a file's path, not a server's address.", param, ctx)
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path, readable=False)
SHARE = _Share()
"""A number, such as 0.01 or 1%."""
NAMES = _Names()
"""Names between commas. One that holds a comma goes in double quotes."""


def names_text(names: Iterable[object]) -> str:
    """What to type for NAMES to read these."""
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().rstrip()


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, wrap: wrap(inner), reversed(decorators), command)


study_argument = click.argument("path", metavar="STUDY", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
markdown_option = click.option("--markdown", is_flag=True, help="Print a summary for a pull request.")
force_option = click.option("--force", is_flag=True, help="Replace the output file, whatever it holds.")
encoding_option = click.option(
    "--encoding", metavar="NAME", help="FILE's text encoding, such as cp1252.  [default: detected]"
)
id_option = click.option(
    "--id", metavar="COLUMN", help="The rows' ids.  [default: the column id, or row numbers]"
)
classes_option = click.option("--classes", type=NAMES, help="The possible labels.")
delta_option = click.option(
    "--delta", type=SHARE, default="5%", help="The chance of a wrong verdict that you accept."
)
source_option = click.option(
    "--source",
    metavar="SOURCE",
    help="The study's folder or database, or the command or Inspect task that runs its models.",
)
budget_option = click.option(
    "--budget", type=click.IntRange(0), metavar="N", help="The most labels to ask for, in all."
)

oracle_options = together(
    click.option(
        "--oracle", metavar="COMMAND", help="A program that gives the labels: JSON lines in and out."
    ),
    click.option(
        "--oracle-timeout",
        type=float,
        default=ORACLE_TIMEOUT,
        metavar="SECONDS",
        callback=lambda _, __, seconds: between("--oracle-timeout", seconds, 0, _LONGEST_TIMEOUT),
        help="How long the oracle, or a program that runs models, may take over one batch.",
    ),
    click.option(
        "--batch",
        type=click.IntRange(1),
        metavar="N",
        help="Rows or calls at a time.  [default: 10 for an oracle, 8 calls, 1 in a rehearsal]",
    ),
)


def scope_option(default: str) -> Callable[[Command], Command]:
    text = f"Prove it for these rows (pool), or for new rows like them (population).  [default: {default}]"
    return click.option("--scope", type=click.Choice(["pool", "population"]), help=text)


untuned_option = click.option(
    "--untuned",
    is_flag=True,
    help="The models were made without a look at the earlier labels, which then count in full.",
)
cluster_option = click.option(
    "--cluster",
    metavar="COLUMN",
    help="What was sampled, such as the conversation, or none.  [default: a column that plainly is one]",
)


def new_rows_options(default_scope: str) -> Callable[[Command], Command]:
    return together(scope_option(default_scope), cluster_option, untuned_option)


def refuse_repeats(command: click.Command, words: list[str]) -> None:
    """Click would keep only an option's last value, and drop the others without a word."""
    context = click.Context(command, resilient_parsing=True)
    for option, count in Counter(command.make_parser(context).parse_args(list(words))[2]).items():
        if count > 1 and isinstance(option, click.Option) and not option.multiple:
            lists = " To give several, put commas between them." if option.type is NAMES else ""
            raise TiebreakError(f"{option.opts[-1]} is given {count} times. Give it once.{lists}")


def check_format(as_json: bool, markdown: bool) -> None:
    if as_json and markdown:
        raise TiebreakError("--json and --markdown would both go to standard output. Give one of them.")


@dataclass(frozen=True)
class JobOptions:
    file: Path
    study: Path | None = None
    id: str | None = None
    show: list[str] | None = None
    classes: list[Any] | None = None
    known: str | None = None
    delta: float = 0.05
    seed: int | None = None
    budget: int | None = None
    truth: str | None = None
    oracle: str | None = None
    oracle_timeout: float = ORACLE_TIMEOUT
    batch: int | None = None
    as_json: bool = False
    encoding: str | None = None
    more_files: tuple[Path, ...] = ()
    engine: "Engine | None" = None
    """What holds the rows, if FILE is a folder or a database. `file` then only names the study."""
    reuse: Path | None = None
    keep: Path | None = None
    """A folder that keeps every study, each of which reuses the labels of those before it."""
    cluster: str | None = "none"
    untuned: bool = False
    may_resume: bool = False
    """Whether the job goes on with an earlier study of the same question."""
    markdown: bool = False
    check: bool = False
    """Whether the exit status tells the outcome even if nothing answers the questions."""
    starts_study: bool = True
    """Otherwise the files are only read, and the columns of `known` and `truth` are only left out."""

    def __post_init__(self) -> None:
        if self.truth is not None and self.oracle is not None:
            raise TiebreakError("--truth and --oracle would both answer the questions. Give one of them.")
        if self.keep is not None and (self.study or self.reuse):
            raise TiebreakError(
                "--keep names the study, and has the earlier ones. Leave out --study and --reuse."
            )
        check_format(self.as_json, self.markdown)

    @classmethod
    def taken_from(cls, given: dict[str, Any], files: Sequence[Path], **fixed: Any) -> "JobOptions":
        """What is left in `given` is the command's own."""
        own = {field.name: given.pop(field.name) for field in fields(cls) if field.name in given}
        return cls(file=files[0], more_files=tuple(files[1:]), **own | fixed)

    @property
    def files(self) -> tuple[Path, ...]:
        return self.file, *self.more_files

    @property
    def study_path(self) -> Path | None:
        """None for a rehearsal that is not to be kept."""
        if self.keep is not None:
            return self.keep
        if self.starts_study and self.study is None and self.truth is None:
            # One file's name among several would be a model's.
            name = "outputs" if self.more_files else Path(self.file.name.removesuffix(".gz")).stem
            return Path(f"{name}.tiebreak")
        return self.study


files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)
table_option = click.option(
    "--table", metavar="NAME", help="The table, if FILE is a postgresql:// URL or a DuckDB file."
)

_job_options = together(
    click.option("--study", type=PATH, help="The study file to create.  [default: FILE's name, .tiebreak]"),
    id_option,
    click.option("--show", type=NAMES, help="The columns that labellers see.  [default: those left over]"),
    classes_option,
    click.option("--known", metavar="COLUMN", help="Labels that you already have; empty where you do not."),
    click.option(
        "--reuse", type=PATH, metavar="FILE", help="An earlier study or export, whose labels become known."
    ),
    delta_option,
    click.option("--seed", type=click.IntRange(0), metavar="N", help="Fixes the shuffle.  [default: drawn]"),
    budget_option,
    click.option("--truth", metavar="COLUMN", help="Rehearse: let this column answer the questions."),
    oracle_options,
    encoding_option,
    json_option,
)


def job_options(command: Command) -> Command:
    """Give a job's command the FILE argument and the shared options, gathered into its first parameter."""
    return click.argument("file", type=PATH)(_gathering(command))


def job_options_for_table(command: Command) -> Command:
    """The same where FILE may also be a folder or a database."""
    return click.argument("file")(_gathering(_in_engine(command)))


def job_options_for_files(command: Command) -> Command:
    """The same for a command that takes one FILE or more, or else a folder or a database."""
    return files_argument(_gathering(_in_engine(command)))


def _in_engine(command: Command) -> Command:
    @table_option
    @functools.wraps(command)
    def opened(options: JobOptions, table: str | None, **given: Any) -> Any:
        return command(located(options, table), **given)

    return opened


def located(options: JobOptions, table: str | None) -> JobOptions:
    """With the files as paths, or with the engine that FILE names."""
    names = [str(name) for name in options.files]
    if table is None and not any(
        URL.match(name) or Path(name).is_dir() or name.endswith(".duckdb") for name in names
    ):
        first, *more = map(Path, names)
        return replace(options, file=first, more_files=tuple(more))
    if names[1:]:
        raise TiebreakError("A folder or a database is the one FILE. Give nothing else with it.")
    # The ending keeps a dot in the name from being taken for one.
    name = re.sub(r"[^\w.-]+", "-", table or Path(names[0]).resolve().name.removesuffix(".parquet"))
    return replace(options, engine=engine_at(names[0], table), file=Path(f"{name}.table"))


def _gathering(command: Command) -> Command:
    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        files = given.pop("files") if "files" in given else [given.pop("file")]
        options = JobOptions.taken_from(given, files)
        return command(options, **given)

    return _job_options(gathered)
