"""The shell of every page: one file with its styles inside, which runs no script and fetches nothing."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tiebreak import phrases

TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, **values: Any) -> str:
    """Fill in a template. Every value is escaped unless it is Markup.

    A page extends "shell.html", is given a `title`, and fills the block `main`. page.css has its classes.
    A template names those of this package plainly, and those of a neighbouring folder as "folder/name".
    """
    folder = template.parent
    return _environment(folder.parent).get_template(f"{folder.name}/{template.name}").render(values)


@cache
def _environment(root: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([TEMPLATES, root]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "counted": phrases.counted, "percent": phrases.percent}
    return environment
