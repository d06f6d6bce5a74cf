import numpy as np
import pytest

import tiebreak
from tiebreak.training import fitter
from tiebreak.training.features.embeddings import embed

MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def folder():
    hub = pytest.importorskip("huggingface_hub", reason="the embed extra is not installed")
    try:
        return hub.snapshot_download(MODEL, allow_patterns=["tokenizer.json", "onnx/model.onnx"])
    except Exception as error:
        pytest.skip(f"cannot download {MODEL}: {error}")


def test_texts_alike_in_meaning_are_close_by_name_and_by_folder(folder):
    texts = ["my cat is asleep", "interest rates rose", "a kitten naps", "", "long " * 2_000]
    vectors = embed(texts, MODEL).astype(float)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.3
    np.testing.assert_allclose(embed(texts[:1], folder), vectors[:1], atol=2e-3)


def test_embeddings_are_kept_in_the_study_and_reach_unseen_words(folder, tmp_path, monkeypatch):
    words = ["cat", "dog", "horse", "rabbit", "bank", "loan", "tax", "salary"]
    texts, truth = [f"{n} words on the {word}" for n in range(20) for word in words], np.arange(160) % 8 // 4
    tiebreak.train(texts, embed=folder, seed=0, path=tmp_path / "e.tiebreak")
    with monkeypatch.context() as patched:
        patched.setattr(fitter, "embed", None)
        result = tiebreak.load(tmp_path / "e.tiebreak").run(truth.__getitem__, batch=20)
    assert result.model.predict(["a puppy", "my mortgage"]).tolist() == [0, 1]


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(tiebreak.TiebreakError, match=r"Cannot open the embedding model|optional extra"):
        tiebreak.train(["a", "b"], embed=tmp_path)
