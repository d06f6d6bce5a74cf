"""Labels that `train` needs for 5% error given a guess and its confidence, beside PAC labels and hindsight.

python benchmarks/guessed.py DATA_FOLDER [--seeds 21] [--text] [--made-up] [SET ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.special import expit

import tiebreak

# The labels that PAC labels (Candès, Ilyas and Zrnic) takes on each set.
PAC_LABELS = {"misinfo": 1_586, "stance": 1_723, "imagenetv2": 6_076}
# Rows, classes, and the log odds of a right guess at a standard normal score.
MADE_UP = {
    "sharp": (5_000, 4, lambda score: 2.5 + 2.5 * score),
    "weak": (3_000, 2, lambda score: 1.7 + 0.7 * score),
    "good_enough": (5_000, 3, lambda score: 4.5 + 1.2 * score),
    "many_classes": (20_000, 300, lambda score: 1.5 + 2 * score),
    "useless": (3_000, 3, lambda score: 1.7 + 0 * score),
    "reversed": (3_000, 3, lambda score: 2 - 1.5 * score),
    "sure_and_wrong": (3_000, 3, lambda score: np.where(score > 1.3, 0, 2.5 + 2 * score)),
}
MAX_ERROR, BATCH = 0.05, 25


def read_set(folder, name):
    table = pq.read_table(Path(folder, "guessed", f"{name}.parquet"))
    return {column: table[column].to_numpy() for column in table.column_names}


def made_set(name):
    (rows, classes, log_odds), random = MADE_UP[name], np.random.default_rng(0)
    truth, score = random.integers(classes, size=rows), random.normal(size=rows)
    shift = (random.random(rows) > expit(log_odds(score))) * random.integers(1, classes, rows)
    return {"truth": truth, "guess": (truth + shift) % classes, "confidence": expit(1 + score).round(2)}


def hindsight(data):
    """The fewest rows, taken by rising confidence, that leave few enough wrong guesses."""
    wrong = (data["guess"] != data["truth"])[np.argsort(data["confidence"], kind="stable")]
    return int(np.searchsorted(np.append(0, wrong.cumsum()), wrong.sum() - int(MAX_ERROR * len(wrong))))


def run(data, seed, with_text):
    truth, start = data["truth"], time.process_time()
    items = {"text": data["text"]} if with_text and "text" in data else None
    hints = {name: data[name] for name in ("guess", "confidence")}
    study = tiebreak.train(items, MAX_ERROR, **hints, classes=np.unique(truth), seed=seed)
    result = study.run(truth.__getitem__, batch=BATCH)
    assert result.certified
    return result.labels_used, np.mean(result.labels != truth), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--text", action="store_true", help="learn from the text too, where a set has one")
    parser.add_argument("--made-up", action="store_true", help="run the made-up sets")
    options = parser.parse_intermixed_args()

    print("| set | PAC labels | hindsight | labels | range | ratio | worst true error | runs over | CPU s |")
    print("|---|" + "---:|" * 8)
    ratios = []
    for name in options.sets or (MADE_UP if options.made_up else PAC_LABELS):
        data = made_set(name) if name in MADE_UP else read_set(options.folder, name)
        labels, errors, seconds = np.array([run(data, seed, options.text) for seed in range(options.seeds)]).T
        theirs = ratio = ""
        if name in PAC_LABELS:
            ratios.append(np.median(labels) / PAC_LABELS[name])
            theirs, ratio = f"{PAC_LABELS[name]:,}", f"{ratios[-1]:.2f}"
        print(
            f"| {name} | {theirs} | {hindsight(data):,} | {np.median(labels):,.0f} | "
            f"{labels.min():,.0f}–{labels.max():,.0f} | {ratio} | {errors.max():.2%} | "
            f"{(errors > MAX_ERROR).sum()} of {len(labels)} | {np.median(seconds):.1f} |",
            flush=True,
        )
    if ratios:
        print(f"\nGeometric mean of the ratios: {np.exp(np.log(ratios).mean()):.3f}")


if __name__ == "__main__":
    main()
