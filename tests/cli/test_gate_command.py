"""`tiebreak gate`, and the exit statuses, summaries and reuse that CI relies on."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import read_csv, refusal, result_of, run, write_csv
from gated import FINE, WORSE_IN_SOUTH, as_long, release

import tiebreak

MODELS = ["--baseline", "prod", "--candidate", "new"]
GATE = ["gate", "answers.csv", *MODELS, "--segment", "region", "--seed", 0]
REHEARSE = ["--truth", "truth", "--batch", 20]
GRADES = ["--grades", "fail,pass"]
POOL = ["--scope", "pool"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("layout", ["wide", "long", "files"])
def test_a_fail_exits_3_and_names_its_segment(graded, layout):
    rows, files = release(WORSE_IN_SOUTH, graded=graded), ["answers.csv"]
    write_csv("answers.csv", rows if layout == "wide" else as_long(rows))
    if layout == "files":
        files = ["prod.csv", "new.csv"]
        for name in files:
            own = [row for row in as_long(rows) if row.pop("model") == Path(name).stem]
            write_csv(name, own)
    done = run("gate", *files, *GATE[2:], *POOL, *REHEARSE, *GRADES * graded, code=3)
    assert "behind 'prod' in the segment 'south'" in done.stdout
    assert re.search(r"Judged\n  south +fail .* behind +0.5 behind +1,000 +\d+ of 50\n", done.stdout)
    assert "is 1.75 points of " in done.stdout
    assert "ahead of 'prod' overall. By segment: 'south' 2 behind, 'east' 3 ahead" in done.stdout
    assert "shown: 'text'" in done.stderr


@pytest.mark.parametrize("graded", [False, True])
def test_labellers_see_no_model_and_the_segment_only_on_request(graded):
    write_csv("answers.csv", release(graded=graded))
    run(*GATE, *GRADES * graded, code=4)
    assert set(tiebreak.load("answers.tiebreak").shown([0])[0]) - {"output"} == {"text"}
    run(*GATE, *GRADES * graded, "--show", "text,region", "--study", "b.tiebreak", code=4)
    assert "region" in tiebreak.load("b.tiebreak").shown([0])[0]


def test_status_checks_only_when_asked_and_continue_takes_a_margin():
    write_csv("answers.csv", release(WORSE_IN_SOUTH))
    run(*GATE, *POOL, *REHEARSE, "--study", "s.tiebreak", code=3)
    run("status", "s.tiebreak")
    run("status", "s.tiebreak", "--check", code=3)
    assert run("verify", "s.tiebreak", code=3).stdout.startswith("Recomputed the failure")
    assert "set its target with --margin" in refusal("continue", "s.tiebreak", "--epsilon", "5%")
    assert "could mean" in refusal("continue", "s.tiebreak", "--margin", "0.5")
    run("continue", "s.tiebreak", "--check", code=3)
    assert result_of("continue", "s.tiebreak", "--margin", "0.06")["decision"] == "pass"
    assert result_of("continue", "s.tiebreak", "--margin", "50%")["margin"] == 0.5
    run("status", "s.tiebreak", "--check")


@pytest.mark.parametrize("place", [("--study", "s.tiebreak"), ("--keep", "gates")])
def test_a_gate_that_is_run_again_before_any_label_is_not_said_to_be_created(place):
    write_csv("answers.csv", release())
    first, second = (run(*GATE, *place, code=4).stderr for _ in range(2))
    assert "Created the study" in first and "asked before" not in first
    assert "Created the study" not in second and ".tiebreak goes on.\n" in second


def test_the_verdict_stands_alone_and_the_rest_follows_as_a_list():
    write_csv("answers.csv", [row | {"region": "St. Ives"} for row in release()])
    said = run(*GATE, *POOL, *REHEARSE, "--margin", "-20%", "--study", "s.tiebreak", code=3).stdout
    summary = run("status", "s.tiebreak", "--markdown").stdout.split("\n\n")
    verdict, *details = said.partition("\n\n")[0].splitlines()
    assert verdict == summary[1] and verdict.endswith("with 95% confidence.")
    assert details == summary[2].splitlines() and details[0].startswith("- A pass needs")
    assert (
        " ".join([verdict, *(each[2:] for each in details)]) == result_of("status", "s.tiebreak")["statement"]
    )


def test_any_study_has_a_check_and_a_summary(pool):
    run("select", "pool.csv")
    assert run("status", "pool.tiebreak", "--check", "--markdown", code=4).stdout.startswith(
        "### Not certified"
    )
    run("select", "pool.csv", "--truth", "truth", "--study", "done.tiebreak")
    run("status", "done.tiebreak", "--check")
    assert re.match(r"### .*good.*\n\nCertified: ", run("continue", "done.tiebreak", "--markdown").stdout)


def test_a_summary_keeps_names_as_text():
    from markdown_it import MarkdownIt

    name = "a|b <img src=x> *c* `d` [e](http://f.example)\n# @all #1 \\"
    write_csv("answers.csv", release({name: (35, 15), "east": (15, 45)}))
    done = run(*GATE, *POOL, *REHEARSE, "--markdown", code=3)
    page = MarkdownIt().enable("table").render(done.stdout)
    assert set(re.findall(r"<(\w+)", page)) == {
        "h3",
        "p",
        "ul",
        "li",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "<td>a|b &lt;img src=x&gt; *c* `d` [e](http://f.example) # @all #1 \\</td>" in page.replace(
        "\u2060", ""
    )
    assert not re.search(r"@all|#1|http://", page)
    assert "rehearsal" in done.stderr and "rehearsal" not in done.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--baseline", "prod"], "the new one with --candidate"),
        (["--baseline", "prod", "--candidate", "PROD"], "Name two models"),
        (["--baseline", "prod", "--candidate", "next"], "no column 'next' for --baseline or --candidate"),
        ([*MODELS, "--segment", "area"], "no column 'area' for --segment"),
        ([*MODELS, "--segment", "region", "--segment", "text"], "a gate takes one"),
        ([*MODELS, "--segment-margin", "1%"], "goes with --segment"),
        ([*MODELS, "--margin", "5"], "margin"),
        ([*MODELS, "--margin", "0.5"], "could mean 0.5% or 50%"),
        ([*MODELS, "--segment", "region", "--segment-margin", "-.25"], "could mean -0.25% or -25%"),
        ([*MODELS, "--json", "--markdown"], "Give one of them"),
    ],
)
def test_bad_input_leaves_no_study(words, cause):
    write_csv("answers.csv", release(size=100))
    assert cause in refusal("gate", "answers.csv", *words)
    assert not Path("answers.tiebreak").exists()


def test_a_log_may_hold_the_segments_in_a_nested_field():
    lines = [row | {"meta": {"region": row.pop("region")}} for row in as_long(release(graded=True))]
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = result_of("gate", "answers.jsonl", *MODELS, *GRADES, *REHEARSE, "--segment", "meta.region")
    assert len(result["segments"]) == 4
    study = tiebreak.gate(lines, "prod", "new", grades=["fail", "pass"], segments="meta.region")
    assert len(study.result().segments) == 4


@pytest.mark.parametrize("graded", [False, True])
def test_plan(graded):
    write_csv("answers.csv", release(graded=graded))
    words = ["plan", *GATE[1:-2], *GRADES * graded, "--margin", "-1%"]
    plan = result_of(*words)
    assert (plan["job"], plan["margin"], plan["segment_margin"], plan["differing"]) == ("gate", -0.01, 0, 240)
    assert "heuristic" in run(*words).stdout
    assert "no epsilon" in refusal(*words, "--epsilon", "2%")
    assert "--margin is for gate" in refusal("plan", "answers.csv", "--margin", "1%")


JUDGE = """import json, sys
for line in sys.stdin:
    row = json.loads(line)
    print(json.dumps({"id": row["id"], "label": ["ham", "spam"][int(row["id"][1:]) % 2]}))
