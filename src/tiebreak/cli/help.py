"""The layout of --help: commands by task, and a job's usual options before the others."""

from collections.abc import Sequence
from typing import Any

import click

_RARE = "Less usual options"
SECTIONS = {
    "Reading the table": "id show classes models grades grade_range model_column output_column table",
    "Labels from elsewhere": "guess confidence known reuse truth oracle judge rubric trust_judge",
    "Running models, and what that costs": "chat prompt run generate inspect max_calls max_cost token_prices",
    "These rows or new rows": "scope cluster untuned",
    "The study and its result": "epsilon metric study budget delta as_json markdown",
    _RARE: "",
    "The papers' methods": "method bound loss loss_range",
}


def section_of(option: click.Option) -> str:
    return next((title for title, names in SECTIONS.items() if option.name in names.split()), _RARE)


class Job(click.Command):
    """A command with many options. The `usual` ones come first, in that order."""

    def __init__(self, *arguments: Any, usual: Sequence[str], **more: Any) -> None:
        super().__init__(*arguments, **more)
        self.usual = usual

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = {each.name: each for each in self.get_params(ctx) if isinstance(each, click.Option)}
        sections = {"Usual options": [options.pop(name) for name in self.usual]}
        sections |= {title: [o for o in options.values() if section_of(o) == title] for title in SECTIONS}
        for title, members in sections.items():
            if records := [record for each in members if (record := each.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)


_TASKS = {
    "Try it": "demo",
    "Start a study, which answers one question": "select gate estimate threshold train",
    "Label": "label ask tell",
    "See where it stands, and go on": "plan status continue",
    "Use the result": "report verify export predict sql",
    "The papers": "reproduce",
}


def by_task(commands: Sequence[str]) -> dict[str, list[str]]:
    """A job that is not listed here goes with the other jobs."""
    tasks = {task: names.split() for task, names in _TASKS.items()}
    unlisted = [name for name in commands if not any(name in names for names in tasks.values())]
    return {task: names + unlisted * ("select" in names) for task, names in tasks.items()}
