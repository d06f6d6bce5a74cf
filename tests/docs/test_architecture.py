"""The claim that docs/architecture.md adds, run as it is written there."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest
from commands import result_of, run, spam_rows, write_csv
from graded import graded_outputs

import tiebreak
from tiebreak import registry

PAGE = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def keep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry = eval(re.search(r"`(Entry\(.*\))`", PAGE)[1], vars(registry))
    monkeypatch.setattr(registry, "CLAIMS", [*registry.CLAIMS, entry])
    files = re.findall(r"```python\n# ([\w/]+)/keep\.py.*?\n(.*?)```", PAGE, re.DOTALL)
    packages = [import_module(f"tiebreak.{folder.replace('/', '.')}") for folder, _ in files]
    for package, (folder, code) in zip(packages, files, strict=True):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "keep.py").write_text(code, encoding="utf-8")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / folder)])
    yield
    for package in packages:
        sys.modules.pop(f"{package.__name__}.keep", None)


def test_its_command_certifies_a_good_model_and_not_a_poor_one():
    write_csv("pool.csv", spam_rows())
    assert result_of("keep", "pool.csv", "--models", "good,fair,poor", "--truth", "truth", "--study", "a")[
        "certified"
    ]
    run("verify", "a")
    run("report", "a", "-o", "a.html")
    run("keep", "pool.csv", "--models", "poor,good", "--truth", "truth", "--seed", 0, code=4)


def test_its_function_takes_grades():
    study = tiebreak.keep(graded_outputs()[0], 0.1, grades=[0, 1], seed=0)
    assert study.run(lambda rows: [1] * len(rows), 10).certified and study.verify()
