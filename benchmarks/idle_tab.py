"""The labels that one tab needs for a certificate, when another tab or a sheet holds rows and never answers.

The tab goes on until the study says that it must wait, and then releases those rows.

The clock stands still, so no hold lapses with time.

Usage: python benchmarks/idle_tab.py DATA_FOLDER [--seeds N]
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow.parquet as pq

import tiebreak
from tiebreak.labelling.dealer import Dealer
from tiebreak.study.handing import holds_of

EPSILON = 0.02
CASES = [("tab", 0.0), ("tab", 0.9), ("sheet", 0.0), ("sheet", 0.9)]
"""Who is idle, and after what share of the labels that the study needs without them."""


def labels_used(file: Path, seed: int, idler: str = "", after: int = -1) -> int:
    table = pq.read_table(file)
    truth = table["truth"].to_numpy()
    models = table.select([name for name in table.column_names if name not in ("id", "truth")])
    study = tiebreak.select(models, EPSILON, classes=np.unique(truth), seed=seed)
    dealer = Dealer(study)
    while not dealer.finished:
        if not (hand := dealer.deal("busy")):
            for key in holds_of(study):
                dealer.release(key)
            continue
        if study.labels_used == after and idler == "tab":
            dealer.deal("idle")
        elif study.labels_used == after:
            with tempfile.TemporaryDirectory() as folder:
                study.ask_sheet(Path(folder, "todo.csv"), 20)
        study.tell(hand[:1], truth[hand[:1]])
    return study.labels_used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds select/*.parquet")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    print("Mean labels: alone, then with an idle", *CASES)
    for file in sorted((arguments.data / "select").glob("*.parquet")):
        runs = []
        for seed in range(arguments.seeds):
            alone = labels_used(file, seed)
            runs.append([alone, *(labels_used(file, seed, who, int(when * alone)) for who, when in CASES)])
        alone, *others = np.mean(runs, axis=0)
        print(f"{file.stem:<18}{alone:7.0f}", *(f"{used / alone - 1:+7.1%}" for used in others), flush=True)


if __name__ == "__main__":
    with patch("tiebreak.study.holds.time", lambda: 0.0):
        main()
