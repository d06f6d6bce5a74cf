"""How close the labelling page's estimate of the labels left comes to the truth.

Usage: python benchmarks/labels_left.py DATA_FOLDER [--seeds N]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import tiebreak
from tiebreak.labelling.progress import current_reading

EPSILON = 0.01
STAGES = (0, 0.25, 0.5, 0.75)


def ratios(job: str, file: Path, seed: int) -> Iterator[float]:
    """The labels that one study took, over those used plus those estimated to be left, at each stage."""
    table = pq.read_table(file)
    truth = table["truth"].to_numpy()
    if job == "select":
        models = table.select([name for name in table.column_names if name not in ("id", "truth")])
        study = tiebreak.select(models, EPSILON, classes=np.unique(truth), seed=seed)
    else:
        study = tiebreak.threshold(table["score"], EPSILON, seed=seed)
    estimates = {}
    while rows := study.ask(max(3, study.labels_used // 10)):
        estimates[study.labels_used] = current_reading(study).labels_left
        study.tell(rows, truth[rows])
    for stage in STAGES:
        used = max(count for count in estimates if count <= study.labels_used * stage)
        yield study.labels_used / (used + estimates[used])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds select/*.parquet and threshold/*.parquet")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for job in ("select", "threshold"):
        files = sorted((arguments.data / job).glob("*.parquet"))
        found = np.array([list(ratios(job, file, seed)) for file in files for seed in range(arguments.seeds)])
        shares = (abs(np.log(found)) <= np.log(2)).mean(axis=0)
        within = ", ".join(f"{share:.0%} at {stage:.0%}" for stage, share in zip(STAGES, shares, strict=True))
        print(f"{job}: {len(found)} studies; the total was within 2× for {within}", flush=True)


if __name__ == "__main__":
    main()
