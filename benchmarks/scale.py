"""How time and memory grow with the pool, on made-up data. Needs Linux and about 3 GB of scratch space."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from labelled_pools import print_header, print_row

import tiebreak

CLASSES = 4
TIEBREAK = Path(sys.executable).with_name("tiebreak")
READ = [sys.executable, "-c", "import sys, pyarrow.parquet as pq; pq.read_table(sys.argv[1])"]
# A command is measured from a small process, since its peak memory would include its parent's.
MEASURED = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime, time.perf_counter() - start)
"""


def model_columns(rows, models, rng):
    """The truth, and models that are wrong on 10% to 20% of the rows."""
    truth = rng.integers(CLASSES, size=rows, dtype=np.int8)
    columns = {}
    for model, error in enumerate(np.linspace(0.1, 0.2, models)):
        wrong = rng.random(rows, dtype=np.float32) < error
        columns[f"m{model}"] = (truth + wrong * rng.integers(1, CLASSES, size=rows, dtype=np.int8)) % CLASSES
    return truth, columns


def select_times(truth, columns, seed, labels=1000):
    """CPU seconds for set-up, and per label asked for and told one at a time."""
    start = time.process_time()
    study = tiebreak.select(columns, epsilon=0.002, seed=seed)
    ready = time.process_time()
    for _ in range(labels):
        asked = study.ask(1)
        study.tell(asked, truth[asked])
    assert study.labels_used == labels
    return ready - start, (time.process_time() - ready) / labels


def median_times(sizes, repeats=3):
    """The sizes take turns, so that a busy spell of the machine slows them alike."""
    pools = [model_columns(rows, 50, np.random.default_rng(0)) for rows in sizes]
    return np.median([[select_times(*pool, seed) for pool in pools] for seed in range(repeats)], axis=0)


def some_models(models, rows, rng):
    """Every column is 64 bits wide, as most tools write them."""
    truth, columns = model_columns(rows, models, rng)
    return truth, {name: codes.astype(np.int64) for name, codes in columns.items()}


def some_scores(rows, rng):
    scores = rng.random(rows)
    return rng.random(rows) < scores, {"score": scores}


def some_texts(rows, rng):
    """Ten words each: six from a long list that the classes share, and four that hint at the class."""
    truth = rng.integers(2, size=rows)
    hints = rng.zipf(1.3, (rows, 4)) % 500 * 2 + (truth[:, None] ^ (rng.random((rows, 4)) < 0.05))
    words = np.column_stack((hints, 1000 + rng.zipf(1.1, (rows, 6)) % 50_000))
    return truth, {"text": [" ".join(f"w{word}" for word in row) for row in words.tolist()]}


POOLS = {
    "`select`, 10,000,000 rows × 50 models": (10_000_000, partial(some_models, 50), ["select"]),
    "`select`, 100,000 rows × 1,000 models": (100_000, partial(some_models, 1000), ["select"]),
    "`threshold`, 50,000,000 scores": (50_000_000, some_scores, ["threshold", "--score", "score"]),
    "`train`, 1,000,000 short texts": (1_000_000, some_texts, ["train", "--batch", "25"]),
}


def write_pool(path, rows, make_rows):
    rng, chunk, writer = np.random.default_rng(0), min(rows, 500_000), None
    for start in range(0, rows, chunk):
        truth, columns = make_rows(chunk, rng)
        ids = pa.array(np.arange(start, start + chunk)).cast(pa.string())
        table = pa.table({"id": ids, "truth": truth.astype(np.int64), **columns})
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def measured(*command):
    """What it printed; and its peak memory, CPU seconds and wall seconds."""
    output = subprocess.check_output([sys.executable, "-c", MEASURED, *command], text=True)
    printed, _, usage = output.strip().rpartition("\n")
    return printed, np.array(usage.split(), dtype=float)


def rehearse(folder, name):
    rows, make_rows, job = POOLS[name]
    path, study = Path(folder, "pool.parquet"), Path(folder, f"{rows}.tiebreak")
    write_pool(path, rows, make_rows)
    printed, (peak, seconds, _) = measured(
        TIEBREAK, *job, path, "--truth", "truth", "--seed", "0", "--json", "--study", study
    )
    result = json.loads(printed)
    print_row(
        name, result["status"], f"{result['labels_used']:,}", f"{peak / 1e9:.1f} GB", f"{seconds:.0f} s"
    )


