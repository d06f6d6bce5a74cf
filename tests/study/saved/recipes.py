"""Made-up studies that between them reach the constants behind the evidence. save.py saves them.

A recipe makes its study at `path` and returns the truth. Pools repeat a short stretch of rows, so that they
compress well; row r has the label `truth[r % len(truth)]`. Most betting studies are certified, because only
then is the candidate stored, and the gap the same under any way of choosing a leader. Some seeds were picked
so that a small change to a constant shows in the bound.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression

import tiebreak

BY = "made-up"
RECIPES = {}


def recipe(function):
    RECIPES[function.__name__.replace("_", "-")] = function
    return function


def models(errors, rows, classes=3, period=500):
    """The truth, and models that err independently at these rates."""
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=period)
    wrong = random.random((period, len(errors))) < errors
    predictions = (truth[:, None] + wrong * random.integers(1, classes, size=wrong.shape)) % classes
    return truth, predictions[np.arange(rows) % period]


def scored(rows, noise=0.15, middle=0.5, period=512):
    """The truth, and scores between 0 and 1 that are tied where the pool repeats."""
    scores = (np.arange(period) + 0.5) / period
    truth = scores + np.random.default_rng(0).normal(0, noise, period) > middle
    return truth.astype(int), np.resize(scores, rows)


def label(study, truth, budget=None, batch=10):
    """Label until the budget, or else until the study is certified."""
    result = study.run(lambda rows: truth[np.array(rows) % len(truth)], batch, budget, by=BY)
    assert result.certified == (budget is None), result
    return truth


def hesitate(study, truth):
    """A "can't tell" that stays, one that is corrected, and a label that is withdrawn."""
    rows = study.ask(3)
    study.tell(rows, [tiebreak.SKIP, tiebreak.SKIP, truth[rows[2] % len(truth)]], by=BY)
    study.tell(rows[1], truth[rows[1] % len(truth)], replace=True, by=BY)
    study.withdraw(rows[2], by=BY)
    return study


def known(truth, count):
    return {row: truth[row] for row in range(0, 7 * count, 7)}


@recipe
def select_known_twins(path):
    truth, predictions = models([0.16, 0.08, 0.13, 0.2, 0.3], 10_000)
    truth, words = (np.array(["ham", "spam", "other"])[codes] for codes in (truth, predictions))
    columns = dict(zip(["a", "b", "twin", "c", "d", "e"], words.T[[0, 1, 1, 2, 3, 4]], strict=True))
    given = known(truth, 30) | {1: tiebreak.SKIP}
    return label(hesitate(tiebreak.select(columns, 0.01, known=given, seed=41, path=path), truth), truth)


@recipe
def select_steep_votes(path):
    """Weak models with scattered mistakes: their vote is small but telling, so the slope reaches its cap."""
    truth, predictions = models([0.14, 0.15, *[0.6] * 8], 10_000, classes=12, period=300)
    return label(tiebreak.select(predictions, 0.02, seed=2, path=path), truth)


@recipe
def select_misleading_votes(path):
    """The others are wrong wherever either good model is, so the slope falls to zero."""
    truth, predictions = models([0.1, 0.12, 0.01, 0.02], 10_000, classes=2)
    right = np.resize(truth, (10_000, 1))
    wrong = predictions != right
    wrong[:, 2:] |= wrong[:, :2].any(axis=1, keepdims=True)
    predictions = right ^ wrong
    return label(tiebreak.select(predictions, 0.01, seed=3, path=path), truth)


@recipe
def select_random_retargeted(path):
    truth, predictions = models([0.1, 0.11, 0.2], 5_000)
    study = tiebreak.select(predictions, 0.1, method="random", delta=0.1, seed=4, path=path)
    label(study, truth)
    study.retarget(0.04)
    return label(study, truth)


@recipe
def select_population_known(path):
    truth, predictions = models([0.1, 0.12, 0.2], 20_000)
    twinned = predictions[:, [0, 1, 2, 0]]
    study = tiebreak.select(twinned, 0.02, scope="population", known=known(truth, 20), seed=5, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def select_hinge(path):
    random = np.random.default_rng(0)
    truth = random.choice([0.0, 10.0], 200)
    scores = np.tile((truth[:, None] + random.normal(0, [3, 4, 6], (200, 3))).round(), (25, 1))
    given = known(truth, 10)
    study = tiebreak.select(scores, 0.03, loss="hinge", loss_range=(0, 10), known=given, seed=6, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def select_squared_population(path):
    random = np.random.default_rng(0)
    truth = random.uniform(-1, 1, 200).round(1)
    scores = np.tile((truth[:, None] + random.normal(0, [0.4, 0.5], (200, 2))).round(1), (25, 1))
    return label(tiebreak.select(scores, 0.02, loss="squared", scope="population", seed=7, path=path), truth)


@recipe
def select_million_rows(path):
    """The shuffle takes a second block of words. Two rows tie in it, and the labels stop between them."""
    rows, truth = np.arange(1_200_000), np.array([0])
    earlier, later = 705_322, 427_439
    a, b = (rows % 9_001 == 0) | (rows == later), (rows % 6_057 == 1) | (rows == earlier)
    study = tiebreak.select({"a": a.astype(int), "b": b.astype(int)}, 1e-5, seed=540, path=path)
    while earlier not in study.labels and (asked := study.ask()):
        study.tell(asked, truth, by=BY)
    study.retarget(study.result().gap_bound)
    return label(study, truth)


@recipe
def select_at_budget(path):
    truth, predictions = models([0.1, 0.15, 0.2], 300)
    ids, shown = [f"r{row}" for row in range(300)], {"text": [f"Café {row % 7}" for row in range(300)]}
    study = tiebreak.select(predictions, 0.02, ids=ids, shown=shown, budget=20, seed=8, path=path)
    study.tell(study.ask(), "new", new_classes=["new"], by=BY)
    return label(study, truth, budget=20)


@recipe
def select_by_counting(path):
    """So few rows are disputed that the unlabelled ones cannot change the outcome."""
    truth, predictions = models([0.1, 0.12], 80)
    return label(tiebreak.select(predictions, 0.04, seed=31, path=path), truth, batch=1)


@recipe
def threshold_calibrated(path):
    truth, scores = scored(8_192, noise=0.1, middle=0.3)
    study = tiebreak.threshold(scores, 0.03, fn_cost=7 / 3, known=known(truth, 20), seed=9, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def threshold_uncalibrated(path):
    """No two scores are tied, and some are below 0."""
    truth, _ = scored(0)
    rows = np.arange(4_096)
    scores = (rows % 512 * 8 + rows // 512) / 4_096 - 0.5
    return label(tiebreak.threshold(scores, 0.06, fp_cost=1.5, method="random", seed=10, path=path), truth)


@recipe
def threshold_lopsided_costs(path):
    """The larger cost caps the cells' width. Some scores are above 1."""
    truth, scores = scored(2_048, middle=0.7, period=2_048)
    return label(tiebreak.threshold(1.5 * scores, 0.4, fp_cost=20, seed=11, path=path), truth)


