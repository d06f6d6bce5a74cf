"""The shape that docs/architecture.md promises."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import tiebreak
from tiebreak.registry import CLAIMS

ROOT = Path(tiebreak.__file__).parent
# Top to bottom.
LAYERS = [
    {"cli"},
    {"api"},
    {"labelling", "migrations"},
    {"callers", "engines", "forecasts", "reproduce"},
    {"report"},
    {"claims", "training"},
    {"scales", "theory"},
    {"inputs", "papers"},
    {"hypotheses", "study"},
    {"bounds", "policies"},
    {"data", "stats"},
    {"columns"},
    {"labels", "learner", "registry"},
    {"limits"},
    {"arrays", "cell_types", "errors"},
    {"phrases"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        file.read_bytes()
    )
    for file in ROOT.rglob("*.py")
    if file != ROOT / "__init__.py"
}


def part(module):
    return module.split(".")[0]


def imported(node):
    """The package's modules that the code imports when it runs, inside functions too."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    names = []
    if isinstance(node, ast.ImportFrom):
        assert node.level == 0
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    elif isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    for name in (name.removeprefix("tiebreak.") for name in names if name.startswith("tiebreak.")):
        yield name if name in MODULES else name.rpartition(".")[0]
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


IMPORTS = {(module, other) for module, tree in MODULES.items() for other in imported(tree)}


def test_imports_point_only_down():
    assert {part(module) for module in MODULES} == DEPTH.keys()
    across = {(module, other) for module, other in IMPORTS if part(module) != part(other)}
    assert len(across) > 100
    assert not {(module, other) for module, other in across if DEPTH[part(module)] >= DEPTH[part(other)]}


def test_no_modules_import_each_other_in_a_circle():
    graph = TopologicalSorter()
    for module, other in IMPORTS:
        graph.add(module, other)
    graph.prepare()  # its CycleError lists the circle


def test_the_claims_reach_the_papers_by_one_bridge():
    theirs = {"papers", "bounds", "hypotheses", "theory"}
    used = {other for module, other in IMPORTS if part(module) == "claims" and part(other) in theirs}
    assert used == {"papers.bridge"}


@pytest.mark.parametrize("package", ["study", "labelling", "data", "stats"])
def test_shared_code_knows_no_job_by_name(package):
    names = "|".join(entry.job for entry in CLAIMS)
    mention = re.compile(rf"""["'`.]({names})["'`.]|tiebreak ({names})\b""")
    files = [file for file in (ROOT / package).rglob("*") if file.suffix in (".py", ".html", ".js")]
    assert files
    assert not [(file.name, found[0]) for file in files if (found := mention.search(file.read_text("utf-8")))]


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    "statement",
    [
        "from tiebreak.hypotheses import Capacity, Finite, Fit, Halfspaces, HypothesisClass, Intervals",
        "from tiebreak.hypotheses import Sample, Solver, StandIn, Thresholds",
        "from tiebreak.bounds.uniform import VC, Bound, Margin, NormalisedVC, Occam, Rademacher, Trial",
        "from tiebreak.theory import band_mass, estimate_coefficient, growth, guarantees, pool_coefficient",
        "from tiebreak.theory.growth import a2; from tiebreak.theory.guarantees import cal_labels",
        "tiebreak.hypotheses.Thresholds, tiebreak.bounds.uniform.Occam, tiebreak.theory.growth.dhm",
    ],
)
def test_released_import_paths_work(statement):
    exec(statement, {"tiebreak": tiebreak})
