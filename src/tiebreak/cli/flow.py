"""What every job's command does once it has chosen its columns: create, run or rehearse, and report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from tiebreak.api.study import Study
from tiebreak.callers.program_names import program_name, repeatable
from tiebreak.cli.disputes import open_disputes
from tiebreak.cli.files.job_file import JobFile, check_unused
from tiebreak.cli.files.truth import Oracle
from tiebreak.cli.holders import rows_out
from tiebreak.cli.options import ORACLE_TIMEOUT, JobOptions
from tiebreak.cli.output import command, note, say, say_json, say_verbatim, working
from tiebreak.cli.wiring import flag
from tiebreak.errors import AnswerError, ExistingStudyError, IdError, TiebreakError
from tiebreak.inputs.reuse import Earlier
from tiebreak.labelling.oracle import CommandOracle, OracleError
from tiebreak.phrases import aligned, counted, decimal, quoted, rounded
from tiebreak.study.calling import CallError
from tiebreak.study.loop import allowance_of, claim_of, prepare, runs_alone, settings_of
from tiebreak.study.programs import ORACLE, REHEARSAL, UNNAMED
from tiebreak.study.result import Result

_CLASSES_TO_LIST = 30
_ORACLE_BATCH = 10
_SHEET_ROWS = 50
_FAILED, _UNDECIDED = 3, 4
_SOURCES = {"program": "COMMAND", "inspect": "TASK"}

Hindsight = Callable[[Any, Study[Any], Any], str]
"""After a rehearsal, says from the file, the study and its result how good that really is."""


def run_job(source: JobFile, job: Callable[..., Study[Any]], hindsight: Hindsight | None = None) -> None:
    """Create the study by calling `job`, let the truth or the oracle answer, and print where it stands."""
    options = source.options
    source.check_readable()
    # Checked first, so that a bad truth leaves no study behind.
    truth = None if source.truth is None else source.oracle()
    study = _create(source, job)
    source.announce(source.shown)
    if study.resumed:
        note(f"The same gate was asked before, so {_how_it_resumes(study)}.")
    elif study.path is not None:
        _introduce(study, source)
    if truth is None:
        see_through(study, options)
        return
    rehearse(study, source, truth, hindsight)


def rehearse(study: Study[Any], source: JobFile, truth: Oracle, hindsight: Hindsight | None) -> None:
    options = source.options
    result = drive(study, partial(truth, study), options.batch or 1)
    afterword = [hindsight(source, study, result)] if hindsight and options.engine is None else []
    _finish(study, result, options, afterword)


def _how_it_resumes(study: Study[Any]) -> str:
    place, result = study.path or "the study", study.result()
    if result.status != "running":
        state = "is at its budget" if result.status == "budget" else "has its verdict already"
        return f"{place} {state}, and nothing more is spent"
    kept = f" from its {counted(study.labels_used, result.label_noun)}" * bool(study.labels_used)
    return f"{place} goes on{kept}"


def see_through(study: Study[Any], options: JobOptions) -> None:
    _finish(study, advance(study, options.oracle, options.batch, options.oracle_timeout), options)


def advance(
    study: Study[Any], oracle: str | None, batch: int | None, timeout: float, *, fetches: bool = False
) -> Result:
    """As far as it gets with no person. If it `fetches`, it gets a table's next rows too."""
    try:
        if oracle is None and runs_alone(study):
            return study.run(batch=batch)
        if oracle is not None or fetches or "judge" in settings_of(study).options:
            prepare(study, batch)
    except (CallError, KeyboardInterrupt) as error:
        error.add_note(f"To go on:\n{_continued(study)}")
        raise
    return study.result() if oracle is None else consult(study, oracle, batch, timeout)


def _continued(study: Study[Any], *more: object) -> str:
    return command("continue", study.path, *more, *_source(study))


def _source(study: Study[Any]) -> list[str]:
    """What the study's file does not keep, as an option for the user to fill in."""
    kind = settings_of(study).options.get("runs", {}).get("kind")
    return ["--source", _SOURCES[kind]] if kind in _SOURCES else []


def _finish(study: Study[Any], result: Result, options: JobOptions, afterword: Sequence[str] = ()) -> None:
    conclude(
        study,
        result,
        as_json=options.as_json,
        markdown=options.markdown,
        afterword=afterword,
        sheet_rows=options.batch,
    )
    if options.check or options.truth is not None or options.oracle is not None or runs_alone(study):
        exit_by_outcome(result)


def _create(source: JobFile, job: Callable[..., Study[Any]]) -> Study[Any]:
    options, table, common = source.options, source.table, {"classes": source.classes, **source.common()}
    common |= source.sample_arguments() | {"keep" if options.keep else "path": options.study_path}
    if (earlier := options.reuse or options.keep) is not None:
        common["known"] = Earlier(earlier, lambda text, _: source.notes.append(text), common["known"])
        common["known"].labelled_by_id = options.truth is None
    try:
        with working("Setting up the study"), source.noting_warnings():
            return job(
                options.engine or source.data,
                **source.arguments,
                **common,
                delta=options.delta,
                seed=options.seed,
                budget=options.budget,
            )
    except ExistingStudyError:
        check_unused(options.study_path)  # says the same, with what to type
        raise
    except AnswerError as error:
        fault = f"the known label {error.fault} Correct it, or list every class in --classes."
        raise table.error(list(common["known"] or ())[error.index], fault) from None
    except IdError:
        table.check_ids(str(source.id))  # says the same, by the file's lines
        raise


def _introduce(study: Study[Any], source: JobFile) -> None:
    labels = f", with {the_classes(study, source.labels_are)}" if study.classes else ""
    order = ", from worst to best" if study.classes and claim_of(study).units.words.ends else ""
    note(f"Created the study {study.path}{labels}{order}.")
    if not source.shown:
        note(f"No column is shown, so labellers will see {source.alone}.")


