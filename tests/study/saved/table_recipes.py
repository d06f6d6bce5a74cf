"""Recipes, as in recipes.py, for a table that stays in an engine. Only some of its rows are fetched."""

from unittest.mock import patch

import ibis
import numpy as np
import pyarrow as pa
from recipes import label, recipe

import tiebreak


def table():
    """Made by arithmetic alone, since the saved studies are checked against it too."""
    ids = np.arange(8_000)

    def noise(step):
        return (ids * ids * step + ids * 7) % 1009 / 1009

    truth = (noise(11) < 0.3).astype(np.int64)
    errors = {"a": (101, 0.1), "b": (211, 0.12), "c": (307, 0.3), "judge": (401, 0.1)}
    columns = {name: truth ^ (noise(step) < rate) for name, (step, rate) in errors.items()}
    others = {"risk": truth * 0.75 + noise(503) + ids % 8 / 8192, "region": ids % 7 // 5, "truth": truth}
    return pa.table({"id": ids, **columns, **others, "gold": pa.array(truth, mask=ids % 800 > 0)})


def labelled(job, path, *arguments, **more):
    rows = table()
    with (
        patch("tiebreak.engines.answers._ROWS_PER_PAIR", (900, 900)),
        patch("tiebreak.engines.answers._ROWS", 2_500),
        patch("tiebreak.engines.scores._ROWS_PER_BAND", 1_200),
    ):
        study = job(
            ibis.memtable(rows), *arguments, ids="id", known="gold", scope="pool", seed=70, path=path, **more
        )
    return label(study, rows["truth"].to_numpy()[list(map(int, study.ids))])


@recipe
def table_select(path):
    return labelled(tiebreak.select, path, 0.02, models=["a", "b", "c"])


@recipe
def table_select_guess(path):
    return labelled(tiebreak.select, path, 0.02, models=["a", "b", "c"], guess="judge", favourite="b")


@recipe
def table_gate(path):
    return labelled(tiebreak.gate, path, "b", "a", 0.03, segments="region", guess="judge")


@recipe
def table_estimate(path):
    return labelled(tiebreak.estimate, path, "a", 0.04, models=["b", "c"], guess="judge")


@recipe
def table_threshold(path):
    return labelled(tiebreak.threshold, path, 0.04, score="risk")


@recipe
def table_precision(path):
    return labelled(tiebreak.threshold, path, score="risk", precision=0.8, tolerance=0.2)


@recipe
def table_recall(path):
    return labelled(tiebreak.threshold, path, score="risk", recall=0.8, tolerance=0.3)
