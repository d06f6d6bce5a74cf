"""Made-up models that run on demand, and a count of what they were asked."""

from collections import Counter

import numpy as np

import tiebreak

GRADES = ["fail", "pass"]


def passes(rates, items=300, seed=0):
    """Models by items. Each model passes exactly its share, and harder items fail more of them."""
    random = np.random.default_rng(seed)
    ease = random.random(items) + random.random((len(rates), items))
    return (ease.argsort(axis=1).argsort(axis=1) < np.round(np.array(rates) * items)[:, None]).astype(float)


class Models:
    """Called a, b, c and so on. `asked` counts the calls that were answered, by model and item."""

    def __init__(self, scores):
        self.scores, self.asked = scores, Counter()
        self.names = [chr(ord("a") + place) for place in range(len(scores))]
        numbers = range(scores.shape[1])
        self.items = {
            "id": [f"q{n}" for n in numbers],
            "question": [f"What comes after {n}?" for n in numbers],
        }

    def score(self, model, item):
        self.asked[model, item["id"]] += 1
        return GRADES[int(self.scores[self.names.index(model), int(item["id"][1:])])]

    def generate(self, model, item):
        return f"{model} says: {self.score(model, item)}"

    def scoring(self, function=None):
        return tiebreak.on_demand(self.items, self.names, score=function or self.score)

    def generating(self, function=None):
        return tiebreak.on_demand(self.items, self.names, generate=function or self.generate)


def reading(study):
    """An oracle for the outputs of `Models.generate`."""
    return lambda rows: [shown["output"].split()[-1] for shown in study.shown(rows)]
