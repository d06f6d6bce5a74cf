"""Runs to a certificate where models run on demand, and how busy that keeps a server."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
import zlib
from functools import cache
from multiprocessing import Pipe, Process
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq
from grades import grade
from joblib import Parallel, delayed
from labelled_pools import print_header, print_row, read, read_judged

import tiebreak
from tiebreak import registry

EPSILON, BATCH = 0.02, 20
REPLY_SECONDS, AT_ONCE = 0.2, 16
SETS = (
    *("race/alpaca_gpt4", "race/alpaca_weighted", "select/mmlu_pro", "select/pacs", "select/qnli"),
    *("judged/gsm8k", "judged/mqm_ted_ende"),
)


@cache
def scores_of(folder, name):
    """Models by items, from 0 to 1."""
    kind, own = name.split("/")
    if kind == "race":
        return np.array(pq.read_table(Path(folder, f"{name}.parquet")).drop_columns("id").columns)
    if kind == "select":
        pool = read(folder, name)
        return (pool.truth == pool.inputs.T).astype(float)
    truth = read_judged(folder, own)[0]["truth"].to_numpy(dtype=float).T
    return 1 + truth / 25 if own == "mqm_ted_ende" else truth


def race(folder, name, seed):
    scores = scores_of(folder, name)
    models = tiebreak.on_demand(
        {"item": np.arange(scores.shape[1])},
        range(len(scores)),
        score=lambda model, item: scores[model, item["item"]],
    )
    result = tiebreak.select(models, EPSILON, grade_range=(0, 1), seed=seed).run(batch=BATCH)
    assert result.certified
    return result.usage["calls"], is_near(scores, result.best)


def is_near(scores, model):
    return scores.mean(axis=1).max() - scores[model].mean() <= EPSILON


def ucb_e(folder, name, seed, budget):
    """BanditEval's rule (Zhou and others, 2024), with its default a = 1. It has to be told when to stop."""
    scores = np.random.default_rng(seed).permuted(scores_of(folder, name), axis=1)
    runs, totals = np.zeros((2, len(scores)))
    for _ in range(budget):
        hopes = np.where(runs > 0, totals / np.maximum(runs, 1) + np.sqrt(1 / np.maximum(runs, 1)), math.inf)
        model = np.where(runs < scores.shape[1], hopes, -1).argmax()
        totals[model] += scores[model, int(runs[model])]
        runs[model] += 1
    return is_near(scores, (totals / np.maximum(runs, 1)).argmax())


def races(folder, seeds, jobs):
    print_header(
        "set", "items × models", "everything", "runs", "of everything", "within 2%",
        "UCB-E at as many runs", "at half",
    )  # fmt: skip
    for name in SETS:
        found = Parallel(jobs)(delayed(race)(folder, name, seed) for seed in range(seeds))
        runs, (models, items) = int(median(each[0] for each in found)), scores_of(folder, name).shape
        bandit = (
            sum(ucb_e(folder, name, seed, budget) for seed in range(seeds)) for budget in (runs, runs // 2)
        )
        print_row(
            name, f"{items:,} × {models}", f"{items * models:,}", f"{runs:,}", f"{runs / items / models:.1%}",
            *(f"{n} of {seeds}" for n in (sum(each[1] for each in found), *bandit)),
        )  # fmt: skip


def graded(folder, name, seed, as_race):
    """Plain graded `select`, whose outputs all exist, under its own test or under a race's."""
    entry = registry.Entry("select", "tiebreak.claims.select.race:RaceClaim", "grades")
    with patch.object(registry, "CLAIMS", registry.CLAIMS + [entry] * as_race):
        return grade(folder, name, seed)[0]


def unpaired_on_tables(folder, seeds, jobs):
    print_header("judged", "models", "grades", "with the unpaired proof too")
    for name in ("evouna_nq", "mqm_ted_ende", "nq301"):
        runs = (
            Parallel(jobs)(delayed(graded)(folder, name, seed, way) for seed in range(seeds))
            for way in (0, 1)
        )
        alone, both = map(runs)
        print_row(
            name, read_judged(folder, name)[0]["output"].shape[1], f"{alone:,.0f}", f"× {both / alone:.2f}"
        )


def serve(pipe):
    """In a process of its own, as a real server is."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from mock_llm import MockLLM

    def judge(model, row):
        return ["fail", "pass"][zlib.crc32(row["output"].encode()) % 2]

    with MockLLM(judge=judge, delay=REPLY_SECONDS) as server:
        pipe.send(server.url)
        pipe.recv()
        pipe.send((len(server.requests), server.busy_seconds))


def busy_share():
    """The whole command, from its start to its exit, with its study in a file."""
    ours, theirs = Pipe()
    Process(target=serve, args=(theirs,), daemon=True).start()
    environment = os.environ | {"OPENAI_BASE_URL": ours.recv(), "OPENAI_API_KEY": "none"}
    models = [word for number in range(8) for word in ("--chat", f"model {number}")]
    judged = "--grades", "fail,pass", "--judge", "judge", "--rubric", "rubric.md", "--trust-judge"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rubric.md").write_text("Is it right?")
        Path(folder, "items.csv").write_text(
            "\n".join(["question", *(f"What is {n}?" for n in range(5_000))])
        )
        words = "select", "items.csv", *models, *judged, "--batch", str(AT_ONCE), "--max-calls", "4000"
        began, program = time.monotonic(), Path(sys.executable).with_name("tiebreak")
        subprocess.run([program, *words], cwd=folder, env=environment, capture_output=True, check=False)
        seconds = time.monotonic() - began
    ours.send("stop")
    calls, busy = ours.recv()
    print(f"\n{calls:,} calls, {AT_ONCE} at a time, kept the server {busy / seconds / AT_ONCE:.0%} busy.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="The labelled pools.")
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only", choices=["runs", "tables", "server"])
    given = parser.parse_args()
    if given.only in (None, "runs"):
        races(given.folder, given.seeds, given.jobs)
    if given.only in (None, "tables"):
        unpaired_on_tables(given.folder, given.seeds, given.jobs)
    if given.only in (None, "server"):
        busy_share()
