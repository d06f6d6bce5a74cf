"""Writes the manual's reference pages from the commands' help and the docstrings. Run by `make docs`."""

import inspect
import re
import textwrap
from pathlib import Path

import click

import tiebreak
from tiebreak.cli.help import SECTIONS, Job, by_task, section_of
from tiebreak.cli.main import main

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by scripts/reference.py. -->"
JOBS = ["select", "gate", "estimate", "threshold", "train"]


def prose(text):
    """On one line, with options as code."""
    return re.sub(r"(?<![`\w])(--[a-z][a-z-]*[a-z])(?!`)", r"`\1`", " ".join(text.split()))


def listing(lines):
    return "\n".join(f"- {name}: {meaning}" for name, meaning in lines)


def options_of(command):
    """What to type for each option, and what it means."""
    context = click.Context(command, show_default=True)
    records = {
        each: each.get_help_record(context) for each in command.params if isinstance(each, click.Option)
    }
    return {
        option: (f"`{record[0]}`", prose(re.sub(r";? ?[\d<=]*x[<>]=\d+", "", record[1]).replace("[]", "")))
        for option, record in records.items()
        if record
    }


def commands_page():
    commands = {name: main.get_command(None, name) for name in main.list_commands(None)}
    takers = {}
    for job in JOBS:
        for option, line in options_of(commands[job]).items():
            takers.setdefault((section_of(option), line), []).append(job)
    shared = {line: (section, jobs) for (section, line), jobs in takers.items() if jobs[1:]}
    parts = ["# Commands", NOTICE, "The jobs also take [the shared options](#shared-options)."]
    told = set(shared)
    for name in (name for names in by_task(list(commands)).values() for name in names):
        command = commands[name]
        usage = " ".join(["tiebreak", name, *command.collect_usage_pieces(click.Context(command))[1:]])
        parts += [f"## {name}", f"`{usage}`: {prose(command.help)}"]
        if isinstance(command, Job) and name not in JOBS:
            continue  # its options are the jobs'
        lines = list(options_of(command).values())
        if own := [line for line in lines if line not in told]:
            parts.append(listing(own))
        if others := [line[0] for line in lines if line in told and (name not in JOBS or line not in shared)]:
            parts.append(f"Also {', '.join(re.sub(r' [^-`][^`]*', '', each) for each in others)}.")
        told.update(lines)
    parts.append("## Shared options")
    for title in SECTIONS:
        lines = [
            (option if jobs == JOBS else f"{option} ({', '.join(jobs)})", meaning)
            for (option, meaning), (section, jobs) in shared.items()
            if section == title
        ]
        parts += [f"### {title}", listing(lines)]
    return parts


def signature(name, member):
    if not (inspect.isfunction(member) or inspect.isclass(member)) or getattr(member, "_is_protocol", False):
        return name
    parameters = inspect.signature(member).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def entry(name, member):
    """The signature, the docstring, and a list of any arguments that it explains."""
    is_made_up = inspect.isclass(member) and (member.__doc__ or f"{name}(").startswith(f"{name}(")
    text, _, rest = ("" if is_made_up else inspect.getdoc(member) or "").partition("Args:\n")
    arguments, _, after = rest.partition("\n\n")
    lines = re.split(r"\n(?=\S)", textwrap.dedent(arguments)) if arguments else []
    rows = [[f"`{names}`", prose(meaning)] for names, meaning in (line.split(": ", 1) for line in lines)]
    parts = [f"`{signature(name, member)}`", prose(text)]
    if not rows:
        return [": ".join(filter(None, parts))]
    return [*parts, listing(rows), *filter(None, [prose(after)])]


def python_page():
    parts = [
        "# Python",
        NOTICE,
        "These names, [the results' fields](results.md) and [the papers' functions](../papers/functions.md) "
        "are the public interface.",
    ]
    for name in [*JOBS, "on_demand", "plan", "load"]:
        parts += [f"## {name}", *entry(name, getattr(tiebreak, name))]
    parts += ["## Study", prose(inspect.getdoc(tiebreak.Study))]
    for name, member in inspect.getmembers(tiebreak.Study):
        parts += [] if name.startswith("_") else entry(name, member)
    errors = [name for name in tiebreak.__all__ if name.endswith(("Error", "Warning"))]
    return [*parts, "## Errors", *(f"`{name}`: {getattr(tiebreak, name).__doc__}" for name in errors)]


def papers_page():
    parts = ["# The papers' functions", NOTICE, "## tiebreak.learn", *entry("learn", tiebreak.learn)]
    theory = tiebreak.theory
    for module in (tiebreak.hypotheses, tiebreak.bounds.uniform, theory, theory.guarantees, theory.growth):
        own = [
            name
            for name, member in vars(module).items()
            if getattr(member, "__module__", "") == module.__name__ and not name.startswith("_")
        ]
        parts.append(f"## {module.__name__}")
        for name in getattr(module, "__all__", own):
            if not inspect.ismodule(member := getattr(module, name)):
                parts += entry(name, member)
    return parts


def pages():
    made = {
        "reference/commands.md": commands_page(),
        "reference/python.md": python_page(),
        "papers/functions.md": papers_page(),
    }
    return {DOCS / name: "\n\n".join(parts) + "\n" for name, parts in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
