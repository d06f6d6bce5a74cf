import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pools import noisy_scores
from scipy.stats import hypergeom

from tiebreak.stats.curve import Curve, least_hits
from tiebreak.stats.order import Order
from tiebreak.stats.shuffle import shuffle

NOBODY = np.empty(0, dtype=np.int64)


def band(scores, truth, rows, cuts, key="key", known=NOBODY, delta=0.2, population=False):
    rows = np.union1d(rows, known).astype(np.int64)[::-1]
    order = Order.shuffled(key, len(scores))
    found = Curve(
        scores, np.sort(scores), order, (rows, truth[rows]), known, population=population, delta=delta
    )
    return np.array(found.band(cuts))


def true_curves(scores, truth, cuts):
    flagged = scores >= cuts[:, None]
    caught = flagged @ truth
    return np.array([caught / flagged.sum(axis=1), caught / truth.sum()])


def holds(found, true):
    return bool(((found[:, 0] <= true + 1e-12) & (true <= found[:, 1] + 1e-12)).all())


def test_the_least_total_is_the_first_that_is_not_ruled_out():
    cases = [(size, n, k) for size in (1, 7, 60) for n in range(size + 1) for k in range(n + 1)][::3]
    expected = [
        (hypergeom.pmf(k, size, np.arange(size + 1), n) > 0.07 / (n + 1)).argmax() for size, n, k in cases
    ]
    assert least_hits(*np.array(cases).T, 0.07).tolist() == expected


def test_one_range_errs_rarely_however_long_it_is_watched():
    """A bound that is exact for one planned look fails this."""
    rng, drawn, values = np.random.default_rng(0), np.arange(1, 501), np.arange(500) < 200
    hits = np.array([rng.permutation(values).cumsum() for _ in range(300)])
    assert (least_hits(np.array(500), drawn, hits, 0.1) > 200).any(axis=1).mean() <= 0.1
    assert (hypergeom.sf(hits[:40, ::5] - 1, 500, 200, drawn[::5]) <= 0.1).any(axis=1).mean() > 0.3


@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from([None, 1, 2, 12]))
def test_every_label_gives_the_exact_curves_and_skips_count_against_each_bound(seed, rows, levels):
    scores, truth = noisy_scores(seed, rows, levels)
    truth[0] = 1
    cuts, everyone = np.unique(scores), np.arange(rows)
    true = true_curves(scores, truth, cuts)
    assert band(scores, truth, everyone, cuts) == pytest.approx(np.stack([true, true], axis=1))
    skipped = (everyone % 4 == 3) & (everyone > 0)
    found = band(scores, np.where(skipped, -1, truth), everyone, cuts, known=everyone[::5], delta=1e-9)
    for filling in (0, 1, scores > scores.mean(), scores < scores.mean()):
        assert holds(found, true_curves(scores, np.where(skipped, filling, truth), cuts))


def failures(population=False, runs=40):
    """Labels are a sample, every positive in one stretch, and known ones that are all positive."""
    wrong, cuts = 0, np.linspace(0, 0.98, 50)
    for seed in range(runs):
        scores, truth = noisy_scores(seed, 1500)
        chosen = np.flatnonzero((truth == 1) & (scores > 0.3) & (scores < 0.5))
        rows = np.append(shuffle(str(seed), 1500)[: 1500 if population else 500], chosen)
        known = np.flatnonzero(truth)[:300]
        found = band(scores, truth, rows, cuts, str(seed), known, population=population)
        true = np.array([(1 + cuts) / 2, 1 - cuts**2]) if population else true_curves(scores, truth, cuts)
        wrong += not holds(found, true)
        assert (found[:, 1, 25] - found[:, 0, 25] < 0.4).all()
    return wrong / runs


@pytest.mark.parametrize("population", [False, True])
def test_the_whole_band_errs_at_most_delta(population):
    assert failures(population) <= 0.2


def test_reading_past_an_unlabelled_row_would_fail(monkeypatch):
    places = Curve._places
    monkeypatch.setattr(Curve, "_places", lambda *given: (places(*given)[0], places(*given)[1] + 1500))
    assert failures(runs=10) > 0.5


def test_taking_the_pool_for_its_source_would_fail(monkeypatch):
    monkeypatch.setattr(Curve, "_masses", lambda _, least, most, __: np.array([least, most], dtype=float))
    assert failures(population=True, runs=10) > 0.5
