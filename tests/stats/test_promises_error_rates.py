"""Wrong promises on worst-case pools. Each case shows that a broken version is caught.

The evidence depends only on the set of labels and never weakens. So a run that reads on, whatever a
policy would ask, makes every mistake that a study could.
"""

import numpy as np
import pytest
from error_rates import after_creating, fails_too_often

from tiebreak.arrays import CANT_TELL
from tiebreak.stats import ranked
from tiebreak.stats.order import Order
from tiebreak.stats.promises import Precision, Recall
from tiebreak.stats.ranked import CutSums, RankedRows

DELTA, RUNS, ROWS = 0.2, 60, 400
FALLING = -np.arange(ROWS, dtype=float)
NO_ROWS = np.empty(0, dtype=np.int64)


@pytest.fixture(autouse=True)
def coarse_grid(monkeypatch):
    """The proof holds on any grid, and a tenth of the cuts takes a tenth of the time."""
    monkeypatch.setattr(ranked, "_GRID_RATIO", 1.15)


def read(kind, target, scores, truth, seed, *, known=NO_ROWS, population=False, labels=ROWS):
    """The evidence after so many labels, in the order of the shuffle."""
    rows = RankedRows(
        scores, np.sort(scores), Order.shuffled(str(seed), len(scores)), None if population else known
    )
    rows.record(known, truth[known])
    promise, asked = kind(rows, target, DELTA), rows._order.items[:labels].astype(np.int64)
    rows.record(asked, truth[asked])
    promise.update()
    return promise


def too_often(wrong, runs=RUNS):
    return fails_too_often(wrong, runs, DELTA)


def just_under(rows=ROWS):
    """One negative, and then one row in five: no cut quite reaches 80%, and all are close."""
    return (np.arange(rows) % 5 > 0).astype(int)[np.r_[0, 0 : rows - 1]]


def precision_is_wrong(scores, truth, **arguments):
    def wrong(seed):
        flagged = scores >= read(Precision, 0.8, scores, truth, seed, **arguments).cut
        return 5 * (truth[flagged] == 1).sum() < 4 * flagged.sum()

    return wrong


def recall_is_wrong(scores, truth, **arguments):
    def wrong(seed):
        flagged = scores >= read(Recall, 0.8, scores, truth, seed, **arguments).cut
        return 5 * truth[flagged].sum() < 4 * truth.sum()

    return wrong


def give_every_cut_all_of_delta(monkeypatch):
    after_creating(monkeypatch, Precision, lambda promise: promise.own_shares.fill(1))


def test_precision_just_under_the_target_at_every_cut(monkeypatch):
    wrong = precision_is_wrong(FALLING, just_under())
    assert not too_often(wrong)
    give_every_cut_all_of_delta(monkeypatch)
    assert too_often(wrong)


def test_precision_that_dips_and_recovers(monkeypatch):
    # Precision starts at 100%, is just under 80% from row 20 to row 200, and is above it at row 240.
    truth = np.r_[np.ones(15), np.zeros(5), np.tile([0, 1, 1, 1, 1], 36), np.ones(40), np.zeros(160)].astype(
        int
    )
    wrong = precision_is_wrong(FALLING, truth, labels=150)
    assert not too_often(wrong)
    assert read(Precision, 0.8, FALLING, truth, 0).flagged == 248
    give_every_cut_all_of_delta(monkeypatch)
    after_creating(
        monkeypatch, Precision, lambda promise: promise.proving._test.wealth.fill(1)
    )  # and every stake
    assert too_often(wrong)


def test_positives_hidden_among_the_lowest_scores(monkeypatch):
    truth = np.zeros(ROWS, dtype=int)
    truth[:79] = truth[-20:] = 1
    wrong = recall_is_wrong(FALLING, truth, labels=300)
    assert not too_often(wrong)
    # Broken: the rows below a cut are read more often, and that is not allowed for.
    real = CutSums.__init__

    def init(self, rows, values, weights, *rest):
        real(self, rows, values * [[1], [0.35]], weights, *rest)

    monkeypatch.setattr(CutSums, "__init__", init)
    assert too_often(wrong)


@pytest.mark.parametrize("is_wrong", [precision_is_wrong, recall_is_wrong])
def test_heavy_ties(monkeypatch, is_wrong):
    # Two scores. The upper has 79.5% precision and recall, and within each the positives come first.
    scores = np.repeat([1.0, 0.0], 200)
    truth = np.repeat([1, 0, 1, 0], [159, 41, 41, 159])
    wrong = is_wrong(scores, truth)
    assert not too_often(wrong)
    # Broken: rows are read in the file's order, as a stable sort by score would leave them.
    monkeypatch.setattr("tiebreak.stats.order.shuffle", lambda key, rows: np.arange(rows))
    assert too_often(wrong)


def test_known_labels_that_flatter_the_cut(monkeypatch):
    truth = just_under()
    wrong = precision_is_wrong(FALLING, truth, known=np.flatnonzero(truth == 0)[::2])
    assert not too_often(wrong)
    # Broken: the known negatives leave the shuffle, and are forgotten.
    monkeypatch.setattr(CutSums, "_totals", lambda self, tally: 0)
    assert too_often(wrong)


def test_cant_tell_that_hides_the_negatives(monkeypatch):
    wrong = precision_is_wrong(FALLING, np.where(just_under(), 1, CANT_TELL))
    assert not too_often(wrong)
    monkeypatch.setattr(ranked, "UNSURE", ranked.POSITIVE)
    assert too_often(wrong)


def test_a_better_cut_between_two_on_the_grid(monkeypatch):
    # On a coarse grid, the best cut flags 380 rows at exactly 80%, and owes that to its last 100.
    monkeypatch.setattr(ranked, "_GRID_RATIO", 4)
    truth = np.r_[np.tile([0, 1, 1, 1], 64), np.zeros(12), np.ones(112), np.zeros(20)].astype(int)
    assert truth[:380].mean() == 0.8

    def wrong(seed):
        return read(Precision, 0.8, FALLING, truth, seed, labels=330).limit < 380

    assert not too_often(wrong)
    # Broken: a cell is judged by its cut on the grid alone.
    after_creating(monkeypatch, Precision, lambda promise: promise.refuting._test.limits.fill(0))
    assert too_often(wrong)


@pytest.mark.parametrize("kind", [Precision, Recall])
def test_a_best_cut_exactly_on_the_target(monkeypatch, kind):
    scores, truth = np.repeat([1.0, 0.0], 200), np.repeat([1, 0, 1, 0], [160, 40, 40, 160])

    def wrong(seed):
        limit = read(kind, 0.8, scores, truth, seed, labels=380).limit
        return limit < 200 if kind is Precision else limit > 200

    assert not too_often(wrong)
    # Broken: the stakes' wealths are added, and not averaged.
    after_creating(monkeypatch, kind, lambda promise: promise.refuting._test.wealth.fill(0.9))
    assert too_often(wrong)


@pytest.mark.parametrize("kind", [Precision, Recall])
def test_a_source_just_under_the_target(kind):
    def wrong(seed):
        # The upper score has 79.9% precision and recall in the source, and often over 80% in the pool.
        rng = np.random.default_rng(seed)
        upper = rng.random(ROWS) < 0.5
        truth = (upper == (rng.random(ROWS) < 0.799)).astype(int)
        return read(kind, 0.8, upper * 1.0, truth, seed, population=not broken).cut == 1

    broken = False
    assert not too_often(wrong, 100)
    broken = True  # the pool is taken for the source
    assert too_often(wrong, 100)