@recipe
def threshold_exact(path):
    """ε is under one row, so counting settles it."""
    truth, scores = scored(40, noise=0.3, period=40)
    return label(tiebreak.threshold(scores, 0.01, known=known(truth, 2), seed=30, path=path), truth, batch=1)


def refined(path, first, then, seed):
    truth, scores = scored(8_192, noise=0.08)
    study = tiebreak.threshold(scores, first, seed=seed, path=path)
    label(study, truth)
    study.retarget(then)
    return label(study, truth)


@recipe
def threshold_finer_grid(path):
    return refined(path, 0.2, 0.05, seed=12)


@recipe
def threshold_finest_grid(path):
    return refined(path, 0.4, 0.024, seed=13)


@recipe
def threshold_population_costs(path):
    truth, scores = scored(8_192, noise=0.1)
    return label(tiebreak.threshold(scores, 0.1, fn_cost=2, scope="population", seed=14, path=path), truth)


@recipe
def threshold_population_small(path):
    """Too few rows to set aside as many as the grid would like."""
    truth, scores = scored(1_024, noise=0.05)
    return label(tiebreak.threshold(scores, 0.07, scope="population", seed=15, path=path), truth)


@recipe
def a2_threshold_costs(path):
    truth, scores = scored(1_024, noise=0.04)
    study = tiebreak.threshold(scores, 0.25, fn_cost=2, method="a2", seed=16, path=path)
    return label(hesitate(study, truth), truth)


@recipe
def a2_population(path):
    truth, predictions = models([0.01, 0.04, 0.3, 0.4], 20_000)
    return label(
        tiebreak.select(predictions, 0.03, method="a2", scope="population", seed=40, path=path), truth
    )


@recipe
def a2_published(path):
    truth, _ = models([], 0, classes=2, period=330)
    flipped = truth ^ (np.arange(330) % 20 == 0)
    study = tiebreak.select(
        {"a": flipped, "b": 1 - flipped}, 0.01, method="a2", bound="vc", seed=18, path=path
    )
    return label(study, truth, budget=329, batch=1)


@recipe
def a2_long_round(path):
    """The third model drops out late and leaves about half the rows disputed: halving is a close call."""
    place = np.arange(800) % 100
    a, b, c = place < 25, (place >= 25) & (place < 50), (place < 25) | (place >= 50)
    truth = (place >= 79).astype(int)
    study = tiebreak.select(np.column_stack((a, b, c)).astype(int), 0.001, method="a2", seed=337, path=path)
    return label(study, truth[:100], budget=795, batch=50)


@recipe
def a2_exact_costs(path):
    """The draws run out, so every disputed row is labelled and weighed by its cost."""
    truth, scores = scored(60, noise=0.4, period=60)
    return label(tiebreak.threshold(scores, 0.01, fn_cost=3, method="a2", seed=33, path=path), truth)


