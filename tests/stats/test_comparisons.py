"""Each pair's totals and shares of δ, against a count made item by item."""

from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiebreak.arrays import CANT_TELL
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.counts import count_pairs
from tiebreak.stats.losses import ClassLosses, GradeLosses
from tiebreak.stats.order import Order
from tiebreak.stats.priors import after_guess, consensus_prior, pair_shares

ITEMS = 12


class Case:
    """Some shared and empty answers, skips and known labels."""

    def __init__(self, seed, kind, models, worst_case):
        rng, self.kind, self.worst_case = np.random.default_rng(seed), kind, worst_case
        self.answers = rng.integers(3, size=(models, ITEMS))
        empty = rng.random(self.answers.shape) < 0.15
        if kind == "classes":
            self.answers[empty], self.units = -2, np.tile(np.arange(ITEMS), (models, 1))
            losses, self.labels = (
                ClassLosses(self.answers, rng.integers(-2, 3, ITEMS)),
                rng.integers(3, size=ITEMS),
            )
        else:
            self.answers = self.units = np.where(empty, -1, self.answers + 3 * np.arange(ITEMS))
            count, whole = self.answers.max() + 1, kind == "steps"
            losses = GradeLosses(self.answers, 0, 3, rng.random(count), whole=whole)
            self.labels = rng.integers(4, size=count) if whole else 3 * rng.random(count)
        self.skipped = rng.random(len(self.labels)) < 0.15
        self.labels[self.skipped] = np.nan if kind == "range" else CANT_TELL
        self.in_turn = rng.permutation(np.setdiff1d(self.units, -1))
        self.known = self.in_turn[: rng.integers(len(self.in_turn))]
        counts = count_pairs(losses)
        shares = pair_shares(after_guess(consensus_prior(counts.differing), losses, counts))
        order = Order.shuffled(str(seed), ITEMS)
        self.models = Comparisons(order, losses, counts, shares, known=losses.known(self.known))

    def loss(self, model, item, labelled, otherwise):
        if (unit := self.units[model, item]) < 0:
            return 1
        if unit not in labelled or self.skipped[unit]:
            return otherwise
        if self.kind == "classes":
            return int(self.answers[model, item] != self.labels[unit])
        return 1 - Fraction(self.labels[unit].item()) / 3

    def worst_total(self, a, b, items, labelled):
        skips = [] if self.worst_case else [unit for unit in labelled if self.skipped[unit]]
        return sum(
            self.loss(a, item, labelled, 1) - self.loss(b, item, labelled, 0)
            for item in items
            if self.answers[a, item] != self.answers[b, item] and not {*self.units[[a, b], item]} & {*skips}
        )

    def is_just_over(self, steps, total):
        slack = Fraction(3 * ITEMS, 2**30) * (self.kind == "range")
        return total <= int(steps) * self.models.unit <= total + slack


CASES = st.builds(
    Case,
    st.integers(0, 10**6),
    st.sampled_from(["classes", "steps", "range"]),
    st.integers(2, 4),
    st.booleans(),
)


@given(CASES)
def test_counting_takes_every_missing_label_against_the_candidate(case):
    labelled, models = [], np.arange(len(case.answers))
    each = [case.models.assertions(a, worst_case=case.worst_case) for a in models]
    for units in (case.in_turn[:0], *np.array_split(case.in_turn, 3)):
        case.models.record(units, case.labels[units])
        labelled += units.tolist()
        for a in models:
            for b, steps in enumerate(each[a].worst_totals(models)):
                assert case.is_just_over(steps, case.worst_total(a, b, range(ITEMS), labelled))


@given(CASES)
def test_a_pairs_facts_and_sample_make_up_the_pool_and_its_hints_are_centred(case):
    labelled = case.in_turn.tolist()
    case.models.record(case.in_turn, case.labels[case.in_turn])
    for a, b in permutations(range(len(case.answers)), 2):
        differing = np.flatnonzero(case.answers[a] != case.answers[b])
        facts = [item for item in differing if {*case.units[[a, b], item]} <= {-1, *case.known}]
        pairs, member = case.models.assertions(a, worst_case=case.worst_case), np.array([b])
        positions = pairs.region(member, 0, ITEMS)
        positions = positions[pairs.own(member, positions)[0]]
        sample = case.models.order.items[positions]
        assert sorted([*facts, *sample]) == differing.tolist() and pairs.sizes[b] == len(sample)
        assert case.is_just_over(pairs.facts[b], case.worst_total(a, b, facts, labelled))
        if len(sample):
            values, hints = pairs.values(member, positions)
            assert case.is_just_over(values.sum(), case.worst_total(a, b, sample, labelled))
            assert (values <= pairs.highest[b]).all() and (np.abs(hints) <= 1 + 1e-12).all()
            assert np.array(pairs.hint_totals)[:, b] == pytest.approx(np.sum(hints, axis=(1, 2)), abs=1e-9)


@given(CASES)
def test_each_challenger_shares_out_delta_once(case):
    shares = case.models.shares
    assert shares.sum(axis=0) == pytest.approx(1)
    assert ((shares > 0) != np.eye(len(shares))).all()


def test_a_guess_favours_its_best_model_unless_it_is_a_copy():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2000)
    answers = truth ^ (rng.random((5, 2000)) < np.array([[0.3], [0.3], [0.2], [0.3], [0.3]]))
    alone = consensus_prior(count_pairs(ClassLosses(answers, None)).differing)
    guessing = (ClassLosses(answers, guess) for guess in (truth, answers[0]))
    helped, copied = (after_guess(alone, losses, count_pairs(losses)) for losses in guessing)
    assert helped[2] > alone[2] and (helped >= 0.8 * alone).all()
    assert copied == pytest.approx(alone)
