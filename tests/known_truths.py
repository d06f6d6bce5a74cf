"""Studies whose truth is known, both for their table and for the source that it was drawn from.

No name has a digit in it, so every digit in a report belongs to a figure.
"""

import warnings
from functools import cache

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import tiebreak

DELTA, SOURCE, ROWS = 0.02, 20_000, 400
CLASSES, GRADES = np.array(["ham", "spam"]), {1: ["fail", "pass"], 2: ["bad", "fair", "good"]}
REGIONS = np.array(["north", "south", "east"])


class World:
    """Arrays have an entry for each row of the source. `table` is the rows that were drawn."""

    span = 100
    """The points in the whole scale."""
    regions = REGIONS[np.arange(SOURCE) % 3]
    unsure = np.zeros(SOURCE, dtype=bool)

    def start(self, job, seed, scope, **options):
        self.job, self.scope, self.options, rng = job, scope, options, np.random.default_rng(seed)
        self.table = rng.integers(SOURCE, size=ROWS)
        own = {"delta": DELTA, "seed": seed} | ({} if job == "train" else {"scope": scope})
        with warnings.catch_warnings(action="ignore", category=tiebreak.TiebreakWarning):
            self.study = getattr(tiebreak, job)(self.data(), **self.arguments(options) | own)
        stop = rng.choice([0, 8, 30, 70, 150, 9_999], p=[0.04, 0.1, 0.16, 0.2, 0.15, 0.35])
        while (left := stop - self.study.labels_used) > 0 and (rows := self.study.ask(min(left, 60))):
            self.study.tell(rows, self.answers(rows))
        return self

    def arguments(self, options):
        return options | ({"segments": self.regions[self.table]} if options.get("segments") else {})

    def answers(self, rows):
        return [tiebreak.SKIP if self.unsure[row] else self.truth[row] for row in self.table[rows]]

    def rows(self, scope, segment=None):
        rows = self.table if scope == "pool" else np.arange(SOURCE)
        return rows if segment is None else rows[self.regions[rows] == segment]

    def score(self, model, scope):
        """As a share of the scale."""
        metric, rows = self.options.get("metric"), self.rows(scope)
        if metric is None:
            return self.merits[model][rows].mean()
        said, true = self.outputs[model][rows] == "spam", self.truth[rows] == "spam"
        return 2 * (said & true).sum() / (said.sum() + true.sum())

    def gap(self, model, rival, scope, segment=None, *, ties=False):
        """How many points the model is behind. With `ties`, as if "can't tell" were one."""
        if "metric" in self.options:
            return self.span * (self.score(rival, scope) - self.score(model, scope))
        rows = self.rows(scope, segment)
        gaps = self.merits[rival][rows] - self.merits[model][rows]
        gaps = np.sign(gaps) if "side_by_side" in self.options else gaps
        return self.span * (gaps * ~(self.unsure[rows] & ties)).mean()

    def behind_the_best(self, model, scope, *, ties=False):
        return max(self.gap(model, rival, scope, ties=ties) for rival in self.merits)

    def differing(self, model, rival, segment=None):
        """Places in the table."""
        differs = self.outputs[model][self.table] != self.outputs[rival][self.table]
        return np.flatnonzero(differs & (segment is None or self.regions[self.table] == segment))

    def judged(self, model, rival, segment=None):
        return [place for place in self.differing(model, rival, segment) if place in self.study.labels]

    def data(self):
        return {model: own[self.table] for model, own in self.outputs.items()}


class Classifiers(World):
    def __init__(self, errors, unsure=0.0):
        """The share `unsure` of the first model's mistakes cannot be judged, which flatters it."""
        rng = np.random.default_rng(0)
        codes = rng.integers(2, size=SOURCE)
        self.truth, self.outputs = CLASSES[codes], {}
        for model, error in errors.items():
            error = np.resize(error, SOURCE)  # by region, if there are three
            self.outputs[model] = CLASSES[codes ^ (rng.random(SOURCE) < error)]
        self.merits = {model: 1.0 * (own == self.truth) for model, own in self.outputs.items()}
        self.unsure = (next(iter(self.merits.values())) == 0) & (rng.random(SOURCE) < unsure)


