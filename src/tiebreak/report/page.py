"""The shell of every page: one file with its styles inside, which runs no script and fetches nothing."""

import re
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from tiebreak import phrases

TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, **values: Any) -> str:
    """Fill in a template. Every value is escaped unless it is Markup.

    A page extends "shell.html", is given a `title`, and fills the block `main`. page.css has its classes.
    A template names those of this package plainly, and those of a neighbouring folder as "folder/name".
    """
    folder = template.parent
    page = _environment(folder.parent).get_template(f"{folder.name}/{template.name}").render(values)
    return re.sub(r"<thead>.*?</table>", _with_headings, page, flags=re.DOTALL)


def _with_headings(table: re.Match[str]) -> str:
    """Each cell gets its column's heading, for a phone to show. Users' text holds no tag by now."""
    cells = re.findall(r"<th\b[^>]*>(.*?)</th>", table[0], flags=re.DOTALL)
    headings = cycle([escape(Markup(cell).striptags()) for cell in cells])
    return re.sub(r"<td\b", lambda _: f'<td data-heading="{next(headings)}"', table[0])


@cache
def _environment(root: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([TEMPLATES, root]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": phrases.counted,
        "percent": phrases.percent,
        "sureness": phrases.sureness,
    }
    return environment
