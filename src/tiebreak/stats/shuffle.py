"""Random orders that belong to the study format: the same seed gives the same order in every release."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Rows

_WORDS_PER_BLOCK = 1 << 20


def random_words(key: str, count: int) -> NDArray[np.uint64]:
    """The first `count` 64-bit words of the stream that `key` names."""
    words = np.empty(count, dtype=np.uint64)
    for block, start in enumerate(range(0, count, _WORDS_PER_BLOCK)):
        size = min(_WORDS_PER_BLOCK, count - start)
        stream = hashlib.shake_128(f"tiebreak/{key}/{block}".encode()).digest(8 * size)
        words[start : start + size] = np.frombuffer(stream, dtype="<u8")
    return words


def shuffle(key: str, count: int) -> NDArray[np.int32]:
    """A uniformly random order of `range(count)`."""
    # Sorting words that carry their row in the low bits is several times faster than an argsort.
    row_bits = np.uint64(max(count - 1, 1).bit_length())
    words = random_words(key, count)
    words >>= row_bits
    words <<= row_bits
    words |= np.arange(count, dtype=np.uint32)
    words.sort()
    order = words.astype(np.uint32).view(np.int32)
    order &= (1 << int(row_bits)) - 1
    words >>= row_bits

    # Rows whose random bits tie would stay in file order, so a further shuffle orders them.
    repeats = np.flatnonzero(words[1:] == words[:-1])
    if len(repeats):
        tied = np.union1d(repeats, repeats + 1)
        order[tied] = order[tied][np.lexsort((shuffle(f"{key}/ties", len(tied)), words[tied]))]
    return order


def shuffle_key(seed: int, known_rows: Rows, known_codes: NDArray[Any]) -> str:
    """Names a study's randomness. Known labels are mixed in, so they never meet a shuffle that chose them."""
    known = known_rows.astype("<i8").tobytes() + known_codes.astype("<f8").tobytes()
    return f"{seed}/{hashlib.sha256(known).hexdigest()}"
