"""What real studies cost, beside what `tiebreak plan` forecast for their case.

Usage: python benchmarks/plans.py DATA_FOLDER [--draws N] [--only KIND ...]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from grades import SCALES, arguments_for
from labelled_pools import print_header, print_row, read, read_judged
from race import SETS, scores_of

import tiebreak

KINDS = ("classes", "grades", "races", "cuts")
EPSILON, MOST_MODELS, TRIES = 0.02, 10, 200
# A set of models is a case if the best one's true lead is in this range, in clear leads.
CASES = {"low": (0.75, 1.33), "high": (0, 0.1)}


def with_classes(folder, name, models):
    pool = read(folder, name)
    return pool.inputs[:, models], {"classes": np.unique(pool.truth).tolist()}, lambda _: pool.truth.take


def with_grades(folder, name, models):
    own = name.removeprefix("judged/")
    wide, grades = read_judged(folder, own)
    outputs = wide["output"].iloc[:, models]

    def grader(study):
        return lambda rows: [grades[row["item"], row["output"]] for row in study.shown(rows)]

    return outputs, arguments_for(folder, own) | {"models": list(outputs)}, grader


def on_demand(folder, name, models):
    scores = scores_of(folder, name)[models]
    items = {"item": np.arange(scores.shape[1])}
    source = tiebreak.on_demand(
        items, range(len(models)), score=lambda model, row: scores[model, row["item"]]
    )
    return source, {"grade_range": (0, 1)}, lambda _: None


def selection(folder, name, start, case, seed):
    """The labels used over the forecast, for some of a pool's models that are such a case, if any are."""
    random, means = np.random.default_rng(seed), scores_of(folder, name).mean(axis=1)
    scope, (least, most) = ("pool", "population")[seed % 3 == 2], CASES[case]
    for _ in range(TRIES):
        models = random.permutation(len(means))[: random.integers(2, MOST_MODELS + 1)]
        second, best = np.sort(means[models])[-2:]
        if best - second > most * 0.05:
            continue
        data, arguments, oracle = start(folder, name, models)
        plan = tiebreak.plan(data, EPSILON, scope=scope, **arguments)
        if least * plan.clear_lead <= best - second <= most * plan.clear_lead:
            study = tiebreak.select(data, EPSILON, scope=scope, seed=seed, **arguments)
            return ratio(study.run(oracle(study), 10).labels_used, getattr(plan.forecast, case))
    return None


def cut(file, seed):
    table, epsilon = pq.read_table(file), (0.02, 0.01, 0.005)[seed % 3]
    plan = tiebreak.plan(table["score"], epsilon)
    result = tiebreak.threshold(table["score"], epsilon, seed=seed).run(table["truth"].to_numpy().take, 10)
    return ratio(result.labels_used, plan.forecast.typical)


def ratio(used, forecast):
    """Neither counts for less than one batch."""
    return max(used, 10) / max(forecast, 10)


def report(kind, case, found):
    ratios = np.array([each for each in found if each is not None])
    print_row(
        kind, case, len(ratios), f"{np.median(ratios):.2f}",
        f"{np.mean((ratios >= 0.5) & (ratios <= 2)):.0%}", f"{np.mean(ratios > 2):.0%}",
    )  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds select/, judged/, race/ and threshold/")
    parser.add_argument("--draws", type=int, default=3, help="for each pool and case")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", tiebreak.TiebreakWarning)
    folder, seeds = options.data, range(100, 100 + options.draws)
    jobs = {
        "classes": (
            with_classes,
            [f"select/{file.stem}" for file in sorted(folder.glob("select/*.parquet"))],
        ),
        "grades": (with_grades, [f"judged/{name}" for name in SCALES]),
        "races": (on_demand, SETS),
    }
    print_header("kind", "forecast", "studies", "median used ÷ forecast", "within 2×", "over 2×")
    for kind in options.only:
        if kind == "cuts":
            files = sorted(folder.glob("threshold/*.parquet"))
            report(kind, "typical", (cut(file, seed) for file in files for seed in seeds))
            continue
        start, names = jobs[kind]
        for case in CASES:
            report(
                kind, case, (selection(folder, name, start, case, seed) for name in names for seed in seeds)
            )


if __name__ == "__main__":
    main()
