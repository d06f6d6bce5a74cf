"""Recipes, as in recipes.py, for new rows, metrics, judges, pairs of outputs and models on demand."""

import numpy as np
from recipes import hesitate, known, label, models, recipe
from release_recipes import guessed, outputs

import tiebreak
from tiebreak.study.loop import claim_of


@recipe
def gate_new_rows_guess(path):
    truth, predictions = models([0.15, 0.1], 3_000)
    options = {"guess": guessed(truth, 3_000), "known": known(truth, 20)}
    return label(tiebreak.gate(predictions, 0, 1, 0.01, **options, seed=70, path=path), truth)


@recipe
def gate_clusters(path):
    truth, predictions = models([0.25, 0.1], 2_000)
    study = tiebreak.gate(predictions, 0, 1, 0.02, cluster=np.arange(2_000) // 4, seed=71, path=path)
    return label(study, truth)


@recipe
def gate_macro_f1(path):
    truth, predictions = models([0.25, 0.1], 1_000)
    study = tiebreak.gate(predictions, 0, 1, 0.02, metric="macro-f1", scope="pool", seed=72, path=path)
    return label(study, truth)


@recipe
def estimate_recall(path):
    truth, predictions = models([0.1], 1_500)
    return label(tiebreak.estimate(predictions, 0, 0.1, metric="recall:1", seed=73, path=path), truth)


@recipe
def floor(path):
    truth, predictions = models([0.1], 1_000)
    study = tiebreak.estimate(predictions, 0, at_least=0.8, seed=74, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def judge_check(path):
    truth, verdicts = models([0.1], 1_000, classes=2)
    study = tiebreak.estimate(verdicts, 0, 0.12, check_judge=True, scope="pool", seed=75, path=path)
    return label(study, truth)


@recipe
def side_by_side(path):
    study = tiebreak.select(outputs([0.2, 0.5], 300)[0], 0.05, side_by_side=True, seed=76, path=path)
    grades = ([int(text[-1]) for text in pair.values()] for pair in study.shown(range(len(study.ids))))
    return label(study, np.array([["right", "tie", "left"][1 + np.sign(a - b)] for a, b in grades]))


@recipe
def race(path):
    grades = 1 - np.random.default_rng(0).binomial(1, [[0.15], [0.4], [0.5]], (3, 300))
    runs = tiebreak.on_demand({"n": range(300)}, range(3), score=lambda model, item: grades[model, item["n"]])
    study = tiebreak.select(runs, 0.05, grades=[0, 1], seed=77, path=path)
    assert study.run(batch=1).certified
    calls = map(claim_of(study).units.call, range(grades.size))
    return np.array([grades[call.model, call.fields["n"]] for call in calls])
