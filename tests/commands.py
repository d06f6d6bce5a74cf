"""Running the command line in this process, on a small pool."""

import csv
import json
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from tiebreak.cli.main import main

EXITS = {"certified": 0, "failed": 3}


def exit_for(status):
    """Of a command that tried to finish or check a study."""
    return EXITS.get(status, 4)


def run(*words, code=0):
    result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def refusal(*words):
    """The message of a command that must exit 2 and print nothing on standard output."""
    result = run(*words, code=2)
    assert result.stdout == ""
    return result.stderr


def result_of(*words, code=0):
    def reject(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    return json.loads(run(*words, "--json", code=code).stdout, parse_constant=reject)


def write_csv(path, rows, **dialect):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def read_csv(path, **dialect):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, **dialect))


def spam_rows(count=200):
    """Three models, of which `good` is the best, with a score and the truth."""
    random = np.random.default_rng(0)

    def row(number):
        spam = random.random() < 0.5
        errors = {"good": 0.05, "fair": 0.2, "poor": 0.35}
        return {
            "id": f"{number:04}",
            "text": f"Café message {number}",
            **{name: ["ham", "spam"][spam ^ (random.random() < error)] for name, error in errors.items()},
            "score": round(spam + random.normal(0, 0.4), 4),
            "truth": ["ham", "spam"][spam],
        }

    return [row(number) for number in range(count)]
