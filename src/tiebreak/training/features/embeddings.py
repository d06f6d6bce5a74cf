"""Sentence embeddings from an ONNX model on a hub or in a folder. Needs the `embed` extra."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.errors import TiebreakError
from tiebreak.phrases import quoted

_MOST_TOKENS = 256
_BATCH = 32
_EXAMPLE = "Give a hub name such as Xenova/all-MiniLM-L6-v2, or a folder with tokenizer.json and model.onnx."


def embed(texts: list[str], model: str) -> NDArray[np.float16]:
    """One vector of length 1 per text: the mean of its tokens' vectors."""
    tokenizer, session = _open(model)
    wanted = [entry.name for entry in session.get_inputs()]
    # Texts of like length share a batch, so that little of it is padding.
    distinct = sorted(dict.fromkeys(texts), key=len)
    vectors = []
    for start in range(0, len(distinct), _BATCH):
        encoded = tokenizer.encode_batch(distinct[start : start + _BATCH])
        mask = np.array([text.attention_mask for text in encoded], dtype=np.int64)
        tokens = np.array([text.ids for text in encoded], dtype=np.int64)
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}
        output = session.run(None, {name: inputs[name] for name in wanted})[0]
        pooled = output if output.ndim == 2 else (output * mask[..., None]).sum(axis=1)
        vectors.append((pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-9)).astype(np.float16))
    place = {text: row for row, text in enumerate(distinct)}
    return np.vstack(vectors)[[place[text] for text in texts]]


def _open(model: str) -> tuple[Any, Any]:
    try:
        import onnxruntime
        from huggingface_hub import hf_hub_download
        from tokenizers import Padding, Tokenizer, Truncation
    except ImportError:
        raise TiebreakError("Embeddings need an optional extra: pip install 'tiebreak[embed]'.") from None

    def fetch(name: str) -> str:
        if not Path(model).is_dir():
            return hf_hub_download(model, name)
        nested = Path(model, name)
        return str(nested if nested.exists() else Path(model, nested.name))

    try:
        tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        session = onnxruntime.InferenceSession(fetch("onnx/model.onnx"), providers=["CPUExecutionProvider"])
    except Exception as error:  # The three libraries share no base class for a missing or broken file.
        cause = str(error).strip().partition("\n")[0]
        raise TiebreakError(f"Cannot open the embedding model {quoted(model)}: {cause} {_EXAMPLE}") from None
    tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), Padding()
    return tokenizer.compile(), session
