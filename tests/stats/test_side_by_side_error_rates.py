"""Side by side, wrong claims are as rare as δ says. Each case also shows a broken variant to fail."""

import numpy as np
import pytest
from error_rates import fails_too_often
from preferred import asking, by_table, every_answer, in_a_circle, named_outputs

import tiebreak
from tiebreak.claims import sides
from tiebreak.claims.select import circle, side_by_side
from tiebreak.scales import outputs
from tiebreak.stats import preferences
from tiebreak.study.loop import claim_of, settings_of


def every_label(study, prefer):
    """A test keeps its peak, so these show whether it would ever have settled."""
    return claim_of(study).coded(settings_of(study), dict(enumerate(every_answer(study, prefer).tolist())))


def gate_passes(seed, prefer, items, margin, **options):
    models = named_outputs("ab", items, seed)
    study = tiebreak.gate(models, "a", "b", margin, side_by_side=True, seed=seed, **options)
    learner = claim_of(study).learner(settings_of(study), {})
    learner.tell(*every_label(study, prefer))
    return learner.certified


def one_way_round(monkeypatch):
    monkeypatch.setattr(preferences, "_is_on_left", lambda own, others, rows: (own < others) | (rows < 0))


def candidate_on_the_left(monkeypatch):
    monkeypatch.setattr(outputs, "random_words", lambda _, count: 2 * np.arange(count, dtype=np.uint64)[::-1])
    monkeypatch.setattr(preferences, "random_words", lambda _, count: np.zeros(count, dtype=np.uint64))


@pytest.mark.parametrize(
    ("scope", "breaking"), [("pool", one_way_round), ("population", candidate_on_the_left)]
)
def test_always_preferring_the_left_proves_no_lead(scope, breaking, monkeypatch):
    def is_wrong(seed):
        return gate_passes(seed, lambda _: "left", 100, -0.01, scope=scope, delta=0.1)

    assert not fails_too_often(is_wrong, 100, 0.1)
    breaking(monkeypatch)
    assert fails_too_often(is_wrong, 100, 0.1)


def test_an_item_is_one_draw_from_its_source_however_often_it_is_read(monkeypatch):
    def is_wrong(seed):
        outcomes = np.random.default_rng(seed).choice([1, 0], 15, p=[0.151, 0.849])
        return gate_passes(seed, by_table({("a", "b"): outcomes}), 15, 0.15, delta=0.02)

    assert not fails_too_often(is_wrong, 200, 0.02)
    monkeypatch.setattr(sides, "with_sides", lambda order, once: preferences.with_sides(order, once=False))
    assert fails_too_often(is_wrong, 200, 0.02)


def test_in_a_circle_of_three_every_winner_is_wrong(monkeypatch):
    prefer = in_a_circle(100, 10)

    def is_wrong(seed):
        study = tiebreak.select(named_outputs("abc", 100), 0.099, side_by_side=True, delta=0.2, seed=seed)
        (referee,) = claim_of(study).referees(settings_of(study))
        referee.record(*every_label(study, prefer))
        return any(referee.proof(model).complete for model in range(3))

    assert not fails_too_often(is_wrong, 150, 0.2)
    monkeypatch.setattr(side_by_side, "shares_by_candidate", lambda _: 1 - np.eye(3))
    assert fails_too_often(is_wrong, 150, 0.2)


def test_a_circle_within_epsilon_is_no_failure(monkeypatch):
    prefer = in_a_circle(60, 12)

    def is_wrong(seed):
        study = tiebreak.select(named_outputs("abc", 60), 0.2, side_by_side=True, seed=seed)
        return study.run(asking(study, prefer), 120).status == "failed"

    assert not fails_too_often(is_wrong, 40, 0.05)
    monkeypatch.setattr(circle.Defeats, "_beats", lambda *_: True)
    assert fails_too_often(is_wrong, 40, 0.05)
