"""Every `sh` and `python` block of the README, the tutorial and the guides, run on the example files."""

import csv
import os
import re
import runpy
import shlex
import shutil
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from tiebreak.cli import label
from tiebreak.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
# The fixtures below do as these do. The demos have tests of their own.
SET_UP = ("pip install", "cd examples", "python make_data.py", "python server.py", "export OPENAI_BASE_URL")
SET_UP += ("make ", "tiebreak demo")
JOBS = ("select", "gate", "estimate", "threshold", "train")
UNDECIDED = 4


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    import pandas as pd

    folder = shutil.copytree(ROOT / "examples", tmp_path_factory.mktemp("examples"), dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        runpy.run_path("make_data.py")
        Path("predictions").mkdir()
        pd.read_csv("answers.csv").to_parquet("predictions/part.parquet")
        code = runpy.run_path("server.py")
        server = code["ThreadingHTTPServer"](("127.0.0.1", 0), code["Handler"])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield folder
        server.shutdown()
        server.server_close()


def truths(study, rows):
    """What a careful labeller would answer."""
    shown = study.shown(rows)
    if "output" in shown[0]:
        return ["pass" if f" {each['reference']}." in each["output"] else "fail" for each in shown]
    table = {"threshold": "scores.csv", "train": "tickets.csv"}.get(study.job, "answers.csv")
    with Path(table).open(encoding="utf-8") as file:
        by_id = {row["id"]: row["truth"] for row in csv.DictReader(file)}
    return [by_id[each] for each in study.ids[rows]]


def label_all(study, *_, **__):
    while rows := study.ask(100):
        study.tell(rows, truths(study, rows))


def run_command(line):
    program, name, *words = shlex.split(line, comments=True)
    assert program == "tiebreak"
    if name in JOBS and not words[0].endswith(".tiebreak"):
        # As a reader would, who has been told that the last example's study is in the way.
        Path(f"{Path(words[0]).stem}.tiebreak").unlink(missing_ok=True)
        words += [] if name == "gate" else ["--seed", "0"]
    done = CliRunner().invoke(main, [name, *words], catch_exceptions=False)
    waits = name in ("gate", "continue") and "Next, " in done.output and "Certified" not in done.stdout
    assert done.exit_code == (UNDECIDED if waits else 0), f"{line}\n{done.output}"
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path, dirs_exist_ok=True))
    monkeypatch.setattr(label, "serve", label_all)
    text, names, said = page.read_text(encoding="utf-8"), {}, ""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    for language, code in blocks:
        assert language in ("sh", "python", "text", "yaml", "xml"), code
        if language == "python":
            exec(code, names)
        for line in code.replace("\\\n", "").splitlines() if language == "sh" else ():
            said += "" if line.startswith(SET_UP) else run_command(line)
    if page.name == "tutorial.md":
        assert "Certified: model 'steps' is the best of 3 models" in said
        assert "Certified: 'steps' passes." in said
        workflow = re.search(r"  (tiebreak gate .*?) >>", text, re.DOTALL)[1].replace("\\\n", "")
        shutil.copy("steps.txt", "prompt.txt")
        assert "prompt passes against current" in run_command(workflow.replace("MODEL", "demo"))
