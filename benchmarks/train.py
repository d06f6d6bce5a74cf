"""Labels that `train` needs for a certified export, beside the yardstick, with the export's true error.

python benchmarks/train.py DATA_FOLDER [--seeds 5] [--embed MODEL] [--guess KIND] [SET ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import tiebreak

# Each set's max_error and yardstick: margin sampling with logistic regression, plus one exact audit
# started at the best moment in hindsight.
SETS = {
    "spambase": (0.03, 1_781),
    "phishing": (0.03, 2_968),
    "satimage": (0.05, 2_153),
    "letter": (0.05, 9_842),
    "adult": (0.10, 8_460),
    "text_ag_news": (0.08, 2_084),
    "text_clinc_money": (0.02, 737),
    "text_banking77": (0.10, 2_870),
}
BATCH = 25


def read_set(folder, name):
    table = pq.read_table(Path(folder, "train", f"{name}.parquet"))
    return table.drop_columns(["id", "truth"]), table["truth"].to_numpy()


def made_guess(kind, truth, seed):
    random = np.random.default_rng(seed)
    classes, codes = np.unique(truth, return_inverse=True)
    changed = random.random(len(truth)) < 0.1
    shifts = {
        "good": changed * random.integers(1, len(classes), len(truth)),
        "useless": random.integers(len(classes), size=len(truth)),
        # Always the next class, but only for every other class: trust won on the rest is misplaced here.
        "misleading": codes % 2 == 0,
        "wrong": 1,
    }
    return classes[(codes + shifts[kind]) % len(classes)]


def run(items, truth, max_error, seed, embed, kind):
    guess = kind and made_guess(kind, truth, seed)
    start = time.process_time()
    study = tiebreak.train(items, max_error, guess=guess, seed=seed, embed=embed)
    result = study.run(truth.__getitem__, batch=BATCH)
    assert result.certified
    return result.labels_used, np.mean(result.labels != truth), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--embed")
    parser.add_argument("--guess", choices=["good", "useless", "misleading", "wrong"])
    options = parser.parse_intermixed_args()

    print("| set | max_error | yardstick | labels | range | ratio | worst true error | runs over | CPU s |")
    print("|---|" + "---:|" * 8)
    ratios = []
    for name in options.sets:
        (max_error, yardstick), (items, truth) = SETS[name], read_set(options.folder, name)
        runs = [
            run(items, truth, max_error, seed, options.embed, options.guess) for seed in range(options.seeds)
        ]
        labels, errors, seconds = np.array(runs).T
        ratios.append(np.median(labels) / yardstick)
        print(
            f"| {name} | {max_error:.0%} | {yardstick:,} | {np.median(labels):,.0f} | "
            f"{labels.min():,.0f}–{labels.max():,.0f} | {ratios[-1]:.2f} | {errors.max():.2%} | "
            f"{(errors > max_error).sum()} of {len(runs)} | {np.median(seconds):.0f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {np.exp(np.log(ratios).mean()):.3f}")


if __name__ == "__main__":
    main()
