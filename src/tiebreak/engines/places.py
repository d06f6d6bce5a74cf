"""A row's place in the shuffle of a table that stays in an engine. docs/databases.md has the argument."""

import hashlib
from collections.abc import Iterable

import numpy as np

from tiebreak.arrays import Integers


def hash_prefix(key: str) -> str:
    """Short enough for most ids to fit in the same block of SHA-256."""
    return f"{hashlib.sha256(f'tiebreak/{key}'.encode()).hexdigest()[:24]}/"


def digests(key: str, ids: Iterable[str]) -> list[bytes]:
    prefix = hash_prefix(key)
    return [hashlib.sha256(f"{prefix}{each}".encode()).digest() for each in ids]


def places_of(key: str, ids: Iterable[str]) -> Integers:
    """The first 60 bits of each id's digest."""
    return np.array([int.from_bytes(digest[:8]) >> 4 for digest in digests(key, ids)], dtype=np.int64)