class Writers(World):
    def __init__(self, rates, top=1, unsure=0.0, wordings=200):
        """Where the models all get the best grade, they word it alike if there are few `wordings`."""
        rng, self.top = np.random.default_rng(0), top
        self.span = 100 if top in GRADES else top
        grades = {model: rng.binomial(top, rate, SOURCE) for model, rate in rates.items()}
        self.merits = {model: own / top for model, own in grades.items()}
        self.outputs = {
            model: own * 1000 + rng.integers(np.where(own == top, wordings, 200))
            for model, own in grades.items()
        }
        self.unsure = rng.random(SOURCE) < unsure

    def data(self):
        return {
            model: [f"{output} for {place}" for place, output in enumerate(own)]
            for model, own in super().data().items()
        }

    def arguments(self, options):
        scale = {"grades": GRADES[self.top]} if self.top in GRADES else {"grade_range": (0, self.top)}
        if options.get("check_judge"):
            scale["guess"] = {
                model: np.array(GRADES[1])[own[self.table]] for model, own in self.verdicts.items()
            }
        return super().arguments(options) | ({} if "side_by_side" in options else scale)

    @property
    def verdicts(self):
        """A judge's, which is too kind to some wordings and too hard on fewer."""
        return {
            model: np.where(own >= 1000, own % 10 > 0, own % 4 == 0).astype(int)
            for model, own in self.outputs.items()
        }

    def answers(self, rows):
        return [self._answer(list(shown.values())) for shown in self.study.shown(rows)]

    def _answer(self, texts):
        grades, place = [int(text.split()[0]) // 1000 for text in texts], int(texts[0].split()[-1])
        if self.unsure[self.table[place]]:
            return tiebreak.SKIP
        if grades[1:]:
            return ["right", "tie", "left"][1 + np.sign(grades[0] - grades[1])]
        return GRADES.get(self.top, range(self.top + 1))[grades[0]]

    def judged(self, model, rival, segment=None):
        shown = [set(each.values()) for each in self.study.shown(list(self.study.labels))]
        data, graded = self.data(), set().union(*shown)
        pairs = {
            place: {data[model][place], data[rival][place]} for place in self.differing(model, rival, segment)
        }
        return [
            place
            for place, pair in pairs.items()
            if (pair in shown if "side_by_side" in self.options else pair <= graded)
        ]


class Scores(World):
    def __init__(self, steepness=10, unsure=0.0):
        rng = np.random.default_rng(0)
        self.scores = rng.random(SOURCE).round(3)
        self.is_spam = rng.random(SOURCE) < 1 / (1 + np.exp(steepness * (0.6 - self.scores)))
        self.truth, self.unsure = CLASSES[self.is_spam.astype(int)], rng.random(SOURCE) < unsure

    def data(self):
        return self.scores[self.table, None] if self.job == "train" else self.scores[self.table]

    def arguments(self, options):
        self.span = 1 if "fn_cost" in options else 100
        estimator = {"estimator": DecisionTreeClassifier(max_depth=1)} if self.job == "train" else {}
        return options | estimator | {"classes": list(CLASSES)}

    def counts(self, cuts, scope, *, ties=False):
        """For each cut, the positives and the negatives that it flags; and then all the positives."""
        rows = self.rows(scope)
        rows = rows[~(self.unsure[rows] & ties)]
        ordered = [np.sort(self.scores[rows[self.is_spam[rows] == kind]]) for kind in (True, False)]
        return *(len(each) - each.searchsorted(cuts) for each in ordered), len(ordered[0])

    def quality(self, name, cuts, scope):
        caught, alarms, positives = self.counts(cuts, scope)
        return caught / (positives if name == "recall" else np.maximum(caught + alarms, 1))

    def behind_the_best(self, cut, scope, *, ties=False):
        caught, alarms, _ = self.counts(np.append(np.arange(1002) / 1000, cut), scope, ties=ties)
        costs = alarms - caught * self.options.get("fn_cost", 1)
        return self.span * (costs[-1] - costs.min()) / len(self.rows(scope))


_TRIO, _PROMPTS = {"ash": 0.1, "birch": 0.16, "cedar": 0.3}, {"ash": 0.75, "birch": 0.6, "cedar": 0.4}
_PAIR = {"baseline": "old", "candidate": "new"}
_BY_REGION = _PAIR | {"segments": True}
CASES = {
    "select": (Classifiers, [_TRIO], "select", {"epsilon": 0.05}),
    "select, can't tell": (Classifiers, [_TRIO | {"ash": 0.5}, 0.9], "select", {"epsilon": 0.05}),
    "select by price": (
        Classifiers,
        [_TRIO],
        "select",
        {"epsilon": 0.15, "prices": {"ash": 9, "birch": 4, "cedar": 2}},
    ),
    "select on grades": (Writers, [_PROMPTS], "select", {"epsilon": 0.08}),
    "select on grades, alike": (Writers, [_PROMPTS, 1, 0, 1], "select", {"epsilon": 0.08}),
    "select on a range": (Writers, [_PROMPTS, 10, 0.02], "select", {"epsilon": 0.05}),
    "select side by side": (Writers, [_PROMPTS, 2, 0.02], "select", {"epsilon": 0.1, "side_by_side": True}),
    "gate that passes": (Classifiers, [{"old": 0.2, "new": 0.1}], "gate", _PAIR | {"margin": 0.02}),
    "gate, can't tell": (Classifiers, [{"old": 0.25, "new": 0.2}, 0.3], "gate", _PAIR | {"margin": -0.01}),
    "gate with wide segments": (
        Classifiers,
        [{"old": 0.25, "new": [0.03, 0.03, 0.37]}],
        "gate",
        _BY_REGION | {"margin": 0.01, "segment_margin": 0.3},
    ),
    "gate with a bad segment": (
        Classifiers,
        [{"old": 0.2, "new": [0.05, 0.1, 0.55]}],
        "gate",
        _BY_REGION | {"margin": 0.03},
    ),
    "gate on grades": (Writers, [{"old": 0.6, "new": 0.7}, 2], "gate", _PAIR | {"margin": 0.03}),
    "gate on a range": (Writers, [{"old": 0.7, "new": 0.6}, 10], "gate", _PAIR | {"margin": 0.04}),
    "gate side by side": (
        Writers,
        [{"old": 0.5, "new": 0.7}, 2],
        "gate",
        _PAIR | {"margin": 0.02, "side_by_side": True},
    ),
    "gate on a metric": (
        Classifiers,
        [{"old": 0.25, "new": 0.1}],
        "gate",
        _PAIR | {"margin": 0.02, "metric": "f1:spam"},
    ),
    "estimate": (Classifiers, [{"ash": 0.2}, 0.1], "estimate", {"model": "ash", "within": 0.1}),
    "estimate on a range": (Writers, [{"ash": 0.7}, 10], "estimate", {"model": "ash", "within": 0.05}),
    "estimate of a metric": (
        Classifiers,
        [{"ash": 0.2}],
        "estimate",
        {"model": "ash", "within": 0.15, "metric": "f1:spam"},
    ),
    "floor that is met": (Writers, [{"ash": 0.8}], "estimate", {"model": "ash", "at_least": 0.65}),
    "floor that is missed": (Classifiers, [{"ash": 0.3}], "estimate", {"model": "ash", "at_least": 0.85}),
    "judge": (
        Writers,
        [{"ash": 0.7, "birch": 0.4}, 1, 0.02],
        "estimate",
        {"check_judge": True, "within": 0.2},
    ),
    "cut": (Scores, [10, 0.03], "threshold", {"epsilon": 0.08}),
    "cut with costs": (Scores, [], "threshold", {"epsilon": 0.2, "fn_cost": 3}),
    "precision": (Scores, [20], "threshold", {"precision": 0.8, "tolerance": 0.3}),
    "precision out of reach": (Scores, [0], "threshold", {"precision": 0.9, "tolerance": 0.1}),
    "recall": (Scores, [20, 0.02], "threshold", {"recall": 0.7, "tolerance": 0.3}),
    "train": (Scores, [30], "train", {"max_error": 0.15}),
}


@cache
def _world(case):
    kind, arguments, *_ = CASES[case]
    return kind(*arguments)


def stopped_study(case, seed):
    """Even seeds are about the table, and odd ones about new rows. It stops at some moment, or at its end."""
    *_, job, options = CASES[case]
    scope = "pool" if seed % 2 == 0 or job == "train" else "population"
    return _world(case).start(job, seed, scope, **options)
