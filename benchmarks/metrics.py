"""Labels for gates and estimates on recall, precision and F1."""

import argparse
from unittest.mock import patch

import numpy as np
from labelled_pools import pair_of, print_header, print_row, read

import tiebreak
from tiebreak.claims.metrics import weights
from tiebreak.study.loop import claim_of

POOLS = ("emocontext", "pacs", "qnli")
DELTA, MARGIN, WITHIN = 0.05, 0.005, 0.05
# For new rows the pool is the source, so the truth is known, and each table is drawn from it.
TABLE_ROWS = 40_000
RESAMPLES, FEWEST_TO_RESAMPLE, BOOTSTRAP_RUNS = 400, 100, 200


def table(folder, name, scope, seed):
    truth, pair = read(folder, f"select/{name}").truth, pair_of(folder, name)
    rows = (
        slice(None) if scope == "pool" else np.random.default_rng(seed).integers(len(truth), size=TABLE_ROWS)
    )
    return truth[rows], {model: answers[rows] for model, answers in pair.items()}


def finished(study, truth):
    while rows := study.ask(max(5, study.labels_used // 30)):
        study.tell(rows, truth[rows])
    return study.result()


def gate(folder, name, metric, scope, seed):
    truth, pair = table(folder, name, scope, seed)
    result = finished(tiebreak.gate(pair, *pair, MARGIN, metric=metric, scope=scope, seed=seed), truth)
    return result.labels_used, result.decision == "pass", result.decision == "fail"


def rarest_and_commonest(folder, name):
    """Of the classes that the baseline predicts."""
    counts = np.bincount(next(iter(pair_of(folder, name).values())))
    return counts.argmin(), counts.argmax()


def gates(folder, seeds):
    print_header(
        "gate", "metric", "difference", "scope", "passed, failed", "Tiebreak", "random order", "÷ random"
    )
    every_row = dict.fromkeys(weights._WEIGHTS, [(1, 1)] * 2)
    for name in POOLS:
        for metric in [*(f"recall:{code}" for code in rarest_and_commonest(folder, name)), "macro-f1"]:
            truth, pair = table(folder, name, "pool", 0)
            difference = claim_of(tiebreak.gate(pair, *pair, metric=metric)).by_truth(truth)[0]
            for scope in ("pool", "population"):
                runs = np.array([gate(folder, name, metric, scope, seed) for seed in range(seeds)])
                with patch.object(weights, "_WEIGHTS", every_row):
                    in_turn = np.median([gate(folder, name, metric, scope, seed)[0] for seed in range(seeds)])
                labels, (passed, failed) = np.median(runs[:, 0]), runs[:, 1:].sum(axis=0)
                cells = f"**{labels:,.0f}**", f"{in_turn:,.0f}", f"{labels / in_turn:.2f}"
                print_row(name, metric, f"{difference:+.1%}", scope, f"{passed}, {failed}", *cells)


def value(metric, confusions):
    """`confusions` end with the axes truth and prediction."""
    kind, _, code = metric.partition(":")
    true, predicted = confusions.sum(axis=-1), confusions.sum(axis=-2)
    bottoms = {"recall": true, "precision": predicted}.get(kind, (true + predicted) / 2)
    ratios = confusions.diagonal(axis1=-2, axis2=-1) / np.maximum(bottoms, 1e-9)
    return ratios[..., int(code)] if code else ratios.mean(axis=-1)


def bootstrap(metric, shares, seed):
    """Labels random rows, a tenth more at a time, until the percentile interval is narrow enough."""
    random, counts, more = np.random.default_rng(seed), 0, FEWEST_TO_RESAMPLE
    while True:
        counts = counts + random.multinomial(more, shares.ravel())
        resamples = random.multinomial(rows := counts.sum(), counts / rows, RESAMPLES)
        low, high = np.quantile(
            value(metric, resamples.reshape(-1, *shares.shape)), [DELTA / 2, 1 - DELTA / 2]
        )
        if high - low <= 2 * WITHIN:
            return rows, not low <= value(metric, shares) <= high
        more = rows // 10


def estimate(folder, name, metric, true_value, seed):
    truth, pair = table(folder, name, "population", seed)
    result = finished(tiebreak.estimate(pair, list(pair)[1], WITHIN, metric=metric, seed=seed), truth)
    assert result.certified
    return result.labels_used, not result.low <= true_value <= result.high


def estimates(folder, seeds):
    print_header("estimate", "metric", "value", "Tiebreak", "missed", "bootstrap", "missed", "÷ bootstrap")
    for name in POOLS:
        (truth, pair), code = table(folder, name, "pool", 0), rarest_and_commonest(folder, name)[0]
        shares = np.zeros((truth.max() + 1,) * 2)
        np.add.at(shares, (truth, list(pair.values())[1]), 1)
        shares /= len(truth)
        for metric in [*(f"{kind}:{code}" for kind in ("recall", "precision", "f1")), "macro-f1"]:
            true_value, cells, medians = value(metric, shares), [], []
            for runs in (
                [estimate(folder, name, metric, true_value, seed) for seed in range(seeds)],
                [bootstrap(metric, shares, seed) for seed in range(BOOTSTRAP_RUNS)],
            ):
                labels, misses = np.array(runs).T
                medians.append(np.median(labels))
                cells += [f"{medians[-1]:,.0f}", f"{misses.sum()} of {len(runs)}"]
            print_row(name, metric, f"{true_value:.1%}", *cells, f"{medians[0] / medians[1]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--gate-seeds", type=int, default=9)
    parser.add_argument("--estimate-seeds", type=int, default=20)
    options = parser.parse_args()
    gates(options.data, options.gate_seeds)
    estimates(options.data, options.estimate_seeds)
