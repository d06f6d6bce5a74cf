"""A pool in a folder of Parquet: its labels beside those of the pool in memory, and a huge one's cost."""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from labelled_pools import print_header, print_row
from scale import measured, model_columns

import tiebreak
from tiebreak.cli.main import main as command
from tiebreak.engines.engine import Engine
from tiebreak.engines.opening import engine_at

ROWS_PER_FILE = 5_000_000
MODELS = ["m0", "m1", "m2", "m3", "m4"]
CASES = {
    "`select`": ("select", tiebreak.select, {}),
    "`gate`": ("select", tiebreak.gate, {"baseline": "boost_lr0.1_l15", "candidate": "boost_lr0.03_l15"}),
    "`estimate`": ("select", tiebreak.estimate, {"model": "forest"}),
    "`threshold`, ε = 0.5%": ("threshold", tiebreak.threshold, {"score": "score", "epsilon": 0.005}),
    "`--precision 90%`": ("threshold", tiebreak.threshold, {"score": "score", "precision": 0.9}),
    "`--recall 90% --tolerance 30%`": (
        "threshold",
        tiebreak.threshold,
        {"score": "score", "recall": 0.9, "tolerance": 0.3},
    ),
}


def labels_used(start, data, truth, seed, batch, arguments):
    study = start(data, ids="id", scope="pool", seed=seed, **arguments)
    result = study.run(lambda rows: truth[list(map(int, study.ids[rows]))], batch=batch)
    assert result.status in ("certified", "failed")
    return result.labels_used


def compare_labels(data, fewest_seeds):
    print("## Median labels on flights_late\n")
    print_header("Job", "Seeds", "In memory", "In DuckDB", "Ratio")
    for name, (kind, start, arguments) in CASES.items():
        # This gate's labels vary thirtyfold between seeds, so its median takes far more of them.
        seeds = fewest_seeds * (20 if start is tiebreak.gate else 1)
        table = pq.read_table(Path(data, kind, "flights_late.parquet"))
        batch = 1 if start in (tiebreak.select, tiebreak.gate) else 20
        truth, table = table["truth"].to_numpy(), table.drop_columns("truth")
        with tempfile.TemporaryDirectory() as folder:
            pq.write_table(table, Path(folder, "all.parquet"))
            in_memory, in_engine = (
                np.median(
                    [labels_used(start, source, truth, seed, batch, arguments) for seed in range(seeds)]
                )
                for source in (table, engine_at(folder))
            )
        print_row(
            name, f"{seeds:,}", f"{in_memory:,.0f}", f"{in_engine:,.0f}", f"{in_engine / in_memory:.2f}"
        )


def write_folder(folder, rows, text_ids):
    rng = np.random.default_rng(0)
    for start in range(0, rows, ROWS_PER_FILE):
        ids = pa.array(np.arange(start, min(start + ROWS_PER_FILE, rows)))
        truth, columns = model_columns(len(ids), len(MODELS), rng)
        table = pa.table({"id": ids.cast(pa.string()) if text_ids else ids, "truth": truth, **columns})
        pq.write_table(table, folder / f"{start:012}.parquet")


def profiled(*words):
    """Run the command, and print after its result the CPU seconds of each query."""
    seconds, run = Counter(), Engine._run

    def timed(self, query, doing):
        start = time.process_time()
        answer = run(self, query, doing)
        seconds[doing] += time.process_time() - start
        return answer

    Engine._run = timed
    command(words, standalone_mode=False)
    print(json.dumps(seconds))


def one_scan(folder, text_ids):
    """The CPU seconds in which DuckDB reads every value of the columns that the study uses."""
    sums = ", ".join(f"sum({name})" for name in ["strlen(id)" if text_ids else "id", *MODELS])
    start = time.process_time()
    duckdb.execute(f"SELECT {sums} FROM read_parquet(?)", [f"{folder}/*.parquet"]).fetchall()
    return time.process_time() - start


def certify_huge(rows, text_ids):
    with tempfile.TemporaryDirectory() as scratch:
        folder, study = Path(scratch, "predictions"), Path(scratch, "study")
        folder.mkdir()
        write_folder(folder, rows, text_ids)
        scan = one_scan(folder, text_ids)
        words = "select", folder, "--truth", "truth", "--seed", "0", "--study", study, "--json"
        printed, (peak, total, _) = measured(sys.executable, __file__, "--profiled", *words)
        result, queries = map(json.loads, printed.splitlines())
        assert result["certified"]
        print(
            f"\n## {rows:,} rows × {len(MODELS)} models, with {'text' if text_ids else 'numbers'} for ids\n"
        )
        print(f"{result['labels_used']} labels, {peak / 1e9:.2f} GB at the peak, a study of ", end="")
        print(f"{study.stat().st_size / 1e6:.1f} MB. One scan takes {scan:.1f} CPU seconds.\n")
    print_header("Step", "CPU time, in scans")
    for step, seconds in {**queries, "The rest": total - sum(queries.values()), "In all": total}.items():
        print_row(step, f"{seconds / scan:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="the folder that holds select/ and threshold/")
    parser.add_argument("--seeds", type=int, default=101)
    parser.add_argument("--rows", type=int, default=200_000_000, help="of the huge pool; 0 leaves it out")
    parser.add_argument("--text-ids", action="store_true")
    options = parser.parse_args()
    if options.data:
        compare_labels(options.data, options.seeds)
    if options.rows:
        certify_huge(options.rows, options.text_ids)


if __name__ == "__main__":
    profiled(*sys.argv[2:]) if sys.argv[1:2] == ["--profiled"] else main()
