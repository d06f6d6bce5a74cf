"""The manual says what the code does."""

import ast
import inspect
import re
from contextlib import suppress
from pathlib import Path

import pytest

import tiebreak

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
}
BASES = (ROOT, ROOT / "src", ROOT / "src/tiebreak")
HOMES = {
    "python.md": (tiebreak, tiebreak.Study),
    "papers.md": (tiebreak, tiebreak.hypotheses, tiebreak.bounds.uniform),
    "theory.md": (tiebreak.theory, tiebreak.theory.guarantees, tiebreak.theory.growth),
}


def bare(function):
    """Its parameters and their defaults, without annotations."""
    signature = inspect.signature(function)
    kept = [
        each.replace(annotation=each.empty) for name, each in signature.parameters.items() if name != "self"
    ]
    return str(inspect.Signature(kept))


def documented(page):
    """Each public function's parameters as the page gives them. A call with values is not a signature."""
    for name, arguments in re.findall(r"`(\w+)(\([^`]*\))`", PAGES[ROOT / "docs" / page]):
        functions = [
            getattr(home, name) for home in HOMES[page] if inspect.isfunction(getattr(home, name, None))
        ]
        with suppress(SyntaxError):
            if functions:
                yield name, f"({ast.unparse(ast.parse(f'def f{arguments}: pass').body[0].args)})", functions


@pytest.mark.parametrize("page", HOMES)
def test_signatures_match_the_code(page):
    for name, arguments, functions in documented(page):
        assert arguments in map(bare, functions), name


def test_every_function_and_method_has_its_signature_in_the_manual():
    public = {
        name for home in HOMES["python.md"] for name in dir(home) if inspect.isfunction(getattr(home, name))
    }
    named = {name for page in HOMES for name, *_ in documented(page)}
    assert {name for name in public if not name.startswith("_")} <= named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        file = (page.parent / target).resolve() if target else page
        assert file.exists(), target
        headings = re.findall(r"^#+ (.*)", PAGES.get(file, ""), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
        ]
    for path in re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", PAGES[page]):
        if path.endswith(".py") or path.count("/") > 1:
            assert any((base / path).exists() for base in BASES), path
