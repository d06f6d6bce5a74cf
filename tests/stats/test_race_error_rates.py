"""Wrong certificates where models run on demand: on the worst input, and from broken versions."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from error_rates import after_creating, fails_too_often
from races import GRADES, Models, passes

import tiebreak
from tiebreak.callers.function import Function
from tiebreak.claims.select import race
from tiebreak.stats.own_means import Ceiling, OwnMeans
from tiebreak.study import dispatch
from tiebreak.study.calling import CallError, Reply
from tiebreak.study.loop import claim_of, settings_of
from tiebreak.study.source import Source
from tiebreak.study.store import Store

DELTA = 0.2


def low_ceiling(size, seed):
    """The mean is exactly one step of the limit's grid, and rare high values make it."""
    random = np.random.default_rng(seed)
    values = random.permutation(np.arange(400) < 40) if size else random.random(400) < 0.1
    ceiling = Ceiling(20, DELTA, size)
    ceiling.take(values.astype(float))
    return ceiling.in_steps <= 2


def near_ties(scope, seed):
    """Twenty-four models lie just over ε behind the best, and err on other items than it does."""
    random, rates = np.random.default_rng(seed), np.array([0.7] * 24 + [0.805])
    draws = random.random((25, 200))
    scores = (draws if scope == "population" else draws.argsort(axis=1) / 200) < rates[:, None]
    given = tiebreak.on_demand({"item": np.arange(200)}, range(25), score=print)
    study = tiebreak.select(given, 0.1, grades=GRADES, delta=DELTA, scope=scope, seed=seed)
    claim, labels = claim_of(study), np.empty(scores.size, dtype=np.int32)
    labels[claim.scale.answers] = scores
    learner = claim.told(settings_of(study), {})
    for _ in range(20 if scope == "pool" else 12):
        learner.tell(rows := learner.ask(250), labels[rows])
    return learner.certified and learner.verdict().choice != 24


def gate(given, seed, **more):
    return tiebreak.gate(given, "a", "b", "5%", grades=GRADES, delta=DELTA, seed=seed, **more)


WORSE = Models(passes([0.8, 0.74], items=100))


def failing_where_it_is_wrong(seed):
    tries = Counter()

    def score(model, item):
        tries[model, item["id"]] += 1
        if (model, WORSE.score(model, item)) == ("b", "fail") and tries[model, item["id"]] < 3:
            raise TimeoutError
        return WORSE.score(model, item)

    return gate(WORSE.scoring(score), seed, scope="pool").run(batch=16).certified


def slow_where_it_is_wrong(seed):
    """Its wrong answers come only once nothing else is left to run."""
    study, late = gate(WORSE.scoring(), seed, scope="pool"), {}
    while rows := study.ask(40, exclude=list(late)):
        calls = list(map(claim_of(study).units.call, rows))
        grades = {row: WORSE.score(call.model, call.fields) for row, call in zip(rows, calls, strict=True)}
        late |= {
            row: "fail"
            for row, call in zip(rows, calls, strict=True)
            if (call.model, grades[row]) == ("b", "fail")
        }
        prompt = [row for row in rows if row not in late]
        study.tell(prompt, [grades[row] for row in prompt])
    return study.result().certified


def killed_at_bad_news(folder, seed):
    """Answers are random. The grader dies on first seeing a batch that the candidate does not win."""
    random, seen, path = np.random.default_rng(seed), set(), folder / f"{seed}.tiebreak"

    def generate(model, item):
        return f"{random.random()} {model} {GRADES[int(random.random() < {'a': 0.55, 'b': 0.495}[model])]}"

    def grader(rows):
        texts = [each["output"] for each in study.shown(rows)]
        lead = sum(text.endswith("b pass") - text.endswith("a pass") for text in texts)
        if lead < 1 and not seen.issuperset(texts):
            seen.update(texts)
            raise KeyboardInterrupt
        return [text.split()[-1] for text in texts]

    given = tiebreak.on_demand({"item": np.arange(30)}, ["a", "b"], generate=generate)
    study = gate(given, seed, path=path)
    while True:
        study._supply.pipeline.batch = 1
        with suppress(KeyboardInterrupt):
            while rows := study.ask(6):
                study.tell(rows, grader(rows))
            return study.result().certified
        study = tiebreak.load(path, source=given)


def low_values_first(monkeypatch):
    def take(self, values, real=Ceiling.take):
        real(self, np.sort(values))

    monkeypatch.setattr(Ceiling, "take", take)


def means_taken_at_their_word(monkeypatch):
    """As a bandit's rule is, when it is stopped as soon as it looks sure."""

    def bolder(means):
        means._risks = tuple(np.full_like(each, 0.95) for each in means._risks)

    after_creating(monkeypatch, OwnMeans, bolder)


def failed_calls_are_ties(monkeypatch):
    def call(self, calls, keep, real=Function.__call__):
        try:
            real(self, calls, keep)
        except CallError:
            keep(calls[0], Reply(label=WORSE.score("a", calls[0].fields)))

    monkeypatch.setattr(Function, "__call__", call)


def read_as_they_arrive(monkeypatch):
    def order(self, *arguments, real=Source.order):
        found = real(self, *arguments)
        return replace(found, items=found.items[np.argsort(-WORSE.scores[1, found.items], kind="stable")])

    monkeypatch.setattr(Source, "order", order)


def outputs_lost_on_a_kill(monkeypatch):
    def opened(path, real=Store.open):
        store = real(path)
        store._db.executescript("DELETE FROM calls; DELETE FROM seals WHERE name = 'calls'")
        return store

    monkeypatch.setattr(Store, "open", opened)


CASES = {
    "a ceiling on a table": (partial(low_ceiling, 400), 300, low_values_first),
    "a ceiling on draws": (partial(low_ceiling, None), 300, low_values_first),
    "near ties": (partial(near_ties, "pool"), 30, means_taken_at_their_word),
    "near ties, new items": (partial(near_ties, "population"), 20, means_taken_at_their_word),
    "hard items fail": (failing_where_it_is_wrong, 25, failed_calls_are_ties),
    "hard items are slow": (slow_where_it_is_wrong, 40, read_as_they_arrive),
    "killed and resumed": (killed_at_bad_news, 15, outputs_lost_on_a_kill),
}


@pytest.fixture(params=CASES)
def case(request, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_WAIT", 0)
    is_wrong, runs, breaking = CASES[request.param]
    return partial(is_wrong, tmp_path) if is_wrong is killed_at_bad_news else is_wrong, runs, breaking


def test_wrong_certificates_are_as_rare_as_promised(case):
    assert not fails_too_often(*case[:2], DELTA)


def test_a_broken_version_fails_that_test(case, monkeypatch):
    case[2](monkeypatch)
    assert fails_too_often(*case[:2], DELTA)


def test_the_two_proofs_spend_no_more_than_delta():
    study = tiebreak.select(Models(passes([0.5] * 8)).scoring(), grades=GRADES, delta=DELTA, favourite="c")
    (referee,) = claim_of(study).referees(settings_of(study))
    (floors, ceilings), shares = referee.candidates.own_means._risks, referee.candidates.shares
    paired = referee.terms.delta * referee.terms.spent * shares.sum(axis=0)
    assert isinstance(claim_of(study), race.RaceClaim)
    assert paired + floors.sum() + ceilings == pytest.approx(np.full(8, DELTA))
