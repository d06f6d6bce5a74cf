"""Wrong certificates on worst-case grades and guesses. Each case shows that a broken version is caught."""

import dataclasses

import numpy as np
import pytest
from error_rates import after_creating, fails_too_often

import tiebreak
from tiebreak.arrays import CANT_TELL
from tiebreak.stats import order
from tiebreak.stats.comparisons import Comparisons, ModelPairs
from tiebreak.stats.losses import GradeLosses
from tiebreak.stats.referee import Referee
from tiebreak.study.source import Source

DELTA, EPSILON, ITEMS, RUNS = 0.2, 0.04, 500, 100
PAST_EPSILON = int(EPSILON * ITEMS) + 1


def near_losers(losers=1, wins=60):
    """Passes and fails, models by items: those that are each one item past ε, and then the best."""
    rng, half = np.random.default_rng(0), ITEMS // 2
    grades = np.tile(np.arange(ITEMS) >= half, (losers + 1, 1)).astype(int)
    for own in grades[:-1]:
        own[rng.choice(half, wins, replace=False)] = 1
        own[half + rng.choice(half, wins + PAST_EPSILON, replace=False)] = 0
    return grades


def start(grades, seed, outputs=None, **arguments):
    """A study, and the grade of each output. By default no two models share one."""
    if outputs is None:
        outputs = np.repeat(np.arange(len(grades))[:, None], ITEMS, axis=1)
    scale = {} if "grade_range" in arguments else {"grades": [0, 1]}
    study = tiebreak.select(outputs.T, EPSILON, delta=DELTA, seed=seed, **scale, **arguments)
    numbers = study._state.claim.scale.answers
    truth = np.empty(numbers.max() + 2, dtype=grades.dtype)
    truth[numbers] = grades
    return study, truth[:-1]


def a_loser_settles(study, truth):
    """Whether any model ever settles against the last, the best: what the proof bounds, whoever leads."""
    referee = study._state.learner().referees[0].worst_case()
    losses = referee.candidates.losses
    rest = np.flatnonzero(~losses.answered)
    referee.record(rest, truth[rest])
    *losers, best = range(len(losses.answers))
    return any(
        referee.new_proof(referee.assertions(each), among=[best]).advance().complete for each in losers
    )


def pass_or_fail_with_the_losers_wins_first(seed):
    return a_loser_settles(*start(near_losers(), seed))


def a_range_with_rare_disasters(seed):
    # The loser is a little better on all the other items.
    grades = np.array([[-0.5], [-1.0]]).repeat(ITEMS, axis=1)
    grades[0, :31] = -25
    assert EPSILON < np.diff(grades.mean(axis=1)) / 25 < 1.02 * EPSILON
    return a_loser_settles(*start(grades, seed, grade_range=(-25, 0)))


def shared_outputs(seed):
    grades = near_losers(2, wins=100)
    return a_loser_settles(*start(grades, seed, outputs=grades))


def empty_outputs(seed):
    grades = near_losers()
    outputs = np.where(grades, "right", "wrong")
    outputs[0, grades[0] < grades[1]] = ""
    return a_loser_settles(*start(grades, seed, outputs))


def many_rivals(seed):
    return a_loser_settles(*start(near_losers(7, wins=120), seed))


def skips_on_the_winners_bad_outputs(seed):
    grades = near_losers(wins=20)
    study, truth = start(grades, seed)
    truth[study._state.claim.scale.answers[0, grades[0] < grades[1]]] = CANT_TELL
    learner = study._state.learner()
    learner.tell(np.arange(len(truth)), truth)
    return learner.certified and learner.verdict().choice == 0


def biased_known_grades(seed):
    # Both grades where the loser wins, and only its own passes elsewhere.
    grades = near_losers(wins=100)
    known = np.where([grades[0] == 1, (grades[0] > grades[1]) & (np.arange(ITEMS) % 2 == 0)], grades, np.nan)
    return a_loser_settles(*start(grades, seed, known=known.T))


