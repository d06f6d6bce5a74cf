"""Study files for the tests of report and verify, and ways to alter one behind its back."""

import json
import sqlite3
from contextlib import closing

import numpy as np
from pools import noisy_models, noisy_scores
from sklearn.base import BaseEstimator, ClassifierMixin

import tiebreak
from tiebreak.study import seals
from tiebreak.study.store import Store

MODELS = ("fair", "good", "poor")


class FirstColumn(ClassifierMixin, BaseEstimator):
    """An estimator that takes each row's first value for its class. A study file cannot keep it."""

    def fit(self, items, codes):
        votes = np.zeros((3, codes.max() + 1))
        np.add.at(votes, (np.asarray(items)[:, 0].astype(int), codes), 1)
        self.meanings_ = votes.argmax(axis=1)
        return self

    def predict(self, items):
        return self.meanings_[np.asarray(items)[:, 0].astype(int)]


def start(job, path, **options):
    """A new study and its true labels. The job "loss" is select on real numbers."""
    options = {"seed": 0, "path": path} | options
    if job == "threshold":
        scores, truth = noisy_scores()
        return tiebreak.threshold(scores, **{"epsilon": 0.1} | options), truth
    predictions, truth = noisy_models(errors=(0.3, 0.05, 0.5))
    if job == "train":
        options = {"max_error": 0.1, "estimator": FirstColumn()} | options
        return tiebreak.train(predictions[:, 1:2], **options), truth
    if job == "loss":
        predictions, truth, options = predictions - 1.0, truth - 1.0, options | {"loss": "squared"}
    return tiebreak.select(
        dict(zip(MODELS, predictions.T, strict=True)), **{"epsilon": 0.05} | options
    ), truth


def finished(job, path, **options):
    study, truth = start(job, path, **options)
    study.run(lambda rows: truth[rows], batch=40)
    return study, truth


def sql(path, statement, *values):
    """Any change gets checksums that fit it, as a forger's would."""
    with closing(sqlite3.connect(path)) as database, database:
        found = database.execute(statement, values).fetchall()
        if database.total_changes and database.execute("PRAGMA table_info(seals)").fetchall():
            database.execute("DELETE FROM seals")
            database.executemany("INSERT INTO seals VALUES (?, ?)", seals.computed(database).items())
        return found


def fact(path, name):
    return Store.open(path).fact(name)


def alter(path, name, /, **changes):
    sql(path, "REPLACE INTO facts VALUES (?, ?)", name, json.dumps((fact(path, name) or {}) | changes))


def put(path, shelf, name, value):
    """Store a value with a checksum that fits it."""
    store = Store.open(path)
    with store.transaction(write=True):
        store.put(shelf, name, value)
