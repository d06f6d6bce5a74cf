"""Wrong gates, additions and estimates on worst cases. Each case shows that a broken version is caught."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from error_rates import fails_too_often

import tiebreak
from tiebreak.arrays import CANT_TELL
from tiebreak.claims.gate import checks as gate
from tiebreak.claims.select import claim as select_claim
from tiebreak.claims.select.stages import Stage
from tiebreak.policies.falling_back import FallingBack
from tiebreak.stats import accuracy, mean
from tiebreak.stats.comparisons import Comparisons
from tiebreak.study.loop import claim_of

DELTA, MARGIN, RUNS = 0.2, 0.04, 50
POOL, POPULATION, GRADES = "pool", "population", "grades"


def rows_of(counts, setting, seed):
    """Each row's place in `counts`. A population has those shares, and the rows are drawn from it."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return np.random.default_rng(seed).choice(rows, len(rows)) if setting == POPULATION else rows


def table(right, setting):
    """The truth is always class 1. For grades, no two models share an output."""
    if setting == GRADES:
        return {name: [f"{name} {item}" for item in range(len(own))] for name, own in right.items()}
    return {name: np.asarray(own, dtype=int) for name, own in right.items()}


def arguments(setting, seed):
    kind = {"grades": [0, 1], "scope": POOL} if setting == GRADES else {"classes": [0, 1], "scope": setting}
    return kind | {"delta": DELTA, "seed": seed}


def truth_of(study, right, setting):
    answers = claim_of(study).scale.answers
    if setting != GRADES:
        return np.ones(answers.shape[1], dtype=int)
    truth = np.empty(answers.max() + 1, dtype=int)
    truth[answers] = list(right.values())
    return truth


def told_all(study, truth):
    """The tests by betting remember their best moment, so this is as if they were looked at throughout."""
    learner = study._state.learner()
    rest = np.setdiff1d(np.arange(len(truth)), list(study.labels))
    learner.tell(rest, truth[rest])
    return learner.inner if isinstance(learner, FallingBack) else learner


def gated(segments, setting, seed, skipping=False):
    """Each segment has its numbers of rows that are mended, broken and right for both."""
    segment, change = np.divmod(rows_of(np.ravel(segments), setting, seed), 3)
    right = {"old": change != 0, "new": change != 1}
    study = tiebreak.gate(
        table(right, setting), "old", "new", MARGIN, segments=segment, **arguments(setting, seed)
    )
    truth = truth_of(study, right, setting)
    if skipping:
        truth[change == 1] = CANT_TELL
    return told_all(study, truth).checks


def passes_with_a_small_bad_segment(setting, seed, skipping=False):
    checks = gated([(150, 10, 440), (40, 49, 111)], setting, seed, skipping)
    return all(check.passing.complete for check in checks.needed)


def fails_just_inside_the_margin(setting, seed):
    return gated([(40, 48, 112)] * 8, setting, seed).decision == "fail"


def a_patched_newcomer_settles(setting, seed):
    """It is right on every labelled row, and over the margin behind the best model all the same."""
    change = rows_of([100, 300, 600], setting, seed)
    right = {"best": change != 0, "poor": change != 1}
    study = tiebreak.select(table(right, setting), MARGIN, **arguments(setting, seed))
    study.tell(rows := study.ask(160), truth_of(study, right, setting)[rows])
    patched = np.isin(np.arange(len(change)), claim_of(study).scale.losses().items(np.array(rows)))
    # In a population, patching finitely many rows changes nothing.
    right["new"] = patched | (right["poor"] if setting == POPULATION else right["best"])
    if setting != POPULATION:
        excess = right["new"].sum() - right["best"].sum() + int(MARGIN * len(change)) + 1
        right["new"][np.flatnonzero(right["new"] & ~patched)[:excess]] = False
    study.add_models(table({"new": right["new"]}, setting))
    learner = told_all(study, truth_of(study, right, setting))
    ((referee, _),) = learner.referees[0].worst_case().proof(2).judged
    return referee.new_proof(referee.assertions(2), among=[0]).advance().complete


def an_interval_misses(setting, seed):
    """All of the errors lie where the other model, or the guess, says that all is well."""
    kind = rows_of([30, 120, 100], setting, seed)
    right = {"model": kind != 0}
    hint = {"guess": {"model": (kind != 2).astype(int)}} if setting == GRADES else {}
    others = {} if hint else {"other": kind == 1}
    study = tiebreak.estimate(
        table(right | others, setting), "model", 0.1, **hint, **arguments(setting, seed)
    )
    # These limits only ever narrow, so the last ones miss if any did, after any label.
    low, high = told_all(study, truth_of(study, right, setting)).accuracy.interval.limits
    return not low <= 0.12 <= high


def only_the_overall_check(monkeypatch):
    init = gate.Checks.__init__

    def broken(self, *given, **named):
        init(self, *given, **named)
        self.needed = [self.overall]

    monkeypatch.setattr(gate.Checks, "__init__", broken)


def skips_as_ties(monkeypatch):
    real = Comparisons.assertions
    monkeypatch.setattr(
        Comparisons, "assertions", lambda self, model, **_: real(self, model, worst_case=False)
    )


def all_of_delta_for_each_fail(monkeypatch):
    init = gate.Check.__init__
    monkeypatch.setattr(gate.Check, "__init__", lambda self, rows, terms, _: init(self, rows, terms, 1))


def old_labels_as_a_sample(monkeypatch):
    def forgetful(scale, facts, real=select_claim.stages):
        return [
            dataclasses.replace(each, facts=each.facts[:0], reached=each.reached[:0])
            for each in real(scale, facts)
        ]

    monkeypatch.setattr(select_claim, "stages", forgetful)
    monkeypatch.setattr(Stage, "key", lambda _, first, fresh: first)


def doubtful_rows_at_full_weight(monkeypatch):
    init = mean.MeanInterval.__init__

    def broken(self, band_weights, **named):
        init(self, band_weights=np.ones_like(band_weights), **named)

    monkeypatch.setattr(accuracy.MeanInterval, "__init__", broken)


def a_normal_interval_after_every_label(monkeypatch):
    def bet(self, loss, *_):
        self.losses = losses = [*getattr(self, "losses", []), loss]
        if len(losses) >= 10:
            self.limit = min(self.limit, np.mean(losses) + 1.282 * np.std(losses) / len(losses) ** 0.5)

    monkeypatch.setattr(mean.UpperLimit, "bet", bet)


CASES = {
    f"{case.__name__}-{setting}": (partial(case, setting), broken)
    for setting in (POOL, POPULATION, GRADES)
    for case, broken in (
        (passes_with_a_small_bad_segment, only_the_overall_check),
        (fails_just_inside_the_margin, all_of_delta_for_each_fail),
        (a_patched_newcomer_settles, old_labels_as_a_sample),
        (
            an_interval_misses,
            a_normal_interval_after_every_label if setting == POPULATION else doubtful_rows_at_full_weight,
        ),
    )
} | {"skips_on_broken_rows": (partial(passes_with_a_small_bad_segment, POOL, skipping=True), skips_as_ties)}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.usefixtures("coarse_grids")
def test_wrong_claims_are_as_rare_as_promised(name):
    assert not fails_too_often(CASES[name][0], RUNS, DELTA)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.usefixtures("coarse_grids")
def test_a_broken_version_fails_that_test(name, monkeypatch):
    case, broken = CASES[name]
    broken(monkeypatch)
    assert fails_too_often(case, RUNS, DELTA)
