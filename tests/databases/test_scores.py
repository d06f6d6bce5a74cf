"""A threshold on a table whose ranks are counted at only some scores."""

import numpy as np
import pyarrow as pa
import pytest
from warehouses import count_coarsely, oracle_for

import tiebreak
from tiebreak.study.loop import claim_of

pytestmark = pytest.mark.usefixtures("coarse_grids")

ROWS = 3_000
RANDOM = np.random.default_rng(0)
SMOOTH = RANDOM.normal(size=ROWS)
SCORES = {
    "smooth": SMOOTH,
    "single precision": SMOOTH.astype(np.float32),
    "mostly tied": np.where(abs(SMOOTH) < 0.8, -0.0, SMOOTH),
    "whole": (3 * SMOOTH).astype(np.int64),
    "extreme": np.where(SMOOTH < -2, -np.inf, 10 ** (40 * SMOOTH)),
}
TRUTH = SMOOTH + RANDOM.normal(size=ROWS) / 2 > 0.3


def table_of(scores):
    return pa.table({"id": np.arange(len(scores)), "risk": scores, "truth": TRUTH[: len(scores)].astype(int)})


@pytest.mark.parametrize("kind", SCORES)
def test_every_knot_has_its_exact_ranks(kind, folders, monkeypatch):
    count_coarsely(monkeypatch)
    study = tiebreak.threshold(folders.hold(table_of(SCORES[kind])), 0.05, score="risk", ids="id")
    job = claim_of(study)
    knots, ordered = job.ordered_scores, np.sort(SCORES[kind].astype(float))
    found = knots[np.arange(ROWS)]
    assert (found >= ordered).all() and (knots[0], knots[-1], len(knots)) == (ordered[0], ordered[-1], ROWS)
    for side in ("left", "right"):
        assert (knots.searchsorted(found, side) == ordered.searchsorted(found, side)).all()
    assert knots.widest_gap == (0 if kind == "whole" else 3)
    (referee,) = study._state.learner().referees
    cuts = referee.candidates
    assert (cuts.ranks == ordered.searchsorted([cuts.choice(each) for each in range(len(cuts.ranks))])).all()
    assert (cuts.below[1:-1:2] == ordered.searchsorted(cuts._separators)).all()
    for cut in np.unique(found)[1:].tolist():
        assert ((ordered >= float(job.cut_text(cut))) == (ordered >= cut)).all()


@pytest.mark.parametrize("kind", ["smooth", "mostly tied"])
@pytest.mark.parametrize("promise", ["precision", "recall"])
def test_with_every_label_no_claim_goes_past_the_truth(kind, promise, folders, monkeypatch):
    """The best cut then mostly lies between two knots."""
    count_coarsely(monkeypatch)
    scores = SCORES[kind]
    table, cuts = table_of(scores), np.unique(scores)
    flagged, caught = ((scores[among] >= cuts[:, None]).sum(axis=1) for among in (slice(None), TRUTH))
    table = table.append_column("gold", table["truth"])
    source = folders.hold(table)
    for target in (0.8, 0.85, 0.9):
        result = tiebreak.threshold(
            source, score="risk", ids="id", known="gold", scope="pool", **{promise: target}
        ).result()
        reaching = flagged[caught >= target * (flagged if promise == "precision" else TRUTH.sum())]
        assert (
            result.certified and result.flagged == (scores >= result.cut).sum() and result.flagged in reaching
        )
        assert (
            result.best_flagged >= reaching.max()
            if promise == "precision"
            else result.best_flagged <= reaching.min()
        )


def test_a_rare_class_is_fetched_although_a_uniform_sample_would_miss_it(folders, monkeypatch):
    scores = np.random.default_rng(1).random(200_000)
    table = pa.table({"id": np.arange(len(scores)), "risk": scores, "truth": scores > 0.998})
    study = tiebreak.threshold(
        folders.hold(table), score="risk", precision=0.9, ids="id", scope="pool", seed=0
    )
    assert set(np.flatnonzero(scores > 0.998).astype(str)) < set(study.ids)
    fetched = claim_of(study).source.draws[0].fetched
    set_aside = (fetched.places >= fetched.tail).sum()
    assert len(study.ids) - set_aside < 50_000 and set_aside < 51_000
    result = study.run(oracle_for(study, table), batch=100)
    assert result.certified and result.flagged > 380 and "refills" not in claim_of(study).options


@pytest.mark.parametrize("bad", [None, np.nan, np.inf])
def test_a_missing_score_is_refused(folders, bad):
    with pytest.raises(tiebreak.TiebreakError, match="empty or no number on 1 row"):
        tiebreak.threshold(folders.hold(table_of([0.1, bad, 0.3])), score="risk", ids="id")


def test_an_epsilon_finer_than_the_knots_is_refused(folders, monkeypatch):
    count_coarsely(monkeypatch)
    source = folders.hold(table_of(SMOOTH))
    with pytest.raises(tiebreak.TiebreakError, match=r"Give 0\.003 or more"):
        tiebreak.threshold(source, 0.001, score="risk", ids="id")
    study = tiebreak.threshold(source, 0.003, score="risk", ids="id")
    with pytest.raises(tiebreak.TiebreakError, match=r"Give 0\.003 or more"):
        study.retarget(0.002)
    assert study.result().epsilon == 0.003
