import numpy as np
import pytest
from error_rates import fails_too_often

from tiebreak.stats import audits
from tiebreak.training.learner import Training
from tiebreak.training.rounds import schedule as rounds
from tiebreak.training.rounds.planning import AuditPlan

ROWS, MAX_ERROR, ALLOWED, DELTA = 4_000, 0.1, 400, 0.2
TRUTH = (np.arange(ROWS) % 2).astype(np.int32)


class Impostor:
    """Sure of every row, and wrong on `errors` of the unlabelled ones after every fit."""

    def __init__(self, errors):
        self.errors, self.fits = errors, 0

    def guess(self, rows, codes):
        self.fits += 1
        predicted, wrong = TRUTH.copy(), np.delete(np.arange(ROWS), rows)[: self.errors]
        predicted[wrong] = 1 - predicted[wrong]
        return predicted, np.ones(ROWS)

    def varied(self, ranked, count, *, among):
        return ranked


def start(student, seed=0, notes=(), labelled=(), max_error=MAX_ERROR):
    learner = Training(
        audits.Audits(dict(notes), rows=ROWS, key=str(seed), max_error=max_error, delta=DELTA), student
    )
    rows = np.array(labelled, dtype=np.int64)
    learner.tell(rows, TRUTH[rows])
    return learner


def label(learner, labelled, batch=10, most=ROWS):
    while len(labelled) < most and len(rows := learner.ask(batch)):
        learner.tell(rows, TRUTH[rows])
        labelled += rows.tolist()
    return labelled


def export_errors(learner, labelled):
    return np.delete(learner.verdict().choice.predicted != TRUTH, labelled).sum()


def certifies_too_often(monkeypatch):
    """The worst case: a model barely too bad, audited again and again, and each audit dropped at its end."""
    plan = AuditPlan(training=0, sample=132, odds=0.05, cost=132)
    monkeypatch.setattr(rounds, "plan_audit", lambda *_: plan)
    monkeypatch.setattr(rounds, "rows_to_read", lambda *_: None)
    monkeypatch.setattr(rounds.doubt, "doubt_curve", lambda *_: np.full(rounds.doubt.LEVELS, 0.01))
    dropped = []

    def is_wrong(seed):
        learner = start(Impostor(ALLOWED + 5), seed)
        labelled = label(learner, [], batch=22, most=220)
        dropped.append(sum(audit["status"] == "dropped" for audit in learner.verdict().choice.audits))
        return learner.certified and export_errors(learner, labelled) > ALLOWED

    return fails_too_often(is_wrong, 200, DELTA), np.median(dropped)


def test_a_model_just_above_max_error_is_rarely_certified_through_many_audits(monkeypatch):
    too_often, dropped = certifies_too_often(monkeypatch)
    assert dropped >= 5
    assert not too_often


def test_reusing_the_risk_of_dropped_audits_fails_that_test(monkeypatch):
    monkeypatch.setattr(audits, "audit_risk", lambda delta, number: delta)
    assert certifies_too_often(monkeypatch)[0]


def test_with_its_own_plans_the_bound_rarely_falls_below_the_true_error():
    def is_wrong(seed):
        learner = start(Impostor(ALLOWED + 20), seed)
        labelled = label(learner, [], batch=100, most=1_200)
        return export_errors(learner, labelled) > round(learner.verdict().bound * ROWS)

    assert not fails_too_often(is_wrong, 25, DELTA)


def test_errors_found_out_of_turn_lower_the_bound_one_for_one():
    learner = start(Impostor(200))
    labelled = label(learner, [], most=40)
    before = learner.verdict()
    assert before.choice.auditing
    wrong = np.setdiff1d(np.flatnonzero(before.choice.predicted != TRUTH), [*labelled, *learner.ask(500)])[:3]
    learner.tell(wrong, TRUTH[wrong])
    assert round((before.bound - learner.verdict().bound) * ROWS) == 3


def test_a_rebuilt_learner_asks_the_same_without_a_fit():
    learner, labelled = start(Impostor(330), seed=3), []
    while not learner.certified:
        label(learner, labelled, batch=7, most=len(labelled) + 21)
        student = Impostor(330)
        rebuilt = start(student, 3, learner.notes, labelled[::-1])
        assert rebuilt.ask(60).tolist() == learner.ask(60).tolist()
        assert (rebuilt.verdict().bound, student.fits) == (learner.verdict().bound, 0)


def test_later_labels_never_revoke_a_certificate():
    learner = start(Impostor(100))
    labelled = label(learner, [])
    rest = np.setdiff1d(np.arange(ROWS), labelled)[:3_000]
    learner.tell(rest, 1 - TRUTH[rest])
    assert learner.certified
    assert learner.verdict().bound <= MAX_ERROR


def test_a_withdrawn_training_label_counts_as_wrong_and_is_asked_first():
    learner = start(Impostor(200))
    labelled = label(learner, [], most=40)
    rebuilt = start(Impostor(200), notes=learner.notes, labelled=labelled[1:])
    assert rebuilt.ask(1).tolist() == labelled[:1]
    assert round((rebuilt.verdict().bound - learner.verdict().bound) * ROWS) == 1


def test_an_unanswered_row_holds_up_the_audit_and_is_named():
    learner = start(Impostor(0))
    label(learner, [], most=20)
    first, *rest = learner.ask(6)
    learner.tell(np.array(rest), TRUTH[rest])
    assert learner.verdict().waiting_on == (first,)
    assert learner.verdict().choice.audits[-1]["read"] == 0


@pytest.mark.parametrize("told", [0, 30])
def test_a_huge_ask_gives_every_open_row_once(told):
    learner = start(Impostor(300))
    labelled = label(learner, [], most=told)
    held = learner.ask(5).tolist()
    assert sorted([*learner.ask(ROWS, held), *held, *labelled]) == list(range(ROWS))
