"""The commands' side of claims about new rows."""

from pathlib import Path

import pytest
from commands import refusal, result_of, run, spam_rows, write_csv

import tiebreak

GATE = ["gate", "pool.csv", "--baseline", "fair", "--truth", "truth", "--candidate"]


@pytest.fixture(autouse=True)
def _pool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("pool.csv", spam_rows(2000))


def test_a_small_table_is_undecided_and_goes_on_for_these_rows():
    write_csv("pool.csv", [row | {"same": row["fair"]} for row in spam_rows(200)])
    assert "too small" in run("plan", "pool.csv", "--baseline", "fair", "--candidate", "same").stdout
    assert (
        "On these 200 rows it passes, but this gate is about new rows."
        in run(*GATE, "same", "--study", "s.tiebreak", code=4).stdout
    )
    assert result_of("continue", "s.tiebreak", "--scope", "pool")["scope"] == "pool"
    assert result_of("continue", "s.tiebreak", "--scope", "population", "--margin", "3%")["certified"]


@pytest.mark.parametrize(
    "job",
    [
        [*GATE, "good", "--batch", 50],
        ["select", "pool.csv", "--truth", "truth", "--batch", 50],
        ["estimate", "pool.csv", "--model", "good", "--within", "10%", "--truth", "truth", "--batch", 50],
        ["threshold", "pool.csv", "--score", "score", "--epsilon", "5%", "--truth", "truth", "--batch", 50],
    ],
)
def test_a_cluster_is_found_named_or_turned_off(job):
    rows = [
        row | {"Conversation ID": place // 2, "pair": place // 4} for place, row in enumerate(spam_rows(2000))
    ]
    write_csv("pool.csv", rows)
    found = run(*job)
    assert "cluster: 'Conversation ID'" in found.stderr and "there are 1,000" in " ".join(
        found.stdout.split()
    )
    assert "each 'pair': there are 500" in result_of(*job, "--cluster", "pair")["statement"]
    assert "was sampled" not in result_of(*job, "--cluster", "none")["statement"]
    assert "--cluster" in refusal(*job, "--cluster", "nothing")


def test_one_command_keeps_the_labels_from_run_to_run():
    first = result_of(*GATE, "poor", "--keep", "gates", code=3)
    assert "leaves out" in result_of(*GATE, "good", "--keep", "gates")["statement"]
    again = run(*GATE, "poor", "--keep", "gates", "--markdown", code=3)
    assert "nothing more is spent" in again.stderr and f"Used {first['labels_used']} labels" in again.stdout
    assert "You declared" in result_of(*GATE, "good", "--keep", "gates", "--untuned")["statement"]
    assert len(list(Path("gates").glob("*.tiebreak"))) == 3
    for remark in ("Created the study", "is at its budget"):
        assert remark in run(*GATE, "good", "--keep", "short", "--budget", 2, code=4).stderr
    assert "Leave out --study" in refusal(*GATE, "good", "--keep", "gates", "--study", "s.tiebreak")


def test_the_same_outputs_in_another_order_are_no_second_chance():
    words = [
        "gate",
        "pool.csv",
        "--baseline",
        "fair",
        "--candidate",
        "poor",
        "--keep",
        "gates",
        "--grades",
        "bad,good",
    ]
    run(*words, "--show", "text", code=4)
    write_csv("pool.csv", spam_rows(2000)[::-1])
    run(*words, "--show", "text", code=4)
    assert len(list(Path("gates").glob("*.tiebreak"))) == 1


def test_only_the_same_gate_goes_on_in_an_existing_file():
    for _ in range(2):
        run(*GATE, "poor", "--study", "s.tiebreak", code=3)
    before = Path("s.tiebreak").read_bytes()
    assert "never overwritten" in refusal(*GATE, "good", "--study", "s.tiebreak")
    assert Path("s.tiebreak").read_bytes() == before


def test_a_newcomer_can_be_declared_untuned():
    run("select", "pool.csv", "--models", "fair,poor", "--truth", "truth", "--study", "s.tiebreak")
    run("continue", "s.tiebreak", "--add", "pool.csv", "--models", "good", "--untuned", code=4)
    assert "You declared" in tiebreak.load("s.tiebreak").result().statement
    assert "as you add it" in refusal("continue", "s.tiebreak", "--untuned")
