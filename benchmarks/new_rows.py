"""Labels in both scopes, what a guess saves for new rows, and how often each default is wrong on new rows."""

import argparse
import itertools
import warnings
from statistics import geometric_mean

import numpy as np
from against import labels
from labelled_pools import ESTIMATES, GATES, LabelledPool, pair_of, print_header, print_row, read, read_judged

import tiebreak
from tiebreak.study.loop import claim_of

SCOPES, SIZES, MARGIN = ("pool", "population"), (200, 1000, 5000), 0.005
CUTS = ("imdb_sentiment", "flights_late", "tweets_sentiment", "tacred_employee")


def finished(study, pool):
    labels(study, pool)
    return study.result()


def costs(folder, seeds):
    print_header("job", "pool", "these rows", "new rows", "on new rows")
    for name in GATES:
        pool = read(folder, f"select/{name}")
        pair, named = pair_of(folder, name), {"classes": np.unique(pool.truth)}
        runs = [
            [
                finished(tiebreak.gate(pair, *pair, scope=scope, seed=seed, **named), pool)
                for seed in range(seeds)
            ]
            for scope in SCOPES
        ]
        medians = (f"{np.median([each.labels_used for each in own]):,.0f}" for own in runs)
        print_row("gate", name, *medians, f"{sum(map(bool, runs[1]))} of {seeds} passed")
    for name in ESTIMATES:
        pool = read(folder, f"select/{name}")
        best, named = int(pool.mistakes(pool.candidates()).argmin()), {"classes": np.unique(pool.truth)}
        runs = [
            [
                labels(tiebreak.estimate(pool.inputs, best, scope=scope, seed=seed, **named), pool)
                for seed in range(seeds // 10)
            ]
            for scope in SCOPES
        ]
        print_row("estimate", name, *(f"{np.median(own):,.0f}" for own in runs), "")
    for name in GATES:
        pool = read(folder, f"select/{name}")
        runs = [
            [finished(pool.study(seed, scope=scope), pool) for seed in range(seeds // 10)] for scope in SCOPES
        ]
        bound = np.median([each.new_rows_bound for each in runs[0]])
        medians = (f"{np.median([each.labels_used for each in own]):,.0f}" for own in runs)
        print_row("select", name, *medians, f"within {bound:.1%} after the first")


def guesses(folder, seeds):
    wide, _ = read_judged(folder, "evouna_nq")
    outputs, truth = wide["output"], wide["truth"]

    def run(pair, guess, seed):
        study = tiebreak.gate(outputs, *pair, grades=(0, 1), guess=guess, seed=seed)
        numbers = claim_of(study).scale.answers
        grades = np.zeros(numbers.max() + 2, dtype=int)
        grades[numbers] = truth[list(pair)].to_numpy().T
        result = finished(study, LabelledPool("gate", MARGIN, grades, numbers))
        return result.labels_used, result.certified

    print_header("baseline", "candidate", "lead", "grades", "passed", "with the guess", "passed")
    ratios = []
    for pair in itertools.permutations(outputs.columns, 2):
        if (lead := truth[pair[1]].mean() - truth[pair[0]].mean()) > 0.02:
            runs = [
                np.array([run(pair, guess, seed) for seed in range(seeds)]) for guess in (None, wide["auto"])
            ]
            plain, guided = (geometric_mean(each[:, 0]) for each in runs)
            ratios.append(guided / plain)
            passed = [f"{each[:, 1].sum()} of {seeds}" for each in runs]
            print_row(*pair, f"{lead:.1%}", f"{plain:,.0f}", passed[0], f"{ratios[-1]:.2f}", passed[1])
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}")


def cuts(folder, seeds):
    print_header("pool", "these rows", "new rows")
    for name in CUTS:
        pool, recalls = read(folder, f"threshold/{name}"), []
        for scope in SCOPES:
            studies = (
                tiebreak.threshold(pool.inputs, precision=0.9, scope=scope, budget=400, seed=seed)
                for seed in range(seeds)
            )
            found = [study.run(pool.oracle, 20).cut for study in studies]
            recalls.append(np.median([np.mean(pool.inputs[pool.truth == 1] >= cut) for cut in found]))
        print_row(name, *(f"{each:.3f}" for each in recalls))


def drawn(pool, size, seed):
    """A table of independent draws from the pool, so that the whole pool says what is true of new rows."""
    rows = np.random.default_rng(seed).integers(len(pool.truth), size=size)
    return LabelledPool(pool.job, pool.epsilon, pool.truth[rows], pool.inputs[rows])


def wrong_winner(source, table, seed, scope):
    """It always stops on these rows. `scope` says which of its two claims is read as one for new rows."""
    study = tiebreak.select(table.inputs, classes=np.unique(source.truth), seed=seed)
    result = finished(study, table)
    return source.true_gap(result.best) > (result.new_rows_bound if scope == "population" else 0.01)


def wrong_pass(source, table, seed, scope):
    """Of a candidate that is 0.5 to 1.5 points worse."""
    errors = source.mistakes(source.candidates()) / len(source.truth)
    pairs = np.argwhere(np.abs(errors - errors[:, None] - 0.01) < MARGIN)
    old, new = np.random.default_rng(seed).choice(pairs).tolist()
    study = tiebreak.gate(table.inputs, old, new, classes=np.unique(source.truth), scope=scope, seed=seed)
    return finished(study, table).certified


def wrong_interval(source, table, seed, scope):
    study = tiebreak.estimate(table.inputs, 0, classes=np.unique(source.truth), scope=scope, seed=seed)
    result = finished(study, table)
    return not result.low <= np.mean(source.inputs[:, 0] == source.truth) <= result.high


def wrong_precision(source, table, seed, scope):
    cut = finished(tiebreak.threshold(table.inputs, precision=0.9, scope=scope, seed=seed), table).cut
    return cut < np.inf and source.truth[source.inputs >= cut].mean() < 0.9


def errors(folder, seeds):
    print_header("claim", *(f"{size:,} rows" for size in SIZES))
    models = [f"select/{name}" for name in ("emocontext", "pacs", "qnli")]
    cases = {
        "select": (wrong_winner, models),
        "gate": (wrong_pass, models),
        "estimate": (wrong_interval, models),
        "precision": (wrong_precision, [f"threshold/{name}" for name in CUTS[:3]]),
    }
    for (job, (is_wrong, names)), scope in itertools.product(cases.items(), SCOPES):
        sources = [read(folder, names[seed % len(names)]) for seed in range(seeds)]
        counts = (
            sum(
                is_wrong(source, drawn(source, size, seed), seed, scope)
                for seed, source in enumerate(sources)
            )
            for size in SIZES
        )
        print_row(f"{job}, {scope}", *(f"{count} of {seeds}" for count in counts))


def main():
    parts = {"costs": (costs, 51), "guesses": (guesses, 21), "cuts": (cuts, 11), "errors": (errors, 30)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds select/, judged/ and threshold/")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for measure, seeds in map(parts.get, options.only):
        measure(options.data, seeds)


if __name__ == "__main__":
    main()
