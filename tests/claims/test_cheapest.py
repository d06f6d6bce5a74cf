"""The cheapest model that is good enough."""

import numpy as np
import pyarrow as pa
import pytest
from commands import refusal, result_of, run, spam_rows, write_csv
from error_rates import fails_too_often, to_the_end
from pools import model_gaps, noisy_models
from saved_studies import alter
from warehouses import folder_of

import tiebreak
from tiebreak import SKIP, TiebreakError, VerificationError
from tiebreak.claims.select import cheapest
from tiebreak.study.loop import claim_of

NAMES = ("tiny", "small", "medium", "large")
PRICES = dict(zip(NAMES, (0, 1, 4, 12), strict=True))
PREDICTIONS, TRUTH = noisy_models(rows=4000, errors=(0.4, 0.25, 0.105, 0.1))
MODELS = dict(zip(NAMES, PREDICTIONS.T, strict=True))


def finished(models=MODELS, prices=PRICES, **options):
    study = tiebreak.select(models, "5%", prices=prices, seed=0, **options)
    study.run(TRUTH.take, 20)
    return study


@pytest.mark.parametrize("options", [{}, {"scope": "population"}, {"guess": TRUTH}, {"known": {0: TRUTH[0]}}])
def test_it_names_a_good_model_and_rules_out_the_cheaper_ones(options):
    result = finished(**options).result()
    assert result.certified and result.best == "medium" and result.labels_used < 1000
    assert set(result.beaten_by) == {"tiny", "small"} and result.prices == PRICES
    assert "every cheaper model ('tiny', 'small') is more than 2.5 points" in result.statement


def test_it_works_on_grades():
    outputs = {name: [f"{name} {item}" for item in range(len(TRUTH))] for name in NAMES}
    study = tiebreak.select(outputs, "8%", grades=["fail", "pass"], prices=PRICES, seed=0)

    def grade(rows):
        texts = (shown["output"].split() for shown in study.shown(rows))
        return ["pass" if MODELS[name][int(item)] == TRUTH[int(item)] else "fail" for name, item in texts]

    assert study.run(grade, 20).best == "medium" and study.verify()


def test_the_command_takes_a_file_or_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("pool.csv", spam_rows())
    folder_of(pa.Table.from_pylist(spam_rows()), tmp_path / "folder")
    for table in ("pool.csv", "folder"):
        words = ["--prices", "poor=0.5, fair=1,good=12", "--epsilon", "4%", "--truth", "truth", "--seed", 0]
        result = result_of("select", table, *words, "--study", f"{table}.tiebreak")
        assert (result["best"], set(result["beaten_by"])) == ("good", {"poor", "fair"})
        run("verify", f"{table}.tiebreak")


def test_the_cheaper_of_two_twins_wins_and_the_better_of_two_at_one_price():
    twins = {"dear": MODELS["large"], "cheap": MODELS["large"]}
    assert finished(twins, {"dear": 2, "cheap": 1}).result().best == "cheap"
    result = finished(prices=dict.fromkeys(NAMES, 1)).result()
    assert result.best in ("medium", "large") and "no model is cheaper" in result.statement


def test_a_smaller_epsilon_may_call_for_a_dearer_model():
    study = tiebreak.select(
        {name: MODELS[name] for name in ("small", "large")}, "40%", prices={"small": 1, "large": 2}, seed=0
    )
    assert study.run(TRUTH.take, 20).best == "small"
    study.retarget("5%")
    assert study.run(TRUTH.take, 20).best == "large" and study.verify()


def test_many_skips_end_it_without_a_claim_to_the_target():
    study = tiebreak.select(MODELS, "2%", prices=PRICES, seed=0)
    result = study.run(lambda rows: [SKIP if row % 2 else TRUTH[row] for row in rows], 20)
    assert result.status == "conditional" and result.gap_bound > 0.02
    assert "so far" in result.statement and "can't tell" in result.warnings[0]


def test_one_skip_is_not_blamed_for_too_few_rows():
    study = tiebreak.select(
        {name: MODELS[name][:300] for name in NAMES}, prices=PRICES, scope="population", seed=0
    )
    study.tell(study.ask(), [SKIP])
    assert study.run(TRUTH.take, 20).status == "exhausted"


def test_the_report_says_what_ruled_out_each_cheaper_model(tmp_path):
    finished().report(page := tmp_path / "page.html")
    assert page.read_text(encoding="utf-8").count("ruled out by") == 2


