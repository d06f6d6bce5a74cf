"""The shuffle of a table in an engine is fair on patterned ids, and the same everywhere."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import chi2

import tiebreak
from tiebreak.engines import places
from tiebreak.engines.answers import PairsCensus
from tiebreak.engines.opening import engine_of
from tiebreak.engines.places import STEP, Hashing
from tiebreak.stats.order import WHOLE
from tiebreak.study.loop import claim_of

COUNT = np.arange(1 << 13)
NUMBERS = {
    "consecutive": COUNT,
    "around zero": COUNT - len(COUNT) // 2,
    "thousands": COUNT * 1_000,
    "high bits": COUNT << 32,
    "top bits": (COUNT - len(COUNT) // 2) << 50,
    "equal halves": COUNT << 32 | COUNT,
    "steps of the prime": COUNT * (2**32 - 5),
    "time and machine": (1_700_000_000_000 + COUNT // 16) << 22 | COUNT % 16 << 12,
}
TEXTS = {"text": [f"row-{n:06}" for n in COUNT], "numerals": list(map(str, COUNT))}
KEYS = [f"{seed}/table" for seed in range(200)]
LEAST_CHANCE = 1e-5


def shares(pattern):
    """Keys by ids: each place, from 0 to 1."""
    if pattern in NUMBERS:
        ids = NUMBERS[pattern].tolist()
        return np.array([places.mixed(key, ids) for key in KEYS]) / (WHOLE // STEP)
    return np.array([Hashing(whole_ids=False).places(key, TEXTS[pattern]) for key in KEYS[:40]]) / WHOLE


def unevenness(cells, size):
    """Each key's chi-square, as a chance. Rows that are spread too evenly are no random sample either."""
    counts, expected = np.array([np.bincount(each, minlength=size) for each in cells]), cells.shape[1] / size
    found = ((counts - expected) ** 2).sum(axis=1) / expected
    below = chi2.cdf(found, size - 1)
    together = chi2.cdf(found.sum(), len(found) * (size - 1))
    return min(below.min() * len(found), (1 - below.max()) * len(found), together, 1 - together)


def least_chance(found):
    """Of several statistics, for independent and uniform places."""
    chances = [unevenness((found * 256).astype(int), 256)]
    # Rows that are neighbours, or differ in one or two bits of their number, must be unrelated.
    for low, high in [(1, 2), (1, 64), (16, 32), (1024, 4096)]:
        first = COUNT[COUNT & (low | high) == 0]
        quarters = [(found[:, first + offset] * 4).astype(int) for offset in (0, low, high, low + high)]
        chances.append(unevenness(sum(each << 2 * n for n, each in enumerate(quarters)), 256))
    # So must two keys' orders be.
    chances.append(unevenness((found[::2] * 16).astype(int) * 16 + (found[1::2] * 16).astype(int), 256))
    # The first rows, which are all that a study reads, must fall in any set as a random sample's would.
    heads = found.argpartition(128, axis=1)[:, :128]
    chances += [unevenness(heads % 8, 8), unevenness(heads // 1024, 8)]
    return min(chances)


@pytest.mark.parametrize("pattern", [*NUMBERS, *TEXTS])
def test_patterned_ids_get_places_like_random_ones(pattern):
    assert least_chance(shares(pattern)) > LEAST_CHANCE


@pytest.mark.parametrize("rounds", [1, 2])
def test_fewer_rounds_would_show(rounds, monkeypatch):
    keys = places._round_keys
    idle = [(0, 1)] * (5 - rounds)
    monkeypatch.setattr(places, "_round_keys", lambda key: keys(key)[:rounds] + idle)
    assert least_chance(shares("consecutive")) < LEAST_CHANCE


def assert_fetches_what_python_places_first(holder, ids, monkeypatch):
    monkeypatch.setattr("tiebreak.engines.answers._ROWS", len(ids) // 2)
    source = holder.hold(pa.table({"id": ids, "a": np.arange(len(ids)) % 2}))
    study = tiebreak.estimate(source, "a", ids="id", seed=0)
    claim, names = claim_of(study), list(map(str, ids.to_pylist()))
    first = claim.source.draws[0].places(claim.key, names) < claim.data["depths"][0]
    assert 0 < first.sum() < len(ids) and set(study.ids) == set(np.array(names)[first])
    return claim.key


@pytest.mark.parametrize("kind", ["wide", "short", "text"])
def test_every_engine_computes_the_same_places(warehouse, folders, monkeypatch, kind):
    ids = {
        "wide": pa.array(
            [end + step * n for end, step in [(-(2**63), 3), (2**63 - 1, -3)] for n in range(60)]
        ),
        "short": pa.array(range(-100, 100), pa.int8()),
        "text": pa.array([f"é{n}" for n in range(100)]),
    }[kind]
    keys = {assert_fetches_what_python_places_first(each, ids, monkeypatch) for each in (warehouse, folders)}
    assert len(keys) == 1


def test_unsigned_ids_may_pass_the_signed_range(folders, monkeypatch):
    ids = pa.array([*range(4_100), *range(2**64 - 100, 2**64)], pa.uint64())
    assert_fetches_what_python_places_first(folders, ids, monkeypatch)


@pytest.mark.parametrize(("last", "fault"), [(-33, "the id '-33' is repeated"), (None, "an id is empty")])
def test_bad_numbers_are_refused_though_the_models_agree_on_them(warehouse, last, fault):
    table = pa.table({"id": [*range(-50, 50), last], "a": [1] + [0] * 100, "b": [0] * 101})
    with pytest.raises(tiebreak.TiebreakError, match=fault):
        tiebreak.select(warehouse.hold(table), ids="id")


def test_values_that_trade_rows_between_two_queries_are_noticed(warehouse, monkeypatch):
    columns = {"id": [1, 2, 3], "a": [0, 1, None], "b": [1, 0, 1]}
    source = {"ids": "id", "shown": {}, "models": ["a", "b"], "guess": None, "classes": [0, 1]}
    engine = engine_of(warehouse.hold(pa.table(columns)))
    survey = PairsCensus({"scope": "pool", "source": source}).survey(engine)
    assert survey.still_holds()
    for change in ({"b": [0, 1, 1]}, {"a": [0, 1, 1], "b": [1, 0, None]}):
        other = engine_of(warehouse.hold(pa.table(columns | change)))

        def elsewhere(query, other=other):
            query = query.copy()
            query.from_(other.select("*").args["from_"].this, copy=False)
            return other.execute(query)

        monkeypatch.setattr(engine, "execute", elsewhere)
        assert not survey.still_holds()
