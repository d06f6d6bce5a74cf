"""A study that an earlier release began on a table in an engine keeps its SHA-256 order and fingerprint."""

from tiebreak.engines.engine import Engine
from tiebreak.engines.places import Hashing
from tiebreak.engines.source import EngineSource

_SHA256_SQL = {
    "duckdb": "CAST('0x' || SUBSTRING(SHA256(x), 1, 15) AS BIGINT)",
    "postgres": (
        "CAST(CAST('x' || LEFT(ENCODE(SHA256(CONVERT_TO(x, 'UTF8')), 'hex'), 15) AS BIT(60)) AS BIGINT)"
    ),
    "spark": "CAST(CONV(SUBSTRING(SHA2(x, 256), 1, 15), 16, 10) AS BIGINT)",
}


class _Sha256(Hashing):
    algorithm = "sha256"

    def __init__(self, *, whole_ids: bool) -> None:
        super().__init__(whole_ids=False)

    def digest_sql(self, engine: Engine) -> str:
        return _SHA256_SQL[engine.dialect]


class EarlierEngineSource(EngineSource):
    hashing = _Sha256
