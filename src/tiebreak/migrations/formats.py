"""Bringing a file of format 1 or 2 to today's. Its settings, data, history and digests stay as they are.

Format 1 has no seals, and format 2 has the table of opinions only once there is one. Format 2 names its test
in the settings; format 1 has each job's first. The migration adds one fact, which says what that test was and
whether a verdict that it issued still stands.
"""

import sqlite3
from dataclasses import dataclass
from typing import Any

from tiebreak.errors import UnknownTestError
from tiebreak.migrations.claims import ISSUING, TESTS
from tiebreak.phrases import quoted
from tiebreak.study import seals
from tiebreak.study.assembly import EARLIER, stored_claim
from tiebreak.study.record import Record
from tiebreak.study.store import OPINIONS_TABLE, Store


@dataclass
class FromEarlierFormat:
    facts: dict[str, Any]
    sealed: bool
    outside_changes: int

    def follow(self, store: Store) -> None:
        if store.outside_changes() != self.outside_changes:
            store.migration = None
            store.reread()
            if store.is_older:
                migrate(store)

    def apply(self, db: sqlite3.Connection) -> None:
        db.execute(OPINIONS_TABLE)
        if not db.execute("PRAGMA table_info(seals)").fetchall():
            db.execute(seals.TABLE)
            db.executemany("INSERT INTO seals VALUES (?, ?)", seals.computed(db).items())


def migrate(store: Store) -> None:
    """In memory. The store writes it out with its first change."""
    store.migration = migration = FromEarlierFormat({}, store.version > 1, store.outside_changes())
    store.check_seals()
    settings = store.settings()
    if migration.sealed and "test" not in settings.options:
        raise store.damaged("it does not name its test")
    if (test := settings.options.get("test", f"{settings.job}-1")) not in TESTS:
        raise UnknownTestError(
            f"{store.path} weighs its evidence by the test {quoted(test)}, which this release of Tiebreak "
            "does not know. Upgrade Tiebreak to open it."
        )
    migration.facts[EARLIER] = earlier = {
        "test": test,
        "issued": settings.job in ISSUING and "promise" not in settings.options,
    }
    if earlier["issued"] and store.fact("claim") is None:
        # A gate's failure is a verdict too, and is not stored.
        fails = settings.job == "gate" and Record(store, stored_claim(store)).result().status == "failed"
        earlier["issued"] = fails
