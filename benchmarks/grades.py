"""Grades to a certificate on free-text outputs, and what a good or a bad guess does to `select`'s labels."""

import argparse
import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
from joblib import Parallel, delayed
from labelled_pools import names, print_header, print_row, read, read_judged

import tiebreak

EPSILON = 0.02
SEEDS = {"grades": 51, "guesses": 7}
SCALES = {"evouna_nq": (0, 1), "gsm8k": (0, 1), "mqm_ted_ende": (-25, 0), "nq301": (0, 1)}
GUESSES = ("good", "random", "median model", "worst model", "bent")


def arguments_for(folder, name):
    wide, _ = read_judged(folder, name)
    scale = {"grades" if SCALES[name] == (0, 1) else "grade_range": SCALES[name]}
    return {"models": list(wide["output"]), "shown": {"item": wide.index.to_numpy()}, **scale}


def grade(folder, name, seed, guess=None, batch=10, method="betting"):
    (wide, grades), (low, high) = read_judged(folder, name), SCALES[name]
    truth = wide["truth"]
    guesses = {"auto": wide.get("auto"), "random": np.random.default_rng(seed).random(truth.shape)}
    study = tiebreak.select(
        wide["output"],
        EPSILON,
        guess=guesses.get(guess),
        method=method,
        seed=seed,
        **arguments_for(folder, name),
    )
    result = study.run(lambda rows: [grades[row["item"], row["output"]] for row in study.shown(rows)], batch)
    assert result.certified
    means = truth.where(wide["output"].map(str.strip) != "", low).mean()
    return result.labels_used, means.max() - means[result.best] > EPSILON * (high - low)


def guess_for(pool, kind, seed):
    rng, truth, classes = np.random.default_rng(seed), pool.truth, pool.truth.max() + 1
    ranked = pool.mistakes(pool.candidates()).argsort(kind="stable")
    median, chance = pool.inputs[:, ranked[len(ranked) // 2]], rng.random(len(truth))
    return {
        "good": np.where(chance < 0.1, (truth + rng.integers(1, classes, len(truth))) % classes, truth),
        "random": rng.integers(classes, size=len(truth)),
        "median model": median,
        "worst model": pool.inputs[:, ranked[-1]],
        "bent": np.where(chance < 0.5, median, truth),
    }.get(kind)


def label(folder, name, seed, guess=None):
    pool = read(folder, name)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = pool.study(seed, guess=guess_for(pool, guess, seed)).run(pool.oracle, 5)
    assert result.certified
    return result.labels_used, pool.true_gap(result.best) > pool.epsilon


def grades_table(folder, measure):
    print_header(
        "judged", "items × models", "distinct outputs", "grades", "random order", "÷ random",
        "guess `auto`", "random guess",
    )  # fmt: skip
    to_random = []
    for name in SCALES:
        wide, _ = read_judged(folder, name)
        plan = tiebreak.plan(wide["output"], EPSILON, **arguments_for(folder, name))
        alone, in_turn = measure(grade, name), measure(grade, name, batch=40, method="random")
        to_random.append(alone / in_turn)
        print_row(
            name,
            "{:,} × {}".format(*wide["output"].shape),
            f"{plan.outputs:,}",
            f"**{alone:,}**",
            f"{in_turn:,}",
            f"{to_random[-1]:.2f}",
            f"{measure(grade, name, guess='auto') / alone:.2f}" if "auto" in wide else "–",
            f"{measure(grade, name, guess='random') / alone:.2f}",
        )
    print(f"\nGeometric mean: {geometric_mean(to_random):.2f} of random order.")


def guesses_table(folder, measure):
    print_header("select", "no guess", *GUESSES)
    ratios = []
    for name in names(folder, "select"):
        alone = measure(label, name)
        ratios.append([measure(label, name, guess=kind) / alone for kind in GUESSES])
        print_row(name.split("/")[1], f"{alone:,}", *(f"{ratio:.2f}" for ratio in ratios[-1]))
    print_row("**geometric mean**", "", *(f"**{geometric_mean(own):.2f}**" for own in np.transpose(ratios)))


def main():
    tables = {"grades": grades_table, "guesses": guesses_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds judged/ and select/")
    parser.add_argument("--seeds", type=int, help="by default 51 for grades and 7 for guesses")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--only", choices=tables)
    options = parser.parse_args()
    wrong = []

    def measure(seeds, task, name, **arguments):
        runs = (delayed(task)(options.data, name, seed, **arguments) for seed in range(seeds))
        labels, mistakes = zip(*Parallel(options.jobs)(runs), strict=True)
        wrong.extend(mistakes)
        return round(np.median(labels))

    for name in [options.only] if options.only else tables:
        wrong.clear()
        tables[name](options.data, partial(measure, options.seeds or SEEDS[name]))
        print(f"\nWrong certificates: {sum(wrong)} of {len(wrong)}.")


if __name__ == "__main__":
    main()
