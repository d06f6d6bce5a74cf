"""Wrong claims about new rows, on tables from known sources. Each case has a broken version that fails."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from error_rates import fails_too_often, to_the_end

import tiebreak
from tiebreak.claims.models import ModelsClaim
from tiebreak.claims.scopes import ScopedClaim
from tiebreak.policies.falling_back import FallingBack
from tiebreak.stats.comparisons import ModelPairs
from tiebreak.stats.draws import Clusters
from tiebreak.stats.order import Order
from tiebreak.stats.source_accuracy import DrawnAccuracy
from tiebreak.study.answers import as_answers
from tiebreak.study.loop import claim_of, settings_of
from tiebreak.study.sample import NO_ROWS, FairRows

RISK, RUNS, MARGIN = 0.1, 30, 0.02


class Rows:
    """Independent rows or, with `clustered`, small and large clusters whose rows are all alike."""

    def __init__(self, count, seed, clustered=False):
        self.random = np.random.default_rng(seed)
        sizes = self.random.choice([2, 60], count // 14, p=[0.8, 0.2]) if clustered else np.ones(count, int)
        self.cluster = np.repeat(np.arange(len(sizes)), sizes)
        self.noise = 9 if clustered else 1
        self.options = {"seed": seed, "classes": [0, 1], "cluster": self.cluster if clustered else None}

    def uniform(self):
        return self.random.random(self.cluster[-1] + 1)[self.cluster]

    def scores(self):
        return (self.uniform() + self.random.random(len(self.cluster)) / 10) % 1

    def pair(self, extra):
        """Whether a baseline and a candidate are right. The truth is always 1."""
        chance = self.uniform()
        return {"old": (chance > 0.1) * 1, "new": ((chance < 0.1) | (chance > 0.2 + extra)) * 1}


def told_all(study, truth=None):
    """The tests remember their best moment, so this is as if they had been looked at throughout."""
    return with_every_label(study, truth).result()


def with_every_label(study, truth=None):
    """The study's state. The labels are not written to its file, which would take much of the time."""
    rows = np.setdiff1d(np.arange(len(study.ids)), list(study.labels))
    labels = np.ones(len(rows), int) if truth is None else truth[rows]
    study._state._note(as_answers(dict(zip(rows.tolist(), labels.tolist(), strict=True)), None))
    return study._state


def passes(gate):
    return with_every_label(gate).learner().certified


def a_winner_is_further_behind(rows, scope="pool"):
    models = {place: (rows.uniform() > 0.45 + 0.02 * rows.noise * (place > 0)) * 1 for place in range(6)}
    delta = RISK / 2 if scope == "pool" else RISK
    result = told_all(tiebreak.select(models, delta=delta, scope=scope, **rows.options))
    return result.new_rows_bound < 0.02 * rows.noise * (result.best > 0)


def a_worse_candidate_passes(rows, **options):
    study = tiebreak.gate(
        rows.pair(MARGIN + 1e-4), "old", "new", MARGIN, delta=RISK, **rows.options | options
    )
    return passes(study)


def an_interval_misses(rows, scope="population", **options):
    delta = RISK / 2 if scope == "pool" else RISK
    right = {"model": (rows.uniform() < 0.7) * 1}
    study = tiebreak.estimate(right, within=0.08, delta=delta, scope=scope, **rows.options | options)
    low, high = told_all(study).new_rows_interval
    return not low <= 0.7 <= high


def a_cut_is_further_behind(rows):
    """Flagging every row is the best, and a cut loses a little on each row that it leaves out."""
    scores, truth = rows.scores(), (rows.uniform() < 0.5 + 0.02 * rows.noise) * 1
    result = told_all(tiebreak.threshold(scores, 0.02, delta=RISK / 2, **rows.options), truth)
    return result.new_rows_bound < 0.04 * rows.noise * np.clip(result.cut, 0, 1)


def a_precision_breaks(rows, known=None):
    scores, truth = rows.scores(), (rows.uniform() < 0.695) * 1
    known = known and known(scores, truth)
    study = tiebreak.threshold(scores, precision=0.7, delta=RISK, known=known, **rows.options)
    return told_all(study, truth).flagged > 0


def a_recall_breaks(rows):
    scores, truth = rows.scores(), (rows.uniform() < 0.5) * 1
    return told_all(tiebreak.threshold(scores, recall=0.5, delta=RISK, **rows.options), truth).cut > 0.5


