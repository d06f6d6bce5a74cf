"""`tiebreak train` and `tiebreak predict`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tiebreak
from tiebreak.cli.calls import JUDGE_OPTIONS, SPENDING_OPTIONS, TRUST_OPTION
from tiebreak.cli.help import Job
from tiebreak.cli.options import (
    NAMES,
    PATH,
    SHARE,
    JobOptions,
    encoding_option,
    force_option,
    id_option,
    job_options,
    study_argument,
)
from tiebreak.cli.output import note, printing_warnings, say, working
from tiebreak.cli.wiring import TargetOption, Wiring
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted

if TYPE_CHECKING:
    from tiebreak.api.study import Study
    from tiebreak.cli.files.job_file import JobFile
    from tiebreak.training.result import TrainResult

_ROLES = {"number": "numbers", "date": "dates", "category": "categories", "text": "text"}
_NOT_CERTIFIED = (
    "These rows are not certified: the bound covers only the study's own rows, people's labels included, "
    "and the model alone is usually wrong more often."
)


@click.command(
    cls=Job,
    params=[*JUDGE_OPTIONS, TRUST_OPTION, *SPENDING_OPTIONS],
    usual=["classes", "max_error", "features", "text"],
)
@click.option("--text", type=NAMES, help="Columns to read as free text.  [default: those that look like it]")
@click.option("--features", type=NAMES, help="The columns to learn from.  [default: those left over]")
@click.option("--guess", metavar="COLUMN", help="Cheap labels, such as an LLM's. Never trusted or shown.")
@click.option(
    "--confidence", metavar="COLUMN", help="How sure each guess is. Doubtful rows are asked about first."
)
@click.option("--max-error", type=SHARE, default="5%", help="The share of wrong labels to certify.")
@click.option(
    "--embed", metavar="MODEL", help="Add text embeddings from this ONNX model: a hub name or folder."
)
@job_options
def train(
    options: JobOptions,
    text: list[str] | None,
    features: list[str] | None,
    guess: str | None,
    confidence: str | None,
    **settings: Any,
) -> None:
    """Label every row, with at most a stated share wrong.

    FILE has one row per item: texts, numbers, categories or dates, with gaps or without.
    """
    from tiebreak.cli.files.job_file import JobFile
    from tiebreak.cli.flow import run_job
    from tiebreak.inputs.known import looks_like_truth
    from tiebreak.training.features.items import read_items
    from tiebreak.training.guess import stored_confidence

    if guess is None and confidence is not None:
        raise TiebreakError("--confidence says how sure a guess is. Give --guess too, or leave it out.")
    hints = {role: name for role, name in (("guess", guess), ("confidence", confidence)) if name is not None}
    source = JobFile(options, [*(text or ()), *(features or ()), *hints.values()])
    source.is_data = True
    hints = {role: source.take(name, f"--{role}") for role, name in hints.items()}
    settings |= {role: source.table[name] for role, name in hints.items()}
    if confidence is not None:  # read here, where an error can name the file's line
        settings["confidence"] = stored_confidence(
            settings["confidence"], source.table.rows, source.table.error
        )
    texts = [source.table.require(name, "--text") for name in text or ()]
    if features is None:
        features = source.set_aside_truths(
            (name for name in source.roles.free if name not in texts), "--features"
        )
    taken = {source.take(name, "--text or --features") for name in (*texts, *features)}
    shown = source.showable()
    for role, name in hints.items():
        if name in shown:
            raise TiebreakError(
                f"Labellers may not see the --{role} column {quoted(name)}. Take it off --show."
            )
    if options.show is None:
        # Even a feature stays hidden if it looks like the truth, or like a model's opinion.
        own = [name for name in source.table if name in taken and not looks_like_truth(name)]
        visible = {*shown, *set(texts).intersection(own), *source.blind([n for n in own if n not in texts])}
        shown = [name for name in source.table if name in visible]
    if not taken and guess is None:
        raise TiebreakError(
            f"{options.file} has no column to learn from. Add one, or name it with --features."
        )
    items = source.table.only(name for name in source.table if name in taken).to_arrow()
    layout = read_items(items, texts).layout
    source.data, source.shown = items if taken else None, shown
    source.arguments = settings | {"features": items.column_names or None, "text": texts}
    source.announced = {role: layout.of_kind(kind) for kind, role in _ROLES.items()}
    source.announced |= {role: [name] for role, name in hints.items()}
    run_job(source, tiebreak.train, _hindsight)


def _hindsight(source: "JobFile", study: "Study[Any]", result: "TrainResult") -> str:
    import numpy as np

    truth = np.array(source.true_labels.matched(study.classes), dtype=object)[source.true_labels.places]
    return f"By the whole truth column, {(result.labels != truth).mean():.2%} of the labels are wrong."


@click.command()
@study_argument
@click.argument("file", type=PATH)
@click.option(
    "-o", "--output", type=PATH, help="The file: .csv, .tsv, .xlsx, .jsonl or .parquet.  [default: print CSV]"
)
@id_option
@encoding_option
@force_option
def predict(
    path: Path, file: Path, output: Path | None, id: str | None, encoding: str | None, force: bool
) -> None:
    """Label the rows of a new file with a train study's model.

    FILE needs the columns that the study learned from. It may be of any length, or a folder of Parquet
    files. These labels are not certified.
    """
    from tiebreak.api.study import load
    from tiebreak.cli.sheets import print_table
    from tiebreak.data.files.reading import read_table
    from tiebreak.data.files.shelf import DiskShelf
    from tiebreak.data.files.writing import check_destination, check_fit, write_batches
    from tiebreak.training.predict import labelled_batches

    study = load(path)
    if study.job != "train":
        raise TiebreakError(
            f"{path} is a {study.job} study, which has no model. Give one that train created."
        )
    if output is not None:
        check_destination(output)
        if output.exists() and not force:
            raise TiebreakError(f"{output} already exists. Choose another name, or replace it with --force.")
    model = study.result().model
    model.check_usable()
    with DiskShelf() as shelf:
        with working(f"Reading {file}") as show:
            table = read_table(file, [id or "id", *model.columns], encoding=encoding, shelf=shelf)
            if output is not None:
                check_fit(table.rows, output)
            rows = labelled_batches(path, model, table, id, shelf, show)
        note(*table.notes)
        if output is None:
            print_table(next(rows), rows)
            note(_NOT_CERTIFIED)
            return
        with printing_warnings(), working(f"Writing {output}") as show:
            write_batches(_with_progress(rows, table.rows, show), output)
    say(f"Wrote {counted(table.rows, 'row')} to {output}.", _NOT_CERTIFIED)


def _with_progress(batches: Iterator[Any], rows: int, show: Callable[[str], None]) -> Iterator[Any]:
    done = 0
    for batch in batches:
        show(f"Written {done:,} of {rows:,} rows")
        yield batch
        done += len(batch)


WIRING = Wiring((train, predict), TargetOption("max_error", "A new share of wrong labels to certify"))