def population_with_biased_known_grades(seed):
    chances = [0.1, 0.1 + EPSILON + 1e-6, 0.8 - EPSILON - 1e-6]
    kinds = np.random.default_rng(seed).choice(3, size=ITEMS, p=chances)
    grades = np.array([[1, 0], [0, 1], [1, 1]])[kinds]
    known = np.where((kinds == 1)[:, None] & (np.arange(ITEMS) % 2 == 0)[:, None], grades, np.nan)
    return a_loser_settles(*start(grades.T, seed, scope="population", known=known, untuned=True))


def guessed_grades_that_favour_a_loser(seed):
    grades = near_losers(2, wins=100)
    guess = grades.copy()
    guess[0, ::2] = 1
    return a_loser_settles(*start(grades, seed, guess=guess.T))


def guessed_classes_that_favour_a_loser(seed):
    predictions, truth = near_losers(2, wins=100), np.ones(ITEMS, dtype=int)
    guess = np.where(np.arange(ITEMS) % 2, predictions[0], truth)
    return a_loser_settles(
        tiebreak.select(predictions.T, EPSILON, delta=DELTA, seed=seed, guess=guess), truth
    )


def with_pairs(monkeypatch, field, change):
    after_creating(
        monkeypatch, ModelPairs, lambda pairs: setattr(pairs, field, change(getattr(pairs, field)))
    )


def no_shuffle(monkeypatch):
    monkeypatch.setattr(order, "shuffle", lambda key, rows: np.arange(rows, dtype=np.int32))


def trimming_outliers(monkeypatch):
    def values(self, *arguments, real=ModelPairs.values):
        found, hints = real(self, *arguments)
        return np.minimum(found, self.candidates.steps // 2), hints

    monkeypatch.setattr(ModelPairs, "values", values)


def epsilon_for_each_output(monkeypatch):
    def widen(self):
        self.order = dataclasses.replace(self.order, rows=len(self.losses.answered) - 1)

    after_creating(monkeypatch, Comparisons, widen)


def passing_empty_outputs(monkeypatch):
    after_creating(monkeypatch, GradeLosses, lambda self: self._labels.put(-1, 1))


def no_union_bound(monkeypatch):
    with_pairs(monkeypatch, "shares", np.sign)


def skips_as_ties(monkeypatch):
    monkeypatch.setattr(Referee, "worst_case", lambda self: self)


def counting_known_grades_twice(monkeypatch):
    with_pairs(monkeypatch, "facts", lambda totals: 2 * totals)


def dropping_known_items(monkeypatch):
    def without_known(self, *given, real=Source.order):
        return real(self, *given).without(
            np.nonzero(np.isin(self.data["predictions"], self.data["known_rows"]))[1]
        )

    monkeypatch.setattr(Source, "order", without_known)


def uncentred_guess(monkeypatch):
    with_pairs(monkeypatch, "hint_totals", lambda totals: [*totals[:-1], 2 * totals[-1]])


CASES = {
    pass_or_fail_with_the_losers_wins_first: no_shuffle,
    a_range_with_rare_disasters: trimming_outliers,
    shared_outputs: epsilon_for_each_output,
    empty_outputs: passing_empty_outputs,
    many_rivals: no_union_bound,
    skips_on_the_winners_bad_outputs: skips_as_ties,
    biased_known_grades: counting_known_grades_twice,
    population_with_biased_known_grades: dropping_known_items,
    guessed_grades_that_favour_a_loser: uncentred_guess,
    guessed_classes_that_favour_a_loser: uncentred_guess,
}


@pytest.mark.parametrize("case", CASES)
def test_wrong_certificates_are_as_rare_as_promised(case):
    assert not fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("case", CASES)
def test_a_broken_version_fails_that_test(case, monkeypatch):
    CASES[case](monkeypatch)
    assert fails_too_often(case, RUNS, DELTA)
