"""Made-up outputs with known grades."""

import numpy as np

import tiebreak


def graded_outputs(seed=0, items=400, rates=(0.5, 0.8, 0.6), wordings=3):
    """Each model's outputs, and its grades. An output starts with "right" or "wrong", and some coincide."""
    rng = np.random.default_rng(seed)
    grades = {f"m{model}": (rng.random(items) < rate).astype(int) for model, rate in enumerate(rates)}
    outputs = {
        name: [
            f"{['wrong', 'right'][grade]} answer {rng.integers(wordings)} to {item}"
            for item, grade in enumerate(own)
        ]
        for name, own in grades.items()
    }
    return outputs, grades


def grader(study):
    return lambda rows: [int(shown["output"].startswith("right")) for shown in study.shown(rows)]


def graded_study(path=None, epsilon=0.05, **options):
    """A new study, and the true grade of each of its outputs."""
    outputs, _ = graded_outputs()
    shown = {"question": [f"question {item}" for item in range(400)]}
    options = {"seed": 0, "shown": shown} | ({} if "grade_range" in options else {"grades": [0, 1]}) | options
    study = tiebreak.select(outputs, epsilon, path=path, **options)
    return study, np.array(grader(study)(range(len(study.ids))))
