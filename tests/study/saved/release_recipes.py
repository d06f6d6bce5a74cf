"""Recipes, as in recipes.py, for grades, guesses, added models, gates, estimates and promised cuts."""

import numpy as np
from recipes import BY, hesitate, known, label, models, recipe, scored

import tiebreak


def guessed(truth, rows, classes=3):
    """The truth with every ninth label changed."""
    return np.resize((truth + (np.arange(len(truth)) % 9 == 0)) % classes, rows)


def outputs(errors, items=1_500):
    """Outputs that end in their grade, from 0 to 2, and a noisy guess of each. Some coincide or are empty."""
    random = np.random.default_rng(0)
    grades = np.tile(2 - random.binomial(2, errors, (300, len(errors))), (items // 300, 1))
    texts = {
        f"m{model}": [
            "" if (item + model) % 97 == 0 else f"{item % (model + 2)} {grade}"
            for item, grade in enumerate(own)
        ]
        for model, own in enumerate(grades.T)
    }
    return texts, dict(zip(texts, guessed(grades.ravel(), grades.size).reshape(grades.shape).T, strict=True))


def grades_of(study):
    return np.array([int(shown["output"][-1]) for shown in study.shown(range(len(study.ids)))])


@recipe
def select_guess(path):
    truth, predictions = models([0.1, 0.12, 0.2], 4_000)
    study = tiebreak.select(predictions, 0.01, guess=guessed(truth, 4_000), seed=50, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def select_favourite(path):
    truth, predictions = models([0.12, 0.1, 0.2, 0.15], 4_000)
    return label(tiebreak.select(predictions, 0.01, favourite=1, seed=49, path=path), truth)


@recipe
def select_added_twice(path):
    truth, predictions = models([0.14, 0.2, 0.16, 0.08], 4_000)
    study = tiebreak.select({"a": predictions[:, 0], "b": predictions[:, 1]}, 0.02, seed=51, path=path)
    for name, column in (("c", 2), ("d", 3)):
        label(study, truth)
        study.add_models({name: predictions[:, column]})
    return label(study, truth)


@recipe
def grades_guess(path):
    texts, guess = outputs([0.2, 0.25, 0.5])
    study = tiebreak.select(texts, 0.02, grades=[0, 1, 2], guess=guess, seed=52, path=path)
    truth = grades_of(study)
    return label(hesitate(study, truth), truth)


@recipe
def grades_small_pool(path):
    # ε allows 4.5 steps of grade in all, which is no whole number.
    texts, _ = outputs([0.3, 0.33, 0.5], items=300)
    study = tiebreak.select(texts, 0.0075, grades=[0, 1, 2], seed=64, path=path)
    return label(study, grades_of(study))


@recipe
def grades_range_rare_faults(path):
    texts, _ = outputs([0.002, 0.003])
    study = tiebreak.select(texts, 0.05, grade_range=(0, 2), seed=65, path=path)
    return label(study, grades_of(study))


@recipe
def grades_added(path):
    texts, _ = outputs([0.25, 0.5, 0.15])
    newcomer = {"m2": texts.pop("m2")}
    study = tiebreak.select(texts, 0.02, grades=[0, 1, 2], seed=66, path=path)
    label(study, grades_of(study))
    study.add_models(newcomer)
    return label(study, grades_of(study))


@recipe
def grades_range_population(path):
    texts, _ = outputs([0.2, 0.3, 0.5])
    study = tiebreak.select(texts, 0.04, grade_range=(0, 2), scope="population", seed=53, path=path)
    return label(study, grades_of(study))


@recipe
def gate_segments(path):
    truth, predictions = models([0.15, 0.1], 4_000)
    segments, guess = np.arange(4_000) % 7 % 3, guessed(truth, 4_000)
    study = tiebreak.gate(
        predictions,
        0,
        1,
        0.01,
        segments=segments,
        guess=guess,
        known=known(truth, 20),
        scope="pool",
        seed=54,
        path=path,
    )
    return label(hesitate(study, truth), truth)


@recipe
def gate_failed_population(path):
    truth, predictions = models([0.1, 0.2], 4_000)
    study = tiebreak.gate(
        predictions, 0, 1, segments=np.arange(4_000) % 2, scope="population", seed=55, path=path
    )
    assert study.run(lambda rows: truth[np.array(rows) % len(truth)], 10, by=BY).decision == "fail"
    return truth


@recipe
def gate_grades(path):
    study = tiebreak.gate(
        outputs([0.3, 0.2])[0], "m0", "m1", -0.01, grades=[0, 1, 2], scope="pool", seed=56, path=path
    )
    return label(study, grades_of(study))


@recipe
def estimate_alone(path):
    truth, predictions = models([0.1], 3_000)
    study = tiebreak.estimate(predictions, 0, 0.04, known=known(truth, 20), scope="pool", seed=57, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def estimate_helped(path):
    truth, predictions = models([0.1, 0.12, 0.2], 3_000)
    study = tiebreak.estimate(
        predictions, 0, 0.03, guess=guessed(truth, 3_000), scope="pool", seed=58, path=path
    )
    return label(study, truth)


@recipe
def estimate_grades_population(path):
    texts, guess = outputs([0.2, 0.3])
    options = {"grades": [0, 1, 2], "guess": guess, "scope": "population"}
    study = tiebreak.estimate(texts, "m0", 0.06, **options, seed=59, path=path)
    return label(study, grades_of(study))


def promised(path, seed, **options):
    truth, scores = scored(2_048)
    study = tiebreak.threshold(scores, **options, seed=seed, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def precision(path):
    return promised(path, 60, precision=0.9, scope="pool")


@recipe
def recall(path):
    return promised(path, 61, recall=0.9, scope="pool")


@recipe
def precision_population(path):
    return promised(path, 62, precision=0.8, tolerance=0.25, scope="population")


@recipe
def recall_population(path):
    return promised(path, 63, recall=0.8, tolerance=0.25, scope="population")


@recipe
def gate_unanswered(path):
    truth, predictions = models([0.2, 0.1], 4_000)
    old = [None if row % 50 == 0 else answer for row, answer in enumerate(predictions[:, 0].tolist())]
    study = tiebreak.gate(
        {"old": old, "new": predictions[:, 1]}, "old", "new", scope="pool", seed=66, path=path
    )
    return label(study, truth)


@recipe
def gate_unanswered_grades(path):
    texts, guess = outputs([0.3, 0.15])
    study = tiebreak.gate(texts, "m0", "m1", grades=[0, 1, 2], guess=guess, scope="pool", seed=67, path=path)
    return label(study, grades_of(study))


@recipe
def threshold_cant_tell(path):
    truth, scores = scored(4_000)
    return label(hesitate(tiebreak.threshold(scores, 0.03, seed=68, path=path), truth), truth)
