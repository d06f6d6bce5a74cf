"""The labelled pools that the benchmarks measure on: Parquet files with the columns `id` and `truth`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import tiebreak

EPSILONS = {
    "select/emocontext": 0.01,
    "select/flights_late": 0.01,
    "select/gas_drift": 0.01,
    "select/llmjudge_4grade": 0.01,
    "select/llmjudge_binary": 0.01,
    "select/mmlu_pro": 0.01,
    "select/mmlu_pro_3close": 0.01,
    "select/pacs": 0.01,
    "select/qnli": 0.01,
    "threshold/imdb_sentiment": 0.01,
    "threshold/tweets_sentiment": 0.01,
    "threshold/compas_decile": 0.01,
    "threshold/flights_late": 0.005,
    "threshold/tacred_employee": 0.002,
    "threshold/ontonotes_city": 0.002,
}
GATES = {
    "emocontext": ("m04", "m01"),
    "flights_late": ("boost_lr0.03_l15", "boost_lr0.1_l15"),
    "llmjudge_binary": ("Olz-exp", "willia-umbrela1"),
    "mmlu_pro": ("Meta-Llama-3-70B", "gemini-1.5-pro-002"),
    "pacs": ("m25", "m24"),
    "qnli": ("m63", "m24"),
}
"""The baseline and the candidate, in some of the pools for `select`."""
ESTIMATES = ("emocontext", "llmjudge_binary", "mmlu_pro", "pacs", "qnli")


@dataclass
class LabelledPool:
    job: str
    epsilon: float
    truth: np.ndarray
    inputs: np.ndarray
    """Predictions as codes, rows by models, or scores."""

    def study(self, seed, **arguments):
        start = getattr(tiebreak, self.job)
        return start(self.inputs, self.epsilon, classes=np.unique(self.truth), seed=seed, **arguments)

    def oracle(self, rows):
        return self.truth[rows]

    def mistakes(self, choices, rows=slice(None)):
        """The mistakes on these rows of each of several models, by position, or cuts."""
        inputs, truth = self.inputs[rows], self.truth[rows]
        if self.job == "select":
            return (inputs[:, choices] != truth[:, None]).sum(axis=0)
        negatives, positives = np.sort(inputs[truth == 0]), np.sort(inputs[truth == 1])
        return positives.searchsorted(choices) + len(negatives) - negatives.searchsorted(choices)

    def candidates(self):
        if self.job == "select":
            return np.arange(self.inputs.shape[1])
        return np.append(np.unique(self.inputs), np.inf)

    def true_gap(self, choice):
        return (self.mistakes([choice])[0] - self.mistakes(self.candidates()).min()) / len(self.truth)


def names(folder, job):
    return [name for name in EPSILONS if name.startswith(job) and Path(folder, f"{name}.parquet").exists()]


@cache
def read(folder, name):
    table, job = pq.read_table(Path(folder, f"{name}.parquet")), name.split("/")[0]
    if job == "threshold":
        truth, inputs = table["truth"].to_numpy(), table["score"].to_numpy().astype(float)
    else:
        models = [column for column in table.column_names if column not in ("id", "truth")]
        values = np.column_stack([table[column].to_numpy() for column in ["truth", *models]])
        codes = np.unique(values, return_inverse=True)[1].reshape(values.shape)
        truth, inputs = codes[:, 0], codes[:, 1:]
    return LabelledPool(job, EPSILONS[name], truth, inputs)


@cache
def read_judged(folder, name):
    """Items by models, under each column's name; and the grade of each item's outputs."""
    table = pq.read_table(Path(folder, "judged", f"{name}.parquet")).to_pandas()
    grades = dict(zip(zip(table["id"], table["output"], strict=True), table["truth"], strict=True))
    return table.pivot(index="id", columns="model"), grades


def pair_of(folder, name):
    """A gate's baseline and candidate."""
    columns = [c for c in pq.read_schema(f"{folder}/select/{name}.parquet").names if c not in ("id", "truth")]
    return {model: read(folder, f"select/{name}").inputs[:, columns.index(model)] for model in GATES[name]}


def choice_of(result):
    return result.best if result.job == "select" else result.cut


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
