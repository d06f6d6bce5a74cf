"""A file of items that models have yet to be run on, or an Inspect task."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tiebreak.api.judging import instructions
from tiebreak.callers.chat import Chat
from tiebreak.cli.calls import inspect_task, program
from tiebreak.cli.files.job_file import JobFile
from tiebreak.cli.options import JobOptions
from tiebreak.cli.wiring import flag
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import wanted_models
from tiebreak.phrases import counted, quoted
from tiebreak.study.calling import Caller
from tiebreak.study.on_demand import OnDemand

_PASSED_ON = (
    *("model", "grades", "grade_range", "best", "guess", "judge", "rubric", "trust_judge"),
    *("model_column", "output_column", "loss", "class_margin"),
)


class ItemsFile(JobFile):
    """`running` has those of --chat, --prompt, --run, --generate and --inspect that were given."""

    labels_are, alone = "grades", "each output alone"

    def __init__(self, options: JobOptions, named: ModelArguments, running: dict[str, Any]) -> None:
        ways = [flag(name) for name in running if name != "prompt"]
        if ways[1:] or not ways or ("prompt" in running and "chat" not in running):
            raise TiebreakError(
                "Say in one way how to run the models: with --chat and any --prompt, or with --run, "
                "--generate or --inspect."
            )
        if options.engine is not None or options.truth or options.known:
            raise TiebreakError(
                f"{ways[0]} takes one file of items with no outputs yet, and so no --truth and no --known."
            )
        self._running, self._is_task = running, "inspect" in running
        super().__init__(options, filter(None, [named.segments]))
        models = self.caller.candidates if isinstance(self.caller, Chat) else wanted_models(named)
        if not models:
            raise TiebreakError(f"Name the models for {ways[0]} to run, with --models or --model.")
        if self._is_task and not named.graded:
            named = replace(named, grade_range=(0.0, 1.0))
        self.data = OnDemand(self.table.to_arrow(), list(dict.fromkeys(models)), self.caller)
        self.arguments = {"models": named.models, **named.given(*_PASSED_ON)}
        self.announced = {"models": [named.model] if named.model else named.models or models}
        if isinstance(self.caller, Chat):
            self.announced["sent to them"] = list(self.caller.used)
        if named.segments is not None:
            self.announced["segments"] = [column := self.table.require(named.segments, "--segment")]
            self.arguments["segments"] = self.table[column]

    @cached_property
    def caller(self) -> Caller:
        running, options = self._running, self.options
        if self._is_task:
            return inspect_task(str(options.file), options.study_path)
        if "chat" not in running:
            ((way, command),) = running.items()
            return program(command, options.oracle_timeout, gives_labels=way == "run")
        files: Sequence[Path] = running.get("prompt", ())
        if len(prompts := {file.stem: instructions(file) for file in files}) < len(files):
            twice = next(file.stem for file in files if [each.stem for each in files].count(file.stem) > 1)
            raise TiebreakError(f"Two prompts are called {quoted(twice)}. Rename one of the files.")
        first_with: dict[str, str] = {}
        for name, text in prompts.items():
            if (first := first_with.setdefault(text, name)) != name:
                raise TiebreakError(
                    f"The prompts {quoted(first)} and {quoted(name)} are the same, but for any space around "
                    "them, so no run could tell them apart. Change one, or leave it out."
                )
        return Chat(running["chat"], prompts, [name for name in self.table if name != self.id])

    def _read(self, expected: Sequence[str]) -> Table:
        if not self._is_task or self.options.more_files:
            return super()._read(expected)
        items = self.caller.items()  # type: ignore[attr-defined]
        return Table(self.options.file, items.column_names, len(items), items.column)

    def own_columns(self) -> list[str]:
        """No column can give a model away, and a grader needs any right answer."""
        return self.roles.free

    @property
    def unused(self) -> list[str]:
        return []

    @property
    def _size(self) -> str:
        return counted(self.table.rows, "item")