def prose(rng):
    """A function that gives so many texts of so many words. Words are made up, and follow Zipf's law."""
    letters = np.frombuffer(b"eeeettaaooiinnsshrrdlcumwfgypbvk", np.uint8)
    words = pa.array([rng.choice(letters, rng.integers(2, 9)).tobytes().decode() for _ in range(20_000)])
    odds = 1 / np.arange(1, len(words) + 1)
    urn = rng.choice(len(words), 1 << 20, p=odds / odds.sum())

    def texts(count, length):
        starts = np.arange(count + 1, dtype=np.int32) * length
        return pc.binary_join(pa.ListArray.from_arrays(starts, words.take(rng.choice(urn, starts[-1]))), " ")

    return texts


def write_outputs(path, layout, items=100_000, models=10, chunk=10_000):
    """Outputs of about 1 KB, with pyarrow's default settings. A long table goes item by item."""
    texts, writer = prose(np.random.default_rng(0)), None
    names = pa.array([f"m{model}" for model in range(models)])
    for start in range(0, items, chunk):
        table = pa.table({"id": np.arange(start, start + chunk), "question": texts(chunk, 15)})
        if layout == "wide":
            more = {name: texts(chunk, 165) for name in names.to_pylist()}
        else:
            table = table.take(np.arange(chunk).repeat(models))
            more = {"model": pa.concat_arrays([names] * chunk), "output": texts(len(table), 165)}
        table = pa.table({name: table[name] for name in table.column_names} | more)
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def start_grading(folder, layout, repeats=3):
    """Reading and starting take turns, so that a busy spell of the machine slows them alike."""
    path, study, sheet = (Path(folder, name) for name in ("outputs.parquet", "outputs.tiebreak", "todo.csv"))
    write_outputs(path, layout)
    runs = []
    for _ in range(repeats):
        study.unlink(missing_ok=True)
        start = TIEBREAK, "select", path, "--grades", "fail,pass", "--seed", "0", "--study", study
        runs.append([measured(*READ, path)[1], measured(*start)[1]])
    read, started = np.median(runs, axis=0)
    usages = {"pyarrow's `read_table`": read, "`select --grades`": started}
    usages["then `ask`, 50 outputs"] = measured(TIEBREAK, "ask", study, "-o", sheet, "--force")[1]
    sheet.write_text(sheet.read_text().replace(",\n", ",pass\n"))
    usages["then `tell`"] = measured(TIEBREAK, "tell", study, sheet)[1]
    assert tiebreak.load(study).labels_used == 50
    for name, usage in usages.items():
        cells = f"{usage[0] / 1e9:.1f} GB", f"{usage[1]:.1f} s", f"{usage[2]:.1f} s"
        ratios = [f" ({ratio:.1f}×)" if usage is started else "" for ratio in usage / read]
        print_row(f"{layout}, {name}", *(cell + ratio for cell, ratio in zip(cells, ratios, strict=True)))


def outputs():
    print_header("100,000 items × 10 models × 1 KB", "peak memory", "CPU time", "wall time")
    with tempfile.TemporaryDirectory() as folder:
        for layout in ("wide", "long"):
            start_grading(folder, layout)


def growth_and_pools():
    small, large = median_times([500_000, 5_000_000])
    print_header("`select`, 50 models", "500,000 rows", "5,000,000 rows", "growth")
    print_row("set-up", f"{small[0]:.2f} s", f"{large[0]:.2f} s", f"{large[0] / small[0]:.1f}×")
    print_row(
        "per label", f"{1000 * small[1]:.2f} ms", f"{1000 * large[1]:.2f} ms", f"{large[1] / small[1]:.1f}×"
    )

    print_header("From Parquet, with a study file", "status", "labels", "peak memory", "CPU time")
    with tempfile.TemporaryDirectory() as folder:
        for name in POOLS:
            rehearse(folder, name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", action="store_true", help="only the table on free-text outputs")
    if not parser.parse_args().outputs:
        growth_and_pools()
    outputs()


if __name__ == "__main__":
    main()
