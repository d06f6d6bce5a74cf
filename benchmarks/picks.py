"""The true gap of the current pick at small budgets, beside random sampling and Model Selector's rule."""

import argparse

import numpy as np
from joblib import Parallel, delayed
from labelled_pools import choice_of, names, print_header, print_row, read

BUDGETS = (50, 100, 200, 400)
MODEL_SELECTOR_NOISE = 0.46


def tiebreak_picks(pool, seed):
    study = pool.study(seed)
    return [choice_of(study.run(pool.oracle, budget=budget)) for budget in BUDGETS]


def fewest_mistakes(pool, rows, rng):
    candidates = rng.permutation(pool.candidates())
    return [candidates[pool.mistakes(candidates, rows[:budget]).argmin()] for budget in BUDGETS]


def random_picks(pool, seed):
    rng = np.random.default_rng(seed)
    return fewest_mistakes(pool, rng.permutation(len(pool.truth)), rng)


def model_selector_picks(pool, seed):
    """Okanovic and others (2025): ask for the row that leaves the least entropy, averaged over classes."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.flatnonzero(np.ptp(pool.inputs, axis=1)))
    # Rows with the same predictions score alike, so each pattern is scored once.
    patterns, pattern_of = np.unique(pool.inputs[order], axis=0, return_inverse=True)
    votes = (patterns == np.unique(pool.truth)[:, None, None]).astype(float)
    reward = (1 - MODEL_SELECTOR_NOISE) / MODEL_SELECTOR_NOISE
    right, asked = np.zeros(pool.inputs.shape[1]), []
    for _ in range(min(max(BUDGETS), len(order))):
        log_weights = (right - right.max()) * np.log(reward)
        weights = np.exp(log_weights)
        backing, backing_logs = votes @ weights, votes @ (weights * log_weights)
        total = weights.sum() + (reward - 1) * backing
        total_logs = weights @ log_weights + (reward - 1) * backing_logs + reward * np.log(reward) * backing
        entropy = (np.log(total) - total_logs / total).mean(axis=0).round(12)[pattern_of.ravel()]
        entropy[asked] = np.inf
        asked.append(entropy.argmin())
        right += pool.inputs[order[asked[-1]]] == pool.truth[order[asked[-1]]]
    return fewest_mistakes(pool, order[asked], rng)


RULES = {"Tiebreak": tiebreak_picks, "random sampling": random_picks, "Model Selector": model_selector_picks}


def true_gaps(folder, name, rule, seed):
    pool = read(folder, name)
    return [100 * pool.true_gap(choice) for choice in RULES[rule](pool, seed)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds select/ and threshold/")
    parser.add_argument("--seeds", type=int, default=7)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    for job, rules in (("select", list(RULES)), ("threshold", list(RULES)[:2])):
        pools = names(options.data, job)
        runs = (
            delayed(true_gaps)(options.data, name, rule, seed)
            for name in pools
            for rule in rules
            for seed in range(options.seeds)
        )
        gaps = np.reshape(Parallel(options.jobs)(runs), (len(pools), len(rules), options.seeds, -1))
        print_header(f"{job}: mean true gap, in points", *rules)
        rows = {
            **{
                f"after {budget} labels": gaps[..., place].mean(axis=(0, 2))
                for place, budget in enumerate(BUDGETS)
            },
            "**all budgets**": gaps.mean(axis=(0, 2, 3)),
            **{name.split("/")[1]: gaps[place].mean(axis=(1, 2)) for place, name in enumerate(pools)},
        }
        for label, means in rows.items():
            print_row(label, *(f"{mean:.2f}" for mean in means))


if __name__ == "__main__":
    main()
