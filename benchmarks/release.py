"""Labels for a gate, for a model that is added to a finished study, and for an estimate of accuracy."""

import argparse
from bisect import bisect_left
from functools import partial
from statistics import geometric_mean

import numpy as np
from labelled_pools import ESTIMATES, GATES, names, pair_of, print_header, print_row, read
from ppi_py import ppi_mean_ci
from scipy.stats import hypergeom

import tiebreak
from tiebreak.study.loop import claim_of

DELTA, MARGIN, WITHIN, BATCH = 0.05, 0.005, 0.02, 5


def medians(task, seeds):
    return np.median([task(seed) for seed in range(seeds)], axis=0)


def print_means(ratios, *words):
    means = map(geometric_mean, zip(*ratios, strict=True))
    print("\nGeometric means:", "; ".join(f"{m:.2f} {w}" for m, w in zip(means, words, strict=True)))


def gate_labels(pool, pair, seed):
    """Also the labels if every row in the same shuffle had been labelled, as far as the last one read."""
    study = tiebreak.gate(pair, *pair, MARGIN, classes=np.unique(pool.truth), scope="pool", seed=seed)
    result = study.run(pool.oracle)  # a batch would be a large part of so few labels
    assert result.decision != "undecided"
    places = claim_of(study).order().items.argsort()
    return result.labels_used, places[list(study.labels)].max(initial=-1) + 1, result.certified


def gates(folder, seeds):
    print_header("gate", "baseline", "candidate", "Tiebreak", "passed", "random order", "÷ random")
    ratios = []
    for name, models in GATES.items():
        pool, pair = read(folder, f"select/{name}"), pair_of(folder, name)
        runs = np.array([gate_labels(pool, pair, seed) for seed in range(seeds)])
        labels, in_turn, _ = np.median(runs, axis=0)
        ratios.append([labels / in_turn])
        passed = f"{runs[:, 2].sum()} of {seeds}"
        print_row(name, *models, f"**{labels:,.0f}**", passed, f"{in_turn:,.0f}", f"{labels / in_turn:.3f}")
    print_means(ratios, "of random order")


def added_labels(pool, newcomer, seed):
    models = {f"m{model}": column for model, column in enumerate(pool.inputs.T)}
    late = {"newcomer": models.pop(f"m{newcomer}")}
    study = tiebreak.select(models, pool.epsilon, classes=np.unique(pool.truth), seed=seed)
    before = study.run(pool.oracle, BATCH).labels_used
    study.add_models(late)
    result = study.run(pool.oracle, BATCH)
    assert result.certified
    return result.labels_used - before


def afresh(pool, batch, method, seed):
    return pool.study(seed, method=method).run(pool.oracle, batch).labels_used


def additions(folder, seeds):
    print_header("added model", "the fifth best", "the best", "starting again", "again, in random order")
    ratios = []
    for name in names(folder, "select"):
        pool = read(folder, name)
        ranked = pool.mistakes(pool.candidates()).argsort(kind="stable")
        added = [medians(partial(added_labels, pool, model), seeds) for model in (ranked[:5][-1], ranked[0])]
        again = medians(partial(afresh, pool, BATCH, "betting"), seeds)
        in_turn = medians(partial(afresh, pool, 20, "random"), seeds)
        # A median of none counts as one, or it would make the geometric mean zero.
        ratios.append([max(labels, 1) / again for labels in added])
        print_row(name.split("/")[1], *(f"**{n:,.0f}**" for n in added), f"{again:,.0f}", f"{in_turn:,.0f}")
    print_means(ratios, "of starting again for the fifth best", "for the best")


def estimate_labels(pool, model, seed):
    models = {f"m{number}": column for number, column in enumerate(pool.inputs.T)}
    study = tiebreak.estimate(
        models, f"m{model}", WITHIN, classes=np.unique(pool.truth), scope="pool", seed=seed
    )
    result = study.run(pool.oracle, BATCH)
    assert result.certified
    return result.labels_used, result.low <= np.mean(pool.inputs[:, model] == pool.truth) <= result.high


def least_size(width, rows):
    """The smallest sample whose interval is narrow enough, by bisection."""
    return bisect_left(range(rows - 10), True, 10, key=lambda size: width(size) <= 2 * WITHIN)


def exact_width(right, size):
    """Of the hypergeometric interval, for a sample with the expected number of right answers."""
    rows, seen = len(right), round(size * right.mean())
    totals = range(rows + 1)
    low = bisect_left(totals, True, key=lambda total: hypergeom.sf(seen - 1, rows, total, size) > DELTA / 2)
    past = bisect_left(totals, True, key=lambda total: hypergeom.cdf(seen, rows, total, size) <= DELTA / 2)
    return (past - 1 - low) / rows


def ppi_intervals(right, agreement, size, draws=200):
    """Its prediction for a row is the share of the other models that agree."""
    for seed in range(draws):
        labelled, rest = np.split(np.random.default_rng(seed).permutation(len(right)), [size])
        yield np.ravel(ppi_mean_ci(right[labelled], agreement[labelled], agreement[rest], alpha=DELTA))


def ppi_width(right, agreement, size):
    return np.median([high - low for low, high in ppi_intervals(right, agreement, size)])


def estimates(folder, seeds):
    print_header("estimate", "Tiebreak", "9 in 10 within", "missed", "exact sample", "ppi_py", "missed")
    ratios = []
    for name in ESTIMATES:
        pool = read(folder, f"select/{name}")
        best = pool.mistakes(pool.candidates()).argmin()
        labels, covered = np.array([estimate_labels(pool, best, seed) for seed in range(seeds)]).T
        right = (pool.inputs[:, best] == pool.truth).astype(float)
        agreement = (np.delete(pool.inputs, best, axis=1) == pool.inputs[:, [best]]).mean(axis=1)
        exact = least_size(partial(exact_width, right), len(right))
        peer = least_size(partial(ppi_width, right, agreement), len(right))
        misses = [not low <= right.mean() <= high for low, high in ppi_intervals(right, agreement, peer)]
        ratios.append(np.median(labels) / [exact, peer])
        print_row(
            name,
            f"**{np.median(labels):,.0f}**",
            f"{np.quantile(labels, 0.9):,.0f}",
            f"{seeds - covered.sum()} of {seeds}",
            f"{exact:,}",
            f"{peer:,}",
            f"{sum(misses)} of {len(misses)}",
        )
    print_means(ratios, "of the exact sample", "of ppi_py")


def main():
    parts = {"gate": (gates, 101), "add": (additions, 7), "estimate": (estimates, 21)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds select/")
    parser.add_argument("--seeds", type=int, help="by default 101 for gate, 7 for add and 21 for estimate")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for measure, seeds in map(parts.get, options.only):
        measure(options.data, options.seeds or seeds)


if __name__ == "__main__":
    main()
