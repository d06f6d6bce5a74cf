"""`tiebreak ask`, `tell` and `export`: labels by way of files."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.calls import opened
from tiebreak.cli.options import (
    PATH,
    encoding_option,
    force_option,
    json_option,
    source_option,
    study_argument,
)
from tiebreak.cli.output import command, note, printable, printing_warnings, say
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, listed, quoted

if TYPE_CHECKING:
    import pyarrow as pa

    from tiebreak.api.study import Study


@click.command()
@study_argument
@click.option("-n", "count", type=click.IntRange(1), default=50, metavar="N", help="How many rows, in all.")
@click.option(
    "-o",
    "--output",
    type=PATH,
    help="The sheet: .csv, .tsv, .xlsx, .jsonl or .parquet; .json for Label Studio.  [default: print CSV]",
)
@click.option("--split", type=click.IntRange(1), default=1, metavar="N", help="Deal them onto N sheets.")
@click.option("--exclude", type=PATH, multiple=True, help="A sheet that someone still has; skip its rows.")
@click.option(
    "--recall",
    type=PATH,
    multiple=True,
    metavar="FILE|NAME",
    help="Release the rows of this sheet or labeller, so that others get them.",
)
@click.option(
    "--by", metavar="NAME", help="Whom it is for. It then has rows that wait for a second labeller."
)
@source_option
@force_option
def ask(
    path: Path,
    source: str | None,
    by: str | None,
    count: int,
    output: Path | None,
    split: int,
    exclude: list[Path],
    recall: list[Path],
    force: bool,
) -> None:
    """Write the rows to label next to a sheet.

    The sheet holds its rows, so that other labellers get different ones. Printing them changes nothing.
    """
    from tiebreak.cli import holders
    from tiebreak.cli.flow import conclude
    from tiebreak.labelling import cards, exchange
    from tiebreak.labelling.sheets import blank_sheet
    from tiebreak.labelling.waiting import KEPT, waiting
    from tiebreak.study.handing import holds_of, must_wait, next_free

    if output is None and split > 1:
        raise TiebreakError("--split writes several files. Name them with -o, such as -o todo.csv.")
    if by and output is None:
        raise TiebreakError("--by is for a sheet. Name its file with -o, such as -o todo.csv.")
    if recall and output is not None:
        raise TiebreakError("--recall writes no sheet. Call the sheet back first, and then ask with -o.")
    study = opened(path, source)
    words = cards.words(study)
    if recall:
        for sheet, freed in zip(recall, exchange.recall(study, recall), strict=True):
            say(f"Called back {counted(len(freed), words.unit)} from {sheet}.")
        say(KEPT)
        return
    excluded, before = exchange.rows_on(study, exclude), holds_of(study)
    with printing_warnings():
        sheets = exchange.deal(study, count, output, split, excluded, force=force, by=by) if output else {}
    rows = [row for hand in sheets.values() for row in hand] if output else next_free(study, count, excluded)
    if not rows and output is None and study.ask(1, excluded) and must_wait(study):
        raise TiebreakError(waiting(study))
    if not rows:
        note(f"There is nothing to {words.label}, so no sheet was written.")
        if output is not None:
            conclude(study, study.result())
        return
    if output is None:
        print_table(blank_sheet(study, rows))
        if shared := holders.having(study, rows, before.values()):
            note("Others hold some of these. A sheet written with -o passes over them:", *shared)
        return
    say(*(f"Wrote {counted(len(hand), words.unit)} to {sheet}." for sheet, hand in sheets.items()))
    if len(rows) < count:
        needs = "needs no more free" if before.keys() - set(map(exchange.holder, sheets)) else "needs no more"
        say(f"For now, the study {needs} {words.unit}s than that, or its budget allows no more.")
    if output.suffix.lower() == ".json":
        say(
            f"Import into Label Studio, {words.label}, and export as JSON. Then:",
            command("tell", path, "EXPORT.json"),
        )
    else:
        say(f'Fill in the label column from the top with {_allowed(study)}, or ? for "can\'t tell". Then:')
        say(
            *(
                command("tell", path, sheet, *(["--by", by or "NAME"] if by or split > 1 else []))
                for sheet in sheets
            )
        )


def _allowed(study: "Study[Any]") -> str:
    from tiebreak.cli.flow import the_classes
    from tiebreak.labelling import cards

    scale = cards.scale(study)
    if study.classes is None:
        return f"a number {scale}".strip()
    if scale:
        return f"one of {listed([quoted(name) for name in study.classes], 30)} ({scale})"
    return f"one of {the_classes(study)}" if study.classes else "a class"


def print_table(table: "pa.Table", more: "Iterable[pa.Table]" = ()) -> None:
    from tiebreak.data.files.writing import delimited_lines

    for line in delimited_lines(table, more=more):
        if sys.stdout.isatty():
            click.echo(printable(line.removesuffix("\r\n")))
        else:
            click.echo(line.encode(), nl=False)


@click.command()
@study_argument
@click.argument("file", type=PATH)
@click.option("--by", metavar="NAME", help="Who labelled.  [default: whom FILE names, or your login]")
@click.option("--replace", is_flag=True, help="Let these labels correct earlier ones.")
@click.option(
    "--keep-clashes",
    is_flag=True,
    help="Where labellers disagree, keep both answers, let the first stand and take the rest.",
)
@click.option(
    "--new-class",
    "new_classes",
    metavar="[NAME]",
    multiple=True,
    is_flag=False,
    flag_value="*",
    help="Accept this label as a new class; with no NAME, every unknown label in FILE.",
)
@encoding_option
@json_option
def tell(
    path: Path,
    file: Path,
    by: str | None,
    replace: bool,
    keep_clashes: bool,
    new_classes: list[str],
    encoding: str | None,
    as_json: bool,
) -> None:
    """Take in the labels of a sheet or a Label Studio export.

    An empty label is "not yet", and ? is "can't tell". One bad line refuses the whole file.
    """
    from tiebreak.api.study import load
    from tiebreak.cli.flow import conclude

    study = load(path)
    receipt = study.tell_sheet(
        file, by=by, replace=replace, new_classes=new_classes, encoding=encoding, keep_clashes=keep_clashes
    )
    note(*receipt.notes)
    say(str(receipt), err=as_json)
    conclude(study, study.result(), as_json=as_json)


@click.command()
@study_argument
@click.option(
    "-o", "--output", type=PATH, help="The file: .csv, .tsv, .xlsx, .jsonl or .parquet.  [default: print CSV]"
)
@force_option
def export(path: Path, output: Path | None, force: bool) -> None:
    """Write the labels, with who gave each and when."""
    from tiebreak.api.study import exported, load
    from tiebreak.labelling import cards

    study = load(path)
    with printing_warnings():
        table, remarks = exported(study, output, force=force)
    if output is None:
        print_table(table)
        note(*remarks)
    else:
        say(f"Wrote {counted(len(table), cards.words(study).unit)} to {output}.", *remarks)
