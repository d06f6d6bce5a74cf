"""Comparisons to a certificate side by side, where the output with the higher `truth` is preferred."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from joblib import Parallel, delayed
from labelled_pools import print_header, print_row, read_judged

import tiebreak

EPSILON, RATED_EPSILON, BATCH = 0.04, 0.1, 10
SETS = ("gsm8k", "mqm_ted_ende", "evouna_nq", "nq301")
ANSWERS = {1: "left", 0: "tie", -1: "right"}


def compare(folder, name, seed, guess=False):
    wide, grades = read_judged(folder, name)
    study = tiebreak.select(
        wide["output"],
        EPSILON,
        side_by_side=True,
        models=list(wide["output"]),
        shown={"item": wide.index.to_numpy()},
        guess=wide["auto"] if guess else None,
        seed=seed,
    )

    def prefer(rows):
        pairs = study.shown(rows)
        leads = (grades[each["item"], each["left"]] - grades[each["item"], each["right"]] for each in pairs)
        return [ANSWERS[np.sign(lead)] for lead in leads]

    result = study.run(prefer, BATCH)
    assert result.certified
    scores = wide["output"].apply(
        lambda own: [grades[item, text] if text.strip() else -1e9 for item, text in own.items()]
    )
    worst = np.sign(scores.sub(scores[result.best], axis=0)).mean().max()
    return result.labels_used, worst > EPSILON, result.rows // 2


def judged_table(folder, measure):
    print_header("judged", "items × models", "pairs that differ", "comparisons", "guess `auto`")
    wrong = []
    for name in SETS:
        wide, _ = read_judged(folder, name)
        labels, mistakes, pairs = measure(compare, name)
        guessed = measure(compare, name, True) if "auto" in wide else None
        wrong += [*mistakes, *(guessed[1] if guessed else ())]
        print_row(
            name,
            "{:,} × {}".format(*wide["output"].shape),
            f"{pairs[0]:,}",
            f"**{np.median(labels):,.0f}**",
            f"{np.median(guessed[0]):,.0f}" if guessed else "–",
        )
    print(f"\nWrong certificates: {sum(wrong)} of {len(wrong)}.")


def rate(folder, rater, seed):
    """Each two models of PandaLM, on the items where they met. Only one way round was recorded."""
    table = pq.read_table(Path(folder, "preferences", "pandalm.parquet")).to_pandas()
    return [rate_pair(met.reset_index(), rater, seed) for _, met in table.groupby(["model_a", "model_b"])]


def rate_pair(met, rater, seed):
    outputs = {side: met[f"output_{side}"].fillna("") for side in "ab"}
    filled = outputs["a"].str.strip().ne("").astype(int) - outputs["b"].str.strip().ne("")
    # As in a study, an empty output loses. A verdict that could not be read is a tie.
    leads = {
        name: met[name].map({"a": 1, "b": -1}).fillna(0).where(filled == 0, filled)
        for name in (rater, "truth")
    }
    study = tiebreak.select(outputs, RATED_EPSILON, side_by_side=True, shown={"item": met.index}, seed=seed)

    def prefer(pair):
        lead = leads[rater][item := pair["item"]]
        return ANSWERS[lead if pair["left"] == outputs["a"][item] else -lead]

    result = study.run(lambda rows: list(map(prefer, study.shown(rows))), 5)
    assert result.certified
    behind = (leads[name].mean() * (1 if result.best == "b" else -1) for name in (rater, "truth"))
    return result.labels_used, *(each > RATED_EPSILON for each in behind)


def raters_table(measure):
    print_header("PandaLM, labelled by", "comparisons", "wrong for that labeller", "wrong for the majority")
    for rater in ("rater1", "rater2", "rater3", "judge"):
        labels, *wrong = np.concatenate(measure(rate, rater)).T
        print_row(rater, f"{np.median(labels):.0f}", *(f"{each.sum()} of {len(each)}" for each in wrong))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds judged/ and preferences/")
    parser.add_argument("--seeds", type=int, default=21)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    def measure(task, *arguments):
        runs = (
            delayed(task)(options.data, arguments[0], seed, *arguments[1:]) for seed in range(options.seeds)
        )
        return list(zip(*Parallel(options.jobs)(runs), strict=True))

    judged_table(options.data, measure)
    raters_table(measure)


if __name__ == "__main__":
    main()
