"""A row's place in the shuffle of a table that stays in an engine. See docs/proofs/new-rows.md."""

import hashlib
from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from tiebreak.arrays import Integers
from tiebreak.engines.engine import Engine
from tiebreak.engines.trees import parsed
from tiebreak.stats.shuffle import random_words

STEP = 1 << 28
"""An engine may know a place only to this step, so depths are multiples of it."""

# A round takes 32 bits times 31, which fits the signed 64 bits beyond which PostgreSQL and Spark raise.
_PRIME, _MASK, _ROUNDS = 2**32 - 5, 2**32 - 1, 5


class Hashing:
    """Each hash twice: in SQL, on the view's columns, and in Python. Every engine gives the same numbers."""

    algorithm = "md5"

    def __init__(self, *, whole_ids: bool) -> None:
        self.mixes = whole_ids

    def places(self, key: str, ids: Sequence[str]) -> Integers:
        start, digests = (
            hashlib.new(self.algorithm, _prefix(key).encode(), usedforsecurity=False),
            bytearray(),
        )
        for each in ids:
            digest = start.copy()
            digest.update(each.encode())
            digests += digest.digest()[:8]
        places = (np.frombuffer(digests, ">u8") >> np.uint64(4)).astype(np.int64)
        return mixed(key, list(map(int, ids))) * STEP + places % STEP if self.mixes else places

    def place(self, engine: Engine, key: str) -> exp.Expr:
        if self.mixes:
            low, high = _halves("id")
            return parsed(f"{_mix(key, [low, high, low])} * {STEP}")
        text = parsed("CAST(id AS TEXT)")
        return self.digest(engine, exp.DPipe(this=exp.Literal.string(_prefix(key)), expression=text))

    def checksum(self, engine: Engine) -> exp.Expr:
        """Of a row's id and content."""
        if self.mixes:
            return parsed(_mix("checksum", [*_halves("content"), *_halves("id")]))
        return self.digest(engine, parsed("CAST(content AS TEXT) || ':' || CAST(id AS TEXT)"))

    def fingerprint(self, rows: int, checksum: int) -> Integers:
        """A third entry marks ids that are mixed."""
        return np.array([rows, checksum, *[1] * self.mixes])

    def digest_sql(self, engine: Engine) -> str:
        return engine.md5_sql

    def digest(self, engine: Engine, text: exp.Expr) -> exp.Expr:
        template = parsed(self.digest_sql(engine), dialect=engine.dialect)
        return template.transform(lambda node: text if isinstance(node, exp.Column) else node, copy=False)


def mixed(key: str, ids: Sequence[int]) -> Integers:
    """32 bits for each id, by arithmetic that costs an engine a fraction of what a digest does."""
    low = np.array([each & _MASK for each in ids], dtype=np.int64)
    high = np.array([each >> 32 for each in ids], dtype=np.int64)
    state = nothing = np.zeros_like(low)
    pieces = [low, high, low, nothing, nothing]
    for (flips, factor), piece in zip(_round_keys(key), pieces, strict=True):
        state = np.fmod((state ^ flips ^ piece) * factor, _PRIME)  # SQL's remainder keeps the sign
    return state & _MASK


def _mix(key: str, pieces: Sequence[str]) -> str:
    """A round uses the one before it only once, so an engine that inlines them all repeats no work."""
    state = ""
    for turn, (flips, factor) in enumerate(_round_keys(key)):
        terms = filter(None, [state, f"CAST({flips} AS BIGINT)", *pieces[turn : turn + 1]])
        state = f"((({' ^ '.join(terms)}) * {factor}) % {_PRIME})"
    return f"({state} & {_MASK})"


def _round_keys(key: str) -> list[tuple[int, int]]:
    return [(word & _MASK, word >> 33 | 1 << 30) for word in random_words(f"{key}/mix", _ROUNDS).tolist()]


def _halves(column: str) -> list[str]:
    # The sum widens a short type, where a cast would fail on an unsigned one.
    wide = f"({column} + CAST(0 AS BIGINT))"
    return [f"CAST({wide} & {_MASK} AS BIGINT)", f"CAST({wide} >> 32 AS BIGINT)"]


def _prefix(key: str) -> str:
    """Short enough for most ids to fit in the same block of the digest."""
    return f"{hashlib.sha256(f'tiebreak/{key}'.encode()).hexdigest()[:24]}/"
