"""What a threshold says beside its claim: names, bounds, warnings and prices."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pools import noisy_scores

import tiebreak
from tiebreak.claims.threshold.price import recall_price
from tiebreak.claims.threshold.scored import ScoredClaim, shortest_number, span
from tiebreak.study.loop import claim_of

SCORES, TRUTH = noisy_scores(rows=3000)
RARE = np.linspace(0, 1, 5000) ** 900
RARE_TRUTH = (np.arange(5000) >= 4995).astype(int)
KINDS = [{"epsilon": 0.05}, {"precision": 0.8}, {"recall": 0.8}]


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.usefixtures("coarse_grids")
def test_every_result_bounds_its_cut_outside_the_claim(kind, scope):
    study = tiebreak.threshold(SCORES, seed=0, scope=scope, **kind)
    assert (study.result().precision_bounds, study.result().recall_bounds) == (None, None)
    result = study.run(TRUTH.take, 100, 600)
    flagged = result.cut <= SCORES
    assert 0 < result.precision_bounds[0] <= TRUTH[flagged].mean() <= result.precision_bounds[1]
    assert 0 < result.recall_bounds[0] <= flagged[TRUTH == 1].mean() <= result.recall_bounds[1]
    name = "precision" if "recall" in kind else "recall"
    assert f"its {name} is {span(getattr(result, f'{name}_bounds'))}." in str(result)
    assert "its own 5% chance of error" in str(result)
    assert not result.certificate().keys() & {"precision_bounds", "recall_bounds", "score", "cut_text"}


def test_bounds_are_worked_out_once_when_read_and_from_the_labels_of_their_moment(monkeypatch):
    calls, curve = [], ScoredClaim.curve
    monkeypatch.setattr(ScoredClaim, "curve", lambda *given: calls.append(1) or curve(*given))
    study = tiebreak.threshold(SCORES, seed=0)
    early, twin = study.run(TRUTH.take, 50, 100), study.result()
    assert early.measure.bound > 0
    assert not calls
    read = twin.to_dict()
    assert len(calls) == 1
    study.run(TRUTH.take, 50, 200)
    assert pickle.loads(pickle.dumps(early)).to_dict() == read


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.usefixtures("coarse_grids")
def test_sentences_use_the_name_and_a_short_number(kind, tmp_path):
    study = tiebreak.threshold(pd.Series(SCORES, name="<b>risk"), scope="pool", seed=0, **kind)
    result = study.run(TRUTH.take, 100, 300)
    assert f"'<b>risk' >= {result.cut_text} " in result.statement
    assert result.headline == f"Cut '<b>risk' at {result.cut_text}"
    assert len(result.cut_text) <= 7
    assert (float(result.cut_text) <= SCORES).sum() == result.flagged
    study.report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert f"&lt;b&gt;risk&#39; ≥ {result.cut_text}<" in page
    assert "<b>risk" not in page
    assert "Proved bands around" in page


def test_a_cut_for_the_source_is_not_shortened():
    result = tiebreak.threshold({"risk": SCORES}, 0.1, score="risk", scope="population", seed=0).run(
        TRUTH.take, 50
    )
    assert f"risk >= {result.cut!r} " in result.statement


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_the_short_number_lies_between_the_neighbours(pair):
    assert min(pair) < float(shortest_number(*sorted(pair))) <= max(pair)


def test_short_numbers():
    pairs = [(0.4312, 0.4519), (-0.27, -0.19), (-3.0, 2.0), (6.0, 7.0), (float(np.float32(0.9)), 0.953)]
    assert [shortest_number(*pair) for pair in pairs] == ["0.45", "-0.2", "0", "7", "0.95"]


@pytest.mark.usefixtures("coarse_grids")
def test_a_rare_class_is_warned_of_first_unless_epsilon_was_chosen(tmp_path):
    study = tiebreak.threshold(RARE, seed=1)
    result = study.run(RARE_TRUTH.take, 10)
    chosen = tiebreak.threshold(RARE, 0.01, seed=1).run(RARE_TRUTH.take, 10)
    assert result.certificate() == chosen.certificate()
    assert str(chosen).startswith("Certified")
    assert "constant rule" in chosen.warnings[0]
    study.report(tmp_path / "r.html")
    report = (tmp_path / "r.html").read_text("utf-8").partition("<main")[2]
    for text in (str(result), report, result._repr_html_(), result.to_markdown(), str(study.verify())):
        assert text.index("constant rule") < text.index("--precision") < text.index("Certified")
        assert text.count("constant rule") == 1
    study.retarget(0.02)
    assert str(study.result()).startswith("Certified")


@pytest.mark.parametrize(("scale", "words"), [(1, "precision at only about 13%"), (100, "may be very poor")])
def test_a_poor_precision_is_named_though_no_flagged_row_has_a_label(scale, words):
    scores = scale * np.repeat([0, 0.01, 1], [4960, 35, 5])
    job = claim_of(study := tiebreak.threshold(scores, seed=1))
    study.tell(range(60), [0] * 60)
    warnings, _ = job._constant_rule_advice(40, study._state.progress("certified"))
    assert "Of the 40 rows that this cut flags, 0 had a label" in warnings[0]
    assert words in warnings[0]


def test_the_price_of_recall_is_the_share_that_one_miss_too_many_cannot_escape():
    price = recall_price(50_000, 50, 0.9, 400, 0.05, population=False)
    assert price.labels == pytest.approx(49_950 * (1 - 0.05 ** (1 / 6)), rel=0.03)
    assert price.affordable is None
    offers = [recall_price(50_000, 500, 0.9, n, 0.05, population=False).affordable for n in (3000, 9000)]
    assert 0 < offers[0] < offers[1] < 1


def test_a_study_gives_the_price_only_where_recall_is_dear():
    dear = tiebreak.threshold(RARE, recall=0.9, budget=100, seed=0).run(RARE_TRUTH.take, 50)
    assert "An estimate" in dear.warnings[0]
    assert "A budget of 100 labels" in dear.warnings[0]
    assert tiebreak.threshold(SCORES, recall=0.9, budget=100, seed=0).run(TRUTH.take, 50).warnings == ()


@pytest.mark.parametrize("scope", ["pool", "population"])
@pytest.mark.parametrize("promise", ["precision", "recall"])
def test_a_plan_prices_a_promise(promise, scope):
    poor, rich = (tiebreak.plan(SCORES, budget=n, scope=scope, **{promise: "90%"}) for n in (0, 2000))
    labels = [each.labels for each in rich.forecasts]
    assert labels == sorted(labels) != labels[::-1]
    assert poor.forecasts[0].affordable is None
    assert rich.forecasts[0].affordable > 0.9
    assert "These are estimates" in str(rich)