def test_a_forged_rival_does_not_verify(tmp_path):
    finished(path=(path := tmp_path / "prices.tiebreak"))
    alter(path, "claim", beaten_by={"tiny": "medium", "small": "tiny"})
    with pytest.raises(VerificationError):
        tiebreak.load(path).verify()


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        ({"tiny": 1}, "'small' has no price"),
        (PRICES | {"huge": 1}, "'huge' is no model"),
        (PRICES | {"tiny": -1}, "from 0 up"),
        (PRICES | {"tiny": float("nan")}, "price of 'tiny'"),
        ([1, 2, 3, 4], "give each model a number"),
    ],
)
def test_bad_prices_are_refused(prices, message):
    with pytest.raises(TiebreakError, match=message):
        tiebreak.select(MODELS, prices=prices)


@pytest.mark.parametrize("prices", ["good=$1,fair=2", "good", "good=1,good=2"])
def test_badly_typed_prices_are_refused(prices):
    assert "--prices" in refusal("select", "pool.csv", "--prices", prices)


DELTA, EPSILON, ROWS, RUNS = 0.2, 0.04, 1000, 60


def behind_the_last(gaps, disputed=200):
    """Models that each make so many more mistakes than the last one. The truth is all zeros."""
    rng = np.random.default_rng(0)
    predictions = np.tile((np.arange(ROWS) < ROWS // 2).astype(int)[:, None], len(gaps) + 1)
    for model, gap in enumerate(gaps):
        predictions[rng.choice(ROWS // 2, disputed, replace=False), model] = 0
        predictions[ROWS // 2 + rng.choice(ROWS // 2, disputed + gap, replace=False), model] = 1
    return predictions


def is_wrong(predictions, seed, scope="pool", first=EPSILON):
    """In population scope the study sees a sample of the rows. `first` is the ε that it starts with."""
    prices, sample = dict(enumerate(range(predictions.shape[1]))), predictions
    if scope == "population":
        sample = predictions[np.random.default_rng(seed).integers(ROWS, size=3 * ROWS)]
    study = tiebreak.select(sample, first, prices=prices, delta=DELTA, scope=scope, seed=seed)
    if first != EPSILON:
        study.retarget(EPSILON)
    learner = to_the_end(study, np.zeros(len(sample), dtype=np.int32), 150)
    gaps = model_gaps(predictions, np.zeros(ROWS, dtype=int))
    assert type(claim_of(study)) is cheapest.CheapestClaim
    best = learner.decision.choice[0]
    claims_gap = scope == "pool" or learner.decision.certified  # a sample may run out first
    return (claims_gap and gaps[best] > EPSILON + 1e-9) or (gaps[:best] <= EPSILON / 2 + 1e-9).any()


def cheap_models_just_past_epsilon(seed, **options):
    return is_wrong(behind_the_last([41, 41, 41]), seed, **options)


def a_cheap_model_at_exactly_half_with_many_rivals(seed, **options):
    return is_wrong(behind_the_last([20, 0, 0, 0, 0]), seed, **options)


def just_past_epsilon_in_a_population(seed):
    return cheap_models_just_past_epsilon(seed, scope="population")


def at_exactly_half_in_a_population(seed):
    return a_cheap_model_at_exactly_half_with_many_rivals(seed, scope="population")


def at_exactly_half_of_a_later_epsilon(seed):
    return a_cheap_model_at_exactly_half_with_many_rivals(seed, first=2 * EPSILON)


# Each case, with the share of δ that guards it and a value that overspends it.
CASES = {
    cheap_models_just_past_epsilon: ("_GAP", 12),
    a_cheap_model_at_exactly_half_with_many_rivals: ("_FIRST", 12),
    just_past_epsilon_in_a_population: ("_GAP", 12),
    at_exactly_half_in_a_population: ("_FIRST", 12),
    at_exactly_half_of_a_later_epsilon: ("_LATER", 12 * 6),  # it is split between the six models
}


@pytest.mark.parametrize("case", CASES)
def test_wrong_certificates_are_as_rare_as_promised(case):
    assert not fails_too_often(case, RUNS, DELTA)


@pytest.mark.parametrize("case", CASES)
def test_they_are_not_if_delta_is_overspent(case, monkeypatch):
    monkeypatch.setattr(cheapest, *CASES[case])
    assert fails_too_often(case, RUNS, DELTA)
