"""`tiebreak label`."""

import io
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tiebreak.cli.calls import opened
from tiebreak.cli.options import source_option, study_argument
from tiebreak.cli.output import note, say
from tiebreak.errors import TiebreakError

if TYPE_CHECKING:
    from tiebreak.api.study import Study
    from tiebreak.study.result import Result

port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The page's port.  [default: 8437, or a free one]",
)
no_browser_option = click.option(
    "--no-browser", is_flag=True, help="Print the page's link without opening it."
)


@click.command()
@study_argument
@click.option("--terminal", is_flag=True, help="Label here, with the same keys as on the page.")
@click.option("--by", metavar="NAME", help="The name kept with each label.  [default: your login]")
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Show the image wherever a cell names a file in this folder.",
)
@port_option
@click.option(
    "--host", metavar="ADDRESS", help="Where to listen; off this machine, with a token.  [default: 127.0.0.1]"
)
@no_browser_option
@source_option
def label(
    path: Path, source: str | None, terminal: bool, by: str | None, no_browser: bool, **page: Any
) -> None:
    """Label rows or grade outputs in your browser, or in the terminal."""
    from tiebreak.cli.flow import conclude, next_steps

    page = {name: value for name, value in page.items() if value is not None}
    if terminal and page:
        raise TiebreakError(f"--{next(iter(page))} is for the page. Leave out either it or --terminal.")
    study = opened(path, source)
    study.ask(0)  # a judge's guess comes first, where its progress shows
    if terminal:
        _in_terminal(study, by)
    else:
        serve(study, lambda result: next_steps(study, result, None), no_browser=no_browser, by=by, **page)

    result = study.result()
    if result.status == "running":
        say(
            "",
            unfinished(study),
            f"Every saved {result.label_noun} is in {path}. Run the same command to go on.",
        )
    else:
        say("")
        conclude(study, result)


def serve(
    study: "Study[Any]", next_steps: Callable[["Result"], list[str]], *, no_browser: bool, **page: Any
) -> None:
    """Serve the labelling page until Ctrl-C. `next_steps` gives the lines under its result."""
    import threading
    import webbrowser

    from tiebreak.labelling.session import Session
    from tiebreak.labelling.web.server import Server

    with closing(Session(study)) as session:
        server = Server(session, next_steps=next_steps, **page)
        verb = session.claim.units.words.label.capitalize()
        say(f"{verb} in your browser, and press Ctrl-C here when you are done:", f"  {server.link}")
        if server.warning:
            note(server.warning)
        if server.access.token:
            note("Anyone with this link can read the rows and label them, and the traffic is not encrypted.")
        if not no_browser:
            # With some browsers the call returns only once they are closed.
            threading.Thread(target=webbrowser.open, args=[server.link], daemon=True).start()
        server.run()


def unfinished(study: "Study[Any]") -> str:
    """Unlike the result's own statement, this does not name the leader to someone who may label on."""
    from tiebreak.labelling.progress import current_reading

    return f"Not certified yet. {current_reading(study)}."


def _in_terminal(study: "Study[Any]", by: str | None) -> None:
    from tiebreak.cli.keyboard import keyboard
    from tiebreak.cli.terminal import Terminal
    from tiebreak.labelling.session import Session

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with closing(Session(study)) as session, keyboard() as keys:
        Terminal(session, keys, by).run()
