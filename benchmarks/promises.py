"""How good a cut 400 labels buy when 90% precision or recall is promised, beside BARGAIN."""

import argparse
from statistics import geometric_mean
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pyarrow.parquet as pq
from BARGAIN import BARGAIN_P, BARGAIN_R
from labelled_pools import print_header, print_row

import tiebreak

TARGET, DELTA, BUDGET, BATCH = 0.9, 0.05, 400, 10
COMMON = ("imdb_sentiment", "flights_late", "tweets_sentiment")
RARE = ("tacred_employee", "ontonotes_city", "imagenet_hummingbird", "abt_buy_matching")


def judged(promise, truth, flagged):
    """The measure that was not promised, and whether the promise was broken."""
    hits = truth[flagged].sum()
    precision, recall = hits / len(truth[flagged]) if len(truth[flagged]) else 1, hits / truth.sum()
    return (recall, precision < TARGET) if promise == "precision" else (precision, recall < TARGET)


def best_cut(promise, scores, truth):
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = truth[order].cumsum()[ends]
    precision, recall = hits / (ends + 1), hits / truth.sum()
    return recall[precision >= TARGET].max() if promise == "precision" else precision[recall >= TARGET].max()


def ours(promise, scores, truth, seed, told_budget=True):
    budget = BUDGET if told_budget else None
    study = tiebreak.threshold(
        scores, delta=DELTA, scope="pool", budget=budget, seed=seed, **{promise: TARGET}
    )
    while study.labels_used < BUDGET and (rows := study.ask(BATCH)):
        study.tell(rows, truth[rows])
    return scores >= study.result().cut


def ours_untold(*arguments):
    return ours(*arguments, told_budget=False)


def bargain(promise, scores, truth, seed):
    proxy = SimpleNamespace(reset=Mock(), get_preds_and_scores=lambda rows, _: (1, scores[rows]))
    oracle = SimpleNamespace(reset=Mock(), get_pred=lambda _, rows: truth[rows])
    method = BARGAIN_P if promise == "precision" else BARGAIN_R
    return method(proxy, oracle, delta=DELTA, target=TARGET, budget=BUDGET, seed=seed).process(
        np.arange(len(scores))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds threshold/")
    parser.add_argument("--seeds", type=int, default=101)
    options = parser.parse_args()

    def row(name, promise, methods, seeds):
        table = pq.read_table(f"{options.data}/threshold/{name}.parquet")
        scores, truth = table["score"].to_numpy().astype(float), table["truth"].to_numpy().astype(int)
        runs = np.array(
            [
                [judged(promise, truth, method(promise, scores, truth, seed)) for seed in range(seeds)]
                for method in methods
            ]
        )
        medians, broken = np.median(runs[..., 0], axis=1), runs[..., 1].sum(axis=1)
        cells = [f"{median:.3f} ({count:.0f})" for median, count in zip(medians, broken, strict=True)]
        print_row(name, promise, f"{best_cut(promise, scores, truth):.3f}", *cells)
        return medians

    print_header("pool", "promised", "best cut", "Tiebreak", "not told the budget", "BARGAIN")
    medians = np.array(
        [
            row(name, promise, (ours, ours_untold, bargain), options.seeds)
            for promise in ("precision", "recall")
            for name in COMMON
        ]
    )
    told, untold = (geometric_mean(medians[:, column] / medians[:, 2]) for column in (0, 1))
    print(
        f"\nGeometric mean of the ratios to BARGAIN: {told:.3f}, and {untold:.3f} when not told the budget."
    )
    print_header("pool", "promised", "best cut", "Tiebreak")
    for name in RARE:
        row(name, "precision", (ours,), options.seeds // 5)


if __name__ == "__main__":
    main()