def the_classes(study: Study[Any], noun: str = "classes") -> str:
    """The study's classes by name, or by their number where a list would be too long to read."""
    names = [quoted(name) for name in study.classes or ()]
    return f"the {noun} {', '.join(names)}" if len(names) <= _CLASSES_TO_LIST else f"{len(names):,} {noun}"


def drive(
    study: Study[Any], oracle: Callable[[list[int]], Any], batch: int, program: str | None = None
) -> Result:
    """Run the study, showing progress. Without a `program` it is a rehearsal. Ctrl-C says what was kept."""
    try:
        with working("Labelling") as update:

            def watched(rows: list[int]) -> Any:
                update(f"Labelling: {counted(study.labels_used, 'label')} so far")
                return oracle(rows)

            watched.__name__ = program or UNNAMED
            return study.run(watched, batch, by=REHEARSAL if program is None else ORACLE)
    except KeyboardInterrupt as interrupt:
        if study.path is not None:
            interrupt.add_note(f"The study {study.path} keeps every label so far.")
        raise


def consult(study: Study[Any], program: str, batch: int | None, timeout: float) -> Result:
    """Let a program label until the study is done. If it fails, say how to go on."""
    oracle = CommandOracle(study, program, timeout, note)
    given = ["--batch", batch] if batch else []
    given += ["--oracle-timeout", decimal(timeout)] if timeout != ORACLE_TIMEOUT else []
    again = command("continue", study.path, "--oracle", repeatable(program), *given, *_source(study))
    try:
        return drive(study, oracle, batch or _ORACLE_BATCH, program_name(program))
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"To go on:\n{again}")
        raise
    except (AnswerError, OracleError) as error:
        cause = str(error)
        if isinstance(error, AnswerError):
            cause = f"The oracle gave a bad answer for id {quoted(error.row_id)}: {error.fault}"
        kept = counted(study.labels_used, "earlier label")
        raise TiebreakError(
            f"{cause}\nThat batch was dropped, and {study.path} keeps {kept}. Once it is fixed:\n{again}"
        ) from None


def conclude(
    study: Study[Any],
    result: Result,
    *,
    as_json: bool = False,
    markdown: bool = False,
    afterword: Sequence[str] = (),
    sheet_rows: int | None = None,
) -> None:
    """Print what is proved, what it cost and what to type next."""
    team = [*open_disputes(study), *rows_out(study, result)]
    rest = [*filter(None, afterword), *team, *next_steps(study, result, sheet_rows)]
    if as_json:
        say_json(result.to_dict())
        note(*rest)
    elif markdown:
        say_verbatim(result.to_markdown())
        note(*rest)
    else:
        say(*result_lines(result), *rest)


def result_lines(result: Result) -> list[str]:
    table = ["", *aligned(result.breakdown), "", result.breakdown_note] if result.breakdown else []
    verdict, details = result.verdict_and_details
    caution = [f"Warning: {result.caution}"] * bool(result.caution)
    bullets = (f"- {each}" for each in details)
    return [*caution, verdict, *bullets, *result.later_warnings, *table, *result.score_lines]


def exit_by_outcome(result: Result) -> None:
    if not result.certified:
        raise click.exceptions.Exit(_FAILED if result.status == "failed" else _UNDECIDED)


def next_steps(study: Study[Any], result: Result, sheet_rows: int | None) -> list[str]:
    path = study.path
    if path is None:
        return ["This was a rehearsal, and no file was written. To label for real, leave out --truth."]
    if result.status == "running" and runs_alone(study):
        return ["To go on:", _continued(study)]
    if result.status == "running":
        return [
            f"Next, {result.label_noun} in your browser or in a spreadsheet:",
            command("label", path, *_source(study)),
            command("ask", path, "-n", sheet_rows or _SHEET_ROWS, "-o", "todo.csv", *_source(study)),
        ]
    if result.status == "budget":
        return ["To go on, raise the budget:", _continued(study, *_larger_budget(study, result))]
    steps = []
    if result.agreement and result.agreement["answered"] < result.agreement["doubled"]:
        steps = ["For the second labeller:", command("label", path, "--by", "NAME")]
    if advised := result.suggested_target:
        name = claim_of(study).target_field
        steps += [
            f"To go on to that {name}, keeping every label:",
            command("continue", path, flag(name), decimal(advised)),
        ]
    if result.status == "exhausted" and getattr(result, "scope", None) == "population":
        steps += ["If only the rows in this table matter:", _continued(study, "--scope", "pool")]
    if result.certified and (offer := result.follow_up):
        steps += [offer[0], command(offer[1], path)]
    return [
        *steps,
        "Next, write the report or export the labels:",
        command("report", path, "-o", Path(f"{path.stem}-report.html")),
        command("export", path, "-o", Path(f"{path.stem}-labels.csv")),
    ]


def _larger_budget(study: Study[Any], result: Result) -> list[object]:
    """Twice each one that is more than half spent."""
    (_, max_calls, max_cost), usage, budget = allowance_of(study), result.usage, settings_of(study).budget
    words: list[object] = []
    if usage and max_calls is not None and 2 * usage["calls"] + 2 >= max_calls:
        words += ["--max-calls", max(2 * max_calls, _SHEET_ROWS)]
    if usage and max_cost is not None and 2 * (usage["cost"] or 0) >= max_cost:
        words += ["--max-cost", decimal(rounded(2 * max(max_cost, usage["cost"] or 0), 2))]
    if not words or (budget is not None and 2 * result.labels_used >= budget):
        words += ["--budget", max(2 * result.labels_used, _SHEET_ROWS)]
    return words
