"""How often a claim about a metric is wrong. Each case also has a broken version, which must be caught."""

from dataclasses import replace

import numpy as np
import pytest
from error_rates import after_creating, fails_too_often
from sklearn.metrics import f1_score, recall_score

import tiebreak
from tiebreak.arrays import CANT_TELL
from tiebreak.claims.metrics import claim, weights
from tiebreak.claims.metrics.definition import Metric
from tiebreak.labels import Classes
from tiebreak.stats import ratio_means
from tiebreak.stats.cells import CellReading, Parts
from tiebreak.stats.order import Order
from tiebreak.study.loop import claim_of, settings_of

DELTA, RUNS, ROWS = 0.1, 16, 240
SCOPES = ["pool", "population"]


class Source:
    """Each kind of row is its label, the baseline's answer, the candidate's, and how common it is."""

    def __init__(self, *kinds):
        *self.columns, shares = np.array(kinds).T
        self.shares = shares / shares.sum()

    def table(self, seed, rows=ROWS):
        kinds = np.random.default_rng(seed).choice(len(self.shares), rows, p=self.shares)
        return [column[kinds] for column in self.columns]

    def value(self, metric, model, table=None):
        columns, shares = (self.columns, self.shares) if table is None else (table, None)
        kind, _, name = metric.partition(":")
        score, labels = recall_score if kind == "recall" else f1_score, [int(name)] if name else [0, 1, 2]
        return score(
            columns[0], columns[model], labels=labels, average="macro", sample_weight=shares, zero_division=0
        )


# The class 1 has true rows that neither model finds, and no model ever predicts the class 2.
UNSEEN = Source((0, 0, 0, 50), (1, 1, 1, 18), (1, 0, 0, 15), (1, 0, 1, 4), (0, 1, 0, 3), (2, 0, 0, 10))
# The candidate is right on most of the rows where the two differ, and has the lower macro-F1.
TRADE = Source((0, 0, 0, 55), (1, 1, 1, 18), (2, 2, 2, 3), (2, 2, 0, 5), (0, 1, 0, 9), (1, 0, 0, 10))


def finished(study, labels):
    """Its learner alone, which is quicker than a study that also answers for the other scope."""
    learner, rows = claim_of(study).own_learner(settings_of(study)), np.array(list(study.labels), dtype=int)
    learner.tell(rows, labels[rows])
    while len(rows := learner.ask(60)):
        learner.tell(rows, labels[rows])
    return learner