"""


def test_the_recipe_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/guides/gate.md").read_text(encoding="utf-8")
    recipe = re.search(r"^tiebreak gate .* --keep .*", manual, re.MULTILINE)[0]
    recipe = recipe.replace("medium", "prod").replace("large", "new") + " --segment region --scope pool"
    Path("oracle.py").write_text(JUDGE)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for changes, code, remark in (
        (FINE, 0, "Created the study gates/gate-0001"),
        (WORSE_IN_SOUTH, 3, "labels from gates"),
    ):
        # The same ids and truths, with another candidate.
        write_csv("answers.csv", release(changes))
        done = subprocess.run(["sh", "-ec", recipe], env=os.environ | path, capture_output=True, text=True)
        assert (done.returncode, remark in done.stderr) == (code, True), done.stderr
        assert done.stdout.startswith("### new fails" if code else "### new passes")
    run("export", "gates/gate-0002.tiebreak", "-o", "labels.csv")
    assert {row["by"] for row in read_csv("labels.csv")} == {"known", "oracle"}


def test_segments_ignore_case_and_space_but_versions_stay_apart():
    typed = ["1.1", "1.10", " 1.10", "North", "north ", " ", "?", "(none)"]
    write_csv("answers.csv", [row | {"region": typed[n % 8]} for n, row in enumerate(release(size=100))])
    segments = json.loads(run(*GATE, "--json", code=4).stdout)["segments"]
    sizes = {str(each["name"]).lower(): each["rows"] for each in segments}
    assert sizes == {"1.1": 50, "1.10": 100, "north": 100, "(none)": 150}
