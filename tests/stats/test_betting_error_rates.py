"""Wrong certificates on worst-case pools. Each case also shows that a broken version would be caught."""

import numpy as np
import pytest
from error_rates import after_creating, fails_too_often
from pools import cut_gap, model_gaps

import tiebreak
from tiebreak.claims.gap import GapClaim
from tiebreak.claims.select import claim as select_claim
from tiebreak.stats import chain, order
from tiebreak.stats.comparisons import Comparisons, ModelPairs
from tiebreak.stats.cuts import CutPairs, Cuts
from tiebreak.study.source import Source

DELTA, EPSILON, ROWS, RUNS = 0.2, 0.02, 1000, 150
PAST_EPSILON = int(EPSILON * ROWS) + 1


def a_loser_settles(study, truth, is_loser, best=None):
    """Whether any loser ever settles against the best challenger: what the proof bounds, whoever leads."""
    referee = study._state.learner().referees[0]
    candidates = referee.candidates
    rest = np.sort(candidates.unlabelled(np.arange(len(truth))))
    candidates.record(rest, truth[rest])
    challengers = np.arange(len((first := referee.assertions(0)).sizes))
    among = [first.worst_totals(challengers).argmax() if best is None else best(candidates)]
    count = len(candidates.winners) if isinstance(candidates, Cuts) else len(challengers)
    losers = (referee.assertions(each) for each in range(count) if is_loser(candidates.choice(each)))
    return any(referee.new_proof(loser, among=among).advance().complete for loser in losers)


