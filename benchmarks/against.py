"""This checkout beside another: labels on the same seeds, and CPU time for each label.

git worktree add ../released COMMIT
python benchmarks/against.py DATA ../released/src
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from grades import SCALES, grade, guess_for
from labelled_pools import GATES, names, pair_of, print_header, print_row, read
from scale import model_columns

import tiebreak


def labels(study, pool):
    """In batches of about 3% of the labels so far, which is quick and overshoots little."""
    while rows := study.ask(1 + study.labels_used // 30):
        study.tell(rows, pool.oracle(rows))
    return study.labels_used


def choose(folder, name, seed, **arguments):
    return labels((pool := read(folder, name)).study(seed, **arguments), pool)


def guessed(folder, name, seed):
    return choose(folder, name, seed, guess=guess_for(read(folder, name), "good", seed))


def gate(folder, name, seed, **arguments):
    pool, pair = read(folder, name), pair_of(folder, name.split("/")[1])
    return labels(tiebreak.gate(pair, *pair, classes=np.unique(pool.truth), seed=seed, **arguments), pool)


def added(folder, name, seed):
    """The further labels when a model joins a finished study: the best and the fifth best, in turn."""
    pool = read(folder, name)
    ranked = pool.mistakes(pool.candidates()).argsort(kind="stable")
    model = ranked[min(4 * (seed % 2), len(ranked) - 1)]
    study = tiebreak.select(np.delete(pool.inputs, model, 1), classes=np.unique(pool.truth), seed=seed)
    before = labels(study, pool)
    study.add_models({"new": pool.inputs[:, model]})
    return labels(study, pool) - before


def estimate(folder, name, seed, **arguments):
    pool = read(folder, name)
    return labels(
        tiebreak.estimate(pool.inputs, 0, classes=np.unique(pool.truth), seed=seed, **arguments), pool
    )


def promise(folder, name, seed):
    pool, target = read(folder, name), {("precision", "recall")[seed % 2]: 0.9}
    return labels(tiebreak.threshold(pool.inputs, tolerance=0.3, scope="pool", seed=seed, **target), pool)


def workloads(folder):
    """By name: the seeds, the pools, and the labels of one run."""
    models, gates = names(folder, "select"), [f"select/{name}" for name in GATES]
    return {
        "select": (40, models, choose),
        "select, with a good guess": (8, models, guessed),
        "select, an added model": (30, models, added),
        "select, population scope": (3, gates, lambda *run: choose(*run, scope="population")),
        "select, grades": (150, list(SCALES), lambda *run: grade(*run, batch=30)[0]),
        "threshold": (6, names(folder, "threshold"), choose),
        "gate": (30, gates, lambda *run: gate(*run, scope="pool")),
        "gate, population scope": (30, gates, lambda *run: gate(*run, scope="population")),
        "estimate": (1, gates, lambda *run: estimate(*run, scope="pool")),
        "estimate, population scope": (4, gates, lambda *run: estimate(*run, scope="population")),
        "promised cuts": (2, names(folder, "threshold")[:3], promise),
    }


def seconds_per_label(count=300):
    """The least of three runs, one label at a time, with the start and the result."""
    rng = np.random.default_rng(0)
    classes, models = model_columns(100_000, 50, rng)
    matrix = rng.normal(size=(100_000, 50))
    truth = (matrix @ rng.normal(size=50) + rng.normal(size=len(matrix)) > 0).astype(int)
    runs = {
        "select": lambda seed: tiebreak.select(models, seed=seed).run(classes.take, budget=count),
        "train": lambda _: tiebreak.train(matrix, classes=[0, 1], seed=0).run(truth.take, budget=count),
    }
    times = {name: [] for name in runs}
    for seed in range(3):
        for name, run in runs.items():
            start = time.process_time()
            used = run(seed).labels_used
            times[name].append((time.process_time() - start) / used)
    return {name: min(each) for name, each in times.items()}


def measured(source, *words):
    """By a new process, which imports Tiebreak from `source`."""
    environment = os.environ | {
        "PYTHONPATH": str(source),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [sys.executable, __file__, *sys.argv[1:3], "--measure", *words]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("other", type=Path, help="the other checkout's src")
    parser.add_argument("--only", nargs="+", help="some of the rows, or speed")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    loads, sources = workloads(options.data), (options.other, Path(__file__).parents[1] / "src")
    if options.measure == "speed":
        return print(json.dumps(seconds_per_label()))
    if options.measure:
        seeds, pools, run = loads[options.measure]
        return print(json.dumps([[run(options.data, name, seed) for seed in range(seeds)] for name in pools]))

    print_header("benchmark", "pools", "seeds", "labels ÷ the other's", "standard error")
    for name in (name for name in loads if name in (options.only or loads)):
        other, own = (np.maximum(measured(source, name), 1) for source in sources)
        logs = np.log(own / other)
        error = np.sqrt(logs.var(axis=1).sum() / logs.shape[1]) / len(logs)
        print_row(name, *logs.shape, f"{np.exp(logs.mean()):.3f}", f"{error:.3f}")
    if "speed" in (options.only or ["speed"]):
        print_header("100,000 rows × 50", "CPU time for each label ÷ the other's")
        other, own, again, own_again = (measured(source, "speed") for source in sources * 2)
        for name in own:
            print_row(name, f"{min(own[name], own_again[name]) / min(other[name], again[name]):.2f}")
    return None


if __name__ == "__main__":
    main()
