import pickle
import shutil

import numpy as np
import pytest
from commands import run
from saved_studies import alter, fact, sql

import tiebreak
from tiebreak.training import fitter
from tiebreak.training.features import matrix

pytestmark = pytest.mark.usefixtures("few_trees")

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(2, size=300)
TEXTS = [" ".join(f"wörd{n}" for n in RANDOM.integers(60, size=6) + 40 * code) for code in TRUTH]
SIZES = RANDOM.normal(size=300) + TRUTH


@pytest.fixture(autouse=True)
def computed(monkeypatch):
    """The number of rows each time that features are computed. Even these few rows get a cache."""
    sizes, transform = [], matrix.Features.transform

    def counting(self, items, embeddings=None):
        sizes.append(len(items))
        return transform(self, items, embeddings)

    monkeypatch.setattr(fitter, "_FEWEST_TO_KEEP", 0)
    monkeypatch.setattr(matrix.Features, "transform", counting)
    return sizes


@pytest.fixture
def path(tmp_path):
    tiebreak.train(TEXTS, seed=0, path=tmp_path / "a.tiebreak")
    return tmp_path / "a.tiebreak"


def cache(path):
    return path.with_name(f"{path.name}-cache")


def one_round(study):
    study.tell(rows := study.ask(20), TRUTH[rows])
    return study.ask(20)


@pytest.mark.parametrize("items", [TEXTS, {"text": TEXTS, "size": SIZES}, {"size": SIZES}])
def test_a_reloaded_study_computes_no_features_and_does_just_as_an_open_one(
    items, tmp_path, computed, monkeypatch
):
    path = tmp_path / "a.tiebreak"
    stayed_open, _ = (tiebreak.train(items, seed=0, budget=25, path=place) for place in (None, path))
    computed.clear()
    monkeypatch.setattr(matrix._Text, "__init__", None)
    for _ in range(2):
        assert one_round(tiebreak.load(path)) == one_round(stayed_open)
    assert tiebreak.load(path).export().equals(stayed_open.export())
    model = pickle.loads(pickle.dumps(tiebreak.load(path).result().model))
    assert computed == []
    np.testing.assert_array_equal(model.predict_proba(items), stayed_open.result().model.predict_proba(items))


def flip_a_bit(path, _):
    content = bytearray(cache(path).read_bytes())
    content[len(content) // 2] ^= 1
    cache(path).write_bytes(content)


def take_anothers(path, _):
    tiebreak.train(TEXTS[::-1], seed=0, path=path.with_name("other"))
    shutil.copy(cache(path.with_name("other")), cache(path))


def back_to_format_1(path, _):
    options = fact(path, "settings")["options"]
    alter(path, "settings", options={name: value for name, value in options.items() if name != "test"})
    sql(path, "DROP TABLE seals")
    sql(path, "PRAGMA user_version = 1")
    cache(path).unlink()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path, _: cache(path).unlink(),
        lambda path, _: cache(path).write_bytes(cache(path).read_bytes()[:-15]),
        lambda path, _: cache(path).write_bytes(b""),
        lambda _, patch: patch.setattr(fitter, "REVISION", 0),
        flip_a_bit,
        take_anothers,
        back_to_format_1,
    ],
)
def test_a_missing_damaged_or_stale_cache_is_rebuilt_once(path, spoil, computed, monkeypatch):
    spoil(path, monkeypatch)
    computed.clear()
    for _ in range(2):
        tiebreak.load(path).tell(rows := tiebreak.load(path).ask(20), TRUTH[rows])
        assert tiebreak.load(path).result().model.predict(TEXTS[:1]) == TRUTH[0]
    assert computed == [300, 1, 1]


def test_a_study_goes_on_where_no_cache_can_be_written(path):
    cache(path).unlink()
    cache(path).mkdir()
    assert one_round(tiebreak.load(path)) == one_round(tiebreak.train(TEXTS, seed=0))


def test_the_cache_is_no_more_readable_than_the_study(path):
    cache(path).unlink()
    path.chmod(0o600)
    one_round(tiebreak.load(path))
    assert cache(path).stat().st_mode == path.stat().st_mode


def test_verify_neither_needs_nor_writes_a_cache(path):
    assert tiebreak.load(path).run(TRUTH.__getitem__, batch=50).certified
    printed = run("verify", path).stdout
    cache(path).unlink()
    assert run("verify", path).stdout == printed
    assert not cache(path).exists()
