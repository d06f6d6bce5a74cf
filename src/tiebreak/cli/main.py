"""The entry point: the list of commands, and what becomes of an error."""

import os
from typing import Any

import click

from tiebreak import registry
from tiebreak.cli.addresses import refuse_misplaced
from tiebreak.cli.help import by_task
from tiebreak.cli.options import refuse_repeats
from tiebreak.cli.output import note
from tiebreak.cli.wiring import wirings
from tiebreak.errors import TiebreakError
from tiebreak.phrases import masked

# Each as "module:function" in this package. The jobs bring their own.
_SHARED = {
    "label": "label:label",
    "ask": "sheets:ask",
    "tell": "sheets:tell",
    "status": "status:status",
    "continue": "status:continue_",
    "export": "sheets:export",
    "report": "report:report",
    "verify": "report:verify",
    "plan": "plan:plan",
    "reproduce": "reproduce:reproduce",
}

_BAD_INPUT = 2
_INTERRUPTED = 130


def _jobs_commands() -> dict[str, click.Command]:
    return {str(command.name): command for wiring in wirings().values() for command in wiring.commands}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_jobs_commands(), *_SHARED]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, names := self.list_commands(ctx)))
        for task, members in by_task(names).items():
            commands = {name: command for name in members if (command := self.get_command(ctx, name))}
            with formatter.section(task):
                formatter.write_dl([(n.ljust(width), c.get_short_help_str(100)) for n, c in commands.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SHARED:
            return _jobs_commands().get(cmd_name)
        return registry.load(f"{__package__}.{_SHARED[cmd_name]}")

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if command := self.get_command(ctx, args[0]):
            refuse_misplaced(command, args[1:])
            refuse_repeats(command, args[1:])
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # it may repeat an address that was given in the wrong place
            if masked(message := error.format_message()) == message:
                raise
            raise click.UsageError(masked(message), error.ctx) from None
        except KeyboardInterrupt as interrupt:
            note("\nInterrupted.", *getattr(interrupt, "__notes__", ()))
            from tiebreak.study.dispatch import calls_are_under_way

            if calls_are_under_way():
                os._exit(_INTERRUPTED)
            raise SystemExit(_INTERRUPTED) from None
        except BrokenPipeError:
            raise
        except MemoryError:
            note("Error: out of memory. Give fewer columns, or a random sample of the rows.")
        except (TiebreakError, OSError) as error:
            note(f"Error: {error}", *getattr(error, "__notes__", ()))
        raise SystemExit(_BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="tiebreak", message="tiebreak %(version)s")
def main() -> None:
    """Ask only for the labels that decide a question, and stop with a proof.

    New here? Run `tiebreak demo --race`.
    """