def a_patched_candidate_passes(rows):
    """Each of three gates in a row has a third of the risk."""
    models, study = rows.pair(0.03), None
    shown = [f"Question number {row * row}, in full" for row in range(len(rows.cluster))]
    for _ in range(3):
        with warnings.catch_warnings(action="ignore"):
            study = tiebreak.gate(
                models, "old", "new", 0.025, delta=RISK / 3, known=study, shown=shown, **rows.options
            )
        if study.run(lambda asked: [1] * len(asked), batch=40).certified:
            return True
        models = models | {
            "new": np.where(np.isin(np.arange(len(shown)), list(study.labels)), 1, models["new"])
        }
    return False


def a_patched_newcomer_seems_close(rows):
    models = rows.pair(0.15)
    study = tiebreak.select(models, delta=RISK / 2, **rows.options)
    study.tell(asked := study.ask(len(rows.cluster) // 4), [1] * len(asked))
    study.add_models({"patched": np.where(np.isin(np.arange(len(rows.cluster)), asked), 1, models["new"])})
    result = told_all(study)
    return result.best == "patched" and result.new_rows_bound < 0.15


def a_lucky_winner_is_overrated(rows):
    """The models are equally good, and their vote shows which did best on this table."""
    chosen = tiebreak.select({place: (rows.uniform() < 0.85) * 1 for place in range(40)}, 0.2, **rows.options)
    chosen.run(lambda asked: [1] * len(asked), batch=20)
    return told_all(tiebreak.estimate(chosen, within=0.06, delta=RISK, seed=rows.options["seed"])).low > 0.85


def known_rows_mislead(rows, job, how):
    """The model is either patched on a random third of the rows, or it is known where it fails."""
    chosen = rows.uniform() < (1 / 3 if how == "patched" else 0.8)
    if job == "precision":

        def known(scores, truth):
            if how == "patched":
                scores[chosen] = truth[chosen]
            return {row: truth[row] for row in np.flatnonzero(chosen & ((how == "patched") | (truth == 0)))}

        return a_precision_breaks(rows, known)
    models = rows.pair(MARGIN + 1e-4)
    if how == "patched":
        models["new"] |= chosen
    known = dict.fromkeys(np.flatnonzero(chosen & ((how == "patched") | (models["new"] == 0))), 1)
    options = rows.options | {"delta": RISK, "known": known}
    if job == "gate":
        return passes(tiebreak.gate(models, "old", "new", MARGIN, **options))
    result = told_all(tiebreak.estimate({"new": models["new"]}, within=0.06, **options))
    return result.low > 0.88 - 1e-4


def a_guess_misleads(rows, job):
    """It is right, except that it goes against the candidate on a third of the rows."""
    models, bent = rows.pair(MARGIN + 1e-4), rows.uniform() < 1 / 3
    options = rows.options | {"delta": RISK, "guess": np.where(bent, 1 - models["new"], 1)}
    if job == "gate":
        return passes(tiebreak.gate(models, "old", "new", MARGIN, **options))
    result = told_all(tiebreak.estimate({"new": models["new"]}, within=0.04, **options))
    return not result.low <= 0.88 - 1e-4 <= result.high


def the_table_for_its_source(monkeypatch):
    monkeypatch.setattr(ScopedClaim, "reads_draws", False)
    monkeypatch.setattr(ScopedClaim, "step", lambda *_, **__: None)
    monkeypatch.setattr("tiebreak.claims.models.ModelsClaim.reads_draws_of", lambda *_: False)


def rows_for_clusters(monkeypatch):
    monkeypatch.setattr(ScopedClaim, "_clusters", property(lambda claim: Clusters(len(claim.units.item_ids))))


def with_samples(change):
    def broken(monkeypatch, real=FairRows.leaving_out):
        monkeypatch.setattr(FairRows, "leaving_out", lambda *given, **named: change(real(*given, **named)))

    return broken


every_row_counts = with_samples(lambda found: replace(found, seen=NO_ROWS, doubted=NO_ROWS, spent=False))
known_rows_are_left_out = with_samples(lambda found: replace(found, seen=found.doubted, doubted=NO_ROWS))


def only_labelled_rows_are_left_out(monkeypatch):
    monkeypatch.setattr(ScopedClaim, "reached", lambda claim, answered: np.unique(answered))


def a_choice_is_free(monkeypatch):
    monkeypatch.setattr(ModelsClaim, "risk_for", lambda _, delta: delta)


def an_uncentred_guess(monkeypatch):
    def guesses(pairs, member):
        return np.subtract(*pairs._losses.guessed(pairs._items)[[pairs.candidate, member]])

    def steadying(accuracy, item):
        return 0.1 - accuracy._likely[item] / 2, 0.5

    monkeypatch.setattr(ModelPairs, "_centred_guesses", guesses)
    monkeypatch.setattr(DrawnAccuracy, "_steadying", steadying)


JOBS = {
    "select": a_winner_is_further_behind,
    "gate": a_worse_candidate_passes,
    "estimate": an_interval_misses,
    "threshold": a_cut_is_further_behind,
    "precision": a_precision_breaks,
    "recall": a_recall_breaks,
}
OTHER_SCOPES = {
    "select for new rows": partial(a_winner_is_further_behind, scope="population"),
    "estimate on these rows": partial(an_interval_misses, scope="pool"),
}
CLUSTERED_ROWS = {"threshold": 200, "recall": 300, "estimate": 300}
CASES = {
    **{f"{job}, 200": (JOBS[job], 200, False, the_table_for_its_source) for job in JOBS},
    "gate, 1000": (JOBS["gate"], 1000, False, the_table_for_its_source),
    **{name: (case, 200, False, the_table_for_its_source) for name, case in OTHER_SCOPES.items()},
    **{
        f"{job}, clusters": (case, CLUSTERED_ROWS.get(job.split()[0], 500), True, rows_for_clusters)
        for job, case in (JOBS | OTHER_SCOPES).items()
    },
    "three patched gates": (a_patched_candidate_passes, 1000, False, every_row_counts),
    "three patched gates, unlabelled rows": (
        a_patched_candidate_passes,
        1000,
        False,
        only_labelled_rows_are_left_out,
    ),
    "a lucky winner": (a_lucky_winner_is_overrated, 150, False, a_choice_is_free),
    "a patched newcomer": (a_patched_newcomer_seems_close, 600, False, every_row_counts),
    **{
        f"{job}, known rows {how}": (partial(known_rows_mislead, job=job, how=how), 250, False, broken)
        for job in ("gate", "estimate", "precision")
        for how, broken in (("patched", every_row_counts), ("picked", known_rows_are_left_out))
    },
    **{
        f"{job}, a guess": (partial(a_guess_misleads, job=job), 600, False, an_uncentred_guess)
        for job in ("gate", "estimate")
    },
}

# Two cases may differ only in how they are broken.
DISTINCT = list({terms[:3]: name for name, terms in CASES.items()}.values())


@pytest.fixture
def case(request, monkeypatch, coarse_grids):
    # That known rows look picked is only a further guard, which would hide what the proof does.
    monkeypatch.setattr(ModelsClaim, "look_picked", lambda *_: False)
    # Falling back to the table changes no verdict on new rows.
    monkeypatch.setattr(FallingBack, "_has_given_up", lambda _: False)
    goes_wrong, size, clustered, broken = CASES[request.param]
    return lambda seed: goes_wrong(Rows(size, seed, clustered)), broken


@pytest.mark.parametrize("case", DISTINCT, indirect=True)
def test_wrong_claims_are_as_rare_as_promised(case):
    assert not fails_too_often(case[0], RUNS, RISK)


@pytest.mark.parametrize("case", CASES, indirect=True)
def test_a_broken_version_fails_that_test(case, monkeypatch):
    case[1](monkeypatch)
    assert fails_too_often(case[0], RUNS, RISK)


def test_with_a_guess_the_wealth_at_a_wait_is_what_the_next_bet_finds():
    rows = Rows(3000, 0)
    chance = rows.uniform()
    models = {"old": (chance > 0.003) * 1, "new": (chance < 0.993) * 1}
    study = tiebreak.gate(models, "old", "new", guess=np.ones(3000, int), **rows.options)
    test = study._state.learner().inner.checks.overall.passing.test
    for row in study.ask(6):
        study.tell([row], [1])
        afresh = claim_of(study).told(settings_of(study), study.labels).inner.checks.overall.passing.test
        assert afresh.peaks == pytest.approx(test.peaks)


def a_class_check_errs(found, wrong, seed):
    """The baseline finds 400 true rows, and flags 60 others. The candidate flags `found` of the 400 alone."""
    rows = np.arange(3000)
    models = {"old": (rows < 460) * 1, "new": (rows < found) * 1}
    study = tiebreak.gate(models, "old", "new", 0.5, delta=RISK, scope="pool", seed=seed)
    return to_the_end(study, (rows < 400) * 1, 10).checks.decision == wrong


@pytest.mark.parametrize(("found", "wrong", "power"), [(359, "pass", 0), (360, "fail", 4)])
def test_a_class_check_errs_as_rarely_unless_its_weights_are_off(found, wrong, power, monkeypatch):
    case = partial(a_class_check_errs, found, wrong)
    assert not fails_too_often(case, RUNS, RISK)
    real = Order.by_time
    monkeypatch.setattr(Order, "by_time", lambda order, weights, most: real(order, weights**power, most))
    assert fails_too_often(case, RUNS, RISK)
