"""How often real studies land in the range that `tiebreak plan` forecasts.

Usage: python benchmarks/plan_coverage.py DATA_FOLDER [--seeds N] [--variants]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

import tiebreak

EPSILONS = (0.02, 0.01, 0.005)
BATCH = 5


def runs(job: str, file: Path, seed: int, variant: bool) -> Iterator[tuple[int, int, int, int]]:
    """The forecast's low, typical and high, and the labels really used, at each ε."""
    table, random = pq.read_table(file), np.random.default_rng(seed)
    truth = table["truth"].to_numpy()
    given: dict[str, Any]
    if job == "select":
        names = [name for name in table.column_names if name not in ("id", "truth")]
        data = table.select(random.permutation(names)[: random.integers(2, 7)].tolist() if variant else names)
        given = {"classes": np.unique(truth).tolist()}
        plan = tiebreak.plan(data)
    else:
        data, cheaper = table["score"], random.choice([0.1, 0.3]) if variant else 1
        given = dict(zip(("fp_cost", "fn_cost"), random.permutation([1.0, cheaper]).tolist(), strict=True))
        plan = tiebreak.plan(data, **given)
    for row in plan.forecasts:
        if row.epsilon in EPSILONS:
            study = getattr(tiebreak, job)(data, row.epsilon, seed=seed, **given)
            yield row.low, row.typical, row.high, study.run(truth.__getitem__, BATCH).labels_used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds select/*.parquet and threshold/*.parquet")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", action="store_true", help="2 to 6 random models, and unequal costs")
    arguments = parser.parse_args()
    for job in ("select", "threshold"):
        files = sorted((arguments.data / job).glob("*.parquet"))
        seeds = range(100, 100 + arguments.seeds)
        found = [run for file in files for seed in seeds for run in runs(job, file, seed, arguments.variants)]
        low, typical, high, used = np.maximum(found, BATCH).T
        print(
            f"{job}: {len(files)} pools, {len(used)} runs; "
            f"in range {np.mean((low <= used) & (used <= high)):.0%}, "
            f"below {np.mean(used < low):.0%}, above {np.mean(used > high):.0%}; "
            f"median high/low {np.median(high / low):.0f}; "
            f"within 3× of typical {np.mean(abs(np.log(used / typical)) <= np.log(3)):.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
