"""The options that say where models' outputs are and how they are judged, and reading by them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.calls import JUDGE_OPTIONS, RUN_OPTIONS, SPENDING_OPTIONS, TRUST_OPTION
from tiebreak.cli.options import NAMES, SHARE, JobOptions
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments, model_arguments

if TYPE_CHECKING:
    from tiebreak.api.study import Study
    from tiebreak.cli.files.job_file import JobFile
    from tiebreak.cli.files.models_file import Incumbents

MODELS = click.Option(["--models"], type=NAMES, help="The models to compare.  [default: all that are found]")
SIDE_BY_SIDE = click.Option(
    ["--side-by-side"],
    is_flag=True,
    default=None,
    help="Compare free-text outputs two at a time: left, right or tie.",
)
METRIC = click.Option(
    ["--metric"], metavar="NAME", help="recall:CLASS, precision:CLASS, f1:CLASS or macro-f1, not accuracy."
)
MODEL_OPTIONS = [
    click.Option(["--grades"], type=NAMES, help="Grade free-text outputs: the grades, from worst to best."),
    click.Option(
        ["--grade-range"], type=(float, float), metavar="LOW HIGH", help="Grade by numbers; higher is better."
    ),
    click.Option(["--best"], metavar="GRADE", help="Which end of --grades is the best.  [default: the last]"),
    click.Option(
        ["--real-answer", "real_answers"],
        metavar="TEXT",
        multiple=True,
        callback=lambda _, __, texts: texts or None,
        help="With grades: outputs that start like this are real, and not a failed call's.",
    ),
    click.Option(
        ["--guess"], metavar="COLUMN", help="Cheap labels, such as an LLM's. Never trusted; they save labels."
    ),
    click.Option(["--model-column"], metavar="COLUMN", help="A long table's models.  [default: model]"),
    click.Option(["--output-column"], metavar="COLUMN", help="A long table's outputs.  [default: output]"),
    click.Option(["--double"], type=SHARE, help="Give this share of the rows to a second labeller too."),
    *RUN_OPTIONS,
    *JUDGE_OPTIONS,
    TRUST_OPTION,
    *SPENDING_OPTIONS,
]


def scale_arguments(study: "Study[Any]") -> dict[str, Any]:
    """What `read_models` needs to read a file as this study's was read."""
    from tiebreak.study.loop import claim_of

    options = claim_of(study).options
    if "loss" in options:
        return {"loss": options["loss"]["name"]}
    if "grades" not in options:
        return {}
    if not study.classes:
        return {"grade_range": tuple(options["grades"])}
    return {"grades": study.classes, "best": study.classes[-1]}


def read_models(options: JobOptions, *, joins: "Incumbents | None" = None, **given: Any) -> "JobFile":
    """`given` has a command's options. Those that `ModelArguments` lacks go to its function as they are."""
    from tiebreak.cli.files.classes import ClassFile, NumberFile
    from tiebreak.cli.files.grades import GradeFile
    from tiebreak.cli.files.items import ItemsFile
    from tiebreak.cli.files.preferences import PreferenceFile

    running = {str(each.name): value for each in RUN_OPTIONS if (value := given.pop(str(each.name), None))}
    named = ModelArguments(**(reading := model_arguments(given)))
    replace(named, classes=options.classes).check_side_by_side(in_memory=not (running or options.engine))
    if named.trust_judge and not (running or named.graded or named.judge or named.guess or options.classes):
        named = replace(named, grade_range=(0.0, 1.0))  # what is left to trust is a log's own scores
    if options.truth is not None and (named.trust_judge or named.judge):
        raise TiebreakError("--truth is for a rehearsal, which asks no judge. Give one of the two.")
    if options.oracle is not None and (named.trust_judge or {"run", "inspect"} & running.keys()):
        raise TiebreakError("This study gets its labels by itself, so it needs no --oracle. Leave that out.")
    if named.given("best", "real_answers") and not named.graded:
        name = "--real-answer" if named.best is None else "--best"
        raise TiebreakError(f"{name} goes with --grades. Give that too, or leave it out.")
    if options.engine is not None and named.by_loss:
        raise TiebreakError(
            "--loss needs the rows in memory. In place of a folder or a database, name a file."
        )
    kind = GradeFile if named.graded else ClassFile if named.loss is None else NumberFile
    kind = PreferenceFile if named.side_by_side else kind
    source = ItemsFile(options, named, running) if running else kind(options, named, joins=joins)
    source.arguments |= {
        name: value for name, value in given.items() if name not in reading and value is not None
    }
    return source