@recipe
def a2_twins(path):
    """No row is disputed, so only the longest scans for one can bound their share."""
    twins = np.zeros((900_000, 2), dtype=int)
    study = tiebreak.select(
        twins, 3.5e-5, classes=[0, 1], method="a2", scope="population", seed=19, path=path
    )
    return label(study, np.array([0]))


@recipe
def cal_population(path):
    truth, scores = scored(4_096, noise=0)
    return label(
        tiebreak.threshold(scores, 0.04, fn_cost=2, method="cal", scope="population", seed=20, path=path),
        truth,
        batch=1,
    )


@recipe
def cal_slow_region(path):
    """Each label rules out one model, so the bound comes from the rows that all the others fit."""
    predictions = (np.arange(1_000)[:, None] % 100 == np.arange(-1, 29)).astype(int)
    study = tiebreak.select(predictions, 0.05, method="cal", scope="population", seed=40, path=path)
    return label(study, np.array([0]), budget=14, batch=1)


@recipe
def cal_hands_over(path):
    """Disputed rows are so rare that A² draws past its first block of words."""
    rows = np.arange(200_000)
    predictions = {"a": (rows % 1_201 == 0).astype(int), "b": (rows % 1_009 == 1).astype(int)}
    return label(
        tiebreak.select(predictions, 1e-5, method="cal", bound="hoeffding", seed=21, path=path),
        np.array([0]),
        180,
    )


@recipe
def dhm_threshold_costs(path):
    truth, scores = scored(512, noise=0.04)
    return label(tiebreak.threshold(scores, 0.3, fp_cost=1.5, method="dhm", seed=41, path=path), truth)


@recipe
def dhm_published(path):
    truth, predictions = models([0, 0.03, 0.1], 4_000)
    study = tiebreak.select(predictions, 0.15, method="dhm", bound="published", seed=23, path=path)
    return label(study, truth)


@recipe
def dhm_hoeffding(path):
    truth, scores = scored(128, noise=0.05, period=128)
    study = tiebreak.threshold(scores, 0.1, method="dhm", bound="hoeffding", seed=24, path=path)
    return label(study, truth, budget=120)


@recipe
def passive_out_of_draws(path):
    """Every draw has been read, and the last rows that none of them hit are waiting."""
    truth, scores = scored(200, period=200)
    study = tiebreak.threshold(scores, 0.01, method="passive", bound="rademacher", seed=25, path=path)
    return label(study, truth, budget=199, batch=1)


@recipe
def passive_exhausted(path):
    truth, predictions = models([0.1, 0.2], 150)
    study = tiebreak.select(
        predictions, 0.01, method="passive", bound="normalised-vc", scope="population", seed=26, path=path
    )
    return label(study, truth, budget=150)


def training(path, max_error, noise, seed):
    random = np.random.default_rng(0)
    items = random.normal(size=(250, 2)).round(1)
    truth = (items.sum(axis=1) + random.normal(0, noise, 250) > 0).astype(int)
    items[:, 0] += truth
    study = tiebreak.train(
        np.tile(items, (80, 1)),
        max_error,
        estimator=LogisticRegression(),
        known=known(truth, 5),
        seed=seed,
        path=path,
    )
    return study, truth


def reach_audit(study, truth, number):
    """A careless labeller fails the audits before this one, and each time the labels are then corrected."""
    while len(audits := study.result().audits) < number:
        rows = study.ask(5)
        assert rows, "It was certified too soon."
        right = truth[np.array(rows) % len(truth)]
        if audits and audits[-1]["status"] == "open":
            study.tell(rows, 1 - right, by=BY)
            if study.result().audits[-1]["status"] == "dropped":
                told = np.array(list(study.labels))
                study.tell(told, truth[told % len(truth)], replace=True, by=BY)
        else:
            study.tell(rows, right, by=BY)


@recipe
def train_surprised(path):
    """The audit's odds are at their floor, and it meets so many errors that its most timid bet decides."""
    study, truth = training(path, 0.9, noise=0, seed=27)
    reach_audit(study, truth, 1)
    rows = np.array(study.ask(101))
    study.tell(rows, truth[rows % len(truth)] ^ rows % 2, by=BY)
    return label(study, truth)


@recipe
def train_second_audit(path):
    """The audit stands one row short of its target, and a label from before it has been withdrawn."""
    study, truth = training(path, 0.15, noise=0.8, seed=28)
    first = study.ask()
    reach_audit(study, truth, 2)
    label(study, truth, budget=study.labels_used + 31)
    study.withdraw(first, by=BY)
    study.retarget(round(study.result().error_bound - 1 / 20_000, 5))
    return truth


@recipe
def train_third_audit(path):
    """The audit passes with no row to spare."""
    study, truth = training(path, 0.25, noise=1, seed=29)
    reach_audit(study, truth, 3)
    label(study, truth)
    study.retarget(study.result().error_bound)
    return truth