def estimate_misses(seed, source, metric, scope, *, hide=None, repeats=1, **more):
    table = source.table(seed, ROWS // repeats)
    truth, _, model = table = [column.repeat(repeats) for column in table]
    labels = truth if hide is None else np.where(hide(truth, model), CANT_TELL, truth)
    common = {"metric": metric, "scope": scope, "delta": DELTA, "classes": [0, 1, 2], "seed": seed}
    study = tiebreak.estimate({"new": model}, within=0.08, **common, **more)
    low, high = finished(study, labels).limits(DELTA / 2)
    value = source.value(metric, 2, table if scope == "pool" else None)
    return not low - 1e-9 <= value <= high + 1e-9


def gate_errs(seed, source, metric, scope, off):
    """The margin is `off` from the true difference, so a pass is wrong below 0, and a fail above."""
    truth, old, new = table = source.table(seed, 500)
    old_value, new_value = (source.value(metric, each, table if scope == "pool" else None) for each in (1, 2))
    common = {"metric": metric, "scope": scope, "delta": DELTA, "classes": [0, 1, 2], "seed": seed}
    study = tiebreak.gate({"old": old, "new": new}, "old", "new", old_value - new_value + off, **common)
    return finished(study, truth).decision == ("pass" if off < 0 else "fail")


def holds_until_broken(case, break_it):
    assert not fails_too_often(case, RUNS, DELTA)
    break_it()
    assert fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("metric", ["recall:1", "f1:1"])
@pytest.mark.usefixtures("coarse_grids")
def test_true_rows_that_no_model_predicts_are_looked_for(monkeypatch, metric, scope):
    only_predicted = {metric.partition(":")[0]: [(0, 1)]}
    holds_until_broken(
        lambda seed: estimate_misses(seed, UNSEEN, metric, scope),
        lambda: (
            monkeypatch.setattr(weights, "_WEIGHTS", only_predicted),
            monkeypatch.setattr(Metric, "counted", lambda *_: (0.0, 1.0)),
        ),
    )


@pytest.mark.parametrize("scope", SCOPES)
def test_a_class_that_no_model_predicts_counts_in_the_mean(monkeypatch, scope):
    def leave_it_out(self):
        self.metric = replace(self.metric, classes=np.unique(self.scale.answers))

    holds_until_broken(
        lambda seed: estimate_misses(seed, UNSEEN, "macro-f1", scope),
        lambda: after_creating(monkeypatch, claim.MetricClaim, leave_it_out),
    )


@pytest.mark.parametrize("scope", SCOPES)
def test_a_gate_weighs_each_class_by_its_own_size(monkeypatch, scope):
    def as_if_alike(self, rows, box, sizes, bottoms, take=ratio_means._RatioBets.take):
        take(self, rows, box, np.full_like(sizes, 1 / 3), 0 * bottoms + 1 / 3)
        self._sums[..., 1:] = self._aim * self._staked[..., None]

    holds_until_broken(
        lambda seed: gate_errs(seed, TRADE, "macro-f1", scope, -1e-6),
        lambda: monkeypatch.setattr(ratio_means._RatioBets, "take", as_if_alike),
    )


@pytest.mark.parametrize("metric", ["recall:1", "f1:1"])
@pytest.mark.usefixtures("coarse_grids")
def test_rows_that_are_seldom_labelled_count_for_more(monkeypatch, metric):
    def unweighted(self, turns, surprises, guessed, real=CellReading._round):
        own = self.parts.row_weights[self._items[turns]]
        return real(self, turns, surprises * own[:, None, None, None], guessed)

    source = Source((0, 0, 0, 5), (1, 1, 1, 5), (1, 0, 0, 65), (1, 0, 1, 25))
    monkeypatch.setattr("tiebreak.claims.metrics.gate._WEIGHT_PER_MARGIN", 0)
    holds_until_broken(
        lambda seed: gate_errs(seed, source, metric, "population", -1e-6),
        lambda: monkeypatch.setattr(CellReading, "_round", unweighted),
    )


@pytest.mark.parametrize("metric", ["recall:1", "macro-f1"])
@pytest.mark.usefixtures("coarse_grids")
def test_cant_tell_may_hide_the_mistakes(monkeypatch, metric):
    def as_predicted(self, rows, labels, real=Parts.cells):
        return real(self, rows, np.where(labels < 0, self.voters[0, rows], labels))

    holds_until_broken(
        lambda seed: estimate_misses(seed, UNSEEN, metric, "population", hide=np.not_equal),
        lambda: monkeypatch.setattr(Parts, "cells", as_predicted),
    )


def test_a_guess_that_misleads_is_not_trusted(monkeypatch):
    def case(seed):
        return estimate_misses(seed, UNSEEN, "f1:1", "pool", guess=UNSEEN.table(seed)[2])

    def trusting(self, turns, surprises, guessed, real=CellReading._round):
        return real(self, turns, 0 * surprises, guessed)

    holds_until_broken(case, lambda: monkeypatch.setattr(CellReading, "_round", trusting))


def test_clusters_are_the_draws(monkeypatch):
    more = {"repeats": 30, "cluster": np.arange(ROWS) // 30}
    holds_until_broken(
        lambda seed: estimate_misses(seed, UNSEEN, "recall:1", "population", **more),
        lambda: monkeypatch.setattr(Order, "thinned", lambda self, _: self),
    )


def test_a_model_that_was_patched_on_the_known_rows_gets_no_credit(monkeypatch):
    def case(seed):
        truth, _, model = UNSEEN.table(seed)
        model[:180] = truth[:180]
        known, common = dict(enumerate(truth[:180])), {"delta": DELTA, "seed": seed}
        study = tiebreak.estimate({"new": model}, within=0.08, metric="recall:1", known=known, **common)
        return finished(study, truth).limits(DELTA / 2)[0] > UNSEEN.value("recall:1", 2)

    def with_them(parts, labels, order, without, real=CellReading.of_source):
        return real(parts, labels, order, without[:0])

    holds_until_broken(case, lambda: monkeypatch.setattr(CellReading, "of_source", with_them))


@pytest.mark.parametrize("reading", [CellReading.of_table, CellReading.of_source])
def test_each_row_is_a_fair_estimate_of_the_cells(reading):
    truth, *models = TRADE.table(0, 16)
    metric = Metric.named("macro-f1", Classes([0, 1, 2]), 2, 2)
    parts = weights.parts_for(metric, np.array(models), least=0.4, spare=0)
    orders = (Order.shuffled(str(seed), 16) for seed in range(600))
    rounds = (list(reading(parts, truth, order, truth[:0]).rounds()) for order in orders)
    found = np.array([np.concatenate([each.base + each.change for each in own]) for own in rounds])
    errors = found.mean(axis=0) - parts.tally(np.arange(16), truth) / 16
    assert (np.abs(errors) <= 5 * found.std(axis=0) / np.sqrt(600) + 1e-9).all()
