"""Small studies for the tests of the labelling page and the terminal."""

import numpy as np

import tiebreak
from tiebreak.study.handing import holding

ROWS = 200
# Typed text, the classes and their keys; then the matches, and whether the first is exact, and is sure.
MATCHES = [
    ("bil", ["mobile", "billing"], None, ([1, 0], False, True)),
    ("Sea lion", ["sea_lion_pup", "sea_lion", "SEA-LION"], None, ([1, 2, 0], False, True)),
    ("cafe", ["Café"], None, ([0], False, True)),
    ("US", ["us", "US"], None, ([1, 0], True, True)),
    ("urgent", ["not urgent"], None, ([0], False, False)),
    ("2", ["2fa", "login"], ["1", "2"], ([1, 0], False, True)),
    ("2fa", ["billing", "login"], ["1", "2"], ([], False, False)),
    ("2", ["20", "30"], ["1", "2"], ([0], False, False)),
    ("1", ["-1"], None, ([0], False, False)),
    ("2", ["billing", None], ["1", "2"], ([], False, False)),
]


def truth(classes=("ham", "spam")):
    return [classes[row % len(classes)] for row in range(ROWS)]


def select_study(path=None, classes=("ham", "spam"), **options):
    """The model "sharp" is always right, and "blunt" is wrong on 4 rows in 5."""
    right = truth(classes)
    wrong = [right[row - 1] if row % 5 else right[row] for row in range(ROWS)]
    options = {"shown": {"text": [f"message {row}" for row in range(ROWS)]}, "epsilon": 0.05} | options
    return tiebreak.select({"blunt": wrong, "sharp": right}, classes=classes, seed=0, path=path, **options)


def threshold_study(**options):
    scores = np.array(truth((0, 1))) + np.linspace(0.1234, 0.5678, ROWS)
    return tiebreak.threshold(scores, 0.1, seed=0, **options)


def loss_study():
    values = np.linspace(-1, 1, ROWS)
    return tiebreak.select({"near": values, "far": -values}, 0.05, loss="squared", seed=0)


def naming_study(path=None):
    """A study whose labellers make up the classes."""
    return tiebreak.train([f"message {row}" for row in range(ROWS)], 0.2, seed=0, path=path)


def finish(study, labels=None):
    labels = labels or truth()
    while True:  # an open page may take rows at any moment, and a run would wait for them
        with holding(study) as holds:
            holds.clear()
        if (result := study.run(lambda rows: [labels[row] for row in rows], batch=10)).status != "running":
            return result