def near_losers(losers, rng, disputed=100):
    """Models that are each one row past ε, and then the best. The truth is all zeros."""
    predictions = np.zeros((ROWS, losers + 1), dtype=int)
    predictions[: ROWS // 2, -1] = 1
    for loser in range(losers):
        predictions[:, loser] = predictions[:, -1]
        predictions[rng.choice(ROWS // 2, disputed, replace=False), loser] = 0
        predictions[ROWS // 2 + rng.choice(ROWS // 2, disputed + PAST_EPSILON, replace=False), loser] = 1
    return predictions, np.zeros(ROWS, dtype=int)


def select_is_wrong(predictions, truth, seed, **arguments):
    study = tiebreak.select(predictions, EPSILON, delta=DELTA, seed=seed, **arguments)
    return a_loser_settles(study, truth, (model_gaps(predictions, truth) > EPSILON).__getitem__)


def two_models_sorted_by_label(seed):
    # The loser is right on the first rows, and the labels are sorted.
    truth = (np.arange(ROWS) >= 200).astype(int)
    predictions = np.column_stack([truth, truth])
    predictions[:200, 1] = 1
    predictions[200 : 400 + PAST_EPSILON, 0] = 0
    study = tiebreak.select(predictions, EPSILON, delta=DELTA, seed=seed)
    return study.run(lambda rows: truth[rows], batch=50).best == 0


def twenty_models(seed):
    return select_is_wrong(*near_losers(19, np.random.default_rng(0), disputed=240), seed)


def a_vote_that_favours_the_loser(seed):
    predictions, truth = near_losers(1, np.random.default_rng(0))
    allies = np.repeat(predictions[:, :1], 4, axis=1)
    allies[::2] = 0
    allies[predictions.sum(axis=1) == 2] = 1
    for ally in range(4):
        allies[np.flatnonzero(predictions.sum(axis=1) == 0)[ally::4], ally] = 1
    return select_is_wrong(np.column_stack([predictions, allies]), truth, seed)


def biased_known_labels(seed):
    # The known rows are where the loser fails, and yet too few to keep it from leading later.
    predictions, truth = near_losers(1, np.random.default_rng(0), disputed=200)
    losing, winning = (np.flatnonzero(predictions[:, a] > predictions[:, 1 - a]) for a in (0, 1))
    known = dict.fromkeys([*losing[:10].tolist(), *winning[:190].tolist()], 0)
    return select_is_wrong(predictions, truth, seed, known=known)


def known_labels_that_flatter_the_losers(seed):
    # The best model is wrong on every known row, so the weights move away from it.
    predictions, truth = near_losers(19, np.random.default_rng(0), disputed=240)
    return select_is_wrong(predictions, truth, seed, known=dict.fromkeys(range(30), 0))


def the_luckiest_loser_as_the_favourite(seed):
    # A first study with the same seed shows which loser its shuffle flatters most.
    predictions, truth = near_losers(19, np.random.default_rng(0), disputed=240)
    referee = tiebreak.select(predictions, EPSILON, delta=DELTA, seed=seed)._state.learner().referees[0]
    referee.record(np.arange(ROWS), truth)
    proofs = (referee.new_proof(referee.assertions(loser), among=[19]).advance() for loser in range(19))
    luckiest = np.argmax([each.test.peaks[0, 19] / each.assertions.shares[19] for each in proofs])
    return select_is_wrong(predictions, truth, seed, favourite=luckiest)


def labels_aimed_out_of_turn(seed):
    predictions, truth = near_losers(1, np.random.default_rng(0))
    study = tiebreak.select(predictions, EPSILON, delta=DELTA, seed=seed)
    flattering = np.flatnonzero(predictions[:, 0] < predictions[:, 1])
    study._state.learner().tell(flattering, truth[flattering])
    return a_loser_settles(study, truth, lambda model: model == 0)


def cant_tell_on_the_winners_rows(seed):
    predictions, truth = near_losers(1, np.random.default_rng(0))
    predictions = np.vstack([predictions, np.tile([1, 0], (40, 1))])
    truth = np.concatenate([truth, np.full(40, -1)])
    return select_is_wrong(predictions, truth, seed)


def population_with_biased_known_labels(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, size=ROWS, p=[0.1, 0.1 + EPSILON + 1e-6, 0.8 - EPSILON - 1e-6])
    predictions = np.array([[0, 1], [1, 0], [0, 0]])[kinds]
    known = dict.fromkeys(
        np.flatnonzero(kinds == 1)[:60].tolist() + np.flatnonzero(kinds == 0)[:20].tolist(), 0
    )
    study = tiebreak.select(
        predictions, EPSILON, delta=DELTA, seed=seed, scope="population", known=known, untuned=True
    )
    return a_loser_settles(study, np.zeros(ROWS, int), lambda model: model == 0, best=lambda _: 1)


def real_valued_loss(seed):
    predictions, _ = near_losers(1, np.random.default_rng(0))
    study = tiebreak.select(1 - 2.0 * predictions, EPSILON, delta=DELTA, seed=seed, loss="squared")
    return a_loser_settles(study, np.ones(ROWS), lambda model: model == 0)


def gap_at_a_budget(seed):
    predictions, truth = near_losers(3, np.random.default_rng(0), disputed=240)
    result = tiebreak.select(predictions, 0.001, delta=DELTA, seed=seed).run(
        lambda r: truth[r], 40, budget=40
    )
    return result.gap_bound < model_gaps(predictions, truth)[result.best]


def dip(period, depth):
    """Labels by rank whose cost curve is flat, but for one dip that falls and rises at the steepest."""
    flat = np.resize([0] * (period - 1) + [1], (ROWS - period * depth) // 2 // period * period)
    return np.concatenate([flat, np.zeros((period - 1) * depth, int), np.ones(depth, int), flat])


def threshold_is_wrong(scores, truth, seed, epsilon=EPSILON, **costs):
    study = tiebreak.threshold(scores, epsilon, delta=DELTA, seed=seed, **costs)
    return a_loser_settles(study, truth, lambda cut: cut_gap(scores, truth, cut, **costs) > epsilon)


def narrow_dip(seed):
    truth = dip(2, PAST_EPSILON + 1)
    return threshold_is_wrong(np.arange(len(truth)), truth, seed)


def losers_that_inherit_from_a_plateau(seed):
    # The good cuts all settle, and hand their δ on to cuts that are just past ε, on both sides.
    far, near, step = np.resize([0, 1], 378), np.resize([0, 1], 100), np.ones(PAST_EPSILON - 2, int)
    truth = np.concatenate([far, 1 - step, near, [0, 0, 0, 1, 1, 1], near, step, far])
    return threshold_is_wrong(np.arange(len(truth)), truth, seed)


def narrow_dip_at_a_smaller_epsilon_than_planned(seed):
    truth = dip(2, 9)[400:-400]
    scores = np.arange(len(truth))
    study = tiebreak.threshold(scores, 0.15, delta=DELTA, seed=seed)
    study.retarget(0.04)
    return cut_gap(scores, truth, study.run(lambda rows: truth[rows], batch=60).cut) > 0.04


def tied_scores(seed):
    # Ten groups of ties, in which flagging gains nothing, but for the dip at one boundary.
    positives = np.full(10, 50)
    positives[4:6] = 39, 61
    truth = (np.arange(100) < positives[:, None]).ravel().astype(int)
    return threshold_is_wrong(np.arange(ROWS) // 100, truth, seed)


def unequal_costs(seed):
    truth = dip(4, 15)
    return threshold_is_wrong(np.arange(len(truth)), truth, seed, epsilon=0.04, fp_cost=1, fn_cost=3)


def threshold_for_a_population(seed):
    # Labels are coin flips, but for a dip just over ε deep around a score of 2.5.
    rng, half_width, epsilon = np.random.default_rng(seed), 0.051, 0.05
    scores = 2 + rng.random(3 * ROWS)
    truth = np.where(abs(scores - 2.5) < half_width, scores > 2.5, rng.random(len(scores)) < 0.5).astype(int)
    study = tiebreak.threshold(scores, epsilon, delta=DELTA, seed=seed, scope="population")
    return a_loser_settles(
        study, truth, lambda cut: abs(cut - 2.5) > epsilon, lambda cuts: cuts._separators.searchsorted(2.5)
    )


def with_pairs(monkeypatch, change):
    for kind in (ModelPairs, CutPairs):
        after_creating(monkeypatch, kind, lambda pairs: vars(pairs).update(change(pairs)))


def no_shuffle(monkeypatch):
    monkeypatch.setattr(order, "shuffle", lambda key, rows: np.arange(rows, dtype=np.int32))


def no_union_bound(monkeypatch):
    with_pairs(monkeypatch, lambda pairs: {"shares": (pairs.shares > 0) * 1.0})


def settling_on_any_profit(monkeypatch):
    monkeypatch.setattr(chain, "KEPT", 1)
    with_pairs(monkeypatch, lambda pairs: {"shares": (pairs.shares > 0) * 0.99 / DELTA})


def uncentred_vote(monkeypatch):
    with_pairs(monkeypatch, lambda pairs: {"hint_totals": [-1.0 * pairs.sizes]})


def known_rows_as_a_sample(monkeypatch):
    with_pairs(monkeypatch, lambda pairs: {"facts": pairs.facts * ROWS // 200})


def reading_past_unlabelled_rows(monkeypatch):
    def record(self, rows, labels, real=Comparisons.record):
        real(self, rows, labels)
        if 0 < self.labels_told < ROWS:
            items = self.order.items
            items[:] = items[np.argsort(~self.losses.answered[items], kind="stable")]
            self.head = order.Head(self.order, lambda rows: self.losses.answers[:, rows])

    monkeypatch.setattr(Comparisons, "record", record)


def dropping_known_rows(monkeypatch):
    def without_known(self, *given, real=Source.order):
        return real(self, *given).without(self.data["known_rows"])

    monkeypatch.setattr(Source, "order", without_known)


def handing_on_more_than_a_share(monkeypatch):
    monkeypatch.setattr(chain, "KEPT", -5)


def favourite_left_out_of_the_key(monkeypatch):
    monkeypatch.setattr(select_claim.SelectClaim, "steering", GapClaim.steering)


def known_labels_adding_to_the_weights(monkeypatch):
    monkeypatch.setattr(
        select_claim, "pair_shares", lambda prior, _: np.minimum(prior[:, None], 1 - np.eye(20))
    )
    monkeypatch.setattr(
        select_claim, "after_known", lambda prior, behind: prior * np.exp(behind.max() - behind)
    )


CASES = {
    two_models_sorted_by_label: no_shuffle,
    twenty_models: no_union_bound,
    a_vote_that_favours_the_loser: uncentred_vote,
    biased_known_labels: known_rows_as_a_sample,
    known_labels_that_flatter_the_losers: known_labels_adding_to_the_weights,
    the_luckiest_loser_as_the_favourite: favourite_left_out_of_the_key,
    labels_aimed_out_of_turn: reading_past_unlabelled_rows,
    cant_tell_on_the_winners_rows: settling_on_any_profit,
    population_with_biased_known_labels: dropping_known_rows,
    real_valued_loss: settling_on_any_profit,
    gap_at_a_budget: settling_on_any_profit,
    narrow_dip: no_union_bound,
    narrow_dip_at_a_smaller_epsilon_than_planned: settling_on_any_profit,
    losers_that_inherit_from_a_plateau: handing_on_more_than_a_share,
    tied_scores: settling_on_any_profit,
    unequal_costs: no_union_bound,
    threshold_for_a_population: no_union_bound,
}


@pytest.mark.parametrize("case", CASES)
def test_wrong_certificates_are_as_rare_as_promised(case):
    assert not fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("case", CASES)
def test_a_broken_version_fails_that_test(case, monkeypatch):
    CASES[case](monkeypatch)
    assert fails_too_often(case, RUNS, DELTA)
