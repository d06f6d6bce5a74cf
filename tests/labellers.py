"""Labellers that tests run in processes of their own."""

import os
from itertools import count

import tiebreak


def tell_forever(path, acknowledge):
    study = tiebreak.load(path)
    while True:
        rows = range(study.labels_used, study.labels_used + 3)
        study.tell(rows, [0, 1, 2])
        acknowledge.send(rows)


def tell_every(path, rows):
    study = tiebreak.load(path)
    for row in rows:
        study.tell(row, 0)


def die_while_telling(path, row, statements):
    """Without any clean-up, once it has run so many statements."""
    study, begun = tiebreak.load(path), count()
    study._state.store._db.execute("PRAGMA cache_size = 1")
    study._state.store._db.set_trace_callback(lambda _: next(begun) < statements or os._exit(9))
    study.tell([row], study.classes[:1])
