"""The manual names only what exists."""

import re
import runpy
from pathlib import Path

import click
import pytest

from tiebreak.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md")))
}
BASES = (ROOT, ROOT / "src", ROOT / "src/tiebreak", ROOT / "tests")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_the_reference_is_up_to_date():
    for path, text in runpy.run_path(ROOT / "scripts/reference.py")["pages"]().items():
        assert PAGES[path] == text, "Run make docs."


@each_page
def test_links_and_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", PAGES[page]):
        file = (page.parent / target).resolve() if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", PAGES.get(file, ""), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
        ]
    for path in re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", PAGES[page]):
        if path.endswith(".py") or path.count("/") > 1:
            assert any((base / path).exists() for base in BASES), path


def test_the_guides_name_only_options_that_exist():
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    options = {name for each in commands for one in each.get_params(click.Context(each)) for name in one.opts}
    for page in (ROOT / "README.md", ROOT / "docs/concepts.md", *ROOT.glob("docs/guides/*.md")):
        assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", PAGES[page])) <= options, page.name


def test_the_results_page_names_only_fields_that_exist():
    source = "".join(each.read_text(encoding="utf-8") for each in ROOT.glob("src/tiebreak/**/*.py"))
    columns = re.findall(r"^\|[^|]*\|([^|]*)\|", PAGES[ROOT / "docs/reference/results.md"], re.MULTILINE)
    names = re.findall(r"`(\w+)`", "".join(columns))
    assert len(names) > 50
    assert not [name for name in names if not re.search(rf"\n    (def {name}\(|{name}: )", source)]
