"""Accuracy against labels, and time per label, beside scikit-activeml, modAL and Vowpal Wabbit.

Run it in an environment of its own, with Tiebreak and requirements.txt installed.
"""

import argparse
import sys
import time
import timeit
import warnings
from itertools import cycle
from pathlib import Path

import numpy as np
from modAL.models import ActiveLearner
from modAL.uncertainty import margin_sampling
from scipy import sparse
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.linear_model import LogisticRegression
from vowpalwabbit import Workspace

import tiebreak
from tiebreak.training.features.items import read_items
from tiebreak.training.features.matrix import Features

sys.path.insert(0, str(Path(__file__).parents[1]))
from labelled_pools import print_header, print_row
from scale import model_columns
from train import SETS, read_set

BUDGETS = (100, 200, 400)
BATCH = FIRST_ROWS = 10
POOL, HELD_OUT = 3_000, 1_500
# So strict that `train` spends these budgets on training, not on an audit.
MAX_ERROR = 0.001


def estimator():
    return LogisticRegression(C=3, tol=1e-3)


def random_start(truth, seed):
    """A few random rows, and more if they are all of one class, on which modAL would fail."""
    order = np.random.default_rng(seed).permutation(len(truth))
    return order[: max(FIRST_ROWS, np.argmax(truth[order] != truth[order[0]]) + 1)]


# Each tool yields, as it labels up to each budget in turn, a function that predicts.


def with_tiebreak(matrix, truth, seed, batch, budgets):
    study = tiebreak.train(matrix, MAX_ERROR, estimator=estimator(), seed=seed)
    for budget in budgets:
        yield study.run(truth.__getitem__, batch, budget).model.predict


def with_skactiveml(matrix, truth, seed, batch, budgets):
    labels, rows = np.full(len(truth), np.nan), random_start(truth, seed)
    labels[rows] = truth[rows]
    strategy = UncertaintySampling(method="margin_sampling", random_state=seed)
    classifier = SklearnClassifier(estimator(), classes=np.unique(truth), random_state=seed)
    for budget in budgets:
        while (left := budget - np.count_nonzero(~np.isnan(labels))) > 0:
            rows = strategy.query(matrix, labels, clf=classifier, batch_size=min(batch, left))
            labels[rows] = truth[rows]
        yield estimator().fit(matrix[~np.isnan(labels)], truth[~np.isnan(labels)]).predict


def with_modal(matrix, truth, seed, batch, budgets):
    rows = random_start(truth, seed)
    learner = ActiveLearner(estimator(), margin_sampling, X_training=matrix[rows], y_training=truth[rows])
    unlabelled = np.delete(np.arange(len(truth)), rows)
    for budget in budgets:
        while (left := budget - len(truth) + len(unlabelled)) > 0:
            places, _ = learner.query(matrix[unlabelled], n_instances=min(batch, left))
            learner.teach(matrix[unlabelled[places]], truth[unlabelled[places]])
            unlabelled = np.delete(unlabelled, places)
        yield learner.predict


def with_vowpal_wabbit(matrix, truth, seed, batch, budgets):
    """Its own linear model, for two classes, on the pool as a stream."""

    def features(row):
        return "| " + " ".join(f"{column}:{value:.5g}" for column, value in enumerate(row) if value)

    # Never drop --direct: without it, Vowpal Wabbit listens on every network interface.
    workspace = Workspace("--active --direct --mellowness 0.01 --quiet")
    stream, labelled = cycle(np.random.default_rng(seed).permutation(len(truth))), set()
    for budget in budgets:
        for _ in range(20 * len(truth)):
            if len(labelled) == budget:
                break
            if (row := next(stream)) not in labelled:
                text = features(matrix[row])
                if (weight := workspace.predict(f"'query?{text}")) > 0:
                    workspace.learn(f"{2 * truth[row] - 1} {weight} {text}")
                    labelled.add(row)
        # In this mode an example without a tag crashes it.
        yield lambda rows: np.array([workspace.predict(f"'predict{features(row)}") > 0 for row in rows])


TOOLS = {
    "Tiebreak": with_tiebreak,
    "scikit-activeml": with_skactiveml,
    "modAL": with_modal,
    "Vowpal Wabbit": with_vowpal_wabbit,
}


def accuracies(tool, matrix, truth, seed):
    if tool is with_vowpal_wabbit and truth.max() > 1:
        return [np.nan] * len(BUDGETS)
    order = np.random.default_rng(seed).permutation(len(truth))
    pool, held = order[:POOL], order[POOL : POOL + HELD_OUT]
    models = tool(matrix[pool], truth[pool], seed, BATCH, BUDGETS)
    return [np.mean(predict(matrix[held]) == truth[held]) for predict in models]


def dense_features(table):
    # scikit-activeml takes no sparse input, so texts go in as their topics.
    items = read_items(table)
    matrix, dense_columns = Features(items).transform(items)
    return 2 * matrix[:, :dense_columns].toarray() if sparse.issparse(matrix) else matrix


def compare_accuracy(folder, seeds):
    def show(name, table):
        print_row(
            name,
            *("–" if np.isnan(row).any() else " / ".join(f"{100 * a:.1f}" for a in row) for row in table),
        )

    print_header(f"Accuracy in % after {' / '.join(map(str, BUDGETS))} labels", *TOOLS)
    tables = []
    for name in SETS:
        table, truth = read_set(folder, name)
        rows = slice(0, 2 * POOL)
        matrix, truth = dense_features(table[rows]), np.unique(truth[rows], return_inverse=True)[1]
        runs = [[accuracies(tool, matrix, truth, seed) for tool in TOOLS.values()] for seed in range(seeds)]
        tables.append(np.mean(runs, axis=0))
        show(name, tables[-1])
    show("**mean, all sets**", np.mean(tables, axis=0))
    show("**mean, two classes**", np.mean([table for table in tables if not np.isnan(table).any()], axis=0))


def compare_speed(rows=100_000, width=50, labels=300):
    """The least CPU time of 3 runs for the first labels, one at a time, with set-up and result included."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(rows, width))
    truth = (matrix @ rng.normal(size=width) + rng.normal(size=rows) > 0).astype(int)
    classes, models = model_columns(rows, width, rng)

    def per_label(work):
        return 1000 * min(timeit.repeat(work, timer=time.process_time, repeat=3, number=1)) / labels

    times = {
        "Tiebreak `select`": per_label(
            lambda: tiebreak.select(models, seed=0).run(classes.__getitem__, budget=labels)
        )
    }
    for name, tool in TOOLS.items():
        name += " `train`" if tool is with_tiebreak else ""
        times[name] = per_label(lambda tool=tool: list(tool(matrix, truth, 0, 1, [labels])))
    print_header(f"{rows:,} rows × {width}", "ms per label", "times faster than scikit-activeml")
    for name, milliseconds in times.items():
        print_row(name, f"{milliseconds:.1f}", f"{times['scikit-activeml'] / milliseconds:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds train/")
    parser.add_argument("--seeds", type=int, default=5, help="0 compares the speed alone")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    compare_speed()
    if options.seeds:
        compare_accuracy(options.data, options.seeds)


if __name__ == "__main__":
    main()
